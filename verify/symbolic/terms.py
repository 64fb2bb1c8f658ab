"""Values that may depend on inputs and rolls, and the logic that joins them.

What is known stays a plain value, as in the engine; only the rest becomes a z3 term.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import z3

from odds.language.declarations import Table
from odds.language.values import Record, whole

Truth = Any
"""A bool, or a z3 Boolean."""


class Unsupported(Exception):
    """The translation has no form for this, so the engine must try every case instead."""


class Listed:
    """A list whose items are each there only if their guard holds.

    An `endless` one stands for a list of unknown length: its one item is any of them.
    """

    def __init__(self, items: Iterable[tuple[Truth, Any]], endless: bool = False) -> None:
        self.items = [(guard, item) for guard, item in items if guard is not False]
        self.endless = endless


class OneOf:
    """One of several tables."""

    def __init__(self, tables: list[tuple[Truth, Table]]) -> None:
        self.tables = tables


class Maybe(NamedTuple):
    """An optional input, or a cell that may be blank."""

    given: Truth
    value: Any


def is_term(value: Any) -> bool:
    return isinstance(value, z3.ExprRef)


def is_known(value: Any) -> bool:
    if isinstance(value, Record):
        return all(map(is_known, value.values))
    return not isinstance(value, z3.ExprRef | Listed | OneOf | Maybe)


def as_listed(value: Any) -> Listed:
    return value if isinstance(value, Listed) else Listed((True, item) for item in value)


def fixed_items(value: Any) -> list[Any] | None:
    """The items of a list whose length is known."""
    if not isinstance(value, Listed | tuple) or isinstance(value, Maybe):
        return None
    listed = as_listed(value)
    known = not listed.endless and all(guard is True for guard, _ in listed.items)
    return [item for _, item in listed.items] if known else None


def as_maybe(value: Any) -> Maybe:
    return value if isinstance(value, Maybe) else Maybe(value is not None, value)


def as_tables(value: Any) -> list[tuple[Truth, Table]]:
    return value.tables if isinstance(value, OneOf) else [(True, value)]


def negated(truth: Truth) -> Truth:
    return z3.Not(truth) if is_term(truth) else not truth


def both(*truths: Truth) -> Truth:
    if any(truth is False for truth in truths):
        return False
    open_ = [truth for truth in truths if truth is not True]
    return z3.And(open_) if len(open_) > 1 else open_[0] if open_ else True


def either(*truths: Truth) -> Truth:
    if any(truth is True for truth in truths):
        return True
    open_ = [truth for truth in truths if truth is not False]
    return z3.Or(open_) if len(open_) > 1 else open_[0] if open_ else False


def implies(premise: Truth, conclusion: Truth) -> Truth:
    return either(negated(premise), conclusion)


class Terms:
    """Makes terms in a context of its own, so that no earlier query can colour a witness."""

    def __init__(self) -> None:
        self.context = z3.Context()
        self._codes: dict[str, int] = {}
        self._made = 0

    def fresh(self, sort: str) -> Any:
        self._made += 1
        return {"int": z3.Int, "real": z3.Real, "bool": z3.Bool}[sort](f"v{self._made}", self.context)

    def fresh_like(self, value: Any, real: bool = False) -> Any:
        """Any value of the same shape."""
        if isinstance(value, Record):
            return Record(value.names, tuple(self.fresh_like(part, real) for part in value.values))
        if isinstance(value, Maybe):
            return Maybe(self.fresh("bool"), self.fresh_like(value.value, real))
        if (items := fixed_items(value)) is not None:
            return Listed((True, self.fresh_like(item, real)) for item in items)
        if value is None or isinstance(value, Listed | tuple | OneOf | Table):
            raise Unsupported("a list or table that changes in a loop")
        term = self.lift(value)
        return self.fresh("bool" if z3.is_bool(term) else "real" if real or term.is_real() else "int")

    def lift(self, value: Any) -> Any:
        if is_term(value):
            return value
        if isinstance(value, bool):
            return z3.BoolVal(value, self.context)
        if isinstance(value, str):
            value = self._codes.setdefault(value, len(self._codes))
        if not isinstance(value, int | Fraction) or max(abs(value.numerator), value.denominator) > 10**1000:
            raise Unsupported("a value with no form in z3")
        return (z3.IntVal if isinstance(value, int) else z3.RealVal)(str(value), self.context)

    def alike(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Two terms of one sort."""
        first, second = self.lift(first), self.lift(second)
        if z3.is_bool(first) or first.is_int() == second.is_int():
            return first, second
        return as_real(first), as_real(second)

    def pick(self, test: Truth, then: Any, otherwise: Any) -> Any:
        if not is_term(test):
            return then if test else otherwise
        if then is otherwise:
            return then
        if isinstance(then, Maybe) or isinstance(otherwise, Maybe) or then is None or otherwise is None:
            a, b = as_maybe(then), as_maybe(otherwise)
            value = (
                b.value
                if a.value is None
                else a.value
                if b.value is None
                else self.pick(test, a.value, b.value)
            )
            return Maybe(self.pick(test, a.given, b.given), value)
        if isinstance(then, Record):
            parts = zip(then.values, otherwise.values, strict=True)
            return Record(then.names, tuple(self.pick(test, a, b) for a, b in parts))
        if isinstance(then, Table | OneOf):
            return OneOf(_guarded(test, as_tables(then), as_tables(otherwise)))
        if isinstance(then, Listed | tuple):
            ours, theirs = fixed_items(then), fixed_items(otherwise)
            if ours and theirs and len(ours) == len(theirs):
                return Listed((True, self.pick(test, a, b)) for a, b in zip(ours, theirs, strict=True))
            one, other = as_listed(then), as_listed(otherwise)
            return Listed(_guarded(test, one.items, other.items), one.endless or other.endless)
        if not is_term(then) and not is_term(otherwise) and then == otherwise:
            return then
        if isinstance(then, bool):
            return either(test, otherwise) if then else both(negated(test), otherwise)
        if isinstance(otherwise, bool):
            return implies(test, then) if otherwise else both(test, then)
        if not all(isinstance(v, z3.ExprRef | int | Fraction | str) for v in (then, otherwise)):
            raise Unsupported("a process that is started one way or another")
        return z3.If(test, *self.alike(then, otherwise))

    def first_of(self, options: list[tuple[Truth, Any]]) -> Any:
        """The value of the first option whose guard holds; of the last, if none does."""
        *earlier, (_, value) = options
        for guard, option in reversed(earlier):
            value = self.pick(guard, option, value)
        return value

    def equal(self, first: Any, second: Any) -> Truth:
        if is_known(first) and is_known(second):
            return bool(first == second)
        if isinstance(first, Maybe) or isinstance(second, Maybe):
            a, b = as_maybe(first), as_maybe(second)
            same = a.value is None or b.value is None or self.equal(a.value, b.value)
            return both(self.equal(a.given, b.given), implies(a.given, same))
        if isinstance(first, Record):
            return both(*map(self.equal, first.values, second.values))
        if isinstance(first, Table | OneOf):
            return either(*(both(g, h) for g, a in as_tables(first) for h, b in as_tables(second) if a is b))
        if isinstance(first, Listed | tuple):
            return self._equal_lists(as_listed(first), as_listed(second))
        first, second = self.alike(first, second)
        return first == second

    def _equal_lists(self, first: Listed, second: Listed) -> Truth:
        ours, theirs = self.positions(first), self.positions(second)
        pairs = (
            implies(both(guard, other_guard, self.equal(at, other_at)), self.equal(item, other))
            for (guard, item), at in zip(first.items, ours[1:], strict=True)
            for (other_guard, other), other_at in zip(second.items, theirs[1:], strict=True)
        )
        return both(self.equal(ours[-1], theirs[-1]), *pairs)

    def positions(self, listed: Listed) -> list[Any]:
        """How many items there are before the list, and then up to and including each one."""
        if listed.endless:
            raise Unsupported("a position in a very long list")
        counts = [0]
        for guard, _ in listed.items:
            counts.append(counts[-1] + self.pick(guard, 1, 0))
        return counts

    def among(self, term: Any, values: Iterable[Any]) -> Truth:
        """That a value is one of some known ones. Runs of whole numbers become ranges."""
        runs: list[list[Any]] = []
        for value in values:
            if runs and type(value) is type(runs[-1][1]) is int and runs[-1][1] == value - 1:
                runs[-1][1] = value
            else:
                runs.append([value, value])
        if len(runs) > 2000:
            raise Unsupported("a roll with very many scattered values")
        whole_ = z3.IsInt(term) if is_term(term) and z3.is_real(term) else type(term) is not Fraction
        return either(
            *(self.equal(term, a) if a == b else both(a <= term, term <= b, whole_) for a, b in runs)
        )


def as_real(term: Any) -> Any:
    return z3.ToReal(term) if term.is_int() else term


def plain(constant: Any) -> Any:
    """A value from a z3 model."""
    if z3.is_bool(constant):
        return z3.is_true(constant)
    if z3.is_algebraic_value(constant):
        constant = constant.approx(6)
    return constant.as_long() if constant.is_int() else whole(constant.as_fraction())


def _guarded(test: Truth, then: list[tuple[Truth, Any]], otherwise: list[tuple[Truth, Any]]) -> list[Any]:
    return [(both(test, g), x) for g, x in then] + [(both(negated(test), g), x) for g, x in otherwise]
