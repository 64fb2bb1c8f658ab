"""Outcomes, cases, rows, goals and levels that no input and roll reaches. Only what is proved is reported."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from odds.answers.asking import Asker
from odds.answers.results import Chance, Wait
from odds.core import ir
from odds.core.subjects import Subject
from odds.errors import OddsError, OverBudget, Place
from odds.language import declarations as d
from odds.language.sites import case_tests
from odds.language.values import listed
from odds.language.waits import look_shown
from verify.checks.ceilings import STRETCH, ceilings
from verify.evidence import grids
from verify.findings import Finding
from verify.ledger.context import REPLAY_SHARE, Context
from verify.symbolic.paths import ROUGH, SKETCH, Part
from verify.symbolic.prover import Undecidable
from verify.symbolic.terms import Unsupported, either
from verify.symbolic.translation import Translation


class Unreachable:
    """Something is unreachable only if no subject at all reaches it."""

    def __init__(self, context: Context, only: str | None = None, unrolling: int = ROUGH) -> None:
        """`only` is the detail of the one finding that matters."""
        self._only, self._unrolling = only, unrolling
        self._context, self._model = context, context.model
        self._reached: set[Part] = set()
        self._mentioned: dict[Part, Subject] = {}
        self._unseen: set[d.Declaration] = set()
        """What was used by a subject that could not be translated."""
        self._ceilings: dict[d.Process, list[Finding | None]] = {}
        self._findings: list[Finding] = []

    def check(self, subject: Subject, dead_ends: set[str]) -> None:
        declared = subject.declared
        used = (declared, *self._model.uses(declared))
        if not any(map(_has_parts, subject.nodes)):
            return
        # Only the widened translation bears on whether levels are still out of reach.
        stretch = STRETCH if self._only == "levels" else 1
        translation = self._context.translation(subject, self._unrolling, stretch)
        with suppress(Unsupported, OverBudget):
            if translation:
                translation.meter.restart()
                return self._search(subject, translation, dead_ends)
        self._unseen.update(used)

    def _search(self, subject: Subject, translation: Translation, dead_ends: set[str]) -> None:
        declared = subject.declared
        if not isinstance(declared, d.Claim) and _forbids_all(translation):
            self._findings.append(self._forbidden(subject))
            return
        only, shows = self._only, declared.shows if isinstance(declared, d.Question) else []
        for process, ceiling in (
            ceilings(self._context, subject, translation) if only in (None, "levels") else ()
        ):
            self._ceilings.setdefault(process, []).append(ceiling)
        if only not in ("levels", *(show.name for show in shows)) or only in ("outcomes", "rows"):
            self._mark(subject, translation)
        for show in (show for show in shows if only in (None, show.name)):
            for goal in translation.goals.get(look_shown(show) or show.place, [])[-1:]:
                if show.name not in dead_ends and translation.prover.possible(goal.asked):
                    if not translation.prover.possible(translation.arrivals(goal)):
                        self._findings.append(self._goal(subject, show))

    def _mark(self, subject: Subject, translation: Translation) -> None:
        self._mentioned |= {what: subject for what in translation.reached if what not in self._mentioned}
        waiting = {
            what: when
            for what, when in translation.reached.items()
            if what not in self._reached and when is not False
        }
        try:
            while waiting and (model := translation.prover.example(either(*waiting.values()))) is not None:
                shown = [what for what, when in waiting.items() if model.holds(when)] or list(waiting)
                self._reached.update(shown)
                waiting = {what: when for what, when in waiting.items() if what not in self._reached}
        except Undecidable:
            self._reached.update(waiting)

    def results(self, overlapping: set[d.Declaration]) -> Iterator[Finding]:
        """An outcome that only an overlap stands in the way of is not reported a second time."""
        yield from self._findings
        for process, found in self._ceilings.items():
            if process not in self._unseen and len(found) == 1 and found[0]:
                yield found[0]
        for what, subject in self._mentioned.items():
            if what in self._reached and not isinstance(what, tuple | d.Row | ir.Arm):
                owner = self._context.owner(what.place)
                if owner not in self._unseen and not (what is owner and owner in overlapping):
                    yield from self._parts(what, owner, subject)

    def _parts(self, whole: Part, owner: d.Declaration, subject: Subject) -> Iterator[Finding]:
        """The parts of a rule's outcomes, of some cases or of a table that go unused though the whole is used."""

        def finding(place: Place, message: str, detail: str, help: str) -> Finding:
            return self._context.finding(
                "unreachable", owner.name, place, message, extent=subject.everywhere, detail=detail, help=help
            )

        if isinstance(whole, d.Rule) and whole.result and whole.result.kind == "options":
            never = [self._model.say(o) for o in whole.result.options if (whole, o) not in self._reached]
            if never:
                message = f"{whole.title} is never {listed(never, 'or')}, whatever the inputs and rolls"
                help = "give it a way to come about, or take it out of the outcomes"
                yield finding(whole.result.place, message, "outcomes", help)
        elif isinstance(whole, ir.Branch) and not self._turns_on_readings(owner, whole):
            for arm in (arm for arm in whole.arms if arm not in self._reached):
                message = f"{owner.title}: no input and roll reaches the case `{arm.place.text}`"
                yield finding(
                    arm.place, message, f"case {arm.place.text}", "check its condition, or remove it"
                )
        elif isinstance(whole, d.Table) and not whole.die:
            if rows := [row for row in whole.rows if row.stretches and row not in self._reached]:
                keys = listed([row.written[0] for row in rows], "or")
                message = f"{whole.title}: no input and roll reaches the row for {keys}"
                yield finding(rows[0].place, message, "rows", "check the roll that reads this table")

    def _turns_on_readings(self, owner: d.Declaration, cases: ir.Branch) -> bool:
        """A case for another reading of the rules is not at fault for going unused under this one."""
        return any(
            isinstance(used, d.Input)
            for test in case_tests(owner, cases.place)
            for used in self._model.uses(test)
        )

    def _forbidden(self, subject: Subject) -> Finding:
        declared = subject.declared
        message = f"The rules forbid `{declared.name}`, whatever the inputs"
        help = "check what it and its rules `require`"
        return self._context.finding(
            "unreachable", declared.name, declared.place, message, extent=subject.everywhere, help=help
        )

    def _goal(self, subject: Subject, show: d.Show) -> Finding:
        context, question = self._context, subject.declared
        assert isinstance(question, d.Question)
        asker = Asker(self._model, question, context.readings, context.meter(REPLAY_SHARE))
        message = f"“{d.titled(show.name, show.label)}” never happens, whatever the inputs and rolls"
        witness, command = None, None
        for point in grids.sample(subject.parameters, 0 if context.terse else 5):
            with suppress(OddsError):
                result = asker.answer(point, [show.name]).results.get(show.name)
                if isinstance(result, Wait | Chance):
                    witness, command = point, context.command(question, point, "--only", show.name)
                    message += f": {result.why}" if result.why else ""
                    break
        return context.finding(
            "unreachable",
            question.name,
            show.place,
            message,
            witness,
            detail=show.name,
            extent=subject.everywhere,
            command=command,
            witness_told=True,
            help="give the rules a way to get there, or stop asking after it",
        )


def persists(context: Context, finding: Finding, routines: list[d.Routine]) -> bool:
    """Whether it can still be proved. A sketch mostly shows that, but a bound on levels is judged by invariants."""
    for unrolling in (ROUGH,) if finding.detail == "levels" else (SKETCH, ROUGH):
        search = Unreachable(context, finding.detail, unrolling)
        for routine in routines:
            search.check(context.subject(routine), set())
        if any(one.fingerprint == finding.fingerprint for one in search.results(set())):
            return True
    return False


def _forbids_all(translation: Translation) -> bool:
    possible = translation.prover.possible
    return not possible(translation.ok) and not possible(either(*translation.faults.values()))


def _has_parts(node: ir.Node) -> bool:
    match node:
        case ir.Apply():
            return node.operator in ("lookup", "within")
        case ir.Branch():
            return node.cases
    return isinstance(node, ir.Stop | ir.Start)
