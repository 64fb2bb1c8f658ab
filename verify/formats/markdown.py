"""A document as Markdown, to keep in a repository or to post on a pull request."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from verify.formats.document import Card, Document, Item, Section, line_of, one_line
from verify.formats.outline import outline
from verify.formats.view import View

# Besides CommonMark's own marks: GitHub's tables, maths, mentions and bare links, and Homebrewery's braces.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_BARE_BAR = re.compile(r"(?<!\\)\|")
_CODE_SPAN = re.compile(r"`([^`]+)`")


def render(view: View) -> str:
    return written(outline(view))


def written(document: Document, level: int = 1) -> str:
    """`level` is that of its title."""
    blocks = [f"{'#' * level} {document.title}", *document.summary]
    blocks += [
        block for section in document.sections if section for block in _section(section, level + 1) if block
    ]
    return "\n\n".join(blocks) + "\n"


def _section(section: Section, level: int) -> Iterator[str]:
    yield f"{'#' * level} {_text(section.title)}" if section.title else ""
    yield "\n".join(map(_item, section.items))
    if section.rows:
        yield "\n".join(
            [_row(section.columns), "|" + "---|" * len(section.columns), *map(_row, section.rows)]
        )
    for card in section.cards:
        yield from _card(card, level + 1)
    yield _text(section.remark)


def _item(item: Item) -> str:
    """Without a label, the text starts a line, so it must not look like a list or a rule."""
    text = _text(item.text)
    words = [_code(item.label), text] if item.label else [re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", text)]
    words += ["\\*"] if item.starred else []
    words += [f"({_code(line_of(item.place))})"] if item.place else []
    return "- " + "; ".join([" ".join(words), *map(_text, item.notes)])


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(_BARE_BAR.sub(r"\\|", _text(cell)) for cell in cells) + " |"


def _card(card: Card, level: int) -> Iterator[str]:
    yield f"{'#' * level} {_code(card.check)} {_text(card.subject)}"
    yield f"**{card.severity.title()}** at {_code(line_of(card.place))}: {_text(card.message)}"
    if card.place.source:
        quoted = card.place.quoted().partition("\n")[2]
        fence = _ticks(quoted, 3)
        yield f"{fence}text\n{quoted}\n{fence}"
    yield "\n".join(
        f"- {label.capitalize()}: {_code(text) if label == 'command' else _text(text)}"
        for label, text in card.fields
    )


def _text(text: str) -> str:
    """Text that renders as itself, except that `names` in a message stay code. It must not start a line."""
    parts = _CODE_SPAN.split(one_line(text))
    # Two spans that touch would read as one with a longer fence.
    return "".join(
        _code(part) if n % 2 else _MARKUP.sub(r"\\\g<0>", part) or (" " if 0 < n < len(parts) - 1 else "")
        for n, part in enumerate(parts)
    )


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    text = one_line(text) or " "
    ticks, pad = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"
