"""Expressions compiled to closures over a frame: a sequence that holds each variable in its own slot."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from math import prod
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from odds.exact import combining, gathering, lookups, rolling
from odds.exact.closures import Closure, Frame, applied, of_two, placed
from odds.exact.costs import WEIGH_EVERY, averaging, heft, length_cost, weigh
from odds.exact.measures import bounds_of, chance_of, mean_of
from odds.exact.spread import Shelf, Spread, Weight, mix
from odds.exact.tail import Undecided
from odds.exact.uses import FOLDS, Sampled
from odds.language import syntax as s
from odds.language.values import Record

if TYPE_CHECKING:
    from odds.exact.engine import Engine

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_CAN_FAIL = ("/", "//", "mod", "^", "*", "min", "max", "..")
_WORTH_A_KERNEL = 40


@dataclass(frozen=True)
class Look:
    """A query with its variables filled in. `observe` takes a record of the process's states."""

    query: s.Query
    frame: tuple[Any, ...]
    run: Any
    steps: Any
    observe: Callable[[Record], Any] = field(compare=False)


@dataclass(frozen=True)
class Absent:
    """Stands in for a result that has no value."""

    why: str


class Expressions:
    def __init__(self, engine: Engine, names: list[str], *scope: s.Node) -> None:
        self.engine, self.model = engine, engine.model
        named = (node.name for node in s.walk(*scope) if isinstance(node, s.Word | s.Assign | s.Binder))
        self.slots = {name: slot for slot, name in enumerate(dict.fromkeys([*names, *named]))}

    def value(self, node: s.Node) -> Closure:
        """For an expression that does not roll."""
        match node:
            case s.Literal(value=constant):
                return lambda frame: constant
            case s.Word():
                return itemgetter(self.slots[node.name])
            case s.Conditional():
                test, then, otherwise = map(self.value, (node.test, node.then, node.otherwise))
                return lambda frame: then(frame) if test(frame) else otherwise(frame)
            case s.Each():
                return self._listing(node)
            case s.Measure() | s.Query() | s.Aim():
                return self._measured(node)
            case s.Message():
                text = self.text(node)
                return lambda frame: Absent(text(frame))
        operands, apply, _ = self._parts(node)
        if isinstance(node, s.Operation) and (quick := of_two(node, apply, self.value)):
            return quick
        return applied(apply, [self.value(operand) for operand in operands])

    def spread(self, node: s.Node) -> Callable[[Frame], Spread]:
        if not self.model.rolls(node):
            value = self.value(node)
            return lambda frame: Spread({value(frame): 1}, 1)
        if shortcut := rolling.pool_shortcut(self, node):
            return self.combined(node, *shortcut, True)
        match node:
            case s.Conditional():
                test, then, otherwise = map(self.spread, (node.test, node.then, node.otherwise))
                return lambda frame: self.bind(
                    test(frame), lambda holds: (then if holds else otherwise)(frame)
                )
            case s.Query():
                return self._measured(node)
            case s.Each():
                return gathering.whole_list(self, node)
            case Sampled():
                return gathering.sampled(self, node)
            case s.Operation(name=name, operands=(s.Each() | s.Operation(name="list") as items,)) if (
                name in FOLDS
            ):
                return gathering.function_of(self, name, items, self._parts(node)[1])
        return self.combined(node, *self._parts(node))

    def remembered(self, node: s.Node) -> Callable[[Frame], Spread]:
        """Like `spread`, but worked out once for all the frames that agree on what it reads."""
        work_out, engine = self.spread(node), self.engine
        looks = any(isinstance(part, s.Query) for part in s.walk(node))
        if engine.script or engine.auditing or looks:
            return work_out
        read = [self.slots[name] for name in sorted(s.variables_read(node))]
        key_of: Closure = itemgetter(*read) if read else lambda frame: ()
        shelf = Shelf()
        return lambda frame: shelf.get(key := key_of(frame)) or shelf.keep(key, work_out(frame))

    def text(self, message: s.Message) -> Callable[[Frame], str]:
        def filled(frame: Frame) -> str:
            text = message.text
            for word in message.words:
                text = text.replace(f"{{{word.name}}}", self.model.say(frame[self.slots[word.name]]))
            return text

        return filled

    def bind(self, spread: Spread, then: Callable[[Any], Spread]) -> Spread:
        """For each value of a spread, what follows from it."""
        engine, parts, size = self.engine, [], 0
        for value, weight in spread.weights.items():
            try:
                part = then(value)
            except engine.droppable as error:
                engine.drop(error)
                continue
            parts.append((weight, part))
            size += len(part.weights)
            engine.meter.spend(
                2 + len(part.weights) * (1 + (part.total.bit_length() + spread.total.bit_length()) // 1500)
            )
            if size > 3 * engine.meter.limits.outcomes:
                engine.meter.limits.enforce("outcomes", size, "this has")
        return mix(parts, spread.total)

    def _parts(self, node: s.Node) -> tuple[Sequence[s.Expr], Callable[..., Any], bool]:
        """A node's operands, the function of their values that it is, and whether that gives a spread."""
        engine = self.engine
        match node:
            case s.Operation(name="happens"):
                return node.operands, rolling.happening(engine, node), True
            case s.Operation():
                apply = engine.operations[node.name]
                return node.operands, placed(apply, node) if node.name in _CAN_FAIL else apply, False
            case s.Dice():
                return rolling.operands(node), rolling.roller(engine, node), True
            case s.RecordOf():
                return node.values, lambda *values: Record(node.names, values), False
            case s.Field():
                return (node.record,), partial(lookups.field, node), False
            case s.Lookup():
                return (node.holder, node.key), *lookups.reader(engine, node)
        assert isinstance(node, s.Call)
        return node.arguments, *self._called(node)

    def _called(self, node: s.Call) -> tuple[Callable[..., Any], bool]:
        engine, target = self.engine, self.model.target(node)
        if node.kind == "setting":
            return lambda: engine.consulted.setdefault(node.name) or engine.readings[node.name], False
        if node.kind == "table":
            return lambda: target, False
        if node.kind == "term":
            return lambda *arguments: engine.terms and engine.terms(node.name, arguments), False
        call = engine.rule(target) if node.kind == "rule" else lambda *values: engine.start(target, values)
        if engine.auditing:
            call = lookups.holding_arguments(engine, node, call)
        return call, node.kind == "rule" and self.model.rolls(target)

    def combined(
        self, node: s.Node, operands: Sequence[s.Expr], apply: Callable[..., Any], spreads: bool
    ) -> Callable[[Frame], Spread]:
        """A function of operands, any of which may roll. Separate mentions are independent."""
        if not any(map(self.model.rolls, operands)):
            return applied(apply, [self.value(operand) for operand in operands])
        parts, engine, meter = [self.spread(operand) for operand in operands], self.engine, self.engine.meter
        name = node.name if isinstance(node, s.Operation) else ""

        def combined(frame: Frame) -> Spread:
            rolled = [part(frame) for part in parts]
            size = prod([len(spread.weights) for spread in rolled])
            if size > WEIGH_EVERY and (extra := sum(heft(next(reversed(one.weights))) for one in rolled)):
                meter.spend(extra * size)
            if size > _WORTH_A_KERNEL and name in ("+", "-"):
                return (combining.add if name == "+" else combining.subtract)(rolled[0], rolled[1], meter)
            if size > _WORTH_A_KERNEL and name in _COMPARISONS:
                if compared := combining.compare(name, rolled[0], rolled[1], meter):
                    return compared
            meter.limits.enforce("outcomes", size, "this has", node.place)
            total = prod([spread.total for spread in rolled])
            meter.spend(6 + size * (4 + total.bit_length() // 300))
            values = product(*[spread.weights for spread in rolled])
            weights = map(prod, product(*[spread.weights.values() for spread in rolled]))
            if spreads:
                return self.bind(Spread(dict(zip(values, weights, strict=True)), total), lambda v: apply(*v))
            results: dict[Any, Weight] = {}
            for some, weight in zip(values, weights, strict=True):
                try:
                    result = apply(*some)
                except engine.droppable as error:
                    engine.drop(error)
                    continue
                results[result] = results[result] + weight if result in results else weight
            return Spread(results, total)

        return combined

    def bindings(self, binders: Sequence[s.Binder]) -> Callable[[Frame], list[Frame]]:
        """The frames in which the binders' names take each combination that passes the tests."""
        steps = [(self.slots[b.name], self.value(b.source), b.test and self.value(b.test)) for b in binders]
        meter = self.engine.meter

        def frames(frame: Frame) -> list[Frame]:
            found: list[Frame] = [tuple(frame)]
            for slot, source, test in steps:
                wider: list[Frame] = []
                for one in found:
                    items, before, after = source(one), one[:slot], one[slot + 1 :]
                    meter.spend(2 * len(items))
                    if len(items) > WEIGH_EVERY or len(found) > WEIGH_EVERY:
                        weigh(one, len(items), meter)
                    meter.limits.enforce(
                        "outcomes", len(wider) + len(items), "this list has", binders[0].place
                    )
                    wider += [(*before, item, *after) for item in items]
                found = [one for one in wider if test(one)] if test else wider
            return found

        return frames

    def _listing(self, node: s.Each) -> Closure:
        frames, item = self.bindings(node.binders), self.value(node.item)
        listed, meter, cost = self.engine.operations["list"], self.engine.meter, length_cost(node)

        def listing(frame: Frame) -> tuple[Any, ...]:
            each = frames(frame)
            meter.spend(cost * len(each))
            return listed(*map(item, each))

        return listing

    def _measured(self, node: s.Measure | s.Query | s.Aim) -> Closure:
        """Chances, means and looks at a process take in every roll, so an example's rolls pass them by."""
        engine = self.engine
        if engine.script:
            return Expressions(engine.fresh(), list(self.slots))._measured(node)
        if isinstance(node, s.Aim):
            aimed = self._look(node.query)
            return lambda frame: (look := aimed(frame)).run._replace(aim=look, greatest=node.greatest)
        query = node if isinstance(node, s.Query) else node.subject
        if isinstance(query, s.Query) and (
            query is node or (node.kind == "mean" and query.kind in ("wait", "end"))
        ):
            look, kind = self._look(query), None if isinstance(node, s.Query) else node.kind
            return lambda frame: engine.look(look(frame), kind)
        assert isinstance(node, s.Measure)
        subject, measure = self.spread(node.subject), chance_of if node.kind == "chance" else mean_of

        def measured(frame: Frame) -> Any:
            spread = subject(frame)
            averaging(spread.weights, engine.meter)
            try:
                return measure(spread)
            except Undecided:
                if engine.auditing and (
                    engine.cut_short or engine.model.explodes(node)
                ):  # a claim may need no more
                    return bounds_of(node.kind, spread)
                raise

        return measured

    def _look(self, node: s.Query) -> Callable[[Frame], Look]:
        slot, subject = self.slots[node.run], self.value(node.subject)
        steps = self.value(node.steps or s.Literal(node.place, None))
        read = [self.slots[name] for name in sorted(s.variables_read(node.subject))]

        def look(frame: Frame) -> Look:
            before, after = frame[:slot], frame[slot + 1 :]
            key = tuple(frame[index] for index in read)
            return Look(
                node, key, frame[slot], steps(frame), lambda states: subject((*before, states, *after))
            )

        return look
