"""What the operators of the core do to values. Every back end that meets plain values uses these."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial, reduce
from math import ceil, floor
from typing import NoReturn, cast

from odds.core import ir
from odds.core.decks import Deck
from odds.core.faults import Explained, Fault, NoValue, RowFault, at, placed
from odds.core.lowering import Program
from odds.dice.costs import FRACTION_STEPS, bits_of, handling, size_of
from odds.dice.rolls import whole_number
from odds.dice.unbounded import Open, Sealed, Tail, Undecided, greater, lesser
from odds.errors import Message, OverBudget, Place, Refused, RulebookError
from odds.language import declarations as d
from odds.language.builtins import COMPARISONS
from odds.language.values import Rational, Record, Value, in_words, whole
from odds.limits import Meter

Items = tuple[Value, ...]
Function = Callable[..., Value]
_HALF = Fraction(1, 2)
_SMALL = 1000
"""Bits in a number whose arithmetic takes no time to speak of."""
_FEW, _SHORT = 8, 256
"""Items in a list that takes no time, and no memory, to speak of."""


@dataclass(frozen=True)
class Blank:
    """A blank cell that has been read. It may be carried about; using it is a fault where it was read."""

    place: Place
    message: str

    name = "blank"


@dataclass(frozen=True)
class Failed:
    """What `attempt` gives for a term that a pass works out early, in vain. `outcome` raises it if it is wanted."""

    name: str
    error: Fault | Refused | NoValue = field(compare=False)


def _outcome(value: Value) -> Value:
    if type(value) is Failed:
        raise value.error
    return value


def sort_key(value: Value) -> tuple[int, object]:
    """One order for values of every kind, so that a deck has one form."""
    if isinstance(value, tuple):
        return 3, tuple(map(sort_key, value.values if isinstance(value, Record) else value))
    if isinstance(value, str | Blank | Failed | d.Table | ir.Routine) or value is None:
        return 2, value if isinstance(value, str) else in_words(value)
    return (4, 0) if isinstance(value, Tail | Sealed) else (1, value)


def is_plain(items: Sequence[Value]) -> bool:
    """Whether Python's own order is that of `sort_key`, which is far slower: numbers, names, or cards made of those."""
    if (kinds := set(map(type, items))) != {Record}:
        return kinds in ({int}, {str})
    shapes = {(card.names, *map(type, card.values)) for card in cast("Sequence[Record]", items)}
    return len(shapes) == 1 and {int, str}.issuperset(shapes.pop()[1:])


def descending(items: Iterable[Value]) -> Items:
    if is_plain(items := tuple(items)):
        return tuple(sorted(cast("tuple[int, ...]", items), reverse=True))
    return tuple(sorted(items, reverse=True, key=sort_key))


def as_deck(cards: Items | Deck) -> Deck:
    if isinstance(cards, Deck):
        return cards
    copies = Counter(cards)
    return Deck(tuple((card, copies[card]) for card in descending(copies)), len(cards))


def _counted(items: Items) -> list[tuple[Value, int]]:
    """How often each value stands in a list."""
    if set(map(type, items)) <= {int, Fraction, bool, str}:
        return list(Counter(items).items())
    # Only `==` knows when it cannot tell two numbers apart, or that a symbol may equal a number.
    return [(item, items.count(item)) for at, item in enumerate(items) if items.index(item) == at]


def _extreme(pick: Callable[..., Value], items: Items) -> Value:
    if not items:
        raise RulebookError("the list is empty, so it has no greatest or least")
    return reduce(pick, items)


def _best(count: Value, items: Items, highest: bool) -> Items:
    if (count := whole_number(count, "the number to keep")) < 0:
        raise RulebookError("cannot keep a negative number of items")
    if count == 1 and len(items) > 1 and Open in map(type, items):
        return (_extreme(greater if highest else lesser, items),)
    return descending(items)[:count] if highest else descending(items)[max(0, len(items) - count) :]


def _without(items: Items, others: Items) -> Items:
    if len(others) > _FEW and is_plain(items + others):
        return descending((Counter(items) - Counter(others)).elements())
    left = list(items)
    for other in others:
        if other in left:
            left.remove(other)
    return descending(left)


def _unpaired(items: Items, others: Items) -> Items:
    """Each of the others, from the highest, cancels the highest item that is no higher than itself."""
    waiting, left = cast("list[Rational]", list(descending(others)[::-1])), []
    for item in cast("tuple[Rational, ...]", descending(items)):
        if waiting and waiting[-1] >= item:
            waiting.pop()
        else:
            left.append(item)
    return tuple(left)


def _replaced(place: Place, holder: Items, key: Value, value: Value) -> Value:
    if isinstance(holder, Record):
        return Record(holder.names, tuple(value if n == key else old for n, old in zip(*holder, strict=True)))
    at = _index(place, holder, cast(int, key))
    return (*holder[:at], value, *holder[at + 1 :])


def _index(place: Place, items: Items, position: int) -> int:
    if not 1 <= position <= len(items) or type(position) is not int:
        if isinstance(position, Open) and 1 <= position <= len(items):
            raise Undecided
        floor(position)  # a symbol first sets apart the values at which it is whole
        raise Fault("out-of-range", place, f"a list of {len(items)} has no item {in_words(position)}")
    return position - 1


def first_option(place: Place, options: Sequence[Value], name: str) -> Value:
    if not options:
        raise Fault("gap", place, f"there is no `{name}` to choose from")
    return options[0]


def drawable(source: ir.Hands, cards: int, size: Value, place: Place) -> int:
    """The size of one of the hands, if so many cards can fill it."""
    with at(place):
        count = whole_number(size, "the number to draw")
        if count < 0:
            raise RulebookError("cannot draw a negative number of cards")
        if count > cards:
            left = f"only {cards}" if cards else "nothing"
            deck = source.rest.split()[-1]
            help = f"test count({deck}) before drawing, or put cards back first"
            raise RulebookError(f"this draws {count} from `{deck}`, which has {left} left", help=help)
    return count


def _alike(cards: Items | Deck, marks: tuple[Items, ...]) -> Value:
    """The cards, each replaced by the highest that the rules cannot tell from it. Marks are of their `kinds`."""
    firsts: dict[Items, Value] = {}
    copies: dict[Value, int] = {}
    for (card, count), *some in zip(as_deck(cards).faces, *marks, strict=True):
        first = firsts.setdefault(tuple(some), card)
        copies[first] = copies.get(first, 0) + count
    merged = Deck(tuple(copies.items()), len(cards))
    return merged if isinstance(cards, Deck) else tuple(merged)


def _filled(value: Value) -> Value:
    if type(value) is Blank:
        raise Fault("gap", value.place, value.message)
    for part in value.values if type(value) is Record else value if type(value) is tuple else ():
        _filled(part)
    return value


_TOTAL: dict[str, Function] = {
    **COMPARISONS,
    **{"not": operator.not_, "negative": operator.neg},
    **{"abs": abs, "floor": floor, "ceil": ceil, "count": len, "filled": _filled},
    "alike": _alike,
    "deck": as_deck,
    "kinds": lambda cards: tuple(card for card, _ in as_deck(cards).faces),
    "outcome": _outcome,
    "part": operator.getitem,
    "positive": lambda number: number,
    "round": lambda number: floor(number + _HALF),  # halves go up, as at the table
    "between": lambda number, low, high: low <= number <= high,
    "given": lambda value: value is not None,
    "list": lambda *items: items,
    "record": lambda names, *values: Record(names, values),
}
_OVER_LISTS: dict[str, Function] = {
    "in": lambda value, items: value in items,
    "min": partial(_extreme, lesser),
    "max": partial(_extreme, greater),
    "all": all,
    "any": any,
    "sorted": descending,
    "sets": lambda items: descending(size for _, size in _counted(items)),
    "distinct": lambda items: tuple(item for item, _ in _counted(items)),
    "without": _without,
    "unpaired": _unpaired,
    "join": lambda *lists: sum(lists, ()),
    "bag": lambda *lists: descending(sum(lists, ())),
    "highest": partial(_best, highest=True),
    "lowest": partial(_best, highest=False),
}


class Operators:
    """The operators under one set of readings and one budget, and a record of what they have touched."""

    def __init__(self, program: Program, readings: Mapping[str, Value], meter: Meter) -> None:
        self.program, self.model, self.readings, self.meter = program, program.model, readings, meter
        self.consulted: dict[str, None] = {}
        self.rows_read: set[d.Row] = set()
        self.hopeless: dict[Place, str] = {}
        """The reason of each hopeless case that was met."""

    # What a runtime leaves to its observer

    def broken(self, fault: Fault) -> None:
        """A value is outside its declared range. Only a program with promises looks."""
        raise fault

    def term(self, term: d.Term, *arguments: Value) -> Value:
        raise Undecided

    def stopped(self, stop: ir.Stop, *values: Value) -> None:
        if stop.kind == "hopeless":
            self.hopeless.setdefault(stop.place, self.said(stop.text, values))
        elif stop.kind == "absent":
            raise NoValue(self.said(stop.text, values))
        else:
            where = f"this rule is at {stop.place.file}:{stop.place.line}"
            raise Refused(self.said(stop.text, values), help=where)

    # Statements that every back end words alike

    def said(self, text: ir.Text, values: Sequence[Value]) -> str:
        return self.model.filled(text.template, dict(zip(text.names, values, strict=True)))

    def unsettled(self, branch: ir.Branch, holds: Sequence[Value], *quoted: Value) -> NoReturn:
        """The fault of `cases` of which none applies, or several."""
        values = (
            f"{name} is {self.model.say(value)}" for name, value in zip(branch.quoted, quoted, strict=True)
        )
        when = f" when {', '.join(values)}" if quoted else ""
        if both := " and ".join(
            f"`{arm.place.text}`" for arm, on in zip(branch.arms, holds, strict=True) if on
        ):
            raise Fault("overlap", branch.place, f"several cases apply{when}: {both}", quoted=branch.quoted)
        raise Fault("gap", branch.place, f"no case applies{when}", quoted=branch.quoted)

    # Operators

    def operator(self, name: str, place: Place) -> Function:
        if name in _TOTAL:
            return _TOTAL[name]
        special: dict[str, Function] = {
            "reading": self._reading,
            "term": self.term,
            "planned": lambda policy, situation: policy.choice(place, situation),
            "first": partial(first_option, place),
            "within": self._within,
            "claimed": partial(self._claimed, place),
            "replaced": partial(_replaced, place),
            "field": partial(self._field, place),
            "lookup": partial(self._lookup, place, {}),
            "out of range": partial(self._out_of_range, place),
        }
        if name in special:
            return special[name]
        function = _OVER_LISTS.get(name) or getattr(self, _ARITHMETIC[name])
        spend, over_lists = self.meter.spend, name in _OVER_LISTS or name == "sum"
        first_list = 0 if name in ("join", "bag", "without", "unpaired") else -1

        def guarded(*operands: Items) -> Value:
            try:
                for items in operands[first_list:] if over_lists else ():
                    if len(items) > _FEW:
                        spend(len(items) // 2 if type(items[0]) is int else len(items) * 2)
                return function(*operands)
            except (RulebookError, OverBudget) as error:
                raise placed(error, place) from None

        return guarded

    def exact(self, number: Rational) -> Rational:
        """A sum or product in its one form, charged by its size."""
        if type(number) is Fraction:
            self._grown(size_of(number))
        result: Rational = whole(number)
        return result

    def _grown(self, bits: int) -> None:
        self.meter.limits.enforce("digits", bits * 3 // 10, "a number has grown to")
        self.meter.spend(FRACTION_STEPS + bits * bits // 2_000_000 + bits // 150)

    def _add(self, a: Rational, b: Rational) -> Rational:
        return self.exact(a + b)

    def _subtract(self, a: Rational, b: Rational) -> Rational:
        return self.exact(a - b)

    def _sum(self, items: tuple[Rational, ...]) -> Rational:
        return reduce(self._add, items, cast(Rational, 0))

    def _multiply(self, a: Rational, b: Rational) -> Value:
        if type(a) is int and type(b) is int and a.bit_length() + b.bit_length() < _SMALL:
            return a * b
        self._grown(size_of(a) + size_of(b))
        return cast(Value, whole(a * b))

    def _divide(self, a: Rational, b: Rational) -> Rational:
        self._grown(size_of(a) + size_of(b))
        if not isinstance(b, Open) and b == 0:
            raise RulebookError("the divisor is 0")
        return cast(Rational, whole(a * Fraction(1, b) if type(b) is int else a * (1 / b)))

    def _floor_divide(self, a: Rational, b: Rational) -> int:
        return a // b if type(a) is int and type(b) is int and b else floor(self._divide(a, b))

    def _modulo(self, a: Rational, b: Rational) -> Rational:
        return a % b if type(b) is int and b > 0 else self.exact(a - b * self._floor_divide(a, b))

    def _power(self, a: Rational, b: Value) -> Value:
        times = whole_number(b, "the exponent")
        if isinstance(a, Open):
            raise Undecided
        if a not in (0, 1, -1):
            self._grown(bits_of(abs(a), abs(times)) if type(a) is int else abs(times) * (size_of(a) or 100))
        return cast(Value, whole(a**times)) if times >= 0 else self._divide(1, a**-times)

    def _range(self, low: Rational, high: Rational) -> Items:
        if isinstance(low, Open) or isinstance(high, Open):
            raise Undecided
        count = max(0, floor(high) - ceil(low) + 1)
        self.meter.limits.enforce("outcomes", count, "this range has")
        self.meter.spend(count // 8 + count * handling(high) + 2 * max(0, count - _SHORT))
        return tuple(range(ceil(low), floor(high) + 1))

    @staticmethod
    def _how_many(count: Rational) -> int:
        if count < 0:
            raise RulebookError(f"this asks for {in_words(count)} of something, which is fewer than none")
        if type(count) is Fraction:
            help = "say which way to round: divide with `//`, or use floor, ceil or round"
            raise RulebookError(
                f"this asks for {in_words(count)} of something, which is not whole", help=help
            )
        return whole_number(count, "this count")

    def _selections(self, *operands: Value) -> Items:
        """Every way to take some of a list, or so many of it. Like items make one way, and the highest come first."""
        *wanted, items = cast("tuple[Items, ...]", operands)
        least, most = cast("list[int]", wanted * 2) or (0, len(items))
        ways, later = [cast(Items, ())], len(items)
        for item, copies in _counted(descending(items)):
            later -= copies
            self.meter.spend(len(ways) * (copies + 1) * (1 + min(most, len(items)) // _FEW))
            ways = [
                way + (item,) * count
                for way in ways
                for count in range(min(copies, most - len(way)), max(0, least - later - len(way)) - 1, -1)
            ]
            self.meter.limits.enforce("outcomes", len(ways), "this list has")
        return tuple(way for way in ways if len(way) >= least)

    def _reading(self, name: str) -> Value:
        self.consulted[name] = None
        return self.readings[name]

    def _out_of_range(self, place: Place, template: str, names: tuple[str, ...], *values: Value) -> NoReturn:
        raise Explained("out-of-range", place, self.said(ir.Text(template, names), values))

    def _claimed(
        self, place: Place, holds: bool, template: str, names: tuple[str, ...], *values: Value
    ) -> None:
        if not holds:
            self.broken(Fault("broken-claim", place, self.said(ir.Text(template, names), values)))

    def _within(
        self, value: Rational, promise: ir.Promise, low: Rational | None, high: Rational | None
    ) -> Value:
        """Reports a value that is outside its range, and gives it unchanged: the rules are followed as written."""
        if options := promise.domain.options:
            problem = None if value in options else f"not one of {promise.domain}"
        elif low is not None and value < low:
            problem = f"below {in_words(low)}"
        else:
            problem = f"above {in_words(high)}" if high is not None and value > high else None
        if problem:
            message = f"{promise.name} can be {self.model.say(value)}, which is {problem}"
            self.broken(Fault("out-of-range", promise.place, message))
        return value

    @staticmethod
    def _field(place: Place, record: Record, name: str) -> Value:
        value = record.values[record.names.index(name)]
        return Blank(place, f"this row's `{name}` is blank") if value is None else value

    def _lookup(
        self,
        place: Place,
        known: dict[tuple[d.Table, Value], Value],
        holder: Value,
        key: int,
        column: str | None,
    ) -> Value:
        if isinstance(holder, tuple):
            return holder[_index(place, holder, key)]
        assert isinstance(holder, d.Table)
        if isinstance(key, Open):
            return self._entry(place, holder, key, column)
        if (holder, key) not in known:
            known[holder, key] = self._entry(place, holder, key, column)
        return known[holder, key]

    def _entry(self, place: Place, table: d.Table, key: Value, column: str | None) -> Value:
        candidates = table.rows_near(key)
        self.meter.spend(10 + 2 * len(candidates))
        rows, said = [row for row in candidates if row.covers(key)], self.model.say(key)
        if not rows:
            raise RowFault("gap", place, f"no {table.noun} for {said}", table, key)
        if len(rows) > 1:
            which = Message(" and ").join(
                row.written[0] if table.noun == "column" else row.place for row in rows
            )
            raise RowFault("overlap", place, f"several {table.noun}s for {said} (" + which + ")", table, key)
        self.rows_read.add(rows[0])
        record = self.program.row(table, rows[0], key)
        if not column:
            return record
        cell = record.values[record.names.index(column)]
        return (
            Blank(place, f"the table `{table.name}` leaves `{column}` blank for {said}")
            if cell is None
            else cell
        )


_ARITHMETIC = {
    **{"+": "_add", "-": "_subtract", "*": "_multiply", "/": "_divide", "//": "_floor_divide"},
    **{"mod": "_modulo", "^": "_power", "..": "_range", "sum": "_sum"},
    **{"how many": "_how_many", "selections": "_selections"},
}
