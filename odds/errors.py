"""Every error that the project raises on purpose, and how one is printed."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from odds.answers.results import Answer

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_QUOTED_WIDTH = 110
TYPED = "dice"
"""In place of the name of a file, for a roll that was typed on its own. Its messages cite no line."""
TOO_LARGE = "this is too large or too deeply nested for the memory at hand"


def printable(text: str) -> str:
    """Replace characters that would steer a terminal or reorder a line, so that users' text stays text."""
    return _CONTROLS.sub("\ufffd", text)


@dataclass(frozen=True, order=True, slots=True)
class Place:
    """A stretch of one line in a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int = 1
    width: int = 1
    source: str = field(default="", compare=False, repr=False)
    """The whole line, as written."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    @property
    def text(self) -> str:
        """The stretch itself."""
        return self.source[self.column - 1 : self.column - 1 + self.width]

    def quoted(self) -> str:
        """The line in a numbered gutter, with carets under the stretch."""
        start = max(0, self.column - 40) if len(self.source) > _QUOTED_WIDTH else 0
        shown = printable(self.source[start : start + _QUOTED_WIDTH]).replace("\t", " ").rstrip()
        indent = self.column - 1 - start
        carets = "^" * max(1, min(self.width, len(shown) - indent))
        if self.file == TYPED:
            return f"  | {shown}\n  | {' ' * indent}{carets}"
        gutter = " " * len(str(self.line))
        return f"{gutter} |\n{self.line} | {shown}\n{gutter} | {' ' * indent}{carets}"


class Message(str):
    """Words that cite places. It reads as text, and keeps its `parts`, so that it can follow lines that move."""

    parts: tuple[str | Place, ...]

    def __new__(cls, *parts: str | Place) -> Self:
        flat = tuple(
            piece for part in parts for piece in (part.parts if isinstance(part, Message) else [part])
        )
        words = (
            part if isinstance(part, str) else f"{part.file.rpartition('/')[2]}:{part.line}" for part in flat
        )
        message = super().__new__(cls, "".join(words))
        message.parts = flat
        return message

    def __add__(self, other: str) -> Message:
        return Message(self, other)

    def __radd__(self, other: str) -> Message:
        return Message(other, self)

    def join(self, items: Iterable[str | Place]) -> Message:
        return Message(*[part for item in items for part in (self, item)][1:])


class OddsError(Exception):
    """Bad input of any kind. `str()` gives the whole message: place, cause, caret and help.

    Of several mistakes, the message, place and help are the first one's, and `str()` gives them all.
    """

    def __init__(
        self,
        message: str,
        place: Place | None = None,
        help: str | None = None,
        others: tuple[Self, ...] = (),
        unfinished: bool = False,
    ) -> None:
        super().__init__(message, place, help)
        self.message = message
        self.place = place
        self.help = help
        self._others = others
        self.unfinished = unfinished
        """Whether there were too many mistakes to go on looking."""

    @property
    def mistakes(self) -> tuple[Self, ...]:
        """Each mistake as an error of its own, in the order of the files and lines."""
        return (type(self)(self.message, self.place, self.help), *self._others) if self._others else (self,)

    def __str__(self) -> str:
        lines = [f"{self.place}: {self.message}" if self.place and self.place.file != TYPED else self.message]
        if self.place and self.place.source:
            lines.append(self.place.quoted())
        if self.help:
            lines.append(f"help: {self.help}")
        parts = [printable("\n".join(lines)), *(f"error: {other}" for other in self._others)]
        if self._others or self.unfinished:
            count = f"{len(parts)} mistakes" if self._others else "1 mistake"
            parts.append(
                f"Stopped after {count}; there may be more." if self.unfinished else f"Found {count}."
            )
        return "\n\n".join(parts)


class RulebookError(OddsError):
    """A rulebook or a dice expression cannot be read, or has no answer for the case at hand."""


class InputError(OddsError):
    """A question, input, reading or character sheet is unknown, malformed or out of range."""


class Refused(OddsError):
    """A rule of the game forbids what was asked."""


class OverBudget(OddsError):
    """The work would pass one of the stated limits."""

    limit: str | None = None
    """The name of that limit, if raising it would help."""
    can_estimate = False
    """Whether sampling would spare that work."""
    is_endless = False
    """Whether a state seems to run away, so that no budget would do."""
    partial: Answer | None = None
    """The answer with those of its results that did fit, if any did."""


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    matches = get_close_matches(word[:100], sorted(known), n=1)
    return matches[0] if matches else None


def suggest(word: str, known: Iterable[str]) -> str | None:
    """A line of help for an unknown word: the nearest known one, or all of them when they are few."""
    known = sorted(known)
    if match := nearest(word, known):
        return f"did you mean `{match}`?"
    return f"choose from {', '.join(known)}" if 0 < len(known) <= 12 else None
