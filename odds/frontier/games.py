"""Best play, for one player or two, to proved bounds."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from typing import cast

import numpy as np

from odds.core import ir
from odds.core.analysis import definitions
from odds.dice.bounds import Figure, between
from odds.dice.unbounded import Undecided
from odds.errors import Place
from odds.exact.decisions import Decision
from odds.exact.induced_chain import is_flipped, sign_of, stalling
from odds.exact.runtime import Frame
from odds.frontier.chain import Chain
from odds.frontier.columns import ORIGIN, Array, Frames, started
from odds.frontier.figures import final_means
from odds.frontier.graph import earliest
from odds.frontier.iteration import Equations, Interval
from odds.language.values import Value

_AT_A_TIME = 2000


class BoundedGame:
    """A process solved for its aim. Its plan takes the earliest option that is not proved to be worse than another."""

    name = "a plan"

    def __init__(self, chain: Chain) -> None:
        self._chain, self._graph, self.process, look = chain, chain.graph, chain.process, chain.query.look
        self._sites = {
            site.choose.place: number for number, site in enumerate(chain.flow.sites) if site.choose
        }
        self.keys = tuple(
            (p, tuple(sorted(chain.flow.sites[n].live - {chain.reward}))) for p, n in self._sites.items()
        )
        self.is_contest = any(site.choose and site.choose.against for site in chain.flow.sites)
        self._is_flipped = is_flipped(look)
        self._sign = sign_of(look)
        self._targets = chain.ended if isinstance(look, ir.AtEnd) else chain.goals
        self._mean = None if isinstance(look, ir.Ever) else self._for_mean(look)

    def _opposed(self, choose: ir.Choose) -> bool:
        return choose.against != self._is_flipped

    def _for_mean(self, look: ir.Query) -> tuple[Equations, Interval, Array]:
        """The equations, their solution, and the states where it means something: those that are sure to finish."""
        chain, graph, nothing = self._chain, self._graph, np.zeros(self._graph.size)
        if any(chain.scope.dictionaries[name].has_open for _, names in self.keys for name in names):
            raise Undecided  # the best option may turn on how far the number went
        if isinstance(look, ir.Wait):
            costs = -graph.by_row(chain.between.astype(float))
            finals, gains = Interval(nothing, nothing), cast(Interval | None, Interval(costs, costs))
        else:
            if any(block.choose and block.choose.against for block in graph.blocks):
                if not graph.reaching(self._targets, lambda choose: True).all():
                    raise stalling(look)
            finals, gains = (
                final_means(chain, self._targets, look.aim),
                chain.gains(look.aim) if chain.reward else None,
            )
        sure, allowed = graph.surely_reaching(self._targets, self._opposed)
        fixed = self._targets | ~sure
        equations = Equations(graph, chain.start, fixed, finals, False, gains, self._opposed, allowed)
        return equations, equations.solved(), sure

    @cached_property
    def _chance(self) -> tuple[Equations, Interval, Array]:
        """The same for the chance of the goal; or for a mean, of coming to where it is sure to finish."""
        targets = self._mean[2] if self._mean else self._targets
        hopeful, finals = self._graph.reaching(targets, self._opposed), targets.astype(float)
        equations = Equations(
            self._graph,
            self._chain.start,
            targets | ~hopeful,
            Interval(finals, finals),
            True,
            None,
            self._opposed,
        )
        return equations, equations.solved(), hopeful

    @cached_property
    def figure(self) -> Figure | None:
        """What the aim comes to. None for a mean that has no value."""
        start = self._chain.start
        if not self._mean:
            return start.mean(self._chance[1])
        return self._sign * start.mean(self._mean[1]) if self._mean[2].take(start.states).all() else None

    @cached_property
    def _solution(self) -> tuple[Array, Array, Interval]:
        """The row to take in each state; the rows that may be as good; and the worth of each, or NaN."""
        graph = self._graph
        plan, close = np.zeros(graph.size, np.intp), np.ones(graph.rows, bool)
        worths = Interval(np.full(graph.rows, np.nan), np.full(graph.rows, np.nan))
        if not self._mean or not self._mean[2].all():
            found = self._plan(*self._chance, plan, close)
            worths = worths if self._mean else found
        if self._mean:
            worths = self._plan(*self._mean, plan, close)
        return plan, close, worths

    def _plan(
        self, equations: Equations, values: Interval, region: Array, plan: Array, close: Array
    ) -> Interval:
        """Fills in the plan, which must get somewhere: an option that only stalls may be worth as much as the best."""
        graph, largest = self._graph, max(float(abs(side).max()) for side in values)
        worths = Interval(np.zeros(graph.rows), np.zeros(graph.rows))
        counts = region | equations.is_chance
        floors, ceilings, counted = map(graph.by_row, (*values, counts))
        tried = np.ones(graph.rows, bool)
        for block in graph.charged(graph.blocks):
            if block.choose:
                low, high = (equations.proved_worths(block, values[side], side, largest) for side in (0, 1))
                is_allowed = True if equations.allowed is None else equations.allowed[block.rows]
                worths.low[block.rows], worths.high[block.rows] = (
                    np.where(is_allowed, side, np.nan) for side in (low, high)
                )
                if not self._opposed(block.choose):
                    good = (high >= floors[block.rows]) & is_allowed
                else:  # where the first player has no hope, the other leaves none
                    gives_hope = block.per_row(np.logical_or, region[block.targets])
                    good = np.where(
                        ceilings[block.rows] == 0,
                        ~gives_hope | (not equations.is_chance),
                        low <= ceilings[block.rows],
                    )
                np.copyto(close[block.rows], good, where=counted[block.rows])
                np.copyto(plan[block.states], earliest(block, good), where=counts[block.states])
                if not self._opposed(block.choose):
                    tried[block.rows] = False
                    tried[earliest(block, good)] = True
        inside, better = graph.reaching(equations.fixed & region, self._opposed, tried), plan.copy()
        graph.reaching(inside, self._opposed, close | ~self._ours[0], better)
        np.copyto(plan, better, where=self._ours[1] & region)
        return worths

    @cached_property
    def _ours(self) -> tuple[Array, Array]:
        """The rows, and the states, of the player who wants to get to the targets."""
        states = np.zeros(self._graph.size, bool)
        for block in self._graph.blocks:
            states[block.states] = bool(block.choose and not self._opposed(block.choose))
        return self._graph.by_row(states), states

    @cached_property
    def _first_rows(self) -> Array:
        firsts = np.zeros(self._graph.size, np.intp)
        for block in self._graph.blocks:
            firsts[block.states] = block.row_starts + block.rows.start
        return firsts

    def _options(self, site: int, states: Array) -> tuple[Array, Array]:
        """The codes of the options of some states of one site, and where those of each start."""
        chain = self._chain
        ((_, options),) = chain.flow.step(
            site, chain.builder.frames(site, chain.builder.members.take(states))
        )
        name = cast(ir.Choose, chain.flow.sites[site].choose).binder.name
        return options[name], np.searchsorted(options[ORIGIN], np.arange(len(states) + 1))

    def chosen(self, place: Place, frames: Frames) -> tuple[Array, list[Value]]:
        """Past its aim a plan says nothing."""
        site, codes = self._sites[place], np.full(len(frames[ORIGIN]), -1)
        states = self._chain.builder.find(site, frames)
        if len(known := states[states >= 0]):
            options, starts = self._options(site, known)
            codes[states >= 0] = options.take(
                starts[:-1] + self._solution[0].take(known) - self._first_rows.take(known)
            )
        name = cast(ir.Choose, self._chain.flow.sites[site].choose).binder.name
        return codes + 1, [None, *self._chain.scope.dictionaries[name].values]

    def choice(self, place: Place, situation: Frame) -> Value:
        """For one frame, where a pass has put the plan inside a rule or a pool."""
        frames = started(self._chain.scope.encoded(dict(self.keys)[place], [situation]), 1)
        codes, options = self.chosen(place, frames)
        return options[int(codes[0])]

    def _choices(self, lost: bool) -> Array:
        hopeful = self._graph.reaching(self._targets) | self._is_flipped
        wanted = np.isin(self._chain.builder.sites, list(self._sites.values())) & (hopeful != lost)
        return self._chain.builder.met[wanted[self._chain.builder.met]]

    @cached_property
    def size(self) -> int:
        return len(self._choices(lost=False))

    def decisions(self, lost: bool = False) -> Iterator[Decision]:
        chain, (plan, close, _), listed = self._chain, self._solution, self._choices(lost)
        local = sorted(name for name in definitions(*self.process.step) if name[0] != "#")
        names = [name for name in dict.fromkeys((*self.process.state_names, *local)) if name != chain.reward]
        sites = chain.builder.sites.take(listed)
        cuts = {*range(_AT_A_TIME, len(listed), _AT_A_TIME), *(np.flatnonzero(np.diff(sites)) + 1).tolist()}
        for states in np.split(listed, sorted(cuts)) if len(listed) else ():
            choose = cast(ir.Choose, chain.flow.sites[site := int(chain.builder.sites[states[0]])].choose)
            codes, starts = self._options(site, states)
            options = chain.scope.dictionaries[choose.binder.name].decoded(codes)
            spans = zip(
                starts.tolist(), starts[1:].tolist(), self._first_rows.take(states).tolist(), strict=False
            )
            for state, values, (start, stop, first) in zip(
                states, chain.values(site, states), spans, strict=True
            ):
                rows, chosen = range(first, first + stop - start), int(plan[state]) - first
                yield Decision(
                    choose,
                    {name: values[name] for name in names if name in chain.flow.sites[site].live},
                    values,
                    tuple(options[start:stop]),
                    chosen,
                    partial(self._worths, rows),
                    tuple([at for at, row in enumerate(rows) if close[row] and at != chosen]),
                )

    def _worths(self, rows: range) -> tuple[Figure | None, ...]:
        low, high = (side[rows.start : rows.stop].tolist() for side in self._solution[2])
        if not self._mean:
            return tuple(between(max(least, 0), min(most, 1)) for least, most in zip(low, high, strict=True))
        return tuple(
            None if np.isnan(least) else self._sign * between(least, most)
            for least, most in zip(low, high, strict=True)
        )
