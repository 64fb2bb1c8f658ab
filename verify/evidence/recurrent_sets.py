"""Dead ends where the states never run out, as when a counter overshoots the number that would stop it.

The engine walks to a state, and the solver proves that some bounds then hold for ever and keep the goal away: they
mark out a closed recurrent set.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

from odds.chains.graph import Graph
from odds.dice.unbounded import Sealed
from odds.exact.engine import Engine
from odds.exact.induced_chain import FREE, InducedChain
from odds.exact.runtime import Query
from odds.language.values import Value, listed
from verify.symbolic.invariants import lasting
from verify.symbolic.terms import Truth, both, either, looseness
from verify.symbolic.translation import Goal, Translation
from verify.symbolic.values import Symbolic, as_number, equal

_STATES = 600
_MOST_TRIES = 24
_WORDS = {">=": "never falls below", "<=": "never rises above", "==": "stays at"}


class _Bound(NamedTuple):
    name: str
    sign: str
    value: Value

    def holds(self, state: Mapping[str, Symbolic]) -> Truth:
        if self.sign == "==":
            return equal(state[self.name], self.value)
        gap = as_number(state[self.name]) - as_number(self.value)
        return gap >= 0 if self.sign == ">=" else gap <= 0


class Opening:
    """The states nearest the start. Those at its edge count as goals, since anything may lie beyond."""

    def __init__(self, engine: Engine, query: Query) -> None:
        self.chain = chain = InducedChain(engine, query, FREE)
        self._stepper, seen, meter = chain.stepper, count(), engine.meter
        spare = meter.left // 2

        def stops(number: int) -> bool:
            return (met := chain.seen(number)) is not None and bool(
                met or next(seen) > _STATES or meter.left < spare
            )

        self.graph = Graph(chain.space, chain.opening, stops)

    def cut(self, translation: Translation, goal: Goal, inputs: Truth) -> Iterator[str]:
        """Cuts one region after another out of the graph, and says why there is no way back from it."""
        graph, stepper = self.graph, self._stepper
        hopeful = graph.leading_to(set(filter(self.chain.seen, graph.goals)) | graph.ends)
        between_steps = (n for n in graph.moves if n not in hopeful and not stepper.choice_at(n))
        suspects = {n: stepper.values(n) for n in between_steps if type(stepper.frames[n]) is not Sealed}
        for _ in range(_MOST_TRIES):
            if not suspects:
                return
            first, state = next(iter(suspects.items()))
            bounds = _lasting(translation, goal, inputs, state)
            if bounds is None:
                del suspects[first]
                continue
            for number in [n for n, other in suspects.items() if all(b.holds(other) for b in bounds)]:
                del suspects[number]
                graph.moves[number], graph.onward[number] = [], ()
                graph.goals.discard(number)
            yield self._in_words(first, bounds)

    def _in_words(self, number: int, bounds: list[_Bound]) -> str:
        if not bounds:
            return "it goes on for ever, and no roll or choice gets there"
        stepper, signs = self._stepper, dict[str, _Bound]()
        titles = {state.name: state.title for state in stepper.process.declared.states}
        for bound in bounds:
            signs[bound.name] = bound._replace(sign="==") if bound.name in signs else bound
        say = stepper.runtime.model.say
        kept = listed(
            [f"{titles[bound.name]} {_WORDS[bound.sign]} {say(bound.value)}" for bound in signs.values()]
        )
        return (
            kept
            if number in self.graph.start.weights
            else f"once it gets to {stepper.in_words(number)}, {kept}"
        )


def _lasting(
    translation: Translation, goal: Goal, inputs: Truth, state: dict[str, Value]
) -> list[_Bound] | None:
    """Bounds that a state meets and no step breaks, if within them the process neither succeeds nor ends."""
    run, cycle, prover = goal.run, goal.run.cycle, translation.prover
    over = either(translation.met(goal, cycle.before), translation.ended(run.process, cycle.before))
    way_out = both(inputs, cycle.inside, over)
    if not prover.possible(way_out):
        return []
    numbers = cycle.numbers()
    signs = ((name, sign) for name in cycle.names for sign in ((">=", "<=") if name in numbers else ("==",)))
    bounds = (_Bound(name, sign, state[name]) for name, sign in signs if name in state)
    guesses = {
        guess: bound for bound in bounds if looseness([guess := bound.holds(cycle.before)]) < cycle.since.time
    }
    kept = lasting(prover, list(guesses), cycle, both(inputs, cycle.again))
    return None if prover.possible(way_out, *kept) else [guesses[guess] for guess in kept]
