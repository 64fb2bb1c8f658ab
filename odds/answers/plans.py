"""Best play as a result: what to choose in each situation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from odds.answers.base import BaseResult, Part
from odds.answers.distribution import Json, json_value
from odds.language.values import Value, in_words


@dataclass(frozen=True)
class Advice:
    """What to choose in one situation."""

    situation: Mapping[str, Value]
    choose: str
    choice: Value
    text: str
    player: str | None = None
    """Whose choice it is, in a game of two players."""

    def to_json(self) -> Json:
        return {
            "situation": {name: json_value(value) for name, value in self.situation.items()},
            "choose": self.choose,
            "choice": json_value(self.choice),
            "text": self.text,
            **({"player": self.player} if self.player else {}),
        }


@dataclass(frozen=True)
class Plan(BaseResult):
    """Advice for every situation that can arise and is not yet lost, nearest the start first."""

    kind: ClassVar[str] = "plan"
    rows: tuple[Advice, ...]
    titles: Mapping[str, str]

    @property
    def is_bounded(self) -> bool:
        return False

    @property
    def cell(self) -> str:
        # A plan that first waits for a roll has no one first choice.
        if not self.rows or not self.rows[0].situation.keys() <= self.titles.keys():
            return ""
        return f"{self.rows[0].choose.replace('_', ' ')} {in_words(self.rows[0].choice)}"

    @property
    def cell_unit(self) -> str:
        return "first choice"

    def parts(self, listing: bool = True) -> Iterator[Part]:
        for row in self.rows if listing else ():
            whose = f"{row.player}: " if row.player else ""
            at = ", ".join(
                f"{self.titles.get(name, name)} {in_words(v)}" for name, v in row.situation.items()
            )
            label = f"{whose}{row.choose.replace('_', ' ')} at {at or 'the start'}"
            yield Part(whose + row.text, label, in_words(row.choice))

    def distance(self, other: Plan) -> Fraction:
        """Plans differ for a player if they start differently."""
        return Fraction(self.rows[:1] != other.rows[:1])

    def to_json(self) -> Json:
        return {"kind": self.kind, "rows": [row.to_json() for row in self.rows]}
