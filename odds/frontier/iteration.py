"""Proved bounds on the value of each state, by optimistic value iteration.

The equations are iterated with a small penalty on every move, and again with a small bonus. Each result is then
checked against the true equations, with rounding allowed for. If a move never raises the second, it is above the
true value; if every move raises the first, it is below. How the two were found is no part of the proof.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from odds.dice.bounds import Figure, between
from odds.errors import OverBudget
from odds.frontier.columns import ROUNDING, Array
from odds.frontier.graph import Block, Graph, Opposed

WIDTH = 1e-6
"""How far apart the bounds on a figure may be; for one over 1, as a share of it."""
UNDERFLOW = 1e-305
"""More than all that a row can lose to chances too small for a float, for each unit of value."""
_LEAST_SCALE = 1e-280
_FEW_MOVES, _FEW_STATES = 100_000, 1_500_000
_SLOW, _REMEMBERED = 40, 12


class Interval(NamedTuple):
    low: Array
    high: Array

    def times(self, other: Interval) -> Interval:
        """Rounded outwards. Only a factor of 0 gives 0."""
        products = np.array([ours * theirs for ours in self for theirs in other])
        slack = np.where(
            (self.low.astype(bool) | self.high.astype(bool)) & other.high.astype(bool), UNDERFLOW, 0
        )
        return outwards(products.min(0) - slack, products.max(0) + slack, ROUNDING)


def outwards(low: Array, high: Array, error: float) -> Interval:
    return Interval(low - error * abs(low), high + error * abs(high))


class Start(NamedTuple):
    """The states that a chain starts in, and the least chance of each. What is missing may be in any of them."""

    states: Array
    chances: Array

    def mean(self, values: Interval) -> Figure:
        low, high = (side.take(self.states) for side in values)
        least, most = low.min(), high.max()
        if len(self.states) == 1:
            return between(least, most)
        slack = (len(self.states) + 4) * ROUNDING
        above, below = (self.chances @ rise * (1 - slack) for rise in (low - least, most - high))
        ends = outwards(np.array(least + above), np.array(most - below), ROUNDING)
        return between(max(least, float(ends.low) - UNDERFLOW), min(most, float(ends.high) + UNDERFLOW))


@dataclass
class Equations:
    """A state's value is that of its best row: the row's gain, and the mean of the values one move on.

    The `fixed` states keep their `finals`, and the `opposed` take the least. For a chance, a play that never stops is
    worth 0. For a mean, only plans that are sure to stop count, and each other state has one in the `allowed` rows.
    """

    graph: Graph
    start: Start
    fixed: Array
    finals: Interval
    is_chance: bool
    gains: Interval | None = None
    opposed: Opposed = lambda choose: False
    allowed: Array | None = None
    _stalling: Array | None = field(default=None, init=False)
    """The rows that a player could go round for ever at no gain. None is worth more than the best state it leads to."""

    def solved(self) -> Interval:
        graph, parts = self.graph, [*self.finals, *(self.gains or ())]
        self._has_both_signs = (
            min(part.min(initial=0) for part in parts) < 0 < max(part.max(initial=0) for part in parts)
        )
        self._scale = (
            0.01 if self.is_chance else max(0.01, *(abs(part).max(initial=0) / 100 for part in parts))
        )
        """The size of the figure wanted, against which smaller values need not be settled; at first a guess."""
        low = self._first_guess()
        least, width = 8 * graph.error, np.inf
        margin = max(least, 1e-13 if graph.moves < _FEW_MOVES else 5e-10)
        while True:
            self._settle(low, -margin)
            size = max(float(self.start.chances @ abs(low[self.start.states])), _LEAST_SCALE)
            if self.is_chance and size < self._scale / 4:
                self._scale = size
                continue
            self._settle(high := np.where(self.fixed, self.finals.high, low), margin)
            below, above = (float(self.start.chances @ side.take(self.start.states)) for side in (low, high))
            wanted = WIDTH * 0.45 * max(abs(below), abs(above), _LEAST_SCALE if self.is_chance else 1)
            if above - below <= wanted or (margin == least and above - below <= WIDTH / 2):
                return Interval(low, np.minimum(high, 1) if self.is_chance else high)
            # Levels are found by a sample of the moves. If one leads back after all, each pass comes nearer.
            if margin == least and above - below > 0.99 * width:
                raise OverBudget("this goes round too many times for its digits to be proved")
            width = above - below
            margin = max(least, margin * wanted / width / 2)

    def _first_guess(self) -> Array:
        """Below the value wherever a player can stall, since going round would keep a guess that is too high."""
        graph = self.graph
        values = np.where(self.fixed, self.finals.low, min(0, self.finals.low.min()))
        if any(block.choose for block in graph.blocks):
            stalling = ~graph.reaching(self.fixed, lambda choose: True)
            if stalling.any():
                self._stalling = graph.by_row(stalling) & (self.gains.high <= 0 if self.gains else True)
            if stalling.any() and self.gains and self.gains.low.min() < 0:
                allowed, plan = self.allowed, np.zeros(graph.size, np.intp)
                sure = graph.reaching(self.fixed, self.opposed, allowed, plan) & ~self.fixed
                self.allowed = np.zeros(graph.rows, bool)
                self.allowed[plan[sure]] = True
                self._settle(values, -1e-6)
                self.allowed = allowed
        return values

    def worths(self, block: Block, values: Array, side: int) -> Array:
        """Of each row, by the low gains or the high."""
        onward = values[block.targets]
        onward *= block.chances
        worths = block.per_row(np.add, onward)
        if self.gains:
            worths += self.gains[side][block.rows]
        return worths

    def proved_worths(self, block: Block, values: Array, side: int, largest: float) -> Array:
        """The same, moved outwards by all that rounding could have moved them. No value is beyond the `largest`."""
        sizes = worths = self.worths(block, values, side)
        if not self.is_chance:
            sizes = block.per_row(np.add, abs(values[block.targets]) * block.chances)
            sizes += abs(self.gains[side][block.rows]) if self.gains else 0
        slack: Array = self.graph.error * sizes + UNDERFLOW * (1 + largest)
        return worths + slack if side else worths - slack

    def _best(self, block: Block, worths: Array, values: Array, side: int) -> Array:
        if side and self._stalling is not None and (capped := self._stalling[block.rows]).any():
            np.minimum(worths, block.per_row(np.maximum, values[block.targets]), out=worths, where=capped)
        if block.choose and self.opposed(block.choose):
            return block.per_state(np.minimum, worths)
        if block.choose and self.allowed is not None:
            worths = np.where(self.allowed[block.rows], worths, -np.inf)
        return block.per_state(np.maximum, worths)

    def _settle(self, values: Array, margin: float) -> None:
        """Sweeps each level until it is still, and goes on until the values are proved to be on the margin's side."""
        levels = [
            [block for block in level if not self.fixed[block.states].all()] for level in self.graph.levels
        ]
        while True:
            for level in filter(None, levels):
                span, history = slice(level[-1].states.start, level[0].states.stop), list[Array]()
                for sweeps in count():
                    if self._swept(level, values, margin):
                        break
                    if sweeps > _SLOW and span.stop - span.start < _FEW_STATES:
                        self._extrapolate(values[span], ~self.fixed[span], history)
            if self._is_proved(values, int(margin > 0)):
                return

    def _swept(self, level: list[Block], values: Array, margin: float) -> bool:
        """One Gauss-Seidel sweep, and whether it changed every value by less than the margin."""
        side, is_still = int(margin > 0), True
        for block in self.graph.charged(level):
            worths, ours = self.worths(block, values, side), values[block.states]
            worths += margin * (worths if self.is_chance else abs(worths))
            worths += margin * self._scale
            best = self._best(block, worths, values, side)
            best = np.where(self.fixed[block.states], ours, np.maximum(best, 0) if self.is_chance else best)
            if not self.is_chance and not (largest := float(abs(best).max())) < 1e200:
                raise OverBudget("this grows too large for its digits to be proved")
            if self._has_both_signs:  # a value near 0 may then be out by a share of the largest
                self._scale = max(self._scale, largest)
            is_still = is_still and bool(
                (abs(best - ours) <= abs(margin) * 0.9 * (abs(best) + self._scale)).all()
            )
            ours[:] = best
        return is_still

    def _is_proved(self, values: Array, side: int) -> bool:
        largest = float(abs(values).max())
        for block in self.graph.charged(self.graph.blocks):
            best = self._best(block, self.proved_worths(block, values, side, largest), values, side)
            ours = values[block.states]
            holds = (best <= ours) & ((ours >= 0) | (not self.is_chance)) if side else ours < best
            if not (holds | self.fixed[block.states] | (self.is_chance and not side and ours == 0)).all():
                return False
        return True

    def _extrapolate(self, values: Array, moving: Array, history: list[Array]) -> None:
        """Reduced rank extrapolation from the last few sweeps, which skips the long tail of a slow cycle."""
        history.append(values.copy())
        if len(history) == _REMEMBERED:
            self.graph.meter.spend(200 + len(values) // 2)
            steps = np.diff(history, axis=0)
            weights = np.linalg.lstsq(np.diff(steps, axis=0).T, -steps[-1], rcond=1e-11)[0]
            leap = values + weights @ steps[1:]
            history.clear()
            if self._stalling is None:  # or a leap too high could be kept by going round
                np.copyto(values, np.clip(leap, 0, 2) if self.is_chance else leap, where=moving)
