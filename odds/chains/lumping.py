"""A chain lumped by a label on its states: the jump chain of the label, and the sojourn time at each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from odds.chains import linear, long_run
from odds.chains.graph import Graph
from odds.chains.linear import ZERO
from odds.chains.waits import Waiting
from odds.dice.rationals import chances, fmpq, from_field
from odds.language.values import Value


class Sojourn(NamedTuple):
    reached: Fraction
    mean: Fraction | None
    """The steps spent there in all, given that it is reached. None if it is final, or they may never end."""
    stays: bool
    final: bool


@dataclass(frozen=True, eq=False)
class Lumped:
    sojourns: dict[Value, Sojourn]
    jumps: dict[tuple[Value, Value], Fraction]
    """The share of the stays at one label that end by going to another."""


def lumped(graph: Graph, labels: Mapping[int, Value]) -> Lumped:
    """For a chain without choices."""
    rows = graph.rows(graph.moves)
    classes, visits = long_run.visits_before_settling(graph)
    closed = {number for part in classes for number in part if rows[number]}
    # A label that comes round for ever is judged by the long run alone.
    cycles = long_run.shares(graph, [part for part in classes if len({labels[n] for n in part}) > 1], visits)
    cycling = {labels[number] for number in cycles}
    entries: dict[Value, fmpq] = defaultdict(fmpq)
    steps: dict[Value, fmpq] = defaultdict(fmpq)
    flows: dict[tuple[Value, Value], fmpq] = defaultdict(fmpq)
    for number, chance in chances(graph.start).items():
        entries[labels[number]] += chance
    for number, row in rows.items():
        here, often = labels[number], visits.get(number, ZERO) if number not in closed else ZERO
        steps[here] += often if row else ZERO
        for to, chance in row.items():
            if labels[to] != here:
                entries[labels[to]] += often * chance
                flows[here, labels[to]] += (cycles.get(number, ZERO) if here in cycling else often) * chance
    stays = entries | {
        label: sum((flow for (source, _), flow in flows.items() if source == label), ZERO)
        for label in cycling
    }
    index = {label: position for position, label in enumerate(dict.fromkeys(labels.values()))}
    onward = {at: [index[to] for source, to in flows if source == label] for label, at in index.items()}
    returning = {at for part in linear.components(onward) if len(part) > 1 for at in part}
    endless, going = {labels[number] for number in closed}, {labels[n] for n, row in rows.items() if row}
    staying = {labels[n] for n, row in rows.items() if any(labels[to] == labels[n] for to in row)}
    sojourns = {}
    for label, at in index.items():
        if at in returning:
            there = {number for number in labels if labels[number] == label}
            reached = Waiting(Graph(graph.space, graph.opening, there.__contains__)).chance
        else:
            reached = from_field(entries[label])
        mean = None if label in endless or label not in going else from_field(steps[label]) / reached
        sojourns[label] = Sojourn(reached, mean, label in staying, label not in going)
    return Lumped(
        sojourns, {pair: from_field(flow / stays[pair[0]]) for pair, flow in flows.items() if flow != 0}
    )
