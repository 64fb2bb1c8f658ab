"""CommonMark with tables and MkDocs' admonitions, parsed a block at a time within the limits."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from operator import add, sub
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_block.table import MAX_AUTOCOMPLETED_CELLS, getLine, table
from markdown_it.token import Token

from odds.files import enforce_share
from odds.language.markdown.document import Document
from odds.limits import Limits

_ADMONITION = re.compile(r'(?:!!!|\?\?\?\+?) +\w|===[+!]* +"')
_MARGIN = re.compile(r"^[-+*>.)\d \t]*", re.MULTILINE)
_UNUSED = frozenset(("list_item_open", "paragraph_open"))
_BAR = re.compile(r"\|(?<!\\\|)")
_UNDERLINE = re.compile(r"\n(?<!\n\n)[ \t>]*+[-=]++[ \t]*+$", re.MULTILINE)
_STARTS = {
    "fence": "`~",
    "blockquote": ">",
    "hr": "*-_",
    "list": "*-+0123456789",
    "html_block": "<",
    "heading": "#",
    "admonition": "!?=",
}
_Rule = Callable[[StateBlock, int, int, bool], bool]
_PIECES_SHARE = 1 / 5
_PIECES_A_CHARACTER = 2


def new_parser() -> MarkdownIt:
    """Give it a document's `body`. Raw HTML comes back in `html_block` tokens, and is not safe to show."""
    # Past its own limit on nesting the parser would silently pass over the rest of the file.
    parser = MarkdownIt("commonmark", {"maxNesting": sys.maxsize}).enable("table")
    # Indented code is off because MkDocs indents whole blocks inside its admonitions and tabs.
    parser.disable(["code", "reference"])
    parser.block.ruler.before("lheading", "admonition", _admonition)
    return parser


def each_token(document: Document, limits: Limits, take: Callable[[Token], None]) -> None:
    """Hand over the block tokens of the body in order, but for those that close something. A `row` has `cells`.

    None is kept, so a long file takes little memory.
    """
    stream = _Stream(document, limits, take)
    environment = {"stream": stream, "underlines": bool(_UNDERLINE.search(document.body))}
    state = _State(document.body, _counting_parser(), environment, stream)
    state.md.block.tokenize(state, 0, state.lineMax)
    stream.append(Token("end", "", 0))


def _admonition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """MkDocs' `!!! note` is a paragraph of one line, so that the indented lines under it are read."""
    if not _ADMONITION.match(state.src, state.bMarks[line] + state.tShift[line]):
        return False
    last, state.lineMax = state.lineMax, line + 1
    paragraph(state, line, line + 1, silent)
    state.lineMax = last
    return True


def cells_of(row: str) -> list[str]:
    """The cells of a line of a table."""
    cells = _BAR.split(row.strip())
    return [cell.strip().replace("\\|", "|") for cell in cells[not cells[0] : len(cells) - (not cells[-1])]]


def _table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """The library's tables, with a token for each row in place of three for each cell."""
    if not (is_table := table(state, first, end, True)) or silent:
        return is_table
    rows = {first: cells_of(getLine(state, first))}
    (interrupts,), outer, state.parentType = (
        state.md.block.ruler.getRules("blockquote"),
        state.parentType,
        "table",
    )
    line, width, filled = first + 2, len(rows[first]), 0
    while line < end and state.sCount[line] >= state.blkIndent and (text := getLine(state, line).strip()):
        if text[0] != "|" and interrupts(state, line, end, True):
            break
        cells = cells_of(text)
        if (filled := filled + width - len(cells)) > MAX_AUTOCOMPLETED_CELLS:
            break
        state.env["stream"].add_pieces(width)
        rows[line] = cells[:width] + [""] * (width - len(cells))
        line += 1
    state.push("table", "", 0)
    for number, cells in rows.items():
        token = state.push("row", "", 0)
        token.map, token.meta["cells"] = [number, number + 1], tuple(cells)
    state.line, state.parentType = line, outer
    return True


def _rules_by_first_character(parser: MarkdownIt, chain: str) -> _Rule:
    """One rule in place of a chain of them, which tries only those that can start as the line does."""
    rules = parser.block.ruler.getRules(chain)
    names = dict(zip(parser.block.ruler.getRules(""), parser.block.ruler.get_active_rules(), strict=True))

    @cache
    def fitting(first: str, has_bar: bool, has_underlines: bool) -> list[_Rule]:
        may_fit = {"table": has_bar, "lheading": has_underlines}
        return [
            rule
            for rule in rules
            if first in _STARTS.get(names[rule], first) and may_fit.get(names[rule], True)
        ]

    def tried(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        state.env["stream"].add_pieces(
            1
        )  # nested quotations have the parser go over the same lines many times
        start = state.bMarks[line] + state.tShift[line]
        has_bar = state.src.find("|", start, state.eMarks[line]) >= 0
        for rule in fitting(state.src[start : start + 1], has_bar, state.env["underlines"]):
            if rule(state, line, end, silent):
                return True
        return False

    return tried


@cache
def _counting_parser() -> MarkdownIt:
    parser = new_parser()
    parser.block.ruler.at("table", _table, {"alt": ["paragraph"]})
    chains = {
        chain: [_rules_by_first_character(parser, chain)] for chain in ("", "paragraph", "blockquote", "list")
    }
    parser.block.ruler.getRules = lambda chainName="": chains[chainName]  # type: ignore[method-assign]
    return parser


class _State(StateBlock):
    _unused = Token("", "", 0)

    def __init__(self, body: str, parser: MarkdownIt, env: dict[str, object], tokens: list[Token]) -> None:
        """Marks where each line starts and ends as the library would, but not a character at a time."""
        super().__init__("", parser, env, tokens)
        lines = body.split("\n")
        if not lines[-1].strip(" \t"):
            lines.pop()
        margins = [line[: len(line) - len(line.lstrip(" \t"))] for line in lines] + [""]
        ends = list(map(add, accumulate(map(len, lines)), range(len(lines))))
        self.src, self.lineMax, self.bsCount = body, len(lines), [0] * len(margins)
        self.bMarks, self.eMarks = [*map(sub, ends, map(len, lines)), len(body)], [*ends, len(body)]
        self.tShift = list(map(len, margins))
        self.sCount = [len(margin.expandtabs(4)) for margin in margins] if "\t" in body else self.tShift[:]

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        # Most of the tokens of a book would be these.
        if ttype in _UNUSED or nesting < 0:
            self.level += nesting
            return self._unused
        return super().push(ttype, tag, nesting)


class _Stream(list[Token]):
    """Stops the parser when its work grows faster than the file."""

    def __init__(self, document: Document, limits: Limits, take: Callable[[Token], None]) -> None:
        self._document, self._limits, self._take = document, limits, take
        self._pieces = -_PIECES_A_CHARACTER * len(document.body)
        self._last: Token | None = None
        self._line = 1

    def add_pieces(self, pieces: int) -> None:
        self._pieces += pieces
        if self._pieces > 0:
            what, unit = f"{self._document.file} has", "pieces of markup beyond two for each character"
            enforce_share(self._limits, self._pieces, _PIECES_SHARE, what, unit)

    def append(self, token: Token) -> None:
        # A token is filled in after it is appended, so it is handed over when the next one comes.
        if last := self._last:
            self._line = last.map[0] + 1 if last.map else self._line
            self._take(last)
        self._last = token
        self.add_pieces(1)
        if token.level > self._limits.nesting:
            # Each level takes a character of some line's margin, and a table in the deepest takes four more.
            deepest = max(len(margin[0]) for margin in _MARGIN.finditer(self._document.body)) + 4
            place = self._document.place(self._line)
            self._limits.enforce("nesting", max(token.level, deepest), "this Markdown has", place)
