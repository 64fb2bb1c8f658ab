"""Findings for roll tables: gaps, overlaps and rows that cannot come up."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from odds.errors import Place
from odds.language.markdown import Document
from odds.limits import Limits
from verify.findings import Finding, Proof, Remark
from verify.markdown_lint.chances import Checked, Odds, check_chances
from verify.markdown_lint.columns import Column, find_columns
from verify.markdown_lint.context import book, subject
from verify.markdown_lint.dice import Heading, roll
from verify.markdown_lint.keys import Row
from verify.markdown_lint.readings import Reading, read_column


def check_tables(document: Document, limits: Limits) -> Iterator[Finding | Proof | Remark]:
    for column in find_columns(document):
        readings = None if column.chances_only else read_column(document, column, limits)
        if readings is None and not any(row.chances for row in column.rows):
            continue
        name, place = subject(document, column.line), document.place(column.line, column.title)
        if isinstance(readings, str):
            yield Remark(place=place, message=f"{name}: {readings}")
        if not isinstance(readings, list):
            yield from _chances(document, column, None, limits)
            continue
        for reading in readings:
            yield from _chances(document, column, reading, limits)
            table = _Table(document, column, reading, name)
            findings = list(table.findings())
            yield from findings
            if not findings:
                yield table.proof(place)


def _chances(
    document: Document, column: Column, reading: Reading | None, limits: Limits
) -> Iterator[Finding | Proof | Remark]:
    """With no `reading` the rows are not all the results, as in a list of targets, but may have chances still."""
    heading, rows = column.heading, reading.rows if reading else column.rows
    if not heading or heading.modified or heading.several or not any(row.chances for row in rows):
        return
    rolled = roll(heading.dice, limits)
    if isinstance(rolled, str) or not rolled.below or (reading and reading.modified and not rolled.endless):
        return
    odds = Odds(rolled.faces, rolled.below)
    if reading and not reading.rollable and not rolled.endless:
        odds = Odds(reading.faces, [Fraction(n, len(reading.faces)) for n in range(len(reading.faces) + 1)])
    name = subject(document, column.line)
    for title, figures in check_chances(rows, odds, whole=reading is not None and column.certain):
        place = document.place(column.line, title)
        if figures is None:
            if reading:
                message = f"{name}: the column `{title}` does not seem to hold the chances of {heading.dice}"
                yield Remark(place=place, message=message)
        elif wrong := [figure for figure in figures if not figure.right]:
            command = f'odds roll "{heading.dice}"' if odds.faces is rolled.faces else None
            yield from (_wrong_chance(document, name, heading, figure, command) for figure in wrong)
        else:
            many = f"{len(figures):,} printed chances match" if figures[1:] else "1 printed chance matches"
            yield Proof(
                check="example-mismatch",
                subject=name,
                place=place,
                message=f"{many} {heading.dice}",
                over="to the digits printed",
            )


def _wrong_chance(
    document: Document, name: str, heading: Heading, figure: Checked, command: str | None
) -> Finding:
    printed, right = figure.printed.text, figure.printed.written(figure.chance)
    source = document.lines[figure.line - 1]
    found = re.search(rf"(?<![\d.,/-]){re.escape(printed)}(?![\d.,/-])", source, re.IGNORECASE)
    rolls = f"{figure.row.key}{figure.sense}"
    exact = "" if right == str(figure.chance) or figure.chance.denominator > 10**6 else f" ({figure.chance})"
    return Finding(
        check="example-mismatch",
        subject=name,
        book=book(document),
        place=Place(document.file, figure.line, found.start() + 1, len(printed), source)
        if found
        else document.place(figure.line),
        message=f"{printed} should be {right}, the chance of {rolls} on {heading.dice}{exact}",
        detail=f"{heading.identity} {rolls} {printed}",
        witness={"printed": printed, "chance": right, "roll": rolls, "dice": heading.dice},
        command=command,
        help=f"print `{right}`, or change the row's numbers",
    )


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
        for gap, row in reading.coverage.mistyped:
            span = self._span(gap)
            yield replace(
                self._gap(finding, gap, row),
                message=f"no row covers a roll of {span} on {self._rolled}: the key `{row.key}` is mistyped",
                help=f"write `{span}` in its place",
            )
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
            message=f"every {kind} of {self._dice} has exactly one row{self._within}",
            over=self._span(range(len(self.reading.faces))),
        )

    def _gap(self, finding: partial[Finding], gap: range, row: Row) -> Finding:
        span, faces = self._span(gap), self.reading.faces
        stray = re.compile(rf"(?<![\w+-])0?{faces[gap[0]]} ?[-‒–—] ?0?{faces[gap[-1]]}(?!\w)")
        ran_in = next((match for cell in row.cells if (match := stray.search(cell))), None)
        return finding(
            check="gap",
            place=self._place(row),
            message=f"no row covers a roll of {span} on {self._rolled}",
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
            message=f"{rows} cover a roll of {span} on {self._rolled}",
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
    def _within(self) -> str:
        return self.column.within and f", {self.column.within}"

    @property
    def _rolled(self) -> str:
        return self._dice + self._within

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
