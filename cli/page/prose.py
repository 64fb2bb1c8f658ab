"""A rulebook's Markdown as HTML that is safe to show, with each finding under the line that it concerns."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token
from markupsafe import Markup

import odds
from cli.page.address import anchor
from odds.language.markdown import Document
from verify.findings import Finding

_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("code")


class Chapter(NamedTuple):
    title: str
    anchor: str
    html: Markup


def chapters(
    book: odds.Rulebook, findings: Sequence[Finding], note: Callable[[Finding], str]
) -> list[Chapter]:
    """`note` gives the HTML of one finding."""
    return [
        Chapter(
            document.headings[0].text if document.headings else posixpath.basename(document.file),
            anchor(book, document.file, 0),
            _Writer(book, document, [f for f in findings if f.place.file == document.file], note).html(),
        )
        for document in book._model.documents
    ]


def _slug(heading: str) -> str:
    return "about-" + re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _raw(html: str) -> Token:
    return Token("html_block", "", 0, content=html)


class _Writer:
    def __init__(
        self, book: odds.Rulebook, document: Document, findings: list[Finding], note: Callable[[Finding], str]
    ) -> None:
        self._book, self._document, self._note = book, document, note
        self._pending = sorted(findings, key=lambda finding: -finding.place.line)
        self._flagged = {finding.place.line for finding in findings}

    def html(self) -> Markup:
        tokens: list[Token] = []
        opened: list[Token] = []
        parsed = _MARKDOWN.parse(self._document.body)
        for index, token in enumerate(parsed):
            self._make_safe(token)
            if token.type == "heading_open":
                token.attrSet("id", _slug(parsed[index + 1].content))
            opened += [token] * (token.nesting == 1)
            closed = opened.pop() if token.nesting == -1 else None
            tokens += self._with_notes(token, closed)
        tokens.append(_raw(self._notes_to(len(self._document.lines))))
        return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))

    def _with_notes(self, token: Token, closed: Token | None) -> list[Token]:
        if token.type == "fence" and token.map:
            return [_raw(self._block(token.map[0] + 2, token.content))]
        if token.type == "table_open":
            return [_raw('<div class="scroll" tabindex="0">'), token]
        if token.type == "table_close":
            return [token, _raw("</div>")]
        if closed and closed.map and token.type in ("paragraph_close", "heading_close", "tr_close"):
            first, last = closed.map
            if not self._flagged.isdisjoint(range(first + 1, last + 1)):
                closed.attrJoin("class", "flagged")
            if notes := self._notes_to(last):
                return [
                    token,
                    _raw(f'<tr><td colspan="99">{notes}</td></tr>' if token.tag == "tr" else notes),
                ]
        return [token]

    def _notes_to(self, line: int) -> str:
        """The findings up to a line that have not been placed yet."""
        notes = []
        while self._pending and self._pending[-1].place.line <= line:
            notes.append(self._note(self._pending.pop()))
        return "".join(notes)

    def _block(self, first: int, text: str) -> str:
        lines = (
            f'<code id="{anchor(self._book, self._document.file, number)}" data-line="{number}"'
            + ' class="flagged"' * (number in self._flagged)
            + f">{escapeHtml(line)}</code>{self._notes_to(number)}"
            for number, line in enumerate(text.removesuffix("\n").split("\n"), first)
        )
        return '<div class="block">' + "\n".join(lines) + "</div>\n"

    def _make_safe(self, token: Token) -> None:
        """No picture is fetched, a link leads to the web or to this rulebook, and nothing is styled inline."""
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + 1)}"
        elif token.type == "image":
            token.type, token.content, token.children = "text", f"[{token.content or 'picture'}]", None
        elif token.type == "link_open":
            target = self._target(str(token.attrs.pop("href", "")))
            token.attrs |= {"href": target, "rel": "noreferrer"} if target else {}
        elif "style" in token.attrs:
            token.attrSet("class", str(token.attrs.pop("style")).removeprefix("text-align:"))
        for child in token.children or ():
            self._make_safe(child)

    def _target(self, link: str) -> str:
        if _OUTSIDE.match(link):
            return link
        path, _, heading = unquote(link).partition("#")
        file = posixpath.normpath(posixpath.join(posixpath.dirname(self._document.file), path))
        chapter = anchor(self._book, file if path else self._document.file, 0)
        return chapter and f"#{_slug(heading) if heading else chapter}"
