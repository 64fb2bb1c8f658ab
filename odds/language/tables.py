"""Markdown tables read as data."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from dataclasses import replace
from fractions import Fraction

from odds.errors import Place, RulebookError, suggest
from odds.files import enforce_share
from odds.language import syntax as s
from odds.language.declarations import Column, Row, Table
from odds.language.markdown import Document, Grid, GridRow, Passage
from odds.language.notation import as_rolled, dice_in_heading, dice_pattern, is_dice, tidy
from odds.language.parsing.expression_builder import parse_roll
from odds.language.rows import Stretch, plain_cell, read_row_key
from odds.language.values import Rational, Value, name_key, whole
from odds.limits import Limits

_BLANK = re.compile(r"[-‐-―−]*|n/a", re.IGNORECASE)
_NUMBER = re.compile(
    r"([-+]?) ?(\d{1,100}(?:\.\d{1,100}|/[1-9]\d{0,100})?|\d{1,3}(?:,\d{3}){1,9}|[¼-¾⅐-⅞]) ?(%?)"
)
_TARGET = re.compile(r"\d{1,9} ?\+")
_UNIT = re.compile(r"(?<=\d) ?[^\W\d_]+\.?$")
_SURELY_DICE = re.compile(r"\d*d(?:\d+|%|f)(?:[kd][hl]?\d*|!)*", re.IGNORECASE)
_LONGEST_SURE = 24
_MOST_COLUMNS = 200
_DICE_SHARE = 1 / 200
_Key = Rational | str
_Cell = tuple[GridRow, int]


class TableReader:
    def __init__(self, document: Document, spellings: dict[str, str], limits: Limits) -> None:
        self._document, self._spellings, self._limits = document, spellings, limits
        self._dice_cells = 0
        self._free: dict[Passage | None, list[Grid]] = {}
        """Under each heading, the Markdown tables that no declaration has named yet."""
        of_odds = {grid.line for mark in document.marks if mark.sure and (grid := document.grid_under(mark))}
        for grid in document.grids:
            if grid.line not in of_odds:
                self._free.setdefault(document.heading_above(grid.line), []).append(grid)

    def grids_for(self, tables: list[Table], block: Passage) -> list[Grid]:
        """A block's declarations take the Markdown tables just above it in its section, and then those below."""
        free = self._free.get(self._document.heading_above(block.line), [])
        start = max(0, bisect_left(free, block.line, key=lambda grid: grid.line) - len(tables))
        grids = free[start : start + len(tables)]
        del free[start : start + len(tables)]
        if len(grids) < len(tables):
            table = tables[len(grids)]
            help = "put it just above this block, under the same heading, with a row of |---| for each column"
            raise RulebookError(f"there is no Markdown table for `{table.name}`", table.place, help)
        return grids

    def filled(self, table: Table, grid: Grid) -> tuple[Table, ...]:
        """The table with its rows; for a chart, the table of its headings too."""
        heading, *rest = grid.rows
        lines = [row for row in rest if any(map(plain_cell, row.cells))]
        if not lines:
            raise RulebookError(
                f"the table `{table.name}` has no rows",
                self._document.place(grid.line),
                "add one under the |---| row",
            )
        dice = self._heading_dice(table, heading, lines)
        if len(heading.cells) > _MOST_COLUMNS:
            raise RulebookError(
                f"a table may have {_MOST_COLUMNS} columns at most", table.place, "split it in two"
            )
        columns, headings = (
            self._chart(table, heading) if table.chart else (self._columns(table, heading, dice), None)
        )
        cells = [[(line, index) for line in lines] for index in range(len(columns))]
        keys, stretches = self._keys(cells[0], dice, "row")
        if table.chart:  # the cells of a chart are all of one kind
            every = self._values(columns[1], [cell for column in cells[1:] for cell in column])
            values = [every[start : start + len(lines)] for start in range(0, len(every), len(lines))]
            names = columns[1].as_names
            for column, start in zip(columns[1:], range(0, len(names), len(lines)), strict=False):
                column.as_names = names[start : start + len(lines)]
        else:
            values = [self._values(*column) for column in zip(columns[1:], cells[1:], strict=True)]
        rows = tuple(
            Row(self._cell(line, 0), read[0], cover, read, tuple(map(plain_cell, line.cells)))
            for line, cover, read in zip(lines, stretches, zip(keys, *values, strict=True), strict=True)
        )
        rolled = as_rolled(dice, (stretch for cover in stretches for stretch in cover))
        die = self._dice(rolled, self._cell(heading, 0)) if dice else None
        filled = replace(table, columns=columns, rows=rows, die=die, dice=dice, line=grid.line)
        return (filled, replace(headings, line=grid.line)) if headings else (filled,)

    def _keys(self, cells: list[_Cell], dice: str, noun: str) -> tuple[list[_Key], list[tuple[Stretch, ...]]]:
        """What each row, or each column of a chart, is called, and the numbers that it covers."""
        texts = _texts(cells)
        percentile = bool(re.match(r"[^d]*d(?:%|1000?(?!\d))", dice))
        stretches = [read_row_key(text, percentile) for text in texts]
        # Only in a roll table can `1/2` mean "1 or 2".
        fractions = [None if dice else _fraction(text) for text in texts]
        stretches = [() if part else cover for part, cover in zip(fractions, stretches, strict=True)]
        if None in stretches and (dice or any(cover is not None for cover in stretches)):
            place = self._cell(*cells[stretches.index(None)])
            help = "write a number, a range such as 2-5, or an open end such as 6+"
            raise RulebookError(f"this {noun} does not say which numbers it covers", place, help)
        keys = [
            _first(cover[0]) if cover else part or self._name(text)
            for text, cover, part in zip(texts, stretches, fractions, strict=True)
        ]
        return keys, [cover or () for cover in stretches]

    def _chart(self, chart: Table, heading: GridRow) -> tuple[tuple[Column, ...], Table]:
        """A chart's columns, and its headings as a table that gives each column's number."""
        if len(heading.cells) < 2:
            raise RulebookError("a chart needs columns to pick from", chart.place, "declare it as a `table`")
        domains = {part.name: part.domain for part in chart.columns}
        corner = [
            _column_name(part) for part in re.split(r"\\+|/| vs\.? | against ", plain_cell(heading.cells[0]))
        ]
        down, across = corner if len(corner) == 2 and all(corner) else ("row", "column")
        cells = [(heading, index) for index in range(1, len(heading.cells))]
        columns, rows = [Column(self._cell(heading, 0), down, domains.get("rows"))], []
        texts, keys = _texts(cells), self._keys(cells, "", "column")
        for number, (text, key, cover) in enumerate(zip(texts, *keys, strict=True), 1):
            place, again = self._cell(heading, number), f" ({number})" if text in texts[: number - 1] else ""
            columns.append(Column(place, f"{across} {text}{again}", domains.get("cells")))
            rows.append(Row(place, key, cover, (key, number), (text, str(number))))
        parts = Column(chart.place, across, domains.get("columns")), Column(chart.place, "column number")
        return tuple(columns), Table(
            chart.place, chart.headings, chart.title, parts, (), tuple(rows), noun="column"
        )

    def _cell(self, row: GridRow, index: int) -> Place:
        """Where a cell stands, passing over earlier cells with the same text."""
        source, text = self._document.lines[row.line - 1], row.cells[index]
        after = 0
        for earlier in row.cells[:index]:
            after = max(after, source.find(earlier, after) + len(earlier))
        start = source.find(text, after)
        if not text or start < 0:
            return self._document.place(row.line)
        return Place(self._document.file, row.line, start + 1, len(text), source)

    def _heading_dice(self, table: Table, heading: GridRow, lines: list[GridRow]) -> str:
        """The dice of a roll table. A heading such as `2d6ro1` may also be a name, and stand over names."""
        title = plain_cell(heading.cells[0])
        if not (found := dice_in_heading(title)):
            return ""
        if _may_be_a_name(found[0]):
            is_named = any(column.name == _column_name(title) for column in table.columns)
            keys = (read_row_key(plain_cell(line.cells[0]), percentile=True) for line in lines)
            if is_named or not any(keys) or not self._is_readable(tidy(found[0])):
                return ""
        return tidy(found[0])

    def _is_readable(self, dice: str) -> bool:
        try:
            parse_roll(dice, "", self._limits)
        except RulebookError:
            return False
        return True

    def _dice(self, text: str, place: Place) -> s.Expr:
        self._dice_cells += 1
        enforce_share(self._limits, self._dice_cells, _DICE_SHARE, f"{place.file} has", "cells with dice")
        try:
            dice = parse_roll(text, place.file, self._limits)
        except RulebookError as error:
            raise RulebookError(error.message, place, error.help) from None
        for node in s.walk(dice):
            if isinstance(node, s.Word | s.Call):
                raise RulebookError("these dice cannot be read", place, "write them like 2d6 + 1")
            node.place = place
        return dice

    def _columns(self, table: Table, heading: GridRow, dice: str) -> tuple[Column, ...]:
        columns: dict[str, Column] = {}
        for index, cell in enumerate(heading.cells):
            name = _column_name(plain_cell(cell)) or f"column_{index + 1}"
            name = "roll" if dice and index == 0 else name
            if name in columns:
                raise RulebookError(
                    f"this table has two columns named `{name}`",
                    self._cell(heading, index),
                    "rename one of them",
                )
            columns[name] = Column(self._cell(heading, index), name)
        for column in table.columns:
            if column.name not in columns:
                message = f"the table has no column `{column.name}`"
                raise RulebookError(message, column.place, suggest(column.name, columns))
            if columns[column.name].domain or columns[column.name].better:
                raise RulebookError(f"`{column.name}` is described twice", column.place, "take one out")
            if column.many and column.name == next(iter(columns)):
                raise RulebookError(
                    "the first column names the rows, so it cannot hold lists",
                    column.place,
                    "take out `list of`",
                )
            columns[column.name] = column
        return tuple(columns.values())

    def _name(self, text: str) -> str:
        text = "none" if _BLANK.fullmatch(text) else text
        key = name_key(text)
        self._spellings[key] = self._spellings.get(key) or text
        return key

    def _values(self, column: Column, where: list[_Cell]) -> list[Value | s.Expr]:
        cells = _texts(where)
        filled = dict.fromkeys(filter(_is_filled, cells))
        kind = column.domain and (column.domain.source or column.domain.kind)
        kind = kind or (column.better and "number")
        is_text, is_number = kind == "text", kind in ("range", "number", "chance")
        if column.many:
            lists = [
                [part.strip() for part in re.split("[,;]", cell) if part.strip()] if cell in filled else []
                for cell in cells
            ]
            numbers = not is_text and all(_number(item) is not None for items in lists for item in items)
            read = _number if numbers else self._name
            return [tuple(map(read, items)) for items in lists]
        if (
            not is_text
            and (filled or kind == "truth")
            and all(cell.lower() in ("yes", "no") for cell in filled)
        ):
            return [cell.lower() == "yes" if cell in filled else None for cell in cells]
        if is_number or not kind:
            cells = _bare(cells, is_number)
            filled = dict.fromkeys(filter(_is_filled, cells))
        odd = [cell for cell in filled if _number(cell) is None and not is_dice(cell)]
        if odd and is_number:
            place = self._cell(*where[cells.index(odd[0])])
            raise RulebookError(
                f"`{odd[0]}` is not a number", place, "write a number or dice, or leave it blank"
            )
        unsure = (
            [] if odd or is_number else [cell for cell in filled if is_dice(cell) and _may_be_a_name(cell)]
        )
        if odd or is_text or not (filled or is_number) or not all(map(self._is_readable, unsure)):
            return [self._name(cell) for cell in cells]
        if unsure:
            column.as_names = [self._name(cell) for cell in cells]
        return [
            self._dice(cell, self._cell(*at)) if is_dice(cell) else _number(cell)
            for cell, at in zip(cells, where, strict=True)
        ]


def _texts(cells: list[_Cell]) -> list[str]:
    return [plain_cell(row.cells[index]) for row, index in cells]


def _column_name(heading: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", heading.lower()))


def _first(stretch: tuple[int | None, int | None]) -> int:
    return next(end for end in stretch if end is not None)


def _fraction(key: str) -> Fraction | None:
    number = None if key.endswith("%") else _number(key)
    return number if isinstance(number, Fraction) else None


def _may_be_a_name(dice: str) -> bool:
    """Whether dice could as well be a code, as `3d6x10` and `2d6ro1` could. `2d6 + 1` and `4d6kh3` could not."""
    words = re.finditer(rf"{dice_pattern().pattern}\w*", dice, dice_pattern().flags)
    return len(dice) > _LONGEST_SURE or not all(_SURELY_DICE.fullmatch(word[0]) for word in words)


def _bare(cells: list[str], is_number: bool) -> list[str]:
    """The cells without what they all have after their number: the `+` of a target, or a unit.

    Among plain numbers `3+` may be an open end, and `2 goblins` may be a name, so those need a declared range.
    """
    filled = set(filter(_is_filled, cells))
    if is_number or all(map(_TARGET.fullmatch, filled)):
        cells = [cell.rstrip("+ ") if _TARGET.fullmatch(cell) else cell for cell in cells]
    worded = [cell for cell in cells if _is_filled(cell) and _number(cell) is None and not is_dice(cell)]
    if is_number and worded and (unit := _UNIT.search(worded[0][-30:])):
        bare = {cell: cell.removesuffix(unit[0].strip()).strip() for cell in worded}
        cells = [bare.get(cell) or cell for cell in cells]
    return cells


def _is_filled(cell: str) -> bool:
    return not _BLANK.fullmatch(cell) and cell.lower() != "none"


def _number(cell: str) -> int | Fraction | None:
    match = _NUMBER.fullmatch(re.sub("[‐-―−]", "-", cell))
    if not match:
        return None
    sign, digits, percent = match.groups()
    value = Fraction(unicodedata.normalize("NFKC", digits).replace("⁄", "/").replace(",", ""))
    number: int | Fraction = whole(value * (-1 if sign == "-" else 1) / (100 if percent else 1))
    return number
