"""One question asked many ways: over ranges of its inputs, or under the other readings."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod

from odds.answers.distribution import Distribution, Json, figure
from odds.answers.options import SETTING
from odds.answers.request import Request
from odds.answers.results import Answer, NoResult, Result, compare, difference, merit
from odds.dice.costs import holding
from odds.language.values import Value, in_words


@dataclass(frozen=True)
class Sweep:
    swept: Mapping[str, Sequence[Value]]
    """The one or two inputs that vary, or settings as `set.NAME`, and their values. The last varies fastest."""
    rows: tuple[Answer, ...]
    best: int | None
    """The position of the best row, if the question says what is better and the rows differ."""
    leading: tuple[str, ...] = ()
    """The names of the results, in the order in which the screen leads with them."""

    def to_json(self) -> list[Json]:
        return [row.to_json() | {"best": index == self.best} for index, row in enumerate(self.rows)]


@dataclass(frozen=True)
class OtherReading:
    ruling: str
    reading: Value
    answer: Answer
    change: Fraction
    """The largest difference in any result, from 0 to 1."""

    def to_json(self) -> Json:
        changed = {"ruling": self.ruling, "reading": in_words(self.reading), "change": figure(self.change)}
        return changed | self.answer.to_json()


def sweep(request: Request, watch: Callable[[Sweep], None] | None = None) -> Sweep:
    asker, swept = request.asker, request.swept
    rows: list[Answer] = []
    leading, held, count = tuple(request.leading()), 0, prod(map(len, swept.values()))
    for inputs in request.rows():
        rows.append(inputs.attempt(request.only))
        down = next(iter(swept))
        pmfs = [result._pmf for result in rows[-1].results.values() if isinstance(result, Distribution)]
        held += sum(holding(len(pmf.weights), pmf.total.bit_length()) for pmf in pmfs)
        asker.engine.meter.limits.enforce("work", held, "holding the rows of this sweep needs")
        done, begun = divmod(len(rows), count // len(swept[down]))
        if watch and not begun and len(rows) < count:
            watch(Sweep({**swept, down: swept[down][:done]}, tuple(rows), None, leading))
    return Sweep(dict(swept), tuple(rows), _best(request, rows, leading), leading)


def _best(request: Request, rows: Sequence[Answer], leading: Sequence[str]) -> int | None:
    """Of rows that tie, the cheapest. None if bounds or a missing figure leave it in doubt."""
    asker, swept = request.asker, request.swept
    betters = {show.name: show.better for show in asker.question.shows}
    ranked = [
        (name, better)
        for name in leading
        if (better := betters[name]) and any(name in row.results for row in rows)
    ]
    merits = {}
    for index, row in enumerate(rows):
        scores = [merit(row.results.get(name), better) for name, better in ranked]
        if scores and scores[0] is not None:
            merits[index] = [score or () for score in scores]
    if len({scores[0] for scores in merits.values()}) < 2:
        return None
    costs = [
        declared.name for declared in asker.question.parameters if declared.cost and declared.name in swept
    ]
    cheapest_first = sorted(merits, key=lambda index: [rows[index].inputs[name] for name in costs])
    best, (name, better) = max(cheapest_first, key=merits.__getitem__), ranked[0]
    rivals = (row[name] for index, row in enumerate(rows) if index != best and name in row.results)
    in_doubt = any(
        compare(rows[best][name], rival, better) is None for rival in filter(_may_have_figure, rivals)
    )
    return None if in_doubt else best


def _may_have_figure(result: Result) -> bool:
    return not isinstance(result, NoResult) or result.unsettled


def other_readings(request: Request) -> list[OtherReading]:
    answer, others = request.at().attempt(request.only), []
    for name, in_force in answer.readings.items():
        ruling = request.asker.model.settings[name]
        for reading in ruling.domain.options if ruling.kind == "ruling" and ruling.domain else ():
            if reading != in_force:
                other = request.at({SETTING + name: reading}).attempt(request.only)
                shown = {*answer.results, *other.results}
                changes = map(difference, map(answer.results.get, shown), map(other.results.get, shown))
                others.append(OtherReading(name, reading, other, max(changes, default=Fraction(0))))
    return sorted(others, key=lambda other: -other.change)
