"""The dice page: one roll, or several in one table and chart, and the chance of a target."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import odds
from cli.page import cards
from cli.page.address import DICE, ROLL, TARGET, question_link
from cli.page.rendering import Page
from cli.page.visit import Shown, Visit
from cli.present import rolls, words
from odds.answers.options import comma_help, read_number
from odds.answers.wording import decimal, short_fraction
from odds.language.dice_words import dice_in_words

_MOST_ROLLS = 6
_TICKS = 5


class Box(NamedTuple):
    text: str
    error: odds.OddsError | None = None


class Chart(NamedTuple):
    """In a box 100 by 100, with its origin at the top left."""

    paths: list[str]
    ticks: list[tuple[Fraction, str]]
    top: str


def page(visit: Visit) -> Page:
    texts = [text.strip() for key, text in visit.pairs if key == DICE]
    while texts and not texts[-1]:
        texts.pop()
    target = dict(visit.pairs).get(TARGET, "").strip()
    statuses, boxes, rolled = [200], [], []
    for number, text in enumerate(texts[: _MOST_ROLLS + 1]):

        def work(text: str = text, number: int = number) -> Shown:
            if number == _MOST_ROLLS:
                raise odds.InputError(f"the page sets {_MOST_ROLLS} rolls side by side at most")
            limits = visit.source.limits
            rolled.append(rolls.Rolled(text, dice_in_words(text, limits), odds.roll(text, limits=limits)))
            return {}

        status, shown = visit.attempt(work) if text else (200, {})
        statuses.append(status)
        boxes.append(Box(text, error if isinstance(error := shown.get("error"), odds.OddsError) else None))
    aimed = read_number(target)
    wrong = bool(target) and aimed is None
    problem = odds.InputError(f"the target must be a number, not `{target[:40]}`", help=comma_help(target))
    return visit.render(
        "roll.html",
        max(*statuses, 400 if wrong else 200),
        boxes=[*boxes, Box("")] if len(boxes) < _MOST_ROLLS else boxes,
        target=Box(target, problem if wrong else None),
        link=question_link(ROLL, {DICE: tuple(texts), TARGET: target}),
        **_shown(rolled, None if aimed is None else Fraction(aimed)),
    )


def _shown(rolled: Sequence[rolls.Rolled], target: Fraction | None) -> Shown:
    numbers = [roll for roll in rolled if roll.is_number]
    table = rolls.table(numbers) if numbers else None
    alone = numbers[0] if len(numbers) == 1 else None
    return {
        "cards": [cards.card_of(roll.entry, cards.DICE_BARS) for roll in rolled if not roll.is_number],
        "summary": "; ".join(f"{roll.expression}: {roll.entry.summary}" for roll in rolled),
        "notes": [(roll.expression, note) for roll in rolled for note in roll.outcomes.notes],
        "table": table,
        "alone": alone and cards.card_of(alone.entry._replace(chart=None)),
        "fractions": _fractions(alone.outcomes, table) if alone and table else None,
        "chart": _chart(table) if table and not alone else None,
        "measures": rolls.MEASURES,
        "figures": rolls.FIGURES,
        "aimed": None if target is None else decimal(target),
        "hits": [(roll.expression, _hits(roll.outcomes, target)) for roll in numbers if target is not None],
    }


def _fractions(outcomes: odds.Distribution, table: rolls.RollTable) -> list[str]:
    return [short_fraction(outcomes.between(row.low, row.high)) for row in table.rows]


def _hits(outcomes: odds.Distribution, target: Fraction) -> list[str]:
    """Exactly, at least and at most."""
    chances = rolls.chances_of(outcomes, target, target)
    return [
        "beyond the listing" if chance is None else words.said(odds.Chance(chance)).sentence
        for chance in chances
    ]


def _chart(table: rolls.RollTable) -> Chart:
    rows = table.rows
    middles = [Fraction(row.low + row.high, 2) for row in rows]
    # The rows at the ends may be far wider than the others.
    scale = list(map(Fraction, range(len(rows)))) if table.grouped else middles
    places = [(at - scale[0]) / (scale[-1] - scale[0]) if len(rows) > 1 else Fraction(1, 2) for at in scale]
    paths = [
        "M" + "L".join(f"{float(100 * x):.2f} {float(100 - 100 * y):.2f}" for x, y in points) + "h0"
        for column in table.columns
        for points in [zip(places, column.lengths, strict=True)]
    ]
    ticks = [(places[n], decimal(rows[n].low)) for n in range(0, len(rows), -(-len(rows) // _TICKS))]
    tops = (
        cells[0]
        for column in table.columns
        for cells, y in zip(column.cells, column.lengths, strict=True)
        if y == 1
    )
    return Chart(paths, ticks, next(tops, ""))
