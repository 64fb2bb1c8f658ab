"""The obligations of a declared table. Each is decided by reading its rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Self

from odds.language import declarations as d
from verify.checks import dominated, duplicates, tables
from verify.findings import Finding, Proof
from verify.ledger.context import Context
from verify.ledger.obligation import Inspected


class TableIsSound(Inspected):
    check = "table"
    declared: d.Table

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Table]:
        return model.tables.values()

    @classmethod
    def reads(cls, model: d.Model, table: d.Table) -> Iterable[d.Table]:
        sources = (column.domain.source for column in table.columns if column.domain)
        return [model.tables[name] for name in sources if name in model.tables]

    @classmethod
    def of(cls, context: Context, table: d.Table) -> Iterable[Self]:
        return [cls(context, table, detail=table.name)]  # a chart and its headings have one place

    def results(self) -> Iterable[Finding | Proof]:
        return tables.check_one(self.context, self.declared)


class NoRowIsRepeated(TableIsSound):
    check = "near-duplicate"

    def results(self) -> Iterable[Finding | Proof]:
        return duplicates.check_one(self.context, self.declared)

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return ()


class NoRowIsDominated(NoRowIsRepeated):
    check = "dominated-row"

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Table]:
        return [table for table in model.tables.values() if any(column.better for column in table.columns)]

    def results(self) -> Iterable[Finding | Proof]:
        return dominated.check_one(self.context, self.declared)
