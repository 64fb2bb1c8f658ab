"""Random numbers that steer a few dice of a trace, to find values that are too rare for ordinary traces to show."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable
from random import Random

RARE = 1000
"""A die with more sides than this, or a chance under one in so many, is steered wherever in the trace it comes."""
_RUNS = (1, 3, 12, 12)
"""How many dice in a row are steered."""


class Probe(Random):
    """Each trace aims at the lowest face, the highest, or one that the rules name. So every trace is a legal one."""

    def __init__(self, named: Iterable[int] = ()) -> None:
        super().__init__(0)
        self.sides = 0
        """Those of the next die, or for a chance, the one in how many it is."""
        self._named = sorted({number for number in named if number > 1})
        self._turn = self._draws = self._start = self._left = 0

    def next_trace(self) -> None:
        self._start = int(super().random() * self._draws) if self._turn % 5 else 0
        self._turn, self._draws, self._left = self._turn + 1, 0, _RUNS[int(super().random() * len(_RUNS))]

    def random(self) -> float:
        self._draws += 1
        if not self._left or not (
            self._draws > self._start or (self.sides > RARE and super().random() < 0.5)
        ):
            return super().random()
        self._left -= 1
        lap, aim = divmod(self._turn, 3)
        if aim == 2 and (faces := bisect(self._named, self.sides)):
            return (self._named[lap % faces] - 0.5) / self.sides
        return 1 - 2**-53 if aim else 0.0
