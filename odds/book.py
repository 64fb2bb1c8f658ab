"""A loaded rulebook, and everything that can be asked of it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from odds.answers import estimates, stories, tuning, variations
from odds.answers.asking import Asker
from odds.answers.options import (
    SETTING,
    Option,
    Question,
    named,
    option_of,
    question_of,
    readings_of,
    settings_behind,
    swept_values,
)
from odds.answers.request import Request
from odds.answers.results import Answer, Chain
from odds.errors import InputError, RulebookError, suggest
from odds.formulas.results import FormulaAnswer
from odds.language import declarations as d
from odds.language.loader import build_model, read_documents
from odds.language.values import name_key
from odds.limits import Limits, Meter

if TYPE_CHECKING:
    from odds.answers.explaining import Step
    from odds.language.markdown import Document

BUNDLED_FOLDER = Path(__file__).parent / "rulebooks"
Where = str | os.PathLike[str]


def bundled() -> list[str]:
    """The names of the rulebooks that ship with `odds`."""
    return sorted(
        folder.name
        for folder in BUNDLED_FOLDER.iterdir()
        if folder.is_dir() and not folder.name.startswith("_")
    )


def load(name_or_path: Where, *, limits: Limits | None = None) -> Rulebook:
    """A bundled rulebook by name, or a Markdown file or folder. A `Path` is never taken as a name."""
    limits = limits or Limits()
    if isinstance(name_or_path, str):
        for name in bundled():
            if name_key(name) == name_key(name_or_path):
                return Rulebook(bundled_model(name), limits, bundled_as=name)
    path = Path(name_or_path)
    if not os.path.exists(path):
        raise InputError(f"there is no rulebook at {path}", help=suggest(str(path), bundled()))
    documents = read_documents(path, limits)
    if not any(document.blocks for document in documents):
        raise RulebookError(
            f"{path} has no `odds` blocks", help="`odds init` writes a small rulebook to start from"
        )
    name = path.resolve().name if path.is_dir() else path.stem
    return Rulebook(build_model(name, documents, limits), limits, path=path)


def starter_sheet(*books: Rulebook) -> str:
    """A character sheet for these rulebooks, as TOML in which every value is a comment to fill in."""
    from odds.answers.starter_sheet import starter_text

    return starter_text([book._model for book in books])


@cache
def bundled_model(name: str) -> d.Model:
    return build_model(
        name, read_documents(BUNDLED_FOLDER / name, Limits(), Path("odds", "rulebooks", name)), Limits()
    )


def bundled_with(question: str) -> str | None:
    """Which bundled rulebook has a question, found without the cost of loading any."""
    declared = re.compile(rf"^question {re.escape(name_key(question))}\b", re.MULTILINE)
    chapters = ((name, file) for name in bundled() for file in (BUNDLED_FOLDER / name).glob("*.md"))
    return next((name for name, file in chapters if declared.search(file.read_text(encoding="utf-8"))), None)


def _input(question: d.Question, name: str) -> d.Input:
    return named(
        name, {declared.name: declared for declared in question.parameters}, f"input of `{question.name}`"
    )


def _any_seed() -> int:
    return int.from_bytes(os.urandom(4)) % 1_000_000


class _Progress:
    """Tells the count of steps beside the part of the work that is under way, and not in its place."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell, self._part = tell, ""

    def __call__(self, part: str) -> None:
        self._part = f"{part}, "
        self._tell(part)

    def counted(self, steps: int) -> None:
        self._tell(f"{self._part}{steps / 1e6:.1f} million steps")


class Rulebook:
    """Get one from `odds.load`.

    Every way of asking takes the question's inputs as keywords, and these options:
    `readings` (rulings and settings by name), `character` (the path of a sheet), `only` (the names of
    the results wanted), `limits`, `exact` (refuse sooner than give proved bounds),
    and `progress` (called with a few words while long work goes on).
    """

    def __init__(
        self, model: d.Model, limits: Limits, path: Path | None = None, bundled_as: str | None = None
    ) -> None:
        self._model, self._limits, self._path, self._bundled_as = model, limits, path, bundled_as

    def __repr__(self) -> str:
        return f"<Rulebook {self.name}>"

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def title(self) -> str:
        return self._model.title

    @cached_property
    def questions(self) -> Mapping[str, Question]:
        return {name: question_of(self._model, question) for name, question in self._model.questions.items()}

    @cached_property
    def readings(self) -> Mapping[str, Option]:
        """The rulings and settings."""
        return {name: option_of(parameter) for name, parameter in self._model.settings.items()}

    @property
    def documents(self) -> Sequence[Document]:
        """Its Markdown files, as they were read."""
        return self._model.documents

    def name_of(self, value: object) -> str:
        """A value as this rulebook spells it."""
        return self._model.say(value)

    def ask(self, question: str, /, **inputs: object) -> Answer:
        request = self._request(question, inputs)
        return request.at().answer(request.only)

    def advise(self, question: str, where: Mapping[str, object], /, **inputs: object) -> Answer:
        """The question's plans from where a player stands, such as `{"level": 5, "stock": 1}`."""
        request = self._request(question, inputs)
        plans = [result.name for result in request.asker.lowered.results if result.look == "plan"]
        if not (wanted := [name for name in plans if name in (request.only or plans)]):
            raise InputError(f"there is no plan here to look up in `{request.asker.question.name}`")
        request.asker.where = where
        return request.at().answer(wanted)

    def inputs_for(self, question: str, /, **inputs: object) -> Answer:
        """What the question would be asked with, as an answer with no results. A range gives its first value."""
        return self._request(question, inputs, sweeping=True).first_row().blank()

    def on_screen(self, question: str, /, **inputs: object) -> list[str]:
        """The results that are neither detail nor set aside by a heading that does not apply to these inputs."""
        return self._request(question, inputs, sweeping=True).on_screen()

    def compared(self, question: str, /, **inputs: object) -> list[str]:
        """The inputs that `sweep` varies unasked, because the sheet has several rows and none is named."""
        return list(self._request(question, inputs, sweeping=True).compared)

    def sweep(
        self, question: str, watch: Callable[[variations.Sweep], None] | None = None, /, **inputs: object
    ) -> variations.Sweep:
        """Give one or two inputs as a `range`, a list, or text such as "1..8".

        `watch` is called with the sweep so far, which has no best row, as each value of the first is done.
        """
        return variations.sweep(self._request(question, inputs, sweeping=True), watch)

    def other_readings(self, question: str, /, **inputs: object) -> list[variations.OtherReading]:
        """The question under each other reading that it depends on, largest change first."""
        return variations.other_readings(self._request(question, inputs))

    def seek(self, question: str, name: str, want: str, /, **inputs: object) -> tuning.Search:
        """The values of an input or setting that meet a goal such as "hit>=75%". A range for it narrows the search."""
        return tuning.seek(self._request(question, inputs, sweeping=True), name, want)

    def levers(self, question: str, /, **inputs: object) -> tuning.Levers:
        """What one step down and one up, in each input and setting, does to the leading result or that in `only`."""
        return tuning.levers(self._request(question, inputs))

    def play(self, question: str, /, **inputs: object) -> stories.Story:
        """One playing, told roll by roll. The same `seed` gives the same story."""
        seed = self._own(question, inputs, "seed", _any_seed(), least=0)
        request = self._request(question, inputs)
        return stories.story(request.at(), request.only or request.on_screen(), seed)

    def estimate(self, question: str, /, **inputs: object) -> estimates.Estimates:
        """Each result from so many `playings`, with a 95% interval. The same `seed` gives the same figures."""
        seed, playings = self._sampling(question, inputs)
        request = self._request(question, inputs)
        return estimates.estimates(request.at(), request.only, seed, playings, request.progress)

    def estimate_sweep(self, question: str, /, **inputs: object) -> estimates.EstimatedSweep:
        """A `sweep` in which each row is what `estimate` gives there, with the same seed."""
        seed, playings = self._sampling(question, inputs)
        return estimates.estimated_sweep(self._request(question, inputs, sweeping=True), seed, playings)

    def _sampling(self, question: str, inputs: dict[str, object]) -> tuple[int, int]:
        seed = self._own(question, inputs, "seed", _any_seed(), least=0)
        return seed, self._own(question, inputs, "playings", estimates.PLAYINGS, least=estimates.FEWEST)

    def _own(self, question: str, inputs: dict[str, object], name: str, default: int, least: int) -> int:
        """Takes a keyword such as `seed` out of the inputs. Where an input has its name, it is spelt `odds.NAME`."""
        taken = name in named(question, self.questions, "question").inputs
        given = [inputs.pop(key, None) for key in (f"odds.{name}", name)[: 2 - taken]]
        number = next((value for value in given if value is not None), default)
        if type(number) is not int or not least <= number < 10**18:
            raise InputError(f"`{name}` is a whole number from {least}, of 18 digits at most")
        return number

    def explain(self, question: str, /, **inputs: object) -> list[Step]:
        """The rules, tables and processes that the answer uses, with what they gave."""
        from odds.answers.explaining import steps_taken

        request = self._request(question, inputs)
        request.at().answer(request.only)
        return steps_taken(request.asker)

    def formula(self, question: str, input: str, /, **inputs: object) -> FormulaAnswer:
        """Each chance or mean as a formula in one input. A range given for that input narrows it."""
        from odds.formulas.finding import formulas_in

        request = self._request(question, inputs, sweeping=True)
        return formulas_in(_input(request.asker.question, input), request)

    def export(self, question: str, /, format: str = "dot", **inputs: object) -> str:
        """The graph behind a question's first wait, or behind the result in `only`, as `dot` or `prism`."""
        from odds.answers.graphs import exported

        return exported(self._request(question, inputs), format)

    def diagram(self, question: str, state: str, /, **inputs: object) -> dict[str, list[str]]:
        """That graph seen through one state: each value that it takes, and those that can come next."""
        from odds.answers.graphs import diagram

        return diagram(self._request(question, inputs), state)

    def chain(self, question: str, state: str, /, **inputs: object) -> Chain:
        """The same with its figures: the chance of each move, and the mean time spent at each value."""
        from odds.answers.graphs import chain

        return chain(self._request(question, inputs), state)

    def _request(self, name: str, given: Mapping[str, Any], sweeping: bool = False) -> Request:
        """Sorts the keywords into options, readings and inputs, and reads the sheet."""
        model, given = self._model, dict(given)
        question = named(name, model.questions, "question")
        limits, progress = given.pop("limits", None) or self._limits, given.pop("progress", None)
        if all(parameter.name != "exact" for parameter in question.parameters) and given.pop("exact", False):
            limits = replace(limits, exact=True)
        readings = {
            named(key, model.settings, "ruling or setting").name: v
            for key, v in (given.pop("readings", None) or {}).items()
        }
        only, character = given.pop("only", None), given.pop("character", None)
        if only is not None:
            shows = {show.name: show.name for show in question.shows}
            only = [named(result, shows, "result") for result in ([only] if isinstance(only, str) else only)]
        given = {_input(question, key).name: value for key, value in given.items()}
        ranges = {key: swept_values(model.settings[key], v) for key, v in readings.items() if sweeping}
        swept = {key: values for key, values in ranges.items() if values is not None}
        for key in swept.keys() - {setting.name for setting in settings_behind(model, question)}:
            raise InputError(
                f"`{question.name}` does not depend on {key}, so a range for it would change nothing"
            )
        typed, readings = set(readings), {key: v for key, v in readings.items() if key not in swept}
        stored = None
        if character is not None:
            from odds.answers.sheets import Sheet

            sheet = Sheet(Path(character), limits)
            stored = sheet.values_for(model, question, self._other_bundled(), overridden={*given, *typed})
            readings |= {key: value() for key, value in stored.readings.items() if key not in readings}
            stored = stored._replace(readings={k: v for k, v in stored.readings.items() if k not in typed})
        told = _Progress(progress or (lambda words: None))
        asker = Asker(
            model, question, readings_of(model, readings), Meter(limits, told.counted if progress else None)
        )
        request = Request(asker, stored, only, told, {SETTING + key: values for key, values in swept.items()})
        request.take(given, sweeping)
        return request

    def _other_bundled(self) -> Iterator[d.Model]:
        """One sheet may serve all the bundled games."""
        return (bundled_model(name) for name in bundled() if self._bundled_as not in (None, name))
