"""The table of `Deck.draws` for one card. Each deck is kept both as counts and as a list, and so converted once."""

from __future__ import annotations

from typing import cast

import numpy as np

from odds.core import ir
from odds.core.analysis import uses
from odds.core.decks import Deck, Faces
from odds.core.operators import Items, as_deck, drawable
from odds.frontier.columns import CHANCE, ORIGIN, Frames
from odds.frontier.tables import Scope, Table


def is_one_card(op: ir.Op) -> bool:
    """From a deck that is a variable, into a hand, with nothing else done."""
    match op:
        case ir.Reveal(lists=(ir.Hands(sizes=((_, ir.Const(value=1), _),)) as hands,), body=()):
            deck = (
                hands.deck.operands[0]
                if isinstance(hands.deck, ir.Apply) and hands.deck.operator == "alike"
                else hands.deck
            )
            return isinstance(deck, ir.Var) and deck.name == hands.rest
    return False


def drawn(scope: Scope, hands: ir.Hands) -> Table:
    """For one card from a deck that is the only variable read."""
    ((hand, _, place),), reads = hands.sizes, tuple(sorted(uses(hands.deck)))
    lists, evaluate = scope.dictionaries[hands.rest], scope.runtime.evaluator(hands.deck, reads, place)
    codes: dict[Faces, int] = {}
    rests: dict[int, Deck] = {}
    """In these, the cards that no rule tells apart are alike already."""

    def counted(code: int) -> Deck:
        cards = cast(Items, evaluate(*map({**scope.constants, hands.rest: lists.values[code]}.get, reads)))
        scope.meter.spend(4 * len(cards))
        return as_deck(cards)

    def code_of(rest: Deck) -> int:
        rests[code := codes.setdefault(rest.faces, lists.code(tuple(rest)))] = rest
        return code

    def fill(frames: Frames) -> Frames:
        decks = [rests.pop(code) if code in rests else counted(code) for code in frames[hands.rest].tolist()]
        scope.meter.spend(sum(20 + 4 * len(deck.faces) for deck in decks))
        cards, left, chances = list[Items](), list[int](), list[float]()
        for deck in decks:
            if not deck:
                drawable(hands, 0, 1, place)  # which says what is wrong
            for card, rest, ways in deck.draws(1):
                cards.append(card)
                left.append(codes.get(rest.faces) or code_of(rest))
                chances.append(ways / deck.size)
        return {
            ORIGIN: np.repeat(frames[ORIGIN], [len(deck.faces) for deck in decks]),
            CHANCE: np.array(chances),
            hand: scope.dictionaries[hand].encoded(cards),
            hands.rest: np.array(left),
        }

    return Table(scope, (hands.rest,), (hand, hands.rest), True, fill)
