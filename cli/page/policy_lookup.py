"""Looking up one situation in a plan: say where you stand, and read the next move and the odds from there."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple

import odds
from cli.page.address import STANDING
from cli.page.form import Choice, Field
from cli.present import plans as words
from cli.present.plans import Plans
from odds.answers.plans import as_typed
from odds.language.secrets import HISTORY

_MOST_MOVES = 8


class Move(NamedTuple):
    player: str
    choice: str
    text: str
    from_there: str
    options: list[str]


class Standing(NamedTuple):
    fields: list[Field]
    moves: list[Move]
    notes: list[str]
    """Why there is no move, if there is none; and what the players are taken to know."""


def standing(
    plans: Plans, given: Mapping[str, str], look_further: Callable[[Mapping[str, str]], odds.Plan]
) -> Standing:
    """A state that is not given has the value that it has at the start. A list or a history has the first that fits.

    `look_further` is for a situation that a long plan does not list.
    """
    plan, fields, where = plans.plan, [], dict[str, str]()
    rows = (*plan.rows, *plan.lost)
    columns = {name: [row.situation.get(name) for row in rows] for name in _names(rows)}
    bulky = {name for name, values in columns.items() if name == HISTORY or tuple in map(type, values)}
    for name in sorted(columns, key=bulky.__contains__):
        if len(set(columns[name])) == 1:
            continue
        fitting = plan.at(where) if name in bulky else plan
        situations = (row.situation.get(name) for row in (*fitting.rows, *fitting.lost))
        values = {as_typed(value): value for value in situations}
        start, typed = next(iter(values), ""), given.get(name, "")
        text = where[name] = typed if typed in values or (typed and name not in bulky) else start
        choices = [
            Choice(as_typed(value), plans.said(value)) for value in sorted(values.values(), key=_order)
        ]
        choices += [] if text in values else [Choice(text, text[:40])]
        fields.append(Field(STANDING + name, plans.title(name), "", text, start, choices=tuple(choices)))
    found = plan.at(where)
    if plan.unlisted and not (found.rows or found.lost):
        found = look_further({name: text for name, text in where.items() if text})
    moves = [
        Move(
            row.player or "",
            plans.move(row),
            row.text,
            words.from_there(plan, row),
            words.worths(plan, row, most=None),
        )
        for row in found.rows[:_MOST_MOVES]
    ]
    notes = [] if moves else [words.no_advice(found).capitalize()]
    return Standing(fields, moves, [*notes, *words.footnotes(plan)])


def _names(rows: tuple[odds.Advice, ...]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.situation))


def _order(value: object) -> tuple[int, int | Fraction]:
    return (1, value) if isinstance(value, int | Fraction) else (value is not None, 0)
