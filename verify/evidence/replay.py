"""Puts given inputs through the exact engine, following every roll and choice, and notes each fault."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from odds.chains.graph import Graph
from odds.core import ir
from odds.core.analysis import uses
from odds.core.expressions import listing
from odds.core.faults import Fault, NoValue
from odds.core.lowering import Program
from odds.core.operators import Function
from odds.core.questions import lowered
from odds.core.subjects import Subject
from odds.dice.exploding import GEOMETRIC
from odds.dice.pmf import Pmf, certain, lost
from odds.dice.unbounded import Undecided, seal
from odds.errors import OverBudget, Place, Refused, RulebookError
from odds.exact import processes
from odds.exact.engine import Engine
from odds.exact.induced_chain import resumed
from odds.exact.runtime import Frame, Query, Run
from odds.language import declarations as d
from odds.language.sites import Site
from odds.language.values import Value
from odds.limits import Meter
from verify.evidence.grids import Point

Wanted = Callable[[Site], bool]
DEPTHS = (1, 8, 64, GEOMETRIC)
_SITUATIONS = 20_000


class Lenient(Engine):
    """Follows the rules as they are written, in range or not."""

    def broken(self, fault: Fault) -> None:
        pass

    def value(self, routine: ir.Routine) -> Value:
        return self.function(routine)()


class _Claiming(Engine):
    """Knows the operator `claimed`, by which a step checks the claims of its process."""

    def strict(self) -> Engine:
        return self.bound(_Claiming, lambda: _Claiming(self.program, self.readings, self.meter, self.depth))

    def operator(self, name: str, place: Place) -> Function:
        return partial(self._claimed, place) if name == "claimed" else super().operator(name, place)

    def _claimed(self, place: Place, holds: bool, process: d.Process, *states: Frame) -> None:
        if not holds:
            titles = [state.title for state in process.states if not state.total]
            before, after = (
                ", ".join(
                    f"{title} {self.model.say(value)}" for title, value in zip(titles, state, strict=True)
                )
                for state in states
            )
            self.broken(Fault("broken-claim", place, f"one {process.unit} can lead from {before} to {after}"))


class _Auditor(_Claiming):
    """Notes each fault and goes on with the other rolls. Whatever needs all the rolls is left to a plain engine."""

    def __init__(self, program: Program, readings: Mapping[str, Value], meter: Meter, depth: int = 1) -> None:
        super().__init__(program, readings, meter, depth)
        self.found: dict[Site, Fault] = {}
        self.started: dict[Run, None] = {}
        self.idle: set[Place] = set()
        """The looks that need not be solved."""
        self.valueless = False
        """Whether a path was given up because something on it has no value."""
        self.plain = Lenient(program, readings, meter, depth)

    def broken(self, fault: Fault) -> None:
        self.found.setdefault(Site(fault.check, fault.place), fault)

    def stop(self, error: Fault | Refused) -> None:
        if isinstance(error, Fault):
            self.broken(error)

    def incomplete(self) -> None:
        pass

    def start(self, process: ir.Process, arguments: Frame) -> Run:
        self.started[run := super().start(process, arguments)] = None
        return run

    def look(self, query: Query) -> Pmf[Value]:
        if query.look.place in self.idle:
            return certain(0)
        if isinstance(query.look, ir.With):
            self.started[replace(query.run, origin=query)] = None
        with self._if_any():
            return self.plain.look(query)

    def _worked_out(self, routine: ir.Routine, arguments: Value) -> Pmf[Value]:
        with self._if_any():
            return super()._worked_out(routine, arguments)

    @contextmanager
    def _if_any(self) -> Iterator[None]:
        try:
            yield
        except Fault:
            raise
        except RulebookError as error:
            self.valueless = True
            raise Refused(error.message) from None

    def _value(self, routine: ir.Routine, arguments: Frame) -> Value:
        try:
            return super()._value(routine, arguments)
        except Undecided:  # its one path may have been dropped, which must stop its caller too
            with self._if_any():
                return self.plain.function(routine)(*arguments)

    def measurer(self, kind: str, routine: ir.Routine) -> Function:
        """A roll that is refused or has no answer takes the whole measure with it, and does not merely bound it."""
        own, plain = super().measurer(kind, routine), self.plain.measurer(kind, routine)

        def measured(*arguments: Value) -> Value:
            undecided, value = self.undecided, own(*arguments)
            if seal(value) is value:
                return value
            bounded, self.undecided = self.undecided, undecided
            with self._if_any():
                value = plain(*arguments)
            self.undecided = bounded
            return value

        return measured


def _checking(process: ir.Process) -> tuple[ir.Process, ir.Routine]:
    """The process with its ranges and claims checked at the end of each step; and the ranges, for its start."""
    place, names = (
        process.declared.place,
        [name for name in process.state_names if name not in process.totals],
    )
    held = [state.held for state in process.states if state.held and state.declared.name in names]
    earlier = [ir.Let(f"previous {name}", ir.Var(name), place) for name in names if process.claims]
    states = [listing(place, *(ir.Var(f"{when}{name}") for name in names)) for when in ("previous ", "")]
    checks: list[ir.Op] = [ir.Let("#held", listing(place, *held), place)]
    for claim in process.claims:
        call = ir.Call(claim, tuple(map(ir.Var, claim.parameters)), claim.place)
        verdict = ir.Apply("claimed", (ir.Var("#holds"), ir.Const(process.declared), *states), claim.place)
        checks += [
            (ir.Draw if claim.rolls else ir.Let)("#holds", call, place),
            ir.Let("#claimed", verdict, place),
        ]
    at_start = ir.Routine(
        tuple(sorted(uses(*held))), (checks[0], ir.Return(ir.Const(0), place)), False, place
    )
    return replace(process, step=(*earlier, *process.step, *checks)), at_start


class Audit:
    """Replays one subject, until it meets a `wanted` fault.

    It remembers what rules gave from one replay to the next, and starts afresh once it has met such a fault.
    """

    def __init__(
        self,
        subject: Subject,
        readings: Mapping[str, Value],
        meter: Meter,
        wanted: Wanted = lambda site: False,
    ) -> None:
        self._subject, self._readings, self._meter, self._wanted = subject, readings, meter, wanted
        self._engines = self._auditors()
        self._was_blocked = self._stopped_short = False
        self.complete = True
        """Whether the last replay followed everything."""
        self.gave: Pmf[Value] = Pmf({}, 1)

    def _auditors(self) -> list[_Auditor]:
        engines = [_Auditor(self._subject.program, self._readings, self._meter, depth) for depth in DEPTHS]
        for engine in engines:
            engine.idle = self._subject.idle_looks
        return engines

    def _met(self) -> Iterator[Site]:
        return (site for engine in self._engines for site in engine.found)

    @property
    def blocked(self) -> bool:
        """Whether some replay has run into a gap or an overlap."""
        return self._was_blocked or any(site.has_no_answer for site in self._met())

    @property
    def valueless(self) -> bool:
        """Whether some replay needed a figure that does not exist."""
        return any(engine.valueless for engine in self._engines)

    def faults(self, inputs: Point, verdict_only: bool = False) -> dict[Site, Fault]:
        """`verdict_only` is content once every roll has given a result, even if only from bounds on a chance."""
        if any(map(self._wanted, self._met())):  # or it would be put down to these inputs too
            self._was_blocked, self._engines = self.blocked, self._auditors()
        for engine in self._engines:
            self.complete = True
            self._follow(engine, inputs)
            found = {site: fault for site, fault in engine.found.items() if self._wanted(site)}
            if found or not engine.undecided:
                return found
            if verdict_only and (lost(self.gave) == 0 or self.blocked):
                self.complete = self.complete and lost(self.gave) == 0
                return {}
        self.complete = False
        return {}

    def runs(self, inputs: Point) -> list[Run]:
        """The processes that these inputs start."""
        self._engines[0].run(self._subject.routine, inputs)
        return list(self._engines[0].started)

    def _follow(self, engine: _Auditor, inputs: Point) -> None:
        for one in (engine, engine.plain):
            one.forget_processes()
        engine.started.clear()
        declared, self.gave = self._subject.declared, Pmf({}, 1)
        try:
            with suppress(Refused):
                self.gave = engine.run(self._subject.routine, inputs)
            # One result that has no value does not keep the others from being worked out.
            if engine.valueless and isinstance(declared, d.Question):
                for result in lowered(engine.program, declared).results:
                    with suppress(Refused):
                        engine.run(result.routine, inputs)
        except OverBudget:
            # A process may be too large to solve because of a fault that lies near its start.
            self.complete = False
            engine.meter.restart()
        if isinstance(declared, d.Claim) and False in self.gave.weights:
            engine.broken(Fault("broken-claim", declared.place, ""))
        valueless, engine.valueless = engine.valueless, False
        for run in list(engine.started):
            try:
                self._explore(engine, run)
            except (Fault, Refused) as error:
                engine.stop(error)
            except Undecided:
                engine.undecided = True
            except NoValue:
                continue  # it never gets to where it would go on from
            except (OverBudget, RulebookError):
                self.complete = False
        # A step stops here at a line with no value, but goes on for a result that does not need that line.
        self._stopped_short |= engine.valueless
        self.complete &= not (self._stopped_short and engine.started)
        engine.valueless |= valueless

    def _explore(self, engine: _Auditor, run: Run) -> None:
        """Takes every step, nearest the start first."""
        process, at_start = engine.compiled((_checking, run.process), partial(_checking, run.process))
        names, constants, seen = process.state_names, processes.fixed(engine, run), 0
        states = resumed(engine.plain, run, names) if run.origin else processes.first_states(engine, run)

        def held(state: Frame) -> Value:
            values = constants | dict(zip(names, state, strict=True))
            return engine.function(at_start)(*(values[name] for name in at_start.parameters))

        def far_enough(number: int) -> bool:
            nonlocal seen
            seen += not stepper.choice_at(number)
            self.complete &= seen <= _SITUATIONS
            return seen > _SITUATIONS or any(map(self._wanted, engine.found))

        engine.mapped(states, held)
        needs = processes.Slice(frozenset(names) - process.totals, whole=True)
        stepper = processes.stepper_for(engine, replace(run, process=process), needs)
        Graph(stepper, stepper.opening(constants, names, states), far_enough)
