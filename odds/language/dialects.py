"""Modifiers that only some other roller reads, written out in this notation."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from math import comb
from typing import NamedTuple

from odds.language.builtins import count_and_sides

_DICE = r"(?<![\w.])(?P<dice>\d{0,3}d(?:[1-9]\d{0,3}|%))"
_SIGN = r"(?:[<>]=?|=)"
_END = r"(?![\w.!<>=])"
_LONGEST = 200
_MOST_WAYS = 20_000
_ROLL20 = "Roll20 and rpg-dice-roller"


class Rewritten(NamedTuple):
    text: str
    notes: list[str]


def in_this_notation(text: str) -> Rewritten | None:
    """None if the text has no such modifier. Meant only for text that cannot be read as it stands."""
    notes: list[str] = []
    if len(text) > _LONGEST:
        return None
    for pattern, rewrite, rollers in _forms():
        for found in reversed(list(pattern.finditer(text))):
            ours = found.expand(rewrite) if isinstance(rewrite, str) else rewrite(found)
            if ours:
                text = text[: found.start()] + ours + text[found.end() :]
                notes.append(_note(found[0], ours, rollers))
    return Rewritten(text, notes) if notes else None


def _note(theirs: str, ours: str, rollers: str) -> str:
    inclusive = re.sub(r"([<>])(?!=)", r"\1=", ours)
    if rollers != _ROLL20 or inclusive == ours:
        return f"`{theirs}` is read as in {rollers}, which here is `{ours}`."
    return (
        f"`{theirs}` is read as in rpg-dice-roller, which here is `{ours}`."
        f" In Roll20 the numbers themselves pass too; for that, write `{inclusive}`."
    )


def _test(sign: str, number: str) -> str:
    return f"{sign if sign.strip('=') else '=='} {number}"


def _counted(found: re.Match[str]) -> str:
    explosion = f"x{found['on']}" if found["on"] else found["explodes"] or ""
    failures = f"df{found['failure']}" if found["failure"] else ""
    return f"{found['rolls']}cs{found['success']}{failures}{explosion}"


def _dropped(found: re.Match[str]) -> str:
    items = f"pool({found['dice']})" if found["dice"] else f"[{found['set']}]"
    tests = " or ".join(f"die {_test(*test)}" for test in re.findall(r"p([<>]?)(\d+)", found["tests"]))
    return f"sum(die for die in {items} where not ({tests}))"


def _added(found: re.Match[str]) -> str:
    _, sides = count_and_sides(found["dice"])
    test = f"any(die {_test(found['sign'], found['number'])} for die in dice)"
    return f"sum(sum(dice) + (1d{sides} if {test} else 0) for dice in [pool({found['dice']})])"


def _by_rank(found: re.Match[str]) -> str:
    count, sides = count_and_sides(found["dice"])
    again = min(int(found["number"]), 1 if count is None else count)
    if found["word"] == "ra":
        return f"({found['dice']} + {min(again, 1)}d{sides})"
    return f"({found['dice']}d{found['end']}{again} + {again}d{sides})"


def _unique(found: re.Match[str]) -> str:
    count, sides = count_and_sides(found["dice"])
    count = 1 if count is None else count
    ways = comb(sides, count)
    return (
        f"[sum(faces) for faces in selections({count}, 1..{sides})][d({ways})]"
        if 0 < ways <= _MOST_WAYS
        else ""
    )


@cache
def _forms() -> list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str], str]]:
    """Each form, how it is rewritten, and whose it is."""
    success = rf"(?P<rolls>{_DICE}|\{{[^{{}}]*\}})(?P<success>{_SIGN}\d+)(?=f|!(?!=))"
    after = rf"(?:f(?P<failure>{_SIGN}?\d+))?(?:!(?P<on>{_SIGN}\d+)|(?P<explodes>!!?p?))?"
    forms: list[tuple[str, str | Callable[[re.Match[str]], str], str]] = [
        (rf"{success}{after}{_END}", _counted, _ROLL20),
        (rf"{_DICE}!([<>]=?\d+)({_SIGN}\d+){_END}", r"\1x\2cs\3", _ROLL20),
        (rf"{_DICE}!<>(\d+)", r"\1x!=\2", "rpg-dice-roller"),
        (rf"{_DICE}<>(\d+)", r"\1cs!=\2", "rpg-dice-roller"),
        (r"(?<![\w.])(\d*)df\.1\b", r"\1d{-1,0,0,0,0,1}", "rpg-dice-roller"),
        (r"(?<![\w.])(\d*)df\.2\b", r"\1dF", "rpg-dice-roller"),
        (rf"{_DICE}ro(?= *(?:[-+*/)]|$))", r"\1ro1", "Foundry and rpg-dice-roller"),
        (rf"{_DICE}u{_END}", _unique, "rpg-dice-roller"),
        (
            rf"(?:{_DICE}|(?<!\w)\((?P<set>[^()]*,[^()]*)\))(?P<tests>(?: ?p[<>]?\d+)+){_END}",
            _dropped,
            "Avrae",
        ),
        (rf"{_DICE}ra(?P<sign>[<>]?)(?P<number>\d+){_END}", _added, "Avrae"),
        (rf"{_DICE}(?P<word>r[oa])(?P<end>[hl])(?P<number>\d+){_END}", _by_rank, "Avrae"),
    ]
    return [(re.compile(pattern), rewrite, rollers) for pattern, rewrite, rollers in forms]
