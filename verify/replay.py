"""Puts given inputs through the exact engine, following every roll and choice, and notes each fault."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from odds.chains.engine import ChainEngine
from odds.chains.runs import stepper_for
from odds.chains.steps import Decision, Stepper
from odds.errors import OverBudget, Refused, RulebookError
from odds.exact.engine import Run
from odds.exact.expressions import Look
from odds.exact.faults import Fault
from odds.exact.measures import lost
from odds.exact.spread import Spread
from odds.language import declarations as d
from odds.language import syntax as s
from odds.limits import Meter
from verify.grids import Point
from verify.inspection import Inspection
from verify.sites import Site, can_fail
from verify.subjects import Subject

Wanted = Callable[[Site], bool]
_SITUATIONS = 20_000
DEPTHS = (1, 8, 64)


class _Auditor(ChainEngine):
    """Keeps the processes that it starts. Their odds are left to an ordinary engine."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.started: dict[Run, None] = {}
        self._ordinary = ChainEngine(self.model, self.readings, self.meter, depth=self.depth)

    def found(self) -> dict[Site, Fault]:
        return {Site(check, node.place): fault for (check, node), fault in self.faults.items()}

    def start(self, process: d.Process, arguments: tuple[Any, ...]) -> Run:
        run = super().start(process, arguments)
        self.started[run] = None
        return run

    def look(self, look: Look, measure: str | None) -> Any:
        try:
            return self._ordinary.look(look, measure)
        except Fault:
            raise
        except RulebookError as error:
            raise Refused(error.message) from None


class Audit:
    """Replays one subject, until it meets a `wanted` fault.

    It remembers what rules gave, so a fault is noted only at the first inputs that show it.
    """

    def __init__(
        self, inspection: Inspection, subject: Subject, meter: Meter, wanted: Wanted = lambda site: False
    ) -> None:
        self._subject, self._model, self._wanted = subject, inspection.model, wanted
        self._engines = [
            _Auditor(self._model, inspection.readings, meter, auditing=True, depth=depth) for depth in DEPTHS
        ]
        self._lines = tuple(map(self._without_idle_looks, subject.body))
        self._explodes = self._model.explodes(*self._lines)
        self._processes: dict[d.Process, d.Process] = {}
        self.complete = True
        """Whether the last replay followed everything."""
        self.gave = Spread({}, 1)

    @property
    def blocked(self) -> bool:
        """Whether some replay has run into a gap or an overlap."""
        return any(site.has_no_answer for engine in self._engines for site in engine.found())

    def _without_idle_looks(self, node: Any) -> Any:
        """Solving a process is costly, and a result that is only shown can bring no fault of its own."""
        if isinstance(node, s.Assign) and node.name.startswith("result "):
            value = node.value.subject if isinstance(node.value, s.Measure) else node.value
            if isinstance(value, s.Query) and not can_fail(self._model, value):
                return replace(node, value=s.Literal(node.place, 0))
        return s.rebuilt(node, self._without_idle_looks) if isinstance(node, s.If | s.Cases | s.Arm) else node

    def faults(self, inputs: Point, verdict_only: bool = False) -> dict[Site, Fault]:
        """`verdict_only` is content once every roll has given a result, even if only from bounds on a chance."""
        for engine in self._engines:
            self.complete = True
            self._follow(engine, inputs)
            found = {site: fault for site, fault in engine.found().items() if self._wanted(site)}
            if found or not (engine.undecided and (self._explodes or engine.cut_short)):
                return found
            if verdict_only and (lost(self.gave) == 0 or self.blocked):
                self.complete = self.complete and lost(self.gave) == 0
                return {}
        self.complete = False
        return {}

    def runs(self, inputs: Point) -> list[Run]:
        """The processes that these inputs start."""
        self._engines[0].run(self._lines, inputs)
        return list(self._engines[0].started)

    def _follow(self, engine: _Auditor, inputs: Point) -> None:
        engine.forget_processes()
        engine.started.clear()
        declared, self.gave = self._subject.declared, Spread({}, 1)
        try:
            self.gave = engine.run(self._lines, inputs)
        except OverBudget:
            # A process may be too large to solve because of a fault that lies near its start.
            self.complete = False
            engine.meter.restart()
        if isinstance(declared, d.Claim) and False in self.gave.weights:
            engine.drop(Fault("broken-claim", declared, ""))
        try:
            for run in list(engine.started):
                self._explore(engine, run)
        except OverBudget:
            self.complete = False

    def _explore(self, engine: _Auditor, run: Run) -> None:
        if run.process not in self._processes:
            self._processes[run.process] = _without_totals(run.process)
        process = self._processes[run.process]
        states = [state for state in process.states if not state.total]
        stepper = stepper_for(
            engine, run._replace(process=process), frozenset(state.name for state in states)
        )
        program = stepper.setup.program
        holders = [
            (state.name, program.range_holder(state.domain, state)) for state in states if state.domain
        ]
        for fixed in stepper.setup.prepared(run.arguments).weights:
            constants = {name: fixed[slot] for name, slot in program.slots.items()}
            for number, onward in self._steps(stepper, run):
                if engine.faults and any(map(self._wanted, engine.found())):
                    return
                now = stepper.describe(number)
                for name, hold in holders:
                    hold(now[name], fixed)
                earlier = {f"previous {state.name}": now[state.name] for state in states}
                for claim, to in ((claim, to) for claim in process.claims for to in onward):
                    later = {state.name: stepper.describe(to)[state.name] for state in states}
                    if False in engine.run(claim.body, constants | later | earlier).weights:
                        step = f"one {process.unit} can lead from {stepper.in_words(number)} to {stepper.in_words(to)}"
                        engine.drop(Fault("broken-claim", claim, step))

    def _steps(self, stepper: Stepper, run: Run) -> Iterator[tuple[int, list[int]]]:
        """Each state, nearest the start first, with the states that one whole step can lead to."""
        waiting = list(stepper.start(run.arguments).weights)
        seen = set(waiting)
        for count, number in enumerate(waiting):
            if count == _SITUATIONS:
                self.complete = False
                return
            yield number, []
            onward, pending = {}, [number]
            for source in pending:
                for to in self._moves(stepper, source):
                    if to not in onward:
                        onward[to] = isinstance(stepper.situations[to], Decision)
                        pending += [to] * onward[to]
            states = [to for to, deciding in onward.items() if not deciding]
            yield from [(number, states)] * bool(stepper.process.claims)
            waiting += [to for to in states if to not in seen]
            seen.update(states)

    @staticmethod
    def _moves(stepper: Stepper, number: int) -> list[int]:
        try:
            return [to for move in stepper.moves(number) for to in move.to.weights]
        except stepper.engine.droppable as error:
            stepper.engine.drop(error)
            return []


def _without_totals(process: d.Process) -> d.Process:
    """What is added to a total is still worked out, but no longer kept, which would make the states endless."""
    totals = {state.name for state in process.states if state.total}

    def changed(node: Any) -> Any:
        if isinstance(node, s.Assign) and node.name in totals:
            return s.Assign(node.place, f"added to {node.name}", node.value.operands[1])  # type: ignore[attr-defined]
        return s.rebuilt(node, changed) if isinstance(node, s.Line | s.Arm) else node

    return replace(process, step=tuple(map(changed, process.step)))
