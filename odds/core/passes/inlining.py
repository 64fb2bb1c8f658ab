"""Writes out the rules that give a pool, and those that roll and are handed one, so that fusion sees the whole fold."""

from __future__ import annotations

from dataclasses import replace

from odds.core import ir
from odds.core.analysis import (
    NONE,
    Names,
    definitions,
    operations,
    rebuilt,
    uses,
    walk,
    with_blocks,
)
from odds.core.decks import drawn_decks, is_only_drawn
from odds.core.expressions import temporary
from odds.core.passes.fusion import lists_after

_LARGEST = 400


def run(block: ir.Block, live: Names) -> ir.Block:
    done: list[ir.Op] = []
    waiting, lists = list(reversed(block)), NONE
    while waiting:
        op = waiting.pop()
        if isinstance(op, ir.Draw) and isinstance(call := op.source, ir.Call) and _is_plain(call.routine):
            if _is_handed(call, lists) or _gives_a_pool(call.routine):
                waiting += reversed(_written_out(op.name, call))
                continue
        lists = lists_after(op, lists)
        done.append(with_blocks(op, live, run))
    return tuple(done)


def _is_handed(call: ir.Call, lists: Names) -> bool:
    """Whether it reads one of the lists. A deck that it only draws from does better in a rule of its own."""
    body = call.routine.body
    decks = [deck for deck in drawn_decks(body) if is_only_drawn(deck, body, directly=True)]
    given = zip(call.routine.parameters, call.arguments, strict=True)
    return not lists.isdisjoint(uses(*(argument for name, argument in given if name not in decks)))


def _is_plain(routine: ir.Routine) -> bool:
    """Whether it is short, is left only at its last line, and has nothing that speaks of variables by name."""
    leaving = [op for op in operations(routine.body) if isinstance(op, ir.Return | ir.Observe)]
    nodes = list(walk(*routine.body))
    by_name = any(isinstance(n, ir.Query) or (isinstance(n, ir.Branch) and n.quoted) for n in nodes)
    return leaving == [*routine.body[-1:]] and len(nodes) < _LARGEST and not by_name


def _gives_a_pool(routine: ir.Routine) -> bool:
    *body, last = routine.body
    assert isinstance(last, ir.Return)
    lists = NONE
    for op in (*body, ir.Let("#given", last.value, last.place)):
        lists = lists_after(op, lists)
        if isinstance(op, ir.Draw) and isinstance(call := op.source, ir.Call) and _is_plain(call.routine):
            lists |= {op.name} if _gives_a_pool(call.routine) else NONE
    return "#given" in lists


def _written_out(name: str, call: ir.Call) -> list[ir.Op]:
    routine, suffix = call.routine, temporary()
    local = {*routine.parameters, *definitions(*routine.body)}

    def new(old: str) -> str:
        return f"{suffix} {old}" if old in local else old

    def renamed(node: ir.Node) -> ir.Node:
        node = rebuilt(node, renamed)
        match node:
            case ir.Var() | ir.Let() | ir.Earn() | ir.Draw() | ir.For() | ir.Pool():
                return replace(node, name=new(node.name))
            case ir.Reveal():
                return replace(node, outputs=tuple(map(new, node.outputs)))
            case ir.Hands():
                return replace(
                    node, sizes=tuple((new(n), size, at) for n, size, at in node.sizes), rest=new(node.rest)
                )
            case ir.Text():
                template = node.template
                for old in node.names:
                    template = template.replace(f"{{{old}}}", f"{{{new(old)}}}")
                return ir.Text(template, tuple(map(new, node.names)))
        return node

    given = [
        ir.Let(new(parameter), term, call.place)
        for parameter, term in zip(routine.parameters, call.arguments, strict=True)
    ]
    *body, last = (renamed(op) for op in routine.body)
    assert isinstance(last, ir.Return)
    return [*given, *body, ir.Let(name, last.value, last.place)]  # type: ignore[list-item]
