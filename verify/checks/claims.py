"""A claim holds in every case that it is about, and there is such a case."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from odds.core import ir
from odds.language import declarations as d
from odds.language.sites import Site
from verify.checks.safety import DOES_NOT_HOLD, HELP, NO_VALUE, broken, stops_a_question
from verify.evidence.claims import ClaimReplay, Failure
from verify.evidence.grids import Point
from verify.findings import Finding, Proof
from verify.ledger.context import proof
from verify.ledger.obligation import AnyObligation, Attempt, Decision, Evidence
from verify.ledger.witnessed import Witnessed
from verify.symbolic.paths import ROUGH
from verify.symbolic.terms import Truth
from verify.symbolic.translation import Translation


class _OfClaim(Witnessed[Evidence]):
    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Claim]:
        return model.claims.values()

    @cached_property
    def _replay(self) -> ClaimReplay:
        return ClaimReplay(self.subject, self.context.readings, self.meter)


class ClaimHolds(_OfClaim[Failure]):
    check = "broken-claim"

    def condition(self, translation: Translation) -> Truth:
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
        yield proof(
            self.check, self.declared, self.declared.label or self.declared.title, self.over(decision)
        )

    def unknown(self, decision: Decision[Failure]) -> Finding:
        why = f"the solver did not settle it, and {decision.fruitless('fault')}"
        return self.context.unknown("faults", self.declared.name, self.place, "whether this claim holds", why)

    def finding(self, failure: Failure, witness: Point, named: Point) -> Finding:
        whom, help = self.context.said(self.parameters, named), HELP[self.check]
        if failure.no_value:
            case = f"a figure in it has no value{f' with {whom}' if whom else ''}: " + failure.no_value
            help = "change the rules, or leave such cases out of the claim with `where`"
        else:
            how = ", ".join(
                filter(None, (whom and f"with {whom}", " and ".join(self._replay.figures(witness))))
            )
            case = f"it fails {how}" if how else ""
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


class PremiseIsMet(_OfClaim[bool]):
    check, seeks, undecided = "unreachable", True, "possible"

    def attempts(self) -> Iterator[Attempt]:
        if translation := self.translation(ROUGH):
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
