"""A question's form, filled in from an address and a sheet, with a message for each value that is wrong."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import odds
from cli.page.address import (
    COMPARE,
    EXPLAIN,
    ONLY,
    READING,
    SHEET,
    STANDING,
    SUBMITTED,
    TOOLS,
    WHOLE,
    question_link,
)
from cli.page.visit import without_folder
from cli.present.context import title_of
from odds.answers.options import named
from odds.errors import nearest
from odds.language.values import in_words, name_key

_LONGEST_LIST = 300
_WORK_FOR_EXTRAS = 2_000_000
_COMPARED = 12
"""Rows in a sweep that the page offers."""
_TRACKING = re.compile(r"utm_.*|.*clid|igsh(id)?|si|ref(_src)?|mc_[ce]id|_g[al]")
"""What other sites add to a link, which is no slip for an input however like one it is."""
_OFF = ("no", "0", "false", "off")
_ORIGINS = {"sheet": "from your sheet", "worked_out": "worked out from your sheet"}


class Choice(NamedTuple):
    value: str
    label: str
    gloss: str = ""


@dataclass(unsafe_hash=True)
class Field:
    key: str
    title: str
    help: str
    text: str
    default: str
    """What it holds while it is not touched."""
    touched: bool = False
    origin: str = ""
    """Where that comes from, if from a sheet."""
    allowed: str = ""
    ends: tuple[int, int] | None = None
    """Those of a range of whole numbers."""
    choices: tuple[Choice, ...] = ()
    optional: bool = False
    swept: bool = False
    remark: str | None = None
    problem: odds.OddsError | None = None


class Form:
    def __init__(
        self,
        book: odds.Rulebook,
        question: odds.Question,
        query: Mapping[str, str],
        limits: odds.Limits,
        sheet: Path | None = None,
    ) -> None:
        self.book, self.question, self._limits = book, question, limits
        self._given, self.strays, self.ignored = _sorted_out(book, question, query)
        self.standing = {
            key.removeprefix(STANDING): text for key, text in query.items() if key.startswith(STANDING)
        }
        self.tools = {key: self._given[key][:100] for key in TOOLS if self._given.get(key)}
        self.submitted = SUBMITTED in self._given
        self.inputs = [self._field(name, option) for name, option in question.inputs.items()]
        self.readings = [
            self._field(READING + name, option)
            for name, option in book.readings.items()
            if name in question.readings or self._given.get(READING + name)
        ]
        self.only = self._only()
        self.compare, self.explain = (
            name_key(self._given.get(key, "")) not in ("", *_OFF) for key in (COMPARE, EXPLAIN)
        )
        for field in [field for field in self.fields if field.swept][2:]:
            field.problem = odds.InputError("two ranges can be compared at most, so give this one value")
        self.sheet_declined = name_key(self._given.get(SHEET, "")) in _OFF
        self.has_sheet, self._sheet = sheet is not None, None if self.sheet_declined else sheet
        self.sheet_problem: odds.OddsError | None = None
        self.compared: list[str] = []
        """The inputs for which the sheet has several rows, and none is named."""
        if self._sheet:
            self._fill_in(self._sheet)

    @property
    def fields(self) -> list[Field]:
        return [*self.inputs, *self.readings]

    def _field(self, key: str, option: odds.Option) -> Field:
        is_input, default = key == option.name, _written(option.default)
        title, help = titles_of(option, is_input)
        text = self._given.get(key, "")
        made = Field(key, title, help, text or default, default, touched=bool(text), optional=option.optional)
        if text:
            try:
                made.swept, made.remark = option.read_range(text) is not None, option.remark_on(text)
                if (
                    not made.swept
                    and (value := option.read(text)) is not None
                    and option.kind in ("options", "truth")
                ):
                    made.text = in_words(value)
            except odds.InputError as error:
                made.problem = error
            # A form without a script cannot tell which fields were touched.
            made.touched = not (self.submitted and made.text == default)
        if isinstance(option.values, range):
            made.ends = option.values[0], option.values[-1]
        if choices := _choices(self.book, self.question.name, key):
            listed = any(choice.value == made.text for choice in choices)
            made.choices = choices if listed else (*choices, Choice(made.text, made.text[:40]))
        elif option.kind in ("range", "chance"):
            made.allowed = option.allowed
        return made

    def _only(self) -> Field:
        choices = [Choice(name, title_of(heading)) for name, heading in self.question.results.items()]
        only = Field(ONLY, "Results", "", "", "", choices=(Choice("", "All, in brief"), *choices))
        try:
            if self._given.get(ONLY):
                only.text = named(self._given[ONLY], self.question.results, "result").name
        except odds.InputError as error:
            only.problem = error
        return only

    def _fill_in(self, sheet: Path) -> None:
        try:
            settled = self.book.inputs_for(self.question.name, **self.request())
            self.compared = self.book.compared(self.question.name, **self.request())
        except odds.OddsError as error:
            self.sheet_problem = without_folder(error, sheet)
            return
        assert settled.provenance
        origins = {name: _ORIGINS.get(origin.source) for name, origin in settled.provenance.inputs.items()}
        origins |= {READING + name: _ORIGINS["sheet"] for name in settled.provenance.readings}
        values = {**settled.inputs, **{READING + name: value for name, value in settled.readings.items()}}
        for field in self.fields:
            if not field.touched and (origin := origins.get(field.key)):
                field.text = field.default = _written(values[field.key])
                field.origin = origin

    def vary(self, names: Collection[str]) -> None:
        """These inputs take another value from the sheet in each row of a sweep."""
        for field in self.inputs:
            if field.key in names and (field.text or not field.origin):
                field.text, field.default, field.origin = "", "", "from your sheet, for each row"
                field.choices = field.choices and (Choice("", "varies"), *field.choices)

    @property
    def faulty(self) -> list[Field]:
        return [field for field in (*self.fields, self.only) if field.problem]

    @property
    def readings_changed(self) -> bool:
        return any(field.origin or field.text != field.default for field in self.readings)

    @property
    def sweeping(self) -> bool:
        return bool(self.compared) or any(field.swept for field in self.fields)

    def request(self) -> dict[str, object]:
        """The keywords for the library. What is not touched is left to the sheet and the defaults."""
        inputs, readings = (
            {
                field.key.removeprefix(READING): field.text
                for field in fields
                if field.touched and not field.problem
            }
            for fields in (self.inputs, self.readings)
        )
        options = {"readings": readings, "only": self.only.text or None, "character": self._sheet}
        return inputs | options | {"limits": self._limits}

    def limits_for_extras(self) -> odds.Limits:
        """What is shown beside an answer may not hold it up for long."""
        return replace(self._limits, work=min(self._limits.work, _WORK_FOR_EXTRAS), exact=True)

    def link(self, changes: Mapping[str, str] | None = None, tools: bool = True) -> str:
        """The address of this answer, or of a neighbour. It names what was touched, so the rest follows the rules."""
        query = {field.key: field.text if field.touched else "" for field in self.fields}
        query |= {
            ONLY: self.only.text,
            COMPARE: "yes" if self.compare else "",
            EXPLAIN: "yes" if self.explain else "",
        }
        query |= {STANDING + name: text for name, text in self.standing.items()}
        query |= self.tools if tools else {}
        return question_link(
            self.question.name, {**query, SHEET: "no" if self.sheet_declined else "", **(changes or {})}
        )

    def link_for_others(self) -> str | None:
        """With what the sheet gave written out. None if no address could hold that."""
        given = {field.key: field.text for field in self.fields if field.origin}
        return self.link(given | {SHEET: "no"} if given else {}) if all(given.values()) else None

    def sweeps_offered(self) -> list[tuple[str, str]]:
        """For each input that can still be given a range, its title and that address."""
        if sum(field.swept for field in self.fields) + len(self.compared) > 1:
            return []
        ranges = ((field, _range_around(field)) for field in self.inputs if not field.swept)
        return [(field.title, self.link({field.key: text}, tools=False)) for field, text in ranges if text]


def titles_of(option: odds.Option, is_input: bool) -> tuple[str, str]:
    """A field's title, and the help under it."""
    title = option.title if is_input else option.help or option.title
    return title, option.help.removeprefix(f"{title}: ") if option.help != title else ""


def listed_values(option: odds.Option) -> Sequence[object]:
    """Its values, if they are picked from a list."""
    values = option.values or ()
    return values if option.kind in ("options", "truth") and len(values) <= _LONGEST_LIST else ()


def _written(value: object) -> str:
    return "" if value is None else in_words(value)


def _sorted_out(
    book: odds.Rulebook, question: odds.Question, query: Mapping[str, str]
) -> tuple[dict[str, str], list[odds.InputError], list[str]]:
    """The values that the form takes; a message for each near miss of its keys; and the keys that are like none."""
    keys = [*question.inputs, *(READING + name for name in book.readings), ONLY, COMPARE, EXPLAIN]
    known = {name_key(key): key for key in (*keys, SHEET, SUBMITTED, WHOLE, *TOOLS)}
    given, strays, ignored = {}, [], []
    for key, text in query.items():
        if name_key(key) in known:
            given[known[name_key(key)]] = text.strip()
        elif key.startswith(STANDING) or _TRACKING.fullmatch(key.lower()):
            continue
        elif meant := known.get(name_key(READING + key)) or nearest(name_key(key), keys):
            message = f"`{question.name}` takes nothing named `{key[:40]}`"
            strays.append(odds.InputError(message, help=f"did you mean `{meant}`?"))
        else:
            ignored.append(key[:40])
    return given, strays, ignored


@lru_cache(maxsize=256)
def _choices(book: odds.Rulebook, question: str, key: str) -> tuple[Choice, ...]:
    inputs = book.questions[question].inputs
    option = inputs.get(key) or book.readings[key.removeprefix(READING)]
    if not listed_values(option):
        return ()
    choices = [
        Choice(_written(value), book.name_of(value), option.glosses.get(in_words(value), ""))
        for value in option.values or ()
    ]
    if option.optional:
        choices.insert(0, Choice("", "(not given)"))
    if key in inputs and all(choice.value != "all" for choice in choices):
        choices.append(Choice("all", "(compare all)"))
    return tuple(choices)


def _range_around(field: Field) -> str:
    """A screenful of values that takes in the present one."""
    if not field.ends:
        return (
            "all"
            if any(c.value == "all" for c in field.choices)
            else "0..1"
            if field.allowed == "0..1"
            else ""
        )
    low, high = field.ends
    now = int(field.text) if field.text.removeprefix("-").isdecimal() else low
    step = 5 if now - low >= 2 * _COMPARED else 1
    below = min((now - low) // step, max(_COMPARED // 2, _COMPARED - 1 - (high - now) // step))
    first = now - below * step
    last = first + min(_COMPARED - 1, (high - first) // step) * step
    return f"{first}..{last}..{step}".removesuffix("..1") if last > first else ""
