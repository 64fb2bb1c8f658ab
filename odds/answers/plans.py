"""Best play as a result: what to choose in each situation, and what each option is worth."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import ClassVar, Literal, Protocol, TypeVar

from odds.answers.base import BaseResult, Part
from odds.answers.distribution import Json, figure, json_value
from odds.answers.wording import counted, percent
from odds.core.operators import descending
from odds.dice.bounds import Bounds, Figure
from odds.errors import InputError, suggest
from odds.language.values import Value, in_words, listed, name_key

UNSET = "-"
"""In a place to look up: a roll that is yet to be made, or a history in which nothing has been seen."""


@dataclass(frozen=True)
class Alternative:
    """One of the options of a choice."""

    choice: Value
    text: str
    worth: Figure | None
    """The aim's figure if it is taken, with best play after it. None where that has no value."""
    share: Fraction
    """How often best play takes it."""

    def to_json(self) -> Json:
        return {"choice": json_value(self.choice), "worth": figure(self.worth), "share": figure(self.share)}


@dataclass(frozen=True)
class Advice:
    """What to choose in one situation. Where best play is a mix, `choice` is the option that it takes most often."""

    situation: Mapping[str, Value]
    choose: str
    choice: Value
    text: str
    player: str | None = None
    """Whose choice it is, in a game of two players."""
    options: Sequence[Alternative] = field(default=(), compare=False)
    is_mixed: bool = False
    """Whether best play takes several options, each some of the time."""

    @property
    def played(self) -> list[Alternative]:
        return [option for option in self.options if option.share]

    @property
    def worth(self) -> Figure | None:
        """The aim's figure from here."""
        return next((option.worth for option in self.options if option.choice == self.choice), None)

    def to_json(self) -> Json:
        return {
            "situation": {name: json_value(value) for name, value in self.situation.items()},
            "choose": self.choose,
            "choice": json_value(self.choice),
            "text": self.text,
            **({"player": self.player} if self.player else {}),
            "options": [option.to_json() for option in self.options],
        }


@dataclass(frozen=True)
class Plan(BaseResult):
    """Advice for every situation that can arise and is not yet lost, nearest the start first."""

    kind: ClassVar[str] = "plan"
    rows: tuple[Advice, ...]
    titles: Mapping[str, str]
    lost: tuple[Advice, ...] = field(default=(), compare=False)
    """The situations in which no option can still reach the goal."""
    aim: Literal["chance", "mean", "wait"] = "chance"
    """What a worth is."""
    unit: str = ""
    """That of a wait."""
    knowledge: str = ""
    """What the players are taken to know."""
    unlisted: int = 0
    """The number of further situations, in a plan too long to list."""
    where: Mapping[str, str] = field(default_factory=dict)
    """What `at` has narrowed it to."""

    def at(self, where: Mapping[str, object]) -> Plan:
        """The part of the plan in which these states, named by name or title, have these values."""
        wanted = Standing(where, self.titles)
        rows, lost = tuple(wanted.among(self.rows)), tuple(wanted.among(self.lost))
        return replace(self, rows=rows, lost=lost, where={**self.where, **wanted.named()})

    def detached(self) -> Plan:
        """With every option worked out, so that the solved game need not be kept."""
        rows, lost = (
            tuple(replace(row, options=tuple(row.options)) for row in some) for some in (self.rows, self.lost)
        )
        return replace(self, rows=rows, lost=lost)

    @property
    def is_bounded(self) -> bool:
        return any(isinstance(option.worth, Bounds) for row in self.rows[:1] for option in row.options)

    @property
    def cell(self) -> str:
        # A plan that first waits for a roll has no one first choice.
        if not self.rows or not self.rows[0].situation.keys() <= self.titles.keys():
            return ""
        return f"{self.rows[0].choose.replace('_', ' ')} {_chosen(self.rows[0])}"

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
            yield Part(whose + row.text, label, _chosen(row))

    def distance(self, other: Plan) -> Fraction:
        """Plans differ for a player if they start differently."""
        return Fraction(self.rows[:1] != other.rows[:1])

    def to_json(self) -> Json:
        return {
            "kind": self.kind,
            "rows": [row.to_json() for row in self.rows],
            "knowledge": self.knowledge,
            **({"lost": [row.to_json()["situation"] for row in self.lost]} if self.where else {}),
            **({"unlisted": self.unlisted} if self.unlisted else {}),
        }


def _chosen(row: Advice) -> str:
    if not row.is_mixed:
        return in_words(row.choice)
    return mix_in_words((in_words(option.choice), option.share) for option in row.played)


def mix_in_words(mix: Iterable[tuple[str, Fraction]]) -> str:
    """As in: check (2 times in 3) or bet (1 time in 3)."""

    def often(share: Fraction) -> str:
        if share.denominator > 100:
            return percent(share)
        return f"{counted(share.numerator, 'time')} in {share.denominator}"

    return listed([f"{text} ({often(share)})" for text, share in mix], "or")


class _Situated(Protocol):
    @property
    def situation(self) -> Mapping[str, Value]: ...


_Row = TypeVar("_Row", bound=_Situated)


class Standing:
    """Where a player says that they stand. A value may be given as it is typed, and dice or cards in any order."""

    def __init__(self, where: Mapping[str, object], titles: Mapping[str, str]) -> None:
        by_title = {name_key(title): name for name, title in titles.items()}
        keys = (key if (key := name_key(name)) in titles else by_title.get(key, key) for name in where)
        self._typed = dict(zip(keys, map(as_typed, where.values()), strict=True))
        self._items = {key: _items(text) for key, text in self._typed.items()}
        self._met: dict[str, None] = {}

    def among(self, rows: Iterable[_Row]) -> Iterator[_Row]:
        for row in rows:
            self._met |= dict.fromkeys(row.situation)
            if all(self._fits(row.situation.get(key), items) for key, items in self._items.items()):
                yield row

    @staticmethod
    def _fits(value: Value, items: list[str]) -> bool:
        found = _items(as_typed(value))
        is_hand = type(value) is tuple and len(value) > 1 and descending(value) == value
        return sorted(found) == sorted(items) if is_hand else found == items

    def named(self) -> dict[str, str]:
        """Once every row has been looked at: what was asked for. A name that none of them has is refused."""
        for key in self._typed:
            if self._met and key not in self._met:
                help = suggest(key, self._met) or f"it goes by {listed([f'`{name}`' for name in self._met])}"
                raise InputError(f"this plan does not go by `{key}`", help=help)
        return self._typed


def as_typed(value: object) -> str:
    return UNSET if value is None else in_words(tuple(value) if isinstance(value, list) else value)


def _items(text: str) -> list[str]:
    return [name_key(item) if item.strip()[:1] != "-" else item.strip() for item in text.split(",")]
