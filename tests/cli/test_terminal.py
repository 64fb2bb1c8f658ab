"""Answers as a player sees them at 80 columns."""

from fractions import Fraction

import pytest
from support import markdown, run_odds

import odds
from cli.present.bars import Bars
from cli.present.context import titles_of

LONG = "a very long way of putting it, which goes on well past the right-hand edge of any terminal at all"
NAME = "a_name_that_is_much_longer_than_anyone_would_care_to_type_at_the_table"
WORDY = f"""
    input skill: 1..20 = 5 "{LONG}"
    input {NAME}: 1..30 = 1
    ruling {NAME}_too = {NAME}_a | {NAME}_b "{LONG}"

    process game(skill):
        state {NAME}_x = 0 "{LONG}"
        state {NAME}_y = 0 "{LONG}"
        each turn:
            choose {NAME}_z in 1..2
            {NAME}_x += 1
            {NAME}_y += d2 * {NAME}_z
        until {NAME}_x == 3

    rule reading():
        {NAME}_too

    question wordy(skill, {NAME}) "{LONG}":
        require skill < 20 because "{LONG}"
        played = game(skill)
        aim for greatest mean(played.{NAME}_y at end)
        show hit = d20 + {NAME} <= skill "{LONG}", higher is better
        show {NAME}_n = reading() if d6 > 1 else {NAME}_b "{LONG}"
        show huge = d100 * 10^40 "{LONG}"
        show advice = plan of played "{LONG}"
"""


def lines_of(*arguments):
    ran = run_odds(*arguments)
    assert ran.status == 0, ran.err
    lines = ran.out.splitlines()
    assert [line for line in lines if len(line) > 80] == []
    return lines


@pytest.mark.parametrize("question", [name for book in odds.bundled() for name in odds.load(book).questions])
def test_every_bundled_answer_fits_with_its_explanation(question):
    assert "The rules used" in lines_of(question, "--explain")


@pytest.mark.parametrize(
    "options",
    [
        ["--explain"],
        ["--readings"],
        ["--only", "advice"],
        ["--skill", "18..20"],
        ["--skill", "18..20", "--only", f"{NAME}_n"],
        ["--skill", "19..20", f"--{NAME}", "1..20", "--only", "hit"],
    ],
)
def test_a_wordy_rulebook_fits_too(tmp_path, options):
    (tmp_path / "wordy.md").write_text(markdown(WORDY))
    assert len(lines_of("--book", tmp_path, "wordy", *options)) > 5


def test_a_sweep_marks_its_best_row_and_names_what_it_leaves_out():
    lines = lines_of("research", "--int", 58, "--art", 2, "--crystals", "1..4")
    assert [line.split()[:2] for line in lines if " best " in line] == [["2", "31.4%"]]
    said = " ".join(" ".join(lines).split())
    assert "The same throughout. EP, paid on success: 100." in said
    assert "add --only" not in said
    said = " ".join(lines_of("caster", "--language", "all"))
    assert "To see others that vary, add --only and one of: language_effect, channelled" in said


def test_a_wide_grid_goes_on_below_and_loses_no_column():
    lines = lines_of("research", "--int", "50..51", "--crystals", "1..30", "--only", "gain")
    tops = [line.split()[1:] for line in lines if line.startswith(" Int ")]
    assert len(tops) > 1 and [int(top) for row in tops for top in row] == list(range(1, 31))


def test_a_title_is_filled_in_only_where_the_rows_agree():
    book = odds.load("sancturi")
    heading = book.questions["corruption"].results["stage_after"]
    rows = book.sweep("corruption", within="1..2", only="stage_after").rows
    assert titles_of(heading, rows[1])[1] == "Stage after 2 casts"
    assert titles_of(heading, *rows)[1] == "Stage after WITHIN casts"


def test_other_readings_show_before_and_after():
    assert ["Mishap", "33%", "→", "5%"] in [line.split() for line in lines_of("research", "--readings")]


@pytest.mark.parametrize("expression", ["3d6", "100d6", "d6!", "-d6!", "d1000 / 7", "d20 * d20 - 200"])
@pytest.mark.parametrize("most", [10, 16, 60])
def test_grouping_into_bars_loses_no_chance(expression, most):
    bands = Bars(odds.roll(expression)).rows(most)
    assert sum(band.chance for band in bands) == Fraction(1)
    assert len(bands) <= most + 1


def asked(folder, rules, *options):
    (folder / "game.md").write_text(markdown(rules))
    ran = run_odds("--book", folder, "ask", *options)
    assert ran.status == 0, ran.err
    return " ".join(ran.out.split())


@pytest.mark.parametrize("options", [(), ("--bonus", "0..1")])
def test_a_mean_keeps_its_label_beside_its_distribution(options, tmp_path):
    rules = """
    question ask(bonus: 0..1):
        damage = 2d6 + bonus
        show average = mean(damage) "Usual"
        show damage "Spread\""""
    said = asked(tmp_path, rules, *options)
    assert "Usual" in said and "Spread" in said


def test_a_sliver_of_doubt_is_put_in_words(tmp_path):
    said = asked(tmp_path, "question ask: show win = d8! * d4! > d6!")
    assert "Win ≈79.03% The exact fraction was not worked out" in said


def test_one_situation_is_singular(tmp_path):
    rules = """
    process idle:
        state day = 0
        each day: day = 0
    question ask:
        run = idle()
        show moves = ever run.day == 1"""
    assert "through 1 situation " in asked(tmp_path, rules, "--explain") + " "
