"""No option that writes a file loses one."""

import json
import os
import re
from pathlib import Path

import pytest
from support import markdown, run_odds

from verify.formats import FORMATS

RULES = markdown("""
input goal: 1..3 = 2
process walk:
    state far = 0
    each step: far += d2 - 1
    until far >= 2
question ask(goal):
    trip = walk()
    show steps = wait until trip.ended""")
GAP = "# Omens\n\n| d4 | Omen |\n|--|--|\n| 1-2 | Crows |\n| 4 | Owls |\n"
SOUND = GAP.replace("| 4 ", "| 3-4 ")
REFUSALS = ("read by this run", "already exists", "not valid JSON", "not an earlier report")
UPDATE = ("--baseline", "known.json", "--update-baseline")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links and permissions")


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def files_in_baseline():
    return [entry["file"] for entry in json.loads(Path("known.json").read_text())["findings"]]


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("A/omens.md", GAP)
    write("B/omens.md", GAP)


@pytest.mark.parametrize(
    "command",
    [
        "verify A --output A/omens.md",
        "verify A --output B/../A/omens.md",
        "verify A --output alias/omens.md",
        "verify A --output A/latin.md",
        "verify A --baseline new.json --update-baseline --output A/omens.md",
        "verify A --baseline new.json --update-baseline --output ./new.json",
        "verify A --baseline A/omens.md --update-baseline",
        "verify B --baseline known.json --output known.json",
        "verify rules.md --output hard.svg",
        "--book A verify --output A/omens.md",
        "--book rules.md export ask --output rules.md",
        "--book soft.svg export ask --output rules.md",
        "--book . export ask --output B/omens.md",
        "--book rules.md export ask --character sheet.svg --output sheet.svg",
        "--book rules.md ask --plot soft.svg",
        "--book rules.md ask --plot hard.svg",
        "--book rules.md ask --character sheet.svg --plot sheet.svg",
        "init rules.md",
        "verify A/omens.md --output B/omens.md",
        "verify A --output soft.svg",
        "--book rules.md export ask --output B/omens.md",
    ],
)
def test_what_is_read_is_never_written(command):
    write("rules.md", RULES)
    write("sheet.svg", "goal = 1\n")
    if "latin" in command:
        Path("A/latin.md").write_bytes(b"caf\xe9")
    os.symlink("rules.md", "soft.svg"), os.link("rules.md", "hard.svg"), os.symlink("A", "alias")
    run_odds("verify", "B", *UPDATE)
    before = everything()
    ran = run_odds(*command.split())
    assert ran.status == 2
    assert any(words in ran.err for words in REFUSALS)
    assert everything() == before


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("notes", [GAP, SOUND], ids=["faulty", "sound"])
def test_a_report_replaces_an_earlier_one_in_the_folder(form, notes):
    write("A/omens.md", notes)
    command = ("verify", "A", "--format", form, "--verbose", "--output", "A/report.md")
    first, written = run_odds(*command), everything()
    assert (run_odds(*command), everything()) == (first, written)
    write("A/report.md", Path("A/report.md").read_text() + markdown("rule hit: d6"))
    assert run_odds(*command).status == 2


@pytest.mark.parametrize("file", ["known.json", "report.txt"])
def test_a_read_only_file_is_left_alone(file):
    command = ("verify", ".", *UPDATE, "--output", "report.txt")
    run_odds(*command)
    write("A/omens.md", SOUND)
    os.chmod(file, 0o444)
    before, ran = everything(), run_odds(*command)
    assert ran.status == 2 and "read-only" in ran.err and everything() == before


@pytest.mark.parametrize("step", ["open", "replace"])
def test_a_refresh_rewrites_every_file_or_none(step, monkeypatch):
    real = getattr(Path, step)

    def refusing(path, *arguments, **named):
        if path.parent.name == "B" and path.suffix == ".tmp":
            raise PermissionError(13, "Permission denied")
        return real(path, *arguments, **named)

    write("rules.md", RULES)
    for name in ("A/omens.md", "B/omens.md"):
        write(name, "It takes 9<!-- odds.figure ask steps --> steps.\n")
    before = everything()
    with monkeypatch.context() as closed:
        closed.setattr(Path, step, refusing)  # permissions do not stop root
        ran = run_odds("refresh")
    assert ran.status == 2 and "B/omens.md: Permission denied" in ran.err and everything() == before
    assert "2 files" in run_odds("refresh").out


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_replaced_file_keeps_its_permissions(mode):
    command = ("verify", "A", *UPDATE, "--output", "report.txt")
    run_odds(*command)
    os.chmod("known.json", mode), os.chmod("report.txt", mode)
    assert run_odds(*command).status == 0
    assert {os.stat(name).st_mode & 0o777 for name in ("known.json", "report.txt")} == {mode}


@pytest.mark.parametrize("spelling", ["A", "./A/", "B/../A", "A/omens.md"])
def test_an_update_removes_only_what_it_found_mended(spelling):
    run_odds("verify", "A", "B", *UPDATE)
    run_odds("verify", "A", *UPDATE)
    assert files_in_baseline() == ["A/omens.md", "B/omens.md"]
    write("A/omens.md", SOUND)
    assert run_odds("verify", spelling, *UPDATE).status == 0
    assert files_in_baseline() == ["B/omens.md"]


def test_an_update_adds_a_twin_and_follows_a_move():
    run_odds("verify", "B", *UPDATE)
    run_odds("verify", "A", *UPDATE)
    assert files_in_baseline() == ["A/omens.md", "B/omens.md"]
    os.rename("A", "C")
    run_odds("verify", "C", *UPDATE)
    assert files_in_baseline() == ["B/omens.md", "C/omens.md"]
    os.remove("C/omens.md")
    run_odds("verify", ".", *UPDATE)
    assert files_in_baseline() == ["B/omens.md"]


def test_an_update_keeps_what_was_ignored_or_skipped():
    run_odds("verify", ".", *UPDATE)
    write(".gitignore", "B/\n")
    write("A/omens.md", GAP.replace("| d4", "| d4, d6"))
    assert "mended" not in run_odds("verify", ".", *UPDATE[:2]).out
    run_odds("verify", ".", *UPDATE)
    assert files_in_baseline() == ["A/omens.md", "B/omens.md"]


def test_an_update_from_another_folder_keeps_the_rest(monkeypatch):
    run_odds("verify", "B", *UPDATE)
    write("A/omens.md", SOUND)
    with monkeypatch.context() as inside:
        inside.chdir("A")
        run_odds("verify", ".", "--baseline", "../known.json", "--update-baseline")
    assert files_in_baseline() == ["B/omens.md"]


@pytest.mark.parametrize("how", ["C --set bonus=3", "C --limit work=1 --limit solver=1", "C/rules.md"])
def test_an_update_keeps_what_it_could_not_have_found(how):
    write("C/rules.md", markdown("setting bonus: 0..3 = 0\nclaim enough: chance(d6 + bonus > 3) > 1/2"))
    run_odds("verify", "C", *UPDATE)
    before = json.loads(Path("known.json").read_text())["findings"]
    run_odds("verify", *how.split(), *UPDATE)
    after = json.loads(Path("known.json").read_text())["findings"]
    assert before and all(entry in after for entry in before)


def test_no_command_writes_a_file_past_the_guard():
    """`init` alone opens a file itself, in the mode that refuses one that exists."""
    writes = re.compile(r"""\.write_(?:text|bytes)\(|\bopen\([^()]*["'][wa]b?\+?["']|click\.File\(""")
    root = Path(__file__).parents[2]
    files = (file for package in ("odds", "verify", "cli") for file in (root / package).rglob("*.py"))
    found = {file.relative_to(root).as_posix() for file in files if writes.search(file.read_text("utf-8"))}
    # These write into a temporary folder. `publish` moves files from there over only those that it wrote.
    assert found - {"cli/page/visit.py", "cli/publish/folder.py"} == {"odds/files.py"}
