"""The operators of the core on unknown values. Each must agree with `odds.core.operators`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from odds.core import ir
from odds.core.faults import Fault
from odds.errors import Place
from odds.language import declarations as d
from odds.language.coverage import clashes, joined
from verify.symbolic import lists, multisets
from verify.symbolic import terms as t
from verify.symbolic import values as v
from verify.symbolic.paths import Entry, Paths
from verify.symbolic.terms import Expr, Number, Truth, Unsupported, both, either, negated
from verify.symbolic.values import (
    NOTHING,
    Blank,
    Symbolic,
    as_list,
    as_number,
    as_truth,
    cases_of,
    equal,
    merged,
)

_HIGHEST_POWER = 12
_OF_NUMBERS: dict[str, Callable[..., Number]] = {
    **{"+": t.add, "-": operator.sub, "*": t.multiply, "/": t.divide, "mod": t.modulo, "abs": t.absolute},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "not": negated},
    **{"negative": operator.neg, "positive": t.add, "floor": t.floor, "ceil": t.ceil},
    "//": lambda top, bottom: t.floor(t.divide(top, bottom)),
    "round": lambda number: t.floor(number + Fraction(1, 2)),
    "between": lambda number, low, high: both(low <= number, number <= high),
}
_OF_VALUES: dict[str, Callable[..., Symbolic]] = {
    "==": equal,
    "!=": lambda first, second: negated(equal(first, second)),
    "given": lambda value: negated(equal(value, None)),
    "list": lambda *items: v.listing((1, item) for item in items),
    "record": lambda names, *parts: v.record(dict(zip(names, parts, strict=True))),
    "in": lambda value, items: either(*(both(g, equal(value, x)) for g, x in lists.some(as_list(items)))),
}
_OF_LISTS: dict[str, Callable[..., Symbolic]] = {
    **{"sorted": lists.ranked, "sets": lists.sets, "distinct": lists.distinct},
    **{"without": multisets.without, "unpaired": multisets.unpaired},
    "count": operator.attrgetter("size"),
    "join": lambda *parts: lists.joined(parts),
    "bag": lists.bag,
}


def applied(paths: Paths, name: str, place: Place, *operands: Symbolic) -> Symbolic:
    if name not in ("field", "lookup", "within", "reading") and (plain := v.known(operands)) is not None:
        try:
            return paths.operators.operator(name, place)(*plain)
        except Fault as fault:
            paths.fault(fault.check, place, True)
            return NOTHING
    if name in _OF_NUMBERS:
        if name in ("/", "//", "mod"):
            paths.fault("out-of-range", place, t.same(as_number(operands[1]), 0))
        return _OF_NUMBERS[name](*map(as_number, operands))
    if name in _OF_VALUES:
        return _OF_VALUES[name](*operands)
    if name in _OF_LISTS:
        return _OF_LISTS[name](*map(as_list, operands))
    first, last = operands[0], operands[-1]
    match name, operands:
        case "reading", (str(ruling),):
            return paths.readings[ruling]
        case "..", _:
            return lists.stretch(paths, as_number(first), as_number(last))
        case "any", _:
            return either(*(both(there, as_truth(item)) for there, item in lists.some(as_list(first))))
        case "all", _:
            return both(*(t.implies(there, as_truth(item)) for there, item in lists.some(as_list(first))))
        case "sum", _:
            return lists.total(paths, as_list(first))
        case "min" | "max", _:
            paths.fault("out-of-range", place, as_list(first).size <= 0)
            return lists.extreme(paths, as_list(first), name == "max")
        case "highest" | "lowest", _:
            count = as_number(first)
            paths.fault("out-of-range", place, either(count < 0, negated(t.is_whole(count))))
            return lists.best(as_list(last), t.floor(count), name == "highest")
        case "how many", _:
            count = as_number(first)
            paths.fault("out-of-range", place, either(count < 0, negated(t.is_whole(count))))
            return t.floor(count)
        case "selections", _:
            return multisets.selections(as_number(first) if operands[1:] else None, as_list(last))
        case "replaced", (_, str(part), _):
            return v.record(v.fields_of(first) | {part: last})
        case "replaced", (_, key, _):
            return multisets.replaced(as_list(first), _position(paths, place, as_list(first), key), last)
        case "^", _:
            return paths.by_cases(paths.listed(last), lambda exponent: _power(paths, place, first, exponent))
        case "field", (_, str(column)):
            return _cell(_field(first, column), place)
        case "lookup", (_, key, str() | None as column):
            return paths.by_cases(cases_of(first), lambda holder: _lookup(paths, place, holder, key, column))
        case "filled", _:
            for guard, where in _blanks(first):
                paths.fault("gap", where, guard)
            return merged(
                [(guard, known) for guard, known in cases_of(first) if not isinstance(known, Blank)]
            )
        case "within", (_, ir.Promise() as promise, low, high):
            paths.fault(
                "out-of-range", promise.place, negated(within(first, promise.domain, low, high)), stops=False
            )
            return first
        case "out of range", _:
            paths.fault("out-of-range", place, True)
            return NOTHING
    raise Unsupported(f"`{name}` of something unknown")


def within(value: Symbolic, domain: d.Domain, low: Symbolic, high: Symbolic) -> Truth:
    if domain.options:
        return domain.kind == "truth" or either(*(equal(value, option) for option in domain.options))
    return both(
        low is None or as_number(low) <= as_number(value), high is None or as_number(value) <= as_number(high)
    )


def _power(paths: Paths, place: Place, base: Symbolic, exponent: Symbolic) -> Symbolic:
    if v.is_known(base) or type(exponent) is not int:
        return applied(paths, "^", place, base if v.is_known(base) else 1, exponent)
    if abs(exponent) > _HIGHEST_POWER:
        raise Unsupported("a high power")
    raised = reduce(t.multiply, [1, *[as_number(base)] * abs(exponent)])
    return raised if exponent >= 0 else applied(paths, "/", place, 1, raised)


def _field(record: Symbolic, name: str) -> Symbolic:
    return merged([(guard, v.fields_of(item).get(name, NOTHING)) for guard, item in cases_of(record)])


def _cell(value: Symbolic, place: Place) -> Symbolic:
    cases = cases_of(value)
    blank = any(item is None for _, item in cases)
    return (
        merged([(guard, Blank(place) if item is None else item) for guard, item in cases]) if blank else value
    )


def _blanks(value: Symbolic) -> Iterator[tuple[Truth, Place]]:
    if isinstance(value, Blank):
        yield True, value.place
    elif isinstance(value, v.Fields):
        yield from (blank for part in value.parts.values() for blank in _blanks(part))
    elif isinstance(value, v.Union | v.Runs | v.Summary):
        parts = value.cases if isinstance(value, v.Union) else lists.some(value)
        yield from ((both(guard, inner), place) for guard, part in parts for inner, place in _blanks(part))


def _position(paths: Paths, place: Place, items: lists.List, key: Symbolic) -> Number:
    at = as_number(key)
    paths.fault("out-of-range", place, negated(both(t.is_whole(at), at >= 1, at <= items.size)))
    return at


def _lookup(paths: Paths, place: Place, holder: Symbolic, key: Symbolic, column: str | None) -> Symbolic:
    if not isinstance(holder, d.Table):
        return lists.item_at(paths, items := as_list(holder), _position(paths, place, items, key))
    if (holder, key, column) not in paths.entries:
        paths.entries[holder, key, column] = _entry(paths, holder, key, column)
    rows, clash, entry = paths.entries[holder, key, column]
    if any(row.stretches for row, _ in rows):
        dice = {die.variable for die in paths.dice}
        if dice and not dice.isdisjoint(t.subterms(as_number(key))):
            paths.reach(holder)
        for row, covers in rows:
            paths.reach(row, covers)
    paths.fault("gap", place, _uncovered(rows, key))
    paths.fault("overlap", place, clash)
    return _cell(entry, place)


def _uncovered(rows: list[tuple[d.Row, Truth]], key: Symbolic) -> Truth:
    if isinstance(key, v.Union) and not any(row.stretches for row, _ in rows):
        names = {row.key for row, _ in rows}
        return either(*(guard for guard, item in key.cases if isinstance(item, Expr) or item not in names))
    if rows and all(row.stretches for row, _ in rows) and t.is_whole(as_number(key)) is True:
        # The solver gets one stretch for each run of rows, and so only one for a table with no gap.
        return negated(_covers(replace(rows[0][0], stretches=joined([row for row, _ in rows])), key))
    return negated(either(*(covers for _, covers in rows)))


def _entry(paths: Paths, table: d.Table, key: Symbolic, column: str | None) -> Entry:
    paths.meter.spend(40 * len(near := table.rows_near(key)))
    rows: list[tuple[d.Row, Truth]] = [
        (row, covers) for row in near if (covers := _covers(row, key)) is not False
    ]
    covering = dict(rows)
    clash = either(*(both(covering[earlier], covering[later]) for earlier, later in clashes(list(covering))))
    entries = []
    for row, covers in rows:
        cells = v.fields_of(paths.program.row(table, row, row.key))
        cells[table.names[0]] = as_number(key) if row.stretches else row.key
        entries.append((covers, cells[column] if column else v.record(cells)))
    return rows, clash, merged(entries)


def _covers(row: d.Row, key: Symbolic) -> Truth:
    if not row.stretches:
        return equal(key, row.key)
    return either(
        *(
            both(guard, low is None or low <= number, high is None or number <= high)
            for guard, number in cases_of(key)
            if isinstance(number, Expr | int | Fraction)
            for low, high in row.stretches
        )
    )
