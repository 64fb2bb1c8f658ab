"""Questions about pools of dice, against plain enumeration."""

from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odds.errors import OverBudget, RulebookError
from odds.exact.dice import Roll, total
from odds.exact.pools import count_faces, nth_highest, set_sizes, sorted_dice
from odds.limits import Limits, Meter

dice = st.integers(1, 5) | st.lists(st.integers(-2, 4), min_size=1, max_size=5).map(tuple)
keeps = st.none() | st.tuples(st.sampled_from(["kh", "kl", "dh", "dl"]), st.integers(0, 5))


def meter():
    return Meter(Limits())


def chances(spread):
    assert sum(spread.weights.values()) == spread.total
    return {value: Fraction(weight, spread.total) for value, weight in spread.weights.items()}


def hands(roll):
    faces = range(1, roll.faces + 1) if isinstance(roll.faces, int) else roll.faces
    how, number = roll.keep or ("dl", 0)
    for shown in product(faces, repeat=roll.count):
        ordered = sorted(shown, reverse=how[1] == "h")
        yield tuple(sorted(ordered[:number] if how[0] == "k" else ordered[number:], reverse=True))


def sizes(hand):
    return tuple(sorted(Counter(hand).values(), reverse=True))


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.builds(Roll, st.integers(0, 5), dice, keep=keeps), st.sets(st.integers(-2, 5)))
def test_pools_match_enumeration(roll, wanted):
    every = Counter(hands(roll))

    def expected(read):
        found = Counter()
        for hand, ways in every.items():
            found[read(hand)] += Fraction(ways, every.total())
        return found

    assert chances(sorted_dice(roll, meter())) == expected(tuple)
    assert chances(set_sizes(roll, meter())) == expected(sizes)
    counted = count_faces(roll, wanted.__contains__, meter())
    assert chances(counted) == expected(lambda hand: sum(face in wanted for face in hand))
    for place in range(len(next(iter(every)))):
        assert chances(nth_highest(roll, place + 1, meter())) == expected(lambda hand, at=place: hand[at])


def test_a_full_house():
    assert chances(set_sizes(Roll(5, 6), meter()))[3, 2] == Fraction(25, 648)


def test_large_pools_are_not_enumerated():
    roll = Roll(20, 10, reroll=("once", "==", 1), keep=("kh", 3))
    assert chances(sorted_dice(roll, meter()).map(sum)) == chances(total(roll, meter()))
    assert chances(set_sizes(Roll(20, 10), meter()))[(20,)] == Fraction(1, 10**19)
    assert chances(set_sizes(Roll(9, 4), meter())) == chances(sorted_dice(Roll(9, 4), meter()).map(sizes))
    median = chances(nth_highest(Roll(1001, 6), 501, meter()))
    assert median[3] == median[4]


@pytest.mark.parametrize("place", [0, -1, 4])
def test_a_place_outside_the_pool_is_refused(place):
    with pytest.raises(RulebookError, match="from 1 to 3"):
        nth_highest(Roll(4, 6, keep=("kh", 3)), place, meter())


def test_exploding_pools_are_refused():
    with pytest.raises(RulebookError, match="exploding"):
        sorted_dice(Roll(3, 6, explode="each"), meter())


@pytest.mark.parametrize("question", [sorted_dice, set_sizes])
@pytest.mark.parametrize("roll", [Roll(100, 100), Roll(10_000, 10_000), Roll(10**9, 6)])
def test_oversized_pools_are_refused(question, roll):
    with pytest.raises(OverBudget):
        question(roll, meter())
