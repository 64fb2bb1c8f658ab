"""Settles whether a column of cells such as `3d6x10` holds dice or names, by how the rules use it."""

from __future__ import annotations

from contextlib import suppress

from odds.errors import RulebookError
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.checking.checker import Checker
from odds.language.checking.expression_checker import Environment
from odds.language.diagnostics import Diagnostics
from odds.language.types import ANY, Kind, kind_of_row


def settle_dice_columns(model: d.Model) -> None:
    """Each such column is dice, unless it stands where dice cannot."""
    columns = {
        _tag(table, column): (table, index)
        for table in model.tables.values()
        for index, column in enumerate(table.columns)
        if column.as_names
    }
    if columns:
        uses = _NameUses(model)
        with suppress(RulebookError), uses.diagnostics.reported():  # the checker proper reports the mistakes
            uses.check_all()
        while spread := [tags for tags in uses.alike if tags & uses.as_names and tags - uses.as_names]:
            uses.as_names.update(*spread)
        for table, index in (columns[tag] for tag in uses.as_names & columns.keys()):
            table.read_as_names(index)
        model.dice_fields.clear()
        model.random_shows.clear()
        model.forget_rolls()


def _tag(table: d.Table, column: d.Column) -> str:
    return f"{table.name}.{column.name}"


class _NameUses(Checker):
    """Follows each undecided column through the rules, as a number that is `like` the column's tag."""

    def __init__(self, model: d.Model) -> None:
        super().__init__(model, Diagnostics())
        self.as_names: set[str] = set()
        self.alike: list[frozenset[str]] = []
        """Columns that stand against each other, and so are of one kind."""
        self._row_of = _tagged_row  # type: ignore[assignment]

    def fit(self, node: s.Expr, found: Kind, wanted: Kind) -> Kind:
        if tags := _used_as_names(found, wanted):
            self.as_names |= tags
            return ANY
        if found.name == wanted.name == "number" and found.like and wanted.like:
            self.alike.append(found.like | wanted.like)
        return super().fit(node, found, wanted)

    def _either(self, name: str, first: Kind, second: Kind, line: s.Line) -> Kind:
        return self.fit(s.Word(line.place, name), first, second) if first.name != "optional" else first

    def _call(self, node: s.Call, known: Environment) -> Kind:
        if node.kind != "table":
            return super()._call(node, known)
        table = self.model.tables[node.name]  # one with dice in it cannot be passed around
        self.as_names |= {_tag(table, column) for column in table.columns}
        return Kind("table", frozenset([node.name]))

    def _refuse_rolls(self, node: s.Node, what: str, help: str = "") -> None:
        if self.model.rolls(node):
            for part in s.walk(node, *self.model.uses(node)):
                if isinstance(part, s.Lookup) and isinstance(part.holder, s.Call):
                    self.as_names.add(f"{part.holder.name}.{part.column}")


def _tagged_row(table: d.Table) -> Kind:
    row = kind_of_row(table)
    tags = {column.name: frozenset([_tag(table, column)]) for column in table.columns if column.as_names}
    fields = ((name, kind._replace(like=tags[name]) if name in tags else kind) for name, kind in row.fields)
    return row._replace(fields=tuple(fields))


def _used_as_names(first: Kind, second: Kind) -> set[str]:
    """The tags of the numbers in one kind that stand against names in the other."""
    if {first.name, second.name} == {"number", "name"}:
        return set((first if first.name == "number" else second).like)
    pairs = zip(first.fields, second.fields, strict=False)
    return {tag for (_, part), (_, other) in pairs for tag in _used_as_names(part, other)}
