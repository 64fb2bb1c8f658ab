"""The exact engine: routines as functions that remember their results.

Chains and pools are imported on first use, so that a plain roll starts quickly and needs no flint.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Self, cast

from odds.core import ir, passes
from odds.core.analysis import (
    NONE,
    Names,
    contains,
    is_straight,
    live_before,
    operations,
    walk,
    walk_calls,
    with_results,
)
from odds.core.decks import drawn_decks, is_only_drawn
from odds.core.expressions import listing
from odds.core.faults import NeverHolds
from odds.core.operators import Function
from odds.core.slicing import sliced
from odds.dice.costs import WEIGH_EVERY, averaging, weigh
from odds.dice.pmf import Memo, Pmf, bounds_of, certain, gather
from odds.dice.unbounded import Tail, Undecided, seal, unseal
from odds.exact.codegen import Module
from odds.exact.flowgraph import ENDED, REJECTED, RETURNED, BasicBlock, FlowGraph
from odds.exact.machine import Exits, Frames, Machine
from odds.exact.runtime import Frame, OpenCall, Query, Roller, Run, Runtime
from odds.language.values import Value
from odds.limits import Meter

_HELD = "#held"
_UNKNOWN = object()


def _solve_loop(machine: Machine, block: BasicBlock, frames: Frames) -> Exits:
    from odds.exact.stepper import solve_loop

    return solve_loop(machine, block, frames)


def _looks(routine: ir.Routine) -> bool:
    return any(isinstance(node, ir.Query) for node in walk_calls(*routine.body))


def _tested(routine: ir.Routine) -> Names:
    """The parameters that bear on its conditions."""
    if not any(isinstance(op, ir.Observe) for op in operations(routine.body)):
        return NONE
    return live_before(
        sliced(with_results(routine.body, lambda _: ir.Const(None)), NONE, refusals=False), NONE
    )


def _deck_of(routine: ir.Routine) -> str | None:
    """A parameter that the routine only draws from, if it has no condition, whose chance would depend on that."""
    decks = (deck for deck in drawn_decks(routine.body) if deck in routine.parameters)
    found = next((deck for deck in decks if is_only_drawn(deck, routine.body, directly=True)), None)
    return None if found is None or contains(ir.Observe, *routine.body) else found


class Engine(Runtime):
    last_query: Query | None = None
    solving: tuple[Engine, Query] | None = None
    """The latest query that it, or a fresh one made from it, has set about."""
    _first: Engine | None = None

    def fresh(self, depth: int | None = None) -> Self:
        engine = super().fresh(depth)
        engine._first = self._first or self
        return engine

    def run(self, routine: ir.Routine, values: Mapping[str, Value] | None = None) -> Pmf[Value]:
        """What a routine gives, worked out afresh. `values` has its arguments by name."""
        return self._worked_out(routine, tuple((values or {})[name] for name in routine.parameters))

    def forget_chains(self) -> None:
        """Frees their memory. Best play stays, so that every result follows one plan."""
        for key in [
            key for key in self.processes if cast(Frame, key if type(key) is tuple else [key])[0] != "solved"
        ]:
            del self.processes[key]

    def forget_processes(self) -> None:
        self.processes.clear()
        self.notes.clear()
        if self.drops_paths:
            self.whole.forget_processes()

    @property
    def whole(self) -> Engine:
        """For work that needs every path: this engine, or a twin of it if its observer drops paths."""
        if not self.drops_paths:
            return self
        twin = partial(Engine, self.program, self.readings, self.meter, self.depth, self.observer.whole)
        return self.bound("whole", twin)

    def strict(self) -> Runtime:
        def sibling() -> Engine:
            engine = Engine(self.program, self.readings, self.meter, self.depth)
            engine.consulted, engine.rows_read, engine.notes = self.consulted, self.rows_read, self.notes
            return engine

        return self.bound("strict", sibling)

    def function(self, routine: ir.Routine) -> Function:
        return self.bound(("function", routine), lambda: self._remembering(routine, rolls=False))

    def roller(self, routine: ir.Routine) -> Roller:
        if routine.rolls:
            return cast(
                Roller, self.bound(("roller", routine), lambda: self._remembering(routine, rolls=True))
            )
        function = self.function(routine)

        def sure(*arguments: Value) -> Pmf[Value]:
            if seal(arguments) is not arguments:
                raise OpenCall(routine, arguments)
            return certain(seal(function(*arguments)))

        return sure

    def _remembering(self, routine: ir.Routine, rolls: bool) -> Function:
        if not routine.declared and self.compiled(("looks", routine), lambda: _looks(routine)):
            return cast(
                Function, partial(self._afresh, routine, rolls)
            )  # what a look finds is kept elsewhere
        results: Memo[tuple[object, ...], Value | Pmf[Value]] = Memo()
        cost = self.compiled(("cost", routine), lambda: 6 + sum(1 for _ in walk(*routine.body)) // 32)
        find, meter, calls = results.get, self.meter, 0
        # Python takes yes for 1, and a parameter with no range may be given either.
        any_kind = routine.declared and not all(parameter.domain for parameter in routine.declared.parameters)

        work = self._working_out(routine) if rolls else partial(self._value, routine)

        def call(*arguments: Value) -> Value | Pmf[Value]:
            nonlocal calls
            key = (*arguments, *map(type, arguments)) if any_kind else arguments
            try:
                if (known := find(key, _UNKNOWN)) is not _UNKNOWN:
                    return known  # type: ignore[return-value]
            except Undecided:
                if rolls:
                    raise OpenCall(routine, arguments) from None
                return self._value(routine, arguments)
            self.results.setdefault(routine, results)
            meter.spend(cost)
            if not (calls := calls + 1) % WEIGH_EVERY:
                weigh(arguments, WEIGH_EVERY, meter)
            return results.keep(key, work(arguments))

        return cast(Function, call if routine.parameters else cache(call))

    def _working_out(self, routine: ir.Routine) -> Callable[[Frame], Pmf[Value]]:
        plain = partial(self._worked_out, routine)
        if (deck := self.compiled(("deck", routine), lambda: _deck_of(routine))) is None:
            return plain
        from odds.exact.reweighting import Reweighter

        def leaving() -> ir.Routine:
            body = (*routine.body, ir.Return(ir.Const(None), routine.place))
            body = with_results(body, lambda value: listing(routine.place, value, ir.Var(deck)))
            return ir.Routine(routine.parameters, body, True, routine.place)

        def with_rest(arguments: Frame, steps: int) -> Pmf[Value]:
            meter = Meter(replace(self.meter.limits, work=min(steps, self.meter.left // 2)))
            try:
                engine = Engine(self.program, self.readings, meter, self.depth)
                return engine._worked_out(self.compiled(("leaving", routine), leaving), arguments)
            finally:
                self.meter.spend(min(meter.spent, meter.limits.work))

        return Reweighter(routine.parameters.index(deck), plain, with_rest, self.meter)

    def _afresh(self, routine: ir.Routine, rolls: bool, *arguments: Value) -> Value | Pmf[Value]:
        if rolls and seal(arguments) is not arguments:
            raise OpenCall(routine, arguments)
        return (self._worked_out if rolls else self._value)(routine, arguments)

    def _value(self, routine: ir.Routine, arguments: Frame) -> Value:
        if straight := self.bound(("straight", routine), lambda: self._straight(routine)):
            return straight(*arguments)
        loose = seal(arguments, loosely=True)
        plain, open_ = self._worked_out(routine, loose).parts
        if len(plain) == 1 and not open_:
            return next(iter(plain))
        if len(open_) == 1 and loose is arguments and not plain:
            return unseal(next(iter(open_)))
        if self.drops_paths:  # its one path may have been dropped, which must stop its caller too
            return self.whole.function(routine)(*arguments)
        raise Undecided

    def _straight(self, routine: ir.Routine) -> Function | None:
        def compiled() -> tuple[Module, str] | None:
            if not all(map(is_straight, routine.body)):
                return None
            module = Module(routine.place)
            return module, module.define(map(module.variable, routine.parameters), module.block(routine.body))

        found = self.compiled(("straight", routine), compiled)
        return found[0].bound(self)[found[1]] if found else None

    def _worked_out(self, routine: ir.Routine, arguments: Value) -> Pmf[Value]:
        machine = self.bound(("machine", routine), lambda: self._machine(routine))
        exits = machine.follow(machine.graph.entry, arguments, ENDED)
        given = exits.get(RETURNED) or Pmf({}, 1)
        if REJECTED not in exits:
            return given.reduced()
        wrapped: Pmf[Value] = given.map(lambda value: (value,))
        both = gather([wrapped, exits[REJECTED]])
        rejected = both.weights.pop(())
        if rejected == both.total:
            (first, *_) = (op for op in walk(*routine.body) if isinstance(op, ir.Observe))
            raise NeverHolds(first.place)
        return both.map(lambda value: cast(Frame, value)[0]).without(rejected).reduced()

    def _machine(self, routine: ir.Routine) -> Machine:
        def compiled() -> FlowGraph:
            body = passes.optimised((*routine.body, ir.Return(ir.Const(None), routine.place)), NONE)
            return FlowGraph(body, routine.parameters, (), routine.place)

        return Machine(self, self.compiled(("graph", routine), compiled), _solve_loop)

    def roller_holding(self, routine: ir.Routine, arguments: Frame, held: Value) -> Pmf[Value]:
        def holding() -> ir.Routine:
            body = with_results(routine.body, lambda value: listing(routine.place, ir.Var(_HELD), value))
            return ir.Routine((_HELD, *routine.parameters), body, True, routine.place)

        tested = self.compiled(("tested", routine), lambda: _tested(routine))
        if any(
            seal(parameter) is not parameter
            for name, parameter in zip(routine.parameters, arguments, strict=True)
            if name in tested
        ):
            raise Undecided  # the condition would be weighed over the caller's unknowns too
        return self._worked_out(self.compiled(("holding", routine), holding), seal((held, *arguments)))

    def measurer(self, kind: str, routine: ir.Routine) -> Function:
        return partial(self._measured, kind, routine, Memo())

    def _measured(
        self, kind: str, routine: ir.Routine, known: Memo[Frame, Value], *arguments: Value
    ) -> Value:
        """One that open-ended rolls leave open is known by its bounds."""
        loose = seal(arguments, loosely=True)
        if loose is arguments and arguments in known:
            return known[arguments]
        pmf = self.roller(routine)(*arguments) if loose is arguments else self._worked_out(routine, loose)
        if loose is not arguments and pmf.parts[1]:
            raise Undecided
        averaging(pmf.weights, self.meter)
        bounds = self._summary(kind, pmf)
        if bounds.mean is None and self.drops_paths:  # a dropped path takes the whole measure with it
            self.whole.measurer(kind, routine)(*arguments)
        result = bounds.drawn() if bounds.mean is None else bounds.mean
        return known.keep(arguments, result) if loose is arguments else result

    def _summary(self, kind: str, pmf: Pmf[Value]) -> Tail:
        bounds = bounds_of(kind, pmf)
        self.undecided |= bounds.mean is None
        return bounds

    def revealer(self, op: ir.Reveal) -> Roller:
        from odds.exact.pools.revealing import Revealer

        return Revealer(self, op)

    def start(self, process: ir.Process, arguments: Frame) -> Run:
        """Its set-up runs now, so that it refuses what it must even if nobody looks."""
        from odds.exact.processes import fixed

        fixed(self, run := Run(process, arguments))
        self.observer.started(run)
        return run

    def solve(self, query: Query) -> Pmf[Value]:
        from odds.exact.queries import look_at

        return look_at(self, query)

    def why_not(self, query: Query) -> str:
        """Why the goal of a wait may never come."""
        from odds.exact.queries import why_not

        return why_not(self, query)

    def look(self, query: Query) -> Pmf[Value]:
        (self._first or self).solving = self, query
        result = self.observer.asked(query, partial(self.whole.solve, query))
        if not query.look.aim and not isinstance(query.look, ir.FromWhen | ir.With):
            self.last_query = query
        return result
