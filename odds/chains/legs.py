"""A step cut into legs, wherever nothing but the states is carried from one roll to the next.

In a fight, many situations stand alike once the first side has struck, so the reply is worked out once for all.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from odds.exact.costs import products
from odds.exact.liveness import Live, live_before
from odds.exact.spread import Spread, certain, mix
from odds.exact.statements import Program, Stage
from odds.language import declarations as d
from odds.language import syntax as s

Frame = tuple[Any, ...]
_WIDE = 4
"""With fewer frames than this, remembering where each leads costs more than it saves."""
_REACH = 16
"""How many rolls an assignment is moved past at most, so that a long step compiles quickly."""
_HOLDING = 3
"""Steps charged for the memory of one way onward."""


def cut(model: d.Model, lines: s.Block, live: Live) -> list[s.Block]:
    """The legs of a step that has no choices. `live` is what matters between steps."""
    lines = _rolling_late(model, lines)
    legs: list[s.Block] = []
    end, needed = len(lines), live
    first_roll = next((index for index, line in enumerate(lines) if model.rolls(line)), end)
    for index in range(end - 1, first_roll, -1):
        needed = live_before((lines[index],), needed)
        if needed <= live and model.rolls(lines[index]):
            legs.append(lines[index:end])
            end = index
    return [lines[:end], *reversed(legs)]


def _rolling_late(model: d.Model, lines: s.Block) -> s.Block:
    """Each plain assignment moved above the rolls that it has nothing to do with."""
    ordered: list[s.Line] = []
    for line in lines:
        place = len(ordered)
        if isinstance(line, s.Assign) and not model.rolls(line):
            furthest = max(0, place - _REACH)
            while place > furthest and model.rolls(ordered[place - 1]) and _apart(line, ordered[place - 1]):
                place -= 1
        ordered.insert(place, line)
    return tuple(ordered)


def _apart(line: s.Assign, other: s.Line) -> bool:
    return (
        isinstance(other, s.Assign)
        and other.name not in {line.name, *s.variables_read(line)}
        and line.name not in s.variables_read(other)
    )


class Legs:
    """Takes a frame through a whole step. What it ends on is reported as `name` calls it."""

    def __init__(
        self, program: Program, legs: list[s.Block], live: Live, name: Callable[[Frame], Any]
    ) -> None:
        self._meter, self._name = program.engine.meter, name
        self._stages: list[Stage] = []
        for leg in reversed(legs):
            self._stages.insert(0, program.stage(leg, live))
            live = live_before(leg, live)
        self._known: list[dict[Frame, Spread]] = [{} for _ in legs]

    def __call__(self, frame: Frame) -> Spread:
        now = certain(frame)
        for leg, known in enumerate(self._known):
            if len(now.weights) < _WIDE:
                now = self._through(leg, now)
                continue
            for one in now.weights:
                if one not in known:
                    self._meter.spend(10)
                    known[one] = self._through(leg, certain(one))
            parts = [(weight, known[one]) for one, weight in now.weights.items()]
            ways = sum([len(part.weights) for _, part in parts])
            bits = max([part.total for _, part in parts]).bit_length()
            self._meter.spend(2 * len(parts) + products(ways, now.total.bit_length(), bits))
            now = mix(parts, now.total)
            self._meter.spend(len(now.weights) * (_HOLDING + now.total.bit_length() // 150))
            self._meter.limits.enforce("outcomes", len(now.weights), "this step has")
        return now

    def _through(self, leg: int, frames: Spread) -> Spread:
        frames = self._stages[leg](frames, [])
        return frames.map(self._name) if leg == len(self._stages) - 1 else frames
