"""Lists whose items roll, built an item at a time so that equal beginnings merge."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from odds.exact import rolling, samples
from odds.exact.closures import Frame
from odds.exact.costs import heft, products
from odds.exact.operations import folder
from odds.exact.spread import Shelf, Spread, Weight, certain
from odds.exact.uses import Sampled, with_sampled_source
from odds.language import syntax as s

if TYPE_CHECKING:
    from odds.exact.engine import Engine
    from odds.exact.expressions import Expressions

Fold = Callable[[tuple[Any, ...], Any], tuple[Any, ...]]
"""Adds an item to as much of a list as is kept."""


def whole_list(compiler: Expressions, node: s.Expr) -> Callable[[Frame], Spread]:
    return partial(_folding(compiler, node), _appended)


def function_of(
    compiler: Expressions, name: str, items: s.Expr, apply: Callable[..., Any]
) -> Callable[[Frame], Spread]:
    """A function that ignores order, such as `sum` or `sorted`, of a list that is made for it."""
    engine, fold = compiler.engine, folder(name, compiler.engine.operations[name])

    def finished(lists: Spread) -> Spread:
        return _paired(engine, lists, certain(None), lambda some, _: apply(some))

    if isinstance(items, s.Each):
        gathered = _folding(compiler, with_sampled_source(engine, name, items))
        return lambda frame: finished(gathered(fold, frame))
    assert isinstance(items, s.Operation)
    parts, shelf = [compiler.spread(operand) for operand in items.operands], Shelf()

    def written_out(frame: Frame) -> Spread:
        rolled = [part(frame) for part in parts]
        if len(rolled) < 3 or engine.auditing:
            return finished(_joined(engine, rolled, fold))
        # Rerolling some dice of a hand comes to the same for every hand that keeps the same ones.
        engine.meter.spend(sum([3 + len(one.weights) // 2 for one in rolled]))
        key = frozenset(Counter([(one.total, *one.weights.items()) for one in rolled]).items())
        return shelf.get(key) or shelf.keep(key, finished(_joined(engine, rolled, fold)))

    return written_out


def sampled(compiler: Expressions, node: Sampled) -> Callable[[Frame], Spread]:
    engine, source = compiler.engine, node.source
    if isinstance(source, s.Dice):
        roller = rolling.roller(
            engine, source, lambda roll, *rest: samples.of_pool(engine, node, roll, rest[:-1], rest[-1])
        )
        return compiler.combined(source, (*rolling.operands(source), *node.words), roller, True)
    gathered, words = _folding(compiler, source), [compiler.value(word) for word in node.words]

    def lists(frame: Frame) -> Spread:
        found = samples.Samples(engine, node, [word(frame) for word in words])
        try:
            return gathered(found.extended, frame).map(found.lists.__getitem__)
        except samples.Unsampled:
            return gathered(_appended, frame)

    return lists


def _folding(compiler: Expressions, node: s.Expr) -> Callable[[Fold, Frame], Spread]:
    engine = compiler.engine
    if isinstance(node, s.Operation):
        parts = [compiler.spread(operand) for operand in node.operands]
        return lambda fold, frame: _joined(engine, [part(frame) for part in parts], fold)
    assert isinstance(node, s.Each)
    levels = [
        (
            compiler.slots[b.name],
            compiler.spread(b.source),
            compiler.spread(b.test or s.Literal(b.place, True)),
        )
        for b in node.binders
    ]
    item = compiler.spread(node.item)

    def onward(fold: Fold, lists: Spread, frame: Frame, level: int) -> Spread:
        if level == len(levels):
            return _paired(engine, lists, item(frame), fold)
        slot, source, test = levels[level]

        def through(values: tuple[Any, ...]) -> Spread:
            so_far = lists
            for value in values:
                inner = (*frame[:slot], value, *frame[slot + 1 :])
                so_far = compiler.bind(test(inner), partial(if_wanted, so_far, inner))
            return so_far

        def if_wanted(so_far: Spread, inner: Frame, wanted: bool) -> Spread:
            return onward(fold, so_far, inner, level + 1) if wanted else so_far

        return compiler.bind(source(frame), through)

    return lambda fold, frame: onward(fold, certain(()), frame, 0)


def _joined(engine: Engine, rolled: list[Spread], fold: Fold) -> Spread:
    lists = certain(())
    for items in rolled:
        lists = _paired(engine, lists, items, fold)
    return lists


def _paired(engine: Engine, lists: Spread, items: Spread, fold: Callable[[Any, Any], Any]) -> Spread:
    pairs, meter = len(lists.weights) * len(items.weights), engine.meter
    each = 4 + heft(next(iter(lists.weights), ()))
    meter.spend(8 + each * pairs + products(pairs, lists.total.bit_length(), items.total.bit_length()))
    weights: dict[Any, Weight] = {}
    for some, weight in lists.weights.items():
        for item, share in items.weights.items():
            try:
                longer = fold(some, item)
            except engine.droppable as error:
                engine.drop(error)
                continue
            weights[longer] = weights[longer] + weight * share if longer in weights else weight * share
        if len(weights) > meter.limits.outcomes:
            meter.limits.enforce("outcomes", len(weights), "this has")
    return Spread(weights, lists.total * items.total)


def _appended(items: tuple[Any, ...], item: Any) -> tuple[Any, ...]:
    return (*items, item)
