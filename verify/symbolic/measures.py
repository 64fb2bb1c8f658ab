"""The numbers of a state that a ranking function may be made of. Any would be sound; these tend to work."""

from __future__ import annotations

from functools import reduce
from itertools import islice, permutations, product

from verify.symbolic import terms as t
from verify.symbolic.invariants import Cycle
from verify.symbolic.terms import Expr, Number, Truth

_DEEPEST, _MOST_WAYS, _MOST_PAIRS = 4, 8, 30


def distances(goal: Truth, cycle: Cycle) -> list[Number]:
    """How far a state is from meeting a test: in the nearest way, and then in each way, such as each side winning."""
    # An approximation may differ from state to state, so it could not be ranked by.
    if t.looseness([goal]) >= cycle.since.time or not (whole := _ways(goal, cycle, True, False, 0)):
        return []
    ways = _ways(goal, cycle, True, True, 0)
    return [reduce(t.lesser, whole), *(ways if len(ways) > 1 else ())]


def _ways(test: Number, cycle: Cycle, wanted: bool, splits: bool, depth: int) -> list[Number]:
    """With `splits`, each side of a `max`, `abs` or the like is a way of its own."""
    if not isinstance(test, Expr) or cycle.first.keys().isdisjoint(t.subterms(test)):
        return []
    match test.operator, test.operands:
        case "not", (inner,):
            return _ways(inner, cycle, not wanted, splits, depth)
        case "and" | "or", inner if depth < _DEEPEST:
            parts = [ways for part in inner if (ways := _ways(part, cycle, wanted, splits, depth + 1))]
            parts = parts if splits else [[reduce(t.lesser, ways)] for ways in parts]
            if (test.operator == "or") == wanted:
                return [way for ways in parts for way in ways][: _MOST_WAYS if splits else None]
            return [t.add(*ways) for ways in islice(product(*parts), _MOST_WAYS)]
        case "<=" | "==", sides if wanted or test.operator == "<=":
            pairs = product(*(_branches(side) if splits else [side] for side in sides))
            gaps = [first - second for first, second in islice(pairs, _MOST_WAYS)]
            if test.operator == "==":
                return list(map(t.absolute, gaps))
            return [t.greater(gap if wanted else 1 - gap, 0) for gap in gaps]
    return [t.pick(test, int(not wanted), int(wanted))]


def _branches(term: Number) -> list[Number]:
    parts = t.subterms(term, within=["if"])
    return [part for part in parts if part.operator != "if" and part.sort != "bool"] or [term]


def drifts(cycle: Cycle) -> list[Number]:
    """Each quantity and truth of the state, falling and rising."""
    truths = [t.indicator(measure) for measure in cycle.measures() if measure.sort == "bool"]
    return [number * sign for number in (*cycle.quantities(), *truths) for sign in (1, -1)]


def leads(cycle: Cycle) -> list[Number]:
    return [first - second for first, second in islice(permutations(cycle.quantities(), 2), _MOST_PAIRS)]
