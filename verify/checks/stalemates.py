"""A process with an `until` can end from wherever it gets to, even if no question waits for that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Self

from odds.core import ir
from odds.core.analysis import walk_calls
from odds.core.lowering import Program
from odds.core.questions import lowered
from odds.language import declarations as d
from odds.language.waits import Wait, wait_for_the_end, waits_in
from verify.checks.dead_ends import GoalIsWithinReach
from verify.evidence.grids import Point
from verify.evidence.waits import EndReplay, Stuck
from verify.findings import Entry, Finding, Proof
from verify.ledger.context import Context
from verify.ledger.obligation import Decision
from verify.symbolic.paths import ROUGH
from verify.symbolic.terms import both
from verify.symbolic.translation import Goal, Translation

_SHARE_OF_WORK, _SHARE_OF_CASE = 40, 100


class ProcessCanEnd(GoalIsWithinReach):
    """It is the wait for the end that the author did not write."""

    undecided, unrollings = "possible", (ROUGH,)

    def __init__(self, context: Context, declared: d.Routine, process: d.Process, wait: Wait) -> None:
        super().__init__(context, declared, wait)
        self._process, self.detail, self.meter = process, "", context.meter(_SHARE_OF_CASE)
        ended = ir.Apply(">", (ir.Var(ir.ENDING), ir.Const(0)), self.place)
        self._query = ir.Wait(ir.Const(None), ended, (), self.place)

    @classmethod
    def reads(cls, model: d.Model, declared: d.Routine) -> Iterable[d.Declaration]:
        processes = {used for used in (declared, *model.uses(declared)) if isinstance(used, d.Process)}
        return [routine for routine in model.routines if processes.intersection(model.uses(routine))]

    @classmethod
    def of(cls, context: Context, declared: d.Routine) -> Iterator[Self]:
        for used in (declared, *context.model.uses(declared)):
            if isinstance(used, d.Process) and (wait := wait_for_the_end(used)):
                if not _is_spoken_for(context.model, used):
                    yield cls(context, declared, used, wait)

    @cached_property
    def _replay(self) -> EndReplay:
        def translated() -> Translation | None:
            return self._with_goals(self.context.translation(self.subject))

        replay = EndReplay(self.subject, self.wait, self.context.readings, self.meter, translated)
        replay.process, replay.query = self._process, self._query
        return replay

    def translation(self, unrolling: int) -> Translation | None:
        return self._with_goals(super().translation(unrolling))

    def _with_goals(self, translation: Translation | None) -> Translation | None:
        if translation:
            runs = (run for run in translation.runs if run.process.declared is self._process)
            goals = [Goal(self._query, run, {}, both(run.cycle.entered, run.begins)) for run in runs]
            translation.goals.setdefault(self.place, goals)
        return translation

    def trace(self, point: Point, effort: int) -> Stuck | None:
        return super().trace(point, effort // 4)

    def used(self) -> float:
        return self.meter.spent / max(1, self.context.limits.work // _SHARE_OF_WORK)

    def proofs(self, decision: Decision[Stuck]) -> Iterator[Proof]:
        return iter(())

    def finding(self, stuck: Stuck, witness: Point, named: Point) -> Finding:
        said = self.context.said(self.parameters, named)
        fate = "can never end" if stuck.from_start else "can get to where it never ends"
        return self.context.finding(
            self.check,
            self._process.name,
            self.place,
            f"{self._process.title} {fate}{f', with {said}' if said else ''}: " + stuck.why,
            witness,
            detail="until",
            graded="warning",
            witness_told=True,
            reproduction=self.context.reproduction(self.declared, witness),
            help="give it a way to end, or `require` that away; if it is meant, add `, perhaps never` to the `until`",
            story=stuck.story,
        )

    @classmethod
    def reported(cls, own: list[Entry], everything: Sequence[Entry]) -> list[Entry]:
        return own


def _is_spoken_for(model: d.Model, process: d.Process) -> bool:
    """Whether the author waits for something in it, or calls a result of it a hazard. Nor is a hidden game walked."""
    users = [routine for routine in model.routines if process in model.uses(routine)]
    questions = (lowered(Program.of(model), user) for user in users if isinstance(user, d.Question))
    results = [result for question in questions for result in question.results if process in result.processes]
    nodes = walk_calls(*(op for result in results for op in result.routine.body))
    return (
        bool(Program.of(model).process(process).secrets)
        or any(result.show.hazard for result in results)
        or any(isinstance(node, ir.Wait) for node in nodes)
        or any(waits_in(model, user) for user in users if not isinstance(user, d.Question))
    )
