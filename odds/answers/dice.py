"""A dice expression on its own."""

from __future__ import annotations

from odds.answers.deepening import decided
from odds.answers.distribution import Distribution
from odds.errors import RulebookError
from odds.exact.engine import Engine
from odds.language.loader import build_roll
from odds.limits import Limits, Meter


def roll(expression: str, *, limits: Limits | None = None) -> Distribution:
    """The distribution of a dice expression such as `4d6kh3`. A comparison has the outcomes True and False."""
    limits = limits or Limits()
    model, parsed, kind = build_roll(expression, limits)
    if kind.name not in ("number", "truth", "name", "list"):
        raise RulebookError(f"{kind} cannot be shown", parsed.place)
    engine = Engine(model, {}, Meter(limits))
    return Distribution(
        decided(engine, lambda engine: engine.evaluate(parsed), model.explodes(parsed), parsed.place)
    )
