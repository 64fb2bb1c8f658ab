"""A total at the end of a process: its mean, and its distribution even when that has no last value."""

from __future__ import annotations

import heapq
from collections.abc import Callable
from typing import Any

from odds.chains.graph import Graph, chances
from odds.chains.steps import Move
from odds.exact import linear
from odds.exact.measures import mean_of
from odds.exact.rationals import cost_of, from_field, over_one_total, ratio, to_field
from odds.exact.spread import Spread
from odds.exact.tail import Tail, Undecided
from odds.language.values import whole

_LEFT_OVER = ratio(1, 1000)


def mean_gain(move: Move) -> Any:
    gains = Spread({}, move.to.total)
    for _, gain, weight in move.gains:
        gains.weights[gain] = gains.weights.get(gain, 0) + weight
    return to_field(mean_of(gains))


def mean_total(graph: Graph) -> Any:
    running = {number for number, moves in graph.moves.items() if moves}
    gains = {number: mean_gain(graph.moves[number][0]) for number in running}
    return from_field(graph.from_start(graph.solve(running, gains)))


def seen_through(graph: Graph, observe: Callable[[Any], Any]) -> Spread | None:
    """Something worked out from a total that has no last value, which is listed until the rest is all alike.

    None if the total does have a last value, or the rest is never alike.
    """

    def settles(rest: Tail) -> bool:
        try:
            seen = observe(rest)
        except Undecided:
            return False
        return seen.mean is not None if type(seen) is Tail else not isinstance(seen, tuple)

    if not any(
        gain and to in part
        for part in map(set, graph.components)
        for number in part
        for move in graph.moves[number]
        for to, gain, _ in move.gains
    ):
        return None
    total = spread_of_total(graph, settles)
    if total is None or not all(settles(value) for value in total.weights if type(value) is Tail):
        return None
    return total.map(observe)


def spread_of_total(graph: Graph, settles: Callable[[Tail], bool] = lambda rest: True) -> Spread | None:
    """Exact chances for the totals up to some point, and a tail for the rest that `settles`, if the budget allows.

    None if the total is unbounded in both directions, for then no single chance is a finite sum.
    """
    if any(
        type(gain) is Tail for moves in graph.moves.values() for move in moves for _, gain, _ in move.gains
    ):
        return None
    for sign in (1, -1):
        if (floors := _least_to_come(graph, sign)) is not None:
            return _rising(graph, sign, floors, settles).map(lambda total, sign=sign: total * sign)  # type: ignore[misc]
    return None


def _least_to_come(graph: Graph, sign: int) -> dict[int, Any] | None:
    """The least that can still be added from each situation."""
    if _in_order(graph):
        return _least_in_order(graph, sign)
    import networkx as nx

    graph.meter.spend(12 * _gains(graph))
    backwards = nx.DiGraph()
    backwards.add_weighted_edges_from((-1, number, 0) for number in sorted(graph.ends))
    for number, moves in graph.moves.items():
        for to, gain, _ in moves[0].gains if moves else ():
            least = backwards.get_edge_data(to, number, {}).get("weight", sign * gain)
            backwards.add_edge(to, number, weight=min(least, sign * gain))
    try:
        return dict(nx.single_source_bellman_ford_path_length(backwards, -1))
    except nx.NetworkXUnbounded:
        return None


def _in_order(graph: Graph) -> bool:
    return all(len(part) == 1 for part in graph.components)


def _least_in_order(graph: Graph, sign: int) -> dict[int, Any] | None:
    """The same in one pass, for a chain whose only cycles are staying put."""
    graph.meter.spend(_gains(graph) // 2)
    floors: dict[int, Any] = {}
    for (number,) in graph.components:
        gains = graph.moves[number][0].gains if graph.moves[number] else ()
        if any(to == number and sign * gain < 0 for to, gain, _ in gains):
            return None
        floors[number] = min((sign * gain + floors[to] for to, gain, _ in gains if to != number), default=0)
    return floors


def _gains(graph: Graph) -> int:
    return sum(len(move.gains) for moves in graph.moves.values() for move in moves)


def _rising(graph: Graph, sign: int, floors: dict[int, Any], settles: Callable[[Tail], bool]) -> Spread:
    """Takes the chance in order of the least total that it can still end on, which no move lowers."""
    graph.meter.spend(4 * _gains(graph))
    level_rows: dict[int, dict[int, Any]] = {number: {} for number in graph.moves}
    rises: dict[int, list[tuple[int, Any, Any]]] = {number: [] for number in graph.moves}
    for number, moves in graph.moves.items():
        for to, gain, weight in moves[0].gains if moves else ():
            rise, chance = sign * gain + floors[to] - floors[number], ratio(weight, moves[0].to.total)
            if rise:
                rises[number].append((to, rise, chance))
            else:
                level_rows[number][to] = level_rows[number].get(to, 0) + chance
    level_columns = linear.transposed(level_rows)
    order = linear.components(level_columns)
    arriving: dict[Any, dict[int, Any]] = {}
    for number, chance in chances(graph.start).items():
        arriving.setdefault(floors[number], {})[number] = chance
    ended: dict[Any, Any] = {}
    levels, rest = sorted(arriving), ratio(1, 1)
    endless = any(to in part for part in map(set, graph.components) for n in part for to, _, _ in rises[n])
    stop_at = graph.meter.spent + graph.meter.left // 6
    while levels and not (endless and graph.meter.spent > stop_at):
        next_level = whole(levels[0])
        if endless and _small(rest, len(ended)) and settles(Tail(next_level, None, next_level) * sign):  # type: ignore[arg-type]
            break
        level = heapq.heappop(levels)
        visits = linear.solve(level_columns, arriving.pop(level), graph.meter, order)
        for number, often in visits.items():
            if often == 0:
                continue
            graph.meter.spend(2 * cost_of(often) * len(rises[number]))
            if number in graph.ends:
                ended[whole(level)] = ended.get(level, 0) + often
                rest -= often
            for to, rise, chance in rises[number]:
                if level + rise not in arriving:
                    heapq.heappush(levels, level + rise)
                later = arriving.setdefault(level + rise, {})
                later[to] = later.get(to, 0) + often * chance
    if levels:
        listed = sum(to_field(total) * chance for total, chance in ended.items())
        beyond = from_field((sign * to_field(mean_total(graph)) - listed) / rest)
        return Spread(*over_one_total(ended | {Tail(whole(levels[0]), None, beyond): rest}))
    return Spread(*over_one_total(ended))


def _small(rest: Any, listed: int) -> bool:
    """Whether to stop listing. A symbolic chance has no size, so it gets a fixed number of values."""
    return bool(rest < _LEFT_OVER) if type(rest) is type(_LEFT_OVER) else listed >= 10
