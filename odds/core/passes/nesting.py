"""For a pool that is still read after further rolls, as when some dice are kept and the rest rolled again.

Fusion would have to hand the pool on as a list. Instead the further rolls go into its `Reveal`, to be one fold with it.
"""

from __future__ import annotations

from dataclasses import replace

from odds.core import ir
from odds.core.analysis import (
    NONE,
    Names,
    always_returns,
    contains,
    definitions,
    leaves,
    live_before,
    operations,
    outlined,
    rolls,
    with_blocks,
)
from odds.core.expressions import temporary
from odds.core.passes.fusion import Fusion, earning_apart, lists_after, rolled_apart


def run(block: ir.Block, live: Names) -> ir.Block:
    if not contains(ir.Reveal, *block):
        return block
    done: list[ir.Op] = []
    rest = tuple(part for op in block for part in rolled_apart(op))
    while rest:
        op, *after = _nested(rest[0], rest[1:], live) or rest
        rest = tuple(after)
        done.append(with_blocks(op, live_before(rest, live), run))
    return tuple(done)


def _nested(first: ir.Op, rest: ir.Block, live: Names) -> ir.Block | None:
    match first:
        case ir.Reveal(lists=(ir.Pool(),), body=(), apart=False) if rolls(*rest):
            lists = frozenset(first.outputs)
        case _:
            return None
    end = 0
    while not lists.isdisjoint(live_before(rest[end:], live)):
        if end == len(rest):
            return None
        lists = lists_after(rest[end], lists)
        end += 1
    inside, after = rest[:end], rest[end:]
    if leaves(*inside):
        if not always_returns(rest):
            return None
        inside, after = rest, ()
    if not (rolls(*inside) and all(map(_fits, operations(inside)))):
        return None
    if not Fusion(first, rest, live).result().hands_on_a_list:
        return None
    if leaves(*inside):
        given = ir.Draw(name := temporary(), outlined(rest, ir.Const(None), first.place, True), first.place)
        return replace(first, body=(given,), outputs=(name,)), ir.Return(ir.Var(name), first.place)
    inside, earned = earning_apart(inside, NONE)
    outputs = definitions(first, *inside) & live_before((*earned, *after), live)
    return replace(first, body=inside, outputs=tuple(sorted(outputs))), *earned, *after


def _fits(op: ir.Op) -> bool:
    """Whether a fold can have it."""
    match op:
        case ir.Reveal():
            return isinstance(op.lists[0], ir.Pool)
        case ir.Draw():
            return isinstance(op.source, ir.Dice | ir.Call)
        case ir.Loop():
            return not rolls(op)
    return not isinstance(op, ir.Choose | ir.Observe)
