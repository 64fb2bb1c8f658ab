"""Inputs held for each row of a table, inputs that are worked out, and headings."""

import json
import re
import tomllib
from fractions import Fraction

import pytest
from support import book_from, run_odds

import odds

RULES = """
    outcomes weapons = sword | bow | sling
    ruling rounding = down | up
    assumption rested "the fighter is fresh"

    input weapon: weapons "Weapon", optional
    input skill: 1..10 = 3 "Skill"
    input strength: 3..18 = 10 "Strength"
    input bonus: 0..9 = 0 "Bonus"
    input training: 0..10 for each weapon in weapons "Training"

    rule third(strength):
        relies on rested
        strength // 3 if rounding is down else ceil(strength / 3)

    work out skill = training[weapon]
    work out bonus = third(strength)

    question attack(weapon, skill, bonus):
        show hit = d20 <= skill + bonus, higher is better
    question boast(skill, strength, bonus):
        work out skill = max(training)
        show heard = d20 <= skill + bonus
        show unheard = d20 > skill + bonus
        under heading "Strength {strength}" if strength is given:
            heard "Heard"
            unheard
        under heading "Anyone": heard
"""
BOOK = book_from(RULES)
ADA = "strength = 13\n[training]\nsword = 6\nbow = 2\n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "ada.toml").write_text(text, encoding="utf-8")
        return tmp_path / "ada.toml"

    return save


def sources(answer):
    return {name: (one.value, one.source) for name, one in answer.provenance.inputs.items()}


def test_a_row_is_picked_and_an_input_worked_out(saved):
    answer = BOOK.ask("attack", character=saved(ADA), weapon="bow")
    assert answer["hit"].exact == Fraction(2 + 13 // 3, 20)
    assert answer.provenance.sentences() == [
        "Given: Weapon bow",
        "From ada.toml: Skill 2",
        "Worked out: Bonus 4, from Strength 13",
    ]
    assert answer.notes == ("Assumed: the fighter is fresh",)
    assert answer.to_json()["provenance"]["inputs"]["bonus"]["basis"] == {
        "strength": {"value": 13, "source": "sheet"}
    }


def test_a_default_behind_a_worked_out_input_is_called_one(saved):
    answer = BOOK.ask("attack", character=saved("[character]\n"))
    assert answer.provenance.sentences()[1:] == [
        "Worked out: Bonus 3, from Strength 10 (default)",
        "Defaults: Skill 3",
    ]


def test_every_sheet_is_a_character(saved):
    answer = BOOK.ask("attack", character=saved('strength = 13\nweapon = "bow"\n'))
    assert sources(answer) == {
        "weapon": ("bow", "sheet"),
        "skill": (3, "default"),
        "bonus": (4, "worked_out"),
    }


def test_the_only_row_is_taken_unless_its_value_is_given(saved):
    sheet = saved("[training]\nsword = 0\nbow = 2\n")
    assert sources(BOOK.ask("attack", character=sheet, bonus=0)) == {
        "weapon": ("bow", "sheet"),
        "skill": (2, "sheet"),
        "bonus": (0, "given"),
    }
    assert BOOK.ask("attack", character=sheet, skill=9).inputs["weapon"] is None


@pytest.mark.parametrize(
    ("old", "new", "varied"),
    [
        ("", "", "weapon"),
        ('"Weapon", optional', '= sling "Weapon"', "weapon"),
        ("= training[weapon]", "= max(1, training[weapon])", "weapon"),
        ("attack(weapon, ", "attack(", "skill"),
    ],
)
def test_several_rows_are_compared_and_no_default_stands_in(old, new, varied, saved):
    book, sheet = book_from(RULES.replace(old, new)), saved(ADA)
    assert book.compared("attack", character=sheet) == [varied]
    assert [row.inputs["skill"] for row in book.sweep("attack", character=sheet).rows] == [6, 2]
    for ask in (book.ask, book.levers, lambda *a, **k: book.seek(*a, "bonus", "hit>=50%", **k)):
        with pytest.raises(odds.InputError, match="toml has sword and bow"):
            ask("attack", character=sheet)


def test_the_command_compares_the_rows_of_a_sheet(saved):
    ran = run_odds("research", "--character", saved("int = 64\n[arts]\nflesh = 3\nflame = 2"), "--json")
    assert [(row["inputs"]["art"], row["results"]["gain"]["approx"]) for row in json.loads(ran.out)] == [
        (2, 0.378),
        (3, 0.298),
    ]


def test_all_mistakes_of_a_sheet_come_together(saved):
    sheet = saved("sword = 6\nstrength = 99\nbonus = two\n[training]\nbow = 11\nskill = 1\n")
    with pytest.raises(odds.InputError) as raised:
        BOOK.ask("attack", character=sheet)
    said = ["belongs under [training]", "in 3..18", "in quotes", "in 0..10", "belongs under [character]"]
    assert [mistake.place.line for mistake in raised.value.mistakes] == [1, 2, 3, 5, 6]
    assert all(words in str(mistake) for words, mistake in zip(said, raised.value.mistakes, strict=True))


@pytest.mark.parametrize(
    ("before", "after", "typed", "skill", "bonus"),
    [
        ("", "", {}, 6, 4),
        ("skill = 9\nbonus = 1\n", "", {}, 6, 1),
        ("", "[attack]\nskill = 8\nbonus = 2\n", {}, 8, 2),
        ("", "[attack]\nskill = 8\nbonus = 2\n", {"skill": 7, "bonus": 0}, 7, 0),
        ("", "[attack]\nstrength = 18\n", {}, 6, 6),
    ],
)
def test_which_value_wins(before, after, typed, skill, bonus, saved):
    answer = BOOK.ask("attack", character=saved(before + ADA + after), weapon="sword", **typed)
    assert (answer.inputs["skill"], answer.inputs["bonus"]) == (skill, bonus)


def test_all_is_the_rows_that_the_character_has(saved):
    sheet = saved(ADA)
    sweep = BOOK.sweep("attack", character=sheet, weapon="all")
    assert [(row.inputs["weapon"], row["hit"].exact * 20) for row in sweep.rows] == [
        ("sword", 10),
        ("bow", 6),
    ]
    sling, _ = BOOK.sweep("attack", character=sheet, weapon="sling,bow").rows
    assert sling.refused == "ada.toml gives Skill 0 for sling, but `attack` takes 1..10"
    with pytest.raises(odds.Refused, match="Skill 0"):
        BOOK.ask("attack", character=sheet, weapon="sling")


def test_each_row_of_a_sweep_and_each_other_reading_is_worked_out_afresh(saved):
    sheet = saved(ADA)
    rows = BOOK.sweep("boast", character=sheet, strength="3,9,18").rows
    assert [row["heard"].exact * 20 for row in rows] == [7, 9, 12]
    (other,) = BOOK.other_readings("attack", character=sheet, weapon="bow")
    assert (other.ruling, other.answer.inputs["bonus"], other.change) == ("rounding", 5, Fraction(1, 20))


def test_a_formula_does_not_hold_fixed_what_follows_from_its_variable(saved):
    with pytest.raises(odds.InputError, match="bonus is worked out from strength"):
        BOOK.formula("boast", "strength", character=saved(ADA))


def test_a_result_stands_under_the_first_heading_that_applies():
    stated, usual = BOOK.ask("boast", strength=10), BOOK.ask("boast")
    assert stated.groups == (odds.Group("Strength 10", ("heard", "unheard"), {"heard": "Heard"}),)
    assert (usual.groups, usual.set_aside) == ((odds.Group("Anyone", ("heard",), {}),), ("unheard",))
    assert BOOK.on_screen("boast") == ["heard"]
    assert BOOK.on_screen("boast", skill="1..9") == ["heard"]
    assert BOOK.on_screen("boast", strength="3..9") == ["heard", "unheard"]
    assert usual.to_json() == stated.to_json()


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("sword", "swrod", 3, "there is no weapon named `swrod`\n.*did you mean `sword`"),
        ("6", "60", 3, "sword must be a whole number in 0..10"),
        ("bow = 2", "SWORD = 2", 4, "given twice"),
        ("[training]", "[trainng]", 2, "did you mean `training`"),
        ("[training]\nsword = 6\nbow = 2", "training = 6", 2, "has a value for each weapon"),
        ("bow = 2", "bow = 2\nbonus = 1", 5, "`bonus` is under \\[training\\]"),
    ],
)
def test_a_mistake_in_the_rows_is_named_with_its_line(old, new, line, said, saved):
    with pytest.raises(odds.InputError, match=re.compile(said, re.DOTALL)) as raised:
        BOOK.ask("attack", character=saved(ADA.replace(old, new)))
    assert raised.value.place.line == line


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("= third(strength)", "= d6", "before any roll"),
        ("= third(strength)", "= strength > 9", "expected a number"),
        ("work out bonus", "work out bonsu", "did you mean `bonus`"),
        ("training[weapon]", "training[down]", "can never be `down`"),
        ("max(training)", "bonus\n        work out strength = skill", "worked out from itself"),
        ("d20 <= skill + bonus,", "d20 <= training[sword],", "only `work out`"),
        ("question boast", "question training", "already has a meaning on a sheet"),
        ('"Anyone": heard', '"Anyone": herd', "did you mean `heard`"),
        ('"Anyone"', '"{someone}"', "unknown input `someone`"),
    ],
)
def test_a_mistake_in_the_rulebook_is_named(old, new, said):
    with pytest.raises(odds.RulebookError, match=said):
        book_from(RULES.replace(old, new))


def test_the_new_words_are_still_free_as_names():
    book = book_from("""
        question character:
            input work: 1..3 = 2
            under = [each for each in 1..work]
            out = work
            heading = sum(under) + out
            show heading
    """)
    assert book.ask("character")["heading"].exact == 5


@pytest.mark.parametrize("book", [[], ["--book", "sancturi"]])
def test_the_starter_sheet_changes_no_default_and_every_line_of_it_can_be_used(book, tmp_path):
    sheet = tmp_path / "me.toml"
    assert run_odds(*book, "init", "--character", sheet).status == 0
    text = sheet.read_text(encoding="utf-8")
    sancturi = odds.load("sancturi")
    assert sancturi.ask("learn", character=sheet) == sancturi.ask("learn")
    assert run_odds("init", "--character", sheet).status == 2 and sheet.read_text(encoding="utf-8") == text
    filled = re.sub(r"(?m)^# (\w+ = )", r"\1", text)
    assert tomllib.loads(filled)["domains"]["fire"] == 0
    sheet.write_text(filled, encoding="utf-8")
    for one in map(odds.load, book[1:] or odds.bundled()):
        for question in one.questions:
            assert one.inputs_for(question, character=sheet).provenance
