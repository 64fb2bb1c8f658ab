"""Dice on the terminal: one roll in full, or several side by side."""

from __future__ import annotations

from collections.abc import Sequence

from cli.present.bars import Bars
from cli.present.rolls import FIGURES, GROUPS, LISTED, MEASURES, Rolled, RollTable, table
from cli.present.words import BOUNDED
from cli.terminal import charts, layout
from cli.terminal.layout import WIDTH, bold, coloured, faint, wrapped

_NAME = 24


def rolls(rolled: Sequence[Rolled]) -> str:
    numbers = [roll for roll in rolled if roll.is_number]
    parts = [[*_heading(roll), *_other(roll)] for roll in rolled if not roll.is_number]
    if numbers:
        chances = table(numbers)
        headings = [line for rolled in numbers for line in _heading(rolled)]
        grouped = ["Outcomes are grouped; --csv and --json list them one by one."] if chances.grouped else []
        notes = [line for note in (*chances.notes, *grouped) for line in wrapped(note, hang=2)]
        parts = [headings, *(_side_by_side if numbers[1:] else _alone)(chances), notes, *parts]
    return "\n\n".join("\n".join(part) for part in parts if part)


def _heading(rolled: Rolled) -> list[str]:
    first, *more = wrapped(f"{rolled.expression}: {rolled.words}", hang=2)
    notes = [line for note in rolled.outcomes.notes for line in wrapped(note, hang=2)]
    return [bold(first[: len(rolled.expression)]) + first[len(rolled.expression) :], *more, *notes]


def _other(rolled: Rolled) -> list[str]:
    if rolled.result is rolled.outcomes:
        return charts.bars(Bars(rolled.outcomes), LISTED if len(rolled.outcomes) <= LISTED else GROUPS)
    figure, doubts = rolled.entry.said.sentence, [BOUNDED] if rolled.result.is_bounded else []
    below = [" " * 8 + line for doubt in doubts for line in wrapped(doubt, WIDTH - 8)]
    return [f"Chance  {bold(figure)}", *below]


def _alone(chances: RollTable) -> list[list[str]]:
    (column,) = chances.columns
    figures = layout.table(list(zip(FIGURES, column.figures, strict=True)), left={0, 1})
    rows = ([row.label, *cells] for row, cells in zip(chances.rows, column.cells, strict=True))
    heading, *lines = layout.table([["Roll", *MEASURES], *rows])
    room = max(1, min(30, WIDTH - 2 - len(heading)))
    drawn = (coloured(layout.bar(length, room)) for length in column.lengths)
    return [figures, [faint(heading), *(f"{line}  {bar}" for line, bar in zip(lines, drawn, strict=True))]]


def _side_by_side(chances: RollTable) -> list[list[str]]:
    columns = chances.columns
    names = [layout.clipped(column.rolled.expression, _NAME) for column in columns]
    figures = zip(FIGURES, *(column.figures for column in columns), strict=True)

    def drawn(measures: Sequence[int]) -> list[str]:
        over = ["", *(MEASURES[m] if index == 0 else "" for m in measures for index in range(len(names)))]
        rows = (
            [row.label, *(column.cells[index][m] for m in measures for column in columns)]
            for index, row in enumerate(chances.rows)
        )
        lines = layout.table([over, ["Roll", *names * len(measures)], *rows])
        return [*map(faint, lines[:2]), *lines[2:]]

    together = drawn(range(len(MEASURES)))
    fits = all(layout.width_of(line) <= WIDTH for line in together)
    tables = [together] if fits else [drawn([measure]) for measure in range(len(MEASURES))]
    return [layout.table([["", *map(faint, names)], *figures], left={0}), *tables]
