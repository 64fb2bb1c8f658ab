"""What is rolled or dealt, and the ways for one face to come up: binomial for dice, hypergeometric for cards."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import comb, prod
from typing import NamedTuple

from odds.core.decks import Faces
from odds.core.operators import descending
from odds.dice.pmf import Pmf
from odds.dice.unbounded import Sealed, Tail
from odds.language.values import Value


class Group(NamedTuple):
    """Some dice that are alike."""

    faces: Faces
    sides: int
    size: int

    @property
    def is_open(self) -> bool:
        """Whether some face stands for many values. Such faces come first."""
        return bool(self.faces) and type(self.faces[0][0]) in (Tail, Sealed)


def group_of(die: Pmf[Value], size: int) -> Group:
    plain, open_ = die.parts
    return Group((*open_.items(), *((face, plain[face]) for face in descending(plain))), die.total, size)


class Part(NamedTuple):
    group: Group
    keep: tuple[int, bool] | None = None
    """How many are kept, and whether the highest."""


class Dice(NamedTuple):
    name: str
    parts: tuple[Part, ...]
    ordered: bool
    as_sets: bool = False
    """Whether it is of one fair die, and only the sizes of its sets are read."""
    or_more: tuple[Faces, ...] = ()
    """The dice of which it may have any number more."""

    @property
    def total(self) -> int:
        return prod(part.group.sides**part.group.size for part in self.parts)


class Cards(NamedTuple):
    faces: Faces
    hands: tuple[tuple[str, int], ...]
    rest: str
    as_counts: bool = False
    """Whether the rest is wanted as a `Deck`."""

    @property
    def total(self) -> int:
        sizes, cards = [size for _, size in self.hands], sum(copies for _, copies in self.faces)
        return prod(
            comb(cards - dealt, size)
            for dealt, size in zip(accumulate(sizes, initial=0), sizes, strict=False)
        )


Lot = Dice | Cards


def later_weights(weights: Sequence[int]) -> list[int]:
    """For each face, the weight of all that come after it."""
    return list(accumulate(weights[:0:-1], initial=0))[::-1]


def shown(left: int, weight: int, later: int, enough: int) -> list[tuple[int, int]]:
    """How many of the dice that are left show a face, and in how many ways.

    Once `enough` do, the others no longer matter: they are all said to show it, with the weight of every way to go on.
    """
    if later == 0 or not left:
        return [(left, weight**left)]
    ways = [(count, comb(left, count) * weight**count) for count in range(min(enough, left))]
    if enough >= left:
        return [*ways, (left, weight**left)]
    return [*ways, (left, (weight + later) ** left - sum(w * later ** (left - count) for count, w in ways))]


def taken(lefts: tuple[int, ...], copies: int, later: int) -> Iterator[tuple[tuple[int, ...], int]]:
    """How many copies of a card go to each hand, and in how many ways. The `later` cards must fill the hands."""
    if not lefts:
        yield (), 1
        return
    for count in range(max(0, lefts[0] - later), min(lefts[0], copies) + 1):
        for others, ways in taken(lefts[1:], copies - count, later - (lefts[0] - count)):
            yield (count, *others), comb(copies, count) * ways


def count_of_partitions(size: int, parts: int) -> int:
    counts = [1] + [0] * size
    for part in range(1, min(size, parts) + 1):
        for total in range(part, size + 1):
            counts[total] += counts[total - part]
    return counts[size]


def partitions(size: int, faces: int, widest: int) -> Iterator[tuple[tuple[int, ...], int]]:
    """The sizes of the sets, none over `widest`, and the ways for fair dice to fall so."""
    if not size:
        yield (), 1
    for width in range(min(size, widest), max(0, (size - 1) // max(1, faces)), -1):
        ways = 1
        for sets in range(1, min(faces, size // width) + 1):
            ways *= comb(size - (sets - 1) * width, width)
            for rest, more in partitions(size - sets * width, faces - sets, width - 1):
                yield (width,) * sets + rest, comb(faces, sets) * ways * more
