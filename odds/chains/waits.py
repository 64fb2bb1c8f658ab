"""How long until something happens: whether it ever does, the mean, and the cumulative curve."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from math import inf, lcm

from odds.chains.graph import Graph
from odds.chains.linear import ONE
from odds.dice.bounds import Bounds, Figure
from odds.dice.pmf import Pmf
from odds.dice.rationals import from_field, ratio

Rows = dict[int, tuple[int, dict[int, int]]]
"""For each state, the factor that brings its move to the common total, and that move's weights."""

POINTS = 48
QUANTILES = (Fraction(1, 2), Fraction(9, 10))


@dataclass
class Curve:
    points: list[tuple[int, Figure]] = field(default_factory=list)
    quantiles: dict[Fraction, int | Bounds] = field(default_factory=dict)
    horizon: int | None = None
    """How far the search went, if it stopped short of a quantile that exists or may exist."""


class Waiting:
    """The wait for a graph's goal. Each figure is worked out when it is first asked for."""

    name = "a wait"

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.hopeful = graph.leading_to(graph.goals)
        self.hopeless = graph.moves.keys() - self.hopeful if len(self.hopeful) < len(graph.moves) else set()

    @cached_property
    def chance(self) -> Fraction:
        graph = self.graph
        if not self.hopeless or not self.hopeful:
            return Fraction(bool(self.hopeful))
        if graph.acyclic:
            return graph.acyclic.chance_of(graph.goals)
        at_risk = graph.leading_to(self.hopeless)
        unsure, sure = self.hopeful & at_risk, self.hopeful - at_risk
        constants = {}
        for number in unsure:
            to = graph.moves[number][0].to
            constants[number] = ratio(sum(weight for n, weight in to.weights.items() if n in sure), to.total)
        return from_field(graph.from_start(graph.solve(unsure, constants) | dict.fromkeys(sure, ONE)))

    @cached_property
    def mean(self) -> Fraction | None:
        if self.hopeless:
            return None
        if solved := self.graph.acyclic:
            return solved.mean_steps
        running = self.hopeful - self.graph.goals
        steps = dict.fromkeys(running.difference(self.graph.space.vanishing), ONE)
        return from_field(self.graph.from_start(self.graph.solve(running, steps)))

    @cached_property
    def curve(self) -> Curve:
        """Steps the chain in whole numbers over one growing denominator, so that no gcd is needed on the way."""
        graph, curve = self.graph, Curve()
        if not isinstance(self.chance, Fraction) or not self.chance:
            return curve
        phases, running = self._phases(), self.hopeful - graph.goals
        going = {n: w for n, w in graph.start.weights.items() if n in running}
        arrived, scale = sum(w for n, w in graph.start.weights.items() if n in graph.goals), graph.start.total
        wanted = [quantile for quantile in QUANTILES if quantile <= self.chance]
        enough = _roughly(self.chance) * Fraction(19, 20)
        budget, step, stride = min(graph.meter.left, graph.meter.limits.work // 3), 0, 1
        cost = 0
        kept: dict[int, tuple[int, int]] = {}
        marked: dict[int, tuple[int, int]] = {}
        while True:
            while wanted and arrived * wanted[0].denominator >= scale * wanted[0].numerator:
                curve.quantiles[wanted.pop(0)], marked[step] = step, (arrived, scale)
            if step % stride == 0:
                kept[step] = arrived, scale
            if len(kept) > POINTS:
                stride *= 2
                kept = {n: point for n, point in kept.items() if n % stride == 0}
            if not going or (not wanted and arrived * enough.denominator >= scale * enough.numerator):
                break
            if (
                step >= graph.meter.limits.horizon
                or cost > budget
                or scale.bit_length() * 3 > graph.meter.limits.digits * 10
            ):
                curve.horizon = step if wanted else None
                break
            cost = 2
            for rows, base in phases:
                ways = sum([len(rows[number][1]) for number in going if number in rows])
                cost += len(going) + ways * (1000 + scale.bit_length()) // 2500
                going, arrived, scale = _stepped(going, rows, base), arrived * base, scale * base
            graph.meter.spend(min(cost, budget))
            arrived += sum(map(going.__getitem__, going.keys() & graph.goals))
            going = {number: weight for number, weight in going.items() if number in running}
            budget, step = budget - cost, step + 1
        points = sorted((kept | marked | {step: (arrived, scale)}).items())
        curve.points = [(n, from_field(ratio(*point))) for n, point in points]
        return curve

    def _phases(self) -> list[tuple[Rows, int]]:
        """The parts of a step in order. Each has the moves that may still lead to a goal, and one total for them."""
        graph, phases = self.graph, []
        ranks: dict[float, dict[int, Pmf[int]]] = defaultdict(dict)
        for number in self.hopeful - graph.goals:
            ranks[graph.space.vanishing.get(number, inf)][number] = graph.moves[number][0].to.reduced()
        for _, moves in sorted(ranks.items(), reverse=True):
            base = lcm(*{to.total for to in moves.values()})
            phases.append(({n: (base // to.total, to.weights) for n, to in moves.items()}, base))
        return phases


def _stepped(going: dict[int, int], rows: Rows, base: int) -> dict[int, int]:
    onward: dict[int, int] = defaultdict(int)
    for number, weight in going.items():
        factor, shares = rows.get(number) or (base, {number: 1})
        if factor > 1:
            weight *= factor
        for to, share in shares.items():
            onward[to] += weight * share
    return onward


def _roughly(chance: Fraction) -> Fraction:
    """About the same size, in few digits. It only decides how far the curve is drawn."""
    spare = max(0, chance.numerator.bit_length() - 32)
    return Fraction(chance.numerator >> spare, (chance.denominator >> spare) + 1)
