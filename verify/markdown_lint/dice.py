"""The dice that a heading names, and what they can roll."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate

import odds
from odds.dice.bounds import ends
from odds.errors import OddsError, OverBudget
from odds.language.notation import dice_in_heading, plain_terms, roll_pattern, tidy
from odds.limits import Limits
from verify.findings import Reproduction
from verify.markdown_lint.languages import RESULT, ROLL, with_d

_ANY_LETTER = re.compile(
    r"(?<!\w)(\d{0,2})(?:[^\W\d_]|(?<=\d)[^\x00-\xff\d\u2000-\u2bff]{2,3})(\d{1,3}|%)(?!\w)"
)
_LIKE_DICE = re.compile(r"(?=.*\d)(?:[\dli]{1,2} ?)?d{1,2} ?[\doil]*[^\s\w]?\w?")
_NAMED_MODIFIER = re.compile(r"[+±−*×]|\b(?:plus|minus|mod\w*|bonus|adjusted|total)\b")
_FILLER = re.compile(
    rf"\b(?:rolls?|rolled|results?|dice|die|an?|on|the|table|cont|continued|{ROLL}|{RESULT})\b|[\W_]"
)
_COUNTS_DICE = re.compile(
    r"#|\b(?:number|no|pool|hit di\w+|hd|hp|needed|needs?|target|dc|level|damage|max\w*|min\w*|average|avg"
    r"|mean|chance|odds|probability|sides|to hit|system|version|dice count|count"
    r"|schaden|stufe|anzahl|dégâts|niveau|daño|nivel)\b"
)
SIDES = (4, 6, 8, 10, 12, 20, 30, 36, 50, 100)
"""The usual numbers of results in a table."""
_LONGEST_HEADING = 80
_MOST_CHANCES = 10_000
_FURTHEST = 200


@dataclass(frozen=True, slots=True)
class Roll:
    faces: tuple[int, ...]
    """The whole numbers that can come up, rising. Exploding dice go on past the last."""
    endless: bool = False
    below: tuple[Fraction, ...] = ()
    """The chance of a roll below each face, and then of one up to the last."""

    def between(self, low: int | None, high: int | None) -> Fraction:
        top = Fraction(1) if high is None else self.below[bisect_right(self.faces, high)]
        return top - (0 if low is None else self.below[bisect_left(self.faces, low)])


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
    others: tuple[str, ...] = ()
    """The other rolls that it names, as in `d6 or d8`."""

    @property
    def identity(self) -> str:
        """The same for `d6` and `1d6`, and for `d%` and `d100`."""
        return re.sub(r"\b1(?=d)", "", self.dice).replace("d%", "d100")


@lru_cache(maxsize=1024)
def read_heading(text: str) -> Heading | None:
    text = with_d(text[: _LONGEST_HEADING + 1]).lower()
    text = re.sub(r"^([1-4])[dw]$", r"\1d6", text)  # some games write 2D for 2d6
    if (
        len(text) > _LONGEST_HEADING
        or not re.search(r"d[\d%f{]", text)
        or not (found := dice_in_heading(text))
    ):
        return None
    before, after = text[: found.start()], text[found.end() :]
    words = roll_pattern().sub(" ", before) + roll_pattern().sub(" ", after)
    return Heading(
        dice=tidy(found[0]),
        modified=bool(_NAMED_MODIFIER.search(words)) or after.lstrip().startswith(("-", "–")),
        bare=not _FILLER.sub("", words),
        doubtful=bool(_COUNTS_DICE.search(words)),
        others=tuple(tidy(other[0]) for other in roll_pattern().finditer(after)),
    )


def read_with_any_letter(title: str) -> Heading | None:
    """`1z6` or `Wurf (Z20)`, in a language whose word for a die is not known."""
    heading = read_heading(_ANY_LETTER.sub(r"\1d\2", title[:_LONGEST_HEADING]))
    return heading if heading and (heading.bare or "(" in title) else None


def is_mistyped_dice(title: str) -> bool:
    """`1d2O`, `ld6` or `1d1-`."""
    title = title.lower()
    is_sound = read_heading(title) and not re.search(r"[-=]$|d1(?!\d)\W+\d*$", title)
    return len(title) < 12 and bool(_LIKE_DICE.fullmatch(title)) and not is_sound


@lru_cache(maxsize=256)
def roll(dice: str, limits: Limits) -> Roll | str:
    """What the dice can roll, or why that cannot be said."""
    try:
        rolled = odds.roll(dice, limits=limits)
        chances = {value: ends(chance)[0] for value, chance in rolled.items() if isinstance(value, int)}
        below = accumulate(chances.values(), initial=Fraction(0)) if len(chances) <= _MOST_CHANCES else ()
        return Roll(tuple(chances), bool(rolled.rest), tuple(below))
    except OddsError as error:
        return _reason(dice, error)


def roll_for_keys(dice: str, keys: Sequence[int], limits: Limits) -> Roll | str:
    """As `roll`, for rows with these rising keys. Of exploding dice, the faces just outside stand for all beyond."""
    rolled = roll(dice, limits)
    if isinstance(rolled, str) or not rolled.endless:
        return rolled
    low, high = keys[0] - 1, keys[-1] + 1
    if high - low > _FURTHEST:
        return f"cannot follow `{dice}` as far as the rows go"
    tests = {low: "<=", **dict.fromkeys(range(low + 1, high), "=="), high: ">="}
    try:
        chances = {
            face: chance
            for face, sign in tests.items()
            if (chance := _chance(f"({dice}) {sign} {face}", limits))
        }
    except OddsError as error:
        return _reason(dice, error)
    return Roll(tuple(chances), True, tuple(accumulate(chances.values(), initial=Fraction(0))))


@lru_cache(maxsize=4096)
def _chance(test: str, limits: Limits) -> Fraction:
    if not isinstance(chance := odds.roll(test, limits=limits).probability(True), Fraction):
        raise OverBudget("its chances can only be bounded")
    return chance


def roll_ends(dice: str) -> tuple[int, int] | None:
    """The least and the greatest roll of small dice."""
    rolled = roll(dice, share(Limits()))
    return None if isinstance(rolled, str) or not rolled.faces else (rolled.faces[0], rolled.faces[-1])


def average(dice: str, limits: Limits) -> Fraction | str:
    """The mean of tidied dice, or why that cannot be said."""
    # A bestiary has many sums of few kinds of dice, and the mean of a sum is the sum of the means.
    if (terms := plain_terms(dice)) is None:
        return _mean(dice, limits)
    total = Fraction(0)
    for count, sides in terms:
        if isinstance(each := _mean(f"d{sides}", limits) if sides else 1, str):
            return each
        total += count * each
    return total


@lru_cache(maxsize=4096)
def _mean(dice: str, limits: Limits) -> Fraction | str:
    try:
        mean = odds.roll(dice, limits=limits).mean
    except OddsError as error:
        return _reason(dice, error)
    return f"`{dice}` has no exact average" if mean is None else mean


def rolling(dice: str) -> Reproduction:
    return Reproduction(question="roll", dice=dice)


@lru_cache
def share(limits: Limits) -> Limits:
    """A note may hold thousands of rolls, so each gets a small part of the budget for one question."""
    return replace(limits, work=limits.work // 20)


def _reason(dice: str, error: OddsError) -> str:
    return f"cannot roll `{dice}`: {error.message}"
