"""Proved bounds, wherever a figure is shown: only digits that both ends round to, and never as exact."""

import json
import random
import re
from fractions import Fraction

import pytest
from support import run_odds

import odds
from cli.present.bars import Bars
from odds.answers.wording import decimal, percent

RULES = """\
Home in ?<!-- odds.figure march home --> of marches.

```odds
input stride: 4..8 = 6
process walk(stride):
    state square = 20
    each day:
        square += d(stride) - 3
    until square <= 0 or square >= 60
question march(stride):
    run = walk(stride)
    show home = ever run.square >= 60  "Home", higher is better
    show days = wait until run.ended   "Days"
    show last = run.square at end      "Last square"
```
"""
TOO_FEW_FOR_FRACTIONS = ("--limit", "states=20")


def bounds(low, high):
    return odds.Bounds(Fraction(low), Fraction(high))


@pytest.mark.parametrize(
    ("write", "low", "high", "said"),
    [
        (decimal, "12.4111", "12.4112", "≈12.41"),
        (decimal, "12.414999", "12.415001", "≈12.4"),
        (decimal, "-1e-12", "1e-12", "≈0.00"),
        (decimal, "3.501", "3.749", "3.5 to 3.75"),
        (percent, "0.4999999", "0.5000001", "≈50.00%"),
        (percent, "0", "1e-300", "under 1 in 1 trillion"),
        (percent, "0.00005", "0.0002", "0% to 0.02%"),
        (percent, "0.9999999", "1", "over 99.99%"),
        (percent, "3.0000001e-7", "3.0000002e-7", "≈1 in 3.3 million"),
    ],
)
def test_bounds_in_words(write, low, high, said):
    assert write(bounds(low, high)) == said


def test_every_digit_shown_is_true_of_both_ends():
    draws = random.Random(0)
    for _ in range(2000):
        low = Fraction(draws.randint(-(10**7), 10**7), 10 ** draws.randint(3, 9))
        high = low + Fraction(draws.randint(1, 9), 10 ** draws.randint(0, 9))
        said = decimal(odds.Bounds(low, high)).replace(",", "")
        if " to " in said:
            least, most = map(Fraction, said.split(" to "))
            assert least <= low and high <= most
        else:
            half = Fraction(1, 2 * 10 ** len(said.partition(".")[2]))
            assert all(abs(end - Fraction(said.removeprefix("≈"))) <= half for end in (low, high))


@pytest.fixture
def march(tmp_path):
    (rules := tmp_path / "rules.md").write_text(RULES)

    def ask(*options):
        ran = run_odds("--book", rules, "march", *options)
        assert ran.status == 0, ran.err
        return ran.out

    return ask


@pytest.mark.parametrize(
    "way", [[], ["--stride", "5..7"], ["--levers"], ["--seek", "stride", "--want", "home>=90%"]]
)
def test_bounds_give_the_digits_of_the_fraction_and_say_what_they_are(way, march):
    exact, bounded = march(*way, "--only", "home"), march(*way, "--only", "home", *TOO_FEW_FOR_FRACTIONS)
    assert bounded.count("The exact fraction was not worked out") == 1 and "not worked out" not in exact
    assert re.findall(r"≈[-+]?\d+\.\d+", bounded) == re.findall(r"≈[-+]?\d+\.\d+", exact) != []


def test_programs_get_both_ends_and_no_exact(march, tmp_path):
    exact, bounded = (json.loads(march("--json", *limit))["results"] for limit in ((), TOO_FEW_FOR_FRACTIONS))
    for pick in (lambda r: r["home"], lambda r: r["days"]["mean"], lambda r: r["last"]["outcomes"][0]):
        assert pick(bounded)["exact"] is None and "rest" not in pick(bounded)
        assert (
            Fraction(pick(bounded)["low"])
            <= Fraction(pick(exact)["exact"])
            <= Fraction(pick(bounded)["high"])
        )
    assert march("--csv", *TOO_FEW_FOR_FRACTIONS).startswith("result,part,exact,approx,low,high\nhome,,,0.")
    march("--plot", tmp_path / "march.svg", *TOO_FEW_FOR_FRACTIONS)
    assert percent(Fraction(exact["home"]["exact"])) in (tmp_path / "march.svg").read_text()


def test_a_marked_figure_is_filled_in_from_bounds(march, tmp_path):
    (stale,) = odds.refresh(tmp_path / "rules.md", write=False, limits=odds.Limits(states=20)).stale
    assert (stale,) == odds.refresh(tmp_path / "rules.md", write=False).stale


@pytest.mark.parametrize("dice", ["2 * d50", "10 * d30 + 3", "3 * d17", "d40 / 2", "d6 * 100 + d8"])
def test_the_bins_of_a_chart_hold_equally_many_values(dice):
    *full, last = (bar.chance for bar in Bars(odds.roll(dice)).rows(10))
    assert len(set(full)) == 1 and last <= full[0]
