"""Partial evaluation: runs the reads of a pool with its counts unknown, which leaves a dataflow graph."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from math import inf
from typing import NoReturn, assert_never

from odds.core import ir
from odds.core.analysis import Names, rolls, uses
from odds.core.faults import Fault
from odds.core.operators import Function
from odds.dice.unbounded import Open, Undecided
from odds.errors import OddsError, Place
from odds.exact.pools.dataflow import COUNT, NUMBER, OTHER, TRUTH, WHOLE, Node, Sym, Untraceable, kind_of
from odds.exact.pools.multisets import Bag, Entry, Multisets, is_truth
from odds.exact.pools.positions import by_faces
from odds.exact.runtime import FAILURES, Runtime
from odds.language.builtins import COMPARISONS
from odds.language.values import Value

Env = dict[str, Sym]
_NEVER_FAIL = ("abs", "floor", "ceil", "round", "record", "given", "==", "!=")
_MOST_ROUNDS = 100
_YES = ir.Const(True)
_KINDS = {
    **dict.fromkeys(("floor", "ceil", "round", "//", "count"), WHOLE),
    **dict.fromkeys(("==", "!=", "given", "in", "any", "all"), TRUTH),
    **dict.fromkeys(("/", "^", "sum", "min", "max"), NUMBER),
}


class _Failed(Exception):
    """The path at hand is sure to fail."""


def _raise(error: OddsError) -> NoReturn:
    raise error


def _only_item(binder: ir.Binder) -> ir.Term | None:
    """The value, if the binder goes through a list of just one. That is how a term gives a value a name."""
    match binder:
        case ir.Binder(source=ir.Apply(operator="list", operands=(value,)), test=None):
            return value
    return None


def _no_item(place: Place, size: Sym, position: int) -> NoReturn:
    items = "this list" if size is None else f"a list of {size}"
    raise Fault("out-of-range", place, f"{items} has no item {position}")


def _unsettled(runtime: Runtime, op: ir.Branch, *holds: Value) -> NoReturn:
    runtime.unsettled(op, holds)


class Trace(Multisets, ABC):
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
        self._given: list[Sym] = []
        self.unrolling: list[ir.Loop] = []
        self._operators: dict[ir.Apply, Function] = runtime.bound(Trace, dict)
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
        parts = truth.operands if isinstance(truth, Node) and truth.op == "and" else [truth]
        self.effects += [self.node("assume", (part,), None, OTHER) for part in parts if part is not True]

    def outputs(self, op: ir.Reveal, env: Env) -> list[Sym]:
        try:
            self.block(op.body, env)
        except _Failed:
            raise Untraceable from None
        return [self.listed(env[name]) for name in op.outputs]

    @contextmanager
    def where(self, count: Sym) -> Iterator[None]:
        """Traces the inside for the cases in which the count is above 0. A fault there stops no other case."""
        outer, self._outer = self._outer, (*self._outer, count)
        try:
            yield
        except _Failed:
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
                raise _Failed from None
        self.effects.append(self.call(function, operands, kind, guard))
        return self.effects[-1]

    # Terms

    def term(self, term: ir.Term, env: Env) -> Sym:
        self.runtime.meter.spend(6)
        match term:
            case ir.Var():
                return env[term.name]
            case ir.Const():
                return term.value
            case ir.Apply(
                operator="lookup", operands=(ir.Each(binders=(only,)) as each, ir.Const(value=1), _)
            ) if value := _only_item(only):
                return self.term(each.item, env | {only.name: self.term(value, env)})
            case ir.Apply(operator="count", operands=(ir.Each(item=ir.Var()) as each,)):
                counted = self.runtime.compiled((term, "count"), lambda: replace(each, item=ir.Const(0)))
                return self._applied(term, [self.term(counted, env)])
            case ir.Apply():
                operands = [self.term(operand, env) for operand in term.operands]
                return operands[0] if term.operator == "attempt" else self._applied(term, operands)
            case ir.Pick():
                return self._picked(term, env)
            case ir.Each():
                source = self._source_of(term, 0, env)
                as_written = partial(self._over, term, source, dict(env), *self._outer, self._path)
                with suppress(Untraceable):
                    return replace(self._each_by_faces(term, env), in_order=as_written)
                with suppress(Untraceable):
                    return replace(self._each(term, 0, source, env), in_order=as_written)
                self.effects.append(as_written())
                return self.effects[-1]
            case ir.Call(routine=routine):
                arguments = [self.term(argument, env) for argument in term.arguments]
                if Bag in map(type, arguments) and not rolls(*routine.body):
                    return self._called(routine, arguments)
                return self.effect(self.runtime.function(routine), arguments)
            case ir.Measure() | ir.Start():
                return self._opaque(
                    term, env, term.place if isinstance(term, ir.Start) else term.subject.place
                )
            case _:
                assert_never(term)

    def _opaque(self, term: ir.Term, env: Env, place: Place) -> Sym:
        names = tuple(sorted(uses(term)))
        return self.effect(self.runtime.evaluator(term, names, place), [env[name] for name in names])

    def _over(self, term: ir.Each, source: Sym, env: Env, *where: Sym) -> Node:
        """A list worked out as it is written, from the whole of its first source."""
        binders = replace(term.binders[0], source=ir.Var("#items")), *term.binders[1:]
        each = self.runtime.compiled((term, "#items"), lambda: replace(term, binders=binders))
        names, env = tuple(sorted(uses(each))), env | {"#items": source}
        operands = [self.listed(env[name]) for name in names]
        return self.call(self.runtime.evaluator(each, names, term.place), operands, guard=self._guard(*where))

    def _picked(self, term: ir.Pick, env: Env) -> Sym:
        test = self.term(term.test, env)
        if not isinstance(test, Node):
            return self.term(term.then if test else term.otherwise, env)
        sides = []
        for truth, side in ((test, term.then), (self.negated(test), term.otherwise)):
            with self.where(truth):
                sides.append(self.term(side, env))
        if not sides:
            raise _Failed
        return self.either_value(test, sides[0], sides[-1])

    def either_value(self, test: Sym, then: Sym, otherwise: Sym) -> Sym:
        if then is not otherwise and Bag in (type(then), type(otherwise)):
            with suppress(Untraceable, Undecided):
                ours, theirs = self.pile(then), self.pile(otherwise)
                counts = [(i, self.pick(test, ours.get(i, 0), theirs.get(i, 0))) for i in ours | theirs]
                size = self.pick(test, self.as_bag(then).size, self.as_bag(otherwise).size)
                return self.bag(counts, "to be sorted", size)
            with suppress(Untraceable):
                sides = ((test, self.as_bag(then)), (self.negated(test), self.as_bag(otherwise)))
                if all(bag.order in ("given", "sorted") for _, bag in sides):
                    return self.bag(
                        [(i, self.times(on, n)) for on, bag in sides for i, n in bag.read()], "given"
                    )
            then, otherwise = self.listed(then), self.listed(otherwise)
        return self.pick(test, then, otherwise)

    def source(self, name: str, source: ir.Term, read: Names, env: Env) -> Sym:
        """What a loop goes through. If it never reads its item, a range is just so many rounds."""
        if name not in read and isinstance(source, ir.Apply) and source.operator == "..":
            low, high = ends = [self.term(end, env) for end in source.operands]
            if Node in map(type, ends) and max(map(kind_of, ends)) <= WHOLE:
                return self.bag([(0, self.floored(self.sum([(1, high), (-1, low), (1, 1)])))], "given")
            return self._applied(source, ends)
        return self.term(source, env)

    def _source_of(self, term: ir.Each, level: int, env: Env) -> Sym:
        binder, *inner = term.binders[level:]
        return self.source(binder.name, binder.source, uses(binder.test, term.item, *inner), env)

    def _each_by_faces(self, term: ir.Each, env: Env) -> Bag:
        *outer, last = term.binders
        if not outer or any(binder.test for binder in outer):
            raise Untraceable
        (test, item), cases = by_faces(self, term, term.binders, (last.test or _YES, term.item), env)
        entries: list[Entry] = []
        for bounds, times in cases:
            with self.where(times):
                entry, *others = (self._entry(test, item, env | bound) for bound in bounds)
                if any(other != entry for other in others):
                    raise Untraceable
                entries.append((entry[0], self.times(entry[1], times)))
        return self.bag(entries, "unknown")

    def _entry(self, test: ir.Term, item: ir.Term, env: Env) -> Entry:
        if (wanted := self.term(test, env)) is not False:
            with self.where(wanted):
                return self.listed(self.term(item, env)), wanted
        return 0, 0

    def _each(self, term: ir.Each, level: int, items: Sym, env: Env) -> Bag:
        binder, last = term.binders[level], level == len(term.binders) - 1
        source = self.as_bag(items)
        entries: list[Entry] = []
        known = source.order in ("given", "sorted")
        for item, times in source.read():
            inner = env | {binder.name: item}
            with self.where(times):
                wanted = self.term(binder.test, inner) if binder.test else True
                if wanted is not False:
                    with self.where(wanted):
                        copies = (
                            times if wanted is True else wanted if times == 1 else self.times(wanted, times)
                        )
                        if last:
                            entries.append((self.listed(self.term(term.item, inner)), copies))
                            continue
                        deeper = self._each(term, level + 1, self._source_of(term, level + 1, inner), inner)
                        known &= deeper.order == "given" and (times == 1 or is_truth(times))
                        entries += [
                            (operand, self.times(copies, count))
                            for operand, count in self._merged(deeper.entries)
                        ]
        size = source.size if last and not binder.test else None
        made = self.bag(entries, "given" if known else "unknown", size)
        if last and isinstance(made.size, Node):
            self.longest[made.size] = self.most(source.size)
        return made

    def _operator(self, term: ir.Apply) -> Function:
        if term not in self._operators:
            self._operators[term] = self.runtime.operator(term.operator, term.place)
        return self._operators[term]

    def _applied(self, term: ir.Apply, operands: list[Sym]) -> Sym:
        name, function, kinds = term.operator, self._operator(term), set(map(type, operands))
        if name == "out of range":
            self.effect(function, operands)
            raise _Failed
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

    # Operations

    def _called(self, routine: ir.Routine, arguments: list[Sym]) -> Sym:
        saved = self._outer, self._path, self._given
        self._outer, self._path, self._given = (*self._outer, self._path), True, []
        try:
            self.block(routine.body, dict(zip(routine.parameters, arguments, strict=True)))
            return self._given[0]
        finally:
            self._outer, self._path, self._given = saved

    def block(self, block: ir.Block, env: Env) -> None:
        for op in block:
            if self._path is False:
                return
            match op:
                case ir.Let():
                    env[op.name] = self.term(op.value, env)
                case ir.Earn():
                    env[op.name] = self.plus(*map(self._number, (env[op.name], self.term(op.amount, env))))
                case ir.Branch():
                    tests = [self.term(arm.test, env) for arm in op.arms]
                    if rolls(op):  # the dice that it rolls then need not wait for the test
                        tests = list(map(self._settled, tests))
                    ways = [(test, arm.body) for test, arm in zip(tests, op.arms, strict=True)]
                    if op.cases:
                        sign = "!=" if op.otherwise is None else ">"
                        fault = partial(_unsettled, self.runtime, replace(op, quoted=()))
                        self.effect(fault, tests, when=self.compare(sign, self.total(tests), 1))
                    if not op.cases or op.otherwise is not None:  # or else it is the fault just noted
                        ways.append((self.negated(self.either(*tests)), op.otherwise or ()))
                    self._fork(ways, env)
                case ir.For():
                    self._for(op, env)
                case ir.Stop():
                    if op.kind != "hopeless":
                        self.effect(partial(self.runtime.stopped, op), [env[name] for name in op.text.names])
                case ir.Return():
                    value = self.term(op.value, env)
                    self._given[:] = [
                        self.either_value(self._path, value, self._given[0]) if self._given else value
                    ]
                    self._path = False
                case ir.Loop():
                    self._loop(op, env)
                case ir.Draw() | ir.Reveal():
                    self._rolled(op, env)
                case ir.Choose() | ir.Observe():
                    raise Untraceable
                case _:
                    assert_never(op)

    def _fork(self, ways: list[tuple[Sym, ir.Block]], env: Env) -> None:
        """Traces each block and merges their variables. Exactly one of the tests must hold."""
        path, ends, returns = self._path, [], False
        for test, body in ways:
            if test is not False:
                self._path, inner = self.both(path, test), dict(env)
                entered = self._path
                with suppress(_Failed):
                    self.block(body, inner)
                    ends.append((test, self._path, inner))
                    returns |= self._path is not entered
        self._path = self.either(*(left for _, left, _ in ends)) if returns else path
        if not ends:
            raise _Failed
        *others, (_, _, last) = [end for end in ends if end[1] is not False] or ends
        for name, value in last.items():
            if all(name in inner for _, _, inner in others):
                for test, _, inner in others:
                    value = self.either_value(test, inner[name], value)
                env[name] = value

    @abstractmethod
    def _loop(self, op: ir.Loop, env: Env) -> None: ...

    @abstractmethod
    def _settled(self, value: Sym) -> Value: ...

    @abstractmethod
    def _for(self, op: ir.For, env: Env) -> None: ...

    @abstractmethod
    def _rolled(self, op: ir.Draw | ir.Reveal, env: Env) -> None: ...
