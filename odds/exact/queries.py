"""What each kind of look at a process comes to."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import cast

from odds.chains import long_run, rewards, transient
from odds.chains.graph import Graph
from odds.chains.linear import ZERO
from odds.chains.lumping import Lumped, lumped
from odds.chains.waits import Waiting
from odds.core import ir
from odds.core.analysis import NONE, operations
from odds.core.faults import EndlessMean, NoValue
from odds.dice.pmf import Pmf, bounds_of, certain
from odds.dice.rationals import fmpq, from_field, over_one_total
from odds.dice.unbounded import Undecided, seal
from odds.exact.decisions import answered
from odds.exact.induced_chain import InducedChain, count_of_steps, no_aim, played, states_read
from odds.exact.reasons import cited
from odds.exact.runtime import Query, Run, Runtime, remembered
from odds.language.values import Rational, Record, Value, whole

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
    return remembered(runtime.processes, query, lambda: _looked(runtime, query))


def _looked(runtime: Runtime, query: Query) -> Pmf[Value]:
    look = query.look
    if query.is_the_aim and (figure := played(runtime, cast(Query, query.run.aim)).figure) is not None:
        return answered(look, figure)
    match look:
        case ir.Wait():
            wait = waiting(runtime, query)
            if look.mean and wait.mean is None:
                raise EndlessMean("it may never happen: " + why_not(runtime, query), look.place)
            return certain(whole(wait.mean) if look.mean else wait)
        case ir.Ever() if look.steps is None:
            return answered(look, waiting(runtime, query).chance)
        case ir.Ever() | ir.After():
            return _after(runtime, query)
        case ir.AtEnd():
            return _at_end(runtime, query)
        case ir.LongRun() | ir.Rate():
            return _long_run(runtime, query)
        case ir.Highest() | ir.Lowest():
            return certain(extreme(runtime, query, partial(_reachable, runtime, query)))
        case ir.PlanOf():
            if not query.run.aim:
                raise no_aim(query)
            return certain(played(runtime, query.run.aim))
        case ir.ChainOf():
            return certain(stages(InducedChain(runtime, query)))
        case ir.FromWhen() | ir.With():
            # Its plan is made anew, for a start that the first may never have met.
            run, aim = Run(query.run.process, query.run.arguments, origin=query), query.run.aim
            return certain(replace(run, aim=aim and replace(aim, run=run)))
    raise AssertionError(look)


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
    aim, playing = query.run.aim, InducedChain(runtime, query, vanishing=True)
    if aim and isinstance(aim.look, ir.Wait) and aim.look.aim > 0 and not query.given:
        return "with best play, " + playing.why_not(to_goal=True)
    if not aim or query.given or waiting(runtime, query).chance != 0:
        return playing.why_not(to_goal=True)
    if len(played(runtime, aim).graph.moves) <= _FEW_STATES:
        with suppress(Undecided):  # another plan may lead where an open-ended roll settles nothing
            return InducedChain(runtime, query, free=True).why_not(to_goal=True)
    return "with best play, " + playing.why_not(to_goal=True)


def graph_of(runtime: Runtime, query: Query) -> Graph:
    """The graph behind a look, with every choice left open. Its space is a `ProcessStepper`."""
    return InducedChain(runtime, query, free=True).graph(isinstance(query.look, ir.Wait | ir.Ever))


def _after(runtime: Runtime, query: Query) -> Pmf[Value]:
    steps, is_ever = count_of_steps(runtime, query), isinstance(query.look, ir.Ever)

    def seen(playing: InducedChain) -> Pmf[Value]:
        goal = playing.seen if is_ever else None
        found = transient.after(playing.space, playing.opening, steps, goal, playing.view)
        return playing.observed(found.map(lambda pair: (pair[0], pair[1:])))

    for name in () if is_ever else sorted(states_read(query)):
        if (playing := InducedChain(runtime, query, frozenset([name]), vanishing=True)).stepper.rewards:
            try:
                return seen(playing)
            except transient.Unpackable:
                continue
    return seen(InducedChain(runtime, query, vanishing=True))


def _at_end(runtime: Runtime, query: Query) -> Pmf[Value]:
    playing, look = InducedChain(runtime, query, states_read(query), vanishing=True), query.look
    graph, earned = playing.graph(to_goal=False), playing.stepper.rewards
    if len(graph.leading_to(graph.ends)) < len(graph.moves):
        raise never_ending(playing.why_not(to_goal=False), look)
    if look.mean and isinstance(look.subject, ir.Var) and earned:
        return certain(whole(rewards.mean_reward(graph)))
    found = playing.observed(playing.stepper.earned(graph, _REST))
    if not look.mean:
        return found
    bounds = bounds_of("mean", found)
    runtime.undecided |= bounds.mean is None
    return certain(seal(bounds.drawn()) if bounds.mean is None else bounds.mean)


def _long_run(runtime: Runtime, query: Query) -> Pmf[Value]:
    is_rate = isinstance(query.look, ir.Rate)
    playing = InducedChain(runtime, query, states_read(query) if is_rate else NONE, vanishing=True)
    graph = playing.graph(to_goal=False)
    shares = long_run.shares(graph, *long_run.visits_before_settling(graph))
    if is_rate:
        gains = (
            share * rewards.mean_gain(move)
            for n, share in shares.items()
            for move in graph.moves[n]
            if move.ways
        )
        return certain(whole(from_field(sum(gains, ZERO))))
    steps = {(number, ()): share for number, share in shares.items() if number not in graph.space.vanishing}
    return playing.observed(over_one_total(cast("dict[tuple[int, Value], fmpq]", steps)))


def never_ending(reason: str, query: ir.Query) -> NoValue:
    advice = "; for a game with no end, ask `in the long run`, or for the `rate of` a total"
    return NoValue("it may never end: " + reason + advice, query.place)


def _reachable(runtime: Runtime, query: Query, stretch: int) -> Iterable[Value]:
    playing = InducedChain(runtime, query, free=True, stretch=stretch)
    return map(playing.seen, playing.graph(to_goal=False).moves)


def extreme(runtime: Runtime, query: Query, reachable: Callable[[int], Iterable[Value]]) -> Rational:
    """The highest or lowest value that any rolls and choices can reach. `reachable` takes a `Slice.stretch`."""

    def reach(stretch: int) -> Rational:
        numbers = [cast(Rational, value) for value in reachable(stretch) if value is not None]
        extreme = max(numbers) if isinstance(query.look, ir.Highest) else min(numbers)
        if seal(extreme) is not extreme:
            raise Undecided
        return extreme

    extreme = reach(1)
    for op in operations(query.run.process.step):
        if isinstance(op, ir.Choose) and op.from_input:
            if reach(2) != extreme:
                declared = runtime.model.inputs[op.binder.name]
                note = (
                    f"The range of {declared.title} ({declared.domain}), not a rule, stops this at {extreme}"
                )
                runtime.notes[cited(note, op.place) + "."] = None
            break
    return extreme


def stages(playing: InducedChain) -> Stages:
    """The subject is a record of a `name`, whether it is `present`, and the `value`."""
    graph = playing.graph(to_goal=False)
    seen = {number: cast(Record, playing.seen(number)).values for number in graph.moves}
    labels = {value: (name, bool(present)) for name, present, value in seen.values()}
    return Stages(lumped(graph, {number: values[-1] for number, values in seen.items()}), labels)


def followed(look: ir.Query) -> ir.Term:
    """The value that a chain is of."""
    return cast(ir.Apply, look.subject).operands[-1]
