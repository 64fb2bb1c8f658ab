"""Compiles a block to a control-flow graph of basic blocks.

A block starts at a roll, a choice, a loop or a join, and holds only the variables that are live there. So frames that
differ only in what no longer matters merge: four tests of a d20 cost four times twenty, not twenty to the fourth.
Blocks are made last first, so control always passes to a lower number, but for the next round of a `for`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, assert_never

from odds.core import ir
from odds.core.analysis import (
    NONE,
    Names,
    always_returns,
    blocks,
    is_straight,
    live_before,
    live_in_loop,
    operations,
    uses,
)
from odds.core.expressions import temporary
from odds.errors import Place
from odds.exact import sources
from odds.exact.codegen import Lines, Module, indented, packed
from odds.exact.runtime import Query, Runtime

RETURNED, REJECTED, ENDED = 0, 1, 2
"""The ways out: with a result, at an `Observe` that fails, and off the end."""
_RETURNING = f"return {RETURNED}, "


@dataclass
class BasicBlock:
    """`source(frame)` gives what is drawn or chosen from, and `go(frame, value)` the next block and its frame."""

    live: tuple[str, ...]
    op: ir.Draw | ir.Reveal | ir.Choose | ir.Loop | None = None
    go: str = ""
    source: str = ""
    cost: int = 0
    """Steps of work in one `go`."""
    adds: tuple[int, int] | None = None
    """If the value is only added to a variable: its slot, and the sign."""
    countdown: int | None = None
    """At the top of a `for` that only counts: the slot of the number of rounds left."""
    rounds: tuple[int, int] = (0, 0)
    """For a loop: the block that starts a round, and the way out that means another. Its body lies between."""


class _Code(NamedTuple):
    """Lines that end by naming the next block, and the variables that they need."""

    lines: Lines
    live: Names


class FlowGraph:
    def __init__(
        self, block: ir.Block, parameters: Iterable[str], results: Iterable[str], place: Place
    ) -> None:
        self.place, self.module = place, Module(place)
        self.blocks = [BasicBlock(()), BasicBlock(()), BasicBlock(tuple(results))]
        self._ways_out: dict[int, _Code] = {}
        code = self._block(block, self._jump(ENDED))
        self.entry = self._add(BasicBlock(tuple(parameters)), code.lines)

    def _jump(self, number: int) -> _Code:
        live = self.blocks[number].live
        return _Code([f"return {number}, {self.module.variables(live)}"], frozenset(live))

    def _add(self, block: BasicBlock, go: Lines, source: Lines | None = None) -> int:
        unpack = f"{self.module.variables(block.live)} = frame"
        block.go = self.module.define(["frame", "value"], [unpack, *go])
        block.source = self.module.define(["frame"], [unpack, *source]) if source else ""
        block.cost = 1 + sum(map(len, go)) // 400
        self.blocks.append(block)
        return len(self.blocks) - 1

    def _joined(self, code: _Code) -> _Code:
        """The same code behind a jump, so that several paths can share it."""
        if len(code.lines) == 1 and not code.lines[0].startswith(_RETURNING):
            return code
        return self._jump(self._add(BasicBlock(tuple(sorted(code.live))), code.lines))

    def _block(self, block: ir.Block, then: _Code) -> _Code:
        if id(block) in self._ways_out:
            return self._ways_out[id(block)]
        later = then.live
        for index in reversed(range(len(block))):
            # A roll that is added to a variable and then forgotten can be taken in by convolution.
            op, following = block[index], block[index + 1 : index + 2]
            forgotten = isinstance(op, ir.Draw) and op.name not in later
            later, then = then.live, self._op(op, then, following if forgotten else ())
        return then

    def _op(self, op: ir.Op, then: _Code, following: ir.Block) -> _Code:
        module, live = self.module, live_before((op,), then.live)
        if is_straight(op) and not any(id(b) in self._ways_out for o in operations((op,)) for b in blocks(o)):
            rest = [] if always_returns((op,)) else then.lines
            return _Code([*module.straight(op, _RETURNING), *rest], live)
        match op:
            case ir.Draw():
                source, name = [f"return {self._source(op.source)}"], module.variable(op.name)
                block = BasicBlock(tuple(sorted(live)), op)
                block.adds = _added(op, block.live, following)
                return self._jump(self._add(block, [f"{name} = value", *then.lines], source))
            case ir.Reveal():
                reveal = module.need(lambda runtime: runtime.revealer(op)) + module.variables(
                    sorted(uses(op))
                )
                go = [f"{module.variables(op.outputs)} = value", *then.lines]
                return self._jump(self._add(BasicBlock(tuple(sorted(live)), op), go, [f"return {reveal}"]))
            case ir.Choose():
                name = module.variable(op.binder.name)
                options = [
                    "items = []",
                    *module.binding((op.binder,), [f"items.append({name})"]),
                    "return items",
                ]
                go = [f"{name} = value", *then.lines]
                return self._jump(self._add(BasicBlock(tuple(sorted(live)), op), go, options))
            case ir.Observe():
                return _Code([f"if not {module.term(op.test)}: return {REJECTED}, ()", *then.lines], live)
            case ir.Branch():
                after = self._joined(then)
                return _Code(module.branch(op, lambda arm: self._block(arm, after).lines), live)
            case ir.For():
                return self._for(op, then)
            case ir.Loop():
                return self._loop(op, then)
            case ir.Let() | ir.Earn() | ir.Stop() | ir.Return():
                raise AssertionError("these are straight")
            case _:
                assert_never(op)

    def _for(self, op: ir.For, then: _Code) -> _Code:
        module, rest, after = self.module, temporary(), self._joined(then)
        head = BasicBlock(tuple(sorted(live_in_loop(op, then.live) | {rest})))
        self.blocks.append(head)
        again = self._jump(len(self.blocks) - 1)
        body, items = self._block(op.body, again), module.variable(rest)
        advance, start = f"{module.variable(op.name)}, {items} = {items}", module.need(sources.linker)
        if op.name not in body.live:  # lists of different lengths then meet, as they run down
            advance, start, head.countdown = f"{items} -= 1", "len", head.live.index(rest)
        self._add(head, [f"if not {items}:", *indented(after.lines), advance, *body.lines])
        self.blocks.pop()
        first = f"{items} = {start}({module.term(op.source)})"
        return self._joined(_Code([first, *again.lines], again.live - {rest} | uses(op.source)))

    def _loop(self, op: ir.Loop, then: _Code) -> _Code:
        """Whatever is sure to return lies outside the cycle, where it can read the loop's rewards."""
        after, live = self._joined(then), tuple(sorted(live_in_loop(op, then.live)))
        waiting = list(op.body)
        for inner in waiting:
            for block in blocks(inner):
                if not always_returns(block):
                    waiting += block
                elif id(block) not in self._ways_out:
                    self._ways_out[id(block)] = self._joined(self._block(block, _Code([], NONE)))
        self.blocks.append(BasicBlock(live))
        again = self._jump(repeats := len(self.blocks) - 1)
        test = [f"if {self.module.term(op.until)}:", *indented(after.lines), *again.lines]
        body = self._block(op.body, _Code(test, after.live | again.live | uses(op.until)))
        self.blocks.append(BasicBlock(live, op, rounds=(self._add(BasicBlock(live), body.lines), repeats)))
        return self._jump(len(self.blocks) - 1)

    def _source(self, source: ir.Source) -> str:
        module = self.module
        make: Callable[[Runtime], object]
        match source:
            case ir.Dice():
                make, operands = partial(sources.dice, source), source.operands
            case ir.Happens():
                make, operands = partial(sources.happening, source), (source.chance,)
            case ir.Cell():
                make, operands = sources.cell, (source.cell,)
            case ir.Call(routine=routine):
                make, operands = lambda runtime: runtime.roller(routine), source.arguments
            case ir.Query():
                return f"{module.need(lambda runtime: runtime.look)}({self._query(source)})"
            case _:
                assert_never(source)
        return module.need(make) + module.terms(operands)

    def _query(self, look: ir.Query) -> str:
        module, captured = self.module, (term for _, term in look.captured)
        parts = [module.term(look.run), module.terms(captured), module.term(look.steps or ir.Const(None))]
        given = [self._query(look.given)] if look.given else []
        return module.need(lambda runtime: partial(Query, look)) + packed([*parts, *given])


def _added(op: ir.Draw, live: tuple[str, ...], following: ir.Block) -> tuple[int, int] | None:
    match following:
        case (ir.Earn(name=total, amount=amount),) if total != op.name and total not in uses(op):
            sign = -1 if isinstance(amount, ir.Apply) and amount.operator == "negative" else 1
            added = amount.operands[0] if isinstance(amount, ir.Apply) and sign < 0 else amount
            if isinstance(added, ir.Var) and added.name == op.name:
                return live.index(total), sign
    return None
