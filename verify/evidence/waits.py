"""Puts a wait through the exact engine, to see whether it can get stuck."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from odds.chains.best_play import surely_reaching
from odds.chains.graph import Graph
from odds.core import ir
from odds.core.faults import Fault, NoValue
from odds.core.hopeful import HOPING, hopeful
from odds.core.lowering import Program
from odds.core.questions import lowered
from odds.core.subjects import Subject, result_of
from odds.dice.pmf import Pmf, certain
from odds.dice.unbounded import Sealed, Undecided
from odds.errors import OddsError, OverBudget, Refused
from odds.exact import processes
from odds.exact.engine import Engine
from odds.exact.flowgraph import ENDED
from odds.exact.induced_chain import FREE, InducedChain, states_read
from odds.exact.queries import why_not
from odds.exact.runtime import Query, Run
from odds.language import declarations as d
from odds.language.values import Value
from odds.language.waits import Wait
from odds.limits import Meter
from odds.sampling.steering import Steered, Step
from verify.evidence.grids import Point
from verify.evidence.recurrent_sets import Opening
from verify.evidence.replay import Incomplete, Lenient, Replay, Starts
from verify.symbolic.terms import Unsupported
from verify.symbolic.translation import Translation

_MOST_SUSPECTS = 12
_ONE_SUSPECT = 150_000
"""The work of following every step from where a trace has stalled."""


class Stuck(NamedTuple):
    from_start: bool
    why: str
    story: tuple[str, ...] = ()


class _Found(Exception):
    def __init__(self, stuck: Stuck) -> None:
        self.stuck = stuck


class _Finder(Lenient):
    """Hands each query behind one wait to `judge`, and solves it only if a later line needs its value."""

    def __init__(self, wait: Wait, judge: Callable[[Query], Stuck | None]) -> None:
        self._wait, self.judge = wait, judge

    def asked(self, query: Query, solve: Callable[[], Pmf[Value]]) -> Pmf[Value]:
        if query.look.place != self._wait.place:
            return solve()
        if stuck := self.judge(query):
            raise _Found(stuck)
        return certain(0) if self._wait.is_result else solve()


class WaitReplay:
    """`translated` gives the subject as the solver sees it, for processes whose states never run out."""

    anywhere = False
    """Whether a stall counts even where the right choices keep clear of it."""

    def __init__(
        self,
        subject: Subject,
        wait: Wait,
        readings: Mapping[str, Value],
        meter: Meter,
        translated: Callable[[], Translation | None],
    ) -> None:
        self._subject, self._wait, self._meter, self._translated = subject, wait, meter, translated
        model, declared, program = subject.model, subject.declared, subject.program
        self._routines = [subject.routine]
        if isinstance(declared, d.Question) and wait.show:
            program = Program.of(model)
            self._routines = [lowered(program, declared).guard, result_of(model, declared, wait.show).routine]
        self._readings, self._finder = readings, _Finder(wait, self._judged)
        self._finding, self._exploring = (
            Replay(program, readings, meter, self._finder),
            Replay(program, readings, meter),
        )
        self._inputs: Point = {}
        self._endless = False
        """Whether some case has had more states than the budget allows."""
        self.explains = True
        """Whether to work out why a wait is stuck."""
        self.over_at_once = False
        """Whether the last wait was over before its first step."""

    def examine(self, inputs: Point) -> Stuck | None:
        return self._first(inputs, self._judged)

    def trace(self, inputs: Point, effort: int) -> Stuck | None:
        with suppress(Incomplete, OverBudget):
            return self._first(inputs, lambda query: self._exploring(partial(self._wandered, query, effort)))
        return None

    def _first(self, inputs: Point, judge: Callable[[Query], Stuck | None]) -> Stuck | None:
        *guards, routine = self._routines
        self._inputs, self._finder.judge = inputs, judge
        self._meter.restart()
        try:
            for guard in guards:
                with suppress(NoValue):
                    self._exploring(partial(Engine.run, routine=guard, values=inputs))
            self._finding(lambda engine: engine.run(routine, inputs))
        except _Found as found:
            return found.stuck
        except NoValue:
            if isinstance(self._subject.declared, d.Question) and not self._wait.show:
                raise Incomplete from None  # another result stopped the replay, perhaps short of the wait
        except (Refused, Fault):
            pass  # a fault has an obligation of its own, which blocks this one
        return None

    def _judged(self, query: Query) -> Stuck | None:
        if self._endless and (stuck := self._exploring(partial(self._recurrent, query))):
            return stuck
        try:
            return self._exploring(partial(self._explored, query))
        except OverBudget:
            tried, self._endless = self._endless, True
            self._meter.restart()
            if not tried and (stuck := self._exploring(partial(self._recurrent, query))):
                return stuck
            raise

    def _explored(self, query: Query, engine: Engine) -> Stuck | None:
        chain = InducedChain(engine, query, FREE)
        graph = chain.graph(to_goal=True)
        self.over_at_once = graph.goals.issuperset(graph.start.weights)
        if not _is_dead(chain, graph, self.anywhere):
            return None
        if not self.explains:
            return Stuck(not graph.goals, "")
        if query.run.aim:
            with suppress(OddsError):  # with no best play to tell of, it is a dead end all the same
                return Stuck(not graph.goals, why_not(engine, query))
        return Stuck(not graph.goals, chain.why_not(to_goal=True))

    def _recurrent(self, query: Query, engine: Engine) -> Stuck | None:
        translation = self._translated()
        if not translation or len(goals := translation.goals.get(self._wait.place, [])) != 1:
            return None
        opening = Opening(engine, query)
        with suppress(Unsupported):
            for why in opening.cut(translation, goals[0], translation.at(self._inputs)):
                if _is_dead(opening.chain, opening.graph, self.anywhere):
                    return Stuck(not opening.graph.goals, why)
        return None

    def _wandered(self, query: Query, effort: int, engine: Engine) -> Stuck | None:
        """A trace that stalls, with no choice on the way, is a lead. The engine follows every step from there."""
        if query.run.origin or states_read(query) & query.run.process.totals:
            return None
        player, suspects = Steered(engine), 0
        for step in player.wander(query.run, player.subject(query)):
            if step.stalled and (self.anywhere or not step.chose):
                if why := _doomed(engine, query, step):
                    while step.before and (earlier := _doomed(engine, query, step.before)):
                        step, why = step.before, earlier
                    return Stuck(False, why, player.retold(query.run, step))
                suspects += 1
            if player.spent > effort or suspects >= _MOST_SUSPECTS:
                break
        return None


class EndReplay(WaitReplay):
    """Puts the `query`, which no line of the rules asks, to each run of the `process` that a case starts."""

    anywhere = True
    process: d.Process
    query: ir.Wait

    def _first(self, inputs: Point, judge: Callable[[Query], Stuck | None]) -> Stuck | None:
        subject, starts, self._inputs = self._subject, Starts(), inputs
        self._meter.restart()
        engine = Engine(subject.program, self._readings, self._meter, observer=starts)
        for run in starts.of(engine, subject.slices or [subject.routine], inputs, subject.guard):
            with suppress(Refused, Fault, NoValue):
                if run.process.declared is self.process and (stuck := judge(Query(self.query, run, ()))):
                    return stuck
        return None


def _doomed(engine: Engine, query: Query, step: Step) -> str | None:
    """Why the process can neither succeed nor end from this state, if that is so and soon seen."""
    meter = Meter(replace(engine.meter.limits, work=_ONE_SUSPECT))
    engine, names = (
        Engine(engine.program, engine.readings, meter, engine.depth, engine.observer),
        query.run.process.state_names,
    )
    with suppress(OddsError, Undecided):
        chain = InducedChain(engine, query, FREE)
        state: Pmf[Value] = certain(tuple(step.env[name] for name in names))
        chain.opening = chain.stepper.opening(processes.fixed(engine, query.run), names, state)
        graph = chain.graph(to_goal=True)
        if not (graph.goals or graph.ends) and _is_dead(chain, graph):
            (first, *_) = chain.opening.to.weights
            return f"once it gets to {chain.stepper.in_words(first)}, " + chain.why_not(to_goal=True)
    return None


def _is_dead(chain: InducedChain, graph: Graph, anywhere: bool = False) -> bool:
    """Ending short of the goal is a fair loss, so long as the goal was possible. So is losing to an opponent."""
    finals = graph.goals | graph.ends
    if graph.goals and _is_sure(graph, finals, anywhere):
        return False
    if not chain.runtime.hopeless:
        return True
    # What the rules call hopeless excuses a stall only if the stall would go, were those cases to succeed now and then.
    hoped = _Hopeful(chain)
    if not (graph.goals or hoped.gets_on(list(hoped.chain.opening.to.weights), to_goal=True)):
        return True
    traps = graph.traps(graph.moves.keys() - graph.leading_to(finals))
    return not _is_sure(graph, finals.union(*filter(hoped.escapes, traps)), anywhere)


def _is_sure(graph: Graph, finals: set[int], anywhere: bool) -> bool:
    if anywhere:
        return graph.leading_to(finals).issuperset(graph.moves)
    return (surely_reaching(graph, finals).keys() | finals).issuperset(graph.start.weights)


class _Hopeful:
    """The same wait, under rules in which a hopeless case may give yes."""

    def __init__(self, actual: InducedChain) -> None:
        runtime = actual.runtime
        program = hopeful(runtime.program)

        def moved(query: Query) -> Query:
            run, origin = query.run, query.run.origin and moved(query.run.origin)
            return replace(query, run=Run(program.process(run.process.declared), run.arguments, origin))

        readings = {**runtime.readings, HOPING: True}
        engine = Engine(program, readings, runtime.meter, runtime.depth, runtime.observer)
        self._actual, self.chain = actual.stepper, InducedChain(engine, moved(actual.query), FREE)

    def escapes(self, trap: list[int]) -> bool:
        actual, stepper = self._actual, self.chain.stepper
        if any(type(actual.frames[number]) is Sealed for number in trap):
            raise Undecided
        states = (actual.values(number) for number in trap if actual.sites[number] == ENDED)
        return self.gets_on(
            [stepper.number(ENDED, tuple(map(state.get, stepper.live))) for state in states], False
        )

    def gets_on(self, waiting: list[int], to_goal: bool) -> bool:
        """Whether some rolls and choices lead from these states to the goal, or else to any end."""
        stepper, seen = self.chain.stepper, set(waiting)
        for number in waiting:
            if self.chain.seen(number) or (not to_goal and stepper.is_end(number)):
                return True
            with suppress(Refused, Fault, NoValue):  # the rules need not provide for what cannot happen
                onward = dict.fromkeys(to for move in stepper.moves(number) for to in move.to.weights)
                waiting += [to for to in onward if to not in seen]
                seen.update(onward)
        return False
