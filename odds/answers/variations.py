"""One question asked many ways: over ranges of its inputs, or under the other readings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import prod

from odds.answers.asking import Asker, Request
from odds.answers.distribution import Distribution, Json, figure
from odds.answers.inputs import Inputs
from odds.answers.results import Answer, NoResult, Result, compare, difference, merit
from odds.answers.rows import Rows
from odds.dice.costs import holding
from odds.errors import InputError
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


def points(request: Request) -> Iterator[dict[str, Value]]:
    """The swept values of each row in turn."""
    asker, _, swept, _, progress = request
    if not 1 <= len(swept) <= 2:
        raise InputError(f"a sweep takes a range for one input or setting, or for two, not for {len(swept)}")
    count = prod(map(len, swept.values()))
    asker.engine.meter.limits.enforce("sweep", count, "this sweep has")
    for number, values in enumerate(product(*swept.values()), 1):
        if progress:
            progress(f"row {number} of {count}")
        yield dict(zip(swept, values, strict=True))


def sweep(request: Request, inputs: Inputs, watch: Callable[[Sweep], None] | None = None) -> Sweep:
    asker, _, swept, only, _ = request
    rows: list[Answer] = []
    leading = tuple(inputs.leading(asker))
    asking, held, count = Rows(request, inputs), 0, prod(map(len, swept.values()))
    for point in points(request):
        rows.append(asking.at(point, only))
        down = next(iter(swept))
        pmfs = [result._pmf for result in rows[-1].results.values() if isinstance(result, Distribution)]
        held += sum(holding(len(pmf.weights), pmf.total.bit_length()) for pmf in pmfs)
        asker.engine.meter.limits.enforce("work", held, "holding the rows of this sweep needs")
        done, begun = divmod(len(rows), count // len(swept[down]))
        if watch and not begun and len(rows) < count:
            watch(Sweep({**swept, down: swept[down][:done]}, tuple(rows), None, leading))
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
    differ = len({scores[0] for scores in merits.values()}) > 1
    costs = [
        declared.name for declared in asker.question.parameters if declared.cost and declared.name in swept
    ]
    cheapest_first = sorted(merits, key=lambda index: [rows[index].inputs[name] for name in costs])
    best = max(cheapest_first, key=merits.__getitem__) if differ else None
    if best is not None:
        name, better = ranked[0]
        rivals = (
            row.results[name] for index, row in enumerate(rows) if index != best and name in row.results
        )
        if any(
            compare(rows[best][name], rival, better) is None and _may_have_figure(rival) for rival in rivals
        ):
            best = None
    return Sweep(dict(swept), tuple(rows), best, leading)


def _may_have_figure(result: Result) -> bool:
    return not isinstance(result, NoResult) or result.unsettled


def other_readings(request: Request, inputs: Inputs) -> list[OtherReading]:
    asker, only = request.asker, request.only
    model, engine, answer = asker.model, asker.engine, inputs.attempt(asker, only)
    others = []
    for ruling in (model.settings[name] for name in answer.readings):
        for reading in ruling.domain.options if ruling.kind == "ruling" and ruling.domain else ():
            if reading != engine.readings[ruling.name]:
                readings = {**engine.readings, ruling.name: reading}
                other = inputs.attempt(Asker(model, asker.question, readings, engine.meter), only)
                changes = [
                    difference(answer.results.get(n), other.results.get(n))
                    for n in {*answer.results, *other.results}
                ]
                others.append(OtherReading(ruling.name, reading, other, max(changes, default=Fraction(0))))
    return sorted(others, key=lambda other: -other.change)
