"""Where a process stands after some steps, or at its end."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from odds.chains.graph import Graph, chances
from odds.chains.steps import Stepper
from odds.exact import linear
from odds.exact.rationals import over_one_total
from odds.exact.spread import Spread, certain, mix
from odds.exact.sums import power
from odds.language.values import Record


def after(stepper: Stepper, start: Spread, steps: int, goal: Callable[[Record], Any] | None = None) -> Spread:
    """The situations after some steps. Those that have ended, or meet the goal, stay as they are."""
    meter = stepper.engine.meter
    onward: dict[int, Spread] = {}
    resting: set[int] = set()
    now = start
    for _ in range(steps):
        for number in now.weights.keys() - onward.keys():
            moves = [] if goal and goal(stepper.view(number)) else stepper.moves(number)  # type: ignore[arg-type]
            onward[number] = moves[0].to.reduced() if moves else certain(number)
            if onward[number].weights.keys() == {number}:
                resting.add(number)
        if resting.issuperset(now.weights):
            break
        parts = [(weight, onward[number]) for number, weight in now.weights.items()]
        bits = now.total.bit_length()
        meter.limits.enforce("digits", bits * 3 // 10, "the chances have")
        meter.spend(10 + sum(len(part.weights) for _, part in parts) * (3000 + bits) // 4000)
        now = mix(parts, now.total)
    return now


def steady_total(stepper: Stepper, start: Spread, steps: int) -> Spread | None:
    """A total after some steps, when every step is alike: a sum of equal dice."""
    if len(start.weights) != 1 or not steps:
        return None
    number, first = stepper.split_total(*start.weights)
    moves = stepper.moves(number)
    if type(first) is not int or not moves or moves[0].to.weights.keys() != {number}:
        return None
    die: dict[int, int] = {}
    for _, gain, weight in moves[0].gains:
        if type(gain) is not int or type(weight) is not int:
            return None
        die[gain] = die.get(gain, 0) + weight
    one = Spread(dict(sorted(die.items())), moves[0].to.total).reduced()
    sums = power(one.weights, steps, stepper.engine.meter)
    return Spread({first + gained: weight for gained, weight in sums.items()}, one.total**steps)


def at_end(graph: Graph, observe: Callable[[Record], Any]) -> Spread:
    """What is observed at the end of a process that is sure to end."""
    if graph.flow:
        return graph.flow.seen_as(lambda number: observe(graph.stepper.view(number))).reduced()  # type: ignore[arg-type]
    rows = linear.transposed(graph.rows(graph.moves))
    visits = linear.solve(rows, chances(graph.start), graph.meter, reversed(graph.components))
    observed: dict[Any, Any] = {}
    for number in sorted(graph.ends):
        value = observe(graph.stepper.view(number))  # type: ignore[arg-type]
        observed[value] = observed.get(value, 0) + visits[number]
    return Spread(*over_one_total(observed))
