"""A short condition on inputs: some options, some bounds, and at most one linear inequality."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from odds.language import declarations as d
from odds.language.values import Value, listed
from verify.evidence import grids
from verify.evidence.grids import Point, number


@dataclass(frozen=True)
class Condition:
    among: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)
    least: Mapping[str, int] = field(default_factory=dict)
    most: Mapping[str, int] = field(default_factory=dict)
    weights: Mapping[str, int] = field(default_factory=dict)
    """The inputs, so weighted, add up to at most the `limit`. The first is the one that the words lead with."""
    limit: int = 0
    exactly: bool = False
    """Whether they must add up to just the limit."""

    def holds(self, point: Point) -> bool:
        return (
            all(point[name] in values for name, values in self.among.items())
            and all(number(point[name]) >= low for name, low in self.least.items())
            and all(number(point[name]) <= high for name, high in self.most.items())
            and (self.weighed(point) == self.limit if self.exactly else self.weighed(point) <= self.limit)
        )

    def weighed(self, point: Point) -> int:
        return sum(weight * number(point[name]) for name, weight in self.weights.items())

    @property
    def names(self) -> set[str]:
        return {*self.among, *self.least, *self.most, *self.weights}

    @property
    def clauses(self) -> int:
        return len({*self.among, *self.least, *self.most}) + bool(self.weights)

    def parts(self) -> Iterator[tuple[str, str]]:
        """Each clause but the inequality, bounds first."""
        return ((kind, name) for kind in ("least", "most", "among") for name in getattr(self, kind))

    def without(self, kind: str, name: str) -> Condition:
        kept = {other: value for other, value in getattr(self, kind).items() if other != name}
        return replace(self, **{kind: kept})  # type: ignore[arg-type]

    def in_words(self, parameters: Sequence[d.Input], say: Callable[[Value], str]) -> str:
        kinds = [
            _options(parameter, self.among[parameter.name], say)
            for parameter in parameters
            if parameter.name in self.among
        ]
        numbers = [
            self._bounds(parameter) for parameter in parameters if parameter.name in {*self.least, *self.most}
        ]
        numbers += (
            [self._inequality({parameter.name: parameter for parameter in parameters})]
            if self.weights
            else []
        )
        return ", with ".join(listed(part) for part in (kinds, numbers) if part)

    def _bounds(self, parameter: d.Input) -> str:
        low, high = self.least.get(parameter.name), self.most.get(parameter.name)
        if low is None or high is None:
            end, is_top = (high, False) if low is None else (low, True)
            only = end == grids.domain_of(parameter).bounds[is_top]
            return f"{parameter.title} {'' if only else 'at least ' if is_top else 'at most '}{end}"
        return f"{parameter.title} {low}" if low == high else f"{parameter.title} {low} to {high}"

    def _inequality(self, inputs: Mapping[str, d.Input]) -> str:
        sign = 1 if next(iter(self.weights.values())) > 0 else -1

        def side(wanted: int) -> list[str]:
            return [
                _term(parameter, abs(w))
                for name, parameter in inputs.items()
                if (w := self.weights.get(name, 0)) * wanted > 0
            ]

        constant, right = self.limit * sign, side(-sign)
        relation = "equal to" if self.exactly else "at most" if sign > 0 else "at least"
        if right and constant == -sign and not self.exactly:
            relation, constant = "below" if sign > 0 else "above", 0
        if constant > 0 or not right:
            right.insert(0, str(constant))
        elif constant < 0:
            right[-1] += f" - {-constant}"
        return f"{' + '.join(side(sign))} {relation} {' + '.join(right)}"


def _term(parameter: d.Input, weight: int) -> str:
    if grids.domain_of(parameter).kind == "truth":
        return f"({weight} if {parameter.title})"
    return parameter.title if weight == 1 else f"{weight} × {parameter.title}"


def _options(parameter: d.Input, values: tuple[Value, ...], say: Callable[[Value], str]) -> str:
    if values in ((True,), (False,)) and grids.domain_of(parameter).kind == "truth":
        return parameter.title if values[0] else f"no {parameter.title}"
    others = [value for value in parameter.values or () if value not in values] if len(values) > 2 else []
    shorter = 0 < len(others) < len(values) - 1
    names = ["not given" if value is None else say(value) for value in (others if shorter else values)]
    return f"{parameter.title} {'other than ' if shorter else ''}{listed(names, 'or')}"
