"""What the solver alone proves of sound games, and that it proves none of it once they are broken."""

from pathlib import Path

import pytest
from support import book_from

import odds
import verify
from odds.core import ir
from odds.core.lowering import Program
from odds.core.subjects import subject_of
from odds.limits import Meter
from verify.symbolic.paths import ROUGH
from verify.symbolic.prover import Prover
from verify.symbolic.translation import Translation

SOUND = Path(__file__).parent / "sound"


def left_open(text):
    """The checks that the solver does not prove of every question."""
    model, limits, checks = book_from(text)._model, odds.Limits(), set()
    for question in model.questions.values():
        prover, program = Prover(limits.solver), Program.of(model, promises=True)
        made = Translation(program, {}, Meter(limits), prover, ROUGH).of(subject_of(model, question, None))
        checks |= {site.check for site, when in made.faults.items() if prover.possible(when)}
        waits = (goal for goals in made.goals.values() for goal in goals if isinstance(goal.look, ir.Wait))
        checks |= {"dead-end" for goal in waits if all(map(prover.possible, made.dead_ends(goal)))}
    return checks - {"no-value"}


@pytest.mark.parametrize("file", sorted(SOUND.glob("*.md")), ids=lambda file: file.stem)
def test_a_sound_game_is_proved(file):
    assert not left_open(file.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("game", "old", "new", "check"),
    [
        ("pig", "if pot >= hold:", "if pot == hold - 60:", "dead-end"),
        ("turns", "who mod 3 + 1", "who mod 2 + 1", "dead-end"),
        ("inner-loop", "d20 >= 15", "d20 + best <= 15", "dead-end"),
        ("inner-loop", "d20 >= 15", "streak < 0", "dead-end"),
        ("gamblers-ruin", "min(bet, a, b)", "min(bet, a)", "out-of-range"),
        ("digging", "lands: 10..40", "lands: 8..40", "out-of-range"),
        ("bingo", "balls: 25..90", "balls: 23..90", "out-of-range"),
        ("higher-or-lower", "goal: 1..8", "goal: 1..52", "out-of-range"),
        ("discards", "bag(1..4)", "bag(1..5)", "out-of-range"),
    ],
)
def test_a_broken_game_is_not(game, old, new, check):
    text = (SOUND / f"{game}.md").read_text(encoding="utf-8")
    assert old in text
    assert check in left_open(text.replace(old, new))


def test_a_chance_that_divides_by_an_input_hides_no_divisor_of_nought():
    assert "out-of-range" in left_open("""
        input kinds: 0..9
        question fresh(kinds):
            show found = happens(kinds / kinds)""")


@pytest.mark.parametrize(("health", "sound"), [("party[i] > 0", True), ("party[i] > 1", False)])
def test_a_list_whose_length_is_an_input_is_followed_item_by_item(health, sound):
    book = book_from(f"""
        input heroes: 1..4
        input vigour: 2..900 = 2
        process siege(heroes, vigour):
            state party = heroes of vigour
            each round:
                struck = min(i for i in 1..heroes where {health})
                party[struck] -= 1
            until all(left == 0 for left in party)
        question falls(heroes, vigour):
            fight = siege(heroes, vigour)
            show first = fight.party[1] after 20""")
    errors = {finding.check for finding in verify.check(book).findings if finding.severity == "error"}
    assert errors == (set() if sound else {"out-of-range"})


def test_a_stronger_invariant_also_holds_of_a_run_that_starts_elsewhere():
    text = (SOUND / "gamblers-ruin.md").read_text(encoding="utf-8")
    text = text.replace(
        "    show hands",
        "    rich = g with {a: mine + yours}\n    show top = ever rich.a > 0\n    show hands",
    )
    assert "out-of-range" in left_open(text)


def test_a_short_list_that_can_outgrow_its_start_is_not_held_to_it():
    assert "out-of-range" in left_open("""
        input start: 1..3
        process growing(start):
            state marks = start of 1
            state size: 0..9 = 0
            each turn:
                marks = bag(marks, d(count(marks) + 1))
                size = count(marks)
        question marks(start):
            run = growing(start)
            show size = run.size after 2
    """)
