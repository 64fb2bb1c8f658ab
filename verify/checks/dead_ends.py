"""Waits for a goal that the rules allow starting, but that no rolls or choices can finish."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from odds.chains.best_play import surely_reaching
from odds.chains.graph import Graph
from odds.chains.runs import graph_of
from odds.errors import Refused, RulebookError
from odds.exact.faults import Fault
from odds.exact.tail import Undecided
from odds.language import declarations as d
from odds.language import syntax as s
from verify.deciding import Attempt, Incomplete, decide, shows
from verify.findings import Finding, Proof
from verify.grids import Point
from verify.inspection import REPLAY_SHARE, Inspection, proof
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
    walker, budget = _Walker(inspection, question, show), inspection.limits.work // 2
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
        why = f"no steady progress could be proved, and trying {decision.how} showed no dead end"
        return inspection.unknown(
            "dead-end", question.name, show.place, f"whether “{title}” is always within reach", why, show.name
        )
    witness, (from_start, why) = decision.witness, decision.evidence
    said = inspection.said(subject.parameters, witness)
    fate = "can never happen" if from_start else "can fall out of reach for good"
    start = f"starting it with {said}" if said else "starting it"

    def unmended() -> bool:
        """A change that leaves nothing to wait for is no mend."""
        again = _Walker(inspection, question, show)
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


class _Walker:
    """Replays one wait."""

    def __init__(self, inspection: Inspection, question: d.Question, show: s.Show) -> None:
        self.meter = inspection.meter(REPLAY_SHARE)
        self._asker, self._show = inspection.asker(question, self.meter), show
        self.met_fault = False
        self.over_at_once = False
        """Whether the last wait was over before its first step."""

    def stuck(self, inputs: Point) -> tuple[bool, str] | None:
        """Whether it is hopeless from the very start, and why; None if there is no dead end."""
        engine = self._asker.engine
        try:
            self._asker.begin(inputs)
            look = self._asker.look_behind(self._show, inputs)
            if look is None or look.query is not self._show.value:
                return None
            graph = graph_of(engine, look)
            self.over_at_once = graph.goals.issuperset(graph.start.weights)
            if not _is_dead(graph):
                return None
            # Walked again without the cases that the rules call hopeless, it must still be stuck.
            strict = engine.fresh()
            strict.refuses_hopeless, strict.droppable = True, (Undecided, Refused)
            return (not graph.goals, engine.why_not(look)) if _is_dead(graph_of(strict, look)) else None
        except Refused:
            return None
        except Fault:
            self.met_fault = True
            return None
        except RulebookError:
            raise Incomplete from None


def _is_dead(graph: Graph) -> bool:
    """Ending short of the goal is a fair loss, so long as the goal was possible."""
    excused = {
        number
        for number, moves in graph.moves.items()
        if moves and not any(move.to.weights for move in moves)
    }
    if not graph.goals and not excused:
        return True
    finals = graph.goals | graph.ends | excused
    return not (surely_reaching(graph, finals).keys() | finals).issuperset(graph.start.weights)
