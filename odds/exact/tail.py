"""The far end of an exploding roll, held as one value that is known only by its bounds.

A tail does arithmetic like a number. A comparison that its bounds settle is exact; one that they do
not raises `Undecided`, and the engine then lists the roll further or states what was left over.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from math import ceil, floor
from typing import Any

Bound = int | Fraction | None


class Undecided(Exception):
    """The outcome depends on where in the tail the roll fell."""


class Tail:
    """Some number from `low` to `high` (None: no bound), whose mean is `mean` (None: not known)."""

    __slots__ = ("high", "low", "mean")

    def __init__(self, low: Bound, high: Bound = None, mean: Bound = None) -> None:
        self.low, self.high, self.mean = low, high, mean

    def __repr__(self) -> str:
        return f"Tail({self.low}, {self.high}, {self.mean})"

    def __hash__(self) -> int:
        return hash((self.low, self.high, self.mean))

    def __eq__(self, other: object) -> bool:
        """Sameness as a key, for merging states. The language's `==` is `equals`."""
        return type(other) is Tail and (self.low, self.high, self.mean) == (other.low, other.high, other.mean)

    def __add__(self, other: Any) -> Tail:
        other = _as_tail(other)
        return Tail(_plus(self.low, other.low), _plus(self.high, other.high), _plus(self.mean, other.mean))

    __radd__ = __add__

    def __neg__(self) -> Tail:
        return self._scaled(-1)

    def __sub__(self, other: Any) -> Tail:
        return self + -other

    def __rsub__(self, other: Any) -> Tail:
        return -self + other

    def __mul__(self, other: Any) -> Tail | int:
        if type(other) is not Tail:
            return self._scaled(other) if other else 0
        if self.low is None or other.low is None or self.low < 0 or other.low < 0:
            return Tail(None)
        return Tail(self.low * other.low)

    __rmul__ = __mul__

    def __floor__(self) -> Tail:
        return self._bounds_through(floor)

    def __ceil__(self) -> Tail:
        return self._bounds_through(ceil)

    def __abs__(self) -> Tail:
        try:
            return self if self >= 0 else -self
        except Undecided:
            return Tail(0)

    def __lt__(self, other: Any) -> bool:
        other = _as_tail(other)
        if self.high is not None and other.low is not None and self.high < other.low:
            return True
        if self.low is not None and other.high is not None and self.low >= other.high:
            return False
        raise Undecided

    def __gt__(self, other: Any) -> bool:
        return _as_tail(other) < self

    def __le__(self, other: Any) -> bool:
        return not self > other

    def __ge__(self, other: Any) -> bool:
        return not self < other

    def equals(self, other: Any) -> bool:
        """False when the bounds keep the two apart; otherwise undecided."""
        gap = self - other
        if (gap.low is not None and gap.low > 0) or (gap.high is not None and gap.high < 0):
            return False
        raise Undecided

    def _scaled(self, factor: int | Fraction) -> Tail:
        low, high, mean = (None if x is None else x * factor for x in (self.low, self.high, self.mean))
        return Tail(low, high, mean) if factor > 0 else Tail(high, low, mean)

    def _bounds_through(self, rising: Callable[[Any], int]) -> Tail:
        return Tail(*(None if x is None else rising(x) for x in (self.low, self.high)))


def greater(first: Any, second: Any) -> Any:
    """`max` that stays decided where it can: the greater of two tails is a tail."""
    try:
        return first if first >= second else second
    except Undecided:
        a, b = _as_tail(first), _as_tail(second)
        low = max((x for x in (a.low, b.low) if x is not None), default=None)
        return Tail(low, None if a.high is None or b.high is None else max(a.high, b.high))


def lesser(first: Any, second: Any) -> Any:
    return -greater(-first, -second)


def _as_tail(value: Any) -> Tail:
    return value if type(value) is Tail else Tail(value, value, value)


def _plus(a: Bound, b: Bound) -> Bound:
    return None if a is None or b is None else a + b
