"""Finding the columns of rolls in a file's tables, however they are stacked, folded or split."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest

from odds.language.markdown import Document, GridRow
from odds.language.rows import Stretch, plain_cell
from verify.markdown_lint.chances import is_chance_title
from verify.markdown_lint.context import cue_at, named_in, subject
from verify.markdown_lint.dice import Heading, is_mistyped_dice, read_heading, read_with_any_letter
from verify.markdown_lint.keys import Column, Row, is_subheading, leading_row, read_key
from verify.markdown_lint.languages import RESULT, ROLL
from verify.markdown_lint.layouts import all_grids, bare_column, bare_columns, digit_grid, rows_of_ranges
from verify.markdown_lint.splitting import groups, is_numbered, key_at, split_by_words, splits

_UNFINISHED = re.compile(r"[\d…⋮<>≤≥+−]|\.\.|etc\b|else\b|other", re.IGNORECASE)
_FIRST = re.compile(r"0?1(?!\d)")
_SAYS_ROLL = re.compile(rf"(?:die |dice )?roll|die|dice|d|%|{ROLL}", re.IGNORECASE)
_SAYS_TOTAL = re.compile(rf"(?:dice |roll )?(?:total|sum|result|target|value)|summe|{RESULT}", re.IGNORECASE)
_NUMBERED = re.compile(r"([wtnk])(\d{1,3})", re.IGNORECASE)
_CONTINUED = re.compile(r"\W*\bcont(?:inued|'?d)?\b\W*$", re.IGNORECASE)
_WHERE = "where "
_RECENT = 8
# Wider than any table of rolls; each column costs a pass over whole rows.
_WIDEST = 128


def find_columns(document: Document) -> list[Column]:
    """Every column that may hold rolls, with its continuations joined to it."""
    found: list[Column] = []
    recent: dict[int, tuple[Column, int]] = {}
    """The last few columns, each with the number of the grid in which it ends."""
    for number, rows in enumerate(all_grids(document)):
        for column in _columns(document, rows):
            joins = [
                whole for whole, last in recent.values() if _goes_on(document, whole, column, number - last)
            ]
            if whole := min(joins, key=lambda whole: whole.title != column.title, default=None):
                whole.add(*column.rows)
            elif column.title or column.borrowed:
                found.append(whole := column)
            if whole and not whole.within.startswith(_WHERE):
                recent[id(whole)] = whole, number
                recent = dict(list(recent.items())[-_RECENT:])
    return found


def _goes_on(document: Document, column: Column, other: Column, apart: int) -> bool:
    """Whether `other`, so many grids later, holds more rows of this table rather than a table of its own."""
    if apart > 1 or not (column.starts and other.starts) or other.starts[0] <= column.starts[0]:
        return False
    if (column.heading and column.heading.identity) != (other.heading and other.heading.identity):
        return False
    if other.within or column.chances_only != other.chances_only:
        return False
    if not apart:
        is_fold = not other.borrowed or other.title == column.title
        starts = set(other.starts)
        return is_fold and len(starts.intersection(column.starts)) <= len(starts) // 4 + (len(starts) > 1)
    above, below = (_CONTINUED.sub("", subject(document, part.line)) for part in (column, other))
    return above == below and min(other.starts) == other.starts[0] >= column.starts[-1]


def _columns(document: Document, grid: list[GridRow]) -> Iterator[Column]:
    top, *rows = _from_heading(grid)
    titles = [plain_cell(cell) for cell in top.cells[:_WIDEST]]
    if _are_a_series(titles):
        return
    if by_digits := digit_grid(document, top, titles, rows):
        yield by_digits
        return
    has_corner = bool(titles) and not read_key(titles[0])
    columns = _headed(document, top, titles) if has_corner else {}
    if 0 not in columns and not any(read_key(key_at(row, index)) for index in columns for row in rows):
        columns = {}
    if (0 in columns or not columns) and _runs_across(titles, rows, has_corner):
        title = titles[0] if has_corner else ""
        column = columns.get(0) or bare_column(cue_at(document, top.line), title, top.line)
        printed = [(key_at(row, 0), row) for row in rows if is_chance_title(key_at(row, 0))]
        for index in range(has_corner, len(titles)):
            chances = tuple((title, key_at(row, index), row.line_of(index)) for title, row in printed)
            column.add(
                Row(top.line_of(index), titles[index], _read(titles[index], column), top.cells, chances)
            )
        yield column
        return
    if all(column.borrowed for column in columns.values()) and (each := rows_of_ranges(document, top, rows)):
        yield from each
        return
    if not columns:
        if not has_corner:  # the first row stands where the titles should
            rows, titles = [top, *rows], [""] * len(titles)
        if not (columns := bare_columns(document, top, titles, rows)):
            return
    indexes = list(columns)
    # For each column, those to its left whose rows it splits.
    outer: dict[int, list[int]] = {indexes[0]: []}
    for left, index in pairwise(indexes):
        chain = [*outer[left], left]
        outer[index] = chain if splits(groups(rows, chain), index) else []
    for index, right in pairwise([*indexes, len(titles)]):
        # Dice in the very next column split this one's repeated rows, even if their keys are `odd` and `even`.
        next_door = right == index + 1 and right in columns and columns[right].title
        inner = right if outer.get(right) or next_door else None
        beside = range(0 if len(indexes) == 1 else index, right)
        printed_in = {} if outer[index] or outer.get(right) else {n: titles[n] for n in beside if n != index}
        chances_at = {n: title for n, title in printed_in.items() if is_chance_title(title)}
        for group in groups(rows, outer[index]) if outer[index] else [rows]:
            column = columns[index]
            if outer[index]:
                if sum(bool(key_at(row, index)) for row in group) < 2:
                    continue
                key = key_at(group[0], outer[index][-1])
                column = column.emptied(f"{_WHERE}{titles[outer[index][-1]]} is {key}")
                column.certain = columns[outer[index][0]].certain and not column.chances_only
            yield from _stacked(column, _unsplit(group, index, inner), index, beside, chances_at)


def _from_heading(rows: list[GridRow]) -> list[GridRow]:
    """The rows from the real heading on. Converters leave the first empty, or put a caption or group titles in it."""
    if len(rows[0].cells) == 1 and all(keyed := [leading_row(row.line, row.cells[0]) for row in rows[1:]]):
        rows = [rows[0], *(GridRow(row.line, (row.key, row.text)) for row in keyed if row)]
    if len(rows) > 1 and not any(map(plain_cell, rows[0].cells)):
        rows = rows[1:]
    if len(rows) <= 2 or not any(map(_heading_only, rows[1].cells[:_WIDEST])):
        return rows
    titles = [plain_cell(cell) for cell in rows[0].cells[:_WIDEST]]
    grouping = not all(titles) and _heading_only(rows[1].cells[0]) and read_key(key_at(rows[2], 0))
    return rows[1:] if not any(titles[1:]) or (grouping and not any(map(read_heading, titles))) else rows


def _headed(document: Document, top: GridRow, titles: list[str]) -> dict[int, Column]:
    """An empty column for each title that may stand over rolls."""
    headings = [read_heading(title) for title in titles]
    first = next(iter(headings), None)
    columns: dict[int, Column] = {}
    for index, (title, heading) in enumerate(zip(titles, headings, strict=True)):
        # `%` may head percentile rolls too, unless other dice stand before it.
        rolls = (heading and heading.bare and "%" not in title) or title == titles[0]
        if is_chance_title(title) and not rolls and (columns or title != "%"):
            continue
        certain = heading is not None and not heading.doubtful and (index == 0 or _same(heading, first))
        totals = index == 0 and bool(_SAYS_TOTAL.fullmatch(title)) and any(map(is_chance_title, titles[1:]))
        if totals and any(heading and heading.bare for heading in headings):
            continue
        column = Column(heading, title, top.line_of(index), certain, chances_only=totals)
        is_initial = len(title) == 1 and title.isalpha() and title != titles[0]  # `S | D | C`
        if heading is None and (totals or _SAYS_ROLL.fullmatch(title)) and not is_initial:
            column = bare_column(cue_at(document, top.line), title, column.line)
            column.heading = named_in(" ".join(filter(is_chance_title, titles[1:]))) or column.heading
            column.announced, column.untitled, column.chances_only = not totals, False, totals
            column.certain = column.certain and not index and not totals
        elif heading is None and not title and first and index > 1:
            column.heading = (
                first  # a fold whose second half repeats no heading; kept only if it continues the first
            )
        elif is_mistyped_dice(title) and not index:
            column.heading, column.announced = None, True
        elif heading is None and title == titles[0] and (foreign := read_with_any_letter(title)):
            column.heading, column.announced = (
                foreign,
                bool(re.search(r"\d\D(?:[468]|1[02]|20|100)\b", title)),
            )
        elif heading is None:
            continue
        columns[index] = column
    return columns


def _are_a_series(titles: list[str]) -> bool:
    """`T4 | T5 | T6` are tiers or turns, and no Swedish dice."""
    found = {(match[1].lower(), int(match[2])) for title in titles if (match := _NUMBERED.fullmatch(title))}
    return any((letter, number + 1) in found for letter, number in found)


def _same(heading: Heading, other: Heading | None) -> bool:
    return other is not None and heading.bare and other.bare and heading.identity == other.identity


def _heading_only(cell: str) -> bool:
    heading = read_heading(plain_cell(cell))
    return heading is not None and heading.bare


def _runs_across(titles: list[str], rows: list[GridRow], has_corner: bool) -> bool:
    """Whether the keys stand in the heading row, with the results under them."""
    return (
        1 + has_corner < len(titles) < _WIDEST
        and sum(not read_key(title) for title in titles[1:]) <= (len(titles) > 4 and all(titles))
        and not any(read_key(key_at(row, 0)) for row in rows)
    )


def _unsplit(rows: Sequence[GridRow], index: int, inner: int | None) -> Iterator[GridRow]:
    """Of the rows that a second roll splits, the first stands for all."""
    grouped = groups(rows, [index])
    only_there = not any(len(group) == 1 and key_at(group[0], index + 1) for group in grouped)
    for first, *rest in grouped:
        yield first
        if inner is not None:
            yield from (row for row in rest if not (key_at(first, inner) and key_at(row, inner)))
        elif rest and not is_numbered([first, *rest], index + 1, only_there):
            yield from rest


def _stacked(
    column: Column, rows: Iterator[GridRow], index: int, results: range, chances_at: dict[int, str]
) -> Iterator[Column]:
    """A column's keys. A dice heading starts a new column, and so does a subheading over a fresh count."""
    subheadings: list[Row] = []
    written_rows = list(rows)
    split = split_by_words(written_rows, index, results)
    for written, below in zip_longest(written_rows, written_rows[1:]):
        if not (key := key_at(written, index)):
            continue
        chances = tuple((title, key_at(written, n), written.line_of(n)) for n, title in chances_at.items())
        text = "|".join(cell for n, cell in enumerate(written.cells) if n in results and n != index)
        row = Row(
            written.line_of(index),
            key,
            _read(key, column),
            written.cells,
            chances,
            text,
            id(written) in split,
        )
        if row.stretches is None and (heading := read_heading(key)):
            yield _closed(column, subheadings)
            column = Column(heading, key, row.line, column.certain and not heading.doubtful)
            subheadings = []
        elif row.stretches is None and (
            _is_label(row, key_at(below, index) if below else "") or is_subheading(key)
        ):
            subheadings.append(row)
        else:
            if subheadings and column.starts_again_at(row):
                yield _closed(column, [])
                column = column.emptied(f"under `{subheadings[-1].key[:40]}`")
            subheadings = []
            column.add(row)
    yield _closed(column, subheadings)


def _is_label(row: Row, next_key: str = "") -> bool:
    """A row with words in one cell only: a subheading, a footnote, or a line that touches the table."""
    if sum(bool(cell.strip()) for cell in row.cells) != 1:
        return False
    is_over_first = _FIRST.match(next_key) and read_key(next_key)  # as `500 credits` may be
    return bool(is_over_first) or not _UNFINISHED.match(row.key)


def _read(key: str, column: Column) -> tuple[Stretch, ...] | None:
    # A ten-sided die shows its ten as 0.
    return read_key(key, column.heading is not None and column.heading.identity == "d10")


def _closed(column: Column, last: list[Row]) -> Column:
    """Finishes a column. Its `last` rows of words have no rows under them, so they count as unreadable keys."""
    for row in last:
        if not _is_label(row):
            column.add(row)
    # Where every key is repeated, one result takes several lines, and the first stands for them.
    keys = [row.key for row in column.rows]
    runs = [n for n, key in enumerate(keys) if n == 0 or key != keys[n - 1]]
    repeated = sum(end - start > 1 for start, end in pairwise([*runs, len(keys)]))
    if repeated < 2 or repeated * 2 <= len(runs):
        return column
    return replace(column, rows=[column.rows[n] for n in runs])
