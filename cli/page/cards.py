"""One answer as cards: each result's figure, its words and its chart."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate, islice
from typing import NamedTuple

import odds
from cli import phrases
from cli.page.address import ONLY
from cli.page.form import Form
from odds.answers.wording import percent

_BARS, DICE_BARS, _BARS_IN_FULL = 16, 60, 400
_PLAN_ROWS, _PLAN_ROWS_IN_FULL = 12, 5000
_LONGEST_FIGURE = 22
_TICKS = (1, 2, 5)


class Bar(NamedTuple):
    label: str
    chance: Fraction
    length: Fraction
    at_least: Fraction | None


class Curve(NamedTuple):
    """In a box 100 by 100, with its origin at the top left."""

    path: str
    ticks: list[tuple[Fraction, int]]
    unit: str


@dataclass
class Card:
    title: str
    help: str
    figure: str
    """The few characters to set large, if the result starts with any."""
    words: list[str]
    chance: Fraction | None = None
    bars: list[Bar] = field(default_factory=list)
    curve: Curve | None = None
    plan: tuple[list[str], list[list[str]]] | None = None
    more: str = ""
    """What the card leaves out."""
    link: str = ""

    @property
    def wide(self) -> bool:
        return bool(self.bars or self.curve or self.plan)

    @property
    def summary(self) -> str:
        said = " ".join(filter(None, (self.figure, *self.words[:1])))
        return f"{self.title}: {said or ', '.join(f'{bar.label} {percent(bar.chance)}' for bar in self.bars[:4])}"


def cards(book: odds.Rulebook, form: Form, found: odds.Answer) -> list[Card]:
    made = []
    for name, said in phrases.results_said(found).items():
        heading, result = form.question.results[name], found[name]
        card = card_of(
            phrases.title_of(heading, found), result, said, _BARS_IN_FULL if form.only.text else _BARS
        )
        card.help = heading.help.partition(": ")[2]
        if isinstance(result, odds.Plan) and len(result.rows) > 1:
            headings, rows = phrases.plan_table(result, book)
            most = _PLAN_ROWS_IN_FULL if form.only.text else _PLAN_ROWS
            card.plan = headings, rows[:most]
            card.more = f"{len(rows) - most:,} more rows" * (len(rows) > most)
        card.link = "" if form.only.text else form.link({ONLY: name})
        made.append(card)
    return made


def card_of(title: str, result: odds.Result, said: list[str], most: int) -> Card:
    figure, rest = _split(result, said[0])
    card = Card(title, "", figure, [line for line in (rest, *said[1:]) if line])
    if isinstance(result, odds.Chance):
        card.chance = result.exact
    elif phrases.has_spread(result):
        card.bars = bars(result, most, cumulative=most > _BARS)
        card.more = "Outcomes are grouped" * (len(result) > most)
    elif phrases.has_curve(result):
        card.curve = curve(result)
    return card


def _split(result: odds.Result, sentence: str) -> tuple[str, str]:
    """The figure that a sentence starts with, and the rest of it."""
    only = (
        [result.name_of(value) for value in islice(result, 1)]
        if isinstance(result, odds.Distribution)
        else []
    )
    for figure in (phrases.in_a_cell(result), "certain", "already", *only):
        rest = sentence.removeprefix(figure)
        if len(figure) <= _LONGEST_FIGURE and rest != sentence and rest[:1] in ":, ":
            return figure + ":" * rest.startswith(":"), rest.lstrip(":, ")
    return "", sentence


def bars(result: odds.Distribution, most: int, cumulative: bool = False) -> list[Bar]:
    bands = phrases.bands(result, most)
    tallest = max(band.chance for band in bands)
    cumulative = cumulative and result.numeric and not result.partial
    before = accumulate((band.chance for band in bands), initial=Fraction(0))
    return [
        Bar(band.label, band.chance, band.chance / tallest, 1 - below if cumulative else None)
        for band, below in zip(bands, before, strict=False)
    ]


def curve(wait: odds.Wait) -> Curve:
    """The chance so far. It runs on for a step, so that the last rise has a width."""
    stairs = phrases.at_every_step(wait)
    last = wait.curve[-1][0] + stairs
    points = [(100 * n / last, float(100 - 100 * chance)) for n, chance in wait.curve]
    moves = (f"H{x:.2f}V{y:.2f}" if stairs else f"L{x:.2f} {y:.2f}" for x, y in points)
    steps = (tick * 10**power for power in range(len(str(last))) for tick in _TICKS)
    step = next((step for step in steps if last <= 6 * step), last)
    ticks = [(Fraction(n, last), n) for n in range(0, last - stairs + 1, step)]
    return Curve(f"M0 100{''.join(moves)}H100", ticks, wait.unit)
