"""Proved bounds hold the exact figure, and are close. The net tries random rulebooks; these are the hard kinds."""

import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from net.switches import BOUNDS, switched, switches
from support import book_from, run_odds

import odds
from odds.dice.bounds import ends
from odds.frontier.columns import Index

WIDTH = Fraction(1, 10**6)
EXAMPLES = Path(__file__).parents[2] / "examples"


def held(book, question="ask", **inputs):
    """The answer within bounds, once each headline figure and each outcome is seen to hold the exact one."""
    exact = book.ask(question, exact=True, **inputs)
    with switched([*switches()[0], BOUNDS]):
        bounded = book.ask(question, **inputs)
    for name, result in bounded.results.items():
        assert result.is_bounded, name
        pairs = [(result.figure, exact[name].figure)] if result.kind != "plan" else []
        if result.kind == "distribution":
            pairs += [(result.probability(value), chance) for value, chance in exact[name].items()]
        for figure, truth in pairs:
            low, high = ends(figure)
            assert low <= truth <= high and high - low <= WIDTH * max(1, abs(truth)), name
    return bounded


def process(states, step, until, *lines):
    def under(margin, text):
        return "".join(f"\n{' ' * margin}{line}" for line in text)

    return book_from(f"""
    process play:{under(8, states.split("; "))}
        each turn:{under(12, step.split("; "))}
        until {until}
    question ask:
        run = play(){under(8, lines)}""")


def test_a_slow_cycle_is_not_taken_to_have_settled():
    step = "if d(20000) == 1: place = 2 + d3; else: place = 1 - place"
    held(
        process(
            "state place = 0",
            step,
            "place > 1",
            "show a = ever run.place == 3",
            "show b = mean(wait until run.ended)",
        )
    )


def test_a_chance_too_small_for_a_float_is_not_called_nought():
    book = process(
        "state place = 0",
        "place = place + 1 if happens(1 / 10^9) else -1",
        "place in [-1, 40]",
        "show a = ever run.place == 40",
    )
    found = held(book)["a"]
    assert found.low == 0 < found.high < Fraction(1, 10**250)


def test_a_small_chance_keeps_its_leading_digits():
    book = process(
        "state place = 1",
        "place += 1 if d6 == 1 else -1",
        "place in [0, 40]",
        "show a = ever run.place == 40",
    )
    found = held(book)["a"]
    assert found.high < found.low * (1 + WIDTH) < Fraction(1, 10**27)


@pytest.mark.parametrize(
    ("aim", "figure"),
    [
        ("greatest", "chance(ever run.place == 2)"),
        ("greatest", "mean(run.gold at end)"),
        ("least", "mean(wait until run.ended)"),
    ],
)
def test_a_plan_that_can_stall_gets_somewhere(aim, figure):
    step = (
        "choose move in dawdle | go; if move is dawdle: place = d2 - 1; "
        "else:;     gold -= d4 + place;     place += d3"
    )
    shows = (
        f"aim for {aim} {figure}",
        f"show a = {figure}",
        "show b = wait until run.ended",
        "show plan = plan of run",
    )
    assert held(process("state place = 0; total gold", step, "place > 1", *shows))["b"].chance == 1


def test_options_that_cannot_be_told_apart_are_named():
    step = "choose move in left | right | back; place = d2 if move is not back else 2"
    shows = "aim for greatest chance(ever run.place == 1)", "show plan = plan of run"
    (advice,) = held(process("state place = 0", step, "place > 0", *shows))["plan"].rows
    assert advice.choice == "left"
    assert advice.text.endswith("(too close to call with right)")


def test_a_rare_condition_keeps_the_bounds_close():
    shows = (f"show {name} = {look} given ever run.place == 12" for name, look in
             [("a", "run.place after 4"), ("b", "ever run.place == 1"), ("c", "wait until run.ended")])  # fmt: skip
    held(process("state place = 3", "place += 1 if d6 == 1 else -1", "place in [0, 12]", *shows))


def test_bounded_figures_can_be_worked_with():
    shows = (
        "show odds = chance(ever run.place == 6) / chance(ever run.place == 0) * mean(wait until run.ended)",
        "show prize = mean(10 if (ever run.place == 6) else -1)",
        "show more = [5, 0, 7, 1, 2, 9, 3][(run.place after 4) + 1] + d4",
    )
    held(process("state place = 3", "place += 1 if d3 == 1 else -1", "place in [0, 6]", *shows))


def test_cards_drawn_in_a_loop_within_a_step():
    step = (
        "repeat:;     card = draw from pile;     gold += card; until card < 3; "
        "if card == 0: pile = bag(0, 3 of 1, 2, 2 of 3, 4)"
    )
    states = "state pile = bag(0, 3 of 1, 2, 2 of 3, 4); total gold"
    held(process(states, step, "no", "show a = run.gold after 7", "show b = run.gold > 12 after 7"))


def test_a_long_journey_forgets_states_that_no_longer_matter():
    held(odds.load("mages-in-black"), "carry", crystals=95, days=25, recovery=1, only="taint")


def test_exploding_dice_are_listed_further_until_they_settle_every_move():
    book = process(
        "state health = 40", "health = max(0, health - d6!)", "health == 0", "show a = ever run.health == 1"
    )
    held(book)


def test_a_sum_of_a_total_and_a_state_has_a_mean():
    step = "place = max(0, place + d3 - 2); gold += d4 - place"
    held(process("state place = 2; total gold", step, "no", "show a = run.gold + 2 * run.place after 9"))


def test_a_sum_of_totals_is_one_total():
    states, step = "state tool = 3; total ore; total gems", "ore += d3; if d4 == 1: gems += 1; tool -= d2 - 1"
    score = "run.ore + 5 * run.gems - 2 * run.tool"
    shows = f"show a = mean({score} at end)", f"show b = {score} after 2", f"show c = {score} > 9 after 4"
    book = process(states, step, "tool == 0", *shows, f"show d = {score} at end")
    answer = book.ask("ask", only=["a", "b"])
    assert answer["a"].figure == 6 * Fraction(13, 4)
    assert answer["b"].mean == 2 * Fraction(13, 4) - 4
    held(book, only=["a", "b", "c"])
    with switched([*switches()[0], BOUNDS]):
        low, high = ends(book.ask("ask", only="d")["d"].figure)
    assert low < Fraction(39, 2) < high


def test_best_play_for_a_sum_of_totals():
    step = "choose job in dig | sift; if job is dig: ore += d6; else: gems += d2 - 1; tool -= d2 - 1"
    figure = "mean(run.ore + 8 * run.gems at end)"
    shows = f"aim for greatest {figure}", f"show a = {figure}", "show b = mean(run.ore at end)"
    book = process("state tool = 3; total ore; total gems", step, "tool == 0", *shows)
    answer = book.ask("ask", limits=odds.Limits(states=2000))
    for name, truth in (("a", 24), ("b", 0)):
        low, high = ends(answer[name].figure)
        assert low <= truth <= high < low + WIDTH * 24


def test_a_list_changed_at_one_position():
    step = "which = d3; horses = [horses[i] + (d if i == which else 0) for i in 1..3]; d = d2"
    shows = "show a = ever run.horses[1] > 3", "show b = run.horses[2] at end"
    held(process("state horses = [1, 0, 0]; state d = 1", step, "max(horses) > 3", *shows))


@pytest.mark.parametrize(
    ("step", "until"),
    [
        ("place = (place + 2d6) mod 12; if place == 7: gold += d4", "no"),
        ("place = (place + 1) mod 4; gold += place", "no"),  # periodic
        (  # two closed classes, and an end
            "if place == 0: place = 10 * d4; else: place = place - place mod 10 + d3 - 1; gold -= place // 10",
            "place > 25 and place < 35",
        ),
        ("repeat:;     face = d6;     place = (place + face) mod 5;     gold += 1; until face < 5", "no"),
    ],
)
def test_the_long_run(step, until):
    shows = "show a = run.place in the long run", "show b = rate of run.gold"
    held(process("state place = 0; total gold", step, until, *shows))


def test_a_game_whose_states_never_run_out_still_has_chances():
    step = "if d5 <= 3: a += 1; else: b += 1"
    shows = "show win = ever run.a >= run.b + 2", "show length = mean(wait until run.ended)"
    book = process("state a = 0; state b = 0", step, "abs(a - b) >= 2", *shows)
    answer = book.ask("ask", limits=odds.Limits(states=300))
    low, high = ends(answer["win"].figure)
    assert low <= Fraction(9, 13) <= high < low + WIDTH
    assert answer["length"].over_budget


def test_a_count_that_only_seems_to_run_away_is_no_reason_to_refuse():
    step = "day += 1; gold += d3 + gold // 9"
    book = process("state day = 0; state gold = 0", step, "day == 14", "show a = mean(run.gold at end)")
    low, high = ends(book.ask("ask", limits=odds.Limits(states=150))["a"].figure)
    assert low < book.ask("ask")["a"].figure < high


def test_chances_are_pushed_forward_where_the_moves_would_not_fit():
    step = "repeat:;     face = d6;     place = max(0, place + face - 3); until face > 1; best = max(best, place)"
    shows = "show a = run.best after 6", "show b = ever run.best - run.place > 3 within 7"
    book = process("state place = 0; state best = 0", step, "best > 12", *shows)
    exact, pushed = book.ask("ask"), book.ask("ask", limits=odds.Limits(states=20, moves=100))
    pairs = [(pushed["a"].probability(value), chance) for value, chance in exact["a"].items()]
    for figure, truth in [*pairs, (pushed["b"].figure, exact["b"].figure)]:
        low, high = ends(figure)
        assert low <= truth <= high < low + WIDTH
    assert pushed["a"].figure is None  # nothing is known of what was dropped


def test_a_game_of_two():
    held(odds.load(EXAMPLES / "pig-duel.md"), "duel", goal=9)


def test_a_fight_written_as_a_loop():
    book = book_from("""
    rule fight:
        mine = 12
        theirs = 12
        repeat:
            if d20 > 8: theirs -= d6
            if theirs > 0 and d20 > 10: mine -= d8
        until min(mine, theirs) <= 0
        max(0, mine)
    question ask:
        show left = fight
        show wins = fight > 0
    """)
    held(book)


def test_past_the_budget_there_are_bounds_unless_the_fraction_is_insisted_on():
    duel = (
        "--book",
        EXAMPLES / "pig-duel.md",
        "duel",
        "--only",
        "first_wins",
        "--limit",
        "states=500",
    )
    assert "not worked out" in run_odds(*duel).out
    refused = run_odds(*duel, "--exact")
    assert refused.status == 2 and "`states` limit" in refused.err
    refused = run_odds(*duel, "--limit", "moves=500")
    assert refused.status == 2 and "`moves` limit" in refused.err


def test_a_small_question_imports_no_numpy():
    program = (
        "import odds, sys; odds.load('sancturi').ask('corruption', stage=3); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=EXAMPLES.parent).returncode == 0


@pytest.mark.parametrize(("width", "top"), [(0, 1), (2, 30), (3, 10**5), (7, 10**6)])
def test_rows_are_numbered_alike_whether_dense_hashed_or_too_wide(width, top):
    pick, index, known = random.Random(width), Index(width), {}
    for batch in range(1, 9):
        rows = [tuple(pick.randrange(1 + top * batch // 8) for _ in range(width)) for _ in range(200)]
        rows += pick.choices([*known, *rows], k=200)
        numbers, fresh = index.numbered([np.array(column) for column in zip(*rows, strict=True)], len(rows))
        known |= {rows[at]: number for number, at in enumerate(fresh, len(known))}
        assert numbers.tolist() == [known[row] for row in rows]
