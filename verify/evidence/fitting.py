"""Fits a short condition to the cases that a fault strikes, refining it by counterexamples.

The bounds are the hull of the struck cases, less those that keep out no spared case. The weights of the inequality
come from how far one input's edge moves as each other input does. A guess counts only if the caller's test passes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from math import lcm

from odds.language import declarations as d
from odds.language.values import Value
from verify.evidence import grids
from verify.evidence.cases import Cases, Fate
from verify.evidence.conditions import Condition
from verify.evidence.grids import Point, number

MOST_OPTIONS = 30
_MOST_CLAUSES = 4
_MOST_SCATTERED = 4
_ROUNDS = 6
_STRIDES = (1, 6, 10, 4)
"""A longer stride finds a slope that is a fraction."""


def is_number(parameter: d.Input) -> bool:
    return grids.domain_of(parameter).kind == "range" and not parameter.optional


def fitted(cases: Cases, passes: Callable[[Condition], bool], whole: bool) -> Condition | None:
    """`passes` may try more cases, which the next guess then heeds. `whole` says that all have been tried."""
    # Where trying a guess costs nothing, the shortest kind comes first.
    for weights in chain([{}], _weightings(cases)) if whole else chain(_weightings(cases), [{}]):
        for _ in range(_ROUNDS):
            guess = _simplest(cases, weights, whole)
            if guess is None:
                break
            if passes(guess):
                return guess
    return None


def _simplest(cases: Cases, weights: dict[str, int], whole: bool) -> Condition | None:
    struck, spared = cases.known(Fate.STRUCK), cases.known(Fate.SPARED)
    among, least, most = dict[str, tuple[Value, ...]](), {}, {}
    for parameter in cases.parameters:
        values = {number(point[parameter.name]) for point in struck}
        if is_number(parameter) and not (
            whole and len(values) <= min(_MOST_SCATTERED, max(values) - min(values))
        ):
            least[parameter.name], most[parameter.name] = min(values), max(values)
        elif is_number(parameter):
            among[parameter.name] = tuple(sorted(values))
        elif grids.domain_of(parameter).kind != "chance" and len(parameter.values or ()) <= MOST_OPTIONS:
            among[parameter.name] = tuple(value for value in parameter.values or () if value in values)
    guess = Condition(among, least, most, weights)
    guess = replace(guess, limit=max(map(guess.weighed, struck)))
    if weights and any(map(guess.holds, spared)) and len(set(map(guess.weighed, struck))) == 1:
        guess = replace(guess, exactly=True)
    if any(map(guess.holds, spared)):
        return None
    for part in list(guess.parts()):
        if not any(map((wider := guess.without(*part)).holds, spared)):
            guess = wider
    return guess if guess.clauses <= _MOST_CLAUSES else None


def _weightings(cases: Cases) -> Iterator[dict[str, int]]:
    """An inequality for each way of measuring the slopes."""
    tried: list[dict[str, int]] = []
    numbers = sorted(filter(is_number, cases.parameters), key=grids.width, reverse=True)
    edges = (
        (parameter, sign, edge)
        for parameter in numbers
        for sign in (1, -1)
        for edge, beyond in [cases.edge(cases.witness, parameter.name, _ends(parameter)[sign > 0])]
        if beyond is Fate.SPARED
    )
    for pivot, sign, edge in islice(edges, 2):
        for stride in _STRIDES:
            slopes = {pivot.name: Fraction(sign)}
            for parameter in cases.parameters:
                if parameter is not pivot and (slope := _slope(cases, pivot, sign, edge, parameter, stride)):
                    slopes[parameter.name] = -sign * slope
            scale = lcm(*(slope.denominator for slope in slopes.values()))
            weights = {name: int(slope * scale) for name, slope in slopes.items()}
            if len(weights) == 1 and stride > 1 and not tried:
                break
            if len(weights) > 1 and weights not in tried:
                tried.append(weights)
                yield weights


def _slope(
    cases: Cases, pivot: d.Input, sign: int, edge: int, parameter: d.Input, stride: int
) -> Fraction | None:
    """How far the pivot's edge moves for each step of another input, wherever it stays in sight."""
    here, domain, ends = number(cases.witness[parameter.name]), grids.domain_of(parameter), _ends(pivot)
    if is_number(parameter):
        moves = [here + step for step in (stride, -stride, 1, -1) if here + step in (domain.values or ())]
    else:
        moves = [not here] if domain.kind == "truth" and not parameter.optional else []
    for there in moves:
        moved: Point = cases.witness | {parameter.name: there}
        tries = (edge, edge - sign * grids.width(pivot) // 8, ends[sign < 0], edge + 1, edge - 1)
        starts = (moved | {pivot.name: start} for start in tries if ends[0] <= start <= ends[1])
        if start := next((point for point in starts if cases.fate(point) is Fate.STRUCK), None):
            new, beyond = cases.edge(start, pivot.name, ends[sign > 0])
            if beyond is Fate.SPARED:
                return Fraction(new - edge, there - here)
    return None


def _ends(parameter: d.Input) -> tuple[int, int]:
    low, high = grids.domain_of(parameter).bounds
    return number(low), number(high)
