"""The only module that imports python-flint. Its numbers never leave the engine: they do not mix with `Fraction`."""

from __future__ import annotations

from fractions import Fraction
from typing import TypeVar, cast

from flint import fmpq, fmpq_mat, fmpq_poly, fmpz, fmpz_poly, nmod_mat, nmod_poly

from odds.dice.pmf import Pmf
from odds.language.values import Rational

__all__ = [
    "fmpq",
    "fmpq_mat",
    "fmpq_poly",
    "fmpz",
    "fmpz_poly",
    "from_field",
    "nmod_mat",
    "nmod_poly",
    "ratio",
    "to_field",
]


Key = TypeVar("Key")
# Where a chance is kept as a symbol, a rational function stands in for each kind of number here.


def ratio(weight: int, total: int) -> fmpq:
    """`weight / total` as a number that the solver can work with."""
    return fmpq(weight, total) if type(weight) is int else cast(fmpq, weight / total)


def to_field(value: Rational | fmpq) -> fmpq:
    return fmpq(value.numerator, value.denominator) if isinstance(value, int | Fraction) else value


def from_field(value: fmpq | int) -> Fraction:
    if isinstance(value, int):
        return Fraction(value)
    if type(value) is not fmpq:
        return cast(Fraction, value)
    # Already in lowest terms, and Python's gcd is slow on thousands of digits.
    fraction = Fraction(1)
    fraction._numerator, fraction._denominator = int(value.p), int(value.q)  # type: ignore[attr-defined]
    return fraction


def cost_of(value: fmpq | int) -> int:
    """Steps of work in one sum or product of numbers of this size."""
    if type(value) is not fmpq:
        return int(getattr(value, "cost", 1))
    bits: int = value.height_bits()
    return 1 + bits // 300 + bits * bits // 30_000_000


def chances(pmf: Pmf[Key]) -> dict[Key, fmpq]:
    total = pmf.total
    return {value: ratio(weight, total) for value, weight in pmf.weights.items()}


def over_one_total(chances: dict[Key, fmpq]) -> Pmf[Key]:
    chances = {value: to_field(chance) for value, chance in chances.items() if chance != 0}
    if any(type(chance) is not fmpq for chance in chances.values()):
        return Pmf({value: cast(int, from_field(chance)) for value, chance in chances.items()}, 1)
    total = fmpz(1)
    for chance in chances.values():
        total = total.lcm(chance.q)
    return Pmf({value: int(chance.p * (total // chance.q)) for value, chance in chances.items()}, int(total))
