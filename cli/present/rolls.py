"""Dice: one roll or several as a single table of chances, with their means and what is not listed."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import isqrt
from typing import NamedTuple

import odds
from cli.present import words
from cli.present.answers import Entry, chart_of
from cli.present.bars import Bars, Rational, Span, known, spans
from odds.answers.wording import beside, decimal, percent
from odds.dice.bounds import Figure, middle

MEASURES = ("Exactly", "At least", "At most")
FIGURES = ("Mean", "Standard deviation", "Median")
LISTED, GROUPS = 120, 30
"""Outcomes that get a row each, and the rows for more than that."""
_LITTLE = Fraction(1, 5000)


class Rolled(NamedTuple):
    expression: str
    words: str
    outcomes: odds.Distribution

    @property
    def result(self) -> odds.Chance | odds.Distribution:
        """A comparison is a chance."""
        if not isinstance(next(iter(self.outcomes), None), bool):
            return self.outcomes
        return odds.Chance(self.outcomes.probability(True))

    @property
    def is_number(self) -> bool:
        return Bars(self.outcomes).on_a_scale

    @property
    def entry(self) -> Entry:
        title = self.words[:1].upper() + self.words[1:]
        return Entry(self.expression, title, "", words.said(self.result), chart_of(self.result))


class Column(NamedTuple):
    rolled: Rolled
    figures: list[str]
    """One for each of `FIGURES`."""
    cells: list[list[str]]
    """For each row, one for each of `MEASURES`."""
    lengths: list[Fraction]
    """For each row, its chance as a share of the largest in the table."""


class RollTable(NamedTuple):
    rows: list[Span]
    columns: list[Column]
    notes: list[str]

    @property
    def grouped(self) -> bool:
        return any(row.low != row.high for row in self.rows)


def table(numbers: Sequence[Rolled], listed: int = LISTED) -> RollTable:
    """Rows that suit all these rolls at once. Each roll must be a number."""
    every = [rolled.outcomes for rolled in numbers]
    values = sorted({value for outcomes in every for value in _worth_rows(outcomes)})
    rows = spans(every, values, listed if len(values) <= listed else GROUPS)
    chances = [[chances_of(outcomes, row.low, row.high) for row in rows] for outcomes in every]
    tallest = max(middle(row[0] or 0) for column in chances for row in column) or 1
    columns = [
        Column(
            rolled,
            _figures(rolled.outcomes),
            list(map(_cells, column)),
            [middle(row[0] or 0) / tallest for row in column],
        )
        for rolled, column in zip(numbers, chances, strict=True)
    ]
    notes = [_rest(rolled, rows, len(numbers) > 1) for rolled in numbers if rolled.outcomes.rest]
    bounded = any(outcomes.is_bounded for outcomes in every)
    return RollTable(rows, columns, [*notes, words.BOUNDED] if bounded else notes)


def _worth_rows(outcomes: odds.Distribution) -> list[Rational]:
    """A roll with no last value is shown only until little is left."""
    if outcomes.rest and not outcomes.partial:
        below = outcomes.rest_is_below
        if (last := outcomes.quantile(_LITTLE if below else 1 - _LITTLE)) is not None:
            return [value for value in outcomes if (value >= last if below else value <= last)]
    if outcomes.partial:  # its far ends are lost in what the bounds leave open
        chances = outcomes.approximate()
        seen = [place for place, (_, chance) in enumerate(chances) if chance > _LITTLE / 2]
        return list(outcomes)[seen[0] : seen[-1] + 1] if seen else list(outcomes)
    return list(outcomes)


def chances_of(outcomes: odds.Distribution, low: Rational, high: Rational) -> list[Figure | None]:
    """Exactly, at least and at most; None where it lies beyond the listing."""
    least, most = known(outcomes.at_least, low), known(outcomes.at_most, high)
    return [None if least is None or most is None else outcomes.between(low, high), least, most]


def _cells(chances: list[Figure | None]) -> list[str]:
    return ["?" if chance is None else percent(chance) if chance else words.NOTHING for chance in chances]


def _figures(outcomes: odds.Distribution) -> list[str]:
    mean, variance, median = outcomes.figure, outcomes.least_variance, outcomes.median
    return [
        "unknown" if mean is None else words.said(odds.Number(mean)).sentence,
        "unknown" if variance is None else ("at least " if outcomes.rest else "") + _root(variance),
        "unknown" if median is None else decimal(median),
    ]


def _root(square: Fraction) -> str:
    """A square root, marked as rounded unless it is exact."""
    top, bottom = square.numerator << 128, square.denominator
    root = Fraction(isqrt(top * bottom), bottom << 64)
    return decimal(root) if root * root == square else "≈" + decimal(root).lstrip("≈")


def _rest(rolled: Rolled, rows: list[Span], named: bool) -> str:
    outcomes, whose = rolled.outcomes, f" of {rolled.expression}" if named else ""
    if outcomes.partial:
        rest = 1 - outcomes.between(rows[0].low, rows[-1].high)
        return f"The chance of a roll{whose} outside these rows is {percent(rest)}."
    if outcomes.rest_is_below:
        side, last = "less", max(min(outcomes), rows[0].low)
        rest = 1 - middle(outcomes.at_least(last))
    else:
        side, last = "more", min(max(outcomes), rows[-1].high)
        rest = 1 - middle(outcomes.at_most(last))
    spelt_out = rest.numerator == 1 and rest.denominator > 10_000
    said = percent(rest) if spelt_out else beside(percent(rest), rest)
    return f"The listing{whose} stops at {decimal(last)}; the chance of {side} is {said}."
