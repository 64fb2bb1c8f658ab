"""Findings for roll tables: gaps, overlaps and rows that cannot come up."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

from odds.errors import Place
from odds.language.coverage import ends_of, span_of
from odds.language.markdown import Document
from odds.language.rows import Stretch, plain_cell, repeated_texts
from odds.limits import Limits
from verify.findings import Finding, Particulars, Proof, Remark, Struck
from verify.markdown_lint.chances import Checked, check_chances
from verify.markdown_lint.columns import find_columns
from verify.markdown_lint.context import Text, book, place_of, skipped, subject
from verify.markdown_lint.dice import Heading, roll_for_keys, rolling
from verify.markdown_lint.fitting import Fit, fit_column
from verify.markdown_lint.keys import Column, Row
from verify.markdown_lint.prose_tables import prose_tables


def check_tables(
    document: Document, texts: Sequence[Text], limits: Limits
) -> Iterator[Finding | Proof | Remark]:
    for column in (*find_columns(document), *prose_tables(document, texts)):
        fits = None if column.chances_only else fit_column(document, column, limits)
        if fits is None and not any(row.chances for row in column.rows):
            continue
        name, place = subject(document, column.line), document.place(column.line, column.title)
        if isinstance(fits, str):
            yield skipped(document, place, fits)
        if not isinstance(fits, list):
            yield from _chances(document, column, None, limits)
            continue
        for fit in fits:
            yield from _chances(document, column, fit, limits)
            table = _Table(document, column, fit, name)
            yield from table.findings() if fit.coverage.faults else [table.proof(place)]
            yield from table.repeats()


def _chances(
    document: Document, column: Column, fit: Fit | None, limits: Limits
) -> Iterator[Finding | Proof | Remark]:
    """With no `fit` the rows are not all the results, as in a list of targets, but may have chances still."""
    heading, rows = (fit.heading, fit.rows) if fit else (column.heading, column.rows)
    if not heading or heading.modified or heading.others or not any(row.chances for row in rows):
        return
    dice = fit.rolled if fit else heading.dice
    if (
        not dice
        or isinstance(rolled := roll_for_keys(dice, ends_of(rows) or [0], limits), str)
        or not rolled.below
    ):
        return
    name = subject(document, column.line)
    for title, figures in check_chances(rows, rolled, whole=fit is not None and column.certain):
        place = document.place(column.line, title)
        if figures is None:
            if fit:
                reason = f"the column `{title}` does not seem to hold the chances of {heading.dice}"
                yield skipped(document, place, reason)
        elif wrong := [figure for figure in figures if not figure.right]:
            yield from (
                _wrong_chance(document, name, heading, figure, dice == heading.dice) for figure in wrong
            )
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
    document: Document, name: str, heading: Heading, figure: Checked, is_rollable: bool
) -> Finding:
    printed, right = figure.printed.text, figure.printed.written(figure.chance)
    rolls = f"{figure.row.key}{figure.sense}"
    exact = "" if right == str(figure.chance) or figure.chance.denominator > 10**6 else f" ({figure.chance})"
    return Finding(
        check="example-mismatch",
        subject=name,
        book=book(document),
        place=place_of(document, figure.line, printed),
        message=f"{printed} should be {right}, the chance of {rolls} on {heading.dice}{exact}",
        detail=f"{heading.identity} {rolls} {printed}",
        witness={"printed": printed, "chance": right, "roll": rolls, "dice": heading.dice},
        command=rolling(heading.dice).command() if is_rollable else None,
        reproduction=rolling(heading.dice) if is_rollable else None,
        help=f"print `{right}`, or change the row's numbers",
    )


@dataclass(frozen=True, slots=True)
class _Table:
    document: Document
    column: Column
    fit: Fit
    subject: str

    def findings(self) -> Iterator[Finding]:
        coverage = self.fit.coverage
        for gap, row in coverage.gaps:
            yield self._gap(gap, row)
        for gap, row in coverage.mistyped:
            finding = self._gap(gap, row)
            message = f"{finding.message}: the key `{row.key}` is mistyped"
            yield replace(finding, message=message, help=f"write `{_said(*self._ends(gap))}` in its place")
        for overlap in coverage.overlaps:
            yield self._overlap(*overlap)
        for row in coverage.unreachable:
            yield self._unreachable(row)

    def repeats(self) -> Iterator[Finding]:
        rows = self.fit.rows
        for first, second in repeated_texts([row.text for row in rows]):
            earlier, later = rows[first], rows[second]
            yield Finding(
                check="near-duplicate",
                subject=self.subject,
                book=book(self.document),
                place=self._place(later),
                message=f"the rows `{earlier.key}` and `{later.key}` say the same: “{plain_cell(later.text)[:80]}”",
                detail=f"{self._identity} {earlier.key} {later.key}",
                help="say how they differ, or merge them",
                related=((self._place(earlier), "the other row"),),
            )

    def proof(self, place: Place) -> Proof:
        kind = "roll" if self.fit.rolled else "total"
        every = (
            f"every {kind} of {self._dice}"
            if self._dice
            else "no dice are named; every number from first to last"
        )
        return Proof(
            check="gap",
            subject=self.subject,
            place=place,
            message=f"{every} has exactly one row{self._within}",
            over=_said(self.fit.faces[0], self.fit.faces[-1]),
            routine=True,
        )

    def _finding(
        self, check: str, row: Row, low: int, high: int, message: str, **more: Unpack[Particulars]
    ) -> Finding:
        heading = self.fit.heading
        if heading and heading.dice == self.fit.rolled:
            more |= {"command": rolling(heading.dice).command(), "reproduction": rolling(heading.dice)}
        more["detail"] = f"{self._identity} {low}..{high}"
        place, witness = self._place(row), {"roll": low}
        return Finding(
            check=check,
            subject=self.subject,
            book=book(self.document),
            place=place,
            message=message,
            witness=witness,
            **more,
        )

    def _gap(self, gap: range, row: Row) -> Finding:
        low, high = self._ends(gap)
        stray = re.compile(rf"(?<![\w+-])0?{low} ?[-‒–—] ?0?{high}(?!\w)")
        ran_in = next((match for cell in row.cells if (match := stray.search(cell))), None)
        return self._finding(
            "gap",
            row,
            low,
            high,
            f"no row covers a roll of {_said(low, high)}{self._on_dice}",
            extent=self._extent(len(gap)),
            struck=Struck(len(gap), self._identity),
            help=f"`{ran_in[0]}` stands in the text of the row `{row.key}`; give it a row of its own"
            if ran_in
            else f"add a row for {_said(low, high)}, or widen a row next to it",
        )

    def _overlap(self, shared: Stretch, earlier: Row, later: Row) -> Finding:
        span, written = span_of(shared, self.fit.faces), [end for end in shared if end is not None]
        low, high = self._ends(span) if span else (written[0], written[-1])
        rows = "two rows" if earlier.key == later.key else f"the rows `{earlier.key}` and `{later.key}` both"
        return self._finding(
            "overlap",
            later,
            low,
            high,
            f"{rows} cover a roll of {_said(low, high)}{self._on_dice}",
            extent=self._extent(len(span)),
            help="renumber one of the two rows",
            related=((self._place(earlier), "the other row"),),
        )

    def _unreachable(self, row: Row) -> Finding:
        ends = ends_of([row])
        return self._finding(
            "unreachable",
            row,
            ends[0],
            ends[-1],
            f"no roll of {self._dice} reaches the row `{row.key}`",
            extent=f"{self._dice} gives {_said(self.fit.faces[0], self.fit.faces[-1])}",
            help=f"renumber the rows, or name the modifier in the heading: `{self._dice} + modifier`",
        )

    @property
    def _dice(self) -> str:
        heading = self.fit.heading
        if heading and heading.modified:
            return f"{heading.dice} with a modifier" if self.column.borrowed else self.column.title
        return heading.dice if heading else ""

    @property
    def _within(self) -> str:
        return self.column.within and f", {self.column.within}"

    @property
    def _on_dice(self) -> str:
        return (self._dice and f" on {self._dice}") + self._within

    @property
    def _identity(self) -> str:
        return self.fit.heading.identity if self.fit.heading else ""

    def _ends(self, positions: range) -> tuple[int, int]:
        return self.fit.faces[positions[0]], self.fit.faces[positions[-1]]

    def _extent(self, count: int) -> str:
        faces = self.fit.faces
        if not self.fit.rolled:
            return f"{count:,} of the totals from {faces[0]} to {faces[-1]}"
        return f"{count:,} of the {len(faces):,} results of {self._dice}"

    def _place(self, row: Row) -> Place:
        return place_of(self.document, row.line, row.key)


def _said(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}{' to ' if low < 0 else '-'}{high}"
