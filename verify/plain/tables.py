"""Findings for roll tables: gaps, overlaps and rows that cannot come up."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from odds.errors import Place
from odds.language.markdown import Document
from odds.limits import Limits
from verify.findings import Finding, Proof, Remark
from verify.plain.columns import Column, Row, find_columns
from verify.plain.context import book, subject
from verify.plain.readings import Reading, read_column


def check_tables(document: Document, limits: Limits) -> Iterator[Finding | Proof | Remark]:
    for column in find_columns(document):
        readings = read_column(document, column, limits)
        if readings is None:
            continue
        name, place = subject(document, column.line), document.place(column.line, column.title)
        if isinstance(readings, str):
            yield Remark(place=place, message=f"{name}: {readings}")
            continue
        for reading in readings:
            table = _Table(document, column, reading, name)
            findings = list(table.findings())
            yield from findings
            if not findings:
                yield table.proof(place)


@dataclass(frozen=True, slots=True)
class _Table:
    document: Document
    column: Column
    reading: Reading
    subject: str

    def findings(self) -> Iterator[Finding]:
        reading = self.reading
        finding = partial(
            Finding,
            subject=self.subject,
            book=book(self.document),
            command=f'odds roll "{reading.dice}"' if reading.rollable else None,
        )
        for gap, row in reading.coverage.gaps:
            yield self._gap(finding, gap, row)
        for shared, earlier, later in reading.coverage.overlaps:
            yield self._overlap(finding, shared, earlier, later)
        for row in reading.coverage.unreachable:
            yield self._unreachable(finding, row)

    def proof(self, place: Place) -> Proof:
        kind = "total" if self.reading.modified else "roll"
        return Proof(
            check="gap",
            subject=self.subject,
            place=place,
            message=f"every {kind} of {self._dice} has exactly one row",
            over=self._span(range(len(self.reading.faces))),
        )

    def _gap(self, finding: partial[Finding], gap: range, row: Row) -> Finding:
        span, faces = self._span(gap), self.reading.faces
        stray = re.compile(rf"(?<![\w+-])0?{faces[gap[0]]} ?[-‒–—] ?0?{faces[gap[-1]]}(?!\w)")
        ran_in = next((match for cell in row.cells if (match := stray.search(cell))), None)
        return finding(
            check="gap",
            place=self._place(row),
            message=f"no row covers a roll of {span} on {self._dice}",
            detail=f"{self._identity} {faces[gap[0]]}..{faces[gap[-1]]}",
            witness={"roll": faces[gap[0]]},
            extent=self._extent(gap),
            help=f"`{ran_in[0]}` stands in the text of the row `{row.key}`; give it a row of its own"
            if ran_in
            else f"add a row for {span}, or widen a row next to it",
        )

    def _overlap(self, finding: partial[Finding], shared: range, earlier: Row, later: Row) -> Finding:
        span, faces = self._span(shared), self.reading.faces
        rows = "two rows" if earlier.key == later.key else f"the rows `{earlier.key}` and `{later.key}` both"
        return finding(
            check="overlap",
            place=self._place(later),
            message=f"{rows} cover a roll of {span} on {self._dice}",
            detail=f"{self._identity} {faces[shared[0]]}..{faces[shared[-1]]}",
            witness={"roll": faces[shared[0]]},
            extent=self._extent(shared),
            help="renumber one of the two rows",
            related=((self._place(earlier), "the other row"),),
        )

    def _unreachable(self, finding: partial[Finding], row: Row) -> Finding:
        ends = [end for stretch in row.stretches or () for end in stretch if end is not None]
        return finding(
            check="unreachable",
            place=self._place(row),
            message=f"no roll of {self._dice} reaches the row `{row.key}`",
            detail=f"{self._identity} {min(ends)}..{max(ends)}",
            witness={"roll": ends[0]},
            extent=f"{self._dice} gives {self._span(range(len(self.reading.faces)))}",
            help=f"renumber the rows, or name the modifier in the heading: `{self._dice} + modifier`",
        )

    @property
    def _dice(self) -> str:
        heading = self.column.heading
        return self.column.title if heading and heading.modified else self.reading.dice

    @property
    def _identity(self) -> str:
        return self.column.heading.identity if self.column.heading else ""

    def _span(self, positions: range) -> str:
        low, high = self.reading.faces[positions[0]], self.reading.faces[positions[-1]]
        return str(low) if low == high else f"{low}{' to ' if low < 0 else '-'}{high}"

    def _extent(self, positions: range) -> str:
        if self.reading.modified:
            return (
                f"{len(positions):,} of the totals from {self.reading.faces[0]} to {self.reading.faces[-1]}"
            )
        return f"{len(positions):,} of the {len(self.reading.faces):,} results of {self._dice}"

    def _place(self, row: Row) -> Place:
        """The key itself, even where the same digits stand earlier in the line."""
        source = self.document.lines[row.line - 1]
        key = re.search(
            rf"(?:^|[|>])[ \t*_`]{{0,60}}({re.escape(row.key)})[ \t*_`]{{0,60}}(?:[|<]|$)", source
        )
        if key is None:
            return self.document.place(row.line, row.key)
        return Place(self.document.file, row.line, key.start(1) + 1, len(row.key), source)
