"""Candidates for best play by two: each subgame solved in turn, and by iteration where the roots form a cycle.

Nothing here is trusted. The best responses to a candidate prove what it is worth.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from math import inf

from odds.chains import linear
from odds.chains.linear import ONE, ZERO
from odds.dice.rationals import fmpq, to_field
from odds.exact.hidden.responses import Strategy
from odds.exact.hidden.sequence_form import Solution, Subgame
from odds.exact.hidden.world import Recall, World

_OPENING = -1
_SETTLED, _SAME = 1e-15, 1e-13
_SWEEPS, _EVALUATIONS = 300, 300
_DISCOUNT = 1 - 2.0**-26
"""With no discount, putting off a goal for ever can look as good as going for it."""
_GRAIN = 2**40
_LONGEST = 2_000
"""Bits in a value. Each mixed choice multiplies them, so a long game has no fraction that could be written down."""


class Equilibria:
    def __init__(self, world: World, recall: Recall, sign: int) -> None:
        self._meter = world.meter
        firsts = {_OPENING: world.opening} | {root: world.moves[root][0] for root in sorted(world.roots)}
        self.subgames = {root: Subgame(world, recall, first, sign) for root, first in firsts.items()}
        self._onward = {root: {key[2] for key in game.exits} for root, game in self.subgames.items()}
        self._parts = linear.components(self._onward)

    def candidates(self) -> Iterator[tuple[Strategy, Strategy]]:
        """A strategy for each player. Later ones are for when the first is not good enough."""
        yield self._strategies(1)
        if any(map(self._is_cycle, self._parts)):
            yield self._strategies(_DISCOUNT)

    def _is_cycle(self, part: list[int]) -> bool:
        return len(part) > 1 or part[0] in self._onward[part[0]]

    def _strategies(self, discount: float) -> tuple[Strategy, Strategy]:
        values: dict[int, fmpq] = {}
        strategies = Strategy(), Strategy()
        floor, is_rough = self._meter.left // 2, False
        for part in self._parts:
            if self._is_cycle(part) and any(any(self.subgames[root].sets) for root in part):
                self._iterate(part, values, discount, floor)
            elif self._is_cycle(part):
                self._roll_out(part, values)
            solutions = {root: self.subgames[root].solved(values) for root in part}
            for root, solution in solutions.items():
                value = solution.value
                is_long = value.height_bits() > _LONGEST and any(self.subgames[root].sets)
                is_rough |= is_long or values.get(root, value) != value
                values[root] = _rounded(float(value)) if is_rough else value
                for player, strategy in enumerate(strategies):
                    strategy |= self.subgames[root].strategy(solution, player)
        for strategy in strategies if is_rough else ():
            strategy |= {history: _short(mix) for history, mix in strategy.items()}
        return strategies

    def _roll_out(self, part: list[int], values: dict[int, fmpq]) -> None:
        """A cycle with no choice in it is a linear system. One that is never left pays nothing."""
        values |= dict.fromkeys(part, ZERO)
        inside = set(part)
        rows = {
            root: {to: p for (*_, to), p in self.subgames[root].exits.items() if to in inside}
            for root in part
        }
        if any(sum(row.values(), ZERO) < ONE for row in rows.values()):
            values |= linear.solve(
                rows, {n: self.subgames[n].solved(values).value for n in part}, self._meter
            )

    def _iterate(self, part: list[int], values: dict[int, fmpq], discount: float, floor: int) -> None:
        """Modified policy iteration, while it gains, and then value iteration. It stops when `floor` steps are left."""
        rough = dict.fromkeys(part, 0.0)
        values |= dict.fromkeys(part, ZERO)
        least, setbacks = inf, 0
        for _ in range(_SWEEPS):
            solutions, change = {}, 0.0
            for root in reversed(part):
                solutions[root] = self.subgames[root].solved(values)
                value = discount * float(solutions[root].value)
                change = max(change, abs(value - rough[root]) / max(1, abs(value)))
                rough[root], values[root] = value, _rounded(value)
            if change < _SETTLED or self._meter.left < floor:
                break
            least, setbacks = min(least, change), setbacks + (change >= least)
            if setbacks < 4:
                self._evaluate(solutions, rough, values, discount)
        if discount == 1:
            for root, value in rough.items():
                simple = Fraction(value).limit_denominator(100_000)
                values[root] = to_field(simple) if abs(simple - value) < _SAME else values[root]

    def _evaluate(
        self,
        solutions: dict[int, Solution],
        rough: dict[int, float],
        values: dict[int, fmpq],
        discount: float,
    ) -> None:
        """Moves the values toward those of playing on in the same way."""
        rows = {root: self.subgames[root].transitions(solution) for root, solution in solutions.items()}
        known = {to: float(values[to]) for _, row in rows.values() for to, _ in row} | rough
        for _ in range(_EVALUATIONS):
            self._meter.spend(sum(2 + len(row) for _, row in rows.values()) // 3)
            before = dict(known)
            for root, (payoff, row) in rows.items():
                leaving = 1 - discount * sum(p for to, p in row if to == root)
                if leaving > _SAME:
                    known[root] = (
                        discount * (payoff + sum(p * known[to] for to, p in row if to != root)) / leaving
                    )
            if known == before:
                break
        for root in rows:
            rough[root], values[root] = known[root], _rounded(known[root])


def _short(mix: dict[int, fmpq]) -> dict[int, fmpq]:
    """Nearly the same chances, in fractions that keep the exact check of a long game quick."""
    if all(chance.q < _GRAIN for chance in mix.values()):
        return mix
    short = {option: fmpq((chance * _GRAIN).ceil(), _GRAIN) for option, chance in mix.items()}
    short[max(mix, key=mix.__getitem__)] -= sum(short.values(), ZERO) - 1
    return short


def _rounded(value: float) -> fmpq:
    return to_field(Fraction(value))
