"""What stands inside HTML and other wrappers: `<table>`s, and Markdown in a `<div>` or an admonition's fence."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from html.parser import HTMLParser
from itertools import accumulate
from typing import NamedTuple

from odds.language.markdown.document import Document, Grid, GridRow, Passage
from odds.language.markdown.reading import read_markdown
from odds.limits import Limits

_HIDDEN = ("script", "style", "pre", "textarea")
_WRAPPERS = ("div", "p", "section", "details", "summary", "center", "aside", "br", "hr", "img")
_CELLS = ("td", "th")
_OF_TABLES = ("table", "thead", "tbody", "tfoot", "tr", *_CELLS)
_WIDEST = 128


class _Tag(NamedTuple):
    name: str
    closes: bool
    line: int
    attributes: dict[str, str | None]

    def size(self, attribute: str) -> int:
        value = (self.attributes.get(attribute) or "").strip()[:4]
        return max(1, int(value)) if value.isdecimal() else 1


_Split = Callable[[Passage], list[tuple[_Tag | None, str]]]


class _Splitter(HTMLParser):
    """Cuts a passage at the tags of tables and wrappers. The text between is kept as written, entities and all."""

    def __init__(self, passage: Passage) -> None:
        super().__init__(convert_charrefs=True)
        self._text, self._line = passage.text.rstrip("\n"), passage.line
        self._starts = [0, *accumulate(len(line) + 1 for line in self._text.split("\n"))]
        self._done, self._hidden_by = 0, ""
        self.pieces: list[tuple[_Tag | None, str]] = []
        """Each such tag with its own text, and each run of text with None. Hidden text leaves only its line ends."""
        self.feed(self._text)
        self._cut(len(self._text))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HIDDEN and not self._hidden_by:
            self._cut(self._at())
            self._hidden_by = tag
        elif tag in _OF_TABLES or tag in _WRAPPERS:
            self._take(tag, False, attrs, self._at() + len(self.get_starttag_text() or ""))

    handle_startendtag = handle_starttag

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_by:
            self._cut(self._text.find(">", self._at()) + 1)
            self._hidden_by = ""
        elif tag in _OF_TABLES or tag in _WRAPPERS:
            self._take(tag, True, [], self._text.find(">", self._at()) + 1)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """As a browser reads `<![...>`. The library's own fails on a section that it does not know."""
        return self.parse_bogus_comment(i, report)

    def _at(self) -> int:
        line, column = self.getpos()
        return self._starts[line - 1] + column

    def _cut(self, end: int) -> None:
        text, self._done = self._text[self._done : end], end
        self.pieces.append((None, _line_ends(text) if self._hidden_by else text))

    def _take(self, name: str, closes: bool, attributes: list[tuple[str, str | None]], end: int) -> None:
        if not self._hidden_by:
            self._cut(self._at())
            tag = _Tag(name, closes, self._line + self.getpos()[0] - 1, dict(attributes))
            self.pieces.append((tag, self._text[self._done : end]))
            self._done = end


def _split(passage: Passage) -> list[tuple[_Tag | None, str]]:
    return _Splitter(passage).pieces if "<" in passage.text else [(None, passage.text.rstrip("\n"))]


def _pieces(passages: Iterable[Passage], split: _Split = _split) -> Iterator[tuple[_Tag | None, str]]:
    """The passages on their own lines, with all other lines empty. A tag left open spoils only its own passage."""
    line = 1
    for passage in sorted(passages, key=lambda passage: passage.line):
        yield None, "\n" * (passage.line - line)
        yield from split(passage)
        line = passage.last_line


def _line_ends(text: str) -> str:
    return "\n" * text.count("\n")


def html_tables(document: Document, split: _Split = _split) -> list[Grid]:
    """The `<table>`s of a document, in order. A cell's text is as written, and may hold Markdown or HTML."""
    if not any("<table" in block.text.lower() for block in document.html):
        return []
    in_html = {line for block in document.html for line in range(block.line, block.last_line + 1)}
    grids: list[Grid] = []
    tables: list[_Table] = []
    # Text that is set off by blank lines inside a cell was taken for a paragraph.
    for tag, text in _pieces((*document.paragraphs, *document.html), split):
        if not tag or tag.name in _WRAPPERS:
            if tables and tables[-1].cell:
                tables[-1].content.append(text)
            continue
        if tables:
            tables[-1].end_cell()
        if tag.name == "table" and not tag.closes and tag.line in in_html:
            tables.append(_Table(tag.line))
        elif tag.name == "table" and tag.closes and tables:
            grids.append(tables.pop().grid(tag.line))
        elif tag.name == "tr" and tables and not tag.closes:
            tables[-1].rows.append((tag.line, [], []))
        elif tag.name in _CELLS and tables and not tag.closes:
            tables[-1].cell = tag
    for table in tables:  # a browser closes what is left open
        table.end_cell()
        grids.append(table.grid(max([table.line, *(line for _, _, lines in table.rows for line in lines)])))
    return sorted((grid for grid in grids if grid.rows), key=lambda grid: grid.line)


def _embedded_markdown(document: Document, tables: Sequence[Grid], split: _Split) -> str:
    """What its HTML blocks hold apart from its `html_tables`, each part on its own line."""
    parts, in_cell = [], False
    for tag, text in _pieces(document.html, split):
        if tag and tables and tag.name in _OF_TABLES:
            in_cell = tag.name in _CELLS and not tag.closes
        is_dropped = in_cell or (tag and (tables or tag.name in _WRAPPERS))
        parts.append(_line_ends(text) if is_dropped else text)
    return "".join(parts)


def with_embedded(document: Document, limits: Limits) -> Document:
    """The document, with the tables and paragraphs of its HTML blocks and admonitions among its own."""
    if not (document.html or document.admonitions):
        return document
    split = cache(_split)
    tables = html_tables(document, split)
    in_cells = {line for grid in tables for row in grid.rows for line in row.lines}
    texts = (
        _embedded_markdown(document, tables, split),
        "".join(text for _, text in _pieces(document.admonitions)),
    )
    parts = [
        replace(document, paragraphs=[part for part in document.paragraphs if part.line not in in_cells]),
        *(read_markdown(text, document.file, limits) for text in texts if text.strip()),
    ]

    def line(part: Passage | Grid) -> int:
        return part.line

    return replace(
        document,
        grids=sorted([*(grid for part in parts for grid in part.grids), *tables], key=line),
        headings=sorted((heading for part in parts for heading in part.headings), key=line),
        paragraphs=sorted((paragraph for part in parts for paragraph in part.paragraphs), key=line),
        statblocks=sorted((block for part in parts for block in part.statblocks), key=line),
    )


@dataclass(slots=True)
class _Table:
    line: int
    rows: list[tuple[int, list[str], list[int]]] = field(default_factory=list)
    """Each row's line, its cells, and their lines."""
    cell: _Tag | None = None
    content: list[str] = field(default_factory=list)
    """The text of the open cell so far."""
    _covered: dict[int, int] = field(default_factory=dict)
    """For a column, how many of the table's rows lie above the end of its last merged cell."""

    def end_cell(self) -> None:
        if not self.cell:
            return
        tag, content = self.cell, "".join(self.content)
        self.cell, self.content = None, []
        if not self.rows:
            self.rows.append((tag.line, [], []))
        _, cells, lines = self.rows[-1]
        while self._covered.get(len(cells), 0) >= len(self.rows):
            cells.append("")
        first = len(cells)
        cells += [content.strip(), *[""] * (min(tag.size("colspan"), _WIDEST - first) - 1)]
        line = tag.line + content.count("\n", 0, len(content) - len(content.lstrip()))
        lines += [line] * (len(cells) - len(lines))
        if tag.size("rowspan") > 1:
            merged = range(first, min(len(cells), _WIDEST))
            self._covered |= dict.fromkeys(merged, len(self.rows) + tag.size("rowspan") - 1)

    def grid(self, last: int) -> Grid:
        rows = [GridRow(line, tuple(cells), tuple(lines)) for line, cells, lines in self.rows if cells]
        return Grid(rows, range(self.line, last + 1))
