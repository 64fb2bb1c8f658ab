"""Gives a trace its pools: an input for the count of each face, for the first pools and for those rolled on the way.

A later pool whose size is a sum over earlier dice, such as one die for each 1, is rolled as part of those dice: a face
becomes a face and what was rolled for it. Any other size is tried a value at a time.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from math import inf, prod
from typing import cast

from odds.core import ir
from odds.core.analysis import outlined, uses
from odds.core.decks import Faces
from odds.core.expressions import listing
from odds.core.faults import at
from odds.core.operators import descending, sort_key
from odds.dice import totals
from odds.dice.pmf import Pmf
from odds.dice.rolls import check, kept_dice, roll_of
from odds.exact import sources
from odds.exact.pools.dataflow import COUNT, TRUTH, Node, Sym, Untraceable
from odds.exact.pools.draws import Cards, Group, Lot, group_of
from odds.exact.pools.looping import Loops
from odds.exact.pools.multisets import Bag, Depth, Entry
from odds.exact.pools.tracing import Env
from odds.exact.runtime import Runtime
from odds.language.values import Rational, Value

_MOST_FACES = 600


@dataclass
class Counts:
    """A group of dice or a deck. Each face has an input for how many show it, in the group or in each hand."""

    faces: Faces
    sizes: tuple[int, ...]
    inputs: list[tuple[Node, ...]]
    is_deck: bool
    depth: Depth = field(default_factory=Depth)
    joining: Counter[int] = field(default_factory=Counter)
    """The smaller dice among them, by their number of faces. A d8 that shows no 7 or 8 is a d6."""


class Unsettled(Exception):
    """The trace can go on only with one value of this node at a time."""

    def __init__(self, node: Node) -> None:
        self.node = node


class Rolls(Loops):
    """`cases` has the values to take for the nodes that must be settled, in the order in which they are met."""

    def __init__(self, runtime: Runtime, total: int, cases: Sequence[Value]) -> None:
        super().__init__(runtime)
        self.counts: list[Counts] = []
        self.total_weight, self._cases = total, list(cases)

    def bags(self, lot: Lot) -> dict[str, Bag]:
        if isinstance(lot, Cards):
            names, sizes = zip(*lot.hands, strict=True)
            hands = dict(zip(names, self._counted(lot.faces, sizes, is_deck=True), strict=True))
            dealt = zip(lot.faces, self.counts[-1].inputs, strict=True)
            rest = [(card, self.minus(copies, self.total(some))) for (card, copies), some in dealt]
            return hands | {lot.rest: self.bag(rest, "sorted", sum(n for _, n in lot.faces) - sum(sizes))}
        parts = []
        for group, keep in lot.parts:
            (bag,) = self._counted(group.faces, (group.size,))
            if group.faces in lot.or_more:
                self.at_least.update(node for (node,) in self.counts[-1].inputs)
                bag = self.bag(bag.entries, "sorted")
                self.counts[-1].depth = Depth(inf, inf)
            parts.append(self._kept(bag, keep))
        return {lot.name: self._pool(parts, lot.ordered)}

    def _counted(self, faces: Faces, sizes: tuple[int, ...], is_deck: bool = False) -> list[Bag]:
        inputs = [tuple(self.input(COUNT) for _ in sizes) for _ in faces]
        self.counts.append(counts := Counts(faces, sizes, inputs, is_deck))
        return [
            Bag([(face, n) for (face, _), n in zip(faces, hand, strict=True)], "sorted", size, [counts.depth])
            for hand, size in zip(zip(*inputs, strict=True), sizes, strict=True)
        ]

    def _kept(self, bag: Bag, keep: tuple[int, bool] | None) -> Bag:
        return self.as_bag(self.kept(bag, *keep)) if keep else bag

    def _pool(self, parts: list[Bag], ordered: bool) -> Bag:
        pool = self.joined(parts, sort=True)
        return Bag(pool.entries, "unknown", pool.size, pool.depths) if ordered else pool

    # Rolls on the way

    def _rolled(self, op: ir.Draw | ir.Reveal, env: Env) -> None:
        if isinstance(op, ir.Draw):
            env[op.name] = self._drawn(op.source, env)
            return
        for pool in op.lists:
            if not isinstance(pool, ir.Pool):
                raise Untraceable
            env[pool.name] = self._pool(
                [bag for part in pool.parts for bag in self._part(part, env)], pool.ordered
            )
        self.block(op.body, env)

    def _drawn(self, source: ir.Source, env: Env) -> Sym:
        if isinstance(source, ir.Dice):
            operands = (self._settled(self.term(operand, env)) for operand in source.operands)
            die = sources.dice(source, self.runtime)(*operands)
        elif isinstance(source, ir.Call):
            arguments = [self.term(argument, env) for argument in source.arguments]
            if not {Bag, Node}.isdisjoint(map(type, arguments)):
                return self._called(source.routine, arguments)
            die = self.runtime.roller(source.routine)(*arguments)
        else:
            raise Untraceable
        return self.at(self._group(die, 1), 1)

    def _part(self, part: ir.Dice | ir.Items | ir.Term, env: Env) -> list[Bag]:
        if isinstance(part, ir.Dice):
            size, *others = (self.term(operand, env) for operand in part.operands)
            keeps = any(kind in ("kh", "kl", "dh", "dl") for kind, _ in part.modifiers)
            size = self._settled(size) if keeps else size
            with at(part.place):
                operands = [0 if isinstance(size, Node) else size, *map(self._settled, others)]
                check(roll := roll_of(part.modifiers, part.explode, operands), self.runtime.meter)
                if roll.adds_dice:
                    raise Untraceable
                die = totals.total(replace(roll, count=1, keep=None), self.runtime.meter, self.runtime.depth)
            return [self._kept(self._group(die, size), kept_dice(roll) if keeps else None)]
        if not isinstance(part, ir.Items):
            return [self.as_bag(self.term(part, env))]
        sizes: dict[Group, list[Sym]] = {}
        for inner, times in self._bindings(part, env):
            for die, size in self._dice_of(part.call, inner, times):
                sizes.setdefault(group_of(die, 0), []).append(size)
        return [self._group(Pmf(dict(die.faces), die.sides), self.total(some)) for die, some in sizes.items()]

    def _bindings(self, items: ir.Items, env: Env) -> Iterator[tuple[Env, Sym]]:
        read = uses(items.call)
        names, place = [binder.name for binder in items.binders if binder.name in read], items.call.place
        each = self.runtime.compiled(
            (Rolls, items), lambda: ir.Each(items.binders, listing(place, *map(ir.Var, names)), place)
        )
        for values, times in self.as_bag(self.term(each, env)).read() if items.binders else [((), 1)]:
            if isinstance(values, Node):
                raise Untraceable
            yield env | dict(zip(names, cast("tuple[Value, ...]", values), strict=True)), times

    def _dice_of(self, call: ir.Call, env: Env, times: Sym) -> Iterator[tuple[Pmf[Value], Sym]]:
        """What so many items roll. One that is `a if test else b` is so many of each side."""
        arguments = [self.term(argument, env) for argument in call.arguments]
        if {Bag, Node}.isdisjoint(map(type, arguments)):
            yield self.runtime.roller(call.routine)(*arguments), times
            return
        env = dict(zip(call.routine.parameters, arguments, strict=True))
        match call.routine.body:
            case (ir.Branch(arms=(arm,), otherwise=tuple(otherwise), cases=False), ir.Return(value=given)):
                with self.where(times):
                    test = self.term(arm.test, env)
                    for holds, side in ((test, arm.body), (self.negated(test), otherwise)):
                        if holds is not False:
                            rest = self.runtime.compiled(
                                (call, side), partial(outlined, side, given, call.place, True)
                            )
                            yield from self._dice_of(rest, env, self.times(holds, times))
            case _:
                raise Untraceable

    def _settled(self, value: Sym) -> Value:
        if not isinstance(value := self.listed(value), Node):
            return value
        if not self._cases:
            raise Unsettled(value)
        case = self._cases.pop(0)
        agrees = self.pick(value, case, not case) if value.kind == TRUTH else self.compare("==", value, case)
        self.assume(agrees)
        self.agreed = self.both(self.agreed, agrees)
        return case

    def _group(self, die: Pmf[Value], size: Sym) -> Bag:
        group = group_of(die, 0)
        if group.is_open or not group.faces or len(group.faces) > _MOST_FACES:
            raise Untraceable
        if [weight for _, weight in group.faces] == [group.sides]:
            return self.bag([(group.faces[0][0], size)], "sorted")
        entries, count = self._with_earlier_dice(group, size) or (
            [],
            self._settled(self.times(self._guard(*self._outer, self._path), size)),
        )
        if type(count) is not int or not 0 <= count <= self.runtime.meter.limits.dice:
            raise Untraceable
        self.total_weight *= group.sides**count
        own = self._counted(group.faces, (count,)) if count else []
        return replace(
            self.joined([*own, self.bag(entries, "unknown")], sort=True), size=size if entries else count
        )

    def _by_group(self, size: Sym) -> tuple[Rational, list[tuple[Counts, list[int]]], bool]:
        """A sum as a constant, what each face of some groups adds beyond their least, and whether there is more."""
        constant, terms = self.linear(size)
        groups: list[tuple[Counts, list[int]]] = []
        for counts in self.counts:
            each = [terms.pop(node, 0) for node, *_ in counts.inputs] if not counts.is_deck else [0]
            constant += min(each) * counts.sizes[0]
            if len(set(each)) > 1:
                groups.append((counts, cast("list[int]", [n - min(each) for n in each])))
        return constant, groups, bool(terms) or bool(self.at_least)

    def joined(self, bags: list[Bag], sort: bool) -> Bag:
        """Dice that were kept, and as many new ones as were not, are a pool of known size."""
        bag = super().joined(bags, sort)
        if len(bags) > 1 and isinstance(bag.size, Node):
            constant, groups, others = self._by_group(bag.size)
            bag.size = bag.size if groups or others else constant
        return bag

    def _with_earlier_dice(self, group: Group, size: Sym) -> tuple[list[Entry], Value] | None:
        """The dice that earlier ones each bring, and how many more there are; None if the size is not such a sum."""
        more, brought, others = self._by_group(size)
        for counts, each in brought:
            if {*map(type, each)} != {int} or max(each) > 4 or Group(counts.faces, 0, 0).is_open:
                return None
            if sum(len(group.faces) ** n for n in each) > _MOST_FACES:
                return None
        if others or more < 0:
            return None
        return [entry for counts, each in brought for entry in self._split(counts, each, group)], more

    def _split(self, counts: Counts, each: list[int], group: Group) -> list[Entry]:
        """Each face that brings dice becomes one for each way that they can fall, and ranks as the highest of them."""
        faces: list[tuple[Value, int, Node]] = []
        entries: list[Entry] = []
        for (face, weight), (count,), brings in zip(counts.faces, counts.inputs, each, strict=True):
            falls = Counter[tuple[Value, ...]]()
            for dice in product(group.faces, repeat=brings):
                falls[descending(shown for shown, _ in dice)] += prod(ways for _, ways in dice)
            parts = [Node("input", (), None, COUNT) if brings else count for _ in falls]
            for (fall, ways), part in zip(falls.items(), parts, strict=True):
                faces.append(
                    (fall[0] if fall else face, weight * ways * group.sides ** (max(each) - brings), part)
                )
                entries += [(shown, part) for shown in fall]
            if brings:
                self.nodes[:0] = parts
                count.op, count.operands, count.detail = "sum", tuple(parts), (0, *[1] * len(parts))
        faces.sort(key=lambda face: sort_key(face[0]), reverse=True)
        counts.faces, counts.inputs = tuple(face[:2] for face in faces), [face[2:] for face in faces]
        counts.depth = Depth(inf, inf)
        self.flatten()
        self.total_weight *= group.sides ** (max(each) * counts.sizes[0])
        return entries
