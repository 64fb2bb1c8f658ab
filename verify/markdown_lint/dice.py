"""Dice as they stand in prose and headings. What they can roll is left to `odds.roll`."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, product

import odds
from odds.dice.bounds import ends
from odds.errors import OddsError, OverBudget
from odds.limits import Limits
from verify.markdown_lint.languages import RESULT, ROLL, with_d

# These patterns only find where an expression starts and stops.
_DIE = (
    r"\d{0,4}d(?:\d{1,6}%?|%|f)(?:!{1,2}|(?:k[hl]?|d[hl]|d(?=\d)|r[or]?[<>=]{0,2}|cs[<>=]{1,2})\d{0,3}){0,3}"
)
_TERM = rf"(?:{_DIE}|\d{{1,6}})"
# Chinese and Japanese set no space round dice.
_LETTER = r"0-9A-Za-z_\u00c0-\u2000"
_OPERATOR = r" ?[-+−–×*x] ?"
EXPRESSION = re.compile(
    rf"(?<![{_LETTER}.])(?:\d{{1,6}} ?\+ ?)?{_DIE}(?:{_OPERATOR}{_TERM}){{0,8}}(?![{_LETTER}%!])",
    re.IGNORECASE,
)
_NAMED_MODIFIER = re.compile(r"[+±−*×]|\b(?:plus|minus|mod\w*|bonus|adjusted|total)\b")
_FILLER = re.compile(
    rf"\b(?:rolls?|rolled|results?|dice|die|an?|on|the|table|cont|continued|{ROLL}|{RESULT})\b|[\W_]"
)
_COUNTS_DICE = re.compile(
    r"#|\b(?:number|no|pool|hit di\w+|hd|hp|needed|needs?|target|dc|level|damage|max\w*|min\w*|average|avg"
    r"|mean|chance|odds|probability|sides|to hit|system|version|dice count|count"
    r"|schaden|stufe|anzahl|dégâts|niveau|daño|nivel)\b"
)
_LONGEST_HEADING = 80
_MOST_CHANCES = 10_000


@dataclass(frozen=True, slots=True)
class Roll:
    faces: tuple[int, ...]
    """The whole numbers that can come up, rising. Exploding dice go on past the last."""
    endless: bool = False
    below: tuple[Fraction, ...] = ()
    """The chance of a roll below each face, and then of one up to the last."""


@dataclass(frozen=True, slots=True)
class Heading:
    """A column heading that names dice."""

    dice: str
    modified: bool = False
    """Something is added that only a character sheet knows: `d6 + Luck`."""
    bare: bool = True
    """It says nothing but the dice, and words such as "roll"."""
    doubtful: bool = False
    """Its words suggest that the column holds something other than rolls: `Number of d6`."""
    several: bool = False
    """It names separate rolls: `d6, d8`."""

    @property
    def identity(self) -> str:
        """The same for `d6` and `1d6`, and for `d%` and `d100`."""
        return re.sub(r"\b1(?=d)", "", self.dice).replace("d%", "d100")


def tidy(dice: str) -> str:
    """One spelling for expressions that differ only in case, spaces or the look of a sign."""
    text = (
        dice.lower().replace(" ", "").replace("−", "-").replace("–", "-").replace("×", "*").replace("x", "*")
    )
    text = re.sub(r"d00\b", "d100", re.sub(r"(?<=\d)%", "", text)).replace("df", "dF")
    return re.sub(r"[-+*]", r" \g<0> ", text)


@lru_cache(maxsize=1024)
def read_heading(text: str) -> Heading | None:
    text = re.sub(
        r"^([1-4])[dw]$", r"\1d6", with_d(text[: _LONGEST_HEADING + 1]).lower()
    )  # some games write 2D for 2d6
    if len(text) > _LONGEST_HEADING or not (found := EXPRESSION.search(text)):
        return None
    words = EXPRESSION.sub(" ", text[: found.start()]) + EXPRESSION.sub(" ", text[found.end() :])
    return Heading(
        dice=tidy(found[0]),
        modified=bool(_NAMED_MODIFIER.search(words)) or text[found.end() :].lstrip().startswith(("-", "–")),
        bare=not _FILLER.sub("", words),
        doubtful=bool(_COUNTS_DICE.search(words)),
        several=bool(EXPRESSION.search(text, found.end())),
    )


@lru_cache(maxsize=256)
def roll(dice: str, limits: Limits) -> Roll | str:
    """What the dice can roll, or why that cannot be said."""
    try:
        rolled = odds.roll(dice, limits=_share(limits))
        chances = {value: ends(chance)[0] for value, chance in rolled.items() if isinstance(value, int)}
        below = accumulate(chances.values(), initial=Fraction(0)) if len(chances) <= _MOST_CHANCES else ()
        return Roll(tuple(chances), bool(rolled.rest), tuple(below))
    except OddsError as error:
        return _reason(dice, error)


def average(dice: str, limits: Limits) -> Fraction | str:
    """The mean of tidied dice, or why that cannot be said."""
    # A bestiary has few pools of dice and many bonuses, so the pools are what is worth caching.
    bonus = re.search(r" ([+-]) (\d+)$", dice)
    mean = _mean(dice[: bonus.start()] if bonus else dice, limits)
    return mean + int(bonus[1] + bonus[2]) if bonus and not isinstance(mean, str) else mean


@lru_cache(maxsize=4096)
def _mean(dice: str, limits: Limits) -> Fraction | str:
    try:
        mean = odds.roll(dice, limits=_share(limits)).mean
    except OddsError as error:
        return _reason(dice, error)
    return f"`{dice}` has no exact average" if mean is None else mean


def _share(limits: Limits) -> Limits:
    """A note may hold thousands of rolls, so each gets a small part of the budget for one question."""
    return replace(limits, work=limits.work // 20)


def _reason(dice: str, error: OddsError) -> str:
    return f"cannot roll `{dice}`: {'it is too large' if isinstance(error, OverBudget) else error.message}"


def digit_faces(dice: str) -> tuple[int, ...] | None:
    """The faces of `d66` or `d468` when each digit is a die of its own: tens and units."""
    match = re.fullmatch(r"1?d([2-8]{2,4})", "d66" if dice == "2d6" else dice)
    if not match:
        return None
    return tuple(int("".join(digits)) for digits in product(*("12345678"[: int(n)] for n in match[1])))
