"""A wait as the chance that it has ended by each step."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import odds
from odds.answers.wording import decimal, percent
from odds.dice.bounds import middle


class Curve(NamedTuple):
    points: tuple[tuple[int, Fraction], ...]
    unit: str
    stairs: bool
    """Whether every step is listed."""
    marks: list[tuple[int, Fraction]]
    """The points of even odds and of nine in ten."""
    landmark: str


def curve(wait: odds.Wait) -> Curve | None:
    """None where a wait is too certain for its curve to say anything."""
    if not any(chance not in (0, 1) for _, chance in wait.curve):
        return None
    points = tuple((n, middle(chance)) for n, chance in wait.curve)
    return Curve(
        points=points,
        unit=wait.unit,
        stairs=wait.curve[-1][0] - wait.curve[0][0] < len(wait.curve),
        marks=[(n, chance) for n, chance in points if n in (wait.median, wait.p90)],
        landmark=f"{percent(wait.chance)} ever"
        if wait.median is None
        else f"even odds by {decimal(wait.median)}",
    )
