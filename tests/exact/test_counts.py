"""Loops that keep a count with no end, against the dice kernels and the textbook formulas."""

from fractions import Fraction
from math import comb

import pytest
from support import book_from

import odds


def asked(rule, *shows, limits=None):
    lines = "".join(f"\n    show r{n} = {show}" for n, show in enumerate(shows))
    answer = book_from(f"{rule}\nquestion ask:{lines}", limits).ask("ask")
    return list(answer.results.values())


BY_HAND = """
rule blast:
    sum = 0
    repeat:
        die = d6
        sum {sign}= die
    until die < 6
    sum
"""


@pytest.mark.parametrize("sign", "+-")
def test_a_die_exploded_by_hand_is_the_built_in_one(sign):
    (ours,), theirs = asked(BY_HAND.format(sign=sign), "blast"), odds.roll(f"0 {sign} d6!")
    assert ours.mean == theirs.mean
    shared = set(ours) & set(theirs)
    assert len(shared) > 20
    assert [ours.probability(n) for n in shared] == [theirs.probability(n) for n in shared]


def test_tries_until_the_third_six():
    rule = """
rule tries:
    count = 0
    sixes = 0
    repeat:
        count += 1
        if d6 == 6: sixes += 1
        if sixes == 3: give 2 * count
"""
    doubled, late = asked(rule, "tries", "tries > 400")
    assert doubled.mean == 36
    assert doubled.probability(40) == comb(19, 2) * Fraction(5**17, 6**20)
    assert late.exact == sum(comb(200, k) * Fraction(5 ** (200 - k), 6**200) for k in range(3))


def test_two_tallies():
    rule = """
rule haul:
    days = 0
    gold = 5
    while d4 == 1:
        days += 1/2
        gold += d4
    gold - days
"""
    (mean,) = asked(rule, "mean(haul)")
    assert mean.exact == 5 + Fraction(1, 3) * (Fraction(5, 2) - Fraction(1, 2))


def test_a_count_that_never_stops_is_a_dead_end():
    with pytest.raises(odds.RulebookError, match="go round for ever"):
        asked("rule tries:\n    n = 0\n    while d6 < 7: n += 1\n    n", "tries")


def test_a_count_that_goes_both_ways_has_a_mean_and_labelled_chances():
    rule = "rule drift:\n    n = 0\n    while d6 != 6: n += d3 - 1 - (2 if d4 == 1 else 0)\n    n"
    (drift,) = asked(rule, "drift")
    assert drift.mean == 5 * Fraction(1, 2)
    assert drift.partial and 0 < drift.rest < Fraction(1, 1000)


def test_a_variable_that_grows_for_ever_is_refused_by_name():
    rule = "rule drift:\n    n = 0\n    while d6 != 6: n = 1 + n * 1\n    n"
    with pytest.raises(odds.OverBudget, match="`n` keeps growing"):
        asked(rule, "drift", limits=odds.Limits(work=50_000))
