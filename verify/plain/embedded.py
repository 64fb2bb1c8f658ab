"""Tables and prose inside raw HTML: `<table>` in converted books, `<div>` around Homebrewery pages."""

from __future__ import annotations

import re
from dataclasses import replace

from odds.language.markdown import Document, Grid, GridRow, read_markdown

_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|pre|textarea)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE
)
_WRAPPER = re.compile(
    r"</?(?:div|p|section|details|summary|center|aside|br|hr|img)\b[^<>\n]*>", re.IGNORECASE
)
_TABLE_TAG = re.compile(r"<(/?)(table|tr|td|th)\b([^<>]*)>", re.IGNORECASE)
_SPANS = re.compile(r"span\s{0,3}=\s{0,3}[\"']?(?:[2-9]|1\d)", re.IGNORECASE)

MERGED = "(merged cells)"


def with_embedded(document: Document) -> Document:
    """The document, with the tables and paragraphs of its HTML blocks among its own."""
    if not document.html:
        return document
    lines = [""] * len(document.lines)
    for block in document.html:
        shown = _HIDDEN.sub(lambda match: "\n" * match[0].count("\n"), block.text.rstrip("\n")).split("\n")
        lines[block.line - 1 : block.line - 1 + len(shown)] = shown
    text = "\n".join(lines)
    inner = read_markdown(_WRAPPER.sub("", _TABLE_TAG.sub(_blank, text)), document.file)
    return replace(
        document,
        grids=sorted([*document.grids, *inner.grids, *_html_tables(text)], key=lambda grid: grid.line),
        headings=sorted([*document.headings, *inner.headings], key=lambda passage: passage.line),
        paragraphs=sorted([*document.paragraphs, *inner.paragraphs], key=lambda passage: passage.line),
    )


def _blank(tag: re.Match[str]) -> str:
    return "\n" * tag[0].count("\n") or "; "


def _html_tables(text: str) -> list[Grid]:
    grids: list[Grid] = []
    rows: list[tuple[int, list[str]]] = []
    line, counted = 1, 0
    cell: re.Match[str] | None = None
    for tag in _TABLE_TAG.finditer(text):
        line, counted = line + text.count("\n", counted, tag.start()), tag.start()
        if cell and rows:
            rows[-1][1].append(_cell(cell, text[cell.end() : tag.start()]))
        closes, name = bool(tag[1]), tag[2].lower()
        cell = tag if name in ("td", "th") and not closes else None
        if name == "tr" and not closes:
            rows.append((line, []))
        elif name == "table":
            if closes and rows:
                grids.append(Grid([GridRow(start, tuple(cells)) for start, cells in rows]))
            rows = []
    return grids


def _cell(tag: re.Match[str], content: str) -> str:
    # Merged cells shift their neighbours, and text set off by blank lines was taken out as Markdown.
    return MERGED if _SPANS.search(tag[3]) or (not content.strip() and "\n\n" in content) else content
