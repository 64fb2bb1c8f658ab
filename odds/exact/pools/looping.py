"""Traces loops over a pool, in which each item stands an unknown number of times.

One round is traced with stand-ins for the variables that it changes. If it does the same to them whatever they hold,
that gives what any number of rounds do. A round may also take an item from a pile: it then does the same until that
item runs out, and then something else.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, pairwise
from operator import getitem
from typing import NamedTuple, cast

from odds.core import ir
from odds.core.analysis import definitions, live_before, operations, uses
from odds.core.expressions import listing
from odds.core.passes.fusion import leaves, rolls
from odds.exact.pools.dataflow import COUNT, NUMBER, OTHER, TRUTH, Node, Sym, Untraceable, kind_of
from odds.exact.pools.multisets import Bag, is_truth
from odds.exact.pools.positions import by_faces
from odds.exact.pools.tracing import Env, Trace
from odds.language.values import Value

Slot = tuple[str, Value]
"""A pile, and one of its items."""
Ways = dict[str, set[object]]
"""For each variable, the ways in which rounds change it. Rounds that keep to one way may come in any order."""


class _Stage(NamedTuple):
    """What each round does for a while: the variables after it, and how the counts in the piles move."""

    after: Env
    moves: dict[Slot, int]

    @property
    def taken(self) -> list[Slot]:
        return [slot for slot, move in self.moves.items() for _ in range(-move)]


class Loops(Trace):
    def _for(self, op: ir.For, env: Env) -> None:
        if rolls(op):
            raise Untraceable
        before, changed = dict(env), sorted(definitions(*op.body) & env.keys())
        effects = len(self.effects)
        try:
            self._in_any_order(op, *self._by_faces(op, env), changed, env)
        except Untraceable:
            del self.effects[effects:]
            env |= before
            self._through(op, self.source(op.name, op.source, uses(*op.body), env), changed, env)
        for name in env.keys() - before.keys():
            del env[name]

    def _by_faces(self, op: ir.For, env: Env) -> tuple[ir.Block, list[tuple[Env, Sym]]]:
        binders, body = [ir.Binder(op.name, op.source)], op.body
        while len(body) == 1 and isinstance(inner := body[0], ir.For):
            binders, body = [*binders, ir.Binder(inner.name, inner.source)], inner.body
        return by_faces(self, op, binders, body, env)

    def _through(self, op: ir.For, source: Sym, changed: list[str], env: Env) -> None:
        if not isinstance(source, Bag | tuple):
            return self._as_written(op, source, changed, env)
        bag, before = self.as_bag(source), dict(env)
        if bag.order not in ("given", "sorted"):
            with suppress(Untraceable):
                rounds = [({op.name: item}, times) for item, times in bag.read()]
                return self._in_any_order(op, op.body, rounds, changed, env)
            env |= before
            return self._as_written(op, source, changed, env)
        for item, times in bag.read():
            if is_truth(times) or times == 1 or not changed:
                self._once(op.body, {op.name: item}, times, env)
            elif leaves(op):
                raise Untraceable
            else:
                try:
                    self._repeated(op.body, {op.name: item}, times, changed, env, {})
                except Untraceable:
                    self._as_written(op, self.bag([(item, times)], "given"), changed, env)

    def _once(self, body: ir.Block, bound: Env, times: Sym, env: Env) -> None:
        env |= bound
        self._fork([(present := self.present(times), body), (self.negated(present), ())], env)

    def _in_any_order(
        self, op: ir.For, body: ir.Block, rounds: list[tuple[Env, Sym]], changed: list[str], env: Env
    ) -> None:
        given = [inner.value for inner in operations(body) if isinstance(inner, ir.Return)]
        if given and (changed or given[1:] or not isinstance(given[0], ir.Const)):
            raise Untraceable
        ways: Ways = {}
        for bound, times in rounds:
            if changed:
                self._repeated(body, bound, times, changed, env, ways)
            else:
                self._once(body, bound, times, env)
            if any(len(seen) > 1 for seen in ways.values()):
                raise Untraceable

    def _repeated(
        self, body: ir.Block, bound: Env, times: Sym, changed: list[str], env: Env, ways: Ways
    ) -> None:
        """Changes the variables as so many rounds do, or leaves them as they are and raises `Untraceable`."""
        piles = {name: self.pile(env[name]) for name in changed if type(env[name]) in (Bag, tuple)}
        kinds = {name: kind_of(env[name]) for name in changed if name not in piles}
        probes: Env = {
            name: self.input(kind and max(kind, NUMBER), probed=True) for name, kind in kinds.items()
        }
        counts = {(name, item): count for name, pile in piles.items() for item, count in pile.items()}
        effects, values = len(self.effects), {name: env[name] for name in probes}
        try:
            *stages, last = self._stages(body, env | probes | bound, list(piles), list(counts), times)
            slots = [stage.taken[0] for stage in stages]
            held = accumulate((counts[slot] for slot in slots), self.plus)
            done = [
                0,
                *(self.minus(count, self.floored(self.minus(count, times))) for count in held),
                times,
            ]
            for stage, (start, end) in zip([*stages, last], pairwise(done), strict=True):
                rounds = self.minus(end, start)
                for slot, move in stage.moves.items():
                    if move > 0 and any(slot[0] == name for name, _ in slots):
                        raise Untraceable  # an item that ran out might come back
                    counts[slot] = self.sum([(1, counts.get(slot, 0)), (move, rounds)])
                    ways.setdefault(slot[0], set()).add("sum" if move > 0 else object())
                for name, probe in probes.items():
                    if (after := stage.after.get(name, probe)) is not probe:
                        way, values[name] = self._again(after, cast(Node, probe), values[name], rounds)
                        ways.setdefault(name, set()).add(way)
                for effect in cast("list[Node]", stage.after.get("#failure", [])):
                    self._effect(effect.detail, [], when=self.present(rounds))  # type: ignore[arg-type]
            if slots:
                ways.setdefault("", set()).add(object())
        except Untraceable:
            del self.effects[effects:]
            raise
        env |= values
        for name in piles:
            env[name] = self.bag(
                [(item, n) for (pile, item), n in counts.items() if pile == name], "to be sorted"
            )

    def _stages(
        self, body: ir.Block, env: Env, piles: list[str], slots: list[Slot], times: Sym
    ) -> Iterator[_Stage]:
        """Each but the last takes one item a round, and lasts until that item runs out, whatever else there is."""
        unknown = {slot: self.input(COUNT, probed=True) for slot in slots}
        where = self.input(TRUTH, probed=True) if piles else times

        def traced(surely: list[Slot]) -> _Stage:
            counts = {slot: self.plus(n, 1) if slot in surely else n for slot, n in unknown.items()}
            after, effects = dict(env), len(self.effects)
            for name in piles:
                after[name] = self.bag(
                    [(item, n) for (pile, item), n in counts.items() if pile == name], "sorted"
                )
            with self._where(where):
                self.block(body, after)
                if any(effect.probed for effect in self.effects[effects:]):
                    raise Untraceable
                moved = {(name, item): n for name in piles for item, n in self.pile(after[name]).items()}
                moves = {slot: self.minus(moved.get(slot, 0), counts.get(slot, 0)) for slot in counts | moved}
                if Node in map(type, moves.values()):
                    raise Untraceable
                return _Stage(after, {slot: cast(int, move) for slot, move in moves.items() if move})
            failure, self.effects[effects:] = self.effects[effects:], []
            if any(
                effect.operands[1:] or effect.operands[0] is not failure[-1].operands[0] for effect in failure
            ):
                raise Untraceable
            return _Stage({"#failure": cast(Sym, failure)}, {})

        while unknown and (taken := traced(list(unknown)).taken):
            stage = traced(taken)
            if taken[1:] or stage.taken != taken:
                raise Untraceable
            yield stage
            del unknown[taken[0]]
        if (stage := traced([])).taken:
            raise Untraceable
        yield stage

    def _again(self, after: Sym, probe: Node, value: Sym, rounds: Sym) -> tuple[object, Sym]:
        """The way in which a round changes a variable, and its value after so many."""
        some = self.present(rounds)
        if not _is_probed(after):
            way = {True: "or", False: "and"}[after] if type(after) is bool else ("set", after)
            return way, self._either(some, after, value)
        assert isinstance(after, Node)
        others = [operand for operand in after.operands if operand is not probe]
        if TRUTH < after.kind < OTHER and not _is_probed(gain := self.minus(after, probe)):
            return "sum", self.plus(value, self.times(gain, rounds))
        if any(map(_is_probed, others)):
            raise Untraceable
        if after.op in ("and", "or"):
            return after.op, self.pick(some, self._logic(after.op, [value, *others]), value)
        if after.op in ("max", "min"):
            return after.op, self.pick(some, self.extreme(after.op, [value, *others]), value)
        if after.op == "pick" and probe in after.operands[1:] and probe is not after.operands[0]:
            test, new = others
            sets = test if after.operands[2] is probe else self.negated(test)
            return ("set", new), self.pick(self.both(some, sets), new, value)
        raise Untraceable

    def _as_written(self, op: ir.For, items: Sym, changed: list[str], env: Env) -> None:
        if leaves(op):
            raise Untraceable
        names = tuple(sorted(live_before(op.body, frozenset(changed)).union(changed) - {op.name}))
        loop = ir.For(op.name, ir.Var("#items"), op.body, op.place)
        body = loop, ir.Return(listing(op.place, *map(ir.Var, changed)), op.place)
        routine = self.runtime.compiled(
            (op, names), lambda: ir.Routine(("#items", *names), body, False, op.place)
        )
        after = self._effect(self.runtime.function(routine), [items, *(env[name] for name in names)])
        for index, name in enumerate(changed):
            kind = kind_of(env[name])
            env[name] = self._effect(getitem, [after, index], kind and max(kind, NUMBER))


def _is_probed(value: Sym) -> bool:
    if isinstance(value, Bag):
        raise Untraceable
    return isinstance(value, Node) and value.probed
