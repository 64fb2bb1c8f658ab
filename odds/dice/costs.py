"""What arithmetic on big weights costs, in steps of the meter, so that work is refused before it starts."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from fractions import Fraction
from math import lcm, log2

from odds.language.values import Record, Value
from odds.limits import Meter

_BYTES_A_STEP = 20
"""Holding a result is charged as work, which keeps it to 400 MB under the default limit."""
_ENTRY_BYTES = 80
WEIGH_EVERY = 256
_ITEM_BITS = 32
"""What an item counts for in a frame, list or record, besides its digits."""
_FREE_BITS = 1024
"""A value or frame of up to this size is covered by the flat charges."""
FRACTION_STEPS = 12


def bits_of(total: int, count: int) -> int:
    """The size of `total ** count`, without working it out."""
    return int(log2(total) * min(count, 10**18)) + 1  # a larger count is past any limit, and past a float


def make_room(outcomes: int, bits: int, meter: Meter) -> None:
    """Refuse a result with too many outcomes, too long a total, or too much of both to hold."""
    meter.limits.enforce("outcomes", outcomes, "this roll has")
    meter.limits.enforce("digits", bits * 3 // 10, "the chances of this roll have")
    meter.spend(holding(outcomes, bits))


def holding(weights: int, bits: int) -> int:
    """Steps charged for the memory that so many weights of this size take."""
    return weights * (_ENTRY_BYTES + bits // 7) // _BYTES_A_STEP


def weigh(frame: Sequence[Value], copies: int, meter: Meter) -> None:
    """Copying, hashing and adding are not metered one by one, so now and then a frame stands for many."""
    longest = max((size_of(value) for value in frame if not isinstance(value, tuple)), default=0)
    meter.limits.enforce("digits", longest * 3 // 10, "a number has grown to")
    meter.spend(copies * (handling(tuple(frame)) + longest**2 // 2_000_000))


def handling(value: Value) -> int:
    """Steps for making or handling a value, beyond those for a small one."""
    if (size := size_of(value)) <= _FREE_BITS:
        return 0
    # Halves of halves have only 61 hashes among them, so a long fraction is compared with very many others.
    return (size - _FREE_BITS) // (4 * _BYTES_A_STEP) + _longest_fraction(value) // 4


def _longest_fraction(value: Value) -> int:
    if type(value) is Fraction:
        return max(0, size_of(value) - _FREE_BITS)
    items = value.values if type(value) is Record else value if type(value) is tuple else ()
    return max(map(_longest_fraction, items), default=0)


def size_of(value: Value) -> int:
    """Bits in a number, list or record."""
    if type(value) is int:
        return value.bit_length()
    if type(value) is Fraction:
        return value.numerator.bit_length() + value.denominator.bit_length()
    items = value.values if type(value) is Record else value if type(value) is tuple else ()
    return _ITEM_BITS * len(items) + sum(map(size_of, items))


def averaging(values: Collection[Value], meter: Meter) -> None:
    """Charge for sorting, averaging and writing out outcomes. Fractions may have a huge common denominator."""
    kinds = set(map(type, values))
    if kinds == {int}:
        meter.spend(len(values) * (max(map(size_of, values)) ** 2 // 300_000))
    if Fraction not in kinds:
        return
    meter.spend(2 * FRACTION_STEPS * len(values))
    common, charged = 1, 0
    for denominator in {value.denominator for value in values if type(value) is Fraction}:
        common = lcm(common, denominator)
        meter.limits.enforce("digits", common.bit_length() * 3 // 10, "the mean of this has")
        cost = len(values) * (common.bit_length() // 200)
        meter.spend(cost - charged)
        charged = cost


def writing_out(outcomes: int, bits: int) -> int:
    """Steps to write out so many exact chances of this size, and to hold the text."""
    return outcomes * (40 + bits // 8 + bits**2 // 150_000)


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
