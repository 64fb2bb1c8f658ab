"""The operators of the core on unknown counts, and the guards under which those that can fail are called."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from math import inf
from typing import NoReturn

from odds.core import ir
from odds.core.faults import Fault
from odds.core.operators import Function
from odds.dice.unbounded import Open
from odds.errors import OddsError, Place
from odds.exact.pools.dataflow import COUNT, NUMBER, OTHER, TRUTH, WHOLE, Node, Sym, Untraceable, kind_of
from odds.exact.pools.multisets import Bag, Multisets
from odds.exact.runtime import FAILURES, Runtime
from odds.language.builtins import COMPARISONS

_NEVER_FAIL = ("abs", "floor", "ceil", "round", "record", "given", "==", "!=")
_MOST_ROUNDS = 100
_KINDS = {
    **dict.fromkeys(("floor", "ceil", "round", "//", "count"), WHOLE),
    **dict.fromkeys(("==", "!=", "given", "in", "any", "all"), TRUTH),
    **dict.fromkeys(("/", "^", "sum", "min", "max"), NUMBER),
}


class SureFault(Exception):
    """The path at hand is sure to fail."""


def _raise(error: OddsError) -> NoReturn:
    raise error


def _no_item(place: Place, size: Sym, position: int) -> NoReturn:
    items = "this list" if size is None else f"a list of {size}"
    raise Fault("out-of-range", place, f"{items} has no item {position}")


class Applier(Multisets):
    """Whatever can fail is a guarded call among the `effects`. If one does fail, the pool must be listed instead."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__()
        self.runtime = runtime
        self.effects: list[Node] = []
        self.places: set[Sym] = set()
        """The positions at which a list was read."""
        self._outer: tuple[Sym, ...] = ()
        """The routine or term at hand is worked out only where all these counts and truths are above 0."""
        self._path: Sym = True
        """Where the routine at hand has not yet returned."""
        self._operators: dict[ir.Apply, Function] = runtime.bound(Applier, dict)
        self.longest: dict[Node, float] = {}
        """Bounds on the lengths of lists."""
        self.rising: set[Sym] = set()
        """The calls that never give less for more."""
        self.at_least: set[Node] = set()
        """The counts that may be higher than they are dealt."""
        self.agreed: Sym = True
        """Where the values that were taken for some nodes are their true ones."""

    def assume(self, truth: Sym) -> None:
        """Drops the falls of the dice in which it fails."""
        self.effects += self.assumptions(truth)

    def assumptions(self, truth: Sym) -> list[Node]:
        """A node for each part of the truth, so that a fall is dropped as soon as one of them fails."""
        match truth:
            case Node(op="and", operands=parts):
                return [node for part in parts for node in self.assumptions(part)]
            case Node(op="not", operands=(Node(op="or", operands=parts),)):
                return [node for part in parts for node in self.assumptions(self.negated(part))]
        return [] if truth is True else [self.node("assume", (truth,), None, OTHER)]

    @contextmanager
    def where(self, count: Sym) -> Iterator[None]:
        """Traces the inside for the cases in which the count is above 0. A fault there stops no other case."""
        outer, self._outer = self._outer, (*self._outer, count)
        try:
            yield
        except SureFault:
            if self.present(count) is True:
                raise
        finally:
            self._outer = outer

    def _guard(self, *counts: Sym) -> Sym:
        """Whether all the counts are above 0. It is built only when something can fail, which most reads cannot."""
        return self.both(*map(self.present, counts))

    def effect(self, function: Function, operands: list[Sym], kind: int = OTHER, when: Sym = True) -> Sym:
        """A call that may fail."""
        guard, operands = self._guard(*self._outer, self._path, when), list(map(self.listed, operands))
        if guard is False:
            return 0
        if Node not in map(type, operands):  # any other would have to be remembered until that is known
            guard = self.both(guard, self.agreed)
        if Node not in map(type, operands) and when is True:
            try:
                return function(*operands)
            except FAILURES as error:
                self.effects.append(self.call(partial(_raise, error), (), guard=guard))
                raise SureFault from None
        self.effects.append(self.call(function, operands, kind, guard))
        return self.effects[-1]

    def _operator(self, term: ir.Apply) -> Function:
        if term not in self._operators:
            self._operators[term] = self.runtime.operator(term.operator, term.place)
        return self._operators[term]

    def _applied(self, term: ir.Apply, operands: list[Sym]) -> Sym:
        name, function, kinds = term.operator, self._operator(term), set(map(type, operands))
        if name == "out of range":
            self.effect(function, operands)
            raise SureFault
        if Node not in kinds and Bag not in kinds:
            try:
                return function(*operands)
            except FAILURES:
                return self.effect(function, operands)
        with suppress(Untraceable):
            return self._of_lists(term, *operands) if Bag in kinds else self._of_numbers(term, *operands)
        kind = _KINDS.get(name, kind_of(operands[0]) if name in ("abs", "mod", "within") else OTHER)
        kind = max(kind, kind_of(operands[1])) if name == "mod" else kind
        kind = COUNT if name == "//" and max(map(kind_of, operands)) == COUNT else kind
        divides = name in ("/", "//", "mod") and not isinstance(operands[1], Node) and operands[1] != 0
        raises = (
            name == "^" and type(operands[0]) is int and operands[0] != 0 and kind_of(operands[1]) <= WHOLE
        )
        if divides or raises or name in _NEVER_FAIL:
            called = self.call(function, map(self.listed, operands), kind)
            if name in ("floor", "ceil", "round") or (name in ("/", "//") and kind_of(operands[1]) == COUNT):
                self.rising.add(called)
            return called
        return self.effect(function, operands, kind)

    def _number(self, value: Sym) -> Sym:
        return self.open_ended(value, self._guard(*self._outer, self._path)) if type(value) is Open else value

    def _of_numbers(self, term: ir.Apply, *operands: Sym) -> Sym:
        name, (first, *rest) = term.operator, map(self._number, operands)
        if name in COMPARISONS and (name[0] in "<>" or TRUTH < min(map(kind_of, (first, *rest))) < OTHER):
            return self.compared(name, first, rest[0])
        match name:
            case "+" | "-" | "negative" | "positive":
                signs = {"+": (1, 1), "-": (1, -1), "negative": (-1,), "positive": (1,)}[name]
                return self.sum(zip(signs, (first, *rest), strict=True))
            case "*":
                return self.times(first, rest[0])
            case "how many" if kind_of(first) <= WHOLE:
                self.effect(self._operator(term), [first], when=self.compare("<", first, 0))
                return first
            case "not":
                return self.negated(first)
            case "between":
                return self.both(self.compared(">=", first, rest[0]), self.compared("<=", first, rest[1]))
            case ".." if type(first) is int and (most := self.most(rest[0])) < _MOST_ROUNDS:
                return self.bag(
                    [(i, self.compare(">=", rest[0], i)) for i in range(first, int(most) + 1)], "given"
                )
            case "list":
                return self.bag([(item, 1) for item in operands], "given")
        raise Untraceable

    def most(self, value: Sym) -> float:
        """A bound on a whole number that is made from the lengths of lists."""
        if not isinstance(value, Node):
            return value if type(value) is int else inf
        if value in self.longest:
            return self.longest[value]
        if value.op in ("min", "max") and value.kind <= WHOLE:
            return (min if value.op == "min" else max)(map(self.most, value.operands))
        constant, terms = self.linear(value)
        if constant and type(constant) is int:
            return constant + self.most(self._sum(0, terms))
        return inf

    def _of_lists(self, term: ir.Apply, first: Sym, *rest: Sym) -> Sym:
        name, function = term.operator, self._operator(term)
        if name in ("bag", "join", "sorted"):
            return self.joined(list(map(self.as_bag, (first, *rest))), sort=name != "join")
        if name in ("highest", "lowest") and TRUTH < kind_of(first) <= WHOLE:
            self.effect(function, [first, ()], when=self.compare("<", first, 0))
            return self.kept(self.as_bag(rest[0]), first, name == "highest")
        if name == "in" and not isinstance(first, Bag):
            if self.holds(self.as_bag(rest[0]), first):
                return True
            entries = self.as_bag(rest[0]).read()
            equal = ir.Apply("==", (), term.place)
            return self.present(
                self.total(self.times(self._applied(equal, [first, i]), n) for i, n in entries)
            )
        if name == "selections" and type(first) is int:
            return self.selections(first, self.as_bag(rest[0]))
        if name in ("==", "!="):
            same = self.equal(self.as_bag(first), self.as_bag(rest[0]))
            return same if name == "==" else self.negated(same)
        bag = self.as_bag(first)
        match name:
            case "count":
                return bag.size
            case "sum":
                return self.added_up(bag)
            case "without" | "unpaired":
                return (self.without if name == "without" else self.unpaired)(bag, self.as_bag(rest[0]))
            case "any" | "all":
                flip: Callable[[Sym], Sym] = self.negated if name == "all" else lambda truth: truth
                return flip(self.present(self.total(self.times(flip(i), times) for i, times in bag.read())))
            case "min" | "max":
                self.effect(function, [()], when=self.negated(self.present(bag.size)))
                return self.greatest(bag, name)
            case "sets":
                return self.bag([(n, self.present(n)) for n in self.counted(bag).values()], "to be sorted")
            case "distinct":
                firsts = [(item, self.present(times)) for item, times in self.counted(bag).items()]
                return self.bag(firsts, "given" if bag.order == "sorted" or bag.is_ranked else "unknown")
            case "replaced" if bag.is_ranked and type(bag.size) is int and rest[0] in range(1, bag.size + 1):
                return self.replaced(bag, rest[0], self.listed(rest[1]))
            case "lookup" if TRUTH < kind_of(place := rest[0]) <= WHOLE:
                outside = self.either(self.compare("<", place, 1), self.compare("<", bag.size, place))
                size = None if isinstance(bag.size, Node) else bag.size  # which would have to be remembered
                self.effect(partial(_no_item, term.place, size), [place], when=outside)
                self.places.add(place)
                return self.at(bag, place)
        raise Untraceable
