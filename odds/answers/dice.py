"""A dice expression on its own."""

from __future__ import annotations

from odds.answers.deepening import decided
from odds.answers.distribution import Distribution
from odds.core.lowering import Program
from odds.errors import RulebookError
from odds.exact.engine import Engine
from odds.language.pasted import read_pasted
from odds.limits import Limits, Meter


def roll(expression: str, *, limits: Limits | None = None) -> Distribution:
    """The distribution of a dice expression such as `4d6kh3`. A comparison has the outcomes True and False."""
    limits = limits or Limits()
    model, parsed, kind, notes = read_pasted(expression, limits)
    if kind.name not in ("number", "truth", "name", "list"):
        raise RulebookError(f"{kind} cannot be shown", parsed.place)
    engine = Engine(program := Program(model), {}, Meter(limits))
    return Distribution(
        decided(
            engine,
            lambda engine: engine.run(program.expression(parsed)),
            model.explodes(parsed),
            parsed.place,
        ),
        notes=notes,
    )
