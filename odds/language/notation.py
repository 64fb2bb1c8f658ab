"""Finding dice in any text: a cell, a heading or prose. The patterns are the grammar's own terminals."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import product

from odds.language.builtins import BY_DIGITS, count_and_sides
from odds.language.parsing.grammar import terminal
from odds.language.rows import Stretch

# Chinese and Japanese set no space round dice, so their characters do not count as letters here.
_LETTER = r"0-9A-Za-z_\u00c0-\u2000"
_FLAGS = re.IGNORECASE | re.ASCII
_OPERATOR = "[-+−–×*x]"
_NUMBER = r"\d{1,6}"
_ARITHMETIC = re.compile(r"[-+−–×x*/()\d ]*", re.IGNORECASE)
_ENDS_HEADING = re.compile(r" ?(?:[^\w ]|$|(?:roll|result|total|table)s?\b)", re.IGNORECASE)
_LONGEST_CELL = 80


@cache
def _dice() -> str:
    """Dice of one kind, with the modifiers that touch them."""
    die, keep, explode, test, joined = map(terminal, ("DIE", "KEEP", "EXPLODE", "TEST", "JOINED"))
    return (
        rf"(?=\d{{0,4}}d)(?:(?>{die})(?:(?<=\d)%)?|\d*d\{{[-−\d, ]{{1,400}}\}})"
        rf"(?:(?>{keep}|{explode}|{joined}|{test})(?<! )){{0,8}}"
    )


@cache
def dice_pattern() -> re.Pattern[str]:
    """Matches dice of one kind, such as `4d6kh3`."""
    return re.compile(rf"(?<![{_LETTER}.]){_dice()}(?=x\d|[^{_LETTER}%!]|\Z)", _FLAGS)


@cache
def roll_pattern() -> re.Pattern[str]:
    """Matches dice with the dice and numbers that are joined to them, such as `2d6 + d4 - 1`."""
    more = rf"(?: ?{_OPERATOR} ?(?:{_dice()}|{_NUMBER})){{0,8}}"
    return re.compile(
        rf"(?=[\dd])(?<![{_LETTER}.])(?:{_NUMBER} ?\+ ?)?{_dice()}{more}(?![{_LETTER}%!])", _FLAGS
    )


def is_dice(cell: str) -> bool:
    """Whether a cell holds dice, and nothing else but arithmetic."""
    if len(cell) > _LONGEST_CELL or "d" not in cell.lower():
        return False
    rest, dice = dice_pattern().subn("", cell)
    return bool(dice and _ARITHMETIC.fullmatch(rest))


def dice_in_heading(heading: str) -> re.Match[str] | None:
    """The roll that a heading names. A number that goes on in words, as in `d6 + 1 per level`, is left out."""
    found = roll_pattern().search(heading[:100])
    if found and not _ENDS_HEADING.match(heading, found.end()):
        if number := re.search(rf" ?[-+−–] ?{_NUMBER}$", found[0]):
            return roll_pattern().search(heading, 0, found.start() + number.start())
    return found


@lru_cache(maxsize=1024)
def tidy(dice: str) -> str:
    """One spelling for rolls that differ only in case, spaces or the look of a sign."""
    parts = re.finditer(rf"(?P<dice>{_dice()})|(?P<sign>{_OPERATOR})|\d+", dice.replace(" ", ""), _FLAGS)
    signs = str.maketrans("−–×x", "--**")
    text = "".join(f" {part[0].lower().translate(signs)} " if part["sign"] else part[0] for part in parts)
    text = re.sub(r"d00\b", "d100", re.sub(r"(?<=\d)%", "", text.lower()))
    return re.sub(r"(?<![a-z])df(?![<>=\d])", "dF", text)


def plain_terms(dice: str) -> list[tuple[int, int]] | None:
    """A tidied sum with no modifiers, as a signed count and the sides for each term. A number has 0 sides."""
    terms, words = [], ["+", *dice.split()]
    for sign, term in zip(words[::2], words[1::2], strict=True):
        if sign not in "+-":
            return None
        if term.isdecimal():
            count, sides = int(term), 0
        elif "F" not in term and re.fullmatch(terminal("DIE"), term):
            written, sides = count_and_sides(term)
            count = 1 if written is None else written
            if not sides:
                return None
        else:
            return None
        terms.append((-count if sign == "-" else count, sides))
    return terms


def as_rolled(dice: str, stretches: Iterable[Stretch]) -> str:
    """The roll that tidied dice stand for over rows that cover these numbers.

    The rows tell whether a `d66` is a die for the tens and one for the units, whether a d10 shows 0 to 9, and
    whether the `x 10` of a heading comes before the rows or after.
    """
    stretches = list(stretches)
    ends = sorted(end for stretch in stretches for end in stretch if end is not None)
    if not (ends and (found := re.fullmatch(r"(\d*)d(\d+|%)(.*?)( \* (\d+))?", dice))):
        return dice
    count, sides, rest = int(found[1] or 1), found[2].replace("%", "100"), found[3]
    if found[4]:
        # Under `d6 x 10`, rows that stop at 6 are for the die alone. So are `1-3` and `4+`, as no product is 1 to 3.
        tops = [high for _, high in stretches if high is not None]
        is_closed_or_low = len(tops) == len(stretches) or any(top < count * int(found[5]) for top in tops)
        if not rest.startswith(" ") and ends[-1] <= count * int(sides) and is_closed_or_low:
            return as_rolled(dice.removesuffix(found[4]), stretches)
    count, digits = (1, "66") if dice == "2d6" else (count, sides)
    if re.fullmatch("[2-8]{2,4}", digits) and ends[0] >= int("1" * len(digits)):
        if sides in BY_DIGITS or ends[-1] > int(digits) // 2:
            faces = map("".join, product(*("12345678"[: int(digit)] for digit in digits)))
            return f"{count}d{{{','.join(faces)}}}{rest}{found[4] or ''}"
    is_alone = count == 1 and not (rest or found[4])
    if is_alone and sides in ("10", "100", "1000") and ends[0] == 0 and ends[-1] < int(sides):
        if all(high is not None for _, high in stretches):
            return f"d{sides} - 1"
    return dice
