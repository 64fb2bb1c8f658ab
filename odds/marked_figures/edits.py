"""The changes to a file's text that make one marked figure or table true."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from odds.errors import InputError, Place
from odds.files import tidied
from odds.language.markdown.document import Document, Grid, Mark
from odds.language.rows import plain_cell, read_row_key
from odds.language.values import name_key
from odds.marked_figures.marks import Figure, Line, Odds
from odds.marked_figures.printed import BLANK, FIGURE, labelled, reprinted

_CLOSINGS = re.compile(r"(?:[\s*_`\u200b\u2060]|</\w{1,10}>)*")
_BAR = re.compile(r"(?<!\\)\|")
_MARGIN = re.compile(r"[\s>\ufeff]*")
_ROUGHLY = re.compile(r"[\s*_`≈~]*")
_MARKUP = re.compile(r"[\\`*\[\]<>|&%]|(?<![^\W_])_|_(?![^\W_])")
_NEAR = 200


class Edit(NamedTuple):
    """Columns count from 0, and may take in the line's end. New lines end in a plain newline."""

    line: int
    start: int
    end: int
    text: str
    about: str
    before: str | None = None
    after: str | None = None


class _Cell(NamedTuple):
    start: int
    text: str


def figure_edits(lines: Sequence[str], mark: Mark, figure: Figure) -> Iterator[Edit]:
    """`lines` are those of the file with their ends, in which invisible characters may shift the columns."""
    place = mark.place
    line, earlier = lines[place.line - 1], place.source.count("<!--", 0, place.column - 1)
    at = [found.start() for found in re.finditer("<!--", line)][earlier:][:1] or [0]
    found = [*FIGURE.finditer(_unstressed(line), max(0, at[0] - _NEAR), at[0])][-1:]
    if not (found and _CLOSINGS.fullmatch(line, found[0].end(), at[0])):
        help = (
            f"put the mark straight after its figure, on the same line; write {BLANK} for one to be filled in"
        )
        raise InputError("there is no figure before this mark", help=help)
    yield from _changed(place.line, 0, found[0], figure, lines[place.line - 2] * (place.line > 1))


def _unstressed(text: str) -> str:
    """An underscore of emphasis is no part of a word."""
    return text.replace("_", "*")


def _changed(line: int, offset: int, found: re.Match[str], figure: Figure, above: str = "") -> Iterator[Edit]:
    if (true := reprinted(found, figure.measure, figure.trial)) != found[0]:
        true = labelled(true, figure.measure, figure.trial, (above + found.string[: found.start()])[-_NEAR:])
        why = f" ({figure.trial.why})" if figure.trial.why else ""
        yield Edit(
            line, offset + found.start(), offset + found.end(), true, figure.about + why, found[0], true
        )


def table_edits(document: Document, lines: Sequence[str], mark: Mark, odds: Odds) -> Iterator[Edit]:
    """Figures are changed where they stand. Rows come and go with the values, unless they hold an author's words."""
    place = mark.place
    margin = place.source[: place.column - 1]
    if not _MARGIN.fullmatch(margin) or not lines[mark.last_line - 1].rstrip().endswith("-->"):
        raise InputError("the mark of a table stands on a line of its own, above the table")
    if (grid := document.grid_under(mark)) is None:
        yield _new_table(lines, mark, margin, odds)
        return
    width = len(odds.headings)
    _check_headings(document, grid, odds)
    rows = {row.line: _cells(lines[row.line - 1]) for row in grid.rows[1:]}
    known, placed = {name_key(line.key): line for line in odds.lines}, dict[str, int]()
    for number, cells in rows.items():
        key = plain_cell(tidied(cells[0].text))
        if len(cells) < width:
            raise InputError(f"this row has fewer than {width} cells", document.place(number))
        if odds.outcomes and (found := odds.outcomes(key)):
            placed |= dict.fromkeys(found[1], number)
            yield from _row_edits(document, number, cells[1:], [found[0]])
        elif odds.outcomes or _is_several(key):
            raise _stray(document.place(number), key)
        elif line := _named_by(key, known):
            placed[line.key] = number
            yield from _row_edits(document, number, cells[1:], line.figures)
        elif len(cells) == width and all(_is_only_a_figure(cell.text) for cell in cells[1:]):
            yield Edit(number, 0, len(lines[number - 1]), "", f"The row for {key}", before=key)
        else:
            raise _stray(document.place(number), key)
    model = next((rows[number] for number in placed.values()), None)
    after, spare = grid.line + 1, [""] * (len(grid.rows[0].cells) - width)
    widths = [len(cell.text) - 2 for cell in model or _cells(lines[grid.line - 1])]
    for line in odds.lines:
        after = placed.get(line.key, after)
        if line.key not in placed:
            row = margin + _row([*_texts(line, model), *spare], widths)
            yield _inserted(lines, after, [row], f"The row for {line.key}", line.key)


def _stray(place: Place, key: str) -> InputError:
    help = "take the row out, or change the mark's range; nothing was changed"
    return InputError(f"the mark above gives no figures for this row, “{key[:40]}”", place, help)


def _is_several(key: str) -> bool:
    stretches = read_row_key(key, False) or ()
    return len(stretches) > 1 or any(low != high for low, high in stretches)


def _named_by(text: str, known: dict[str, Line]) -> Line | None:
    """A row may say more than its value, as `+2` and `Novice (2)` do."""
    numbers = [found[0].replace("−", "-").removeprefix("+") for found in FIGURE.finditer(text)]
    return known.get(name_key(text)) or (known.get(name_key(numbers[0])) if len(numbers) == 1 else None)


def _check_headings(document: Document, grid: Grid, odds: Odds) -> None:
    headings, place = grid.rows[0].cells, document.place(grid.line)
    help = "mend the headings, or delete the table and `odds refresh` writes it anew"
    if len(headings) < len(odds.headings):
        raise InputError(f"this table needs {len(odds.headings)} columns for its mark", place, help)
    for written, wanted in zip(headings[1:], odds.headings[1:], strict=False) if odds.across else ():
        words, said = plain_cell(written).replace("−", "-").lower(), wanted.lower()
        value = said.rpartition(" ")[2]
        if not re.search(rf"(?<![\w.-]){re.escape(value)}(?![\w.])", words):
            raise InputError(
                f"the mark above has {wanted} where this table has “{written[:40]}”", place, help
            )


def _cells(line: str) -> list[_Cell]:
    start, end = len(line) - len(_MARGIN.sub("", line, 1)), len(line.rstrip())
    bars = [found.start() for found in _BAR.finditer(line)]
    edges = [*([start - 1] if bars[:1] != [start] else []), *bars, *([end] if bars[-1:] != [end - 1] else [])]
    return [_Cell(left + 1, line[left + 1 : right]) for left, right in pairwise(edges)] or [_Cell(end, "")]


def _is_only_a_figure(text: str) -> bool:
    return bool(_ROUGHLY.fullmatch(FIGURE.sub("", _unstressed(text), 1)))


def _row_edits(document: Document, line: int, cells: list[_Cell], figures: list[Figure]) -> Iterator[Edit]:
    for cell, figure in zip(cells, figures, strict=False):
        found = list(FIGURE.finditer(_unstressed(cell.text)))
        if not found and cell.text.strip() in ("", "-", "–", "—"):
            true, padding = _written(None, figure), cell.text.startswith(" ")
            if not (cell.text.strip() and figure.trial.figure is None):
                start = cell.start + (cell.text.find(cell.text.strip()) or padding)
                yield Edit(line, start, start + len(cell.text.strip()), true, figure.about, BLANK, true)
        elif not found:
            place = document.place(line, cell.text.strip())
            raise InputError(
                f"this cell has no figure for {figure.about}", place, f"write {BLANK} to have it filled in"
            )
        for match in [*found[:1], *(match for match in found[1:] if match["ratio"])]:  # as in 40% (2/5)
            yield from _changed(line, cell.start, match, figure)


def _texts(line: Line, model: list[_Cell] | None = None) -> list[str]:
    """A new row's cells, with its figures in the style of another row's."""
    styles = [FIGURE.search(cell.text) for cell in model[1:]] if model else [None] * len(line.figures)
    figures = zip(styles, line.figures, strict=False)
    return [_escaped(line.key), *(_written(style, figure) for style, figure in figures)]


def _written(style: re.Match[str] | None, figure: Figure) -> str:
    return labelled(reprinted(style, figure.measure, figure.trial), figure.measure, figure.trial)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _row(cells: Sequence[str], widths: Sequence[int]) -> str:
    padded = (cell.ljust(width) for cell, width in zip(cells, [*widths, *[0] * len(cells)], strict=False))
    return f"| {' | '.join(padded)} |"


def _new_table(lines: Sequence[str], mark: Mark, margin: str, odds: Odds) -> Edit:
    rows = [list(map(_escaped, odds.headings)), *map(_texts, odds.lines)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = f"|{'|'.join('-' * (width + 2) for width in widths)}|"
    table = [
        margin + text for text in (_row(rows[0], widths), rule, *(_row(row, widths) for row in rows[1:]))
    ]
    follows = any(not _MARGIN.fullmatch(line) for line in lines[mark.last_line :][:1])
    added = [margin.rstrip(), *table, *[margin.rstrip()] * follows]
    return _inserted(lines, mark.last_line, added, "The table", f"{len(odds.lines)} rows")


def _inserted(lines: Sequence[str], after: int, added: list[str], about: str, said: str) -> Edit:
    line = lines[after - 1]
    has_end = line.endswith(("\n", "\r"))
    text = "".join(f"{text}\n" if has_end else f"\n{text}" for text in added)
    return Edit(after, len(line), len(line), text, about, after=said)
