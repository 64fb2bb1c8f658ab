"""A Markdown file taken apart into `odds` blocks, tables, headings and prose, each with its line."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass, field

from odds.errors import Place, RulebookError


@dataclass(frozen=True, slots=True)
class Passage:
    """A heading, a paragraph or the inside of an `odds` block; `line` is where `text` starts."""

    line: int
    text: str

    @property
    def last_line(self) -> int:
        return self.line + self.text.rstrip("\n").count("\n")


@dataclass(frozen=True, slots=True)
class GridRow:
    line: int
    cells: tuple[str, ...]
    """A merged cell stands in its first row and column. The others that it covers are empty."""
    lines: tuple[int, ...] = ()
    """In HTML, the line of each cell."""

    def line_of(self, cell: int) -> int:
        return self.lines[cell] if cell < len(self.lines) else self.line


@dataclass(slots=True)
class Grid:
    """A table as written. The first row is its heading."""

    rows: list[GridRow] = field(default_factory=list)
    lines: range = range(0)
    """In HTML, the lines from `<table>` to `</table>`."""

    @property
    def line(self) -> int:
        return self.rows[0].line


@dataclass(frozen=True, slots=True)
class Unread:
    """Rules that a slip in the Markdown leaves out, or runs on into the prose. Each fails a verification."""

    error: RulebookError
    fatal: bool
    """Whether the rulebook is refused too. If not, the rest of it still answers questions."""


@dataclass(frozen=True, slots=True)
class Mark:
    """A comment that says which question a `figure` or a `table` in the prose comes from."""

    kind: str
    words: str
    place: Place
    last_line: int
    sure: bool
    """Whether it is spelt as a mark. If not, it is one only if it names a question."""


@dataclass(slots=True)
class Document:
    file: str
    lines: list[str]
    body: str
    """The text with its front matter and comments blanked, so that lines and columns still hold."""
    blocks: list[Passage] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    headings: list[Passage] = field(default_factory=list)
    paragraphs: list[Passage] = field(default_factory=list)
    html: list[Passage] = field(default_factory=list)
    """Blocks of raw HTML."""
    admonitions: list[Passage] = field(default_factory=list)
    """The insides of Obsidian's `ad-` fences, which it shows as Markdown."""
    statblocks: list[Passage] = field(default_factory=list)
    """The insides of its `statblock` fences."""
    unread: list[Unread] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)

    def grid_under(self, mark: Mark) -> Grid | None:
        """The table that follows a mark, with only empty lines between."""
        at = bisect_right(self.grids, mark.last_line, key=lambda grid: grid.line)
        if mark.kind != "table" or at == len(self.grids):
            return None
        between = range(mark.last_line, self.grids[at].line - 1)
        return None if any(self.lines[line].strip(" \t>") for line in between) else self.grids[at]

    def place(self, line: int, text: str = "") -> Place:
        """Where `text` first stands on a line, or the whole line."""
        source = self.lines[line - 1]
        if not text or text not in source:
            text = source.strip()
        return Place(self.file, line, source.find(text) + 1, max(1, len(text)), source)

    def heading_above(self, line: int) -> Passage | None:
        above = bisect_right(self.headings, line, key=lambda heading: heading.line)
        return self.headings[above - 1] if above else None
