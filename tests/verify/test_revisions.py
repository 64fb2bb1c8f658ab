"""`odds diff` against git, in the checkouts that people really have."""

import subprocess
from pathlib import Path

import pytest
from support import markdown, run_odds

RULE, QUESTION = markdown("rule need: 13"), markdown("question attack: show hit = d20 >= need")


def git(*arguments):
    settings = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *settings, *map(str, arguments)], check=True, capture_output=True)


def commit(folder, **files):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, f"{name}.md").write_text(text)
    git("init", "-q", folder)
    git("-C", folder, "add", "--force", ".")
    git("-C", folder, "commit", "-qm", "Step")


def assert_only_the_rule_changed(file, *arguments):
    Path(file).write_text(RULE.replace("13", "16"))
    ran = run_odds("diff", *arguments)
    assert "40% → 25%" in ran.out and "added" not in ran.out.lower() and "removed" not in ran.out.lower(), ran


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))


def test_a_tracked_chapter_is_never_ignored():
    commit(".", **{"build/rule": RULE, "ask": QUESTION})
    Path(".gitignore").write_text("build/\n")
    Path("build/copy.md").write_text(QUESTION)
    assert_only_the_rule_changed("build/rule.md", "HEAD")


def test_a_submodule_is_read_as_it_was(tmp_path):
    commit("core", rule=RULE)
    commit("game", ask=QUESTION)
    git("-C", "game", "submodule", "add", tmp_path / "core", "core")
    commit("game")
    assert_only_the_rule_changed("game/core/rule.md", "HEAD", "game")


def test_a_hook_in_a_linked_worktree(tmp_path, monkeypatch):
    commit("first", **{"rules/rule": RULE, "rules/ask": QUESTION, "other": markdown("rule spare: 1")})
    git("-C", "first", "worktree", "add", tmp_path / "second")
    monkeypatch.chdir("second")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "first/.git/worktrees/second"))
    assert_only_the_rule_changed("rules/rule.md", "HEAD", "rules")


@pytest.mark.parametrize("old", ["HEAD@{2099-01-01 10:00}", "HEAD@{2099-01-01 10:00}:."])
def test_a_colon_in_a_revision(old):
    commit(".", rule=RULE, ask=QUESTION)
    assert_only_the_rule_changed("rule.md", old)


def test_a_shallow_clone_says_that_its_history_is_missing(tmp_path):
    commit("whole", rule=RULE)
    commit("whole", ask=QUESTION)
    git("clone", "--depth=1", (tmp_path / "whole").as_uri(), "shallow")
    ran = run_odds("diff", "HEAD~1", "shallow")
    assert ran.status == 2 and "history is missing" in ran.err and "--unshallow" in ran.err


def test_a_checkout_cannot_name_a_program_to_run(tmp_path):
    commit("whole", rule=RULE, ask=QUESTION)
    commit("whole", rule=RULE.replace("13", "16"))
    git("-C", "whole", "config", "uploadpack.allowFilter", "true")
    git("clone", "--filter=blob:none", (tmp_path / "whole").as_uri(), "partial")
    for setting in ("remote.origin.uploadpack", "core.fsmonitor"):
        git("-C", "partial", "config", setting, f"touch '{tmp_path}/ran' #")
    assert run_odds("diff", "HEAD~1", "partial").status == 2
    assert not Path("ran").exists()
