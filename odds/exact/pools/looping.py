"""Traces loops over a pool, in which each item stands an unknown number of times."""

from __future__ import annotations

from contextlib import suppress
from operator import getitem

from odds.core import ir
from odds.core.analysis import definitions, leaves, live_before, operations, rolls, uses, with_results
from odds.core.expressions import branch, listing
from odds.exact.pools.dataflow import NUMBER, TRUTH, Sym, Untraceable, kind_of
from odds.exact.pools.multisets import Bag, is_truth
from odds.exact.pools.positions import by_faces
from odds.exact.pools.rounds import Rounds
from odds.exact.pools.tracing import Env, Trace

_MOST_ROUNDS = 100


class Loops(Trace):
    def _loop(self, op: ir.Loop, env: Env) -> None:
        """Unrolled, for as long as some fall of the dice might keep it going, unless it works through a pile."""
        if len(self.unrolling) > _MOST_ROUNDS or rolls(op):
            raise Untraceable
        changed = sorted(definitions(*op.body) & env.keys())
        self.block(op.body, env)
        if Bag in (type(env[name]) for name in changed) and not (leaves(op) or op in self.unrolling):
            with suppress(Untraceable):
                env |= Rounds(self, (branch(op.until, (), op.body, op.place),), env, changed).after(None)
                return
        self.unrolling.append(op)
        try:
            self.block((branch(op.until, (), (op,), op.place),), env)
        finally:
            self.unrolling.pop()

    def _for(self, op: ir.For, env: Env) -> None:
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
        if rolls(op):
            raise Untraceable
        binders, body = [ir.Binder(op.name, op.source)], op.body
        while len(body) == 1 and isinstance(inner := body[0], ir.For):
            binders, body = [*binders, ir.Binder(inner.name, inner.source)], inner.body
        body, cases = by_faces(self, op, binders, body, env)
        if any(others for (_, *others), _ in cases):
            raise Untraceable
        return body, [(bound, times) for (bound,), times in cases]

    def _through(self, op: ir.For, source: Sym, changed: list[str], env: Env) -> None:
        if rolls(op) and type(source) is not tuple:
            raise Untraceable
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
                continue
            with suppress(Untraceable):
                if not leaves(op):
                    env |= Rounds(self, op.body, env | {op.name: item}, changed).after(times)
                    continue
            reads_pools = Bag in (type(env.get(name)) for name in uses(*op.body))
            if reads_pools and bag.is_ranked and type(bag.size) is int:
                env |= before
                places = [(self.at(bag, place), 1) for place in range(1, bag.size + 1)]
                return self._through(op, self.bag(places, "given"), changed, env)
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
        ways: set[tuple[str, object]] = set()
        for bound, times in rounds:
            if not changed:
                self._once(body, bound, times, env)
                continue
            summary = Rounds(self, body, env | bound, changed)
            env |= summary.after(times)
            ways |= summary.ways
            if len(ways) > len(dict(ways)):
                raise Untraceable

    def _as_written(self, op: ir.For, items: Sym, changed: list[str], env: Env) -> None:
        """A call of the loop itself, which gives the changed variables, and whether it returned and with what."""
        names = tuple(sorted(live_before(op.body, frozenset(changed)).union(changed) - {op.name}))
        routine = self.runtime.compiled((op, names), lambda: _as_routine(op, names, changed))
        after = self.effect(self.runtime.function(routine), [items, *(env[name] for name in names)])
        for index, name in enumerate(changed, 2):
            kind = kind_of(env[name])
            env[name] = self.effect(getitem, [after, index], kind and max(kind, NUMBER))
        if leaves(op):
            returned, result = self.effect(getitem, [after, 0], TRUTH), self.effect(getitem, [after, 1])
            self._give(result, when=returned)


def _as_routine(op: ir.For, names: tuple[str, ...], changed: list[str]) -> ir.Routine:
    def returning(result: ir.Term) -> ir.Term:
        return listing(op.place, ir.Const(True), result, *(ir.Const(0) for _ in changed))

    loop = ir.For(op.name, ir.Var("#items"), with_results(op.body, returning), op.place)
    ended = listing(op.place, ir.Const(False), ir.Const(0), *map(ir.Var, changed))
    return ir.Routine(("#items", *names), (loop, ir.Return(ended, op.place)), False, op.place)
