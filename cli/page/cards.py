"""An answer's entries as cards: how many rows of each chart the page shows, and the geometry of curves."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import odds
from cli.page.address import ESTIMATE, LEVERS, ONLY
from cli.page.advice import Advice
from cli.page.diagram import Diagram, drawn
from cli.page.form import Form
from cli.page.never import WayOn
from cli.page.policy_lookup import Standing, standing
from cli.present import curves
from cli.present.answers import AnswerView, Entry, Gauge
from cli.present.bars import Bar, Bars
from cli.present.ladders import Ladder
from cli.present.plans import Plans, Table
from odds.answers.wording import counted
from odds.dice.bounds import middle

_BARS, DICE_BARS, _BARS_IN_FULL = 16, 60, 400
_PLAN_ROWS = 5000
_LONGEST_FIGURE = 22
_TICKS = (1, 2, 5)


class Curve(NamedTuple):
    """In a box 100 by 100, with its origin at the top left."""

    path: str
    ticks: list[tuple[Fraction, int]]
    unit: str


@dataclass
class Card:
    name: str
    title: str
    help: str
    figure: str
    """The few characters to set large, if the result starts with any."""
    words: list[str]
    summary: str
    chance: Fraction | None = None
    bars: tuple[Bar, ...] = ()
    cumulative: bool = False
    curve: Curve | None = None
    plans: list[Table] = field(default_factory=list)
    standing: Standing | None = None
    diagram: Diagram | None = None
    more: str = ""
    """What the card leaves out."""
    link: str = ""
    ways_on: list[WayOn] = field(default_factory=list)
    """From a "never"."""
    offer: WayOn | None = None
    advice: Advice | None = None

    @property
    def wide(self) -> bool:
        return bool(self.bars or self.curve or self.standing or self.diagram)


class Deck(NamedTuple):
    """The cards of one section."""

    title: str
    cards: list[Card]
    detail: bool


def decks(view: AnswerView, found: odds.Answer, form: Form) -> list[Deck]:
    def card(entry: Entry) -> Card:
        in_full = bool(form.only.text)
        made = (
            card_of(entry, _BARS_IN_FULL) if in_full else card_of(entry, link=form.link({ONLY: entry.name}))
        )
        made.offer = _offer(entry.name, found.results[entry.name], form)
        if isinstance(entry.chart, Plans):
            made.standing = standing(entry.chart, form.standing, partial(_advice, form, entry.name))
            tables = entry.chart.tables() if in_full else []
            made.plans = [table._replace(rows=table.rows[:_PLAN_ROWS]) for table in tables]
            left = sum(len(table.rows[_PLAN_ROWS:]) for table in tables)
            made.more = counted(left, "more row") if left else ""
        return made

    return [
        Deck(section.title, list(map(card, section.entries)), section.detail) for section in view.sections
    ]


def _advice(form: Form, name: str, where: Mapping[str, str]) -> odds.Plan:
    plan: odds.Plan = form.book.advise(form.question.name, where, **form.request() | {"only": name})[name]
    return plan


def _offer(name: str, result: odds.Result, form: Form) -> WayOn | None:
    plain, card = dict.fromkeys(form.tools, ""), f"#result-{name}"
    if isinstance(result, odds.NoResult) and result.can_estimate:
        return WayOn(
            "Estimate it by playing it many times", form.link({ESTIMATE: "yes", ONLY: name}) + "#answer"
        )
    if form.tools.get(LEVERS) == name:
        return WayOn("Close", form.link(plain) + card)
    if result.measures and result.measures != ("truth",) and form.fields:
        said = "What would help?" if form.question.results[name].better else "What would change this?"
        return WayOn(said, form.link(plain | {LEVERS: name}) + card)
    return None


def card_of(entry: Entry, bars: int = _BARS, link: str = "") -> Card:
    figure, first, *others = entry.said.figure, *entry.said.lines
    if 0 < len(figure) <= _LONGEST_FIGURE:
        figure, first = figure + ":" * entry.said.words.startswith(":"), entry.said.words.lstrip(":, ")
    else:
        figure = ""
    words = list(filter(None, (first, *others)))
    card = Card(
        entry.name, entry.title, entry.help, figure, words, f"{entry.title}: {entry.summary}", link=link
    )
    match chart := entry.chart:
        case Gauge():
            card.chance = middle(chart.chance)
        case Bars():
            card.bars = tuple(chart.rows(bars))
            card.cumulative = bars > _BARS and card.bars[0].at_least is not None
            card.more = "Outcomes are grouped" if len(chart.outcomes) > bars else ""
        case curves.Curve():
            card.curve = _curve(chart)
        case Ladder():
            card.diagram = drawn(chart)
    return card


def _curve(chart: curves.Curve) -> Curve:
    """It runs on for a step, so that the last rise has a width."""
    last = chart.points[-1][0] + chart.stairs
    points = [(100 * n / last, float(100 - 100 * chance)) for n, chance in chart.points]
    moves = (f"H{x:.2f}V{y:.2f}" if chart.stairs else f"L{x:.2f} {y:.2f}" for x, y in points)
    steps = (tick * 10**power for power in range(len(str(last))) for tick in _TICKS)
    step = next((step for step in steps if last <= 6 * step), last)
    ticks = [(Fraction(n, last), n) for n in range(0, last - chart.stairs + 1, step)]
    return Curve(f"M0 100{''.join(moves)}H100", ticks, chart.unit)
