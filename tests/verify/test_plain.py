import random

import pytest

from odds.language.markdown import read_markdown
from odds.limits import Limits
from verify.markdown_lint import check_plain


def check(text, taken=()):
    return check_plain(read_markdown(text, "notes/moor.md"), Limits(), taken)


def grid(*rows):
    """A table from rows written as `a | b`."""
    rule = "|".join(["---"] * (rows[0].count("|") + 1))
    return "".join(f"| {row} |\n" for row in (rows[0], rule, *rows[1:])) + "\n"


def table(heading, keys):
    return grid(f"{heading} | Omen", *(f"{key} | Crows" for key in keys.split(";")))


def faults(text):
    report = check(text)
    assert not report.skipped
    return [(finding.check, finding.witness["roll"]) for finding in report.findings]


def assert_sound(text, tables=1):
    report = check(text)
    assert (report.findings, report.skipped, len(report.proved)) == ((), (), tables)


@pytest.mark.parametrize(
    ("heading", "keys"),
    [
        ("**D6**", "1;2, 3;4–6"),
        ("Roll (2d6)", "2-6;7;8 to 12"),
        ("2D", "2-6;7;8-12"),
        ("d20 Roll", "1;2-19;20 (critical)"),
        ("`dice: 1d4`", "4;3;2;1"),
        ("d%", "01‒50;51 — 90;91+"),
        ("d100", "01-95;96-00"),
        ("d100", "00;01-49;50-99"),
        ("d00", "00-49;50-99"),
        ("d1000", "001-900;901-000"),
        ("d10", "1-4;5-8;9-0"),
        ("d10", "0;1-5;6-9"),
        ("d12 + d8", "2-10;11-20"),
        ("d6+2", "3-5;6-8"),
        ("1d4 × 10", "10;20;30;40"),
        ("2d20kh1", "1-10;11-20"),
        ("4dF", "−4 to −1;0;+1 to +4"),
        ("d6!", "1-5;7-11;13+"),
        ("d66", "11-26;31-46;51-66"),
        ("d66", "1-33;34-66"),
        ("d666", "111-366;411-666"),
        ("2d6", "11-36;41-66"),
        ("d6 + Luck", "1 or less;2-6;7 or more"),
        ("2d6+CHA", "6-;7-9;10+"),
        ("d20 + level", "2-10;11-20;21-30"),
        ("2d6", "1 or less;2-12;13+"),
        ("d4", "1;2;3;4;1-2;3-4"),
        ("d3", "1;1;2;2;3;3"),
        ("d4", "1-2;;—;3-4"),
    ],
)
def test_sound_tables(heading, keys):
    report = check(table(heading, keys))
    assert (report.findings, report.skipped) == ((), ())
    assert report.proved


@pytest.mark.parametrize(
    ("heading", "keys", "expected"),
    [
        ("d100", "01-30;41-99;00", [("gap", 31)]),
        ("d100", "01-30;31-99", [("gap", 100)]),
        ("d6", "1;2;2;4;5;6", [("overlap", 2), ("gap", 3)]),
        ("d6", "1;1;2;3;4;5;6", [("overlap", 1)]),
        ("d8", "1;2;3;4;5;6", [("gap", 7)]),
        ("d20", "1-10;10-20", [("overlap", 10)]),
        ("2d4", "1;2-5;6-8", [("unreachable", 1)]),
        ("d4", "1;2;3;4;5", [("unreachable", 5)]),
        ("d66", "11-16;17-20;21-36;42-66", [("unreachable", 17), ("gap", 41)]),
        ("d6 + Luck", "1 or less;3-6;6+", [("gap", 2), ("overlap", 6)]),
        ("4dF", "-4 to -2;0;1-4", [("gap", -1)]),
    ],
)
def test_faulty_tables(heading, keys, expected):
    assert sorted(faults(table(heading, keys))) == sorted(expected)


@pytest.mark.parametrize(
    ("heading", "keys", "reason"),
    [
        ("d6", "1-3;4-5;Otherwise", "`Otherwise` is not a number"),
        ("d20", "1;2;...;20", "`...` is not a number"),
        ("d6", "1-3;6-4;4-6", "rising range"),
        ("d20", "5;10;15;20", "do not look like"),
        ("d20", "10+;15+;20+", "thresholds"),
        ("d6, d8", "1;2;3", "more than one roll"),
        ("d0", "1;2", "cannot roll"),
        ("9999d999999", "1;2", "cannot roll"),
        ("Roll", "5;10;15;20", "any dice"),
        *(
            (typed, "1-5;6-10", "cannot be read as dice")
            for typed in ["1d1-", "1d1O", "ld10", "1dd10", "1d1+0"]
        ),
    ],
)
def test_skipped_tables(heading, keys, reason):
    report = check("# Omens\n\n" + table(heading, keys))
    assert (report.findings, report.proved) == ((), ())
    (remark,) = report.skipped
    assert remark.message.startswith("Omens: ")
    assert reason in remark.message


@pytest.mark.parametrize(
    "text",
    [
        grid("Weapon | Damage", "Sling | 1d4", "Net | 1", "Dart | 1", "Axe | 1d6"),
        grid("Level | d6 | d8", "1 | 6 | 8", "2 | 10 | 13", "3 | 14 | 18"),
        grid("Monster | Number (d4)", "Rat | 1", "Bat | 4", "Elk | 2", "Owl | 2"),
        table("Number of d6", "1;2;3;4;5;6;7;8"),
        table("d20 System", "Class;Race"),
        "```\n" + table("d6", "1;2;4-6") + "```\n",
        "<!--\n" + table("d6", "1;2;4-6") + "-->\n",
    ],
)
def test_other_tables_are_left_alone(text):
    assert_sound(text, tables=0)


@pytest.mark.parametrize(
    ("layout", "tables"),
    [
        (lambda k: grid("d4 | A", "1-2 | a", "3-4 | b", "**d6** | **B**", "1-4 | c", f"{k} | d"), 2),
        (lambda k: grid("d6 | A | d6 | A", "1-2 | a | 4 | c", f"3 | b | {k} | d"), 1),
        (lambda k: grid("d6 | A | d6 | A", "1 | a | 2 | b", "3 | c | 4 | d", f"{k} | e | | "), 1),
        (lambda k: grid("d6 | A | | ", "1-2 | a | 4 | c", f"3 | b | {k} | d"), 1),
        (lambda k: grid("d6 | A | d6 | B", "1-3 | a | 1-4 | c", f"4-6 | b | {k} | d"), 2),
        (lambda k: table("d6", "1;2;3") + "\\column\n\n" + table("1d6", f"4;{k}"), 1),
        (lambda k: grid(f"d6 | 1-2 | 3-4 | {k}", "Omen | a | b | c"), 1),
        (lambda k: grid(" | ", "d6 | Omen", "1-4 | a", f"{k} | b"), 1),
        (lambda k: grid("Omen | d6", "a | 1-4", f"b | {k}"), 1),
        (lambda k: grid("d6 | Omen", "*Good* | ", "1-4 | a", "*Bad* | ", f"{k} | b"), 1),
        (lambda k: "Roll 1d6 at dusk.\n\n" + table("Roll", f"1-4;{k}"), 1),
        (lambda k: "{{wide\n" + table("d6", f"1-4;{k}").rstrip() + "\n}}\n^1d7a95\n", 1),
        (lambda k: "<div class='wide'>\n" + table("d6", f"1-4;{k}") + "</div>\n", 1),
        (lambda k: "> [!note]\n> " + table("d6", f"1-4;{k}").replace("\n", "\n> "), 1),
        (lambda k: f"<table>\n<tr><th>d6<th>A\n<tr><td>1-4<td>a\n<tr><td>{k}</td><td>b</td></tr></table>", 1),
    ],
)
def test_layouts(layout, tables):
    assert_sound(layout("5-6"), tables)
    assert faults(layout("6")) == [("gap", 5)]


def test_neighbouring_tables_stay_apart():
    assert faults(table("d6", "1-2;3-5") + table("d6", "2-3;4-6")) == [("gap", 6), ("gap", 1)]


@pytest.mark.parametrize("prose", ["Roll and add your rank.", "Roll d4 + Luck.", "At night, roll at +1."])
def test_a_modifier_in_the_prose_reaches_further_rows(prose):
    assert_sound(f"{prose}\n\n" + table("d4", "1;2;3;4;5"))
    assert faults(f"{prose}\n\n# Next\n\n" + table("d4", "1;2;3;4;5")) == [("unreachable", 5)]


def test_a_finding_in_full():
    text = "# The *moor*\n\n" + grid("d20 | Omen", "1-8 | Crows. 9-12 Rooks.", "13-20 | Owls")
    (finding,) = check(text).findings
    assert (finding.subject, finding.book, str(finding.place)) == ("The moor", "moor.md", "notes/moor.md:5:3")
    assert finding.message == "no row covers a roll of 9-12 on d20"
    assert finding.command == "odds roll d20"
    assert "`9-12` stands in the text" in finding.help
    assert check("Preface.\n\n" + text).findings[0].fingerprint == finding.fingerprint
    assert not check(text, taken=[3]).findings


def test_faults_agree_with_counting_rows():
    chance = random.Random(4)
    for _ in range(200):
        rows = [[low, low + 2] for low in range(1, 30, 3)]
        row, end = chance.choice(rows[1:-1]), chance.randrange(2)
        row[end] += chance.choice([-2, -1, 0, 1, 2])
        covers = {face: sum(low <= face <= high for low, high in rows) for face in range(1, 31)}
        wrong = [("overlap" if n else "gap", face) for face, n in covers.items() if n != 1]
        assert faults(table("d30", ";".join(f"{low}-{high}" for low, high in rows))) == wrong[:1]


@pytest.mark.parametrize(
    "form",
    [
        "> **Hit Points** N (2d6 + 3)",
        "**Hit Points** :: N (2d6+3)",
        "*Hit:* N (2d6 + 3) slashing damage.",
        "Hit: 4 (1d8) damage, or N (3d8 − 3) if enraged.",
        "The target takes **N** (`2d6 + 3`).",
        "It has N hit points (3d6).",
        "It suffers N (1d6 + 2d4 + 2) fire damage.",
        "It heals N\n(2D6+3).",
        "HP N (`dice: 2d6+3`)",
        "HP N ([[2d6+3]])",
        "A bite does 2d6+3 (average N).",
        "N (2d6 + 3)",
        "<div>Hit: N (1d20)</div>",
        grid("Trap | Damage", "Pit | N (1d20)"),
    ],
)
def test_averages(form):
    assert_sound(form.replace("N", "10"))
    (finding,) = check(form.replace("N", "11")).findings
    assert (finding.check, finding.witness["average"]) == ("example-mismatch", 10)
    assert "11" in finding.place.text


@pytest.mark.parametrize(
    "text",
    [
        "It wakes on a 5 or 6 (1d6), and flees on 1–2 (1d6).",
        "A 1 in 6 (1d6) chance. Recharge 6 (1d6). DC 15 (1d20).",
        "It deals 2-12 (2d6) damage, and more at level 5 (3d6).",
        "Claw +4 (1d6+2) damage. Attacks: 2 (1d6+1). HD 2 (2d8).",
        "She rolled 9 (2d6), and at most 12 (2d6) damage.",
        "Hit Points 1 (1d4 − 2). Hit: 3.5 (1d6) damage. HP 1,050 (100d20).",
        "Hit: 9 (1d8 + Strength) damage.",
        "The sting worsens at ranks 4 (2d6), 9 (3d6), and 15 (4d6).",
        "Hit Points 28 (3d10 + 6)",
        grid("Level | Dice", "5 (3d6) | more"),
    ],
)
def test_numbers_that_are_not_wrong_averages(text):
    assert check(text).findings == ()


def test_each_average_on_a_line_has_its_own_place():
    first, second = check("Hit: 8 (2d6) damage plus 8 (2d6) damage.").findings
    assert (first.place.column, second.place.column) == (6, 26)


def test_any_text_gives_a_report():
    chance = random.Random(7)
    cells = [
        "d6",
        "d66",
        "d%",
        "d6!",
        "d6 + X",
        "Roll",
        "",
        "1",
        "0",
        "00",
        "2-5",
        "6+",
        "<3",
        "-1",
        "9" * 18,
        "x",
    ]
    for _ in range(600):
        width = chance.randint(1, 4)
        rows = [" | ".join(chance.choices(cells, k=width)) for _ in range(chance.randint(1, 6))]
        assert check(grid(*rows) * chance.randint(1, 2)).files == 1
