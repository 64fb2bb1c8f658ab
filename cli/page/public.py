"""A chapter without what its readers do not see. The page, a published site and a link are all made from this."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from markdown_it.utils import EnvType

import odds
from cli.page.books import Fixed
from cli.page.markup import parser, tokens_of
from odds.language.markdown import Document, read_markdown
from odds.language.markdown.document import Mark
from odds.marked_figures.marks import is_meant

_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_BAR = re.compile(r"(?<!\\)\|")
_MARGIN = re.compile(r"[ \t>]*")


def public_copy(source: Fixed) -> Fixed:
    """Refused if what is left out would take rules with it, or the notice that some were not read."""
    (book,), files = source.books(), []
    for document in book.documents:
        files.append((document.file, public_text(document, source.limits, book)))
        shown = read_markdown(files[-1][1], document.file, source.limits)
        lost = {*_rules_in(document)} ^ {*_rules_in(shown)}
        if lost:
            place = document.place(min(line for line, _ in lost))
            help = "move them into the open, or into a closed comment"
            raise odds.RulebookError(
                "these rules stand in something that the page does not show", place, help
            )
    return replace(source, files=tuple(files))


def _rules_in(document: Document) -> Iterator[tuple[int, str]]:
    yield from ((block.line, block.text) for block in document.blocks)
    yield from ((unread.error.place.line, "") for unread in document.unread if unread.error.place)


def public_text(document: Document, limits: odds.Limits, book: odds.Rulebook | None = None) -> str:
    """Every line keeps its number. With `book`, the comments that mark its figures stay."""
    lines = document.body.split("\n")
    for mark in document.marks:
        if book and is_meant(book, mark):
            _restore(mark, document, lines)
    marked = list(map(_closed_up, lines, document.lines))
    plain = list(map(_closed_up, document.body.split("\n"), document.lines))
    for index, text in dict(_unseen(plain, limits)).items():
        marked[index] = text
    return "\n".join(marked)


def _restore(mark: Mark, document: Document, lines: list[str]) -> None:
    where, start = slice(mark.place.line - 1, mark.last_line), mark.place.column - 1
    written, blanked = "\n".join(document.lines[where]), "\n".join(lines[where])
    end = start + len("".join(written[start:].partition("-->")[:2]))
    lines[where] = (blanked[:start] + written[start:end] + blanked[end:]).split("\n")


def _closed_up(line: str, written: str) -> str:
    """The spaces that stand for a comment must not indent a line, nor break it."""
    if line == written:
        return line
    indent = min(len(text) - len(text.lstrip()) for text in (line, written))
    return (line[:indent] + line.lstrip()).rstrip()


def _unseen(lines: list[str], limits: odds.Limits) -> Iterator[tuple[int, str]]:
    """Each line that holds something which Markdown drops, by its index, and what is left of it."""
    env: EnvType = {}
    reader = parser(limits.nesting)
    with reader.reset_rules():
        reader.disable("footnote_tail")  # which would take out a footnote that nothing refers to
        tokens = tokens_of("\n".join(lines), limits, env)
    used = {child.meta.get("label") for token in tokens for child in token.children or ()}
    # `[//]: # (a note)` is a link's definition that nothing uses, and a common way to write a comment.
    dropped = [link["map"] for label, link in env.get("references", {}).items() if label not in used]
    dropped += [link["map"] for link in env.get("duplicate_refs", ())]
    columns = 0
    for token in tokens:
        first, last = token.map or (0, 0)
        if token.type == "footnote_reference_open" and token.meta["label"] not in used:
            dropped.append([first, last])
        elif token.type == "html_block":
            kept = _UNSEEN.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(lines[first:last]))
            yield from ((at, text) for at, text in enumerate(kept.split("\n"), first) if text != lines[at])
        elif token.type == "thead_open":
            columns = len(_cell_ends(lines[first]))
        elif token.type == "tr_open" and (ends := _cell_ends(lines[first]))[columns:]:
            yield first, lines[first][: ends[columns - 1] + 1]
    yield from ((index, "") for first, last in dropped for index in range(first, last))


def _cell_ends(row: str) -> list[int]:
    start, end = len(row) - len(_MARGIN.sub("", row, 1)), len(row.rstrip())
    bars = [bar.start() for bar in _BAR.finditer(row, start + 1)]
    return bars if bars[-1:] == [end - 1] else [*bars, end]
