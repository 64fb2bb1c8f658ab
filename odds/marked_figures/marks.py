"""What a mark asks, and the figures that the rules give for it."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from odds.answers.distribution import Distribution
from odds.answers.goals import Measure, Trial, first_figure, measure_of
from odds.answers.options import Question, named, split_settings
from odds.answers.results import Answer
from odds.book import Rulebook
from odds.errors import InputError
from odds.language.markdown.document import Mark
from odds.language.rows import read_row_key
from odds.language.values import Value, in_words, name_key

_HOW = "write the question, a result and any inputs, as in <!-- odds.figure attack hit skill=2 -->"
_PART_TITLES = {"median": "even odds by", "p90": "nine in ten by", "chance": "ever"}
_QUOTES = str.maketrans("“”„", '"""')
_CHANCE = Measure("", "chance")


class Figure(NamedTuple):
    measure: Measure
    trial: Trial
    about: str
    """Which figure it is, in words."""


class Line(NamedTuple):
    """A row of a table of odds."""

    key: str
    figures: list[Figure]


class Odds(NamedTuple):
    headings: list[str]
    lines: list[Line]
    across: bool = False
    """Whether the headings are values of an input, and so not the author's to word."""
    outcomes: Callable[[str], tuple[Figure, list[str]] | None] | None = None
    """Where the rows are outcomes: the chance of a row such as `7-9`, and the keys that it takes in."""


class Wanted(NamedTuple):
    result: str
    part: str


@dataclass(frozen=True)
class Asked:
    book: Rulebook
    question: Question
    wanted: list[Wanted]
    given: dict[str, str]
    """Inputs by name, and rulings and settings as `set.NAME`, as written."""
    swept: dict[str, Sequence[Value]]

    @property
    def subject(self) -> str:
        """The same wherever the mark stands, and however it is spaced."""
        results = (".".join(filter(None, wanted)) for wanted in self.wanted)
        return " ".join([*results, *sorted(f"{key}={text.lower()}" for key, text in self.given.items())])

    @property
    def _only(self) -> list[str]:
        return list(dict.fromkeys(wanted.result for wanted in self.wanted))

    def figure(self) -> Figure:
        if self.swept or len(self.wanted) > 1:
            help = "for several, mark a table with <!-- odds.table ... -->"
            raise InputError("this mark asks for more than one figure", help=help)
        answer = self._answers()[0]
        return self._figure(self._measure(self.wanted[0], [answer]), answer, "")

    def table(self) -> Odds:
        answers, axes = self._answers(), [(self.question.options[key], v) for key, v in self.swept.items()]
        labels = [[self.book.name_of(value) for value in values] for _, values in axes]
        if not axes:
            return self._outcomes(answers[0])
        if len(axes) > 1 and len(self.wanted) > 1:
            raise InputError("a table over two ranges shows one result", help="mark a table for each")
        measures = [self._measure(wanted, answers) for wanted in self.wanted]
        figures = [
            self._figure(measure, answer, f" at {place}")
            for answer, place in zip(
                answers, self.question.places(self.swept, self.book.name_of), strict=True
            )
            for measure in measures
        ]
        across = [f"{axes[1][0].title} {label}" for label in labels[1]] if axes[1:] else []
        width = len(across or measures)
        lines = [Line(key, figures[at * width : (at + 1) * width]) for at, key in enumerate(labels[0])]
        return Odds([axes[0][0].title, *(across or map(self._title, measures))], lines, bool(across))

    def _outcomes(self, answer: Answer) -> Odds:
        name, part = self.wanted[0]
        found = answer.results.get(name)
        if part or len(self.wanted) > 1 or not isinstance(found, Distribution):
            help = "give an input a range, as in skill=0..5; or name one result that has several outcomes"
            raise InputError("this table has nothing to make rows of", help=help)
        if found.is_open:
            raise InputError(
                f"`{name}` has no last outcome", help="cap it with min(), or mark single figures"
            )
        title = self.question.results[name].title
        chances = dict(found.items())

        def figure(key: str, values: Iterable[object]) -> Figure:
            chance = sum((chances[value] for value in values), Fraction(0))
            return Figure(_CHANCE, Trial(value=None, figure=chance), f"{title}: {key}")

        def covered(key: str) -> tuple[Figure, list[str]] | None:
            if found.numeric and (stretches := read_row_key(key, False)):
                values = [
                    value
                    for value in chances
                    if any((a is None or a <= value) and (b is None or value <= b) for a, b in stretches)
                ]
            else:
                values = [value for value in chances if name_key(found.name_of(value)) == name_key(key)]
                if not values and (found.numeric or name_key(key) not in self.book._model.spellings):
                    return None
            return figure(key, values), list(map(found.name_of, values))

        lines = [Line(found.name_of(chance), [figure(found.name_of(chance), [chance])]) for chance in chances]
        return Odds([title, "Chance"], lines, outcomes=covered)

    def _answers(self) -> Sequence[Answer]:
        inputs, readings = split_settings(self.given)
        if not self.swept:
            return [self.book.ask(self.question.name, readings=readings, only=self._only, **inputs)]
        found = self.book.sweep(self.question.name, readings=readings, only=self._only, **inputs)
        by_values = dict(zip(product(*found.swept.values()), found.rows, strict=True))
        order = [list(self.swept).index(key) for key in found.swept]
        return [by_values[tuple(point[at] for at in order)] for point in product(*self.swept.values())]

    def _measure(self, wanted: Wanted, answers: Sequence[Answer]) -> Measure:
        name, part = wanted
        if (found := first_figure(name, answers)) is None:
            return Measure(name, part or "value")
        if not (part or found.measures):
            outcomes = (
                [name_key(in_words(outcome)) for outcome in found] if isinstance(found, Distribution) else []
            )
            help = f"pick an outcome, as in {name}.{outcomes[0]}" if outcomes else None
            raise InputError(f"`{name}` is not one chance, number or wait", help=help)
        return measure_of(name, found, part or found.measures[0])

    def _figure(self, measure: Measure, answer: Answer, place: str) -> Figure:
        return Figure(measure, measure.read(None, answer), self._title(measure) + place)

    def _title(self, measure: Measure) -> str:
        title = self.question.results[measure.result].title
        if measure.outcome:
            return f"{title}: {self.book.name_of(measure.outcome)}"
        if measure.part == "mean":
            return f"{title} ({f'mean {measure.unit}'.strip()})"
        is_plain = all(wanted.part == "" for wanted in self.wanted if wanted.result == measure.result)
        return (
            title
            if is_plain or measure.part not in _PART_TITLES
            else f"{title} ({_PART_TITLES[measure.part]})"
        )


def is_meant(book: Rulebook, mark: Mark) -> bool:
    """A comment that only looks like a mark is the author's own."""
    return mark.sure or name_key("".join(mark.words.split()[:1])) in map(name_key, book.questions)


def asked_by(book: Rulebook, mark: Mark) -> Asked:
    try:
        words = shlex.split(mark.words.translate(_QUOTES).replace("'", "\\'"))
    except ValueError:
        raise InputError("a quotation in this mark is never closed") from None
    if not words or "=" in words[0]:
        raise InputError("this mark names no question", help=_HOW)
    if option := next((word for word in words if word.startswith(("--", "–", "—"))), None):
        raise InputError(f"`{option[:40]}` would end the comment in some renderers", help=_HOW)
    question, wanted, given = named(words[0], book.questions, "question"), [], dict[str, str]()
    for word in words[1:]:
        name, equals, text = word.partition("=")
        if not equals:
            result, _, part = name.partition(".")
            wanted.append(
                Wanted(named(result, question.results, f"result of `{question.name}`").name, name_key(part))
            )
        elif (key := question.key_for(name)) in given:
            raise InputError(f"this mark gives {name} twice", help="take one out")
        else:
            given[key] = text
    if not wanted and len(question.results) > 1:
        raise InputError("this mark names no result", help=f"add one of {', '.join(question.results)}")
    ranges = {key: question.options[key].read_range(text) for key, text in given.items()}
    swept = {key: values for key, values in ranges.items() if values is not None}
    return Asked(book, question, wanted or [Wanted(name, "") for name in question.results], given, swept)
