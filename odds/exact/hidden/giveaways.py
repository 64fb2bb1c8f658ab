"""Finds a choice whose options tell its player something that nothing they have seen does."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from odds.core.decks import Deck
from odds.exact.hidden.world import Choice, Move, Seen, World
from odds.language.values import Value


class Giveaway(NamedTuple):
    """Two situations that look alike to the player, but for their options."""

    choices: tuple[Choice, Choice]
    values: tuple[dict[str, Value], dict[str, Value]]


def first_giveaway(world: World, player: int) -> Giveaway | None:
    """By the subset construction: each set holds the states that the player cannot tell apart."""
    waiting, met = [[world.opening]], set[frozenset[int]]()
    for moves in waiting:
        for states in _alike(world, player, moves):
            if states in met:
                continue
            met.add(states)
            first, *others = sorted(states)
            for other in others if first in world.choices else ():
                if (choice := world.choices[first]).options != (another := world.choices[other]).options:
                    return Giveaway((choice, another), (_values(world, first), _values(world, other)))
            waiting += map(list, zip(*(world.moves[state] for state in sorted(states)), strict=True))
    return None


def _values(world: World, state: int) -> dict[str, Value]:
    return {
        name: tuple(held) if isinstance(held, Deck) else held for name, held in world.values(state).items()
    }


def _alike(world: World, player: int, moves: Iterable[Move]) -> list[frozenset[int]]:
    """Where the moves lead by the player's next choice or the end of the step, grouped by what is seen on the way."""
    groups: dict[tuple[Seen, str], set[int]] = {}
    waiting: list[tuple[Move, Seen]] = [(move, ()) for move in moves]
    for move, before in waiting:
        world.meter.spend(2 + 5 * len(move.outcomes))
        for state, _, seen in move.outcomes:
            choice = world.choices.get(state)
            if choice and choice.player != player:
                waiting += [(onward, before + seen[player]) for onward in world.moves[state]]
            else:
                name = choice.op.binder.name if choice else ""
                groups.setdefault((before + seen[player], name), set()).add(state)
    return list(map(frozenset, groups.values()))
