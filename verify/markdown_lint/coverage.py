"""Which faces of a roll the rows of a table miss, share or lie outside."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from verify.markdown_lint.keys import Row


@dataclass(slots=True)
class Coverage:
    """Each `range` holds positions in the faces, so that a d66 has no gap between 16 and 21."""

    gaps: list[tuple[range, Row]] = field(default_factory=list)
    """With the row before the gap, or the first row."""
    overlaps: list[tuple[range, Row, Row]] = field(default_factory=list)
    """With the two rows, in the order written."""
    unreachable: list[Row] = field(default_factory=list)
    mistyped: list[tuple[range, Row]] = field(default_factory=list)
    """Gaps with a row in their very place, whose key says something else."""

    @property
    def faults(self) -> int:
        return len(self.gaps) + len(self.overlaps) + len(self.unreachable) + len(self.mistyped)


def cover_without(rows: Sequence[Row], suspects: Sequence[Row], faces: Sequence[int]) -> Coverage | None:
    """The coverage if the suspects' keys are mistyped; None unless each stands just where a gap is."""
    left_out = set(map(id, suspects))
    coverage = cover([row for row in rows if id(row) not in left_out], faces)
    gaps = {(gap.start, gap.stop): n for n, (gap, _) in enumerate(coverage.gaps)}
    starts = [row.start or 0 for row in rows if id(row) not in left_out]
    ordered, taken = rows[::-1] if starts[0] > starts[-1] else rows, set()
    for n, row in enumerate(ordered):
        if id(row) in left_out:
            start = max((stop for _, stop in _spans(ordered[n - 1], faces)), default=-1) if n else 0
            after = _spans(ordered[n + 1], faces) if n + 1 < len(ordered) else [(len(faces), 0)]
            gap = gaps.get((start, min(after, default=(-1, 0))[0]))
            if gap is None and len(coverage.gaps) == len(suspects) == 1 and row.stretches is None:
                gap = 0  # where rows run across a fold, a row's neighbours are not those in the count
            if gap is None:
                return None
            coverage.mistyped.append((coverage.gaps[gap][0], row))
            taken.add(gap)
    coverage.gaps = [gap for n, gap in enumerate(coverage.gaps) if n not in taken]
    return coverage


def _spans(row: Row, faces: Sequence[int]) -> list[tuple[int, int]]:
    return [
        (start, stop)
        for low, high in row.stretches or ()
        for start in [0 if low is None else bisect_left(faces, low)]
        for stop in [len(faces) if high is None else bisect_right(faces, high)]
        if start < stop
    ]


def cover(rows: Sequence[Row], faces: Sequence[int]) -> Coverage:
    coverage = Coverage()
    spans = []
    for number, row in enumerate(rows):
        reached = [(start, stop, number) for start, stop in _spans(row, faces)]
        spans += reached
        if not reached:
            coverage.unreachable.append(row)
    spans.sort()
    reach, holder = 0, spans[0][2] if spans else 0
    for start, stop, number in spans:
        if start > reach:
            coverage.gaps.append((range(reach, start), rows[holder]))
        elif start < reach and number != holder:
            earlier, later = sorted((holder, number))
            coverage.overlaps.append((range(start, min(stop, reach)), rows[earlier], rows[later]))
        if stop > reach:
            reach, holder = stop, number
    if reach < len(faces):
        coverage.gaps.append((range(reach, len(faces)), rows[holder]))
    return coverage
