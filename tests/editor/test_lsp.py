"""`odds lsp`, driven by a real editor."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import markdown

import odds
from cli.editor.workspace import chapters


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_neovim_is_told_of_mistakes_on_typing_and_of_findings_on_saving(tmp_path):
    line = 'rule blow(skill) "🎲": skil'
    (tmp_path / "a.md").write_text(markdown("input skill: 0..10 = 3\nrule hits(skill): d20 + skill >= 15"))
    (tmp_path / "b.md").write_text(markdown(line), encoding="utf-8")
    script = Path(__file__).with_name("neovim.lua")
    env = {**os.environ, "PYTHON": sys.executable, "XDG_STATE_HOME": str(tmp_path / ".state")}
    command = ["nvim", "--headless", "--clean", "-n", "b.md", "-S", script]
    subprocess.run(command, cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    told = json.loads((tmp_path / "told.json").read_text(encoding="utf-8"))
    ((row, start, end, _),) = told["opened"]
    assert (row, line.encode()[start:end]) == (1, b"skil")
    assert told["typed"] == 0
    assert (
        "45% (9/20)" in told["hover"]
        and told["definition"].endswith("/a.md")
        and "hits" in told["completion"]
    )
    assert told["tokens"] == [1, 0, 4, 0, 0, 0, 17, 4, 4, 0]
    assert [found[0] for found in told["saved"]] == [1] and "Skill 0" in told["saved"][0][3]


def test_a_file_is_read_with_the_chapters_of_its_own_game(tmp_path):
    texts = {"one/a.md": 'game "One"', "one/deep/b.md": "rule b: 1", "two/c.md": 'game "Two"'}
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(markdown(text))
    new = tmp_path / "one/new.md"
    found = chapters(new, tmp_path, {new: "No block yet."}, odds.Limits())
    assert set(found) == {tmp_path / "one/a.md", tmp_path / "one/deep/b.md", new}
