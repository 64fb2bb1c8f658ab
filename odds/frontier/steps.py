"""The start and the step of a process as flows: cut down to a query, under its plan and beside its condition."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import cast

import numpy as np

from odds.core import ir, passes
from odds.core.analysis import definitions, uses
from odds.core.expressions import branch, temporary
from odds.exact import processes
from odds.exact.induced_chain import Wanted, count_of_steps, no_aim
from odds.exact.processes import POLICY, Policy
from odds.exact.runtime import Query, Runtime, remembered
from odds.frontier.columns import ORIGIN, Array, Dictionary, Frames, started
from odds.frontier.flow import END, Flow
from odds.frontier.tables import Planner, Scope
from odds.language.values import Value

_VERDICT, _CLOCK = "#verdict", "#clock"
_OPEN, _HELD, _FAILED = range(3)


class Steps:
    """`opening` gives the first frames of the states with these names."""

    def __init__(
        self,
        runtime: Runtime,
        query: Query,
        wanted: Wanted,
        policy: Policy | Planner | None,
        opening: Callable[[Scope, tuple[str, ...]], Frames],
    ) -> None:
        self.runtime, self.query, self.given, process = runtime, query, wanted.given(query), query.run.process
        needs = wanted.slice(query, policy.keys if policy else None, vanishing=True)
        key, step, live, earned, seen = processes.sliced_step(runtime, query.run, needs)
        self.reward, self.process, verdict = earned[0] if earned else None, process, self._verdict()
        fixed = processes.fixed(runtime, query.run)
        constants = {n: v for n, v in fixed.items() if n not in definitions(*step).union(process.state_names)}
        constants |= {POLICY: cast(Value, policy), **_captured(self.given)}
        live |= definitions(*verdict) & {_VERDICT, _CLOCK}

        def flow() -> Flow:
            dictionaries = runtime.bound(
                (Dictionary, process.declared), lambda: defaultdict[str, Dictionary](Dictionary)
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
        self.first, self._to_goal, self._flows = settled, seeks_a_goal(query), dict[Hashable, Flow]()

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

    @property
    def horizon(self) -> int | None:
        timed = [query for query in (self.query, self.given) if query]
        if any(query.steps is None for query in timed):
            return None
        return max(count_of_steps(self.runtime, query) for query in timed)

    def has(self, name: str, frames: Frames, test: Callable[[Value], object]) -> Array:
        return self.scope.tested(name, frames[name], test)

    def stops(self, frames: Frames) -> Array:
        stops = self.has(ir.ENDING, frames, bool)
        arrived = self.holds(frames) if self._to_goal else np.zeros_like(stops)
        if not self.given:
            return stops | arrived
        return stops | self.has(_VERDICT, frames, _FAILED.__eq__) | (arrived & self.has_held(frames))

    def has_held(self, frames: Frames) -> Array:
        return self.has(_VERDICT, frames, _HELD.__eq__)

    def holds(self, frames: Frames) -> Array:
        codes, values = self.seen(frames)
        return np.array(list(map(bool, values))).take(codes)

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


def seeks_a_goal(query: Query) -> bool:
    """Whether the states where its subject holds are followed no further."""
    return isinstance(query.look, ir.Wait | ir.Ever | ir.FromWhen)


def _captured(query: Query | None) -> dict[str, Value]:
    return (
        {name: value for (name, _), value in zip(query.look.captured, query.captured, strict=True)}
        if query
        else {}
    )
