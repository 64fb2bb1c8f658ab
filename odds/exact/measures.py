"""Chances and means read off a spread."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from odds.exact.spread import Spread, Weight
from odds.exact.tail import Tail, Undecided
from odds.language.values import whole


def share(weight: Weight, total: int) -> Any:
    return Fraction(weight, total) if isinstance(weight, int | Fraction) else weight / total


def lost(spread: Spread) -> Weight:
    """The weight that reached no outcome."""
    return spread.total - sum(spread.weights.values())


def chance_of(spread: Spread) -> Any:
    if lost(spread) != 0:
        raise Undecided
    return whole(share(spread.weights.get(True, 0), spread.total))


def bounds_of(kind: str, spread: Spread) -> Tail:
    """What is known of a chance or a mean that open-ended rolls leave open."""
    if kind == "chance":
        least = spread.weights.get(True, 0)
        return Tail(share(least, spread.total), share(least + lost(spread), spread.total))
    if lost(spread) != 0:
        raise Undecided
    return sum((value * share(weight, spread.total) for value, weight in spread.weights.items()), Tail(0, 0))


def mean_of(spread: Spread) -> Any:
    values = [value.mean if type(value) is Tail else value for value in spread.weights]
    if lost(spread) != 0 or any(value is None for value in values):
        raise Undecided
    weighted = sum(value * weight for value, weight in zip(values, spread.weights.values(), strict=True))
    return whole(share(weighted, spread.total))
