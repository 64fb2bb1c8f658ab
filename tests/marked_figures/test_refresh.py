"""Marked figures: `odds refresh` rewrites them alone, and `odds verify` finds the stale ones."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import run_odds

import odds

RULES = """
```odds
input skill: 0..5 = 2 "Skill"
input foes: 1..3 = 1 "Foes"
setting need: 2..30 = 8
rule hits(skill): 2d6 + skill >= need
process fighting(skill, foes):
    state down = 0
    each round:
        if hits(skill): down += 1
    until down == foes
question fight(skill, foes):
    require skill < 5 because "nobody is that good"
    bout = fighting(skill, foes)
    show hit = hits(skill) "Hit"
    show rounds = wait until bout.ended "Win"
    show total = 2d6 "Roll"
    show loss = 0 - 1500 * foes "Loss"
    show rare = 4d6 == 24 "Rare"
    show skilled = skill > 1 "Skilled"
```
"""
HIT = "<!-- odds.figure fight hit -->"  # 26 of 36 rolls reach 6


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(prose, name="game.md"):
    Path(name).write_bytes((prose + "\n" + RULES).encode())
    return Path(name)


def refreshed(prose):
    file = saved(prose)
    odds.refresh(file)
    assert not odds.refresh(file).stale
    return file.read_bytes().decode().removesuffix("\n" + RULES)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("50%", "≈72%", "hit"),
        ("≈50.00 %", "≈72.22 %", "hit"),
        ("**50,0%**", "**≈72,2%**", "hit"),
        ("_0.5_ ", "_≈0.7_ ", "hit"),
        ("10-50%", "10-≈72%", "hit"),
        ("1/2", "13/18", "hit"),
        ("26/36", "26/36", "hit"),
        ("5 in 10", "≈7 in 10", "hit"),
        ("1 in 2", "1 in 6", "HIT skill=0 need=10"),
        ("?", "≈72.2%", "hit"),
        ("0%", "≈0.1%", "rare"),
        ("100%", "≈99.9%", None),
        ("1 in 1,000", "1 in 1,296", "rare"),
        ("−1,000", "−3,000", "loss foes=2"),
        ("9.9", "≈1.4", "rounds"),
        ("9", "2", "rounds.p90"),
        ("9.9", "never", "rounds set.need=20"),
        ("never", "≈1.38", "rounds"),
        ("1%", "≈17%", "total.7"),
        ("no", "yes", "skilled"),
    ],
)
def test_a_figure_keeps_its_style(before, after, words):
    mark = f"<!-- odds.figure fight {words or 'common'} -->"
    file = saved(f"It is {before}{mark}, or 50%.")
    file.write_text(file.read_text().replace("    show rare", "    show common = 4d6 < 24\n    show rare"))
    odds.refresh(file)
    assert file.read_text().startswith(f"It is {after}{mark}, or 50%.\n")
    assert not odds.refresh(file).stale


def test_no_other_byte_changes():
    text = (
        "\ufeffCafe\u0301\u00a0 <!-- a note -->\u200b {0}{1}  \r\n\r\n> and\t{0}{1}\r"
        "`50%{1}`\n\n```text\n50%{1}\n```\n\n%% 50%{1} %%\n"
    )
    assert refreshed(text.format("50%", HIT)) == text.format("≈72%", HIT)


def test_a_renderer_hides_the_marks():
    shown = (
        MarkdownIt()
        .enable("table")
        .render(refreshed(f"So ?{HIT}.\n\n<!-- odds.table fight hit skill=0..1 -->\n"))
    )
    assert "&lt;" not in shown and "<td>≈41.7%</td>" in shown and shown.startswith("<p>So ≈72.2%<!--")


def test_a_new_table_takes_the_files_line_ends_and_margin():
    assert refreshed("> <!-- odds.table fight rounds skill=3..5 foes=1,2 -->\r\n> Next.\r\n") == (
        "> <!-- odds.table fight rounds skill=3..5 foes=1,2 -->\r\n>\r\n"
        "> | Skill | Foes 1 | Foes 2 |\r\n> |-------|--------|--------|\r\n"
        "> | 3     | 1.20   | 2.40   |\r\n> | 4     | ≈1.09  | ≈2.18  |\r\n> | 5     | n/a    | n/a    |\r\n"
        ">\r\n> Next.\r\n"
    )


def test_an_authors_table_keeps_its_words():
    table = "<!-- odds.table fight hit skill=0..2 -->\nWho | Odds | Note\n-|-|-\n{}\n"
    before = "Novice (0) | **9%** (1/2) | see p. 12\n+2 | 1 in 9 |  \\| 5%"
    after = "Novice (0) | **≈42%** (5/12) | see p. 12\n| 1 | ≈58% | |\n+2 | ≈1 in 1.4 |  \\| 5%"
    assert refreshed(table.format(before)).split() == table.format(after).split()


def test_rows_of_figures_come_and_go_with_the_range():
    table = "<!-- odds.table fight hit skill=1..2 -->\n| S | H |\n|---|---|\n| {} | {}% |\n| {} | {}% |\n"
    assert refreshed(table.format(0, 42, 1, 58)) == table.format(1, 58, 2, "≈72")


def test_rows_of_outcomes_may_be_ranges():
    table = "<!-- odds.table fight total -->\n\n| Roll | Odds |\n|---|---|\n| 6- | {} |\n| 7–9 | {} |\n| 10+ | {} |\n"
    table = table.replace("6-", "6 or less")
    assert refreshed(table.format("1%", "1/2", "?")) == table.format("≈42%", "5/12", "≈16.7%")


def test_a_table_of_odds_is_not_taken_for_a_table_of_rules():
    file = Path("game.md")
    file.write_text(
        "| Tool | Bonus |\n|---|---|\n| Pick | 2 |\n\n<!-- odds.table open tool=all -->\n\n"
        "```odds\ntable tools\ninput tool: tools\nquestion open(tool): show ok = d4 <= tools[tool].bonus\n```\n"
    )
    odds.refresh(file)
    assert "| Pick | 50.0% |" in file.read_text() and not odds.refresh(file).stale


@pytest.mark.parametrize(
    ("prose", "cause"),
    [
        ("5%<!-- odds.figure -->", "names no question"),
        ("5%<!-- odds.figure fihgt hit -->", "no question named `fihgt`"),
        ("5%<!-- odds.figure fight -->", "names no result"),
        ("5%<!-- odds.figure fight hits -->", "did you mean `hit`"),
        ("5%<!-- odds.figure fight total.meen -->", "did you mean `mean`"),
        ("5%<!-- odds.figure fight hit character=a.toml -->", "no input or setting"),
        ("5%<!-- odds.figure fight hit skill=9 -->", "0..5"),
        ("5%<!-- odds.figure fight hit --skill 1 -->", "some renderers"),
        ("5%<!-- odds.figure fight hit skill=0..2 -->", "more than one figure"),
        ("5%<!-- odds.figure fight hit", "never closed"),
        (f"5% or so{HIT}", "no figure before"),
        ("<!-- odds.table fight hit -->", "nothing to make rows of"),
        ("A <!-- odds.table fight hit skill=0..1 -->", "a line of its own"),
    ],
)
def test_a_faulty_mark_changes_no_file(prose, cause):
    Path("a.md").write_text(f"Stale: 1%{HIT}\n")
    before = saved(prose).read_bytes()
    for command in ("refresh", "verify"):
        ran = run_odds(command, ".")
        assert ran.status == 2 and ran.err.startswith("error: game.md:1:") and cause in ran.err
        assert ran.err.count("error:") == 1
    assert Path("game.md").read_bytes() == before and "1%" in Path("a.md").read_text()


def test_a_row_with_words_is_never_dropped():
    before = saved(
        "<!-- odds.table fight hit skill=0..1 -->\n| S | H |\n|-|-|\n| 4 | 9% for heroes |\n"
    ).read_bytes()
    ran = run_odds("refresh", "game.md")
    assert ran.status == 2 and "game.md:4" in ran.err and Path("game.md").read_bytes() == before


def test_a_stale_figure_is_a_mismatch_to_the_digits_printed():
    saved(f"72%{HIT} and 72.2%{HIT}, not 72.0%{HIT}. <!-- odds table: to do -->")
    report = json.loads(run_odds("verify", "game.md", "--json", "--set", "need=9").out)
    (found,) = report["findings"]
    assert (found["check"], found["line"]) == ("example-mismatch", 1)
    assert found["message"] == "Hit: the text has 72.0%, but the rules give ≈72.2%"
    assert "72.22%" in run_odds(*found["command"].split()[1:]).out


def test_a_figure_that_the_rules_forbid_is_a_mismatch():
    saved("9%<!-- odds.figure fight hit skill=5 -->")
    ran = run_odds("verify", "game.md")
    assert ran.status == 1 and "nobody is that good" in " ".join(ran.out.split())


def test_marks_with_no_rulebook_do_not_pass_unseen():
    Path("notes.md").write_text(f"5%{HIT}\n")
    assert "not checked" in json.loads(run_odds("verify", "notes.md", "--json").out)["skipped"][0]["message"]


def test_check_writes_nothing():
    before = saved(f"50%{HIT}").read_bytes()
    ran = run_odds("refresh", "--check", "--json")
    assert ran.status == 1 and Path("game.md").read_bytes() == before
    (stale,) = json.loads(ran.out)["stale"]
    assert (stale["file"], stale["before"], stale["after"]) == ("game.md", "50%", "≈72%")


def test_a_question_keeps_the_commands_name():
    Path("game.md").write_text(
        "1%<!-- odds.figure refresh -->\n```odds\nquestion refresh: show ok = d4 > 1\n```\n"
    )
    assert "75%" in run_odds("--book", "game.md", "refresh").out
    assert "1% → 75%" in run_odds("--book", "game.md", "odds.refresh").out


@pytest.mark.parametrize("name", odds.bundled())
def test_the_bundled_figures_are_true(name):
    found = odds.refresh(Path(odds.__file__).parent / "rulebooks" / name, write=False)
    assert found.marks and not found.stale


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("?", "≈72.2%"),
        ("1 in 9", "≈1 in 1.4"),
        ("1/2", "13/18"),
        ("about\n**5%**", "about\n**72%**"),
        ("~5%", "~72%"),
        ("72%", "72%"),
    ],
)
def test_a_figure_that_is_rounded_here_says_so(before, after):
    assert refreshed(before + HIT) == after + HIT


@pytest.mark.parametrize(
    ("before", "after"),
    [("5 per cent", "≈72 per cent"), ("5\\%", "≈72\\%"), ("5 out of 10", "≈7 out of 10")],
)
def test_other_ways_to_write_a_chance(before, after):
    assert refreshed(before + HIT) == after + HIT


def test_a_dash_is_a_minus_and_a_misspelt_mark_is_a_mark():
    assert refreshed("–9<!-- odds.figur fight loss -->") == "–1500<!-- odds.figur fight loss -->"


@pytest.mark.parametrize(
    "text",
    [f"50{HIT}%", f"2 to 1{HIT}", "1 000<!-- odds.figure fight total -->", "5%<!— odds.figure fight hit —>"],
)
def test_a_figure_that_would_be_mangled_or_missed_is_refused(text):
    with pytest.raises(odds.InputError):
        odds.refresh(saved(text))
