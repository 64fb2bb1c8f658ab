"""Waits for a goal that the rules allow starting, but that no rolls or choices can finish."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from odds.language import declarations as d
from odds.language import syntax as s
from verify.checks.walking import Walker
from verify.deciding import Attempt, decide, shows
from verify.findings import Finding, Proof
from verify.inspection import Inspection, proof
from verify.subjects import Subject
from verify.symbolic.paths import FINE, ROUGH
from verify.symbolic.terms import Truth, both
from verify.symbolic.translation import Translation

_MOST_COPIES = 13
_HELP = "give it a way to succeed, forbid it with `require`, or say that it is meant with `hopeless if`"


def check(inspection: Inspection, subject: Subject) -> Iterator[Finding | Proof]:
    question = subject.declared
    if not isinstance(question, d.Question):
        return
    for show in question.shows:
        if isinstance(show.value, s.Query) and show.value.kind == "wait" and not show.hazard:
            if result := _wait(inspection, subject, question, show):
                yield result


def _wait(
    inspection: Inspection, subject: Subject, question: d.Question, show: s.Show
) -> Finding | Proof | None:
    """None if a fault, which its own check reports, stands in the way of a verdict."""
    walker, budget = Walker(inspection, subject, question, show), inspection.limits.work // 2
    attempts = _attempts(inspection, subject, show)
    decision = decide(subject, attempts, walker.stuck, lambda: walker.meter.spent > budget)
    if decision.witness is None and walker.met_fault:
        return None
    title = d.titled(show.name, show.label)
    if decision.verdict == "proved":
        over = "; ".join(filter(None, (subject.ranges, decision.how)))
        return proof(
            "dead-end",
            question,
            f"“{title}” is always within reach, unless called hopeless",
            over,
            show.place,
        )
    if decision.witness is None:
        why = f"no steady progress could be proved, and {decision.fruitless('dead end')}"
        return inspection.unknown(
            "dead-end", question.name, show.place, f"whether “{title}” is always within reach", why, show.name
        )
    witness, (from_start, why) = decision.witness, decision.evidence
    said = inspection.said(subject.parameters, witness)
    fate = "can never happen" if from_start else "can fall out of reach for good"
    start = f"starting it with {said}" if said else "starting it"

    def unmended() -> bool:
        """A change that leaves nothing to wait for is no mend."""
        again = Walker(inspection, subject, question, show)
        return shows(again.stuck, witness) or again.over_at_once

    return inspection.finding(
        "dead-end",
        question.name,
        show.place,
        f"“{title}” {fate}, though the rules allow {start}: {why}",
        witness,
        unmended,
        detail=show.name,
        extent=inspection.extent(subject, decision, walker.stuck),
        command=inspection.command(question, witness),
        help=_HELP,
    )


def _attempts(inspection: Inspection, subject: Subject, show: s.Show) -> Iterator[Attempt]:
    for unrolling in (ROUGH, FINE):
        translation = inspection.translation(subject, unrolling)
        if translation is None:
            return
        goal = translation.goals.get(show.value)
        if goal is None:
            return
        conditions = translation.dead_ends(goal)
        plainest = next(conditions)
        yield Attempt(translation, plainest, leads=0)
        others = list(conditions)
        # A state where every idea of progress fails is nearly always a real dead end, so look there first.
        yield Attempt(translation, both(plainest, *others), conclusive=False)
        yield from (Attempt(translation, condition, leads=0) for condition in others)
        yield Attempt(translation, plainest)
        if len(others) < _MOST_COPIES:
            yield Attempt(translation, both(plainest, *_apart(translation, subject, show, len(others))))
        if not goal.run.cycle.until.approximations > goal.run.cycle.since.approximations:
            return


def _apart(translation: Translation, subject: Subject, show: s.Show, ideas: int) -> Iterator[Truth]:
    """Each later idea of progress on a playing of its own, since which of them works may depend on the inputs."""
    for idea in range(1, ideas + 1):
        goal = translation.goals_again(subject)[show.value]
        yield next(islice(translation.dead_ends(goal), idea, None))
