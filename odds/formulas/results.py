"""What `Rulebook.formula` hands out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from math import floor, prod
from typing import TYPE_CHECKING, Any, Literal

from odds.answers.distribution import Json, figure, json_value
from odds.answers.results import Answer
from odds.language.values import Rational, Value

if TYPE_CHECKING:
    from sympy import Expr


@dataclass(frozen=True, kw_only=True)
class Piece:
    """What holds over one stretch of the input."""

    kind: Literal["formula", "table", "refused", "none"]
    """A `table` has values but no compact form; `refused` is forbidden by a rule; `none` has no value."""
    low: Rational
    high: Rational
    includes_low: bool = True
    includes_high: bool = True
    """An end is left out only where the input is a chance."""
    text: str | None = None
    """The formula, as a rulebook would write it."""
    latex: str | None = None
    expression: Any = field(default=None, repr=False, compare=False)
    """The formula as a sympy expression in `sympy.Symbol(input)`."""
    values: Mapping[Rational, Fraction] = field(default_factory=dict, repr=False)
    """The rows of a table."""
    why: str | None = None

    def __contains__(self, value: Rational) -> bool:
        above = value >= self.low if self.includes_low else value > self.low
        return above and (value <= self.high if self.includes_high else value < self.high)

    def to_json(self) -> Json:
        said = {"text": self.text, "latex": self.latex, "why": self.why}
        rows = [{"value": json_value(value), **(figure(gives) or {})} for value, gives in self.values.items()]
        return {
            "kind": self.kind,
            "low": json_value(self.low),
            "high": json_value(self.high),
            "includes_low": self.includes_low,
            "includes_high": self.includes_high,
            **{name: words for name, words in said.items() if words is not None},
            **({"values": rows} if rows else {}),
        }


@dataclass(frozen=True, kw_only=True)
class Formula:
    """One chance, mean or value of a question, piece by piece along one input."""

    result: str
    measure: Literal["chance", "mean", "value"]
    outcome: str | None = None
    """Whose chance this is, where the result is a distribution of names."""
    unit: str | None = None
    """What is counted, where the result is a wait."""
    pieces: tuple[Piece, ...]
    checked: tuple[Rational, ...] = field(repr=False)
    """The values of the input at which the pieces were found equal to the engine's answer."""

    def at(self, value: Rational) -> Fraction | None:
        """None where the rules forbid the value or give no answer. Raises `LookupError` outside the range."""
        piece = next((piece for piece in self.pieces if value in piece), None)
        # A fit through whole numbers says nothing of what lies between them.
        every_fraction = any(type(number) is Fraction for number in self.checked)
        if piece is None or not (every_fraction or value in self.checked):
            raise LookupError(f"{value} is outside the range of this formula")
        return worked_out(piece.expression, value) if piece.kind == "formula" else piece.values.get(value)

    def to_json(self) -> Json:
        parts = {"result": self.result, "measure": self.measure, "outcome": self.outcome, "unit": self.unit}
        return {
            **{name: part for name, part in parts.items() if part is not None},
            "pieces": [piece.to_json() for piece in self.pieces],
            "checked": [json_value(value) for value in self.checked],
        }


@dataclass(frozen=True, kw_only=True)
class FormulaAnswer:
    """A question answered with one input left open."""

    question: str
    input: str
    inputs: Mapping[str, Value]
    """The other inputs."""
    readings: Mapping[str, Value]
    formulas: Mapping[str, Formula]
    """By result: `gain`; `months.chance` and `months.mean` for a wait; `outcome.success` for a name."""
    left_out: Mapping[str, str]
    """The results that have no formula, and why."""
    notes: tuple[str, ...] = ()
    _consulted: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def __getitem__(self, name: str) -> Formula:
        return self.formulas[name]

    @property
    def situation(self) -> Answer:
        """What was asked, as an answer with no results."""
        return Answer(
            question=self.question,
            inputs=self.inputs,
            readings=self.readings,
            notes=self.notes,
            _consulted=self._consulted,
        )

    def to_json(self) -> Json:
        situation = {name: part for name, part in self.situation.to_json().items() if name != "results"}
        return {
            **situation,
            "input": self.input,
            "formulas": {name: formula.to_json() for name, formula in self.formulas.items()},
            "left_out": dict(self.left_out),
        }


def worked_out(expression: Expr, value: Rational) -> Fraction:
    """A sympy expression at one value of its symbol, in plain fractions: quicker than substituting."""
    if expression.is_Rational:
        return Fraction(int(expression.p), int(expression.q))
    if expression.is_Symbol:
        return Fraction(value)
    parts = [worked_out(part, value) for part in expression.args]
    if expression.is_Add:
        return sum(parts, Fraction(0))
    if expression.is_Mul:
        return prod(parts, start=Fraction(1))
    if expression.is_Pow:
        return parts[0] ** int(parts[1])
    assert type(expression).__name__ == "floor"
    return Fraction(floor(parts[0]))
