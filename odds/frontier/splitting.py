"""Splits an operation into simpler ones that each read fewer variables, and so meet fewer distinct values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import cast

from odds.core import ir
from odds.core.analysis import Names, bound, outlined, rebuilt, uses, walk
from odds.core.expressions import branch, listing, temporary

RESULT = "#result"
_SHORT = 8
Varying = Callable[[Names], tuple[str, ...]]


def split(op: ir.Op, varying: Varying) -> ir.Block:
    """The operation itself, if it is as simple as it gets."""
    place, before = op.place, list[ir.Op]()

    def hoisted(terms: tuple[ir.Term, ...], always: bool) -> tuple[ir.Term, ...]:
        everything, named = varying(uses(*terms)), []
        for term in terms:
            reads = varying(uses(term))
            is_simpler = (
                always
                or len(reads) < len(everything)
                or isinstance(term, ir.Apply | ir.Pick | ir.Call | ir.Each)
            )
            if reads and is_simpler and not isinstance(term, ir.Var):
                before.append(ir.Let(name := temporary(), term, place))
                term = ir.Var(name)
            named.append(term)
        return tuple(named)

    simpler: ir.Op = op
    match op:
        case ir.Branch(cases=True, arms=arms) if any(arm.body for arm in arms) or op.otherwise:
            return _cases(op)
        case ir.Reveal(lists=(ir.Hands(sizes=sizes) as hands,)) if op.body or len(sizes) > 1:
            if all(isinstance(size, ir.Const) and size.value == 1 for _, size, _ in sizes):
                decks = [hands.deck, *[ir.Var(hands.rest)] * len(sizes)]
                each = (
                    replace(hands, deck=deck, sizes=(size,)) for deck, size in zip(decks, sizes, strict=False)
                )
                return *(ir.Reveal((draw,), (), bound(draw), place) for draw in each), *op.body
        case ir.Reveal(lists=lists):

            def sized(part: ir.Dice | ir.Items | ir.Term) -> ir.Dice | ir.Items | ir.Term:
                if isinstance(part, ir.Dice):
                    return replace(part, operands=hoisted(part.operands, always=True))
                return part

            pools = (
                replace(lot, parts=tuple(map(sized, lot.parts))) if isinstance(lot, ir.Pool) else lot
                for lot in lists
            )
            simpler = replace(op, lists=tuple(pools))
        case ir.Draw(source=ir.Dice() as dice):
            simpler = replace(op, source=replace(dice, operands=hoisted(dice.operands, always=True)))
        case ir.Draw(source=ir.Call() as call):
            simpler = replace(op, source=replace(call, arguments=hoisted(call.arguments, always=True)))
        case ir.Draw(source=ir.Happens() as happens):
            simpler = replace(op, source=replace(happens, chance=hoisted((happens.chance,), always=True)[0]))
        case ir.Earn():
            simpler = (
                replace(op, amount=hoisted((op.amount,), always=True)[0])
                if len(varying(uses(op))) > 2
                else op
            )
        case ir.Let(value=value) if len(varying(uses(value))) < 2:
            pass
        case ir.Let(value=ir.Each() as each):
            return _unrolled(op, each) or (op,)
        case ir.Let(value=ir.Pick() as pick):
            then, otherwise = (replace(op, value=side) for side in (pick.then, pick.otherwise))
            return (branch(pick.test, (then,), (otherwise,), place),)
        case ir.Let(value=ir.Apply() as applied) if applied.operator != "attempt":
            simpler = replace(op, value=replace(applied, operands=hoisted(applied.operands, always=False)))
        case ir.Let(value=ir.Call() as call):
            simpler = replace(op, value=replace(call, arguments=hoisted(call.arguments, always=False)))
    return (*before, simpler) if before else (op,)


def _unrolled(op: ir.Let, each: ir.Each) -> ir.Block:
    """A short list that is made from others, position by position, as a line for each item. Else nothing."""
    match each.binders:
        case (
            ir.Binder(source=ir.Apply(operator="..", operands=(ir.Const(1), ir.Const(int(last)))), test=None),
        ):
            index, place = each.binders[0].name, op.place
        case _:
            return ()
    lookups = _sure_lookups(each.item, index)
    is_shadowed = any(isinstance(node, ir.Binder) for node in walk(each.item))
    if is_shadowed or not lookups or not 1 < last <= _SHORT:
        return ()

    def at(node: ir.Node, position: int, items: dict[str, str]) -> ir.Node:
        if (name := _looked_up(node, index)) in items:
            return ir.Var(items[name])
        if isinstance(node, ir.Var) and node.name == index:
            return ir.Const(position)
        return rebuilt(node, lambda child: at(child, position, items))

    lines, made = list[ir.Op](), [temporary() for _ in range(last)]
    for position, result in enumerate(made, 1):
        items = {name: temporary() for name in lookups}
        lines += (
            ir.Let(items[n], cast(ir.Term, at(term, position, {})), place) for n, term in lookups.items()
        )
        item = cast(ir.Term, at(each.item, position, items))
        lines.append(ir.Let(result, outlined((), item, place, rolls=False), place))
    return *lines, replace(op, value=listing(place, *map(ir.Var, made)))


def _looked_up(node: ir.Node, index: str) -> str:
    """The name of the list, if this is its item at the index."""
    match node:
        case ir.Apply(operator="lookup", operands=(ir.Var(name), ir.Var(key), ir.Const())) if (
            key == index != name
        ):
            return name
    return ""


def _sure_lookups(term: ir.Term, index: str) -> dict[str, ir.Term]:
    """Those that are made whichever way its tests go, by the name of the list."""
    if name := _looked_up(term, index):
        return {name: term}
    if isinstance(term, ir.Pick):
        test, then, otherwise = (
            _sure_lookups(part, index) for part in (term.test, term.then, term.otherwise)
        )
        return test | {name: found for name, found in then.items() if name in otherwise}
    if isinstance(term, ir.Call) or (isinstance(term, ir.Apply) and term.operator != "attempt"):
        parts = term.arguments if isinstance(term, ir.Call) else term.operands
        return {name: found for part in parts for name, found in _sure_lookups(part, index).items()}
    return {}


def _cases(op: ir.Branch) -> ir.Block:
    """As `if`s. Only where no case applies, or several, does the line itself run, to say so."""
    place, names = op.place, [temporary() for _ in op.arms]
    tests = [ir.Let(name, arm.test, place) for name, arm in zip(names, op.arms, strict=True)]
    holding = ir.Apply("sum", (listing(place, *map(ir.Var, names)),), place)
    is_wrong = ir.Apply("!=" if op.otherwise is None else ">", (holding, ir.Const(1)), place)
    bare = replace(op, arms=tuple(replace(arm, body=()) for arm in op.arms), otherwise=op.otherwise and ())
    arms = op.otherwise or ()
    if op.otherwise is None:
        *names, _ = names
        arms = op.arms[-1].body
    for name, arm in reversed(list(zip(names, op.arms, strict=False))):
        arms = (branch(ir.Var(name), arm.body, arms, place),)
    return *tests, branch(is_wrong, (bare,), (), place), *arms
