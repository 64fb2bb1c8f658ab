"""The language's values with unknowns in them, merged by kind where paths join (symbolic unions, as in Rosette).

A value with no unknown in it is always a plain one, as in the engine.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise, zip_longest
from typing import TypeAlias, TypeGuard

from odds.core.operators import descending
from odds.errors import Place
from odds.language.values import Record, Value
from verify.symbolic.prover import Model
from verify.symbolic.terms import (
    Expr,
    Number,
    Truth,
    Unsupported,
    add,
    both,
    either,
    first_of,
    implies,
    indicator,
    same,
    sort_of,
    truth,
    variable,
)

_LONGEST_KNOWN = 10_000
MOST_SLOTS = 8


@dataclass(frozen=True)
class Blank:
    """A blank cell, which is a fault at the place where it was read, but only once it is used."""

    place: Place


@dataclass(eq=False)
class Union:
    """One of several values that no single term can stand for. Wherever it matters, exactly one guard holds."""

    cases: Cases


@dataclass(eq=False)
class Fields:
    parts: dict[str, Symbolic]


@dataclass(eq=False)
class Runs:
    """A list, in run-length form: each item stands some number of times, perhaps none."""

    runs: list[tuple[Number, Symbolic]]
    size: Number


class Slots(Runs):
    """A short list in any state: its `size` is a variable, and there is a run for each place that it may fill."""


@dataclass(eq=False)
class Summary:
    """A list too long to write out. Each call of `member` gives what any item may be, where its guard holds."""

    size: Number
    member: Callable[[], tuple[Truth, Symbolic]]


Symbolic: TypeAlias = "Value | Expr | Blank | Union | Fields | Runs | Summary"
Cases: TypeAlias = "list[tuple[Truth, Symbolic]]"
Env: TypeAlias = "dict[str, Symbolic]"
NOTHING = Union([])
"""What is given by a path that cannot be finished."""
_UNKNOWNS = frozenset([Expr, Blank, Union, Fields, Runs, Slots, Summary])


def is_known(value: Symbolic) -> TypeGuard[Value]:
    return type(value) not in _UNKNOWNS


def known(values: Iterable[Symbolic]) -> tuple[Value, ...] | None:
    """The values, if all of them are known."""
    found = []
    for value in values:
        if not is_known(value):
            return None
        found.append(value)
    return tuple(found)


def cases_of(value: Symbolic) -> Cases:
    return value.cases if isinstance(value, Union) else [(True, value)]


def kind_of(value: Symbolic) -> object:
    """Values of one kind merge into one. A name, a table or a blank is a kind by itself."""
    if isinstance(value, Expr | int | Fraction):
        return bool if sort_of(value) == "bool" else Fraction
    if isinstance(value, Record | Fields):
        return Fields
    return Runs if isinstance(value, tuple | Runs | Summary) else value


def as_number(value: Symbolic) -> Number:
    """An optional input is used only where it is given, and a blank is a fault before it is used."""
    if isinstance(value, Expr | int | Fraction):
        return value
    usable = [known for _, known in cases_of(value) if not (known is None or isinstance(known, Blank))] or [0]
    if len(usable) > 1 or not isinstance(usable[0], Expr | int | Fraction):
        raise Unsupported("arithmetic on something that is not a number")
    return usable[0]


def as_truth(value: Symbolic) -> Truth:
    return truth(as_number(value))


def as_list(value: Symbolic) -> Runs | Summary:
    found = next((item for _, item in cases_of(value) if kind_of(item) is Runs), ())
    if isinstance(found, tuple):
        return Runs([(1, item) for item in found], len(found))
    assert isinstance(found, Runs | Summary)
    return found


def fields_of(value: Symbolic) -> dict[str, Symbolic]:
    if isinstance(value, Record):
        return dict(zip(value.names, value.values, strict=True))
    if isinstance(value, Fields):
        return value.parts
    records = [(guard, fields_of(item)) for guard, item in cases_of(value) if kind_of(item) is Fields]
    names = dict.fromkeys(name for _, parts in records for name in parts)
    return {name: merged([(g, parts[name]) for g, parts in records if name in parts]) for name in names}


def record(parts: dict[str, Symbolic]) -> Symbolic:
    values = known(parts.values())
    return Fields(parts) if values is None else Record(tuple(parts), values)


def listing(runs: Iterable[tuple[Number, Symbolic]], size: Number | None = None) -> Symbolic:
    kept = [(times, item) for times, item in runs if isinstance(times, Expr) or times]
    counts, items = [times for times, _ in kept if isinstance(times, int)], known(item for _, item in kept)
    if items is None or len(counts) < len(kept) or sum(counts) > _LONGEST_KNOWN:
        return Runs(kept, add(*(times for times, _ in kept)) if size is None else size)
    return tuple(item for times, item in zip(counts, items, strict=True) for _ in range(times))


def member(items: Runs | Summary) -> tuple[Truth, Symbolic]:
    """Any item, where the guard holds."""
    if isinstance(items, Summary):
        guard, item = items.member()
        return both(items.size >= 1, guard), item
    index = variable("int")
    cases = [(both(same(index, at), times >= 1), item) for at, (times, item) in enumerate(items.runs)]
    return either(*(guard for guard, _ in cases)), merged(cases)


def merged(cases: Sequence[tuple[Truth, Symbolic]]) -> Symbolic:
    """The value whose guard holds. Wherever it matters, exactly one must."""
    live = [(guard, value) for guard, value in cases if guard is not False]
    if all(value is live[0][1] for _, value in live):
        return live[0][1] if live else NOTHING
    flat = [(both(guard, inner), item) for guard, value in live for inner, item in cases_of(value)]
    whole_records = not any(isinstance(item, Fields) for _, item in flat)  # so that a drawn card stays a card
    kinds: dict[object, Cases] = {}
    for guard, item in flat:
        kinds.setdefault(item if whole_records and isinstance(item, Record) else kind_of(item), []).append(
            (guard, item)
        )
    if len(kinds) == 1:
        return _of_one_kind(flat)
    return Union([(either(*(g for g, _ in group)), _of_one_kind(group)) for group in kinds.values()])


def _of_one_kind(cases: Cases) -> Symbolic:
    alike: dict[Symbolic, list[Truth]] = {}
    for guard, value in cases:
        alike.setdefault(value, []).append(guard)
    if len(alike) == 1:
        return cases[0][1]
    cases, kind = [(either(*guards), value) for value, guards in alike.items()], kind_of(cases[0][1])
    if kind is Fields:
        return record(fields_of(Union(cases)))
    if kind is not Runs:
        return first_of([(guard, as_number(value)) for guard, value in cases])
    guards, lists = [guard for guard, _ in cases], [as_list(value) for _, value in cases]
    size = first_of([(guard, own.size) for guard, own in zip(guards, lists, strict=True)])
    written = [listed for listed in lists if isinstance(listed, Runs)]

    def across(column: Iterable[tuple[Number, Symbolic]]) -> tuple[Number, Symbolic]:
        numbers, items = (list(zip(guards, part, strict=True)) for part in zip(*column, strict=True))
        return first_of(numbers), merged(items)

    def any_member() -> tuple[Truth, Symbolic]:
        guard, item = across(map(member, lists))
        return truth(guard), item

    return (
        listing(map(across, aligned(written)), size)
        if len(written) == len(lists)
        else Summary(size, any_member)
    )


def tally(items: Runs) -> dict[Value, Number] | None:
    """How often each item stands, if they are all known."""
    values = known(item for _, item in items.runs)
    if values is None:
        return None
    counts: dict[Value, list[Number]] = {}
    for (times, _), value in zip(items.runs, values, strict=True):
        counts.setdefault(value, []).append(times)
    return {value: add(*times) for value, times in counts.items()}


def aligned(lists: Sequence[Runs]) -> Iterator[tuple[tuple[Number, Symbolic], ...]]:
    """The runs of some lists, side by side. Decks are lined up card by card, and other lists by position."""
    tallies = [counts for listed in lists if (counts := tally(listed)) is not None]
    varied = len({listed.size for listed in lists}) > 1 or any(
        isinstance(n, Expr) for listed in lists for n, _ in listed.runs
    )
    if varied and len(tallies) == len(lists):
        cards = descending({item: None for tally in tallies for item in tally})
        order: dict[Symbolic, int] = {item: at for at, item in enumerate(cards)}
        if all(order[a] <= order[b] for listed in lists for (_, a), (_, b) in pairwise(listed.runs)):
            return (tuple((tally.get(item, 0), item) for tally in tallies) for item in cards)
    return zip_longest(*(listed.runs for listed in lists), fillvalue=(0, NOTHING))


def spans(items: Runs) -> Iterator[tuple[Number, Number, Symbolic]]:
    """Each run, after how many items come before it, and up to its end."""
    ends = pairwise(accumulate([0, *(times for times, _ in items.runs)], add))
    return ((start, end, item) for (start, end), (_, item) in zip(ends, items.runs, strict=True))


def equal(first: Symbolic, second: Symbolic) -> Truth:
    if first is second or (is_known(first) and is_known(second)):
        return first is second or first == second
    if isinstance(first, Union) or isinstance(second, Union):
        return either(
            *(
                both(g, h, alike)
                for g, a in cases_of(first)
                for h, b in cases_of(second)
                if (alike := equal(a, b)) is not False
            )
        )
    if (kind := kind_of(first)) != kind_of(second):
        return False
    if kind is Fields:
        ours, theirs = fields_of(first), fields_of(second)
        return ours.keys() == theirs.keys() and both(*(equal(ours[name], theirs[name]) for name in ours))
    if kind is not Runs:
        return same(as_number(first), as_number(second))
    left, other = as_list(first), as_list(second)
    if isinstance(left, Summary) or isinstance(other, Summary):
        return both(same(left.size, other.size), variable("bool"))
    pairs = (
        implies(both(a < b, c < d, a < d, c < b), equal(x, y))
        for a, b, x in spans(left)
        for c, d, y in spans(other)
    )
    return both(same(left.size, other.size), *pairs)


def any_like(value: Symbolic) -> Symbolic:
    """Any value of the same shape: with any numbers in it, and any of the same names."""
    cases = cases_of(value)
    if isinstance(value, Expr | int | Fraction):
        return variable(sort_of(value))
    if cases and all(kind_of(item) is Fields for _, item in cases):
        return Fields({name: any_like(part) for name, part in fields_of(value).items()})
    if isinstance(value, Union):
        guards = [variable("bool") for _ in cases]
        exactly_one = same(add(*(indicator(guard) for guard in guards)), 1)
        for guard in guards:
            guard.fact = exactly_one
        return Union(
            [
                (guard, record if isinstance(record, Record) else any_like(record))
                for guard, (_, record) in zip(guards, cases, strict=True)
            ]
        )
    if isinstance(value, Summary):
        sample = value.member()[1]
        return Summary(variable("int", 0), lambda: (True, any_like(sample)))
    if isinstance(value, Slots):
        size = variable("int", 0, len(value.runs))
        return Slots([(indicator(at < size), any_like(x)) for at, (_, x) in enumerate(value.runs)], size)
    if isinstance(value, Runs):
        is_deck = tally(value) is not None
        runs = [
            (variable("int", 0) if isinstance(times, Expr) else times, item if is_deck else any_like(item))
            for times, item in value.runs
        ]
        total = add(*(times for times, _ in runs))
        if not (isinstance(total, Expr) and total.operands):
            return listing(runs, total)
        size = variable("int", total.low)  # named, so that z3 can reason about it without the sum
        size.fact = same(size, total)
        return listing(runs, size)
    return value


def terms_in(value: Symbolic) -> Iterator[Number]:
    if isinstance(value, Summary):
        raise Unsupported("a very long list")
    if isinstance(value, Expr):
        yield value
    elif isinstance(value, Fields):
        yield from (term for part in value.parts.values() for term in terms_in(part))
    elif isinstance(value, Union | Runs):
        pairs = value.cases if isinstance(value, Union) else value.runs
        yield from (term for first, part in pairs for term in (first, *terms_in(part)))


def value_in(model: Model, value: Symbolic) -> Value:
    if isinstance(value, Union):
        return next((value_in(model, item) for guard, item in value.cases if model.holds(guard)), None)
    if isinstance(value, Fields):
        return Record(tuple(value.parts), tuple(value_in(model, part) for part in value.parts.values()))
    if isinstance(value, Runs):
        return tuple(
            value_in(model, item) for times, item in value.runs for _ in range(int(model.value(times)))
        )
    if isinstance(value, Expr):
        return model.value(value)
    return value if is_known(value) else None
