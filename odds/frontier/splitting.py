"""Splits an operation into simpler ones that each read fewer variables, and so meet fewer distinct values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from odds.core import ir
from odds.core.analysis import Names, bound, uses
from odds.core.expressions import branch, listing, temporary

RESULT = "#result"
Varying = Callable[[Names], tuple[str, ...]]


def split(op: ir.Op, varying: Varying) -> ir.Block:
    """The operation itself, if it is as simple as it gets."""
    place, before = op.place, list[ir.Op]()

    def hoisted(terms: tuple[ir.Term, ...], always: bool) -> tuple[ir.Term, ...]:
        everything, named = varying(uses(*terms)), []
        for term in terms:
            reads = varying(uses(term))
            is_simpler = (
                always or len(reads) < len(everything) or isinstance(term, ir.Apply | ir.Pick | ir.Call)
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
        case ir.Let(value=ir.Pick() as pick):
            then, otherwise = (replace(op, value=side) for side in (pick.then, pick.otherwise))
            return (branch(pick.test, (then,), (otherwise,), place),)
        case ir.Let(value=ir.Apply() as applied) if applied.operator != "attempt":
            simpler = replace(op, value=replace(applied, operands=hoisted(applied.operands, always=False)))
        case ir.Let(value=ir.Call() as call):
            simpler = replace(op, value=replace(call, arguments=hoisted(call.arguments, always=False)))
    return (*before, simpler) if before else (op,)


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
