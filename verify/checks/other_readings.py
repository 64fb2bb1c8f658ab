"""No question stops on a fault under any other ruling or setting either, in any combination."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

from odds.answers.options import SETTING, split_settings
from odds.language import declarations as d
from odds.language.sites import Site
from odds.language.values import in_words
from verify.checks.safety import Safe
from verify.evidence.faults import Audit, Met
from verify.evidence.grids import Point
from verify.evidence.sites import Risk, sites_in
from verify.findings import Finding, Proof
from verify.ledger import premises
from verify.ledger.context import Context
from verify.ledger.obligation import AnyObligation, Attempt, Decision
from verify.ledger.search import decide
from verify.symbolic.paths import SKETCH
from verify.symbolic.translation import Translation


class SafeUnderAnyReading(Safe):
    """The rulings and settings behind the subject are inputs too."""

    def __init__(
        self, context: Context, declared: d.Routine | d.Aside, site: Site, risks: dict[Site, Risk]
    ) -> None:
        super().__init__(context, declared, site, risks)
        self._varied = list(filter(context.is_varied, context.settings_behind(declared)))
        settings = [replace(setting, name=SETTING + setting.name) for setting in self._varied]
        self.parameters = (*settings, *self.subject.parameters)

    @classmethod
    def of(cls, context: Context, declared: d.Routine | d.Aside) -> Iterable[Self]:
        if isinstance(declared, d.Claim) or not any(
            map(context.is_varied, context.settings_behind(declared))
        ):
            return []
        subject = context.subject(declared)
        risks = {site: risk for site, risk in sites_in(subject.program, subject.nodes).items() if risk.stops}
        return [cls(context, declared, site, risks) for site in risks]

    def _new_audit(self) -> Audit:
        return Audit(self.subject, self.context.readings, self.meter, ranges=False)

    def translation(self, unrolling: int) -> Translation | None:
        return self.context.translation(self.subject, unrolling, varied=self._varied)

    def attempts(self) -> Iterator[Attempt | None]:
        if sketch := self.translation(SKETCH):
            yield Attempt(sketch, self.condition(sketch), leads=0)
        yield from super().attempts()

    def is_blocked_by(self, refuted: AnyObligation) -> bool:
        return False

    def proofs(self, decision: Decision[Met]) -> Iterator[Proof]:
        return iter(())

    def unknown(self, decision: Decision[Met]) -> Finding:
        unknown = super().unknown(decision)
        return replace(unknown, related=((self.place, f"not ruled out under other settings: {self.check}"),))

    def findings(self, decision: Decision[Met]) -> Iterator[Finding]:
        """With as few rulings and settings changed as will show it: the first that does so alone, if any."""
        assert decision.evidence and decision.witness is not None
        witness, settings = split_settings(decision.witness)
        changed, met = self._changed(settings), decision.evidence
        for ruling, reading, other in self.context.other_readings(self._varied if changed else ()):
            if changed == {ruling.name: reading}:
                break
            if (alone := decide(self._under(other))).evidence and alone.witness is not None:
                changed, met, witness = {ruling.name: reading}, alone.evidence, alone.witness
                break
        decision.witness = witness | {
            SETTING + name: value for name, value in (self._usual() | changed).items()
        }
        yield self._worded(self._under(self.context.under(changed)).finding(met, witness, witness), changed)

    def _usual(self) -> Point:
        return {setting.name: self.context.readings[setting.name] for setting in self._varied}

    def _changed(self, settings: Point) -> Point:
        return {name: value for name, value in settings.items() if value != self.context.readings[name]}

    def _under(self, other: Context) -> Safe:
        return Safe(other, self.declared, self.site, self._risks)

    def _worded(self, finding: Finding, changed: Point) -> Finding:
        """With a fingerprint of its own, accepting it in a baseline cannot excuse the readings in force."""
        if not changed:
            return finding
        settings = [self.context.model.settings[name] for name in changed]
        said = [f"{setting.name}={in_words(changed[setting.name])}" for setting in settings]
        named = [
            words if setting.kind == "ruling" else setting.name
            for setting, words in zip(settings, said, strict=True)
        ]
        noun = "reading" if all(setting.kind == "ruling" for setting in settings) else "setting"
        return replace(
            finding,
            message=f"Under the {noun}{'s' if said[1:] else ''} {', '.join(said)}: " + finding.message,
            detail=" ".join([finding.detail, *named]),
            rests_on=tuple(premises.reading(setting, changed[setting.name]) for setting in settings),
        )

    def explained(self, finding: Finding, witness: Point) -> Finding:
        inputs, settings = split_settings(witness)
        changed = self._changed(settings)
        explained = self._under(self.context.under(changed)).explained(finding, inputs)
        return finding if explained is finding else self._worded(explained, changed)
