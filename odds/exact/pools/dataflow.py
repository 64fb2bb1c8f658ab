"""A dataflow graph over unknown counts of faces, kept small by constant folding and common subexpressions.

Sums, and folds such as `and` and `max`, are flattened, so that their operands can be taken in any order.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from typing import TypeAlias, cast

from odds.core.operators import Function
from odds.language.builtins import COMPARISONS
from odds.language.values import Rational, Value, whole

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_AGAINST_NONE = {(">", 0): True, (">=", 1): True, ("!=", 0): True}
_AGAINST_NONE |= {("<=", 0): False, ("<", 1): False, ("==", 0): False}
TRUTH, COUNT, WHOLE, NUMBER, OTHER = range(5)
"""What is known of a node's value. A count is never negative. Each kind is also the next."""
_KINDS = {bool: TRUTH, Fraction: NUMBER, float: WHOLE}


class Untraceable(Exception):
    """The graph has no form for this."""


@dataclass(eq=False, slots=True)
class Node:
    """`op` is input, sum, compare, not, pick, call, assume, excess, or a fold: and, or, max, min, merge."""

    op: str
    operands: tuple[Sym, ...]
    detail: object
    kind: int
    probed: bool = False
    """Whether it depends on a stand-in for a variable of a loop."""

    name = "a count"

    @property
    def factors(self) -> tuple[Rational, ...]:
        """What each operand is multiplied by. The `detail` of a sum is its constant, and then these."""
        return (
            cast("tuple[Rational, ...]", self.detail)[1:] if self.op == "sum" else (1,) * len(self.operands)
        )


Sym: TypeAlias = "Node | Value"
Alternatives = list[tuple[Sym, Sym]]
"""Truths of which no two hold together, each with a value."""
Linear = tuple[Rational, dict[Node, Rational]]


def kind_of(value: Sym) -> int:
    if isinstance(value, Node):
        return value.kind
    if type(value) is int:
        return COUNT if value >= 0 else WHOLE
    return _KINDS.get(type(value), OTHER)


class Dataflow:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        """Each after its operands."""
        self._known: dict[object, Node] = {}
        self._present: dict[Node, Sym] = {}
        self.as_number: dict[Node, Callable[[], Sym]] = {}
        """For some truths, a sum that is 1 where they hold and 0 elsewhere."""
        self.alternatives: dict[Node, Alternatives] = {}
        """For a node that merges the values of several paths, those paths."""

    def merged(self, value: Sym, paths: Alternatives) -> None:
        if isinstance(value, Node) and all(other is not value for _, other in paths):
            self.alternatives.setdefault(value, paths)

    def node(self, op: str, operands: tuple[Sym, ...], detail: object, kind: int) -> Node:
        key = op, detail, operands, tuple(map(type, operands))
        if (node := self._known.get(key)) is None:
            probed = any(operand.probed for operand in operands if type(operand) is Node)
            self.nodes.append(node := Node(op, operands, detail, kind, probed))
            self._known[key] = node
        return node

    def input(self, kind: int, probed: bool = False) -> Node:
        self.nodes.append(Node("input", (), None, kind, probed))
        return self.nodes[-1]

    def call(self, function: Function, operands: Iterable[Sym], kind: int = OTHER, guard: Sym = True) -> Node:
        """Where the guard fails it is not called, and gives 0."""
        return self.node("call", (guard, *operands), function, kind)

    # Numbers

    def linear(self, value: Sym) -> Linear:
        if type(value) is Node and value in self.as_number:
            number = self.as_number.pop(value)()  # the sum may have the truth itself as a term
            self.as_number[value], value = lambda: number, number
        if not isinstance(value, Node):
            if not isinstance(value, int | Fraction):
                raise Untraceable
            return +value, {}
        if value.op != "sum":
            return 0, {value: 1}
        constant, *factors = value.detail  # type: ignore[misc]
        return constant, dict(zip(value.operands, factors, strict=True))  # type: ignore[arg-type,has-type]

    def sum(self, parts: Iterable[tuple[Rational, Sym]]) -> Sym:
        constant: Rational = 0
        terms: dict[Node, Rational] = {}
        for factor, part in parts:
            own, its_terms = self.linear(part)
            constant += factor * own
            for term, times in its_terms.items():
                terms[term] = terms.get(term, 0) + factor * times
        return self._sum(constant, terms)

    def _sum(self, constant: Rational, terms: dict[Node, Rational]) -> Sym:
        if 0 in terms.values():
            terms = {term: times for term, times in terms.items() if times}
        factors = (constant, *terms.values())
        if Fraction in map(type, factors):
            factors = tuple(map(whole, factors))
        if not terms:
            return factors[0]
        kind = max([term.kind for term in terms])
        if factors == (0, 1) and kind != TRUTH:
            return next(iter(terms))
        own = NUMBER if Fraction in map(type, factors) else WHOLE if min(factors) < 0 else COUNT
        return self.node("sum", tuple(terms), factors, min(max(kind, own), NUMBER))

    def total(self, parts: Iterable[Sym]) -> Sym:
        return self.sum((1, part) for part in parts)

    def plus(self, a: Sym, b: Sym) -> Sym:
        return self.sum([(1, a), (1, b)])

    def minus(self, a: Sym, b: Sym) -> Sym:
        return self.sum([(1, a), (-1, b)])

    def times(self, a: Sym, b: Sym) -> Sym:
        for operand, other in ((a, b), (b, a)):
            if not isinstance(operand, Node):
                if type(operand) in (int, bool) and operand == 1 and kind_of(other) != TRUTH:
                    return other
                return self.sum([(self.linear(operand)[0], other)]) if operand else 0
        for operand, other in ((a, b), (b, a)):
            if kind_of(operand) == TRUTH:
                return self.both(operand, other) if kind_of(other) == TRUTH else self.pick(operand, other, 0)
        return self.call(_product, (a, b), min(NUMBER, max(kind_of(a), kind_of(b))))

    def factored(self, value: Sym) -> Sym:
        """`a * c + b * c` as `(a + b) * c`, which remembers one sum in place of `a` and `b`."""
        if not (isinstance(value, Node) and value.op == "sum"):
            return value
        constant, terms = self.linear(value)
        shared: dict[Sym, list[tuple[Rational, Sym]]] = {}
        for term, factor in terms.items():
            _, first, second = term.operands if term.detail is _product else (True, term, 1)
            shared.setdefault(second, []).append((factor, first))
        if len(shared) == 1 and 1 in shared:
            return value
        return self.total([constant, *(self.times(self.sum(parts), by) for by, parts in shared.items())])

    def compare(self, sign: str, a: Sym, b: Sym) -> Sym:
        if type(b) is int and kind_of(a) <= COUNT and (sign, b) in _AGAINST_NONE:
            return self.present(a) if _AGAINST_NONE[sign, b] else self.negated(self.present(a))
        constant, terms = self.linear(self.minus(a, b) if isinstance(b, Node) else a)
        bound = -constant if isinstance(b, Node) else self.linear(b)[0] - constant
        if not terms:
            return bool(COMPARISONS[sign](0, bound))
        if max(terms.values()) < 0:
            terms, sign, bound = {term: -k for term, k in terms.items()}, MIRRORED[sign], -bound
        if kind_of(value := self._sum(0, terms)) <= COUNT:
            if bound < 0 or (bound == 0 and sign in (">=", "<")):
                return bool(COMPARISONS[sign](0, bound))
            if (sign, bound) in _AGAINST_NONE:
                return self.compare(sign, value, int(bound))
        return self.node("compare", (value,), (sign, bound), TRUTH)

    def floored(self, value: Sym) -> Sym:
        """The value, or 0 if that is more. What is taken from a `max` is taken from each operand, to keep one fold."""
        if kind_of(value) <= COUNT or kind_of(self.minus(0, value)) <= COUNT:
            return value if kind_of(value) <= COUNT else 0
        folds = {k: term for term, k in self.linear(value)[1].items() if term.op == "max"}
        more, less = folds.get(1), folds.get(-1, 0)
        if more is None or kind_of(taken := self.sum([(1, more), (-1, less), (-1, value)])) > COUNT:
            return self.extreme("max", [0, value])
        least = less.operands if isinstance(less, Node) else (0,)
        reduced = (self.minus(operand, taken) for operand in more.operands if operand not in least)
        return self.minus(self.extreme("max", [*least, *reduced]), less)

    def flatten(self) -> None:
        """After a node has been turned into a sum, the sums that it is a term of take its terms instead."""
        for node in self.nodes:
            if node.op == "sum" and any(cast(Node, term).op == "sum" for term in node.operands):
                constant, terms = self.linear(node)
                constant, terms = self.linear(
                    self.sum([(1, constant), *((k, term) for term, k in terms.items())])
                )
                node.operands, node.detail = tuple(terms), (constant, *terms.values())

    def present(self, count: Sym) -> Sym:
        """Whether it is above 0. To know that of each part of a sum is to remember less than the sum."""
        if not isinstance(count, Node):
            return bool(count)
        if count.kind != TRUTH and count not in self._present:
            self._present[count] = self._above_none(count)
        return self._present.get(count, count)

    def _above_none(self, count: Node) -> Sym:
        if count.kind == COUNT and count.op == "sum":
            constant, terms = self.linear(count)
            dealt: dict[Node, Rational] = {term: 1 for term in terms if term.op == "input"}
            if constant or len(dealt) < len(terms):
                others = (term for term in terms if term not in dealt)
                return self.either(constant, *map(self.present, (self._sum(0, dealt), *others)))
        if count.kind == COUNT and count.op == "pick":
            return self.pick(count.operands[0], *map(self.present, count.operands[1:]))
        if count.kind == COUNT and count.detail is _product:
            return self.both(*map(self.present, count.operands[1:]))
        return self.node("compare", (count,), (">", 0), TRUTH)

    def extreme(self, name: str, values: Iterable[Sym]) -> Sym:
        nodes, constants = self._flattened(name, values)
        if any(kind_of(constant) == OTHER for constant in constants):
            raise Untraceable
        operands = (*nodes, *([(max if name == "max" else min)(constants)] if constants else []))  # type: ignore[type-var]
        kinds = set(map(kind_of, operands))
        kind = COUNT if name == "max" and kinds == {COUNT, WHOLE} else min(NUMBER, max(kinds))
        return operands[0] if len(operands) == 1 else self.node(name, operands, None, kind)

    @staticmethod
    def _flattened(op: str, values: Iterable[Sym]) -> tuple[dict[Node, None], list[Value]]:
        flat = [
            operand
            for v in values
            for operand in (v.operands if isinstance(v, Node) and v.op == op else (v,))
        ]
        nodes = dict.fromkeys(node for node in flat if isinstance(node, Node))
        return nodes, [operand for operand in flat if not isinstance(operand, Node)]

    # Truths

    def negated(self, truth: Sym) -> Sym:
        if not isinstance(truth, Node):
            return not truth
        return truth.operands[0] if truth.op == "not" else self.node("not", (truth,), None, TRUTH)

    def both(self, *truths: Sym) -> Sym:
        return self._logic("and", truths)

    def either(self, *truths: Sym) -> Sym:
        return self._logic("or", truths)

    def _logic(self, op: str, truths: Iterable[Sym]) -> Sym:
        truths = [truth for truth in truths if truth is not (op == "and")]
        if len(truths) == 1 and isinstance(truths[0], Node):
            return truths[0]
        nodes, constants = self._flattened(op, truths)
        if any(bool(constant) == (op == "or") for constant in constants):
            return op == "or"
        if any(node.op == "not" and node.operands[0] in nodes for node in nodes):
            return op == "or"
        if len(nodes) < 2:
            return next(iter(nodes), op == "and")
        return self.node(op, tuple(nodes), None, TRUTH)

    def pick(self, test: Sym, then: Sym, otherwise: Sym) -> Sym:
        if not isinstance(test, Node):
            return then if test else otherwise
        if then is otherwise or (type(then) is type(otherwise) and then == otherwise):
            return then
        if isinstance(then, bool):
            return self.either(test, otherwise) if then else self.both(self.negated(test), otherwise)
        if isinstance(otherwise, bool):
            return self.either(self.negated(test), then) if otherwise else self.both(test, then)
        kind = max(kind_of(then), kind_of(otherwise))
        if TRUTH < kind <= NUMBER and float not in (type(then), type(otherwise)):
            # What the two sides share stays outside, so that `if test: n += 1` is still a sum.
            for truth, more, less in ((test, then, otherwise), (self.negated(test), otherwise, then)):
                if isinstance(more, Node) and isinstance(less, Node) and more.op in ("max", "min"):
                    if self.extreme(more.op, [more, less]) is more:
                        return self._raised(truth, more, less)
                shared, extra = self.linear(less)[1], self.minus(more, less)
                if not isinstance(extra, Node):
                    return self.total([less, self.times(extra, truth)])
                if shared and shared.keys().isdisjoint(self.linear(extra)[1]):
                    return self.total([less, self.node("pick", (truth, extra, 0), None, extra.kind)])
        return self.node("pick", (test, then, otherwise), None, kind)

    def _raised(self, truth: Sym, more: Node, less: Node) -> Sym:
        """Keeps `if test: n = max(n, 3)` a fold, by moving the test inside the `max`."""
        kept, far = self._flattened(more.op, [less])[0], cast(Value, -inf if more.op == "max" else inf)
        new = self.extreme(more.op, [operand for operand in more.operands if operand not in kept])
        return self.extreme(
            more.op, [less, self.node("pick", (truth, new, far), None, max(more.kind, WHOLE))]
        )


def _product(a: Rational, b: Rational) -> Value:
    product: Value = whole(a * b)
    return product
