"""A wait for a goal that the rules allow starting is one that some rolls and choices can finish."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from odds.core import ir
from odds.core.subjects import result_of
from odds.language import declarations as d
from odds.language.waits import Wait
from verify.checks.safety import stops_a_question
from verify.evidence.grids import Point
from verify.evidence.waits import Stuck, WaitReplay
from verify.findings import Entry, Finding, Proof
from verify.ledger.context import REPLAY_SHARE, Context, proof
from verify.ledger.obligation import AnyObligation, Attempt, Decision
from verify.ledger.search import trace_effort
from verify.ledger.witnessed import Witnessed
from verify.symbolic.terms import Truth, either
from verify.symbolic.translation import Goal, Translation

_HELP = "give it a way to succeed, or rule it out: `require`, `hopeless if`"
_IF_HAZARD = "; if it is a wait for something bad, mark the result `, hazard`"


class GoalIsWithinReach(Witnessed[Stuck]):
    check = "dead-end"
    declared: d.Routine

    def __init__(self, context: Context, declared: d.Routine, wait: Wait) -> None:
        place = (wait.show if wait.show and wait.is_result else wait.query).place
        super().__init__(context, declared, place, f"{declared.name} {wait.name}")
        self.wait, self.meter = wait, context.meter(REPLAY_SHARE)

    @classmethod
    def reads(cls, model: d.Model, declared: d.Routine) -> Iterable[d.Declaration]:
        """The question that shows a wait says whether it is for a goal or a hazard."""
        processes = {used for used in model.uses(declared) if isinstance(used, d.Process)}
        others = model.questions.values() if processes and not isinstance(declared, d.Question) else ()
        return [question for question in others if processes.intersection(model.uses(question))]

    @classmethod
    def of(cls, context: Context, declared: d.Routine) -> Iterable[Self]:
        return [cls(context, declared, wait) for wait in context.subject(declared).goals]

    @cached_property
    def _replay(self) -> WaitReplay:
        context, subject = self.context, self.subject
        return WaitReplay(
            subject, self.wait, context.readings, self.meter, lambda: context.translation(subject)
        )

    def translation(self, unrolling: int) -> Translation | None:
        """Progress is proved of rules in which a hopeless case may succeed, so that it excuses only what it causes."""
        subject = self.subject
        if any(isinstance(node, ir.Stop) and node.kind == "hopeless" for node in subject.nodes):
            subject = self.context.remembered(
                (subject, "hopeful"), lambda: replace(self.subject, hopeful=True)
            )
        return self.context.translation(subject, unrolling)

    def condition(self, translation: Translation) -> Truth:
        goals = translation.goals.get(self.wait.place)
        return next(_stalls(translation, goals)) if goals else True

    def attempts(self) -> Iterator[Attempt | None]:
        for unrolling in self.unrollings:
            translation = self.translation(unrolling)
            if translation is None or not (goals := translation.goals.get(self.wait.place)):
                return
            conditions = _stalls(translation, goals)
            plainest = next(conditions)
            yield Attempt(translation, plainest, leads=0)
            # A state that nothing changes is nearly always a real dead end, so look there first.
            still = either(*(when for goal in goals for when in translation.dead_ends(goal, standstill=True)))
            yield Attempt(translation, still, conclusive=False)
            yield from (Attempt(translation, condition, leads=0) for condition in conditions)
            yield Attempt(translation, plainest)
            yield None
            if all(goal.run.cycle.exact and goal.run.start is goal.run.cycle.start for goal in goals):
                return

    def trace(self, point: Point, effort: int) -> Stuck | None:
        return self._replay.trace(point, effort)

    def examine(self, point: Point) -> Stuck | None:
        return self._replay.examine(point)

    def is_blocked_by(self, refuted: AnyObligation) -> bool:
        """Nothing is waited for in a question that stops, or that the rules always forbid."""
        return stops_a_question(refuted) or refuted.identity == ("unreachable", self.declared.place, "")

    def shows(self, finding: Finding, witness: Point) -> bool:
        """A change that leaves nothing to wait for is no mend."""
        self._replay.explains = False
        return super().shows(finding, witness) or self._replay.over_at_once

    def proofs(self, decision: Decision[Stuck]) -> Iterator[Proof]:
        words = f"{self.wait.title} is always within reach, unless called hopeless"
        yield proof(self.check, self.declared, words, self.over(decision), self.place)

    def unknown(self, decision: Decision[Stuck]) -> Finding:
        question = f"whether {self.wait.title} is always within reach"
        why = f"no steady progress could be proved, and {decision.fruitless('dead end')}"
        return self.context.unknown(self.check, self.declared.name, self.place, question, why, self.wait.name)

    def finding(self, stuck: Stuck, witness: Point, named: Point) -> Finding:
        wait, said = self.wait, self.context.said(self.parameters, named)
        fate = "can never happen" if stuck.from_start else "can fall out of reach for good"
        start = f"starting it with {said}" if said else "starting it"
        return self.context.finding(
            self.check,
            self.declared.name,
            self.place,
            f"{wait.title} {fate}, though the rules allow {start}: " + stuck.why,
            witness,
            detail=wait.name,
            witness_told=True,
            reproduction=self.context.reproduction(self.declared, witness),
            help=_HELP if wait.show is None or wait.show.value is wait.query else _HELP + _IF_HAZARD,
            story=stuck.story,
        )

    def evidence(self, witness: Point) -> Stuck | None:
        stuck = super().evidence(witness)
        if (
            stuck
            and not (stuck.from_start or stuck.story)
            and (traced := self.trace(witness, trace_effort(self)))
        ):
            stuck = stuck._replace(story=traced.story)
        self._replay.explains = False
        return stuck

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        """Of a question, only what the result at fault depends on."""
        model, question = self.context.model, self.declared
        if not (isinstance(question, d.Question) and self.wait.show):
            return model.uses(question)
        own = (used for used, _ in model.named_by(question) if isinstance(used, d.Input | d.Note))
        return [*result_of(model, question, self.wait.show).uses, *own]

    def note(self, decision: Decision[Stuck]) -> tuple[object, ...]:
        return self.declared.name, self.wait.place

    @classmethod
    def reported(cls, own: list[Entry], everything: Sequence[Entry]) -> list[Entry]:
        """Several results may rest on one wait, which is reported once."""
        alike: dict[tuple[object, ...], list[Entry]] = {}
        for entry in own:
            alike.setdefault(entry.note, []).append(entry)
        return list(filter(None, map(cls.merged, alike.values())))


def _stalls(translation: Translation, goals: list[Goal]) -> Iterator[Truth]:
    """For each idea of progress, that it fails in some taking of the wait."""
    return (either(*stalls) for stalls in zip(*map(translation.dead_ends, goals), strict=False))
