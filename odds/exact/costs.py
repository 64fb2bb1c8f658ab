"""What arithmetic on big weights costs, in steps of the meter, so that work is refused before it starts."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import log2
from typing import Any

from odds.exact.tail import Tail
from odds.limits import Meter

_BYTES_A_STEP = 20
"""Holding a result is charged as work, which keeps it to 400 MB under the default limit."""
_ENTRY_BYTES = 80
WEIGH_EVERY = 256


def bits_of(total: int, count: int) -> int:
    """The size of `total ** count`, without working it out."""
    return int(log2(total) * count) + 1


def make_room(outcomes: int, bits: int, meter: Meter) -> None:
    """Refuse a result with too many outcomes, too long a total, or too much of both to hold."""
    meter.limits.enforce("outcomes", outcomes, "this roll has")
    meter.limits.enforce("digits", bits * 3 // 10, "the chances of this roll have")
    meter.spend(holding(outcomes, bits))


def holding(weights: int, bits: int) -> int:
    """Steps charged for the memory that so many weights of this size take."""
    return weights * (_ENTRY_BYTES + bits // 7) // _BYTES_A_STEP


def weigh(frame: Sequence[Any], copies: int, meter: Meter) -> None:
    """Sums are not metered one by one, so now and then the numbers that they have made are looked at."""
    bits = sum(map(size_of, frame))
    meter.limits.enforce("digits", bits * 3 // 10, "a number has grown to")
    meter.spend(copies * bits // (4 * _BYTES_A_STEP))


def size_of(value: Any) -> int:
    """Bits in a number, or in the numbers of a list or record."""
    if type(value) is int:
        return value.bit_length()
    if type(value) is Fraction:
        return value.numerator.bit_length() + value.denominator.bit_length()
    if type(value) is Tail:
        return size_of(value.low or value.high or 0)
    return sum(map(size_of, value)) if isinstance(value, tuple) else 0


def products(count: int, bits: int, other_bits: int = 0) -> int:
    """Steps to multiply `count` pairs of numbers of these sizes and add each to a running sum."""
    short, long = sorted((bits // 30 + 1, other_bits // 30 + 1))
    if short > 70:  # from here on Python multiplies by halves
        short = int(70 * (short / 70) ** 0.585)
    return count * (150 + long * (short + 2)) // 400


def multisets(kinds: int, count: int, most: int) -> int:
    """The number of ways to pick `count` things of so many kinds, or `most` if that is fewer."""
    if kinds == 0:
        return int(count == 0)
    few, many = sorted((kinds - 1, count))
    ways = 1
    for picked in range(1, few + 1):
        ways = ways * (many + picked) // picked
        if ways >= most:
            break
    return min(ways, most)
