"""Loop fusion for pools: every read of a pool is moved into the `Reveal` that rolls it.

Only what those reads come to is then handed on, so the ways that the pool can fall need never be listed.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, cast, get_args

from odds.core import ir
from odds.core.analysis import (
    NONE,
    Names,
    always_returns,
    applies,
    bound,
    children,
    contains,
    definitions,
    is_straight,
    leaves,
    live_before,
    only_earned,
    operations,
    outlined,
    rebuilt,
    rolls,
    uses,
    walk,
    walk_calls,
    with_blocks,
)
from odds.core.expressions import listing, temporary
from odds.core.slicing import can_refuse

_TERMS = get_args(ir.Term)
_EAGER = (
    ir.Let | ir.Earn | ir.Draw | ir.Return | ir.Observe | ir.Apply | ir.Call | ir.Dice | ir.Happens | ir.Cell
)
"""Each of these works out all its parts. Any other is sure to work out only its first."""
_KEEP_LISTS = (
    *("sorted", "sets", "distinct", "highest", "lowest", "bag", "join", "list", "record", "filled"),
    *("without", "unpaired", "selections", "replaced"),
)


def run(block: ir.Block, live: Names) -> ir.Block:
    done: list[ir.Op] = []
    block = tuple(part for op in block for part in rolled_apart(op))
    while block:
        op, block = block[0], block[1:]
        if isinstance(op, ir.Reveal) and op.outputs and not op.body:
            before, op, block, _ = Fusion(op, block, live).result()
            done += run(before, live_before((op, *block), live))
        elif contains(ir.Reveal, op):
            op = with_blocks(op, live_before(block, live), run)
        done.append(op)
    return tuple(done)


def rolled_apart(op: ir.Op) -> ir.Block:
    """Splits a pool of dice and existing lists into a roll and then a `bag`, so that those lists can be fused too."""
    if not (isinstance(op, ir.Reveal) and not op.body and isinstance(pool := op.lists[0], ir.Pool)):
        return (op,)
    at_hand = [part for part in pool.parts if not isinstance(part, ir.Dice | ir.Items)]
    rolled = replace(pool, parts=tuple(part for part in pool.parts if isinstance(part, ir.Dice | ir.Items)))
    if not at_hand or pool.ordered:
        return (op,)
    if not rolled.parts:
        return (ir.Let(pool.name, ir.Apply("bag", tuple(at_hand), op.place), op.place),)
    both = ir.Apply("bag", (ir.Var(name := temporary()), *at_hand), op.place)
    return ir.Reveal((replace(rolled, name=name),), (), (name,), op.place), ir.Let(pool.name, both, op.place)


def _is_list(term: ir.Term, lists: Names) -> bool:
    """Whether its value may tell as much as one of the lists does."""
    match term:
        case ir.Var() | ir.Each():
            return not lists.isdisjoint(uses(term))
        case ir.Apply(operator="lookup", operands=(ir.Each(item=item), *_)):
            return _is_list(item, lists)
        case ir.Apply():
            return term.operator in _KEEP_LISTS and any(_is_list(operand, lists) for operand in term.operands)
        case ir.Pick():
            return _is_list(term.then, lists) or _is_list(term.otherwise, lists)
    return False


def lists_after(op: ir.Op, lists: Names) -> Names:
    """The variables that hold a pool, or a list made from one."""
    if isinstance(op, ir.Reveal):
        return lists.union(op.outputs)
    for inner in operations((op,)):
        if isinstance(inner, ir.Let) and _is_list(inner.value, lists):
            lists |= {inner.name}
        elif inner is op:
            lists -= definitions(op) if isinstance(op, ir.Let | ir.Draw) else NONE
    return lists


def _commute(op: ir.Op, others: list[ir.Op]) -> bool:
    changed = definitions(*others)
    return changed.isdisjoint(uses(op) | definitions(op)) and definitions(op).isdisjoint(uses(*others))


def earning_apart(block: ir.Block, own: Names) -> tuple[ir.Block, ir.Block]:
    """The block, and lines that then add to what it only adds to, so that no fold depends on where that stood."""
    gains, place = {name: temporary() for name in sorted(only_earned(block) - own)}, block[0].place

    def apart(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Earn) and node.name in gains:
            return replace(node, name=gains[node.name])
        return rebuilt(node, apart) if isinstance(node, ir.Arm | ir.Branch | ir.For | ir.Loop) else node

    starts = (ir.Let(gain, ir.Const(0), place) for gain in gains.values())
    earned = tuple(ir.Earn(name, ir.Var(gain), place) for name, gain in gains.items())
    return (*starts, *cast(ir.Block, map(apart, block))), earned


def _chooses(op: ir.Op) -> bool:
    """Whether it makes a choice or follows a plan. A plan reads every state, so a pool would be dealt for each."""
    return any(isinstance(node, ir.Choose) for node in walk(op)) or applies("planned", walk(op))


class Fused(NamedTuple):
    before: ir.Block
    reveal: ir.Reveal
    after: ir.Block
    hands_on_a_list: bool


class Fusion:
    """Sorts the operations after a `Reveal` into those that go before it, into it, and after it."""

    def __init__(self, reveal: ir.Reveal, rest: ir.Block, live: Names) -> None:
        self._reveal, self._rest, self._live = reveal, _with_one_return(rest), live
        self._sources = list(reveal.lists)
        self._before: list[ir.Op] = []
        self._inside: list[ir.Op] = []
        self._after: list[ir.Op] = []
        self._lists = self._derived = frozenset(reveal.outputs)
        self._needed = uses(reveal)
        """What the reads take from outside. The fold is made anew for each value of these, so no more is added."""

    def result(self) -> Fused:
        rest = list(self._rest)
        while rest and not _chooses(rest[0]):
            if self._lists.isdisjoint(live_before(tuple(rest), NONE) - definitions(*self._after)):
                if not self._absorbs(rest[0]) or not self._derived & uses(rest[0]):
                    break
            self._place(rest.pop(0))
        after = (*self._after, *rest)
        outputs = tuple(sorted(self._derived & live_before(after, self._live)))
        fused = replace(self._reveal, lists=tuple(self._sources), body=tuple(self._inside), outputs=outputs)
        return Fused(tuple(self._before), fused, after, not self._lists.isdisjoint(outputs))

    @property
    def _is_reached(self) -> bool:
        """Whether the next operation is sure to run."""
        return not leaves(*self._after) and not can_refuse(*self._after)

    def _absorbs(self, op: ir.Op) -> bool:
        if rolls(op) or leaves(op) or not (self._is_reached and _commute(op, self._after)):
            return False
        loops = isinstance(op, ir.For | ir.Branch | ir.Loop) and not self._lists.isdisjoint(uses(op))
        return loops or (is_straight(op) and uses(op) <= self._derived | self._needed)

    def _place(self, op: ir.Op) -> None:
        self._needed |= self._taken_by(op)
        if isinstance(op, ir.Reveal) and self._joins(op):
            self._lists |= definitions(op)
            self._derived |= definitions(op)
            self._needed |= uses(op)
        elif self._absorbs(op):
            self._absorb(op)
        elif self._derived.isdisjoint(uses(op) | definitions(op)) and self._can_go_first(op):
            self._before.append(op)
        else:
            # A line reads before it sets, but a branch, a loop or another `Reveal` may read what it has just set.
            is_one_line = isinstance(op, ir.Let | ir.Earn | ir.Draw | ir.Choose)
            unsettled = definitions(*self._after) | (NONE if is_one_line else definitions(op))
            self._after.append(cast(ir.Op, self._hoisted(op, unsettled, self._is_reached)))

    def _can_go_first(self, op: ir.Op) -> bool:
        fused = [replace(self._reveal, lists=tuple(self._sources), body=(), outputs=()), *self._inside]
        free = self._is_reached and not leaves(op) and _commute(op, self._after)
        return free and definitions(op).isdisjoint(uses(*fused)) and not can_refuse(*self._inside)

    def _joins(self, op: ir.Reveal) -> bool:
        """Takes in a second pool, or a further hand from the same deck."""
        (source,) = op.lists
        taken = (
            {name for source in self._sources for name in bound(source)} | uses(*self._inside) | self._derived
        )
        if op.body or not op.outputs or not _commute(op, self._after) or not self._is_reached:
            return False
        if self._derived.isdisjoint(uses(op)) and taken.isdisjoint(op.outputs):
            self._sources.append(source)
            return True
        last = self._sources[-1]
        if not (isinstance(source, ir.Hands) and isinstance(last, ir.Hands) and source.rest == last.rest):
            return False
        ((name, size, _),) = source.sizes
        untouched = last.rest not in uses(*self._inside) | definitions(*self._inside)
        if untouched and name not in taken and self._derived.isdisjoint(uses(size)):
            self._sources[-1] = replace(last, sizes=(*last.sizes, *source.sizes))
            return True
        return False

    def _taken_by(self, op: ir.Op) -> Names:
        """The variables that stand right beside a list in a read of it."""
        taken = NONE
        for node in walk(op):
            if isinstance(node, ir.Each | ir.Call | ir.Apply):
                parts = children(node)
                if isinstance(node, ir.Each) or any(_is_list(cast(ir.Term, p), self._lists) for p in parts):
                    taken |= uses(node) if not self._lists.isdisjoint(uses(node)) else NONE
        return taken & uses(op)

    def _absorb(self, op: ir.Op) -> None:
        added, earned = earning_apart((op,), self._derived)
        self._inside += added
        self._after += earned
        self._lists, self._derived = lists_after(op, self._lists), self._derived | definitions(*added)

    def _hoisted(self, node: ir.Node, unsettled: Names, sure: bool) -> ir.Node:
        """The node with each largest term that reads a list worked out beforehand, though it is not `sure` to be."""
        if (self._lists - unsettled).isdisjoint(uses(node)) or isinstance(node, ir.Query):
            return node
        if isinstance(node, ir.For) and self._is_known(node.source, unsettled, sure):
            return self._over_views(node, unsettled, sure)
        if isinstance(node, _TERMS) and self._is_known(term := cast(ir.Term, node), unsettled, sure):
            return term if isinstance(term, ir.Var) else self._named(term, sure)
        always = children(node) if isinstance(node, _EAGER) else children(node)[:1]
        if isinstance(node, ir.Loop | ir.Each | ir.Items | ir.Measure | ir.Reveal):
            always = ()
        return _within(node, lambda child: self._hoisted(child, unsettled, sure and child in always))

    def _is_known(self, term: ir.Term, unsettled: Names, sure: bool, own: Names = NONE) -> bool:
        read = uses(term) - own
        if not sure and applies("within", walk_calls(term)):
            return False
        is_roll = isinstance(term, ir.Call) and term.routine.rolls
        return not is_roll and read <= self._derived | self._needed and unsettled.isdisjoint(read)

    def _named(self, term: ir.Term, sure: bool) -> ir.Term:
        name, place = temporary(), self._reveal.place
        self._inside.append(ir.Let(name, term if sure else ir.Apply("attempt", (term,), place), place))
        self._derived |= {name}
        self._lists |= {name} if _is_list(term, self._lists) else NONE
        return ir.Var(name) if sure else ir.Apply("outcome", (ir.Var(name),), place)

    def _over_views(self, loop: ir.For, unsettled: Names, sure: bool) -> ir.For:
        """Makes a loop that rolls go through only what its body reads of each item, so that fewer lists differ."""
        name, place, views = temporary(), loop.place, list[ir.Term]()
        if loop.name in definitions(*loop.body):
            return replace(loop, source=self._named(loop.source, sure))
        self._needed |= uses(loop) - unsettled

        def viewed(node: ir.Node) -> ir.Node:
            if loop.name not in uses(node):
                return self._hoisted(node, unsettled, False)
            if isinstance(node, _TERMS) and self._is_known(cast(ir.Term, node), unsettled, False, item):
                views.append(ir.Apply("attempt", (cast(ir.Term, node),), place))
                view = ir.Apply("part", (ir.Var(name), ir.Const(len(views) - 1)), place)
                return ir.Apply("outcome", (view,), place)
            return _within(node, viewed)

        item, unsettled = frozenset([loop.name]), unsettled - {loop.name}
        body = cast(ir.Block, tuple(map(viewed, loop.body)))
        if loop.name in live_before(body, NONE):  # a message quotes it
            return replace(loop, source=self._named(loop.source, sure))
        seen = ir.Each((ir.Binder(loop.name, loop.source),), listing(place, *views), place)
        return ir.For(name, self._named(seen, sure), body, place)


def _within(node: ir.Node, change: Callable[[ir.Node], ir.Node]) -> ir.Node:
    """As `rebuilt`, except that the call inside `Items` or a `Measure` stays a call: only its arguments change."""
    kept = node.call if isinstance(node, ir.Items) else node.subject if isinstance(node, ir.Measure) else None
    return rebuilt(node, lambda child: rebuilt(child, change) if child is kept else change(child))


def _with_one_return(block: ir.Block) -> ir.Block:
    """Outlines the last lines of a block, if they do not roll and may return early, so that one `Return` is left."""
    start = len(block)
    while start and is_straight(block[start - 1]):
        start -= 1
    tail = block[start:]
    if not always_returns(block) or not any(isinstance(op, ir.For | ir.Branch) and leaves(op) for op in tail):
        return block
    place = tail[0].place
    return (*block[:start], ir.Return(outlined(tail, ir.Const(None), place, rolls=False), place))
