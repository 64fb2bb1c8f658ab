"""What a report or a comparison says to people, as a small tree. Text, Markdown and HTML each have a writer for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from odds.errors import Place, printable


class Item(NamedTuple):
    """One entry of a list. Here and elsewhere, `names` in backticks are code."""

    text: str
    label: str = ""
    """A place or a name that stands before the text."""
    place: Place | None = None
    """One that stands after it."""
    notes: Sequence[str] = ()
    starred: bool = False


class Card(NamedTuple):
    """One finding in full."""

    severity: str
    check: str
    subject: str
    message: str
    place: Place
    fields: Sequence[tuple[str, str]]
    """Labelled lines. The one labelled `command` is never wrapped."""
    also: Sequence[int] = ()
    """Other lines of the file that the message quotes."""
    carets: bool = True
    """Whether a terminal spends two lines on pointing into the source."""


@dataclass(frozen=True)
class Section:
    """It is left out if it has no cards, items or rows."""

    title: str
    items: Sequence[Item] = ()
    cards: Sequence[Card] = ()
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    remark: str = ""
    """What is said after them."""
    one_line_each: bool = False
    folded: bool = False

    def __len__(self) -> int:
        return len(self.items) + len(self.cards) + len(self.rows)

    def cut(self, most: int, remark: str) -> Section:
        """With at most so many entries. `remark` has a `{}` for the number of those that are left out."""
        if len(self) <= most:
            return self
        kept = replace(self, items=self.items[:most], cards=self.cards[:most], rows=self.rows[:most])
        return replace(kept, remark=remark.format(len(self) - len(kept)))


class Document(NamedTuple):
    title: str
    summary: Sequence[str]
    """A terminal has these lines last, and a page has them first."""
    sections: Sequence[Section]


def one_line(text: object) -> str:
    """Users' text with nothing in it that starts a line or steers a terminal."""
    return printable(" ".join(str(text).split()))


def line_of(place: Place) -> str:
    return f"{place.file}:{place.line}"
