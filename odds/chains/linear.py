"""Solves `x = A x + b` exactly and sparsely, one strongly connected component at a time.

The numbers are flint rationals, or rational functions when a chance is a symbol.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, compress, filterfalse
from operator import contains

from odds.dice.rationals import cost_of, fmpq, fmpq_mat, over_one_total
from odds.limits import Meter

ZERO, ONE = fmpq(0), fmpq(1)
Rows = Mapping[int, Mapping[int, fmpq]]
_FEW_ENTRIES = 20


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


def components(rows: Mapping[int, Iterable[int]]) -> list[list[int]]:
    """The strongly connected components, each after all those that it leads to."""
    onward = {node: [to for to in row if to != node and to in rows] for node, row in rows.items()}
    if in_layers := layers(onward):
        return [[node] for layer in reversed(in_layers) for node in layer]
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from(onward)
    graph.add_edges_from((node, to) for node, row in onward.items() for to in row)
    # networkx finishes a component only after everything that it leads to.
    return [sorted(part) for part in nx.strongly_connected_components(graph)]


def transposed(rows: Rows) -> dict[int, dict[int, fmpq]]:
    columns: dict[int, dict[int, fmpq]] = {node: {} for node in rows}
    for node, row in rows.items():
        for to, chance in row.items():
            if to in columns:
                columns[to][node] = chance
    return columns


def solve(
    rows: Rows,
    constants: Mapping[int, fmpq],
    meter: Meter,
    order: Iterable[Sequence[int]] | None = None,
    first: Collection[int] = (),
) -> dict[int, fmpq]:
    """The solution at every row. A column that has no row counts as 0; every component must have a way out.

    The unknowns in `first` are eliminated before the others.
    """
    values: dict[int, fmpq] = {}
    for part in components(rows) if order is None else order:
        if len(part) > 1:
            _eliminate(part, rows, constants, values, meter, first)
            continue
        node = part[0]
        row = rows[node]
        value = constants.get(node, ZERO)
        for to, chance in row.items():
            if to in values:
                value = value + chance * values[to]
        values[node] = value / (1 - row[node]) if node in row else value
        meter.spend(cost_of(value) * (len(row) + 1))
    return values


class Visits:
    """Solves `x = x A + b`: how often each node is visited, given what arrives from outside."""

    def __init__(
        self, rows: Rows, meter: Meter, order: list[list[int]] | None = None, first: Collection[int] = ()
    ) -> None:
        self._rows, self._meter, self._first = rows, meter, first
        self._parts = (order or components(rows))[::-1]
        self._rank = {node: rank for rank, part in enumerate(self._parts) for node in part}

    def __call__(self, arrivals: Mapping[int, fmpq]) -> dict[int, fmpq]:
        """Only the components that something reaches are solved."""
        rows, rank, visits = self._rows, self._rank, dict(arrivals)
        met = {rank[node] for node in arrivals}
        waiting = sorted(met)
        while waiting:
            part = self._parts[here := heapq.heappop(waiting)]
            if len(part) > 1:
                visits |= solve(
                    transposed({node: rows[node] for node in part}), visits, self._meter, [part], self._first
                )
            elif stay := rows[part[0]].get(part[0]):
                visits[part[0]] /= 1 - stay
            for node in part:
                often = visits[node]
                self._meter.spend(2 + cost_of(often) * 2 * len(rows[node]))
                for to, chance in rows[node].items():
                    if (there := rank[to]) != here:
                        visits[to] = visits[to] + chance * often if to in visits else chance * often
                        if there not in met:
                            met.add(there)
                            heapq.heappush(waiting, there)
        return visits


def _eliminate(
    part: Sequence[int],
    rows: Rows,
    constants: Mapping[int, fmpq],
    values: dict[int, fmpq],
    meter: Meter,
    first: Collection[int],
) -> None:
    """Gaussian elimination, always of the unknown that adds fewest new entries, until the rest is cheaper dense."""
    inside = set(part)
    left: dict[int, dict[int, fmpq]] = {}
    right: dict[int, fmpq] = {}
    users: dict[int, set[int]] = {node: set() for node in part}
    for node in part:
        left[node] = {to: chance for to, chance in rows[node].items() if to in inside}
        known = (chance * values[to] for to, chance in rows[node].items() if to in values)
        right[node] = sum(known, constants.get(node, ZERO))
        meter.spend(cost_of(right[node]) * (len(rows[node]) - len(left[node])))
        for to in left[node]:
            users[to].add(node)
    waiting = [(node not in first, len(users[node]) * len(left[node]), node) for node in part]
    heapq.heapify(waiting)
    done: list[int] = []
    dense_fill = _FEW_ENTRIES
    while waiting:
        later, fill, node = heapq.heappop(waiting)
        row = left[node]
        if len(users[node]) * len(row) > fill:
            heapq.heappush(waiting, (later, len(users[node]) * len(row), node))
            continue
        if later and fill > dense_fill:
            if rest := _lifted({state: left[state] for state in inside.difference(done)}, right, fill, meter):
                values |= rest
                break
            dense_fill = 2 * fill
        if node in row:
            scale = 1 / (1 - row.pop(node))
            row = left[node] = {to: chance * scale for to, chance in row.items()}
            right[node] *= scale
            users[node].remove(node)
        meter.spend((len(users[node]) + 1) * (cost_of(right[node]) + sum(map(cost_of, row.values()))))
        if fill > _FEW_ENTRIES:
            meter.spend(fill * _reducing(min(_bits(row.values()), _bits(left[u][node] for u in users[node]))))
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


def _bits(numbers: Iterable[fmpq]) -> int:
    return max((number.height_bits() for number in numbers if type(number) is fmpq), default=0)


def _reducing(bits: int) -> int:
    """Steps of work to bring a product and a sum of two long fractions to lowest terms."""
    return bits // 40 + bits * bits // 1_500_000


def _lifted(rows: Rows, constants: Mapping[int, fmpq], fill: int, meter: Meter) -> dict[int, fmpq]:
    """Solves by Dixon's p-adic lifting, in which no long fraction is reduced before the end.

    It gives nothing if a chance is a symbol, or if elimination, at `fill` entries an unknown, promises to cost less.
    """
    nodes, size = sorted(rows), len(rows)
    meter.spend(sum(map(len, rows.values())))
    if any(type(p) is not fmpq for node in nodes for p in (constants[node], *rows[node].values())):
        return {}
    bits = sum(_bits(row.values()) for row in rows.values())
    digits = bits + _bits(constants[node] for node in nodes)
    cost = size * size * (digits + size) * (1 + bits // size // 64) // 2400 + 3 * size * _reducing(digits)
    if cost > size * fill * (1 + _reducing(bits // 4)):
        return {}
    meter.spend(cost)
    index, matrix = {node: at for at, node in enumerate(nodes)}, fmpq_mat(size, size)
    for at, node in enumerate(nodes):
        matrix[at, at] = 1
        for to, chance in rows[node].items():
            matrix[at, index[to]] -= chance
    # With one denominator set apart, the long constants do not lengthen the matrix.
    known = over_one_total({node: constants[node] for node in nodes})
    column = fmpq_mat(size, 1, [known.weights.get(node, 0) for node in nodes])
    solution = matrix.solve(column).entries()
    return {node: value / known.total for node, value in zip(nodes, solution, strict=True)}
