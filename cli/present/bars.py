"""A distribution as rows and bars. Outcomes are grouped, never dropped."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, count, pairwise
from typing import NamedTuple

import odds
from odds.answers.wording import decimal, percent
from odds.dice.bounds import Figure, middle

Rational = int | Fraction
_THIN = Fraction(1, 500)
_UNSEEN = Fraction(1, 10**6)
"""Bounds this close leave too little over to be worth a row."""
_ALL_DRAWN = 40
_INVISIBLE = 2000
"""An outcome this many times rarer than the likeliest has no height in a picture."""


class Span(NamedTuple):
    """The numbers that share a row."""

    label: str
    low: Rational
    high: Rational


class Bar(NamedTuple):
    label: str
    chance: Figure
    length: Fraction
    """As a share of the longest."""
    at_least: Figure | None
    """That of this row or a later one, where the outcomes have an order and the listing settles it."""

    @property
    def figure(self) -> str:
        return percent(self.chance)


@dataclass(frozen=True)
class Bars:
    outcomes: odds.Distribution

    def __len__(self) -> int:
        """The rows that it takes to group nothing."""
        return len(self.outcomes) + self.outcomes.is_open

    @property
    def on_a_scale(self) -> bool:
        return self.outcomes.numeric and not isinstance(next(iter(self.outcomes), True), bool)

    def rows(self, most: int) -> list[Bar]:
        """At most so many, and one for what is not listed."""
        outcomes = self.outcomes
        bands: list[tuple[str, Figure, Figure | None]]
        if self.on_a_scale:
            bands = [
                (span.label, outcomes.between(span.low, span.high), outcomes.at_least(span.low))
                for span in spans([outcomes], list(outcomes), most)
            ]
        else:
            bands = [(outcomes.name_of(value), chance, None) for value, chance in outcomes.items()]
            if len(bands) > most:
                bands.sort(key=lambda band: -middle(band[1]))
                others = [chance for _, chance, _ in bands[most - 1 :]]
                bands[most - 1 :] = [(f"{len(others)} others", sum(others, Fraction(0)), None)]
        if outcomes.partial:
            if outcomes.rest > _UNSEEN:
                bands.append(("unlisted", outcomes.unlisted, None))
        elif outcomes.is_open and outcomes.rest_is_below:
            bands.insert(0, ("less", outcomes.rest, Fraction(1)))
        elif outcomes.is_open:
            bands.append(("more", outcomes.rest, outcomes.rest))
        tallest = max(middle(chance) for _, chance, _ in bands)
        return [Bar(label, chance, middle(chance) / tallest, least) for label, chance, least in bands]

    def points(self) -> tuple[list[tuple[Rational, float]], list[str]]:
        """For a picture: the numbers but for ends too thin to see, and remarks that own up to what is left out."""
        outcomes, points = self.outcomes, self.outcomes.approximate()
        if len(points) > _ALL_DRAWN:
            tallest = max(chance for _, chance in points)
            seen = [index for index, (_, chance) in enumerate(points) if chance * _INVISIBLE >= tallest]
            points = points[seen[0] : seen[-1] + 1]
        remarks = [] if outcomes.figure is None else [f"mean {outcomes.cell}"]
        if len(points) < len(outcomes):
            return points, [*remarks, "thin ends not drawn"]
        if outcomes.is_open:
            remarks.append(f"not drawn: {percent(outcomes.unlisted if outcomes.partial else outcomes.rest)}")
        return points, remarks


def spans(every: Sequence[odds.Distribution], values: Sequence[Rational], most: int) -> list[Span]:
    """Rising values in so many rows: equally many in each over the bulk, and a row for each thin end."""
    if len(values) <= most:
        return [Span(every[0].name_of(value), value, value) for value in values]
    lows, highs = ([outcomes.quantile(chance) for outcomes in every] for chance in (_THIN, 1 - _THIN))
    low = values[0] if None in lows else min(end for end in lows if end is not None)
    high = values[-1] if None in highs else max(end for end in highs if end is not None)
    first, last = bisect_left(values, low), bisect_right(values, high)
    sizes = chain((1, 2, 3, 4), (size * 10**power for power in count() for size in (5, 10, 20)))
    cuts = next(cuts for size in sizes if len(cuts := _cuts(values, first, last, size)) <= most + 1)
    ends = ((values[start], values[stop - 1]) for start, stop in pairwise(cuts))
    return [Span(decimal(a) if a == b else f"{decimal(a)} to {decimal(b)}", a, b) for a, b in ends]


def _cuts(values: Sequence[Rational], first: int, last: int, size: int) -> list[int]:
    """Where rows of this size start, with the end. They start at round numbers if there is a thin end to take from."""
    width = size * (values[1] - values[0])
    nearby = range(first, max(-1, first - size), -1)
    start = next((at for at in nearby if values[at] % width == 0), nearby[-1] if first < size else first)
    return sorted({0, *range(start, min(len(values), last + size), size), len(values)})


def known(chance_of: Callable[[Rational], Figure], value: Rational) -> Figure | None:
    """A chance, or None where it lies beyond the listing."""
    try:
        return chance_of(value)
    except LookupError:
        return None
