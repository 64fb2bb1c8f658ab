"""Sweeps and comparisons of readings."""

from __future__ import annotations

from typing import NamedTuple

import click

import odds
from cli import comparisons, phrases
from cli.terminal import layout
from cli.terminal.answers import assumptions
from cli.terminal.layout import WIDTH, bold, clipped, coloured, faint, wrapped
from odds.answers.results import headline
from odds.errors import printable

_BAR = 10
_CELL = 26
_HEADINGS = range(14, 5, -1)
"""Widths to wrap headings to, unless their columns are wider anyway. The first that shows the most is used."""
_HEADING_LINES = 4


class _Column(NamedTuple):
    heading: list[str]
    cells: list[str]
    left: bool

    @property
    def width(self) -> int:
        return max(map(layout.width_of, (*self.heading, *self.cells)))


def _column(heading: str, cells: list[str], narrow: int, left: bool = False) -> _Column:
    """The unit at a heading's end, as in "(mean months)", is not broken."""
    title, bracket, unit = heading.rpartition(" (") if heading.endswith(")") else (heading, "", "")
    unit = bracket.strip() + unit
    words = (len(word[:_CELL]) for word in (*title.split(), unit))
    width = max(narrow, *map(layout.width_of, cells), *words)
    *lines, last = wrapped(title, width) or [""]
    ending = [f"{last} {unit}".strip()] if len(last) + len(unit) < width else [last, *wrapped(unit, width)]
    return _Column([*lines, *map(printable, ending)], cells, left)


def sweep(book: odds.Rulebook, question: odds.Question, found: odds.Sweep) -> str:
    inputs = phrases.inputs_said(book, found.rows[0], leave_out=found.swept)
    top, inputs_shown = layout.title_line(question.title, inputs)
    names, is_grid = comparisons.varying(question, found), len(found.swept) == 2
    if is_grid:
        body, shown = _grid(book, question, found, names[0] if names else ""), 1
    else:
        body, shown = _rows(book, question, found, names)
    best = comparisons.best_said(book, question, found)
    remarks = [
        f"* {best}" if best and is_grid else best,
        comparisons.waste_said(question, found),
        comparisons.never_said(book, found, names[0]) if names else "",
        comparisons.refusal_said(found) if is_grid else "",
    ]
    asides = [
        comparisons.constants_said(question, found),
        f"To see others that vary, add --only and one of: {', '.join(names[shown:])}" * (len(names) > shown),
    ]
    said = [line for remark in remarks for line in wrapped(remark, hang=2)]
    said += [faint(line) for aside in asides for line in wrapped(aside, hang=2)]
    closing = assumptions(question, list(found.rows), "" if inputs_shown else inputs, hint=False)
    return "\n".join([*top, "", *body, *[""] * bool(said), *said, *closing])


def _columns(
    book: odds.Rulebook, question: odds.Question, found: odds.Sweep, names: list[str], narrow: int
) -> list[_Column]:
    """The swept input, and as many results as fit. The first result has bars, if it is a figure."""
    (swept,) = found.swept
    values = [clipped(book._model.say(row.inputs[swept]), _CELL) for row in found.rows]
    columns = [_column(clipped(question.inputs[swept].title, _CELL), values, narrow)]
    for name in names:
        room = WIDTH - 1 - sum(column.width + 2 for column in columns)
        results = [row.results.get(name) for row in found.rows]
        figures = any(headline(result) is not None for result in results)
        longest = max(room, _CELL) if name == names[-1] and not figures else _CELL
        cells = layout.lined_up([clipped(phrases.in_a_cell(result), longest) for result in results])
        barred = figures and name == names[0]
        cells = _with_bars(found, name, cells) if barred else cells
        column = _column(
            comparisons.heading(question, found.rows, name), cells, narrow, barred or not figures
        )
        if column.width > room:
            break
        columns.append(column)
    return columns


def _rows(
    book: odds.Rulebook, question: odds.Question, found: odds.Sweep, names: list[str]
) -> tuple[list[str], int]:
    """The table's lines, and the number of results in it."""
    columns: list[_Column] = []
    for narrow in _HEADINGS:
        tried = _columns(book, question, found, names, narrow)
        if not columns or max(len(column.heading) for column in tried) <= _HEADING_LINES:
            columns = max(columns, tried, key=len)
        if len(columns) > len(names):
            break
    table = layout.heading_rows([column.heading for column in columns])
    depth = len(table)
    for index, row in enumerate(found.rows):
        cells = [column.cells[index] for column in columns[: 1 if row.refused else None]]
        table.append(list(map(_marked, cells)) if index == found.best else cells)
    left = {place for place, column in enumerate(columns) if column.left}
    lines = [" " + line for line in layout.table(table, left)]
    for index, row in enumerate(found.rows):
        if row.refused:
            indent = layout.width_of(lines[depth + index]) + 2
            again = index and row.refused == found.rows[index - 1].refused
            said = wrapped("forbidden too" if again else f"forbidden: {row.refused}", WIDTH - indent)
            lines[depth + index] += "  " + ("\n" + " " * indent).join(said)
    return lines, len(columns) - 1


def _marked(cell: str) -> str:
    """In bold, around any colour. The padding stays plain, so that a table can trim it."""
    return click.style(cell.rstrip(), bold=True) + cell[len(cell.rstrip()) :]


def _with_bars(found: odds.Sweep, name: str, figures: list[str]) -> list[str]:
    bars = [layout.bar(share, _BAR) for share in comparisons.shares(found, name)]
    width = max(map(len, figures))
    return [
        f"{figure:>{width}} "
        + (coloured(f"{bar:{_BAR}} best", "green") if index == found.best else coloured(bar))
        for index, (figure, bar) in enumerate(zip(figures, bars, strict=True))
    ]


def _grid(book: odds.Rulebook, question: odds.Question, found: odds.Sweep, name: str) -> list[str]:
    (down, rows), (across, columns) = found.swept.items()
    say = book._model.say
    cells = [
        "forbidden" if row.refused else clipped(phrases.in_a_cell(row.results.get(name)), _CELL)
        for row in found.rows
    ]
    cells = [
        coloured(f"{cell}*", "green") if index == found.best else f"{cell} "
        for index, cell in enumerate(cells)
    ]
    labels = [clipped(text, 20) for text in (question.inputs[down].title, *map(say, rows))]
    tops = [clipped(say(value), 20) for value in columns]
    widths = [
        max(map(layout.width_of, (f"{top} ", *cells[i :: len(tops)]))) + 2 for i, top in enumerate(tops)
    ]
    about = comparisons.heading(question, found.rows, name) if name else "Nothing is allowed"
    lines = wrapped(f"{about}, with {question.inputs[across].title} across")
    for start, stop in _screenfuls(widths, WIDTH - 1 - max(map(len, labels))):
        table = [[faint(labels[0]), *(faint(top) + " " for top in tops[start:stop])]]
        table += [
            [label, *cells[i * len(columns) + start : i * len(columns) + stop]]
            for i, label in enumerate(labels[1:])
        ]
        lines += ["", *(" " + line for line in layout.table(table))]
    return lines


def _screenfuls(widths: list[int], room: int) -> list[tuple[int, int]]:
    """Runs of columns that each fit the room."""
    starts, used = [0], 0
    for index, width in enumerate(widths):
        if used and used + width > room:
            starts.append(index)
            used = 0
        used += width
    return list(zip(starts, [*starts[1:], len(widths)], strict=True))


def readings(
    book: odds.Rulebook, question: odds.Question, found: odds.Answer, others: list[odds.OtherReading]
) -> str:
    inputs = phrases.inputs_said(book, found)
    top, inputs_shown = layout.title_line(question.title, inputs)
    lines = []
    for other in (other for other in others if other.change):
        gloss = comparisons.gloss_of(question, other)
        said = wrapped(comparisons.reading_said(other) + f": {gloss}" * bool(gloss), hang=4)
        lines += ["", *map(bold, said), *("  " + line for line in _changes(question, found, other.answer))]
    if same := comparisons.unchanged_said(others):
        lines += ["", *wrapped(same, hang=2)]
    closing = assumptions(question, [found], "" if inputs_shown else inputs, hint=False)
    return "\n".join([*top, *lines, *closing])


def _changes(question: odds.Question, now: odds.Answer, other: odds.Answer) -> list[str]:
    if other.refused:
        return wrapped(other.refused, WIDTH - 2)
    rows = [
        [f"{title} ", before, "→", after]
        for title, before, after in comparisons.changes(question, now, other)
    ]
    return layout.table(layout.squeezed(rows, WIDTH - 2, gap=1), left={0, 3}, gap=1)
