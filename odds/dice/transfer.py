"""The transfer-matrix method: a running sum is carried as a polynomial at each state, and not as part of the state.

A polynomial is packed into one integer, `width` bits for each coefficient, after the least sum that it covers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

Packed = tuple[int, int]
BITS_A_STEP = 3000
_FAR = 1_000_000


def width_for(total: int) -> int:
    """Enough bits, in whole bytes, for any weight up to the total."""
    return total.bit_length() // 8 * 8 + 8


def added(
    first: Packed | None, low: int, packed: int, width: int, spend: Callable[[int], None] | None = None
) -> Packed:
    """The sum of two polynomials, of which the first may be missing. `spend` pays for a long gap between them."""
    if first is None:
        return low, packed
    if not (apart := (low - first[0]) * width):
        return low, first[1] + packed
    if not -_FAR < apart < _FAR and spend:
        spend(abs(apart) // BITS_A_STEP)
    return (first[0], first[1] + (packed << apart)) if apart > 0 else (low, packed + (first[1] << -apart))


def capped(polynomial: Packed, most: int, width: int) -> Packed:
    """With every sum above the most counted as that."""
    low, packed = polynomial
    kept = max(0, most - low) * width
    if packed.bit_length() <= kept + width:
        return min(low, most), packed
    above = packed >> kept
    while (digits := -(-above.bit_length() // width)) > 1:
        half = digits // 2 * width
        above = (above >> half) + (above & (1 << half) - 1)
    return min(low, most), (packed & (1 << kept) - 1) + (above << kept)


def unpacked(polynomial: Packed, width: int) -> Iterator[tuple[int, int]]:
    """Each sum, with its weight."""
    low, packed = polynomial
    size, digits = width // 8, packed.to_bytes(packed.bit_length() // 8 + 1, "little")
    for at in range(0, len(digits), size):
        if weight := int.from_bytes(digits[at : at + size], "little"):
            yield low + at // size, weight
