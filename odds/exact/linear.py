"""Solves `x = A x + b` exactly and sparsely, one strongly connected component at a time.

The numbers are flint rationals, or rational functions when a chance is a symbol.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, compress, filterfalse
from operator import contains
from typing import Any

from odds.exact.rationals import cost_of
from odds.limits import Meter

Rows = Mapping[int, Mapping[int, Any]]


def layers(onward: Mapping[int, Collection[int]]) -> list[list[int]] | None:
    """The nodes in groups that lead only to later groups, or to themselves; None if there is a longer cycle."""
    ways_in = dict(Counter(chain.from_iterable(onward.values())))
    for node in compress(onward, map(contains, onward.values(), onward)):
        ways_in[node] -= 1
    found = [list(filterfalse(ways_in.get, onward))]
    for layer in found:
        freed = []
        for to in chain.from_iterable(map(onward.__getitem__, layer)):
            left = ways_in[to] = ways_in[to] - 1
            if not left:
                freed.append(to)
        if freed:
            found.append(freed)
    return found if sum(map(len, found)) == len(onward) else None


def digraph(onward: Mapping[int, Collection[int]]) -> Any:
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from(onward)
    graph.add_edges_from((node, to) for node, row in onward.items() for to in row)
    return graph


def components(rows: Mapping[int, Iterable[int]]) -> list[list[int]]:
    """The strongly connected components, each after all those that it leads to."""
    onward = {node: [to for to in row if to != node and to in rows] for node, row in rows.items()}
    if in_layers := layers(onward):
        return [[node] for layer in reversed(in_layers) for node in layer]
    import networkx as nx

    # networkx finishes a component only after everything that it leads to.
    return [sorted(part) for part in nx.strongly_connected_components(digraph(onward))]


def transposed(rows: Rows) -> dict[int, dict[int, Any]]:
    columns: dict[int, dict[int, Any]] = {node: {} for node in rows}
    for node, row in rows.items():
        for to, chance in row.items():
            if to in columns:
                columns[to][node] = chance
    return columns


def solve(
    rows: Rows, constants: Mapping[int, Any], meter: Meter, order: Iterable[Sequence[int]] | None = None
) -> dict[int, Any]:
    """The solution at every row. A column that has no row counts as 0; every component must have a way out."""
    values: dict[int, Any] = {}
    for part in components(rows) if order is None else order:
        if len(part) > 1:
            _eliminate(part, rows, constants, values, meter)
            continue
        node = part[0]
        row = rows[node]
        value = constants.get(node, 0)
        for to, chance in row.items():
            if to in values:
                value = value + chance * values[to]
        values[node] = value / (1 - row[node]) if node in row else value
        meter.spend(cost_of(value) * (len(row) + 1))
    return values


def _eliminate(
    part: Sequence[int], rows: Rows, constants: Mapping[int, Any], values: dict[int, Any], meter: Meter
) -> None:
    """Gaussian elimination, always of the unknown that adds fewest new entries."""
    inside = set(part)
    left: dict[int, dict[int, Any]] = {}
    right: dict[int, Any] = {}
    users: dict[int, set[int]] = {node: set() for node in part}
    for node in part:
        left[node] = {to: chance for to, chance in rows[node].items() if to in inside}
        known = (chance * values[to] for to, chance in rows[node].items() if to in values)
        right[node] = sum(known, constants.get(node, 0))
        meter.spend(cost_of(right[node]) * (len(rows[node]) - len(left[node])))
        for to in left[node]:
            users[to].add(node)
    waiting = [(len(users[node]) * len(left[node]), node) for node in part]
    heapq.heapify(waiting)
    done = []
    while waiting:
        fill, node = heapq.heappop(waiting)
        row = left[node]
        if len(users[node]) * len(row) > fill:
            heapq.heappush(waiting, (len(users[node]) * len(row), node))
            continue
        if node in row:
            scale = 1 / (1 - row.pop(node))
            row = left[node] = {to: chance * scale for to, chance in row.items()}
            right[node] *= scale
            users[node].remove(node)
        meter.spend((len(users[node]) + 1) * (cost_of(right[node]) + sum(map(cost_of, row.values()))))
        for to in row:
            users[to].remove(node)
        for user in users[node]:
            target = left[user]
            share = target.pop(node)
            right[user] += share * right[node]
            for to, chance in row.items():
                target[to] = target[to] + share * chance if to in target else share * chance
                users[to].add(user)
        done.append(node)
    for node in reversed(done):
        values[node] = sum((chance * values[to] for to, chance in left[node].items()), right[node])
        meter.spend(cost_of(values[node]) * (len(left[node]) + 1))
