"""A Markdown file taken apart into `odds` blocks, tables, headings and prose, each with its line."""

from __future__ import annotations

import re
import sys
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token

from odds.errors import Place, RulebookError, nearest
from odds.files import enforce_share, tidied
from odds.language.builtins import DECLARATIONS
from odds.limits import Limits

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[\w#].*\n(?:.*\n)*?)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_TAG = r"[ \t]*\{?[ \t]*\.?odds(?![\w-])"
_ODDS_TAG = re.compile(_TAG, re.IGNORECASE)
_OPENING = re.compile(rf"^[ \t>]*(`{{3,}}|~{{3,}}){_TAG}[^`\n]*$", re.IGNORECASE | re.MULTILINE)
_DECLARATION = re.compile(rf"^ *(?:{'|'.join(DECLARATIONS)}) ", re.IGNORECASE | re.MULTILINE)
_ADMONITION = re.compile(r'(?:!!!|\?\?\?\+?) +\w|===[+!]* +"')
_TOKEN_SHARE = 1 / 5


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
    misfenced: list[RulebookError] = field(default_factory=list)
    """Rules that a slip in the Markdown would leave out, or run on into the prose."""

    def place(self, line: int, text: str = "") -> Place:
        """Where `text` first stands on a line, or the whole line."""
        source = self.lines[line - 1]
        if not text or text not in source:
            text = source.strip()
        return Place(self.file, line, source.find(text) + 1, max(1, len(text)), source)

    def heading_above(self, line: int) -> Passage | None:
        above = bisect_right(self.headings, line, key=lambda heading: heading.line)
        return self.headings[above - 1] if above else None


def _admonition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """MkDocs' `!!! note` is a paragraph of one line, so that the indented lines under it are read."""
    if not _ADMONITION.match(state.src, state.bMarks[line] + state.tShift[line]):
        return False
    last, state.lineMax = state.lineMax, line + 1
    paragraph(state, line, line + 1, silent)
    state.lineMax = last
    return True


def _looked_at(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Matches nothing, but counts: nested quotations have the parser go over the same lines many times."""
    state.env["tokens"].count_one()
    return False


@cache
def _reader() -> MarkdownIt:
    # Past its own limit on nesting the parser would silently pass over the rest of the file.
    reader = MarkdownIt("commonmark", {"maxNesting": sys.maxsize}).enable("table")
    # Indented code is off because MkDocs indents whole blocks inside its admonitions and tabs.
    reader.disable(["code", "reference"])
    reader.block.ruler.before("lheading", "admonition", _admonition)
    reader.block.ruler.before("table", "looked_at", _looked_at, {"alt": ["paragraph", "blockquote"]})
    return reader


class _Tokens(list[Token]):
    """Stops the parser before a file of tiny cells or deep lists takes all the memory or time."""

    def __init__(self, document: Document, limits: Limits) -> None:
        self._document, self._limits = document, limits
        self._pieces = 0

    def count_one(self) -> None:
        self._pieces += 1
        enforce_share(
            self._limits, self._pieces, _TOKEN_SHARE, f"{self._document.file} has", "pieces of markup"
        )

    def append(self, token: Token) -> None:
        self.count_one()
        if token.level > self._limits.nesting:
            line = next(one.map[0] for one in reversed(self) if one.map) + 1
            self._limits.enforce("nesting", token.level, "this Markdown has", self._document.place(line))
        super().append(token)


def read_markdown(text: str, file: str, limits: Limits | None = None) -> Document:
    text = tidied(text)
    body = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    document = Document(file, text.split("\n"), body)
    tokens = _Tokens(document, limits or Limits())
    _reader().block.parse(body, _reader(), {"tokens": tokens}, tokens)
    cells: list[str] = []
    line, inside = 1, ""
    for token in tokens:
        line = token.map[0] + 1 if token.map else line
        if token.content and (slip := _slip(token)):
            document.misfenced.append(RulebookError(slip[1], document.place(line + slip[0]), slip[2]))
        if token.type == "fence" and _ODDS_TAG.match(token.info):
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


def _slip(token: Token) -> tuple[int, str, str] | None:
    """What is wrong with the fences in or round a token: lines from its start, a message and help."""
    inner = _OPENING.search(token.content)
    if token.type != "fence":
        if not inner or token.content.lstrip().startswith("<!--"):
            return None
        below = token.content.count("\n", 0, inner.start())
        return below, "this block is part of the text or HTML above it", "put an empty line before it"
    assert token.map
    is_odds, tag = _ODDS_TAG.match(token.info), token.info.strip().partition(" ")[0].lower()
    runs_out = token.map[1] - token.map[0] - 1 == len(token.content.removesuffix("\n").split("\n"))
    if (is_odds and (runs_out or inner)) or (inner and inner[1] == token.markup):
        return 0, "this block is never closed", f"end it with a line that holds only {token.markup}"
    if inner and tag.startswith("ad-"):
        return 0, "an `odds` block inside this one is not read", "use a callout, or move the block out"
    if not is_odds and _DECLARATION.search(token.content) and nearest(tag, ["odds"]):
        return 0, f"a block marked `{tag}` is not read", "did you mean `odds`?"
    return None
