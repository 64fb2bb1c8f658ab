"""Printed averages, such as `11 (2d6 + 3)`, against their dice."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from odds.errors import Place
from odds.language.markdown import Document
from odds.language.rows import plain_cell
from odds.limits import Limits
from verify.findings import Finding, Proof, Remark
from verify.markdown_lint.context import book, subject
from verify.markdown_lint.dice import EXPRESSION, average, tidy
from verify.markdown_lint.languages import DAMAGE, HEALTH, HIT, LEVEL, with_d

_NUMBER = r"(?P<number>\d{1,3}(?:,\d{3}){1,2}|\d{1,7}(?:\.\d{1,3})?)"
_GAP = r"(?:[\s*_`]|&nbsp;|</?(?:b|i|em|strong)>){0,8}"
_POINTS = rf"(?:hit points?|hp|{HEALTH})"
_NUMBER_FIRST = re.compile(
    rf"(?<![\d.]){_NUMBER}{_GAP}(?P<unit>(?:{_POINTS}|damage){_GAP})?\\?\((?P<dice>[^()]{{2,80}}?)\\?\)",
    re.IGNORECASE,
)
_DICE_FIRST = re.compile(
    rf"(?P<dice>{EXPRESSION.pattern}){_GAP}\((?P<unit>(?:avg|average)[.:]{{0,2}} ?){_NUMBER}\)", re.IGNORECASE
)
_HAS_DICE = re.compile(r"[dwtnkкд][\d%f]", re.IGNORECASE)
_ROLLER = re.compile(r"^dice: ?|^/r(?:oll)? |\|.*|;.*")

# What stands just before a number that is a face, a rank or a count, and no average.
_NOT_AN_AVERAGE = re.compile(
    r"(?:\d ?(?:[-‐‑‒–—−/]|or|to|and|in|of|on)|[×#≤≥<]|[<>]=|(?<![a-z])x"
    r"|\b(?:on an?|of an?|dc|tn|ac|cr|hd|hit dice|levels?|lvl?|tiers?|ranks?|order|circle|stage|phase|step"
    r"|round|turn|day|week|room|area|table|page|p|no|size|grade|slot|rating|difficulty|recharges?|rolls?"
    r"|rolled|rolling|results?(?: of)?|roll of|attacks|atk?|att|appearing|max\w*|min\w*|at least|at most"
    rf"|up to|initiative|{LEVEL})[.:]{{0,2}}) ?$|[+−-]$"
)
_AVERAGE_BEFORE = re.compile(
    rf"\b(?:{_POINTS}|{HIT}|health|hit|failure|takes?|taking|deals?|dealing|regains?|regaining|heals?|restores?"
    r"|loses?|plus|extra|additional|damage|dmg|average|avg)[ .:=|–—-]{0,5}$"
)
_AVERAGE_AFTER = re.compile(rf" ?(?:[^\W\d]+ ){{0,3}}?(?:damage|healing|{DAMAGE}|{_POINTS})\b")
_HEALTH = re.compile(rf"\b(?:{_POINTS}|health)[ .:=|]{{0,4}}$")
_NEXT_IN_LIST = re.compile(r"[\s,;/*_]{0,6}(?:(?:and|or|then)[\s*_]{1,4})?(?:at )?")
_CONTEXT = 80


@dataclass(frozen=True, slots=True)
class _Printed:
    number: str
    dice: str
    place: Place
    certain: bool
    """Whether the words around it say that it is an average."""
    health: bool

    @property
    def value(self) -> Fraction:
        return Fraction(self.number.replace(",", ""))


def check_averages(document: Document, limits: Limits) -> Iterator[Finding | Proof | Remark]:
    sound: dict[str, list[_Printed]] = {}
    for printed in _printed(document):
        mean, name = average(printed.dice, limits), subject(document, printed.place.line)
        if isinstance(mean, str):
            if printed.certain:
                yield Remark(place=printed.place, message=f"{name}: {mean}")
        elif _agrees(printed, mean):
            sound.setdefault(name, []).append(printed)
        elif printed.health and _is_full_first_die(printed, mean):
            reason = (
                f"`{printed.number} ({printed.dice})` seems to count a die at its highest, not its average"
            )
            yield Remark(place=printed.place, message=f"{name}: {reason}")
        elif printed.certain or _is_near_miss(printed, mean):
            yield _mismatch(document, name, printed, mean)
    for name, averages in sound.items():
        many = f"{len(averages):,} printed averages match their dice"
        yield Proof(
            check="example-mismatch",
            subject=name,
            place=averages[0].place,
            message=many if len(averages) > 1 else "1 printed average matches its dice",
            over=", ".join(dict.fromkeys(printed.dice for printed in averages)),
        )


def _agrees(printed: _Printed, mean: Fraction) -> bool:
    if places := len(printed.number.partition(".")[2]):
        return abs(printed.value - mean) < Fraction(1, 10**places)
    # Books print no less than 1, or than 0.
    return printed.value == math.floor(mean) or (mean < 1 and printed.value <= 1)


def _is_full_first_die(printed: _Printed, mean: Fraction) -> bool:
    """Character sheets count the first hit die at its highest, and round each of the others up."""
    match = re.match(r"(\d*)d(\d+)", printed.dice)
    return match is not None and printed.value == mean + Fraction(int(match[1] or 1) + int(match[2]) - 2, 2)


def _is_near_miss(printed: _Printed, mean: Fraction) -> bool:
    """With no word to go by, only a number close to the average of more than a lone die is taken for one."""
    lone_die = re.fullmatch(r"1?d(?:\d+|%)", printed.dice)
    return not lone_die and abs(printed.value - mean) <= max(Fraction(2), mean / 5)


def _mismatch(document: Document, name: str, printed: _Printed, mean: Fraction) -> Finding:
    exact = f"{float(mean):.3f}".rstrip("0").rstrip(".")
    right = exact if "." in printed.number else str(max(0, math.floor(mean)))
    rounded = "" if right == exact else f" ({exact}, rounded down)"
    return Finding(
        check="example-mismatch",
        subject=name,
        book=book(document),
        place=printed.place,
        message=f"{printed.number} should be {right}, the average of {printed.dice}{rounded}",
        detail=f"{printed.number} ({printed.dice})",
        witness={"printed": _number(printed.number), "average": _number(right), "dice": printed.dice},
        command=f'odds roll "{printed.dice}"',
        help=f"print `{right} ({printed.dice})`, or change the dice",
    )


def _number(text: str) -> int | str:
    return text if "." in text else int(text.replace(",", ""))


def _printed(document: Document) -> Iterator[_Printed]:
    cursors: dict[int, int] = {}
    for line, text, labels in _texts(document):
        if "(" not in text or not _HAS_DICE.search(text):
            continue
        matches = [
            *_NUMBER_FIRST.finditer(text),
            *(_DICE_FIRST.finditer(text) if "av" in text.lower() else ()),
        ]
        counted, refused = 0, None
        for match in sorted(matches, key=lambda match: match.start()):
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            # In "levels 5 (2d6), 11 (3d6) and 17 (4d6)", the first word speaks for the whole list.
            listed = refused is not None and _NEXT_IN_LIST.fullmatch(text, refused, match.start())
            printed = None if listed else _read(match, labels, _place(document, line, match[0], cursors))
            refused = None if printed else match.end()
            if printed:
                yield printed


def _texts(document: Document) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """Each paragraph, and each cell with the headings of its column and row."""
    for passage in document.paragraphs:
        yield passage.line, passage.text, ()
    for grid in document.grids:
        for row in grid.rows:
            for index, cell in enumerate(row.cells):
                if "(" in cell:
                    yield row.line_of(index), cell, (*grid.rows[0].cells[index : index + 1], row.cells[0])


def _place(document: Document, line: int, text: str, cursors: dict[int, int]) -> Place:
    """Where `text` next stands on its line, which may hold several averages."""
    source, text = document.lines[line - 1], text.partition("\n")[0]
    start = source.find(text, cursors.get(line, 0))
    cursors[line] = len(source) if start < 0 else start + 1
    return Place(document.file, line, max(0, start) + 1, len(text), source)


def _read(match: re.Match[str], labels: tuple[str, ...], place: Place) -> _Printed | None:
    written = _ROLLER.sub("", plain_cell(match["dice"])).strip()
    dice = written if EXPRESSION.fullmatch(written) else with_d(written)
    if not EXPRESSION.fullmatch(dice):
        return None
    text = match.string
    if text[match.start() - 1 : match.start()].isalpha():
        return None
    raw = text[max(0, match.start() - _CONTEXT) : match.start()]
    # The marker keeps the space, or its absence, between the words and the number.
    before = plain_cell(raw + "0").lower().removesuffix("0")
    leads = [before] if before.strip() else [plain_cell(label[:_CONTEXT]).lower() for label in labels]
    if match.re is _NUMBER_FIRST and any(_NOT_AN_AVERAGE.search(lead) for lead in leads):
        return None
    after = plain_cell(text[match.end() : match.end() + _CONTEXT]).lower()
    certain = match["unit"] or _AVERAGE_AFTER.match(after) or any(map(_AVERAGE_BEFORE.search, leads))
    if dice != written and not certain:  # too few words of other languages are known to tell what else it is
        return None
    health = any(map(_HEALTH.search, [*leads, (match["unit"] or "").lower()]))
    return _Printed(match["number"], tidy(dice), place, bool(certain), health)
