"""Lists that their uses cannot tell apart are merged, and every answer stays as it was."""

from fractions import Fraction
from math import comb

import pytest
from support import book_from

import odds
from odds.exact import gathering, samples, uses
from odds.exact.spread import Shelf

RULES = """
rule hits(dice, target): count(x for x in dice where x >= target)
rule margin(dice, target, spare): hits(dice, target + 1) - spare
rule shifted(dice, target):
    target += 1
    hits(dice, target)
rule picky(x):
    require x < 4 because "too high"
    x
"""

LISTS = [
    "pool(4d5)",
    "pool(5d{1,2,2,4,5}kh3)",
    "pool(5d5ro1kl3)",
    "pool((d2 + 1)d5)",
    "[d4 + i mod 2 for i in 1..3]",
    "[d3, t, d5]",
]
MERGED = [
    "count(x for x in p where x >= t) - count(x for x in p where x == 1)",
    "max(p) * 100 + sum(x / 2 for x in p where x > 2) + count(p)",
    "[any(x == t for x in p), all(x > 1 for x in p), 4 in p, min(p) == 2]",
    "sets(x // 3 for x in p)",
    "[x > 2 for x in p]",
    "sum(d2 for x in p where x > t)",
    "count(x for x in p, y in 1..2 where x > 3 and y < t)",
    "margin(p, t, d2)",
    "n = 0; for x in p: n = 2 * n + (1 if x > t else 0); n",
]
OTHERS = [
    "p[1] - p[2] + sum(p)",
    "count(distinct(p)) + sorted(p)[2]",
    "distinct(p)",
    "t = d4; count(x for x in p where x >= t)",
    "u = d4; u in p",
    "[count(x for x in p where x == t) for t in 1..2]",
    "count(x for x in p where x == max(p))",
    "count(x for x in p, y in p where x > y)",
    "shifted(p, t)",
    "hits(p, d4)",
    "sum(6 // (x - 1) for x in p) if min(p) > 1 else 0",
    "sum(picky(x) for x in p) if max(p) < 4 else 0",
    "sum(picky(x) for x in p)",
    "if t == 2: p = [1]; sum(p)",
    "q = p; q[1]",
]


def outcome(body):
    lines = body.replace("; ", "\n    ")
    book = book_from(f"{RULES}rule it:\n    t = d2 + 1\n    {lines}\nquestion ask:\n    show it")

    def ask():
        try:
            return book.ask("ask")["it"]
        except odds.Refused as error:
            return error.message

    return ask


def agrees(monkeypatch, body):
    """Whether any lists were merged on the way."""
    ask, marks, marked = outcome(body), samples.Samples.marks, []
    with monkeypatch.context() as patch:
        patch.setattr(samples, "_FEW_HANDS", 0)
        patch.setattr(samples.Samples, "marks", lambda *given: marked.append(1) or marks(*given))
        quick = ask()
    with monkeypatch.context() as patch:
        patch.setattr(uses, "_sampled", lambda engine, source, found: source)
        assert quick == ask(), body
    return bool(marked)


@pytest.mark.parametrize("use", MERGED + OTHERS)
def test_samples_give_what_all_the_lists_give(monkeypatch, use):
    for rolled in LISTS:
        assert agrees(monkeypatch, f"p = {rolled}; {use}") or use in OTHERS


@pytest.mark.parametrize(
    "body",
    [
        "sum(2 if x == 5 else 1 for x in pool(4d5) where x > t)",
        "max(x mod 3 + d2 for x in pool(4d5kl3))",
        "n = 0; for x in pool(4d5) where x > 1: n = 2 * n + (d2 if x > t else 0); n",
        "p = [d4! for i in 1..2]; count(x for x in p where x > 4) + min(9, max(p))",
    ],
)
def test_pools_with_no_name_and_exploding_items(monkeypatch, body):
    assert agrees(monkeypatch, body)


def test_an_input_that_is_left_out_is_not_read():
    book = book_from("""
        input target: 1..6, optional
        question ask(target):
            p = [d6, d6]
            show n = count(x for x in p where x > target) if target is given else max(p)
    """)
    assert book.ask("ask")["n"] == odds.roll("2d6kh1")


def test_a_large_pool_that_is_only_counted():
    ask = outcome("p = pool(30d10); count(x for x in p where x > 5) - count(x for x in p where x == 1) == 28")
    assert ask().exact == Fraction(comb(30, 2) * 5**28 * 4**2 + 30 * 5**29, 10**30)


def test_a_long_list_of_which_only_the_best_matters():
    ask = outcome("p = [4d6dl1 for i in 1..6]; max(p) >= 16")
    assert ask().exact == 1 - odds.roll("4d6dl1").at_most(15) ** 6


def test_rerolls_that_keep_the_same_dice_share_their_work(monkeypatch):
    ask = outcome("a = d3; b = d3; hand = sorted([a if a > t else d3, b, d3 if b == 1 else a]); hand")
    quick = ask()
    monkeypatch.setattr(
        gathering, "Shelf", type("Bare", (Shelf,), {"keep": lambda self, key, spread: spread})
    )
    assert quick == ask()
