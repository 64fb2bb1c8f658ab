"""Best play by exact policy iteration, one strongly connected component at a time.

Values are maximised, except in the `opposed` states, where another player minimises them. That player's reply is
improved until it is best before the first player's plan is touched, which is Hoffman and Karp's strategy iteration.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection, Iterable

from odds.chains import linear
from odds.chains.graph import Graph, Move
from odds.chains.linear import ONE, ZERO
from odds.dice.rationals import cost_of, fmpq, ratio

Allowed = dict[int, list[int]]
"""For each state, which of its moves may be used, by position."""
Plan = dict[int, int]
Values = dict[int, fmpq]
Gain = Callable[[int, Move], fmpq]
Options = dict[int, tuple[fmpq, Values]]
"""By position: what a move is worth outside the component at hand, and its chances within it."""


class Unbounded(Exception):
    """Going round some loop once more always does better, so no plan is best."""


class Stalling(Exception):
    """Two players can keep the game from ending, and a mean says nothing of who gains by that."""


def for_chance(graph: Graph, opposed: Collection[int], goals: set[int]) -> tuple[Plan, Values]:
    """The plan for the greatest chance of these goals. Going on for ever is missing them."""
    allowed = _all_moves(graph, graph.moves.keys() - goals)
    region = _attractor(graph, goals, allowed, opposed).keys() | goals
    values = dict.fromkeys(graph.moves.keys() - region, ZERO) | dict.fromkeys(goals, ONE)
    plan = {
        number: next(i for i, move in enumerate(graph.moves[number]) if region.isdisjoint(move.to.weights))
        for number in opposed
        if number not in region and graph.moves[number]
    }
    allowed = _all_moves(graph, region - goals)
    return plan | _improved(graph, allowed, values, lambda n, move: ZERO, opposed), values


def for_mean(graph: Graph, finals: Values, gain: Gain, opposed: Collection[int]) -> tuple[Plan, Values]:
    """The plan for the greatest mean among those sure to finish; elsewhere, for the best chance of finishing."""
    values = dict(finals)
    if opposed:
        allowed = _all_moves(graph, graph.moves.keys() - finals)
        if len(_attractor(graph, finals, allowed, allowed)) < len(graph.moves) - len(finals):
            raise Stalling
        return _improved(graph, allowed, values, gain, opposed), values
    return _finishing(graph, values, gain, ())


def for_wait(graph: Graph, cost: Gain, delayers: Collection[int]) -> tuple[Plan, Values]:
    """The plan for the least mean wait, against the `delayers`. A step costs -1, so the values are negative.

    A wait that may not end is longer than any other, and has no value. There the play is for the chance that it ends.
    """
    return _finishing(graph, dict.fromkeys(graph.goals, ZERO), cost, delayers)


def _finishing(graph: Graph, values: Values, gain: Gain, opposed: Collection[int]) -> tuple[Plan, Values]:
    """`values` starts with those of the final states."""
    allowed = surely_reaching(graph, set(values), opposed)
    plan = _improved(graph, allowed, values, gain, opposed)
    if not values.keys() >= graph.start.weights.keys() or (opposed and len(values) < len(graph.moves)):
        plan |= for_chance(graph, opposed, set(values))[0]
    return plan, values


def surely_reaching(graph: Graph, targets: set[int], opposed: Collection[int] = ()) -> Allowed:
    """Where some plan is sure to reach a target whatever the opposed states do, and the moves that keep it so."""
    allowed = _all_moves(graph, graph.moves.keys() - targets)
    if not opposed and len(graph.leading_to(targets)) == len(graph.moves):
        return allowed
    while True:
        region = _attractor(graph, targets, allowed, opposed).keys() | targets
        narrower = {
            number: [i for i in positions if region.issuperset(graph.moves[number][i].to.weights)]
            for number, positions in allowed.items()
            if number in region
        }
        for number in opposed:
            if narrower.get(number) != allowed.get(number):
                narrower.pop(number, None)
        if narrower == allowed:
            return allowed
        allowed = narrower


def _all_moves(graph: Graph, numbers: Iterable[int]) -> Allowed:
    return {
        number: list(range(len(graph.moves[number]))) for number in sorted(numbers) if graph.moves[number]
    }


def _attractor(
    graph: Graph,
    targets: Iterable[int],
    allowed: Allowed,
    opposed: Collection[int] = (),
    earliest: bool = False,
) -> Plan:
    """A move for each state that can reach a target whatever is done in the opposed ones, such that they do.

    With `earliest`, a state's first move is used wherever the first moves get there by themselves.
    """
    users: dict[int, list[tuple[int, int]]] = {}
    for number, positions in allowed.items():
        for position in positions:
            for to in graph.moves[number][position].to.weights:
                users.setdefault(to, []).append((position, number))
    graph.meter.spend(sum(map(len, users.values())))
    escapes = {number: set(positions) for number, positions in allowed.items() if number in opposed}
    plan: Plan = {}
    reached = sorted(targets)
    inside = set(reached)
    spare: list[tuple[int, int]] = []
    while reached or spare:
        fallback = not reached
        for position, number in [heapq.heappop(spare)] if fallback else users.get(reached.pop(), ()):
            if number in inside:
                continue
            if number in escapes:
                escapes[number].discard(position)
                if escapes[number]:
                    continue
                position = allowed[number][0]
            if fallback or not earliest or position == allowed[number][0]:
                inside.add(number)
                plan[number] = position
                reached.append(number)
            else:
                heapq.heappush(spare, (position, number))
    return plan


def _improved(
    graph: Graph, allowed: Allowed, values: Values, gain: Gain, opposed: Collection[int] = ()
) -> Plan:
    """The best plan, taking the earliest option on a tie. It fills in `values`."""
    plan: Plan = {}
    for component in graph.components:
        part = {number for number in component if number in allowed}
        moves = {
            n: {i: _option(graph, n, graph.moves[n][i], part, values, gain) for i in allowed[n]}
            for n in sorted(part)
        }
        if any(inside for options in moves.values() for _, inside in options.values()):
            plan |= _iterated(graph, moves, values, opposed)
            continue
        for number, options in moves.items():
            worths = {i: known for i, (known, _) in options.items()}
            plan[number] = best = (min if number in opposed else max)(worths, key=worths.__getitem__)
            values[number] = worths[best]
    return plan


def _option(
    graph: Graph, number: int, move: Move, part: set[int], values: Values, gain: Gain
) -> tuple[fmpq, Values]:
    weights, total = move.to.weights, move.to.total
    known, inside = None, {}
    for to, weight in weights.items():
        if to in part:
            inside[to] = ratio(weight, total)
        else:  # most moves are choices, which lead to one state, so no arithmetic is done that can be spared
            share = values[to] if weight == 1 else weight * values[to]
            known = share if known is None else known + share
    worth = ZERO if known is None else known if total == 1 else known / total
    worth = worth if (gained := gain(number, move)) is ZERO else worth + gained
    graph.meter.spend(4 + len(weights) * (1 + cost_of(worth)))
    return worth, inside


def _worths(graph: Graph, options: Options, values: Values) -> Values:
    worths = {
        i: sum([chance * values[to] for to, chance in row.items()], known)
        for i, (known, row) in options.items()
    }
    graph.meter.spend(sum((len(options[i][1]) + 1) * cost_of(worth) for i, worth in worths.items()))
    return worths


def _iterated(graph: Graph, moves: dict[int, Options], values: Values, opposed: Collection[int]) -> Plan:
    """Starts from a plan that leaves the component. Strict improvements keep it so, unless none is best."""
    exits = {to for n in moves for i in moves[n] for to in graph.moves[n][i].to.weights} - moves.keys()
    plan = _attractor(graph, exits, {number: list(options) for number, options in moves.items()}, opposed)
    while True:
        rows = {number: moves[number][position][1] for number, position in plan.items()}
        known = {number: moves[number][position][0] for number, position in plan.items()}
        values |= linear.solve(rows, known, graph.meter, first=graph.space.vanishing)
        worths = {n: _worths(graph, options, values) for n, options in moves.items() if len(options) > 1}
        best = {n: (min if n in opposed else max)(w, key=w.__getitem__) for n, w in worths.items()}
        better = {n: position for n, position in best.items() if worths[n][position] != values[n]}
        if not better:
            tied = {n: [i for i in moves[n] if n not in worths or worths[n][i] == values[n]] for n in moves}
            return _attractor(graph, exits, tied, opposed, earliest=True)
        plan |= {n: position for n, position in better.items() if n in opposed} or better
        if len(_attractor(graph, exits, {number: [position] for number, position in plan.items()})) < len(
            plan
        ):
            raise Unbounded
