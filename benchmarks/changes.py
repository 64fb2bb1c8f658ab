"""A copy of a bundled rulebook with one rule changed, for timing `odds diff` and the verifier's cache."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks.long_tables import BOOKS
from benchmarks.measuring import ROOT, UNIT, Bench, Timing

_COPY = "CHANGED"
_IN_CARRY = "burden = carried + 5 * dark_ones"
_CHANGES = {
    "mages-in-black": ("3-study.md", "int - 10 * art + 10", "int - 15 * art + 10"),
    "sancturi": ("5-corruption.md", "cha, 4 + (", "cha, 5 + ("),
}
"""Each is a rule on which some of its book's costliest questions depend."""


@contextmanager
def arguments_of(command: str) -> Iterator[list[str]]:
    """`CHANGED`, after a rulebook's name, stands for its changed copy. A name in `BOOKS` stands for that book."""
    *words, last = command.split()
    if last in BOOKS:
        with tempfile.TemporaryDirectory() as folder:
            (book := Path(folder, "table.md")).write_text(BOOKS[last](), encoding="utf-8")
            yield [*words, str(book)]
        return
    if last != _COPY:
        yield [*words, last]
        return
    file, old, new = _CHANGES[words[-1]]
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(ROOT / "odds" / "rulebooks" / words[-1], Path(folder, "copy"))
        text = (copy / file).read_text(encoding="utf-8")
        if text.count(old) != 1:
            raise LookupError(f"{file} no longer has `{old}` exactly once")
        (copy / file).write_text(text.replace(old, new), encoding="utf-8")
        yield [*words, str(copy)]


def verified_again(bench: Bench, edits: bool) -> list[Timing]:
    """`odds verify` on copies of the bundled books once the cache is full, and the unit. Each edit is a new one."""
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, XDG_CACHE_HOME=str(Path(folder, "cache"))),
    ):
        books = shutil.copytree(ROOT / "odds" / "rulebooks", Path(folder, "books"))
        command, chapter = ("-m", "cli", "verify", str(books)), books / "mages-in-black" / "5-crystals.md"
        text, runs = chapter.read_text(encoding="utf-8"), []
        if text.count(_IN_CARRY) != 1:
            raise LookupError(f"{chapter.name} no longer has `{_IN_CARRY}` exactly once")
        bench.once(*command)
        for turn in range(1, bench.runs + 1):
            chapter.write_text(
                text.replace(_IN_CARRY, f"{_IN_CARRY} + {turn}") if edits else text, encoding="utf-8"
            )
            runs.append(bench.once(*command))
    return [min(runs, key=lambda run: 0 if run.absent else run.seconds()), bench.process(*UNIT)]
