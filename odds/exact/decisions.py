"""What a solver of best play hands over, whether it works in fractions or in proved bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple, Protocol

from odds.core import ir
from odds.dice.bounds import Bounds, Figure, ends
from odds.dice.pmf import Pmf, certain
from odds.dice.rationals import over_one_total, to_field
from odds.dice.unbounded import Tail, seal
from odds.language.values import Value, whole


class Decision(NamedTuple):
    """One situation in which a player chooses."""

    choose: ir.Choose
    situation: dict[str, Value]
    """The states, and the rolls that bear on the choice."""
    values: dict[str, Value]
    """The same, with every other variable that the choice's own words may name."""
    options: tuple[Value, ...]
    chosen: int
    worths: Callable[[], tuple[Figure | None, ...]]
    """The aim's figure from here on, for each option followed by best play. None where that mean has no value."""
    close: tuple[int, ...] = ()
    """The other options that proved bounds cannot tell from the chosen one."""
    shares: dict[int, Fraction] | None = None
    """Where something is hidden: how often each option is played, by position. `chosen` is the most often."""


def answered(query: ir.Query, figure: Figure) -> Pmf[Value]:
    """What a query for a chance or a mean gives. Bounds leave some chance unaccounted for, or an open-ended number."""
    if not isinstance(query, ir.Ever):
        return certain(seal(Tail(*ends(figure)).drawn()) if isinstance(figure, Bounds) else whole(figure))
    low, high = (figure.low, figure.high) if isinstance(figure, Bounds) else (figure, figure)
    return over_one_total({True: to_field(low), False: 1 - to_field(high)})


class Game(Protocol):
    """A process solved for its aim."""

    name: str
    process: ir.Process
    is_contest: bool
    """Whether an opponent chooses too."""

    @property
    def size(self) -> int:
        """The number of decisions."""

    def decisions(self, lost: bool = False) -> Iterator[Decision]:
        """Those that can arise and are not yet lost, nearest the start first; or else those that are lost."""


class Solved(Game, Protocol):
    """One in which nothing is hidden."""

    @property
    def figure(self) -> Figure | None:
        """What the aim comes to. None for a mean that has no value."""
