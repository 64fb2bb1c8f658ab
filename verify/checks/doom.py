"""Dead ends where the states never run out, as when a counter overshoots the number that would stop it.

The engine walks to a state, and the solver proves that some bounds then hold for ever and keep the goal away.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from odds.chains.graph import Graph
from odds.chains.runs import graph_of
from odds.exact.engine import Engine
from odds.exact.expressions import Look
from odds.language.values import listed
from verify.symbolic.cycles import Guess, holding
from verify.symbolic.expressions import Env
from verify.symbolic.paths import NOWHERE
from verify.symbolic.terms import Truth, both, either
from verify.symbolic.translation import Goal, Translation

_STATES = 600
_MOST_TRIES = 24
_WORDS = {">=": "never falls below", "<=": "never rises above", "==": "stays at"}


class _Bound(NamedTuple):
    name: str
    sign: str
    value: Any

    def holds(self, translation: Translation, state: Env) -> Truth:
        return translation.apply(NOWHERE, self.sign, state[self.name], self.value)


def opening(engine: Engine, look: Look) -> Graph:
    """The states nearest the start. Those at its edge count as goals, since anything may lie beyond."""
    seen, meter = count(), engine.meter
    spare = meter.left // 2

    def stops(view: Any) -> bool:
        return look.observe(view) or next(seen) > _STATES or meter.left < spare

    return graph_of(engine, replace(look, observe=stops))


def cut_doomed(
    graph: Graph, look: Look, translation: Translation, goal: Goal, inputs: Truth
) -> Iterator[str]:
    """Cuts one region after another out of an opening, and says why there is no way back from it."""
    stepper = graph.stepper
    views = {number: view for number in graph.moves if (view := stepper.view(number))}
    hopeful = graph.leading_to({n for n in graph.goals if look.observe(views[n])} | graph.ends)
    suspects = {number: stepper.describe(number) for number in views if number not in hopeful}
    for _ in range(min(_MOST_TRIES, len(suspects))):
        if not suspects:
            return
        first, state = next(iter(suspects.items()))
        bounds = _lasting(translation, goal, inputs, state)
        if bounds is None:
            del suspects[first]
            continue
        for number in [
            n for n, other in suspects.items() if all(b.holds(translation, other) for b in bounds)
        ]:
            del suspects[number]
            graph.moves[number] = []
            graph.goals.discard(number)
        yield _in_words(graph, first, bounds)


def _lasting(translation: Translation, goal: Goal, inputs: Truth, state: Env) -> list[_Bound] | None:
    """Bounds that a state meets and no step breaks, if within them the process neither succeeds nor ends."""
    run, cycle = goal.run, goal.run.cycle
    with translation.unnoticed():
        over = either(translation.met(goal, cycle.before), translation.ended(run.process, cycle.before))
    way_out = both(inputs, cycle.inside, either(over, run.hopeless))
    if not translation.prover.possible(way_out):
        return []
    numbers = [name for name in cycle.numbers() if not isinstance(state.get(name), str)]
    bounds = [
        _Bound(name, sign, state[name])
        for name in cycle.names
        if name in state
        for sign in ((">=", "<=") if name in numbers else ("==",))
    ]
    guesses: dict[Guess, _Bound] = {partial(bound.holds, translation): bound for bound in bounds}
    step = both(inputs, cycle.again)
    kept = holding(translation, list(guesses), step, cycle.before | cycle.after, cycle.before)
    if translation.prover.possible(way_out, *(guess(cycle.before) for guess in kept)):
        return None
    return [guesses[guess] for guess in kept]


def _in_words(graph: Graph, number: int, bounds: list[_Bound]) -> str:
    stepper = graph.stepper
    titles = {state.name: state.title for state in stepper.process.states}
    signs: dict[str, _Bound] = {}
    for bound in bounds:
        signs[bound.name] = bound._replace(sign="==") if bound.name in signs else bound
    say = stepper.engine.model.say
    lasting = listed([f"{titles[one.name]} {_WORDS[one.sign]} {say(one.value)}" for one in signs.values()])
    if not bounds:
        return "it goes on for ever, and no roll or choice gets there"
    return (
        lasting if number in graph.start.weights else f"once it gets to {stepper.in_words(number)}, {lasting}"
    )
