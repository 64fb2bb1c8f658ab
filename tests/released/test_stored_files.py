"""Files stored with release 0.1.0 open whole, and give the keys, figures and fingerprints that it gave.

`stored/` holds its rulebooks, examples and baseline, with sheets and rulebooks written for it. The JSON
files beside this one are what it answered. `stored-2ff5f49/` and `2ff5f49.json` are the same for that later
release. None of them is ever edited or made again.
"""

import json
from functools import cache
from pathlib import Path

import pytest
from support import run_odds

import odds
from verify.baseline import read_baseline

HERE = Path(__file__).parent
STORED = HERE / "stored"
WORDING = ("notes", "reason", "message", "help", "extent", "over", "command", "related", "text")
"""Keys that must stay, though their words may get better."""


def recorded(name):
    return json.loads((HERE / name).read_text(encoding="utf-8"))


def missing(old, new, where=""):
    """What a program that read `old` would not find in `new`. Keys may have been added."""
    if isinstance(old, dict) and isinstance(new, dict):
        lost = [f"{where}.{key}" for key in old.keys() - new.keys()]
        kept = (key for key in old if key in new and key not in WORDING)
        return lost + [one for key in kept for one in missing(old[key], new[key], f"{where}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [one for n, item in enumerate(old) for one in missing(item, new[n], f"{where}[{n}]")]
    return [] if old == new else [f"{where}: {old!r} is now {new!r}"[:200]]


@cache
def load(book):
    return odds.load(STORED / book)


@pytest.fixture(autouse=True)
def _among_the_files(monkeypatch):
    monkeypatch.chdir(STORED)


ANSWERS = [
    pytest.param(case, id=f"{case['book']} {case['question']} {case.get('character', '')}".strip())
    for case in recorded("answers.json")
]
# Loading a whole game for each command would be slow, and would show no more.
BY_COMMAND = [one for one in ANSWERS if one.id.startswith("names/") or "research sheets" in one.id]


@pytest.mark.parametrize("case", recorded("questions.json"), ids=lambda case: case["book"])
def test_a_rulebook_opens_whole(case):
    questions = load(case["book"]).questions
    assert {name: list(question.inputs) for name, question in questions.items()} == case["questions"]


@pytest.mark.parametrize("case", ANSWERS)
def test_the_library_gives_the_same_answer(case):
    options = {name: case[name] for name in ("readings", "character") if name in case}
    answer = load(case["book"]).ask(case["question"], **case.get("inputs", {}), **options)
    assert missing(case["answer"], answer.to_json()) == []


@pytest.mark.parametrize("case", BY_COMMAND)
def test_the_command_gives_the_same_answer(case):
    arguments = ["--book", f"./{case['book']}", case["question"], "--json"]
    for name, value in case.get("inputs", {}).items():
        arguments += [f"--{name}"] if value is True else [f"--{name}", value]
    for name, value in case.get("readings", {}).items():
        arguments += ["--set", f"{name}={value}"]
    ran = run_odds(*arguments, *(["--character", case["character"]] if "character" in case else []))
    assert ran.status == 0, ran.err
    assert missing(case["answer"], json.loads(ran.out)) == []


def test_findings_keep_their_fingerprints_and_the_baseline_excuses_them():
    files = sorted(Path("faults").glob("*.md"))
    ran = run_odds("verify", *files, "--baseline", "faults-baseline.json", "--json")
    old, new = recorded("report.json"), json.loads(ran.out)
    assert (ran.status, new["mended"], new["files"]) == (0, [], old["files"])
    assert old.keys() <= new.keys()
    now = {finding["fingerprint"]: finding for finding in new["findings"]}
    for finding in old["findings"]:
        assert finding.keys() <= now[finding["fingerprint"]].keys()
        # Another witness or line may show the same fault.
        same = {key: finding[key] for key in ("check", "severity", "verdict", "book", "subject", "file")}
        assert missing(same, now[finding["fingerprint"]]) == []
        assert now[finding["fingerprint"]]["baseline"] == "known"
    for kind in ("proved", "bounded", "informal"):
        assert all(item.keys() <= new[kind][0].keys() for item in old[kind])


def test_the_bundled_baseline_opens_whole():
    path = Path("bundled-baseline.json")
    stored = json.loads(path.read_text(encoding="utf-8"))["findings"]
    entries = read_baseline(path, odds.Limits())
    assert [{key: getattr(entry, key) for key in stored[0]} for entry in entries] == stored


LATER = HERE / "stored-2ff5f49"


def test_the_rulebooks_of_the_later_release_open_whole_and_answer_alike(monkeypatch):
    monkeypatch.chdir(LATER)
    record = recorded("2ff5f49.json")
    books = {name: odds.load(Path(name)) for name in record["questions"]}
    for name, questions in record["questions"].items():
        assert {key: list(question.inputs) for key, question in books[name].questions.items()} == questions
    for case in record["answers"]:
        answer = books[case["book"]].ask(case["question"], **case["given"])
        assert missing(case["answer"], answer.to_json()) == []


def test_the_baselines_of_the_later_release_still_hold(monkeypatch):
    monkeypatch.chdir(LATER)
    assert len(read_baseline(Path("bundled-baseline.json"), odds.Limits())) > 50
    ran = run_odds(
        "verify", *sorted(Path("faults").glob("*.md")), "--baseline", "faults-baseline.json", "--json"
    )
    assert (ran.status, json.loads(ran.out)["mended"]) == (0, [])
