"""Character sheets."""

import unicodedata
from fractions import Fraction

import pytest
from support import book_from, run_odds

import odds

BOOK = book_from("""
    ruling ties = attacker | defender
    input sword_skill: 0..10 = 3
    input agilité: -5..5 = 0
    input cover: yes/no = no
    input luck: chance = 0

    question attack(sword_skill, agilité):
        show hit = d20 + sword_skill + agilité >= (15 if ties is attacker else 16)
    question hide(agilité, cover, luck):
        show hidden = happens(luck) or (cover and d10 <= agilité + 5)
""")
CLEAN = """\
# Zoë's sheet
name = "Zoë"
sword_skill = 8
"agilité" = -2
cover = true

[readings]
ties = "defender"
"""
SAVED = {
    "clean": CLEAN,
    "notepad": "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
    "tabs": CLEAN.replace(" = ", "\t=\t"),
    "non-breaking spaces": CLEAN.replace(" ", "\u00a0"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "accent in a bare key": CLEAN.replace('"agilité"', "agilité"),
    "capitals": CLEAN.upper().replace("TRUE", "true"),
    "hyphens": CLEAN.replace("sword_skill", "Sword-Skill"),
    "spaces": CLEAN.replace("sword_skill", '"Sword skill"'),
    "values in quotes": CLEAN.replace("8", '"8"').replace("true", '"yes"'),
    "under [inputs]": "[inputs]\n" + CLEAN,
    "no headings": CLEAN.replace("[readings]", ""),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        file = tmp_path / "Zoë la mage.toml"
        file.write_bytes(text.encode(encoding))
        return file

    return save


def chance(question, sheet, **inputs):
    (result,) = BOOK.ask(question, character=sheet, **inputs).results.values()
    return result.exact


@pytest.mark.parametrize("how", SAVED)
def test_one_sheet_serves_every_question_however_it_is_saved(how, saved):
    sheet = saved(SAVED[how])
    assert chance("attack", sheet) == Fraction(11, 20)
    assert chance("hide", sheet) == Fraction(3, 10)


def test_options_override_the_sheet_even_where_it_is_out_of_range(saved):
    sheet = saved(CLEAN.replace("8", "80"))
    assert chance("attack", sheet, sword_skill=0, readings={"ties": "attacker"}) == Fraction(4, 20)


def test_a_heading_may_name_one_question(saved):
    sheet = saved(CLEAN + '[hide]\n"agilité" = 4\n')
    assert (chance("attack", sheet), chance("hide", sheet)) == (Fraction(11, 20), Fraction(9, 10))


@pytest.mark.parametrize("written", ["0.1", '"1/10"', '"10%"'])
def test_a_chance_is_read_exactly(written, saved):
    assert chance("hide", saved(f"luck = {written}")) == Fraction(1, 10)


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("sword_skill", "sord_skill", 3, "did you mean `sword_skill`?"),
        ("[readings]", "[reading]", 7, "did you mean `readings`?"),
        ("8", "80", 3, "sword_skill must be a whole number in 0..10, not `80`"),
        ("8", "true", 3, "must be a whole number"),
        ("8", "[8]", 3, "must be a whole number"),
        ("8", "2024-01-08", 3, "must be a whole number"),
        ("8", "nan", 3, "must be a whole number"),
        ("defender", "nobody", 8, "ties must be attacker | defender"),
        ("cover = true", "sword_skill = 7", 5, "given twice"),
        ("cover = true", "Sword-Skill = 7", 5, "given twice"),
        ('"defender"', "“defender”", 8, "curly quotes"),
        ("-2", "−2", 4, "minus sign"),
        ("true", "yes", 5, "in quotes"),
        ("cover = true", "luck = 10%", 5, "in quotes"),
        ("cover = true", "cover: true", 5, "`name = value`"),
        ("# Zoë's sheet", "```toml", 1, "take out the fences"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, line, said, saved):
    with pytest.raises(odds.InputError) as raised:
        chance("attack", saved(CLEAN.replace(old, new)))
    assert raised.value.place.line == line
    assert said in str(raised.value)


@pytest.mark.parametrize(
    ("text", "encoding", "said"),
    [
        (CLEAN, "utf-16", "save the file as UTF-8"),
        (CLEAN, "cp1252", "save the file as UTF-8"),
        ("", "utf-8", "is empty"),
        ("a = " + "[" * 10_000, "utf-8", "nested too deeply"),
        ("a." * 100_000 + "a = 1", "utf-8", "--limit file_size="),
    ],
    ids=["utf-16", "cp1252", "empty", "brackets", "dots"],
)
def test_a_file_that_is_no_sheet_is_refused(text, encoding, said, saved):
    ran = run_odds("research", "--character", saved(text, encoding))
    assert ran.status == 2 and said in ran.err


def test_one_sheet_may_serve_both_bundled_games(saved):
    sheet = saved("int = 58\nart = 2\ncrystals = 2\nwil = 4\n")
    assert "31.4%" in run_odds("research", "--character", sheet).out
