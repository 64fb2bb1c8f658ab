"""The engine's working distribution: whole-number weights over one common total."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import gcd, lcm
from typing import Any

Weight = Any
"""An int, or a rational function when a chance is a symbol."""
_SHELF_SIZE = 100_000


class Spread:
    """Each value has the chance `weights[value] / total`. Never changed once built.

    No weight is zero. The weights may add up to less than the total: what is missing took another
    branch, or could not be decided (see `tail`).
    """

    __slots__ = ("total", "weights")

    def __init__(self, weights: dict[Any, Weight], total: int) -> None:
        self.weights = weights
        self.total = total

    def __repr__(self) -> str:
        return f"Spread({self.weights}, {self.total})"

    def map(self, change: Callable[[Any], Any]) -> Spread:
        weights: dict[Any, Weight] = {}
        for value, weight in self.weights.items():
            value = change(value)
            weights[value] = weights[value] + weight if value in weights else weight
        return Spread(weights, self.total)

    def reduced(self) -> Spread:
        """The same chances in lowest terms."""
        try:
            common = gcd(self.total, *self.weights.values())
        except TypeError:  # symbolic weights have no common factor to take out
            return self
        if common == 1:
            return self
        return Spread({value: w // common for value, w in self.weights.items()}, self.total // common)


class Shelf(dict[Any, Spread]):
    """Spreads kept for reuse. It is emptied when full, so that it never holds much."""

    _held = 0

    def keep(self, key: Any, spread: Spread) -> Spread:
        size = (4 + len(spread.weights)) * (1 + spread.total.bit_length() // 1000)
        if self._held + size > _SHELF_SIZE:
            self.clear()
            self._held = 0
        self._held += size
        self[key] = spread
        return spread


def certain(value: Any) -> Spread:
    return Spread({value: 1}, 1)


def mix(parts: Sequence[tuple[Weight, Spread]], total: int) -> Spread:
    """Each spread taken with the chance `weight / total`."""
    common = lcm(*{part.total for _, part in parts})
    weights: dict[Any, Weight] = {}
    for share, part in parts:
        if part.total != common:
            share = share * (common // part.total)
        for value, weight in part.weights.items():
            weights[value] = weights[value] + share * weight if value in weights else share * weight
    return Spread(weights, total * common)


def gather(parts: Iterable[Spread]) -> Spread:
    """Branches of one whole, put together again."""
    filled = [(1, part) for part in parts if part.weights]
    return filled[0][1] if len(filled) == 1 else mix(filled, 1)
