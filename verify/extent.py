"""For whom else a fault shows. Every value that an extent names was replayed through the engine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from odds.language import declarations as d
from odds.language.values import listed
from verify import grids
from verify.deciding import Decision, Replay, replayed, shows
from verify.grids import Point
from verify.symbolic.prover import Undecidable
from verify.symbolic.terms import Truth
from verify.witnesses import Witnesses

_GRID = 64
_OPTIONS_REPLAYED = 12


class Extent:
    def __init__(self, say: Callable[[Any], str], parameters: Sequence[d.Input], replay: Replay) -> None:
        self._say, self._parameters, self._replay = say, parameters, replay
        self._bounded = [
            one for one in parameters if one.domain and not one.optional and one.domain.kind != "chance"
        ]

    def of(self, decision: Decision, condition: Truth = None) -> str | None:
        """`condition` narrows the solver's own to one fault."""
        if not decision.witness:
            return None
        said = None
        if attempt := decision.attempt:
            witnesses = Witnesses(attempt.translation, self._parameters)
            with suppress(Undecidable):
                said = self._by_solver(
                    witnesses, attempt.condition if condition is None else condition, decision.witness
                )
        return said or self._by_trying()

    def _by_solver(self, witnesses: Witnesses, condition: Truth, witness: Point) -> str | None:
        spans = {one: witnesses.spanning(one, witness, condition) for one in self._bounded}
        whole = [one for one, points in spans.items() if self._is_whole(one, points)]
        narrow = [
            self._values(one, points)
            for one, points in spans.items()
            if one not in whole and self._confirmed(points)
        ]
        parts = [f"found only with {listed(narrow)}"] if narrow else []
        if len(whole) == len(self._parameters) and all(map(self._confirmed, spans.values())):
            parts.append(self._throughout())
        # The inputs that are not narrowed may still depend on each other; a cut through the first shows how.
        first = next((one for one in whole if one.domain and one.domain.kind == "range"), None)
        if first and len(witness) > 1:
            rest = witnesses.at({name: value for name, value in witness.items() if name != first.name})
            points = witnesses.spanning(first, witness, condition, rest)
            if not self._is_whole(first, points) and self._confirmed(points):
                parts.append(f"with the rest as in the witness, {self._values(first, points)}")
        return "; ".join(parts) or None

    def _by_trying(self) -> str | None:
        faulty, tried = [], 0
        for point in grids.sample(self._parameters, _GRID):
            evidence, sure = replayed(self._replay, point)
            if not sure:
                break
            tried += 1
            faulty += [point] if evidence else []
        if not faulty:
            return None
        if tried != grids.size_of(self._parameters):
            return f"found at {len(faulty)} of a grid of {tried} sets of inputs"
        narrow = [self._values(one, faulty) for one in self._bounded if not self._is_whole(one, faulty)]
        return (
            f"found only with {listed(narrow)}" if narrow else f"found at {len(faulty)} of all {tried} cases"
        )

    def _confirmed(self, points: list[Point]) -> bool:
        return 0 < len(points) <= _OPTIONS_REPLAYED and all(shows(self._replay, point) for point in points)

    def _throughout(self) -> str:
        first, *others = self._parameters
        return f"found from end to end of the range of {'each input' if others else first.title}"

    @staticmethod
    def _is_whole(one: d.Input, points: list[Point]) -> bool:
        assert one.domain
        return {point[one.name] for point in points} >= set(one.domain.options or one.domain.bounds)

    def _values(self, one: d.Input, points: list[Point]) -> str:
        assert one.domain
        values = {point[one.name] for point in points}
        if one.domain.kind == "truth":
            return one.title if True in values else f"no {one.title}"
        if one.domain.options:
            return f"{one.title} {listed([self._say(o) for o in one.domain.options if o in values], 'or')}"
        low, high = min(values), max(values)
        return f"{one.title} {low}" if low == high else f"{one.title} {low} to {high}"
