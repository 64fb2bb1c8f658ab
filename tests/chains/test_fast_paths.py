"""Each short cut through a chain gives what the plain path gives."""

from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import book_from

import odds
from odds.chains import graph, outcomes, steps, totals
from odds.exact.closures import ON_WHOLE_NUMBERS
from odds.exact.expressions import Expressions
from odds.exact.operations import operations
from odds.limits import Meter

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=20)
faces = st.lists(st.integers(0, 4), min_size=1, max_size=4).map(lambda some: ",".join(map(str, some)))


def spied(patch, module, name):
    """What a function gives from now on."""
    real, gave = getattr(module, name), []
    patch.setattr(module, name, lambda *arguments: gave.append(real(*arguments)) or gave[-1])
    return gave


@seeded
@given(faces, faces, st.integers(4, 12))
def test_pouring_equals_elimination(even, odd, goal):
    book = book_from(f"""
        process race:
            state place = d3
            each turn: place += d{{{even}}} if place mod 2 == 0 else d{{{odd}}}
            until place >= {goal}
        question ask:
            run = race()
            show exact = ever run.place == {goal}
            show turns = wait until run.ended
            show last = run.place at end
    """)
    with pytest.MonkeyPatch.context() as patch:
        flows = spied(patch, graph, "poured")
        quick = book.ask("ask")
        assert all(flows) and (flows or quick["turns"].mean is None)
        patch.setattr(graph.Graph, "_layers", None)
        assert quick.results == book.ask("ask").results


@pytest.mark.parametrize(
    ("step", "legs"),
    [
        ("foe -= blow; if foe > 0: me -= blow", 2),
        ("a = blow; b = blow; foe -= a; me -= b", 2),
        ("a = blow; b = blow; foe -= a; me -= min(a, b)", 1),
        ("a = blow; foe -= blow; me -= a; swings += a", 2),
        ("foe -= blow; me = me - blow - foe mod 2; foe -= 1; swings += d2; foe -= blow", 4),
        ("me -= d2 + foe mod 2; foe -= 1; a = blow; me -= a; a = 2; foe -= a", 2),
    ],
)
def test_a_step_in_legs_equals_the_whole_step(monkeypatch, step, legs):
    lines = step.replace("; ", "\n" + 16 * " ")
    book = book_from(f"""
        rule blow: d{{0,0,1,2,4}}
        process fight:
            state me = 6
            state foe = 7
            total swings
            each round:
                {lines}
            until me <= 0 or foe <= 0
        question ask:
            run = fight()
            show win = ever run.foe <= 0
            show rounds = wait until run.ended
            show swings = mean(run.swings at end)
            show soon = run.me after 2
    """)
    cuts = spied(monkeypatch, steps, "cut")
    quick = book.ask("ask")
    assert max(map(len, cuts)) == legs
    monkeypatch.setattr(steps, "cut", lambda model, lines, live: [lines])
    monkeypatch.setattr(Expressions, "remembered", Expressions.spread)
    assert quick.results == book.ask("ask").results


@pytest.mark.parametrize(
    ("step", "summed"),
    [
        ("purse += d{1,1,4}", True),
        ("if d4 == 1: purse -= d2", True),
        ("purse += d2 if purse < 7 else 0", False),
        ("purse = d2 - purse", False),
        ("purse = purse + purse + d2", False),
        ("if d2 == 1: purse = 3", False),
    ],
)
def test_a_state_that_is_only_added_to_is_summed_like_dice(monkeypatch, step, summed):
    book = book_from(f"""
        process saving:
            state purse = 5
            each day:
                {step}
        question ask:
            run = saving()
            show purse = run.purse after 6
            show stepped = run.purse + 0 after 6
    """)
    sums = spied(monkeypatch, outcomes, "steady_total")
    answer = book.ask("ask")
    assert any(sums) == summed
    assert answer["purse"] == answer["stepped"]


@pytest.mark.parametrize(
    "gain", ["d3", "0 - d3", "d3 - 2", "d3 - 2 if stride > 0 else 1", "stride - place / 2"]
)
def test_the_least_to_come_in_one_pass_equals_the_shortest_paths(monkeypatch, gain):
    book = book_from(f"""
        process walk:
            state place = d2
            total purse
            each turn:
                stride = d3 - 1
                purse += {gain}
                place += stride
            until place >= 5
        question ask:
            run = walk()
            show purse = run.purse at end
    """)
    quick = book.ask("ask")
    monkeypatch.setattr(totals, "_in_order", lambda graph: False)
    assert quick.results == book.ask("ask").results


@pytest.mark.parametrize("name", ON_WHOLE_NUMBERS)
def test_whole_number_short_cuts_equal_the_general_operations(name):
    general = operations(Meter(odds.Limits()))[name]
    for a, b in product(range(-7, 8), (-3, -1, 1, 2, 5)):
        expected = general((Fraction(a), b)) if name in ("min", "max") else general(Fraction(a), b)
        assert ON_WHOLE_NUMBERS[name](a, b) == expected


@pytest.mark.parametrize(
    "growth",
    [
        "run = doubling()\n            show never = wait until run.x < 0",
        "x = 1\n            for n in 1..9000: x += x\n            show big = x > 0",
        "x = 1\n            repeat: x += x\n            until x < 0\n            show x",
    ],
)
def test_a_number_that_grows_by_sums_meets_the_digits_limit(growth):
    text = f"""
        process doubling:
            state x = 1
            each turn: x += x
        question ask:
            {growth}
    """
    with pytest.raises(odds.OverBudget, match="`digits` limit"):
        book_from(text, odds.Limits(digits=100)).ask("ask")


@pytest.mark.parametrize("sign", ["+", "-"])
@pytest.mark.parametrize(
    "look", ["abs(X) >= 3", "abs(X) == 25", "min(abs(X), 30)", "abs(X) > 2 and run.ended"]
)
def test_a_test_of_an_endless_total_equals_that_of_a_capped_state(sign, look):
    book = book_from(f"""
        process trying:
            state wins = 0
            state capped = 0
            total fails
            each turn:
                if d3 > 1:
                    wins += 1
                else:
                    fails {sign}= 1
                    capped = min(30, capped + 1)
            until wins == 2
        question ask:
            run = trying()
            show total = {look.replace("X", "run.fails")} at end
            show state = {look.replace("X", "run.capped")} at end
            show twice = mean(2 * run.fails {sign} 1 at end)
    """)
    answer = book.ask("ask")
    assert answer["total"] == answer["state"]
    assert answer["twice"].exact == int(f"{sign}3")
