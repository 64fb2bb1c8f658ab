"""What becomes of each set of inputs that an extent tries, remembered, and within a budget."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto

from odds.language import declarations as d
from odds.language.values import Value
from verify.evidence.grids import Point, number

_OVERHEAD = 1_500
"""What a replay costs to set up, in the engine's steps."""


class Fate(Enum):
    STRUCK = auto()
    SPARED = auto()
    ILLEGAL = auto()
    UNSURE = auto()


class Spent(Exception):
    """The budget is used up."""


class Cases:
    """`shows` replays the fault, and gives None where it cannot tell."""

    def __init__(
        self,
        parameters: Sequence[d.Input],
        witness: Point,
        is_legal: Callable[[Point], bool],
        shows: Callable[[Point], bool | None],
        effort: Callable[[], int],
    ) -> None:
        self.parameters, self.witness, self.is_legal = parameters, witness, is_legal
        self._shows, self._effort, self._last_step = shows, effort, 0
        self._known = {self._key(witness): (witness, Fate.STRUCK)}

    def allow(self, steps: int) -> None:
        """Start a budget afresh."""
        self._last_step = self._effort() + _OVERHEAD * len(self._known) + steps

    def _key(self, point: Point) -> tuple[Value, ...]:
        return tuple(point[parameter.name] for parameter in self.parameters)

    def fate(self, point: Point) -> Fate:
        key = self._key(point)
        if key not in self._known:
            if self._effort() + _OVERHEAD * len(self._known) > self._last_step:
                raise Spent
            fates = {True: Fate.STRUCK, False: Fate.SPARED, None: Fate.UNSURE}
            self._known[key] = point, fates[self._shows(point)] if self.is_legal(point) else Fate.ILLEGAL
        return self._known[key][1]

    def known(self, fate: Fate) -> list[Point]:
        return [point for point, its in self._known.values() if its is fate]

    def edge(self, struck: Point, name: str, end: int) -> tuple[int, Fate]:
        """How far one input goes towards an end while the fault shows, and what lies beyond.

        To show that a case is spared takes the most work, so the search gallops out from the struck side.
        """
        inside = number(struck[name])
        sign, step = 1 if end > inside else -1, 1
        room, beyond = abs(end - inside), Fate.ILLEGAL
        while room:
            step = min(step, room)
            if (fate := self.fate(struck | {name: inside + sign * step})) is Fate.STRUCK:
                inside, room, step = inside + sign * step, room - step, 2 * step
            else:
                room, beyond, step = step - 1, fate, max(1, step // 8)
        return inside, beyond
