"""A chance kept as a symbol: rational functions of one unknown, usable as weights and as numbers.

The unknown stands for every value in an open interval at once. A comparison must come out the same way
all through it; one that does not raises `Divide`, and the caller tries each side on its own.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeGuard, cast

from odds.dice.rationals import fmpq, fmpq_poly, from_field, to_field
from odds.limits import Meter

if TYPE_CHECKING:
    from flint import acb

Operand: TypeAlias = "RationalFunction | int | Fraction | fmpq"
_ONE = fmpq_poly([1])


class Divide(Exception):
    """The rules may change course at this value of the unknown."""

    def __init__(self, at: Fraction) -> None:
        self.at = at


class IrrationalTurn(Exception):
    """The rules change course at a value that is no fraction."""

    def __init__(self, near: float) -> None:
        self.near = near


class Unknown(NamedTuple):
    """Any value strictly between `low` and `high`."""

    low: Fraction
    high: Fraction
    meter: Meter

    def symbol(self) -> RationalFunction:
        return RationalFunction(fmpq_poly([0, 1]), _ONE, self)

    def rule_out_roots(self, polynomial: fmpq_poly, crossings_too: bool) -> None:
        """Only fractions can be typed in, so an irrational root matters only if the sign changes there."""
        if polynomial.degree() < 1 or (polynomial.degree() > 1 and self._plainly_rootless(polynomial)):
            return
        self.meter.spend(50 + polynomial.degree() ** 3 // 8)
        _, factors = polynomial.factor()
        for factor, _ in factors:
            if factor.degree() == 1 and self.low < (root := from_field(-factor[0] / factor[1])) < self.high:
                raise Divide(root)
        for factor, times in factors:
            if crossings_too and factor.degree() > 1 and times % 2:
                # flint's stubs leave out the multiplicity that comes with each root.
                for ball, _ in cast("list[tuple[acb, int]]", factor.numer().complex_roots()):
                    outside = ball.real < to_field(self.low) or ball.real > to_field(self.high)
                    if ball.imag.is_zero() and not outside:
                        raise IrrationalTurn(float(ball.real))

    def _plainly_rootless(self, polynomial: fmpq_poly) -> bool:
        """Descartes' rule of signs, which settles most weights without factoring them."""
        self.meter.spend(20 + polynomial.degree() ** 2 // 8)
        on_unit_interval = polynomial(fmpq_poly([to_field(self.low), to_field(self.high - self.low)]))
        on_half_line = fmpq_poly(on_unit_interval.coeffs()[::-1])(fmpq_poly([1, 1]))
        return len({coefficient > 0 for coefficient in on_half_line.coeffs() if coefficient}) == 1


class RationalFunction:
    """`top / bottom`, in lowest terms and with a leading 1 below."""

    __slots__ = ("bottom", "top", "unknown")

    def __init__(self, top: fmpq_poly, bottom: fmpq_poly, unknown: Unknown) -> None:
        bits, length = _bits(top) + _bits(bottom), top.length() + bottom.length()
        unknown.meter.limits.enforce("digits", bits * 3 // 10, "a formula has grown to")
        unknown.meter.spend(15 + (bits + 64 * length) // (200 if bottom == _ONE else 40))
        if bottom != _ONE:
            common = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top // common, bottom // common
        self.top, self.bottom, self.unknown = top, bottom, unknown

    @property
    def name(self) -> str:
        """What a message says in place of a value."""
        return "the chance"

    def at(self, value: Fraction) -> Fraction:
        return from_field(self.top(to_field(value)) / self.bottom(to_field(value)))

    def __hash__(self) -> int:
        if self.top.degree() < 1 and self.bottom == _ONE:
            return hash(from_field(self.top[0]))
        return hash((self.top(2), self.bottom(2)))

    def __eq__(self, other: object) -> bool:
        if not _is_number(other):
            return False
        top, bottom = _parts(other)
        gap = self.top * bottom - top * self.bottom
        self.unknown.rule_out_roots(gap, crossings_too=False)
        return gap.is_zero()

    def __add__(self, other: Operand) -> RationalFunction:
        if not _is_number(other):
            return NotImplemented
        top, bottom = _parts(other)
        if bottom == self.bottom:
            return RationalFunction(self.top + top, bottom, self.unknown)
        return RationalFunction(self.top * bottom + top * self.bottom, self.bottom * bottom, self.unknown)

    def __mul__(self, other: Operand) -> RationalFunction:
        if not _is_number(other):
            return NotImplemented
        top, bottom = _parts(other)
        return RationalFunction(self.top * top, self.bottom * bottom, self.unknown)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> RationalFunction:
        return self * -1

    def __sub__(self, other: Operand) -> RationalFunction:
        return self + -other

    def __rsub__(self, other: Operand) -> RationalFunction:
        return -self + other

    def __truediv__(self, other: Operand) -> RationalFunction:
        top, bottom = _parts(other)
        return RationalFunction(self.top * bottom, self.bottom * top, self.unknown)

    def __rtruediv__(self, other: Operand) -> RationalFunction:
        return RationalFunction(self.bottom, self.top, self.unknown) * other

    def __pow__(self, times: int) -> RationalFunction:
        bits = (_bits(self.top) + _bits(self.bottom)) * times
        self.unknown.meter.limits.enforce("digits", bits * 3 // 10, "a formula has grown to")
        self.unknown.meter.spend(bits * times // 200)
        return RationalFunction(self.top**times, self.bottom**times, self.unknown)

    def __bool__(self) -> bool:
        return self != 0

    def _sign_beside(self, other: Operand) -> int:
        gap = self - other
        either = gap.top * gap.bottom
        self.unknown.rule_out_roots(either, crossings_too=True)
        value = either(to_field(self._middle))
        return int(value > 0) - int(value < 0)

    @property
    def _middle(self) -> Fraction:
        return (self.unknown.low + self.unknown.high) / 2

    def __lt__(self, other: Operand) -> bool:
        return self._sign_beside(other) < 0 if _is_number(other) else NotImplemented

    def __le__(self, other: Operand) -> bool:
        return self._sign_beside(other) <= 0 if _is_number(other) else NotImplemented

    def __gt__(self, other: Operand) -> bool:
        return self._sign_beside(other) > 0 if _is_number(other) else NotImplemented

    def __ge__(self, other: Operand) -> bool:
        return self._sign_beside(other) >= 0 if _is_number(other) else NotImplemented

    def __abs__(self) -> RationalFunction:
        return -self if self < 0 else self

    def __floor__(self) -> int:
        self.unknown.rule_out_roots(self.bottom, crossings_too=True)
        below = math.floor(self.at(self._middle))
        for bound in (below, below + 1):
            self._sign_beside(bound)
        return below

    def __floordiv__(self, divisor: int) -> int:
        return math.floor(self / divisor)

    def __mod__(self, divisor: int) -> RationalFunction:
        return self - self // divisor * divisor

    def __ceil__(self) -> int:
        return -math.floor(-self)


def _bits(polynomial: fmpq_poly) -> int:
    return polynomial.length() * polynomial.numer().height_bits()


def _is_number(value: object) -> TypeGuard[Operand]:
    return isinstance(value, RationalFunction | int | Fraction | fmpq)


def _parts(value: Operand) -> tuple[fmpq_poly, fmpq_poly]:
    if isinstance(value, RationalFunction):
        return value.top, value.bottom
    return fmpq_poly([to_field(value)]), _ONE
