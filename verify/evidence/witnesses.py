"""The solver's part in the evidence: the inputs nearest the defaults that meet a condition, by bisection."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from math import lcm

from odds.language import declarations as d
from verify.evidence import grids
from verify.evidence.conditions import Condition
from verify.evidence.grids import Point
from verify.symbolic.prover import Undecidable
from verify.symbolic.terms import (
    Expr,
    Number,
    Truth,
    absolute,
    add,
    both,
    bounds,
    either,
    first_of,
    mentioning,
    negated,
    pick,
    same,
    variable,
)
from verify.symbolic.translation import Translation
from verify.symbolic.values import as_number, as_truth, terms_in, value_in

_MOST_TIES = 40
_CHANCE_STEPS = 1000
"""A chance has no nearest value to an open bound, so it is sought to one part in this many."""


class Witnesses:
    def __init__(self, translation: Translation, parameters: Sequence[d.Input]) -> None:
        self._inputs, self._parameters = translation.inputs, parameters
        self._prover, self.at = translation.prover, translation.at
        self._shown = mentioning(term for value in self._inputs.values() for term in terms_in(value))

    def meeting(self, condition: Condition) -> Truth:
        inputs = {
            name: as_number(self._inputs[name])
            for name in (*condition.least, *condition.most, *condition.weights)
        }
        parts = [either(*(self.at({name: v}) for v in values)) for name, values in condition.among.items()]
        parts += [inputs[name] >= low for name, low in condition.least.items()]
        parts += [inputs[name] <= high for name, high in condition.most.items()]
        if condition.weights:
            truths = {
                parameter.name for parameter in self._parameters if grids.domain_of(parameter).kind == "truth"
            }
            terms = (
                pick(as_truth(inputs[name]), weight, 0) if name in truths else weight * inputs[name]
                for name, weight in condition.weights.items()
            )
            total = add(*terms)
            parts.append(same(total, condition.limit) if condition.exactly else total <= condition.limit)
        return both(*parts)

    def some(self, *conditions: Truth) -> Point | None:
        model = self._prover.example(self._shown, *conditions)
        return (
            None if model is None else {name: value_in(model, value) for name, value in self._inputs.items()}
        )

    def nearest(self, *conditions: Truth) -> Point | None:
        """In the order of `grids.nearness`, as far as the solver's budget allows. None if nothing meets them."""
        best = self.some(*conditions)
        if not best:
            return best
        has_chance = any(grids.domain_of(parameter).kind == "chance" for parameter in self._parameters)
        scale = lcm(*map(grids.width, self._parameters), _CHANCE_STEPS if has_chance else 1)
        steps = {parameter: self._steps(parameter) for parameter in self._parameters}
        distance = add(
            *(self._at_least(parameter) * (scale // grids.width(parameter)) for parameter in steps)
        )

        def far(point: Point) -> Fraction:
            return grids.distance(self._parameters, point) * scale

        with suppress(Undecidable):
            floor, guess = 0, 0
            while floor <= far(best) - 1:
                if found := self.some(*conditions, distance <= guess):
                    best = found
                    # The solver often lands on the best at once, which one more query shows.
                    if not (found := self.some(*conditions, distance <= int(far(best) - 1))):
                        break
                    best = found
                else:
                    floor = guess + 1
                guess = int(floor + far(best)) // 2
            for _ in range(0 if has_chance else _MOST_TIES):
                if not (
                    found := self.some(*conditions, distance <= int(far(best)), self._before(best, steps))
                ):
                    break
                best = found
        return self._tidied(best, conditions) if has_chance else best

    def _steps(self, parameter: d.Input) -> Number:
        """`grids.steps`, as a term."""
        usual, domain = grids.usual(parameter), grids.domain_of(parameter)
        if usual is None or domain.options:
            values = domain.options if grids.is_ordered(parameter) and usual is not None else ()
            others = [(self.at({parameter.name: value}), grids.steps(parameter, value)) for value in values]
            return first_of(
                [(self.at({parameter.name: usual}), 0), *others, (True, grids.farthest(parameter))]
            )
        return pick(
            self.at({parameter.name: None}),
            grids.farthest(parameter),
            absolute(as_number(self._inputs[parameter.name]) - grids.number(usual)),
        )

    def _at_least(self, parameter: d.Input) -> Number:
        """No less than `_steps`. Under an upper bound that is as good, and the solver has no cases to split."""
        term, usual = self._inputs[parameter.name], grids.usual(parameter)
        if not isinstance(term, Expr) or usual is None or grids.domain_of(parameter).options:
            return self._steps(parameter)
        away = term - grids.number(usual)
        most = variable(term.sort, 0, bounds(absolute(away))[1])
        most.fact = both(most >= away, most >= -away)
        return most

    def _before(self, point: Point, steps: dict[d.Input, Number]) -> Truth:
        """That the inputs win a tie against the point."""
        earlier: Truth = False
        for parameter in reversed(self._parameters):
            value, rank = point[parameter.name], grids.rank(parameter, point[parameter.name])
            if options := grids.domain_of(parameter).options:
                better = either(
                    *(self.at({parameter.name: o}) for o in options if grids.rank(parameter, o) < rank)
                )
            else:
                term = as_number(self._inputs[parameter.name])
                level = value is not None and both(
                    same(steps[parameter], rank[0]), self._tie(parameter, term, grids.number(value))
                )
                better = either(steps[parameter] < rank[0], level)
            earlier = either(better, both(self.at({parameter.name: value}), earlier))
        return earlier

    @staticmethod
    def _tie(parameter: d.Input, term: Number, value: Number) -> Truth:
        return term < value if grids.usual(parameter) is None else term > value

    def _tidied(self, point: Point, conditions: Sequence[Truth]) -> Point:
        """With each chance as a plain fraction, where one close by will do."""
        for parameter in self._parameters:
            if grids.domain_of(parameter).kind == "chance" and isinstance(
                value := point[parameter.name], int | Fraction
            ):
                close = (Fraction(value).limit_denominator(most) for most in (10, 100, _CHANCE_STEPS))
                for tidy in (c for c in close if abs(c - value) * _CHANCE_STEPS <= 2):
                    with suppress(Undecidable):
                        if found := self.some(*conditions, self.at(point | {parameter.name: tidy})):
                            point = found
                            break
        return point

    def outside(self, condition: Condition, fault: Truth) -> Point | None:
        return self.some(fault, negated(self.meeting(condition)))
