"""Sweeps and comparisons of readings."""

from __future__ import annotations

from typing import NamedTuple

import odds
from cli import comparisons, phrases
from cli.terminal import layout
from cli.terminal.answers import assumptions
from cli.terminal.layout import WIDTH, bold, clipped, coloured, faint, wrapped
from odds.answers.results import headline

_BAR = 10
_CELL = 26
_HEADING = 14
"""A heading is wrapped to this width, unless its column is wider anyway."""


class _Column(NamedTuple):
    heading: str
    cells: list[str]
    left: bool = False

    @property
    def width(self) -> int:
        words = (len(word[:_CELL]) for word in self.heading.split())
        return max(1, *map(len, self.cells), *words, min(len(self.heading), _HEADING))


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
    book: odds.Rulebook, question: odds.Question, found: odds.Sweep, names: list[str]
) -> tuple[list[_Column], int]:
    """As many as fit, and the number of results among them. The first result has bars, if it is a figure."""
    (swept,) = found.swept
    values = [clipped(book._model.say(row.inputs[swept]), _CELL) for row in found.rows]
    columns = [_Column(clipped(question.inputs[swept].title, _CELL), values)]
    for count, name in enumerate(names):
        room = WIDTH - 1 - sum(column.width + 2 for column in columns)
        results = [row.results.get(name) for row in found.rows]
        figures = any(headline(result) is not None for result in results)
        longest = max(room, _CELL) if name == names[-1] and not figures else _CELL
        cells = [clipped(phrases.in_a_cell(result), longest) for result in results]
        column = _Column(comparisons.heading(question, found.rows, name), cells, left=not figures)
        if column.width > room:
            return columns, count
        columns.append(column)
        if count == 0 and figures:
            columns.append(_Column("", _bars(found, name), left=True))
    return columns, len(names)


def _rows(
    book: odds.Rulebook, question: odds.Question, found: odds.Sweep, names: list[str]
) -> tuple[list[str], int]:
    columns, shown = _columns(book, question, found, names)
    table = layout.heading_rows([wrapped(column.heading, column.width) for column in columns])
    depth = len(table)
    for index, row in enumerate(found.rows):
        best = index == found.best
        cells = [
            coloured(cell, "green" if best else "cyan") if not heading else bold(cell) if best else cell
            for heading, cell in ((column.heading, column.cells[index]) for column in columns)
        ]
        table.append(cells[:1] if row.refused else cells)
    left = {place for place, column in enumerate(columns) if column.left}
    lines = [" " + line for line in layout.table(table, left)]
    for index, row in enumerate(found.rows, depth):
        if row.refused:
            indent = layout.width_of(lines[index]) + 2
            lines[index] += "  " + ("\n" + " " * indent).join(
                wrapped(f"forbidden: {row.refused}", WIDTH - indent)
            )
    return lines, shown


def _bars(found: odds.Sweep, name: str) -> list[str]:
    bars = [layout.bar(share, _BAR) for share in comparisons.shares(found, name)]
    return [f"{bar:{_BAR}} best" if index == found.best else bar for index, bar in enumerate(bars)]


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
    tops = [clipped(say(value), 20) + " " for value in columns]
    widths = [max(map(layout.width_of, (top, *cells[i :: len(tops)]))) + 1 for i, top in enumerate(tops)]
    about = comparisons.heading(question, found.rows, name) if name else "Nothing is allowed"
    lines = wrapped(f"{about}, with {question.inputs[across].title} across")
    for start, stop in _screenfuls(widths, WIDTH - 1 - max(map(len, labels))):
        table = [[faint(cell) for cell in (labels[0], *tops[start:stop])]]
        table += [
            [label, *cells[i * len(columns) + start : i * len(columns) + stop]]
            for i, label in enumerate(labels[1:])
        ]
        lines += ["", *(" " + line for line in layout.table(table, gap=1))]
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
    rows = [[title, before, "→", after] for title, before, after in comparisons.changes(question, now, other)]
    return layout.table(layout.squeezed(rows, WIDTH - 2, gap=1), left={0, 3}, gap=1)
