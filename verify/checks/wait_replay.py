"""Replays a wait through the exact engine, to see whether it can get stuck."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Self

from odds.answers.deepening import decided
from odds.chains.best_play import surely_reaching
from odds.chains.graph import Graph
from odds.core import ir
from odds.core.faults import Fault, NoValue
from odds.core.lowering import Program
from odds.core.questions import lowered
from odds.core.subjects import Subject, result_of
from odds.dice.pmf import Pmf, certain
from odds.dice.unbounded import Undecided
from odds.errors import OverBudget, Refused, RulebookError
from odds.exact.engine import Engine
from odds.exact.induced_chain import InducedChain
from odds.exact.queries import graph_of, why_not
from odds.exact.runtime import Query
from odds.language import declarations as d
from odds.language.values import Value
from odds.language.waits import Wait
from verify.checks.recurrent_sets import Opening
from verify.evidence.grids import Point
from verify.evidence.replay import DEPTHS, Lenient
from verify.evidence.search import Incomplete
from verify.ledger.context import REPLAY_SHARE, Context
from verify.symbolic.terms import Unsupported


class Stuck(NamedTuple):
    from_start: bool
    why: str


class _Found(Exception):
    def __init__(self, stuck: Stuck) -> None:
        self.stuck = stuck


class _Finder(Lenient):
    """Hands each look behind one wait to `examine`, and solves it only if a later line needs its value."""

    wait: Wait
    examine: Callable[[Query], None]

    def fresh(self, depth: int | None = None) -> Self:
        engine = super().fresh(depth)
        engine.wait, engine.examine = self.wait, self.examine
        return engine

    def look(self, query: Query) -> Pmf[Value]:
        if query.look.place == self.wait.place:
            self.examine(query)
            if self.wait.is_result:
                return certain(0)
        return super().look(query)


class _Hopeful(Lenient):
    """Leaves out the cases that the rules call hopeless."""

    def stopped(self, stop: ir.Stop, *values: Value) -> None:
        raise Refused("")

    def stop(self, error: Fault | Refused) -> None:
        if isinstance(error, Fault):
            raise error


class WaitReplay:
    def __init__(self, context: Context, subject: Subject, wait: Wait) -> None:
        self._context, self._subject, self._wait = context.afresh(), subject, wait
        self._endless = False
        """Whether some replay has had more states than the budget allows."""
        self.meter = context.meter(REPLAY_SHARE)
        model, declared, program = context.model, subject.declared, subject.program
        self._guard, self._routine = None, subject.routine
        if isinstance(declared, d.Question) and wait.show:
            program = Program.of(model)
            self._guard, self._routine = (
                lowered(program, declared).guard,
                result_of(model, declared, wait.show).routine,
            )
        self._engine = Lenient(program, context.readings, self.meter)
        self._finder = _Finder(program, context.readings, self.meter)
        self._finder.wait, self._finder.examine = wait, self._examine
        self._inputs: Point = {}
        self.explains = True
        """Whether to work out why a wait is stuck."""
        self.met_fault = False
        self.over_at_once = False
        """Whether the last wait was over before its first step."""

    def stuck(self, inputs: Point) -> Stuck | None:
        """None if there is no dead end."""
        self._inputs = inputs
        for engine in (self._engine, self._finder):
            engine.forget_processes()
        try:
            if self._guard:
                self._run(self._engine, self._guard)
            self._run(self._finder, self._routine)
        except _Found as found:
            return found.stuck
        except NoValue:
            if isinstance(self._subject.declared, d.Question) and not self._wait.show:
                raise Incomplete from None  # another result stopped the replay, perhaps short of the wait
        except Refused:
            pass
        except Fault:
            self.met_fault = True
        except (RulebookError, Undecided):
            raise Incomplete from None
        return None

    def _run(self, engine: Engine, routine: ir.Routine) -> None:
        self.meter.restart()
        decided(
            engine, lambda deep: deep.run(routine, self._inputs), self._subject.explodes, self._wait.place
        )

    def _examine(self, query: Query) -> None:
        try:
            stuck = (self._endless and self._recurrent(query)) or self._explored(query)
        except Undecided:
            raise Incomplete from None
        if stuck:
            raise _Found(stuck)

    def _explored(self, query: Query) -> Stuck | None:
        try:
            engine, graph = _deep_enough(self._engine, query)
        except OverBudget:
            tried, self._endless = self._endless, True
            self.meter.restart()
            if not tried and (stuck := self._recurrent(query)):
                return stuck
            raise
        self.over_at_once = graph.goals.issuperset(graph.start.weights)
        if not _is_dead(graph):
            return None
        if engine.hopeless:  # without the cases that the rules call hopeless, it must still be stuck
            hopeful = _Hopeful(engine.program, engine.readings, engine.meter, engine.depth)
            if not _is_dead(graph_of(hopeful, query)):
                return None
        if not self.explains:
            return Stuck(not graph.goals, "")
        if query.run.aim:
            with suppress(NoValue, Refused):  # with no best play to tell of, it is a dead end all the same
                return Stuck(not graph.goals, why_not(engine, query))
        return Stuck(not graph.goals, InducedChain(engine, query, free=True).why_not(to_goal=True))

    def _recurrent(self, query: Query) -> Stuck | None:
        translation = self._context.translation(self._subject)
        if not translation or len(goals := translation.goals.get(self._wait.place, [])) != 1:
            return None
        opening = Opening(self._engine, query)
        with suppress(Unsupported):
            for why in opening.cut(translation, goals[0], translation.at(self._inputs)):
                if _is_dead(opening.graph):
                    return Stuck(not opening.graph.goals, why)
        return None


def _deep_enough(engine: Engine, query: Query) -> tuple[Engine, Graph]:
    """The graph, with exploding dice listed as far as it takes."""
    for depth in DEPTHS[1:]:
        with suppress(Undecided):
            return engine, graph_of(engine, query)
        engine = engine.fresh(depth)
    return engine, graph_of(engine, query)


def _is_dead(graph: Graph) -> bool:
    """Ending short of the goal is a fair loss, so long as the goal was possible. So is losing to an opponent."""
    excused = {n for n, moves in graph.moves.items() if moves and not any(move.to.weights for move in moves)}
    if not graph.goals and not excused:
        return True
    finals = graph.goals | graph.ends | excused
    return not (surely_reaching(graph, finals).keys() | finals).issuperset(graph.start.weights)
