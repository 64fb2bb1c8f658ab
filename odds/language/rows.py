"""The cells of a Markdown table as people write them: their plain text, and the rolls that a key covers."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import inf
from typing import Protocol

Stretch = tuple[int | None, int | None]
"""The whole numbers from the first to the second, both included. None is an open end."""

# Each repetition stops at the character that would start another match, so no pattern is quadratic.
_LITERAL = re.compile(r"\\([!-/:-@\[-`{-~])|`+([^`]*)`*")
_FOOTNOTE = re.compile(
    r"\[\^[^\[\]]*\]|\^\[[^\[\]]*\]|<sup>(?:[\d\s,*†‡]{1,8}|[a-z])</sup>|<!--[^<>]*-->|[†‡]", re.IGNORECASE
)
_WIKI_LINK = re.compile(r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]|]*)\]\]")
_LINK = re.compile(r"!?\[([^\[\]]*)\](?:\((?:[^()\[]|\([^()\[]*\))*\)|\[[^\[\]]*\])")
_BREAK = re.compile(r"</?(?:br|p|div|li)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(
    r"</?(?:a|abbr|b|big|center|code|del|em|font|i|img|kbd|mark|nobr|s|small|span|strong|sub|sup|u)"
    r"(?:\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_DELIMITERS = re.compile(r"\*+|_+|~{2,}|={2,}")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,31});")
_MARKUP = re.compile(r"[\\`*_~=\[<&†‡]")
# Escaped punctuation waits in a private-use plane while markup is taken out around it.
_HIDE = {code: 0x10FF00 + code for code in range(0x21, 0x7F) if not chr(code).isalnum()}
_SHOW = {hidden: code for code, hidden in _HIDE.items()}


@lru_cache(maxsize=1024)
def plain_cell(text: str) -> str:
    """A cell's text as a reader sees it, without emphasis, links, tags or footnote marks."""
    if _MARKUP.search(text):
        text = _LITERAL.sub(lambda match: (match[1] or match[2]).translate(_HIDE), text)
        text = _LINK.sub(r"\1", _WIKI_LINK.sub(r"\1", _FOOTNOTE.sub("", text)))
        text = _TAG.sub("", _BREAK.sub(" ", text))
        text = _DELIMITERS.sub(_unless_markup, text).translate(_SHOW)
        text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
    return " ".join(text.split())


def _unless_markup(run: re.Match[str]) -> str:
    """Keep a run that cannot be emphasis: `by_30`, `2*3`, `2 * 3`."""
    before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
    spaced = before.isspace() and after.isspace()
    joins = (before.isalnum() or before == ")") and (after.isalnum() or after == "(")
    return run[0] if spaced or (joins and run[0] != "**") else ""


_SIGNS = str.maketrans(
    dict.fromkeys("‐‑‒–—―−﹘﹣－", "-")
    | dict.fromkeys("～〜", "~")
    | dict.fromkeys("≤≦⩽", "<=")
    | dict.fromkeys("≥≧⩾", ">=")
    | dict.fromkeys("*⁰¹²³⁴⁵⁶⁷⁸⁹%", "")
    | {"…": "..", "＋": "+"}
)
_LONGEST_KEY = 400
_LONG_TEXT, _LONG_WORDS = 30, 6
_NUMBER = r"([+-]?\d{1,18})"
_LESS = r"(?:less|lower|fewer|below|under)"
_MORE = r"(?:more|higher|greater|above|over|up)"
_RANGE = re.compile(rf"{_NUMBER} ?(?:-|--+(?= )|\.{{2,3}}|~|to|through|thru) ?{_NUMBER}")
_TYPED_DASH = re.compile(r"^(\d+)--+(?=\d)")
_SEPARATOR = re.compile(r" ?(?:,(?: or | and )?|[;/]|(?:\bor\b|\band\b|&)(?= ?[+-]?\d)) ?")
_THOUSANDS = re.compile(r"(?<![\d,])(\d{1,2}),(\d{3})(?![\d,])")
# A pattern with one number, and how far each end of the stretch lies from that number.
_ONE_ENDED: tuple[tuple[re.Pattern[str], int | None, int | None], ...] = tuple(
    (re.compile(pattern.replace("N", _NUMBER)), low, high)
    for pattern, low, high in (
        (r"N[.):]?", 0, 0),
        (rf"N ?(?:\+|\.\.|(?:or|and|&) {_MORE})", 0, None),
        (rf"N ?(?:-|(?:or|and|&) {_LESS})", None, 0),
        (r"(?:>=|=>|at least) ?N", 0, None),
        (r"(?:<=|=<|\.\.|at most|up to) ?N", None, 0),
        (r"(?:>|over|above|(?:more|greater|higher) than) ?N", 1, None),
        (r"(?:<|under|below|(?:less|lower|fewer) than) ?N", None, -1),
    )
)


@lru_cache(maxsize=4096)  # the same few keys make up most tables
def read_row_key(text: str, percentile: bool = False) -> tuple[Stretch, ...] | None:
    """The stretches of whole numbers that a key such as `01-20`, `2, 3` or `7 or more` covers.

    With `percentile`, `00` is 100 (and `000` is 1,000). Anything else gives None, and so does a
    range that runs backwards.
    """
    if len(text) > _LONGEST_KEY:
        return None
    text = _THOUSANDS.sub(r"\1\2", plain_cell(text).translate(_SIGNS).lower().strip())
    stretches = []
    for part in _SEPARATOR.split(text):
        stretch = _stretch(part.strip(), percentile)
        if stretch is None:
            return None
        stretches.append(stretch)
    return tuple(stretches)


def _stretch(text: str, percentile: bool) -> Stretch | None:
    if match := _RANGE.fullmatch(_TYPED_DASH.sub(r"\1-", text)):
        low, high = int(match[1]), _number(match[2], percentile)
        return (low, high) if low <= high else None
    for pattern, below, above in _ONE_ENDED:
        if match := pattern.fullmatch(text):
            number = _number(match[1], percentile)
            return (None if below is None else number + below, None if above is None else number + above)
    return None


def _number(digits: str, percentile: bool) -> int:
    is_top = percentile and 1 < len(digits) < 5 and digits.isdecimal() and not int(digits)
    return int("1" + digits) if is_top else int(digits)


class Keyed(Protocol):
    @property
    def stretches(self) -> Sequence[Stretch] | None: ...


def in_order(rows: Sequence[Keyed]) -> list[tuple[float, float, int]]:
    """The ends of each stretch, with the position of its row."""
    return sorted(
        (-inf if low is None else low, inf if high is None else high, position)
        for position, row in enumerate(rows)
        for low, high in row.stretches or ()
    )


def repeated_texts(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The positions of each long text that comes again, and of its repeat. Short results repeat on purpose."""
    first: dict[str, int] = {}
    for position, text in enumerate(texts):
        if len(text) >= _LONG_TEXT and len(words := re.findall(r"[^\W_]+", text.casefold())) >= _LONG_WORDS:
            if (earlier := first.setdefault(" ".join(words), position)) != position:
                yield earlier, position
