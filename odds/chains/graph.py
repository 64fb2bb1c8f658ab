"""The situations that a process can reach, as a graph."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

from odds.chains.flow import Flow, poured
from odds.chains.oversize import explain_size
from odds.chains.steps import Move, Stepper
from odds.errors import OverBudget
from odds.exact import linear
from odds.exact.rationals import ratio
from odds.exact.spread import Spread
from odds.language.values import Record


class Graph:
    """Everything reachable from `start`. Situations that meet `goal` are not followed further."""

    def __init__(self, stepper: Stepper, start: Spread, goal: Callable[[Record], Any] | None = None) -> None:
        self.stepper, self.start, self.meter = stepper, start, stepper.engine.meter
        self.moves: dict[int, list[Move]] = {}
        self.goals: set[int] = set()
        self.onward: dict[int, Collection[int]] = {}
        """Only which situation leads to which. The chances stay in `moves`, where two moves can share an edge."""
        try:
            self._explore(goal)
        except OverBudget as error:
            explain_size(error, stepper)
            raise

    def _explore(self, goal: Callable[[Record], Any] | None) -> None:
        stepper, waiting, seen = self.stepper, list(self.start.weights), set(self.start.weights)
        for number in waiting:
            if goal and (view := stepper.view(number)) and goal(view):
                self.goals.add(number)
            self.moves[number] = moves = [] if number in self.goals else stepper.moves(number)
            self.onward[number] = onward = (
                moves[0].to.weights
                if len(moves) == 1
                else dict.fromkeys(to for move in moves for to in move.to.weights)
            )
            for to in onward:
                if to not in seen:
                    seen.add(to)
                    waiting.append(to)
        self.meter.spend(10 * len(waiting) + self._edges // 2)

    @property
    def _edges(self) -> int:
        return sum(map(len, self.onward.values()))

    @cached_property
    def digraph(self) -> Any:
        return linear.digraph(self.onward)

    @cached_property
    def _layers(self) -> list[list[int]] | None:
        return linear.layers(self.onward)

    @cached_property
    def components(self) -> list[list[int]]:
        """Each after all those that it leads to."""
        if self._layers:
            return [[number] for layer in reversed(self._layers) for number in layer]
        self.meter.spend(2 * self._edges)
        return linear.components(self.onward)

    @cached_property
    def flow(self) -> Flow | None:
        """The quick solution of a chain without choices, if its only cycles are staying put."""
        if not self._layers or self.stepper.engine.auditing:
            return None
        forks = {number: self.moves[number][0].to for number, row in self.onward.items() if len(row) > 1}
        return poured(self.start, self.onward, forks, self._layers, self.meter)

    @cached_property
    def ends(self) -> set[int]:
        """Where the process stops by its own `until`, short of the goal."""
        stops = (number for number, moves in self.moves.items() if not moves and number not in self.goals)
        return {number for number in stops if self.stepper.ending(number)}

    def leading_to(self, targets: Iterable[int]) -> set[int]:
        """The targets, and every situation from which some rolls and choices reach one."""
        found, onward = set(targets), self.onward
        stops = (number for number, row in onward.items() if not row or (number in row and len(row) == 1))
        if self._layers and found.issuperset(stops):
            return set(onward)  # every path stops, and only at a target
        for part in self.components:
            if any(number in found or not found.isdisjoint(onward[number]) for number in part):
                found.update(part)
        return found

    def traps(self, among: set[int]) -> list[list[int]]:
        """The components among these that nothing leaves, nearest the start first."""
        onward = self.onward
        closed = [
            p for p in self.components if p[0] in among and {to for n in p for to in onward[n]} <= set(p)
        ]
        order = {number: index for index, number in enumerate(self.moves)}
        return sorted(
            (sorted(part, key=order.__getitem__) for part in closed), key=lambda part: order[part[0]]
        )

    def rows(self, numbers: Iterable[int]) -> dict[int, dict[int, Any]]:
        """The chances of moving, in a chain without choices."""
        moves = {number: self.moves[number] for number in numbers}
        self.meter.spend(2 * sum(len(self.onward[number]) for number in moves))
        return {number: chances(some[0].to) if some else {} for number, some in moves.items()}

    def solve(self, among: set[int], constants: dict[int, Any]) -> dict[int, Any]:
        """Values that equal their constant plus the mean of the values one step on (0 outside `among`)."""
        order = (part for part in self.components if part[0] in among)
        return linear.solve(self.rows(among), constants, self.meter, order)

    def from_start(self, values: dict[int, Any]) -> Any:
        return sum(
            chance * values[number] for number, chance in chances(self.start).items() if number in values
        )


def chances(spread: Spread) -> dict[Any, Any]:
    total = spread.total
    return {value: ratio(weight, total) for value, weight in spread.weights.items()}
