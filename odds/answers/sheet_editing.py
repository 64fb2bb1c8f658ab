"""Changing the values of a character sheet, and keeping its comments and its order."""

from __future__ import annotations

import re
from typing import Any

import tomlkit

from odds.answers.sheets import SHEET_SHARE, quoted_names
from odds.errors import InputError
from odds.files import enforce_share, tidied
from odds.language.values import name_key
from odds.limits import Limits

_ALSO_UNDER = {
    "character": ("character", "", "inputs", "readings"),
    "inputs": ("inputs", "", "readings"),
    "readings": ("readings", "", "character", "inputs"),
}
_TYPED = re.compile(r"true|false|0|-?[1-9][0-9]{0,17}")


class Editable:
    def __init__(self, text: str, limits: Limits) -> None:
        enforce_share(limits, len(text), SHEET_SHARE, "the sheet has", "characters")
        try:
            self._document = tomlkit.parse(quoted_names(tidied(text)))
        except (tomlkit.exceptions.TOMLKitError, RecursionError):
            raise InputError("the sheet is not TOML") from None

    def get(self, heading: str, key: str) -> object:
        return next((tomlkit.item(table[name]).unwrap() for table, name in self._places(heading, key)), None)

    def set(self, heading: str, key: str, text: str) -> None:
        """With no text, the key is taken out."""
        value = tomlkit.value(text) if _TYPED.fullmatch(text) else text
        places = self._places(heading, key)
        for table, name in places:
            if text:
                table[name] = value
            else:
                del table[name]
        if text and not places:
            if self._table(heading) is None:
                self._document[heading] = tomlkit.table()
            self._table(heading)[key] = value

    def text(self) -> str:
        return tomlkit.dumps(self._document)

    def _table(self, heading: str) -> Any:
        tables = (table for name, table in self._document.items() if name_key(name) == heading)
        return (
            next((table for table in tables if isinstance(table, dict)), None) if heading else self._document
        )

    def _places(self, heading: str, key: str) -> list[tuple[Any, str]]:
        """Wherever the sheet gives that key the same meaning."""
        tables = [self._table(name) or {} for name in _ALSO_UNDER.get(heading, (heading,))]
        return [
            (table, name)
            for table in tables
            for name, value in table.items()
            if name_key(name) == key and not isinstance(value, dict)
        ]
