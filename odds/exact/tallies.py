"""A variable that a loop keeps adding to has no end of values, like an exploding die, and is held in the same way.

Past an edge it becomes a `Tail`. How far past it is on average comes from a second linear system, so means stay exact.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from odds.exact.closures import Frame
from odds.exact.rationals import from_field, ratio, to_field
from odds.exact.spread import Spread, Weight
from odds.exact.tail import Tail

_ROUNDS = 8
"""Rounds that are listed for each unit of the engine's depth."""
Visits = dict[int, Any]


class Tallies:
    """Follows the frames at the top of one loop, in the order in which they are found."""

    def __init__(self, slots: list[int], tops: list[Frame], depth: int) -> None:
        self._slots = [slot for slot in slots if tops and tops[0][slot] is not None]
        self._tops, self._starts, self._least_rounds = tops, len(tops), _ROUNDS * depth
        self._rounds = self._round_ends = 0
        self._others: set[Frame] = set()
        """The frames without their tallies."""
        self.edges: dict[int, tuple[int, Any]] = {}
        """For each slot that is cut off: its direction, and how far it is listed in that direction."""
        self._beyond: dict[int, list[tuple[int, Frame, Any, Any]]] = {}

    def watch(self, number: int) -> None:
        """A path with more rounds than the other variables have states goes round a cycle that adds something."""
        if not self._slots or number < self._round_ends:
            return
        for frame in self._tops[number:]:
            self._others.add(tuple(None if slot in self._slots else v for slot, v in enumerate(frame)))
        self._rounds, self._round_ends = self._rounds + 1, len(self._tops)
        if self._rounds > max(self._least_rounds, len(self._others)):
            for slot in self._slots:
                if edge := self._edge(slot):
                    self.edges[slot], self._beyond[slot] = edge, []
            self._slots = [slot for slot in self._slots if slot not in self.edges]
            self._least_rounds = 2 * self._rounds

    def _edge(self, slot: int) -> tuple[int, Any] | None:
        """None unless the tally has moved one way only."""
        edges = []
        for sign in (1, -1):
            lows = [_at_least(frame[slot] * sign) for frame in self._tops]
            if None not in lows and max(lows) > max(lows[: self._starts]):
                edges.append((sign, max(lows) + 1))
        return edges[0] if len(edges) == 1 else None

    def cut(self, number: int, again: Spread) -> Spread:
        """Where a round leads. A way back from beyond an edge is left out, as undecided."""
        weights: dict[Frame, Weight] = {}
        for frame, weight in again.weights.items():
            values, past = list(frame), {}
            for slot, (sign, edge) in self.edges.items():
                value = frame[slot] * sign
                if (low := _at_least(value)) is not None and low >= edge:
                    values[slot], past[slot] = self._tail(slot, 0), value - edge
            if past.keys() >= set(self._passed(self._tops[number])):
                onward = tuple(values)
                weights[onward] = weights.get(onward, 0) + weight
                for slot, amount in past.items():
                    mean = amount.mean if type(amount) is Tail else amount
                    self._beyond[slot].append((number, onward, ratio(weight, again.total), mean))
        return Spread(weights, again.total)

    def with_means(self, visits: Visits, solve: Callable[[Visits], Visits]) -> Iterator[tuple[int, Frame]]:
        """Each frame beyond an edge, with its tails' true means. `solve` carries arrivals through the loop."""
        numbers = {frame: number for number, frame in enumerate(self._tops)}
        sums: dict[int, Visits] = {}
        for slot, steps in self._beyond.items():
            if all(mean is not None for *_, mean in steps):
                added: Visits = {}
                for source, frame, chance, mean in steps:
                    to = numbers[frame]
                    added[to] = added.get(to, 0) + visits[source] * chance * to_field(mean)
                sums[slot] = solve(added)
        for number, frame in enumerate(self._tops):
            if (passed := self._passed(frame)) and visits[number] != 0:
                values = list(frame)
                for slot in passed:
                    past = from_field(sums[slot][number] / visits[number]) if slot in sums else None
                    values[slot] = self._tail(slot, past)
                yield number, tuple(values)

    def _passed(self, frame: Frame) -> list[int]:
        return [slot for slot in self.edges if frame[slot] == self._tail(slot, 0)]

    def _tail(self, slot: int, past: Any) -> Any:
        sign, edge = self.edges[slot]
        return Tail(edge, None, None if past is None else edge + past) * sign


def _at_least(value: Any) -> Any:
    return value.low if type(value) is Tail else value if isinstance(value, int | Fraction) else None
