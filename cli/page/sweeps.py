"""A sweep as a table whose rows, or cells, each lead to their own answer."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from cli.page.address import ONLY
from cli.page.form import Form
from cli.present.sweeps import SweepView
from cli.present.words import Refusal
from odds.language.values import in_words

_SHADES = 5


class Row(NamedTuple):
    """One answer: a row of a list, or a cell of a grid."""

    label: str
    link: str
    cells: list[str]
    share: Fraction
    best: bool
    refused: Refusal | None

    @property
    def shade(self) -> int:
        return round(self.share * _SHADES)


class Table(NamedTuple):
    down: str
    across: str | None
    """The second input, in a grid."""
    headings: list[str]
    rows: list[Row]
    tops: list[str]
    others: list[tuple[str, str]]
    """In a grid, the title and address of each other result that varies."""
    best: str
    remarks: list[str]


def table(view: SweepView, form: Form) -> Table:
    down, across = view.axes[0], view.axes[1] if view.axes[1:] else None
    columns = [view.lead] if across else [*view.columns, *view.followers]
    width = len(across.values) if across else 1
    rows = [
        Row(
            down.labels[index // width],
            form.link({key: in_words(value) for key, value in point.items()}),
            [column.cells[index] for column in columns],
            share,
            index == view.best,
            view.refused[index],
        )
        for index, (point, share) in enumerate(zip(view.points, view.lead.shares, strict=True))
    ]
    return Table(
        down=down.title,
        across=across.title if across else None,
        headings=[column.title.with_unit for column in columns],
        rows=rows,
        tops=across.labels if across else [],
        others=[(column.title.full, form.link({ONLY: column.name})) for column in view.columns[1:] if across],
        best=view.verdict,
        remarks=list(filter(None, (*view.remarks, view.constants))),
    )
