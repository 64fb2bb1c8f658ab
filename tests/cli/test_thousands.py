"""A comma may set off thousands, or the values to compare."""

import json

import pytest
from support import markdown, run_odds

import odds

HOARD = """
    question hoard "Gold":
        input gold: 0..2000 = 0
        input purse: 5..5000 = 5
        input pocket: 0..100 = 0
        show all_told = gold + purse + pocket
"""


@pytest.fixture
def hoard(tmp_path):
    (tmp_path / "hoard.md").write_text(markdown(HOARD))
    return lambda name, text: run_odds("--book", tmp_path, "hoard", f"--{name}", text, "--json")


@pytest.mark.parametrize(
    ("name", "text", "read", "note"),
    [
        ("gold", "1,000", 1000, "is read as the one number 1000"),
        ("gold", "1,200", [1, 200], "is read as the values 1 and 200"),
        ("gold", "100,200", [100, 200], ""),
        ("gold", "500,1,000", [500, 1000], ""),
        ("gold", "999..1,001", [999, 1000, 1001], ""),
        ("purse", "1,200", 1200, ""),
    ],
)
def test_it_says_which_where_both_are_allowed(hoard, name, text, read, note):
    ran = hoard(name, text)
    found = json.loads(ran.out)
    assert read == (
        [row["inputs"][name] for row in found] if isinstance(found, list) else found["inputs"][name]
    )
    assert note in ran.err and bool(note) == bool(ran.err)


def test_a_thousand_out_of_range_is_not_taken_for_one_and_nought(hoard):
    ran = hoard("pocket", "1,000")
    assert ran.status == 2 and "in 0..100, not `1,000`" in ran.err


@pytest.mark.parametrize("typed", ["1-3", "1 to 3", "1–3", "1..3"])
def test_a_range_can_be_written_as_people_say_it(typed):
    rows = odds.load("mages-in-black").sweep("research", crystals=typed, only="ep").rows
    assert [row.inputs["crystals"] for row in rows] == [1, 2, 3]


def test_a_decimal_comma_is_never_taken_for_another_number():
    book = odds.load("mages-in-black")
    for ask in (
        lambda: book.ask("research", int="12,5"),
        lambda: book.seek("research", "int", "gain>=12,5%"),
    ):
        with pytest.raises(odds.InputError, match="with a point"):
            ask()
