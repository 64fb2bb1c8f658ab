"""A column of printed chances, against the dice of its table."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from odds.language.notation import roll_pattern
from verify.markdown_lint.context import HAS_DICE
from verify.markdown_lint.dice import Roll
from verify.markdown_lint.keys import Row
from verify.markdown_lint.languages import CHANCE, with_d

Sense = Literal["", " or more", " or less"]

_NAMES_CHANCE = re.compile(
    rf"\b(?:chances?|prob(?:ability|abilities)?|odds|likelihood|freq(?:uency)?|percent(?:age)?|pct|cumulative"
    rf"|cum|exactly|at least|at most|{CHANCE})\b|%|^p\b"
)
_CUMULATIVE = re.compile(r"cum|at least|at most|\bor\b|[<>≤≥]|beat|success")
_FILLER = re.compile(
    r"\b(?:of|to|on|in|with|a|the|this|that|roll(?:ing)?|results?|total|exact|approx\w*|occurring|success"
    r"|or (?:more|less|higher|lower|better)|meet|beat|x|n)\b|[\W_]"
)
_DECIMAL = r"(?P<number>\d{0,3}[.,]\d{1,12}|\d{1,3})"
_PERCENT = re.compile(rf"(?P<sign>[<>~≈]|about|ca?\.)? ?{_DECIMAL} ?%")
_BARE = re.compile(rf"(?P<sign>[<>~≈])? ?{_DECIMAL}")
_FRACTION = re.compile(
    r"(?<![\d.,])(?P<top>\d{1,9}) ?(?P<bar>/|⁄|in|out of|-in-) ?(?P<bottom>\d{1,3}(?:,\d{3})+|\d{1,9}(?:\.\d{1,3})?)"
)
_LONGEST = 60


@dataclass(frozen=True, slots=True)
class Printed:
    text: str
    value: Fraction
    unit: Fraction = Fraction(0)
    """The worth of its last digit; 0 for a fraction."""
    sign: str = ""
    scale: int = 1
    """100 for a percentage; for a fraction, its denominator."""

    def agrees(self, chance: Fraction, cut: bool = False) -> bool:
        """With `cut`, the digits after the last are dropped and not rounded."""
        if self.sign in ("<", ">"):
            return chance < self.value if self.sign == "<" else chance > self.value
        if self.sign == "in":  # `1 in 14` rounds the 14
            return chance > 0 and abs(1 / chance - 1 / self.value) <= self.unit / 2
        if cut and self.unit:
            return 0 <= chance - self.value < self.unit
        loose = 5 if self.sign and (self.value / self.unit) % 5 == 0 else 2 if self.sign else 1
        return abs(chance - self.value) <= self.unit / 2 * loose

    def written(self, chance: Fraction) -> str:
        """A chance in the same form, with more digits only where it would look like none or all."""
        if self.sign == "in" or not self.unit:
            ways = chance * self.scale
            return f"{ways}/{self.scale}" if ways.denominator == 1 else str(chance)
        unit = self.unit
        while 0 < chance < 1 and min(chance, 1 - chance) <= unit / 2:
            unit /= 10
        places = len(str((unit * self.scale).denominator)) - 1
        digits = str(math.floor(chance / unit + Fraction(1, 2))).rjust(places + 1, "0")
        point = "," if "," in self.text else "."
        return (f"{digits[:-places]}{point}{digits[-places:]}" if places else digits) + (
            "%" if "%" in self.text else ""
        )


@dataclass(frozen=True, slots=True)
class Checked:
    row: Row
    line: int
    printed: Printed
    chance: Fraction
    sense: Sense
    right: bool


@lru_cache(maxsize=1024)
def is_chance_title(title: str) -> bool:
    """ "Chance" and "% (2d6)", but not "Chance of rain"."""
    if len(title) > _LONGEST:
        return False
    text = with_d(title)
    text = (roll_pattern().sub(" ", text) if HAS_DICE.search(text) else text).lower()
    return bool(_NAMES_CHANCE.search(text)) and not _FILLER.sub("", _NAMES_CHANCE.sub(" ", text))


def check_chances(rows: Sequence[Row], odds: Roll, whole: bool) -> Iterator[tuple[str, list[Checked] | None]]:
    """For each column of chances, its title and its figures; None if they are not the chances of the rows.

    `whole` says that the rows are known to be all the results of these dice.
    """
    columns: dict[tuple[str, int], list[tuple[Row, str, int]]] = {}
    for row in rows:
        for number, (title, text, line) in enumerate(row.chances if row.stretches else ()):
            columns.setdefault((title, number), []).append((row, text.lower(), line))
    for (title, _), cells in columns.items():
        scale = _scale(title, [text for _, text, _ in cells])
        figures = [(row, line, figure) for row, text, line in cells for figure in _figures(text, scale)]
        if figures:
            yield title, _best_sense(title, figures, odds, whole)


def _best_sense(
    title: str, figures: list[tuple[Row, int, Printed]], odds: Roll, whole: bool
) -> list[Checked] | None:
    def read(sense: Sense, cut: bool) -> list[Checked]:
        return [
            Checked(row, line, printed, chance, sense, printed.agrees(chance, cut))
            for row, line, printed in figures
            for chance in [_chance(row, sense, odds)]
        ]

    def right(checked: list[Checked]) -> int:
        return sum(figure.right for figure in checked)

    def rounded_or_cut(sense: Sense) -> list[Checked]:
        rounded, cut = read(sense, False), read(sense, True)
        return cut if right(cut) == len(cut) and right(rounded) + 2 <= len(cut) else rounded

    exact = rounded_or_cut("")
    if right(exact) == len(figures):
        return exact
    best = max(exact, rounded_or_cut(" or more"), rounded_or_cut(" or less"), key=right)
    said = best is exact or _CUMULATIVE.search(title.lower())
    if right(best) >= len(figures) * (0.5 if said and whole else 0.6 if said else 0.8):
        return best
    # Figures that add up to certainty are meant as the chances of the rows, however few are right.
    firsts = {id(row): printed for row, _, printed in reversed(figures)}.values()
    adds_up = abs(sum((first.value for first in firsts), Fraction(-1))) * 2 <= sum(
        first.unit for first in firsts
    )
    # `1 in 6`, `2 in 6`, `3 in 6` is how books give the chance of some other event.
    return exact if whole and adds_up and not any("in" in first.text for first in firsts) else None


def _chance(row: Row, sense: Sense, odds: Roll) -> Fraction:
    stretches = row.stretches or ()
    if sense:
        return (
            odds.between(stretches[0][0], None) if "more" in sense else odds.between(None, stretches[-1][1])
        )
    return sum((odds.between(low, high) for low, high in stretches), Fraction(0))


def _scale(title: str, texts: list[str]) -> int | None:
    """What a number with no sign is out of. Whole numbers are more often counts of ways."""
    if re.search(r"%|percent|pct", roll_pattern().sub("", title.lower())):
        return 100
    numbers = [found["number"] for text in texts if (found := _BARE.fullmatch(text))]
    if all(number.isdigit() for number in numbers):
        return None
    return 1 if all(_number(number) <= 1 for number in numbers) else 100


def _figures(text: str, scale: int | None) -> Iterator[Printed]:
    """The figures of a cell such as `6/36 (16.7%)`. One with other words in it has none."""
    if len(text) > _LONGEST:
        return
    if scale and (bare := _BARE.fullmatch(text)):
        yield _decimal(bare, scale)
    elif not _PERCENT.sub("", _FRACTION.sub("", text)).replace("or", "").strip(" ()=≈,;"):
        for found in _FRACTION.finditer(text):
            digits = found["bottom"].replace(",", "")
            if (bottom := Fraction(digits)) >= 1:
                rounds = found["top"] == "1" and (found["bar"] not in "/⁄" or "." in digits)
                unit = Fraction(1, 10 ** len(digits.partition(".")[2])) if rounds else Fraction(0)
                yield Printed(found[0], int(found["top"]) / bottom, unit, "in" if rounds else "", int(bottom))
        yield from (_decimal(found, 100) for found in _PERCENT.finditer(text))


def _decimal(found: re.Match[str], scale: int) -> Printed:
    places = len(found["number"].replace(",", ".").partition(".")[2])
    unit = Fraction(1, 10**places * scale)
    return Printed(found[0].strip(), _number(found["number"]) / scale, unit, found["sign"] or "", scale)


def _number(text: str) -> Fraction:
    return Fraction(text.replace(",", "."))
