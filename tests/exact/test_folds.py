"""Pool rules as they first come to mind are answered by a fold: exactly, and with little work for many dice."""

from fractions import Fraction
from itertools import product
from math import factorial, prod
from pathlib import Path

import pytest
from support import book_from

import odds
from odds.core import passes
from odds.exact.pools import revealing

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "pools.md"
TWO_POOLS = "a = pool((n)d4); b = pool((n)d3); "
RULES = {
    "cancelling in a loop": "for x in b:;     if x in a: take x from a; it = sum(a)",
    "the least that beats it": "it = 0; for x in b:;     able = [y for y in a where y > x];"
    "     if count(able) > 0: take min(able) from a;     else: it += x",
    "moving to another pile": "c = bag(); for x in b:;     if count(a) > 0 and max(a) >= x: take max(a) from a;"
    "     else: put x back in c; it = count(c)",
    "taking from both": "c = bag(b); for x in b:;     if x in a:;         take x from a;         take x from c;"
    " it = count(a) - sum(c)",
    "while pairs are left": "it = 0; for x in 1..2:;     while x in a and 5 - x in a:;         take x from a;"
    "         take 5 - x from a;         it += x",
    "two of a face at a time": "it = 0; for x in 1..4:;     while count(y for y in a where y == x) >= 2:;"
    "         take [x, x] from a;         it = max(it, x)",
    "so many times": "repeat count(x for x in b where x == 1) times: take max(a) from a; it = sum(a)",
    "a counter of places": "i = 1; it = 0; for x in b:;     if a[i] > x: it += 1;     i += 1",
    "one pool less another": "it = sum(without(a, b))",
    "pairing off": "it = sum(unpaired(a, b))",
    "joined, by membership": "it = max(bag(0, [x for x in pool(a, (n)d4) where x not in b]))",
    "one more for each six": "it = sets(pool(a, (count(x for x in a where x == 4))d4))[1]",
    "rolled again twice": "repeat 2 times:;     a = pool([x for x in a where x > 2],"
    " (count(x for x in a where x < 3))d4); it = sum(highest(3, a))",
    "rolled again if it fails": "if sum(highest(2, a)) < 7: a = pool(highest(1, a), (n - 1)d4); it = a[2]",
    "singles rolled again": "it = sets([x if count(y for y in a where y == x) > 1 else d4 for x in a])[1]",
    "rolled again in a loop": "c = bag(); for x in a:;     if x > 2: put x back in c;     else: put d4 in c; it = c[2]",
    "the lowest rolled again": "take min(a) from a; put d4 in a; it = sum(a)",
    "one place rolled again": "a[2] = d4; it = sum(highest(2, a))",
    "pairs of places": "it = sum(a[i] - a[j] for i in 1..n, j in 1..n where i < j and a[i] + a[j] == 5)",
    "pairs in a loop": "it = no; for i in 1..n:;     for j in i + 1..n:;         if a[i] == 2 * a[j]: it = yes",
    "pairs among some": "c = [x for x in a where x > 1];"
    " it = count(i for i in 1..count(c), j in 1..count(c) where i != j and c[i] > c[j])",
    "pairs as they were rolled": "c = n of d4; it = count(i for i in 1..n, j in 1..n where i < j and c[i] == c[j])",
    "a count capped at 1": "it = min(1, count(x for x in a where x in b))",
    "any two": "it = any(sum(two) == 5 for two in selections(2, a))",
}


def asked(lines, size, work=20_000_000):
    body = "\n".join(f"    {line.removeprefix(' ')}" for line in f"{lines}; show it".split(";"))
    book = book_from(f"input n: 1..40\nquestion ask(n):\n{body}", odds.Limits(work=work))
    return book.ask("ask", n=size, exact=True)["it"]


@pytest.mark.parametrize("name", RULES)
def test_a_fold_agrees_with_listing_and_costs_far_less(name, monkeypatch):
    with passes.only([]):
        listed = asked(TWO_POOLS + RULES[name], 3).to_json()
    monkeypatch.setattr(revealing, "FEW_WAYS", 0)
    monkeypatch.setattr(revealing, "listed", None)
    assert asked(TWO_POOLS + RULES[name], 3).to_json() == listed
    assert not asked(TWO_POOLS + RULES[name], 10, work=600_000).is_bounded


@pytest.mark.parametrize(
    "lines",
    [
        "c = n of d4; it = count(i for i in 1..n, j in 1..n where i < j and c[i] > c[j])",
        "it = count(i for i in 1..n, j in 2..n where a[i] > a[j])",
        "it = 0; for i in 1..n:;     for j in i + 1..n:;         if a[i] > a[j]: it = a[i] + a[j]",
        "for x in b:;     if count(a) > 1: take max(a) from a; it = sum(a)",
        "for x in b:;     take max(a) from a;     put x back in a; it = sum(a)",
    ],
)
def test_rules_that_only_look_like_a_fold_are_still_right(lines, monkeypatch):
    with passes.only([]):
        listed = asked(TWO_POOLS + lines, 3).to_json()
    monkeypatch.setattr(revealing, "FEW_WAYS", 0)
    assert asked(TWO_POOLS + lines, 3).to_json() == listed


def test_each_way_out_of_a_rule_is_dealt_apart():
    """Dealt together, they would hold the sum of the faces for every size of set."""
    book = book_from(
        """rule rank(dice):
    for size in sorted(2..6):
        faces = [face for face in 1..8 where count(die for die in dice where die == face) >= size]
        if count(faces) > 0: give 100 * size + sum(faces)
    sum(dice)
question ask: show it = rank(pool(20d8))""",
        odds.Limits(work=300_000),
    )
    # The ways in which no face shows four times, by how many faces show never, once, twice and three times.
    ways = sum(
        factorial(8) // prod(map(factorial, faces)) * factorial(20) // (6 ** faces[3] * 2 ** faces[2])
        for faces in product(range(9), repeat=4)
        if sum(faces) == 8 and faces[1] + 2 * faces[2] + 3 * faces[3] == 20
    )
    found = book.ask("ask", exact=True)["it"]
    assert sum(chance for rank, chance in found.items() if rank < 400) == Fraction(ways, 8**20)


def test_a_pile_that_runs_out_is_a_fault(monkeypatch):
    monkeypatch.setattr(revealing, "FEW_WAYS", 0)
    with pytest.raises(odds.RulebookError, match=r"has no [123] to take"):
        asked(TWO_POOLS + "for x in b: take x from a; it = count(a)", 3)


@pytest.mark.parametrize(
    ("lines", "in_dice_notation"),
    [
        ("it = sum(highest(3, pool((n)d10!!))) >= 35", "8d10!!kh3 >= 35"),
        ("total = sum(lowest(2, pool((n)d6!!))); it = yes if total > 4 else no", "8d6!!kl2 > 4"),
        ("a = pool((n)d6!!); it = a[1] + a[2] == 20", "8d6!!kh2 == 20"),
        ("total = 0; for x in highest(2, pool((n)d6!!)): total += x; it = total < 18", "8d6!!kh2 < 18"),
        ("it = sum(highest(3, pool((n)d6!))) >= 17", "8d6xkh3 >= 17"),
    ],
)
def test_kept_exploding_dice_against_a_number_are_exact(lines, in_dice_notation):
    expected = book_from(f"question ask: show it = {in_dice_notation}").ask("ask")["it"].exact
    assert asked(lines, 8).exact == expected is not None


@pytest.mark.parametrize(
    ("question", "size", "figure"),
    [
        ("stress", 15, "236659044069583555465/113721152119718805504"),
        ("outgunned", 14, "184328144077/39182082048"),
        ("l5r", 20, "4969875561886428959551413/10000000000000000000000000"),
    ],
)
def test_published_games_at_sizes_far_past_listing(question, size, figure):
    assert odds.load(BENCHMARK).ask(question, n=size)["result"].figure == Fraction(figure)
