"""`odds publish`, with a stand-in for the runtime: what it writes, what it replaces and what it refuses."""

import gzip
import json
import os
import re
import shutil
import sys
import tarfile
import zipfile
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from served import GAME
from support import markdown, run_odds

from cli.publish import runtime
from cli.publish.folder import write_site
from odds import InputError

SMALL = markdown('question toss "Heads?":\n    input need: 1..6 = 4\n    show heads = d6 >= need')


@pytest.fixture(scope="module")
def at_hand(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtime")
    for name in runtime._PYODIDE_FILES:
        (folder / name).write_text(name)
    zipfile.ZipFile(folder / "python_stdlib.zip", "w").close()
    (folder / "package.json").write_text(json.dumps({"version": runtime.PYODIDE}))
    for name, version in runtime._WHEELS.items():
        with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-{runtime._PLATFORM}.whl", "w") as wheel:
            wheel.writestr(f"{name}/__init__.py", "")
            wheel.writestr(f"{name}.dist-info/licenses/python-flint.libs/gmp-6.3.0/COPYING", "GNU LESSER")
    (folder / "index.js").write_text("import { a } from '@codemirror/state';")
    (folder / "editor.json").write_text('{"module": "index.js"}')
    for name, version in runtime._EDITOR.items():
        with tarfile.open(folder / f"{runtime._flat(name)}-{version}.tgz", "w:gz") as archive:
            archive.add(folder / "index.js", "package/index.js")
            archive.add(folder / "editor.json", "package/package.json")
    return folder


@pytest.fixture
def book(tmp_path):
    (tmp_path / "toss.md").write_text(SMALL)
    return tmp_path / "toss.md"


def contents(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


def test_a_site_is_whole_in_any_subfolder_and_replaces_only_itself(tmp_path, at_hand):
    (tmp_path / "DARTS").mkdir()
    (rules := tmp_path / "DARTS" / "1-game.md").write_text(GAME, encoding="utf-8")
    command = "--book", rules.parent, "publish", tmp_path / "site", "--runtime", at_hand
    assert run_odds(*command).status == 0
    site = contents(tmp_path / "site")
    assert b"25%" in site["throw/index.html"] and b"in 1 file" in site["-/rules/darts/index.html"]
    assert b"MPL-2.0" in site["-/licences/index.html"] and b"GNU LESSER" in site["-/licences/gmp.txt"]
    assert b"Redistribution" in site["-/licences/jinja2.txt"] and b"no such page" in site["404.html"]
    for name, data in site.items():
        assert name == name.lower()
        assert os.fsencode(tmp_path) not in (gzip.decompress(data) if name.endswith(".bin") else data), name
        links = (
            re.findall(r' (?:href|src|action)="((?!data:|https?:).*?)"', data.decode())
            if name.endswith(".html")
            else []
        )
        for link in links:
            path = unquote(urlsplit(urljoin(f"/deep/down/{name}", unescape(link))).path).removeprefix(
                "/deep/down/"
            )
            assert path in site, (name, link)

    (tmp_path / "site" / "CNAME").write_text("mine")
    rules.write_text(SMALL)
    assert run_odds(*command).status == 0
    again = contents(tmp_path / "site")
    assert (
        again["CNAME"] == b"mine"
        and "toss/index.html" in again
        and not (tmp_path / "site" / "throw").exists()
    )
    renamed = {name.split("-")[1] for name in site.keys() - again.keys() if name.endswith(".bin")}
    assert renamed == {"/engine/odds"} and again["offline.js"] != site["offline.js"]


def test_a_folder_of_other_files_is_refused(tmp_path, book, at_hand):
    for folder in tmp_path, book:
        ran = run_odds("--book", book, "publish", folder, "--runtime", at_hand)
        assert ran.status == 2 and "new or empty folder" in ran.err
    assert contents(tmp_path) == {"toss.md": SMALL.encode()}


def test_a_file_of_the_authors_is_never_written_over_or_removed(tmp_path):
    write_site(site := tmp_path / "site", {"a/index.html": b"old"})
    (site / "b").write_text("mine")
    (tmp_path / "outside").write_text("mine")
    with pytest.raises(InputError, match="in the way"):
        write_site(site, {"b/index.html": b"new"})
    listed = site / "-" / "published.json"
    listed.write_text(listed.read_text().replace("a/index.html", "../outside"))
    write_site(site, {"c": b"new"})
    assert (tmp_path / "outside").read_text() == (site / "b").read_text() == "mine"


def test_an_authors_own_page_for_a_missing_address_stays(tmp_path):
    write_site(tmp_path, {"index.html": b"old"})
    (tmp_path / "404.html").write_text("mine")
    write_site(tmp_path, {"index.html": b"new", "404.html": b"ours"})
    assert (tmp_path / "404.html").read_text() == "mine"


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("good", range(4))
@pytest.mark.parametrize("step", ["write_bytes", "replace"])
def test_after_a_failure_each_page_has_its_engine_and_the_next_run_mends_the_site(
    tmp_path, monkeypatch, failure, good, step
):
    new = {"engine-2": b"", "a/index.html": b"engine-2", "b/index.html": b"engine-2"}
    write_site(tmp_path, {"engine-1": b"", "a/index.html": b"engine-1", "gone/index.html": b"engine-1"})
    before, working, calls = contents(tmp_path), getattr(Path, step), iter(range(99))

    def failing(file, argument):
        if next(calls) == good:
            raise failure
        return working(file, argument)

    monkeypatch.setattr(Path, step, failing)
    with pytest.raises((InputError, KeyboardInterrupt)):
        write_site(tmp_path, new)
    left = contents(tmp_path)
    assert left == before or step == "replace"
    assert all(data.decode() in left for name, data in left.items() if name.endswith(".html"))
    write_site(tmp_path, new)
    assert contents(tmp_path).keys() == {*new, "-/published.json"} and not (tmp_path / "gone").exists()


SECRETS = f"""\
---
killer: SECRET
---
# Toss <!-- SECRET -->

<!-- SECRET --> Heads come up 90%<!-- odds.figure toss heads --> of the time. %% SECRET %% See [the map][map].
<!-- odds figure out the SECRET -->

%%
SECRET

SECRET
%%

[//]: # (SECRET)
[map]: https://example.org/map
[map]: SECRET

[^unused]: SECRET

<script>SECRET</script>

| d6 | Omen |
|---|---|
| 1-3 | Crows | SECRET |
<!-- | 4 | SECRET | -->
| 5-6 | Rain |

{SMALL}
<!-- SECRET, never closed
"""


def published(book, site, at_hand, *options):
    ran = run_odds("--book", book, "publish", site, "--runtime", at_hand, *options)
    files = contents(site).items()
    return ran, {name: gzip.decompress(data) if name.endswith(".bin") else data for name, data in files}


def test_nothing_that_the_page_hides_is_published_and_lines_and_marks_still_hold(tmp_path, book, at_hand):
    book.write_text(SECRETS.replace("SECRET", "Xyzzy"))
    ran, site = published(book, tmp_path / "site", at_hand)
    assert ran.status == 0 and [name for name, data in site.items() if b"Xyzzy" in data] == []
    page = site["-/rules/toss/index.html"].decode()
    assert "the text has 90%" in page and "toss.md:6<" in page and "https://example.org/map" in page
    assert f'data-line="{SECRETS.splitlines().index("```odds") + 2}"' in page and "<pre" not in page


def test_rules_that_a_slip_hides_are_not_dropped_in_silence(tmp_path, book, at_hand):
    book.write_text(f"{SMALL}\n<!-- never closed\n\n{SMALL.replace('toss', 'other')}")
    ran, site = published(book, tmp_path / "site", at_hand)
    assert ran.status == 2 and "toss.md:7" in ran.err and not site


def test_a_chapter_that_git_ignores_is_published_only_if_it_is_named(tmp_path, at_hand):
    (game := tmp_path / "game").mkdir()
    (game / ".gitignore").write_text("gm-*.md")
    (game / "toss.md").write_text(SMALL)
    (game / "gm-plot.md").write_text("Xyzzy\n\n" + markdown("rule unused: 1"))
    ran, site = published(game, tmp_path / "site", at_hand)
    assert "Leaving out" in ran.err and not any(
        b"Xyzzy" in data or b"gm-plot" in data for data in site.values()
    )

    (game / "gm-plot.md").write_text("Xyzzy")
    (game / "gm-rules.md").write_text(markdown("rule die: d6"))
    (game / "toss.md").write_text(SMALL.replace("d6", "die"))
    ran, same = published(game, tmp_path / "site", at_hand)
    assert ran.status == 2 and "gm-rules.md, which git ignores" in ran.err and "gm-plot" not in ran.err
    assert same == site
    ran, site = published(game, tmp_path / "site", at_hand, "--include", game / "gm-rules.md")
    assert b"50%" in site["toss/index.html"] and not any(b"Xyzzy" in data for data in site.values())


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for npm is a script")
def test_a_missing_tool_or_a_failed_fetch_gets_one_message(tmp_path, book, at_hand, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    ran = run_odds("--book", book, "publish", tmp_path / "site")
    assert ran.status == 2 and "npm is needed" in ran.err and "--runtime" in ran.err
    (tmp_path / "npm").write_text(f"#!{sys.executable}\nopen('half.tgz', 'w')\nexit('npm error no network')")
    (tmp_path / "npm").chmod(0o755)
    ran = run_odds("--book", book, "publish", tmp_path / "site")
    assert (
        ran.status == 2 and ran.err.count("error: npm could not fetch the runtime: npm error no network") == 1
    )
    assert not (tmp_path / "site").exists() and not contents(runtime.runtime_folder())
    shutil.copytree(at_hand, runtime.runtime_folder(), dirs_exist_ok=True)
    assert runtime.cached(pytest.fail) == runtime.at_hand(at_hand)


def test_a_copy_of_the_runtime_that_is_not_whole_is_refused(tmp_path, book, at_hand):
    copy = shutil.copytree(at_hand, tmp_path / "copy")
    wheel = next(copy.glob("z3*"))
    for spoil, message in (
        (lambda: wheel.write_text("?"), "cannot read"),
        (wheel.unlink, "does not have z3_solver"),
    ):
        spoil()
        ran = run_odds("--book", book, "publish", tmp_path / "site", "--runtime", copy)
        assert ran.status == 2 and message in ran.err


def test_a_question_named_publish_keeps_its_name(book):
    book.write_text(SMALL.replace("toss", "publish"))
    assert "50%" in run_odds("--book", book, "publish").out
    assert "--runtime" in run_odds("--book", book, "odds.publish", "--help").out
