"""The kinds of value that an expression can have."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from odds.language.declarations import Domain, Input, Table
from odds.language.syntax import Expr
from odds.language.values import Value


class Kind(NamedTuple):
    name: str
    names: frozenset[str] = frozenset()
    """A name's declared options (empty: not declared); the tables or the process that it may be."""
    fields: tuple[tuple[str, Kind], ...] = ()
    """A record's fields; a list's items, or what an optional input is when given, under ""."""
    dice: frozenset[str] = frozenset()
    """The fields of a record that may be a table's cells with dice in them."""
    like: frozenset[str] = frozenset()
    """Some names that it may hold, where `names` no longer promises any. They tell which order it is in."""
    gathered: str = ""
    """Of a list that is kept in one standard order: "pool", or "bag" for a deck or hand."""

    @property
    def item(self) -> Kind:
        return self.fields[0][1] if self.fields else ANY

    @property
    def showable(self) -> bool:
        return self.item.showable if self.name == "list" else self.name not in ("record", "table")

    def measured(self) -> tuple[int, int]:
        """How many parts it has in all, and how deep they go."""
        parts = [kind.measured() for _, kind in self.fields]
        return 1 + sum(size for size, _ in parts), 1 + max((depth for _, depth in parts), default=0)

    def opened(self) -> Kind:
        """The same kind, promising nothing about which names it holds."""
        fields = tuple((name, kind.opened()) for name, kind in self.fields)
        if self.name == "name":
            return Kind("name", like=self.names or self.like)
        return self._replace(fields=fields)

    def widened(self, later: Kind) -> Kind:
        """A variable's kind, with what a later round of a loop adds: dice, and the items of a list that was empty."""
        if self.name != later.name or len(self.fields) != len(later.fields):
            return self
        if self.name == "list" and self.item == ANY:
            return later.opened()
        pairs = zip(self.fields, later.fields, strict=True)
        fields = tuple((name, kind.widened(other)) for (name, kind), (_, other) in pairs)
        return self._replace(fields=fields, dice=self.dice | later.dice)

    def __str__(self) -> str:
        if self.name == "record":
            return f"a record of {', '.join(name for name, _ in self.fields)}"
        return _WORDS[self.name]


ANY, NUMBER, TRUTH, NAME = Kind("any"), Kind("number"), Kind("truth"), Kind("name")
_WORDS = {
    "any": "anything",
    "number": "a number",
    "truth": "yes or no",
    "name": "a named outcome",
    "list": "a list",
    "table": "a table",
    "run": "a process under way",
    "wait": "a wait",
    "plan": "a plan",
    "chain": "a chain",
    "optional": "an optional input",
}


def list_of(item: Kind, gathered: str = "") -> Kind:
    return Kind("list", fields=(("", item),), gathered=gathered)


def tables_in(kind: Kind) -> set[tuple[str, ...]]:
    """Each table that a value may hold, with the way to it."""
    if kind.name == "table":
        return {(name,) for name in kind.names}
    return {(field, *way) for field, part in kind.fields for way in tables_in(part)}


def joined(first: Kind, second: Kind) -> Kind | None:
    """The kind that covers both, or None if they do not go together."""
    if ANY in (first, second):
        return (second if first == ANY else first).opened()
    if first.name != second.name or [name for name, _ in first.fields] != [name for name, _ in second.fields]:
        return None
    fields = []
    for (name, kind), (_, other) in zip(first.fields, second.fields, strict=True):
        if (both := joined(kind, other)) is None:
            return None
        fields.append((name, both))
    if first.name == "run" and first.names != second.names:
        return None
    if first.names and second.names:
        return Kind(first.name, first.names | second.names, tuple(fields))
    like = first.like or second.like or (first.names or second.names if first.name == "name" else frozenset())
    return Kind(
        first.name,
        frozenset(),
        tuple(fields),
        first.dice | second.dice,
        like,
        first.gathered or second.gathered,
    )


def kind_of(value: Value | Expr) -> Kind:
    if isinstance(value, tuple):
        return list_of(_closed(value))
    return TRUTH if isinstance(value, bool) else NAME if isinstance(value, str) else NUMBER


def _closed(values: Iterable[Value | Expr]) -> Kind:
    filled = [value for value in values if value is not None]
    if not filled:
        return NUMBER  # a column with nothing in it
    if isinstance(filled[0], str):
        return Kind("name", frozenset(value for value in filled if isinstance(value, str)))
    return NUMBER if isinstance(filled[0], Expr) else kind_of(filled[0])


def kind_of_domain(domain: Domain | None) -> Kind:
    if domain is None:
        return ANY
    return _closed(domain.options) if domain.options else NAME if domain.kind == "text" else NUMBER


def kind_of_input(declared: Input) -> Kind:
    kind = kind_of_domain(declared.domain)
    return Kind("optional", fields=(("", kind),)) if declared.optional else kind


def kind_of_row(table: Table) -> Kind:
    fields = []
    for index, column in enumerate(table.columns):
        declared = column.domain.options if column.domain else ()
        kind = _closed([*(item for row in table.rows for item in row.items(index)), *declared])
        fields.append((column.name, list_of(kind) if column.many else kind))
    return Kind("record", fields=tuple(sorted(fields)), dice=frozenset(filter(table.has_dice, table.names)))
