"""From text to a `Document`."""

from __future__ import annotations

from itertools import accumulate

from markdown_it.token import Token

from odds.errors import RulebookError
from odds.files import tidied
from odds.language.markdown.document import Document, Grid, GridRow, Passage, Unread
from odds.language.markdown.fences import OPENING, Slip, is_odds, slip_in_fence, slip_in_text
from odds.language.markdown.hidden import (
    Fence,
    comments_in,
    front_matter,
    may_have_comments,
    without_comments,
)
from odds.language.markdown.marks import marks_in
from odds.language.markdown.parser import each_token
from odds.limits import Limits


def read_markdown(text: str, file: str, limits: Limits | None = None) -> Document:
    text, limits = tidied(text), limits or Limits()
    front = front_matter(text)
    document = Document(file, text.split("\n"), "\n" * front.count("\n") + text[len(front) :])
    if may_have_comments(document.body):
        comments = comments_in(document.body, _fences(document, limits))
        document.marks = list(marks_in(document, comments))
        document.body = without_comments(document.body, comments)
    builder = _Builder(document)
    if found := OPENING.search(front):
        below = front.count("\n", 0, found.start())
        builder.note(Slip(below, "this block is part of the front matter", "move it below the closing ---"))
    each_token(document, limits, builder.take)
    return document


def _fences(document: Document, limits: Limits) -> list[Fence]:
    """Found before the comments are, since the marks of a comment mean nothing in a fenced block."""
    if "```" not in document.body and "~~~" not in document.body:
        return []
    starts = [0, *accumulate(len(line) + 1 for line in document.body.split("\n"))]
    fences = []

    def take(token: Token) -> None:
        if token.type == "fence" and token.map:
            fences.append(Fence(starts[token.map[0]], starts[token.map[1]] - 1, is_odds(token.info)))

    each_token(document, limits, take)
    return fences


class _Builder:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._line, self._inside = 1, ""

    def note(self, slip: Slip | None) -> None:
        if slip:
            error = RulebookError(slip.message, self._document.place(self._line + slip.below), slip.help)
            self._document.unread.append(Unread(error, slip.fatal))

    def take(self, token: Token) -> None:
        document, kind = self._document, token.type
        line = self._line = token.map[0] + 1 if token.map else self._line
        if kind == "inline":
            passages = document.headings if self._inside == "heading_open" else document.paragraphs
            passages.append(Passage(line, token.content))
            self.note(slip_in_text(token.content, document.lines[line - 1]))
        elif kind == "row":
            document.grids[-1].rows.append(GridRow(line, token.meta["cells"]))
            for cell in token.meta["cells"] if "odd" in document.lines[line - 1].lower() else ():
                self.note(slip_in_text(cell, ""))
        elif kind == "table":
            document.grids.append(Grid())
        elif kind == "fence":
            self.note(slip_in_fence(token))
            if is_odds(token.info):
                document.blocks.append(Passage(line + 1, token.content))
            elif (tag := token.info.strip().lower()).startswith(("ad-", "statblock")):
                fenced = document.admonitions if tag.startswith("ad-") else document.statblocks
                fenced.append(Passage(line + 1, token.content))
        elif kind == "html_block":
            document.html.append(Passage(line, token.content))
            self.note(slip_in_text(token.content, document.lines[line - 1], is_html=True))
        self._inside = kind
