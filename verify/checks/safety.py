"""No gap, overlap, value out of range, endless loop or broken claim of a process, at one place in the rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Self

from odds.core import ir
from odds.core.faults import Explained, Fault, RowFault
from odds.core.subjects import asides_of, routines_of
from odds.errors import Message
from odds.language import declarations as d
from odds.language.sites import Site, case_tests, promises
from odds.limits import Meter
from verify.evidence.faults import Audit, Met
from verify.evidence.grids import Point, number
from verify.evidence.sites import Risk, sites_in
from verify.findings import Entry, Finding, Proof
from verify.ledger.context import REPLAY_SHARE, Context, proof, sentence
from verify.ledger.obligation import AnyObligation, Decision
from verify.ledger.search import evidence_at
from verify.ledger.witnessed import Witnessed
from verify.symbolic.paths import ROUGH
from verify.symbolic.terms import Truth, either
from verify.symbolic.translation import Translation

NO_VALUE = "no-value"
"""The solver's name for a figure that may not exist. That is a fault only in a step of a process, or in a claim."""
HELP = {
    "gap": "add a case or row for it, or rule it out with `require`",
    "overlap": "narrow one of them, so that exactly one applies",
    "out-of-range": "cap it with min() or max(), `require` it away, or widen the range",
    "dead-end": "give the loop a way out that some roll can take",
    "broken-claim": "change the rules, or narrow the claim with `where`",
}


class Safe(Witnessed[Met]):
    """One for each site that a subject can reach. They share its translation, and what each case came to."""

    declared: d.Routine | d.Aside

    def __init__(
        self, context: Context, declared: d.Routine | d.Aside, site: Site, risks: dict[Site, Risk]
    ) -> None:
        super().__init__(context, declared, site.place)
        self.check, self.site, self.risk, self._risks = site.check, site, risks[site], risks
        self.traces_first = risks[site].in_process

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Declaration]:
        return [*routines_of(model), *asides_of(model)]

    @classmethod
    def of(cls, context: Context, declared: d.Routine | d.Aside) -> Iterable[Self]:
        subject = context.subject(declared)
        risks = sites_in(subject.program, subject.nodes)
        return [cls(context, declared, site, risks) for site in risks]

    # What a witness is

    @cached_property
    def meter(self) -> Meter:
        return self.context.remembered((type(self), Meter), lambda: super(Safe, self).meter)

    @cached_property
    def audit(self) -> Audit:
        return self.context.remembered((type(self), Audit), self._new_audit)

    def _new_audit(self) -> Audit:
        return Audit(self.subject, self.context.readings, self.meter)

    def _when(self, translation: Translation, site: Site) -> Truth:
        lacks_value = site.check == "gap" and self._risks[site].in_process
        return translation.any_fault(
            [site, *([Site(NO_VALUE, site.place)] if lacks_value else [])].__contains__
        )

    def condition(self, translation: Translation) -> Truth:
        """One query mostly rules out every site at once."""

        def any_is_possible() -> bool:
            return translation.prover.possible(
                either(*(self._when(translation, site) for site in self._risks))
            )

        return self.context.remembered((translation, any), any_is_possible) and self._when(
            translation, self.site
        )

    def translation(self, unrolling: int) -> Translation | None:
        """The solver takes the lines in order, but a refusal comes first and a result skips what it does not need."""

        def apart() -> Translation | None:
            subject, whole = self.subject, self.context.translation(self.subject, unrolling)
            stops = [site for site, risk in self._risks.items() if risk.stops and not risk.in_process]
            if whole and subject.guard and whole.prover.possible(whole.any_fault(stops.__contains__)):
                return self.context.translated_by_result(subject, unrolling) or whole
            return whole

        return self.context.remembered((Safe, unrolling), apart)

    def trace(self, point: Point, effort: int) -> Met | None:
        return self.audit.trace(point, self.site, effort)

    def examine(self, point: Point) -> Met | None:
        return self.audit.examine(point, self.site)

    def met_already(self) -> Iterable[Point]:
        return self.audit.cases_meeting(self.site)

    def is_blocked_by(self, refuted: AnyObligation) -> bool:
        """A query may not need the line of a step that stops the search. Nor may a mean get past its first fault."""
        hides = self.risk.in_process or isinstance(self.declared, d.Claim)
        return hides and stops_a_question(refuted) and refuted.place != self.place

    # Its words

    @cached_property
    def _owner(self) -> d.Declaration:
        owner = self.context.owner(self.place)
        claims = owner.claims if isinstance(owner, d.Process) and self.check == "broken-claim" else ()
        return next((claim for claim in claims if claim.place == self.place), owner)

    @cached_property
    def _promises(self) -> dict[Site, str]:
        return self.context.remembered((promises, self._owner), lambda: dict(promises(self._owner)))

    def proofs(self, decision: Decision[Met]) -> Iterator[Proof]:
        if self.site in self._promises:
            words = self._promises[self.site] or f"`{self.place.text}` always has an entry"
            if self.check == "dead-end" and not decision.how and self._roams():
                words = "Going round again always has a way out"
            uses = "" if self._owner.name == self.declared.name else f"the uses in {self.declared.name}"
            over = ", ".join(filter(None, (uses, self.over(decision, in_force=not self.risk.stops))))
            listed = proof(self.check, self._owner, words, over, self.place)
            yield replace(listed, routine=not self._promises[self.site])

    def _roams(self) -> bool:
        translation = self.translation(ROUGH)
        return translation is None or self.place in translation.roaming

    def unknown(self, decision: Decision[Met]) -> Finding:
        name, why = self.declared.name, f"the solver did not settle it, and {decision.fruitless('fault')}"
        question = f"whether `{name}` always has one answer, in range"
        unknown = self.context.unknown("faults", name, self.declared.place, question, why)
        return replace(unknown, related=((self.place, f"not ruled out: {self.check}"),))

    def finding(self, met: Met, witness: Point, named: Point) -> Finding:
        context, declared, owner, fault = self.context, self.declared, self._owner, met.fault
        longer = self._long_enough(witness, len(met.story) - 1)
        witness, named = witness | longer, named | longer
        alike = [site.place for site, _ in promises(owner) if site.check == self.check]
        whom = context.said(
            self.subject.parameters, {k: v for k, v in named.items() if k not in fault.quoted}
        )
        gist = ""
        if self.check == "broken-claim":
            gist = broken(
                owner, Message(": ").join(filter(None, (whom and f"it fails with {whom}", fault.message)))
            )
            message = DOES_NOT_HOLD + gist
        else:
            telling = (
                owner.label and not owner.title.endswith("?") and not fault.message.startswith(owner.title)
            )
            message = (
                (f"{owner.title}: " if telling else "") + fault.message + (f" (with {whom})" if whom else "")
            )
        is_own = declared is owner or declared.place == owner.place
        return context.finding(
            self.check,
            owner.name,
            self.place,
            message,
            witness,
            detail=str(alike.index(self.place)) if self.place in alike else " ".join(self.place.text.split()),
            witness_told=True,
            reproduction=context.reproduction(declared, witness),
            help=self._help(fault),
            related=() if is_own else ((declared.place, f"the witness is for `{declared.name}`"),),
            story=met.story,
            gist=gist,
        )

    def _help(self, fault: Fault) -> str | None:
        if sum(map(self.context.model.rolls, case_tests(self._owner, self.place))) > 1:
            return "each case here makes a roll of its own: roll once above them, and give the roll a name"
        if fault.help or isinstance(fault, Explained):
            return fault.help
        if self.check == "out-of-range" and self.risk.stops:  # no declared range is at fault
            return "narrow the ranges of the inputs, or `require` this case away"
        return HELP[self.check]

    def evidence(self, witness: Point) -> Met | None:
        self.audit = Audit(
            self.subject, self.context.readings, self.context.meter(REPLAY_SHARE), only=self.site
        )
        return super().evidence(witness)

    def _long_enough(self, witness: Point, steps: int) -> Point:
        """A process is checked for any number of steps, so an input that counts them may have to be raised."""
        counts = (node.steps for node in self.subject.nodes if isinstance(node, ir.Query))
        names = {count.name for count in counts if isinstance(count, ir.Var)}
        counting = (
            given for given in self.parameters if given.name in names and steps in (given.values or ())
        )
        longer: Point = {given.name: steps for given in counting if number(witness[given.name] or 0) < steps}
        return longer if longer and evidence_at(self, witness | longer) is not None else {}

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return [*super().behind(finding), *self.context.model.uses(self.declared)]

    # Its lines in the ledger

    def note(self, decision: Decision[Met]) -> tuple[object, ...]:
        """For a hole in a table: the table, and which hole. Keys between the same two rows are in one."""
        if not (decision.evidence and isinstance(fault := decision.evidence.fault, RowFault)):
            return ()
        starts = [low for row in fault.table.rows for low, _ in row.stretches if low is not None]
        if starts and isinstance(key := fault.key, int | Fraction):
            return fault.table.name, sum(low <= key for low in starts)
        return fault.table.name, self.context.model.say(fault.key)

    @classmethod
    def merged(cls, entries: Sequence[Entry]) -> Entry | None:
        """A fault is told in the terms of its own rule, with a command from the first question that runs into it."""
        first = super().merged(entries)
        if first is None or first.verdict != "refuted":
            return first
        found = [
            entry.findings[0] for entry in entries if (entry.kind, entry.verdict) == (first.kind, "refuted")
        ]
        alike = [finding for finding in found if finding.fingerprint == found[0].fingerprint]
        reproduction = next((finding.reproduction for finding in alike if finding.reproduction), None)
        at_defaults = True if any(finding.at_defaults for finding in alike) else found[0].at_defaults
        return replace(
            first, findings=(replace(found[0], reproduction=reproduction, at_defaults=at_defaults),)
        )

    @classmethod
    def reported(cls, own: list[Entry], everything: Sequence[Entry]) -> list[Entry]:
        """A hole in a table is reported at the table, or else at the first rule that falls into it."""
        tables = (entry for entry in everything if entry.identity[0] == "table")
        at_table = {(finding.check, entry.identity[2]) for entry in tables for finding in entry.findings}
        entries, firsts = list(own), dict[tuple[object, ...], int]()
        for at, entry in enumerate(own):
            check, place, _ = entry.identity
            if not entry.note or entry.verdict != "refuted":
                continue
            if (check, entry.note[0]) in at_table:
                entries[at] = replace(entry, findings=())
            elif (first := firsts.setdefault((check, *entry.note), at)) != at:
                (finding,) = entries[first].findings
                again = replace(finding, related=(*finding.related, (place, "and again here")))
                entries[first], entries[at] = (
                    replace(entries[first], findings=(again,)),
                    replace(entry, findings=()),
                )
        return entries


DOES_NOT_HOLD = "This does not hold: "


def broken(claim: d.Declaration, how: str) -> str:
    claimed = claim.label or claim.title
    return f"{claimed}. " + sentence(how) if how else claimed


def stops_a_question(refuted: AnyObligation) -> bool:
    """Under the readings in force."""
    return type(refuted) is Safe and refuted.risk.stops
