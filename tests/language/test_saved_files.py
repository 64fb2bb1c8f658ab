"""A rulebook means the same however an editor saved it, and a stranger's is safe to open."""

import csv
import io
import itertools
import os
import pickle
import random
import re
import textwrap
import unicodedata
from fractions import Fraction
from pathlib import Path

import pytest
from support import markdown, run_odds

import odds
from odds.files import cache_folder
from odds.language.markdown import new_parser, read_markdown
from odds.language.parsing import grammar

HEADING = "# Skirmish\n\n"
RULES = """\
| Weapon       | Damage | Reach |
|--------------|--------|-------|
| Épée         | 1d6+1  | -1    |
| Giant's maul | 2d6    | 2     |

```odds
table weapons
input agilité: 0..10 = 3 "Agility"

rule hits(agilité):
    bonus = agilité + weapons[épée].reach
    if bonus < 0:
        bonus = 0
    d20 + bonus - 1 >= 15

question attack(agilité) "Do I hit?":
    show hit = hits(agilité) "Hit"
    show harm = mean(weapons["Giant's maul"].damage) "Harm"
```
"""
CLEAN = HEADING + RULES
SAVED = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + RULES,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace("    ", "\t"),
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "no last line end": CLEAN.rstrip(),
    "front matter": "---\ntitle: Skirmish\ntags: [rules]\n---\n" + RULES,
    "notepad with front matter": f"\ufeff---\ntitle: Skirmish\n---\n{RULES}".replace("\n", "\r\n"),
    "tilde fences": CLEAN.replace("```", "~~~"),
    "fence with a title": CLEAN.replace("```odds", '``` odds title="Attacks"'),
    "fence with attributes": CLEAN.replace("```odds", "``` { .odds .copy }"),
    "non-breaking spaces": CLEAN.replace(" ", "\u00a0"),
    "zero-width spaces": CLEAN.replace("bonus =", "bonus\u200b ="),
    "curly quotes": re.sub('"(.*?)"', r"“\1”", CLEAN).replace("'", "’"),
    "curly apostrophe in the table only": CLEAN.replace("| Giant's", "| Giant’s"),
    "typeset minus": CLEAN.replace("- 1", "– 1").replace("| -1", "| −1"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "obsidian callout": HEADING + "> [!note] Attacks\n>\n" + textwrap.indent(RULES, "> ", lambda line: True),
    "obsidian links": CLEAN.replace("| Épée ", r"| [[Weapons#Épée\|Épée]] "),
    "mkdocs admonition": HEADING + '!!! note "Attacks"\n\n' + textwrap.indent(RULES, "    "),
    "mkdocs tab": HEADING + '=== "Attacks"\n' + textwrap.indent(RULES, "    "),
}


@pytest.mark.parametrize("how", SAVED)
def test_the_way_of_saving_changes_no_answer(how, tmp_path):
    file = tmp_path / "game.md"
    file.write_bytes(SAVED[how].encode())
    answer = odds.load(file).ask("attack", agilité=6)
    assert answer.results["hit"].exact == Fraction(1, 2)
    assert answer.results["harm"].exact == 7


def test_paths_and_options_may_have_accents_and_spaces(tmp_path):
    folder = tmp_path / "Règles de Zoë"
    folder.mkdir()
    (folder / "Mêlée [v2].MD").write_text(CLEAN, encoding="utf-8")
    ran = run_odds("--book", folder, "attack", "--agilité", 6)
    assert ran.status == 0 and "50%" in ran.out


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("cp1252", 5)])
def test_another_encoding_is_named_as_the_cause(encoding, line, tmp_path):
    file = tmp_path / "game.md"
    file.write_bytes(CLEAN.encode(encoding))
    ran = run_odds("--book", file, "attack")
    assert ran.status == 2
    assert ran.err == f"error: {file}:{line}: this is not UTF-8 text\nhelp: save the file as UTF-8\n"


def test_a_mistake_keeps_its_place_in_a_windows_file_with_front_matter(tmp_path):
    file = tmp_path / "game.md"
    file.write_bytes(SAVED["notepad with front matter"].replace("d20 + bonus", "d20 + bonsu").encode())
    assert f"{file}:17:11: unknown name `bonsu`" in run_odds("--book", file, "attack").err


@pytest.mark.parametrize(
    "code", ['__import__("os").system("echo")', 'open("secret.txt")', 'eval("1")', "d6.__class__"]
)
def test_python_is_not_part_of_the_language(code, tmp_path):
    file = tmp_path / "game.md"
    file.write_text(markdown(f"question peek: show it = {code}"), encoding="utf-8")
    with pytest.raises(odds.RulebookError):
        odds.load(file)


def test_a_folder_cannot_link_to_files_outside_it(tmp_path):
    book, private = tmp_path / "book", tmp_path / "private"
    book.mkdir(), private.mkdir()
    (private / "secret.md").write_text(markdown("question secret: show it = 1"), encoding="utf-8")
    (book / "game.md").write_text(f'{CLEAN}\n--8<-- "../private/secret.md"\n![[secret]]\n', encoding="utf-8")
    (book / "file.md").symlink_to(private / "secret.md")
    (book / "folder").symlink_to(private)
    assert list(odds.load(book).questions) == ["attack"]


STEERING = "\x1b]0;title\x07\x1b[2J\x9b1m\u202e"
UNRULY = f"""\
| Name            | Note                 |
|-----------------|----------------------|
| =1+1            | @SUM(A1)             |
| a{STEERING}     | &#27;[2J &#x202e; b  |

```odds
game "Game {STEERING}"
table things "Things {STEERING}"
missing gap "gap {STEERING}"
ruling way = one | "two {STEERING}" "Way {STEERING}":
    one "gloss {STEERING}"
input thing: things "Thing {STEERING}"
input size: 1..3 "[bold red]Size {STEERING}"

rule wins(size) "Wins {STEERING}":
    relies on gap
    require size < 3 because "refused {STEERING}"
    hopeless if size == 1 because "hopeless {STEERING}"
    d4 > (1 if way is one else 2)

process walk "Walk {STEERING}":
    state far = 0 "Far {STEERING}"
    each step:
        choose pace in 1..2 "=Pace {{pace}} {STEERING}"
        far += pace
    until far >= 2 because "ended {STEERING}"

question ask(thing, size) "Ask {STEERING}":
    trip = walk()
    aim for least mean(wait until trip.ended)
    show name = thing "Name {STEERING}"
    show note = things[thing].note
    show drawn = things["a{STEERING}"].note if d2 == 1 else thing
    show won = wins(size) "Won {STEERING}", higher is better
    show away = wait until trip.far > 9
    show plan = plan of trip
    show absent = 1 unless yes because "+absent {STEERING}"
```
"""
SHOWINGS = [
    "",
    "--help",
    "ask",
    "ask --help",
    "ask --size 3",
    "ask --size 1..3",
    "ask --thing all",
    "ask --thing x",
    "ask --size 2 --readings",
    "ask --explain",
    "ask --only plan",
    "ask --json",
    "ask --csv",
    "ask --thing all --size 1..3 --csv",
    "ask --readings --csv",
    "export ask",
]


@pytest.mark.parametrize("arguments", SHOWINGS)
def test_a_rulebooks_text_cannot_steer_a_terminal_or_a_spreadsheet(arguments, tmp_path):
    file = tmp_path / "game.md"
    file.write_text(UNRULY, encoding="utf-8")
    ran = run_odds("--book", file, *arguments.split())
    assert ran.status == (2 if arguments.endswith(("size 3", "thing x")) else 0), ran.err
    assert not re.search("[\x07\x1b\x9b\u202e]", ran.out + ran.err)
    if "--csv" in arguments:
        cells = [cell for row in csv.reader(io.StringIO(ran.out)) for cell in row]
        assert "'=1+1" in cells
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


@pytest.fixture
def tables(tmp_path, monkeypatch):
    """Makes a parser afresh, with its tables kept under `tmp_path`."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return grammar.parser.__wrapped__


def test_the_kept_tables_are_used_but_cannot_run_code(tables, tmp_path, monkeypatch):
    tree = tables().parse("4d6kh3", "roll")
    (file,) = (tmp_path / "arcane-odds").iterdir()
    assert tables().source_path == "<deserialized>"

    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    monkeypatch.setattr(grammar, "_digest", lambda recipe, tables: b"intact")
    file.write_bytes(b"intact\n" + pickle.dumps(Planted()))
    assert tables().parse("4d6kh3", "roll") == tree
    assert not (tmp_path / "ran").exists()


def test_tables_are_kept_only_in_a_folder_of_the_users_own(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "arcane-odds"
    (tmp_path / "arcane-odds").chmod(0o1777)
    assert cache_folder() is None
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", "beside-the-rulebook")
    cache_folder()
    assert not Path("beside-the-rulebook").exists()


def test_tables_have_the_cells_that_the_library_gives_them():
    pieces = [*"|| b\t\n\n", "| a ", "\\|", "\\\\|", "\n|-|-|\n", "\n\n", "\n> ", "\n- ", "\n# ", "\n  "]
    source, tables = random.Random(4), 0
    for _ in range(400):
        text = "a | b" + "".join(source.choices(pieces, k=25))
        tokens, rows = new_parser().parse(text), []
        for before, token in itertools.pairwise(tokens):
            if token.type == "tr_open":
                rows.append((token.map[0] + 1, []))
            elif before.type in ("th_open", "td_open"):
                rows[-1][1].append(token.content)
        grids = read_markdown(text, "a.md").grids
        assert [(row.line, list(row.cells)) for grid in grids for row in grid.rows] == rows, text
        tables += len(grids)
    assert tables > 40
