"""One question put to both versions, at its usual inputs and on a grid."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, zip_longest

import odds
from odds.answers.asking import Asker
from odds.answers.options import readings_of
from odds.answers.results import Note, difference, differing_parts
from odds.language import declarations as d
from odds.language.values import Value
from odds.limits import Meter
from verify.changes.results import Change, Grid, Movement, Shift
from verify.changes.versions import Versions
from verify.evidence import grids
from verify.findings import Remark

MOST_POINTS = 250
_POINT_SHARE = 10
"""One answer on the grid may take one part in this many of the work limit."""
_LEAST_POINTS = 3
Pair = tuple[odds.Answer, odds.Answer]


@dataclass
class Compared:
    moved: list[Movement] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    uncompared: list[Remark] = field(default_factory=list)


class Comparison:
    """Only the results that depend on a change are asked for. `settled` has each version's inputs and readings."""

    def __init__(self, versions: Versions, settled: Pair, limits: odds.Limits) -> None:
        self._versions, self._settled, self._limits = versions, settled, limits
        self._name = name = settled[1].question
        self._old, self._new = versions.old.questions[name], versions.new.questions[name]
        before, after = (one.inputs for one in settled)
        other = [key for key in after if key in before and before[key] != after[key]]
        self._by_inputs = versions.about_inputs(name, other)
        if other and settled[1].provenance:
            self._by_inputs += versions.behind_sheet(name)
        self._by_inputs += versions.about_inputs(name, before.keys() ^ after.keys())
        was_shown = {show.name for show in self._old.shows}
        shown: list[str | None] = [show.name for show in self._new.shows if show.name in was_shown]
        self._causes = {result: versions.behind(name, result) for result in (None, *shown)}
        added = versions.about_inputs(name, before.keys() ^ after.keys())
        self._on_grid = [result for result, causes in self._causes.items() if causes or added]
        self._at_usual = list(self._causes) if other else self._on_grid

    @property
    def needs_grid(self) -> bool:
        return bool(self._on_grid)

    def run(self, found: Compared, budget: int) -> None:
        """`budget` is the work that the grid may take."""
        usual = self._usual(found) if self._at_usual else {}
        most = self._grid(found, budget) if self._on_grid else {}
        for result in (one for one in self._causes if one in usual or one in most):
            causes: list[Change] = [*self._causes[result], *self._by_inputs * (result in usual)]
            found.moved.append(
                Movement(
                    question=self._name,
                    result=result,
                    causes=tuple(dict.fromkeys(causes or self._causes[None] or self._by_inputs)),
                    usual=usual.get(result),
                    most=most.get(result),
                )
            )

    def _askers(self, meter: Meter, brief: bool) -> list[Asker]:
        sides = zip(
            (self._versions.old, self._versions.new), (self._old, self._new), self._settled, strict=True
        )
        return [
            Asker(model, asked, readings_of(model, one.readings), meter, brief) for model, asked, one in sides
        ]

    def _usual(self, found: Compared) -> dict[str | None, Shift]:
        askers, shifts, names = self._askers(Meter(self._limits), brief=False), {}, self._at_usual
        for result in names if None in names else [None, *names]:
            try:
                pair = self._pair(askers, {}, [result])
            except odds.OddsError as error:
                found.uncompared.append(self._remark(result, f"at its usual inputs, {error.message}"))
                continue
            if result and (doubt := _doubt(pair, result)):
                found.uncompared.append(self._remark(result, f"at its usual inputs, {doubt}"))
            elif shift := _shift(pair, result):
                shifts[result] = shift
            if all(answer.refused is not None for answer in pair):
                why = f"neither version answers at its usual inputs ({pair[1].refused})"
                found.uncompared.append(self._remark(None, why))
                break
            if None in shifts:
                break
        return shifts

    def _pair(self, askers: Sequence[Asker], point: grids.Point, results: Sequence[str | None]) -> Pair:
        only = [name for name in results if name]
        before, after = (
            replace(asker.attempt({**settled.inputs, **point}, only), provenance=settled.provenance)
            for asker, settled in zip(askers, self._settled, strict=True)
        )
        return before, after

    def _grid(self, found: Compared, budget: int) -> dict[str | None, Shift]:
        meter = Meter(replace(self._limits, work=max(1, self._limits.work // _POINT_SHARE)))
        askers, most = self._askers(meter, brief=True), dict[str | None, Shift]()
        shared = list(_shared(self._old, self._new, self._settled[1].inputs))
        asked, missed, why = 0, 0, ""
        for point in _points(shared):
            if meter.spent > budget * (1 if asked >= _LEAST_POINTS else _LEAST_POINTS):
                break
            try:
                pair = self._pair(askers, point, self._on_grid)
            except odds.OddsError as error:
                missed, why = missed + 1, error.message
                continue
            doubts = {result: doubt for result in self._on_grid if result and (doubt := _doubt(pair, result))}
            asked, missed, why = asked + 1, missed + bool(doubts), next(iter(doubts.values()), why)
            for result in {None, *self._on_grid} - doubts.keys():
                shift = _shift(pair, result)
                if shift and (result not in most or _rank(shift, result) > _rank(most[result], result)):
                    most[result] = shift
        if missed:
            found.uncompared.append(self._remark(None, f"at {missed} of the grid's sets of inputs, {why}"))
        ranges = {one.name: _in_words(one) for one in shared}
        complete = asked == grids.size_of(shared) and not missed
        found.grids.append(Grid(question=self._name, ranges=ranges, points=asked, complete=complete))
        return most

    def _remark(self, result: str | None, why: str) -> Remark:
        place = next((show.place for show in self._new.shows if show.name == result), self._new.place)
        return Remark(place=place, message=f"`{self._name}`" + f", `{result}`" * bool(result) + f": {why}")


def _in_words(one: d.Input) -> str:
    domain = grids.domain_of(one)
    return f"({len(domain.options)} values)" if len(domain.options) > 3 else str(domain).replace(" | ", "/")


def _shared(old: d.Question, new: d.Question, usual: Mapping[str, Value]) -> Iterator[d.Input]:
    """The inputs of both, each with the values that both allow, and centred on its usual one."""
    earlier = {one.name: one for one in old.parameters}
    for one in new.parameters:
        if (other := earlier.get(one.name)) is None:
            continue
        ours, theirs = grids.domain_of(one), grids.domain_of(other)
        if ours.kind == theirs.kind == "range":
            (low, _), (high, _) = (
                pick((domain.bounds[at], index) for index, domain in enumerate((ours, theirs)))[::-1]
                for at, pick in enumerate((max, min))
            )
            ours = replace(ours, low=(ours, theirs)[low].low, high=(ours, theirs)[high].high)
        elif ours.kind != "chance" or theirs.kind != "chance":
            listed, other_values = sorted((ours.values or (), theirs.values or ()), key=len)
            kind = "truth" if ours.kind == theirs.kind == "truth" else "options"
            ours = d.Domain(
                ours.place, kind, options=tuple(value for value in listed if value in other_values)
            )
        both = replace(one, domain=ours, optional=one.optional and other.optional)
        if ours.kind == "chance" or (values := ours.values):
            value = usual[one.name]
            allowed = both.optional if value is None else ours.kind == "chance" or value in (values or ())
            yield replace(both, default=value if allowed else (ours.values or both.values or ())[0])


def _points(inputs: Sequence[d.Input]) -> Iterator[grids.Point]:
    """All of them if they are few. Else the verifier's sample, in turn with each input alone at every value."""
    size, centre = grids.size_of(inputs), grids.defaults(inputs)
    points = grids.sample(inputs, MOST_POINTS)
    if size is None or size > MOST_POINTS:
        lines = [
            [centre | {one.name: value} for value in values[:: len(values) // MOST_POINTS + 1]]
            for one in inputs
            for values in [grids.domain_of(one).values or one.values or ()]
        ]
        alone = filter(None, chain.from_iterable(zip_longest(*lines)))
        points = filter(None, chain.from_iterable(zip_longest(points, alone)))
    elif size > 1:  # if the work runs out, the ends have been seen
        points = chain(grids.sample(inputs, min(size - 1, 3 * len(inputs) + 3)), points)
    seen = set[tuple[Value, ...]]()
    for point in points:
        if (key := tuple(point.values())) not in seen and len(seen) < MOST_POINTS:
            seen.add(key)
            yield point


def _rank(shift: Shift, result: str | None) -> tuple[bool, Fraction]:
    """A figure that moves says more than one that comes or goes."""
    results = (answer.results.get(result or "") for answer in (shift.before, shift.after))
    return all(one is not None and not isinstance(one, odds.NoResult) for one in results), shift.size


def _doubt(pair: Pair, name: str) -> str | None:
    """Why it cannot be told whether a result moved."""
    results = [answer.results.get(name) for answer in pair]
    for result in results:
        if isinstance(result, odds.NoResult) and result.unsettled:
            return result.why
    if _moved(*results):
        return None
    if any(result is not None and result.is_bounded for result in results):
        return "it is known only by its bounds, and moved by no more than they allow"
    if any(isinstance(result, odds.Distribution) and result.is_open for result in results):
        return "it has no last value, and is the same as far as it is listed"
    return None


def _moved(first: odds.Result | None, second: odds.Result | None) -> bool:
    if first is None or second is None or first.kind != second.kind:
        return any(result is not None and result.kind != "none" for result in (first, second))
    return bool(differing_parts(first, second))


def _shift(pair: Pair, name: str | None) -> Shift | None:
    before, after = pair
    refusals = [answer.refused is not None and type(answer.refused) is not Note for answer in pair]
    unanswered = [answer.refused is not None for answer in pair]
    if name is None:
        differ = refusals[0] != refusals[1] or unanswered[0] != unanswered[1]
        return Shift(before=before, after=after, size=Fraction(1)) if differ else None
    if any(unanswered):
        return None
    first, second = before.results.get(name), after.results.get(name)
    if not _moved(first, second):
        return None
    plans = isinstance(first, odds.Plan) and isinstance(second, odds.Plan)
    return Shift(before=before, after=after, size=Fraction(0) if plans else difference(first, second))
