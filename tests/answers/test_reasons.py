"""Which of an author's rules is given as the reason for a "never"."""

import re

import pytest
from support import book_from

import odds


def why(rules, goal="work.done == 3"):
    book = book_from(
        f"{rules}\n    question ask:\n        work = project()\n        show it = wait until {goal}"
    )
    return re.sub(r" \(game.md:\d+\)", "", book.ask("ask")["it"].why)


def test_a_figure_that_never_moves_is_preferred_to_a_later_one_that_does():
    rules = """
    rule target(done) "The target": 4 - 2 * done
    rule mess(roll) "The mess": roll * 2
    process project:
        state done = 0 "Done"
        state last = 0
        each day:
            needed = target(done)
            roll = d6
            last = mess(roll) // 100
            if roll + last <= needed: done += 1"""
    assert why(rules) == "it stalls at Done 2: the target is 0"


def test_a_figure_is_preferred_to_its_own_parts():
    rules = """
    rule penalty(done) "The penalty": 5 + done
    rule target(done) "The target": 3 - penalty(done)
    process project:
        state done = 0
        each day:
            if d6 <= target(done): done += 1"""
    assert why(rules) == "the target is -2"


def test_states_that_have_not_moved_go_unsaid():
    rules = """
    rule target(done) "The target": done
    rule passes(done) "The test": d6 <= target(done)
    process project:
        state done = 0
        each day:
            if passes(done): done += 1"""
    assert why(rules) == "the test never succeeds; the target is 0"


def test_the_authors_reason_wins_even_if_it_rests_on_a_figure():
    rules = """
    rule target(done) "The target": done
    rule passes(done) "The test":
        hopeless if target(done) < 1 because "nobody can start"
        d6 <= target(done)
    process project:
        state done = 0
        each day:
            if passes(done): done += 1"""
    assert why(rules) == "nobody can start"


def test_a_test_that_passes_only_late_is_not_said_to_never_succeed():
    rules = """
    rule passes(day) "The test": d6 <= day - 98
    process project:
        state day = 0
        state done = 0
        each day:
            day += 1
            if passes(day): done += 1
        until day == 101 because "time is up with {done} done\""""
    assert re.fullmatch(r"time is up with \d done", why(rules, "work.done == 4"))


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (
            "done = 4 if done >= 7 else done + 4 + d2 if done == 0 else done + 1",
            "goes round for ever among Done 4 to 7",
        ),
        ("done = 5 if done == 9 else 9", "goes round for ever among Done 5 or 9"),
        ("done = 2", "stalls at Done 2: no roll or choice changes anything"),
    ],
)
def test_going_round_is_told_from_standing_still(step, said):
    rules = f"""
    process project:
        state done = 0
        each day: {step}"""
    assert why(rules) == f"it {said}"


def test_one_state_may_rest_while_another_goes_round():
    rules = """
    process project:
        state done = 0
        state shift = "early"
        each day:
            shift = late if shift is early else "early"
            if shift is "late": done = 1"""
    assert why(rules) == "it stalls at Done 1 and goes round for ever among Shift late or early"


def test_a_state_that_was_not_followed_is_not_said_to_stand_still():
    rules = """
    process project:
        state done = 0
        state days = 0
        each day: days += 1"""
    assert why(rules) == "no roll or choice changes anything that bears on this"


def test_many_ends_are_described_together():
    rules = """
    process project:
        state done = 0
        each day: done = 3 + d6
        until done > 0"""
    assert why(rules) == "no roll or choice gets there; it ends at Done 4 to 9"


def refusal(step, ending):
    rules = f"""
    process race:
        state square = 0
        each turn: {step}
        until {ending}
    question ask:
        run = race()
        show it = wait until run.ended"""
    with pytest.raises(odds.OverBudget) as caught:
        book_from(rules, odds.Limits(states=300, exact=True)).ask("ask")
    return caught.value


@pytest.mark.parametrize(
    ("step", "ending", "said", "test"),
    [
        ("square += d6", "square == 20", "keeps growing and had reached 300", ">="),
        ("square -= d6", "square == -20", "keeps falling and had reached -300", "<="),
    ],
)
def test_a_state_that_runs_away_is_named(step, ending, said, test):
    error = refusal(step, ending)
    assert f"`square` {said}, so the process may have no end of states" in error.message
    assert f"`{test}`" in error.help and "--limit" not in error.help


def test_a_state_that_only_counts_is_better_as_a_total():
    rules = """
    process vigil:
        state days = 0
        state done = no
        each day:
            days += 1
            done = d6 == 6
        until done
    question ask:
        run = vigil()
        show it = highest ever run.days"""
    with pytest.raises(odds.OverBudget, match="declare it as `total days`"):
        book_from(rules, odds.Limits(states=300, exact=True)).ask("ask")


def test_a_process_that_is_only_large_is_not_said_to_run_away():
    error = refusal("square += d6", "square >= 1000")
    assert "keeps" not in error.message and "--limit states=250000" in error.help


def test_a_state_that_runs_away_on_exploding_dice():
    assert "`square` keeps growing" in refusal("square += d2!", "square < 0").message


def test_the_best_plan_gives_the_reason_where_another_plan_meets_an_open_roll():
    book = book_from("""
    process trial:
        state day = 0
        total score
        each turn:
            choose move in stay | go
            if move is stay: score -= 2
            score += 2d3!cs>=3 mod 2
            day += 1
        until day == 2 because "it is over"
    question ask:
        run = trial()
        aim for greatest mean(run.day at end)
        show it = wait until run.score > 0
    """)
    assert book.ask("ask")["it"].why.startswith("with best play, it is over")


def test_a_look_at_a_set_step_is_not_said_to_have_no_end():
    rules = """
    process march:
        state square = 0
        each day:
            square = max(0, square + d6 - 2)
    question ask:
        run = march()
        show it = run.square after 200"""
    with pytest.raises(odds.OverBudget) as caught:
        book_from(rules, odds.Limits(states=300, exact=True)).ask("ask")
    assert "no end" not in caught.value.message and "--limit states=" in caught.value.help
