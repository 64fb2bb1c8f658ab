"""Which of an author's rules is given as the reason for a "never"."""

import re

from support import book_from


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
