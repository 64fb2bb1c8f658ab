"""Points in the space of some inputs: all of them, smallest first, or a fixed sample."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product
from math import prod
from typing import Any

from odds.language import declarations as d

Point = dict[str, Any]


def size_of(parameters: Sequence[d.Input]) -> int | None:
    """How many points there are; None if an input is a chance, which has no end of values."""
    if any(one.domain and one.domain.kind == "chance" for one in parameters):
        return None
    return prod(len(one.domain.values or ()) + one.optional for one in parameters if one.domain)


def smallness(parameters: Sequence[d.Input], point: Point) -> list[Any]:
    """Orders points: input by input, numbers nearest 0 first, and options as they are listed."""
    return [_rank(one, point[one.name]) for one in parameters]


def _rank(one: d.Input, value: Any) -> tuple[Any, bool]:
    assert one.domain
    if value is None:
        return -1, False
    return (one.domain.options.index(value), False) if one.domain.options else (abs(value), value < 0)


def every_point(parameters: Sequence[d.Input]) -> Iterator[Point]:
    columns = [sorted(one.values or (), key=lambda value, one=one: _rank(one, value)) for one in parameters]  # type: ignore[misc]
    return (dict(zip((one.name for one in parameters), values, strict=True)) for values in product(*columns))


def defaults(parameters: Sequence[d.Input]) -> Point:
    return {
        one.name: one.default if one.default is not None or one.optional else _values(one)[0]
        for one in parameters
    }


def _values(one: d.Input) -> Sequence[Any]:
    return (one.domain and one.domain.values) or one.values or ()


def sample(parameters: Sequence[d.Input], most: int) -> Iterator[Point]:
    """The defaults; each input alone at its ends and middle; then seeded draws, near the defaults and anywhere."""
    size = size_of(parameters)
    if size == 0:
        return iter(())
    usual = defaults(parameters)
    if size is not None and size <= most:
        return _distinct(chain([usual], every_point(parameters)))
    columns = {one.name: _values(one) for one in parameters}
    alone = (
        usual | {name: values[at]} for name, values in columns.items() for at in (0, len(values) // 2, -1)
    )
    corners = ({name: values[end] for name, values in columns.items()} for end in (0, -1))
    draws = random.Random(0)

    def drawn(turn: int) -> Point:
        moved = [name for name in columns if turn % 2 or draws.random() < 0.5]
        return usual | {name: columns[name][int(draws.random() * len(columns[name]))] for name in moved}

    return islice(_distinct(chain([usual], alone, corners, map(drawn, range(4 * most)))), most)


def _distinct(points: Iterator[Point]) -> Iterator[Point]:
    seen = set()
    for point in points:
        if (key := tuple(point.values())) not in seen:
            seen.add(key)
            yield point
