"""The cache changes no report, follows lines that move, and is passed over when it is damaged."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import run_odds

import verify
from verify.formats import render
from verify.ledger import cache
from verify.ledger.cache import Cache

RULES = """# Forge

| d6 | Ore | Worth |
|---|---|---|
| 1-3 | Iron | 1 |
| 4-5 | Silver | 2 |
| 6 | Gold | 5 |

```odds
cites "Core, p. 3"
table ores
input craft: 0..6 = 4 "Craft"
setting step: 1..3 = 2
ruling ties = win | lose "A tie"
rule target(craft) "The target": 24 - craft
rule works(craft) "The test": d20 + (1 if ties is win else 0) >= target(craft)
rule share(craft: 0..6) -> 0..3: craft // step
```

## Blades

```odds
cites "Core, p. 4"
process forging(craft):
    state progress: 0..3 = 0
    each day:
        if works(craft): progress += 1
    until progress == 3
question forge(craft):
    work = forging(craft)
    show days = wait until work.ended
question sell(craft): show price = ores[d6 + 0].worth / (1 + share(craft))
claim fair: for craft: share(craft) <= 3
example usual: share(4) is 2
```

You make 0.67<!-- odds.figure sell price.mean --> gold.
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "forge.md").write_text(RULES, encoding="utf-8")
    return tmp_path / "cache"


def reported(cached, progress=None):
    report = verify.check_paths(["forge.md"], cache=cached, progress=progress)
    return render(report, "json") + render(report, "text", verbose=True)


def files(folder):
    return [file for file in folder.rglob("*") if file.is_file()]


def edited(text, draws):
    if draws.random() < 0.3:
        lines = text.split("\n")
        at = draws.choice([at for at, line in enumerate(lines) if re.match("rule|question|input|#", line)])
        return "\n".join([*lines[:at], "", *lines[at:]])
    if draws.random() < 0.2:
        label = draws.choice(list(re.finditer(r'"\n|": ', text)))
        return f"{text[: label.start()]}s{text[label.start() :]}"
    number = draws.choice(list(re.finditer(r"\d+", text)))
    return f"{text[: number.start()]}{max(0, int(number[0]) + draws.choice([-1, 1]))}{text[number.end() :]}"


@pytest.mark.parametrize("seed", range(3))
def test_the_report_is_the_same_with_the_cache_and_without_it(tmp_path, seed):
    draws, text = random.Random(seed), RULES
    reported(cached=True)
    for _ in range(4):
        (tmp_path / "forge.md").write_text(text := edited(text, draws), encoding="utf-8")
        assert reported(cached=True) == reported(cached=False)


def test_lines_that_only_move_are_not_verified_again(tmp_path):
    assert "The test never succeeds (forge.md:16)".lower() in reported(cached=True).lower()
    (tmp_path / "forge.md").write_text(f"Foreword.\n\n{RULES}", encoding="utf-8")
    said = []
    assert "(forge.md:18)" in reported(True, said.append) and not any(", " in label for label in said)


def test_a_damaged_or_planted_file_is_passed_over(folder):
    usual = reported(cached=True)
    first, *others = stored = files(folder)
    for at, file in enumerate(others):
        file.write_bytes(
            [b"", b"\xff\n[", first.read_bytes(), file.read_bytes().replace(b"refuted", b"proved")][at % 4]
        )
    assert len(stored) > 5 and reported(cached=True) == usual


def test_a_folder_that_cannot_be_written_is_passed_over(folder):
    folder.write_text("a file in its place")
    assert reported(cached=True) == reported(cached=False)


def test_no_cache_leaves_nothing_behind(folder):
    assert run_odds("verify", "forge.md", "--no-cache").status == 1 and not folder.exists()
    assert run_odds("verify", "forge.md").status == 1 and files(folder)


def test_it_is_bounded_and_survives_several_runs_at_once(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 16 * 2 * 4096)

    def run(_):
        store = Cache(on_disk=True)
        for key in map(str, range(100)):
            assert store.get(key) in (None, (key,))
            store.put(key, (key,))
        store.trim()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(run, range(3)))
    run(None)
    assert 0 < len(files(folder)) <= 32
