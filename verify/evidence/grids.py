"""Points in the space of some inputs: all of them, nearest the defaults first, or a fixed sample."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain, islice, product
from math import inf, lcm, prod
from operator import itemgetter
from typing import cast

from odds.language import declarations as d
from odds.language.values import Rational, Value

Point = dict[str, Value]
Rank = tuple[Rational, Rational | float]


def number(value: Value) -> int:
    """The value of an input that is known to range over numbers."""
    return cast(int, value)


def size_of(parameters: Sequence[d.Input]) -> int | None:
    """How many points there are; None if an input is a chance, which has no end of values."""
    if any(parameter.domain and parameter.domain.kind == "chance" for parameter in parameters):
        return None
    return prod(
        len(parameter.domain.values or ()) + parameter.optional
        for parameter in parameters
        if parameter.domain
    )


def ranges_of(parameters: Sequence[d.Input]) -> str:
    """What a count of cases is out of, as a baseline keeps it."""
    return ", ".join(f"{parameter.name}: {parameter.domain}" for parameter in parameters)


def domain_of(parameter: d.Input) -> d.Domain:
    assert parameter.domain
    return parameter.domain


def usual(parameter: d.Input) -> Value:
    """An input's default. A parameter that has none is taken nearest 0, or at its first option."""
    domain = domain_of(parameter)
    if parameter.default is not None or parameter.optional:
        return parameter.default
    if domain.kind == "range":
        low, high = domain.bounds
        assert low is not None and high is not None
        return min(max(0, low), high)
    return domain.options[0] if domain.options else 0


def is_ordered(parameter: d.Input) -> bool:
    domain = domain_of(parameter)
    return all(type(option) is int for option in domain.options)


def width(parameter: d.Input) -> int:
    """From one end of an input's range to the other. Names, and yes and no, all lie 1 apart."""
    domain = domain_of(parameter)
    if domain.kind == "chance" or not is_ordered(parameter):
        return 1
    ends = [end for end in domain.options or domain.bounds if isinstance(end, int | Fraction)]
    return int(max(1, max(ends) - min(ends)))


def farthest(parameter: d.Input) -> int:
    return width(parameter) * (2 if usual(parameter) is None else 1)


def steps(parameter: d.Input, value: Value) -> Rational:
    """How far a value is from the usual one. To give an optional input is further than any other change."""
    centre = usual(parameter)
    if value is None or centre is None or not is_ordered(parameter):
        return farthest(parameter) * (value != centre)
    return abs(number(value) - number(centre))


def distance(parameters: Sequence[d.Input], point: Point) -> Fraction:
    """From the defaults: the sum of each input's distance, as a share of its range."""
    return sum(
        (Fraction(steps(parameter, point[parameter.name]), width(parameter)) for parameter in parameters),
        Fraction(0),
    )


def rank(parameter: d.Input, value: Value) -> Rank:
    """Orders one input's values: nearest first, then options as listed, and numbers above before below."""
    options = domain_of(parameter).options
    if value is None:
        return steps(parameter, value), -inf
    return steps(parameter, value), options.index(value) if options else number(value) * (
        1 if usual(parameter) is None else -1
    )


def nearness(parameters: Sequence[d.Input], point: Point) -> tuple[Fraction, list[Rank]]:
    """Orders points by distance. A tie goes to the one that keeps the earlier inputs nearer."""
    return distance(parameters, point), [rank(parameter, point[parameter.name]) for parameter in parameters]


def unusual(parameters: Sequence[d.Input], point: Point) -> Point:
    return {
        parameter.name: point[parameter.name]
        for parameter in parameters
        if point[parameter.name] != usual(parameter)
    }


def every_point(parameters: Sequence[d.Input]) -> Iterator[Point]:
    """In the order of `nearness`."""
    scale = lcm(*map(width, parameters))
    columns = [sorted(parameter.values or (), key=partial(rank, parameter)) for parameter in parameters]
    costs = [
        [steps(parameter, value) * (scale // width(parameter)) for value in column]
        for parameter, column in zip(parameters, columns, strict=True)
    ]
    ranked = sorted(zip(map(sum, product(*costs)), product(*columns), strict=True), key=itemgetter(0))
    return (
        dict(zip((parameter.name for parameter in parameters), values, strict=True)) for _, values in ranked
    )


def drawn(parameters: Sequence[d.Input], most: int) -> Iterator[Point]:
    """Seeded draws, even over all the points and without repeats. A chance is drawn in tenths."""
    draws, columns = random.Random(0), [parameter.values or () for parameter in parameters]
    size, seen = prod(map(len, columns)), set[int]()
    while len(seen) < min(most, size):
        if (index := draws.randrange(size)) not in seen:
            seen.add(index)
            point = {}
            for parameter, values in zip(parameters, columns, strict=True):
                index, at = divmod(index, len(values))
                point[parameter.name] = values[at]
            yield point


def defaults(parameters: Sequence[d.Input]) -> Point:
    return {
        parameter.name: parameter.default
        if parameter.default is not None or parameter.optional
        else _values(parameter)[0]
        for parameter in parameters
    }


def _values(parameter: d.Input) -> Sequence[Value]:
    return (parameter.domain and parameter.domain.values) or parameter.values or ()


def sample(parameters: Sequence[d.Input], most: int) -> Iterator[Point]:
    """The defaults; each input alone at its ends and middle; then seeded draws, near the defaults and anywhere."""
    size = size_of(parameters)
    if size == 0:
        return iter(())
    centre = defaults(parameters)
    if size is not None and size <= most:
        return _distinct(chain([centre], every_point(parameters)))
    columns = {parameter.name: _values(parameter) for parameter in parameters}
    alone = (
        centre | {name: values[at]} for name, values in columns.items() for at in (0, len(values) // 2, -1)
    )
    corners = ({name: values[end] for name, values in columns.items()} for end in (0, -1))
    draws = random.Random(0)

    def draw(turn: int) -> Point:
        moved = [name for name in columns if turn % 2 or draws.random() < 0.5]
        return centre | {name: columns[name][int(draws.random() * len(columns[name]))] for name in moved}

    return islice(_distinct(chain([centre], alone, corners, map(draw, range(4 * most)))), most)


def extremes(parameters: Sequence[d.Input], most: int) -> Iterator[Point]:
    """The defaults; every input at its top, and at its bottom; then each at an end or its default, by a seeded draw."""
    if size_of(parameters) == 0:
        return iter(())
    centre, draws = defaults(parameters), random.Random(0)
    ends = {given.name: (_values(given)[-1], _values(given)[0], centre[given.name]) for given in parameters}
    corners = ({name: values[end] for name, values in ends.items()} for end in (0, 1))
    mixed = ({name: draws.choice(values) for name, values in ends.items()} for _ in range(4 * most))
    return islice(_distinct(chain([centre], corners, mixed)), most)


def _distinct(points: Iterator[Point]) -> Iterator[Point]:
    seen = set()
    for point in points:
        if (key := tuple(point.values())) not in seen:
            seen.add(key)
            yield point
