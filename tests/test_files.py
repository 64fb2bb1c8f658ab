"""Which files of a folder are read, and the advice when there is too much to read."""

import os
import re
import shutil
import subprocess
from random import Random

import pytest
from support import markdown, run_odds

from odds.files import markdown_files
from odds.ignoring import Ignored

NOTES = ["a.md", "rules/b.md", "build/c.md", "build/deep/d.md", "rules/build/e.md", "site/keep/f.md"]


@pytest.fixture
def folder(tmp_path):
    for name in NOTES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Notes\n")
    return tmp_path


def read(folder, named=""):
    return {file.relative_to(folder).as_posix() for file in markdown_files(folder / named)}


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize(
    ("where", "patterns"),
    [
        (".gitignore", "build/"),
        (".gitignore", "/build"),
        (".gitignore", "\ufeff# made\r\nbuild\r\n!rules/build\r\n!\r\nodd\\"),
        (".gitignore", "build/*\nsite/*\n!site/keep/"),
        (".gitignore", "build/**\n**/keep"),
        (".gitignore", "*\n!*/\n!*.md"),
        ("build/.gitignore", "*"),
        ("rules/.gitignore", "b*/"),
        (".git/info/exclude", "site"),
        (".gitignore", "site/**\n!site/keep/\n!site/keep/**"),
        (".gitignore", "\ufeffbuild\n[z-a]\n[["),
        (".gitignore", "build/\n!build/deep/"),
    ],
)
def test_the_folders_passed_over_are_those_that_git_ignores(folder, where, patterns):
    git = ["git", "-C", folder, "-c", "core.excludesFile="]
    subprocess.run([*git, "init", "-q"], check=True)
    (folder / where).parent.mkdir(exist_ok=True)
    (folder / where).write_bytes(patterns.encode())
    listed = subprocess.check_output([*git, "ls-files", "--others", "--exclude-standard", "*.md"], text=True)
    assert read(folder) == set(listed.split())
    assert read(folder, "rules") == {name for name in listed.split() if name.startswith("rules/")}
    assert read(folder, "build") >= {"build/c.md"}


def test_what_is_ignored_is_what_git_says(folder):
    git = ["git", "-C", folder]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "add", "build/deep/d.md", "a.md"], check=True)
    parts = [
        "build",
        "build/",
        "/build/*",
        "**/build",
        "*.md",
        "site/**",
        "site/keep/",
        "site/keep/**",
        "?.md",
        "*",
    ]
    random = Random(0)
    for _ in range(40):
        for where in (".gitignore", "rules/.gitignore"):
            lines = [random.choice(["", "", "!"]) + part for part in random.sample(parts, 3)]
            (folder / where).write_text("\n".join(lines))
        kept = subprocess.check_output(
            [*git, "ls-files", "-co", "--exclude-standard", "*.md"], text=True
        ).split()
        ignored = Ignored(folder)
        assert {name for name in NOTES if not ignored(folder / name)} == set(kept)
        assert read(folder) >= set(kept)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-16", "utf-32-le"])
def test_text_in_another_encoding_is_refused(encoding, tmp_path):
    (tmp_path / "a.md").write_bytes("| d4 | Omen |\n|--|--|\n| 1 | Crows |\n".encode(encoding))
    ran = run_odds("verify", tmp_path)
    assert ran.status == 2 and "a.md:1: this is not UTF-8" in ran.err


@pytest.mark.parametrize("patterns", ["build/", "build/*", "*"])
def test_a_named_folder_is_read_whole(folder, patterns):
    (folder / ".git").mkdir()
    (folder / ".gitignore").write_text(patterns)
    assert read(folder, "build") == {"build/c.md", "build/deep/d.md"}


def test_a_chapter_kept_out_of_git_is_still_read(folder):
    (folder / ".gitignore").write_text("a.md\nb.md\n")
    assert read(folder) == set(NOTES)


def test_a_folder_that_cannot_be_opened_fails_a_verification(folder, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("site"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)  # permissions do not stop root
    ran = run_odds("verify", folder)
    assert ran.status == 2 and "site: Permission denied" in ran.err


RULES = markdown("question ask: show hit = d6 > 3")


@pytest.mark.parametrize("command", ["verify {}", "--book {} ask"])
@pytest.mark.parametrize(
    ("limit", "texts"),
    [
        ("file_size=1", ["Notes\n" * 3000]),
        ("file_size=500", ["Notes\n"] * 80),
        ("file_size=500", ["Notes\n" * 100, "Notes\n" * 5000]),
        ("file_size=2000000", ["x" * 2_000_001]),
        ("file_size=2000000", [markdown(("# " + "x" * 998 + "\n") * 2600 + "rule one: 1")]),
        ("nesting=20", [">" * 250 + " Deep"]),
        ("nesting=20", [markdown("rule deep: " + "-(" * 120 + "1" + ")" * 120)]),
        ("nesting=10", [markdown("".join(f"rule r{n}: r{n + 1}\n" for n in range(55)) + "rule r55: 1")]),
    ],
    ids=["a file", "many files", "two files", "a line", "rules", "quotations", "brackets", "calls"],
)
def test_the_advice_works_when_followed(command, limit, texts, tmp_path):
    for number, text in enumerate([RULES, *texts]):
        (tmp_path / f"{number}.md").write_text(text)
    arguments = [*command.format(tmp_path).split(), "--limit", limit]
    refused = run_odds(*arguments)
    assert refused.status == 2
    advised = re.search(r"--limit (\w+=\d+)", refused.err)[1]
    assert run_odds(*arguments, "--limit", advised).status == 0
