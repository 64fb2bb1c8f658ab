"""Work without end is refused in one message, and the manual gives the true budgets."""

import os
import re
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
from support import markdown, run_odds

import odds

ROOT = Path(__file__).parent.parent
ODDS = [sys.executable, "-m", "cli"]
GROWS = """
process race:
    state square = 0
    each turn: square += d6
    until square == 20
question ask:
    run = race()
    show finish = wait until run.ended"""
SQUARES = """
rule huge:
    x = d2 + 1
    repeat 1000 times: x *= x
    x
question ask: show x = huge"""
GRID = """
input a: 1..1000
input b: 1..1000
question ask(a, b): show x = d6 + a > b"""
BRACKETS = "(" * 10_000 + "1" + ")" * 10_000
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


@pytest.fixture
def book(tmp_path):
    return tmp_path / "game.md"


def assert_refused(ran, limit):
    assert (ran.status, ran.out) == (2, "")
    assert re.fullmatch(rf"error: .*the `{limit}` limit.*\n(.* \|.*\n)*help: .*\n", ran.err)


@pytest.mark.parametrize(
    ("limit", "rules", "options"),
    [
        pytest.param("work", GROWS, "--limit work=100000", id="a state that grows, by work"),
        pytest.param("states", GROWS, "--limit states=1000", id="a state that grows, by states"),
        pytest.param("nesting", f"question ask: show x = {BRACKETS}", "", id="brackets"),
        pytest.param("digits", SQUARES, "", id="a number squared in a loop"),
        pytest.param("sweep", GRID, "--a all --b all", id="a million rows"),
        pytest.param("dice", "question ask: show x = 999999999d999999999", "", id="dice"),
    ],
)
def test_a_question_past_a_budget_is_refused(limit, rules, options, book):
    book.write_text(markdown(rules))
    assert_refused(run_odds("--book", book, "ask", *options.split()), limit)


@pytest.mark.parametrize(
    ("limit", "dice"), {"dice": "999999999d999999999", "nesting": BRACKETS}.items(), ids=["dice", "brackets"]
)
def test_a_roll_past_a_budget_is_refused(limit, dice):
    assert_refused(run_odds("roll", dice), limit)


def test_advice_promises_nothing_where_the_need_is_not_known(book):
    book.write_text(markdown(GROWS.replace("== 20", ">= 60")))
    refused = run_odds("--book", book, "ask", "--limit", "states=9", "--exact")
    assert "the full need is not known" in refused.err and "--limit none" in refused.err
    assert run_odds("--book", book, "ask", *re.findall(r"(--limit) (\w+=\d+)", refused.err)[0]).status == 0
    assert run_odds("roll", "10001d1").status == 2
    assert run_odds("roll", "10001d1", "--limit", "none").status == 0


def test_a_huge_file_is_refused(book):
    with book.open("wb") as file:
        file.truncate(300_000_000)
    assert_refused(run_odds("--book", book, "ask"), "file_size")
    verified = run_odds("verify", book)
    assert verified.status == 2 and "`file_size`" in verified.out + verified.err


@posix_only
def test_ctrl_c_ends_quietly(book):
    book.write_text(markdown(GROWS))
    # The signal is sent from inside the work, so that it cannot come while Python is still starting.
    program = """if True:
        import signal
        from cli.main import main
        from odds.limits import Meter
        signal.signal(signal.SIGINT, signal.default_int_handler)
        Meter.spend = lambda meter, steps: signal.raise_signal(signal.SIGINT)
        main()"""
    ran = subprocess.run(
        [sys.executable, "-c", program, "--book", book, "ask"], capture_output=True, cwd=ROOT
    )
    assert (ran.returncode, ran.stdout, ran.stderr.strip()) == (128 + signal.SIGINT, b"", b"")


@posix_only
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        ran = subprocess.run([*ODDS, "roll", "d1000", "--csv"], stdout=pipe, stderr=subprocess.PIPE, cwd=ROOT)
    assert (ran.returncode, ran.stderr) == (128 + signal.SIGPIPE, b"")


def test_the_manual_gives_every_default():
    page = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    budgets = {name: value for name, value in asdict(odds.Limits()).items() if type(value) is int}
    rows = re.findall(r"(?m)^\| `(\w+)` \| ([\d,]+) \|", page)
    assert {name: int(default.replace(",", "")) for name, default in rows} == budgets
