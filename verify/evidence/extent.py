"""Whom a fault strikes: a short condition where there is one, and how many of the legal cases."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, tee
from typing import NamedTuple

from odds.answers.wording import counted
from odds.language import declarations as d
from odds.language.values import Value
from verify.evidence import grids
from verify.evidence.cases import Cases, Fate, Spent
from verify.evidence.conditions import Condition
from verify.evidence.fitting import MOST_OPTIONS, fitted, is_number
from verify.evidence.grids import Point, number
from verify.findings import Struck

_COUNTED = 600
"""Up to this many cases are all tried."""
_REPLAYED, _SORTED = 50, 500
"""The size of a sample: one that is replayed, and one that a condition sorts."""
_AT_THE_EDGE = 8
_COUNTING, _FITTING, _SAMPLING = 2_000_000, 2_500_000, 1_000_000
"""The budget of each stage, in the engine's steps."""

Outside = Callable[[Condition], Point | bool]
"""The solver's word on a fault outside a condition: inputs that may show one, False for none, or True for unknown."""


class Extent(NamedTuple):
    words: str | None
    named: Point
    """The inputs of the witness that matter: those off their defaults, and those that the fault turns on."""
    struck: Struck | None = None


def extent_of(cases: Cases, outside: Outside, say: Callable[[Value], str]) -> Extent:
    survey = _Survey(cases, outside)
    survey.run()
    count, condition = survey.count(), survey.condition
    if count and condition and condition.clauses:
        count = f"{condition.in_words(cases.parameters, say)}: {count}"
    if (
        count
        and condition
        and not (survey.nothing_outside or (survey.whole and not cases.known(Fate.UNSURE)))
    ):
        count += " (the condition is fitted, not proved)" if condition.clauses else ""
    idle = survey.idle - (condition.names if condition else set())
    usual = {parameter.name: grids.usual(parameter) for parameter in cases.parameters}
    named = {name: value for name, value in cases.witness.items() if name not in idle or value != usual[name]}
    if not (survey.whole and cases.parameters) or cases.known(Fate.UNSURE):
        return Extent(count, named)
    return Extent(count, named, Struck(len(cases.known(Fate.STRUCK)), grids.ranges_of(cases.parameters)))


class _Survey:
    def __init__(self, cases: Cases, outside: Outside) -> None:
        self._cases, self._outside, self._parameters = cases, outside, cases.parameters
        self.idle: set[str] = set()
        """The inputs that were moved from the witness, and spared nobody."""
        self.condition: Condition | None = None
        self.whole = self.nothing_outside = False
        self._sample: list[Fate] = []
        legal = filter(cases.is_legal, grids.drawn(self._parameters, 4 * _SORTED))
        self._drawn: Iterator[Point] = islice(legal, _SORTED)

    def run(self) -> None:
        cases, size = self._cases, grids.size_of(self._parameters)
        with suppress(Spent):
            cases.allow(_COUNTING)
            if size is not None and size <= _COUNTED:
                for point in grids.drawn(self._parameters, size):
                    cases.fate(point)
                self.whole = True
        with suppress(Spent):
            cases.allow(_FITTING)
            for parameter in self._parameters:
                if Fate.SPARED not in self._along(parameter):
                    self.idle.add(parameter.name)
            for parameter in (parameter for parameter in self._parameters if not is_number(parameter)):
                list(
                    self._along(parameter)
                )  # the hull of the struck cases must take in each option that it can
            self.condition = fitted(cases, self._passes, self.whole)
        with suppress(Spent):
            cases.allow(_SAMPLING)
            for point in islice(self._legal, _REPLAYED) if not (self.whole or self.condition) else ():
                self._sample.append(cases.fate(point))

    def _along(self, parameter: d.Input) -> Iterator[Fate]:
        """What comes of moving one input of the witness: to each option, or to its ends and its neighbours."""
        witness, values = self._cases.witness, parameter.values or ()
        if is_number(parameter):
            here = number(witness[parameter.name])
            values = [value for value in (here - 1, here + 1, values[0], values[-1]) if value in values]
        elif len(values) > MOST_OPTIONS:
            values = [*values[:2], values[len(values) // 2], values[-1]]
        return (self._cases.fate(witness | {parameter.name: value}) for value in values)

    @property
    def _legal(self) -> Iterator[Point]:
        """Legal cases, drawn evenly: the same ones each time, and only as many as are read."""
        self._drawn, again = tee(self._drawn)
        return again

    def _passes(self, guess: Condition) -> bool:
        """The engine must find the fault inside it. Outside, the solver is asked first, and the engine if need be."""
        cases, unsure = self._cases, self._cases.known(Fate.UNSURE)
        if any(map(guess.holds, unsure)):
            raise Spent
        if self.whole and not unsure:
            return True
        edges = self._edges(guess)
        inside = [*filter(guess.holds, edges), *islice(filter(guess.holds, self._legal), _AT_THE_EDGE)]
        if any(cases.fate(point) is not Fate.STRUCK for point in inside):
            return False
        lead = self._outside(guess)
        self.nothing_outside = lead is False
        if lead is False:
            return True
        near = sorted(
            [*edges, *islice(self._legal, _REPLAYED)], key=partial(grids.distance, self._parameters)
        )
        others = near if lead is True else [lead, *near]
        cases.allow(_SAMPLING // 2)
        with suppress(Spent):
            return all(cases.fate(point) is not Fate.STRUCK for point in others if not guess.holds(point))
        return True

    def _edges(self, guess: Condition) -> list[Point]:
        """Cases on both sides of a condition's edges, wherever the other inputs stand."""
        ranges = {parameter.name: parameter.values or () for parameter in self._parameters}
        edges = (edge for turn, point in enumerate(self._legal) for edge in _edges(guess, point, turn))
        real = (edge for edge in edges if all(edge[name] in ranges[name] for name in guess.names))
        return list(islice(filter(self._cases.is_legal, real), 2 * _AT_THE_EDGE))

    def count(self) -> str | None:
        cases, condition = self._cases, self.condition
        fates: list[Fate]
        if self.whole:
            fates = [fate for fate in Fate if fate is not Fate.ILLEGAL for _ in cases.known(fate)]
        elif condition:
            fates = [Fate.STRUCK if condition.holds(point) else Fate.SPARED for point in self._legal]
        else:
            fates = self._sample
        if Fate.STRUCK not in fates:
            fates = [fate for fate in fates if fate is Fate.SPARED]
        if not fates or not self._parameters:
            return None
        struck, legal = fates.count(Fate.STRUCK), len(fates)
        how_many = "all" if struck == legal else f"{'at least ' if Fate.UNSURE in fates else ''}{struck:,} of"
        if not struck:
            return f"none of {counted(legal, 'legal case')} sampled"
        if self.whole:
            return "the only legal case" if legal == 1 else f"{how_many} {legal:,} legal cases"
        return f"{how_many} {counted(legal, 'legal case')} sampled"


def _edges(guess: Condition, point: Point, turn: int) -> Iterator[Point]:
    """The point moved into the condition; then to one of its edges, and just past it."""
    point = point | {name: values[turn % len(values)] for name, values in guess.among.items()}
    point |= {name: max(number(point[name]), low) for name, low in guess.least.items()}
    point |= {name: min(number(point[name]), high) for name, high in guess.most.items()}
    edges = [(name, low, -1) for name, low in guess.least.items()]
    edges += [(name, high, 1) for name, high in guess.most.items()]
    for name, weight in list(guess.weights.items())[:1]:
        sign = 1 if weight > 0 else -1
        edges.append(
            (name, number(point[name]) + sign * ((guess.limit - guess.weighed(point)) // abs(weight)), sign)
        )
    if not edges:
        yield point
        return
    name, value, outwards = edges[turn % len(edges)]
    if guess.holds(point | {name: value}):
        yield from (point | {name: value}, point | {name: value + outwards})
