"""A mean that is known only by its bounds is taken neither for exact nor for unchanged."""

from dataclasses import replace
from pathlib import Path

import pytest
from support import book_from, run_odds

import odds
import verify

LIMITS = odds.Limits(work=1_500_000)
RULES = """
input n: 0..1 = 0
question q(n):
    show best = {} "Best", higher is better
"""
BOUNDED = "max(d4!, d6!, d8!, d10!)"


@pytest.mark.parametrize(
    ("options", "expected"),
    [(["--levers"], "≈+1"), (["--seek", "n", "--want", "best>=9"], "N 1: ≈9.78"), (["--csv"], "mean.high")],
)
def test_commands_use_the_bounds(tmp_path: Path, options, expected):
    (path := tmp_path / "rules.md").write_text(f"```odds{RULES.format(BOUNDED + ' + n')}```")
    ran = run_odds("--book", str(path), "q", "--limit", f"work={LIMITS.work}", *options)
    assert expected in ran.out


def test_a_sweep_calls_no_row_best_that_a_bounded_one_may_beat():
    text = RULES.format(f"{BOUNDED} if n == 2 else d4 + n").replace("0..1", "0..2")
    assert book_from(text).sweep("q", n=range(3), limits=LIMITS).best == 2
    text = RULES.format(f"{BOUNDED} if n > 0 else max(d10!, d8!, d6!, d4!) + 1 / {10**40}")
    assert book_from(text).sweep("q", n=range(2), limits=LIMITS).best is None


def test_a_change_beyond_the_listing_is_not_passed_over():
    old, new = (
        book_from(f"question q:\n    x = {BOUNDED}\n    show it = {it}")
        for it in ("x", "x + (1 if x > 900 else 0)")
    )
    found = verify.diff(old, new, limits=replace(LIMITS, solver=10_000))
    assert found.moved or found.uncompared
