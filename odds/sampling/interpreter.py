"""Runs the core as it is written, for one playing. Where the rolls come from is left to a subclass.

Each term and operation is turned into a closure once, since an estimate runs it many thousands of times.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import assert_never, cast

from odds.core import ir
from odds.core.analysis import contains, walk
from odds.core.faults import at
from odds.core.operators import Function, Items, descending, drawable, first_option, sort_key
from odds.dice.pmf import Memo
from odds.dice.rolls import Roll, roll_of
from odds.errors import Place
from odds.exact.engine import Engine
from odds.exact.runtime import Query, Run
from odds.language.declarations import Rule
from odds.language.values import Rational, Value

Env = dict[str, Value]
Evaluate = Callable[[Env], Value]
Execute = Callable[[Env], tuple[Value] | None]
"""Gives what is returned, if anything."""


class Rejected(Exception):
    """The playing fails a condition."""

    def __init__(self, place: Place) -> None:
        self.place = place


class Interpreter(ABC):
    """A chance or a mean takes in every roll, so it is left to the `engine`, which also has the operators."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.effort = 0
        """Steps of work so far, apart from the engine's."""
        self.term = cache(self._term)
        self.block = cache(self._block)
        self.function = cache(self._function)
        self._rank = cast("Callable[[Value], tuple[int, object]]", cache(sort_key))
        self._further = {
            table.die.place for table in engine.model.tables.values() if table.die and table.further
        }
        self._counted: list[Value] = []
        self._unread: dict[ir.Routine, Iterator[Value]] = {}
        self._rereading: Iterator[Value] | None = None

    @abstractmethod
    def thrower(self, source: ir.Dice, roll: Roll, pool: bool) -> Callable[[], Value]:
        """What gives the result of this roll each time; or for a pool, the kept dice."""

    @abstractmethod
    def happens(self, source: ir.Happens, chance: Rational) -> Value: ...

    @abstractmethod
    def hand(self, source: ir.Hands, deck: Items, size: int) -> Items: ...

    @abstractmethod
    def look(self, query: Query) -> Value: ...

    def choice(self, op: ir.Choose, options: Items, env: Env) -> Value:
        return options[0]

    def measure(self, term: ir.Measure, arguments: Items) -> Value:
        engine = self.engine
        return engine.bound(term, lambda: engine.measurer(term.kind, term.subject.routine))(*arguments)

    def stopped(self, op: ir.Stop, env: Env) -> None:
        self.engine.stopped(op, *map(env.get, op.text.names))

    def again(self, env: Env) -> None:
        """Told before each further round of something that need not end."""
        self.engine.repeating((None,), 2 + self.effort, env)
        self.effort = 0

    def conditioned(self, play: Callable[[], Value]) -> Value:
        """Plays something that may be `Rejected`."""
        return play()

    def setting(self, name: str, value: Evaluate, place: Place) -> Execute:
        def assign(env: Env) -> None:
            env[name] = value(env)

        return assign

    def _function(self, routine: ir.Routine) -> Function:
        body, names = self.block(routine.body), routine.parameters

        def call(*arguments: Value) -> Value:
            given = body(dict(zip(names, arguments, strict=True)))
            return given[0] if given else None

        if isinstance(routine.declared, Rule) and routine.declared.rolling:
            return partial(
                self._counting if routine.declared.rolling == "count" else self._row, routine, call
            )
        if contains(ir.Observe, *routine.body):
            return lambda *arguments: self.conditioned(partial(call, *arguments))
        return call

    # On a table with further rolls, the core counts the rows found and then rolls for each anew. The odds are the
    # same, but a story or a worked example has one set of rolls, so here the rows are read from those counted.

    def _counting(self, routine: ir.Routine, call: Function, modifier: Value) -> Value:
        self._counted, self._unread = [], {}
        return call(modifier)

    def _row(self, routine: ir.Routine, call: Function, modifier: Value) -> Value:
        self._rereading = self._unread.setdefault(routine, iter(self._counted))
        try:
            while True:
                with suppress(Rejected):
                    return call(modifier)
        finally:
            self._rereading = None

    def _on_table(self, roll: Evaluate, env: Env) -> Value:
        if self._rereading:
            return next(self._rereading)
        self._counted.append(roll(env))
        return self._counted[-1]

    # Terms

    def _term(self, term: ir.Term) -> Evaluate:
        match term:
            case ir.Const(value=value):
                return lambda env: value
            case ir.Var(name=name):
                return lambda env: env[name]
            case ir.Apply():
                return self._applied(self.engine.operator(term.operator, term.place), term.operands)
            case ir.Pick():
                test, then, otherwise = map(self.term, (term.test, term.then, term.otherwise))
                return lambda env: then(env) if test(env) else otherwise(env)
            case ir.Each(binders=binders):
                item = self.term(term.item)
                return lambda env: tuple([item(inner) for inner in self._bindings(binders, env)])
            case ir.Call():
                return self._applied(self.function(term.routine), term.arguments)
            case ir.Measure():
                return self._applied(lambda *values: self.measure(term, values), term.subject.arguments)
            case ir.Start():
                return self._applied(lambda *values: self.engine.start(term.process, values), term.arguments)
            case _:
                assert_never(term)

    def _applied(self, function: Function, operands: tuple[ir.Term, ...]) -> Evaluate:
        parts = [self.term(operand) for operand in operands]
        match operands:
            case (_,):
                (only,) = parts
                return lambda env: function(only(env))
            case (ir.Var(name=name), ir.Const(value=value)):
                return lambda env: function(env[name], value)
            case (_, _):
                left, right = parts
                return lambda env: function(left(env), right(env))
        return lambda env: function(*[part(env) for part in parts])

    def _bindings(self, binders: tuple[ir.Binder, ...], env: Env) -> Iterator[Env]:
        """One copy of the variables, changed in place for each way to bind the names."""
        if not binders:
            yield env
            return
        binder, inner = binders[0], dict(env)
        test = binder.test and self.term(binder.test)
        for item in self.engine.repeating(cast(Items, self.term(binder.source)(env)), 3, ()):
            inner[binder.name] = item
            if test and not test(inner):
                continue
            if len(binders) == 1:
                yield inner
            else:
                yield from self._bindings(binders[1:], inner)

    # Operations

    def _block(self, block: ir.Block) -> Execute:
        ops = [self._op(op) for op in block]
        cost = sum(
            2 if isinstance(op, ir.Branch | ir.For | ir.Loop) else len([*walk(op)]) // 3 + 1 for op in block
        )

        def execute(env: Env) -> tuple[Value] | None:
            self.effort += cost
            for op in ops:
                if given := op(env):
                    return given
            return None

        return execute

    def _op(self, op: ir.Op) -> Execute:
        match op:
            case ir.Let():
                return self.setting(op.name, self.term(op.value), op.place)
            case ir.Earn():
                total = ir.Apply("+", (ir.Var(op.name), op.amount), op.place)
                return self.setting(op.name, self.term(total), op.place)
            case ir.Draw():
                return self.setting(op.name, self._drawn(op.source), op.place)
            case ir.Reveal():
                parts = [
                    self._hands(listed) if isinstance(listed, ir.Hands) else self._pool(listed)
                    for listed in op.lists
                ]
                return partial(_each, [*parts, self.block(op.body)])
            case ir.Branch():
                return self._branch(op)
            case ir.For():
                return partial(self._for, op.name, self.term(op.source), self.block(op.body))
            case ir.Loop():
                return partial(self._loop, self.block(op.body), self.term(op.until))
            case ir.Choose():
                return partial(
                    self._choose, op, self.term(ir.Each((op.binder,), ir.Var(op.binder.name), op.place))
                )
            case ir.Observe():
                return partial(self.observe, op)
            case ir.Stop():
                return partial(self.stopped, op)
            case ir.Return():
                value = self.term(op.value)
                return lambda env: (value(env),)
            case _:
                assert_never(op)

    def observe(self, op: ir.Observe, env: Env) -> None:
        if not self.term(op.test)(env):
            raise Rejected(op.place)

    def _branch(self, op: ir.Branch) -> Execute:
        tests, bodies = [self.term(arm.test) for arm in op.arms], [self.block(arm.body) for arm in op.arms]
        otherwise = self.block(op.otherwise or ())
        if not op.cases:
            (test,), (then,) = tests, bodies
            return lambda env: then(env) if test(env) else otherwise(env)

        def cases(env: Env) -> tuple[Value] | None:
            holds = [test(env) for test in tests]
            if (count := holds.count(True)) > 1 or (not count and op.otherwise is None):
                self.engine.unsettled(op, holds, *map(env.get, op.quoted))
            return bodies[holds.index(True)](env) if count else otherwise(env)

        return cases

    def _for(self, name: str, source: Evaluate, body: Execute, env: Env) -> tuple[Value] | None:
        for item in self.engine.repeating(cast(Items, source(env)), 2, env):
            env[name] = item
            if given := body(env):
                return given
        return None

    def _loop(self, body: Execute, until: Evaluate, env: Env) -> tuple[Value] | None:
        while not (given := body(env)) and not until(env):
            self.again(env)
        return given

    def _choose(self, op: ir.Choose, among: Evaluate, env: Env) -> None:
        first_option(op.place, options := cast(Items, among(env)), op.binder.name)
        env[op.binder.name] = self.choice(op, options, env)

    # Rolls

    def _drawn(self, source: ir.Source) -> Evaluate:
        match source:
            case ir.Dice():
                roll = self._dice(source, pool=False)
                return partial(self._on_table, roll) if source.place in self._further else roll
            case ir.Happens():
                return self._applied(partial(self.happens, source), (source.chance,))
            case ir.Call():
                return self.term(source)
            case ir.Cell():
                return self._applied(self._cell, (source.cell,))
            case ir.Query():
                return lambda env: self.look(self.query(source, env))
            case _:
                assert_never(source)

    def _cell(self, cell: Value) -> Value:
        return self.function(cell)() if isinstance(cell, ir.Routine) else cell

    def query(self, look: ir.Query, env: Env) -> Query:
        return Query(
            look,
            cast(Run, self.term(look.run)(env)),
            tuple(self.term(term)(env) for _, term in look.captured),
            self.term(look.steps)(env) if look.steps else None,
            self.query(look.given, env) if look.given else None,
        )

    def _dice(self, source: ir.Dice, pool: bool) -> Evaluate:
        known: Memo[Items, Callable[[], Value]] = Memo()

        def throw(*operands: Value) -> Value:
            if (thrower := known.get(operands)) is None:
                with at(source.place):
                    roll = roll_of(source.modifiers, source.explode, operands)
                    thrower = known.keep(operands, self.thrower(source, roll, pool))
            return thrower()

        return self._applied(throw, source.operands)

    def _hands(self, source: ir.Hands) -> Execute:
        def deal(env: Env) -> None:
            deck = sorted(cast(Items, self.term(source.deck)(env)), key=self._rank, reverse=True)
            self.effort += len(deck)
            for name, size, place in source.sizes:
                count = drawable(source, len(deck), self.term(size)(env), place)
                hand = tuple(sorted(self.hand(source, tuple(deck), count), key=self._rank, reverse=True))
                for card in hand:
                    deck.remove(card)
                env[name] = hand
            env[source.rest] = tuple(deck)

        named = (self.setting(name, self.term(ir.Var(name)), place) for name, _, place in source.sizes)
        return partial(_each, [deal, *named])

    def _pool(self, source: ir.Pool) -> Execute:
        parts = [
            self._dice(part, pool=True)
            if isinstance(part, ir.Dice)
            else self.term(
                ir.Each(part.binders, part.call, source.place) if isinstance(part, ir.Items) else part
            )
            for part in source.parts
        ]

        def roll(env: Env) -> None:
            items = [item for part in parts for item in cast(Items, part(env))]
            self.effort += 4 + len(items)
            env[source.name] = tuple(items) if source.ordered else descending(items)

        return roll


def _each(ops: list[Execute], env: Env) -> None:
    for op in ops:
        op(env)
