"""Lists, pools and decks. In run-length form, a pool of any size is a count for each face, and stays linear."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from odds.core.operators import descending
from odds.language.values import Value
from verify.symbolic import terms as t
from verify.symbolic.paths import Paths
from verify.symbolic.terms import Number, Truth, both, either, indicator, negated, pick
from verify.symbolic.values import (
    Cases,
    Runs,
    Summary,
    Symbolic,
    as_list,
    as_number,
    cases_of,
    equal,
    is_known,
    kind_of,
    listing,
    member,
    merged,
    spans,
    tally,
)

List = Runs | Summary
_LONGEST_SORT = 24
_MOST_VALUES, _MOST_CARDS = 120, 60


def joined(lists: Sequence[List]) -> Symbolic:
    size = t.add(*(listed.size for listed in lists))
    if len(written := [listed for listed in lists if isinstance(listed, Runs)]) == len(lists):
        return listing((run for runs in written for run in runs.runs), size)

    def any_member() -> tuple[Truth, Symbolic]:
        members = [member(listed) for listed in lists]
        return member(Runs([(indicator(guard), item) for guard, item in members], size))

    return Summary(size, any_member)


def repeated(items: List, times: Number) -> List:
    """With each item, in its place, that many times."""
    if isinstance(items, Summary):
        return Summary(items.size * times, items.member)
    return Runs([(count * times, item) for count, item in items.runs], items.size * times)


def stretch(paths: Paths, low: Number, high: Number) -> Symbolic:
    """The whole numbers from one end to the other."""
    low, high = t.ceil(low), t.floor(high)
    size = t.greater(high - low + 1, 0)
    if (most := paths.most(size)) is not None:
        return listing(((indicator(step < size), low + step) for step in range(most)), size)

    def any_member() -> tuple[Truth, Symbolic]:
        item = t.variable("int", t.bounds(low)[0], t.bounds(high)[1])
        return both(low <= item, item <= high), item

    return Summary(size, any_member)


def slots(paths: Paths, items: List) -> Cases | None:
    """One item at a time, each there if its guard holds; None if they are too many."""
    if isinstance(items, Summary):
        return None
    single = all(t.bounds(times)[1] <= 1 for times, _ in items.runs)
    if single and t.bounds(items.size)[1] >= min(len(items.runs), 4 * paths.unrolling):
        return [(times >= 1, item) for times, item in items.runs]
    most = paths.most(items.size)
    return None if most is None else [(at < items.size, item_at(paths, items, at + 1)) for at in range(most)]


def run_at(items: Runs, position: Number) -> Symbolic:
    return merged([(both(start < position, position <= end), item) for start, end, item in spans(items)])


def item_at(paths: Paths, items: List, position: Number) -> Symbolic:
    if isinstance(items, Runs):
        return run_at(items, position)
    guard, item = member(items)
    paths.insist(guard)
    return item


def total(paths: Paths, items: List) -> Number:
    if isinstance(items, Runs):
        return t.add(*(times * as_number(item) for times, item in items.runs))
    guard, item = member(items)
    number = as_number(item)
    (low, high), result = t.bounds(number), t.variable(t.sort_of(number))
    low = 0 if low < 0 and not paths.prover.possible(paths.here, guard, number < 0) else low
    high = 0 if low < 0 < high and not paths.prover.possible(paths.here, guard, number > 0) else high
    paths.insist(isinstance(low, float) or result >= items.size * low)
    paths.insist(isinstance(high, float) or result <= items.size * high)
    return result


def some(items: List) -> Cases:
    """Items that are there if their guards hold. If any item passes a test, one of these can."""
    if isinstance(items, Runs):
        return [(times >= 1, item) for times, item in items.runs]
    guard, item = member(items)
    return [(both(t.variable("bool"), guard), item)]


def extreme(paths: Paths, items: List, greatest: bool) -> Symbolic:
    if isinstance(items, Summary):
        return item_at(paths, items, 1)
    seen: Truth = False
    best: Number = 0
    for there, item in some(items):
        better = (t.greater if greatest else t.lesser)(best, number := as_number(item))
        seen, best = (
            either(seen, there),
            number if seen is False else pick(there, pick(seen, better, number), best),
        )
    return best


def distinct(items: List) -> Symbolic:
    if isinstance(items, Summary):
        return Summary(_no_more_than(items.size), items.member)
    there = some(items)
    repeats = (
        either(*(both(g, equal(x, item)) for g, x in there[:at])) for at, (_, item) in enumerate(there)
    )
    return listing((indicator(both(g, negated(old))), x) for (g, x), old in zip(there, repeats, strict=True))


def sets(items: List) -> Symbolic:
    if isinstance(items, Summary):
        return Summary(
            _no_more_than(items.size), lambda: (True, t.variable("int", 1, t.bounds(items.size)[1]))
        )
    if (counts := tally(items)) is not None:
        sizes = [(indicator(size >= 1), size) for size in counts.values()]
    else:
        firsts = as_list(distinct(items))
        assert isinstance(firsts, Runs)
        sizes = [(n, t.add(*(pick(equal(x, item), k, 0) for k, x in items.runs))) for n, item in firsts.runs]
    return ranked(as_list(listing(sizes)))


def _no_more_than(size: Number) -> Number:
    fewer = t.variable("int", 0, t.bounds(size)[1])
    fewer.fact = t.implies(size >= 0, both(fewer <= size, t.implies(size >= 1, fewer >= 1)))
    return fewer


def bag(*parts: List) -> Symbolic:
    """Counted even while it is short, so that a pile keeps one shape as cards are put on it."""
    return ranked(as_list(joined(parts)), _MOST_CARDS)


def ranked(items: List, counted: int = 0) -> Symbolic:
    """Highest first: by counting each value, or by a sorting network if that is smaller and they are over `counted`."""
    if isinstance(items, Summary):
        return items
    runs, values = items.runs, [_values(item) for _, item in items.runs]
    sortable = len(runs) <= _LONGEST_SORT and all(
        t.bounds(times)[1] <= 1 and kind_of(item) is Fraction for times, item in runs
    )
    if all(values) and not (sortable and sum(map(len, values)) > max(counted, len(runs) ** 2)):
        counts: dict[Value, list[Number]] = {}
        for (times, _), cases in zip(runs, values, strict=True):
            for guard, value in cases:
                counts.setdefault(value, []).append(pick(guard, times, 0))
        return listing(((t.add(*counts[value]), value) for value in descending(counts)), items.size)
    if not sortable:
        return items if len(runs) == 1 else Summary(items.size, lambda: member(items))
    wires = [(there, as_number(item)) for there, item in some(items)]
    for end in reversed(range(len(wires))):  # absent items sink to the end
        for at in range(end):
            (g, x), (h, y) = wires[at : at + 2]
            wires[at] = either(g, h), pick(g, pick(h, t.greater(x, y), x), y)
            wires[at + 1] = both(g, h), t.lesser(x, y)
    return listing(((indicator(there), item) for there, item in wires), items.size)


def _values(item: Symbolic) -> list[tuple[Truth, Value]]:
    """What it may be, if that is plain to see; or else nothing."""
    if isinstance(item, t.Expr):
        numbers = (False, True) if item.sort == "bool" else t.values_of(item, _MOST_VALUES) or ()
        return [(t.same(item, number), number) for number in numbers]
    cases = [(guard, value) for guard, value in cases_of(item) if is_known(value)]
    return cases if len(cases) == len(cases_of(item)) else []


def best(items: List, count: Number, highest: bool) -> Symbolic:
    size, items = t.lesser(t.greater(count, 0), items.size), as_list(ranked(items))
    if isinstance(items, Summary):
        return Summary(size, items.member)
    first, last = (0, size) if highest else (items.size - size, items.size)
    kept = ((t.lesser(end, last) - t.greater(start, first), item) for start, end, item in spans(items))
    return listing(
        ((t.lesser(t.greater(n, 0), cap), x) for (n, x), (cap, _) in zip(kept, items.runs, strict=True)), size
    )
