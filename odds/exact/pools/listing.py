"""Lists every way that pools and hands can fall, for when they are few or no fold is found."""

from __future__ import annotations

from itertools import product
from math import prod
from operator import mul
from typing import cast

from odds.core import ir
from odds.core.decks import Deck
from odds.core.operators import Items, descending
from odds.dice.costs import make_room, multisets
from odds.dice.pmf import Pmf, certain
from odds.dice.unbounded import Sealed, Undecided, seal, unseal
from odds.exact.pools.draws import (
    Cards,
    Dice,
    Group,
    Lot,
    count_of_partitions,
    later_weights,
    partitions,
    shown,
)
from odds.exact.runtime import Frame, Runtime
from odds.language.values import Value


def listed(runtime: Runtime, body: ir.Routine, lots: list[Lot], read: Frame) -> Pmf[Value]:
    """What the body gives, which takes the lists and then what else is `read`."""
    meter = runtime.meter
    ways = prod(map(ways_of, lots))
    make_room(ways, sum(lot.total.bit_length() for lot in lots), meter)
    meter.spend(ways * (4 + sum(_length(lot) for lot in lots) // 4))
    lists = [_dice_lists(runtime, lot) if isinstance(lot, Dice) else _hands(lot) for lot in lots]
    loose = seal(read, loosely=True)
    joint: dict[Value, int] = {}
    for some in product(*(falls.weights.items() for falls in lists)):
        parts = (*(key for key, _ in some), loose)
        values = tuple(value for part in parts for value in cast(Frame, unseal(part)))
        key = seal(values) if Sealed in map(type, parts) else values
        joint[key] = joint.get(key, 0) + prod(weight for _, weight in some)
    function = runtime.function(body)
    found = runtime.mapped(Pmf(joint, prod(falls.total for falls in lists)), lambda values: function(*values))
    if loose is not read and found.parts[1]:
        raise Undecided
    return found


def _dice_lists(runtime: Runtime, lot: Dice) -> Pmf[Value]:
    """Every way that the dice can fall. Each key is a tuple that holds one list."""
    lists = cast("Pmf[Value]", certain(()))
    for group, keep in lot.parts:
        if lot.as_sets:
            part = _one_for_each_partition(group)
        elif lot.ordered or group.is_open:
            pmf: Pmf[Value] = Pmf(dict(group.faces), group.sides).map(lambda face: seal((unseal(face),)))
            part = cast("Pmf[Value]", certain(()))
            for _ in range(group.size):
                part = _joined(runtime, part, pmf, lot.ordered)
            if keep:
                kept = slice(keep[0]) if keep[1] else slice(group.size - keep[0], None)
                part = runtime.mapped(part, lambda items, kept=kept: items[kept])
        else:
            part = _multisets(group, *(keep or (group.size, True)))
        lists = part if len(lot.parts) == 1 else _joined(runtime, lists, part, lot.ordered)
    return lists.map(lambda key: seal((unseal(key),)) if type(key) is Sealed else (key,))


def _joined(runtime: Runtime, first: Pmf[Value], second: Pmf[Value], ordered: bool) -> Pmf[Value]:
    runtime.meter.spend(4 * len(first.weights) * len(second.weights))
    pairs: dict[Value, int] = {}
    for (a, weight), (b, share) in product(first.weights.items(), second.weights.items()):
        both = cast(Items, unseal(a)) + cast(Items, unseal(b))
        key = seal(both) if Sealed in (type(a), type(b)) else both if ordered else descending(both)
        pairs[key] = pairs.get(key, 0) + weight * share
    joined = Pmf(pairs, first.total * second.total)
    return joined if ordered or not joined.parts[1] else runtime.mapped(joined, descending)


def _one_for_each_partition(group: Group) -> Pmf[Value]:
    """One list for each pattern of sets, with the weight of all the lists that have that pattern."""
    faces = [(face,) for face, _ in group.faces]
    shapes = partitions(group.size, len(faces), group.size)
    return Pmf({sum(map(mul, faces, sets), ()): ways for sets, ways in shapes}, group.sides**group.size)


def _length(lot: Lot) -> int:
    if isinstance(lot, Cards):
        return len(lot.faces) if lot.as_counts else sum(copies for _, copies in lot.faces)
    return sum(keep[0] if keep else group.size for group, keep in lot.parts)


def ways_of(lot: Lot) -> int:
    """An upper bound on the ways that it can fall, cut off at a number past every limit."""
    most = 10**17
    if isinstance(lot, Cards):
        copies = [count for _, count in lot.faces]
        return prod(
            min(multisets(len(copies), size, most), prod(n + 1 for n in copies)) for _, size in lot.hands
        )
    if lot.as_sets:
        return count_of_partitions(lot.parts[0].group.size, len(lot.parts[0].group.faces))
    if lot.ordered:
        return prod(len(group.faces) ** min(group.size, 60) for group, _ in lot.parts)
    return prod(
        multisets(len(g.faces), keep[0] if keep and not g.is_open else g.size, most) for g, keep in lot.parts
    )


def _multisets(group: Group, kept: int, highest: bool) -> Pmf[Value]:
    """The kept dice, highest first. Those that are dropped are only counted."""
    faces = group.faces if highest else group.faces[::-1]
    going: dict[int, dict[Items, int]] = {group.size: {(): 1}}
    for (face, weight), later in zip(faces, later_weights([w for _, w in faces]), strict=False):
        # Fewest left first, so that no hand is given the same face twice.
        for left in sorted(going.keys() - {0}):
            hands, room = going[left] if later else going.pop(left), kept - (group.size - left)
            for count, ways in shown(left, weight, later, room):
                into, more = going.setdefault(left - count, {}), (face,) * min(count, room)
                for hand, so_far in hands.items() if count else ():
                    into[hand + more if highest else more + hand] = so_far * ways
    return Pmf(cast("dict[Value, int]", going.get(0, {})), group.sides**group.size)


def _hands(lot: Cards) -> Pmf[Value]:
    """Each key is a tuple of the hands and the rest of the deck."""
    going: dict[tuple[Value, ...], int] = {(Deck(lot.faces, sum(copies for _, copies in lot.faces)),): 1}
    for _, size in lot.hands:
        going = {
            (*hands, hand, rest): so_far * ways
            for (*hands, deck), so_far in going.items()
            for hand, rest, ways in cast(Deck, deck).draws(size)
        }
    if not lot.as_counts:
        going = {(*hands, tuple(cast(Deck, deck))): ways for (*hands, deck), ways in going.items()}
    return Pmf(cast("dict[Value, int]", going), lot.total)
