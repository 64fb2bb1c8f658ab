"""Carries chances forward together with a total, so that each state has a row of them."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from odds.frontier.columns import ROUNDING, Array, spread
from odds.frontier.graph import Graph
from odds.frontier.pushing import CALL_STEPS, NEGLIGIBLE, Pusher, Spread, gathered, merged_if_many

_AT_ONCE, _FEW_ROLLS, _MOST_ROLLS, _FEW_GAINS = 50_000, 32, 200, 64
_MOVES_A_STEP, _TERMS_A_STEP = 25, 300


class TotalPusher(Pusher):
    """`amounts` has the whole number for each code of a gain. The least likely states and totals are dropped."""

    def __init__(self, graph: Graph, between: Array, stopped: Array, amounts: Array) -> None:
        super().__init__(graph, between, stopped)
        self._gains = np.concatenate([np.zeros(0, np.int32), *(amounts[b.gains] for b in graph.blocks)])

    def absorbed(self, going: Spread, little: float) -> Spread:
        parts, steps = list[Spread](), self.steps(going)
        while not parts or going.chances.sum() > little:
            stopped, going = next(steps)
            parts = [*merged_if_many(parts), stopped]
        return gathered(parts)

    def _longest(self, lengths: Array | int, rolls: int = _MOST_ROLLS) -> Array | None:
        """From each state, the most that the moves to the end of a step add up to, or 0. None if there is no most."""
        moving, most = np.flatnonzero(self._counts), np.zeros(self._graph.size, np.int32)
        for _ in range(rolls):
            self._graph.meter.spend(CALL_STEPS + self._graph.moves // 50)
            onward = np.zeros_like(most)
            if len(moving):
                sums = (most * ~self._rests).take(self._targets) + lengths
                onward[moving] = np.maximum.reduceat(sums, self._firsts[moving]).clip(0)
            if ((onward == most) | self._rests).all():
                return onward
            most = onward
        return None

    def gains_of_a_step(self) -> tuple[int, int] | None:
        """The least and the most that any step gains, with 0 among them. None if a loop may gain for ever."""
        lost, won = self._longest(-self._gains), self._longest(self._gains)
        return None if lost is None or won is None else (-int(lost.max()), int(won.max()))

    @cached_property
    def _rolls_left(self) -> Array | None:
        rolls = self._longest(1, _FEW_ROLLS)
        return None if rolls is None else rolls * ~self._rests

    def _settled(self, going: Spread) -> Spread:
        """Those with most rolls left go first, so that each state is moved just once in a step."""
        if (rolls := self._rolls_left) is None:
            return super()._settled(going)
        waiting = defaultdict[int, list[Spread]](list, {0: [going.where(rolls[going.states] < 0)]})
        while True:
            lefts = rolls[going.states]
            for left in np.flatnonzero(np.bincount(lefts)).tolist():
                waiting[left].append(going.where(lefts == left))
            going = gathered(waiting.pop(left := max(waiting)))
            if not left:
                return going
            going = self.moved(going)

    def moved(self, going: Spread) -> Spread:
        if not len((going := _trimmed(going)).states):
            return going
        firsts, counts, parts = self._firsts[going.states], self._counts[going.states], list[Spread]()
        size, at_once = int(counts.sum()), 80 * _AT_ONCE
        self._graph.meter.spend(
            CALL_STEPS + size // _MOVES_A_STEP + size * going.chances.shape[1] // _TERMS_A_STEP
        )
        ends = np.searchsorted(np.cumsum(counts), np.arange(at_once, size, at_once))
        cuts = sorted({0, *ends.tolist(), len(counts)})
        for some in map(slice, cuts, cuts[1:]):
            owners, moves = spread(firsts[some], counts[some])
            keys = np.sort(self._targets[moves].astype(np.int64) << 32 | np.arange(len(moves)))
            order, targets = keys & 2**32 - 1, keys >> 32  # quicker than argsort
            theirs, stops = going._replace(chances=going.chances[some]), self._stopped[targets]
            # A prize at the end would widen the rows of all that go on.
            for kept in (stops, ~stops) if self._has_a_prize and stops.any() and not stops.all() else [...]:
                parts.append(self._shifted(theirs, owners[order[kept]], moves[order[kept]], targets[kept]))
            held = sum(len(part.states) for part in parts) * max(part.chances.shape[1] for part in parts)
            self._graph.meter.limits.enforce("moves", 3 * held, "with its total, this has")
        return gathered(parts)

    @cached_property
    def _has_a_prize(self) -> bool:
        sizes = abs(self._gains)
        return bool(sizes.max(initial=0) > 2 * sizes[~self._stopped[self._targets]].max(initial=0))

    def _shifted(self, going: Spread, owners: Array, moves: Array, targets: Array) -> Spread:
        """The moves are in order of their targets. Each shifts a whole row by its gain."""
        gains, firsts = self._gains[moves], np.flatnonzero(np.diff(targets, prepend=-1))
        least, most, width = int(gains.min()), int(gains.max()), going.chances.shape[1]
        wider, degrees = width + most - least, np.diff(firsts, append=len(moves))
        self._graph.meter.limits.enforce(
            "moves", 3 * (len(firsts) + len(going.chances)) * wider, "with its total, this has"
        )
        padded = np.zeros((len(going.chances), wider + most - least))
        padded[:, most - least : wider] = going.chances
        rows, starts = sliding_window_view(padded.ravel(), wider), owners * padded.shape[1] + (most - gains)
        chances = self._chances[moves] * np.repeat(1 - self._graph.error - (degrees + 4) * ROUNDING, degrees)
        sums, at_once = np.empty((len(firsts), wider)), 1 + _AT_ONCE // wider
        # Sums of one length are taken together, and a long sum in parts.
        for degree in np.flatnonzero(np.bincount(degrees)).tolist():
            alike, together = np.flatnonzero(degrees == degree), 1 + at_once // degree
            for some in (alike[at : at + together] for at in range(0, len(alike), together)):
                for part in range(0, degree, at_once):
                    self._graph.meter.spend(CALL_STEPS // 8)
                    terms = firsts[some, None] + np.arange(part, min(degree, part + at_once))
                    found = np.matmul(chances[terms][:, None], rows[starts[terms]])[:, 0]
                    sums[some] = found + sums[some] if part else found
        return Spread(targets[firsts], sums, going.least + least)

    def forget_far_states(self, steps: int, unexplored: Array) -> float:
        """Lumps the states from which every step is all but sure to gain as the farthest state's does.

        The total from there on is a sum of like steps, whatever the state. It gives the most by which this can
        raise the chance of a total: that of coming, after all, to a state that gains otherwise. The
        `unexplored` states are met only once all the steps are over.
        """
        size, moving = self._graph.size, np.flatnonzero(~self._stopped)
        if not self._rests.all() or len(moving) < 2:
            return 0
        gains, kinds = np.unique(self._gains, return_inverse=True)
        if len(gains) > _FEW_GAINS or size * len(gains) > 10**7:
            return 0
        sources = np.repeat(np.arange(size), self._counts)
        laws = np.bincount(sources * len(gains) + kinds, self._chances, size * len(gains)).reshape(size, -1)
        law, error = laws[far := moving[-1]], 2 * self._graph.error
        risk = unlike = ((abs(laws - law) > error * law).any(1) & ~unexplored).astype(float)
        for _ in range(steps):
            self._graph.meter.spend(CALL_STEPS // 4 + len(sources) // 100)
            risk = np.maximum(unlike, np.bincount(sources, self._chances * risk[self._targets], size))
        is_safe = risk < 1e-17
        if not is_safe[far]:
            return 0
        own = slice(self._firsts[far], self._firsts[far] + self._counts[far])
        self._targets, self._chances = self._targets.copy(), self._chances.copy()
        self._targets[is_safe[self._targets]] = self._targets[own] = far
        self._chances[own] *= 1 - 2 * error
        return 2e-17


def _trimmed(going: Spread) -> Spread:
    """Without its least likely states, and its least likely totals at either end."""
    rows, columns = going.chances.sum(1) * len(going.states) > NEGLIGIBLE, going.chances.sum(0)
    first, last = (int(np.searchsorted(np.cumsum(side), NEGLIGIBLE)) for side in (columns, columns[::-1]))
    if first + last >= len(columns):
        return Spread(going.states[:0], np.zeros((0, 1)))
    kept = Spread(going.states, going.chances[:, first : len(columns) - last], going.least + first)
    return kept.where(rows)
