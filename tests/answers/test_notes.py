"""An answer notes what is missing or assumed only where it bears on that answer."""

import pytest
from support import book_from

BOOK = book_from("""
    input range: 1..30 = 5
    missing wind "wind"
    missing long_shots "long shots"
    missing fumbles "fumbles"
    assumption flat "flat ground"
    assumption steady "a steady hand"

    rule damage:
        relies on flat
        d6

    question shoot(range):
        relies on wind
        roll = d20
        if range > 20: relies on long_shots
        if roll + range < 4: relies on fumbles
        for arrow in 1..2:
            relies on steady
        show hit = roll >= range
        if range < 10:
            show damage
""")


@pytest.mark.parametrize(
    ("asked", "noted"),
    [
        ({}, {"wind", "a steady hand", "flat ground"}),
        ({"only": "hit"}, {"wind", "a steady hand"}),
        ({"range": 15}, {"wind", "a steady hand"}),
        ({"range": 25}, {"wind", "a steady hand", "long shots"}),
        ({"range": 2}, {"wind", "a steady hand", "flat ground", "fumbles"}),
    ],
)
def test_notes_follow_the_inputs_and_the_results_shown(asked, noted):
    assert {note.partition(": ")[2] for note in BOOK.ask("shoot", **asked).notes} == noted
