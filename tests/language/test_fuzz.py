"""Any text is answered, or refused with an error of our own."""

import random
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_refused_or_adds_up, book_from

import odds

ROOT = Path(__file__).parent.parent.parent
SEEDS = [*sorted((ROOT / "examples").glob("*.md")), ROOT / "docs" / "language.md"]
SMALL = odds.Limits(work=30_000, states=300, outcomes=3_000, dice=50, digits=300, horizon=20)
TOKEN = re.compile(r'"[^"\n]*"|\w+|[<>=!+-]=|\.\.|\S')
_PIECES = """
    d 2d6 d20 d% dF d{1,2} 0 1 3 -1 1/2 50% k kh kl1 dl dh2 ! !! ro rr<2 cs>3 + - * / // mod ^ x ( ) ( ) [ ] { } ,
    .. . : = < >= | in is not and if else yes max( sum( pool( sets( count( chance( mean( happens( for n "a" ever
"""
DICE_PIECES = _PIECES.split()
RULE_PIECES = [
    *DICE_PIECES,
    *("[1, 2]", "[[1], [2]]", "{a: 1}", "1..0", "d6!", "pool(2d6)", "(1/0)", "1000", "no", "at end", "after 2"),
    *("wait until", "highest ever", "plan of", "is given", "within 2", "ended", "\n", "\n    ", "\t", "é", "\\"),
]  # fmt: skip


def mutated(text, chance):
    """The text with a few words or lines of its rules and tables changed."""
    lines = text.split("\n")
    inside, targets = False, []
    for number, line in enumerate(lines):
        if line.startswith("```"):
            inside = line == "```odds"
        elif line.strip() and (inside or line.startswith("|")):
            targets.append(number)
    for _ in range(chance.choice((1, 1, 1, 2, 3))):
        at = chance.randrange(len(targets))
        line, near = lines[targets[at]], lines[chance.choice(targets[max(0, at - 8) : at + 8])]
        how, spots = chance.random(), list(TOKEN.finditer(line))
        if how < 0.2 or not spots:
            lines[targets[at]] = chance.choice(("", near, f"{line}\n{near}", f"    {line}", line[4:]))
            continue
        spot = chance.choice(spots)
        alike = [word for word in TOKEN.findall(near) if word[0].isalnum() == spot[0][0].isalnum()]
        new = chance.choice(alike if how < 0.55 and alike else RULE_PIECES)
        new = (
            new
            if how < 0.85
            else chance.choice((f"{spot[0]} {new}", f"[{spot[0]}]", f"({spot[0]} + {new})", ""))
        )
        lines[targets[at]] = line[: spot.start()] + new + line[spot.end() :]
    return "\n".join(lines)


def questions_asked(text):
    """How many questions the text has, once each has been asked; 0 if it is refused."""
    try:
        book = book_from(text, SMALL)
    except odds.OddsError as error:
        assert error.place, str(error)
        return 0
    for name in book.questions:
        with suppress(odds.OddsError):
            book.ask(name).to_json()
    return len(book.questions)


@pytest.mark.parametrize("file", SEEDS, ids=lambda file: file.stem)
def test_a_damaged_rulebook_is_refused_or_answered(file):
    text, chance = file.read_text(encoding="utf-8"), random.Random(1)
    assert questions_asked(text)
    asked = [questions_asked(mutated(text, chance)) for _ in range(70_000 // len(text) + 5)]
    assert 0 in asked


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(st.lists(st.sampled_from([*DICE_PIECES, " "]), max_size=8).map("".join) | st.text(max_size=12))
def test_any_dice_expression_is_refused_or_has_chances_that_add_up(text):
    assert_refused_or_adds_up(text, SMALL)
