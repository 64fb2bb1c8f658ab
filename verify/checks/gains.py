"""No cycle of choices raises something good, round after round and at no cost. It is searched on a grid of inputs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple, Self

from odds.answers.wording import counted
from odds.core import ir
from odds.core.analysis import walk
from odds.core.lowering import Program
from odds.core.questions import lowered
from odds.dice.unbounded import Undecided
from odds.errors import OddsError
from odds.exact.engine import Engine
from odds.exact.runtime import Run
from odds.language import declarations as d
from odds.language.polarity import polarities_of
from odds.language.values import listed, plural
from verify.evidence import grids
from verify.evidence.cycles import LONGEST, Cycle, Space, Step
from verify.evidence.grids import Point
from verify.evidence.replay import Starts
from verify.findings import Finding, Proof
from verify.ledger.context import Context, proof
from verify.ledger.obligation import Decision, Obligation

_GRID = 30
_SHARE_OF_WORK = 200
_ASKED = "#question"


class _Gain(NamedTuple):
    routine: d.Routine
    point: Point
    space: Space
    cycle: Cycle


class NoEndlessGain(Obligation[_Gain]):
    check, undecided = "endless-gain", "bounded"
    declared: d.Process

    def __init__(self, context: Context, process: d.Process) -> None:
        super().__init__(context, process)
        self._polarities, self.meter = polarities_of(context.model, process), context.meter()
        self._starts, self._tried, self._situations = Starts(), set[object](), 0
        program = Program.of(context.model, promises=True)
        self._engine = Engine(program, context.readings, self.meter, observer=self._starts)

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Process]:
        return model.processes.values()

    @classmethod
    def reads(cls, model: d.Model, process: d.Process) -> list[d.Routine]:
        """An aim or a ranked result says which states are good."""
        return [routine for routine in model.routines if process in model.uses(routine)]

    @classmethod
    def of(cls, context: Context, process: d.Process) -> Iterator[Self]:
        step = Program.of(context.model, promises=True).process(process).step
        chooses = any(isinstance(op, ir.Choose) and not op.against for op in walk(*step))
        if chooses and polarities_of(context.model, process).signs:
            yield cls(context, process)

    def grid(self) -> Iterator[Point]:
        process = self.declared
        questions = [user for user in self.reads(self.context.model, process) if isinstance(user, d.Question)]
        for question in questions:
            points = grids.sample(question.parameters, _GRID // len(questions) + 1)
            yield from ({_ASKED: question.name, **point} for point in points)
        yield from grids.sample(process.parameters, _GRID) if process.ranged and not questions else ()

    def used(self) -> float:
        return self.meter.spent / max(1, self.context.limits.work // _SHARE_OF_WORK)

    def _runs(self, routine: d.Routine, point: Point) -> list[Run]:
        engine, process = self._engine, self.declared
        if not isinstance(routine, d.Question):
            return [Run(engine.program.process(process), tuple(point.values()))]
        asked = lowered(engine.program, routine)
        results = [result.routine for result in asked.results if process in result.processes]
        return [
            run
            for run in self._starts.of(engine, results, point, asked.guard)
            if run.process.declared is process
        ]

    def examine(self, point: Point) -> _Gain | None:
        routine = self.context.model.questions[str(point[_ASKED])] if _ASKED in point else self.declared
        inputs, budget = (
            {name: point[name] for name in point if name != _ASKED},
            self.context.limits.work // _SHARE_OF_WORK,
        )
        for run in (run for run in self._runs(routine, inputs) if run.arguments not in self._tried):
            self._tried.add(run.arguments)
            with suppress(OddsError, Undecided):
                space = Space(self._engine, run, self._polarities)
                try:
                    if cycle := space.first_cycle(until=self.meter.spent + budget // (1 + len(self._tried))):
                        return _Gain(routine, inputs, space, cycle)
                finally:
                    self._situations += space.starts
        return None

    def proofs(self, decision: Decision[_Gain]) -> Iterator[Proof]:
        if count := self._situations:
            over = (
                f"cycles of up to {LONGEST} {plural(self.declared.unit)} from {counted(count, 'situation')}"
            )
            yield proof(self.check, self.declared, "No endless gain was found", over)

    def findings(self, decision: Decision[_Gain]) -> Iterator[Finding]:
        assert decision.evidence
        yield _finding(self.context, decision.evidence)

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return self.context.model.uses(self.declared)


def _finding(context: Context, case: _Gain) -> Finding:
    space, cycle = case.space, case.cycle
    process, say = space.process.declared, context.model.say
    state = next(state for state in process.states if state.name == cycle.name)

    def choices(step: Step) -> str:
        said = [
            say(v) if isinstance(v, str) else f"{op.binder.name.replace('_', ' ')} {say(v)}"
            for op, v in step.choices
        ]
        return listed(said) if said else "wait"

    turns = [
        f"{words}{f' {len(alike)} times' if alike[1:] else ''} ({space.said(alike[-1].end, [cycle.name])})"
        for words, group in groupby(cycle.steps, choices)
        for alike in [list(group)]
    ]
    given = context.said(case.routine.parameters, grids.unusual(case.routine.parameters, case.point))
    way = "rise" if space.polarities.signs[cycle.name] > 0 else "fall"
    how_long = "for ever" if cycle.endless else "round after round"
    places = dict.fromkeys(op.place for step in cycle.steps for op, _ in step.choices)
    return context.finding(
        "endless-gain",
        process.name,
        next(iter(places)),
        f"{state.title} can {way} {how_long} at no cost{f', with {given}' if given else ''}."
        f" From {space.said(cycle.start, space.kept)}: {', then '.join(turns)}, and again",
        case.point,
        detail=cycle.name,
        extent=None if cycle.endless else "until a cap or an ending stops it",
        witness_told=True,
        help="take the profit out, or give it a cost: a state that it uses up, or a total marked `, lower is better`",
        related=((state.place, "the quantity"),),
    )
