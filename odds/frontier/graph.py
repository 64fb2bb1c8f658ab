"""A chain or decision process as sparse arrays, and which of its states can reach which."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import groupby
from operator import attrgetter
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
    level: int = 0
    """Moves seldom or never lead to a lower one."""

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


def block_of(
    states: slice,
    first_row: int,
    choose: ir.Choose | None,
    options: Array,
    lengths: Array,
    targets: Array,
    chances: Array,
    gains: Array | None,
) -> Block:
    """From the number of options of each state, and of moves of each row."""
    row_starts, move_starts = ((np.cumsum(counts) - counts).astype(np.int32) for counts in (options, lengths))
    rows, few = (
        slice(first_row, first_row + len(lengths)),
        int(options[0]) if options.max() == options.min() <= 4 else 0,
    )
    return Block(states, rows, choose, few, row_starts, move_starts, targets, chances, gains)


Opposed = Callable[[ir.Choose], bool]


@dataclass
class Graph:
    """A state has a row for each option, or just one, or none where it stops. A row has a move for each outcome.

    Each chance is out by at most `error`, as a share of
    itself, even after it is multiplied and summed along its row.
    """

    size: int
    blocks: list[Block]
    moves: int
    error: float
    meter: Meter
    flat: tuple[Array, Array] | None = None
    """The targets and chances of all the blocks, if they lie end to end already."""

    @property
    def rows(self) -> int:
        return int(self.blocks[-1].rows.stop) if self.blocks else 0

    @cached_property
    def levels(self) -> list[list[Block]]:
        """Last first, and so within each: most moves lead to later states, so one pass carries news a long way."""
        return [list(blocks) for _, blocks in groupby(reversed(self.blocks), attrgetter("level"))]

    def charged(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            self.meter.spend(
                _BLOCK_STEPS + (len(block.targets) + 4 * len(block.move_starts)) // _MOVES_A_STEP
            )
            yield block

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
        inside, waiting = targets.copy(), self.levels[::-1]
        is_last_look = len(waiting) < 2
        while waiting:
            grew = False
            for block in self.charged(waiting[-1]):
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
            if not grew:
                waiting.pop()
            if not (waiting or is_last_look):  # a move may go back a level after all
                waiting, is_last_look = [self.blocks[::-1]], True
        return inside

    def surely_reaching(self, targets: Array, opposed: Opposed) -> tuple[Array, Array]:
        """Where some plan is sure to reach a target, and the rows that keep it so."""
        allowed, count = np.ones(self.rows, bool), self.size
        while (sure := self.reaching(targets, opposed, allowed)).sum() < count:
            count = int(sure.sum())
            for block in self.charged(self.blocks):
                allowed[block.rows] &= block.per_row(np.logical_and, sure[block.targets])
        return sure, allowed


def earliest(block: Block, rows: Array) -> Array:
    """For each state, the first of its rows that is marked, as a number among all the graph's; or else its last."""
    positions = np.where(rows, np.arange(len(rows)), len(rows))
    lasts = np.append(block.row_starts[1:], len(rows)) - 1
    first: Array = np.minimum(np.minimum.reduceat(positions, block.row_starts), lasts)
    return first + block.rows.start
