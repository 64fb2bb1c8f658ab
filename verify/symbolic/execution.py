"""Symbolic execution of the core, merging the paths wherever they join."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import assert_never

from odds.core import ir
from odds.core.analysis import (
    Names,
    always_returns,
    bound,
    definitions,
    live_in_loop,
    operations,
    uses,
)
from odds.core.operators import descending
from odds.language import declarations as d
from odds.language.comparisons import COMPARISONS
from verify.symbolic import dice, invariants, lists, ranking
from verify.symbolic import terms as t
from verify.symbolic import values as v
from verify.symbolic.operators import applied
from verify.symbolic.paths import ROUGH, Die, Paths
from verify.symbolic.terms import Truth, Unsupported, both, either, negated
from verify.symbolic.values import Cases, Env, Symbolic, as_list, as_number, as_truth, merged

Exit = tuple[Truth, Env]
_FEW_CALLS, _LONGEST_PLAIN_RANGE = 4, 2_000


class Execution(Paths, ABC):
    @abstractmethod
    def started(self, process: ir.Process, arguments: list[Symbolic]) -> Symbolic: ...

    @abstractmethod
    def looked(self, look: ir.Query, env: Env) -> Symbolic: ...

    @abstractmethod
    def unknown(self, term: Symbolic, *arguments: Symbolic) -> Symbolic: ...

    # Terms

    def value(self, term: ir.Term, env: Env) -> Symbolic:
        self.meter.spend(40)
        match term:
            case ir.Const():
                return term.value
            case ir.Var():
                return env[term.name]
            case ir.Apply():
                operands = self.values(term.operands, env)
                if term.operator == "term":
                    return self.unknown(*operands)
                result = applied(self, term.operator, term.place, *operands)
                if term.operator in COMPARISONS:
                    self.tested(term.place, as_truth(result))
                return result
            case ir.Pick():
                test = self.test(term.test, env)
                sides = [(test, term.then), (negated(test), term.otherwise)]
                return self.by_cases(sides, lambda side: self.value(side, env))
            case ir.Each():
                plain = v.known(env[name] for name in uses(term)) is not None
                return self._each(term.binders, env, term.item, rolls=False, plain=plain)
            case ir.Call():
                return self.call(term.routine, self.values(term.arguments, env))
            case ir.Measure():
                since, ok = self.mark(), self.ok
                return dice.measured(self, term.kind, as_number(self.value(term.subject, env)), since, ok)
            case ir.Start():
                return self.started(term.process, self.values(term.arguments, env))
            case _:
                assert_never(term)

    def values(self, terms: Sequence[ir.Term], env: Env) -> list[Symbolic]:
        return [self.value(term, env) for term in terms]

    def test(self, term: ir.Term | None, env: Env) -> Truth:
        return term is None or as_truth(self.value(term, env))

    def call(self, routine: ir.Routine, arguments: Sequence[Symbolic]) -> Symbolic:
        given: Cases = []
        since, ok, outer = self.mark(), self.ok, self.path
        self.block(routine.body, dict(zip(routine.parameters, arguments, strict=True)), given)
        value, self.path = merged(given), outer
        if isinstance(rule := routine.declared, d.Rule) and rule.result:
            self.reach(rule)
            for option in rule.result.options if rule.result.kind == "options" else ():
                self.reach((rule, option), v.equal(value, option))
        if conditions := [op for op in operations(routine.body) if isinstance(op, ir.Observe)]:
            # Where its condition never holds it has no value, but the results that do not need it go on.
            never = both(outer, ok, self.no_roll(since, self.ok))
            self.release(since)
            if self.prover.possible(never):
                self.ok = either(self.ok, both(never, t.variable("bool")))
                for condition in conditions:
                    self.doubt("no-value", condition.place, never)
        return value

    def _items(self, source: ir.Term, env: Env, plain: bool = False) -> lists.List:
        """A long range is not written out even when its ends are known, unless all that is made of it is."""
        if isinstance(source, ir.Apply) and source.operator == "..":
            low, high = map(as_number, self.values(source.operands, env))
            if plain and (high - low < _LONGEST_PLAIN_RANGE) is True:
                return as_list(applied(self, "..", source.place, low, high))
            return as_list(lists.stretch(self, low, high))
        return as_list(self.value(source, env))

    def _each(
        self, binders: Sequence[ir.Binder], env: Env, item: ir.Term, rolls: bool, plain: bool
    ) -> Symbolic:
        if not binders:
            return v.listing([(1, self.value(item, env))])
        (binder, *rest), env = binders, dict(env)
        source = self._items(binder.source, env, plain)
        if not (rolls or rest or binder.test or binder.name in uses(item)):
            with self.under(source.size >= 1):
                return v.listing([(source.size, self.value(item, env))], source.size)

        def inner(there: Truth, element: Symbolic) -> tuple[Truth, lists.List]:
            with self.under(there):
                wanted = self.test(binder.test, inside := env | {binder.name: element})
                with self.under(wanted):
                    return wanted, as_list(
                        () if wanted is False else self._each(rest, inside, item, rolls, plain)
                    )

        if isinstance(source, v.Runs) and not (rolls or rest):
            runs: list[tuple[t.Number, Symbolic]] | None = source.runs
        else:
            slots = lists.slots(self, source)
            runs = None if slots is None else [(t.indicator(there), element) for there, element in slots]
        if runs is not None:
            parts = [(times, *inner(times >= 1, element)) for times, element in runs]
            result = lists.joined(
                [lists.repeated(piece, t.pick(wanted, times, 0)) for times, wanted, piece in parts]
            )
            return (
                v.Runs(result.runs, source.size)
                if isinstance(result, v.Runs) and not (rest or binder.test)
                else result
            )

        def any_member() -> tuple[Truth, Symbolic]:
            there, element = v.member(source)
            wanted, items = inner(there, element)
            guard, result = v.member(items)
            return both(there, wanted, guard), result

        since = self.mark()
        guard, _ = any_member()  # which meets any fault that an item can
        self.release(since)
        size = t.variable("int", 0) if rest or binder.test else source.size
        self.insist(both(bool(rest) or size <= source.size, t.implies(size >= 1, guard)))
        return v.Summary(size, partial(self.sample, any_member))

    def _rolled_items(self, items: ir.Items, env: Env, ordered: bool) -> Symbolic:
        """Many rolls of one kind, in no order, are counted by what they show."""
        match items.binders:
            case [ir.Binder(test=None) as binder] if not ordered and binder.name not in uses(items.call):
                size, since = self._items(binder.source, env).size, self.mark()
                if (size <= _FEW_CALLS) is not True:
                    with suppress(Unsupported), self.under(size >= 1):
                        item = self.value(items.call, env)
                        faces = descending(face for _, face in self.listed(item))
                        exact = t.looseness([self.ok, *v.terms_in(item)]) < since.time
                        sure = exact and v.known(env[name] for name in uses(items.call)) is not None
                        return dice.any_of(self, faces, size, sure)
        return self._each(items.binders, env, items.call, rolls=True, plain=False)

    # Operations

    def block(self, block: ir.Block, env: Env, given: Cases) -> None:
        """Changes `env`, adds to `given`, and narrows `path` to where nothing was given."""
        for op in block:
            if self.path is False:
                return
            match op:
                case ir.Let():
                    env[op.name] = self.value(op.value, env)
                case ir.Earn():
                    env[op.name] = as_number(env[op.name]) + as_number(self.value(op.amount, env))
                case ir.Draw():
                    env[op.name] = self._drawn(op.source, env)
                case ir.Reveal():
                    for source in op.lists:
                        env.update(zip(bound(source), self._revealed(source, env), strict=True))
                    self.block(op.body, env, given)
                case ir.Branch():
                    self._branch(op, env, given)
                case ir.For():
                    self._for(op, env, given)
                case ir.Loop():
                    self._loop(op, env, given)
                case ir.Choose():
                    self._choose(op, env)
                case ir.Observe():
                    self.insist(self.test(op.test, env))
                    dice.unweighable(self)
                case ir.Stop() if op.kind == "hopeless":
                    pass
                case ir.Stop():
                    self.stop(True)
                    self.path = False
                case ir.Return():
                    given.append((self.path, self.value(op.value, env)))
                    self.path = False
                case _:
                    assert_never(op)

    def _drawn(self, source: ir.Source, env: Env) -> Symbolic:
        match source:
            case ir.Dice():
                return dice.rolled(self, source, self.values(source.operands, env))
            case ir.Happens():
                return dice.happens(self, as_number(self.value(source.chance, env)), source.place)
            case ir.Call():
                return self.value(source, env)
            case ir.Cell():
                cells = v.cases_of(self.value(source.cell, env))
                return self.by_cases(
                    cells,
                    lambda routine: self.call(routine, ()) if isinstance(routine, ir.Routine) else routine,
                )
            case ir.Query():
                return self.looked(source, env)
            case _:
                assert_never(source)

    def _revealed(self, source: ir.Pool | ir.Hands, env: Env) -> list[Symbolic]:
        if isinstance(source, ir.Hands):
            hands, deck = [], self.value(source.deck, env)
            for _, size, place in source.sizes:
                hand, deck = dice.dealt(self, deck, as_number(self.value(size, env)), place)
                hands.append(hand)
            return [*hands, deck]
        parts = []
        for part in source.parts:
            if isinstance(part, ir.Dice):
                parts.append(dice.rolled(self, part, self.values(part.operands, env), pool=True))
            elif isinstance(part, ir.Items):
                parts.append(self._rolled_items(part, env, source.ordered))
            else:
                parts.append(self.value(part, env))
        pool = lists.joined([as_list(part) for part in parts])
        return [pool if source.ordered else lists.ranked(as_list(pool))]

    def _branch(self, branch: ir.Branch, env: Env, given: Cases) -> None:
        tests = [self.test(arm.test, env) for arm in branch.arms]
        none = negated(either(*tests))
        if branch.cases:
            self.reach(branch)
            for arm, test in zip(branch.arms, tests, strict=True):
                self.reach(arm, test)
            self.fault(
                "overlap", branch.place, either(*(both(x, either(*tests[:i])) for i, x in enumerate(tests)))
            )
            self.fault("gap", branch.place, branch.otherwise is None and none)
        ways = [(test, arm.body) for test, arm in zip(tests, branch.arms, strict=True)]
        self._fork(ways if branch.otherwise is None else [*ways, (none, branch.otherwise)], env, given)

    def _fork(self, ways: list[tuple[Truth, ir.Block]], env: Env, given: Cases) -> None:
        outer, count, ends, paths = self.path, len(given), [], []
        for guard, block in (way for way in ways if way[0] is not False):
            self.path, inner = both(outer, guard), dict(env)
            self.block(block, inner, given)
            if self.path is not False:
                ends.append((guard, inner))
                paths.append(self.path)
        _merge(ends, env)
        self.path = outer if len(given) == count and ends else either(*paths)

    def _choose(self, choose: ir.Choose, env: Env) -> None:
        """An opponent's choice is like any other: the rules answer for whatever either player may do."""
        binder, source, since = choose.binder, choose.binder.source, self.mark()
        if isinstance(source, ir.Apply) and source.operator == "..":
            low, high = (as_number(end) for end in self.values(source.operands, env))
            low, high = t.ceil(low), t.floor(high)
            high += (self.stretch_choices - 1) * t.greater(t.absolute(high), 1) * choose.from_input
            env[binder.name] = picked = self.die("int", t.bounds(low)[0], t.bounds(high)[1])
            offered, empty = both(low <= picked, picked <= high), low > high
        else:
            items = as_list(self.value(source, env))
            options, empty = lists.some(items), items.size <= 0
            low, high, picked = 0, len(options) - 1, self.die("int", 0, len(options) - 1)
            options = [(both(there, t.same(picked, at)), item) for at, (there, item) in enumerate(options)]
            offered, env[binder.name] = either(*(guard for guard, _ in options)), merged(options)
        with self.under(offered):
            test = self.test(binder.test, env)
        for atom in t.subterms(test, within=["and"]):  # a plain cap is a better first guess for the solver
            if (
                atom.operator == "<="
                and atom.operands[0] is picked
                and picked not in set(t.subterms(atom.operands[1]))
            ):
                high = t.lesser(high, t.floor(atom.operands[1]))
        allowed = t.implies(self.here, both(offered, test))
        self.dice.insert(since.dice, Die(picked, allowed, (low, high)))
        gap = self.no_roll(since, both(offered, test)) if binder.test else empty
        self.fault("gap", choose.place, gap, stops=False)
        self.insist(both(offered, test))

    def _for(self, loop: ir.For, env: Env, given: Cases) -> None:
        items = self._items(loop.source, env)

        def take(there: Truth, item: Symbolic, env: Env) -> None:
            env[loop.name] = item
            self._fork([(there, loop.body), (negated(there), ())], env, given)

        if (slots := lists.slots(self, items)) is not None:
            for there, item in slots:
                take(there, item, env)
            return
        count, goes_on = len(given), self.path

        def round_(cycle: invariants.Cycle) -> None:
            nonlocal goes_on
            del given[count:]
            there, item = v.member(items)
            take(both(there, t.variable("bool")), item, after := dict(cycle.before))
            cycle.after, cycle.again, goes_on = after, self.here, self.path

        cycle = invariants.any_round(self, env, definitions(*loop.body) - {loop.name}, round_)
        self.insist(cycle.invariant)
        self.path = goes_on
        env |= cycle.before

    def _loop(self, loop: ir.Loop, env: Env, given: Cases) -> None:
        """Follows rounds until going on changes nothing, or else reasons about all the later ones at once."""
        outer, count, exits, opening = self.path, len(given), [], self.mark()
        # Every variable may be wanted afterwards, but one that each round sets afresh carries nothing over.
        carried = definitions(loop) & live_in_loop(loop, frozenset(env))
        for _ in range(self.unrolling):
            before, since, entered = dict(env), self.mark(), self.here
            way_out, left = self._round(loop, env, given)
            exits.append(way_out)
            same = both(*(v.equal(before[name], env[name]) for name in sorted(carried)))
            if not self._can_go_on(negated(same)):
                stuck = self.path is not False and self.no_roll(since, both(entered, left))
                self.fault("dead-end", loop.place, stuck, stops=False)
                dice.unweighable(self)
                break
        else:
            exits.append(self._later_rounds(loop, env, given, carried))
        self.insist(False)
        self.release(opening)
        exits = [(guard, inner) for guard, inner in exits if guard is not False]
        _merge(exits, env)
        self.path = outer if len(given) == count and exits else either(*(guard for guard, _ in exits))

    def _can_go_on(self, changed: Truth) -> bool:
        """Each round makes the next query harder, so a long unrolling is given up at the first that is hard."""
        if self.unrolling <= ROUGH:
            return self.prover.possible(self.here, changed)
        with self.prover.hurried(self.meter.limits.solver // 10):
            return self.prover.example(self.here, changed) is not None

    def _round(self, loop: ir.Loop, env: Env, given: Cases) -> tuple[Exit, Truth]:
        """Leaves `path` at going round again. Returns the way out, and that the loop was left in any way."""
        earlier, self.stopped, count = self.stopped, False, len(given)
        self.block(loop.body, env, given)
        until = self.path is not False and self.test(loop.until, env)
        way_out, self.path = both(self.path, until), both(self.path, negated(until))
        left = either(self.stopped, both(self.ok, either(way_out, *(guard for guard, _ in given[count:]))))
        self.stopped = either(earlier, self.stopped)
        return (way_out, dict(env)), left

    def _later_rounds(self, loop: ir.Loop, env: Env, given: Cases, carried: Names) -> Exit:
        count, ways_out = len(given), list[tuple[Exit, Truth, Truth]]()
        branches = (op for op in operations(loop.body) if isinstance(op, ir.Branch))
        tests = [loop.until, *(arm.test for op in branches for arm in op.arms if always_returns(arm.body))]

        def leaving(state: Env) -> list[Truth]:
            with self.unnoticed():
                return [self.test(test, state) for test in tests if uses(test) <= state.keys()]

        def round_(cycle: invariants.Cycle) -> None:
            del given[count:]
            cycle.after = dict(cycle.before)
            ways_out.append((*self._round(loop, cycle.after, given), self.path))
            cycle.again = self.here

        cycle = invariants.any_round(
            self, env, carried, round_, lambda state: (False, [*invariants.comparisons(leaving(state))])
        )
        way_out, left, onward = ways_out[-1]
        if self.prover.possible(cycle.again, cycle.is_far()):
            self.roaming.add(loop.place)
        done, goal = both(cycle.inside, left), either(*leaving(cycle.before))
        stalls = ranking.stalls(self, cycle, cycle.again, done, cycle.again, goal)
        if self.prover.possible(plain := next(stalls)) and self.prover.possible(next(stalls)):
            self.fault("dead-end", loop.place, plain, stops=False)
        self.insist(cycle.invariant)
        self.path = onward
        return way_out


def _merge(ends: list[Exit], env: Env) -> None:
    for name, first in ends[0][1].items() if ends else ():
        if all(name in inner for _, inner in ends):
            same = all(inner[name] is first for _, inner in ends)
            env[name] = first if same else merged([(guard, inner[name]) for guard, inner in ends])
