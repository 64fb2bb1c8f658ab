"""Where a chain without choices spends its steps in the long run: the Cesàro limit, which periodic chains have too."""

from __future__ import annotations

from odds.chains import linear
from odds.chains.graph import Graph
from odds.chains.linear import ONE, ZERO
from odds.dice.rationals import chances, fmpq


def visits_before_settling(graph: Graph) -> tuple[list[list[int]], dict[int, fmpq]]:
    """The closed classes; and the mean visits to each other state, or in a class, the chance of entering it there."""
    classes = graph.traps(graph.moves)
    closed = {number for part in classes for number in part}
    rows = graph.rows(graph.moves.keys() - closed)
    rows |= {number: {} for number in closed}
    order = [[number] for number in closed] + [part for part in graph.components if part[0] not in closed]
    return classes, linear.Visits(rows, graph.meter, order, graph.space.vanishing)(chances(graph.start))


def shares(graph: Graph, classes: list[list[int]], entries: dict[int, fmpq]) -> dict[int, fmpq]:
    """The visits to each state of these classes, for each step. A chain that has ended stays where it is.

    Within a class they are in proportion to the visits on one lap, from any state back to itself.
    """
    found, vanishing = dict[int, fmpq](), graph.space.vanishing
    for part in classes:
        rows = {n: {to: p for to, p in row.items() if to != part[0]} for n, row in graph.rows(part).items()}
        lap = linear.Visits(rows, graph.meter, first=vanishing)({part[0]: ONE})
        steps = sum((times for number, times in lap.items() if number not in vanishing), ZERO)
        scale = sum((entries.get(number, ZERO) for number in part), ZERO) / steps
        found |= {number: times * scale for number, times in lap.items()}
    return found
