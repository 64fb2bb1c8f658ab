"""Finding the columns of rolls in a file's tables, however they are stacked, folded or split."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from odds.language.markdown import Document, Grid, GridRow
from odds.language.rows import Stretch, plain_cell
from verify.markdown_lint.chances import is_chance_title
from verify.markdown_lint.context import prose_near, subject
from verify.markdown_lint.dice import EXPRESSION, Heading, read_heading
from verify.markdown_lint.keys import Row, is_subheading, read_key
from verify.markdown_lint.languages import RESULT, ROLL, with_d
from verify.markdown_lint.splitting import groups, is_numbered, key_at, splits

_UNFINISHED = re.compile(r"[\d…⋮<>≤≥+−]|\.\.|etc\b|else\b|other", re.IGNORECASE)
_SAYS_ROLL = re.compile(rf"(?:die |dice )?roll|die|dice|d|%|{ROLL}", re.IGNORECASE)
_SAYS_TOTAL = re.compile(rf"(?:dice |roll )?(?:total|sum|result|target|value)|summe|{RESULT}", re.IGNORECASE)
_NUMBERED = re.compile(r"([wtnk])(\d{1,3})", re.IGNORECASE)
_WHERE = "where "
_RECENT = 8
# Wider than any table of rolls; each column costs a pass over whole rows.
_WIDEST = 128


@dataclass(slots=True)
class Column:
    """The keys under one dice heading."""

    heading: Heading | None
    """None when the heading says "Roll" and nothing nearby says what."""
    title: str
    line: int
    grid: int
    certain: bool
    """Whether the heading alone shows that these are rolls. If not, the keys must show it too."""
    rows: list[Row] = field(default_factory=list)
    within: str = ""
    """The row of another column that this roll splits, or the subheading under which it starts again."""
    chances_only: bool = False
    """These are totals with their chances, and need not be all of them."""
    _starts: set[int] = field(default_factory=set)
    _first: int | None = None

    def add(self, row: Row) -> None:
        self.rows.append(row)
        if (start := row.start) is not None:
            self._starts.add(start)
            self._first = start if self._first is None else self._first

    def emptied(self, within: str) -> Column:
        return replace(self, within=within, rows=[], _starts=set(), _first=None)

    def starts_again_at(self, row: Row) -> bool:
        first, last = self._first, self.rows[-1].start if self.rows else None
        return first is not None and last is not None and row.start is not None and first < last > row.start

    def goes_on_in(self, other: Column) -> bool:
        """Whether `other` holds more rows of this table, rather than a table of its own."""
        if self._first is None or other._first is None or other._first <= self._first:
            return False
        if not (self.heading and other.heading and self.heading.identity == other.heading.identity):
            return False
        if other.within or self.chances_only != other.chances_only:
            return False
        if other.grid == self.grid:
            return len(other._starts & self._starts) <= len(other._starts) // 4 + (len(other._starts) > 1)
        last = self.rows[-1].start
        return other.grid == self.grid + 1 and last is not None and other._first >= last


def find_columns(document: Document) -> list[Column]:
    """Every column that may hold rolls, with its continuations joined to it."""
    found: list[Column] = []
    recent: list[Column] = []
    for number, grid in enumerate(document.grids):
        for column in _columns(document, grid, number):
            whole = next((earlier for earlier in recent[-_RECENT:] if earlier.goes_on_in(column)), None)
            if whole:
                whole.grid = number
                for row in column.rows:
                    whole.add(row)
            elif column.title:
                found.append(column)
                recent += [column] * (not column.within.startswith(_WHERE))
    return found


def _columns(document: Document, grid: Grid, number: int) -> Iterator[Column]:
    top, *rows = _from_heading(grid.rows)
    titles = [plain_cell(cell) for cell in top.cells[:_WIDEST]]
    columns = _headed(document, top, titles, number)
    if not columns:
        return
    if 0 in columns and _runs_across(titles, rows):
        printed = [(key_at(row, 0), row) for row in rows if is_chance_title(key_at(row, 0))]
        for index, key in enumerate(titles[1:], 1):
            chances = tuple((title, key_at(row, index), row.line_of(index)) for title, row in printed)
            columns[0].add(Row(top.line_of(index), key, _read(key, columns[0]), top.cells, chances))
        yield columns[0]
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
            yield from _stacked(column, _unsplit(group, index, inner), index, chances_at)


def _from_heading(rows: list[GridRow]) -> list[GridRow]:
    """Converters leave the heading row empty, or put a caption or the titles of groups in it."""
    if len(rows) <= 2 or not any(map(_heading_only, rows[1].cells[:_WIDEST])):
        return rows
    titles = [plain_cell(cell) for cell in rows[0].cells[:_WIDEST]]
    grouping = not all(titles) and _heading_only(rows[1].cells[0]) and read_key(key_at(rows[2], 0))
    return rows[1:] if not any(titles[1:]) or (grouping and not any(map(read_heading, titles))) else rows


def _headed(document: Document, top: GridRow, titles: list[str], number: int) -> dict[int, Column]:
    """An empty column for each title that may stand over rolls."""
    if _are_a_series(titles):
        return {}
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
        if totals and any(one and one.bare for one in headings):
            continue
        if heading is None and (totals or _SAYS_ROLL.fullmatch(title)):
            named = (with_d(one) for one in titles[1:] if is_chance_title(one))
            heading = _named(" ".join(named)) or _named_nearby(document, top.line)
        elif heading is None and not title and first and index > 1:
            heading = (
                first  # a fold whose second half repeats no heading; kept only if it continues the first
            )
        elif heading is None:
            continue
        columns[index] = Column(heading, title, top.line_of(index), number, certain, chances_only=totals)
    return columns


def _are_a_series(titles: list[str]) -> bool:
    """`T4 | T5 | T6` are tiers or turns, and no Swedish dice."""
    found = {(one[1].lower(), int(one[2])) for title in titles if (one := _NUMBERED.fullmatch(title))}
    return any((letter, number + 1) in found for letter, number in found)


def _same(heading: Heading, other: Heading | None) -> bool:
    return other is not None and heading.bare and other.bare and heading.identity == other.identity


def _heading_only(cell: str) -> bool:
    heading = read_heading(plain_cell(cell))
    return heading is not None and heading.bare


def _named_nearby(document: Document, line: int) -> Heading | None:
    """The dice for a column headed "Roll", if the heading or paragraph above names just one roll."""
    return _named(prose_near(document, line, before=1)) or _named(subject(document, line))


def _named(text: str) -> Heading | None:
    named = set(EXPRESSION.findall(text) or EXPRESSION.findall(with_d(text)))
    return read_heading(named.pop()) if len(named) == 1 else None


def _runs_across(titles: list[str], rows: list[GridRow]) -> bool:
    """Whether the keys stand in the heading row, with the results under them."""
    return (
        2 < len(titles) < _WIDEST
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
    column: Column, rows: Iterator[GridRow], index: int, chances_at: dict[int, str]
) -> Iterator[Column]:
    """A column's keys. A dice heading starts a new column, and so does a subheading over a fresh count."""
    subheadings: list[Row] = []
    for written in rows:
        if not (key := key_at(written, index)):
            continue
        chances = tuple((title, key_at(written, n), written.line_of(n)) for n, title in chances_at.items())
        row = Row(written.line_of(index), key, _read(key, column), written.cells, chances)
        if row.stretches is None and (heading := read_heading(key)):
            yield _closed(column, subheadings)
            column = Column(heading, key, row.line, column.grid, column.certain and not heading.doubtful)
            subheadings = []
        elif row.stretches is None and (_is_label(row) or is_subheading(key)):
            subheadings.append(row)
        else:
            if subheadings and column.starts_again_at(row):
                yield _closed(column, [])
                column = column.emptied(f"under `{subheadings[-1].key[:40]}`")
            subheadings = []
            column.add(row)
    yield _closed(column, subheadings)


def _is_label(row: Row) -> bool:
    """A row with words in one cell only: a subheading, a footnote, or a line that touches the table."""
    return sum(bool(cell.strip()) for cell in row.cells) == 1 and not _UNFINISHED.match(row.key)


def _read(key: str, column: Column) -> tuple[Stretch, ...] | None:
    # A ten-sided die shows its ten as 0.
    return read_key(key, column.heading is not None and column.heading.identity == "d10")


def _closed(column: Column, last: list[Row]) -> Column:
    """Words in the `last` rows head nothing, so they are keys that cannot be read."""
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
