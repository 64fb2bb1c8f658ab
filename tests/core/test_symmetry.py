"""Cards that no rule tells apart are merged, so a full pack can be drawn from in a loop."""

from fractions import Fraction
from math import comb
from textwrap import indent

import pytest
from support import book_from

from odds.core import passes

GAME = """
outcomes suits = clubs | diamonds | hearts | spades
deck pack: rank in 2..TOP, suit in suits

rule is_red(card): card.suit in diamonds | hearts
rule reds(cards): count(card for card in cards where is_red(card))

rule turned(wanted):
    left = pack
    n = 0
    repeat:
        card = draw from left
        n += 1
    until card.rank == wanted
    n

rule pair_of_ranks:
    left = pack
    last = 0
    n = 0
    repeat 3 times:
        card = draw from left
        if card.rank == last and reds(left) > 2: n += 1
        last = card.rank
    n

rule last_suit:
    left = pack
    repeat:
        card = draw from left
    until card.rank == 2
    card.suit

process search:
    state left = pack
    state found = 0
    each turn:
        card = draw from left
        if card.rank == 2: found += 1
    until found == 2

question ask:
    hunt = search()
    show first = turned(2)
    show second = wait until hunt.ended
    show pairs = pair_of_ranks
    show suit = last_suit
    fan = pack
    hand = draw 3 from fan
    other = draw 2 from fan
    show dealt = reds(hand) * 10 + count(card for card in other where card.rank == 2) + reds(fan) * 100
    show reds = reds(hunt.left) at end
"""


def test_a_full_pack_is_turned_to_its_first_and_second_ace():
    answer = book_from(GAME.replace("TOP", "14")).ask("ask", only=["first", "second"])
    expected = {n: Fraction(comb(52 - n, 3), comb(52, 4)) for n in range(1, 50)}
    assert dict(answer["first"].items()) == expected
    assert answer["second"].mean == Fraction(2 * 53, 5)


def test_cards_that_are_only_counted_are_merged():
    lines = "left = pack\n    n = 0\n    repeat 6 times:\n        hand = draw 2 from left\n        n += reds(hand)"
    book = book_from(GAME.replace("TOP", "14") + f"\nquestion more:\n    {lines}\n    show n\n")
    assert dict(book.ask("more")["n"].items()) == {
        n: Fraction(comb(26, n) * comb(26, 12 - n), comb(52, 12)) for n in range(13)
    }


@pytest.mark.parametrize("result", ["first", "second", "pairs", "suit", "dealt", "reds"])
def test_merging_changes_no_result(result):
    book = book_from(GAME.replace("TOP", "3"))
    with passes.only([]):
        plain = book.ask("ask", only=result)[result]
    assert book.ask("ask", only=result)[result] == plain


TWO_DECKS = """
deck tokens: 3 of 1, 2 of 2, 1 of 3
deck cards: rank in 1..3, suit in red | blue
question ask:
    n = 0
"""


@pytest.mark.parametrize(
    ("lines", "mean"),
    [
        (
            "some = draw 2 from tokens\nhand = draw 2 from cards\nn = sum(some) + sum(c.rank for c in hand)",
            Fraction(22, 3),
        ),
        (
            "repeat 2 times:\n    x = draw from tokens\n    y = draw from cards\n    n += 2 * x + y.rank",
            Fraction(32, 3),
        ),
        (
            "repeat 2 times:\n    x = draw from tokens\n    n += 2 * x\n"
            "repeat 2 times:\n    x = draw from cards\n    n += x.rank",
            Fraction(32, 3),
        ),
        (
            "repeat 2 times:\n    x = draw from cards\n    n += x.rank\nfor x in 1..2:\n    n += 2 * x",
            10,
        ),
    ],
)
def test_what_is_read_of_one_deck_is_not_asked_of_another(lines, mean):
    book = book_from(TWO_DECKS + indent(f"{lines}\nshow n", "    "))
    assert book.ask("ask")["n"].mean == mean
