"""A Markdown file taken apart into `odds` blocks, tables, headings and prose, each with its line."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cache

from markdown_it import MarkdownIt

from odds.errors import Place

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[\w#].*\n(?:.*\n)*?)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_ODDS_FENCE = re.compile(r"\s*\{?\s*\.?odds(?![\w-])", re.IGNORECASE)
_ODD_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")


@dataclass(frozen=True, slots=True)
class Passage:
    """A heading, a paragraph or the inside of an `odds` block; `line` is where `text` starts."""

    line: int
    text: str


@dataclass(frozen=True, slots=True)
class GridRow:
    line: int
    cells: tuple[str, ...]


@dataclass(slots=True)
class Grid:
    """A Markdown table as written. The first row is its heading."""

    rows: list[GridRow] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.rows[0].line


@dataclass(slots=True)
class Document:
    file: str
    lines: list[str]
    body: str
    """The text with its front matter blanked, so that line numbers still hold."""
    blocks: list[Passage] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    headings: list[Passage] = field(default_factory=list)
    paragraphs: list[Passage] = field(default_factory=list)
    html: list[Passage] = field(default_factory=list)
    """Blocks of raw HTML, comments included."""

    def place(self, line: int, text: str = "") -> Place:
        """Where `text` first stands on a line, or the whole line."""
        source = self.lines[line - 1]
        if not text or text not in source:
            text = source.strip()
        return Place(self.file, line, source.find(text) + 1, max(1, len(text)), source)

    def heading_above(self, line: int) -> Passage | None:
        above = bisect_right(self.headings, line, key=lambda heading: heading.line)
        return self.headings[above - 1] if above else None


@cache
def _reader() -> MarkdownIt:
    # Indented code is off because MkDocs indents whole blocks inside its admonitions and tabs.
    return MarkdownIt("commonmark").enable("table").disable(["code", "inline", "text_join"])


def read_markdown(text: str, file: str) -> Document:
    text = unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))
    text = _INVISIBLE.sub("", _ODD_SPACES.sub(" ", text))
    body = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    document = Document(file, text.split("\n"), body)
    cells: list[str] = []
    line, inside = 1, ""
    for token in _reader().parse(body):
        line = token.map[0] + 1 if token.map else line
        if token.type == "fence" and _ODDS_FENCE.match(token.info):
            document.blocks.append(Passage(line + 1, token.content))
        elif token.type == "html_block":
            document.html.append(Passage(line, token.content))
        elif token.type == "table_open":
            document.grids.append(Grid())
        elif token.type == "tr_close":
            document.grids[-1].rows.append(GridRow(line, tuple(cells)))
            cells = []
        elif token.type == "inline":
            if inside in ("th_open", "td_open"):
                cells.append(token.content)
            else:
                passages = document.headings if inside == "heading_open" else document.paragraphs
                passages.append(Passage(line, token.content))
        inside = token.type
    return document
