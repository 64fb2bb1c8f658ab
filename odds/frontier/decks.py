"""The table of a draw of one card. A deck is slow to hash, so each is known here by its counts, packed in a number."""

from __future__ import annotations

from collections import Counter
from typing import cast

import numpy as np

from odds.core import ir
from odds.core.analysis import uses
from odds.core.operators import Items, descending, drawable
from odds.frontier.columns import CHANCE, ORIGIN, Frames
from odds.frontier.tables import Scope, Table
from odds.language.values import Value

_COUNT_BITS = 20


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
    ((hand, _, place),), reads = hands.sizes, tuple(sorted(uses(hands.deck)))
    decks, evaluate = scope.dictionaries[hands.rest], scope.runtime.evaluator(hands.deck, reads, place)
    kinds: dict[Value, tuple[int, int]] = {}
    """For each card: what one copy adds to a key, and the code of a hand of it."""
    codes: dict[int, int] = {}
    made: dict[int, tuple[int, Items, list[tuple[int, int, int]]]] = {}
    """By code: the key, the cards, and for each run of like cards what `kinds` has for it and its length."""

    def taken_up(code: int) -> tuple[int, Items, list[tuple[int, int, int]]]:
        """A deck that did not come of a draw. Cards that no rule tells apart are made alike here."""
        given = {**scope.constants, hands.rest: decks.values[code]}
        cards = descending(cast(Items, evaluate(*map(given.get, reads))))
        scope.meter.spend(4 * len(cards))
        for card in cards:
            kinds.setdefault(card, (1 << _COUNT_BITS * len(kinds), scope.dictionaries[hand].code((card,))))
        runs = [(*kinds[card], copies) for card, copies in Counter(cards).items()]
        return sum(unit * copies for unit, _, copies in runs), cards, runs

    def fill(frames: Frames) -> Frames:
        rows: list[tuple[int, int, int, int, int]] = []
        for origin, code in enumerate(frames[hands.rest].tolist()):
            key, cards, runs = made.pop(code) if code in made else taken_up(code)
            if not cards:
                drawable(hands, 0, 1, place)  # which says what is wrong
            scope.meter.spend(20 + len(runs))
            position = 0
            for index, (unit, card, copies) in enumerate(runs):
                if (rest := codes.get(key - unit)) is None:
                    left = cards[:position] + cards[position + 1 :]
                    rest = codes[key - unit] = decks.code(left)
                    shorter = [(unit, card, copies - 1)] if copies > 1 else []
                    made[rest] = key - unit, left, [*runs[:index], *shorter, *runs[index + 1 :]]
                rows.append((origin, card, rest, copies, len(cards)))
                position += copies
        origins, hand_codes, rests, copies, sizes = np.array(rows, np.intp).T
        return {ORIGIN: origins, hand: hand_codes, hands.rest: rests, CHANCE: copies / sizes}

    return Table(scope, (hands.rest,), (hand, hands.rest), True, fill)
