"""Carries out a `Reveal`: by dealing where a fold is found, and otherwise by listing every way that it can fall."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby, product
from math import inf, prod
from typing import NamedTuple, TypeGuard, cast

from odds.core import ir
from odds.core.analysis import applies, bound, rolls, uses, walk
from odds.core.decks import Deck
from odds.core.expressions import listing
from odds.core.faults import at
from odds.core.operators import Items, as_deck, drawable
from odds.dice import totals
from odds.dice.exploding import separate
from odds.dice.pmf import Memo, Pmf, certain, lost, mix
from odds.dice.rolls import Roll, check, kept_dice, roll_of
from odds.dice.unbounded import Sealed, Tail, Undecided, seal
from odds.errors import OverBudget
from odds.exact.pools.dataflow import Untraceable
from odds.exact.pools.dealing import dealt
from odds.exact.pools.draws import (
    Cards,
    Dice,
    Group,
    Lot,
    Part,
    group_of,
)
from odds.exact.pools.listing import listed, ways_of
from odds.exact.runtime import FAILURES, Frame, OpenCall, Runtime
from odds.language.values import Value, is_rational

FEW_WAYS = 150
"""Listing so many costs less than finding a fold."""
_STEPS_A_WAY = 200
"""About what it costs to make further rolls for each way that a pool can fall."""
_FEW_OPEN_WAYS = 20_000
_FEW_UNKNOWNS = 4
"""To put more geometric unknowns in order costs more than to list the dice further."""
_MOST_IN_SETS, _MOST_PARTITIONS = 200, 300_000
Env = dict[str, Value]


class _Case(NamedTuple):
    """One of the sizes that dice which add dice may come to, and its chance; or that size and all above it."""

    parts: list[Part]
    weight: int = 1
    total: int = 1
    or_more: bool = False


class Revealer:
    def __init__(self, runtime: Runtime, op: ir.Reveal) -> None:
        self._runtime, self._op, self._names = runtime, op, tuple(sorted(uses(op)))
        lists = tuple(name for source in op.lists for name in bound(source))
        body = (*op.body, ir.Return(listing(op.place, *map(ir.Var, op.outputs)), op.place))
        self._read = tuple(sorted(uses(replace(op, lists=())).difference(lists)))
        self._body = runtime.compiled(op, lambda: ir.Routine((*lists, *self._read), body, False, op.place))
        self._read_as_sets = runtime.compiled(
            (op, "sets"), lambda: set(filter(partial(_only_sets, op), lists))
        )
        self._apart = runtime.compiled((op, "apart"), lambda: _apart(op, self._names, body))
        self._known: Memo[object, Pmf[Value]] = Memo()

    def __call__(self, *values: Value) -> Pmf[Value]:
        with suppress(Undecided, KeyError):
            return self._known[values]
        env = dict(zip(self._names, values, strict=True))
        if self._apart:
            found = self._with_further_rolls(env) or self._runtime.roller(self._apart)(*values)
            return self._known.keep(values, found)
        try:
            cases = [list(self._lots(source, env)) for source in self._op.lists]
            parts = [
                (prod(weight for weight, _, _ in some), self._outputs([lot for _, _, lot in some], env))
                for some in product(*cases)
            ]
        except OpenCall:
            raise Undecided from None
        except OverBudget as error:
            error.place = error.place or self._op.place
            raise
        found = mix(parts, prod(some[0][1] for some in cases)) if max(map(len, cases)) > 1 else parts[0][1]
        return self._known.keep(values, found) if seal(values) is values else found

    def _with_further_rolls(self, env: Env) -> Pmf[Value] | None:
        """Deals a body that rolls as one fold. None where it is better to make the rolls one after another."""
        with suppress(Untraceable, Undecided, *FAILURES):
            hash(tuple(env.values()))  # an open-ended number may bear on the caller's frame too
            (_, _, lot), *others = self._lots(self._op.lists[0], env)
            if not others and (ways := ways_of(lot)) > FEW_WAYS:
                most = min(_STEPS_A_WAY * max(ways, 1000), self._runtime.meter.left // 2)
                if lost(found := dealt(self._runtime.strict(), self._op, [lot], env, most)) == 0:
                    return found.reduced()
        return None

    def _value(self, term: ir.Term, env: Env) -> Value:
        if isinstance(term, ir.Var | ir.Const):
            return env[term.name] if isinstance(term, ir.Var) else term.value
        names = tuple(sorted(uses(term)))
        return self._runtime.evaluator(term, names, self._op.place)(*map(env.get, names))

    # What is rolled

    def _lots(self, source: ir.Pool | ir.Hands, env: Env) -> Iterator[tuple[int, int, Lot]]:
        """Each lot that the source may be, with a weight and a total. Dice that add dice make a pool of any size."""
        if isinstance(source, ir.Hands):
            yield 1, 1, self._cards(source, env)
            return
        for some in product(*(list(self._parts(part, env)) for part in source.parts)):
            parts = [part for case in some for part in case.parts]
            alike = parts if source.ordered else sorted(parts, key=lambda part: hash(part.group[:2]))
            runs = (
                list(run) for _, run in groupby(alike, lambda part: object() if part.keep else part.group[:2])
            )
            merged = [(run[0], sum(part.group.size for part in run)) for run in runs]
            pool = tuple(part._replace(group=part.group._replace(size=size)) for part, size in merged if size)
            or_more = tuple(case.parts[-1].group.faces for case in some if case.or_more)
            lot = Dice(source.name, pool, source.ordered, or_more=or_more)
            yield prod(case.weight for case in some), prod(case.total for case in some), lot

    def _parts(self, part: ir.Dice | ir.Items | ir.Term, env: Env) -> Iterator[_Case]:
        runtime = self._runtime
        if isinstance(part, ir.Dice):
            operands = [self._value(operand, env) for operand in part.operands]
            with at(part.place):
                yield from self._dice(roll_of(part.modifiers, part.explode, operands))
            return
        if isinstance(part, ir.Items):
            call, arguments = part.call, listing(part.call.place, *part.call.arguments)
            each = runtime.compiled(part, lambda: ir.Each(part.binders, arguments, call.place))
            roll, calls = runtime.roller(call.routine), cast("tuple[Frame, ...]", self._value(each, env))
            runs = [(roll(*given), len(list(run))) for given, run in groupby(calls)]
        else:
            items = cast(Items, self._value(part, env))
            hash(items)  # an open-ended number that was drawn afresh would no longer be the same number
            runs = [(certain(item), 1) for item in items]
        runtime.meter.spend(sum(4 + len(die.weights) for die, _ in runs))
        yield _Case([Part(group_of(die, size)) for die, size in runs])

    def _dice(self, roll: Roll) -> Iterator[_Case]:
        meter, depth = self._runtime.meter, self._runtime.depth
        check(roll, meter)
        if not roll.adds_dice:
            die = totals.total(replace(roll, count=1, keep=None), meter, depth)
            yield _Case([Part(group_of(die, roll.count), kept_dice(roll) if roll.keep else None)])
            return
        self._runtime.undecided |= not roll.single
        cases = [
            _Case([Part(group_of(cast("Pmf[Value]", die), size)) for die, size in groups], weight, total)
            for weight, total, groups in separate(roll, meter, depth)
        ]
        yield from cases
        most = max(cases, key=lambda case: sum(part.group.size for part in case.parts))
        if not (roll.single or roll.penalty) and most.parts[1:]:
            yield most._replace(weight=most.total - sum(case.weight for case in cases), or_more=True)

    def _cards(self, source: ir.Hands, env: Env) -> Cards:
        deck = cast(Items, self._value(source.deck, env))
        as_counts = isinstance(deck, Deck)
        self._runtime.meter.spend(0 if as_counts else 2 * len(deck))
        hands, left = [], len(deck)
        for name, size, place in source.sizes:
            hands.append((name, count := drawable(source, left, self._value(size, env), place)))
            left -= count
        return Cards(
            as_deck(deck).faces, tuple(hands), source.rest, as_counts and source.rest in self._op.outputs
        )

    # What comes of it

    def _outputs(self, lots: list[Lot], env: Env) -> Pmf[Value]:
        read = tuple(env[name] for name in self._read)
        if not (self._op.body or self._op.outputs or self._runtime.drops_paths):
            return certain(())  # they were rolled only for their faults
        if any(isinstance(lot, Dice) and lot.or_more for lot in lots):
            with suppress(Untraceable, Undecided, *FAILURES):
                hash(read)
                return self._dealt(lots, read)
            return Pmf({}, 1)
        if seal(read) is not read:
            return listed(self._runtime, self._body, lots, read)
        key = tuple(lots), read
        return self._known.get(key) or self._known.keep(key, self._cheapest(lots, read).reduced())

    def _dealt(self, lots: list[Lot], read: Frame, most: float = inf) -> Pmf[Value]:
        return dealt(self._runtime.strict(), self._op, lots, dict(zip(self._read, read, strict=True)), most)

    def _cheapest(self, lots: list[Lot], read: Frame) -> Pmf[Value]:
        lots = [lot._replace(as_sets=True) if self._is_read_as_sets(lot) else lot for lot in lots]
        ways, closed = prod(map(ways_of, lots)), list(map(_closed, lots))
        as_sets = ways < _MOST_PARTITIONS and all(isinstance(lot, Dice) and lot.as_sets for lot in lots)
        most = min(40 * ways, 8 * _MOST_PARTITIONS) if as_sets else inf
        hands_on = any(isinstance(lot, Cards) and lot.as_counts for lot in lots)
        if ways <= FEW_WAYS * (5 if as_sets else 1) or hands_on or not (self._op.body or closed != lots):
            return listed(self._runtime, self._body, lots, read)
        attempts = [lots] if ways < _FEW_OPEN_WAYS else [lots, list(map(_evened, lots)), closed]
        failure = None
        for attempt, _ in groupby(attempts):
            try:
                found = self._dealt(attempt, read, most)
            except (Untraceable, Undecided, *FAILURES) as error:
                failure = error
                continue
            if found.parts[1] and ways < _FEW_OPEN_WAYS:
                break  # listing keeps the mean of an open-ended result
            if closed != lots and lost(found) != 0:
                self._runtime.undecided = True
                self._runtime.settles_deeper |= attempt != closed
            return found
        all_open = [g.size for lot in closed if isinstance(lot, Dice) for g, _ in lot.parts if not g.faces]
        if sum(all_open) > _FEW_UNKNOWNS:
            raise Undecided
        try:
            return listed(self._runtime, self._body, lots, read)
        except OverBudget:
            # Too many ways to find the fault again, in the rules' own order.
            if isinstance(failure, FAILURES) and not applies("attempt", walk(self._op)):
                raise failure from None
            raise

    def _is_read_as_sets(self, lot: Lot) -> TypeGuard[Dice]:
        if isinstance(lot, Cards) or len(lot.parts) != 1 or lot.name not in self._read_as_sets:
            return False
        ((group, keep),) = lot.parts
        fair = all(weight == 1 for _, weight in group.faces) and not group.is_open
        return fair and not keep and group.size <= _MOST_IN_SETS


def _apart(op: ir.Reveal, names: tuple[str, ...], body: ir.Block) -> ir.Routine | None:
    """For a body that rolls: the same as a routine, with the first pool on a line of its own."""
    if not rolls(*op.body):
        return None
    first = replace(op, body=(), outputs=bound(op.lists[0]), apart=True)
    return ir.Routine(names, (first, *body), True, op.place)


def _only_sets(op: ir.Reveal, name: str) -> bool:
    names, read = {name}, list[ir.Op]()
    for line in op.body:
        if isinstance(line, ir.Let) and isinstance(line.value, ir.Var) and line.value.name in names:
            names.add(line.name)
        else:
            read.append(line)
    nodes = list(walk(*read))
    sets = {node.operands[0] for node in nodes if isinstance(node, ir.Apply) and node.operator == "sets"}
    mentions = [node for node in nodes if isinstance(node, ir.Var) and node.name in names]
    return names.isdisjoint(op.outputs) and len(mentions) == len(sets.intersection(mentions)) > 0


def _evened(lot: Lot) -> Lot:
    """With all its dice cut off at the same value, so that one open-ended face is above every other."""
    parts = lot.parts if isinstance(lot, Dice) else ()
    tails = [face for group, _ in parts for face, _ in group.faces if type(face) in (Tail, Sealed)]
    lows = [tail.low for tail in tails if isinstance(tail, Tail) and tail.low is not None]
    if not (isinstance(lot, Dice) and len(parts) > 1 and len(tails) == len(lows) > 0):
        return lot

    def cut(group: Group) -> Group:
        die = Pmf(dict(group.faces), group.sides)
        return group_of(
            die.map(lambda face: face if is_rational(face) and face < min(lows) else Tail(min(lows))),
            group.size,
        )

    return _with_groups(lot, cut)


def _closed(lot: Lot) -> Lot:
    """Without the far end of its exploding dice, which is then left undecided."""

    def cut(group: Group) -> Group:
        return group._replace(
            faces=tuple(face for face in group.faces if type(face[0]) not in (Tail, Sealed))
        )

    return (
        _with_groups(lot, cut)
        if isinstance(lot, Dice) and any(group.is_open for group, _ in lot.parts)
        else lot
    )


def _with_groups(lot: Dice, change: Callable[[Group], Group]) -> Dice:
    return lot._replace(parts=tuple(part._replace(group=change(part.group)) for part in lot.parts))
