"""What each kind of look at a process comes to."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Protocol, cast

from odds.chains import long_run, rewards, transient
from odds.chains.graph import Graph
from odds.chains.linear import ZERO
from odds.chains.lumping import Lumped, lumped
from odds.chains.waits import Waiting
from odds.core import ir
from odds.core.analysis import operations
from odds.core.faults import EndlessMean, NoValue
from odds.dice.bounds import Figure
from odds.dice.pmf import Pmf, bounds_of, certain
from odds.dice.rationals import fmpq, from_field, over_one_total
from odds.dice.unbounded import Undecided, seal
from odds.exact.decisions import Solved, answered
from odds.exact.induced_chain import (
    FREE,
    InducedChain,
    Wanted,
    count_of_steps,
    no_aim,
    solved_game,
    states_read,
)
from odds.exact.reasons import cited
from odds.exact.runtime import Query, Run, Runtime, remembered
from odds.exact.scores import scored, totals_read
from odds.language.values import Rational, Record, Value

_FEW_STATES = 5000
_REST = Fraction(1, 1000)
"""How much of an endless total is left unlisted."""


@dataclass(frozen=True, eq=False)
class Stages:
    """A process seen through one value. Each is given with its name, and whether it is the present one."""

    lumped: Lumped
    labels: dict[Value, tuple[Value, bool]]
    name = "a chain"


def follows_hidden_plan(query: Query) -> bool:
    is_free = isinstance(query.look, ir.Highest | ir.Lowest | ir.FromWhen | ir.With)
    return bool(query.run.process.secrets and query.run.aim) and not is_free


def look_at(runtime: Runtime, query: Query) -> Pmf[Value]:
    if query.look.aim:
        return certain(replace(query.run, aim=query))
    if follows_hidden_plan(query):
        from odds.exact.hidden.following import followed, settled

        if (found := settled(runtime, query)) is not None:
            return found
        query = followed(runtime, query)
    return remembered(runtime.processes, query, lambda: Queries(runtime).answer(query))


class Arriving(Protocol):
    """Whether and when a goal comes."""

    @property
    def chance(self) -> Figure: ...

    @property
    def mean(self) -> Figure | None: ...


class Queries:
    """`answer` says what each kind of query means. The rest finds its parts, here in fractions."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime

    def answer(self, query: Query) -> Pmf[Value]:
        look, aim = query.look, query.run.aim
        if aim and query.is_the_aim and (figure := self.game(aim).figure) is not None:
            return answered(look, figure)
        match look:
            case ir.Wait():
                wait = self.arrival(query)
                if not look.mean:
                    return certain(cast(Value, wait))
                if wait.mean is None:
                    raise EndlessMean("it may never happen: " + self.why_not(query), look.place)
                return answered(look, wait.mean)
            case ir.Ever() if look.steps is None:
                return answered(look, self.arrival(query).chance)
            case ir.Ever() | ir.After():
                return self.after(query)
            case ir.AtEnd():
                return self.at_end(query)
            case ir.LongRun():
                return self.long_run(query)
            case ir.Rate():
                return answered(look, self.rate(query))
            case ir.Highest() | ir.Lowest():
                return certain(self._extreme(query))
            case ir.PlanOf():
                if not aim:
                    raise no_aim(query)
                return certain(cast(Value, self.game(aim)))
            case ir.ChainOf():
                return certain(self.stages(query))
            case ir.FromWhen() | ir.With():
                # Its plan is made anew, for a start that the first may never have met.
                run = Run(query.run.process, query.run.arguments, origin=query)
                return certain(replace(run, aim=aim and replace(aim, run=run)))
        raise AssertionError(look)

    def _extreme(self, query: Query) -> Rational:
        """The highest or lowest value that any rolls and choices can reach."""

        def reach(stretch: int) -> Rational:
            numbers = [cast(Rational, value) for value in self.reachable(query, stretch) if value is not None]
            extreme = max(numbers) if isinstance(query.look, ir.Highest) else min(numbers)
            if seal(extreme) is not extreme:
                raise Undecided
            return extreme

        extreme, steps = reach(1), operations(query.run.process.step)
        choose = next((op for op in steps if isinstance(op, ir.Choose) and op.from_input), None)
        if choose and reach(2) != extreme:
            declared = self.runtime.model.inputs[choose.binder.name]
            note = f"The range of {declared.title} ({declared.domain}), not a rule, stops this at {extreme}"
            self.runtime.notes[cited(note, choose.place) + "."] = None
        return extreme

    def game(self, aim: Query) -> Solved:
        return solved_game(self.runtime, aim)

    def arrival(self, query: Query) -> Arriving:
        return waiting(self.runtime, query)

    def why_not(self, query: Query) -> str:
        return why_not(self.runtime, query)

    def after(self, query: Query) -> Pmf[Value]:
        runtime, query = self.runtime, self._with_one_total(query)
        steps, is_ever = count_of_steps(runtime, query), isinstance(query.look, ir.Ever)

        def seen(chain: InducedChain) -> Pmf[Value]:
            goal = chain.seen if is_ever else None
            found = transient.after(chain.space, chain.opening, steps, goal, chain.view)
            return chain.observed(found.map(lambda pair: (pair[0], pair[1:])))

        for name in () if is_ever else sorted(states_read(query)):
            if (
                chain := InducedChain(runtime, query, Wanted(frozenset([name])), vanishing=True)
            ).stepper.rewards:
                with suppress(transient.Unpackable):
                    return seen(chain)
        return seen(InducedChain(runtime, query, vanishing=True))

    def _with_one_total(self, query: Query) -> Query:
        return scored(self.runtime, query) if len(totals_read(query)) > 1 else query

    def at_end(self, query: Query) -> Pmf[Value]:
        query = self._with_one_total(query) if query.look.mean else query
        chain, look = (
            InducedChain(self.runtime, query, Wanted(states_read(query)), vanishing=True),
            query.look,
        )
        graph, earned = chain.graph(to_goal=False), chain.stepper.rewards
        if len(graph.leading_to(graph.ends)) < len(graph.moves):
            raise never_ending(chain.why_not(to_goal=False), look)
        if look.mean and isinstance(look.subject, ir.Var) and earned:
            return answered(look, rewards.mean_reward(graph))
        found = chain.observed(chain.stepper.earned(graph, _REST))
        if not look.mean:
            return found
        bounds = bounds_of("mean", found)
        self.runtime.undecided |= bounds.mean is None
        return certain(seal(bounds.drawn()) if bounds.mean is None else bounds.mean)

    def long_run(self, query: Query) -> Pmf[Value]:
        chain = InducedChain(self.runtime, query, vanishing=True)
        shares = _shares(chain.graph(to_goal=False)).items()
        steps = {(number, ()): share for number, share in shares if number not in chain.space.vanishing}
        return chain.observed(over_one_total(cast("dict[tuple[int, Value], fmpq]", steps)))

    def rate(self, query: Query) -> Figure:
        graph = InducedChain(self.runtime, query, Wanted(states_read(query)), vanishing=True).graph(
            to_goal=False
        )
        moves = ((share, move) for number, share in _shares(graph).items() for move in graph.moves[number])
        return from_field(sum((share * rewards.mean_gain(move) for share, move in moves if move.ways), ZERO))

    def reachable(self, query: Query, stretch: int) -> Iterable[Value]:
        chain = InducedChain(self.runtime, query, Wanted(free=True, stretch=stretch))
        return map(chain.seen, chain.graph(to_goal=False).moves)

    def stages(self, query: Query) -> Stages:
        return stages(InducedChain(self.runtime, query))


def stages(chain: InducedChain) -> Stages:
    """The subject is a record of a `name`, whether it is `present`, and the `value`."""
    graph = chain.graph(to_goal=False)
    seen = {number: cast(Record, chain.seen(number)).values for number in graph.moves}
    labels = {value: (name, bool(present)) for name, present, value in seen.values()}
    return Stages(lumped(graph, {number: values[-1] for number, values in seen.items()}), labels)


def _shares(graph: Graph) -> dict[int, fmpq]:
    return long_run.shares(graph, *long_run.visits_before_settling(graph))


def waiting(runtime: Runtime, query: Query) -> Waiting:
    return remembered(
        runtime.processes,
        ("wait", query),
        lambda: Waiting(InducedChain(runtime, query, vanishing=True).graph(True)),
    )


def why_not(runtime: Runtime, query: Query) -> str:
    """Why the goal of a wait may never come. If the best plan has no chance, the reason is sought in every plan,
    where that is cheap.
    """
    if follows_hidden_plan(query):
        from odds.exact.hidden.following import followed

        query = followed(runtime, query)
    aim, chain = query.run.aim, InducedChain(runtime, query, vanishing=True)
    if aim and isinstance(aim.look, ir.Wait) and aim.look.aim > 0 and not query.given:
        return "with best play, " + chain.why_not(to_goal=True)
    if not aim or query.given or waiting(runtime, query).chance != 0:
        return chain.why_not(to_goal=True)
    if len(solved_game(runtime, aim).graph.moves) <= _FEW_STATES:
        with suppress(Undecided):  # another plan may lead where an open-ended roll settles nothing
            return InducedChain(runtime, query, FREE).why_not(to_goal=True)
    return "with best play, " + chain.why_not(to_goal=True)


def graph_of(runtime: Runtime, query: Query) -> Graph:
    """The graph behind a look, with every choice left open. Its space is a `ProcessStepper`."""
    return InducedChain(runtime, query, FREE).graph(isinstance(query.look, ir.Wait | ir.Ever))


def never_ending(reason: str, query: ir.Query) -> NoValue:
    advice = "; for a game with no end, ask `in the long run`, or for the `rate of` a total"
    return NoValue("it may never end: " + reason + advice, query.place)


def followed(look: ir.Query) -> ir.Term:
    """The value that a chain is of."""
    return cast(ir.Apply, look.subject).operands[-1]
