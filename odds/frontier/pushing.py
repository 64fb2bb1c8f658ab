"""Carries chances forward through a graph without choices, always rounding down, so that each is a lower bound."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from odds.frontier.columns import ROUNDING, Array, spread
from odds.frontier.graph import Graph

_NEGLIGIBLE = 1e-15
"""The most chance that is dropped at one move."""
_FEW_ROLLS = 20
_MOVES_AT_ONCE = 2_000_000
_CALL_STEPS, _MOVES_A_STEP = 100, 15


class Flock(NamedTuple):
    """States, each with what has been earned on the way there, and the least chance of that."""

    states: Array
    totals: Array
    chances: Array

    def where(self, kept: Array) -> Flock:
        return Flock(self.states[kept], self.totals[kept], self.chances[kept])


def merged(parts: list[Flock], error: float = 0) -> Flock:
    """In order of state and total. One whose chance has underflowed is kept, since it is still possible."""
    states, totals, chances = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    if not len(states):
        return parts[0]
    first, least = int(states.min()), int(totals.min())
    width = int(totals.max()) - least + 1
    keys = (states.astype(np.int64) - first) * width + (totals - least) if width > 1 else states - first
    if keys.max() < 8 * len(keys):
        counts = np.bincount(keys.astype(np.intp, copy=False))
        found = np.flatnonzero(counts)
        counts, sums = counts.take(found), np.bincount(keys.astype(np.intp, copy=False), chances).take(found)
    else:
        keys = keys.take(order := np.argsort(keys))
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        found, counts = keys.take(starts), np.diff(starts, append=len(keys))
        sums = np.add.reduceat(chances.take(order), starts)
    states = found // width
    sums *= 1 - error - (counts + 2) * ROUNDING
    return Flock((states + first).astype(np.intp, copy=False), found - states * width + least, sums)


class Pusher:
    """`amounts` has the whole number for each code of a gain. A flock stands between steps, or is `stopped`.

    With `prunes`, an unlikely total is dropped, unless it is the least or the most that its state has.
    """

    def __init__(
        self, graph: Graph, between: Array, stopped: Array, amounts: Array | None, prunes: bool
    ) -> None:
        self._graph, self._between, self.amounts, self._prunes = graph, between, amounts, prunes
        graph.meter.limits.enforce(
            "moves", 2 * graph.moves + 8 * graph.size, "to be followed step by step, this has"
        )
        self._counts = np.zeros(graph.size, np.intp)
        for block in graph.blocks:
            self._counts[block.states] = np.diff(block.move_starts, append=len(block.targets))
        self._firsts, self._stopped = np.cumsum(self._counts) - self._counts, stopped | (self._counts == 0)
        self._targets = np.concatenate([np.zeros(0, np.int32), *(block.targets for block in graph.blocks)])
        self._chances = np.concatenate([[], *(block.chances for block in graph.blocks)])
        gains = (
            (amounts.astype(np.int32)[block.gains] for block in graph.blocks) if amounts is not None else ()
        )
        self._gains = np.concatenate([np.zeros(0, np.int32), *gains])
        self.has_all = True
        """Whether every state that is possible has been kept, with its least and greatest total."""

    def steps(self, flock: Flock) -> Iterator[tuple[Flock, Flock]]:
        """At the start and after each step: what has just stopped, and what goes on."""
        while True:
            flock = self._settled(flock)
            stops = self._stopped.take(flock.states)
            going = flock.where(~stops)
            yield flock.where(stops), going
            flock = self._moved(going)

    def _settled(self, flock: Flock) -> Flock:
        """Runs on to the end of the step. A loop within it is followed until it is most unlikely to go on."""
        done: list[Flock] = []
        met: Array | None = None
        while not (rests := self._between.take(flock.states) | self._stopped.take(flock.states)).all():
            done.append(flock.where(rests))
            flock = flock.where(~rests)
            if len(done) > _FEW_ROLLS and flock.chances.sum() < _NEGLIGIBLE:
                # The least total, and less the greatest, with which each state has been followed from now on.
                met = np.full((2, self._graph.size), np.iinfo(np.int64).max) if met is None else met
                signed, states = np.array([flock.totals, -flock.totals]), flock.states
                if (signed >= met[:, states]).all():
                    return merged(done)
                if (
                    self.amounts is not None
                    and flock.chances.sum() < _NEGLIGIBLE**3
                    and len(done) > 5 * _FEW_ROLLS
                ):
                    self.has_all = False
                    return merged(done)
                for side, totals in zip(met, signed, strict=True):
                    np.minimum.at(side, states, totals)
            flock = self._moved(flock)
        return merged([*done, flock]) if done else flock

    def _moved(self, flock: Flock) -> Flock:
        graph, parts = self._graph, []
        firsts, counts = self._firsts.take(flock.states), self._counts.take(flock.states)
        ends = np.cumsum(counts)
        size = int(ends[-1]) if len(ends) else 0
        graph.meter.spend(_CALL_STEPS + size // _MOVES_A_STEP)
        cuts = [
            0,
            *np.searchsorted(ends, np.arange(_MOVES_AT_ONCE, size, _MOVES_AT_ONCE)).tolist(),
            len(ends),
        ]
        for some in map(slice, cuts, cuts[1:]):
            owners, moves = spread(firsts[some], counts[some])
            totals = flock.totals[some].take(owners)
            if self.amounts is not None:
                totals += self._gains.take(moves)
            chances = flock.chances[some].take(owners) * self._chances.take(moves)
            parts.append(merged([Flock(self._targets.take(moves), totals, chances)], graph.error))
            if len(parts) > 4:
                parts = [merged(parts)]
        flock = merged(parts) if len(parts) > 1 else parts[0]
        graph.meter.limits.enforce("moves", 12 * len(flock.states), "with its total, this has")
        if self._prunes and self.amounts is not None and len(flock.states):
            edges = np.diff(flock.states, prepend=-1, append=-1) != 0
            return flock.where(
                (flock.chances > 100 * _NEGLIGIBLE / len(flock.states)) | edges[:-1] | edges[1:]
            )
        return flock
