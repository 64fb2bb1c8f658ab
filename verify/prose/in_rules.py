"""The figures in an `odds` block."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache

from odds.errors import Place
from odds.language.builtins import count_and_sides
from odds.language.markdown import Document, Passage
from odds.language.parsing.grammar import terminal
from odds.language.parsing.modifiers import parts_of
from odds.language.parsing.snippet import QUOTED
from verify.prose.figures import Figure, Role, stems

_MEANT = re.compile(r"#\s*meant\b", re.IGNORECASE)
_NOT_RULES = ("example", "claim", "statement", "cites", "term")
_SIGN = r"<=|>=|==|!=|<|(?<!-)>|≤|≥|≠|\bis(?: not)?"
_CUT_BELOW = {">=": True, "≥": True, "<": True, ">": False, "<=": False, "≤": False}
_HALF = Fraction(1, 2)


@cache
def _figure() -> re.Pattern[str]:
    return re.compile(
        rf"(?<![\w.])(?!\w{{20}})(?P<die>(?i:{terminal('DIE')}))"
        r"|(?:(?<![\d_.])|(?<=\.\.))(?P<number>\d{1,15}(?:\.\d{1,15})?(?:/[1-9]\d{0,8}\b)?)(?P<percent>%)?(?![\d_])"
        rf"|(?<=[\d!}})])(?={terminal('KEEP')})(?P<kept>[kd][hl])|\b(?P<end>highest|lowest|max|min)(?=\()"
    )


def figures_in_block(document: Document, block: Passage) -> Iterator[Figure]:
    heading, claim_depth = "", None
    for number, text in enumerate(block.text.splitlines(), block.line):
        source = document.lines[number - 1]
        code = QUOTED.sub(lambda quoted: " " * len(quoted[0]), text).partition("#")[0].lower()
        depth = len(code) - len(code.lstrip())
        if code.strip() and (claim_depth is None or depth <= claim_depth):
            claim_depth = depth if code.split()[0] in _NOT_RULES else None
        heading = text if code[:1].isalpha() else heading
        nearby = stems(text.partition("#")[0]) | stems(re.sub(r"\(.*?\)", "", heading).partition(":")[0])
        for found in _figure().finditer(code):
            place = Place(
                document.file, number, len(source) - len(text) + found.start() + 1, len(found[0]), source
            )
            before, after = code[: found.start()][-200:], code[found.end() :][:200]
            if end := found["kept"] or found["end"]:
                is_high = end in ("kh", "dl", "highest", "max")
                figure = Figure(place, "kept", Fraction(is_high), aside=not found["kept"])
            else:
                figure = (_dice if found["die"] else _number)(found, place, before, after)
            yield replace(figure, stems=nearby, aside=figure.aside or claim_depth is not None)


def is_meant(place: Place) -> bool:
    """Whether the author has marked the line as differing from the prose on purpose."""
    return bool(_MEANT.search(QUOTED.sub("", place.source)))


def _dice(found: re.Match[str], place: Place, before: str, after: str) -> Figure:
    written, sides = count_and_sides(found["die"])
    count = None if re.search(r"(\)|\bof )$", before) else written or 1
    kept = re.match(terminal("KEEP"), after.lstrip("!")[:10])
    amount = int(parts_of(kept[0])[2] or 1) if kept else 0
    also = {Fraction(amount if kept[0][0] == "k" else count - amount)} if kept and count else set()
    return Figure(place, "dice", Fraction(sides), count, also=frozenset(also))


def _number(found: re.Match[str], place: Place, before: str, after: str) -> Figure:
    value = Fraction(found["number"])
    also = (
        {value / 100} if found["percent"] else {Fraction(value.numerator), Fraction(value.denominator)} - {1}
    )
    role: Role
    if compared := re.search(rf"({_SIGN})\s*(-?)$", before):
        sign, cut = compared[1], None
        if sign in _CUT_BELOW and value.denominator == 1 and not re.match(r"\s*[*/×^x]", after):
            cut = value + (-_HALF if _CUT_BELOW[sign] != bool(compared[2]) else _HALF)
            # Prose with a bare number may give the nearest one that passes: 15 for `> 14`.
            also |= {2 * cut - value} if sign in "<>" else set()
        return Figure(place, "threshold", value, cut=cut, also=frozenset(also))
    if (
        before.endswith("..")
        or after.startswith("..")
        or before.endswith("[")
        or re.match(r"\s*input\b", before)
    ):
        tested = re.search(r"(?<!\w)in +(-?\d+\.\.)?-?$", before) and not re.search(
            r"\b(for|chooses?) ", before
        )
        return Figure(place, "threshold" if tested else "amount", value, aside=not tested)
    if re.search(r"[*/×^]=?\s*$|\b(mod|x) +$", before) or re.match(r"\s*[*×]", after):
        role = "factor"
    elif re.search(r"[-+−]=?\s*\(?$", before):
        role = "added"
    elif re.match(rf"\s*(?:{_SIGN})", after):
        role = "threshold"
    else:
        role = "amount"
    return Figure(place, role, value, also=frozenset(also))
