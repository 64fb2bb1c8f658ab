"""The figures in a paragraph of English."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import cast

from odds.errors import Place
from odds.language.builtins import count_and_sides
from odds.language.markdown import Document, Passage
from odds.language.parsing.grammar import terminal
from verify.prose import english
from verify.prose.figures import Figure, Role, stems

_WORDS = "|".join(sorted(english.NUMBERS, key=len, reverse=True))
_NOT_PROSE = re.compile(r"`[^`]*`|\]\([^()\n]*\)|</?[a-z][^<>\n]*>|\bhttps?://\S+|\[\^?\d+\]")
_SENTENCE = re.compile(r"(?:[^.!?]|[.!?](?!\s+[A-Z*_(\"“]|\s*$))++")
_NEAR = 80
"""How many characters on each side of a figure are read."""


@cache
def _figure() -> re.Pattern[str]:
    return re.compile(
        rf"(?:\b(?P<many>{_WORDS}|\d{{1,4}}) )?(?<![\w.])"
        rf"(?:(?!\w{{20}})(?P<die>{terminal('DIE')})|(?P<sided>{_WORDS}|\d{{1,4}})[- ]sided)"
        r"|(?<![\w.])(?P<digits>\d{1,3}(?:,\d{3}){1,4}|\d{1,15}(?:\.\d{1,15}|/[1-9]\d{0,8})?)(?!\d)"
        r"(?P<percent> ?%| per ?cent)?"
        rf"|\b(?P<word>{_WORDS})\b|\b(?P<implied>{'|'.join(english.IMPLIED)})s?\b"
        r"|\b(?P<end>high|low)e(?:st|r)\b",
        re.IGNORECASE | re.ASCII,
    )


def figures_in_paragraph(document: Document, paragraph: Passage) -> Iterator[Figure]:
    text = _NOT_PROSE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), paragraph.text)
    in_example = False
    for sentence in _SENTENCE.finditer(text):
        in_example = in_example or bool(english.EXAMPLE.search(sentence[0]))
        no_rule = in_example or bool(english.WORKED_OUT.search(sentence[0]))
        for found in _figure().finditer(text, sentence.start(), sentence.end()):
            place = _place(document, paragraph, found)
            before = _plain(text[max(sentence.start(), found.start() - _NEAR) : found.start()])
            after = _plain(text[found.end() : min(sentence.end(), found.end() + _NEAR)])
            aside = no_rule or bool(english.REFERENCE.search(before)) or "<!-- odds" in place.source
            near = [*re.split(r"[,;:]", before)[-1].split()[-5:], *after.split(";")[0].split()[:5]]
            for figure in _figures(found, place, before, after):
                yield replace(figure, stems=stems(" ".join(near)), aside=figure.aside or aside)


def _place(document: Document, paragraph: Passage, found: re.Match[str]) -> Place:
    *above, start = paragraph.text[: found.start()].split("\n")
    line = document.place(paragraph.line + len(above), (start + found[0]).lstrip())
    return replace(line, column=max(1, line.column + line.width - len(found[0])), width=len(found[0]))


def _plain(text: str) -> str:
    """Without emphasis or line ends."""
    return re.sub(r"\s+", " ", re.sub(r"\*\*|[*_](?=\w)|(?<=\w)[*_]|^[*_]+|[*_]+$", "", text.lower()))


def _whole(word: str) -> int:
    return int(word) if word.isdigit() else english.NUMBERS[word.lower()]


def _figures(found: re.Match[str], place: Place, before: str, after: str) -> Iterator[Figure]:
    if found["die"] or found["sided"]:
        count, sides = count_and_sides(found["die"]) if found["die"] else (None, _whole(found["sided"]))
        count = _whole(found["many"]) if count is None and found["many"] else count
        yield Figure(place, "dice", Fraction(sides), count)
        # The rule may count these dice out, or have a number where the prose has a die.
        yield from (Figure(place, "amount", Fraction(n), aside=True) for n in (count, sides) if n)
    elif found["end"]:
        if verb := english.KEEPING.search(before):
            yield Figure(place, "kept", Fraction((found["end"].lower() == "high") == bool(verb["keeps"])))
    elif word := (found["implied"] or "").lower():
        value = Fraction(english.IMPLIED[word])
        also = frozenset({1 / value, 100 / value, 1 - 1 / value} if value > 1 else ())
        scales = word in english.SCALING or (
            word in english.ORDINALS[2:] and re.search(r"\b(a|one) $", before)
        )
        yield Figure(place, "factor" if scales else "amount", value, also=also, aside=not scales)
    else:
        yield _number(found, place, before, after)


def _number(found: re.Match[str], place: Place, before: str, after: str) -> Figure:
    def fits(ends: str, starts: str) -> bool:
        return bool(re.search(ends, before) or re.match(starts, after))

    value = Fraction(found["digits"].replace(",", "") if found["digits"] else _whole(found["word"]))
    also = {Fraction(value.numerator), Fraction(value.denominator)} - {1}
    if found["percent"]:
        share = value / 100
        also |= {
            share,
            1 + share,
            1 - share,
            100 - value,
            10 * share,
            20 * share,
            Fraction(share.denominator),
        }
    side = next((side for side, *phrases in english.CUTS if fits(*phrases)), None)
    roles = (role for role, phrases in english.ROLES.items() if fits(*phrases))
    role = cast(Role, next(roles, "amount") if side is None else "threshold")
    cut = value + Fraction(side, 2) if side and value.denominator == 1 else None
    if cut is not None or english.BEATEN.search(before):
        also.add(value + 1 if cut is None else 2 * cut - value)
    is_year = role == "amount" and 1900 < value < 2100
    aside = is_year or found[0].lower() == "one" or after.startswith(("st", "nd", "rd", "th"))
    return Figure(place, role, value, cut=cut, also=frozenset(also), aside=aside)
