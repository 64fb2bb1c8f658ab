"""A number that is known only to lie between two fractions: interval arithmetic with exact ends."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from odds.dice.unbounded import Undecided
from odds.language.values import Rational


class Overlap(Undecided, ArithmeticError):
    """A comparison or a division that the two ends of some bounds do not agree on."""


@dataclass(frozen=True)
class Bounds:
    """The true number is proved to be from `low` to `high`, which differ. `between` makes one.

    Arithmetic gives bounds again. `<` and `>` answer where both ends agree, and else raise `Overlap`. `==` compares
    the ends, so bounds never equal a fraction, and they are never false.
    """

    low: Fraction
    high: Fraction

    @property
    def exact(self) -> None:
        return None

    def __float__(self) -> float:
        return float(middle(self))

    def __neg__(self) -> Bounds:
        return Bounds(-self.high, -self.low)

    def __abs__(self) -> Bounds:
        return Bounds(max(self.low, -self.high, Fraction(0)), max(self.high, -self.low))

    def __add__(self, other: Rational | Bounds) -> Bounds:
        low, high = ends(other)
        return Bounds(self.low + low, self.high + high)

    def __sub__(self, other: Rational | Bounds) -> Bounds:
        return self + -other

    def __rsub__(self, other: Rational) -> Bounds:
        return -self + other

    def __mul__(self, other: Rational | Bounds) -> Figure:
        products = [ours * theirs for ours in ends(self) for theirs in ends(other)]
        return between(min(products), max(products))

    def __truediv__(self, other: Rational | Bounds) -> Figure:
        return self * (Fraction(1) / other)

    def __rtruediv__(self, other: Rational) -> Figure:
        if self.low <= 0 <= self.high:
            raise Overlap
        return Bounds(1 / self.high, 1 / self.low) * other

    __radd__, __rmul__ = __add__, __mul__

    def __lt__(self, other: Rational | Bounds) -> bool:
        low, high = ends(other)
        return _agreed(self.high < low, self.low < high)

    def __le__(self, other: Rational | Bounds) -> bool:
        low, high = ends(other)
        return _agreed(self.high <= low, self.low <= high)

    def __gt__(self, other: Rational | Bounds) -> bool:
        return not self <= other

    def __ge__(self, other: Rational | Bounds) -> bool:
        return not self < other


Figure: TypeAlias = Fraction | Bounds
"""A chance or a number: exact, or known by its bounds."""


def _agreed(at_worst: bool, at_best: bool) -> bool:
    if at_worst != at_best:
        raise Overlap
    return at_worst


def between(low: Rational | float, high: Rational | float) -> Figure:
    """The fraction itself if the ends meet. A float stands for its exact value, so round it outwards first."""
    if low > high:
        raise ValueError("the low end of these bounds is above the high end")
    return Fraction(low) if low == high else Bounds(Fraction(low), Fraction(high))


def ends(number: Rational | Bounds) -> tuple[Fraction, Fraction]:
    if isinstance(number, Bounds):
        return number.low, number.high
    exact = number if isinstance(number, Fraction) else Fraction(number)
    return exact, exact


def middle(number: Rational | Bounds) -> Fraction:
    """For drawing and sorting, and never for showing."""
    return (number.low + number.high) / 2 if isinstance(number, Bounds) else ends(number)[0]


def magnitude(number: Rational | Bounds) -> Figure:
    """`abs`, with a type that covers both kinds of figure."""
    return abs(number) if isinstance(number, Bounds) else abs(Fraction(number))


def gap(first: Rational | Bounds, second: Rational | Bounds) -> Fraction:
    """How far apart two numbers are proved to be: 0 where their bounds meet."""
    return ends(magnitude(first - second))[0]


def order(first: Rational | Bounds, second: Rational | Bounds) -> int | None:
    """-1, 0 or 1 as the first is less than, equal to or more than the second; None where the bounds cannot tell."""
    low, high = ends(first - second)
    return 1 if low > 0 else -1 if high < 0 else 0 if low == high else None
