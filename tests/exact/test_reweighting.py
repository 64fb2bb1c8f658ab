"""A rule that only draws from a deck is run once, and reweighted for each part of that deck."""

from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest
from support import book_from

import odds
from odds.core.operators import as_deck
from odds.exact import reweighting

RULES = {
    "until a total": """
        n = 0
        while n < 6:
            card = draw from pack
            n += card
        n""",
    "hands and dice": """
        hand = draw 2 from pack
        if sum(hand) > d6: 0
        more = draw (d2) from pack
        max(more) + min(hand)""",
    "counts what is left": """
        card = draw from pack
        card + count(pack)""",
    "reads what is left": """
        card = draw from pack
        card + max(pack)""",
    "puts a card back": """
        card = draw from pack
        put card in pack
        again = draw from pack
        card + again""",
    "a condition": """
        card = draw from pack
        other = draw from pack
        card given card > 1 or other > 1""",
}
REWEIGHTED = ("until a total", "hands and dice")


def outcomes(rule, gone):
    text = f"""
    rule play(pack):{rule}
    rule main:
        pack = bag(1, 1, 1, 2, 2, 3, 3, 4)
        play(pack) + 100 * rest(pack)
    rule rest(pack):
        gone = draw {gone} from pack
        play(pack)
    question ask:
        show result = main
    """
    return dict(book_from(text.replace("\n    ", "\n")).ask("ask")["result"].items())


@pytest.fixture
def formulas(monkeypatch):
    """The decks for which a formula was used."""
    used, at = [], reweighting._Formula.at
    monkeypatch.setattr(reweighting._Formula, "at", lambda self, deck: used.append(deck) or at(self, deck))
    return used


@pytest.mark.parametrize("name", RULES)
def test_the_chances_are_those_of_plain_runs(name, formulas, monkeypatch):
    monkeypatch.setattr(reweighting, "_WORTH_A_FORMULA", 10**9)
    plain = outcomes(RULES[name], 3)
    assert not formulas
    monkeypatch.setattr(reweighting, "_WORTH_A_FORMULA", 0)
    assert outcomes(RULES[name], 3) == plain
    assert bool(formulas) == (name in REWEIGHTED)


def test_a_part_of_the_deck_that_runs_out_is_a_fault(formulas, monkeypatch):
    monkeypatch.setattr(reweighting, "_WORTH_A_FORMULA", 0)
    with pytest.raises(odds.RulebookError, match="nothing left"):
        outcomes(RULES["until a total"], 4)
    assert formulas


@pytest.mark.parametrize("size", range(7))
def test_a_deck_of_counts_deals_every_hand(size):
    cards = (4, 3, 3, 2, 1, 1)
    hands = Counter(combinations(cards, size))
    assert {hand: (Counter(rest), len(rest), ways) for hand, rest, ways in as_deck(cards).draws(size)} == {
        hand: (Counter(cards) - Counter(hand), len(cards) - size, ways) for hand, ways in hands.items()
    }


def test_a_hand_of_blackjack_from_a_full_shoe(formulas, monkeypatch):
    monkeypatch.setattr(reweighting, "_WORTH_A_FORMULA", 0)
    book = odds.load(Path(__file__).parents[2] / "examples" / "blackjack.md")
    winnings = book.ask("hand", only="winnings", decks=8, up=10, first=5, second=6)["winnings"]
    by_plain_recursion = 0.05839359837523489
    assert float(winnings.exact) == pytest.approx(by_plain_recursion, abs=1e-14)
    assert formulas
