"""The operators and built-in functions, on plain values."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from math import ceil, floor
from typing import Any

from odds.exact.costs import FRACTION_STEPS, bits_of, heft, size_of
from odds.exact.faults import Unworkable
from odds.exact.tail import Tail, Undecided, greater, lesser
from odds.language.values import in_words, whole
from odds.limits import Meter

_HALF = Fraction(1, 2)
_SMALL = 1000
"""Bits in a number whose arithmetic takes no time to speak of."""
_FEW, _SHORT = 8, 256
"""Items in a list that takes no time, and no memory, to speak of."""


def _divide(a: Any, b: Any) -> Any:
    if type(b) is Tail:
        raise Undecided
    if b == 0:
        raise Unworkable("the divisor is 0")
    return whole(a * Fraction(1, b) if type(b) is int else a * (1 / b))


def _equal(a: Any, b: Any) -> bool:
    if type(a) is Tail:
        return a.equals(b)
    if isinstance(a, tuple) and len(a) == len(b):
        return all(map(_equal, a, b))
    return bool(b.equals(a) if type(b) is Tail else a == b)


def _round(a: Any) -> Any:
    """Halves go up, as at the table."""
    return floor(a + _HALF)


def _extreme(pick: Callable[[Any, Any], Any]) -> Callable[[tuple[Any, ...]], Any]:
    def extreme(items: tuple[Any, ...]) -> Any:
        if not items:
            raise Unworkable("the list is empty, so it has no greatest or least")
        return reduce(pick, items)

    return extreme


def _settled(items: tuple[Any, ...]) -> tuple[Any, ...]:
    kinds = set(map(type, items))
    if Tail in kinds:
        raise Undecided
    if not kinds <= {int, Fraction, bool, str}:
        for symbol in (item for item in items if hasattr(item, "unknown")):
            items.count(symbol)  # sets apart the values at which it equals another item
    return items


def whole_number(value: Any, what: str) -> int:
    if type(value) is Tail:
        raise Undecided
    if type(value) is not int:
        floor(value)  # a symbol first sets apart the values at which it is whole
        raise Unworkable(f"{what} is {in_words(value)}, which is not a whole number")
    return value


def operations(meter: Meter) -> dict[str, Callable[..., Any]]:
    """Every operation by name. Those that can make something huge look at the limits first."""

    def grown(bits: int) -> None:
        meter.limits.enforce("digits", bits * 3 // 10, "a number has grown to")
        meter.spend(FRACTION_STEPS + bits * bits // 2_000_000 + bits // 150)

    def add(a: Any, b: Any) -> Any:
        if type(a) is Fraction or type(b) is Fraction:
            grown(max(size_of(a), size_of(b)))
        return whole(a + b)

    def subtract(a: Any, b: Any) -> Any:
        return add(a, -b)

    def multiply(a: Any, b: Any) -> Any:
        if type(a) is int and type(b) is int and a.bit_length() + b.bit_length() < _SMALL:
            return a * b
        grown(size_of(a) + size_of(b))
        return whole(a * b)

    def divide(a: Any, b: Any) -> Any:
        grown(size_of(a) + size_of(b))
        return _divide(a, b)

    def floor_divide(a: Any, b: Any) -> Any:
        return a // b if type(a) is int and type(b) is int and b else floor(divide(a, b))

    def modulo(a: Any, b: Any) -> Any:
        if type(a) is Tail:
            raise Undecided
        return subtract(a, b * floor_divide(a, b))

    def power(a: Any, b: Any) -> Any:
        times = whole_number(b, "the exponent")
        if type(a) is Tail:
            raise Undecided
        if a not in (0, 1, -1):
            grown(bits_of(abs(a), abs(times)) if type(a) is int else abs(times) * (size_of(a) or 100))
        return a**times if times >= 0 else _divide(1, a**-times)

    def stretch(low: Any, high: Any) -> tuple[int, ...]:
        low, high = ceil(_settled((low,))[0]), floor(_settled((high,))[0])
        count = max(0, high - low + 1)
        meter.limits.enforce("outcomes", count, "this range has")
        meter.spend(count // 8 + count * heft(high) + 2 * max(0, count - _SHORT))
        return tuple(range(low, high + 1))

    def listed(*items: Any) -> tuple[Any, ...]:
        if items and isinstance(items[0], tuple):
            for item in items:
                meter.spend(heft(item))
        return items

    def equal(a: Any, b: Any) -> bool:
        if isinstance(a, tuple):
            meter.spend(heft(a))
        return _equal(a, b)

    def going_through(operation: Callable[..., Any]) -> Callable[..., Any]:
        """For an operation whose last value is a list."""

        def charged(*values: Any) -> Any:
            if len(values[-1]) > _FEW:
                meter.spend(len(values[-1]) // 2)
            return operation(*values)

        return charged

    over_lists: dict[str, Callable[..., Any]] = {
        "in": lambda value, items: any(equal(value, item) for item in items),
        "sum": lambda items: reduce(add, items, 0),
        "min": _extreme(lesser),
        "max": _extreme(greater),
        "all": all,
        "any": any,
        "sorted": lambda items: tuple(sorted(items, reverse=True)),
        "sets": lambda items: tuple(sorted(Counter(_settled(items)).values(), reverse=True)),
        "distinct": lambda items: tuple(dict.fromkeys(_settled(items))),
    }
    return {
        "+": add,
        "-": subtract,
        "*": multiply,
        "/": divide,
        "//": floor_divide,
        "mod": modulo,
        "^": power,
        "<": operator.lt,
        "<=": operator.le,
        ">": operator.gt,
        ">=": operator.ge,
        "==": equal,
        "!=": lambda a, b: not equal(a, b),
        "negative": operator.neg,
        "positive": lambda a: a,
        "not": operator.not_,
        "abs": abs,
        "floor": floor,
        "ceil": ceil,
        "round": _round,
        "between": lambda value, low, high: low <= value <= high,
        "given": lambda value: value is not None,
        "..": stretch,
        "list": listed,
        "count": len,
        **{name: going_through(operation) for name, operation in over_lists.items()},
    }


def folder(name: str, operation: Callable[..., Any]) -> Callable[[tuple[Any, ...], Any], tuple[Any, ...]]:
    """How to add an item to a list that only `name` will read, keeping no more of it than `name` needs."""
    if name in ("sum", "min", "max", "all", "any"):
        return lambda items, item: (operation((*items, item)),)
    if name == "count":
        return lambda items, item: (*items, None)
    return lambda items, item: tuple(sorted((*items, item)))
