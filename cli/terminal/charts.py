"""Bars, curves, plans and ladders, drawn in text."""

from __future__ import annotations

from bisect import bisect_right
from fractions import Fraction

import click

from cli.present.bars import Bars
from cli.present.curves import Curve
from cli.present.ladders import Ladder
from cli.present.plans import Plans, Table, footnotes
from cli.terminal import layout
from cli.terminal.layout import WIDTH, bold, coloured, faint, wrapped
from odds.answers.wording import counted, short_fraction
from odds.errors import printable

_EIGHTHS_UP = " ▁▂▃▄▅▆▇█"
_STAY_BAR = 10


def bars(chart: Bars, most: int) -> list[str]:
    rows = chart.rows(most)
    texts = [[layout.clipped(row.label, 26), row.figure, short_fraction(row.chance)] for row in rows]
    room = max(1, min(30, WIDTH - 8 - sum(max(map(len, column)) for column in zip(*texts, strict=True))))
    cells = [
        [label, chance, coloured(layout.bar(row.length, room)), faint(exact) if exact else ""]
        for (label, chance, exact), row in zip(texts, rows, strict=True)
    ]
    return ["  " + line for line in layout.table(cells, left={2, 3} if chart.outcomes.numeric else {0, 2, 3})]


def curve(chart: Curve, width: int, height: int = 4) -> list[str]:
    """The chance so far, from 0 to 100%, against steps."""
    points, last = chart.points, chart.points[-1][0]
    steps = [n for n, _ in points]
    columns = width // last * last if last <= width else width
    heights = [
        points[bisect_right(steps, -(-(column + 1) * last // columns)) - 1][1] for column in range(columns)
    ]
    lines = []
    for row in reversed(range(height)):
        cells = (_EIGHTHS_UP[min(8, max(0, round(chance * height * 8) - 8 * row))] for chance in heights)
        label = {height - 1: "100% ┤", 0: "  0% ┤"}.get(row, "     │")
        lines.append(faint(label) + coloured("".join(cells).rstrip()))
    end = f"{last:,} {chart.unit}"
    return [*lines, faint("     0" + end.rjust(max(columns, len(end) + 2)))]


def plans(chart: Plans, most: int | None, name: str) -> list[str]:
    """The tables share the `most` rows."""
    tables = chart.tables(width=WIDTH)
    most = most and max(3, most // len(tables))
    if any(_fitted(table, most)[1] != table.rows[:most] for table in tables):
        tables = chart.tables(0, WIDTH)  # lists of values would be clipped, so each gets a row
    lines: list[str] = []
    for table in tables:
        tops, shown = _fitted(table, most)
        lines += [
            *map(bold, wrapped(table.player, WIDTH - 2)),
            *map(faint, wrapped(table.caption, WIDTH - 2)),
        ]
        lines += layout.table([*layout.heading_rows(tops), *shown])
        if left := len(table.rows) - len(shown):
            lines += map(faint, wrapped(f"and {counted(left, 'more row')}: add --only {name}", WIDTH - 2))
    lines += [faint(line) for note in footnotes(chart.plan) for line in wrapped(note, WIDTH - 2)]
    return ["  " + line for line in lines]


def _fitted(table: Table, most: int | None) -> tuple[list[list[str]], list[list[str]]]:
    """The lines of each heading, and the rows, narrowed to the screen."""
    headings, rows = table.headings, table.rows[:most]
    fits = all(len(line) <= WIDTH - 2 for line in layout.table([headings, *rows]))
    room = WIDTH if fits else max(6, (WIDTH - 2) // len(headings) - 2)
    tops = [wrapped(heading, room) or [""] for heading in headings]
    widest = [max(lines, key=len) for lines in tops]
    return tops, layout.squeezed([widest, *rows], WIDTH - 2)[1:]


def ladder(chart: Ladder) -> list[str]:
    """A line a stage: its mean stay as a figure and a bar, and where it leads."""
    longest = max((rung.mean or Fraction(0) for rung in chart.rungs), default=0) or 1
    rows = [
        [
            ("▶ " if rung.present else "  ") + printable(rung.marked),
            layout.clipped(rung.stay, 24),
            coloured(layout.bar((rung.mean or Fraction(0)) / longest, _STAY_BAR)),
            "",
        ]
        for rung in chart.rungs
    ]
    lines = layout.table(rows, left={0, 2}, trim=False)
    margin, drawn = max(map(layout.width_of, lines), default=0), []
    for rung, line in zip(chart.rungs, lines, strict=True):
        if rung.why:  # it has no bar, so the reason takes that room
            drawn += wrapped(f"{click.unstyle(line).rstrip()}: {rung.why}", hang=margin - _STAY_BAR - 2)
            continue
        remarks = (f"→ {chart.onward(rung)}" if rung.arrows else "", rung.reach)
        first, *rest = wrapped("  ".join(filter(None, remarks)), max(12, WIDTH - margin)) or [""]
        drawn += [layout.marked((line + first).rstrip()) if rung.present else (line + first).rstrip()]
        drawn += [" " * margin + more for more in rest]
    return drawn


def diagram(chart: Ladder) -> str:
    """A ladder on its own, as plain text for a file."""
    title = wrapped(f"{chart.title}: mean {chart.unit} in each, and where it leads")
    return click.unstyle("\n".join([*title, "", *ladder(chart), ""]))
