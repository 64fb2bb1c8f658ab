"""A copy of a bundled rulebook with one rule changed, for timing `odds diff`."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.long_tables import BOOKS
from benchmarks.measuring import ROOT

_COPY = "CHANGED"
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
