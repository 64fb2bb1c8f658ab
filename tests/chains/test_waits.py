"""Chains without choices, against dense linear algebra and step-by-step sums."""

from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_processes import walks
from random_rules import SEEDED
from support import book_from

import odds


def ask(walk, *lines):
    # A chance that only tends to a half is followed all the way to the horizon.
    return book_from(walk.text(*lines)).ask("ask", limits=odds.Limits(horizon=400))


def summed(chances, key):
    totals = Counter()
    for state, chance in chances.items():
        totals[key(*state)] += chance
    return dict(totals)


@settings(SEEDED, max_examples=50)
@given(walks())
def test_a_wait_has_the_chance_mean_quantiles_and_curve_of_its_matrix(walk):
    wait, chain = ask(walk, f"show turns = wait until run.place == {walk.goal}")["turns"], walk.chain()
    assert wait.chance == chain.chance({walk.goal})
    assert wait.mean == chain.mean({walk.goal})
    assert bool(wait.why) == (wait.chance < 1)
    far = max([n for n, _ in wait.curve] + [30])
    so_far = [now.get((walk.goal, 0), 0) for now in chain.steps(far, points=False)]
    assert all(chance == so_far[n] for n, chance in wait.curve)
    for found, level in ((wait.median, Fraction(1, 2)), (wait.p90, Fraction(9, 10))):
        assert found == next((n for n, chance in enumerate(so_far) if chance >= level), None)
        assert found is not None or wait.chance <= level


@settings(SEEDED, max_examples=30)
@given(walks(gains=(-2, 2)), st.integers(0, 5))
def test_the_state_after_some_steps(walk, count):
    answer = ask(
        walk,
        f"show place = run.place after {count}",
        f"show points = run.points after {count}",
        f"show soon = ever run.place == {walk.goal} within {count}",
    )
    *_, now = walk.chain().steps(count)
    places = summed(now, lambda place, total: place)
    assert dict(answer["place"].items()) == places
    assert dict(answer["points"].items()) == summed(now, lambda place, total: total)
    assert answer["soon"].exact == places.get(walk.goal, 0)


@settings(SEEDED, max_examples=50)
@given(walks(gains=(-2, 3)))
def test_the_place_and_total_at_the_end(walk):
    lines = ["place = run.place at end", "points = run.points at end", "average = mean(run.points at end)"]
    answer, chain = ask(walk, *(f"show {line}" for line in lines)), walk.chain()
    mean = chain.mean(chain.ends, lambda to, gain: gain)
    if mean is None:
        assert all("may never end" in result.why for result in answer.results.values())
        return
    assert answer["average"].exact == mean
    assert all(answer["place"].probability(end) == chain.chance({end}) for end in chain.ends)
    points = answer["points"]
    if isinstance(points, odds.NoResult):
        assert "either way" in points.why
        return
    assert points.mean == mean
    assert points.rest < Fraction(1, 100)
    *_, now = chain.steps(25)
    ended = summed(now, lambda place, total: total if place in chain.ends else None)
    going = ended.pop(None, 0)
    assert all(0 <= chance - ended.get(total, 0) <= going for total, chance in points.items())
    assert sum(chance for total, chance in ended.items() if total not in list(points)) <= points.rest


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
