"""Carries chances forward through a graph without choices, always rounding down, so that each is a lower bound."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from odds.frontier.columns import ROUNDING, Array, spread
from odds.frontier.graph import Graph

NEGLIGIBLE = 1e-13
"""About the most chance that is dropped at one move."""
_TINY = 1e-153
"""A smaller chance is raised to this, so that no product is 0. Every figure gives up far more than that adds."""
_AT_ONCE, _FEW_ROLLS, _SPARSEST = 100_000, 20, 5
CALL_STEPS, _MOVES_A_STEP = 150, 80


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
    states = np.sort(np.concatenate([part.states for part in parts]))
    states, least = states[np.diff(states, prepend=-1) > 0], min(part.least for part in parts)
    chances = np.zeros((len(states), max(part.least + part.chances.shape[1] for part in parts) - least))
    for index, (some, theirs, first) in enumerate(sorted(parts, key=lambda part: -part.chances.size)):
        cells = np.searchsorted(states, some), slice(first - least, first - least + theirs.shape[1])
        chances[cells] = chances[cells] + theirs if index else theirs
    chances *= 1 - (len(parts) + 1) * ROUNDING
    return Spread(states, chances, least)


class Pusher:
    """A step ends at a state `between` steps, or `stopped`. A state that is possible is kept however unlikely it is."""

    def __init__(self, graph: Graph, between: Array, stopped: Array) -> None:
        self._graph, blocks = graph, graph.blocks
        if not graph.flat:
            graph.meter.limits.enforce(
                "moves", 3 * graph.moves // 2 + 6 * graph.size, "step by step, this has"
            )
        self._counts = np.zeros(graph.size, np.intp)
        for block in blocks:
            self._counts[block.states] = np.diff(block.move_starts, append=len(block.targets))
        self._firsts, self._stopped = np.append(0, np.cumsum(self._counts)), stopped | (self._counts == 0)
        self._rests = between | self._stopped
        self._targets, self._chances = graph.flat or (
            np.concatenate([np.zeros(0, np.int32), *(block.targets for block in blocks)]),
            np.concatenate([[], *(block.chances for block in blocks)]),
        )
        if self._chances.min(initial=1) < _TINY:
            self._chances = np.maximum(self._chances, _TINY)
        self._cuts = np.searchsorted(self._firsts, np.arange(_AT_ONCE, graph.moves, _AT_ONCE))
        """States that part the moves into runs which stay in the processor's cache."""

    @cached_property
    def _errors(self) -> Array:
        """The most by which rounding raises all that one move of every state brings to each, as a share of it."""
        degrees = np.full(self._graph.size, 4.0)
        np.add.at(degrees, self._targets, 1.0)
        return degrees * ROUNDING

    def steps(self, going: Spread) -> Iterator[tuple[Spread, Spread]]:
        """At the start and after each step: what has just stopped, and what goes on."""
        while True:
            going = self._settled(going)
            stops = self._stopped[going.states]
            stopped, going = going.where(stops), going.where(~stops)
            yield stopped, going
            going = self.moved(going)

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
            going = self.moved(going)
            done = [*merged_if_many(done), going.where(self._rests[going.states])]
        return gathered(done)

    def moved(self, going: Spread) -> Spread:
        """After one move of each state, none of which has stopped."""
        sums, chances = np.zeros(self._graph.size), np.maximum(going.chances[:, 0], _TINY)
        self._graph.meter.spend(CALL_STEPS + len(sums) // 200)
        cuts = sorted({0, *np.searchsorted(going.states, self._cuts).tolist(), len(chances)})
        for some in map(slice, cuts, cuts[1:]):
            self._carry(going.states[some], chances[some], sums)
        states = np.flatnonzero(sums > 0)
        return Spread(states, (sums[states] * (1 - self._graph.error - self._errors[states]))[:, None])

    def _carry(self, states: Array, chances: Array, sums: Array) -> None:
        """Adds to `sums` where the chances of some states, which are in order, move to."""
        first, last, counts = int(states[0]), int(states[-1]) + 1, self._counts[states]
        moves: slice | Array = slice(self._firsts[first], self._firsts[last])
        if self._firsts[last] - self._firsts[first] < _SPARSEST * counts.sum():
            every = np.zeros(last - first)
            every[states - first] = chances
            chances, counts = every, self._counts[first:last]
        else:
            moves = spread(self._firsts[states], counts)[1]
            self._graph.meter.spend(3 * len(moves) // _MOVES_A_STEP)
        carried = np.repeat(chances, counts)
        self._graph.meter.spend(CALL_STEPS // 4 + len(carried) // _MOVES_A_STEP)
        carried *= self._chances[moves]
        np.add.at(sums, self._targets[moves], carried)

    def absorbed(self, going: Spread, little: float) -> Spread:
        """Where it stops, but for a `little`. Steps need not keep together, so one level is emptied at a time."""
        graph, moving = self._graph, ~self._stopped
        held, found = np.zeros(graph.size), np.zeros(graph.size)
        held[going.states] = going.chances[:, 0]
        spans = [slice(level[-1].states.start, level[0].states.stop) for level in reversed(graph.levels)]
        sweeps = (
            1  # the most that any level has had: a sum that waits for its turn has so many times the terms
        )
        while True:
            for span in spans:
                cuts = [span.start, *(cut for cut in self._cuts.tolist() if span.start < cut < span.stop)]
                runs, turn = list(map(slice, cuts, [*cuts[1:], span.stop])), 0
                while held[span] @ moving[span] > little / (2 * len(spans)):
                    for run in runs:
                        self._drain(run, held, moving, 1 if turn else sweeps)
                    sweeps = max(sweeps, turn := turn + 1)
            found += held * self._stopped * (1 - graph.error - sweeps * self._errors)
            found *= 1 - ROUNDING
            held *= moving
            if held.sum() <= little:
                return Spread(states := np.flatnonzero(found), found[states, None])

    def _drain(self, run: slice, held: Array, moving: Array, waited: int) -> None:
        if len(states := np.flatnonzero((held[run] > _TINY) & moving[run]) + run.start):
            chances = held[states] * (1 - self._graph.error - waited * self._errors[states])
            held[states] = 0
            self._carry(states, chances, held)


def merged_if_many(parts: list[Spread]) -> list[Spread]:
    return parts if len(parts) < _FEW_ROLLS else [gathered(parts)]
