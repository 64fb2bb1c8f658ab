"""Traversals of the core, and the usual dataflow facts: uses, definitions and liveness."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from types import UnionType
from typing import TypeVar, assert_never, cast, get_args

from odds.core import ir
from odds.errors import Place

Names = frozenset[str]
NONE: Names = frozenset()
AnyNode = TypeVar("AnyNode", bound=ir.Node)
_NODES = frozenset([*get_args(ir.Node), *ir.Query.__subclasses__()])
_REMEMBERED = 50_000


@lru_cache(_REMEMBERED)
def children(node: ir.Node) -> tuple[ir.Node, ...]:
    """The nodes directly under this one. The body of a routine or process that it calls is not among them."""
    found: list[ir.Node] = []
    if type(node) is not ir.Const:
        _collect(vars(node).values(), found)
    return tuple(found)


def _collect(parts: Iterable[object], found: list[ir.Node]) -> None:
    for part in parts:
        if type(part) in _NODES:
            found.append(cast(ir.Node, part))
        elif type(part) is tuple:
            _collect(part, found)


def walk(*nodes: ir.Node) -> Iterator[ir.Node]:
    """The nodes and everything under them, in reading order."""
    waiting = list(reversed(nodes))
    while waiting:
        node = waiting.pop()
        yield node
        waiting += children(node)[::-1]


def walk_calls(*nodes: ir.Node) -> Iterator[ir.Node]:
    """As `walk`, and then once through each routine and process that takes part."""
    waiting, seen = list(nodes), set[object]()
    for root in waiting:
        for node in walk(root):
            yield node
            if isinstance(node, ir.Call) and node.routine not in seen:
                seen.add(node.routine)
                waiting += node.routine.body
            elif isinstance(node, ir.Start) and (process := node.process) not in seen:
                seen.add(process)
                waiting += [*process.setup, *process.start, *process.step, *(e.test for e in process.endings)]


@lru_cache(_REMEMBERED)
def written(term: ir.Term) -> tuple[object, ...]:
    """A key that is equal for terms written alike. Variables that the compiler made are numbered as they appear."""
    made: dict[object, int] = {}
    found: list[object] = []
    for node in walk(term):
        own = {key: vars(node).get(key) for key in ("operator", "routine", "process", "kind", "name")}
        if str(name := own["name"]).removeprefix("#")[0].isdigit():
            own["name"] = made.setdefault(name, len(made))
        value = (type(node.value), node.value) if isinstance(node, ir.Const) else None
        found.append((type(node), len(children(node)), value, *own.values()))
    return tuple(found)


def rebuilt(node: AnyNode, change: Callable[[ir.Node], ir.Node]) -> AnyNode:
    """A copy of the node with `change` applied to each of its children."""

    def changed(part: object) -> object:
        if type(part) in _NODES:
            return change(cast(ir.Node, part))
        return tuple(map(changed, part)) if type(part) is tuple else part

    if not children(node):
        return node
    return type(node)(**{name: changed(part) for name, part in vars(node).items()})  # type: ignore[arg-type]


def blocks(op: ir.Op) -> list[ir.Block]:
    """The blocks that control can enter. The body of a `Reveal` is not one: it runs as a part of that one operation."""
    if isinstance(op, ir.Branch):
        return [*(arm.body for arm in op.arms), *([] if op.otherwise is None else [op.otherwise])]
    return [op.body] if isinstance(op, ir.For | ir.Loop) else []


def operations(block: ir.Block) -> Iterator[ir.Op]:
    for op in block:
        yield op
        for inner in blocks(op):
            yield from operations(inner)


def contains(kinds: type | UnionType, *block: ir.Op) -> bool:
    """Whether the block has such an operation, at any depth."""
    return any(isinstance(op, kinds) for op in operations(block))


def applies(operator: str, nodes: Iterable[ir.Node]) -> bool:
    return any(isinstance(node, ir.Apply) and node.operator == operator for node in nodes)


def rolls(*block: ir.Op) -> bool:
    return contains(ir.Draw | ir.Reveal | ir.Choose | ir.Observe, *block)


def leaves(*block: ir.Op) -> bool:
    """Whether a trace may end inside the block."""
    return contains(ir.Return | ir.Observe, *block)


def choosers(block: ir.Block) -> list[int]:
    """The players who make a choice in it: 0, and 1 for the opponent."""
    return sorted({int(op.against) for op in operations(block) if isinstance(op, ir.Choose)})


def is_straight(op: ir.Op) -> bool:
    """Whether it takes each frame to one frame, in a number of steps that is known when it starts."""
    return not (rolls(op) or contains(ir.Loop, op))


def always_returns(block: ir.Block) -> bool:
    last = block[-1] if block else None
    return isinstance(last, ir.Return) or (
        isinstance(last, ir.Branch) and all(map(always_returns, blocks(last)))
    )


def bound(source: ir.Pool | ir.Hands) -> tuple[str, ...]:
    return (
        (source.name,) if isinstance(source, ir.Pool) else (*(name for name, *_ in source.sizes), source.rest)
    )


def definitions(*block: ir.Op) -> Names:
    """The variables that the operations may set. Those that a `Reveal` sets but does not output are dead after it."""
    return _definitions(block[0]) if len(block) == 1 else NONE.union(*map(_definitions, block))


@lru_cache(_REMEMBERED)
def _definitions(op: ir.Op) -> Names:
    match op:
        case ir.Let() | ir.Earn() | ir.Draw():
            return frozenset([op.name])
        case ir.Choose():
            return frozenset([op.binder.name])
        case ir.For():
            return definitions(*op.body) | {op.name}
        case ir.Reveal():
            return definitions(*op.body).union(*map(bound, op.lists))
    return definitions(*chain(*blocks(op)))


def uses(*nodes: ir.Node | None) -> Names:
    """The variables whose earlier values the nodes may read."""
    return _uses(nodes[0]) if len(nodes) == 1 else NONE.union(*map(_uses, nodes))


@lru_cache(_REMEMBERED)
def _uses(node: ir.Node | None) -> Names:
    match node:
        case None | ir.Const():
            return NONE
        case ir.Apply():
            return uses(*node.operands)
        case ir.Var():
            return frozenset([node.name])
        case ir.Text():
            return frozenset(node.names)
        case ir.Each():
            return _under(node.binders, uses(node.item))
        case ir.Items():
            return _under(node.binders, uses(node.call))
        case ir.Query():
            return uses(node.run, node.steps, node.given, *(term for _, term in node.captured))
        case ir.Choose():
            return _under((node.binder,), uses(node.text))
        case ir.Earn():
            return uses(node.amount) | {node.name}
        case ir.Reveal():
            named = {name for source in node.lists for name in bound(source)}
            return uses(*node.lists) | (live_before(node.body, frozenset(node.outputs)) - named)
        case ir.Branch() | ir.For() | ir.Loop():
            return live_before((node,), NONE)
    return uses(*children(node))


def _under(binders: tuple[ir.Binder, ...], names: Names) -> Names:
    for binder in reversed(binders):
        names = (names | uses(binder.test)) - {binder.name} | uses(binder.source)
    return names


def live_before(block: ir.Block, live: Names) -> Names:
    """The variables whose values matter before the block, given those that matter after it."""
    for op in reversed(block):
        match op:
            case ir.Let() | ir.Earn() | ir.Draw() | ir.Reveal() | ir.Choose() | ir.Observe() | ir.Stop():
                live = live - definitions(op) | uses(op)
            case ir.Return():
                live = uses(op)
            case ir.Branch():
                tested = uses(*(arm.test for arm in op.arms)).union(op.quoted)
                live = tested.union(*(live_before(inner, live) for inner in blocks(op)))
            case ir.For():
                live = live_in_loop(op, live) | uses(op.source)
            case ir.Loop():
                live = live_in_loop(op, live)
            case _:
                assert_never(op)
    return live


def live_in_loop(loop: ir.For | ir.Loop, after: Names) -> Names:
    """The variables that matter at the top of each round. One pass finds them all."""
    if isinstance(loop, ir.Loop):
        return live_before(loop.body, after | uses(loop.until))
    return (after | live_before(loop.body, after)) - {loop.name}


def with_blocks(op: ir.Op, live: Names, change: Callable[[ir.Block, Names], ir.Block]) -> ir.Op:
    """The operation with each of its blocks changed. `change` is told what is live after that block."""
    if isinstance(op, ir.Branch):
        arms = tuple(replace(arm, body=change(arm.body, live)) for arm in op.arms)
        return replace(op, arms=arms, otherwise=op.otherwise and change(op.otherwise, live))
    if isinstance(op, ir.For | ir.Loop):
        tested = uses(op.until) if isinstance(op, ir.Loop) else NONE
        return replace(op, body=change(op.body, live_in_loop(op, live) | live | tested))
    return op


def rewritten(block: ir.Block, change: Callable[[ir.Op], ir.Block]) -> ir.Block:
    """The block with each operation, at any depth, replaced by what `change` gives for it."""
    inner = (with_blocks(op, NONE, lambda body, _: rewritten(body, change)) for op in block)
    return tuple(new for op in inner for new in change(op))


def with_results(block: ir.Block, change: Callable[[ir.Term], ir.Term]) -> ir.Block:
    return rewritten(
        block, lambda op: (replace(op, value=change(op.value)) if type(op) is ir.Return else op,)
    )


def only_earned(block: ir.Block) -> Names:
    """The variables that the block adds to, and reads only on its way out."""
    earned, touched = set[str](), set[str]()
    waiting = list(block)
    for op in waiting:
        if isinstance(op, ir.Earn):
            earned.add(op.name)
            touched |= uses(op.amount)
        elif isinstance(op, ir.Branch):
            touched |= uses(*(arm.test for arm in op.arms)).union(op.quoted)
            waiting += [inner for body in blocks(op) if not always_returns(body) for inner in body]
        elif isinstance(op, ir.For | ir.Loop):
            touched |= uses(op.source) | {op.name} if isinstance(op, ir.For) else uses(op.until)
            waiting += op.body
        else:
            touched |= uses(op) | definitions(op)
    return frozenset(earned - touched)


def outlined(block: ir.Block, result: ir.Term, place: Place, rolls: bool) -> ir.Call:
    """A call of a new routine that runs the block and gives the term."""
    body = (*block, ir.Return(result, place))
    names = tuple(sorted(live_before(body, NONE)))
    return ir.Call(ir.Routine(names, body, rolls, place), tuple(map(ir.Var, names)), place)
