"""A chain or decision process as sparse arrays, and which of its states can reach which."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from odds.core import ir
from odds.frontier.columns import Array
from odds.limits import Meter

_BLOCK_STEPS, _MOVES_A_STEP = 20, 110


class Block(NamedTuple):
    """States that were met together at one site, and are worked on together."""

    states: slice
    rows: slice
    choose: ir.Choose | None
    options: int
    """How many each state has, if that is the same small number for all."""
    row_starts: Array
    """Of each state, within the block."""
    move_starts: Array
    """Of each row, within the block."""
    targets: Array
    chances: Array
    gains: Array | None
    """The code of what each move adds to the reward, if there is one."""

    def per_row(self, combine: np.ufunc, values: Array) -> Array:
        """Of what is given for each move."""
        return combine.reduceat(values, self.move_starts) if len(values) > len(self.move_starts) else values

    def per_state(self, combine: np.ufunc, values: Array) -> Array:
        """Of what is given for each row."""
        if not self.choose:
            return values
        if self.options:  # far quicker than a reduction of short runs
            return reduce(combine, (values[at :: self.options] for at in range(self.options)))
        return combine.reduceat(values, self.row_starts)


Opposed = Callable[[ir.Choose], bool]


@dataclass
class Graph:
    """A state has a row for each option, or just one, or none where it stops. A row has a move for each outcome.

    States are numbered in the order in which they were met. Each chance is out by at most `error`, as a share of
    itself, even after it is multiplied and summed along its row.
    """

    size: int
    blocks: list[Block]
    moves: int
    error: float
    meter: Meter

    @property
    def rows(self) -> int:
        return int(self.blocks[-1].rows.stop) if self.blocks else 0

    def charge(self) -> None:
        """For one pass over every move."""
        self.meter.spend(
            _BLOCK_STEPS * (1 + len(self.blocks)) + (self.moves + 4 * self.size) // _MOVES_A_STEP
        )

    def backwards(self) -> Iterator[Block]:
        """Most moves lead to later states, so one pass in this order carries news a long way."""
        self.charge()
        return reversed(self.blocks)

    def by_row(self, states: Array) -> Array:
        """What is given for each state, for each of its rows."""
        rows = np.zeros(self.rows, states.dtype)
        for block in self.blocks:
            counts = np.diff(block.row_starts, append=len(block.move_starts))
            rows[block.rows] = np.repeat(states[block.states], counts)
        return rows

    def reaching(
        self,
        targets: Array,
        opposed: Opposed | None = None,
        allowed: Array | None = None,
        plan: Array | None = None,
    ) -> Array:
        """The attractor: where the `allowed` rows can reach a target, whatever is chosen in the opposed states.

        `plan` is given the earliest row by which each such state gets nearer.
        """
        inside, grew = targets.copy(), True
        while grew:
            grew = False
            for block in self.backwards():
                if (known := inside[block.states]).all():
                    continue
                leads = block.per_row(np.logical_or, inside[block.targets])
                if allowed is not None:
                    leads &= allowed[block.rows]
                every = block.choose and opposed and opposed(block.choose)
                found = block.per_state(np.logical_and if every else np.logical_or, leads)
                if (new := found & ~known).any():
                    if plan is not None:
                        plan[block.states][new] = earliest(block, leads)[new]
                    known |= new
                    grew = True
        return inside

    def surely_reaching(self, targets: Array, opposed: Opposed) -> tuple[Array, Array]:
        """Where some plan is sure to reach a target, and the rows that keep it so."""
        allowed, count = np.ones(self.rows, bool), self.size
        while (sure := self.reaching(targets, opposed, allowed)).sum() < count:
            count = int(sure.sum())
            for block in self.backwards():
                allowed[block.rows] &= block.per_row(np.logical_and, sure[block.targets])
        return sure, allowed


def earliest(block: Block, rows: Array) -> Array:
    """For each state, the first of its rows that is marked, as a number among all the graph's; or else its last."""
    positions = np.where(rows, np.arange(len(rows)), len(rows))
    lasts = np.append(block.row_starts[1:], len(rows)) - 1
    first: Array = np.minimum(np.minimum.reduceat(positions, block.row_starts), lasts)
    return first + block.rows.start
