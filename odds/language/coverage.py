"""Which numbers the rows of a table miss, share or lie outside. Declared and plain tables are checked alike."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Generic, TypeVar

from odds.language import declarations as d
from odds.language.rows import Keyed, Stretch, in_order
from odds.language.values import Value

Row = TypeVar("Row", bound=Keyed)


@dataclass(slots=True)
class Coverage(Generic[Row]):
    gaps: list[tuple[range, Row]] = field(default_factory=list)
    """Positions in the faces, so that a d66 has no gap between 16 and 21. With the row before, or else after."""
    overlaps: list[tuple[Stretch, Row, Row]] = field(default_factory=list)
    """With the two rows, in the order written."""
    unreachable: list[Row] = field(default_factory=list)
    mistyped: list[tuple[range, Row]] = field(default_factory=list)
    """Gaps with a row in their very place, whose key says something else."""

    @property
    def faults(self) -> int:
        return len(self.gaps) + len(self.overlaps) + len(self.unreachable) + len(self.mistyped)


def cover(rows: Sequence[Row], faces: Sequence[int]) -> Coverage[Row]:
    """The rows against the numbers that can come up, which are in rising order."""
    coverage, reached = Coverage(overlaps=list(overlaps(rows))), []
    for number, row in enumerate(rows):
        own = [(span.start, span.stop, number) for span in spans(row, faces)]
        reached += own
        if not own:
            coverage.unreachable.append(row)
    reached.sort()
    reach, holder = 0, reached[0][2] if reached else 0
    for start, stop, number in [*reached, (len(faces), 0, 0)]:
        if start > reach:
            coverage.gaps.append((range(reach, start), rows[holder]))
        if stop > reach:
            reach, holder = stop, number
    return coverage


def overlaps(rows: Sequence[Row]) -> Iterator[tuple[Stretch, Row, Row]]:
    """Each row is set against the one that reaches furthest among those that start before it."""
    furthest: tuple[float, int] | None = None
    for low, high, number in in_order(rows):
        if furthest and low <= furthest[0] and number != furthest[1]:
            earlier, later = sorted((furthest[1], number))
            yield _stretch(low, min(high, furthest[0])), rows[earlier], rows[later]
        furthest = max(furthest or (high, number), (high, number))


def clashes(rows: Sequence[d.Row]) -> dict[tuple[d.Row, d.Row], Value]:
    """Pairs of declared rows, each with a key that both cover. Every key with several rows has a pair here."""
    shared: dict[tuple[d.Row, d.Row], Value] = {}
    for (low, high), earlier, later in overlaps(rows):
        shared.setdefault((earlier, later), high if low is None else low)
    first_named: dict[Value, d.Row] = {}
    for row in rows:
        if not row.stretches and first_named.setdefault(row.key, row) is not row:
            shared[first_named[row.key], row] = row.key
    return shared


def joined(rows: Sequence[Keyed]) -> tuple[Stretch, ...]:
    """The whole numbers that the rows cover, in as few stretches as can be."""
    runs: list[tuple[float, float]] = []
    for low, high, _ in in_order(rows):
        if runs and low <= runs[-1][1] + 1:
            runs[-1] = runs[-1][0], max(high, runs[-1][1])
        else:
            runs.append((low, high))
    return tuple(_stretch(low, high) for low, high in runs)


def _stretch(low: float, high: float) -> Stretch:
    return None if low == -inf else int(low), None if high == inf else int(high)


def spans(row: Keyed, faces: Sequence[int]) -> list[range]:
    """The positions of the faces that a row covers."""
    return [span for stretch in row.stretches or () if (span := span_of(stretch, faces))]


def span_of(stretch: Stretch, faces: Sequence[int]) -> range:
    low, high = stretch
    return range(
        0 if low is None else bisect_left(faces, low),
        len(faces) if high is None else bisect_right(faces, high),
    )


def ends_of(rows: Sequence[Keyed]) -> list[int]:
    """The numbers written in the keys, in rising order."""
    return sorted(
        end for row in rows for stretch in row.stretches or () for end in stretch if end is not None
    )
