"""A sweep as a table whose rows, or cells, each lead to their own answer."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import odds
from cli import comparisons, phrases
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
    constants: list[tuple[str, str]]
    """Results that are the same in every row."""
    best: str
    remarks: list[str]


def table(book: odds.Rulebook, form: Form, found: odds.Sweep) -> Table:
    question, say = form.question, book._model.say
    down, across, *_ = *found.swept, None
    assert down
    names = comparisons.varying(question, found)
    same = [name for name in comparisons.ranked(question, found) if name not in names]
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
    refusal = comparisons.refusal_said(found) if across else ""
    return Table(
        down=question.inputs[down].title,
        across=across and question.inputs[across].title,
        headings=[comparisons.heading(question, found.rows, name) for name in names],
        rows=rows,
        tops=[say(value) for value in found.swept[across]] if across else [],
        constants=[_constant(question, found, name) for name in same],
        best=comparisons.best_said(book, question, found),
        remarks=[remark for remark in (comparisons.never_said(book, found, lead), refusal) if remark],
    )


def _constant(question: odds.Question, found: odds.Sweep, name: str) -> tuple[str, str]:
    result = next(row[name] for row in found.rows if name in row.results)
    return comparisons.heading(question, found.rows, name), phrases.in_a_cell(result)
