"""Best play by exact policy iteration, one strongly connected component at a time."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable
from typing import Any

from odds.chains.graph import Graph, chances
from odds.chains.steps import Move
from odds.exact import linear
from odds.exact.rationals import cost_of

Allowed = dict[int, list[int]]
"""For each situation, which of its moves may be used, by position."""
Plan = dict[int, int]


class Unbounded(Exception):
    """Going round some loop once more always does better, so no plan is best."""


def for_chance(graph: Graph, greatest: bool) -> tuple[Plan, set[int]]:
    """The plan for the greatest or least chance of the goal, and the situations where all is lost."""
    everything = _all_moves(graph, graph.moves)
    if greatest:
        region, plan = set(_towards(graph, graph.goals, everything)), {}
    else:
        plan = _avoiding(graph)
        region = {number for number, moves in graph.moves.items() if moves} - plan.keys()
    sign = 1 if greatest else -1
    known = dict.fromkeys(graph.moves.keys() - region, 0) | dict.fromkeys(graph.goals, sign)
    plan |= _improved(graph, _all_moves(graph, region), known, lambda number, move: 0)
    return plan, graph.moves.keys() - region - graph.goals if greatest else set()


def for_mean(graph: Graph, finals: dict[int, Any], gain: Callable[[int, Move], Any], greatest: bool) -> Plan:
    """The plan for the best mean among those sure to finish; elsewhere, for the best chance of finishing."""
    sign = 1 if greatest else -1
    allowed = surely_reaching(graph, set(finals))
    plan = _improved(
        graph, allowed, {n: sign * value for n, value in finals.items()}, lambda n, move: sign * gain(n, move)
    )
    sure = allowed.keys() | finals.keys()
    if not sure.issuperset(graph.start.weights):
        unsure = _towards(graph, sure, _all_moves(graph, graph.moves.keys() - sure))
        known = dict.fromkeys(graph.moves.keys() - unsure.keys(), 0) | dict.fromkeys(sure, 1)
        plan |= _improved(graph, _all_moves(graph, unsure), known, lambda number, move: 0)
    return plan


def surely_reaching(graph: Graph, targets: set[int]) -> Allowed:
    """Where some plan is sure to reach a target, and the moves that keep it so."""
    allowed = _all_moves(graph, graph.moves.keys() - targets)
    while True:
        region = _towards(graph, targets, allowed).keys() | targets
        narrower = {
            number: [i for i in positions if region.issuperset(graph.moves[number][i].to.weights)]
            for number, positions in allowed.items()
            if number in region
        }
        if narrower == allowed:
            return allowed
        allowed = narrower


def _all_moves(graph: Graph, numbers: Iterable[int]) -> Allowed:
    return {
        number: list(range(len(graph.moves[number]))) for number in sorted(numbers) if graph.moves[number]
    }


def _towards(graph: Graph, targets: Iterable[int], allowed: Allowed, prefer: Plan | None = None) -> Plan:
    """A move for each situation that can reach a target, such that following them can.

    A preferred move is used wherever the preferred moves get there by themselves, and elsewhere the earliest.
    """
    users: dict[int, list[tuple[int, int]]] = {}
    for number, positions in allowed.items():
        for position in positions:
            for to in graph.moves[number][position].to.weights:
                users.setdefault(to, []).append((position, number))
    graph.meter.spend(sum(map(len, users.values())))
    plan: Plan = {}
    reached = sorted(targets)
    inside = set(reached)
    spare: list[tuple[int, int]] = []
    while reached or spare:
        fallback = not reached
        for position, number in [heapq.heappop(spare)] if fallback else users.get(reached.pop(), ()):
            if number in inside:
                continue
            if fallback or prefer is None or prefer[number] == position:
                inside.add(number)
                plan[number] = position
                reached.append(number)
            else:
                heapq.heappush(spare, (position, number))
    return plan


def _avoiding(graph: Graph) -> Plan:
    """A move for each situation from which the goal can be avoided for certain."""
    safe = graph.moves.keys() - graph.goals
    while True:
        plan = {}
        for number in safe:
            keeping = (i for i, move in enumerate(graph.moves[number]) if safe.issuperset(move.to.weights))
            if (position := next(keeping, None)) is not None:
                plan[number] = position
        graph.meter.spend(4 * len(safe))
        narrower = {number for number in safe if number in plan or not graph.moves[number]}
        if narrower == safe:
            return plan
        safe = narrower


def _improved(
    graph: Graph, allowed: Allowed, values: dict[int, Any], gain: Callable[[int, Move], Any]
) -> Plan:
    """The plan with the greatest values, taking the earliest option on a tie. It fills in `values`."""
    onward = {
        n: {to for i in positions for to in graph.moves[n][i].to.weights} for n, positions in allowed.items()
    }
    plan: Plan = {}
    for part in linear.components(onward):
        graph.meter.spend(sum(4 + 2 * len(graph.moves[n][i].to.weights) for n in part for i in allowed[n]))
        moves = {
            n: {i: (gain(n, graph.moves[n][i]), chances(graph.moves[n][i].to)) for i in allowed[n]}
            for n in part
        }
        if len(part) == 1 and part[0] not in onward[part[0]]:
            worths = _worths(graph, moves[part[0]], values)
            plan[part[0]] = best = max(worths, key=worths.__getitem__)
            values[part[0]] = worths[best]
        else:
            plan |= _iterated(graph, moves, {to for n in part for to in onward[n]} - set(part), values)
    return plan


def _worths(
    graph: Graph, moves: dict[int, tuple[Any, dict[int, Any]]], values: dict[int, Any]
) -> dict[int, Any]:
    worths = {
        i: sum((chance * values[to] for to, chance in row.items()), gain) for i, (gain, row) in moves.items()
    }
    graph.meter.spend(sum((len(moves[i][1]) + 1) * cost_of(worth) for i, worth in worths.items()))
    return worths


def _iterated(
    graph: Graph, moves: dict[int, dict[int, Any]], exits: set[int], values: dict[int, Any]
) -> Plan:
    """Starts from a plan that leaves the component. Strict improvements keep it so, unless none is best."""
    plan = _towards(graph, exits, {number: list(options) for number, options in moves.items()})
    while True:
        chosen = {number: moves[number][position] for number, position in plan.items()}
        constants = {
            number: sum((chance * values[to] for to, chance in row.items() if to in exits), gain)
            for number, (gain, row) in chosen.items()
        }
        values |= linear.solve({number: row for number, (_, row) in chosen.items()}, constants, graph.meter)
        worths = {n: _worths(graph, options, values) for n, options in moves.items() if len(options) > 1}
        better = {n: max(w, key=w.__getitem__) for n, w in worths.items() if max(w.values()) > values[n]}
        if not better:
            tied = {n: [i for i in moves[n] if n not in worths or worths[n][i] == values[n]] for n in moves}
            return _towards(graph, exits, tied, {number: positions[0] for number, positions in tied.items()})
        plan |= better
        if len(_towards(graph, exits, {number: [position] for number, position in plan.items()})) < len(plan):
            raise Unbounded
