"""Partial evaluation: runs the reads of a pool with its counts unknown, which leaves a dataflow graph."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NoReturn, assert_never

from odds.core import ir
from odds.core.analysis import Names, rolls, uses
from odds.dice.unbounded import Undecided
from odds.errors import Place
from odds.exact.pools.applying import Applier, SureFault
from odds.exact.pools.dataflow import WHOLE, Alternatives, Node, Sym, Untraceable, kind_of
from odds.exact.pools.multisets import Bag, Entry, is_truth
from odds.exact.pools.positions import by_faces
from odds.exact.runtime import Runtime
from odds.language.values import Value

Env = dict[str, Sym]
_YES = ir.Const(True)


def _only_item(binder: ir.Binder) -> ir.Term | None:
    """The value, if the binder goes through a list of just one. That is how a term gives a value a name."""
    match binder:
        case ir.Binder(source=ir.Apply(operator="list", operands=(value,)), test=None):
            return value
    return None


def _unsettled(runtime: Runtime, op: ir.Branch, *holds: Value) -> NoReturn:
    runtime.unsettled(op, holds)


class Trace(Applier, ABC):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._given: Alternatives = []
        """What the routine at hand has returned so far."""
        self.unrolling: list[ir.Loop] = []

    def outputs(self, op: ir.Reveal, env: Env) -> list[Sym]:
        try:
            self.block(op.body, env)
        except SureFault:
            raise Untraceable from None
        return [self.listed(env[name]) for name in op.outputs]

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
        sides: Alternatives = []
        for truth, side in ((test, term.then), (self.negated(test), term.otherwise)):
            with self.where(truth):
                sides.append((truth, self.term(side, env)))
        if not sides:
            raise SureFault
        return self._merge(sides[::-1])

    def _merge(self, paths: Alternatives, is_result: bool = False) -> Sym:
        """The value of the path whose truth holds; that of the first, if none does."""
        (_, value), *others = paths
        for truth, other in others:
            value = self.either_value(truth, other, value)
        values = [other for _, other in paths]
        if (
            type(value) is Node
            and Bag not in map(type, values)
            and (is_result or not self._share_a_term(values))
        ):
            self.merged(value, paths)
        return value

    def _share_a_term(self, values: list[Sym]) -> bool:
        """As they do where one path only adds to a variable."""
        sums = [
            self.linear(value)[1] if type(value) is Node and not is_truth(value) else {} for value in values
        ]
        return bool(set(sums[0]).intersection(*sums))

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

    # Operations

    def _called(self, routine: ir.Routine, arguments: list[Sym]) -> Sym:
        saved = self._outer, self._path, self._given
        self._outer, self._path, self._given = (*self._outer, self._path), True, []
        try:
            self.block(routine.body, dict(zip(routine.parameters, arguments, strict=True)))
            return self._merge(self._given, is_result=True)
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
                    self._give(self.term(op.value, env))
                case ir.Loop():
                    self._loop(op, env)
                case ir.Draw() | ir.Reveal():
                    self._rolled(op, env)
                case ir.Choose() | ir.Observe():
                    raise Untraceable
                case _:
                    assert_never(op)

    def _give(self, value: Sym, when: Sym = True) -> None:
        self._given.append((self.both(self._path, when), value))
        self._path = self.both(self._path, self.negated(when))

    def _fork(self, ways: list[tuple[Sym, ir.Block]], env: Env) -> None:
        """Traces each block and merges their variables. Exactly one of the tests must hold."""
        path, ends, returns = self._path, [], False
        for test, body in ways:
            if test is not False:
                self._path, inner = self.both(path, test), dict(env)
                entered = self._path
                with suppress(SureFault):
                    self.block(body, inner)
                    ends.append((test, self._path, inner))
                    returns |= self._path is not entered
        self._path = self.either(*(left for _, left, _ in ends)) if returns else path
        if not ends:
            raise SureFault
        *others, (otherwise, _, last) = [end for end in ends if end[1] is not False] or ends
        for name, value in last.items():
            if all(inner.get(name, inner) is value for _, _, inner in others):
                env[name] = value
            elif all(name in inner for _, _, inner in others):
                env[name] = self._merge(
                    [(otherwise, value), *((test, inner[name]) for test, _, inner in others)]
                )

    @abstractmethod
    def _loop(self, op: ir.Loop, env: Env) -> None: ...

    @abstractmethod
    def _settled(self, value: Sym) -> Value: ...

    @abstractmethod
    def _for(self, op: ir.For, env: Env) -> None: ...

    @abstractmethod
    def _rolled(self, op: ir.Draw | ir.Reveal, env: Env) -> None: ...
