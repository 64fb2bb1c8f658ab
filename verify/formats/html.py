"""A document as one HTML file, which runs no script and loads nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files

from odds.errors import Place, printable
from verify.formats.document import Card, Document, Item, Section, line_of, one_line
from verify.formats.outline import outline
from verify.formats.view import View

_CONTEXT = 120
_HEAD = """\
<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""


def render(view: View) -> str:
    return written(outline(view))


def written(document: Document) -> str:
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    body = [_tag("h1", _text(document.title)), *(_tag("p", _text(line)) for line in document.summary)]
    body += [line for section in document.sections if section for line in _section(section)]
    lines = [
        _HEAD,
        _tag("title", _text(document.title)),
        _tag("style", style),
        "<main>",
        *body,
        "</main>",
        "</html>",
    ]
    return printable("\n".join(lines) + "\n")


def _tag(name: str, html: str, kind: str = "") -> str:
    return f'<{name} class="{kind}">{html}</{name}>' if kind else f"<{name}>{html}</{name}>"


def _text(text: str) -> str:
    """With the `names` in it set as code."""
    parts = escape(one_line(text)).split("`")
    if len(parts) % 2 == 0:
        return "`".join(parts)
    return "".join(_tag("code", part) if place % 2 else part for place, part in enumerate(parts))


def _section(section: Section) -> Iterator[str]:
    yield "<details>" if section.folded else "<details open>"
    yield _tag("summary", _tag("h2", f"{_text(section.title)} {_tag('span', str(len(section)), 'count')}"))
    if section.items:
        yield _tag("ul", "\n".join(map(_item, section.items)), "brief" if section.one_line_each else "")
    if section.rows:
        yield _tag(
            "table", "\n".join([_row("th", section.columns), *(_row("td", row) for row in section.rows)])
        )
    yield from map(_card, section.cards)
    if section.remark:
        yield _tag("p", _text(section.remark))
    yield "</details>"


def _item(item: Item) -> str:
    parts = [_tag("b", _text(item.label))] if item.label else []
    parts += ["*", _text(item.text)] if item.starred else [_text(item.text)]
    below = [*item.notes, line_of(item.place)] if item.place else item.notes
    return _tag("li", " ".join([*parts, *(_tag("span", _text(note), "place") for note in below)]))


def _row(tag: str, cells: Iterable[str]) -> str:
    return _tag("tr", "".join(_tag(tag, _text(cell)) for cell in cells))


def _card(card: Card) -> str:
    fields = (
        _tag("dt", label.capitalize())
        + _tag("dd", _tag("code", escape(text)) if label == "command" else _text(text))
        for label, text in card.fields
    )
    lines = [
        _tag("h3", f"{_tag('span', _text(f'{card.severity} · {card.check}'), 'tag')} {_text(card.subject)}"),
        _tag("p", _text(card.message)),
        _tag("p", _text(str(card.place)), "place"),
        _tag("pre", _marked(card.place)) if card.place.source else "",
        _tag("dl", "\n".join(fields)),
    ]
    return _tag("article", "\n".join(lines), card.severity)


def _marked(place: Place) -> str:
    start, end = place.column - 1, place.column - 1 + place.width
    before, after = place.source[max(0, start - _CONTEXT) : start], place.source[end : end + _CONTEXT]
    return escape(before) + _tag("mark", escape(place.text[: 3 * _CONTEXT])) + escape(after)
