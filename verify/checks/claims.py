"""A claim holds in every case that it is about, and there is such a case."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from odds.core import ir
from odds.core.subjects import Subject
from odds.language import declarations as d
from odds.language.sites import Site
from verify.checks.safety import DOES_NOT_HOLD, HELP, NO_VALUE, broken, stops_a_question
from verify.evidence.claims import ClaimReplay, Failure
from verify.evidence.grids import Point
from verify.findings import Finding, Proof
from verify.ledger.context import REPLAY_SHARE, Context, proof
from verify.ledger.obligation import AnyObligation, Attempt, Decision, Obligation
from verify.symbolic.paths import FINE, ROUGH
from verify.symbolic.terms import Truth
from verify.symbolic.translation import Translation


class ClaimHolds(Obligation[Failure]):
    check = "broken-claim"
    subject: Subject

    def __init__(self, context: Context, claim: d.Claim) -> None:
        super().__init__(context, claim)
        self.subject = context.subject(claim)
        self.parameters = self.subject.parameters
        self._replay = ClaimReplay(self.subject, context.readings, self.meter)

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Claim]:
        return model.claims.values()

    def attempts(self) -> Iterator[Attempt | None]:
        for unrolling in (ROUGH, FINE):
            if translation := self.context.translation(self.subject, unrolling):
                yield Attempt(translation, self._fails(translation))
            yield None

    def _fails(self, translation: Translation) -> Truth:
        """That it is false, or that a figure in it has no value. A mean wait always has one, if only an endless one."""
        waits = {node.place for node in self.subject.nodes if isinstance(node, ir.Wait) and not node.given}
        own = Site(self.check, self.place)
        return translation.any_fault(
            lambda site: site == own or (site.check == NO_VALUE and site.place not in waits)
        )

    def examine(self, point: Point) -> Failure | None:
        return self._replay.failure(point)

    def is_blocked_by(self, refuted: AnyObligation) -> bool:
        return stops_a_question(refuted) or isinstance(refuted, PremiseIsMet)

    def proofs(self, decision: Decision[Failure]) -> Iterator[Proof]:
        over = "; ".join(
            filter(None, (self.subject.ranges, decision.how, self.context.in_force(self.declared)))
        )
        yield proof(self.check, self.declared, self.declared.label or self.declared.title, over)

    def unknown(self, decision: Decision[Failure]) -> Finding:
        why = f"the solver did not settle it, and {decision.fruitless('fault')}"
        return self.context.unknown("faults", self.declared.name, self.place, "whether this claim holds", why)

    def findings(self, decision: Decision[Failure]) -> Iterator[Finding]:
        assert decision.evidence and decision.witness is not None
        yield self._finding(decision.evidence, decision.witness, decision.witness)

    def _finding(self, failure: Failure, witness: Point, named: Point) -> Finding:
        whom, help = self.context.said(self.parameters, named), HELP[self.check]
        if failure.no_value:
            case = f"a figure in it has no value{f' with {whom}' if whom else ''}: " + failure.no_value
            help = "change the rules, or leave such cases out of the claim with `where`"
        else:
            figures = self._replay.figures(witness)
            parts = [
                "it fails",
                *([f"with {whom},"] if whom and figures else [f"with {whom}"] if whom else []),
            ]
            case = " ".join([*parts, *filter(None, [" and ".join(figures)])]) if whom or figures else ""
        gist = broken(self.declared, case)
        return self.context.finding(
            self.check,
            self.declared.name,
            self.place,
            DOES_NOT_HOLD + gist,
            witness,
            detail="0",
            witness_told=True,
            help=help,
            gist=gist,
        )

    def explained(self, finding: Finding, witness: Point) -> Finding:
        context = self.context
        failure = self.examine(witness)
        assert failure
        translation = context.translation(self.subject)
        lead = (translation, self._fails(translation)) if translation else None
        replay = ClaimReplay(self.subject, context.readings, context.meter(REPLAY_SHARE))
        extent = context.extent(self.subject, witness, replay.failure, lead)
        worded = self._finding(failure, witness, extent.named)
        return replace(worded, extent=extent.words, struck=extent.struck, at_defaults=finding.at_defaults)


class PremiseIsMet(Obligation[bool]):
    check, seeks, undecided = "unreachable", True, "possible"
    subject: Subject

    def __init__(self, context: Context, claim: d.Claim) -> None:
        super().__init__(context, claim)
        self.subject = context.subject(claim)
        self.parameters = self.subject.parameters
        self._replay = ClaimReplay(self.subject, context.readings, self.meter)

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Claim]:
        return model.claims.values()

    def attempts(self) -> Iterator[Attempt]:
        if translation := self.context.translation(self.subject):
            yield Attempt(translation, translation.ok, nearest=False)

    def examine(self, point: Point) -> bool | None:
        return self._replay.is_about(point) or None

    def used(self) -> float:
        return 5 * super().used()

    def is_blocked_by(self, refuted: AnyObligation) -> bool:
        return stops_a_question(refuted) or isinstance(refuted, ClaimHolds)

    def findings(self, decision: Decision[bool]) -> Iterator[Finding]:
        claim = self.declared
        yield self.context.finding(
            self.check,
            claim.name,
            claim.place,
            f"This holds only because nothing meets its premise: {claim.label or claim.title}",
            verdict="vacuous",
            extent=self.subject.ranges or None,
            help="check the `where`, the `implies` and what the rules `require`",
        )
