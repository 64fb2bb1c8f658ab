"""The character's form, and the TOML behind it."""

import json
import tomllib

import pytest
from pages import elements, get, part, value_of, words

import odds
from cli.page.books import Fixed

BUNDLED = Fixed(odds.Limits(), tuple(odds.bundled()))


def edited(sheet, **edits):
    sent = json.dumps({key.replace("__", "."): text for key, text in edits.items()})
    page = get(BUNDLED, "/-/character", sheet=sheet, edits=sent)
    return page, next(found["data-text"] for _, found in elements(page) if found.get("id") == "sheet-form")


def test_the_form_writes_a_sheet_that_the_library_reads(tmp_path):
    page, text = edited(
        None, character__int="70", character__hardy="true", arts__flesh="3", readings__ties="fail"
    )
    wanted = {"character": {"int": 70, "hardy": True}, "arts": {"flesh": 3}, "readings": {"ties": "fail"}}
    assert tomllib.loads(text) == wanted
    assert (
        value_of(page, "arts.flesh") == "3"
        and "Add an Art" in page.html
        and "field-arts.mind" not in page.html
    )
    (tmp_path / "mine.toml").write_text(text)
    assert odds.load("mages-in-black").ask("research", character=tmp_path / "mine.toml").inputs["int"] == 70


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "# Robin\nWill-Power = 40  # low\n\n[Arts]\nflesh = 3\nmind = 1\n",
            "# Robin\nWill-Power = 55  # low\n\n[Arts]\nmind = 1\n",
        ),
        ("[inputs]\nwill_power = 40\n", "[inputs]\nwill_power = 55\n"),
        (
            'notes = """\nwill_power = 1\n"""\narts.flesh = 3\nwill_power = 2\n',
            'notes = """\nwill_power = 1\n"""\nwill_power = 55\n',
        ),
    ],
)
def test_an_edit_changes_a_value_where_it_stands_and_keeps_the_rest(before, after):
    assert edited(before, character__will_power="55", arts__flesh="")[1] == after


def test_a_bad_value_is_pointed_out_by_its_field():
    page, _ = edited("cool = 30", character__int="12,5")
    assert "must be a whole number" in part(page, r'id="problem-character.int">(.*?)</p>')
    assert "The sheet has a mistake" in words(page.html) and value_of(page, "character.cool") == "30"


def test_a_sheet_that_is_not_toml_is_left_as_it_is():
    page, text = edited("int = = 3", character__cool="30")
    assert text == "int = = 3" and "not TOML" in page.html and "field-character.cool" not in page.html


def test_an_edit_counts_on_a_question_before_it_is_written_into_the_sheet():
    assert value_of(get(BUNDLED, "/research", edits='{"character.int": "70"}'), "int") == "70"


def test_one_art_on_the_sheet_is_used_and_several_are_compared():
    assert value_of(get(BUNDLED, "/research", sheet="[arts]\nflesh = 3"), "art") == "3"
    page = get(BUNDLED, "/research", sheet="[arts]\nflesh = 3\nmind = 1")
    assert "/research?art_name=flesh" in page.html and "/research?art_name=mind" in page.html
    assert value_of(page, "art") == "" and 'class="figure"' not in page.html


def test_all_the_mistakes_of_a_file_come_together():
    said = words(get(BUNDLED, "/-/character", sheet="flesh = 3\nwil_power = 50\ncool = 900").html)
    assert "[arts]" in said and "did you mean will_power" in said and "not 900" in said
