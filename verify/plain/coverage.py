"""Which faces of a roll the rows of a table miss, share or lie outside."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from verify.plain.columns import Row


@dataclass(slots=True)
class Coverage:
    """Each `range` holds positions in the faces, so that a d66 has no gap between 16 and 21."""

    gaps: list[tuple[range, Row]] = field(default_factory=list)
    """With the row before the gap, or the first row."""
    overlaps: list[tuple[range, Row, Row]] = field(default_factory=list)
    """With the two rows, in the order written."""
    unreachable: list[Row] = field(default_factory=list)


def cover(rows: Sequence[Row], faces: Sequence[int]) -> Coverage:
    coverage = Coverage()
    spans = []
    for number, row in enumerate(rows):
        reached = [
            (start, stop, number)
            for low, high in row.stretches or ()
            for start in [0 if low is None else bisect_left(faces, low)]
            for stop in [len(faces) if high is None else bisect_right(faces, high)]
            if start < stop
        ]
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
