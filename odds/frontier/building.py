"""Builds the graph of a flow, a frontier of states at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from odds.errors import OverBudget, Place
from odds.exact.stepper import endless_loop
from odds.frontier.columns import (
    CHANCE,
    ORIGIN,
    ROUNDING,
    Array,
    Frames,
    Index,
    concatenated,
    selected,
    started,
)
from odds.frontier.flow import END, Flow
from odds.frontier.graph import Block, Graph, block_of
from odds.frontier.levels import height, levels_of, regrouped
from odds.frontier.splitting import RESULT

_MOVES_AT_ONCE = 120_000
"""Columns of this length stay in the processor's cache."""
_MOVES_A_STATE = 6
"""A state takes as much memory as so many moves."""
_FEW_MOVES, _FEW_ROUNDS = 100_000, 16
_DEEP, _THIN = 300, 50


class Thin(OverBudget):
    """The chain is deep and its frontiers are short, so it is built more quickly a frame at a time."""


class Builder:
    """A state is a frame between steps, at a choice, at the top of a loop, or between two rolls of one step.

    The `reward` is 0 in every state, and what a move adds to it is kept with the move.
    """

    def __init__(self, flow: Flow, reward: str | None, what: str, place: Place):
        self.flow, self.scope, self.reward = flow, flow.scope, reward
        self._what, self._place = what, place
        self._names = [sorted(site.live - {reward}) for site in flow.sites]
        self._indexes: dict[int, Index] = {}
        self._done: dict[int, int] = {}
        self._batches: list[tuple[int, Array]] = []
        """Each site with some of its states, by their numbers there, in the order of the graph."""
        self._blocks: list[Block] = []
        self._numbers: Array = np.zeros(0, np.int32)
        self._size = self._rows = self._widest = 0
        self._moves, self._fan_out = 0, [_MOVES_AT_ONCE / 64] * len(flow.sites)
        self._always = {END, *(n for n, site in enumerate(flow.sites) if site.choose or site.loop)}
        self._after_roll = self._always | set(self._between_rolls())

    def _between_rolls(self) -> Iterator[int]:
        """Where a frame that has rolled stops: at the next roll, or sooner if it holds only what lasts."""
        sites, ahead, count = self.flow.sites, set[int](), -1
        rolling = {number for number, site in enumerate(sites) if site.table and site.table.rolls}
        while count < (count := len(ahead)):
            leads = (ahead | rolling) - self._always
            ahead |= {n for n, site in enumerate(sites) if site.then in leads or site.otherwise in leads}
        yield from rolling
        yield from (number for number in ahead if sites[number].live <= self.flow.lasting)

    @property
    def states(self) -> int:
        """How many have been met between steps and at choices."""
        return sum(index.size for n, index in self._indexes.items() if n == END or self.flow.sites[n].choose)

    def built(
        self,
        site: int,
        opening: Frames,
        stopping: Callable[[Frames], Array],
        horizon: int | None,
        patient: bool = True,
    ) -> tuple[Graph, Array]:
        """What can be reached within so many steps, and the state of each opening frame.

        `stopping` says which frames between steps are followed no further.
        """
        start, steps, rounds = self._numbered(site, opening), 0, 0
        while waiting := [n for n, index in self._indexes.items() if index.size > self._done.get(n, 0)]:
            site, rounds = max(waiting), rounds + 1
            members = np.arange(self._done.get(site, 0), self._indexes[site].size)
            self._done[site] = self._indexes[site].size
            if site == END:
                stops = stopping(self.frames(END, members)) | (steps == horizon)
                self._placed(END, members[stops])
                members, steps = members[~stops], steps + 1
            while len(members):
                count = 1 + int(_MOVES_AT_ONCE / self._fan_out[site])
                self._expand(site, members[:count])
                members = members[count:]
            self._check_depth(rounds, steps, patient or (horizon or _DEEP**2) < 3 * _DEEP)
        graph, start = self._graph(start)
        self.met = np.arange(graph.size, dtype=np.int32)
        """The states in the order in which they were met."""
        fits_twice = _FEW_MOVES < graph.moves < 0.65 * self.scope.meter.limits.moves - 3 * graph.size
        if horizon is None and fits_twice and (levels := levels_of(graph, self._heights())) is not None:
            graph, self.met = regrouped(graph, levels, self._phases())
            self.members[self.met], self.sites[self.met] = self.members.copy(), self.sites.copy()
            self._numbers, start = self.met[self._numbers], self.met[start].astype(np.intp)
        loops = {n: op for n in self._indexes if (op := self.flow.sites[n].loop)}
        if loops and (endless := ~graph.reaching(self.sites == END)).any():
            raise endless_loop(next(op for n, op in sorted(loops.items()) if endless[self.sites == n].any()))
        return graph, start

    def _check_depth(self, rounds: int, steps: int, patient: bool) -> None:
        if rounds > _DEEP and self._moves < _THIN * rounds:
            if not patient:
                raise Thin("")
            self.scope.meter.limits.enforce(
                "horizon", max(steps, rounds // 8), f"{self._what} goes on for", self._place
            )

    def frames(self, site: int, members: Array) -> Frames:
        """With the reward at 0."""
        kept = zip(self._names[site], self._indexes[site].columns, strict=True)
        columns = {name: column.array.take(members).astype(np.intp) for name, column in kept}
        if self.reward:
            columns[self.reward] = np.full(len(members), self.scope.dictionaries[self.reward].code(0))
        return started(columns, len(members))

    def _numbered(self, site: int, frames: Frames) -> Array:
        """For now a state is known by its number at its site, with the site in the last place."""
        if site not in self._indexes:
            self._indexes[site] = Index(len(self._names[site]))
        self.scope.charge(3 * (count := len(frames[ORIGIN])))
        numbers, _ = self._indexes[site].numbered([frames[name] for name in self._names[site]], count)
        numbers *= len(self.flow.sites)
        numbers += site
        return (
            numbers.astype(np.int32) if self._indexes[site].size * len(self.flow.sites) < 2**31 else numbers
        )

    def _expand(self, site: int, members: Array) -> None:
        frames, count = self.frames(site, members), len(members)
        options, onward = np.ones(count, np.intp), [(self.flow.entry, frames)]
        if site != END:
            onward = list(self.flow.step(site, frames))
        if self.flow.sites[site].choose:
            ((then, chosen),) = onward
            options, count = np.bincount(chosen[ORIGIN]), len(chosen[ORIGIN])
            onward = [(then, started(chosen, count))]
        table = self.flow.sites[site].table
        parts = list(self._followed(onward, bool(table and table.rolls and not self.flow.sites[site].choose)))
        moves = concatenated(parts, parts[0])
        counts = np.bincount(origins := moves.pop(ORIGIN), minlength=count)
        if len(parts) > 1 or (origins[1:] < origins[:-1]).any():
            moves = selected(moves, np.argsort(origins, kind="stable"))
        shape = self._placed(site, members), self._rows, self.flow.sites[site].choose, options, counts
        self._blocks.append(block_of(*shape, moves["to"], moves[CHANCE], moves.get("gain")))
        self._rows, self._moves = self._rows + count, self._moves + len(origins)
        self._widest = max(self._widest, int(counts.max()))
        self._fan_out[site] = len(origins) / len(members)
        size = self._moves + _MOVES_A_STATE * sum(index.size for index in self._indexes.values())
        self.scope.meter.limits.enforce("moves", size + self.scope.held, f"{self._what} has", self._place)

    def _placed(self, site: int, members: Array) -> slice:
        self._batches.append((site, members.astype(np.int32)))
        self._size += len(members)
        return slice(self._size - len(members), self._size)

    def _followed(self, onward: list[tuple[int, Frames]], has_rolled: bool) -> Iterator[Frames]:
        """Runs frames on until each stands at a state, with one roll on the way at most."""
        pending = {(number, has_rolled): [frames] for number, frames in onward}
        while pending:
            number, has_rolled = key = max(pending)
            frames = concatenated(pending.pop(key), self.flow.columns(number))
            if number in (self._after_roll if has_rolled else self._always):
                moves = {ORIGIN: frames[ORIGIN], CHANCE: frames[CHANCE], "to": self._numbered(number, frames)}
                yield moves | ({"gain": frames[self.reward].astype(np.int32)} if self.reward else {})
                continue
            table = self.flow.sites[number].table
            for then, part in self.flow.step(number, frames):
                pending.setdefault((then, has_rolled or bool(table and table.rolls)), []).append(part)

    def _graph(self, start: Array) -> tuple[Graph, Array]:
        """Numbers the states anew, in the order in which they were placed."""
        sites, members = zip(*self._batches, strict=True)
        self.members = np.concatenate(members)
        """The number that each state has at its site."""
        self.sites = np.repeat(np.array(sites, np.int32), list(map(len, members)))
        count = len(self.flow.sites)
        self._offsets = np.cumsum(
            [0, *(self._indexes[n].size if n in self._indexes else 0 for n in range(count))]
        )
        self._numbers = np.empty(self._size, np.int32)
        self._numbers[self._offsets[self.sites] + self.members] = np.arange(self._size)
        for known in (start, *(block.targets for block in self._blocks)):
            at_site = known // count
            known[:] = self._numbers.take(self._offsets[known - at_site * count] + at_site)
        error = (self.flow.roundings + self._widest + 8) * ROUNDING
        return Graph(self._size, self._blocks, self._moves, error, self.scope.meter), start.astype(np.intp)

    def _column(self, name: str) -> Array:
        """The code of a variable in each state, or 0 where it is not live."""
        parts = [
            index.columns[self._names[site].index(name)].array
            if name in self._names[site]
            else np.zeros(index.size, np.int32)
            for site, index in sorted(self._indexes.items())
        ]
        codes = np.empty(self._size, np.int32)
        codes[self._numbers] = np.concatenate(parts)
        return codes

    def _heights(self) -> Iterator[Array]:
        inner = [set(self._names[site]) for site in self._indexes if self._names[site] != [RESULT]]
        for name in sorted(set.intersection(*inner)):
            yield np.array(list(map(height, self.scope.dictionaries[name].values)), float)[self._column(name)]

    def _phases(self) -> Array:
        """Where in a step each state stands, rising as the step goes on: its site, and the round of a `for`."""
        sites = len(self.flow.sites)
        phases = (-self.sites.astype(np.intp) % sites) * _FEW_ROUNDS
        counters = (
            name for name in self.flow.counters if len(self.scope.dictionaries[name].values) < _FEW_ROUNDS
        )
        return phases + np.max([np.zeros(self._size, np.int32), *map(self._column, counters)], axis=0)

    def find(self, site: int, frames: Frames) -> Array:
        """The state of each frame at a site of the finished graph, or -1."""
        members = self._numbered(site, frames) // len(self.flow.sites)
        known = self._offsets[site + 1] - self._offsets[site]
        found = self._numbers.take(self._offsets[site] + members, mode="clip")
        return np.where(members < known, found, -1)
