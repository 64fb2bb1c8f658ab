"""Chains without choices, against closed forms. Random ones are tested in `tests/net`."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise, product

import pytest
from support import book_from

import odds


@pytest.mark.parametrize("gain", [2, -2])
def test_a_geometric_total_lists_exact_chances_and_an_exact_rest(gain):
    points = book_from(f"""
        process tries:
            state done = no
            total points
            each turn:
                done = d3 == 1
                points += {-gain * 3} if done else {gain}
            until done
        question ask:
            run = tries()
            show points = run.points at end
    """).ask("ask")["points"]
    listed = range(len(points))
    assert dict(points.items()) == {gain * (n - 3): Fraction(2**n, 3 ** (n + 1)) for n in listed}
    assert points.rest == Fraction(2, 3) ** len(points)
    assert points.mean == -gain


def test_an_answer_may_be_thousands_of_digits_long():
    answer = book_from("""
        process streak:
            state length = 0
            each turn:
                length = length + 1 if d1000 <= 7 else 0
        question ask:
            run = streak()
            show turns = wait until run.length == 1500
    """).ask("ask", limits=odds.Limits(horizon=50))
    p, wait = Fraction(7, 1000), answer["turns"]
    assert wait.mean == (1 - p**1500) / ((1 - p) * p**1500)
    assert (wait.median, wait.horizon) == (None, 50)
    assert len(answer.to_json()["results"]["turns"]["mean"]["exact"].partition("/")[0]) > 4300


def test_the_rolls_of_a_round_add_their_ways_and_do_not_multiply_them():
    answer = book_from("""
        process race:
            state mine = 0
            state yours = 0
            each turn:
                mine = min(40, mine + d20 - 1)
                if mine < 40: yours = min(40, yours + d20 - 1)
            until mine == 40 or yours == 40
        question ask:
            run = race()
            show turns = wait until run.ended
            show won = ever run.mine == 40
    """).ask("ask", limits=odds.Limits(work=1_000_000))
    short, below = {0: Fraction(1)}, [Fraction(1)]
    for _ in range(60):
        short = {to: sum(short.get(to - step, 0) for step in range(20)) * Fraction(1, 20) for to in range(40)}
        below.append(sum(short.values()))
    assert all(chance == 1 - below[turn] ** 2 for turn, chance in answer["turns"].curve)
    assert 0 < answer["turns"].mean - sum(chance**2 for chance in below) < Fraction(1, 10**50)
    won = sum((before - after) * before for before, after in pairwise(below))
    assert 0 < answer["won"].exact - won < Fraction(1, 10**50)


def _carrying(days, recovery):
    return book_from(f"""
        process carrying:
            state held = 0
            state wet = no
            total borne
            each day:
                gained = 2 + d2
                borne += gained
                wet = d3 == 1
                if not wet: held += gained
                borne -= min({recovery}, held)
                held -= min({recovery}, held)
        question ask:
            run = carrying()
            show borne = run.borne after {days}
            show soaked = (run.borne if run.wet else 0) after {days}
    """)


@pytest.mark.parametrize("recovery", [1, 2, 3])
def test_a_total_is_the_same_with_states_lumped_within_the_horizon(recovery):
    going = {(0, 0, False): Fraction(1)}
    for _ in range(9):
        before, going = going, Counter()
        for ((held, borne, _), chance), gained, d3 in product(before.items(), (3, 4), (1, 2, 3)):
            shed = min(recovery, now := held + gained * (d3 > 1))
            going[now - shed, borne + gained - shed, d3 == 1] += chance / 6
    borne, soaked = Counter(), Counter()
    for (_, total, wet), chance in going.items():
        borne[total] += chance
        soaked[total * wet] += chance
    answer = _carrying(9, recovery).ask("ask")
    assert (dict(answer["borne"].items()), dict(answer["soaked"].items())) == (borne, soaked)


def test_a_total_beside_a_state_that_drifts_away_fits_the_budget():
    borne = _carrying(200, 1).ask("ask", only="borne")["borne"]
    assert dict(borne.items())[800] == Fraction(1, 6) ** 200
