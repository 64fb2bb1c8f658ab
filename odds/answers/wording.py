"""Figures in words. Whatever is rounded is marked with ≈, and only 0 and 1 ever show as 0% and 100%.

Bounds show only the digits that both ends round to, or else as a range that is rounded outwards.
"""

from __future__ import annotations

from collections.abc import Iterator
from decimal import MAX_EMAX, MIN_EMIN, ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from math import ceil, floor

from odds.dice.bounds import Bounds
from odds.language.values import plural

Rational = int | Fraction
_SCALES = ((10**12, "trillion"), (10**9, "billion"), (10**6, "million"))
_SHORT = 10**5
_RARE = Fraction(1, 10_000)


def _rounded(value: Rational, digits: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    """To some significant digits, at any size: `float` would overflow, or make tiny odds 0."""
    wide = Context(prec=digits + 25, Emax=MAX_EMAX, Emin=MIN_EMIN)
    top, bottom = (max(0, part.bit_length() - 200) for part in (value.numerator, value.denominator))
    ratio = wide.divide(Decimal(value.numerator >> top), Decimal(value.denominator >> bottom))
    narrow = Context(prec=digits, rounding=rounding, Emax=MAX_EMAX, Emin=MIN_EMIN)
    return narrow.normalize(wide.multiply(ratio, wide.power(Decimal(2), top - bottom)))


def decimal(value: Rational | Bounds, places: int = 2) -> str:
    """12, 3.05, ≈12.41, ≈0.000312 or ≈1.23e+20; for bounds that are far apart, 3.5 to 3.75."""
    if isinstance(value, Bounds):
        return next(_agreed(value, places), None) or " to ".join(_range(value, places))
    if type(value) is int and abs(value) < 10**4:
        return str(value)
    if _needs_significant(value, places):
        shown = _rounded(value, 3)
        exact = abs(shown.adjusted()) < 1000 and Fraction(shown) == value
        return _significant(shown) if exact else f"≈{_significant(shown)}"
    text = _fixed(value, places)
    return text.rstrip("0").rstrip(".") if 10**places % value.denominator == 0 else f"≈{text}"


def _needs_significant(value: Rational, places: int) -> bool:
    return not -(10**15) < value < 10**15 or 0 < abs(value.numerator) * 10 ** (places - 1) < value.denominator


def _significant(shown: Decimal) -> str:
    return f"{shown:f}" if -7 < shown.adjusted() < 15 else f"{shown:e}"


def _fixed(value: Rational, places: int) -> str:
    scaled = (2 * abs(value.numerator) * 10**places + value.denominator) // (2 * value.denominator)
    units, part = divmod(scaled, 10**places)
    text = (f"{units:,}" if units >= 10**4 else str(units)) + (f".{part:0{places}}" if places else "")
    return f"-{text}" if value < 0 < scaled else text


def _agreed(bounds: Bounds, places: int) -> Iterator[str]:
    """The roundings that both ends have in common, finest first."""
    low, high = bounds.low, bounds.high
    if _needs_significant(low, places) or _needs_significant(high, places):
        for digits in (3, 2):
            if (shown := _rounded(low, digits)) == _rounded(high, digits):
                yield f"≈{_significant(shown)}"
    for fewer in (0, 1) if max(-low, high) < 10**15 else ():
        if (text := _fixed(low, places - fewer)) == _fixed(high, places - fewer):
            yield f"≈{text}"


def _range(bounds: Bounds, places: int) -> list[str]:
    scale = 10**places
    ends = Fraction(floor(bounds.low * scale), scale), Fraction(ceil(bounds.high * scale), scale)
    return [decimal(end, max(places, 3)) for end in ends]


def percent(chance: Rational | Bounds) -> str:
    """30.6%, ≈12.35%, ≈1 in 3.2 million, or all but ≈1 in 3.2 million."""
    if isinstance(chance, Bounds):
        return _bounded_percent(chance)
    if 0 < chance < _RARE:
        return _one_in(1 / Fraction(chance))
    if 0 < 1 - chance < _RARE:
        return f"all but {_one_in(1 / Fraction(1 - chance))}"
    return f"{decimal(chance * 100, 2)}%"


def _bounded_percent(chance: Bounds) -> str:
    if 0 < chance.high < _RARE or 0 < 1 - chance.low < _RARE:
        if (text := percent(chance.low)) == percent(chance.high):
            return text
        if chance.high >= _RARE:
            return "over 99.99%"
        times = min(1 / chance.high, Fraction(10**12))
        return f"under 1 in {_many(_rounded(times, 2, ROUND_FLOOR))}"
    scaled = Bounds(chance.low * 100, chance.high * 100)
    agreed = (text for text in _agreed(scaled, 2) if text.rstrip("0") not in ("≈0.", "≈100."))
    return (next(agreed, None) or "% to ".join(_range(scaled, 2))) + "%"


def _one_in(times: Fraction) -> str:
    if times.denominator == 1 and times < 10**7:
        return f"1 in {times.numerator:,}"
    return f"≈1 in {_many(_rounded(times, 2))}"


def _many(shown: Decimal) -> str:
    if shown.adjusted() >= 15:
        return f"{shown:e}"
    for scale, word in _SCALES:
        if shown >= scale:
            return f"{(shown / scale).normalize():f} {word}"
    return f"{int(shown):,}"


def short_fraction(value: Rational | Bounds) -> str:
    """The fraction, if it is one and is short enough to read."""
    if isinstance(value, Bounds):
        return ""
    return str(value) if 1 < value.denominator < _SHORT and abs(value.numerator) < 10 * _SHORT else ""


def beside(text: str, value: Rational | Bounds) -> str:
    return f"{text} ({fraction})" if (fraction := short_fraction(value)) else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"
