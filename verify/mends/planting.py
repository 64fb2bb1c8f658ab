"""Single changes, made mechanically in a rulebook's text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from odds.errors import OddsError, Place
from odds.language import declarations as d
from odds.language.sites import comparisons, lines_of
from odds.limits import Limits
from verify.ledger.context import Context
from verify.mends.numbers import Written, edited, numbers_in

_FLIPS = {
    "<": ("<=", ">="),
    "<=": ("<", ">"),
    ">": (">=", "<="),
    ">=": (">", "<"),
    "==": ("!=",),
    "!=": ("==",),
}
"""The nearest other sign, and then the opposite one."""


class Mutant(NamedTuple):
    kind: str
    place: Place
    replacement: tuple[str, ...]
    lines: int = 1
    """How many lines, from the place on, the replacement stands for."""
    change: str = ""


def nudged(number: Written) -> Iterator[Mutant]:
    for value in (number.value + 1, number.value - 1)[: 2 if number.value else 1]:
        yield Mutant(
            "changed number", number.place, (number.line_with(value),), change=f"{number.value} to {value}"
        )


def steps_in(context: Context, declared: d.Declaration, opposites: bool = False) -> Iterator[Mutant]:
    """Each number one up and one down, and each comparison changed. The claims of a process are left as they are."""
    claimed = {line for claim in getattr(declared, "claims", ()) for line in lines_of(claim)}
    for number in numbers_in(context, declared):
        yield from nudged(number) if number.place.line not in claimed else ()
    for name, place, left in comparisons(declared):
        sign = re.compile(re.escape(name)).search(place.source, left.column - 1 + left.width)
        if sign and left.line == place.line and place.line not in claimed:
            for other in _FLIPS[name][: 1 + opposites]:
                line = place.source[: sign.start()] + other + place.source[sign.end() :]
                yield Mutant("flipped comparison", place, (line,), change=f"{name} to {other}")


def planted(model: d.Model, mutant: Mutant, limits: Limits) -> d.Model | None:
    """The rulebook read afresh with the change in it; None if it can no longer be read."""
    try:
        return edited(model, limits, mutant.place, mutant.replacement, mutant.lines)
    except OddsError:
        return None
