"""Deciding what a column of keys is rolled on, or why it cannot be checked."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from odds.language.markdown import Document
from odds.limits import Limits
from verify.markdown_lint.columns import Column
from verify.markdown_lint.context import prose_near
from verify.markdown_lint.coverage import Coverage, cover, cover_without
from verify.markdown_lint.dice import EXPRESSION, Heading, Roll, digit_faces, roll
from verify.markdown_lint.keys import Row, is_mistyped, is_subheading
from verify.markdown_lint.languages import MODIFIER, with_d

_MODIFIER_IN_PROSE = re.compile(
    r"\b(?:add(?:s|ed|ing)?|subtract\w*|modifi\w+|mods?|bonus\w*|penalt\w+|plus|minus|adjust\w*|DMs?\b ?[-+−]"
    rf"|cumulative|{MODIFIER})\b|(?<![\w])[+−±]\s?\w|\s[-–]\d|\d\+[a-z]",
    re.IGNORECASE,
)
_MODIFIER_IN_ROW = re.compile(r"\b(?:again|re-?roll|(?:next|future|later) rolls?)\b", re.IGNORECASE)
_ZERO_FOR_TOP = (10, 100, 1000)


@dataclass(frozen=True, slots=True)
class Reading:
    """Rows, and the totals that they must cover."""

    rows: Sequence[Row]
    faces: Sequence[int]
    coverage: Coverage
    dice: str
    rollable: bool
    """Whether `odds roll` gives these faces: not so with a modifier, tens and units, or a 0 for 10."""
    modified: bool


def read_column(document: Document, column: Column, limits: Limits) -> list[Reading] | str | None:
    """How to read a column; or the reason to skip it; or None if it is no roll table at all."""
    heading, rows = column.heading, column.rows
    unread = [row for row in rows if row.stretches is None]
    if len(unread) * 2 >= len(rows) and not (column.certain and heading and heading.bare and len(rows) > 1):
        return None
    if heading is None:
        return f"`{column.title}` does not say which dice to roll" if len(rows) > 1 else None
    readings: list[Reading] | str = ""
    if len(unread) < len(rows) and all(is_mistyped(row.key) or is_subheading(row.key) for row in unread):
        readings = _readings(document, column, heading, limits)
    if unread and isinstance(readings, str):
        return f"the row `{unread[0].key[:40]}` is not a number or a rising range"
    # Numbers under a dice heading that is not the first are more often results than rolls.
    likely = column.certain or any(
        row.stretches and row.stretches[0][0] != row.stretches[0][1] for row in rows
    )
    return None if isinstance(readings, str) and not likely and not _says_roll(column) else readings


def _says_roll(column: Column) -> bool:
    return "roll" in column.title.lower()


def _readings(document: Document, column: Column, heading: Heading, limits: Limits) -> list[Reading] | str:
    if heading.several:
        return f"`{column.title}` names more than one roll"
    rolled = roll(heading.dice, limits)
    if isinstance(rolled, str):
        return rolled
    if not rolled.faces:
        return f"`{heading.dice}` does not give whole numbers"
    readings = []
    for rows in _restarts(column.rows):
        if _are_thresholds(rows):
            return "the rows are thresholds, of which several can be met at once"
        reading = _reading(document, column, heading, rows, rolled)
        if reading is None or not _fits(reading, column.certain):
            return f"the rows do not look like the rolls of {heading.dice}"
        readings.append(reading)
    return readings


def _ends(rows: Sequence[Row]) -> list[int]:
    return sorted(
        end for row in rows for stretch in row.stretches or () for end in stretch if end is not None
    )


def _restarts(rows: list[Row]) -> list[list[Row]]:
    """Several tables under one heading: the numbers run to the same end, and start again."""
    read = [(n, _ends([row])) for n, row in enumerate(rows) if row.stretches]
    first = read[0][1][0]
    cuts = [n for (_, before), (n, ends) in pairwise(read[1:-1]) if ends[0] == first < before[0]]
    parts = [rows[start:stop] for start, stop in pairwise([0, *cuts, len(rows)])]
    tops = {next(_ends([row])[-1] for row in reversed(part) if row.stretches) for part in parts}
    return parts if len(tops) == 1 else [rows]


def _are_thresholds(rows: Sequence[Row]) -> bool:
    stretches = [stretch for row in rows for stretch in row.stretches or ()]
    return any(sum(stretch[end] is None for stretch in stretches) > 1 for end in (0, 1))


def _reading(
    document: Document, column: Column, heading: Heading, rows: Sequence[Row], rolled: Roll
) -> Reading | None:
    """None if a key that cannot be read is neither a slip nor a note under a table that is whole without it."""
    reading = _as_written(document, column, heading, [row for row in rows if row.stretches], rolled)
    unread = [row for row in rows if not row.stretches]
    slips = [row for row in unread if is_mistyped(row.key)]
    if len(slips) < len(unread) and (reading.modified or _misses_top(reading)):
        return None
    if len(slips) > max(1, len(rows) // 8):
        return None
    keyed = [row for row in rows if row.stretches or is_mistyped(row.key)]
    suspects = slips or _suspect(reading, column.certain)
    if suspects:
        sound = [row for row in reading.rows if row is not suspects[0]]
        mended = _as_written(document, column, heading, sound, rolled)
        if coverage := cover_without(keyed, suspects, mended.faces):
            if mended.modified:
                coverage.unreachable.clear()
            if slips or coverage.faults == 1:
                return replace(mended, coverage=coverage)
    return None if slips else reading


def _misses_top(reading: Reading) -> bool:
    return any(gap.stop == len(reading.faces) for gap, _ in reading.coverage.gaps)


def _suspect(reading: Reading, certain: bool) -> list[Row]:
    """A key that can be read, but is far out of its place: `46`, `4-60`, `4-` or `-6` for `4-6`."""
    rows, coverage = reading.rows, reading.coverage
    if not coverage.faults or len(rows) < 3:
        return []
    low, *_, high = _ends([rows[0], rows[-1]])
    wild = [
        row
        for row in rows[1:-1]
        if any(end is None or not low <= end <= high for stretch in row.stretches or () for end in stretch)
    ]
    if not wild and not reading.modified:
        wild = [row for row in rows if _ends([row])[-1] > reading.faces[-1]]
    if not wild and not _fits(reading, certain):
        shared = Counter(row for _, *both in coverage.overlaps for row in both)
        wild = [row for row, _ in shared.most_common(1)]
    return wild if len(wild) == 1 else []


def _as_written(
    document: Document, column: Column, heading: Heading, rows: Sequence[Row], rolled: Roll
) -> Reading:
    ends = _ends(rows)
    faces = _faces(heading.dice, rolled, ends)
    modified = heading.modified or (
        not rolled.endless and _takes_modifier(document, column.line, rows, faces, ends)
    )
    if modified and (faces is rolled.faces or faces[0] == 0):
        # An unknown modifier can reach any total, so only the span that the rows claim is checked.
        faces = range(ends[0], ends[-1] + 1)
    elif rolled.endless and ends[-1] >= faces[-1]:
        faces, modified = range(faces[0], ends[-1] + 2), True
    coverage = cover(rows, faces)
    if modified:
        coverage.unreachable.clear()
    return Reading(rows, faces, coverage, heading.dice, faces is rolled.faces, modified)


def _faces(dice: str, rolled: Roll, ends: list[int]) -> Sequence[int]:
    digits, top = digit_faces(dice), rolled.faces[-1]
    if digits and ends[0] >= digits[0] and ends[-1] > digits[-1] // 2:
        return digits
    if top in _ZERO_FOR_TOP and len(rolled.faces) == top and ends[0] == 0 and ends[-1] < top:
        return range(top)
    return rolled.faces


def _takes_modifier(
    document: Document, line: int, rows: Sequence[Row], faces: Sequence[int], ends: list[int]
) -> bool:
    """Whether rows beyond the dice are meant for a modifier that the heading leaves out."""
    below, above = ends[0] < faces[0], ends[-1] > faces[-1]
    if not (below or above):
        return False
    stretches = [stretch for row in rows for stretch in row.stretches or ()]
    open_ended = (below and any(low is None for low, _ in stretches)) or (
        above and any(high is None for _, high in stretches)
    )
    if open_ended or ends[0] < min(0, faces[0]):
        return True
    rerolls = (cell for row in rows for cell in row.cells if _MODIFIER_IN_ROW.search(cell))
    texts = [prose_near(document, line, before=4, after=2), *rerolls]
    # In "roll 2d6 + Luck" the sign counts; in "2d6 + 3 wolves" it is part of another roll.
    return any(_MODIFIER_IN_PROSE.search(EXPRESSION.sub(" ", with_d(text))) for text in texts)


def _fits(reading: Reading, certain: bool) -> bool:
    """A table that is mostly wrong is more likely something else: an excerpt, or a list of difficulties."""
    rows, faces, coverage = reading.rows, reading.faces, reading.coverage
    missed = sum(len(gap) for gap, _ in coverage.gaps)
    faults = coverage.faults
    if missed * 2 > len(faces) or faults > max(2, len(rows) // 2):
        return False
    if certain:
        return True
    ends = sorted([*_ends(rows), *(faces[n] for gap, _ in coverage.mistyped for n in (gap[0], gap[-1]))])
    rising = all(_ends([a])[0] <= _ends([b])[0] for a, b in pairwise(rows))
    spanned = (ends[0], ends[-1]) == (faces[0], faces[-1]) and not reading.modified
    return len(rows) > 1 and (not faults or (rising and spanned and faults <= max(1, len(rows) // 4)))
