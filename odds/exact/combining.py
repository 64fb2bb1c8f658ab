"""Sums, differences and comparisons of two independent spreads, without trying every pair."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from fractions import Fraction
from itertools import accumulate, product
from typing import Any

from odds.exact.costs import products
from odds.exact.rolls import COMPARISONS
from odds.exact.spread import Spread, Weight
from odds.exact.sums import multiply
from odds.exact.tail import Tail, Undecided
from odds.limits import Meter

Part = tuple[Tail, int]
"""Several values known only by their bounds and mean, and their weight together."""

_SLOW_PAIR = 6
"""Steps for a pair that has a fraction or a symbol in it."""


def add(first: Spread, second: Spread, meter: Meter) -> Spread:
    """The sum. Tails that run the same way become one, which may overlap the listed values."""
    total = first.total * second.total
    meter.limits.enforce("digits", total.bit_length() * 3 // 10, "the chances of this sum have")
    if not (_plain(first) and _plain(second)):
        return Spread(_pair_by_pair(first.weights, second.weights, meter), total)
    (listed, tails), (other_listed, other_tails) = _split(first), _split(second)
    sums: dict[Any, Weight]
    if {*map(type, listed), *map(type, other_listed)} <= {int}:
        sums = multiply(listed, other_listed, meter)
    else:
        sums = _pair_by_pair(listed, other_listed, meter)
    pairs = _pairs_with_a_tail(listed, tails, other_listed, other_tails, meter)
    merged = _merged([(one + other, weight) for one, other, weight in pairs])
    return Spread(sums | dict(merged) if merged else sums, total)


def subtract(first: Spread, second: Spread, meter: Meter) -> Spread:
    meter.spend(len(second.weights))
    return add(first, Spread({-value: w for value, w in second.weights.items()}, second.total), meter)


def compare(sign: str, first: Spread, second: Spread, meter: Meter) -> Spread | None:
    """The chances of True and False; None if a weight is a symbol, a value no number, or a tail undecided."""
    if not (_plain(first) and _plain(second)):
        return None
    (listed, tails), (other_listed, other_tails) = _split(first), _split(second)
    bits, other_bits = first.total.bit_length(), second.total.bit_length()
    meter.spend(2 * (len(listed) + len(other_listed)) + products(len(listed), bits, other_bits))
    true = _ways_to_hold(sign, listed, other_listed)
    try:
        for one, other, weight in _pairs_with_a_tail(listed, tails, other_listed, other_tails, meter):
            true += weight * _holds(sign, one, other)
    except Undecided:
        return None
    false = sum(first.weights.values()) * sum(second.weights.values()) - true
    return Spread({value: w for value, w in ((False, false), (True, true)) if w}, first.total * second.total)


def _holds(sign: str, one: Tail, other: Tail) -> bool:
    if sign in ("==", "!="):
        return one.equals(other) == (sign == "==")
    return COMPARISONS[sign](one, other)


def _ways_to_hold(sign: str, first: dict[Any, int], second: dict[Any, int]) -> int:
    values = sorted(second)
    below = [0, *accumulate(second[value] for value in values)]
    if sign in ("==", "!="):
        ways = sum(weight * second.get(value, 0) for value, weight in first.items())
    else:
        place = bisect_left if sign in (">", "<=") else bisect_right
        ways = sum(weight * below[place(values, value)] for value, weight in first.items())
    return ways if sign in ("==", ">", ">=") else sum(first.values()) * below[-1] - ways


def _plain(spread: Spread) -> bool:
    weights = spread.weights
    return set(map(type, weights.values())) <= {int} and set(map(type, weights)) <= {int, Fraction, Tail}


def _split(spread: Spread) -> tuple[dict[Any, int], list[Part]]:
    tails = [(value, weight) for value, weight in spread.weights.items() if type(value) is Tail]
    if not tails:
        return spread.weights, tails
    return {value: weight for value, weight in spread.weights.items() if type(value) is not Tail}, tails


def _pair_by_pair(first: dict[Any, Weight], second: dict[Any, Weight], meter: Meter) -> dict[Any, Weight]:
    meter.spend(_SLOW_PAIR * len(first) * len(second))
    sums: dict[Any, Weight] = {}
    for one, weight in first.items():
        for other, other_weight in second.items():
            value, both = _whole(one + other), weight * other_weight
            sums[value] = sums[value] + both if value in sums else both
        meter.limits.enforce("outcomes", len(sums), "this sum has")
    return sums


def _pairs_with_a_tail(
    listed: dict[Any, int],
    tails: list[Part],
    other_listed: dict[Any, int],
    other_tails: list[Part],
    meter: Meter,
) -> list[tuple[Tail, Tail, int]]:
    """Against a tail, the listed values of the other side act as one block."""
    if not tails and not other_tails:
        return []
    meter.spend(4 * _SLOW_PAIR * (len(tails) + 1) * (len(other_tails) + 1) + len(listed) + len(other_listed))
    pairs = [*product(tails, other_tails + _block(other_listed)), *product(_block(listed), other_tails)]
    return [(one, other, weight * other_weight) for (one, weight), (other, other_weight) in pairs]


def _block(listed: dict[Any, int]) -> list[Part]:
    if not listed:
        return []
    weight = sum(listed.values())
    mean = Fraction(sum(value * w for value, w in listed.items()), weight)
    return [(Tail(min(listed), max(listed), mean), weight)]


def _merged(parts: list[Part]) -> list[Part]:
    """One tail for each direction, so that a long sum does not pile them up."""
    groups: dict[tuple[bool, bool], list[Any]] = {}
    for part in parts:
        groups.setdefault((part[0].low is None, part[0].high is None), []).append(part)
    merged = []
    for (no_low, no_high), group in groups.items():
        weight = sum(w for _, w in group)
        low = None if no_low else min(tail.low for tail, _ in group)
        high = None if no_high else max(tail.high for tail, _ in group)
        known = all(tail.mean is not None for tail, _ in group)
        mean = Fraction(sum(tail.mean * w for tail, w in group), weight) if known else None
        merged.append((Tail(_whole(low), _whole(high), mean), weight))
    return merged


def _whole(value: Any) -> Any:
    return value.numerator if type(value) is Fraction and value.denominator == 1 else value
