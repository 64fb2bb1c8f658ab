"""Roll tables whose heading row names no dice: bare columns of keys, d66 grids, and a roll to each row."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from odds.language.coverage import ends_of
from odds.language.markdown import Document, Grid, GridRow, Passage, cells_of
from odds.language.rows import Stretch
from verify.markdown_lint.context import Cue, cue_at
from verify.markdown_lint.dice import SIDES, Heading, read_heading, roll_ends
from verify.markdown_lint.keys import Column, Row, is_percentile, read_key
from verify.markdown_lint.languages import RESULT
from verify.markdown_lint.splitting import key_at

_BAND = re.compile(r"\d ?(?:[-‐‑‒–—−]|to) ?\d")
_NUMBERING = re.compile(rf"#|n[or]\.?|n°|number|range|results?|total|value|{RESULT}", re.IGNORECASE)
_SAYS_ROLL = re.compile(r"\broll(?:s|ed)?\b", re.IGNORECASE)
_SAYS_CHECK = re.compile(r"\b(?:check|test|save|throw)(?: results?| total)?$", re.IGNORECASE)
_SEPARATOR = re.compile(r"[-–—=+:| \t]*")


def all_grids(document: Document) -> list[list[GridRow]]:
    """The rows of each table, with those that Markdown shows as a paragraph.

    Their row of `|---|` is short or missing, or an empty line parts them from the rest of their table.
    """
    grids: list[list[GridRow]] = []
    loose = [paragraph for paragraph in document.paragraphs if paragraph.text.count("|") > 2]
    parts: list[Grid | Passage] = [*document.grids, *loose]
    for part in sorted(parts, key=attrgetter("line")):
        if isinstance(part, Grid):
            grids.append(list(part.rows))
        elif rows := list(_loose_rows(part)):
            if grids and _are_cut_off(document, grids[-1], rows):
                grids[-1] += rows
            elif len(rows) > 2:
                has_corner = len(rows[0].cells) >= len(rows[1].cells) or not read_key(key_at(rows[0], 1))
                grids.append(rows if has_corner else [GridRow(part.line, ("", *rows[0].cells)), *rows[1:]])
    return grids


def _loose_rows(paragraph: Passage) -> Iterator[GridRow]:
    for line, text in enumerate(paragraph.text.split("\n"), paragraph.line):
        if "|" in text and not _SEPARATOR.fullmatch(text):
            yield GridRow(line, tuple(cells_of(text)))


def _are_cut_off(document: Document, above: list[GridRow], rows: list[GridRow]) -> bool:
    is_keyed = read_key(key_at(rows[0], 0)) and all(key_at(row, 0) != key_at(rows[0], 0) for row in above[:2])
    between = range(above[-1].line, rows[0].line - 1)
    return bool(is_keyed) and not any(document.lines[line].strip(" \t>") for line in between)


def bare_columns(
    document: Document, top: GridRow, titles: list[str], rows: Sequence[GridRow]
) -> dict[int, Column]:
    """An empty column for each that holds keys, and may be rolled on by the look of it or by the words above."""
    if pair := _two_dice(document, top, titles, rows):
        return pair
    columns: dict[int, Column] = {}
    for index, title in enumerate(titles):
        cells = [row.cells[index] for row in rows if index < len(row.cells)]
        is_banded = any(map(_is_band, cells))
        is_fold = index > 0 and index - 1 not in columns and 0 in columns and title == titles[0]
        keys = (
            [key for row in rows if (key := key_at(row, index))] if is_banded or is_fold or not index else []
        )
        starts = [stretches[0][0] or 0 for key in keys if (stretches := read_key(key))]
        if len(starts) * 3 < len(keys) * 2 or len(starts) < 2 - is_fold:
            continue
        if is_fold and (
            index + 1 == len(titles) or sum(a >= b for a, b in pairwise(starts)) * 3 > len(starts)
        ):
            continue
        named = next(filter(None, map(read_heading, titles)), None)  # as in `# | Effect (d6)`
        cue = Cue(named, True, True) if named and not named.doubtful else cue_at(document, top.line)
        column = bare_column(cue, title, top.line_of(index), first=title == titles[0])
        if is_banded and not index and _SAYS_CHECK.search(title):  # a roll with a bonus that is not known
            column = Column(None, title, column.line, False, announced=True, borrowed=True)
        if is_banded or is_fold or column.untitled or column.announced or cue.is_sure:
            columns[index] = column
    return columns


def _two_dice(
    document: Document, top: GridRow, titles: list[str], rows: Sequence[GridRow]
) -> dict[int, Column]:
    """Two first columns that hold each pair of faces of dice that the file names, a slip or two aside."""
    if len(rows) < 15 or len(titles) < 3 or key_at(rows[1], 0) not in ("", "1") or key_at(rows[1], 1) == "1":
        return {}
    keys = [[key for row in rows if (key := key_at(row, index))] for index in (0, 1)]
    if not all(side and all(key.isdecimal() and len(key) < 4 for key in side) for side in keys):
        return {}
    sides = [max(map(int, side)) for side in keys]
    are_named = all(
        count in SIDES and re.search(rf"(?i)[dwtnkкд]{count}\b", document.body) for count in sides
    )
    if not are_named or abs(len(rows) - sides[0] * sides[1]) * 10 > len(rows):
        return {}
    return {
        index: Column(Heading(f"d{count}"), titles[index], top.line_of(index), certain=True)
        for index, count in enumerate(sides)
    }


def bare_column(cue: Cue, title: str, line: int, first: bool = True) -> Column:
    untitled = first and (not title or bool(_NUMBERING.fullmatch(title)))
    announced = bool(_SAYS_ROLL.search(title)) or (untitled and cue.says_roll)
    certain = announced and cue.is_sure
    return Column(
        cue.dice, title, line, certain, announced, borrowed=True, mentioned=not cue.is_sure, untitled=untitled
    )


def digit_grid(document: Document, top: GridRow, titles: list[str], rows: Sequence[GridRow]) -> Column | None:
    """A grid with one die down the side for the tens, and one across the top for the units."""
    if (
        not 3 < len(titles) < 11
        or len(rows) < 2
        or not all(units := [_digits(title) for title in titles[1:]])
    ):
        return None
    if not all(tens := [_digits(key_at(row, 0)) for row in rows]):
        return None
    named = read_heading(titles[0]) or cue_at(document, top.line).dice
    sides = f"{max(map(max, tens))}{max(map(max, units))}"
    if named and re.fullmatch("d[2-8]{2}", named.identity):
        sides = named.identity[1:]
    elif named and named.others:
        if sorted(dice[-2:] for dice in (named.dice, *named.others)) != sorted(
            f"d{count}" for count in sides
        ):
            return None
    elif sides != "66" or (named and named.identity not in ("d6", "2d6")):
        return None
    elif titles[0] and not named and sum(len(cell) < 5 for row in rows for cell in row.cells[1:]) > 18:
        return None  # figures by level, say
    column = Column(Heading(f"d{sides}"), f"d{sides}", top.line, certain=True)
    for row, down in zip(rows, tens, strict=True):
        for index, across in enumerate(units, 1):
            if index < len(row.cells) and row.cells[index].strip():
                stretches = tuple((10 * ten + across[0], 10 * ten + across[-1]) for ten in down)
                key = ", ".join(str(low) if low == high else f"{low}-{high}" for low, high in stretches)
                column.add(Row(row.line_of(index), key, stretches, row.cells, text=row.cells[index]))
    return column if len(column.rows) * 2 > len(rows) * len(units) else None


def _is_band(cell: str) -> bool:
    return len(cell) < 24 and bool(_BAND.search(cell))


def _digits(key: str) -> range:
    low, high = (read_key(key) or [(0, 0)])[0]
    return range(low, high + 1) if low and high and 0 < low <= high < 10 else range(0)


def rows_of_ranges(document: Document, top: GridRow, rows: Sequence[GridRow]) -> list[Column]:
    """A table whose cells are keys, so that each row is a roll of its own, read along to the column's title."""
    banded = [n for row in rows for n, cell in enumerate(row.cells) if n and _is_band(cell)]
    if len(set(banded)) < 2:
        return []
    named, percentile = cue_at(document, top.line).dice, Heading("d100")
    for dice in (named, percentile) if named and roll_ends(named.dice) else (percentile,):
        if found := _rolled_along(rows, dice, min(banded), max(banded)):
            return found
    return []


def _rolled_along(rows: Sequence[GridRow], usual: Heading, first: int, last: int) -> list[Column]:
    """The keys of each row, between two columns; none unless a third of the rows span their dice."""
    found, whole = [], 0
    for row in rows:
        keys = [
            (index, key, read_key(key)) for index in range(1, len(row.cells)) if (key := key_at(row, index))
        ]
        label = key_at(row, 0)
        own = read_heading(label) if "(" in label else None
        dice = own or (Heading("d100") if is_percentile([key for _, key, _ in keys]) else usual)
        bottom, most = roll_ends(dice.dice) or (1, 100)
        column = Column(dice, label, row.line, True, within=f"in the row `{label[:40]}`", borrowed=True)
        for index, key, stretches in keys:
            # Beside the columns of ranges, a lone number is a key only if it is the least or the greatest roll.
            is_end = stretches in (((bottom, bottom),), ((most, most),))
            if first <= index <= last or (is_end and first - 1 <= index <= last + 1):
                column.add(Row(row.line_of(index), key, stretches, row.cells))
        if ends := ends_of(column.rows):
            found.append(column)
            covered = sum(_length(part, bottom, most) for key in column.rows for part in key.stretches or ())
            whole += (
                len(column.rows) > 1
                and (ends[0], ends[-1]) == (bottom, most)
                and covered < 1.5 * (most - bottom + 1)
            )
    return found if whole and whole * 3 >= len(found) else []


def _length(stretch: Stretch, bottom: int, most: int) -> int:
    low, high = stretch
    return (most if high is None else high) - (bottom if low is None else low) + 1
