"""Loop fusion for a pool whose dice each lead to further rolls: each die is rolled with what follows from it.

The dice are independent, so that is the same wherever their order, highest first, cannot be told.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from odds.core import ir
from odds.core.analysis import (
    NONE,
    Names,
    children,
    contains,
    definitions,
    live_before,
    only_earned,
    operations,
    outlined,
    rolls,
    uses,
    walk,
    with_blocks,
)
from odds.core.expressions import branch, listing, temporary
from odds.core.slicing import can_refuse
from odds.errors import Place
from odds.language.builtins import ORDER_FREE

_OF_ONE_DIE = {"once", "always", "floor", "cap"}
_IGNORE_ORDER = (*ORDER_FREE, "highest", "lowest", "bag", "without", "unpaired", "selections")


def run(block: ir.Block, live: Names) -> ir.Block:
    done = list(block)
    for at in reversed(range(len(done))):
        op = done[at]
        if isinstance(op, ir.For) and (pooled := _pooled(op, tuple(done[at + 1 :]), live)):
            done[at : at + 1] = pooled
        elif contains(ir.Reveal, op):
            done[at] = with_blocks(op, live_before(tuple(done[at + 1 :]), live), run)
            done[at:] = _distributed(op, tuple(done[at + 1 :]), live) or done[at:]
    return tuple(done)


def _pooled(loop: ir.For, after: ir.Block, live: Names) -> ir.Block | None:
    """A loop that rolls, and only puts things in piles and adds to counts, is a pool of what each round gives."""
    body, place = loop.body, loop.place
    lets = [op for op in operations(body) if isinstance(op, ir.Let)]
    named = {op.name: op.value for op in lets if op.name[0] == "#"}
    puts = [op for op in lets if _puts(op.name, named.get(getattr(op.value, "name", ""), op.value))]
    if not (puts and rolls(loop)) or _leaves(*body):
        return None
    kept = sorted(definitions(loop) & (live_before(after, live) | live_before(body, NONE) - {loop.name}))
    piles = {op.name for op in puts}.intersection(kept)
    mentions = [name for node in walk(*body) for name in _named_by(node) if name in piles]
    if (
        not piles
        or len(mentions) > 2 * sum(op.name in piles for op in puts)
        or {*kept} - piles - only_earned(body)
    ):
        return None
    starts = tuple(ir.Let(name, ir.Const(() if name in piles else 0), place) for name in kept)
    call = outlined((*starts, *body), listing(place, *map(ir.Var, kept)), place, rolls=True)
    pool = ir.Pool(temporary(), (ir.Items((ir.Binder(loop.name, loop.source),), call),), place)
    gathered: list[ir.Op] = [ir.Reveal((pool,), (), (pool.name,), place)]
    for index, name in enumerate(kept):
        each = ir.Binder(temporary(), ir.Var(pool.name))
        gain = ir.Apply("part", (ir.Var(each.name), ir.Const(index)), place)
        if name in piles:
            put = ir.Each((each, item := ir.Binder(temporary(), gain)), ir.Var(item.name), place)
            gathered.append(ir.Let(name, ir.Apply("bag", (ir.Var(name), put), place), place))
        else:
            gathered.append(ir.Earn(name, ir.Apply("sum", (ir.Each((each,), gain, place),), place), place))
    return tuple(gathered)


def _puts(pile: str, value: ir.Term) -> bool:
    match value:
        case ir.Apply(operator="bag", operands=(ir.Var(name=first), *_)):
            return first == pile
    return False


def _named_by(node: ir.Node) -> Iterable[str]:
    """The variables that this node itself reads or sets."""
    if isinstance(node, ir.Var | ir.Text):
        return uses(node)
    if isinstance(node, ir.Branch):
        return node.quoted
    return definitions(node) if isinstance(node, ir.Let | ir.Draw | ir.Reveal) else ()


def _distributed(op: ir.Op, rest: ir.Block, live: Names) -> ir.Block | None:
    match op:
        case ir.Reveal(lists=(ir.Pool() as pool,), body=(), outputs=(_,)):
            name, rest = _renamed(pool.name, rest, live)
        case _:
            return None
    at = next(
        (at for at, operation in enumerate(rest) if name in uses(operation) | definitions(operation)), None
    )
    parts = [part for part in map(_one_at_a_time, pool.parts) if part]
    if at is None or len(parts) < len(pool.parts) or not uses(op).isdisjoint(definitions(*rest[:at])):
        return None
    between, reader, after = rest[:at], rest[at], rest[at + 1 :]
    if name in live_before(after, live):
        return None
    if all(isinstance(part, ir.Dice) for part in pool.parts):
        # The pool is still rolled, for its faults.
        between = replace(op, outputs=()), *between
    elif _leaves(*between) or can_refuse(*between):
        return None
    match reader:
        case ir.For(source=ir.Var(name=source), body=body) if source == name and name not in uses(*body):
            kept = definitions(reader) & (live_before(after, live) | live_before(body, NONE))
            if _leaves(*body) or reader.name in live_before(after, live) or not rolls(reader):
                return None
            if not kept - {reader.name} <= only_earned(body):
                return None
            loops = (
                _loops(binders, (ir.Draw(reader.name, die, op.place), *body), reader.place)
                for binders, die in parts
            )
            return *between, *chain(*loops), *after
        case ir.Reveal(lists=(ir.Pool(parts=(ir.Items(binders=(binder,), call=call),)) as made,), body=()):
            if not isinstance(binder.source, ir.Var) or binder.source.name != name:
                return None
            ordered = made.ordered and _shows_order(made.name, after, live)
            if name in uses(call, binder.test) or (ordered and (binder.test or not pool.ordered)):
                return None
            items = tuple(ir.Items(binders, _following(die, binder, call)) for binders, die in parts)
            if not binder.test:
                return *between, replace(reader, lists=(replace(made, parts=items, ordered=ordered),)), *after
            some, place = ir.Pool(temporary(), items, made.place), reader.place
            outer = ir.Binder(temporary(), ir.Var(some.name))
            inner = ir.Binder(temporary(), ir.Var(outer.name))
            flat = ir.Apply("bag", (ir.Each((outer, inner), ir.Var(inner.name), place),), place)
            return (
                *between,
                ir.Reveal((some,), (), (some.name,), place),
                ir.Let(made.name, flat, place),
                *after,
            )
    return None


def _one_at_a_time(part: ir.Node) -> tuple[tuple[ir.Binder, ...], ir.Source] | None:
    """What to go through, and what to draw each time."""
    if isinstance(part, ir.Items):
        return part.binders, part.call
    if not isinstance(part, ir.Dice) or part.explode or not dict(part.modifiers).keys() <= _OF_ONE_DIE:
        return None
    count, *others = part.operands
    each = ir.Binder(temporary(), ir.Apply("..", (ir.Const(1), count), part.place))
    return (each,), replace(part, operands=(ir.Const(1), *others))


def _leaves(*block: ir.Op) -> bool:
    return contains(ir.Return | ir.Choose | ir.Observe, *block)


def _loops(binders: tuple[ir.Binder, ...], body: ir.Block, place: Place) -> ir.Block:
    for binder in reversed(binders):
        body = (branch(binder.test, body, (), place),) if binder.test else body
        body = (ir.For(binder.name, binder.source, body, place),)
    return body


def _following(die: ir.Source, binder: ir.Binder, call: ir.Call) -> ir.Call:
    """Rolls a die and then its item. If a test may leave it out, it gives a list of the one item, or of none."""
    place, item = call.place, temporary()
    first, second = ir.Draw(binder.name, die, place), ir.Draw(item, call, place)
    if not binder.test:
        return outlined((first, second), ir.Var(item), place, rolls=True)
    wanted = branch(binder.test, (second, ir.Return(listing(place, ir.Var(item)), place)), (), place)
    return outlined((first, wanted), ir.Const(()), place, rolls=True)


def _renamed(name: str, rest: ir.Block, live: Names) -> tuple[str, ir.Block]:
    """The last name of a value, and the lines left, after skipping the lines that only rename it."""
    match rest:
        case [ir.Let(value=ir.Var(name=given)) as let, *_] if given == name and name not in live_before(
            rest[1:], live
        ):
            return _renamed(let.name, rest[1:], live)
    return name, rest


def _shows_order(name: str, rest: ir.Block, live: Names) -> bool:
    def shows(node: ir.Node, matters: bool) -> bool:
        if isinstance(node, ir.Var):
            return matters and node.name == name
        if isinstance(node, ir.Each):
            parts = [
                (part, matters or part is not binder.source)
                for binder in node.binders
                for part in children(binder)
            ]
            return shows(node.item, True) or any(shows(*part) for part in parts)
        if isinstance(node, ir.Text | ir.Branch) and name in _named_by(node):
            return True
        ignores = isinstance(node, ir.Apply) and node.operator in _IGNORE_ORDER
        ignores |= isinstance(node, ir.Pool) and not node.ordered
        among = node.operands[1:] if isinstance(node, ir.Apply) and node.operator == "in" else ()
        return any(shows(child, not (ignores or child in among)) for child in children(node))

    name, rest = _renamed(name, rest, live)
    return name in live or any(shows(op, True) for op in rest)
