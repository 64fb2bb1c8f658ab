"""Gaps, overlaps, values out of range, endless loops and broken claims, over the whole range of every input."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from odds.exact.faults import Fault
from odds.language import declarations as d
from odds.language import syntax as s
from verify.checks.fault_words import fault_in_words
from verify.deciding import Attempt, Decision, Incomplete, Replay, decide, shows
from verify.findings import Finding, Proof
from verify.grids import Point
from verify.inspection import REPLAY_SHARE, Inspection, proof
from verify.replay import Audit
from verify.sites import Site, can_fail, promises
from verify.subjects import Subject
from verify.symbolic.paths import FINE, ROUGH
from verify.symbolic.terms import either

Wanted = Callable[[Site], bool]
_HELP = {
    "gap": "add a case or row for it, or rule it out with `require`",
    "overlap": "narrow one of them, so that exactly one applies",
    "out-of-range": "limit it with min() or max(), rule the case out with `require`, or widen the range",
    "dead-end": "give the loop a way out that some roll can take",
    "broken-claim": "change the rules, or narrow the claim with `where`",
}


class Faults:
    """Gathers what each subject shows. A place is reported once, however many rules lead to it."""

    def __init__(self, inspection: Inspection) -> None:
        self._inspection, self._model = inspection, inspection.model
        self._found: dict[Site, Finding] = {}
        self._others: list[Finding | Proof] = []
        self._covered: dict[d.Declaration, str] = {}
        """What was proved sound, and over which ranges."""
        self._doubtful: set[d.Declaration] = set()

    def results(self) -> Iterator[Finding | Proof]:
        yield from self._found.values()
        yield from self._others
        failed = {site.place for site in self._found}
        for declared, over in self._covered.items():
            for site, promise in promises(self._model, declared) if declared not in self._doubtful else ():
                if site not in self._found and (site.check in ("gap", "overlap") or site.place not in failed):
                    claims = getattr(declared, "claims", ())
                    owner = next((claim for claim in claims if claim.place == site.place), declared)
                    yield proof(site.check, owner, promise, over, site.place)

    def check(self, subject: Subject) -> None:
        declared = subject.declared
        if not can_fail(self._model, declared):
            return
        earlier = [site for site, finding in self._found.items() if not finding.command]
        while (decision := self._decide(subject, lambda site: site not in self._found)).verdict == "refuted":
            for site, fault in decision.evidence.items():
                self._found[site] = self._finding(subject, decision, site, fault)
        involved = [declared, *(used for used in self._model.uses(declared) if isinstance(used, d.Routine))]
        if decision.verdict == "proved" and not self._vacuous(subject):
            over = "; ".join(filter(None, (subject.ranges, decision.how)))
            self._covered |= {
                one: f"as used by {declared.name}, {over}" for one in involved if one not in self._covered
            }
            self._covered[declared] = over
        elif decision.verdict != "proved":
            self._doubtful.update(involved)
            self._others.append(self._undecided(subject, decision))
        if isinstance(declared, d.Question) and not self._inspection.terse:
            self._add_commands(subject, declared, earlier)

    def _replay(self, subject: Subject, wanted: Collection[Site]) -> Replay:
        """A replay that starts afresh each time."""
        inspection = self._inspection
        return lambda point: _evidence(
            Audit(inspection, subject, inspection.meter(REPLAY_SHARE)), point, wanted.__contains__
        )

    def _decide(self, subject: Subject, wanted: Wanted, thorough: bool = True) -> Decision:
        inspection = self._inspection
        meter = inspection.meter(REPLAY_SHARE)
        audit = Audit(inspection, subject, meter)

        def attempts() -> Iterator[Attempt]:
            for unrolling in (ROUGH, FINE) if thorough else (ROUGH,):
                if translation := inspection.translation(subject, unrolling):
                    yield Attempt(
                        translation,
                        either(*(when for site, when in translation.faults.items() if wanted(site))),
                    )

        def replay(point: Point) -> dict[Site, Fault]:
            meter.restart()
            return _evidence(audit, point, wanted)

        return decide(
            subject, attempts(), replay, lambda: not thorough or meter.spent > inspection.limits.work // 2
        )

    def _finding(self, subject: Subject, decision: Decision, site: Site, fault: Fault) -> Finding:
        inspection, declared, witness = self._inspection, subject.declared, decision.witness or {}
        owner = fault.node if isinstance(fault.node, d.Claim) else inspection.owner(site.place)
        replay = self._replay(subject, [site])
        condition = decision.attempt.translation.faults.get(site, False) if decision.attempt else None
        alike = [one.place for one, _ in promises(self._model, owner) if one.check == site.check]
        return inspection.finding(
            site.check,
            owner.name,
            site.place,
            fault_in_words(inspection, subject, owner, fault, witness),
            witness,
            lambda: shows(replay, witness),
            detail=str(alike.index(site.place)) if site.place in alike else " ".join(site.place.text.split()),
            extent=inspection.extent(subject, decision, replay, condition),
            command=inspection.command(declared, witness) if isinstance(declared, d.Question) else None,
            help=fault.help or _HELP[site.check],
            related=((declared.place, f"the witness is for `{declared.name}`"),) * (declared is not owner),
        )

    def _undecided(self, subject: Subject, decision: Decision) -> Finding | Proof:
        declared = subject.declared
        about_odds = any(
            isinstance(node, s.Measure) for node in s.walk(declared, *self._model.uses(declared))
        )
        if isinstance(declared, d.Claim) and about_odds and not decision.how.startswith("0 "):
            return proof(
                "broken-claim",
                declared,
                declared.label or declared.title,
                f"a grid of {decision.how}",
                verdict="bounded",
            )
        question = (
            "whether this claim holds"
            if isinstance(declared, d.Claim)
            else f"whether `{declared.name}` always has one answer, in range"
        )
        why = f"the solver did not settle it, and trying {decision.how} showed no fault"
        return self._inspection.unknown("faults", declared.name, declared.place, question, why)

    def _vacuous(self, subject: Subject) -> bool:
        """Whether nothing meets a claim's premises, which is then reported."""
        claim, inspection = subject.declared, self._inspection
        if not isinstance(claim, d.Claim) or Site("broken-claim", claim.place) in self._found:
            return False
        meter = inspection.meter()
        audit, translation = Audit(inspection, subject, meter), inspection.translation(subject)

        def meets(point: Point) -> bool:
            audit.faults(point)
            if not (audit.gave.weights or audit.complete):
                raise Incomplete
            return bool(audit.gave.weights)

        attempts = [Attempt(translation, translation.ok)] if translation else []
        if (
            decide(subject, attempts, meets, lambda: meter.spent > inspection.limits.work // 10).verdict
            != "proved"
        ):
            return False
        message = f"This holds only because nothing meets its premise: {claim.label or claim.title}"
        help = "check the `where`, the `implies` and what the rules `require`"
        self._others.append(
            inspection.finding(
                "unreachable",
                claim.name,
                claim.place,
                message,
                verdict="vacuous",
                extent=subject.ranges or None,
                help=help,
            )
        )
        return True

    def _add_commands(self, subject: Subject, question: d.Question, sites: list[Site]) -> None:
        """A fault found in a rule's own terms gets a command from the first question that runs into it."""
        translation = self._inspection.translation(subject)
        for site in sites:
            if translation and translation.faults.get(site, False) is not False:
                decision = self._decide(subject, site.__eq__, thorough=False)
                if decision.witness is not None:
                    self._found[site] = replace(
                        self._found[site], command=self._inspection.command(question, decision.witness)
                    )


def _evidence(audit: Audit, point: Point, wanted: Wanted) -> dict[Site, Fault]:
    found = {site: fault for site, fault in audit.faults(point).items() if wanted(site)}
    if not found and not audit.complete:
        raise Incomplete
    return found
