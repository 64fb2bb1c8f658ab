"""Detail, bounds, players and chains, as each output draws them; and names that a rulebook keeps."""

import json
import subprocess
import sys
from fractions import Fraction

import click
import pytest
from support import book_from, markdown, run_odds

import odds
from cli.commands import SUMMARIES
from cli.present import answers, spreadsheet
from cli.terminal.answers import answer

DETAIL = """
    question ask(n: 1..2):
        show hit = d6 > n "Hit"
        show heap = 100d6 > 350 "Heap", detail
        show luck = d4 <= n "Luck", higher is better, detail
"""


@pytest.fixture
def ask(tmp_path):
    def run(rules, *options):
        (tmp_path / "game.md").write_text(markdown(rules))
        return run_odds("--book", tmp_path, *options)

    return run


def test_detail_is_left_off_the_screen_and_is_not_worked_out(ask):
    ran = ask(DETAIL, "ask", "--limit", "dice=50")
    assert ran.status == 0 and "Heap" not in ran.out and "left out: add --all" in ran.out
    assert ask(DETAIL, "ask", "--all", "--limit", "dice=50").status == 2
    for options in ["--all"], ["--only", "heap"]:
        said = ask(DETAIL, "ask", *options).out
        assert "Heap" in said and "left out" not in said
    assert list(json.loads(ask(DETAIL, "ask", "--json").out)["results"]) == ["hit", "heap", "luck"]
    assert "heap," in ask(DETAIL, "ask", "--csv").out


def test_detail_still_picks_the_best_row(ask):
    assert "Best: N 2. Luck: 50%" in ask(DETAIL, "ask", "--n", "1..2").out


def test_a_gap_is_not_called_forbidden(ask):
    rules = """
    rule grade(n):
        cases:
            n < 2: 1
    question ask(n: 1..3):
        require n < 3 because "too many"
        show mark = grade(n)"""
    said = ask(rules, "ask", "--n", "1..3").out
    assert "2  no answer: " in said and "3  forbidden: too many" in said


def test_an_input_keeps_the_name_of_a_later_option(ask):
    rules = """
    question ask(seek: 1..5, all: 0..1):
        show hit = d6 > seek + all "Hit"
        show more = d4 "More", detail"""
    said = ask(rules, "ask", "--seek", 3, "--all", 1).out
    assert "1/3" in said and "add --odds.all" in said
    assert "More" in ask(rules, "ask", "--odds.all").out
    assert "Seek 3: 50%" in ask(rules, "ask", "--odds.seek", "seek", "--want", "hit<=50%").out
    assert "--odds.seek NAME" in ask(rules, "ask", "--help").out


def test_a_question_keeps_the_name_of_a_later_command(ask, monkeypatch):
    later = click.Command("later", callback=lambda: click.echo("ours"))
    monkeypatch.setitem(SUMMARIES, "later", "A later command")
    monkeypatch.setitem(sys.modules, "cli.commands.later", type("Module", (), {"command": later}))
    rules = 'question later: show hit = d2 == 1 "Theirs"'
    assert "Theirs" in ask(rules, "later").out and "odds.later" in ask(rules).out
    assert ask(rules, "odds.later").out == ask(DETAIL, "later").out == run_odds("later").out == "ours\n"


def shown(result):
    book = book_from('question ask: show it = d6 "It"')
    found = odds.Answer(question="ask", inputs={}, readings={}, results={"it": result})
    return " ".join(click.unstyle(answer(answers.view(book, found))).split()), spreadsheet.answer_rows(found)


def test_a_bounded_number_is_labelled():
    bound = odds.Number(odds.Bounds(Fraction(7, 2), Fraction(15, 4)))
    said, rows = shown(bound)
    assert "It 3.5 to 3.75" in said and "The exact fraction was not worked out" in said
    assert ["it", "", None, 3.625, "7/2", "15/4"] in rows
    assert bound.to_json() == {"kind": "number", "exact": None, "approx": 3.625, "low": "7/2", "high": "15/4"}
    assert (bound.exact, bound.low, bound.high) == (None, Fraction(7, 2), Fraction(15, 4))


def test_each_player_has_a_plan():
    rows = [
        odds.Advice({"pile": pile}, "take", take, f"take {take}", player)
        for player, pile, take in [("Ann", 5, 2), ("Bo", 3, 1), ("Ann", 1, 1), ("Bo", 2, 2)]
    ]
    said, _ = shown(odds.Plan(tuple(rows), {"pile": "Pile"}))
    assert "It Ann: take 2 Bo: take 1 Ann Pile Best: take 1 1 5 2 Bo Pile Best: take 2 2 3 1" in said


def test_laying_out_needs_no_terminal_plot_or_server():
    modules = ", ".join(
        f"cli.present.{name}" for name in ("answers", "readings", "spreadsheet", "sweeps", "tuning")
    )
    heavy = {"click", "rich", "matplotlib", "starlette", "sympy", "z3"}
    code = f"import sys, {modules}; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_a_chain_is_plotted_and_listed_with_its_figures(ask, tmp_path):
    rules = """
    process climbing:
        state rung: 1..3 = 1 "Rung"
        each try: rung += 1 if d6 <= 2 * rung else 0
        until rung == 3
    question ask:
        climb = climbing()
        show rungs = chain of climb.rung marking 2 "Rungs\""""
    said = " ".join(ask(rules, "ask", "--plot", tmp_path / "a.svg").out.split())
    assert "Rungs mean tries in each 1 3 tries" in said and "▶ 2 (now) 1.5 tries" in said
    assert "1.5 tries" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "rungs,2.mean, 3/2,1.5" in ask(rules, "ask", "--csv").out
