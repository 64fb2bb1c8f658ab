"""Verdicts and reports as JSON. Reading one back makes only the classes that are listed here, and runs nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import fields
from fractions import Fraction
from typing import Any

from odds.errors import Message, Place
from verify.findings import (
    Contrast,
    Entry,
    Finding,
    Loose,
    Premise,
    Proof,
    Remark,
    Report,
    Reproduction,
    Struck,
)
from verify.ledger.slices import Line

_RECORDS = {
    kind.__name__: kind for kind in (Entry, Finding, Loose, Premise, Proof, Remark, Report, Reproduction)
}
_TUPLES = {kind.__name__: kind for kind in (Contrast, Struck)}


class Unstorable(Exception):
    """It speaks of a line in a way that could not follow that line if it moved."""


def stored(result: object, lines: Sequence[Line] | None) -> object:
    """With `lines`, each place is kept as a position among them."""
    positions = {line: at for at, line in enumerate(lines or ())}
    names = sorted({re.escape(file.rpartition("/")[2]) for file, _, _ in positions})
    citation = re.compile(rf"(?:{'|'.join(names)}):\d") if names else None

    def store(part: Any) -> object:
        kind = type(part)
        if kind is Message:
            return ["Message", *map(store, part.parts)]
        if isinstance(part, str) and citation and citation.search(part):
            raise Unstorable(part)
        if part is None or isinstance(part, int | str):
            return part
        if kind is Place:
            line = part.file, part.line, part.source
            if lines is not None and line not in positions:
                raise Unstorable(part)
            return ["Place", line if lines is None else positions[line], part.column, part.width]
        if kind is Fraction:
            return ["Fraction", hex(part.numerator), hex(part.denominator)]
        if kind is dict:
            return {name: store(value) for name, value in part.items()}
        if kind.__name__ in _RECORDS:
            return [kind.__name__, {field.name: store(getattr(part, field.name)) for field in fields(part)}]
        if kind is tuple or kind.__name__ in _TUPLES:
            return [kind.__name__, *map(store, part)]
        raise Unstorable(part)

    return store(result)


def restored(data: object, lines: Sequence[Line] | None) -> Any:
    def restore(part: Any) -> Any:
        match part:
            case dict():
                return {name: restore(value) for name, value in part.items()}
            case ["Place", at, column, width]:
                file, line, source = at if lines is None else lines[at]
                return Place(file, line, column, width, source)
            case ["Fraction", numerator, denominator]:
                return Fraction(int(numerator, 16), int(denominator, 16))
            case ["Message", *parts]:
                return Message(*map(restore, parts))
            case ["tuple", *items]:
                return tuple(map(restore, items))
            case [name, values] if name in _RECORDS:
                return _RECORDS[name](**restore(values))
            case [name, *items]:
                return _TUPLES[name](*map(restore, items))
        return part

    return restore(data)
