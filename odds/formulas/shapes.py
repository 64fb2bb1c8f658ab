"""The shapes that a piece of a formula can have. Each gives its value, and its size in coefficients."""

from __future__ import annotations

from dataclasses import dataclass

from odds.dice.rationals import fmpq, fmpq_poly


@dataclass(frozen=True)
class Ratio:
    """One polynomial over another, whose leading coefficient is 1. A polynomial is one over 1."""

    top: fmpq_poly
    bottom: fmpq_poly

    @property
    def size(self) -> int:
        return max(1, self.top.length()) + self.bottom.degree()

    @property
    def coefficients(self) -> list[fmpq]:
        return [*self.top.coeffs(), *self.bottom.coeffs()]

    def at(self, x: int) -> fmpq | None:
        below = self.bottom(x)
        return self.top(x) / below if below else None


@dataclass(frozen=True)
class Stairs:
    """A polynomial in x and floor((rate * x + shift) / period). `terms` is by the powers of those two."""

    period: int
    rate: int
    shift: int
    terms: dict[tuple[int, int], fmpq]

    @property
    def size(self) -> int:
        return len(self.terms) + 2

    @property
    def coefficients(self) -> list[fmpq]:
        return list(self.terms.values())

    def at(self, x: int) -> fmpq:
        stair = (self.rate * x + self.shift) // self.period
        return sum((c * x**i * stair**j for (i, j), c in self.terms.items()), fmpq(0))


@dataclass(frozen=True)
class Powers:
    """A sum of terms c * x^i * base^(x - origin). `terms` is by the base and i."""

    origin: int
    terms: dict[tuple[fmpq, int], fmpq]

    @property
    def size(self) -> int:
        return len(self.terms) + len({base for base, _ in self.terms} - {fmpq(1)})

    @property
    def coefficients(self) -> list[fmpq]:
        return [*self.terms.values(), *(base for base, _ in self.terms)]

    def at(self, x: int) -> fmpq:
        return sum((c * x**i * base ** (x - self.origin) for (base, i), c in self.terms.items()), fmpq(0))


@dataclass(frozen=True)
class Inverse:
    """1 over another shape, as a mean wait is 1 over a chance."""

    below: Stairs | Powers

    @property
    def size(self) -> int:
        return self.below.size

    @property
    def coefficients(self) -> list[fmpq]:
        return self.below.coefficients

    def at(self, x: int) -> fmpq | None:
        below = self.below.at(x)
        return 1 / below if below else None


Shape = Ratio | Stairs | Powers | Inverse


def points_needed(size: int) -> int:
    """Any few points lie on some curve, so a shape counts only if it meets more than it has coefficients."""
    return size + (1 if size <= 2 else 2)
