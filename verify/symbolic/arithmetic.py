"""The operators and built-in functions on terms. Each must agree with `odds.exact.operations`."""

from __future__ import annotations

import operator
from fractions import Fraction
from functools import reduce
from typing import Any

import z3

from odds.exact.faults import Unworkable
from odds.language import syntax as s
from verify.symbolic.paths import Paths
from verify.symbolic.terms import (
    Listed,
    Truth,
    Unsupported,
    as_listed,
    as_maybe,
    as_real,
    both,
    either,
    implies,
    is_known,
    is_term,
    negated,
)

_PLAIN = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_HIGHEST_POWER = 12
_LONGEST_SORT = 24


class Arithmetic(Paths):
    def apply(self, node: s.Node, name: str, *values: Any) -> Any:
        if all(map(is_known, values)):
            try:
                return self.engine.operations[name](*values)
            except Unworkable:
                self.fault("out-of-range", node, True)
                return 0
        if name in _PLAIN:
            return _PLAIN[name](*self.terms.alike(*values))
        if name in ("sum", "count", "all", "any", "min", "max", "sorted", "sets", "distinct"):
            return getattr(self, f"_{name}")(node, as_listed(values[0]))
        return self._scalar(node, name, *values)

    def _scalar(self, node: s.Node, name: str, first: Any, *rest: Any) -> Any:
        match name:
            case "==" | "!=":
                same = self.terms.equal(first, rest[0])
                return same if name == "==" else negated(same)
            case "/" | "//" | "mod":
                return self._divided(node, name, first, rest[0])
            case "^":
                return self._power(node, first, rest[0])
            case "not":
                return negated(first)
            case "negative" | "positive":
                return -first if name == "negative" else first
            case "abs":
                return z3.If(first < 0, -first, first)
            case "floor":
                return first if first.is_int() else z3.ToInt(first)
            case "ceil":
                return -self.apply(node, "floor", -first)
            case "round":
                return (
                    first
                    if first.is_int()
                    else self.apply(node, "floor", self.apply(node, "+", first, Fraction(1, 2)))
                )
            case "between":
                return both(self.apply(node, "<=", rest[0], first), self.apply(node, "<=", first, rest[1]))
            case "in":
                items = as_listed(rest[0])
                return self._any(
                    node, Listed(((g, self.terms.equal(first, x)) for g, x in items.items), items.endless)
                )
            case "given":
                return as_maybe(first).given
            case "list":
                return Listed((True, item) for item in (first, *rest))
        assert name == ".."
        return self.stretch(node, first, rest[0])

    def _divided(self, node: s.Node, name: str, top: Any, bottom: Any) -> Any:
        self.fault("out-of-range", node, self.terms.equal(bottom, 0))
        a, b = self.terms.alike(top, bottom)
        if name == "/":
            return as_real(a) / as_real(b)
        # z3 rounds whole numbers towards minus infinity only when the divisor is positive.
        quotient = z3.ToInt(a / b) if a.is_real() else self.terms.pick(bottom > 0, a / b, -a / -b)
        return quotient if name == "//" else self.apply(node, "-", a, self.apply(node, "*", b, quotient))

    def _power(self, node: s.Node, base: Any, exponent: Any) -> Any:
        if is_term(exponent):
            powers = []
            for condition, (value,) in self.cases_of([exponent]):
                with self.under(condition):
                    powers.append((condition, self.apply(node, "^", base, value)))
            return self.terms.first_of(powers) if powers else 0
        if type(exponent) is not int:
            self.fault("out-of-range", node, True)
            return 0
        if abs(exponent) > _HIGHEST_POWER:
            raise Unsupported("a high power")
        raised = reduce(operator.mul, [base] * abs(exponent)) if exponent else 1
        return raised if exponent >= 0 else self.apply(node, "/", 1, raised)

    def stretch(self, node: s.Node, low: Any, high: Any, shorten: bool = False) -> Listed:
        low, high = self.apply(node, "ceil", low), self.apply(node, "floor", high)
        if shorten or self.prover.possible(self.here, low + self.unrolling <= high):
            item = self.anything_like(0)
            self.prover.assume(implies(low <= high, both(low <= item, item <= high)))
            return Listed([(low <= high, item)], endless=True)
        items = [(low + step <= high, low + step) for step in range(self.unrolling)]
        while len(items) > 4 and not self.prover.possible(self.here, items[len(items) // 2][0]):
            del items[len(items) // 2 :]
        return Listed(items)

    def _unknown_total(self, items: Listed) -> Any:
        """The sum of a list of unknown length. Its sign is all that can be said."""
        total = self.anything_like(self.terms.first_of(items.items) if items.items else 0)
        for sign in (1, -1):
            if not self.prover.possible(self.here, either(*(both(g, x * sign < 0) for g, x in items.items))):
                self.prover.assume(total * sign >= 0)
                break
        return total

    def _sum(self, node: s.Node, items: Listed) -> Any:
        if items.endless:
            return self._unknown_total(items)
        return reduce(
            lambda a, b: self.apply(node, "+", a, b), (self.terms.pick(g, x, 0) for g, x in items.items), 0
        )

    def _count(self, node: s.Node, items: Listed) -> Any:
        return self._sum(node, Listed(((guard, 1) for guard, _ in items.items), items.endless))

    def _any(self, node: s.Node, items: Listed) -> Truth:
        return self.anything_like(True) if items.endless else either(*(both(g, x) for g, x in items.items))

    def _all(self, node: s.Node, items: Listed) -> Truth:
        return self.anything_like(True) if items.endless else both(*(implies(g, x) for g, x in items.items))

    def _extreme(self, node: s.Node, items: Listed, sign: str) -> Any:
        self.fault("out-of-range", node, negated(either(*(guard for guard, _ in items.items))))
        if items.endless and items.items:
            return self.anything_like(self.terms.first_of(items.items))
        seen, best = items.items[0] if items.items else (False, 0)
        for guard, item in items.items[1:]:
            better = both(guard, either(negated(seen), self.apply(node, sign, item, best)))
            seen, best = either(seen, guard), self.terms.pick(better, item, best)
        return best

    def _min(self, node: s.Node, items: Listed) -> Any:
        return self._extreme(node, items, "<")

    def _max(self, node: s.Node, items: Listed) -> Any:
        return self._extreme(node, items, ">")

    def _distinct(self, node: s.Node, listed: Listed) -> Listed:
        if listed.endless:
            return listed
        items = listed.items
        repeats = (
            either(*(both(g, self.terms.equal(x, item)) for g, x in items[:i]))
            for i, (_, item) in enumerate(items)
        )
        return Listed(
            (both(guard, negated(repeat)), item) for (guard, item), repeat in zip(items, repeats, strict=True)
        )

    def _sorted(self, node: s.Node, listed: Listed) -> Listed:
        if listed.endless or len(listed.items) > _LONGEST_SORT:
            raise Unsupported("sorting a long list")
        items = list(listed.items)
        for end in reversed(range(len(items))):  # absent items sink to the end
            for i in range(end):
                (g, x), (h, y) = items[i], items[i + 1]
                swap = both(h, either(negated(g), self.apply(node, ">", y, x)))
                items[i : i + 2] = (
                    (either(g, h), self.terms.pick(swap, y, x)),
                    (both(g, h), self.terms.pick(swap, x, y)),
                )
        return Listed(items)

    def _sets(self, node: s.Node, listed: Listed) -> Listed:
        def size(item: Any) -> Any:
            return self._count(node, Listed((both(g, self.terms.equal(x, item)), x) for g, x in listed.items))

        return self._sorted(
            node, Listed(((g, size(x)) for g, x in self._distinct(node, listed).items), listed.endless)
        )
