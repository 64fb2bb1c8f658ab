"""Waits for a goal that the rules allow starting, but that no rolls or choices can finish."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import islice

from odds.core.subjects import Subject
from odds.errors import Place
from odds.language import declarations as d
from odds.language.waits import Wait
from verify.checks.wait_replay import WaitReplay
from verify.evidence.search import Attempt, decide, shows
from verify.findings import Finding, Proof
from verify.ledger.context import Context, proof
from verify.symbolic.paths import FINE, ROUGH
from verify.symbolic.terms import Truth, both, either
from verify.symbolic.translation import Goal, Translation

_MOST_COPIES = 13
_HELP = "give it a way to succeed, or rule it out: `require`, `hopeless if`"
_IF_HAZARD = "; if it is a wait for something bad, mark the result `, hazard`"


def check(context: Context, subject: Subject, hidden: Collection[Place]) -> Iterator[Finding | Proof]:
    """No wait is proved that a fault in another result may have `hidden` from the search."""
    # Several results may rest on one wait, which is reported once.
    results: dict[Place, Finding | Proof | None] = {}
    for wait in subject.goals:
        if wait.place not in results or isinstance(results[wait.place], Proof):
            result = _wait(context, subject, wait)
            if wait.place not in results or not isinstance(result, Proof):
                results[wait.place] = result
    yield from (one for at, one in results.items() if one and not (at in hidden and isinstance(one, Proof)))


def _wait(context: Context, subject: Subject, wait: Wait) -> Finding | Proof | None:
    """None if a fault, which its own check reports, stands in the way of a verdict."""
    declared, place = subject.declared, (wait.show if wait.show and wait.is_result else wait.query).place
    replay, budget = WaitReplay(context, subject, wait), max(1, context.limits.work // 2)
    attempts = _attempts(context, subject, wait.place)
    decision = decide(subject, attempts, replay.stuck, lambda: replay.meter.spent / budget)
    if decision.witness is None and replay.met_fault:
        return None
    if decision.verdict == "proved":
        over = "; ".join(filter(None, (subject.ranges, decision.how)))
        return proof(
            "dead-end",
            declared,
            f"{wait.title} is always within reach, unless called hopeless",
            over,
            place,
        )
    if decision.witness is None or decision.evidence is None:
        why = f"no steady progress could be proved, and {decision.fruitless('dead end')}"
        return context.unknown(
            "dead-end", declared.name, place, f"whether {wait.title} is always within reach", why, wait.name
        )
    witness, (from_start, why) = decision.witness, decision.evidence
    lead = None
    if decision.attempt:
        translation = decision.attempt.translation
        translation.meter.restart()  # the attempts may have left it nothing
        lead = translation, next(_stalls(translation, translation.goals[wait.place]))
    replay.explains = False
    extent = context.extent(subject, witness, replay.stuck, lead)
    said = context.said(subject.parameters, extent.named)
    fate = "can never happen" if from_start else "can fall out of reach for good"
    start = f"starting it with {said}" if said else "starting it"

    def unmended() -> bool:
        """A change that leaves nothing to wait for is no mend."""
        again = WaitReplay(context, subject, wait)
        return shows(again.stuck, witness) or again.over_at_once

    return context.finding(
        "dead-end",
        declared.name,
        place,
        f"{wait.title} {fate}, though the rules allow {start}: {why}",
        witness,
        unmended,
        detail=wait.name,
        extent=extent.words,
        witness_told=True,
        command=context.command(declared, witness) if isinstance(declared, d.Question) else None,
        help=_HELP if wait.show is None or wait.show.value is wait.query else _HELP + _IF_HAZARD,
    )


def _attempts(context: Context, subject: Subject, place: Place) -> Iterator[Attempt | None]:
    for unrolling in (ROUGH, FINE):
        translation = context.translation(subject, unrolling)
        if translation is None:
            return
        goals = translation.goals.get(place)
        if not goals:
            return
        conditions = _stalls(translation, goals)
        plainest = next(conditions)
        yield Attempt(translation, plainest, leads=0)
        # A state that nothing changes is nearly always a real dead end, so look there first.
        still = either(*(one for goal in goals for one in translation.dead_ends(goal, standstill=True)))
        yield Attempt(translation, still, conclusive=False)
        others = list(conditions)
        yield from (Attempt(translation, condition, leads=0) for condition in others)
        yield Attempt(translation, plainest)
        yield None
        if len(others) < _MOST_COPIES:
            yield Attempt(translation, both(plainest, *_apart(translation, subject, place, len(others))))
        if all(goal.run.cycle.exact and goal.run.start is goal.run.cycle.start for goal in goals):
            return


def _apart(translation: Translation, subject: Subject, place: Place, ideas: int) -> Iterator[Truth]:
    """Each later idea of progress on a playing of its own, since which of them works may depend on the inputs."""
    for idea in range(1, ideas + 1):
        goals = translation.goals_again(subject)[place]
        yield next(islice(_stalls(translation, goals), idea, None))


def _stalls(translation: Translation, goals: list[Goal]) -> Iterator[Truth]:
    """For each idea of progress, that it fails in some taking of the wait."""
    return (either(*stalls) for stalls in zip(*map(translation.dead_ends, goals), strict=False))
