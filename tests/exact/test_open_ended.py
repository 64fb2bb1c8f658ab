"""Open-ended rolls and counts: exact where their tails are geometric, and never taken for one number."""

import operator
from fractions import Fraction
from itertools import combinations, product
from math import lcm, prod

import pytest
from support import book_from

import odds
from odds.dice.unbounded import Tail, Undecided, seal, unseal
from odds.language.values import Record

TRIES = "rule tries:\n    n = 0\n    repeat:\n        n += 1\n    until d20 == 1\n    n\n"
DEPTH = 9


def asked(expression, rules=""):
    return book_from(f"{TRIES}{rules}\nquestion ask:\n    show it = {expression}").ask("ask")["it"]


def exploding(sides):
    """The first few explosions. What is left out has a chance under one in a million."""
    return [
        (sides * n + face, Fraction(1, sides ** (n + 1))) for n in range(DEPTH) for face in range(1, sides)
    ]


def roughly(function, *sides):
    ways = product(*map(exploding, sides))
    return sum(function(*(v for v, _ in way)) * float(prod(p for _, p in way)) for way in ways)


@pytest.mark.parametrize(
    ("expression", "function", "sides"),
    [
        ("chance(d6! > d6!)", operator.gt, (6, 6)),
        ("chance(d8! >= d6! + 2)", lambda a, b: a >= b + 2, (8, 6)),
        ("mean(max(d8!, d6!) // 4)", lambda a, b: max(a, b) // 4, (8, 6)),
        ("mean(min(d8!, d6!))", min, (8, 6)),
        ("mean(abs(d6! - d6!))", lambda a, b: abs(a - b), (6, 6)),
        ("chance(d6! mod 2 == 0)", lambda a: a % 2 == 0, (6,)),
        ("chance(sets([d6!, d6!]) == [2])", operator.eq, (6, 6)),
    ],
)
def test_a_geometric_tail_gives_a_plain_fraction(expression, function, sides):
    found = asked(expression)
    assert float(found.exact) == pytest.approx(roughly(function, *sides), abs=2e-5)


def mean_of_greatest(*sides):
    """By inclusion and exclusion. The chance that some dice all pass a number shrinks by one factor each period."""

    def passes(die, number):
        return Fraction(die - number % die, die ** (number // die + 1))

    def mean_of_least(dice):
        period = lcm(*dice)
        first = sum(prod(passes(die, number) for die in dice) for number in range(period))
        return first / (1 - prod(passes(die, period) for die in dice))

    subsets = (dice for size in range(1, len(sides) + 1) for dice in combinations(sides, size))
    return sum((-1) ** (len(dice) + 1) * mean_of_least(dice) for dice in subsets)


@pytest.mark.parametrize("sides", [(12, 10, 6), (8, 8, 6), (20, 12), (7, 30)])
def test_the_greatest_of_unlike_exploding_dice_has_an_exact_mean(sides):
    assert asked(f"max({', '.join(f'd{die}!' for die in sides)})").mean == mean_of_greatest(*sides)


def test_two_rolls_with_a_wild_die_are_set_against_each_other_exactly():
    found = asked("max(d8!, d6!) - max(d4!, d6!)")
    assert found.mean == mean_of_greatest(8, 6) - mean_of_greatest(4, 6)


@pytest.mark.parametrize("form", ["{}", "{} + d6", "0 - {}", "(4 * {}) // 4"])
def test_a_mean_that_is_too_costly_to_settle_has_close_bounds(form):
    roll = form.format("max(d4!, d6!, d8!, d10!)")
    found = odds.roll(roll, limits=odds.Limits(work=1_500_000))
    truth = mean_of_greatest(4, 6, 8, 10) * (-1 if "-" in form else 1) + Fraction(7, 2) * ("+" in form)
    low, high = found.mean_bounds
    assert found.mean is None and low < truth < high < low + Fraction(1, 10**5)
    assert [Fraction(end["exact"]) for end in found.to_json()["mean_bounds"]] == [low, high]


@pytest.mark.parametrize(
    "test", ["tries == tries", "[tries] == [tries]", "count(distinct([{n: tries}, {n: tries}])) == 1"]
)
def test_two_counts_are_equal_once_in_39_wherever_they_stand(test):
    assert asked(test) == odds.Chance(Fraction(1, 39))


def test_a_condition_may_stand_beside_an_open_ended_number_that_it_does_not_test():
    rules = "rule raised(base):\n    die = d6\n    base + die given die > 2\n"
    assert asked("raised(d6!)", rules).mean == Fraction(21, 5) + Fraction(9, 2)


def test_what_cannot_be_settled_is_a_labelled_bound():
    found = asked("2d6!!kh1 == 2d6!!kh1")
    assert found.exact is None
    assert 0 < found.high - found.low < Fraction(1, 10**9)


@pytest.mark.parametrize("use", [hash, bool, int, float, lambda x: x > 50, lambda x: sorted([x, 50])])
def test_an_open_ended_number_is_not_used_as_one_by_accident(use):
    with pytest.raises((Undecided, TypeError)):
        use(Tail(0, None, 7).drawn())


def test_a_key_keeps_which_numbers_are_the_same():
    one, other = Tail(3, None, 7).drawn(), Tail(3, None, 7).drawn()
    with pytest.raises(Undecided):
        assert Record(("n",), (one,)) == Record(("n",), (other,))
    assert seal((one, one)) != seal((one, other))
    first, second = unseal(seal((one + 1, one)))
    assert first - second == 1


OFFER = """
process offer:
    state done = no
    total gold
    each turn:
        rolled = tries
        choose move in take | flat
        if move is take: gold += rolled
        else: gold += FLAT
        done = yes
    until done

rule best:
    deal = offer()
    aim for greatest mean(deal.gold at end)
    mean(deal.gold at end)
"""


@pytest.mark.parametrize("flat", [20, 300])
def test_a_choice_is_best_for_every_value_of_an_open_ended_count(flat):
    assert asked("best", OFFER.replace("FLAT", str(flat))).exact == flat + 20 * Fraction(19, 20) ** flat


def test_a_bag_may_hold_the_same_open_ended_roll_twice():
    book = book_from("""
    question ask:
        dice = pool(2d3!!)
        both = bag(dice, lowest(2, dice))
        show it = chance(both[1] == 2)
    """)
    found = book.ask("ask", limits=odds.Limits(work=40_000))["it"]
    assert found.low <= Fraction(1, 3) <= found.high < Fraction(34, 100)
