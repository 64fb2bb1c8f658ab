"""A number or some dice, with what the text around it says that it is for."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from odds.errors import Place
from verify.prose.english import FILLERS

Role = Literal["dice", "kept", "threshold", "added", "factor", "amount"]

_LEADING = re.compile(
    r"([<>=!]=|[<>≤≥]|\b(over|under|above|below|at least|at most|\w+ than)) ?$", re.IGNORECASE
)
_TRAILING = re.compile(r"\+(?!\w| \w*\d)| or (more|less|higher|lower|better|under|over)\b")


@dataclass(frozen=True, slots=True)
class Figure:
    place: Place
    role: Role
    value: Fraction
    """For dice, their sides. For which dice are kept, 1 for the highest and 0 for the lowest."""
    count: int | None = None
    """For dice, how many; None where that is worked out or not said."""
    cut: Fraction | None = None
    """Where a comparison divides the whole numbers: 14.5 for `>= 15`, "over 14" and "under 15" alike."""
    also: frozenset[Fraction] = frozenset()
    """Other numbers that say the same, such as 2 for "half"."""
    stems: frozenset[str] = frozenset()
    """Of the words nearby."""
    aside: bool = False
    """Whether it can only bear another figure out, and never be at fault: a range's end, or part of an example."""

    @property
    def quote(self) -> str:
        """As written, with the sign or the words of its comparison."""
        source, start = self.place.source, self.place.column - 1
        before = _LEADING.search(source[max(0, start - 20) : start])
        after = _TRAILING.match(source, start + self.place.width)
        return (before[0] if before else "") + self.place.text + (after[0] if after else "")

    @property
    def is_number(self) -> bool:
        return self.role not in ("dice", "kept")

    def likeness(self, other: Figure) -> int:
        """How much the text around the two has in common."""
        return (self.role == other.role) + len(self.stems & other.stems)

    def agrees_with(self, other: Figure) -> bool:
        if not (self.is_number and other.is_number):
            counts = {self.count, other.count} - {None}
            same = self.role == other.role and self.value == other.value
            return same and (len(counts) < 2 or bool(counts & (self.also | other.also)))
        if self.cut is not None and other.cut is not None:
            return self.cut == other.cut
        return not {self.value, *self.also}.isdisjoint({other.value, *other.also})


def stems(text: str) -> frozenset[str]:
    """The first letters of each word that says something, so that "heals" meets `healing`."""
    words = re.findall(r"[^\W\d_]{2,}", text.lower())
    return frozenset(word.removesuffix("s")[:4] for word in words if word not in FILLERS)
