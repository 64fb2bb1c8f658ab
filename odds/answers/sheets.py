"""Character sheets: a TOML file of inputs and readings that serves every question."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from odds.answers.options import value_of
from odds.errors import InputError, suggest
from odds.files import read_text
from odds.language import declarations as d
from odds.language.values import name_key
from odds.limits import Limits

_FOR_PEOPLE = ("name", "player", "notes")
# Word processors put these where TOML wants plain ones.
_TYPOGRAPHY = str.maketrans(
    {"“": '"', "”": '"', "‘": "'", "’": "'", "\u00a0": " ", "\u202f": " ", "−": "-", "–": "-"}
)
_BARE_WORD = re.compile(r"(?im)^([^=#\n]+=[ \t]*)(?!true\b|false\b)([^\W\d][\w-]*)(?=[ \t]*(#.*)?$)")


class Sheet:
    """Keys may stand at the top or under any heading. Those under a question's name are for it alone."""

    def __init__(self, path: Path, limits: Limits) -> None:
        self.path = path
        self._text = read_text(path, limits)
        self._entries: dict[tuple[str, str], Any] = {}
        for heading, key, value in self._flattened(self._parsed(), ""):
            if self._entries.setdefault((heading, key), value) is not value:
                raise InputError(f"{self._where(key)}: `{key}` is given twice")

    def _parsed(self) -> dict[str, Any]:
        problems = []
        for text in (self._text, _BARE_WORD.sub(r'\1"\2"', self._text.translate(_TYPOGRAPHY))):
            try:
                return tomllib.loads(text)
            except (ValueError, RecursionError) as error:
                problems.append(
                    "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
                )
        raise InputError(
            f"{self.path} is not TOML: {problems[-1]}", help="write one `name = value` on each line"
        )

    def _flattened(self, table: dict[str, Any], heading: str) -> Iterator[tuple[str, str, Any]]:
        for key, value in table.items():
            if isinstance(value, dict) and not heading:
                yield from self._flattened(value, name_key(key))
            else:
                yield heading, name_key(key), value

    def _where(self, key: str) -> str:
        lines = enumerate(self._text.split("\n"), 1)
        line = next((n for n, text in lines if name_key(text.partition("=")[0].strip(" \t\"'")) == key), None)
        return f"{self.path}:{line}" if line else str(self.path)

    def values_for(
        self, model: d.Model, question: d.Question, others: Iterable[d.Model]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The inputs and readings for one question. Every key must be known to this rulebook or to `others`."""
        questions = self._check_keys(model, iter(others))
        chosen: dict[str, Any] = {}
        for (heading, key), value in self._entries.items():
            if heading not in questions and chosen.setdefault(key, value) != value:
                raise InputError(f"{self._where(key)}: `{key}` is given twice, with different values")
        chosen |= {key: value for (heading, key), value in self._entries.items() if heading == question.name}
        inputs = {
            one.name: _Pending(self, one, chosen[one.name])
            for one in question.parameters
            if one.name in chosen
        }
        readings = {
            name: _Pending(self, one, chosen[name]) for name, one in model.settings.items() if name in chosen
        }
        return inputs, readings

    def _check_keys(self, model: d.Model, others: Iterator[d.Model]) -> set[str]:
        known, questions = set(_FOR_PEOPLE), set[str]()
        headings = {heading for heading, _ in self._entries} - {"", "inputs", "readings"}
        book: d.Model | None = model
        while book:
            known |= {*book.settings, *(one.name for q in book.questions.values() for one in q.parameters)}
            questions |= set(book.questions)
            unknown = [key for _, key in self._entries if key not in known]
            book = next(others, None) if unknown or headings - questions else None
        if unknown:
            raise InputError(
                f"{self._where(unknown[0])}: no question knows `{unknown[0]}`",
                help=suggest(unknown[0], known),
            )
        for heading in sorted(headings - questions):
            message = f"{self.path}: [{heading}] is not [inputs], [readings] or a question"
            raise InputError(message, help=suggest(heading, [*questions, "inputs", "readings"]))
        return questions


class _Pending:
    """A sheet's value. It is checked only when used, so that an option can override one that is out of range."""

    def __init__(self, sheet: Sheet, one: d.Input, value: Any) -> None:
        self._sheet, self._one, self._value = sheet, one, value

    def __call__(self) -> Any:
        try:
            return value_of(self._one, self._value)
        except InputError as error:
            raise InputError(
                f"{self._sheet._where(self._one.name)}: {error.message}", help=error.help
            ) from None
