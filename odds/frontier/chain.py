"""The graph that a query is asked of: from the right start, under the run's plan and beside its condition."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from odds.core import ir, passes
from odds.core.analysis import NONE, Names, definitions, uses
from odds.core.expressions import branch, temporary
from odds.core.faults import NeverHolds
from odds.dice.bounds import Figure
from odds.dice.unbounded import Undecided, tail_of
from odds.errors import OverBudget
from odds.exact import processes
from odds.exact.induced_chain import count_of_steps, no_aim, states_read, subjects_of
from odds.exact.processes import POLICY, Policy, Slice
from odds.exact.reasons import cited
from odds.exact.runtime import Query, Runtime, remembered
from odds.frontier.building import Builder
from odds.frontier.columns import CHANCE, ORIGIN, ROUNDING, Array, Dictionary, Frames, started
from odds.frontier.flow import END, Flow
from odds.frontier.iteration import UNDERFLOW, Equations, Interval, Start, outwards
from odds.frontier.tables import Planner, Scope
from odds.language.values import Rational, Value

_VERDICT, _CLOCK, _SEEN = "#verdict", "#clock", "#seen"
_OPEN, _HELD, _FAILED = range(3)
_LARGEST = 10**100


class Wanted(NamedTuple):
    """What is asked of a chain, beyond its query."""

    to_goal: bool
    """Whether the states where the subject holds are followed no further."""
    earned: Names = NONE
    also: Names = NONE
    free: bool = False
    """Whether every choice is left open."""
    stretch: int = 1


class Chain:
    """`opening` gives the first frames of the states with these names. Most members have an item a state."""

    def __init__(
        self,
        runtime: Runtime,
        query: Query,
        wanted: Wanted,
        policy: Policy | Planner | None,
        opening: Callable[[Scope, tuple[str, ...]], Frames],
        patient: bool,
    ) -> None:
        self.runtime, self.query, self.given = runtime, query, None if wanted.free else query.given
        process, tested = query.run.process, states_read(self.given) if self.given else NONE
        needs = Slice(
            states_read(query) | tested | wanted.also,
            wanted.earned - tested,
            policy.keys if policy else None,
            stretch=wanted.stretch,
            subjects=None if wanted.also else subjects_of(query),
        )
        key, step, live, earned, seen = processes.sliced_step(runtime, query.run, needs)
        self.reward, self.process, verdict = earned[0] if earned else None, process, self._verdict()
        fixed = processes.fixed(runtime, query.run)
        constants = {n: v for n, v in fixed.items() if n not in definitions(*step).union(process.state_names)}
        constants |= {POLICY: cast(Value, policy), **_captured(self.given)}
        live |= definitions(*verdict) & {_VERDICT, _CLOCK}

        def flow() -> Flow:
            dictionaries = runtime.bound(
                (Dictionary, process), lambda: defaultdict[str, Dictionary](Dictionary)
            )
            block = (*passes.optimised(step, live, seen, but="outlining"), *verdict)
            return Flow(Scope(runtime, constants, dictionaries), block, live, live)

        self.flow = remembered(
            runtime.processes,
            (Flow, key, query.run, self.given and self.given.asked),
            flow,
        )
        self.scope, place = self.flow.scope, process.declared.place
        if not wanted.free and any(site.choose for site in self.flow.sites):
            raise no_aim(query)
        needed = uses(*(ending.test for ending in process.endings)) | live
        first = opening(self.scope, tuple(name for name in process.state_names if name in needed))
        unset = {_VERDICT: _OPEN, _CLOCK: 0} | fixed
        setting = [
            ir.Let(n, ir.Const(unset[n]), place)
            for n in sorted(needed & unset.keys() - constants.keys() - first.keys())
        ]
        settled = Flow(self.scope, (*setting, processes.ending(process), *verdict), live).through(first)
        self._first, self._to_goal, self._flows = settled, wanted.to_goal, dict[Hashable, Flow]()
        self.builder = Builder(self.flow, self.reward, f"the process `{process.name}`", place)
        self.graph, states = self.builder.built(END, settled, self._stops, self._horizon(), patient)
        self.start = Start(states, settled[CHANCE])
        self.between = self.builder.sites == END
        self.ended = self._where(lambda frames: self._has(ir.ENDING, frames, bool))

    def _verdict(self) -> ir.Block:
        """The lines that keep track of whether the condition has held, after the start and after each step."""
        if not self.given:
            return ()
        look, place = self.given.look, self.given.look.place

        def equals(name: str, value: Value) -> ir.Term:
            return ir.Apply("==", (ir.Var(name), ir.Const(value)), place)

        def judged(otherwise: int) -> ir.Block:
            return (ir.Let(_VERDICT, ir.Pick(look.subject, ir.Const(_HELD), ir.Const(otherwise)), place),)

        goes_on, ticks = equals(ir.ENDING, 0), list[ir.Op]()
        if self.given.steps is not None:
            is_last = equals(_CLOCK, count_of_steps(self.runtime, self.given))
            goes_on = ir.Pick(is_last, ir.Const(False), goes_on)
            later = ir.Apply("+", (ir.Var(_CLOCK), ir.Const(1)), place)
            ticks.append(ir.Let(_CLOCK, ir.Pick(equals(_VERDICT, _OPEN), later, ir.Const(0)), place))
        judging = branch(goes_on, judged(_OPEN) if isinstance(look, ir.Ever) else (), judged(_FAILED), place)
        return (branch(equals(_VERDICT, _OPEN), (judging, *ticks), (), place),)

    def _horizon(self) -> int | None:
        timed = [query for query in (self.query, self.given) if query]
        if any(query.steps is None for query in timed):
            return None
        return max(count_of_steps(self.runtime, query) for query in timed)

    def _has(self, name: str, frames: Frames, test: Callable[[Value], object]) -> Array:
        return self.scope.tested(name, frames[name], test)

    def _stops(self, frames: Frames) -> Array:
        stops = self._has(ir.ENDING, frames, bool)
        arrived = self._holds(frames) if self._to_goal else np.zeros_like(stops)
        if not self.given:
            return stops | arrived
        held, failed = (self._has(_VERDICT, frames, verdict.__eq__) for verdict in (_HELD, _FAILED))
        return stops | failed | (arrived & held)

    def _holds(self, frames: Frames) -> Array:
        codes, values = self.seen(frames)
        return np.array(list(map(bool, values))).take(codes)

    def _where(self, test: Callable[[Frames], Array]) -> Array:
        found = np.zeros(self.graph.size, bool)
        found[self.between] = test(self.frames(np.flatnonzero(self.between)))
        return found

    def frames(self, states: Array) -> Frames:
        """Of states between steps."""
        return self.builder.frames(END, self.builder.members.take(states))

    def seen(self, frames: Frames, term: ir.Term | None = None) -> tuple[Array, list[Value]]:
        """The subject, or another term, in each frame: codes, and the values behind them."""
        term = term or self.query.look.subject
        if term not in self._flows:
            scope = Scope(
                self.runtime, {**self.scope.constants, **_captured(self.query)}, self.scope.dictionaries
            )
            name = temporary()
            self._flows[term] = Flow(
                scope, (ir.Let(name, term, self.query.look.place),), frozenset([name]), is_piece=True
            )
        flow = self._flows[term]
        (name,) = flow.sites[END].live
        dictionary = self.scope.dictionaries[name]
        return flow.through(started(frames, len(frames[ORIGIN])))[name], dictionary.decoded(
            np.arange(len(dictionary.values))
        )

    @cached_property
    def goals(self) -> Array:
        return self._where(self._holds) & self.alive

    @property
    def unexplored(self) -> Array:
        """The states that are followed no further only because the steps have run out."""
        unexplored = self.between & ~self.ended
        for block in self.graph.blocks:
            unexplored[block.states] = False
        return unexplored

    @cached_property
    def first_gains(self) -> Array:
        """The code of what the reward starts at, for each state of the start."""
        return self._first[cast(str, self.reward)]

    @cached_property
    def alive(self) -> Array:
        """Where the condition may hold."""
        if not self.given:
            return np.ones(self.graph.size, bool)
        alive = self.graph.reaching(self._held)
        if not alive.take(self.start.states).any():
            raise NeverHolds(self.given.look.place)
        return alive

    @cached_property
    def _held(self) -> Array:
        held = self._where(lambda frames: self._has(_VERDICT, frames, _HELD.__eq__))
        return self.graph.reaching(held) & ~self.graph.reaching(
            self.between & ~held, allowed=self.graph.by_row(~held)
        )

    @cached_property
    def likelihoods(self) -> Interval | None:
        """The chance that the condition holds from each state on, if there is a condition."""
        if not self.given:
            return None
        sure = self._held.astype(float)
        return Equations(
            self.graph, self.start, self._held | ~self.alive, Interval(sure, sure), True
        ).solved()

    @cached_property
    def likelihood(self) -> Figure:
        return self.start.mean(self.likelihoods) if self.likelihoods else Fraction(1)

    def weighed(self, values: Interval, states: Array | slice = slice(None)) -> Interval:
        """Each times the likelihood of its state."""
        both = self.likelihoods
        return values.times(Interval(both.low[states], both.high[states])) if both else values

    def gains(self, sign: int = 1) -> Interval:
        """The mean reward of each row."""
        graph = self.graph
        amounts = means(self.amounts, sign)
        gains = Interval(np.zeros(graph.rows), np.zeros(graph.rows))
        for block in graph.charged(graph.blocks):
            codes, chances = cast(Array, block.gains), block.chances
            each = self.weighed(Interval(*(side.take(codes) for side in amounts)), block.targets)
            for side, amount, outward in zip(gains, each, (-1, 1), strict=True):
                slack = abs(amount) * (graph.error * chances + UNDERFLOW) + UNDERFLOW * (amount != 0)
                side[block.rows] = block.per_row(np.add, amount * chances + outward * slack)
        return gains

    @cached_property
    def amounts(self) -> list[Value]:
        """The value of each code of a gain. The dictionary may hold others too, which count as 0."""
        dictionary = self.scope.dictionaries[cast(str, self.reward)]
        used = np.zeros(len(dictionary.values), bool)
        for codes in (self.first_gains, *(block.gains for block in self.graph.blocks)):
            used[codes] = True
        return [
            v if count else 0 for v, count in zip(dictionary.decoded(np.arange(len(used))), used, strict=True)
        ]

    def values(self, site: int, states: Array) -> list[dict[str, Value]]:
        """The live variables of some states of one site. An open-ended number is given by its bounds."""
        frames = self.builder.frames(site, self.builder.members.take(states))
        names = sorted(self.flow.sites[site].live)
        rows = self.scope.arguments(names, frames)
        return [
            {**self.scope.constants, **dict(zip(names, map(processes.described, row), strict=True))}
            for row in rows
        ]

    def why_not(self, hopeless: Array) -> str:
        """Why a goal, or the end, may never come: the first ending that is in the way, or else where it is lost."""
        if self.given:
            return "not where the condition holds"
        ends = hopeless & self.ended
        (values,) = self.values(END, np.flatnonzero(ends if ends.any() else hopeless & self.between)[:1])
        if ends.any():
            ending = self.process.endings[cast(int, values[ir.ENDING]) - 1]
            said = ending.text and self.runtime.said(
                ending.text, [values[name] for name in ending.text.names]
            )
            return cited(said or "it ends first", ending.place)
        say, states = self.runtime.model.say, self.process.declared.states
        shown = (state for state in states if state.name in values and state.name != self.reward)
        return "no roll gets there from " + (
            ", ".join(f"{s.title} {say(values[s.name])}" for s in shown) or "the start"
        )


def means(values: list[Value], sign: int = 1) -> Interval:
    """Floats on either side of each number, or of the mean of an open-ended one."""
    pairs = [tail_of(sign * cast(Rational, value)).mean_bounds for value in values]
    if any(end is None for pair in pairs for end in pair):
        raise Undecided
    if any(end and not 1 / _LARGEST < max(end, -end) < _LARGEST for pair in pairs for end in pair):
        raise OverBudget("these numbers are too large, or too small, for their digits to be proved")
    low, high = np.array(pairs, float).reshape(-1, 2).T
    return outwards(low, high, ROUNDING)


def _captured(query: Query | None) -> dict[str, Value]:
    return (
        {name: value for (name, _), value in zip(query.look.captured, query.captured, strict=True)}
        if query
        else {}
    )
