"""Proposes shapes for the values that follow a starting point.

The search is done modulo a large prime, where thousands of digits cost nothing. Only what passes there
is solved exactly, and the caller still tries each proposal on the true values.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import gcd
from operator import mul
from typing import Any, NamedTuple, TypeVar

from odds.dice.rationals import fmpq, fmpq_mat, fmpq_poly, nmod_mat, nmod_poly
from odds.formulas.shapes import Inverse, Powers, Ratio, Shape, Stairs, points_needed

_PRIME = 2**61 - 1
_MOST_COEFFICIENTS = 32
_MOST_POWERS = 8
_BASE_BITS = 48
_PERIODS = (*range(2, 13), 20)
_STAIR_DEGREES = (1, 2, 3)

Key = TypeVar("Key")
Polynomial = TypeVar("Polynomial", fmpq_poly, nmod_poly)


def _modular(coefficients: list[int]) -> nmod_poly:
    return nmod_poly(coefficients, _PRIME)


class Series:
    """Exact values at rising whole numbers."""

    def __init__(self, xs: Sequence[int], ys: Sequence[fmpq]) -> None:
        self.xs, self.ys = xs, ys
        # Fermat's inverse never fails: a denominator that the prime divides only spoils a proposal.
        self.residues = [int(y.p % _PRIME) * pow(int(y.q % _PRIME), _PRIME - 2, _PRIME) % _PRIME for y in ys]
        self._unbroken = xs[-1] - xs[0] == len(xs) - 1
        self._inverse: Series | None = None

    def proposals(self, start: int) -> Iterator[Shape]:
        ratios = list(_ratios(self, start))
        yield from (ratio for ratio, _ in ratios)
        if not self._unbroken:
            return
        smooth = max((reach for _, reach in ratios), default=0)
        self._inverse = self._inverse or Series(self.xs, [1 / y if y else y for y in self.ys])
        for search in (_powers, _stairs):
            yield from search(self, start, smooth)
            yield from map(Inverse, search(self._inverse, start, smooth))


def _smallest_ratio(
    curve: Polynomial, modulus: Polynomial, ring: Callable[[list[int]], Polynomial]
) -> tuple[Polynomial, Polynomial]:
    """The `top / bottom` of least degree that equals `curve` modulo `modulus`, by Euclid's algorithm."""
    before, now = (modulus, ring([0])), (curve, ring([1]))
    best = now
    while now[0] != 0:
        if now[0].degree() + now[1].degree() < best[0].degree() + best[1].degree():
            best = now
        times, rest = divmod(before[0], now[0])
        before, now = now, (rest, before[1] - times * now[1])
    return best


def _interpolated(
    xs: Sequence[int], ys: Sequence[Any], ring: Callable[[list[int]], Polynomial]
) -> Iterator[tuple[Polynomial, Polynomial]]:
    """For one point, two points and so on: the polynomial through them, and the one that is 0 at them."""
    curve, roots = ring([0]), ring([1])
    for x, y in zip(xs, ys, strict=True):
        curve += roots * ((y - curve(x)) / roots(x))
        roots *= ring([-x, 1])
        yield curve, roots


def _ratios(series: Series, start: int) -> Iterator[tuple[Ratio, int]]:
    """Rational functions, each with how many points it seems to meet."""
    xs = series.xs[start:]
    window = slice(start, start + points_needed(_MOST_COEFFICIENTS))
    reach = 0
    curves = _interpolated(series.xs[window], series.residues[window], _modular)
    for count, (curve, roots) in enumerate(curves, 1):
        if count <= reach:
            continue
        top, bottom = _smallest_ratio(curve, roots, _modular)
        if count < points_needed(max(1, top.length()) + bottom.degree()):
            continue
        points = zip(xs, series.residues[start:], strict=True)
        misses = (i for i, (x, y) in enumerate(points) if not bottom(x) or top(x) != bottom(x) * y)
        met = next(misses, len(xs))
        if met >= count:
            reach = met
            *_, exact = _interpolated(xs[:count], series.ys[start : start + count], fmpq_poly)
            above, below = _smallest_ratio(*exact, fmpq_poly)
            lead = below.leading_coefficient()
            yield Ratio(above / lead, below / lead), reach


def _powers(series: Series, start: int, smooth: int) -> Iterator[Powers]:
    """Values that follow a linear recurrence are sums of powers, of the roots of its polynomial."""
    for order in range(1, _MOST_POWERS + 1):
        window = slice(start, start + 2 * order + 2)
        xs, ys = series.xs[window], series.ys[window]
        if len(xs) < 2 * order + 2 or len(xs) <= smooth:
            continue
        cut = [0] * len(xs) + [1]
        top, bottom = _smallest_ratio(_modular(series.residues[window]), _modular(cut), _modular)
        if not top.degree() < bottom.degree() <= order:
            continue
        roots = [(_short_fraction(int(1 / root)), times) for root, times in bottom.roots() if root]
        keys = [(base, i) for base, times in roots if base is not None and base != -1 for i in range(times)]
        if len(keys) < bottom.degree():
            return
        origin = 0 if abs(xs[0]) <= 100 else xs[0]
        rows = [[x**i * base ** (x - origin) for base, i in keys] for x in xs]
        if terms := _solved(keys, rows, ys):
            yield Powers(origin, terms)
        return


def _short_fraction(residue: int) -> fmpq | None:
    """The fraction of few digits that has this residue, or None."""
    before, now = (_PRIME, 0), (residue, 1)
    while now[0]:
        if abs(now[0] * now[1]).bit_length() <= _BASE_BITS:
            return fmpq(*now)
        times, rest = divmod(before[0], now[0])
        before, now = now, (rest, before[1] - times * now[1])
    return None


class _StairForm(NamedTuple):
    """Stairs to look for, with their shift counted from the first point."""

    period: int
    rate: int
    shift: int
    degree: int

    @property
    def monomials(self) -> list[tuple[int, int]]:
        return [(total - j, j) for total in range(self.degree + 1) for j in range(total + 1)]

    def rows(self, xs: Sequence[int]) -> list[list[int]]:
        stairs = ((self.rate * x + self.shift) // self.period for x in xs)
        monomials = self.monomials
        return [[x**i * stair**j for i, j in monomials] for x, stair in zip(xs, stairs, strict=True)]


@cache
def _stair_forms() -> list[tuple[_StairForm, int]]:
    """Each with the points that it needs: two whole periods at least, or it is just pieces in disguise."""
    forms = [
        _StairForm(period, rate, shift, degree)
        for period in _PERIODS
        for rate in range(1, period if period <= 10 else 2)
        if gcd(rate, period) == 1
        for shift in range(period)
        for degree in (_STAIR_DEGREES if rate == 1 else (1,))
    ]
    return [
        (form, max(max(2, form.degree) * form.period + 2, points_needed(len(form.monomials) + 2)))
        for form in forms
    ]


def _stairs(series: Series, start: int, smooth: int) -> Iterator[Stairs]:
    residues, done = series.residues[start:], set()
    for form, count in _stair_forms():
        if not smooth < count <= len(residues) or sum(map(mul, _annihilator(form, count), residues)) % _PRIME:
            continue
        period, rate, shift, _ = form
        if (period, rate, shift) not in done:
            window = slice(start, start + count)
            placed = form._replace(shift=(shift - rate * series.xs[start]) % period)
            if terms := _solved(placed.monomials, placed.rows(series.xs[window]), series.ys[window]):
                done.add((period, rate, shift))
                yield Stairs(period, rate, placed.shift, terms)


@cache
def _annihilator(form: _StairForm, count: int) -> list[int]:
    """Weights under which every such form adds up to 0, and hardly anything else does."""
    basis, _ = nmod_mat(form.rows(range(count)), _PRIME).transpose().nullspace()
    mixer = random.Random(0)
    blend = nmod_mat([[mixer.randrange(_PRIME)] for _ in range(count)], _PRIME)
    return [int(weight) for weight in (basis * blend).entries()]


def _solved(
    keys: Sequence[Key], rows: Sequence[Sequence[int | fmpq]], ys: Sequence[fmpq]
) -> dict[Key, fmpq] | None:
    """The coefficients that are not 0, preferring earlier keys where there is a choice."""
    reduced, rank = fmpq_mat([[*map(fmpq, row), y] for row, y in zip(rows, ys, strict=True)]).rref()
    terms = {}
    for row in reduced.tolist()[:rank]:
        pivot = next(column for column, entry in enumerate(row) if entry)
        if pivot == len(keys):
            return None
        if row[-1]:
            terms[keys[pivot]] = row[-1]
    return terms
