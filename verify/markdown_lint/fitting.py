"""Deciding what a column of keys is rolled on, or why it cannot be checked."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from odds.language.coverage import Coverage, cover, ends_of, spans
from odds.language.markdown import Document
from odds.language.notation import as_rolled, roll_pattern
from odds.limits import Limits
from verify.markdown_lint.context import prose_near
from verify.markdown_lint.dice import SIDES, Heading, is_mistyped_dice, roll_ends, roll_for_keys
from verify.markdown_lint.keys import Column, Row, by_digits, is_mistyped, is_percentile, is_subheading
from verify.markdown_lint.languages import MODIFIER, with_d

_MODIFIER_IN_PROSE = re.compile(
    r"\b(?:add(?:s|ed|ing)?|subtract\w*|modifi\w+|mods?|bonus\w*|penalt\w+|plus|minus|adjust\w*|DMs?\b ?[-+−]"
    rf"|cumulative|{MODIFIER})\b|(?<![\w])[+−±]\s?\w|\s[-–]\d|\d\+[a-z]",
    re.IGNORECASE,
)
_MODIFIER_IN_ROW = re.compile(r"\b(?:again|re-?roll|(?:next|future|later) rolls?)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Fit:
    """Rows, and the totals that they must cover."""

    rows: Sequence[Row]
    faces: Sequence[int]
    coverage: Coverage[Row]
    heading: Heading | None
    """None where no dice are named, so that only the span of the rows is checked."""
    rolled: str
    """The roll that gives these faces: `d10 - 1` for a d10 from 0 to 9. Empty if a modifier is unknown."""


class _Unfit(Exception):
    """Holds the reason why rows cannot be checked."""


def fit_column(document: Document, column: Column, limits: Limits) -> list[Fit] | str | None:
    """How a column is rolled on; or the reason to skip it; or None if it is no roll table at all."""
    heading, rows = column.heading, column.rows
    unread = [row for row in rows if row.stretches is None]
    is_said = (column.certain and heading and heading.bare) or (column.announced and column.starts)
    if len(unread) * 2 >= len(rows) and not (is_said and len(rows) > 1):
        return None
    if not column.borrowed and is_mistyped_dice(column.title):
        return f"`{column.title}` cannot be read as dice"
    is_rolled = column.certain or column.announced or _looks_rolled(column)
    headings: list[Heading | None] = [heading] if heading else []
    if is_rolled and (column.mentioned or not heading):
        headings.append(None)
    reason = f"the row `{unread[0].key[:40]}` is not a number or a rising range" if unread else None
    if len(unread) < len(rows) and all(is_mistyped(row.key) or is_subheading(row.key) for row in unread):
        for dice in headings:
            try:
                return [_fit(document, column, dice, part, limits) for part in _restarts(rows)]
            except _Unfit as unfit:
                reason = reason if unread else str(unfit)
    # Numbers under a dice heading that is not the first are more often results than rolls.
    has_ranges = any(row.is_band for row in rows)
    is_likely = not column.borrowed and (unread or has_ranges or "roll" in column.title.lower())
    return reason if is_rolled or is_likely else None


def _looks_rolled(column: Column) -> bool:
    """Whether the keys alone show a roll: they are percentile, or untitled and run as those of dice do."""
    ends, count = ends_of(column.rows), len(column.rows)
    is_die = (count > 2 and ends[0] == 1 and ends[-1] in SIDES) or (
        count >= 10 and (ends[0] <= 3 or ends[-1] == 100)
    )
    return (column.untitled and (is_die or bool(by_digits(ends)))) or is_percentile(
        [row.key for row in column.rows]
    )


def _fit(document: Document, column: Column, heading: Heading | None, rows: list[Row], limits: Limits) -> Fit:
    if heading and heading.others:
        # Where the rows run from the least roll of any to the greatest, they serve for all.
        reach = sorted(end for dice in (heading.dice, *heading.others) for end in roll_ends(dice) or ())
        if reach[:1] + reach[-1:] != [ends_of(rows)[0], ends_of(rows)[-1]]:
            raise _Unfit(f"`{column.title}` names more than one roll")
        heading = replace(heading, modified=True)
    if _are_thresholds(rows):
        raise _Unfit("the rows are thresholds, of which several can be met at once")
    fit = _mended(partial(_as_written, document, column, heading, limits), rows, column)
    if fit is None or not _is_likely(fit, column):
        dice, ends = heading.dice if heading else "any dice", ends_of(rows)
        raise _Unfit(f"the rows do not look like the rolls of {dice} (they run from {ends[0]} to {ends[-1]})")
    return fit


def _restarts(rows: list[Row]) -> list[list[Row]]:
    """Several tables under one heading: the numbers run to the same end, and start again."""
    read = [(n, ends_of([row])) for n, row in enumerate(rows) if row.stretches]
    first = read[0][1][0]
    cuts = [n for (_, before), (n, ends) in pairwise(read[1:-1]) if ends[0] == first < before[0]]
    parts = [rows[start:stop] for start, stop in pairwise([0, *cuts, len(rows)])]
    tops = {next(ends_of([row])[-1] for row in reversed(part) if row.stretches) for part in parts}
    return parts if len(tops) == 1 else [rows]


def _are_thresholds(rows: Sequence[Row]) -> bool:
    stretches = [stretch for row in rows for stretch in row.stretches or ()]
    return any(sum(stretch[end] is None for stretch in stretches) > 1 for end in (0, 1))


def _mended(as_written: Callable[[Sequence[Row]], Fit], rows: Sequence[Row], column: Column) -> Fit | None:
    """The fit, allowing for mistyped keys. None if an unread key is neither a slip nor a note under a whole table."""
    fit = as_written([row for row in rows if row.stretches])
    unread = [row for row in rows if not row.stretches]
    slips = [row for row in unread if is_mistyped(row.key)]
    misses_top = any(gap.stop == len(fit.faces) for gap, _ in fit.coverage.gaps)
    if len(slips) < len(unread) and (misses_top or not fit.rolled):
        return None
    if len(slips) > max(1, len(rows) // 8):
        return None
    keyed = [row for row in rows if row.stretches or is_mistyped(row.key)]
    if suspects := slips or _suspect(fit, column):
        mended = as_written([row for row in fit.rows if row is not suspects[0]])
        if _blame(keyed, suspects, mended) and (slips or mended.coverage.faults == 1):
            return mended
    return None if slips else fit


def _blame(rows: Sequence[Row], suspects: Sequence[Row], fit: Fit) -> bool:
    """Marks each suspect as the mistyped key of a gap. False unless each stands just where a gap is."""
    coverage, faces, left_out = fit.coverage, fit.faces, set(map(id, suspects))
    gaps = {(gap.start, gap.stop): n for n, (gap, _) in enumerate(coverage.gaps)}
    starts = [row.start or 0 for row in rows if id(row) not in left_out]
    ordered, taken = rows[::-1] if starts[0] > starts[-1] else rows, set()
    for n, row in enumerate(ordered):
        if id(row) in left_out:
            start = max((span.stop for span in spans(ordered[n - 1], faces)), default=-1) if n else 0
            after = (
                [span.start for span in spans(ordered[n + 1], faces)]
                if n + 1 < len(ordered)
                else [len(faces)]
            )
            gap = gaps.get((start, min(after, default=-1)))
            if gap is None and len(coverage.gaps) == len(suspects) == 1 and row.stretches is None:
                gap = 0  # where rows run across a fold, a row's neighbours are not those in the count
            if gap is None:
                return False
            coverage.mistyped.append((coverage.gaps[gap][0], row))
            taken.add(gap)
    coverage.gaps = [gap for n, gap in enumerate(coverage.gaps) if n not in taken]
    return True


def _suspect(fit: Fit, column: Column) -> list[Row]:
    """A key that can be read, but is far out of its place: `46`, `4-60`, `4-` or `-6` for `4-6`."""
    rows, coverage = fit.rows, fit.coverage
    if not coverage.faults or len(rows) < 3:
        return []
    low, *_, high = ends_of([rows[0], rows[-1]])
    wild = [
        row
        for row in rows[1:-1]
        if any(end is None or not low <= end <= high for stretch in row.stretches or () for end in stretch)
    ]
    if not wild and fit.rolled:
        wild = [row for row in rows if ends_of([row])[-1] > fit.faces[-1]]
    if not wild and not _is_likely(fit, column):
        shared = Counter(row for _, *both in coverage.overlaps for row in both)
        wild = [row for row, _ in shared.most_common(1)]
    return wild if len(wild) == 1 else []


def _as_written(
    document: Document, column: Column, heading: Heading | None, limits: Limits, rows: Sequence[Row]
) -> Fit:
    ends, stretches = ends_of(rows), [stretch for row in rows for stretch in row.stretches or ()]
    dice = as_rolled(heading.dice if heading else by_digits(ends), stretches)
    # With an unknown modifier or no dice at all, only the span that the rows claim is checked.
    faces: Sequence[int] = range(ends[0], ends[-1] + 1)
    if dice:
        rolled = roll_for_keys(dice, ends, limits)
        if isinstance(rolled, str) or not rolled.faces:
            raise _Unfit(rolled if isinstance(rolled, str) else f"`{dice}` does not give whole numbers")
        if (
            not heading
            or heading.modified
            or _takes_modifier(document, column.line, rows, rolled.faces, ends)
        ):
            faces, dice = rolled.faces if "{" in dice else faces, ""
        else:
            faces = rolled.faces
    coverage = cover(rows, faces)
    if not dice:
        coverage.unreachable.clear()
    if not coverage.gaps:
        coverage.overlaps = [overlap for overlap in coverage.overlaps if not overlap[2].is_split]
    return Fit(rows, faces, coverage, heading, dice)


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
    return any(_MODIFIER_IN_PROSE.search(roll_pattern().sub(" ", with_d(text))) for text in texts)


def _is_likely(fit: Fit, column: Column) -> bool:
    """A table that is mostly wrong is more likely something else: an excerpt, or a list of difficulties."""
    rows, faces, coverage = fit.rows, fit.faces, fit.coverage
    missed, faults = sum(len(gap) for gap, _ in coverage.gaps), coverage.faults
    if missed * (3 if column.borrowed else 2) > len(faces) or faults > max(2, len(rows) // 2):
        return False
    if column.certain and (fit.rolled or not column.borrowed):
        return True
    ends = sorted([*ends_of(rows), *(faces[n] for gap, _ in coverage.mistyped for n in (gap[0], gap[-1]))])
    firsts = [ends_of([row])[0] for row in rows]
    in_order = sorted(firsts) in (firsts, firsts[::-1])
    # Only words can show that rows with no dice, or with an unknown modifier, are rolled on.
    is_said = column.borrowed and (column.announced or not fit.heading)
    is_spanned = (ends[0], ends[-1]) == (faces[0], faces[-1]) and bool(fit.rolled or is_said)
    is_whole = not faults and (is_spanned or not column.borrowed or column.announced)
    most = max(2 if column.announced else 1, len(rows) // 4)
    return len(rows) > 1 and (is_whole or (in_order and is_spanned and faults <= most))
