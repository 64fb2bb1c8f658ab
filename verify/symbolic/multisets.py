"""Lists with items taken out, paired off, selected or replaced. Each must agree with `odds.core.operators`."""

from __future__ import annotations

from odds.core.operators import descending
from verify.symbolic import lists
from verify.symbolic import terms as t
from verify.symbolic.lists import List
from verify.symbolic.terms import Number, Truth, both, indicator, pick
from verify.symbolic.values import (
    MOST_SLOTS,
    Runs,
    Summary,
    Symbolic,
    as_list,
    equal,
    listing,
    member,
    merged,
    spans,
    tally,
)


def without(items: List, others: List) -> Symbolic:
    if isinstance(items, Summary) or isinstance(others, Summary):
        return _less_some(items, others.size)
    left: list[tuple[Number, Symbolic]] = []
    for at, (times, item) in enumerate(items.runs):
        earlier, taken = _copies(items.runs[:at], item), _copies(others.runs, item)
        left.append((t.greater(times - t.greater(taken - earlier, 0), 0), item))
    size = None
    if len(others.runs) == 1 and t.same(others.size, 1) is True:
        size = items.size - indicator(_copies(items.runs, others.runs[0][1]) >= 1)  # far easier than the sum
    return lists.ranked(as_list(listing(left, size)))


def _copies(runs: list[tuple[Number, Symbolic]], wanted: Symbolic) -> Number:
    return t.add(*(pick(equal(item, wanted), times, 0) for times, item in runs))


def _clamped(count: Number, most: Number) -> Number:
    return t.lesser(t.greater(count, 0), most)


def unpaired(items: List, others: List) -> Symbolic:
    ours, theirs = (
        tally(side) if isinstance(side := as_list(lists.ranked(some)), Runs) else None
        for some in (items, others)
    )
    if ours is None or theirs is None:
        return _less_some(items, others.size)
    waiting: Number = 0
    left: list[tuple[Number, Symbolic]] = []
    for face in descending(ours | theirs):
        times, waiting = ours.get(face, 0), waiting + theirs.get(face, 0)
        left.append((_clamped(times - waiting, times), face))
        waiting = t.greater(waiting - times, 0)
    return listing(left)


def _less_some(items: List, most: Number) -> Summary:
    """The list less any of its items, up to so many."""
    size = t.variable("int", 0, t.bounds(items.size)[1])
    size.fact = t.implies(
        both(items.size >= 0, most >= 0), both(size <= items.size, size >= items.size - most)
    )
    return Summary(size, lambda: member(items))


def selections(count: Number | None, items: List) -> Symbolic:
    """They are too many to write out, so any one of them stands for all."""

    def any_member() -> tuple[Truth, Symbolic]:
        if isinstance(items, Summary):
            chosen: List = _less_some(items, items.size)
            fits: Truth = True
        else:
            runs = [(t.variable("int", 0, t.bounds(times)[1]), item) for times, item in items.runs]
            fits = both(*(some <= times for (some, _), (times, _) in zip(runs, items.runs, strict=True)))
            chosen = Runs([*runs], t.add(*(some for some, _ in runs)) if count is None else count)
            fits = both(fits, t.same(t.add(*(some for some, _ in runs)), chosen.size))
        return both(fits, count is None or t.same(chosen.size, count)), lists.ranked(chosen)

    return Summary(pick(count is None or count <= items.size, t.variable("int", 1), 0), any_member)


def replaced(items: List, position: Number, value: Symbolic) -> Symbolic:
    if isinstance(items, Summary):
        both_kinds = as_list(lists.joined([items, Runs([(1, value)], 1)]))
        return Summary(items.size, lambda: member(both_kinds))
    if (most := t.bounds(items.size)[1]) <= MOST_SLOTS and any(t.bounds(n)[1] > 1 for n, _ in items.runs):
        # Written out, since each change would otherwise split every run in three.
        places = [(indicator(at < items.size), lists.run_at(items, at + 1)) for at in range(int(most))]
        items = Runs([*places], items.size)
    runs: list[tuple[Number, Symbolic]] = []
    for (times, _), (start, end, item) in zip(items.runs, spans(items), strict=True):
        is_here = both(start < position, position <= end)
        if t.bounds(times)[1] <= 1:
            runs.append((times, merged([(is_here, value), (t.negated(is_here), item)])))
        else:
            before, after = _clamped(position - 1 - start, times), _clamped(end - position, times)
            runs += [(before, item), (indicator(is_here), value), (after, item)]
    return listing(runs, items.size)
