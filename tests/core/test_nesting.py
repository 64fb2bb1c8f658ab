"""Keeping some dice and rolling others gives the same with the pass as without it."""

from random import Random

import pytest
from support import book_from

import odds
from odds.core import passes
from odds.core.passes import nesting
from odds.exact.pools import revealing

BEFORE = ["t = d3", "t = 2"]
BETWEEN = [
    "kept = [x for x in a where x > {face}]",
    "kept = highest(t, a)",
    "kept = [x for x in a where count(y for y in a where y == x) > 1]",
    "t += 1\nkept = [x for x in a where x >= t]",
    "kept = a\nfor x in a:\n    if x == {face}: t += 1",
    "kept = distinct(a)\nif max(a) > {face}: t = a[2]",
    "kept = [x if x > {face} else d3 for x in a]",
    "kept = [x if count(y for y in a where y == x) > 1 else d2 for x in a]",
    "kept = bag(without(a, min(a)), pool((count(x for x in a where x == {face}))d2))",
    "kept = bag()\nfor x in a:\n    if x > {face}: put x in kept\n    else: t += d2",
    'kept = a\nrequire sum(a) > {face} because "too low"',
]
SECOND = ["(3 - count(kept))d3", "(count(kept))d2", "2d(a[1])", "(t - 1)d2, (a[3])d2", "(a[1] - a[3])d3kh1"]
READS = [
    "it = sum(highest(2, bag(kept, b))) + t",
    "it = bag(kept, b)[{face}]",
    "it = count(i for i in 1..count(b) where b[i] > a[i])",
    "it = max(sets(bag(a, b))) > t",
    "it = 0\nfor x in kept:\n    if x in b: it += t",
    "it = t\nif d2 == 1: it = min(bag(kept, b))",
    "it = count(x for x in b where x in kept) + d(count(bag(a, b)))",
]


def outcome(text):
    try:
        return book_from(text).ask("ask")["it"].to_json()
    except odds.OddsError as error:
        return type(error)


@pytest.mark.parametrize("seed", range(4))
def test_the_pass_changes_no_answer(seed, monkeypatch):
    random, rewritten, rewrite = Random(seed), [], nesting._nested
    monkeypatch.setattr(revealing, "FEW_WAYS", 0)
    monkeypatch.setattr(nesting, "_nested", lambda *a: rewritten.append(rewrite(*a)) or rewritten[-1])
    for _ in range(15):
        second = f"b = pool({random.choice(SECOND)})"
        lines = [random.choice(BEFORE), "a = pool(3d3)", random.choice(BETWEEN), second, random.choice(READS)]
        body = "\n".join([*lines, "show it"]).format(face=random.randint(1, 3))
        text = "question ask:\n    " + body.replace("\n", "\n    ")
        found = outcome(text)
        with passes.only([]):
            assert found == outcome(text), text
    assert any(rewritten)
