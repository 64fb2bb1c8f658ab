"""One playing of a question, as a story."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from odds.answers.distribution import Json, json_value
from odds.answers.inputs import Inputs
from odds.answers.options import question_of
from odds.answers.results import Answer, Fact
from odds.core import ir
from odds.core.analysis import walk_calls
from odds.core.slicing import sliced
from odds.dice.unbounded import Undecided
from odds.errors import OverBudget, RulebookError
from odds.language.values import Value

if TYPE_CHECKING:
    from odds.core.questions import Result


@dataclass(frozen=True)
class Event:
    """One thing that happened. `value` is what was rolled, drawn, chosen or changed."""

    kind: Literal["start", "step", "roll", "draw", "choice", "rule", "change", "end", "note"]
    text: str
    value: Value = None
    process: str | None = None
    step: int | None = None
    """In a process: 0 at its start, and then counting from 1."""

    def to_json(self) -> Json:
        where = {"process": self.process, "step": self.step} if self.process else {}
        return {"kind": self.kind, "text": self.text, "value": json_value(self.value), **where}


@dataclass(frozen=True, kw_only=True)
class Story:
    asked: Answer
    """The inputs and readings, with no results."""
    seed: int
    events: tuple[Event, ...]
    results: Mapping[str, Fact]
    """What each came to in this playing. The value is None where it has none."""
    cut_short: bool

    def to_json(self) -> Json:
        return self.asked.to_json() | {
            "seed": self.seed,
            "events": [event.to_json() for event in self.events],
            "results": {name: result.to_json() for name, result in self.results.items()},
            "cut_short": self.cut_short,
        }


def _takes_every_playing(result: Result) -> bool:
    return any(isinstance(node, ir.Measure | ir.Query) for node in walk_calls(*result.routine.body))


def story(inputs: Inputs, wanted: Collection[str], seed: int) -> Story:
    from odds.sampling.narrator import RESULT, Narrator

    asker, values = inputs.asker, inputs.allowed()
    engine, question = asker.engine, asker.question
    headings = question_of(asker.model, question).results
    results = [result for result in asker.lowered.results if result.name in wanted]
    played = [
        result
        for result in results
        if result.random or result.measure or result.look or headings[result.name].measure
    ]
    fixed = [result for result in results if not _takes_every_playing(result)]
    told = [*played, *fixed] if played else results
    whole = engine.program.routine(
        (parameter.name for parameter in question.parameters), question.body, question.place
    )
    body = sliced(whole.body, frozenset(RESULT + result.name for result in told), refusals=True)
    narrator = Narrator(
        engine, {result.name for result in played if not result.random or result.measure}, seed
    )
    try:
        events = narrator.story(body, values, just_one=not played)
    except Undecided:
        message = "this cannot be played: a plan or a figure in it depends on how far an open-ended roll goes"
        raise RulebookError(message, question.place, "cap the roll, as in min(d6!, 100)") from None
    except RecursionError:
        raise OverBudget("these rules are nested too deeply to play", question.place) from None
    hidden = {
        result.name
        for result in results
        if result.look in ("plan", "chain", "highest", "lowest", "long run", "rate")
    }
    return Story(
        asked=inputs.as_sampled(),
        seed=seed,
        events=tuple(Event(*event) for event in events),
        results={name: Fact(*seen) for name, seen in narrator.results.items() if name not in hidden},
        cut_short=narrator.cut_short,
    )
