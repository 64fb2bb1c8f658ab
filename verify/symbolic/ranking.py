"""Whether there is always a way on: lexicographic ranking functions, which some roll or choice must lower."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce

from verify.symbolic import terms as t
from verify.symbolic.invariants import Cycle
from verify.symbolic.paths import Paths
from verify.symbolic.terms import Expr, Number, Truth, both, either

_FAR = 10**9
_LEAST_STEP = Fraction(1, 10**6)
_DEEPEST = 4


def _distance(test: Number, cycle: Cycle, wanted: bool = True, depth: int = 0) -> Number | None:
    """How far a state is from meeting a test: never negative, and it needs no more than that to be sound."""
    if not isinstance(test, Expr) or cycle.first.keys().isdisjoint(t.subterms(test)):
        return None
    match test.operator, test.operands:
        case "not", (inner,):
            return _distance(inner, cycle, not wanted, depth)
        case "and" | "or", inner if depth < _DEEPEST:
            parts = [far for part in inner if (far := _distance(part, cycle, wanted, depth + 1)) is not None]
            return reduce(t.lesser if (test.operator == "or") == wanted else t.add, parts)
        case "<=", (first, second):
            return t.greater(first - second if wanted else second - first + 1, 0)
        case "==", (first, second) if wanted:
            return t.absolute(first - second)
    return t.pick(test, int(not wanted), int(wanted))


def nearer(cycle: Cycle, goal: Truth) -> Truth:
    """That the round gets nearer to the `goal`, a test of the state `before`."""
    far = _distance(goal, cycle) if t.looseness([goal]) < cycle.since.time else None
    return far is not None and _is_a_step(far - cycle.next(far))


def stalls(paths: Paths, cycle: Cycle, done: Truth, going: Truth, goal: Truth) -> Iterator[Truth]:
    """For each ranking, that the state `before` can make no progress. If for one no state is like that, then
    every state can get to `done`.

    Progress is a round that is `done`, or that keeps `going` and gets nearer to the `goal`, a test of `before`.
    Each later ranking adds moving one variable steadily: first as a tie-break, and then as what counts most.
    """
    # An approximation may differ from state to state, so it could not be ranked by.
    far = _distance(goal, cycle) if t.looseness([goal]) < cycle.since.time else None
    gain = 0 if far is None else far - cycle.next(far)
    nearer = both(going, _is_a_step(gain))
    drifts = []
    for measure in cycle.measures():
        old = t.indicator(measure) if measure.sort == "bool" else measure
        change = cycle.next(old) - old
        drifts += [
            (both(_is_a_step(change * sign), old * sign < _FAR), change * sign >= 0) for sign in (1, -1)
        ]
    rankings = [
        nearer,
        *(either(nearer, both(going, gain >= 0, moved)) for moved, _ in drifts),
        *(either(both(going, moved), both(nearer, not_back)) for moved, not_back in drifts),
    ]
    return (paths.no_roll(cycle.since, either(done, progress), cycle.until) for progress in rankings)


def standstill(paths: Paths, cycle: Cycle, done: Truth, going: Truth) -> Truth:
    """That no round from the state `before` is done, or changes it: so every ranking stalls there."""
    moved = either(*(t.negated(t.same(one, cycle.next(one))) for one in cycle.measures()))
    return paths.no_roll(cycle.since, either(done, both(going, moved)), cycle.until)


def _is_a_step(change: Number) -> Truth:
    """Large enough that no distance has room for endless such steps."""
    return change >= (1 if t.sort_of(change) == "int" else _LEAST_STEP)
