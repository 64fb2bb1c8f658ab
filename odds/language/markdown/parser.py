"""CommonMark with tables and MkDocs' admonitions, parsed a block at a time within the limits."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token

from odds.files import enforce_share
from odds.language.markdown.document import Document
from odds.limits import Limits

_ADMONITION = re.compile(r'(?:!!!|\?\?\?\+?) +\w|===[+!]* +"')
_MARGIN = re.compile(r"^[-+*>.)\d \t]*", re.MULTILINE)
_UNUSED = frozenset(("td_open", "th_open", "list_item_open", "thead_open", "tbody_open", "paragraph_open"))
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
    """Hand over the block tokens of the body in order. Of those that close something, only a row's are among them.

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
        state.env["stream"].count_one()  # nested quotations have the parser go over the same lines many times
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
    chains = {
        chain: [_rules_by_first_character(parser, chain)] for chain in ("", "paragraph", "blockquote", "list")
    }
    parser.block.ruler.getRules = lambda chainName="": chains[chainName]  # type: ignore[method-assign]
    return parser


class _State(StateBlock):
    _unused = Token("", "", 0)

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        # Most of the tokens of a book would be these.
        if ttype in _UNUSED or (nesting < 0 and tag != "tr"):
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

    def count_one(self) -> None:
        self._pieces += 1
        if self._pieces > 0:
            what, unit = f"{self._document.file} has", "pieces of markup beyond two for each character"
            enforce_share(self._limits, self._pieces, _PIECES_SHARE, what, unit)

    def append(self, token: Token) -> None:
        # A token is filled in after it is appended, so it is handed over when the next one comes.
        if last := self._last:
            self._line = last.map[0] + 1 if last.map else self._line
            self._take(last)
        self._last = token
        self.count_one()
        if token.level > self._limits.nesting:
            # Each level takes a character of some line's margin, and a table in the deepest takes four more.
            deepest = max(len(margin[0]) for margin in _MARGIN.finditer(self._document.body)) + 4
            place = self._document.place(self._line)
            self._limits.enforce("nesting", max(token.level, deepest), "this Markdown has", place)
