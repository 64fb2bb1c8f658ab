"""A process under way, and each way of looking at one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from odds.chains import best_play, outcomes, totals
from odds.chains.graph import Graph
from odds.chains.reasons import cited, why_stuck
from odds.chains.steps import Decision, Move, Policy, Setup, Stepper, needed, no_aim
from odds.chains.waits import Waiting
from odds.errors import RulebookError
from odds.exact.engine import Engine, Run
from odds.exact.expressions import Look
from odds.exact.faults import NoValue
from odds.exact.liveness import only_added_to
from odds.exact.measures import mean_of
from odds.exact.rationals import over_one_total, to_field
from odds.exact.spread import Spread
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.values import Record, whole


@dataclass(eq=False)
class Played:
    """A process solved for its aim."""

    graph: Graph
    plan: best_play.Plan
    lost: set[int]

    def __post_init__(self) -> None:
        situations = self.graph.stepper.situations
        self._choices = {
            situations[n]: self.graph.moves[n][position].choice for n, position in self.plan.items()
        }

    def choice(self, decision: Decision) -> Any:
        return self._choices.get(self.graph.stepper.key(decision))


def look_at(engine: Engine, look: Look, measure: str | None) -> Any:
    """What a query comes to; or its `measure` (a chance or mean), where that is less work."""
    return _remembered(engine.processes, (look, measure), lambda: _Looker(engine, look).result(measure))


def why_not(engine: Engine, look: Look) -> str:
    """Why the goal of a wait, or the process's end, may never come."""
    return _Looker(engine, look).why()


def graph_of(engine: Engine, look: Look) -> Graph:
    """The graph behind a query, with every choice left open."""
    looker = _Looker(engine, look)
    return looker.graph(looker.stepper(free=True), look.query.kind in ("wait", "ever"))


def stepper_for(
    engine: Engine, run: Run, wanted: frozenset[str], total: str | None = None, policy: Policy | None = None
) -> Stepper:
    """Results that need the same states share one stepper, and so its moves."""
    setup = _remembered(engine.memo, run.process, lambda: Setup(engine, run.process))
    settled = setup.settled_branches(run.arguments)
    lines, live = _remembered(engine.memo, (setup, wanted, settled), lambda: needed(setup, wanted, settled))
    key = (setup, live, settled, total, policy)
    stepper: Stepper = _remembered(engine.processes, key, lambda: Stepper(setup, lines, live, total, policy))
    return stepper


def _remembered(shelf: dict[Any, Any], key: Any, work_out: Callable[[], Any]) -> Any:
    if key not in shelf:
        shelf[key] = work_out()
    return shelf[key]


class _Looker:
    def __init__(self, engine: Engine, look: Look) -> None:
        self.engine, self.look, self.query = engine, look, look.query
        self.run: Run = look.run
        self.process: d.Process = self.run.process
        self.wanted = _states_read(self.query, self.process)
        lone = [
            one.name
            for one in self.process.states
            if one.total and one.name == getattr(self.query.subject, "name", "")
        ]
        self.total = lone[0] if lone and isinstance(self.query.subject, s.Field) else None

    def result(self, measure: str | None) -> Any:
        match self.query.kind:
            case "wait":
                waiting = self.waiting()
                if measure and waiting.mean is None:
                    raise NoValue(f"it may never happen: {self.why()}", self.query.place)
                return whole(waiting.mean) if measure else waiting
            case "ever" if self.look.steps is None:
                chance = to_field(self.waiting().chance)
                return Spread(*over_one_total({True: chance, False: 1 - chance}))
            case "ever" | "after":
                return self._after()
            case "end":
                return self._at_end(measure)
            case "plan":
                return self.played()
        return self._extreme()

    def stepper(self, total: str | None = None, free: bool = False, engine: Engine | None = None) -> Stepper:
        wanted, policy = self.wanted, None
        if self.run.aim and not free:
            played = self.played()
            aimed = played.graph.stepper
            wanted, policy = wanted | (aimed.live & aimed.setup.states) - {aimed.total}, played.choice
        stepper = stepper_for(engine or self.engine, self.run, wanted, total, policy)
        if stepper.has_choices and not free:
            raise no_aim(self.process, self.query)
        return stepper

    def graph(self, stepper: Stepper, to_goal: bool) -> Graph:
        return Graph(stepper, stepper.start(self.run.arguments), self.look.observe if to_goal else None)

    def waiting(self) -> Waiting:
        waiting: Waiting = _remembered(
            self.engine.processes, ("wait", self.look), lambda: Waiting(self.graph(self.stepper(), True))
        )
        return waiting

    def why(self) -> str:
        to_goal = self.query.kind != "end"
        free = bool(self.run.aim) and to_goal and self.waiting().chance == 0
        total = None if to_goal else self.total
        graph = self.graph(self.stepper(total, free), to_goal)
        doomed = graph.moves.keys() - graph.leading_to(graph.goals if to_goal else graph.ends)
        if not doomed or (free and graph.goals):
            return "the plan avoids it"
        return why_stuck(graph, doomed, lambda: self.stepper(total, free, self.engine.fresh()))

    def played(self) -> Played:
        aim = self.run.aim
        if aim is None:
            raise no_aim(self.process, self.query)
        key = ("played", aim, self.run.greatest)
        played: Played = _remembered(
            self.engine.processes, key, lambda: _Looker(self.engine, aim)._play(self.run.greatest)
        )
        return played

    def _play(self, greatest: bool) -> Played:
        kind = self.query.kind
        stepper = self.stepper(self.total if kind == "end" else None, free=True)
        graph = self.graph(stepper, kind != "end")
        if kind == "ever":
            return Played(graph, *best_play.for_chance(graph, greatest))

        def gain(number: int, move: Move) -> Any:
            if kind == "wait":
                return int(not isinstance(stepper.situations[number], Decision))
            return totals.mean_gain(move) if self.total else 0

        finals = dict.fromkeys(graph.goals if kind == "wait" else graph.ends, 0)
        if kind == "end" and not self.total:
            finals = {n: to_field(self.look.observe(stepper.view(n))) for n in finals}  # type: ignore[arg-type]
        try:
            plan = best_play.for_mean(graph, finals, gain, greatest)
        except best_play.Unbounded:
            raise NoValue(
                "no plan is best: going round once more always does better", self.query.place
            ) from None
        return Played(graph, plan, graph.moves.keys() - graph.leading_to(finals))

    def _after(self) -> Spread:
        steps = self.look.steps
        if type(steps) is not int or steps < 0:
            raise RulebookError(f"there cannot be {self.engine.model.say(steps)} steps", self.query.place)
        if self.query.kind == "after" and (total := self.total or self._tally()):
            stepper = self.stepper(total)
            if steady := outcomes.steady_total(stepper, stepper.start(self.run.arguments), steps):
                return steady
        stepper, observe = self.stepper(), self.look.observe
        goal = observe if self.query.kind == "ever" else None
        situations = outcomes.after(stepper, stepper.start(self.run.arguments), steps, goal)
        return situations.map(lambda number: observe(stepper.view(number)))  # type: ignore[arg-type]

    def _tally(self) -> str | None:
        """The state asked for, if with these arguments it is a total in all but name."""
        subject = self.query.subject
        if not isinstance(subject, s.Field) or not isinstance(subject.record, s.Word):
            return None
        if self.run.aim or self.engine.auditing or self.wanted != {subject.name}:
            return None
        ends_by_it = any(subject.name in s.variables_read(ending) for ending in self.process.endings)
        return subject.name if not ends_by_it and only_added_to(subject.name, self.stepper().lines) else None

    def _at_end(self, measure: str | None) -> Any:
        if spread := self._through_a_total():
            return mean_of(spread) if measure else spread
        graph = self.graph(self.stepper(self.total), False)
        if len(graph.leading_to(graph.ends)) < len(graph.moves):
            raise NoValue(f"it may never end: {self.why()}", self.query.place)
        if not self.total:
            spread = outcomes.at_end(graph, self.look.observe)
            return mean_of(spread) if measure else spread
        if measure:
            return whole(totals.mean_total(graph))
        if total := totals.spread_of_total(graph):
            return total
        raise NoValue(
            "this total can grow without limit either way, so only its mean can be given", self.query.place
        )

    def _through_a_total(self) -> Spread | None:
        """A look at the end that reads only a total, such as a test of it, need not hold it in the states."""
        names = [state.name for state in self.process.states if state.total and {state.name} == self.wanted]
        if not names or self.total or self.engine.auditing:
            return None
        graph = self.graph(self.stepper(names[0]), False)
        if len(graph.leading_to(graph.ends)) < len(graph.moves):
            return None
        return totals.seen_through(
            graph, lambda total: self.look.observe(Record((*names, "ended"), (total, True)))
        )

    def _extreme(self) -> Any:
        """The highest or lowest value that any rolls and choices can reach."""

        def reach(engine: Engine) -> Any:
            graph = self.graph(self.stepper(free=True, engine=engine), False)
            views = filter(None, map(graph.stepper.view, graph.moves))
            return (max if self.query.kind == "highest" else min)(map(self.look.observe, views))

        extreme = reach(self.engine)
        for choose in s.walk(*self.process.step):
            if isinstance(choose, s.Choose) and choose.binder.from_input and not self.engine.auditing:
                wider = self.engine.fresh()
                wider.stretch = 2
                if reach(wider) != extreme:
                    declared = self.engine.model.inputs[choose.binder.name]
                    note = f"The range of {declared.title} ({declared.domain}), not a rule, stops this at {extreme}"
                    self.engine.notes[f"{note} ({cited(choose)})."] = None
                break
        return extreme


def _states_read(query: s.Query, process: d.Process) -> frozenset[str]:
    parts = list(s.walk(query.subject))
    fields = [p.name for p in parts if isinstance(p, s.Field) and getattr(p.record, "name", "") == query.run]
    if len(fields) < sum(isinstance(part, s.Word) and part.name == query.run for part in parts):
        return frozenset(state.name for state in process.states)
    return frozenset(fields) - {"ended"}
