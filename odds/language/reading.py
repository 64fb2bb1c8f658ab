"""A document's blocks as declarations. A block with a mistake is read again a declaration at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from odds.errors import RulebookError
from odds.language import declarations as d
from odds.language.builtins import DECLARATIONS
from odds.language.diagnostics import Diagnostics
from odds.language.markdown import Document, Passage
from odds.language.parsing.component_builder import ComponentBuilder
from odds.language.parsing.parser import parse
from odds.language.parsing.snippet import Snippet
from odds.language.rows import plain_cell
from odds.language.tables import TableReader
from odds.limits import Limits

_OPENING = re.compile(rf"({'|'.join(DECLARATIONS)}|work +out)[ \t]+(?![=:])", re.IGNORECASE)
_LISTS_NAMES = ("outcomes", "ruling", "symbols", "deck", "bag")
_OUTCOME = re.compile(r'\b(\w+)(?= *\|)|\| *(\w+)|["“„]([^"“”\n]*)["“”]')


class DocumentReader:
    def __init__(self, document: Document, model: d.Model, limits: Limits, diagnostics: Diagnostics) -> None:
        self._document, self._model, self._limits, self._diagnostics = document, model, limits, diagnostics
        self._tables = TableReader(document, model.spellings, limits)
        self._cells_excused = False

    def declarations(self) -> Iterator[d.Declaration]:
        for block in self._document.blocks:
            whole = True
            try:
                found = self._built(block.text, block.line)
            except RulebookError as error:
                found, whole = self._salvaged(block, error)
            tables = [table for table in found if isinstance(table, d.Table)]
            filled = self._filled(tables, block) if whole else {}
            if not whole or len(filled) < len(tables):
                self._excuse_cells()
                self._diagnostics.excuse(table.name for table in tables if table not in filled)
            for declaration in found:
                yield from filled.get(declaration, ()) if isinstance(declaration, d.Table) else (declaration,)

    def _built(self, text: str, line: int) -> list[d.Declaration]:
        snippet = Snippet(text, self._document.file, line, self._document.lines)
        builder, spellings = ComponentBuilder(snippet, self._limits), self._model.spellings
        found = list(builder.build(parse(snippet)))
        self._model.numbers += builder.numbers
        for key, spelling in builder.spellings.items():
            spellings[key] = spellings.get(key) or spelling
        return found

    def _filled(self, tables: list[d.Table], block: Passage) -> dict[d.Table, tuple[d.Table, ...]]:
        filled = {}
        with self._diagnostics.noting(of_names=False):
            for table, grid in zip(tables, self._tables.grids_for(tables, block), strict=True):
                with self._diagnostics.noting(of_names=False):
                    filled[table] = self._tables.filled(table, grid)
        return filled

    def _salvaged(self, block: Passage, error: RulebookError) -> tuple[list[d.Declaration], bool]:
        """The declarations that can be read, and whether every table is surely among them."""
        found, unread = [], []
        for offset, text in _split(block.text):
            try:
                found += self._built(text, block.line + offset)
            except RulebookError as own:
                self._diagnostics.note(own, of_names=False)
                unread.append(text)
        if not unread:  # the mistake lies between declarations
            self._diagnostics.note(error, of_names=False)
        self._diagnostics.excuse(name for text in unread for name in _perhaps_declared(text))
        return found, not any(re.search(r"(?im)^\s*(ta|ch)\w+ +\w", text) for text in unread)

    def _excuse_cells(self) -> None:
        """A table that was not read would have made outcomes of its cells."""
        if not self._cells_excused:
            self._cells_excused = True
            cells = {cell for grid in self._document.grids for row in grid.rows for cell in row.cells}
            self._diagnostics.excuse(part for cell in cells for part in re.split("[,;]", plain_cell(cell)))


def _margin(text: str) -> str:
    first = re.search(r"(?m)^([ \t]*)[^\s#]", text)
    return first[1] if first else ""


def _split(text: str) -> Iterator[tuple[int, str]]:
    """Each declaration's text, with how many lines come before it."""
    lines, margin = text.split("\n"), _margin(text)
    starts = [
        at
        for at, line in enumerate(lines)
        if at and line.startswith(margin) and _OPENING.match(line, len(margin))
    ]
    for start, stop in pairwise([0, *starts, len(lines)]):
        yield start, "\n".join(lines[start:stop])


def _perhaps_declared(text: str) -> list[str]:
    words: list[str] = re.findall(r"\w+", text)
    if words and words[0].lower() in _LISTS_NAMES:
        return words
    heads = re.findall(rf"(?m)^{_margin(text)}(\S+?)\b\S*(?: +(\w+))?", text)
    # A declaration that is indented by mistake is still meant as one.
    heads += re.findall(rf"(?im)^[ \t]*({'|'.join(DECLARATIONS)}) +(\w+)", text)
    return [word for groups in (*heads, *_OUTCOME.findall(text)) for word in groups if word]
