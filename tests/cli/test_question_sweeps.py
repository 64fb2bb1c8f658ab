"""A range for an input: rows, grids, the best row, forbidden rows and CSV."""

import csv
import json

import pytest
from support import book_from, markdown, run_odds

import odds

SHOP = """
    input coins: 1..9 = 1 "Coins", cost
    input luck: 0..5 = 0 "Luck"
    question shop(coins, luck) "What do coins buy?":
        require coins < 6 because "The shop takes five coins at most"
        show win = d10 <= min(coins, 3) + luck  "Win", higher is better
        show robbed = d10 <= coins - 4          "Robbed", lower is better
        show fee = 2                            "Fee"
"""


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop.md").write_text(markdown(SHOP))
    return lambda *options: run_odds("--book", tmp_path, "shop", *options)


def words(ran):
    assert ran.status == 0, ran.err
    return " ".join(ran.out.split())


def test_the_screen_before_committing_crystals():
    lines = run_odds("research", "--int", 58, "--art", 2, "--crystals", "1..8").out.splitlines()
    rows = [line for line in lines if line.split()[:1] in [[str(n)] for n in range(1, 9)]]
    assert [row.split()[1] for row in rows[:4]] == ["23.64%", "31.4%", "30.6%", "23.6%"]
    assert rows[1].split()[3:] == ["best", "23%", "3.09", "4", "3", "21"]
    assert len({row.index(".") for row in rows}) == 1
    assert any(line.startswith("Paying more is wasted") for line in lines)
    assert len(lines) <= 24 and max(map(len, lines)) <= 80


def test_the_cheapest_of_equal_rows_is_best_in_any_order(shop):
    assert "Best: Coins 3, tied with 1 other. Win: 30% (3/10); Robbed: never." in words(
        shop("--coins", "4,3,1")
    )


def test_a_later_result_breaks_a_tie(shop):
    assert [row["best"] for row in json.loads(shop("--coins", "5,4,2", "--json").out)] == [False, True, False]


def test_paying_more_is_called_wasted_only_if_no_dearer_row_gains_anything(shop, tmp_path):
    assert "wasted" in words(shop("--coins", "1..5"))
    assert "wasted" not in words(shop("--coins", "1..3"))
    (tmp_path / "shop.md").write_text(
        markdown(SHOP.replace("min(coins, 3)", "6 - coins").replace("coins - 4", "5 - coins"))
    )
    assert "Best: Coins 1" in words(shop("--coins", "1..5")) and "wasted" not in words(
        shop("--coins", "1..5")
    )


def test_rows_that_do_not_differ_have_no_best(shop):
    assert "Best" not in words(shop("--coins", "3..4"))


def test_forbidden_rows_are_labelled_and_the_rest_answered(shop):
    said = words(shop("--coins", "5..7"))
    assert "5 30%" in said and "6 forbidden: The shop takes five coins at most 7 forbidden too" in said
    allowed, forbidden = json.loads(shop("--coins", "5..6", "--json").out)
    assert "refused" not in allowed and "results" not in forbidden
    assert forbidden["refused"] == "The shop takes five coins at most"


def test_two_ranges_make_a_grid(shop):
    lines = shop("--coins", "2..6..2", "--luck", "0..2").out.splitlines()
    assert [line.split() for line in lines[4:8]] == [
        ["Coins", "0", "1", "2"],
        ["2", "20%", "30%", "40%"],
        ["4", "30%", "40%", "50%*"],
        ["6", "forbidden", "forbidden", "forbidden"],
    ]
    assert lines[9].startswith("* Best: Coins 4, Luck 2.")


def test_a_sweep_as_csv_has_a_row_for_each_answer(shop):
    rows = list(csv.DictReader(shop("--coins", "2,3,6", "--csv").out.splitlines()))
    assert [
        (row["coins"], row["best"], row["win"], row["win.exact"].strip(), row["refused"]) for row in rows
    ] == [
        ("2", "", "0.2", "1/5", ""),
        ("3", "yes", "0.3", "3/10", ""),
        ("6", "", "", "", "The shop takes five coins at most"),
    ]


def test_a_sweep_of_names_and_of_yes_or_no():
    rows = json.loads(run_odds("study", "--source", "all", "--purify", "all", "--only", "gain", "--json").out)
    gains = {
        (row["inputs"]["source"], row["inputs"]["purify"]): row["results"]["gain"]["exact"] for row in rows
    }
    assert gains == {
        ("tome", False): "29/50",
        ("tome", True): "7/25",
        ("tutor", False): "12/25",
        ("tutor", True): "9/50",
    }


def test_the_last_stage_is_not_best_for_having_no_next():
    assert "Best: Stage 5." in words(
        run_odds("corruption", "--stage", "5..6", "--only", "next_stage", "--only", "aberration")
    )


def test_a_plan_has_a_first_choice_only_if_no_roll_comes_first():
    assert "(first choice): crystals 1" in words(run_odds("plan", "--crystals", "2..3"))
    assert "first choice" not in words(run_odds("spell", "--complexity", "1..2", "--power", 1))


def test_a_hopeless_row_says_why():
    said = words(run_odds("study", "--art", 3, "--source-level", "3..4"))
    assert "Never at Source level 3: a source of level 3 has nothing to teach" in said


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--crystals 8..1", "is empty"),
        ("--crystals 1..41", "in 1..40, not `41`"),
        ("--crystals 1..8..0", "is not a range"),
        ("--crystals 1..2 --int 1..2 --art 1..2", "not for 3"),
        ("--crystals 1..2 --readings", "cannot be used together"),
        ("--crystals 1..2 --json --csv", "cannot be used together"),
    ],
)
def test_a_bad_sweep_is_refused(options, complaint):
    ran = run_odds("research", *options.split())
    assert (ran.status, ran.out) == (2, "") and complaint in ran.err


@pytest.mark.parametrize(
    ("given", "swept"),
    [("4..20", [4, 6, 10, 20]), ("5..19", [6, 10]), ("4..20..8", [4, 20]), (range(5, 11), [6, 10])],
)
def test_a_range_over_options_takes_those_inside_it(given, swept):
    book = book_from("question ask(sides: 20 | 4 | 10 | 6): show high = d(sides) > 3")
    assert list(book.sweep("ask", sides=given).swept["sides"]) == swept


def test_options_that_are_numbers_are_listed_in_order():
    book = book_from("question ask(sides: 20 | 4 | 10 | 6): show high = d(sides) > 3")
    with pytest.raises(odds.InputError, match="one of 4, 6, 10, 20, not `5`"):
        book.ask("ask", sides=5)


def test_fractions_that_name_rows_are_options():
    table = "| CR | XP |\n|---|---|\n| 0 | 10 |\n| 1/4 | 50 |\n| 1 | 200 |\n| 2 | 450 |\n\n"
    book = book_from(table + markdown("table threats\nquestion ask(cr: threats): show xp = threats[cr].xp"))
    assert book.ask("ask", cr="1/4")["xp"].exact == 50
    assert [row["xp"].exact for row in book.sweep("ask", cr="0..1").rows] == [10, 50, 200]
    with pytest.raises(odds.InputError, match="not always a whole number"):
        book.formula("ask", "cr")
