"""A document for a terminal."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator

from click import style

from verify.formats.document import Card, Document, Item, Section, line_of, one_line
from verify.formats.outline import outline
from verify.formats.view import View

Paint = Callable[..., str]
_WIDTH = 80
_COLUMN = 19
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
# CI runners obey `::name` at the start of a line, however indented, and `##[name]` anywhere in it.
_RUNNER_COMMAND = re.compile(r"^( *:)(?=:)|(#)(?=#(?:vso)?\[)", re.MULTILINE)


def render(view: View) -> str:
    return written(outline(view, terminal=True), view.colour)


def written(document: Document, colour: bool = False) -> str:
    def paint(text: str, tint: str | None = None) -> str:
        return style(text, fg=tint, bold=True) if colour else text

    blocks = [block for section in document.sections if section for block in _section(section, paint)]
    blocks.append(list(map(paint, document.summary)))
    return inert("\n\n".join(map("\n".join, blocks))) + "\n"


def inert(text: str) -> str:
    """Text that is safe in the log of a CI job."""
    return _RUNNER_COMMAND.sub(r"\g<0> ", text)


def _wrap(text: str, first: str = "  ", rest: str = "      ") -> list[str]:
    return textwrap.wrap(
        one_line(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _section(section: Section, paint: Paint) -> list[list[str]]:
    """Its blocks of lines."""
    lines = list(map(paint, _wrap(section.title, "", "")))
    for item in section.items:
        lines += [_clipped(item)] if section.one_line_each else _item(item)
    lines += [*_table(section), *_wrap(section.remark)]
    first, *others = [_card(card, paint) for card in section.cards] or [[]]
    return [lines + first, *others]


def _item(item: Item) -> list[str]:
    text = f"{item.label}: {item.text}" if item.label else item.text
    lines = _wrap(f"{text} ({line_of(item.place)})" if item.place else text)
    return lines + [line for note in item.notes for line in _wrap(note, " " * 6, " " * 8)]


def _clipped(item: Item) -> str:
    """The label is never cut; the text gets what room is left."""
    lead, tail = f"{'*' if item.starred else ' '} {one_line(item.label)}", f": {one_line(item.text)}"
    room = _WIDTH - len(lead)
    if len(tail) <= room:
        return lead + tail
    words = tail[:room].rpartition(" ")[0]
    return (
        lead + (words if len(words) > room // 2 else tail[: room - 1].rstrip()) + "…" if room >= 16 else lead
    )


def _table(section: Section) -> Iterator[str]:
    """The last column wraps."""
    rows = [list(map(one_line, row)) for row in (section.columns, *section.rows) if row]
    widths = [min(_COLUMN, max(map(len, column))) for column in zip(*rows, strict=True)][:-1]
    margin = sum(widths) + len(widths) + 2
    for *cells, last in rows:
        lead = " ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
        yield from _wrap(last, f"  {lead.rstrip()} ".ljust(margin), " " * margin)


def _card(card: Card, paint: Paint) -> list[str]:
    code, tint, place = f"{card.severity}[{card.check}]", _COLOURS[card.severity], card.place
    lines = _wrap(
        f"{code} {card.subject}: {card.message}" if card.subject else f"{code} {card.message}", "", "    "
    )
    lines[0] = paint(code, tint) + lines[0].removeprefix(code)
    gutter, also = " " * len(str(place.line)), "".join(f", and line {line}" for line in card.also)
    lines.append(f"{gutter}{paint('-->', 'blue')} {one_line(place)}{also}")
    if place.source:
        bar, source, carets = place.quoted().split("\n")
        start, end = carets.index("^"), len(carets)
        if card.carets:
            lines += [bar, source, carets[:start] + paint(carets[start:], tint)]
        else:
            lines.append(source[:start] + paint(source[start:end], tint) + source[end:])
    for label, text in card.fields:
        lead = f"{gutter} = {label}: "
        lines += [lead + text] if label == "command" else _wrap(text, lead, f"{gutter}     ")
    return lines
