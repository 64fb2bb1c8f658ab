"""95% intervals for a chance, a mean and a quantile."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor, sqrt

from odds.language.values import Rational

Z = 1.959964
FEWEST = 30
"""With fewer playings than this, an interval for a mean is not to be trusted."""


@dataclass(frozen=True)
class Interval:
    """An estimate. The true figure lies from `low` to `high`, 95 times in 100."""

    estimate: float
    low: float
    high: float

    def to_json(self) -> dict[str, float]:
        return {"estimate": self.estimate, "low": self.low, "high": self.high}


def for_chance(hits: int, playings: int, unknown: int = 0) -> Interval:
    """Wilson's interval, widened so that the `unknown` playings may all be hits, or none."""

    def end(count: int, side: int) -> float:
        if count == (playings if side > 0 else 0):
            return count / playings
        margin = Z * sqrt(count * (playings - count) / playings + Z * Z / 4)
        return (count + Z * Z / 2 + side * margin) / (playings + Z * Z)

    return Interval(hits / playings, end(hits, -1), end(hits + unknown, 1))


def for_mean(counts: Mapping[Rational, int], unplayed: Collection[Rational] = ()) -> Interval:
    """Student's interval, with the first correction of its quantile from the normal one.

    What never came up in n traces may still have a chance of 3 in n, so each end allows for that much of the furthest
    `unplayed` value on its side.
    """
    playings = sum(counts.values())
    mean = float(Fraction(sum(value * count for value, count in counts.items()), playings))
    variance = sum((value - mean) ** 2 * count for value, count in counts.items()) / (playings - 1)
    margin = Z * (1 + (Z * Z + 1) / (4 * (playings - 1))) * sqrt(variance / playings)
    below, above = (3 * (end([mean, *unplayed]) - mean) / playings for end in (min, max))
    return Interval(mean, mean - margin + below, mean + margin + above)


def for_quantile(counts: Mapping[Rational, int], playings: int, share: float) -> Interval | None:
    """From order statistics. The playings that are not counted are greater than any that is."""
    ranked = [value for value in sorted(counts) for _ in range(counts[value])]
    margin = Z * sqrt(playings * share * (1 - share))
    middle, low, high = (
        ceil(playings * share),
        floor(playings * share - margin),
        ceil(playings * share + margin) + 1,
    )
    if low < 1 or high > len(ranked):
        return None
    return Interval(*(float(ranked[rank - 1]) for rank in (middle, low, high)))
