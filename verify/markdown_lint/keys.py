"""What stands in a column of rolls: keys, mistyped keys, subheadings, and rolls told in words."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache

from odds.language.notation import dice_pattern
from odds.language.rows import Stretch, read_row_key
from verify.markdown_lint.dice import Heading
from verify.markdown_lint.languages import key_in_english

NO_KEY = re.compile(r'[-‐‑‒–—―−:^"〃″”↑ ]*|n/a')
"""Empty, a dash, or the marks of a cell that is merged with the one above."""
WRITTEN_KEY = (
    r"\d{1,3}(?: ?(?:[-‐‑‒–—−]|to) ?\d{1,3}|\+| (?i:or (?:more|less|higher|lower))"
    r"|(?:(?:, ?|/| or )\d{1,3}){1,5})?"
)
"""A key that stands among other words."""
_OPENING, _MARK = r"\s*[*_`\[(]{0,3}", r"[.:)\]*_`]{1,4}(?: ?[-–—=:→])?| ?[-–—=:→]"
_LEADING = re.compile(rf"{_OPENING}({WRITTEN_KEY})({_MARK}|)\s")
_MARKED = re.compile(rf"{_OPENING}([<>≤≥]?\d[^\n]{{0,20}}?)({_MARK})\s")
_ASIDE = re.compile(r"(?<=[\d+]) ?\([^()]*\)$")
_WORD = re.compile(r"[^\W\d_]+")
_LIKE_DIGITS = re.compile(r"[lIOoSB]{1,2}|[!@#$&§]")
_KEY_WORDS = (
    "to",
    "or",
    "and",
    "less",
    "more",
    "lower",
    "higher",
    "above",
    "below",
    "over",
    "under",
    "through",
)
_NAMES_ROLLS = re.compile(
    r"^(?:[…⋮<>≤≥+−]|\.\.)|^roll\W*\d|^(?:natural|nat|min|max|any|all|even|odd)s?\b\W*(?:\d|$)"
    r"|^(?:[jqk]|ace|jack|queen|king|joker|blank|fumble|botch|crit(?:ical)?(?: hit| miss| success| failure)?)\W*$"
    r"|\b(?:etc|else|other (?:roll|result|number)s?|doubles|triples|snake eyes|boxcars|sonst|pasch)\b"
    r"|\b(?:other(?:s|wise)?|rest|remaining|double|triple|pairs?|higher|lower|more|less|autres?|otros?|altro)$"
    r"|^(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty)(?:$| or| to|-)",
    re.IGNORECASE,
)
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th|\.)[- ]", re.IGNORECASE)
_LONGEST_SLIP = 16


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    key: str
    stretches: tuple[Stretch, ...] | None
    """None when the key cannot be read."""
    cells: tuple[str, ...]
    """The whole row, as written."""
    chances: tuple[tuple[str, str, int], ...] = ()
    """The chances printed for it, each with the title of its column before it and its line after."""
    text: str = ""
    """What it gives, as written."""
    is_split: bool = False
    """Whether it repeats the key above, and a column of words tells the two apart."""
    is_marked: bool = True
    """Whether a sign, emphasis or a cell sets its key apart from the words after it."""

    @property
    def start(self) -> int | None:
        if not self.stretches:
            return None
        low, high = self.stretches[0]
        return high if low is None else low

    @property
    def is_band(self) -> bool:
        return any(low != high for low, high in self.stretches or ())


@dataclass(slots=True)
class Column:
    """The keys of one roll."""

    heading: Heading | None
    """None when nothing says which dice."""
    title: str
    line: int
    certain: bool
    """Whether words alone show that these are rolls of these dice. If not, the keys must show it too."""
    announced: bool = False
    """Whether words say that it is rolled on, so that it is listed if it cannot be checked."""
    borrowed: bool = False
    """Whether its dice come from the words above it, and not from its own title."""
    mentioned: bool = False
    """Whether those words only mention the dice, which may be for something else."""
    untitled: bool = False
    """Whether its title says nothing of what the numbers are."""
    within: str = ""
    """The row of another column that this roll splits, or the subheading under which it starts again."""
    chances_only: bool = False
    """These are totals with their chances, and need not be all of them."""
    rows: list[Row] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    """The first number of each key that can be read."""

    def add(self, *rows: Row) -> None:
        self.rows += rows
        self.starts += (start for row in rows if (start := row.start) is not None)

    def emptied(self, within: str) -> Column:
        return replace(self, within=within, rows=[], starts=[])

    def starts_again_at(self, row: Row) -> bool:
        return bool(self.starts) and row.start is not None and self.starts[0] < self.starts[-1] > row.start


def leading_row(line: int, text: str) -> Row | None:
    """A text that starts with a key, as a row."""
    found = _LEADING.match(text)
    if not (found and found[2]) and (marked := _MARKED.match(text)) and read_key(marked[1]):
        found = marked if not found or len(marked[1]) > len(found[1]) else found
    if not found:
        return None
    return Row(
        line, found[1], read_key(found[1]), (text,), text=text[found.end() :], is_marked=bool(found[2])
    )


def by_digits(ends: Sequence[int]) -> str:
    """`d66` or `d666`, if rising keys run over just those, a slip or two aside."""
    sides = "6" * len(str(ends[0]))
    is_whole = len(sides) in (2, 3) and ends[0] == int("1" * len(sides)) and ends[-1] == int(sides)
    strays = sum(not set(str(end)) <= set("123456") for end in ends) if is_whole else len(ends)
    return f"d{sides}" if strays * 16 < len(ends) else ""


def is_percentile(keys: Sequence[str]) -> bool:
    """Whether keys are written as those of percentile dice are, from `01` or up to `00`."""
    return any(re.fullmatch(r"0[01]\D{1,4}\d\d|\d\d\D{1,4}00", key) for key in keys) or (
        "01" in keys and any(key.endswith("00") for key in keys)
    )


@lru_cache(maxsize=4096)
def read_key(key: str, ten_as_zero: bool = False) -> tuple[Stretch, ...] | None:
    if not any(map(str.isdigit, key[: _LONGEST_SLIP * 2])):
        return None
    text = _ASIDE.sub("", key)
    if ten_as_zero:
        text = re.sub(r"(?<=[1-9][-–—])0$", "10", text)
    return read_row_key(text, percentile=True) or read_row_key(
        key_in_english(_undecorated(text)), percentile=True
    )


def _undecorated(key: str) -> str:
    """Without the stars, skulls and exclamation marks round it."""
    marks = "".join(c for c in set(key) if unicodedata.category(c) in ("So", "Mn", "Cf"))
    return key.strip(f"{marks}!• ")


def is_mistyped(key: str) -> bool:
    """Whether a key that cannot be read has only numbers, signs, and what is nearly a word of a key."""
    if len(key) > _LONGEST_SLIP or not (_LIKE_DIGITS.fullmatch(key) or any(map(str.isdigit, key))):
        return False
    if dice_pattern().search(key) or re.search(r"…|\.\.\.$", key):
        return False
    return all(
        len(word) == 1
        or _LIKE_DIGITS.fullmatch(word)
        or sorted(word) in map(sorted, _KEY_WORDS)
        or get_close_matches(word.lower(), _KEY_WORDS, cutoff=0.8)
        for word in _WORD.findall(key)
    )


def is_subheading(key: str) -> bool:
    """Whether a key that cannot be read says nothing of rolls: `Night`, `Tier 2`, `1st level`."""
    if _NAMES_ROLLS.search(key) or is_mistyped(key):
        return False
    return bool(_WORD.search(key)) and (not key[0].isdigit() or bool(_ORDINAL.match(key)))
