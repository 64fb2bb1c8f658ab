"""The smallest inputs that meet a condition, and the least and greatest values that an input can have under it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from odds.language import declarations as d
from verify.grids import Point
from verify.symbolic.prover import Undecidable, holds
from verify.symbolic.terms import Truth, as_maybe, both, negated, plain
from verify.symbolic.translation import Translation


class Witnesses:
    def __init__(self, translation: Translation, parameters: Sequence[d.Input]) -> None:
        self._inputs, self._parameters = translation.inputs, parameters
        self._terms, self._prover = translation.terms, translation.prover

    def at(self, point: Point) -> Truth:
        return both(*(self._terms.equal(self._inputs[name], value) for name, value in point.items()))

    def smallest(self, *conditions: Truth) -> Point | None:
        """In the order of `grids.smallness`, as far as the solver's budget allows. None if nothing meets them."""
        model = self._prover.example(*conditions)
        if model is None:
            return None
        pinned = list(conditions)
        for one in self._parameters:
            with suppress(Undecidable):
                model = self._lowered(one, model, pinned)
            pinned.append(self.at({one.name: self._value(one, model)}))
        return self._point(model)

    def spanning(self, one: d.Input, near: Point, *conditions: Truth) -> list[Point]:
        """Inputs that meet the conditions: with each option of one input that can, or at its two extremes.

        `near` meets them too. The search starts from it, since one open input is far less work than several.
        """
        assert one.domain
        given = list(conditions)
        if one.domain.options:
            models = [self._prover.example(*given, self.at({one.name: o})) for o in one.domain.options]
            return [self._point(model) for model in models if model is not None]
        start = self._prover.example(*given, self.at(near))
        if start is None:
            return []
        rest = self.at({name: value for name, value in near.items() if name != one.name})
        return [self._point(self._extreme(one, sign, start, given, rest)) for sign in (1, -1)]

    def _extreme(self, one: d.Input, sign: int, model: Any, given: list[Truth], rest: Truth) -> Any:
        assert one.domain
        term, end = self._inputs[one.name] * sign, one.domain.bounds[sign < 0] * sign
        if self._value(one, model) * sign > end:
            model = self._better(model, *given, rest, term == end)
        return self._least(model, lambda m: self._value(one, m) * sign, end, lambda n: term <= n, given)

    def _point(self, model: Any) -> Point:
        return {one.name: self._value(one, model) for one in self._parameters}

    def _value(self, one: d.Input, model: Any) -> Any:
        assert one.domain
        given, term = as_maybe(self._inputs[one.name])
        if not holds(model, given):
            return None
        if one.domain.options:
            return next(
                option for option in one.domain.options if holds(model, self._terms.equal(term, option))
            )
        return plain(model.eval(term, model_completion=True))

    def _better(self, model: Any, *conditions: Truth) -> Any:
        found = self._prover.example(*conditions)
        return model if found is None else found

    def _lowered(self, one: d.Input, model: Any, pinned: list[Truth]) -> Any:
        assert one.domain
        given, term = as_maybe(self._inputs[one.name])
        if one.optional and self._value(one, model := self._better(model, *pinned, negated(given))) is None:
            return model
        if one.domain.kind != "range":
            for option in one.domain.options or [value for value in one.values or () if value is not None]:
                if self._value(one, model) != option:
                    model = self._better(model, *pinned, self.at({one.name: option}))
                if self._value(one, model) == option:
                    break
            return model
        low, high = one.domain.bounds
        model = self._least(
            model,
            lambda m: abs(self._value(one, m)),
            max(low, -high, 0),
            lambda n: both(-n <= term, term <= n),
            pinned,
        )
        value = self._value(one, model)
        return self._better(model, *pinned, term == -value) if value < 0 else model

    def _least(
        self,
        model: Any,
        measure: Callable[[Any], int],
        floor: int,
        at_most: Callable[[int], Truth],
        given: list[Truth],
    ) -> Any:
        """Bisects, after trying the floor itself."""
        guess = floor
        while floor < measure(model):
            found = self._prover.example(*given, at_most(guess))
            model, floor = (model, guess + 1) if found is None else (found, floor)
            guess = (floor + measure(model)) // 2
        return model
