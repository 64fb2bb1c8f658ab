"""The kinds of result that a question can have, and the answer that holds them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar

from odds.answers.distribution import Distribution, Json, figure, json_value
from odds.language.values import in_words


def _present(**parts: Any) -> Json:
    return {name: part for name, part in parts.items() if part is not None}


@dataclass(frozen=True)
class Chance:
    kind: ClassVar[str] = "chance"
    exact: Fraction
    why: str | None = None
    """Why the chance is 0, when the rules say."""
    rest: Fraction = Fraction(0)
    """What exploding dice left undecided: the true chance is at most this much higher."""

    def to_json(self) -> Json:
        rest = figure(self.rest) if self.rest else None
        return {"kind": self.kind, **(figure(self.exact) or {}), **_present(why=self.why, rest=rest)}


@dataclass(frozen=True)
class Number:
    kind: ClassVar[str] = "number"
    exact: Fraction

    def to_json(self) -> Json:
        return {"kind": self.kind, **(figure(self.exact) or {})}


@dataclass(frozen=True)
class Fact:
    """A yes or no, a name or a list that involves no chance."""

    kind: ClassVar[str] = "fact"
    value: Any
    text: str

    def to_json(self) -> Json:
        return {"kind": self.kind, "value": json_value(self.value), "text": self.text}


@dataclass(frozen=True, kw_only=True)
class Wait:
    kind: ClassVar[str] = "wait"
    unit: str
    chance: Fraction
    """That it ever ends."""
    mean: Fraction | None
    median: int | None
    p90: int | None
    curve: tuple[tuple[int, Fraction], ...]
    """The chance that it has ended by step n, at about fifty values of n at most."""
    hazard: bool = False
    why: str | None = None
    horizon: int | None = None
    long_unit: str | None = None
    rate: Fraction | None = None
    """Steps in one `long_unit`: casts in a day, say."""
    step: str = ""
    long_step: str = ""
    """`unit` and `long_unit` in the singular."""

    def to_json(self) -> Json:
        longer = {"unit": self.long_unit, "steps": figure(self.rate)} if self.long_unit else None
        return {
            "kind": self.kind,
            "unit": self.unit,
            "chance": figure(self.chance),
            "mean": figure(self.mean),
            "median": self.median,
            "p90": self.p90,
            "hazard": self.hazard,
            **_present(why=self.why, horizon=self.horizon, long_unit=longer),
            "curve": [{"n": n, **(figure(chance) or {})} for n, chance in self.curve],
        }


@dataclass(frozen=True)
class Advice:
    """What to choose in one situation."""

    situation: Mapping[str, Any]
    choose: str
    choice: Any
    text: str


@dataclass(frozen=True)
class Plan:
    """Advice for every situation that can arise and is not yet lost, nearest the start first."""

    kind: ClassVar[str] = "plan"
    rows: tuple[Advice, ...]
    titles: Mapping[str, str]

    def to_json(self) -> Json:
        rows = [
            {
                "situation": {name: json_value(value) for name, value in row.situation.items()},
                "choose": row.choose,
                "choice": json_value(row.choice),
                "text": row.text,
            }
            for row in self.rows
        ]
        return {"kind": self.kind, "rows": rows}


@dataclass(frozen=True)
class NoResult:
    kind: ClassVar[str] = "none"
    why: str

    def to_json(self) -> Json:
        return {"kind": self.kind, "why": self.why}


Result = Chance | Number | Fact | Distribution | Wait | Plan | NoResult


@dataclass(frozen=True, kw_only=True)
class Answer:
    question: str
    inputs: Mapping[str, Any]
    readings: Mapping[str, Any]
    """Every ruling and setting that the question can depend on."""
    results: Mapping[str, Result] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    refused: str | None = None
    """In a sweep or a comparison of readings: why this row has no results."""
    _consulted: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def __getitem__(self, name: str) -> Any:
        return self.results[name]

    def to_json(self) -> Json:
        results = {name: result.to_json() for name, result in self.results.items()}
        return {
            "question": self.question,
            "inputs": {name: json_value(value) for name, value in self.inputs.items()},
            "readings": {
                name: in_words(v) if isinstance(v, bool) else json_value(v)
                for name, v in self.readings.items()
            },
            **({"results": results} if self.refused is None else {"refused": self.refused}),
            **({"notes": list(self.notes)} if self.notes else {}),
        }


def headline(result: Result | None) -> Fraction | None:
    """The one figure that stands for a result: its chance, its value or its mean."""
    if isinstance(result, Chance | Number):
        return result.exact
    return result.mean if isinstance(result, Distribution | Wait) else None


def merit(result: Result | None, better: str) -> tuple[Fraction, Fraction] | None:
    """Sorts results of one kind so that the better is the greater."""
    sign = 1 if better == "higher" else -1
    if isinstance(result, Wait):  # a wait that may never end is longer than any that must
        return -sign * result.chance, sign * (result.mean or Fraction(0))
    figure = headline(result)
    return None if figure is None else (sign * figure, Fraction(0))


def difference(first: Result | None, second: Result | None) -> Fraction:
    """How far apart two results are, from 0 to 1: in chance where they are chances, else in proportion."""
    if isinstance(first, Chance) and isinstance(second, Chance):
        return abs(first.exact - second.exact)
    if isinstance(first, Distribution) and isinstance(second, Distribution):
        if first.rest or second.rest:
            return _proportion(first.mean, second.mean)
        ours, theirs = dict(first.items()), dict(second.items())
        return 1 - sum(
            (min(chance, theirs[value]) for value, chance in ours.items() if value in theirs), Fraction(0)
        )
    if isinstance(first, Wait) and isinstance(second, Wait):
        return abs(first.chance - second.chance) or _proportion(first.mean, second.mean)
    if isinstance(first, Number) and isinstance(second, Number):
        return _proportion(first.exact, second.exact)
    if isinstance(first, Plan) and isinstance(second, Plan):
        return Fraction(first.rows[:1] != second.rows[:1])
    return Fraction(first != second and not (isinstance(first, NoResult) and isinstance(second, NoResult)))


def _proportion(first: Fraction | None, second: Fraction | None) -> Fraction:
    if first is None or second is None or first == second:
        return Fraction(first != second)
    return min(Fraction(1), abs(first - second) / max(abs(first), abs(second)))
