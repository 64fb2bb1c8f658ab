"""A sweep as a table whose rows, or cells, each lead to their own answer."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import odds
from cli import comparisons, phrases
from cli.page.address import ONLY
from cli.page.form import Form
from odds.language.values import in_words

_SHADES = 5


class Row(NamedTuple):
    """One answer: a row of a list, or a cell of a grid."""

    label: str
    link: str
    cells: list[str]
    share: Fraction
    best: bool
    refused: str | None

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


def table(book: odds.Rulebook, form: Form, found: odds.Sweep) -> Table:
    question, say = form.question, book._model.say
    down, across, *_ = *found.swept, None
    assert down
    names = comparisons.varying(question, found)
    others = names[1:] if across else []
    names = names[:1] if across else names
    lead = names[0] if names else ""
    rows = [
        Row(
            say(row.inputs[down]),
            form.link({name: in_words(row.inputs[name]) for name in found.swept}),
            [phrases.in_a_cell(row.results.get(name)) for name in names],
            share,
            index == found.best,
            row.refused,
        )
        for index, (row, share) in enumerate(zip(found.rows, comparisons.shares(found, lead), strict=True))
    ]
    remarks = [
        comparisons.waste_said(question, found),
        comparisons.never_said(book, found, lead),
        comparisons.refusal_said(found) if across else "",
        comparisons.constants_said(question, found),
    ]
    return Table(
        down=question.inputs[down].title,
        across=across and question.inputs[across].title,
        headings=[comparisons.heading(question, found.rows, name) for name in names],
        rows=rows,
        tops=[say(value) for value in found.swept[across]] if across else [],
        others=[(phrases.title_of(question.results[n], *found.rows), form.link({ONLY: n})) for n in others],
        best=comparisons.best_said(book, question, found),
        remarks=[remark for remark in remarks if remark],
    )
