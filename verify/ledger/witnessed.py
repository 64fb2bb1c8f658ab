"""The usual shape of a check: its witness is a case of a subject's inputs, and its finding has an extent."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from odds.core.subjects import Subject
from odds.errors import Place
from odds.language import declarations as d
from verify.evidence.grids import Point
from verify.findings import Finding
from verify.ledger.context import UNTRANSLATABLE, Context
from verify.ledger.obligation import Attempt, Decision, Evidence, Obligation
from verify.ledger.search import evidence_at
from verify.symbolic.paths import FINE, ROUGH
from verify.symbolic.terms import Truth
from verify.symbolic.translation import Translation


class Witnessed(Obligation[Evidence]):
    subject: Subject
    unrollings: Sequence[int] = ROUGH, FINE

    def __init__(
        self, context: Context, declared: d.Routine | d.Aside, place: Place | None = None, detail: str = ""
    ) -> None:
        super().__init__(context, declared, place, detail)
        self.subject = context.subject(declared)
        self.parameters = self.subject.parameters

    def translation(self, unrolling: int) -> Translation | None:
        return self.context.translation(self.subject, unrolling)

    def condition(self, translation: Translation) -> Truth:
        """What every witness meets."""
        raise NotImplementedError

    def finding(self, evidence: Evidence, witness: Point, named: Point) -> Finding:
        """`named` is the part of the witness that the message should give."""
        raise NotImplementedError

    def attempts(self) -> Iterator[Attempt | None]:
        for unrolling in self.unrollings:
            if translation := self.translation(unrolling):
                yield Attempt(translation, self.condition(translation))
            yield None

    def over(self, decision: Decision[Evidence], in_force: bool = True) -> str:
        """What a proof holds over. `in_force` says that it goes by the present rulings and settings."""
        settings = self.context.in_force(self.declared) if in_force else ""
        return "; ".join(filter(None, (self.subject.ranges, decision.how, settings)))

    def findings(self, decision: Decision[Evidence]) -> Iterator[Finding]:
        assert decision.evidence is not None and decision.witness is not None
        yield self.finding(decision.evidence, decision.witness, decision.witness)

    def evidence(self, witness: Point) -> Evidence | None:
        """In full, just before the extent is sought."""
        return evidence_at(self, witness)

    def explained(self, finding: Finding, witness: Point) -> Finding:
        if self.seeks or (evidence := self.evidence(witness)) is None:
            return finding
        lead = None
        with suppress(*UNTRANSLATABLE):
            if translation := self.translation(ROUGH):
                translation.meter.restart()
                lead = translation, self.condition(translation)
        extent = self.context.extent(self.subject, witness, self.examine, lead)
        worded = self.finding(evidence, witness, extent.named)
        return replace(worded, extent=extent.words, struck=extent.struck, at_defaults=finding.at_defaults)
