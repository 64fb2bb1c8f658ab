"""Puts one case through the exact engine, following every roll and choice, and notes each fault."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count
from typing import NamedTuple

from odds.answers.options import split_settings
from odds.chains.graph import Graph
from odds.core import ir
from odds.core.analysis import operations, uses
from odds.core.expressions import listing
from odds.core.faults import Fault, NoValue
from odds.core.subjects import Subject, nodes_behind
from odds.dice.pmf import Pmf, certain
from odds.dice.unbounded import Undecided
from odds.errors import OddsError, Place, Refused
from odds.exact import processes
from odds.exact.engine import Engine
from odds.exact.induced_chain import resumed
from odds.exact.observer import Stop
from odds.exact.runtime import FAILURES, Frame, Query, Run
from odds.language.sites import Site
from odds.language.values import Value
from odds.limits import Meter
from odds.sampling.steering import Steered, Step
from verify.evidence.grids import Point
from verify.evidence.replay import Dropping, Incomplete, Replay
from verify.evidence.sites import can_stall, sites_in

_SITUATIONS = 20_000
_PLAYS = 60
_SHORTENING = 15_000
"""Once a trace has met the fault: the least effort that goes into finding a shorter one."""


class Met(NamedTuple):
    fault: Fault
    story: tuple[str, ...] = ()


@dataclass
class _Heard:
    """What one case came to."""

    faults: dict[Site, Met] = field(default_factory=dict)
    runs: dict[Run, None] = field(default_factory=dict)
    complete: bool = True
    cut_short: bool = False
    """Whether it stopped at the fault that was sought, so that others may lie beyond."""


@dataclass
class _Listener(Dropping):
    """Notes each fault and each run."""

    audit: Audit
    in_step: bool

    def broken(self, fault: Fault) -> None:
        if self.audit.ranges:
            self.note(fault)

    def note(self, error: Stop) -> None:
        if self.in_step and isinstance(error, NoValue) and error.place:
            help = "give that situation a rule of its own, or end the process before it"
            error = Fault("gap", error.place, "a step cannot be played: " + error.message, help)
        if isinstance(error, Fault):
            self.audit.heard.faults.setdefault(Site(error.check, error.place), Met(error))

    def started(self, run: Run) -> None:
        self.audit.heard.runs[run] = None

    def asked(self, query: Query, solve: Callable[[], Pmf[Value]]) -> Pmf[Value]:
        if isinstance(query.look, ir.With):
            self.started(replace(query.run, origin=query))
        return certain(0) if self.audit.is_idle(query) else solve()


class Audit:
    """The faults of one subject, a case at a time. What a case came to serves each site that is asked about later.

    Without `ranges`, only what stops a question counts. With `only`, no other site will be asked about.
    """

    def __init__(
        self,
        subject: Subject,
        readings: Mapping[str, Value],
        meter: Meter,
        ranges: bool = True,
        only: Site | None = None,
    ) -> None:
        self._subject, self._readings, self.meter, self.ranges = subject, readings, meter, ranges
        self.heard = _Heard()
        self._outer, self._inner = _Listener(self, in_step=False), _Listener(self, in_step=True)
        self._replays: dict[tuple[Value, ...], tuple[Replay, Replay]] = {}
        self._examined: dict[frozenset[tuple[str, Value]], _Heard] = {}
        self._traced: dict[frozenset[tuple[str, Value]], _Heard] = {}
        self._only, self._asked = only, dict[Site, None]()

    @cached_property
    def _slices(self) -> list[ir.Routine]:
        """What the engine runs to answer a question, less the results in which nothing can fail."""
        subject, program = self._subject, self._subject.program

        def sites_behind(*lines: ir.Op) -> set[Site]:
            return set(sites_in(program, nodes_behind(program, *lines)))

        sites = {routine: sites_behind(*routine.body) for routine in subject.slices}
        # The whole routine is run only for the lines that no result needs, though a result may call the same rule.
        needed = {
            op.place for part in (subject.guard, *subject.slices) if part for op in operations(part.body)
        }
        spare = (op for op in operations(subject.routine.body) if op.place not in needed)
        unmet = sites_behind(*subject.routine.body).difference(*sites.values())
        sites[subject.routine] = unmet | sites_behind(*spare)
        return [routine for routine, own in sites.items() if (self._only in own if self._only else own)]

    @cached_property
    def _risky(self) -> set[Place]:
        """The queries in which something can fail."""
        program, queries = (
            self._subject.program,
            [node for node in self._subject.nodes if isinstance(node, ir.Query)],
        )
        parts = {query.place: filter(None, (query.subject, query.given)) for query in queries}
        return {place for place, own in parts.items() if sites_in(program, nodes_behind(program, *own))}

    def _is_risky(self, query: Query | None) -> bool:
        """Its aim and its origin are solved with it."""
        if query is None:
            return False
        is_count = query.steps is None or (type(query.steps) is int and query.steps >= 0)
        behind = query.run.aim, query.run.origin
        return not is_count or query.look.place in self._risky or any(map(self._is_risky, behind))

    def is_idle(self, query: Query) -> bool:
        """Whether it is only shown, and solving it could bring no fault that the steps themselves do not."""
        look, aim = query.look, query.run.aim
        if look.place not in self._subject.shown_queries or self._is_risky(query):
            return False
        choices = [op for op in operations(query.run.process.step) if isinstance(op, ir.Choose)]
        if aim is None:
            return isinstance(look, ir.Highest | ir.Lowest) or not (choices or isinstance(look, ir.PlanOf))
        if choices and query.run.origin and not query.run.origin.run.aim:
            return False
        return not (
            can_stall(aim.look, bool(query.run.process.secrets)) and any(op.against for op in choices)
        )

    def examine(self, point: Point, site: Site) -> Met | None:
        heard = self._remembered(self._examined, point, site, self._follow)
        if site not in heard.faults and not heard.complete:
            raise Incomplete
        return heard.faults.get(site)

    def trace(self, point: Point, site: Site, effort: int) -> Met | None:
        return self._remembered(self._traced, point, site, partial(self._play, effort)).faults.get(site)

    def cases_meeting(self, site: Site) -> list[Point]:
        heard_of = (*self._examined.items(), *self._traced.items())
        return [dict(sorted(case)) for case, heard in heard_of if site in heard.faults]

    def _remembered(
        self,
        known: dict[frozenset[tuple[str, Value]], _Heard],
        point: Point,
        site: Site,
        work: Callable[[Point, Site], None],
    ) -> _Heard:
        """Sites are asked about one after another, so a fault at an earlier one need not be heard again."""
        self._asked[site] = None
        heard = known.get(key := frozenset(point.items()))
        if heard is None or (heard.cut_short and site not in heard.faults):
            known[key] = self.heard = heard = _Heard()
            self.meter.restart()
            work(point, site)
            if site in heard.faults or (not self._only and heard.faults.keys() - self._asked.keys()):
                self._replays.clear()  # or a remembered result would hide it from the next case
        return heard

    # Every roll and choice

    def _follow(self, point: Point, site: Site) -> None:
        (inputs, settings), heard = split_settings(point), self.heard
        if (key := tuple(settings.values())) not in self._replays:
            made = partial(Replay, self._subject.program, {**self._readings, **settings}, self.meter)
            self._replays[key] = made(self._outer), made(self._inner)
        outer, inner = self._replays[key]

        def follow(replay: Replay, work: Callable[[Engine], None]) -> None:
            try:
                replay(work, lambda _: site in heard.faults)
            except (Incomplete, OddsError):
                # A process may be too large to solve because of a fault that lies near its start.
                heard.complete = False
                self.meter.restart()

        follow(outer, partial(self._answer, inputs))
        for run in list(heard.runs):
            follow(inner, partial(self._explore, run, site))

    def _answer(self, inputs: Point, engine: Engine) -> None:
        """As a question is answered: whatever can refuse the inputs, and then each result by itself."""

        def follow(routine: ir.Routine) -> bool:
            """Whether some roll gets through."""
            try:
                return bool(engine.run(routine, inputs).weights)
            except FAILURES as error:
                self._outer.note(error)
                return False

        routines = self._slices
        try:
            if guard := self._subject.guard:
                with suppress(NoValue):  # the results that rest on it say why
                    engine.whole.run(guard, inputs)
        except (Fault, Refused):
            # Results take the guard for granted. Where it stops only some rolls, the whole routine knows which.
            routines = [self._subject.routine] if guard and follow(guard) else []
            self.heard.runs.clear()
        for routine in routines:
            follow(routine)

    def _explore(self, run: Run, site: Site, engine: Engine) -> None:
        """Takes every step, nearest the start first."""
        process, at_start = engine.compiled((_checking, run.process), partial(_checking, run.process))
        names, seen, heard = process.state_names, count(), self.heard

        def held(state: Frame) -> Value:
            values = constants | dict(zip(names, state, strict=True))
            return engine.function(at_start)(*(values[name] for name in at_start.parameters))

        def far_enough(number: int) -> bool:
            heard.cut_short |= site in heard.faults
            too_many = not stepper.choice_at(number) and next(seen) >= _SITUATIONS
            heard.complete &= not (too_many or heard.cut_short)
            return too_many or heard.cut_short

        try:
            constants = processes.fixed(engine, run)
            states = resumed(engine.whole, run, names) if run.origin else processes.first_states(engine, run)
            engine.mapped(states, held)
            if process.rate:
                engine.evaluator(process.rate, process.fixed, process.declared.place)(*constants.values())
            needs = processes.Slice(frozenset(names) - process.totals, whole=True)
            stepper = processes.stepper_for(engine, replace(run, process=process), needs)
            Graph(stepper, stepper.opening(constants, names, states), far_enough)
        except FAILURES as error:
            # A run that never gets to where it would go on from has no value, and that is no fault.
            (self._outer if run.origin else self._inner).note(error)

    # Seeded traces

    def _play(self, effort: int, point: Point, site: Site) -> None:
        (inputs, settings), heard, subject = split_settings(point), self.heard, self._subject
        engine = partial(Engine, subject.program, {**self._readings, **settings}, self.meter, 1)
        player = Steered(engine(self._outer.whole))
        with suppress(OddsError, Undecided):
            if subject.guard and any(player.plays(subject.guard, inputs, _PLAYS, effort)):
                return
            for error in player.plays(subject.routine, inputs, _PLAYS, effort):
                self._outer.note(error)
            for run in [run for run in heard.runs if not run.origin]:
                self._wander(Steered(engine(self._inner.whole)), run, site, effort // len(heard.runs))

    def _wander(self, player: Steered, run: Run, site: Site, effort: int) -> None:
        heard, run = self.heard, replace(run, process=_checking(run.process)[0])
        shortest: Step | None = None
        for step in player.wander(run) if site not in heard.faults else ():
            if step.error:
                self._inner.note(step.error)
            if (met := heard.faults.pop(site, None)) and (shortest is None or step.depth < shortest.depth):
                effort = effort if shortest else min(effort, 2 * player.spent + _SHORTENING)
                shortest, fault = step, met.fault
            if player.spent > effort or (shortest and shortest.depth <= 1):
                break
        if shortest:
            story = player.retold(run, shortest)
            heard.faults[site], heard.cut_short = Met(fault, story), True


def _checking(process: ir.Process) -> tuple[ir.Process, ir.Routine]:
    """The process with its ranges and claims checked at the end of each step; and the ranges, for its start."""
    place, kept = process.declared.place, [state for state in process.states if not state.declared.total]
    titles = {state.declared.name: state.declared.title for state in kept}
    before, after = (
        ", ".join(f"{title} {{{when}{name}}}" for name, title in titles.items()) for when in ("old_", "new_")
    )
    template = f"one {process.declared.unit} can lead from {before} to {after}"
    words = ir.Const(template), ir.Const(tuple(when + name for when in ("old_", "new_") for name in titles))
    names = [when + name for when in ("previous ", "") for name in titles]
    held = [state.held for state in kept if state.held]
    earlier = [ir.Let(f"previous {name}", ir.Var(name), place) for name in titles if process.claims]
    checks: list[ir.Op] = [ir.Let("#held", listing(place, *held), place)]
    for claim in process.claims:
        call = ir.Call(claim, tuple(map(ir.Var, claim.parameters)), claim.place)
        verdict = ir.Apply("claimed", (ir.Var("#holds"), *words, *map(ir.Var, names)), claim.place)
        checks += [
            (ir.Draw if claim.rolls else ir.Let)("#holds", call, place),
            ir.Let("#claimed", verdict, place),
        ]
    at_start = ir.Routine(
        tuple(sorted(uses(*held))), (checks[0], ir.Return(ir.Const(0), place)), False, place
    )
    return replace(process, step=(*earlier, *process.step, *checks)), at_start
