"""A figure as an author printed it, and another value printed the same way."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fractions import Fraction
from math import floor

from odds.answers.goals import Measure, Trial
from odds.dice.bounds import ends
from odds.errors import InputError

NEVER, NONE, BLANK = "never", "n/a", "?"
_SPACE = "[ \u00a0\u202f\u2009]"
_DIGITS = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:[.,]\d+)?|\.\d+)"
_PERCENT = rf"(?:{_SPACE}|&nbsp;)?(?:\\?%|％|per{_SPACE}?cent)"
_MINUS = ("-", "−", "–")
_BEGUN = re.compile(rf"(?:\d{_SPACE}?:|(?:\d|\bone){_SPACE}(?:to|of|in)){_SPACE}?\Z", re.IGNORECASE)
FIGURE = re.compile(
    rf"""(?<![\w.,/])(?:
        (?P<times>\d{{1,9}})(?P<joint>{_SPACE}(?:in|out{_SPACE}of){_SPACE})(?P<among>{_DIGITS})
      | (?P<sign>(?<!%)[-−–+]?)(?:(?P<ratio>\d+/\d+)|(?P<digits>{_DIGITS}|\?)(?P<percent>{_PERCENT})?)
      | (?P<word>{NEVER}|{NONE}|yes|no)
    )(?![\w/]|[.,]\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_ROUGHLY = re.compile(r"(?:[≈~]|\b(?:about|around|roughly|approximately|approx\.))[\s*_`>]*\Z", re.IGNORECASE)
_LONGEST = 60
"""Digits in a figure."""


@dataclass(frozen=True)
class _Digits:
    """How a decimal is written."""

    places: int
    point: str = "."
    grouped: bool = False

    @classmethod
    def read(cls, text: str) -> tuple[_Digits, Fraction]:
        grouped = bool(_GROUPED.fullmatch(text))
        plain = text.replace(",", "" if grouped else ".")
        style = cls(len(plain.partition(".")[2]), "," if "," in text and not grouped else ".", grouped)
        return style, Fraction(plain)

    def write(self, size: Fraction, apart: tuple[int, ...] = ()) -> str:
        """Halves go up. Digits are added while it would seem to be one of the values that it is `apart` from."""
        for places in range(self.places, self.places + _LONGEST):
            scaled = floor(size * 10**places + Fraction(1, 2))
            if size in apart or Fraction(scaled, 10**places) not in apart:
                if scaled >= 10**_LONGEST:
                    break
                units, part = divmod(scaled, 10**places)
                return f"{units:{',' * self.grouped}}" + (f"{self.point}{part:0{places}}" if places else "")
        raise InputError(f"this figure would need more than {_LONGEST} digits")

    def fits(self, printed: Fraction, size: Fraction, apart: tuple[int, ...]) -> bool:
        """A half may have been rounded either way."""
        return size == printed or (printed not in apart and 2 * abs(size - printed) * 10**self.places <= 1)


def reprinted(figure: re.Match[str] | None, measure: Measure, trial: Trial) -> str:
    """The figure itself if it is true to its digits, and else the true one in its style."""
    if figure and len(figure[0]) > 2 * _LONGEST:
        raise InputError(f"a figure may have {_LONGEST} digits at most")
    if figure and figure["digits"] and figure["digits"] != BLANK:
        _check_whole(figure, measure)
    if trial.unknown or trial.or_more:
        raise Unsettled(trial.why or "the search stopped short of it")
    if trial.figure is None:
        return _word(figure, NEVER if trial.endless else NONE)
    written = {_in_style(figure, measure, end) for end in ends(trial.figure)}
    if len(written) > 1:
        raise Unsettled("it is known only by its bounds, which differ at these digits")
    return written.pop()


def _check_whole(figure: re.Match[str], measure: Measure) -> None:
    """Rewriting only the end of a figure, or a percentage as a share, would leave nonsense."""
    before, digits = figure.string[max(0, figure.start() - 12) : figure.start()], figure["digits"]
    if re.search(rf"(?<![\w.,])\d{{1,3}}{_SPACE}\Z", before) and re.match(r"\d{3}(?!\d)", figure[0]):
        if before[-1] != " " or digits[0] == "0":
            raise InputError("this figure has a space in it", help="write it as 1200 or 1,200")
    if measure.is_chance and not figure["percent"] and (_Digits.read(digits)[1] > 1 or _BEGUN.search(before)):
        help = "write it as 25%, 0.25, 1/4 or 1 in 4, with the mark after all of it"
        raise InputError(f"`{figure[0]}` cannot be read here as a chance", help=help)


def labelled(text: str, measure: Measure, trial: Trial, before: str = "") -> str:
    """A figure that was just written, with ≈ if it is rounded and the words `before` it do not say so."""
    figure = FIGURE.fullmatch(text)
    if not figure or figure["word"] or trial.figure is None or _ROUGHLY.search(before):
        return text
    if figure["among"]:
        size = int(figure["times"]) / _Digits.read(figure["among"])[1]
    elif figure["ratio"]:
        size = Fraction(figure["ratio"])
    else:
        size = _Digits.read(figure["digits"])[1] / (100 if figure["percent"] and measure.is_chance else 1)
    return text if size == abs(trial.figure) else f"≈{text}"


class Unsettled(InputError):
    """There is a figure, but it could not be worked out to the digits printed."""


def _word(figure: re.Match[str] | None, word: str) -> str:
    return figure[0] if figure and figure[0].lower() == word else word


def _in_style(figure: re.Match[str] | None, measure: Measure, value: Fraction) -> str:
    if measure.part == "truth":
        return _word(figure, "yes" if value else "no")
    if figure and measure.is_chance and not value and (figure["among"] or figure[0].lower() == NEVER):
        return _word(figure, NEVER)
    if not figure or figure["word"] or figure["digits"] == BLANK:
        if measure.is_chance:
            return _Digits(1).write(value * 100, (0, 100)) + ((figure and figure["percent"]) or "%")
        whole = value.denominator == 1 and measure.part != "mean"
        digits = _Digits(0 if whole else 2).write(abs(value), (0,))
        return ("-" if value < 0 else "") + digits + ((figure and figure["percent"]) or "")
    if figure["among"]:
        return _so_many_in(figure, value)
    sign = (
        (figure["sign"] if figure["sign"] in _MINUS else "-")
        if value < 0
        else ("+" if figure["sign"] == "+" else "")
    )
    same_sign = (value < 0) == (figure["sign"] in _MINUS)
    if figure["ratio"]:
        top, bottom = map(int, figure["ratio"].split("/"))
        if bottom and same_sign and Fraction(top, bottom) == abs(value):
            return figure[0]
        if max(abs(value.numerator), value.denominator) >= 10**_LONGEST:
            raise InputError(
                f"as a fraction this has more than {_LONGEST} digits", help="write it as a decimal"
            )
        return f"{sign}{abs(value.numerator)}/{value.denominator}"
    scale = 100 if figure["percent"] and measure.is_chance else 1
    style, printed = _Digits.read(figure["digits"])
    size, apart = abs(value) * scale, (0, scale) if measure.is_chance else ()
    if (same_sign or not printed) and style.fits(printed, size, apart):
        return figure[0]
    return sign + style.write(size, apart) + (figure["percent"] or "")


def _so_many_in(figure: re.Match[str], chance: Fraction) -> str:
    """`1 in 4` keeps its 1, and `3 in 10` its 10."""
    if not 0 < chance <= 1:
        raise InputError(f"`{figure[0]}` is a chance, but this figure is not")
    (style, among), times = _Digits.read(figure["among"]), int(figure["times"])
    if times == 1 or not among:
        true = times and style.fits(among, 1 / chance, (1,))
        return figure[0] if true else f"1{figure['joint']}{style.write(1 / chance, (1,))}"
    apart, count = (0, int(among)), chance * among
    if _Digits(0).fits(Fraction(times), count, apart):
        return figure[0]
    if ((rounded := floor(count + Fraction(1, 2))) in apart and count not in apart) or rounded == 1:
        return f"1{figure['joint']}{style.write(1 / chance, (1,))}"
    return f"{rounded}{figure['joint']}{figure['among']}"
