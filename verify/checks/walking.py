"""Replays a wait through the exact engine, to see whether it can get stuck."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from odds.chains.best_play import surely_reaching
from odds.chains.engine import ChainEngine
from odds.chains.graph import Graph
from odds.chains.runs import graph_of, why_not
from odds.errors import OverBudget, Refused, RulebookError
from odds.exact.expressions import Absent, Look
from odds.exact.faults import Fault
from odds.exact.tail import Undecided
from odds.language import declarations as d
from odds.language import syntax as s
from verify.checks.doom import cut_doomed, opening
from verify.deciding import Incomplete
from verify.grids import Point
from verify.inspection import REPLAY_SHARE, Inspection
from verify.replay import DEPTHS
from verify.subjects import Subject
from verify.symbolic.terms import Unsupported
from verify.witnesses import Witnesses


class _Finder(ChainEngine):
    """Notes the look behind one query, without the cost of solving it."""

    sought: s.Expr | None = None

    def look(self, look: Look, measure: str | None) -> Any:
        if look.query is not self.sought:
            return super().look(look, measure)
        self.last_look = look
        return Absent("")


class Walker:
    def __init__(self, inspection: Inspection, subject: Subject, question: d.Question, show: s.Show) -> None:
        self._inspection, self._subject = inspection.afresh(), subject
        self._endless = False
        """Whether some walk has had more states than the budget allows."""
        self.meter = inspection.meter(REPLAY_SHARE)
        self._asker, self._show = inspection.asker(question, self.meter), show
        self._asker.engine = finder = _Finder(inspection.model, inspection.readings, self.meter)
        finder.sought = show.value
        self.met_fault = False
        self.over_at_once = False
        """Whether the last wait was over before its first step."""

    def stuck(self, inputs: Point) -> tuple[bool, str] | None:
        """Whether it is hopeless from the very start, and why; None if there is no dead end."""
        try:
            self._asker.begin(inputs)
            look = self._asker.look_behind(self._show, inputs)
            if look is None or look.query is not self._show.value:
                return None
            return (self._endless and self._doomed(look, inputs)) or self._walked(look, inputs)
        except Refused:
            return None
        except Fault:
            self.met_fault = True
            return None
        except (RulebookError, Undecided):
            raise Incomplete from None

    def _walked(self, look: Look, inputs: Point) -> tuple[bool, str] | None:
        try:
            graph = _deep_enough(self._asker.engine, look)
        except OverBudget:
            tried, self._endless = self._endless, True
            self.meter.restart()
            if not tried and (doomed := self._doomed(look, inputs)):
                return doomed
            raise
        self.over_at_once = graph.goals.issuperset(graph.start.weights)
        if not _is_dead(graph):
            return None
        # Walked again without the cases that the rules call hopeless, it must still be stuck.
        engine = graph.stepper.engine
        strict = engine.fresh()
        strict.refuses_hopeless, strict.droppable = True, (Undecided, Refused)
        return (not graph.goals, why_not(engine, look)) if _is_dead(graph_of(strict, look)) else None

    def _doomed(self, look: Look, inputs: Point) -> tuple[bool, str] | None:
        translation = self._inspection.translation(self._subject)
        if not translation or not (goal := translation.goals.get(self._show.value)):
            return None
        graph, pinned = opening(self._asker.engine, look), Witnesses(translation, ()).at(inputs)
        with suppress(Unsupported):
            for why in cut_doomed(graph, look, translation, goal, pinned):
                if _is_dead(graph):
                    return not graph.goals, why
        return None


def _deep_enough(engine: ChainEngine, look: Look) -> Graph:
    """The graph, with exploding dice listed as far as it takes."""
    for depth in DEPTHS[1:]:
        with suppress(Undecided):
            return graph_of(engine, look)
        engine = engine.fresh(depth=depth)
    return graph_of(engine, look)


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
