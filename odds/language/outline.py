"""What a document declares and where, as far as it can be read. An editor needs this while a mistake stands."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from odds.errors import OddsError, Place
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.diagnostics import Diagnostics
from odds.language.markdown import Document
from odds.language.reading import DocumentReader
from odds.limits import Limits


class Name(NamedTuple):
    name: str
    kind: str
    """The word that declares it; or else parameter, variable, outcome, row or column."""
    place: Place
    label: str = ""


class Entry(NamedTuple):
    """One declaration."""

    own: Name
    last_line: int
    parameters: tuple[d.Input, ...]
    variables: tuple[Name, ...]
    """The names that its own lines can use, each where it is first given a value."""
    parts: tuple[Name, ...]
    """What may follow a dot: states, columns or the parts of a record."""
    outcomes: tuple[Name, ...]
    dice: tuple[Place, ...]


def outline(document: Document, limits: Limits) -> list[Entry]:
    diagnostics, entries = Diagnostics(), list[Entry]()
    with suppress(OddsError, RecursionError), diagnostics.reported():
        reader = DocumentReader(document, d.Model(""), limits, diagnostics)
        entries += map(_entry, reader.declarations())
    return entries


def _entry(declared: d.Declaration) -> Entry:
    nodes = list(s.walk(declared))
    kind = getattr(
        declared, "kind", "input" if isinstance(declared, d.PerRow) else type(declared).__name__.lower()
    )
    variables = {name.name: name for name in reversed(list(_variables(nodes[1:])))}
    return Entry(
        Name(declared.name, kind, declared.place, declared.label),
        max(node.place.line for node in nodes),
        getattr(declared, "parameters", ()),
        tuple(reversed(variables.values())),
        tuple(_parts(nodes)),
        tuple(_outcomes(nodes)),
        tuple(_with_bracket(node.place) for node in nodes if isinstance(node, s.Dice)),
    )


def _with_bracket(place: Place) -> Place:
    """The place of `(level)d6` starts inside its bracket."""
    start = place.source.rfind("(", 0, place.column - 1) + 1
    if start and place.text.count(")") > place.text.count("("):
        return replace(place, column=start, width=place.width + place.column - start)
    return place


def _variables(nodes: list[s.Node]) -> Iterator[Name]:
    for node in nodes:
        if isinstance(node, d.Input):
            yield Name(node.name, "input" if node.domain else "parameter", node.place, node.label)
        elif isinstance(node, d.State):
            yield Name(node.name, "state", node.place, node.label)
        elif isinstance(node, s.Assign | s.Binder | s.Deal) and node.name.isidentifier():
            yield Name(node.name, "variable", node.place)


def _parts(nodes: list[s.Node]) -> Iterator[Name]:
    for node in nodes:
        if isinstance(node, d.State):
            yield Name(node.name, "state", node.place, node.label)
        elif isinstance(node, d.Process):
            yield Name("ended", "state", node.place, "Whether the process has ended")
        elif isinstance(node, d.Column):
            yield Name(node.name, "column", node.place)
        elif isinstance(node, s.RecordOf):
            yield from (Name(name, "variable", node.place) for name in node.names)


def _outcomes(nodes: list[s.Node]) -> Iterator[Name]:
    for node in nodes:
        if isinstance(node, d.Row) and isinstance(node.key, str):
            yield Name(node.key, "row", node.place)
        elif isinstance(node, d.Note | d.Domain):
            words = (word for word in node.options if isinstance(word, str) and re.fullmatch(r"\w+", word))
            yield from (Name(word, "outcome", node.place) for word in words)
