"""Carries chances forward through a graph without choices, always rounding down, so that each is a lower bound."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from odds.frontier.columns import ROUNDING, Array, spread
from odds.frontier.graph import Graph

NEGLIGIBLE = 1e-13
"""About the most chance that is dropped at one move."""
_AT_ONCE, _FEW_ROLLS, _FEW_GAINS = 100_000, 20, 64
_CALL_STEPS, _MOVES_A_STEP, _TERMS_A_STEP = 150, 25, 300


class Spread(NamedTuple):
    """Distinct states, each with a row of `chances`: the least of being there with a total of `least`, and so on up."""

    states: Array
    chances: Array
    least: int = 0

    def where(self, kept: Array) -> Spread:
        return self if kept.all() else Spread(self.states[kept], self.chances[kept], self.least)


def gathered(parts: list[Spread]) -> Spread:
    parts = [part for part in parts if len(part.states)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    states, least = (
        np.unique(np.concatenate([part.states for part in parts])),
        min(part.least for part in parts),
    )
    chances = np.zeros((len(states), max(part.least + part.chances.shape[1] for part in parts) - least))
    for some, theirs, first in parts:
        chances[np.searchsorted(states, some), first - least : first - least + theirs.shape[1]] += theirs
    chances *= 1 - (len(parts) + 1) * ROUNDING
    return Spread(states, chances, least)


class Pusher:
    """`amounts` has the whole number for each code of a gain. A step ends at a state `between` steps, or `stopped`.

    Without gains, a state that is possible is kept however unlikely it is.
    """

    def __init__(self, graph: Graph, between: Array, stopped: Array, amounts: Array | None = None) -> None:
        self._graph, blocks, nothing = graph, graph.blocks, np.zeros(0, np.int32)
        if not graph.flat:
            graph.meter.limits.enforce(
                "moves", 3 * graph.moves // 2 + 6 * graph.size, "step by step, this has"
            )
        self._counts = np.zeros(graph.size, np.intp)
        for block in blocks:
            self._counts[block.states] = np.diff(block.move_starts, append=len(block.targets))
        self._firsts, self._stopped = np.cumsum(self._counts) - self._counts, stopped | (self._counts == 0)
        self._rests = between | self._stopped
        self._targets, self._chances = graph.flat or (
            np.concatenate([nothing, *(block.targets for block in blocks)]),
            np.concatenate([[], *(block.chances for block in blocks)]),
        )
        self._earns = amounts is not None
        self._gains = (
            nothing if amounts is None else np.concatenate([nothing, *(amounts[b.gains] for b in blocks)])
        )

    def steps(self, going: Spread) -> Iterator[tuple[Spread, Spread]]:
        """At the start and after each step: what has just stopped, and what goes on."""
        while True:
            going = self._settled(going)
            stops = self._stopped[going.states]
            stopped, going = going.where(stops), going.where(~stops)
            yield stopped, going
            going = self._moved(going)

    def _settled(self, going: Spread) -> Spread:
        """Runs on to the end of the step. A loop within it is followed until it is most unlikely to go on."""
        done, met, rolls = [going.where(self._rests[going.states])], np.zeros(self._graph.size, bool), 0
        while len((going := going.where(~self._rests[going.states])).states):
            if (
                (rolls := rolls + 1) > _FEW_ROLLS
                and going.chances.sum() < NEGLIGIBLE
                and met[going.states].all()
            ):
                break
            met[going.states] = True
            going = self._moved(going)
            done = [
                *(done if len(done) < _FEW_ROLLS else [gathered(done)]),
                going.where(self._rests[going.states]),
            ]
        return gathered(done)

    def _moved(self, going: Spread) -> Spread:
        graph, parts = self._graph, []
        firsts, counts = self._firsts[going.states], self._counts[going.states]
        size, at_once = int(counts.sum()), 40 * _AT_ONCE
        graph.meter.spend(
            _CALL_STEPS + size // _MOVES_A_STEP + size * going.chances.shape[1] // _TERMS_A_STEP
        )
        cuts = [
            0,
            *np.searchsorted(np.cumsum(counts), np.arange(at_once, size, at_once)).tolist(),
            len(counts),
        ]
        for some in map(slice, cuts, cuts[1:]):
            owners, moves = spread(firsts[some], counts[some])
            targets = self._targets[moves].astype(np.intp)
            degrees = np.bincount(targets)
            states = np.flatnonzero(degrees)
            if not self._earns or not len(moves):
                sums = np.bincount(targets, going.chances[some, 0][owners] * self._chances[moves])
                part = Spread(states, sums[states, None].astype(float))  # of no moves, the sums are whole
            else:
                order = (
                    np.sort(targets.astype(np.int64) << 32 | np.arange(len(moves))) & 2**32 - 1
                )  # a quicker argsort
                part = self._shifted(
                    going._replace(chances=going.chances[some]),
                    owners[order],
                    moves[order],
                    states,
                    degrees[states],
                )
            np.multiply(
                part.chances, 1 - graph.error - (degrees[states, None] + 2) * ROUNDING, out=part.chances
            )
            parts.append(part)
        return gathered(parts) if not self._earns else _trimmed(gathered(parts))

    def _shifted(self, going: Spread, owners: Array, moves: Array, states: Array, degrees: Array) -> Spread:
        """The moves are in order of the states that they lead to. Each shifts a whole row by its gain."""
        gains = self._gains[moves]
        least, most, width = int(gains.min()), int(gains.max()), going.chances.shape[1]
        wider = width + most - least
        self._graph.meter.limits.enforce(
            "moves", 3 * (len(states) + len(going.chances)) * wider, "with its total, this has"
        )
        rows = sliding_window_view(np.pad(going.chances, ((0, 0), (most - least,) * 2)), wider, axis=1)
        shifts, chances = most - gains, self._chances[moves]
        firsts, sums = np.cumsum(degrees) - degrees, np.zeros((len(states), wider))
        for degree in np.unique(
            degrees
        ).tolist():  # sums of one length are taken together, and a long sum in parts
            alike, at_once = np.flatnonzero(degrees == degree), 1 + _AT_ONCE // wider
            for some in np.array_split(alike, min(len(alike), 1 + len(alike) * degree // at_once)):
                for part in range(0, degree, at_once):
                    self._graph.meter.spend(_CALL_STEPS // 4)
                    terms = firsts[some, None] + np.arange(part, min(degree, part + at_once))
                    found = np.einsum("sm,smt->st", chances[terms], rows[owners[terms], shifts[terms]])
                    sums[some] = found + sums[some] if part else found
        return Spread(states, sums, going.least + least)

    def gains_of_a_step(self) -> tuple[int, int] | None:
        """The least and the most that any step gains, with 0 among them. None if a loop may gain for ever."""
        moving, found = np.flatnonzero(self._counts), []
        for sign in (-1, 1) if len(moving) else ():
            most, inner = np.zeros(self._graph.size, np.int64), ~self._rests
            for _ in range(10 * _FEW_ROLLS):
                self._graph.meter.spend(_CALL_STEPS + self._graph.moves // 50)
                onward = np.maximum.reduceat(
                    sign * self._gains + most[self._targets], self._firsts[moving]
                ).clip(0)
                if (most[moving] == (within := onward * inner[moving])).all():
                    break
                most[moving] = within
            else:
                return None
            found.append(sign * int(onward.max()))
        return (found[0], found[1]) if found else (0, 0)

    def forget_far_states(self, steps: int, unexplored: Array) -> float:
        """Lumps the states from which every step is all but sure to gain as the farthest state's does.

        The total from there on is a sum of like steps, whatever the state. It gives the most by which this can
        raise the chance of a total: that of coming, after all, to a state that gains otherwise. The
        `unexplored` states are met only once all the steps are over.
        """
        size, moving = self._graph.size, np.flatnonzero(~self._stopped)
        gains, kinds = np.unique(self._gains, return_inverse=True)
        if not self._rests.all() or len(moving) < 2 or len(gains) > _FEW_GAINS or size * len(gains) > 10**7:
            return 0
        sources = np.repeat(np.arange(size), self._counts)
        laws = np.bincount(sources * len(gains) + kinds, self._chances, size * len(gains)).reshape(size, -1)
        law, error = laws[far := moving[-1]], 2 * self._graph.error
        risk = unlike = ((abs(laws - law) > error * law).any(1) & ~unexplored).astype(float)
        for _ in range(steps):
            self._graph.meter.spend(_CALL_STEPS // 4 + len(sources) // 100)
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
