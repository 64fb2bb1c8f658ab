"""Outcomes, cases, rows, goals and levels that no input and roll reaches. Only what is proved is reported."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from odds.answers.asking import Asker
from odds.answers.results import Chance, Wait
from odds.errors import OddsError
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.values import listed
from verify import grids
from verify.checks.ceilings import ceilings
from verify.findings import Finding
from verify.inspection import Inspection
from verify.subjects import Subject
from verify.symbolic.prover import Undecidable, holds
from verify.symbolic.terms import either
from verify.symbolic.translation import Translation


class Unreachable:
    """Something is unreachable only if no subject at all reaches it."""

    def __init__(self, inspection: Inspection) -> None:
        self._inspection, self._model = inspection, inspection.model
        self._reached: set[Any] = set()
        self._mentioned: dict[Any, Subject] = {}
        self._unseen: set[d.Declaration] = set()
        """What was used by a subject that could not be translated."""
        self._ceilings: dict[d.Process, list[Finding | None]] = {}
        self._findings: list[Finding] = []

    def check(self, subject: Subject, dead_ends: set[str]) -> None:
        declared = subject.declared
        used = (declared, *self._model.uses(declared))
        if not any(
            isinstance(n, s.Cases | s.Lookup | s.Query)
            or getattr(n, "result", None)
            or isinstance(n, d.Process)
            for n in s.walk(*(u for u in used if isinstance(u, d.Routine)))
        ):
            return
        translation = self._inspection.translation(subject)
        if translation is None:
            self._unseen.update(used)
            return
        self._mark(subject, translation)
        for process, ceiling in ceilings(self._inspection, subject, translation):
            self._ceilings.setdefault(process, []).append(ceiling)
        for show in declared.shows if isinstance(declared, d.Question) else ():
            goal = translation.goals.get(
                getattr(show.value, "subject", None) if isinstance(show.value, s.Measure) else show.value
            )  # type: ignore[arg-type]
            if goal and show.name not in dead_ends and translation.prover.possible(goal.asked):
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
                shown = [what for what, when in waiting.items() if holds(model, when)] or list(waiting)
                self._reached.update(shown)
                waiting = {what: when for what, when in waiting.items() if what not in self._reached}
        except Undecidable:
            self._reached.update(waiting)

    def results(self) -> Iterator[Finding]:
        yield from self._findings
        for process, found in self._ceilings.items():
            if process not in self._unseen and len(found) == 1 and found[0]:
                yield found[0]
        for what, subject in self._mentioned.items():
            if what in self._reached and not isinstance(what, tuple | d.Row):
                owner = self._inspection.owner(what.place)
                if owner not in self._unseen:
                    yield from self._parts(what, owner, subject)

    def _parts(self, whole: Any, owner: d.Declaration, subject: Subject) -> Iterator[Finding]:
        """The parts of a rule's outcomes, of some cases or of a table that go unused though the whole is used."""
        say, over = self._model.say, subject.ranges and f"for all of {subject.ranges}"
        if isinstance(whole, d.Rule) and whole.result and whole.result.kind == "options":
            never = [say(option) for option in whole.result.options if (whole, option) not in self._reached]
            if never:
                message = f"{whole.title} is never {listed(never, 'or')}, whatever the inputs and rolls"
                help = "give it a way to come about, or take it out of the outcomes"
                yield self._inspection.finding(
                    "unreachable",
                    owner.name,
                    whole.result.place,
                    message,
                    extent=over or None,
                    detail="outcomes",
                    help=help,
                )
        elif isinstance(whole, s.Cases):
            # A case for another reading of the rules is not at fault for going unused under this one.
            if not any(
                isinstance(used, d.Input) for arm in whole.arms for used in self._model.uses(arm.test)
            ):
                for arm in (arm for arm in whole.arms if (whole, arm) not in self._reached):
                    message = f"{owner.title}: no input and roll reaches the case `{arm.place.text}`"
                    help = "check its condition, or remove it"
                    yield self._inspection.finding(
                        "unreachable",
                        owner.name,
                        arm.place,
                        message,
                        extent=over or None,
                        detail=f"case {arm.place.text}",
                        help=help,
                    )
        elif isinstance(whole, d.Table) and not whole.die:
            rows = [row for row in whole.rows if row.stretches and row not in self._reached]
            if rows:
                message = f"{whole.title}: no input and roll reaches the row{'s' * (len(rows) > 1)} for {listed([row.written[0] for row in rows])}"
                yield self._inspection.finding(
                    "unreachable",
                    whole.name,
                    rows[0].place,
                    message,
                    extent=over or None,
                    detail="rows",
                    help="check the roll that reads this table",
                )

    def _goal(self, subject: Subject, show: s.Show) -> Finding:
        inspection, question = self._inspection, subject.declared
        assert isinstance(question, d.Question)
        asker = Asker(
            self._model, question, inspection.readings, inspection.meter(inspection.limits.work // 10)
        )
        witness, why = None, ""
        for point in grids.sample(subject.parameters, 5):
            with suppress(OddsError):
                result = asker.answer(point, [show.name]).results.get(show.name)
                if isinstance(result, Wait | Chance):
                    witness, why = point, f": {result.why}" * bool(result.why)
                    break
        return inspection.finding(
            "unreachable",
            question.name,
            show.place,
            f"“{d.titled(show.name, show.label)}” never happens, whatever the inputs and rolls{why}",
            witness,
            detail=show.name,
            extent=subject.ranges and f"for all of {subject.ranges}",
            command=inspection.command(question, {}, "--only", show.name)
            if witness == grids.defaults(subject.parameters)
            else witness and inspection.command(question, witness),
            help="give the rules a way to get there, or stop asking after it",
        )
