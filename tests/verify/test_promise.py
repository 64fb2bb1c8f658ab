"""Whatever fault the engine can raise, some obligation finds.

Each sample is at fault for one input in a million, so a solver that did not know of the fault would prove it sound.
"""

import ast
import sys
from pathlib import Path

import pytest
from support import book_from

import odds
import verify

ENGINE = ("core", "dice", "exact", "chains", "frontier")
FAULTS = ("RulebookError", "Fault", "RowFault")
NOT_ITS_OWN = {
    "placed": "gives a place to another's fault",
    "_within": "stops no question",
    "_claimed": "stops no question",
}
WALK = "process walk:\n    state x = 0\n    each turn: x = min(3, x + d2)\n    until x == 3\n"
GAME = """
process game(most):
    state x = 0
    each turn:
        {} m in 0..1 where m >= most
        x += m
    until x == 2
"""
TABLE = "| Key | Cost |\n|---|---|\n| 1-2 | 5 |\n| {} |\n\n```odds\ntable costs\n"
SAMPLES = [
    ("", "6 / (1 - bad)"),
    ("", "(1 + bad / 2)d6"),
    ("", "(-bad)d6"),
    ("", "d(1 - bad)"),
    ("", "2d6kh(1 - 2 * bad)"),
    ("", "2d6!kh1 if bad == 1 else 0"),
    ("", "1d6min5max4 if bad == 1 else 0"),
    ("", "d6rr<=(5 + bad)"),
    ("", "d(2 - bad)!"),
    ("", "d6!!min(2 + 9 * bad)"),
    ("", "(d{-2, 1}x<0) if bad == 1 else 0"),
    ("", "sum(pool(3d6xkh2)) if bad == 1 else 0"),
    ("", "3d6xdl1 if bad == 1 else 0"),
    ("", "happens(1 + bad)"),
    ("", "max([x for x in [1] where x > bad])"),
    ("", "sum(highest(1 - 2 * bad, [1, 2]))"),
    ("", "{d3, d4}kh(1 - 2 * bad)"),
    ("", "[1, 2][2 + bad]"),
    ("", "pool(12d6)[12 + bad]"),
    ("", "count((1 - 2 * bad) of 3)"),
    ("", "count((1 + bad / 2) of 3)"),
    (
        "rule hand(size):\n    pile = [1, 2]\n    cards = draw size from pile\n    sum(cards)\n",
        "hand(2 + bad)",
    ),
    ("rule hand(size):\n    pile = [1, 2]\n    cards = draw size from pile\n    sum(cards)\n", "hand(-bad)"),
    ("rule left(card):\n    pile = [1, 2]\n    take card from pile\n    sum(pile)\n", "left(2 + bad)"),
    ("rule pick(x):\n    cases:\n        x == 0: 1\n", "pick(bad)"),
    ("rule pick(x):\n    cases:\n        x >= 0: 1\n        x == 1: 2\n", "pick(bad)"),
    ("rule again(x):\n    repeat:\n        face = d6\n    until face > 5 + x\n    face\n", "again(bad)"),
    (TABLE.format("4 | 6"), "costs[2 + bad].cost"),
    (TABLE.format("2-3 | 6"), "costs[1 + bad].cost"),
    (TABLE.format("3 | "), "costs[2 + bad].cost + 1"),
    (WALK, "run = walk()\n    show it = run.x after 1 - 2 * bad"),
    (GAME.format("choose"), "run = game(1)\n    if bad == 1:\n        show it = ever run.ended"),
    (
        GAME.format("choose"),
        "run = game(1 + bad)\n    aim for least mean(wait until run.ended)\n    show it = ever run.ended",
    ),
    (
        GAME.format("opponent chooses"),
        "run = game(1 - bad)\n    aim for least mean(run.x at end)\n    show it = mean(run.x at end)",
    ),
    (
        GAME.format("choose k in 0..1, hidden from opponent\n        opponent chooses").replace(
            "+= m", "= min(2, x + m * (1 + k))"
        ),
        "run = game(1 - bad)\n    aim for least mean(wait until run.ended)\n    show it = plan of run",
    ),
]


def book_of(rules, lines):
    body = lines if "show" in lines else f"show it = {lines}"
    text = f"{rules}input n: 1..1000000 = 1\nquestion ask(n):\n    bad = 1 if n == 777 else 0\n    {body}"
    return book_from(f"{text}\n```" if "```" in text else text)


def raises_in_source():
    """Each place where the engine makes a fault: its file and lines."""
    root = Path(odds.__file__).parent
    for file in (file for package in ENGINE for file in (root / package).rglob("*.py")):
        functions = (
            node for node in ast.walk(ast.parse(file.read_text("utf-8"))) if isinstance(node, ast.FunctionDef)
        )
        for function in (function for function in functions if function.name not in NOT_ITS_OWN):
            for call in ast.walk(function):
                if isinstance(call, ast.Call) and getattr(call.func, "id", "") in FAULTS:
                    yield str(file), range(call.lineno, call.end_lineno + 1)


def test_every_fault_that_the_engine_can_raise_has_a_sample(monkeypatch):
    made, plain = set(), odds.RulebookError.__init__

    def noted(*arguments, **options):
        frame = sys._getframe(1)
        while frame.f_code.co_name == "__init__" and frame.f_code.co_filename.endswith("faults.py"):
            frame = frame.f_back
        made.add((frame.f_code.co_filename, frame.f_lineno))
        plain(*arguments, **options)

    monkeypatch.setattr(odds.RulebookError, "__init__", noted)
    for sample in SAMPLES:
        book = book_of(*sample)
        with pytest.raises(odds.RulebookError):
            book.ask("ask", n=777)
    missed = [
        f"{file}:{lines[0]}"
        for file, lines in raises_in_source()
        if not any((file, at) in made for at in lines)
    ]
    assert not missed, "add a sample for each, and a site in verify/evidence/sites.py if it is not found"


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample[1][-40:])
def test_the_fault_is_found_where_the_engine_raises_it(sample):
    book = book_of(*sample)
    with pytest.raises(odds.RulebookError) as raised:
        book.ask("ask", n=777)
    errors = [found for found in verify.check(book, explain=False).findings if found.severity == "error"]
    # The solver does not know when an opponent can stall, and so leaves that open.
    assert {found.check for found in errors} >= {"unknown" if "opponent" in sample[0] else raised.value.check}
    assert all(found.witness.get("n", 777) == 777 for found in errors)


@pytest.mark.parametrize(("far", "errors"), [(41, {"out-of-range"}), (0, set()), (10**6, {"unknown"})])
def test_the_far_end_of_a_total_is_never_taken_to_be_checked(far, errors):
    book = book_from(f"""
        process waiting:
            state done = no
            total tries
            each turn:
                tries += 1
                done = d2 == 1
            until done
        question ask:
            run = waiting()
            show it = mean(1 / (run.tries - {far}) at end)""")
    assert {found.check for found in verify.check(book).findings if found.severity == "error"} == errors


def test_a_hidden_game_that_cannot_be_gone_on_from_is_no_pass():
    book = book_from("""
        process guessing:
            state card = d3, hidden from player
            state won = no
            state done = no
            each turn:
                choose guess in 1..3
                won = guess == card
                done = yes
            until done
        question ask:
            game = guessing()
            aim for greatest chance(ever game.won)
            later = game from when game.card == 2
            show it = ever later.won""")
    with pytest.raises(odds.RulebookError, match="cannot go on from"):
        book.ask("ask")
    assert any("cannot go on from" in found.message for found in verify.check(book).findings)
