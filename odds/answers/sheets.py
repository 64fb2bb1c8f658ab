"""Character sheets: a TOML file of inputs and readings that serves every question."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, NoReturn

from odds.answers.options import value_of
from odds.errors import InputError, Place, nearest, suggest
from odds.files import enforce_share, read_text, tidied
from odds.language import declarations as d
from odds.language.values import Value, in_words, listed, name_key
from odds.limits import Limits

Values = dict[str, Callable[[], Value]]
"""A value is checked only when called for, so that an option can override one that is out of range."""

_FOR_PEOPLE = ("name", "player", "notes")
_SHARED = ("", "inputs", "readings")
_CHARACTER = "character"
SHEET_SHARE = 1 / 100  # reading TOML takes memory that grows with the square of a key's length
_BARE_NAME = re.compile(r"^([ \t]*+\[?)(\w++(?:[ -]\w++)*+)(?=[ \t]*[=\]])", re.MULTILINE)
"""A rulebook's names may have accents, which TOML takes only in quotes."""
_MOST_MISTAKES = 20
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
    value: object


class Stored(NamedTuple):
    """What a sheet holds for one question."""

    name: str
    own: Values
    """The inputs under the question's name."""
    inputs: Values
    """Those, and the ones that serve every question."""
    readings: Values
    rows: dict[str, dict[Value, Value]]
    """For each input that is held for each row of a table: the rows that the sheet lists, if there are any."""


def quoted_names(text: str) -> str:
    """A sheet as people write it, with quotes round each key and heading that TOML cannot take bare."""
    return _BARE_NAME.sub(lambda name: name[1] + as_key(name[2]), text)


def as_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


class Sheet:
    """Keys stand at the top, or under [character], [inputs] or [readings].

    Those under a question's name are for it alone, and those under the name of an input that is held for each
    row of a table are its rows.
    """

    def __init__(self, path: Path, limits: Limits) -> None:
        self._path = path
        text = tidied(read_text(path, limits))
        enforce_share(limits, len(text), SHEET_SHARE, f"the sheet {path} has", "characters")
        self._lines = text.split("\n")
        self._mistakes: dict[Place, InputError] = {}
        parsed = self._parsed()
        self._entries = list(_flattened(parsed))
        if not self._entries and not self._mistakes and _CHARACTER not in map(name_key, parsed):
            raise InputError(f"the sheet {path} is empty", help=_ONE_A_LINE)

    def _parsed(self) -> dict[str, object]:
        """A line that is not TOML is noted and passed over, so that the mistakes after it are found too."""
        lines = quoted_names("\n".join(self._lines)).split("\n")
        while True:
            try:
                return tomllib.loads("\n".join(lines) + "\n")
            except RecursionError:
                raise InputError(f"{self._path} is nested too deeply to be a character sheet") from None
            except ValueError as error:
                cause, _, where = str(error).partition(" (at ")
            line = re.match(r"line (\d+)", where)
            place = self._place(min(int(line[1]), len(lines)) if line else len(lines))
            help = next((help for slip, help in _SLIPS.items() if re.search(slip, place.source)), _ONE_A_LINE)
            if cause.startswith(("Cannot overwrite", "Cannot declare")):
                self._mistakes.setdefault(place, InputError("this is given twice", place, "take one out"))
            else:
                self._mistakes.setdefault(place, InputError(f"this is not TOML: {cause}", place, help))
            # Without its heading, each key that follows would seem to be in the wrong place.
            hopeless = lines[place.line - 1].lstrip().startswith("[") or not lines[place.line - 1]
            if hopeless or len(self._mistakes) >= _MOST_MISTAKES:
                raise self._together()
            lines[place.line - 1] = ""

    def _together(self) -> InputError:
        first, *others = (self._mistakes[place] for place in sorted(self._mistakes)[:_MOST_MISTAKES])
        unfinished = len(self._mistakes) >= _MOST_MISTAKES
        return InputError(first.message, first.place, first.help, tuple(others), unfinished)

    def _place(self, line: int) -> Place:
        source = self._lines[min(line, len(self._lines)) - 1]
        return Place(
            str(self._path), line, len(source) - len(source.lstrip()) + 1, len(source.strip()), source
        )

    def _note(self, entry: _Entry, message: str, help: str | None) -> None:
        """A mistake at the entry's line, or failing that at the first line that mentions its key."""
        if len(self._mistakes) >= _MOST_MISTAKES:
            return
        heading, exact, near = "", None, None
        for number, line in enumerate(self._lines, 1):
            key = name_key(re.split("[=#]", line)[0].strip(" \t[]\"'"))
            heading = key if line.lstrip().startswith("[") else heading
            exact = number if (heading, key) == entry[:2] else exact
            near = near or (number if entry.key in name_key(line) else None)
        place = self._place(exact or near or 1)
        self._mistakes.setdefault(place, InputError(message, place, help))

    def values_for(
        self,
        model: d.Model,
        question: d.Question,
        others: Iterable[d.Model],
        overridden: Collection[str] = (),
    ) -> Stored:
        """Every key must be known to this rulebook or to `others`."""
        self._check_keys(chain([model], others))
        character = () if _CHARACTER in model.questions else (_CHARACTER,)

        def fail() -> NoReturn:
            self._check_values(model, overridden)
            raise self._together() from None

        def value(declared: d.Input, entry: _Entry) -> Value:
            try:
                return value_of(declared, entry.value)
            except InputError as error:
                self._note(entry, error.message, error.help)
                fail()

        def values(inputs: Iterable[d.Input], chosen: dict[str, _Entry]) -> Values:
            return {
                declared.name: partial(value, declared, chosen[declared.name])
                for declared in inputs
                if declared.name in chosen
            }

        def under(own: str, other: str) -> dict[str, _Entry]:
            return self._under(other) | self._under("", own, *character) | self._under(question.name)

        stored = Stored(
            self._path.name,
            values(inputs_behind(question), self._under(question.name)),
            values(inputs_behind(question), under("inputs", "readings")),
            values(model.settings.values(), under("readings", "inputs")),
            {name: rows for name, declared in model.per_row.items() if (rows := self._rows(declared))},
        )
        if self._mistakes:
            fail()
        return stored

    def _rows(self, declared: d.PerRow) -> dict[Value, Value]:
        keys, rows = row_names(declared), {}
        for name, entry in self._under(declared.name).items():
            try:
                if name in keys:
                    rows[keys[name]] = value_of(replace(declared.cell, name=name), entry.value)
            except InputError as error:
                self._note(entry, error.message, error.help)
        return rows

    def _under(self, *headings: str) -> dict[str, _Entry]:
        found: dict[str, _Entry] = {}
        for entry in self._entries:
            first = found.setdefault(entry.key, entry) if entry.heading in headings else entry
            if first is not entry and first.value != entry.value:
                self._note(entry, f"`{entry.key}` is given twice, with different values", "take one out")
        return found

    def _check_values(self, model: d.Model, overridden: Collection[str]) -> None:
        """Notes each value that no question which would read it can take."""
        behind = {name: inputs_behind(question) for name, question in model.questions.items()}
        for entry in self._entries:
            if entry.heading in model.per_row or entry.key in overridden:
                continue
            inputs = behind.get(entry.heading) or chain.from_iterable(behind.values())
            errors = [
                _refusal(declared, entry.value)
                for declared in (*inputs, *model.settings.values())
                if declared.name == entry.key
            ]
            if errors and all(errors) and (error := errors[0]):
                self._note(entry, error.message, error.help)

    def _check_keys(self, books: Iterable[d.Model]) -> None:
        """A further rulebook is loaded only while some key is still unknown."""
        anywhere = set(_FOR_PEOPLE)
        known = dict.fromkeys(_SHARED, anywhere)
        lists: dict[str, d.PerRow] = {}
        strays = self._entries
        for book in books:
            anywhere.update(book.settings)
            for name, question in book.questions.items():
                keys = {
                    *book.settings,
                    *(declared.name for declared in inputs_behind(question)),
                    *_FOR_PEOPLE,
                }
                known.setdefault(name, set()).update(keys)
                anywhere.update(keys)
            known.setdefault(_CHARACTER, anywhere)
            lists |= book.per_row
            known |= {name: set(row_names(rows)) for name, rows in book.per_row.items()}
            if not (strays := [entry for entry in strays if entry.key not in known.get(entry.heading, ())]):
                return
        for stray in islice(strays, 10 * _MOST_MISTAKES):
            if stray.heading in known:
                self._note(stray, *_misplaced(stray, known, lists))
            else:
                usual = ", ".join(f"[{name}]" for name in (_CHARACTER, *lists, "inputs", "readings"))
                message = f"[{stray.heading}] is not {usual} or a question"
                self._note(
                    stray._replace(key=stray.heading), message, suggest(stray.heading, filter(None, known))
                )


def _refusal(declared: d.Input, value: object) -> InputError | None:
    try:
        value_of(declared, value)
    except InputError as error:
        return error
    return None


def _misplaced(
    stray: _Entry, known: dict[str, set[str]], lists: dict[str, d.PerRow]
) -> tuple[str, str | None]:
    """The message and the help for a key that its heading does not take."""
    heading, key, _ = stray
    if key in lists:
        word = lists[key].word
        how = f"write [{key}] on a line of its own, and under it one `{word} = value` on each line"
        return f"`{key}` has a value for each {word}", how
    if homes := [f"[{name}]" for name in lists if key in known[name]]:
        return (
            f"`{key}` belongs under {listed(homes, 'or')}",
            "move it below that heading, or add the heading above it",
        )
    if key in known[""]:
        whose = f"has one line for each {lists[heading].word}" if heading in lists else "does not take it"
        return (
            f"`{key}` is under [{heading}], which {whose}",
            f"it belongs under [{_CHARACTER}], or above every heading",
        )
    if heading in lists:
        return f"there is no {lists[heading].word} named `{key}`", suggest(key, known[heading])
    help = suggest(key, known[heading])
    for name in () if nearest(key, known[heading]) else lists:
        if meant := nearest(key, known[name]):
            help = f"did you mean `{meant}`, under [{name}]?"
    return f"no question knows `{key}`" if known[heading] is known[
        ""
    ] else f"`{heading}` does not know `{key}`", help


def inputs_behind(question: d.Question) -> list[d.Input]:
    """A question's inputs, and then those that they can be worked out from."""
    needs = {
        declared.name: replace(declared, optional=False)
        for aside in question.asides
        for declared in aside.needs
    }
    for parameter in question.parameters:
        needs.pop(parameter.name, None)
    return [*question.parameters, *needs.values()]


def row_names(declared: d.PerRow) -> dict[str, Value]:
    """Each row's key, by its name on a sheet."""
    return {name_key(in_words(key)): key for key in declared.rows.options}


def _flattened(table: dict[str, object], heading: str = "") -> Iterator[_Entry]:
    for key, value in table.items():
        if isinstance(value, dict) and not heading:
            yield from _flattened(value, name_key(key))
        else:
            yield _Entry(heading, name_key(key), value)
