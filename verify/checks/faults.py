"""Gaps, overlaps, values out of range, endless loops and broken claims, over the whole range of every input."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from odds.core.faults import Fault
from odds.core.subjects import Subject
from odds.language import declarations as d
from odds.language.sites import Site, promises
from verify.checks.fault_words import fault_in_words, help_for
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.evidence.replay import Audit, Wanted
from verify.evidence.search import Attempt, Decision, Incomplete, decide, shows
from verify.findings import Finding
from verify.ledger.context import REPLAY_SHARE, Context
from verify.symbolic.paths import FINE, ROUGH

Found = dict[Site, Fault]


class Faults:
    """Gathers the `wanted` faults that each subject shows. A place is found once, however many rules lead to it.

    A search that is not `thorough` only follows the solver's first leads, and proves nothing.
    """

    def __init__(self, context: Context, wanted: Wanted = lambda site: True, thorough: bool = True) -> None:
        self._context, self._wanted = context, wanted
        self._levels = (ROUGH, FINE) if thorough else (ROUGH,)
        self.found: dict[Site, Finding] = {}
        self.causes: dict[Site, Fault] = {}
        self.blocked: set[Subject] = set()
        """Those whose replays ran into a gap or an overlap."""

    def search(self, subject: Subject) -> Decision[Found]:
        """Find the subject's faults. The decision is on whether it has any besides."""
        declared = subject.declared
        earlier = [site for site, finding in self.found.items() if not finding.command]
        if isinstance(declared, d.Claim) and subject.explodes:
            # No replay follows exploding dice to their end, but bounds may settle the claim itself.
            own = Site("broken-claim", declared.place)
            rest, itself = (
                self._search(subject, own.__ne__),
                self._search(subject, own.__eq__, verdict_only=True),
            )
            return itself if rest.verdict == "proved" else rest
        decision = self._search(subject, lambda site: True)
        if isinstance(declared, d.Question) and not self._context.terse:
            self._add_commands(subject, declared, earlier)
        return decision

    def _search(self, subject: Subject, among: Wanted, verdict_only: bool = False) -> Decision[Found]:
        def wanted(site: Site) -> bool:
            return site not in self.found and self._wanted(site) and among(site)

        while (decision := self._decide(subject, wanted, self._levels, verdict_only)).evidence:
            self.causes |= decision.evidence
            for site, fault in decision.evidence.items():
                self.found[site] = self._finding(subject, decision, site, fault)
        return decision

    def _decide(
        self, subject: Subject, wanted: Wanted, levels: tuple[int, ...], verdict_only: bool = False
    ) -> Decision[Found]:
        context = self._context
        meter = context.meter(min(REPLAY_SHARE, grids.size_of(subject.parameters) or REPLAY_SHARE))
        audit = Audit(subject, context.readings, meter, wanted)

        def attempts() -> Iterator[Attempt | None]:
            for unrolling in levels:
                if unrolling == FINE:
                    yield None
                if translation := context.translation(subject, unrolling):
                    yield Attempt(translation, translation.any_fault(wanted))

        def replay(point: Point) -> Found:
            meter.restart()
            return _evidence(audit, point, verdict_only)

        budget = max(1, context.limits.work // 2)
        decision = decide(
            subject, attempts(), replay, lambda: meter.spent / budget if FINE in levels else inf
        )
        if audit.blocked:
            self.blocked.add(subject)
        return decision

    def _finding(self, subject: Subject, decision: Decision[Found], site: Site, fault: Fault) -> Finding:
        context, declared, witness = self._context, subject.declared, decision.witness or {}
        owner = context.owner(site.place)
        claims = owner.claims if isinstance(owner, d.Process) and site.check == "broken-claim" else ()
        owner = next((claim for claim in claims if claim.place == site.place), owner)
        translation = decision.attempt and decision.attempt.translation
        lead = (translation, translation.faults[site]) if translation and site in translation.faults else None
        alike = [one.place for one, _ in promises(owner) if one.check == site.check]

        meter, audits = context.meter(REPLAY_SHARE), list[Audit]()

        def replay(point: Point) -> Found:
            audits[:] = audits or [Audit(subject, context.readings, meter, site.__eq__)]
            meter.restart()
            return _evidence(audits[0], point, verdict_only=site == ("broken-claim", declared.place))

        def persists() -> bool:
            audits.clear()  # the readings, or a number in the rules, have changed
            return shows(replay, witness)

        extent = context.extent(subject, witness, replay, lead)
        return context.finding(
            site.check,
            owner.name,
            site.place,
            fault_in_words(context, subject, owner, fault, witness, extent.named),
            witness,
            persists,
            detail=str(alike.index(site.place)) if site.place in alike else " ".join(site.place.text.split()),
            extent=extent.words,
            witness_told=True,
            command=context.command(declared, witness) if isinstance(declared, d.Question) else None,
            help=help_for(context.model, owner, fault),
            related=((declared.place, f"the witness is for `{declared.name}`"),) * (declared is not owner),
        )

    def _add_commands(self, subject: Subject, question: d.Question, sites: list[Site]) -> None:
        """A fault found in a rule's own terms gets a command from the first question that runs into it."""
        for site in sites:
            translation = self._context.translation(subject)
            if translation and translation.faults.get(site, False) is not False:
                decision = self._decide(subject, site.__eq__, (ROUGH,))
                if decision.witness is not None:
                    self.found[site] = replace(
                        self.found[site], command=self._context.command(question, decision.witness)
                    )


def _evidence(audit: Audit, point: Point, verdict_only: bool) -> Found:
    found = audit.faults(point, verdict_only)
    if not found and not audit.complete:
        raise Incomplete
    return found
