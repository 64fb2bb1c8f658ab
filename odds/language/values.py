"""The values of the language: ints, Fractions, bools, names (str), lists (tuple), records and tables."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, Protocol, TypeAlias, TypeGuard, TypeVar

AnyValue = TypeVar("AnyValue")
_SEPARATORS = re.compile(r"[\s_\-‐-―]+")


class Named(Protocol):
    """A value that is spoken of only by a name: a table, a process under way, a number that is not settled."""

    @property
    def name(self) -> str: ...

    def __hash__(self) -> int: ...


class Record(NamedTuple):
    names: tuple[str, ...]
    values: tuple[Value, ...]


Rational: TypeAlias = int | Fraction
Value: TypeAlias = Rational | str | Record | tuple["Value", ...] | Named | None
"""None is an input that was left out, or a blank cell. Yes and no are bools."""


def name_key(text: str) -> str:
    """What makes two names the same: letter case, spaces, `-` and `_` do not count."""
    return _SEPARATORS.sub("_", unicodedata.normalize("NFC", text).strip().lower().replace("’", "'"))


def whole(number: AnyValue) -> AnyValue | int:
    """A whole Fraction as an int, so that each number has one form."""
    return number.numerator if type(number) is Fraction and number.denominator == 1 else number  # type: ignore[attr-defined]


def is_rational(value: object) -> TypeGuard[Rational]:
    """Yes and no are not numbers."""
    return type(value) is int or type(value) is Fraction


def digits_of(number: int) -> str:
    """`str` for an integer of any length; the built-in refuses past 4,300 digits."""
    if number.bit_length() < 12_000:
        return str(number)
    if number.bit_length() < 40_000:
        return str(Decimal(number))
    half = number.bit_length() * 3 // 20
    high, low = divmod(abs(number), 10**half)
    return ("-" if number < 0 else "") + digits_of(high) + digits_of(low).zfill(half)


def exact_text(number: int | Fraction) -> str:
    top = digits_of(number.numerator)
    return top if number.denominator == 1 else f"{top}/{digits_of(number.denominator)}"


def in_words(value: object, spellings: Mapping[str, str] | None = None) -> str:
    if type(value) is int:
        return digits_of(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None:
        return "not given"
    if isinstance(value, str):
        return spellings.get(value, value) if spellings else value
    if isinstance(value, Record):
        return ", ".join(f"{name} {in_words(part, spellings)}" for name, part in zip(*value, strict=True))
    if isinstance(value, tuple):
        return ", ".join(in_words(item, spellings) for item in value) or "none"
    if isinstance(value, int | Fraction):
        return exact_text(value)
    return str(getattr(value, "name", value))


def plural(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


def singular(word: str) -> str:
    stems = (word[:-2] if re.search("(ss|x|ch|sh)es$", word) else "", word[:-3] + "y", word[:-1])
    return next(
        (
            stem
            for stem in stems
            if len(stem) > 2 and not word.endswith(("ss", "us")) and plural(stem) == word
        ),
        word,
    )


def listed(items: list[str], joiner: str = "and") -> str:
    return f" {joiner} ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
