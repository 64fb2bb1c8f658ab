"""`odds roll`."""

import csv
import json
from fractions import Fraction

import pytest
from support import run_odds

import odds
from cli.commands.roll import expressions_in
from odds.language.dice_words import dice_in_words


def lines_of(*arguments):
    ran = run_odds("roll", *arguments)
    assert (ran.status, ran.err) == (0, "")
    assert max(map(len, ran.out.splitlines())) <= 80
    return [" ".join(line.rstrip("▏▎▍▌▋▊▉█").split()) for line in ran.out.splitlines()]


def test_one_roll_has_its_figures_and_three_columns():
    lines = lines_of("2d4")
    assert lines[:5] == ["2d4: 2 dice of 4 sides", "", "Mean 5", "Standard deviation ≈1.58", "Median 5"]
    assert "Roll Exactly At least At most" in lines
    assert "3 12.5% 93.75% 18.75%" in lines


def test_an_exact_standard_deviation_is_not_marked_as_rounded():
    assert "Standard deviation 0.5" in lines_of("d2")


def test_several_rolls_stand_side_by_side():
    lines = lines_of("d4", "-d2")
    assert "Mean 2.5 -1.5" in lines
    assert "-1 - 50% 100% 50% - 100%" in lines
    assert "2 25% - 75% - 50% 100%" in lines


def test_a_comparison_is_a_chance():
    assert "Chance ≈74.07% (20/27)" in lines_of("3d6<=12")
    assert "Chance never" in lines_of("d6>6")


def test_a_huge_roll_is_grouped_and_says_so():
    lines = lines_of("d1000")
    assert "101 to 150 5% 90% 15%" in lines
    assert "grouped" in lines[-1]
    assert len(lines_of("300d6")) < 50


def test_what_exploding_dice_leave_out_is_stated():
    assert lines_of("d6!")[-1] == "The listing stops at 29; the chance of more is ≈0.0129% (1/7776)."
    assert "the chance of less is" in lines_of("-d6!")[-1]
    assert "was not worked out" in lines_of("d6!-d6!")[-1]
    assert "not worked out" in " ".join(lines_of("d6!*d4!>d6!"))
    assert lines_of("d6!>d6!")[-1] == "Chance ≈42.86% (3/7)"


def test_json_is_a_question_s_envelope_and_an_array_for_several():
    one = json.loads(run_odds("roll", "4d6kh3", "--json").out)
    assert (one["question"], one["inputs"]) == ("roll", {"expression": "4d6kh3"})
    assert one["results"]["roll"]["mean"]["exact"] == "15869/1296"
    first, second = json.loads(run_odds("roll", "--json", "4d6kh3", "1d20>10").out)
    assert first == one
    assert second["results"]["roll"] == {"kind": "chance", "exact": "1/2", "approx": 0.5}


def test_csv_lists_every_outcome_and_the_rest():
    rows = list(csv.DictReader(run_odds("roll", "d4!", "--csv").out.splitlines()))
    assert sum(Fraction(row["exactly.exact"]) for row in rows) == 1
    assert [rows[3][column].strip() for column in ("roll", "at_least.exact", "at_most.exact")] == [
        "5",
        "1/4",
        "13/16",
    ]
    assert rows[-1]["roll"] == "rest"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2d6 + 3", ["2d6 + 3"]),
        ("2d6 +3 d12 -1", ["2d6 +3", "d12 -1"]),
        ("2d6 - d4 -d4 dF", ["2d6 - d4", "-d4", "dF"]),
        ("max(d8, d10) 3d6 x 5", ["max(d8, d10)", "3d6 x 5"]),
        ("5d6 keep highest 3", ["5d6 keep highest 3"]),
    ],
)
def test_what_the_shell_split_is_put_together(typed, meant):
    assert expressions_in(typed.split()) == meant


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("4*1d6", "4 times one die of 6 sides"),
        ("(3d6+30)*5", "(3 dice of 6 sides plus 30) times 5"),
        ("4dF", "4 dice with the faces -1, 0 and 1"),
        ("(1d4)d6", "(one die of 4 sides) dice of 6 sides"),
        ("4d6d1 + 5", "(4 dice of 6 sides, dropping the lowest 1) plus 5"),
        ("1d20>10", "one die of 20 sides is more than 10"),
        ("9d6cs>4kl", "9 dice of 6 sides, keeping the lowest 1, counting those that show more than 4"),
    ],
)
def test_the_expression_is_said_back(text, words):
    assert dice_in_words(text, odds.Limits()) == words


@pytest.mark.parametrize(
    "arguments",
    [[], ["d6", "--json", "--csv"], ["d6", "--jsno"], ["20d6", "--limit", "dice=10"], ["d6", "2d6r2"]],
)
def test_bad_input_is_one_message(arguments):
    ran = run_odds("roll", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith("error: ")
