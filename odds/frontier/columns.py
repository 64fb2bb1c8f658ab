"""Many frames at once: each variable is a column of small codes, and a dictionary holds the values behind them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import repeat
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from odds.dice.costs import handling
from odds.dice.unbounded import Sealed, Tail, Undecided, seal, unseal
from odds.language.values import Value

Array: TypeAlias = NDArray[Any]
Frames = dict[str, Array]
"""A column for each live variable, and these two."""
ORIGIN, CHANCE = "#origin", "#chance"
"""The frame that this one came of, and the chance of that."""
ROUNDING = 2.0**-52
"""Twice the most that one operation on floats is out, as a share of its result."""
_TRUTHS = object(), object()
_SMALL_TABLE, _LARGE_TABLE, _SPARSEST = 1 << 18, 1 << 25, 48
_WIDEST_KEY = 1 << 62
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)

np.empty(
    30 << 20, np.uint8
)  # once it has freed this, glibc reuses the memory of smaller arrays, which is far quicker


class Dictionary:
    """The values of one variable. An open-ended number is kept by its bounds and its mean alone."""

    def __init__(self) -> None:
        self.values: list[Value] = []
        self._codes: dict[object, int] = {}
        self.has_open = False
        self.held = 0
        """The memory that it takes, counted in moves."""

    def code(self, value: Value) -> int:
        key = _TRUTHS[value] if type(value) is bool else value  # Python takes yes for 1
        try:
            code = self._codes.setdefault(key, len(self.values))
        except Undecided:
            return self.code(seal(value, loosely=True))
        if code == len(self.values):
            self.values.append(value)
            self.held += 10 + (len(value) // 2 if type(value) is tuple else 2 + 10 * handling(value))
            self.has_open |= type(value) in (Sealed, Tail)
        return code

    def encoded(self, values: Sequence[Value]) -> Array:
        with suppress(Undecided):
            if bool not in map(type, values):  # most are known, and are found without a call each
                codes = np.fromiter(map(self._codes.get, values, repeat(-1)), np.intp, len(values))
                fresh = np.flatnonzero(codes < 0)
                codes[fresh] = [self.code(values[at]) for at in fresh.tolist()]
                return codes
        return np.fromiter(map(self.code, values), np.intp)

    def decoded(self, codes: Array) -> list[Value]:
        values = map(self.values.__getitem__, codes.tolist())
        return list(map(unseal, values) if self.has_open else values)


class Growing:
    """An array that is appended to."""

    def __init__(self, kind: type = np.intp) -> None:
        self._room: Array = np.empty(16, kind)
        self.array = self._room[:0]

    def extend(self, items: Array) -> None:
        size, needed = len(self.array), len(self.array) + len(items)
        if needed > len(self._room):
            self._room = np.empty(2 * needed, self._room.dtype)
            self._room[:size] = self.array
        self._room[size:needed] = items
        self.array = self._room[:needed]


class Index:
    """Numbers the distinct rows of some columns from 0, as they are met.

    A row is packed into one key. That is its slot in a table where the keys are dense enough, and is otherwise hashed.
    """

    def __init__(self, width: int) -> None:
        self.columns = [Growing(np.int32) for _ in range(width)]
        self.size = 0
        self._radices = [0] * width
        self._numbers: Array = np.zeros(0, np.int32)
        """By slot: one more than the row's number, or 0."""
        self._keys: Array | None = None
        self._prefix: Index | None = None
        """Numbers all the columns but the last, where one key cannot hold them."""

    def numbered(self, columns: Sequence[Array], count: int) -> tuple[Array, Array]:
        """The number of each of `count` rows, and the positions of those that are new, in order of number."""
        parts = self._parts(columns, count)
        if self._is_outgrown(parts, count):
            self._rebuild(parts, count)
            return self.numbered(columns, count)
        slots = self._slots(parts, count)
        numbers = self._numbers.take(slots)
        fresh = np.flatnonzero(numbers == 0)
        if len(fresh):
            unknown, taken = fresh, slots.take(fresh)
            self._numbers[taken] = unknown  # of rows that share a slot, one is written last
            fresh = unknown[self._numbers.take(taken) == unknown]
            self._numbers[slots.take(fresh)] = np.arange(self.size + 1, self.size + len(fresh) + 1)
            numbers[unknown] = self._numbers.take(taken)
            self.size += len(fresh)
            for kept, column in zip(self.columns, columns, strict=True):
                kept.extend(column.take(fresh))
        return np.subtract(numbers, 1, dtype=np.intp), fresh

    def _parts(self, columns: Sequence[Array], count: int) -> Sequence[Array]:
        return [self._prefix.numbered(columns[:-1], count)[0], columns[-1]] if self._prefix else columns

    def _is_outgrown(self, parts: Sequence[Array], count: int) -> bool:
        if not len(self._numbers) or (
            self._keys is not None and 3 * (self.size + count) > 2 * len(self._keys)
        ):
            return True
        return any(part.max(initial=0) >= radix for part, radix in zip(parts, self._radices, strict=True))

    def _rebuild(self, parts: Sequence[Array], count: int) -> None:
        tops = [int(part.max(initial=0)) for part in parts]
        self._radices = [
            r if top < r else top + 1 + top // 3 for top, r in zip(tops, self._radices, strict=True)
        ]
        kept = [column.array for column in self.columns]
        if (room := prod(self._radices)) >= _WIDEST_KEY:
            self._prefix, self._radices = Index(len(parts) - 1), [0, self._radices[-1]]
            self._prefix.numbered(kept[:-1], self.size)
            self._radices[0] = self._prefix.size + 1
            room = prod(self._radices)
        self._keys = None
        if room > min(_LARGE_TABLE, max(_SMALL_TABLE, _SPARSEST * (self.size + count))):
            room = 1 << (2 * (self.size + count)).bit_length()
            self._keys = np.full(room, -1, np.int64)
        self._numbers = np.zeros(room, np.int32)
        self._numbers[self._slots(self._parts(kept, self.size), self.size)] = np.arange(1, self.size + 1)

    def _slots(self, parts: Sequence[Array], count: int) -> Array:
        keys = parts[0].astype(np.int64, copy=len(parts) > 1) if parts else np.zeros(count, np.int64)
        for part, radix in zip(parts[1:], self._radices[1:], strict=True):
            keys *= radix
            keys += part
        if (table := self._keys) is None:
            return keys.astype(np.intp, copy=False)
        hashed = keys.view(np.uint64) * _GOLDEN >> np.uint64(65 - len(table).bit_length())
        slots: Array = hashed.view(np.int64).astype(np.intp, copy=False)
        waiting = np.flatnonzero(table.take(slots) != keys)
        while len(waiting):  # open addressing, a probe at a time for all
            tried, wanted = slots.take(waiting), keys.take(waiting)
            free = table.take(tried) < 0
            table[tried[free]] = wanted[free]
            missed = table.take(tried) != wanted
            waiting = waiting[missed]
            slots[waiting] = (tried[missed] + 1) & (len(table) - 1)
        return slots


def started(columns: Frames, count: int) -> Frames:
    """Frames that are each their own origin."""
    return columns | {ORIGIN: np.arange(count), CHANCE: np.ones(count)}


def selected(frames: Frames, positions: Array, names: Iterable[str] | None = None) -> Frames:
    return {name: frames[name].take(positions) for name in (frames if names is None else names)}


def concatenated(parts: Sequence[Frames], names: Iterable[str]) -> Frames:
    if len(parts) == 1:
        return {name: parts[0][name] for name in names}
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def spread(firsts: Array, counts: Array) -> tuple[Array, Array]:
    """Ranges laid end to end: for each member, which range it is of, and the member itself."""
    owners = np.repeat(np.arange(len(counts)), counts)
    members = (firsts - (np.cumsum(counts) - counts)).take(owners)
    members += np.arange(len(owners))
    return owners, members
