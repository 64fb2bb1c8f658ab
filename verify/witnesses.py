"""The smallest inputs that meet a condition, and how far the condition extends."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from odds.language import declarations as d
from odds.language.values import listed
from verify.grids import Point
from verify.symbolic.prover import Undecidable, holds
from verify.symbolic.terms import Truth, as_maybe, both, negated, plain
from verify.symbolic.translation import Translation


class Witnesses:
    def __init__(self, translation: Translation, parameters: Sequence[d.Input]) -> None:
        self._inputs, self._parameters = translation.inputs, parameters
        self._terms, self._prover, self._say = translation.terms, translation.prover, translation.model.say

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

    def extent(self, condition: Truth, witness: Point, confirmed: Callable[[Point], bool]) -> str | None:
        """The values of each input at which the condition was found. Each end named was replayed."""
        narrow, whole = [], []
        with suppress(Undecidable):
            for one in self._parameters:
                said = self._reach(one, [condition], confirmed)
                if said is not None:
                    narrow += [said] * bool(said)
                    whole += [one] * (not said)
            parts = [f"found only with {listed(narrow)}"] * bool(narrow)
            if whole and not narrow and len(whole) == len(self._parameters):
                parts.append(
                    "found from end to end of the range of " + ("each input" if whole[1:] else whole[0].title)
                )
            for one in [one for one in whole if one.domain and one.domain.kind == "range"][:1]:
                others = self.at({name: value for name, value in witness.items() if name != one.name})
                if len(witness) > 1 and (said := self._reach(one, [condition, others], confirmed)):
                    parts.append(f"with the rest as in the witness, {said}")
            return "; ".join(parts) or None
        return None

    def _reach(self, one: d.Input, given: list[Truth], confirmed: Callable[[Point], bool]) -> str | None:
        """In words; "" if it spans the input's range; None if that could not be confirmed."""
        assert one.domain
        if one.optional or one.domain.kind == "chance":
            return None
        if one.domain.options:
            models = [
                self._prover.example(*given, self.at({one.name: option})) for option in one.domain.options
            ]
            models = [model for model in models if model is not None]
            said = listed([self._say(self._value(one, model)) for model in models], "or")
            whole = len(models) == len(one.domain.options)
            said = (
                {"yes": one.title, "no": f"no {one.title}"}[said]
                if one.domain.kind == "truth" and not whole and models
                else f"{one.title} {said}"
            )
        else:
            model, term, (low, high) = self._prover.example(*given), self._inputs[one.name], one.domain.bounds
            if model is None:
                return None
            models = [
                self._least(model, lambda m: self._value(one, m), low, lambda n: term <= n, given),
                self._least(model, lambda m: -self._value(one, m), -high, lambda n: -term <= n, given),
            ]
            first, last = (self._value(one, model) for model in models)
            whole = (first, last) == (low, high)
            said = f"{one.title} {first}" + f" to {last}" * (first != last)
        if whole:
            return ""
        points = ({p.name: self._value(p, model) for p in self._parameters} for model in models[:4])
        return said if models and all(map(confirmed, points)) else None
