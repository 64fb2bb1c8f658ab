"""Orders a graph in levels that its moves never go back through, so that each can be solved on its own.

This stands in for strongly connected components, which numpy cannot find. A level is the sum of the variables that
only ever go one way, such as health that is only lost. They are found from a sample: a wrong level only costs time.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from odds.frontier.columns import Array, spread
from odds.frontier.graph import Block, Graph, block_of
from odds.language.values import Record, Value

_SAMPLED, _MOVES_A_LEVEL = 37, 4000


def height(value: Value) -> float:
    """A number that is likely to go one way if the value does. A card counts for one."""
    if isinstance(value, tuple):
        items = value.values if isinstance(value, Record) else value
        return sum(height(item) if isinstance(item, int) else 1 for item in items)
    return min(max(value, -1e9), 1e9) if isinstance(value, int) else 0


def levels_of(graph: Graph, heights: Iterable[Array]) -> Array | None:
    """`heights` has that of each variable in each state. None if the levels would be too few to help."""
    sampled = [(block, np.arange(0, len(block.targets), _SAMPLED)) for block in graph.blocks]
    targets = np.concatenate([block.targets[moves] for block, moves in sampled])
    sources = np.concatenate(
        [
            b.states.start + np.searchsorted(b.move_starts[b.row_starts], moves, "right") - 1
            for b, moves in sampled
        ]
    )
    levels = np.zeros(graph.size)
    for column in heights:
        rises = column[targets] - column[sources]
        for sign in (1, -1):
            if (sign * rises).max() > 0 <= (sign * rises).min():
                levels += sign * column
    levels -= levels.min()
    levels = (levels // (1 + levels.max() // min(10_000, graph.moves // _MOVES_A_LEVEL))).astype(np.intp)
    return levels if 3 * np.bincount(levels).max() < graph.size else None


def regrouped(graph: Graph, levels: Array, phases: Array) -> tuple[Graph, Array]:
    """A block for each phase of each level, and the new number of each state. The old graph is used up."""
    options = np.zeros(graph.size, np.int32)
    choices = {int(phases[block.states.start]): block.choose for block in graph.blocks if block.choose}
    for block in graph.blocks:
        options[block.states] = np.diff(block.row_starts, append=len(block.move_starts))
    keys = (levels * (phases.max() + 1) + phases) * 2 + (options == 0)
    order, numbers = np.argsort(keys, kind="stable"), np.empty(graph.size, np.int32)
    numbers[order] = np.arange(graph.size)
    first_rows, lengths = np.append(0, np.cumsum(options[order])), np.empty(graph.rows, np.int32)

    def rows_of(block: Block) -> Array:
        return spread(first_rows[numbers[block.states]], options[block.states])[1]

    for block in graph.blocks:
        lengths[rows_of(block)] = np.diff(block.move_starts, append=len(block.targets))
    first_moves = np.append(0, np.cumsum(lengths))
    targets, chances = np.empty(graph.moves, np.int32), np.empty(graph.moves)
    gains = None if graph.blocks[0].gains is None else np.empty(graph.moves, np.int32)
    while graph.blocks:
        rows = rows_of(block := graph.blocks.pop())
        moves = spread(first_moves[rows], lengths[rows])[1]
        targets[moves], chances[moves] = numbers[block.targets], block.chances
        if gains is not None and block.gains is not None:
            gains[moves] = block.gains
    graph.meter.spend(graph.moves // 12)
    blocks, cuts = [], np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1)).tolist()
    for states in map(slice, cuts, cuts[1:]):
        some, first = slice(*first_rows[[states.start, states.stop]].tolist()), order[states.start]
        span = slice(first_moves[some.start], first_moves[some.stop])
        if options[first]:
            shape = states, some.start, choices.get(int(phases[first])), options[order[states]], lengths[some]
            block = block_of(*shape, targets[span], chances[span], None if gains is None else gains[span])
            blocks.append(block._replace(level=int(levels[first])))
    return replace(graph, blocks=blocks, flat=(targets, chances)), numbers
