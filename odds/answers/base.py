"""What every kind of result can say of itself, so that no caller has to switch on the kind."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import ClassVar, NamedTuple, Self

from odds.answers.wording import decimal, percent
from odds.dice.bounds import Bounds, Figure, ends, gap

QUANTILES = {"median": Fraction(1, 2), "p90": Fraction(9, 10)}


class Part(NamedTuple):
    """One figure or word within a result."""

    key: str
    """Its name in CSV."""
    label: str | None
    """Its name in words, by which two results are compared. None for what only says how far the work went."""
    value: Figure | int | str | None
    is_chance: bool = False

    @property
    def text(self) -> str:
        if self.value is None or isinstance(self.value, str):
            return self.value or "none"
        return percent(self.value) if self.is_chance else decimal(self.value)


class BaseResult:
    kind: ClassVar[str]
    why: str | None = None
    """Why it is never, is not certain to end, or is missing."""

    @property
    def figure(self) -> Figure | None:
        """The one figure that stands for it: its chance, its value or its mean."""
        return None

    @property
    def is_never(self) -> bool:
        return False

    @property
    def is_bounded(self) -> bool:
        """Whether some figure in it is known only by its bounds."""
        return any(isinstance(part.value, Bounds) for part in self.parts())

    @property
    def cell(self) -> str:
        """A few characters for a table, or none."""
        return ""

    @property
    def cell_unit(self) -> str:
        """What `cell` gives, where a result's title does not say."""
        return ""

    @property
    def measures(self) -> tuple[str, ...]:
        """The figures that a goal can be about, besides the chances of outcomes. The first stands for it."""
        return ()

    def parts(self, listing: bool = True) -> Iterator[Part]:
        """All that it holds. Without `listing`, only what suits one row of a table."""
        raise NotImplementedError

    def in_place_of(self, part: Part) -> Part:
        """Its own value for a part that it does not list, and that another result does."""
        return part._replace(value=None)

    def merit(self, sign: int) -> tuple[Figure, ...]:
        """What it is ranked by, the greater the better. `sign` is -1 where a lower figure is better."""
        return () if self.figure is None else (sign * self.figure,)

    def distance(self, other: Self) -> Fraction:
        """How far it is proved to be from another of its kind, from 0 to 1."""
        return Fraction(self != other)


def proportion(first: Figure | None, second: Figure | None) -> Fraction:
    """The proved gap between two numbers as a share of the larger, and at most 1."""
    if first is None or second is None:
        return Fraction(first is not second)
    apart = gap(first, second)
    return apart and min(Fraction(1), apart / max(map(abs, (*ends(first), *ends(second)))))
