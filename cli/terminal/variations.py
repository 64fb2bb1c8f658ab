"""Sweeps and comparisons of readings."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

from cli.present.context import Title
from cli.present.readings import Reading, ReadingsView
from cli.present.sweeps import Column, SweepView
from cli.terminal import layout
from cli.terminal.frame import framed
from cli.terminal.layout import WIDTH, bold, clipped, coloured, faint, wrapped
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


def sweep(view: SweepView, more: str = "") -> str:
    is_grid = len(view.axes) == 2
    body, shown = (_grid(view), 1) if is_grid else _rows(view)
    remarks = [f"* {view.verdict}" if view.verdict and is_grid else view.verdict, *view.remarks]
    unseen = ", ".join(column.name for column in view.columns[shown:])
    asides = [view.constants, f"To see others that vary, add --only and one of: {unseen}" if unseen else ""]
    said = [line for remark in remarks for line in wrapped(remark, hang=2)]
    said += [faint(line) for aside in asides for line in wrapped(aside, hang=2)]
    return "\n".join(framed(view.context, [*body, *([""] if said else []), *said], more))


def _marks(columns: list[Column]) -> dict[str, str]:
    """A letter for each heading that the columns stand under, to keep their tops short."""
    headings = dict.fromkeys(column.title.under for column in columns if column.title.under)
    return {heading: f"[{chr(ord('a') + place % 26)}]" for place, heading in enumerate(headings)}


def _marked(title: Title, mark: str) -> str:
    """With a mark in place of its heading."""
    return Title("", f"{mark} {title.short}" if mark else title.short, title.unit).with_unit


def _columns(view: SweepView, narrow: int) -> list[_Column]:
    """What sets the rows apart, and as many results as fit. The first result has bars, if it is a figure."""
    (axis,) = view.axes
    leading = [(axis.title, axis.labels), *((result.title.short, result.cells) for result in view.followers)]
    columns = [
        _column(
            clipped(title, _CELL),
            [clipped(cell, min(_CELL, WIDTH // 2 // len(leading))) for cell in cells],
            narrow,
        )
        for title, cells in leading
    ]
    for shown in view.columns:
        room = WIDTH - 1 - sum(column.width + 2 for column in columns)
        longest = max(room, _CELL) if shown is view.columns[-1] and not shown.has_figures else _CELL
        cells = [
            "" if refused else clipped(cell, longest)
            for cell, refused in zip(shown.cells, view.refused, strict=True)
        ]
        cells = layout.lined_up(cells)
        barred = shown.has_figures and shown is view.columns[0]
        cells = _with_bars(shown, cells, view.best) if barred else cells
        heading = _marked(shown.title, _marks(view.columns).get(shown.title.under, ""))
        column = _column(heading, cells, narrow, barred or not shown.has_figures)
        if column.width > room:
            break
        columns.append(column)
    return columns


def _rows(view: SweepView) -> tuple[list[str], int]:
    """The table's lines, and the number of results in it."""
    columns: list[_Column] = []
    leading = 1 + len(view.followers)
    for narrow in _HEADINGS:
        tried = _columns(view, narrow)
        if not columns or max(len(column.heading) for column in tried) <= _HEADING_LINES:
            columns = max(columns, tried, key=len)
        if len(columns) == leading + len(view.columns):
            break
    table = layout.heading_rows([column.heading for column in columns])
    depth = len(table)
    for index, refused in enumerate(view.refused):
        cells = [column.cells[index] for column in columns[: leading if refused else None]]
        table.append(list(map(layout.marked, cells)) if index == view.best else cells)
    left = {place for place, column in enumerate(columns) if column.left}
    lines = [" " + line for line in layout.table(table, left)]
    for index, refused in enumerate(view.refused):
        if refused:
            indent = layout.width_of(lines[depth + index]) + 2
            again = index and refused == view.refused[index - 1]
            said = wrapped(f"{refused.word} too" if again else str(refused), WIDTH - indent)
            lines[depth + index] += "  " + ("\n" + " " * indent).join(said)
    shown = len(columns) - leading
    key = [f"{mark} {heading}" for heading, mark in _marks(view.columns[:shown]).items()]
    above = [line for text in key for line in wrapped(text, hang=4)]
    return [*above, "", *lines] if above else lines, shown


def _with_bars(column: Column, figures: list[str], best: int | None) -> list[str]:
    bars = [layout.bar(share, _BAR) for share in column.shares]
    width = max(map(len, figures))
    return [
        f"{figure:>{width}} " + (coloured(f"{bar:{_BAR}} best", "green") if index == best else coloured(bar))
        for index, (figure, bar) in enumerate(zip(figures, bars, strict=True))
    ]


def _grid(view: SweepView) -> list[str]:
    down, across = view.axes
    cells = [
        coloured(f"{clipped(cell, _CELL)}*", "green") if index == view.best else f"{clipped(cell, _CELL)} "
        for index, cell in enumerate(view.lead.cells)
    ]
    labels = [clipped(text, 20) for text in (down.title, *down.labels)]
    tops = [clipped(label, 20) for label in across.labels]
    widths = [
        max(map(layout.width_of, (f"{top} ", *cells[i :: len(tops)]))) + 2 for i, top in enumerate(tops)
    ]
    lines = wrapped(f"{view.lead.title.with_unit}, with {across.title} across")
    for start, stop in _screenfuls(widths, WIDTH - 1 - max(map(len, labels))):
        table = [[faint(labels[0]), *(faint(top) + " " for top in tops[start:stop])]]
        table += [
            [label, *cells[i * len(tops) + start : i * len(tops) + stop]]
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


def readings(view: ReadingsView, more: str = "") -> str:
    lines = []
    for other in view.differing:
        said = wrapped(other.setting + (f": {other.gloss}" if other.gloss else ""), hang=4)
        lines += ["", *map(bold, said), *("  " + line for line in _changes(other))]
    if view.unchanged:
        lines += ["", *wrapped(view.unchanged, hang=2)]
    return "\n".join(framed(view.context, lines[1:], more))


def _changes(other: Reading) -> list[str]:
    if other.refused:
        return wrapped(other.refused, WIDTH - 2)
    rows = [
        [_marked(title, " " if title.under else "") + " ", before, "→", after]
        for _, title, before, after in other.changes
    ]
    table = layout.table(layout.squeezed(rows, WIDTH - 2, gap=1), left={0, 3}, gap=1)
    lines: list[str] = []
    for under, run in groupby(zip(other.changes, table, strict=True), key=lambda pair: pair[0].title.under):
        lines += [*wrapped(under, WIDTH - 2), *(line for _, line in run)]
    return lines
