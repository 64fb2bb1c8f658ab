"""What the search for faults comes to: each fault once, what is proved, and what is left undecided."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from odds.core import ir
from odds.core.analysis import walk_calls
from odds.core.faults import RowFault
from odds.core.questions import lowered
from odds.core.subjects import Subject, can_fail
from odds.errors import Place
from odds.language import declarations as d
from odds.language.sites import Site, promises
from odds.language.values import in_words
from verify.checks.faults import Faults, Found
from verify.evidence.grids import Point
from verify.evidence.replay import Audit, Wanted
from verify.evidence.search import Attempt, Decision, Incomplete, decide
from verify.findings import Finding, Proof
from verify.ledger import premises
from verify.ledger.context import UNTRANSLATABLE, Context, proof
from verify.symbolic.paths import ROUGH, SKETCH


class Soundness:
    def __init__(self, context: Context) -> None:
        self._context, self._model = context, context.model
        self._faults = Faults(context)
        self._others: list[Finding | Proof] = []
        self._covered: dict[d.Declaration, str] = {}
        """What was proved sound, and over which ranges."""
        self._doubtful: set[d.Declaration] = set()
        self.hidden: set[Place] = set()
        """Where the search may not have got to, though some answer does."""

    def check(self, subject: Subject) -> None:
        declared = subject.declared
        if not (isinstance(declared, d.Claim) or any(map(can_fail, subject.nodes))):
            return
        decision, involved = self._faults.search(subject), self._involved(declared)
        self.hidden |= self._behind_faults(subject)
        is_claim = isinstance(declared, d.Claim)
        if is_claim and subject in self._faults.blocked:
            return  # the gap or overlap is reported, and until it is mended there is nothing to say
        broken = Site("broken-claim", declared.place) in self._faults.found
        if decision.verdict != "proved":
            self._doubtful.update(involved)
            self._others += [] if broken else [self._undecided(subject, decision)]
        elif not is_claim or broken or self._is_met(subject):
            over = "; ".join(filter(None, (subject.ranges, decision.how)))
            borrowed = ", ".join(filter(None, (f"the uses in {declared.name}", over)))
            self._covered = dict.fromkeys(involved, borrowed) | self._covered | {declared: over}

    def check_other_readings(self, routines: Sequence[d.Routine]) -> None:
        """A ruling offers its readings to every table, so each must leave the rules with one answer."""
        found = self._faults.found

        def wanted(site: Site) -> bool:
            return site.has_no_answer and site not in found

        exposed = [one for one in routines if self._is_exposed(one, wanted)]
        for ruling, reading, other in self._context.other_readings(
            ruling for one in exposed for ruling in self._open_rulings(one)
        ):
            other.doing(under := f"{ruling.name}={in_words(reading)}")
            faults = Faults(other, wanted, thorough=False)
            for routine in (one for one in exposed if ruling in self._model.uses(one)):
                faults.search(other.subject(routine))
                other.forget_translations()
            for site, finding in faults.found.items():
                # With a fingerprint of its own, accepting it in a baseline cannot excuse the usual reading.
                message = f"Under the reading {under}: {finding.message}"
                rests_on = (premises.reading(ruling, reading),)
                found[site] = replace(
                    finding, message=message, detail=f"{finding.detail} {under}", rests_on=rests_on
                )
                other.replays[found[site].fingerprint] = other.replays.pop(finding.fingerprint)

    def results(self, in_tables: Collection[tuple[str, str]]) -> Iterator[Finding | Proof]:
        """`in_tables` has the check and the name of each table that was found at fault by itself."""
        yield from self._findings(in_tables)
        yield from self._others
        found = self._faults.found
        failed = {site.place for site in found}
        for declared, over in self._covered.items():
            for site, promise in promises(declared) if declared not in self._doubtful else ():
                if site in found or site.place in self.hidden:
                    continue
                if site.has_no_answer or site.place not in failed:
                    claims = getattr(declared, "claims", ())
                    owner = next((claim for claim in claims if claim.place == site.place), declared)
                    yield proof(site.check, owner, promise, over, site.place)

    @property
    def overlapping(self) -> set[d.Declaration]:
        return {self._context.owner(site.place) for site in self._faults.found if site.check == "overlap"}

    def _findings(self, in_tables: Collection[tuple[str, str]]) -> Iterator[Finding]:
        """A hole in a table is reported at the table, or else at the first rule that falls into it."""
        merged: dict[object, Finding] = {}
        for site, finding in self._faults.found.items():
            fault = self._faults.causes.get(site)
            if not isinstance(fault, RowFault):
                merged[site] = finding
            elif (site.check, fault.table.name) not in in_tables:
                first = merged.setdefault(hole := _hole(fault), finding)
                if first is not finding:
                    merged[hole] = replace(first, related=(*first.related, (site.place, "and again here")))
        return iter(merged.values())

    def _involved(self, declared: d.Routine) -> list[d.Routine]:
        return [declared, *(used for used in self._model.uses(declared) if isinstance(used, d.Routine))]

    def _behind_faults(self, subject: Subject) -> set[Place]:
        """The search ends at a question's first fault, but a result that does not need that line goes on."""
        if not isinstance(question := subject.declared, d.Question):
            return set()
        places = _places(subject.nodes) - _ranges(subject.nodes)
        stops = [site for site in self._faults.found if site.place in places]
        if stops and (translation := self._context.translation(subject)):
            stops = [
                site for site in stops if translation.prover.possible(translation.faults.get(site, False))
            ]
        hidden: set[Place] = set()
        for result in lowered(subject.program, question).results if stops else ():
            needed = _places(list(walk_calls(*result.routine.body)))
            if any(site.place not in needed for site in stops):
                hidden |= needed
        return hidden

    def _open_rulings(self, routine: d.Routine) -> list[d.Input]:
        inputs = (used for used in self._model.uses(routine) if isinstance(used, d.Input))
        return [one for one in inputs if one.kind == "ruling" and one.name not in self._context.settled]

    def _is_exposed(self, routine: d.Routine, wanted: Wanted) -> bool:
        """Whether another reading may leave it without an answer. One query mostly rules that out for them all."""
        sites = (site for one in self._involved(routine) for site, _ in promises(one))
        rulings = self._open_rulings(routine)
        if isinstance(routine, d.Claim) or not (rulings and any(site.has_no_answer for site in sites)):
            return False
        self._context.doing(f"{routine.name} under other readings")
        for unrolling in (SKETCH, ROUGH):
            with suppress(*UNTRANSLATABLE):
                translation = self._context.blank_translation(4, unrolling)
                one_differs = translation.vary(rulings)
                translation.of(self._context.subject(routine))
                if not translation.prover.possible(one_differs, translation.any_fault(wanted)):
                    return False
        return True

    def _undecided(self, subject: Subject, decision: Decision[Found]) -> Finding | Proof:
        declared = subject.declared
        about_odds = any(
            isinstance(node, ir.Measure) or (isinstance(node, ir.Query) and node.mean)
            for node in subject.nodes
        )
        if isinstance(declared, d.Claim) and about_odds and decision.how:
            claimed = declared.label or declared.title
            return proof("broken-claim", declared, claimed, f"a grid of {decision.how}", verdict="bounded")
        question = (
            "whether this claim holds"
            if isinstance(declared, d.Claim)
            else f"whether `{declared.name}` always has one answer, in range"
        )
        why = f"the solver did not settle it, and {decision.fruitless('fault')}"
        return self._context.unknown("faults", declared.name, declared.place, question, why)

    def _is_met(self, subject: Subject) -> bool:
        """Whether anything meets a claim's premises. If nothing does, that is reported."""
        claim, context = subject.declared, self._context
        meter = context.meter()
        audit, translation = Audit(subject, context.readings, meter), context.translation(subject)

        def meets(point: Point) -> bool:
            audit.faults(point, verdict_only=True)
            if not (audit.gave.weights or audit.complete):
                raise Incomplete
            return bool(audit.gave.weights)

        attempts = [Attempt(translation, translation.ok)] if translation else []
        decision = decide(subject, attempts, meets, lambda: 10 * meter.spent / context.limits.work)
        if decision.verdict != "proved":
            return True
        # A fault that stops every playing is reported by itself. Leaving a declared range stops none.
        ranges = _ranges(subject.nodes)
        if translation and any(
            site.place not in ranges and translation.prover.possible(when)
            for site, when in translation.faults.items()
        ):
            return False
        why, help = (
            "nothing meets its premise",
            "check the `where`, the `implies` and what the rules `require`",
        )
        if audit.valueless:
            why, help = "a figure in it has no value", "show that figure in a question, to be told why"
        self._others.append(
            context.finding(
                "unreachable",
                claim.name,
                claim.place,
                f"This holds only because {why}: {claim.label or claim.title}",
                verdict="vacuous",
                extent=subject.ranges or None,
                help=help,
            )
        )
        return False


def _places(nodes: Sequence[ir.Node]) -> set[Place]:
    """Those of the nodes, and of the ranges and claims that they check."""
    claims = (claim for node in nodes if isinstance(node, ir.Start) for claim in node.process.claims)
    return {one.place for one in (*nodes, *claims) if hasattr(one, "place")} | _ranges(nodes)


def _ranges(nodes: Sequence[ir.Node]) -> set[Place]:
    constants = (node.value for node in nodes if isinstance(node, ir.Const))
    return {one.place for one in constants if isinstance(one, ir.Promise)}


def _hole(fault: RowFault) -> tuple[object, ...]:
    """Keys between the same two rows are in one hole."""
    starts = [low for row in fault.table.rows for low, _ in row.stretches if low is not None]
    return (
        fault.check,
        fault.table,
        sum(low <= fault.key for low in starts)
        if starts and isinstance(fault.key, int | Fraction)
        else fault.key,
    )
