"""Character sheets: a TOML file of inputs and readings that serves every question."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from odds.answers.options import value_of
from odds.errors import InputError, Place, suggest
from odds.files import enforce_share, read_text, tidied
from odds.language import declarations as d
from odds.language.values import name_key
from odds.limits import Limits

Values = dict[str, Callable[[], Any]]
"""A value is checked only when called for, so that an option can override one that is out of range."""

_FOR_PEOPLE = ("name", "player", "notes")
_SHARED = ("", "inputs", "readings")
_SHEET_SHARE = 1 / 100  # reading TOML takes memory that grows with the square of a key's length
_BARE_NAME = re.compile(r"^([ \t]*+\[?)(\w++(?:[ -]\w++)*+)(?=[ \t]*[=\]])", re.MULTILINE)
"""A rulebook's names may have accents, which TOML takes only in quotes."""
_ONE_A_LINE = "write one `name = value` on each line"
_SLIPS = {
    r"[“”„‘’]": 'TOML has no curly quotes: type straight ones, as in "text"',
    r"[−–]": "TOML's minus sign is the plain `-`",
    r"^\s*(```|~~~)": "a sheet is not Markdown: take out the fences",
    r"=\s*(?!(true|false)\b)([^\W\d]|[\d.]+ ?[%/])": 'put words, fractions and percentages in quotes: "yes"',
}


class _Entry(NamedTuple):
    heading: str
    key: str
    value: Any


class Sheet:
    """Keys stand at the top or under [inputs] or [readings]. Those under a question's name are for it alone."""

    def __init__(self, path: Path, limits: Limits) -> None:
        self._path = path
        text = tidied(read_text(path, limits))
        enforce_share(limits, len(text), _SHEET_SHARE, f"the sheet {path} has", "characters")
        self._lines = text.split("\n")
        self._entries = list(_flattened(self._parsed(text)))
        if not self._entries:
            raise InputError(f"the sheet {path} is empty", help=_ONE_A_LINE)

    def _parsed(self, text: str) -> dict[str, Any]:
        try:
            return tomllib.loads(_BARE_NAME.sub(r'\1"\2"', text) + "\n")
        except RecursionError:
            raise InputError(f"{self._path} is nested too deeply to be a character sheet") from None
        except ValueError as error:
            cause, _, where = str(error).partition(" (at ")
            line = re.match(r"line (\d+)", where)
            place = self._place(int(line[1]) if line else len(self._lines))
            if cause.startswith(("Cannot overwrite", "Cannot declare")):
                raise InputError("this is given twice", place, "take one out") from None
            help = next((help for slip, help in _SLIPS.items() if re.search(slip, place.source)), _ONE_A_LINE)
            raise InputError(f"this is not TOML: {cause}", place, help) from None

    def _place(self, line: int) -> Place:
        source = self._lines[min(line, len(self._lines)) - 1]
        return Place(
            str(self._path), line, len(source) - len(source.lstrip()) + 1, len(source.strip()), source
        )

    def _error(self, entry: _Entry, message: str, help: str | None) -> InputError:
        """A complaint at the entry's line, or failing that at the first line that mentions its key."""
        heading, exact, near = "", None, None
        for number, line in enumerate(self._lines, 1):
            key = name_key(re.split("[=#]", line)[0].strip(" \t[]\"'"))
            heading = key if line.lstrip().startswith("[") else heading
            exact = number if (heading, key) == entry[:2] else exact
            near = near or (number if entry.key in name_key(line) else None)
        return InputError(message, self._place(exact or near or 1), help)

    def values_for(
        self, model: d.Model, question: d.Question, others: Iterable[d.Model]
    ) -> tuple[Values, Values]:
        """The inputs and readings for one question. Every key must be known to this rulebook or to `others`."""
        self._check_keys(chain([model], others))

        def values(declared: Iterable[d.Input], own: str, other: str) -> Values:
            chosen = self._under(other) | self._under("", own) | self._under(question.name)
            return {
                one.name: partial(self._value, one, chosen[one.name])
                for one in declared
                if one.name in chosen
            }

        inputs = values(question.parameters, "inputs", "readings")
        return inputs, values(model.settings.values(), "readings", "inputs")

    def _under(self, *headings: str) -> dict[str, _Entry]:
        found: dict[str, _Entry] = {}
        for entry in self._entries:
            first = found.setdefault(entry.key, entry) if entry.heading in headings else entry
            if first is not entry and first.value != entry.value:
                raise self._error(
                    entry, f"`{entry.key}` is given twice, with different values", "take one out"
                )
        return found

    def _value(self, one: d.Input, entry: _Entry) -> Any:
        try:
            return value_of(one, entry.value)
        except InputError as error:
            raise self._error(entry, error.message, error.help) from None

    def _check_keys(self, books: Iterable[d.Model]) -> None:
        """A further rulebook is loaded only while some key is still unknown."""
        anywhere = set(_FOR_PEOPLE)
        known = dict.fromkeys(_SHARED, anywhere)
        for book in books:
            anywhere.update(book.settings)
            for name, question in book.questions.items():
                keys = {*book.settings, *(one.name for one in question.parameters), *_FOR_PEOPLE}
                known.setdefault(name, set()).update(keys)
                anywhere.update(keys)
            stray = next(
                (entry for entry in self._entries if entry.key not in known.get(entry.heading, ())), None
            )
            if stray is None:
                return
        assert stray
        heading, key, _ = stray
        if heading not in known:
            message = f"[{heading}] is not [inputs], [readings] or a question"
            raise self._error(stray._replace(key=heading), message, suggest(heading, filter(None, known)))
        message = f"no question knows `{key}`" if heading in _SHARED else f"`{heading}` does not know `{key}`"
        raise self._error(stray, message, suggest(key, known[heading]))


def _flattened(table: dict[str, Any], heading: str = "") -> Iterator[_Entry]:
    for key, value in table.items():
        if isinstance(value, dict) and not heading:
            yield from _flattened(value, name_key(key))
        else:
            yield _Entry(heading, name_key(key), value)
