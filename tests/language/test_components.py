"""Conditions, decks, pools and opponents, against counts made here and against published figures."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations, permutations, product
from math import comb

import pytest
from support import book_from

import odds
import verify


def shown(lines, declarations=""):
    body = "".join(f"\n    {line}" for line in lines.split("; "))
    return book_from(f"{declarations}\nquestion q:{body}").ask("q")["x"]


def shares(values):
    counts = Counter(values)
    return {value: Fraction(count, counts.total()) for value, count in counts.items()}


def rolls(*sizes):
    return [sorted(dice, reverse=True) for dice in product(*(range(1, size + 1) for size in sizes))]


def test_a_condition_looks_back_over_the_whole_question():
    found = shown("level = d4; failed = d6 + d6 > 2 * level; show x = level given failed")
    every = product(range(1, 5), range(1, 7), range(1, 7))
    assert dict(found.items()) == shares(level for level, a, b in every if a + b > 2 * level)


@pytest.mark.parametrize(
    "value", ["die given die > 6", "mean(die given die > 6)", "chance(die > 3 given no)"]
)
def test_a_condition_that_never_holds_gives_no_value_and_says_why(value):
    found = shown(f"die = d6; show x = {value}")
    assert isinstance(found, odds.NoResult)
    assert "never" in found.why


def test_two_hands_come_from_one_deck():
    found = shown(
        "mine = draw 2 from pack; yours = draw 3 from pack; show x = max(mine) - yours[2]",
        "deck pack: 2 of each value in 1..4",
    )
    deals = permutations([1, 1, 2, 2, 3, 3, 4, 4], 5)
    assert dict(found.items()) == shares(max(cards[:2]) - sorted(cards[2:])[1] for cards in deals)


def test_a_hundred_cards_are_hypergeometric():
    found = shown(
        "hand = draw 7 from pile; show x = count(card for card in hand where card <= 37)",
        "deck pile: card in 1..100",
    )
    assert dict(found.items()) == {k: Fraction(comb(37, k) * comb(63, 7 - k), comb(100, 7)) for k in range(8)}


def test_a_chosen_card_leaves_the_hand():
    found = shown(
        "hand = draw 3 from pack; take max(hand) from hand; show x = sum(hand)",
        "deck pack: 2 of each n in 1..4",
    )
    hands = combinations([1, 1, 2, 2, 3, 3, 4, 4], 3)
    assert dict(found.items()) == shares(sum(hand) - max(hand) for hand in hands)


FAULTS = {
    "too many cards": "deck pack: n in 1..3\nrule r(size: 1..4): sum(cards(size))\nrule cards(n): draw n from pack",
    "a card that is not there": "deck pack: n in 1..3\nrule r(size: 1..4):\n    take size from pack\n    sum(pack)",
    "fewer than no copies": "rule r(size: 1..4): count((3 - size) of 1)",
    "an outcome outside the order": 'outcomes grades = a < b\nrule r(size: 1..4): (a if size < 4 else "c") >= b',
}


@pytest.mark.parametrize("rules", FAULTS.values(), ids=FAULTS)
def test_a_fault_is_refused_when_asked_and_found_when_verified(rules):
    book = book_from(f"{rules}\ninput size: 1..4\nquestion q(size): show x = r(size)")
    book.ask("q", size=3)
    with pytest.raises(odds.RulebookError):
        book.ask("q", size=4)
    (finding,) = verify.check(book).findings
    assert (finding.check, finding.witness["size"]) == ("out-of-range", 4)


def test_mixed_pools_are_compared_die_by_die():
    found = shown("a = pool(2d4, d6); b = pool(d4, d8); show x = count(n for n in 1..2 where a[n] > b[n])")
    pairs = product(rolls(4, 4, 6), rolls(4, 8))
    assert dict(found.items()) == shares((a[0] > b[0]) + (a[1] > b[1]) for a, b in pairs)


def test_the_best_of_exploding_dice_of_two_sizes():
    # A d4 needs two 4s and then anything, or it stays under 9; a d6 needs a 6 and then 3 or more.
    assert shown("show x = max(pool(d4!!, d6!!)) >= 9").exact == 1 - Fraction(15, 16) * Fraction(8, 9)


def test_symbols_add_and_cancel():
    red, grey = [(0, 0), (1, 0), (2, 0), (1, 1)], [0, 1, 2]
    found = shown(
        "rolled = pool(3 of red, 2 of grey); show x = 10 * rolled.hit + rolled.surge",
        "symbols hit cancels block, surge\ndie red: -, hit, 2 hit, hit + surge\ndie grey: -, block, 2 block",
    )
    assert dict(found.items()) == shares(
        10 * max(0, sum(hit for hit, _ in faces) - sum(blocks)) + sum(surge for _, surge in faces)
        for faces in product(red, repeat=3)
        for blocks in product(grey, repeat=2)
    )


RACE = """
    input goal: 1..9
    process race(goal):
        state mine = 0
        state theirs = 0
        state round = 0
        each turn:
            round += 1
            choose pace in 1..2
            mine += 1 if pace == 1 else d{0, 0, 3}
            opponent chooses reply in 1..2
            theirs += 1 if reply == 1 else d{0, 3}
        until round == goal
    question q(goal):
        game = race(goal)
        aim for greatest chance(ever game.ended and game.mine > game.theirs)
        show x = ever game.ended and game.mine > game.theirs
"""


@pytest.mark.parametrize("rounds", [1, 2, 5])
def test_two_players_against_minimax(rounds):
    def mean(values):
        return Fraction(sum(values), len(values))

    @cache
    def mine(lead, left):
        if not left:
            return int(lead > 0)
        return max(mean([theirs(lead + gain, left) for gain in die]) for die in ([1], [0, 0, 3]))

    def theirs(lead, left):
        return min(mean([mine(lead - gain, left - 1) for gain in die]) for die in ([1], [0, 3]))

    assert book_from(RACE).ask("q", goal=rounds)["x"].exact == mine(0, rounds)


STALL = """
    process standoff:
        state result = 0
        each turn:
            {} move in stay | flip
            if move is flip: result = d2
        until result > 0
    question q:
        game = standoff()
        aim for greatest chance(ever game.result == 1)
        show x = ever game.result == 1
"""


@pytest.mark.parametrize(("who", "value"), [("choose", Fraction(1, 2)), ("opponent chooses", 0)])
def test_stalling_for_ever_is_no_win(who, value):
    assert book_from(STALL.format(who)).ask("q")["x"].exact == value


@pytest.mark.parametrize("most", [1, 3])
def test_rolling_twice_more_up_to_a_limit(most):
    def golds(due, left):
        """Each way that the rolls can go, as the gold found and its chance. Past the limit, a 4 is rolled again."""
        if not due:
            yield 0, Fraction(1)
            return
        share = Fraction(1, 4 if left else 3)
        yield from ((gold + more, share * p) for gold in (1, 1, 10) for more, p in golds(due - 1, left))
        if left:
            yield from ((gold, share * p) for gold, p in golds(due + 1, left - 1))

    expected = Counter()
    for gold, chance in golds(1, most):
        expected[gold] += chance
    book = book_from(
        "| d4 | Gold |\n|---|---|\n| 1-2 | 1 |\n| 3 | 10 |\n| 4 | - |\n\n```odds\n"
        f"table finds:\n    on 4: roll twice more, at most {most} times\n"
        "question q: show x = sum(row.gold for row in roll(finds))\n```"
    )
    assert dict(book.ask("q")["x"].items()) == expected


@pytest.mark.parametrize(
    ("test", "chance"),
    [
        ("hand[1] is ace", "1/2"),
        ("pack[1] is ace", "1/2"),
        ("pool(2 of ranks[d4])[1] is ace", "7/16"),
        ("hand == [ten, ace] and hand == [ace, ten]", "1/6"),
        ("is_pair(hand)", "1/6"),
    ],
)
def test_the_order_in_which_a_hand_is_kept_does_not_show(test, chance):
    book = book_from(f"""
        outcomes ranks = two < ten < jack < ace
        deck pack: rank in ranks
        rule is_pair(cards): [jack, two] == cards
        question ask:
            hand = draw 2 from pack
            show it = {test}""")
    assert book.ask("ask")["it"].exact == Fraction(chance)


@pytest.mark.parametrize(("line", "modifier"), [("6", "+ 1"), ("6..7", "+ 1"), ("1", "- 1")])
def test_further_rolls_take_in_all_of_an_open_row(line, modifier):
    book = book_from(
        "| d6 | Find |\n|-|-|\n| 1 or less | Dust |\n| 2-5 | Tin |\n| 6+ | Gem |\n\n```odds\n"
        f"table finds:\n    on {line}: roll twice more, first roll only\n"
        f"question ask: show found = mean(count(roll(finds {modifier})))\n```"
    )
    assert book.ask("ask")["found"].exact == Fraction(4, 3)


def test_rolls_that_differ_only_in_a_named_list_are_not_taken_for_one_roll():
    book = book_from("""
        outcomes small = 1 | 2
        outcomes large = 3 | 4
        question ask:
            show low = small[d2]
            show high = mean(large[d2])
    """)
    question = book._model.questions["ask"]
    assert question.mean_of(question.shows[1]) is None
