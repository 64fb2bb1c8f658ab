"""Cuts a run of values into the stretches that describe it most briefly."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from odds.dice.rationals import fmpq
from odds.formulas.fitting import Series
from odds.formulas.shapes import Shape, points_needed

_PIECE_COST = 2
"""Saying where a piece starts and ends is worth two coefficients."""
_MOST_PIECES = 16
_MOST_BITS = 6000


class Stretch(NamedTuple):
    """Positions from `start` up to `stop`. With no shape, its values can only be listed."""

    start: int
    stop: int
    shape: Shape | None


def stretches(xs: Sequence[int], ys: Sequence[fmpq]) -> list[Stretch]:
    cheapest = _cheapest(_candidates(Series(xs, ys)), len(xs))
    return cheapest if len(cheapest) <= _MOST_PIECES else [Stretch(0, len(xs), None)]


def _candidates(series: Series) -> list[Stretch]:
    """Shapes are sought where another ends, or where none has been found, and followed both ways."""
    found: dict[tuple[int, int, int], Stretch] = {}
    starts = {0}
    for start in range(len(series.xs)):
        if start not in starts:
            continue
        stops = []
        for shape in series.proposals(start):
            stretch = _followed(series, start, shape)
            if stretch.stop - stretch.start >= points_needed(shape.size):
                stops.append(stretch.stop)
                if _compact(shape):
                    found.setdefault((stretch.start, stretch.stop, shape.size), stretch)
        if len(series.xs) in stops:
            break
        # Neighbouring pieces often share a point, and a short piece needs every point that it has.
        starts.update(stops, (stop - 1 for stop in stops), () if stops else [start + 1])
    return list(found.values())


def _compact(shape: Shape) -> bool:
    return (
        shape.size == 1 or sum(coefficient.height_bits() for coefficient in shape.coefficients) <= _MOST_BITS
    )


def _followed(series: Series, start: int, shape: Shape) -> Stretch:
    def meets(position: int) -> bool:
        return 0 <= position < len(series.xs) and shape.at(series.xs[position]) == series.ys[position]

    stop = start
    while meets(stop):
        stop += 1
    while meets(start - 1):
        start -= 1
    return Stretch(start, stop, shape)


def _cheapest(candidates: list[Stretch], count: int) -> list[Stretch]:
    """The shortest path through the candidates' ends. On a tie, a shared point goes to the simpler shape."""
    cuts = sorted({0, count, *(end for start, stop, _ in candidates for end in (start, stop))})
    arriving: dict[int, list[Stretch]] = {cut: [Stretch(0, count, None)] for cut in cuts}
    for candidate in candidates:
        for cut in cuts[bisect_right(cuts, candidate.start) : bisect_right(cuts, candidate.stop)]:
            arriving[cut].append(candidate)
    costs: dict[int, tuple[int, int]] = {0: (0, 0)}
    last: dict[int, Stretch] = {}
    for position, stop in enumerate(cuts):
        for earliest, _, shape in arriving[stop]:
            for start in cuts[bisect_left(cuts, earliest) : position]:
                length = stop - start
                if shape and length < points_needed(shape.size):
                    break
                size = shape.size if shape else length
                cost = costs[start][0] + size + _PIECE_COST, costs[start][1] + size * length
                if stop not in costs or cost < costs[stop]:
                    costs[stop], last[stop] = cost, Stretch(start, stop, shape)
    path = [last[count]]
    while path[-1].start:
        path.append(last[path[-1].start])
    return path[::-1]
