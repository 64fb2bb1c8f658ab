"""Going through every pair of positions in a pool, or every three, is going through the faces that they could show.

This holds where a position is used only to read the pool, and to compare it with another. Two positions `i < j` show a
higher and a lower face in as many ways as the product of their counts, and the same face in "count choose 2" ways.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement, permutations
from math import comb
from typing import TYPE_CHECKING, TypeVar, cast

from odds.core import ir
from odds.core.analysis import definitions, rebuilt, uses
from odds.exact.pools.dataflow import COUNT, Sym, Untraceable
from odds.exact.pools.multisets import Bag
from odds.language.builtins import COMPARISONS
from odds.language.values import Value

if TYPE_CHECKING:
    from odds.exact.pools.tracing import Env, Trace

Body = TypeVar("Body", bound=tuple[ir.Node, ...])
_MOST_CASES, _LONGEST = 5000, 60


def by_faces(
    trace: Trace, loop: ir.Node, binders: Sequence[ir.Binder], body: Body, env: Env
) -> tuple[Body, list[tuple[list[Env], Sym]]]:
    """The body with each read of the pool as a variable; and each case, with how often it comes.

    A case says what to bind. Where the order of the pool is not known, it gives each way that it could be.
    """
    names = [binder.name for binder in binders]
    if not names[1:] or not (
        rewritten := trace.runtime.compiled((by_faces, loop), lambda: _rewritten(names, body))
    ):
        raise Untraceable
    if not isinstance(bag := env.get(rewritten[0]), Bag):
        raise Untraceable
    counts, cases = trace.counted(bag), []
    if len(counts) ** len(names) > _MOST_CASES:
        raise Untraceable
    for pattern in _patterns_at_any_size(trace, binders, bag, env):
        for faces in combinations_with_replacement(counts, max(pattern) + 1):
            times: Sym = 1
            for face, alike in Counter(faces).items():
                times = trace.times(
                    times, trace.call(_choose, (counts[face], alike), COUNT) if alike > 1 else counts[face]
                )
            orders = [faces] if bag.is_ranked else dict.fromkeys(permutations(faces))
            bounds = [_bound(names, pattern, order) for order in orders]
            cases.append((bounds, times))
    return rewritten[1], cases


def _bound(names: list[str], pattern: tuple[int, ...], faces: tuple[Value, ...]) -> Env:
    """Positions are only compared with each other, so their ranks stand in for them."""
    bound: Env = dict(zip(names, pattern, strict=True))
    return bound | {f"{name} item": faces[rank] for name, rank in zip(names, pattern, strict=True)}


def _patterns_at_any_size(
    trace: Trace, binders: Sequence[ir.Binder], bag: Bag, env: Env
) -> list[tuple[int, ...]]:
    if type(bag.size) is int:
        return _patterns(trace, binders, bag.size, env)
    if (most := trace.most(bag.size)) > _LONGEST:
        raise Untraceable
    found = []
    for size in range(int(most) + 1):
        sized = {name: size for name, value in env.items() if value is bag.size}
        sized_bags = {name: replace(bag, size=size) for name, value in env.items() if value is bag}
        found.append(_patterns(trace, binders, size, env | sized | sized_bags))
    if any({ranks for ranks in found[-1] if max(ranks) < size} != {*some} for size, some in enumerate(found)):
        raise Untraceable
    return found[-1]


def _choose(count: int, alike: int) -> int:
    return comb(max(0, count), alike)


def _patterns(trace: Trace, binders: Sequence[ir.Binder], size: int, env: Env) -> list[tuple[int, ...]]:
    """The orders in which the positions stand, such as (0, 1) for `i < j`. Each must come up in every possible way."""
    found: list[tuple[int, ...]] = [()]
    for binder in binders:
        longer = []
        for positions in found:
            bound = {other.name: at for other, at in zip(binders, positions, strict=False)}
            source = trace.term(binder.source, env | bound)
            if type(source) is not tuple or not set(source) <= set(range(1, size + 1)):
                raise Untraceable
            trace.runtime.meter.spend(4 * len(source))
            longer += [(*positions, at) for at in cast("tuple[int, ...]", source)]
        found = longer
    patterns = Counter(tuple(map(sorted(set(positions)).index, positions)) for positions in found)
    if len(set(found)) < len(found) or any(n != comb(size, max(ranks) + 1) for ranks, n in patterns.items()):
        raise Untraceable
    return list(patterns)


def _rewritten(names: list[str], body: Body) -> tuple[str, Body] | None:
    """The one list that the positions are of, and the body."""
    lists: set[str | None] = set()

    def changed(node: ir.Node) -> ir.Node:
        match node:
            case ir.Apply(operator="lookup", operands=(ir.Var(name=pool), ir.Var(name=at), _)) if at in names:
                lists.add(pool)
                return ir.Var(f"{at} item")
            case ir.Apply(operands=(ir.Var(name=a), ir.Var(name=b))) if {a, b} <= {*names}:
                if node.operator in COMPARISONS:
                    return node
            case ir.Var() | ir.Text() | ir.Query() if not uses(node).isdisjoint(names):
                lists.add(None)
        return rebuilt(node, changed)

    rewritten, pool = cast(Body, tuple(map(changed, body))), next(iter(lists), None)
    is_changed = not definitions(*cast(ir.Block, body)).isdisjoint({pool, *names})
    return (pool, rewritten) if pool and len(lists) == 1 and not is_changed else None
