"""Lists as multisets whose multiplicities are nodes of a dataflow graph, and the functions of lists on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import accumulate, chain, combinations_with_replacement, groupby, pairwise, repeat
from math import inf
from operator import itemgetter
from typing import Literal, cast

from odds.core.operators import Function, Items, descending, is_plain, sort_key
from odds.dice.unbounded import Open, Sealed, Tail, Undecided, unseal
from odds.exact.pools.dataflow import (
    COUNT,
    MIRRORED,
    NUMBER,
    OTHER,
    TRUTH,
    Dataflow,
    Node,
    Sym,
    Untraceable,
    kind_of,
)
from odds.language.values import Rational, Value, is_rational

Entry = tuple[Sym, Sym]
"""An item, and how many times it stands there."""
Order = Literal["given", "sorted", "to be sorted", "unknown"]
_MOST_SELECTIONS = 10_000


@dataclass
class Depth:
    """How many dice of a group can bear on the result, counting from the top and from the bottom."""

    top: float = 0
    bottom: float = 0


@dataclass(eq=False)
class Bag:
    entries: list[Entry]
    order: Order
    size: Sym
    depths: list[Depth] = field(default_factory=list)
    in_order: Callable[[], Sym] | None = None
    """Another way to the list itself, where its order is unknown."""

    name = "a list"

    def read(self, top: float = inf, bottom: float = inf) -> list[Entry]:
        for depth in self.depths:
            depth.top, depth.bottom = max(depth.top, top), max(depth.bottom, bottom)
        return [(unseal(item), times) for item, times in self.entries]

    @property
    def is_ranked(self) -> bool:
        """Whether its items are known numbers that fall."""
        items = [item for item, _ in self.entries]
        known = self.order in ("given", "sorted") and not any(
            type(i) is Node or kind_of(i) > NUMBER for i in items
        )
        return known and all(a >= b for a, b in pairwise(cast("list[Rational]", items)))


def _expanded(*entries: Value) -> Items:
    return tuple(chain.from_iterable(map(repeat, entries[::2], cast("tuple[int, ...]", entries[1::2]))))


@cache
def _merger(most: int | None) -> Function:
    return lambda *lists: descending(chain(*lists))[:most]


def _item(items: Items, place: int) -> Value:
    return items[place - 1] if 0 < place <= len(items) else 0


def _least(item: Open) -> int:
    """The least value of an open-ended item. A geometric one is refused, as listing splits it into exact cases."""
    low, high = item.bounds
    if type(low) is not int or high is not None or item.is_geometric:
        raise Untraceable
    return low


def _tops(tail: Sym, items: list[Sym]) -> bool:
    """Whether the far end of a die is sure to be the highest of the items."""
    if type(tail) is not Tail or tail.low is None:
        return False
    return all(
        item == tail if type(item) is Tail else is_rational(item) and item < tail.low for item in items
    )


class Multisets(Dataflow):
    def __init__(self) -> None:
        super().__init__()
        self.ranks: dict[Node, tuple[list[Entry], Sym]] = {}
        """For an order statistic: the entries of its list, and its place."""

    def bag(
        self, entries: Iterable[Entry], order: Order, size: Sym = None, depths: Iterable[Depth] = ()
    ) -> Bag:
        kept: list[Entry] = [(item, times) for item, times in entries if isinstance(times, Node) or times]
        if order == "to be sorted" and not any(isinstance(item, Node) for item, _ in kept):
            plain = is_plain([item for item, _ in kept])
            kept.sort(key=itemgetter(0) if plain else lambda entry: sort_key(entry[0]), reverse=True)
            kept, order = self._merged(kept), "sorted"
        size = self.factored(self.total(times for _, times in kept)) if size is None else size
        return Bag(kept, order, size, list(depths))

    def _merged(self, entries: list[Entry]) -> list[Entry]:
        runs = [(item, [times for _, times in run]) for item, run in groupby(entries, lambda entry: entry[0])]
        return [(item, counts[0] if len(counts) == 1 else self.total(counts)) for item, counts in runs]

    def as_bag(self, value: Sym) -> Bag:
        if isinstance(value, Bag):
            return value
        if type(value) is not tuple:
            raise Untraceable
        return Bag([(item, 1) for item in value], "given", len(value))

    def listed(self, value: Sym) -> Sym:
        """A bag as an ordinary list, for what cannot be done an entry at a time."""
        if not isinstance(value, Bag):
            return value
        if value.order == "unknown":
            if not value.in_order:
                raise Untraceable
            return value.in_order()
        if value.order == "to be sorted":
            return self._best(value, None)
        parts = list(chain(*self._merged(value.read())))
        return self.call(_expanded, parts) if Node in map(type, parts) else _expanded(*parts)

    def _best(self, bag: Bag, most: int | None) -> Sym:
        return self.node(
            "merge", tuple(self.call(_expanded, entry) for entry in bag.read()), _merger(most), OTHER
        )

    def joined(self, bags: list[Bag], sort: bool) -> Bag:
        size = self.total(bag.size for bag in bags)
        if sort and len(bags) == 1 and bags[0].order == "sorted":
            return bags[0]
        if sort:
            entries = self._by_face([entry for bag in bags for entry in bag.entries])
            tails = [item for item, _ in entries if isinstance(item, Open | Tail | Sealed)]
            if len(bags) > 1 and tails and not _tops(tails[0], [item for item, _ in entries]):
                raise Undecided
            return self.bag(entries, "to be sorted", size, chain(*(bag.depths for bag in bags)))
        known = all(bag.order in ("given", "sorted") for bag in bags)
        return self.bag(chain(*(bag.read() for bag in bags)), "given" if known else "unknown", size)

    def counted(self, bag: Bag) -> dict[Value, Sym]:
        """How many there are of each item."""
        counts: dict[Value, list[Sym]] = {}
        for item, times in self._by_face(bag.read()):
            if isinstance(item, Node):
                raise Untraceable
            counts.setdefault(item, []).append(times)
        return {item: self.total(parts) for item, parts in counts.items()}

    def _by_face(self, entries: list[Entry]) -> list[Entry]:
        """Items that are order statistics, as each face that they may show."""
        unknown = [item for item, _ in entries if isinstance(item, Node)]
        if not (unknown and all(item in self.ranks for item in unknown)):
            return entries
        return [
            (face, self.times(self.compared("==", item, face), times) if face is not item else times)
            for item, times in entries
            for face in (dict(self.ranks[item][0]) if isinstance(item, Node) else [item])
        ]

    def pile(self, value: Sym) -> dict[Value, Sym]:
        """How many there are of each item, in a list that is told by that alone as it stands highest first."""
        bag = self.as_bag(value)
        items = tuple(item for item, _ in bag.entries)
        if bag.order == "unknown" or Node in map(type, items) or items != descending(items):
            raise Untraceable
        return self.counted(bag)

    def without(self, bag: Bag, others: Bag) -> Bag:
        ours, theirs = self.counted(bag), self.counted(others)
        left = ours | {
            item: self.floored(self.minus(ours[item], n)) for item, n in theirs.items() if item in ours
        }
        is_its_own = others.size == 1 and self.holds(bag, others.entries[0][0])
        return self.bag(left.items(), "to be sorted", self.minus(bag.size, 1) if is_its_own else None)

    def holds(self, bag: Bag, item: Sym) -> bool:
        """Whether the item is sure to be one of the list, as it was read from it."""
        if not (isinstance(item, Node) and item in self.ranks):
            return False
        entries, place = self.ranks[item]
        return entries == bag.entries and self.compare(">=", bag.size, place) is True is self.present(place)

    def unpaired(self, bag: Bag, others: Bag) -> Bag:
        """Down to each face, as many are left as the most by which they have ever outnumbered the others."""
        ours, theirs = self.counted(bag), self.counted(others)
        left: list[Entry] = []
        lead: Sym = 0
        most: Sym = 0
        for face in descending(ours | theirs):
            lead = self.sum([(1, lead), (1, ours.get(face, 0)), (-1, theirs.get(face, 0))])
            if face in ours:
                before, most = most, self.extreme("max", [most, lead])
                left.append((face, self.minus(most, before)))
        return self.bag(left, "sorted")

    def replaced(self, bag: Bag, place: Sym, item: Sym) -> Bag:
        above = self.as_bag(self.kept(bag, self.minus(place, 1), highest=True))
        below = self.as_bag(self.kept(bag, self.minus(bag.size, place), highest=False))
        return self.joined([above, self.bag([(item, 1)], "given"), below], sort=False)

    def selections(self, size: int, bag: Bag) -> Bag:
        counts = self.pile(self.joined([bag], sort=True))
        if len(counts) ** size > _MOST_SELECTIONS:
            raise Untraceable
        entries = [
            (some, self.both(*(self.compare(">=", counts[item], some.count(item)) for item in some)))
            for some in combinations_with_replacement(counts, size)
        ]
        return self.bag(entries, "given")

    def added_up(self, bag: Bag) -> Sym:
        parts: list[Sym] = []
        for item, times in bag.read():
            if type(item) is Open:
                parts += [self.times(_least(item), times), self._excess(self.present(times))]
            else:
                parts.append(self.times(item, times))
        return self.factored(self.total(parts))

    def open_ended(self, number: Open, where: Sym) -> Sym:
        return self.plus(_least(number), self._excess(where))

    def _excess(self, where: Sym) -> Sym:
        """How far open-ended items are above their least value. No two such nodes are taken to be equal."""
        return 0 if where is False else self.node("excess", (where,), len(self.nodes), COUNT)

    def equal(self, first: Bag, second: Bag) -> Sym:
        """Two lists that both fall are equal if they have as many of each item."""
        if not (first.is_ranked and second.is_ranked):
            raise Untraceable
        ours, theirs = self.counted(first), self.counted(second)
        return self.both(*(self.compare("==", ours.get(i, 0), theirs.get(i, 0)) for i in ours | theirs))

    def greatest(self, bag: Bag, name: str) -> Sym:
        """The `max` or `min` of a list, which is taken not to be empty."""
        if bag.is_ranked or (bag.order == "sorted" and isinstance(bag.entries[0][0], Open | Tail)):
            return self.at(bag, 1 if name == "max" else bag.size)
        if name == "max" and all(kind_of(item) == COUNT for item, _ in bag.entries):
            shown = ((item, self.present(times)) for item, times in bag.read())
            return self.extreme(
                name, [0, *(i if on is self.present(i) else self.times(on, i) for i, on in shown)]
            )
        far = cast(Value, -inf if name == "max" else inf)
        found = self.extreme(name, (self.pick(self.present(times), item, far) for item, times in bag.read()))
        filled = self.present(bag.size)
        return found if filled is True else self.node("pick", (filled, found, 0), None, kind_of(found))

    def at(self, bag: Bag, place: Sym) -> Sym:
        """The item in a place, which the list is taken to have."""
        if bag.order == "unknown" or not bag.entries:
            raise Untraceable
        most = place if type(place) is int else None
        if bag.order == "to be sorted":
            if place == 1:
                return self.greatest(bag, "max")
            kind = max(COUNT, *(kind_of(item) for item, _ in bag.entries))
            return self.call(
                _item, (self._best(bag, most), place), OTHER if is_truth(bag.entries[0][0]) else kind
            )
        entries = bag.read(most or inf, bag.size - most + 1 if most and type(bag.size) is int else inf)
        if most == 1 and all(is_truth(times) for _, times in entries):  # as truths they are settled sooner
            reaches = list(accumulate((times for _, times in entries), self.either))
        else:
            reaches = [self.compare(">=", so_far, place) for so_far in self._running(entries)]
        if type(top := entries[0][0]) is Open:
            lowered = Bag([(_least(top), entries[0][1]), *entries[1:]], bag.order, bag.size)
            return self.plus(self.at(lowered, place), self._excess(reaches[0]))
        if bag.is_ranked:
            items = cast("list[Rational]", [item for item, _ in entries])
            falls = zip((a - b for a, b in pairwise(items)), reaches, strict=False)
            if isinstance(found := self.sum([(items[-1], 1), *falls]), Node):
                self.ranks[found] = entries, place
            return found
        found = entries[0][0]
        for (item, _), before in zip(entries[1:], reaches, strict=False):
            found = self.pick(before, found, item)
        steps = zip(entries, pairwise([False, *reaches[:-1], True]), strict=True)
        self.merged(
            found, [(self.both(self.negated(before), now), item) for (item, _), (before, now) in steps]
        )
        return found

    def pick(self, test: Sym, then: Sym, otherwise: Sym) -> Sym:
        """Keeps `a[i] if count(a) >= i else 0` an order statistic, of the list with zeros added."""
        for truth, ranked, low in ((test, then, otherwise), (self.negated(test), otherwise, then)):
            if isinstance(ranked, Node) and ranked in self.ranks and type(low) is int:
                entries, place = self.ranks[ranked]
                size = self.total(times for _, times in entries)
                if low < cast(Rational, entries[-1][0]) and truth is self.compare(">=", size, place):
                    return self.at(self.bag([*entries, (low, place)], "given"), place)
        return super().pick(test, then, otherwise)

    def _running(self, entries: list[Entry]) -> list[Sym]:
        totals: list[Sym] = [0]
        for _, times in entries:
            totals.append(self.total([totals[-1], times]))
        return totals[1:]

    def kept(self, bag: Bag, count: Sym, highest: bool) -> Sym:
        bag, depth = self.joined([bag], sort=True), count if type(count) is int else inf
        if bag.order != "sorted":
            if not highest or type(count) is not int:
                raise Untraceable
            return self._best(bag, count)
        entries = bag.read(depth, inf) if highest else bag.read(inf, depth)[::-1]
        running = [0, *self._running(entries)]
        if highest and entries and type(entries[0][0]) is Open:
            # A sum of these takes in each die's whole value at once, so a high one reaches a target early.
            rooms = (self.floored(self.minus(count, so_far)) for so_far in running)
            counts = [self.extreme("min", [n, room]) for (_, n), room in zip(entries, rooms, strict=False)]
        else:
            counts = [self.minus(b, a) for a, b in pairwise(self.extreme("min", [n, count]) for n in running)]
        kept = [(item, n) for (item, _), n in zip(entries, counts, strict=True)]
        return self.bag(kept if highest else kept[::-1], "sorted", self.extreme("min", [bag.size, count]))

    def compared(self, sign: str, a: Sym, b: Sym) -> Sym:
        """An order statistic is compared by counting the items beyond a face, which is settled once that is dealt."""
        ranked = [isinstance(side, Node) and side in self.ranks for side in (a, b)]
        if ranked[1] and not isinstance(a, Node):
            return self.compared(MIRRORED[sign], b, a)
        if ranked[0] and not isinstance(b, Node) and kind_of(b) <= NUMBER:
            entries, place = self.ranks[cast(Node, a)]
            beyond = partial(
                self._beyond, cast("list[tuple[Rational, Sym]]", entries), place, cast(Rational, b)
            )
            if sign in ("==", "!="):
                holds = self.both(beyond(False), self.negated(beyond(True)))
            else:
                holds = beyond(sign in (">", "<="))
            return holds if sign in ("==", ">", ">=") else self.negated(holds)
        if not all(ranked):
            return self.compare(sign, a, b)
        higher = self._is_above(a, b) if sign not in ("<", ">=") else False
        lower = self._is_above(b, a) if sign not in (">", "<=") else False
        differs = self.either(higher, lower)
        holds = differs if sign in (">", "<", "!=") else self.negated(differs)
        if isinstance(holds, Node):
            self.as_number[holds] = partial(self._by_value, sign, a, b)
        return holds

    def _faces(self, ranked: Sym) -> dict[Sym, None]:
        return dict.fromkeys(item for item, _ in self.ranks[cast(Node, ranked)][0])

    def _is_above(self, a: Sym, b: Sym) -> Sym:
        """Each part is settled by the running counts at one face, so that it needs no memory."""
        faces = self._faces(a)
        return self.either(*(self.both(self.compared(">=", a, f), self.compared("<", b, f)) for f in faces))

    def _by_value(self, sign: str, a: Sym, b: Sym) -> Sym:
        """1 where the comparison holds, as a term for each face, so that many can be added up as they come."""
        faces = self._faces(a)
        return self.total(self.both(self.compared("==", a, f), self.compared(sign, f, b)) for f in faces)

    def _beyond(self, entries: list[tuple[Rational, Sym]], place: Sym, face: Rational, strictly: bool) -> Sym:
        counts = [times for item, times in entries if item > face or (item == face and not strictly)]
        return len(counts) == len(entries) or self.compare(">=", self.total(counts), place)


def is_truth(value: Sym) -> bool:
    return kind_of(value) == TRUTH
