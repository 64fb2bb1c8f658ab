"""Each check on a faulty rulebook in `bad/`, whose report is beside it, and on the same one mended in `good/`."""

import json
import re
import shlex
from pathlib import Path

import pytest
from support import run_odds

import odds
import verify
from verify.findings import CHECKS

HERE = Path(__file__).parent
NAMES = sorted(file.stem for file in (HERE / "bad").glob("*.md"))
MENDED_BY_A_NUMBER = {
    "broken-claim-step": "change 2 to 1",
    "dead-end-loop": "change 3 to 2",
    "gap": "change 2 to 1",
    "gap-table": "change 8 to 10",
    "trap": "change 2 to 1",
    "unreachable": "change 15 to 14",
    "unreachable-premise": "change 10 to 9",
}


@pytest.fixture(autouse=True)
def _here(monkeypatch):
    monkeypatch.chdir(HERE)


def check_of(name):
    return next(check for check in CHECKS if name.startswith(check))


def test_every_check_has_fixtures():
    assert {check_of(name) for name in NAMES} == set(CHECKS)


@pytest.mark.parametrize("name", NAMES)
def test_a_fault_is_reported_as_expected(name):
    ran = run_odds("verify", f"bad/{name}.md")
    count = re.compile(r"(?m)^\d+ obligations?: .*\n")  # which every new check would change
    assert count.sub("", ran.out) == count.sub("", Path(f"bad/{name}.txt").read_text(encoding="utf-8"))
    assert ran.out.startswith(f"{CHECKS[check_of(name)][0]}[{check_of(name)}]")
    assert ran.status == (CHECKS[check_of(name)][0] == "error")


@pytest.mark.parametrize("name", NAMES)
def test_the_mended_rulebook_has_no_finding(name):
    report = verify.check_paths([f"good/{name}.md"])
    assert (report.findings, report.unreadable) == ((), ())


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("ambiguity", "41.67%"),
        ("dead-end", "never"),
        ("gap", "no case applies"),
        ("gap-lookup", "no row for -1"),
        ("out-of-range", "-1"),
        ("trap", "40%"),
        ("undefined", "Dazed"),
    ],
)
def test_a_findings_command_shows_it(name, shown):
    (finding,) = verify.check_paths([f"bad/{name}.md"]).findings
    ran = run_odds(*shlex.split(finding.command)[1:])
    assert shown in ran.out + ran.err


@pytest.mark.parametrize("name", MENDED_BY_A_NUMBER)
def test_a_suggestion_mends_the_rulebook(name, tmp_path):
    (finding,) = json.loads(run_odds("verify", f"bad/{name}.md", "--suggest", "--json").out)["findings"]
    change, place = finding["suggestion"].split(",")[0].split(" at ")
    assert change == MENDED_BY_A_NUMBER[name]
    (_, old, _, new), (_, line, column) = change.split(), place.split(":")
    lines = Path(f"bad/{name}.md").read_text(encoding="utf-8").splitlines()
    before, after = lines[int(line) - 1][: int(column) - 1], lines[int(line) - 1][int(column) - 1 :]
    lines[int(line) - 1] = before + new + after.removeprefix(old)
    (tmp_path / "mended.md").write_text("\n".join(lines), encoding="utf-8")
    assert verify.check_paths([tmp_path / "mended.md"]).findings == ()


@pytest.mark.parametrize("name", ["overlap", "out-of-range-divisor", "contradiction"])
def test_nothing_is_suggested_where_no_number_mends_it(name):
    (finding,) = verify.check_paths([f"bad/{name}.md"], suggest=True).findings
    assert finding.suggestion is None


def test_plain_markdown_gets_suggestions(tmp_path):
    (tmp_path / "notes.md").write_text(
        "Bite: 8 (2d6) damage.\n\n|d4|Loot|\n|-|-|\n|1|Rope|\n|2|Gem|\n|2|Ring|\n|4|Map|\n"
    )
    findings = verify.check_paths([tmp_path], suggest=True).findings
    assert {one.check: one.suggestion.split(" at ")[0] for one in findings} == {
        "example-mismatch": "change 8 to 7",
        "gap": "change 2 to 3",
        "overlap": "change 2 to 3",
    }


def test_fingerprints_survive_moved_lines(tmp_path):
    for name in ("dead-end", "gap", "overlap", "contradiction", "trap", "example-mismatch"):
        text = Path(f"bad/{name}.md").read_text(encoding="utf-8")
        (tmp_path / f"{name}.md").write_text(text.replace("\n\n", "\n\nMore words.\n\n", 1), encoding="utf-8")
        (first,), (moved,) = (
            verify.check_paths([home / f"{name}.md"]).findings for home in (HERE / "bad", tmp_path)
        )
        assert (moved.fingerprint, moved.place.line) == (first.fingerprint, first.place.line + 2)


def test_the_example_games_have_no_finding():
    report = verify.check_paths([HERE.parent.parent / "examples"])
    assert (report.findings, report.unreadable) == ((), ())
    assert len({proof.place.file for proof in report.proved}) == report.files >= 6


def test_no_budget_ends_the_search_for_a_dead_end_without_a_report():
    for work in range(10_000, 30_000, 1_500):
        assert verify.check_paths(["bad/dead-end.md"], limits=odds.Limits(work=work)).findings
