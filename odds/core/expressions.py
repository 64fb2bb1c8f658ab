"""Lowers an expression to a term, after operations that make its rolls in the order in which they are written."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import cast

from odds.core import ir
from odds.core.analysis import outlined
from odds.errors import Place
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.builtins import COMPARISONS, FOLDS
from odds.language.desugaring import kept_in_turn
from odds.language.values import Record

_IGNORE_ORDER = ("sorted", "sets", "highest", "lowest", "bag")
_FEW_ROLLS = 3
_NUMBERS = count(10**12)
"""For temporaries. All have as many digits, so two names sort alike however much was lowered before them."""

_QUERIES: dict[str, type[ir.Query]] = {
    "wait": ir.Wait,
    "ever": ir.Ever,
    "after": ir.After,
    "end": ir.AtEnd,
    "long run": ir.LongRun,
    "rate": ir.Rate,
    "highest": ir.Highest,
    "lowest": ir.Lowest,
    "plan": ir.PlanOf,
    "chain": ir.ChainOf,
    "from": ir.FromWhen,
    "with": ir.With,
}


def temporary(hint: str = "") -> str:
    return f"#{next(_NUMBERS)}{hint}"


def listing(place: Place, *items: ir.Term) -> ir.Term:
    return ir.Apply("list", items, place)


def branch(test: ir.Term, then: ir.Block, otherwise: ir.Block, place: Place) -> ir.Branch:
    return ir.Branch((ir.Arm(test, then, place),), otherwise, place)


def addends(node: s.Expr, sign: int = 1) -> list[tuple[int, s.Expr]]:
    if isinstance(node, s.Operation) and node.name in ("+", "-"):
        left, right = node.operands
        return [*addends(left, sign), *addends(right, sign if node.name == "+" else -sign)]
    return [(sign, node)]


class Expressions(ABC):
    """Lowers the expressions of one routine. Operations are added to `out`."""

    def __init__(self, model: d.Model) -> None:
        self.model = model
        self.out: list[ir.Op] = []
        self.renamed: dict[str, ir.Term] = {}
        self.deferred: set[str] = set()
        """The variables that may hold a blank cell, which is a fault only once it is used."""
        self.runs: dict[str, d.Process] = {}

    @abstractmethod
    def called(self, node: s.Call, arguments: tuple[ir.Term, ...]) -> ir.Call | ir.Start: ...

    @contextmanager
    def nested(self) -> Iterator[list[ir.Op]]:
        """Collects the operations of an inner block."""
        outer, renamed = self.out, dict(self.renamed)
        self.out = []
        yield self.out
        self.out, self.renamed = outer, renamed

    def named(self, term: ir.Term, place: Place) -> ir.Term:
        self.out.append(ir.Let(name := temporary(), term, place))
        return ir.Var(name)

    def drawn(self, source: ir.Source, place: Place) -> ir.Term:
        self.out.append(ir.Draw(name := temporary(), source, place))
        return ir.Var(name)

    def apart(self, node: s.Expr) -> ir.Call:
        """The expression as a routine of its own."""
        with self.nested() as ops:
            term = self.value(node)
        return outlined(tuple(ops), term, node.place, self.model.rolls(node))

    def value(self, node: s.Expr) -> ir.Term:
        term = self.unchecked(node)
        return ir.Apply("filled", (term,), node.place) if self.may_be_blank(node) else term

    def may_be_blank(self, node: s.Expr) -> bool:
        match node:
            case s.Word():
                return node.name in self.deferred
            case s.Lookup(holder=s.Call(kind="table", name=table)):
                return node.column in self.model.tables[table].blank_columns
            case s.Lookup():
                return self.may_be_blank(node.holder) or self._is_blank_somewhere(node.column)
            case s.Field():
                return self.may_be_blank(node.record) or self._is_blank_somewhere(node.name)
            case s.Operation(name="list", operands=parts) | s.RecordOf(values=parts):
                return any(map(self.may_be_blank, parts))
            case s.Conditional(word="if"):
                return self.may_be_blank(node.then) or self.may_be_blank(node.otherwise)
            case s.Each(item=inner) | s.Let(body=inner):
                return self.may_be_blank(inner)
        return False

    def _is_blank_somewhere(self, column: str | None) -> bool:
        return any(column in table.blank_columns for table in self.model.tables.values())

    def unchecked(self, node: s.Expr) -> ir.Term:
        """A term whose value may be a blank cell, or hold one."""
        place = node.place
        match node:
            case s.Literal():
                return ir.Const(node.value)
            case s.Word():
                return self.renamed.get(node.name) or ir.Var(node.name)
            case s.Call():
                return self._call(node)
            case s.Operation():
                term = self._operation(node)
                # Naming the result at once lets the rolls behind it be forgotten.
                return (
                    self.named(term, place) if self.model.rolls(node) and type(term) is not ir.Var else term
                )
            case s.Conditional():
                return self._conditional(node)
            case s.Dice() if node.keeps[1:]:
                return self._kept_in_turn(node)
            case s.Dice():
                return self._pool(place, [node]) if node.pool else self.drawn(self._dice(node), place)
            case s.RecordOf(values=parts) if all(type(part) is s.Literal for part in parts):
                return ir.Const(Record(node.names, tuple(cast(s.Literal, part).value for part in parts)))
            case s.RecordOf():
                return ir.Apply("record", (ir.Const(node.names), *map(self.unchecked, node.values)), place)
            case s.Field():
                return self._field(node)
            case s.Lookup():
                return self._lookup(node)
            case s.Each():
                return self._each(node)
            case s.Let():
                return self._let(node)
            case s.OutOfRange(message=message):
                words = ir.Const(message.text), ir.Const(tuple(word.name for word in message.words))
                return ir.Apply("out of range", (*words, *map(self.value, message.words)), place)
            case s.Given():
                self.out.append(ir.Observe(self.value(node.test), node.test.place))
                return self.value(node.subject)
            case s.Measure(kind="mean", subject=s.Query(kind="wait" | "end") as query):
                return self._settled(replace(self.look(query), mean=True))
            case s.Measure():
                return ir.Measure("chance" if node.kind == "chance" else "mean", self.apart(node.subject))
            case s.Aim():
                return self._settled(replace(self.look(node.query), aim=1 if node.greatest else -1))
            case s.Query():
                look = self.look(node)
                return self.drawn(look, place) if self.model.rolls(node) else self._settled(look)
        raise AssertionError(node)

    def _call(self, node: s.Call) -> ir.Term:
        if node.kind == "table":
            return ir.Const(self.model.tables[node.name])
        if node.kind == "setting":
            return ir.Apply("reading", (ir.Const(node.name),), node.place)
        arguments = tuple(map(self.value, node.arguments))
        if node.kind == "term":
            return ir.Apply("term", (ir.Const(self.model.terms[node.name]), *arguments), node.place)
        call = self.called(node, arguments)
        return self.drawn(call, node.place) if isinstance(call, ir.Call) and call.routine.rolls else call

    def _let(self, node: s.Let) -> ir.Term:
        value, place = self.value(node.value), node.place
        if self.model.rolls(node.body):
            value = self.named(value, place)
        if isinstance(value, ir.Var | ir.Const):
            self.renamed[node.name] = value
            return self.unchecked(node.body)
        binder = ir.Binder(temporary(), listing(place, value))
        self.renamed[node.name] = ir.Var(binder.name)
        only = ir.Each((binder,), self.unchecked(node.body), place)
        return ir.Apply("lookup", (only, ir.Const(1), ir.Const(None)), place)

    def _conditional(self, node: s.Conditional) -> ir.Term:
        test, lower = self.value(node.test), self.unchecked if node.word == "if" else self.value
        if not (self.model.rolls(node.then) or self.model.rolls(node.otherwise)):
            return ir.Pick(test, lower(node.then), lower(node.otherwise))
        name, sides = temporary(), []
        for side in (node.then, node.otherwise):
            with self.nested() as ops:
                ops.append(ir.Let(name, lower(side), side.place))
            sides.append(tuple(ops))
        self.out.append(branch(test, sides[0], sides[1], node.place))
        return ir.Var(name)

    def _kept_in_turn(self, node: s.Dice) -> ir.Term:
        """A routine of its own, so that a worked example gives it one roll. Rolls in its operands come first."""

        def rolled(part: s.Expr) -> s.Expr:
            if not self.model.rolls(part):
                return part
            return s.Word(part.place, cast(ir.Var, self.named(self.value(part), part.place)).name)

        count, faces = rolled(node.count), rolled(node.faces)
        modifiers = tuple(replace(modifier, amount=rolled(modifier.amount)) for modifier in node.modifiers)
        call = self.apart(kept_in_turn(replace(node, count=count, faces=faces, modifiers=modifiers)))
        routine = replace(call.routine, place=node.place, is_dice=True)
        return self.drawn(replace(call, routine=routine), node.place)

    def _dice(self, node: s.Dice) -> ir.Dice:
        operands = (node.count, node.faces, *(modifier.amount for modifier in node.modifiers))
        modifiers = tuple((modifier.kind, modifier.sign) for modifier in node.modifiers)
        return ir.Dice(tuple(map(self.value, operands)), modifiers, node.explode, node.place)

    def _field(self, node: s.Field) -> ir.Term:
        record = self.unchecked(node.record)
        if isinstance(record, ir.Apply) and record.operator == "record" and isinstance(node.record, s.Word):
            # A look's own process, whose states are variables.
            names = cast("tuple[str, ...]", cast(ir.Const, record.operands[0]).value)
            return record.operands[1 + names.index(node.name)]
        cell = ir.Apply("field", (record, ir.Const(node.name)), node.place)
        holds_dice = any(table.has_dice(node.name) for table in self.model.tables.values())
        return self.drawn(ir.Cell(cell), node.place) if holds_dice and self.model.rolls(node) else cell

    def _lookup(self, node: s.Lookup) -> ir.Term:
        holder = self.unchecked(node.holder)
        cell = ir.Apply("lookup", (holder, self.value(node.key), ir.Const(node.column)), node.place)
        table = holder.value if isinstance(holder, ir.Const) else None
        holds_dice = isinstance(table, d.Table) and node.column and table.has_dice(node.column)
        return self.drawn(ir.Cell(cell), node.place) if holds_dice else cell

    # Operators

    def _operation(self, node: s.Operation) -> ir.Term:
        name, operands, place = node.name, node.operands, node.place
        if name == "happens":
            return self.drawn(ir.Happens(self.value(operands[0]), place), place)
        if name == "pool":
            return self._pool(place, list(operands))
        rolling = sum(map(self.model.rolls, operands))
        if name == "list":
            if rolling > _FEW_ROLLS:
                return self._pool(place, [node], ordered=True)
            return listing(place, *map(self.unchecked, operands))
        if name in ("+", "-") and sum(self.model.rolls(part) for _, part in addends(node)) > 1:
            return self._total(addends(node), place)
        if name in COMPARISONS and rolling == 2 and (name[0] in "<>" or any(map(_is_a_sum, operands))):
            gap = self._total([*addends(operands[0]), *addends(operands[1], -1)], place)
            return ir.Apply(name, (gap, ir.Const(0)), place)
        if name in FOLDS and rolling and (folded := self._fold(name, operands[0], place)):
            return folded
        lower = self._unordered if name in _IGNORE_ORDER else self.value
        return ir.Apply(name, tuple(map(lower, operands)), place)

    def _total(self, parts: list[tuple[int, s.Expr]], place: Place) -> ir.Term:
        self.out.append(ir.Let(name := temporary(), ir.Const(0), place))
        for sign, part in parts:
            self.earn(name, sign, part, place)
        return ir.Var(name)

    def earn(self, name: str, sign: int, node: s.Expr, place: Place) -> None:
        amount = self.value(node)
        self.out.append(ir.Earn(name, amount if sign > 0 else ir.Apply("negative", (amount,), place), place))

    def _fold(self, function: str, items: s.Expr, place: Place) -> ir.Term | None:
        """A function of a list that is rolled for it, taking in an item at a time and keeping no list."""
        is_listed = isinstance(items, s.Operation) and items.name == "list"
        if not (
            self._rolls_within(items) or (is_listed and sum(map(self.model.rolls, s.children(items))) > 1)
        ):
            return None
        name = temporary()
        so_far, extreme = ir.Var(name), "highest" if function == "max" else "lowest"

        def take(item: s.Expr) -> None:
            term = self.value(item)
            if function in ("sum", "count"):
                self.out.append(ir.Earn(name, term if function == "sum" else ir.Const(1), place))
            elif function in ("any", "all"):
                self.out.append(
                    ir.Let(name, ir.Apply(function, (listing(place, so_far, term),), place), place)
                )
            else:
                both = ir.Apply("join", (so_far, listing(place, term)), place)
                self.out.append(ir.Let(name, ir.Apply(extreme, (ir.Const(1), both), place), place))

        first = {"sum": 0, "count": 0, "any": False, "all": True}.get(function, ())
        self.out.append(ir.Let(name, ir.Const(first), place))
        if isinstance(items, s.Each):
            self._loops(items.binders, lambda: take(items.item))
        else:
            assert isinstance(items, s.Operation)
            for operand in items.operands:
                take(operand)
        return ir.Apply(function, (so_far,), place) if function in ("min", "max") else so_far

    # Lists

    def _rolls_within(self, node: s.Expr) -> bool:
        """Whether it is a list `for` that rolls again after its first source."""
        if not isinstance(node, s.Each):
            return False
        return self.model.rolls(node.item) or self._length_rolls(node)

    def _length_rolls(self, node: s.Each) -> bool:
        return any(self.model.rolls(part) for part in (node.binders[0].test, *node.binders[1:]) if part)

    def _has_own_rolls(self, node: s.Expr) -> bool:
        """Whether it is a list whose length is settled before its items roll, each by itself."""
        if isinstance(node, s.Each):
            return self.model.rolls(node.item) and not self._length_rolls(node)
        return isinstance(node, s.Operation) and node.name == "list" and self.model.rolls(node)

    def _unordered(self, node: s.Expr) -> ir.Term:
        return self._pool(node.place, [node]) if self._has_own_rolls(node) else self.value(node)

    def _pool(self, place: Place, lists: list[s.Expr], ordered: bool = False) -> ir.Term:
        parts: list[ir.Dice | ir.Items | ir.Term] = []
        for node in lists:
            if isinstance(node, s.Dice) and not node.keeps[1:]:
                parts.append(self._dice(node))
            elif not self._has_own_rolls(node):
                parts.append(self.value(node))
            elif isinstance(node, s.Each):
                with self.nested() as first_source:
                    parts.append(ir.Items(tuple(map(self._binder, node.binders)), self._item(node.item)))
                self.out += first_source
            else:
                assert isinstance(node, s.Operation)
                parts += [ir.Items((), self._item(item)) for item in node.operands]
        name = temporary()
        self.out.append(ir.Reveal((ir.Pool(name, tuple(parts), place, ordered),), (), (name,), place))
        return ir.Var(name)

    def _item(self, node: s.Expr) -> ir.Call:
        """One roll of a list. A die that is a rule of its own needs no routine around it."""
        match (call := self.apart(node)).routine.body:
            case (ir.Draw(source=ir.Call(arguments=()) as die), ir.Return(value=ir.Var())):
                return die
        return call

    def _each(self, node: s.Each) -> ir.Term:
        place = node.place
        if self._has_own_rolls(node):
            return self._pool(place, [node], ordered=True)
        if self._rolls_within(node):
            self.out.append(ir.Let(name := temporary(), ir.Const(()), place))

            def append() -> None:
                longer = ir.Apply("join", (ir.Var(name), listing(place, self.unchecked(node.item))), place)
                self.out.append(ir.Let(name, longer, place))

            self._loops(node.binders, append)
            return ir.Var(name)
        outer = dict(self.renamed)
        each = ir.Each(tuple(map(self._binder, node.binders)), self.unchecked(node.item), place)
        self.renamed = outer
        return each

    def _binder(self, binder: s.Binder) -> ir.Binder:
        """Lowers a binder under a unique name, so that no back end has to deal with shadowing."""
        source, name = self.value(binder.source), temporary(binder.name)
        self.renamed[binder.name] = ir.Var(name)
        return ir.Binder(name, source, self.value(binder.test) if binder.test else None)

    def _loops(self, binders: tuple[s.Binder, ...], innermost: Callable[[], None]) -> None:
        if not binders:
            return innermost()
        self.loop(binders[0], temporary(binders[0].name), lambda: self._loops(binders[1:], innermost))

    def loop(self, binder: s.Binder, name: str, body: Callable[[], None], place: Place | None = None) -> None:
        source = self.value(binder.source)
        with self.nested() as ops:
            self.renamed[binder.name] = ir.Var(name)
            test = self.value(binder.test) if binder.test else None
            with self.nested() as inner:
                body()
            ops += [branch(test, tuple(inner), (), binder.place)] if test else inner
        self.out.append(ir.For(name, source, tuple(ops), place or binder.place))

    # Processes

    def look(self, node: s.Query) -> ir.Query:
        place, run = node.place, self.unchecked(s.Word(node.place, node.run))
        names = (*(state.name for state in self.runs[node.run].states), "ended")
        ended = ir.Apply("!=", (ir.Var(ir.ENDING), ir.Const(0)), place)
        parts: dict[str, ir.Term] = {
            name: ended if name == "ended" else ir.Var(name) for name in sorted(names)
        }
        outer = sorted(s.variables_read(node.subject) - {node.run})
        captured = tuple((f"#outer {name}", self.unchecked(s.Word(place, name))) for name in outer)
        with self.nested():
            self.renamed = {name: ir.Var(f"#outer {name}") for name in outer}
            self.renamed[node.run] = ir.Apply("record", (ir.Const(tuple(parts)), *parts.values()), place)
            subject = ir.Const(None) if node.kind == "plan" else self.value(node.subject)
        steps = self.value(node.steps) if node.steps else None
        given = self.look(node.given) if node.given else None
        return _QUERIES[node.kind](run, subject, captured, place, steps, given=given)

    def _settled(self, look: ir.Query) -> ir.Term:
        """A look that has one value, as a term."""
        name = temporary()
        return outlined((ir.Draw(name, look, look.place),), ir.Var(name), look.place, rolls=False)


def _is_a_sum(node: s.Expr) -> bool:
    return len(addends(node)) > 1 or (isinstance(node, s.Dice) and not node.pool)
