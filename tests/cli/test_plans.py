"""Plans as a player reads them."""

import pickle
from fractions import Fraction
from pathlib import Path
from random import Random

from support import book_from, run_odds

import odds
from cli.present.plans import Plans, worths

EXAMPLES = Path(__file__).parents[2] / "examples"


def said(*arguments):
    return " ".join(run_odds(*arguments).out.split())


def test_blackjack_shows_each_option_and_no_pile():
    text = said("--book", EXAMPLES / "blackjack.md", "hand")
    assert "hit: ≈-0.540; stand: ≈-0.580; double: ≈-1.081 Total Best: move 16 hit 17 to 21 stand" in text
    assert "does not see Shoe or Hole card" in text


def test_a_history_is_shown_only_where_the_states_leave_the_choice_open():
    situations = [(16, "card 6", "hit"), (16, "card 2, card 4", "stand"), (17, "card 7", "stand")]
    rows = [odds.Advice({"sum": n, "seen_so_far": seen}, "move", move, "") for n, seen, move in situations]
    (table,) = Plans(book_from("question ask: show it = 1"), odds.Plan(tuple(rows), {})).tables()
    assert table.rows == [["16", "card 6", "hit"], ["16", "card 2, card 4", "stand"], ["17", "any", "stand"]]


def test_a_kept_hand_is_looked_up_in_any_order():
    text = said("--book", EXAMPLES / "yahtzee.md", "turn", "--at", "dice=3,1,3,5,3", "--at", "Throws left=1")
    assert "keep 3, 3, 3 Mean from there: ≈1.389" in text  # 50/36


def test_the_chance_from_there_is_that_of_starting_there():
    book = odds.load("mages-in-black")
    (row,) = book.advise("plan", {"art": 5, "stock": 3}, to=6, crystals=12)["plan"].rows
    assert row.worth == book.ask("plan", art=5, to=6, crystals=3, only="reach")["reach"].exact
    assert "the goal is lost" in said("plan", "--at", "level=2", "--at", "stock=1")
    assert "no choice comes up there" in said("plan", "--at", "stock=99")


def test_a_plan_too_long_to_list_can_still_be_looked_up():
    book, limits = odds.load("mages-in-black"), odds.Limits(states=100)
    plan = pickle.loads(pickle.dumps(book.ask("plan", only="plan", limits=limits)["plan"]))
    assert plan.unlisted and not plan.at({"level": 3, "stock": 1}).rows
    assert book.advise("plan", {"level": 3, "stock": 1}, limits=limits)["plan"].rows


def test_the_worth_of_a_wait_counts_the_step_under_way():
    answer = book_from("""
        process climb:
            state up = no
            each try:
                choose sides in [2, 6]
                up = d(sides) == 1
            until up
        question ask:
            run = climb()
            aim for least mean(wait until run.up)
            show plan = plan of run
    """).ask("ask")
    assert [option.worth for option in answer["plan"].rows[0].options] == [2, 1 + Fraction(5, 6) * 2]


def test_options_get_the_digits_that_tell_them_apart():
    worth = {"a": Fraction(1, 3), "b": Fraction(1, 3) - Fraction(1, 10**6)}
    options = tuple(odds.Alternative(x, x, worth[x], Fraction(x == "a")) for x in "ab")
    advice = odds.Advice({}, "x", "a", "", options=options)
    assert worths(odds.Plan((advice,), {}, aim="mean"), advice) == ["a: ≈0.333333", "b: ≈0.333332"]


def covers(cell, value):
    spans = ([int(end) for end in span.split(" to ")] for span in cell.split(", ") if span != "any")
    return cell == "any" or any(span[0] <= value <= span[-1] for span in spans)


def test_a_merged_table_gives_every_situation_its_own_choice():
    book, grids = book_from("question ask: show it = 1"), 0
    for seed in range(150):
        random = Random(seed)
        weights = [random.choice([0, 1, 1, 2]) for _ in "xyz"]
        points = {tuple(random.randrange(6) for _ in "xyz") for _ in range(random.choice([5, 40, 200]))}
        wanted = {at: sum(map(int.__mul__, at, weights)) // 4 % 3 for at in points}
        rows = tuple(odds.Advice(dict(zip("xyz", at, strict=True)), "n", n, "") for at, n in wanted.items())
        (table,) = Plans(book, odds.Plan(rows, {})).tables()
        grids += bool(table.caption)
        for at, choice in wanted.items():
            value = dict(zip("XYZ", at, strict=True))
            if table.caption:
                across = value[table.caption.split()[-2]]
                (row,) = [row for row in table.rows if covers(row[0], value[table.headings[0]])]
                found = [
                    cell for top, cell in zip(table.headings[1:], row[1:], strict=True) if covers(top, across)
                ]
            else:
                names = [(index, value[name]) for index, name in enumerate(table.headings) if name in value]
                found = [row[-1] for row in table.rows if all(covers(row[index], v) for index, v in names)]
            assert found == [str(choice)], seed
    assert grids > 10
