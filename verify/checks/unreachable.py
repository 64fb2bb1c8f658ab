"""Some input and roll reaches each outcome, case, row and goal. Only what is proved out of reach is reported."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Self

from odds.answers.asking import Asker
from odds.answers.results import Chance, Wait
from odds.core import ir
from odds.core.subjects import Subject
from odds.errors import OddsError, Place
from odds.language import declarations as d
from odds.language.sites import case_tests
from odds.language.values import listed
from odds.language.waits import look_shown
from verify.checks.dead_ends import GoalIsWithinReach
from verify.checks.safety import NO_VALUE, stops_a_question
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.findings import Entry, Finding
from verify.ledger.context import REPLAY_SHARE, Context
from verify.ledger.obligation import AnyObligation, Attempt, Decision, Obligation
from verify.symbolic.paths import ROUGH, SKETCH, Part
from verify.symbolic.terms import Truth, either
from verify.symbolic.translation import Translation


class Reached(Obligation[None]):
    """Only the solver is asked, and only its proof that nothing meets the `condition` counts."""

    check, seeks, undecided = "unreachable", True, "possible"
    declared: d.Routine

    @property
    def ranged(self) -> Subject:
        return self.context.subject(self.declared)

    def condition(self, translation: Translation) -> Truth:
        raise NotImplementedError

    def attempts(self) -> Iterator[Attempt]:
        if translation := self.context.translation(self.ranged, ROUGH):
            translation.meter.restart()
            yield Attempt(translation, self.condition(translation), leads=0)

    def shows(self, finding: Finding, witness: Point) -> bool:
        """A sketch mostly proves it again."""
        sketch = self.context.translation(self.ranged, SKETCH)
        return sketch is not None and not sketch.prover.possible(self.condition(sketch))


class IsAllowed(Reached):
    @classmethod
    def of(cls, context: Context, declared: d.Routine) -> Iterator[Self]:
        stops = (node for node in context.subject(declared).nodes if isinstance(node, ir.Stop))
        if not isinstance(declared, d.Claim) and any(stop.kind == "refused" for stop in stops):
            yield cls(context, declared)

    def condition(self, translation: Translation) -> Truth:
        return either(translation.ok, translation.any_fault(lambda site: site.check != NO_VALUE))

    def findings(self, decision: Decision[None]) -> Iterator[Finding]:
        name, help = self.declared.name, "check what it and its rules `require`"
        message = f"The rules forbid `{name}`, whatever the inputs"
        yield self.context.finding(
            self.check, name, self.place, message, extent=self.ranged.everywhere, help=help
        )


class GoalIsReached(Reached):
    """What a result waits for, or asks the chance of ever seeing."""

    declared: d.Question

    def __init__(self, context: Context, question: d.Question, show: d.Show) -> None:
        super().__init__(context, question, show.place, show.name)
        self._show = show

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Question]:
        return model.questions.values()

    @classmethod
    def of(cls, context: Context, question: d.Question) -> Iterable[Self]:
        goals = {
            node.place for node in context.subject(question).nodes if isinstance(node, ir.Wait | ir.Ever)
        }
        return [cls(context, question, show) for show in question.shows if look_shown(show) in goals]

    def condition(self, translation: Translation) -> Truth:
        goals = translation.goals.get(look_shown(self._show) or self.place)
        return not (goals and translation.prover.possible(goals[-1].asked)) or translation.arrivals(goals[-1])

    def is_blocked_by(self, refuted: AnyObligation) -> bool:
        return isinstance(refuted, GoalIsWithinReach) and refuted.wait.name == self._show.name

    def findings(self, decision: Decision[None]) -> Iterator[Finding]:
        yield self._finding(None, "")

    def _finding(self, witness: Point | None, why: str) -> Finding:
        context, show = self.context, self._show
        message = f"“{d.titled(show.name, show.label)}” never happens, whatever the inputs and rolls"
        return context.finding(
            self.check,
            self.declared.name,
            show.place,
            f"{message}: " + why if why else message,
            witness,
            detail=show.name,
            extent=self.ranged.everywhere,
            reproduction=None if witness is None else context.reproduction(self.declared, witness, show.name),
            witness_told=True,
            help="give the rules a way to get there, or stop asking after it",
        )

    def explained(self, finding: Finding, witness: Point) -> Finding:
        context, name = self.context, self._show.name
        asker = Asker(context.model, self.declared, context.readings, context.meter(REPLAY_SHARE))
        for point in grids.sample(self.declared.parameters, 5):
            with suppress(OddsError):
                if isinstance(result := asker.answer(point, [name]).results.get(name), Wait | Chance):
                    return self._finding(point, result.why or "")
        return finding


class PartIsReached(Reached):
    """An outcome of a rule, an arm of some cases or a row of a table, where the whole is used."""

    def __init__(
        self, context: Context, declared: d.Routine, whole: Part, part: Part, place: Place, name: str
    ) -> None:
        super().__init__(context, declared, place, f"{type(whole).__name__} {name}")
        self._whole, self._part, self._name = whole, part, name

    @classmethod
    def of(cls, context: Context, declared: d.Routine) -> Iterator[Self]:
        model = context.model
        for used in (declared, *model.uses(declared)):
            if isinstance(used, d.Rule) and used.result and used.result.kind == "options":
                for option in used.result.options:
                    yield cls(context, declared, used, (used, option), used.result.place, model.say(option))
            elif isinstance(used, d.Table) and not used.die:
                for row in (row for row in used.rows if row.stretches):
                    yield cls(context, declared, used, row, row.place, row.written[0])
        for cases in context.subject(declared).nodes:
            if isinstance(cases, ir.Branch) and cases.cases and not _turns_on_readings(context, cases):
                yield from (
                    cls(context, declared, cases, arm, arm.place, arm.place.text) for arm in cases.arms
                )

    def condition(self, translation: Translation) -> Truth:
        return translation.reached.get(self._part, False)

    def is_blocked_by(self, refuted: AnyObligation) -> bool:
        """An outcome that its own overlap, or a fault elsewhere, may stand in the way of is not reported as well."""
        if self.context.owner(refuted.place) is self.context.owner(self.place):
            return refuted.check == "overlap" and self.context.owner(refuted.place) is self._whole
        return stops_a_question(refuted)

    def findings(self, decision: Decision[None]) -> Iterator[Finding]:
        """The message lacks the parts, which `reported` lists."""
        whole, owner = self._whole, self.context.owner(self.place)
        if isinstance(whole, d.Rule):
            words, detail = f"{whole.title} is never ", "outcomes"
            help = "give it a way to come about, or take it out of the outcomes"
        elif isinstance(whole, d.Table):
            words, detail = f"{whole.title}: no input and roll reaches the row for ", "rows"
            help = "check the roll that reads this table"
        else:
            words, detail = f"{owner.title}: no input and roll reaches the case ", f"case {self._name}"
            help = "check its condition, or remove it"
        extent = self.ranged.everywhere
        yield self.context.finding(
            self.check, owner.name, self.place, words, detail=detail, extent=extent, help=help
        )

    def note(self, decision: Decision[None]) -> tuple[object, ...]:
        """Whether the whole is used here, the part's name, and the end of the message."""

        def is_used() -> bool:
            translation = self.context.translation(self.ranged, ROUGH)
            return translation is not None and translation.prover.possible(
                translation.reached.get(self._whole, False)
            )

        if not decision.exhausted:
            return ()
        name = f"`{self._name}`" if isinstance(self._whole, ir.Branch) else self._name
        ending = ", whatever the inputs and rolls" if isinstance(self._whole, d.Rule) else ""
        return self.context.remembered((Reached, self._whole), is_used), name, ending

    @classmethod
    def merged(cls, entries: Sequence[Entry]) -> Entry | None:
        entry = super().merged(entries)
        if entry is None or entry.verdict != "refuted":
            return entry
        return next((entry for entry in entries if entry.note[0]), None)

    @classmethod
    def reported(cls, own: list[Entry], everything: Sequence[Entry]) -> list[Entry]:
        wholes: dict[str, list[Entry]] = {}
        for entry in own:
            for finding in entry.findings:
                wholes.setdefault(finding.fingerprint, []).append(entry)
        entries = [entry for entry in own if not entry.findings]
        for first, *rest in wholes.values():
            (finding,), names = first.findings, dict.fromkeys(str(entry.note[1]) for entry in (first, *rest))
            message = f"{finding.message}{listed(list(names), 'or')}{first.note[2]}"
            shared = (
                premise
                for premise in finding.rests_on
                if all(premise in other.findings[0].rests_on for other in rest)
            )
            entries.append(
                replace(first, findings=(replace(finding, message=message, rests_on=tuple(shared)),))
            )
            entries += [replace(entry, findings=()) for entry in rest]
        return entries


def _turns_on_readings(context: Context, cases: ir.Branch) -> bool:
    """A case for another reading of the rules is not at fault for going unused under this one."""
    tests = case_tests(context.owner(cases.place), cases.place)
    return any(isinstance(used, d.Input) for test in tests for used in context.model.uses(test))
