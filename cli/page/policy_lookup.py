"""Looking up one situation in a plan: say where you stand, and read the next move."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from cli.page.address import STANDING
from cli.page.form import Choice, Field
from cli.present.plans import Plans
from odds.language.values import in_words

_UNSET = "-"
"""The value of a state that a situation does not have, such as a roll that is yet to be made."""


class Move(NamedTuple):
    player: str
    choice: str
    text: str


class Standing(NamedTuple):
    fields: list[Field]
    moves: list[Move]
    """Empty where the plan has no such situation."""


def standing(plans: Plans, given: Mapping[str, str]) -> Standing:
    """A state that is not given has the value that it has at the start."""
    book, rows = plans.book, plans.plan.rows

    def written(value: object) -> str:
        return _UNSET if value is None else in_words(value)

    fields, found = [], list(rows)
    for name in dict.fromkeys(name for row in rows for name in row.situation):
        values = list({written(value): value for row in rows for value in [row.situation.get(name)]}.values())
        if len(values) == 1:
            continue
        values.sort(
            key=lambda value: (1, value) if isinstance(value, int | Fraction) else (value is not None, 0)
        )
        start = written(rows[0].situation.get(name))
        text = given.get(name) or start
        choices = [
            Choice(written(value), _UNSET if value is None else book.name_of(value)) for value in values
        ]
        choices += [Choice(text, text[:40])] * all(choice.value != text for choice in choices)
        title = plans.plan.titles.get(name, name.replace("_", " ").capitalize())
        fields.append(Field(STANDING + name, title, "", text, start, choices=tuple(choices)))
        found = [row for row in found if written(row.situation.get(name)) == text]
    moves = (
        Move(row.player or "", f"{row.choose.replace('_', ' ')} {book.name_of(row.choice)}", row.text)
        for row in found
    )
    return Standing(fields, list(dict.fromkeys(moves)))
