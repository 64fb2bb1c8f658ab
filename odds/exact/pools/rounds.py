"""What an unknown number of like rounds of a loop come to.

One round is traced with stand-ins for the variables that it changes. If it does the same to them whatever they hold,
that gives what any number of rounds do. A round may also take from a pile: it then does the same until what it takes
runs out, and the next stage of the loop begins.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from operator import floordiv
from typing import NamedTuple, NoReturn, cast

from odds.core import ir
from odds.exact.pools.dataflow import COUNT, NUMBER, OTHER, TRUTH, WHOLE, Node, Sym, Untraceable, kind_of
from odds.exact.pools.multisets import Bag
from odds.exact.pools.tracing import Env, Trace
from odds.language.values import Value

Slot = tuple[str, Value]
"""A pile, and one of its items."""
_PLENTY = 8
"""Of each item, for finding what a round takes."""


class _Stage(NamedTuple):
    """What each round does for a while: the variables that it changes, and how the counts in the piles move."""

    changes: Env
    moves: Counter[Slot]


_IDLE = _Stage({}, Counter())


class Rounds:
    def __init__(self, trace: Trace, body: ir.Block, env: Env, changed: list[str]) -> None:
        self._trace, self._body, self._env = trace, body, env
        self._piles = [name for name in changed if type(env[name]) in (Bag, tuple)]
        self._counts = self._counts_in(env)
        self._unknown: dict[Slot, Sym] = {slot: trace.input(COUNT, probed=True) for slot in self._counts}
        kinds = {name: kind_of(env[name]) for name in changed if name not in self._piles}
        self._probes = {
            name: trace.input(kind and max(kind, NUMBER), probed=True) for name, kind in kinds.items()
        }
        self.ways: set[tuple[str, object]] = set()
        """The way in which each variable is changed. Rounds that all keep to one way may come in any order."""

    def after(self, times: Sym | None) -> Env:
        """The changed variables after so many rounds; with None, once a round no longer changes them."""
        trace, counts = self._trace, dict(self._counts)
        values = {name: self._env[name] for name in self._probes}
        stages = list(self._stages(times))
        taken = {name for stage, _ in stages for name, _ in -stage.moves}
        if times is None and stages[-1][0] != _IDLE:
            raise Untraceable
        for stage, rounds in stages:
            for (name, item), move in stage.moves.items():
                if move > 0 and name in taken:
                    raise Untraceable  # an item that ran out might come back
                counts[name, item] = trace.sum([(1, counts.get((name, item), 0)), (move, rounds)])
                if (-stage.moves).total() > 1:  # so that it is known not to be negative
                    counts[name, item] = trace.floored(counts[name, item])
            for name, changed in stage.changes.items():
                way, values[name] = self._again(changed, self._probes[name], values[name], rounds)
                self.ways.add((name, way))
        self.ways.update((name, object()) for name in taken)
        return values | self._bags(counts)

    def _counts_in(self, env: Env) -> dict[Slot, Sym]:
        return {(name, item): n for name in self._piles for item, n in self._trace.pile(env[name]).items()}

    def _bags(self, counts: Mapping[Slot, Sym]) -> Env:
        return {
            name: self._trace.bag(
                [(item, n) for (pile, item), n in counts.items() if pile == name], "to be sorted"
            )
            for name in self._piles
        }

    def _stages(self, times: Sym) -> Iterator[tuple[_Stage, Sym]]:
        """The stages of the loop, each with its number of rounds."""
        trace, stage = self._trace, None
        done: Sym = 0
        held: Sym = 0
        while (
            self._unknown and (stage := self._round(dict.fromkeys(self._unknown, _PLENTY))) and -stage.moves
        ):
            if self._round(taken := -stage.moves) != stage:
                raise Untraceable
            if taken.total() > 1:
                yield from self._until_short(stage, [] if times is None else [trace.minus(times, done)])
                return
            (slot,) = taken
            held = trace.plus(held, self._counts[slot])
            spare = 0 if times is None else trace.floored(trace.minus(held, times))
            before, done = done, trace.minus(held, spare)
            yield stage, trace.minus(done, before)
            del self._unknown[slot]
        rest = 1 if times is None else trace.minus(times, done)
        if (stage := self._round({}, None if self._piles else times)) is None and self._piles:
            trace.effect(_give_up, [], when=trace.present(rest))
        elif stage and -stage.moves:
            raise Untraceable
        yield stage or _IDLE, rest

    def _until_short(self, stage: _Stage, at_most: list[Sym]) -> Iterator[tuple[_Stage, Sym]]:
        """Rounds that take several items go on until one of them runs short. Later ones must do nothing."""
        trace, taken = self._trace, -stage.moves
        enough = {
            slot: trace.call(floordiv, (self._counts[slot], each), WHOLE) if each > 1 else self._counts[slot]
            for slot, each in taken.items()
        }
        rounds = trace.extreme("min", [*at_most, *enough.values()])
        stopping = [slot for slot in taken if all(self._is_idle(slot, left) for left in range(taken[slot]))]
        if not stopping:
            raise Untraceable
        if len(stopping) < len(taken):
            limit = trace.extreme("min", [*at_most, *(enough[slot] for slot in stopping)])
            trace.effect(_give_up, [], when=trace.compare("<", rounds, limit))
        yield stage, rounds
        yield _IDLE, 0

    def _is_idle(self, slot: Slot, left: int) -> bool:
        with suppress(Untraceable):
            return self._round({}, exactly={slot: left}) == _IDLE
        return False

    def _round(
        self, at_least: Mapping[Slot, int], where: Sym = None, exactly: Mapping[Slot, int] | None = None
    ) -> _Stage | None:
        """Traces one round; None if it is sure to fail. Its possible faults are kept only if `where` is given."""
        trace, effects = self._trace, len(self._trace.effects)
        counts = {slot: trace.plus(n, at_least.get(slot, 0)) for slot, n in self._unknown.items()}
        counts |= exactly or {}
        after = self._env | self._probes | self._bags(counts)
        try:
            with trace.where(trace.input(TRUTH, probed=True) if where is None else where):
                trace.block(self._body, after)
                now = self._counts_in(after)
                moves = {slot: trace.minus(now.get(slot, 0), counts.get(slot, 0)) for slot in counts | now}
                if Node in map(type, moves.values()) or any(
                    effect.probed for effect in trace.effects[effects:]
                ):
                    raise Untraceable
                changes = {
                    name: after[name] for name, probe in self._probes.items() if after[name] is not probe
                }
                return _Stage(
                    changes, Counter({slot: cast(int, move) for slot, move in moves.items() if move})
                )
            if not self._piles and any(effect.probed for effect in trace.effects[effects:]):
                raise Untraceable
            return None
        finally:
            trace.effects[effects:] = [effect for effect in trace.effects[effects:] if not effect.probed]

    def _again(self, after: Sym, probe: Node, value: Sym, rounds: Sym) -> tuple[object, Sym]:
        """The way in which a round changes a variable, and its value after so many."""
        trace, some = self._trace, self._trace.present(rounds)
        if not _is_probed(after):
            way = {True: "or", False: "and"}[after] if type(after) is bool else ("set", after)
            return way, trace.either_value(some, after, value)
        assert isinstance(after, Node)
        others = [operand for operand in after.operands if operand is not probe]
        if TRUTH < after.kind < OTHER and not _is_probed(gain := trace.minus(after, probe)):
            trace.rising.add(gained := trace.times(gain, rounds))
            return "sum", trace.plus(value, gained)
        if any(map(_is_probed, others)):
            raise Untraceable
        if after.op in ("and", "or"):
            fold = trace.both if after.op == "and" else trace.either
            return after.op, trace.pick(some, fold(value, *others), value)
        if after.op in ("max", "min"):
            return after.op, trace.pick(some, trace.extreme(after.op, [value, *others]), value)
        if after.op == "pick" and probe in after.operands[1:] and probe is not after.operands[0]:
            test, new = others
            sets = test if after.operands[2] is probe else trace.negated(test)
            return ("set", new), trace.pick(trace.both(some, sets), new, value)
        raise Untraceable


def _give_up() -> NoReturn:
    """Some fall of the dice gets to a round that has no summary."""
    raise Untraceable


def _is_probed(value: Sym) -> bool:
    if isinstance(value, Bag):
        raise Untraceable
    return isinstance(value, Node) and value.probed
