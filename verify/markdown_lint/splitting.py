"""A second column that splits some rows of the first, with another roll or with words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from odds.language.markdown import GridRow
from odds.language.notation import dice_pattern
from odds.language.rows import plain_cell
from verify.markdown_lint.keys import NO_KEY, read_key

_ANY = re.compile(r"|any|all|both|either")
_LEADING_RANGE = re.compile(r"\W{0,4}(\d{1,3})(?: ?[-–—] ?(\d{1,3}))?(?:$|[:.)])")


def key_at(row: GridRow, index: int) -> str:
    return _key(row.cells[index]) if index < len(row.cells) else ""


@lru_cache(maxsize=4096)  # the same few keys make up most tables
def _key(cell: str) -> str:
    key = plain_cell(cell)
    return "" if NO_KEY.fullmatch(key) else key


def groups(rows: Sequence[GridRow], outer: Sequence[int]) -> list[list[GridRow]]:
    """Runs of rows in which the keys of the `outer` columns are repeated or left empty."""
    found: list[list[GridRow]] = []
    last: dict[int, str] = {}
    for row in rows:
        keys = {index: key for index in outer if (key := key_at(row, index))}
        if not found or any(last.get(index) != key for index, key in keys.items()):
            found.append([])
        found[-1].append(row)
        last |= keys
    return found


def splits(grouped: Sequence[Sequence[GridRow]], index: int) -> bool:
    """Whether a column of dice is rolled afresh within the groups, and is no table of its own beside them."""
    starts = [found for group in grouped if (found := _starts(group, index))]
    several = sum(len(found) > 1 for found in starts)
    strays = sum(len(found) == 1 and found[0] > 1 for found in starts)
    rising = len(starts) > 1 and all(a[-1] < b[0] for a, b in pairwise(starts))
    return several > strays and not rising


def _starts(group: Sequence[GridRow], index: int) -> list[int]:
    keys = (read_key(key, ten_as_zero=True) for row in group if (key := key_at(row, index)))
    return [key[0][0] or 0 for key in keys if key]


def is_numbered(group: Sequence[GridRow], index: int, only_there: bool) -> bool:
    """Whether a group's cells, under a heading that names no dice, count up from 1 as a roll's rows do.

    A plain 1, 2, 3 could be prices or levels. It counts if the column is filled `only_there`, in split rows.
    """
    found = [_LEADING_RANGE.match(_without_dice(key_at(row, index))) for row in group]
    ends = [(int(match[1]), int(match[2] or match[1])) for match in found if match]
    counts_up = all(high + 1 == low for (_, high), (low, _) in pairwise([(0, 0), *ends]))
    return len(ends) == len(group) > 1 and counts_up and (only_there or ends[-1][1] > len(ends))


def _without_dice(cell: str) -> str:
    dice = "d" in cell[:3] and dice_pattern().match(cell)
    return cell[dice.end() :] if dice else cell


def split_by_words(rows: Sequence[GridRow], index: int, results: range) -> set[int]:
    """The `id` of each row that repeats the key above it for another terrain, season or the like.

    Such a column tells the rows of each key apart, and its words come up again or are left out elsewhere.
    """
    grouped = groups(rows, [index]) if len(results) > 2 else []
    repeated = [group for group in grouped if len(group) > 1]
    for other in results if repeated else ():
        words = [[key_at(row, other).lower() for row in group] for group in repeated]
        are_distinct = all(len(set(group)) == len(group) for group in words)
        if are_distinct and all(word and not read_key(word) for group in words for word in group):
            alone = [key_at(group[0], other).lower() for group in grouped if len(group) == 1]
            every = [*alone, *(word for group in words for word in group)]
            recur = len(set(every)) < len(every) or any(map(_ANY.fullmatch, alone))
            if recur and (other == index + 1 or len(set(alone)) <= 1):
                return {id(row) for group in repeated for row in group[1:]}
    return set()
