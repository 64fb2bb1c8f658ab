"""Partial evaluation: runs the reads of a pool with its counts unknown, which leaves a dataflow graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from math import inf
from operator import getitem
from typing import NoReturn, assert_never

from odds.core import ir
from odds.core.analysis import definitions, live_before, operations, uses
from odds.core.expressions import listing
from odds.core.operators import Function
from odds.core.passes.fusion import rolls
from odds.errors import OddsError, Place
from odds.exact.pools.dataflow import (
    COMPARISONS,
    COUNT,
    NUMBER,
    OTHER,
    TRUTH,
    WHOLE,
    Node,
    Sym,
    Untraceable,
    kind_of,
)
from odds.exact.pools.multisets import Bag, Entry, Multisets, is_truth
from odds.exact.runtime import FAILURES, Runtime
from odds.language.values import Value

Env = dict[str, Sym]
_NEVER_FAIL = ("abs", "floor", "ceil", "round", "record", "given", "==", "!=")
_MOST_ROUNDS = 100
_KINDS = {
    **dict.fromkeys(("floor", "ceil", "round", "//", "count"), WHOLE),
    **dict.fromkeys(("==", "!=", "given", "in", "any", "all"), TRUTH),
    **dict.fromkeys(("/", "^", "sum", "min", "max"), NUMBER),
}


class _Failed(Exception):
    """The path at hand is sure to fail."""


def _raise(error: OddsError) -> NoReturn:
    raise error


def _unsettled(runtime: Runtime, op: ir.Branch, *holds: Value) -> NoReturn:
    runtime.unsettled(op, holds)


class Trace(Multisets):
    """Whatever can fail is a guarded call among the `effects`. If one does fail, the pool must be listed instead."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__()
        self.runtime = runtime
        self.effects: list[Node] = []
        self.places: set[Sym] = set()
        """Those that were read by position."""
        self._outer: tuple[Sym, ...] = ()
        """The routine or term at hand is worked out only where all these counts and truths are above 0."""
        self._path: Sym = True
        """Where the routine at hand has not yet returned."""
        self._given: list[Sym] = []
        self._rounds = 0
        self._operators: dict[ir.Apply, Function] = runtime.bound(Trace, dict)
        self.longest: dict[Node, float] = {}
        """Bounds on the lengths of lists."""

    def outputs(self, op: ir.Reveal, env: Env) -> list[Sym]:
        try:
            self.block(op.body, env)
        except _Failed:
            raise Untraceable from None
        return [self.listed(env[name]) for name in op.outputs]

    @contextmanager
    def _where(self, count: Sym) -> Iterator[None]:
        """A failure where it is above 0 has been noted as an effect, so the other cases go on."""
        outer, self._outer = self._outer, (*self._outer, count)
        try:
            yield
        except _Failed:
            if self.present(count) is True:
                raise
        finally:
            self._outer = outer

    def _guard(self, *counts: Sym) -> Sym:
        """Made only when something can fail, which most reads cannot."""
        return self.both(*map(self.present, counts))

    def _effect(self, function: Function, operands: list[Sym], kind: int = OTHER, when: Sym = True) -> Sym:
        """A call that may fail."""
        guard, operands = self._guard(*self._outer, self._path, when), list(map(self.listed, operands))
        if guard is False:
            return 0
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
            case ir.Apply():
                operands = [self.term(operand, env) for operand in term.operands]
                return operands[0] if term.operator == "attempt" else self._applied(term, operands)
            case ir.Pick():
                return self._picked(term, env)
            case ir.Each():
                source = self.term(term.binders[0].source, env)
                as_written = partial(self._over, term, source, dict(env), *self._outer, self._path)
                with suppress(Untraceable):
                    return replace(self._each(term, 0, source, env), in_order=as_written)
                self.effects.append(as_written())
                return self.effects[-1]
            case ir.Call(routine=routine):
                arguments = [self.term(argument, env) for argument in term.arguments]
                if Bag in map(type, arguments) and not any(map(rolls, routine.body)):
                    return self._called(routine, arguments)
                return self._effect(self.runtime.function(routine), arguments)
            case ir.Measure() | ir.Start():
                return self._opaque(
                    term, env, term.place if isinstance(term, ir.Start) else term.subject.place
                )
            case _:
                assert_never(term)

    def _opaque(self, term: ir.Term, env: Env, place: Place) -> Sym:
        names = tuple(sorted(uses(term)))
        return self._effect(self.runtime.evaluator(term, names, place), [env[name] for name in names])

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
            with self._where(truth):
                sides.append(self.term(side, env))
        if not sides:
            raise _Failed
        return self._either(test, sides[0], sides[-1])

    def _either(self, test: Sym, then: Sym, otherwise: Sym) -> Sym:
        if then is not otherwise and Bag in (type(then), type(otherwise)):
            with suppress(Untraceable):
                sides = ((test, self.as_bag(then)), (self.negated(test), self.as_bag(otherwise)))
                if all(bag.order in ("given", "sorted") for _, bag in sides):
                    return self.bag(
                        [(i, self.times(on, n)) for on, bag in sides for i, n in bag.read()], "given"
                    )
            then, otherwise = self.listed(then), self.listed(otherwise)
        return self.pick(test, then, otherwise)

    def _each(self, term: ir.Each, level: int, items: Sym, env: Env) -> Bag:
        binder, last = term.binders[level], level == len(term.binders) - 1
        source = self.as_bag(items)
        entries: list[Entry] = []
        known = source.order in ("given", "sorted")
        for item, times in source.read():
            inner = env | {binder.name: item}
            with self._where(times):
                wanted = self.term(binder.test, inner) if binder.test else True
                if wanted is not False:
                    with self._where(wanted):
                        copies = (
                            times if wanted is True else wanted if times == 1 else self.times(wanted, times)
                        )
                        if last:
                            entries.append((self.listed(self.term(term.item, inner)), copies))
                            continue
                        deeper = self._each(
                            term, level + 1, self.term(term.binders[level + 1].source, inner), inner
                        )
                        known &= deeper.order == "given" and (times == 1 or is_truth(times))
                        entries += [
                            (one, self.times(copies, count)) for one, count in self._merged(deeper.entries)
                        ]
        size = source.size if last and not binder.test else None
        made = self.bag(entries, "given" if known else "unknown", size)
        if last and isinstance(made.size, Node):
            self.longest[made.size] = self._most(source.size)
        return made

    def _operator(self, term: ir.Apply) -> Function:
        if term not in self._operators:
            self._operators[term] = self.runtime.operator(term.operator, term.place)
        return self._operators[term]

    def _applied(self, term: ir.Apply, operands: list[Sym]) -> Sym:
        name, function, kinds = term.operator, self._operator(term), set(map(type, operands))
        if name == "out of range":
            self._effect(function, operands)
            raise _Failed
        if Node not in kinds and Bag not in kinds:
            try:
                return function(*operands)
            except FAILURES:
                return self._effect(function, operands)
        with suppress(Untraceable):
            return self._of_lists(term, *operands) if Bag in kinds else self._of_numbers(name, *operands)
        kind = _KINDS.get(name, kind_of(operands[0]) if name in ("abs", "mod", "within") else OTHER)
        kind = max(kind, kind_of(operands[1])) if name == "mod" else kind
        kind = COUNT if name == "//" and max(map(kind_of, operands)) == COUNT else kind
        divides = name in ("/", "//", "mod") and not isinstance(operands[1], Node) and operands[1] != 0
        if divides or name in _NEVER_FAIL:
            return self.call(function, map(self.listed, operands), kind)
        return self._effect(function, operands, kind)

    def _of_numbers(self, name: str, first: Sym, *rest: Sym) -> Sym:
        if name in COMPARISONS and (name[0] in "<>" or TRUTH < min(map(kind_of, (first, *rest))) < OTHER):
            return self.compared(name, first, rest[0])
        match name:
            case "+" | "-" | "negative" | "positive":
                signs = {"+": (1, 1), "-": (1, -1), "negative": (-1,), "positive": (1,)}[name]
                return self.sum(zip(signs, (first, *rest), strict=True))
            case "*":
                return self.times(first, rest[0])
            case "not":
                return self.negated(first)
            case "between":
                return self.both(self.compared(">=", first, rest[0]), self.compared("<=", first, rest[1]))
            case ".." if type(first) is int and (most := self._most(rest[0])) < _MOST_ROUNDS:
                return self.bag(
                    [(i, self.compare(">=", rest[0], i)) for i in range(first, int(most) + 1)], "given"
                )
            case "list":
                return self.bag([(item, 1) for item in (first, *rest)], "given")
        raise Untraceable

    def _most(self, value: Sym) -> float:
        """A bound on a whole number that is made from the lengths of lists."""
        if not isinstance(value, Node):
            return value if type(value) is int else inf
        if value in self.longest:
            return self.longest[value]
        if value.op in ("min", "max") and value.kind <= WHOLE:
            return (min if value.op == "min" else max)(map(self._most, value.operands))
        constant, terms = self.linear(value)
        if constant and type(constant) is int:
            return constant + self._most(self._sum(0, terms))
        return inf

    def _of_lists(self, term: ir.Apply, first: Sym, *rest: Sym) -> Sym:
        name, function = term.operator, self._operator(term)
        if name in ("bag", "join", "sorted"):
            return self.joined(list(map(self.as_bag, (first, *rest))), sort=name != "join")
        if name in ("highest", "lowest") and TRUTH < kind_of(first) <= WHOLE:
            self._effect(function, [first, ()], when=self.compare("<", first, 0))
            return self.kept(self.as_bag(rest[0]), first, name == "highest")
        if name == "in" and not isinstance(first, Bag):
            entries = self.as_bag(rest[0]).read()
            equal = ir.Apply("==", (), term.place)
            return self.present(
                self.total(self.times(self._applied(equal, [first, i]), n) for i, n in entries)
            )
        if name in ("==", "!="):
            same = self.equal(self.as_bag(first), self.as_bag(rest[0]))
            return same if name == "==" else self.negated(same)
        bag = self.as_bag(first)
        match name:
            case "count":
                return bag.size
            case "sum":
                return self.total(self.times(item, times) for item, times in bag.read())
            case "any" | "all":
                flip: Callable[[Sym], Sym] = self.negated if name == "all" else lambda truth: truth
                return flip(self.present(self.total(self.times(flip(i), times) for i, times in bag.read())))
            case "min" | "max":
                self._effect(function, [()], when=self.negated(self.present(bag.size)))
                return self.greatest(bag, name)
            case "sets":
                return self.bag([(n, self.present(n)) for n in self.counted(bag).values()], "to be sorted")
            case "distinct":
                firsts = [(item, self.present(times)) for item, times in self.counted(bag).items()]
                return self.bag(firsts, "given" if bag.order == "sorted" or bag.is_ranked else "unknown")
            case "lookup" if TRUTH < kind_of(place := rest[0]) <= WHOLE:
                outside = self.either(self.compare("<", place, 1), self.compare("<", bag.size, place))
                self._effect(lambda n, at: function((0,) * n, at, None), [bag.size, place], when=outside)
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
                    env[op.name] = self.total([env[op.name], self.term(op.amount, env)])
                case ir.Branch():
                    tests = [self.term(arm.test, env) for arm in op.arms]
                    ways = [(test, arm.body) for test, arm in zip(tests, op.arms, strict=True)]
                    if op.cases:
                        sign = "!=" if op.otherwise is None else ">"
                        fault = partial(_unsettled, self.runtime, replace(op, quoted=()))
                        self._effect(fault, tests, when=self.compare(sign, self.total(tests), 1))
                    if not op.cases or op.otherwise is not None:  # or else it is the fault just noted
                        ways.append((self.negated(self.either(*tests)), op.otherwise or ()))
                    self._fork(ways, env)
                case ir.For():
                    self._for(op, env)
                case ir.Stop():
                    if op.kind != "hopeless":
                        self._effect(partial(self.runtime.stopped, op), [env[name] for name in op.text.names])
                case ir.Return():
                    value = self.term(op.value, env)
                    self._given[:] = [
                        self._either(self._path, value, self._given[0]) if self._given else value
                    ]
                    self._path = False
                case ir.Loop():
                    self._loop(op, env)
                case ir.Draw() | ir.Reveal() | ir.Choose() | ir.Observe():
                    raise Untraceable
                case _:
                    assert_never(op)

    def _fork(self, ways: list[tuple[Sym, ir.Block]], env: Env) -> None:
        """The tests exclude each other, and one holds."""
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
                    value = self._either(test, inner[name], value)
                env[name] = value

    def _loop(self, op: ir.Loop, env: Env) -> None:
        """Unrolled, for as long as some fall of the dice might keep it going."""
        self._rounds += 1
        if self._rounds > _MOST_ROUNDS:
            raise Untraceable
        again = ir.Branch((ir.Arm(op.until, (), op.place),), (op,), op.place)
        self.block((*op.body, again), env)

    def _for(self, op: ir.For, env: Env) -> None:
        source = self.term(op.source, env)
        changed = sorted(definitions(*op.body) & env.keys())
        if not isinstance(source, Bag | tuple):
            return self._as_written(op, source, changed, env)
        bag = self.as_bag(source)
        in_order, before = bag.order in ("given", "sorted"), dict(env)
        for item, times in bag.read():
            present, once = self.present(times), is_truth(times) or times == 1
            gains = {} if once and in_order else self._gains(op, item, present, changed, env)
            if not in_order and (gains is None or len(gains) < len(changed) or _returns(op)):
                env |= before
                return self._as_written(op, source, changed, env)
            if gains is None:
                self._as_written(op, self.bag([(item, times)], "given"), changed, env)
                continue
            totals = {name: self.total([env[name], self.times(gain, times)]) for name, gain in gains.items()}
            env[op.name] = item
            self._fork([(present, op.body), (self.negated(present), ())], env)
            env |= totals

    def _gains(self, op: ir.For, item: Sym, present: Sym, changed: list[str], env: Env) -> Env | None:
        """What each copy of an item adds to some variables, if a second copy does nothing more to the others."""
        if _returns(op) or any(isinstance(env[name], Bag) for name in changed):
            return None if changed else {}
        kinds = {name: kind_of(env[name]) for name in changed}
        probes = {name: self.input(kind and max(kind, NUMBER), probed=True) for name, kind in kinds.items()}
        effects, gains = len(self.effects), Env()
        try:
            with suppress(Untraceable, _Failed), self._where(present):
                self.block(op.body, first := env | probes | {op.name: item})
                for name in changed:
                    if TRUTH < kinds[name] < OTHER and not _is_probed(
                        gain := self.minus(first[name], probes[name])
                    ):
                        gains[name] = gain
                second = first | {op.name: item}
                if len(gains) < len(changed):
                    self.block(op.body, second)
                settled = all(name in gains or first[name] == second[name] for name in changed)
                if settled and not any(map(_is_probed, self.effects[effects:])):
                    return gains
            return None
        finally:
            del self.effects[effects:]

    def _as_written(self, op: ir.For, items: Sym, changed: list[str], env: Env) -> None:
        if _returns(op):
            raise Untraceable
        names = tuple(sorted(live_before(op.body, frozenset(changed)).union(changed) - {op.name}))
        loop = ir.For(op.name, ir.Var("#items"), op.body, op.place)
        body = loop, ir.Return(listing(op.place, *map(ir.Var, changed)), op.place)
        routine = self.runtime.compiled(
            (op, names), lambda: ir.Routine(("#items", *names), body, False, op.place)
        )
        after = self._effect(self.runtime.function(routine), [items, *(env[name] for name in names)])
        for index, name in enumerate(changed):
            kind = kind_of(env[name])
            env[name] = self._effect(getitem, [after, index], kind and max(kind, NUMBER))


def _returns(op: ir.For) -> bool:
    return any(isinstance(inner, ir.Return) for inner in operations(op.body))


def _is_probed(value: Sym) -> bool:
    return isinstance(value, Node) and value.probed
