"""Waits for a goal that the rules allow starting, but that no rolls or choices can finish."""

from __future__ import annotations

from collections.abc import Iterator

from odds.answers.asking import Asker
from odds.chains.best_play import surely_reaching
from odds.chains.graph import Graph
from odds.chains.runs import graph_of
from odds.errors import Refused, RulebookError
from odds.exact.faults import Fault
from odds.exact.tail import Undecided
from odds.language import declarations as d
from odds.language import syntax as s
from odds.limits import Meter
from verify.deciding import Attempt, Incomplete, decide, extent_of, shows
from verify.findings import Finding, Proof
from verify.grids import Point
from verify.inspection import FINE, ROUGH, Inspection, proof
from verify.subjects import Subject
from verify.symbolic.terms import both

_HELP = "forbid starting it with `require`, call it hopeless on purpose with `hopeless if`, or give it a way to succeed"


def check(inspection: Inspection, subject: Subject) -> Iterator[Finding | Proof]:
    question = subject.declared
    for show in question.shows if isinstance(question, d.Question) else ():
        if isinstance(show.value, s.Query) and show.value.kind == "wait" and not show.hazard:
            assert isinstance(question, d.Question)
            yield _wait(inspection, subject, question, show)


def _wait(inspection: Inspection, subject: Subject, question: d.Question, show: s.Show) -> Finding | Proof:
    meter = inspection.meter(inspection.limits.work // 10)
    asker = Asker(inspection.model, question, inspection.readings, meter, brief=True)

    def replay(point: Point) -> tuple[bool, str] | None:
        return _stuck(asker, show, point)

    def afresh(point: Point) -> tuple[bool, str] | None:
        return _stuck(
            Asker(inspection.model, question, inspection.readings, Meter(meter.limits), brief=True),
            show,
            point,
        )

    decision = decide(
        subject,
        _attempts(inspection, subject, show),
        replay,
        lambda: meter.spent > inspection.limits.work // 2,
    )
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
    return inspection.finding(
        "dead-end",
        question.name,
        show.place,
        f"“{title}” {fate}, though the rules allow starting it{f' with {said}' * bool(said)}: {why}",
        witness,
        lambda: shows(afresh, witness),
        detail=show.name,
        extent=extent_of(subject, decision, replay),
        command=inspection.command(question, witness),
        help=_HELP,
    )


def _attempts(inspection: Inspection, subject: Subject, show: s.Show) -> Iterator[Attempt]:
    for unrolling in (ROUGH, FINE):
        translation = inspection.translation(subject, unrolling)
        if translation is None:
            return
        goal = translation.goals.get(show.value)  # type: ignore[call-overload]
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
        if not goal.run.cycle.until.approximations > goal.run.cycle.since.approximations:
            return


def _stuck(asker: Asker, show: s.Show, inputs: Point) -> tuple[bool, str] | None:
    """Whether it is hopeless from the very start, and why; None if there is no dead end."""
    try:
        asker.begin(inputs)
        look = asker.look_behind(show, inputs)
        if (
            look is None
            or look.query is not show.value
            or not _is_dead(graph := graph_of(asker.engine, look))
        ):
            return None
        # Walked again without the cases that the rules call hopeless, it must still be stuck.
        strict = asker.engine.fresh()
        strict.refuses_hopeless, strict.droppable = True, (Undecided, Refused)
        return (not graph.goals, asker.engine.why_not(look)) if _is_dead(graph_of(strict, look)) else None
    except (Refused, Fault):  # a fault is reported by its own check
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
