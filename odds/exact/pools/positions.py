"""Going through every pair of positions in a pool, or every three, is going through the faces that they could show.

This holds where a position is used only to read the pool, and to compare it with another. Two positions `i < j` show a
higher and a lower face in as many ways as the product of their counts, and the same face in "count choose 2" ways.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement, groupby
from math import comb
from typing import TYPE_CHECKING, TypeVar, cast

from odds.core import ir
from odds.core.analysis import definitions, rebuilt, uses
from odds.exact.pools.dataflow import COMPARISONS, COUNT, Sym, Untraceable
from odds.exact.pools.multisets import Bag

if TYPE_CHECKING:
    from odds.exact.pools.tracing import Env, Trace

Body = TypeVar("Body", bound=tuple[ir.Node, ...])
_MOST_CASES = 5000


def by_faces(
    trace: Trace, loop: ir.Node, binders: Sequence[ir.Binder], body: Body, env: Env
) -> tuple[Body, list[tuple[Env, Sym]]]:
    """The body with each read of the pool as a variable; and what to bind for each case, with how often it comes."""
    names = [binder.name for binder in binders]
    rewritten = (
        trace.runtime.compiled((by_faces, loop), lambda: _rewritten(names, body)) if names[1:] else None
    )
    bag = env.get(rewritten[0]) if rewritten else None
    if not (rewritten and isinstance(bag, Bag) and bag.is_ranked and type(bag.size) is int):
        raise Untraceable
    entries, cases = bag.read(), list[tuple["Env", Sym]]()
    if len(entries) ** len(names) > _MOST_CASES:
        raise Untraceable
    for pattern in _patterns(trace, binders, bag.size, env):
        for faces in combinations_with_replacement(range(len(entries)), max(pattern) + 1):
            times: Sym = 1
            for at, run in groupby(faces):
                count, alike = entries[at][1], len(list(run))
                times = trace.times(times, trace.call(_choose, (count, alike), COUNT) if alike > 1 else count)
            items = {
                f"{name} item": entries[faces[rank]][0] for name, rank in zip(names, pattern, strict=True)
            }
            cases.append((items | dict(zip(names, pattern, strict=True)), times))
    return rewritten[1], cases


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
