"""A chance kept as a symbol: rational functions of one unknown, usable as weights and as numbers."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NoReturn

from odds.errors import OddsError
from odds.exact.rationals import fmpq, fmpq_poly, from_field, to_field


class NotRational(OddsError):
    """The rules compare or round the symbol, so the answer is no rational function of it."""


class RationalFunction:
    __slots__ = ("bottom", "top")

    def __init__(self, top: Any, bottom: Any) -> None:
        common = top.gcd(bottom)
        bottom = bottom // common
        lead = bottom.leading_coefficient()
        self.top, self.bottom = top // common / lead, bottom / lead

    @classmethod
    def symbol(cls) -> RationalFunction:
        return cls(fmpq_poly([0, 1]), fmpq_poly([1]))

    def coefficients(self) -> tuple[list[Fraction], list[Fraction]]:
        """Of the numerator and the denominator, lowest power first."""
        return [from_field(c) for c in self.top.coeffs()], [from_field(c) for c in self.bottom.coeffs()]

    @property
    def cost(self) -> int:
        """Steps of work in one sum or product."""
        degree: int = self.top.length() + self.bottom.length()
        return 20 + degree * degree // 4

    def __hash__(self) -> int:
        return hash((self.top.length(), self.bottom.length(), str(self.top(fmpq(2)))))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RationalFunction | int | Fraction | fmpq):
            return False
        top, bottom = _parts(other)
        return bool(self.top == top and self.bottom == bottom)

    def __add__(self, other: Any) -> RationalFunction:
        top, bottom = _parts(other)
        return RationalFunction(self.top * bottom + top * self.bottom, self.bottom * bottom)

    def __mul__(self, other: Any) -> RationalFunction:
        top, bottom = _parts(other)
        return RationalFunction(self.top * top, self.bottom * bottom)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> RationalFunction:
        return self * -1

    def __sub__(self, other: Any) -> RationalFunction:
        return self + -other

    def __rsub__(self, other: Any) -> RationalFunction:
        return -self + other

    def __truediv__(self, other: Any) -> RationalFunction:
        top, bottom = _parts(other)
        return RationalFunction(self.top * bottom, self.bottom * top)

    def __rtruediv__(self, other: Any) -> RationalFunction:
        return RationalFunction(self.bottom, self.top) * other

    def __pow__(self, times: int) -> RationalFunction:
        return RationalFunction(self.top**times, self.bottom**times)

    def _refuse(self, other: Any = None) -> NoReturn:
        raise NotRational("the rules compare or round this chance, so the answer is not one formula in it")

    __lt__ = __le__ = __gt__ = __ge__ = __floor__ = __ceil__ = __abs__ = _refuse


def _parts(value: Any) -> tuple[Any, Any]:
    if isinstance(value, RationalFunction):
        return value.top, value.bottom
    return fmpq_poly([to_field(value)]), fmpq_poly([1])
