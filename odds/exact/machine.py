"""Runs a control-flow graph forward on a distribution of frames."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import partial
from typing import cast

from odds.core import ir
from odds.dice import combining
from odds.dice.costs import WEIGH_EVERY, weigh
from odds.dice.pmf import Pmf, certain, gather
from odds.dice.unbounded import Form, Open, Sealed, Tail, Undecided, seal, unseal
from odds.exact.flowgraph import ENDED, BasicBlock, FlowGraph
from odds.exact.runtime import FAILURES, Frame, OpenCall, Runtime
from odds.language.values import Rational, Record, Value, whole

Frames = Pmf[Value]
"""Each key is a frame, which is `Sealed` if it holds an open-ended number."""
Exits = dict[int, Frames]
Pending = dict[int, list[Frames]]
Go = Callable[[Value, Value], tuple[int, Value]]
Source = Callable[[Value], Pmf[Value]]
Solver = Callable[["Machine", BasicBlock, Frames], Exits]
_NOTHING: Pmf[Value] = certain(None)
_DRAWN = cast(Value, object())
_WORTH_CONVOLVING = 8
_WORTH_A_STATE = 6


class Machine:
    def __init__(self, runtime: Runtime, graph: FlowGraph, solve_loop: Solver) -> None:
        self.runtime, self.graph, self.blocks, self._solve_loop = runtime, graph, graph.blocks, solve_loop
        self.functions = graph.module.bound(runtime)
        self._goes = cast("list[Go]", [self.functions.get(block.go) for block in self.blocks])
        self._sources = cast(
            "list[Source | None]", [self.functions.get(block.source) for block in self.blocks]
        )
        self._pauses = [isinstance(block.op, ir.Choose) for block in self.blocks]
        self._unweighed = 0

    def run(
        self,
        number: int,
        frames: Frames,
        floor: int = ENDED,
        chosen: Pmf[Value] | None = None,
        joins: Collection[int] = (),
    ) -> Exits:
        """From a block until each frame stands at a choice, no higher than `floor`, or with many at a join."""
        pending: Pending = {}
        exits: Exits = {}
        self._step(number, frames, pending, chosen)
        while pending:
            parts = pending.pop(number := max(pending))
            frames = parts[0] if len(parts) == 1 else gather(parts)
            if number <= floor or self._pauses[number] or (number in joins and _are_many(frames)):
                exits[number] = frames
            elif (slot := self.blocks[number].countdown) is not None and len(frames.weights) > 1:
                # Those with the most rounds left go first, and so catch up with the others.
                left = {
                    key: cast("tuple[int, ...]", getattr(key, "shape", key))[slot] for key in frames.weights
                }
                most, waiting = max(left.values()), dict(frames.weights)
                going = {key: waiting.pop(key) for key, count in left.items() if count == most}
                if waiting:
                    pending[number] = [Pmf(waiting, frames.total)]
                self._step(number, Pmf(going, frames.total), pending, None)
            elif not self.blocks[number].rounds[0]:
                self._step(number, frames, pending, None)
            else:
                for onward, part in self._solve_loop(self, self.blocks[number], frames).items():
                    pending.setdefault(onward, []).append(part)
        return exits

    def follow(
        self, number: int, frame: Value, floor: int, value: Value = None, joins: Collection[int] = ()
    ) -> Exits:
        """As `run`, for one frame, from a block that does not roll. `value` is what is chosen there."""
        try:
            while type(frame) is not Sealed:
                onward, key = self._goes[number](frame, value)
                self.runtime.meter.spend(self.blocks[number].cost)
                frames = {key: 1}
                if onward <= floor or self._pauses[onward]:
                    return {onward: Pmf(frames, 1)}
                if self.blocks[onward].rounds[0]:
                    break
                number, frame, value = onward, key, _DRAWN
                if self._sources[onward]:
                    break
        except (Undecided, *FAILURES):
            pass  # it is met again, where it can be dealt with
        return self.run(
            number, Pmf({frame: 1}, 1), floor, None if value is _DRAWN else Pmf({value: 1}, 1), joins
        )

    def _step(self, number: int, frames: Frames, pending: Pending, drawn: Pmf[Value] | None) -> None:
        runtime, block = self.runtime, self.blocks[number]
        go, source = self._goes[number], None if drawn else self._sources[number]
        drawn, spend, bits = drawn or _NOTHING, runtime.meter.spend, frames.total.bit_length()
        cost = block.cost + bits // 1500
        if bits > 1000:
            runtime.meter.limits.enforce("digits", bits * 3 // 10, "the chances have")
        if block.adds and source and len(frames.weights) > _WORTH_CONVOLVING:
            frames = self._convolved(number, frames, pending)
        by_total: dict[int, dict[int, dict[Value, int]]] = {}
        unsettled: dict[Value, int] = {}
        pairs: list[Pmf[Value]] = []
        for frame, weight in frames.weights.items():
            try:
                if type(frame) is Sealed:
                    raise Undecided
                if source:
                    drawn = source(frame)
            except Undecided:
                unsettled[frame] = weight
                continue
            except FAILURES as error:
                runtime.stop(error)
                continue
            plain, open_ = drawn.parts
            spend(3 + len(plain) * (cost + 1 + drawn.total.bit_length() // 1500))
            self._unweighed += len(plain)
            if (outs := by_total.get(drawn.total)) is None:
                outs = by_total[drawn.total] = defaultdict(dict)
            for value, share in plain.items():
                try:
                    onward, key = go(frame, value)
                    into = outs[onward]
                    into[key] = into.get(key, 0) + weight * share
                except Undecided:
                    open_ = open_ | {value: share}
                except FAILURES as error:
                    runtime.stop(error)
            if open_:
                spend(40 * len(open_))
                sealed = {seal((frame, unseal(value))): weight * share for value, share in open_.items()}
                pairs.append(Pmf(sealed, frames.total * drawn.total))
            if self._unweighed > WEIGH_EVERY:
                self._weigh(block, outs)
        for total, outs in by_total.items():
            for onward, weights in outs.items():
                if weights:
                    pending.setdefault(onward, []).append(Pmf(weights, frames.total * total))
        if unsettled:
            draw = source or (lambda frame: drawn)
            pairs.append(runtime.bind(Pmf(unsettled, frames.total), lambda frame: self._paired(frame, draw)))
        if pairs:
            joint = gather(pairs)
            # Adding first lets forms with the same sum merge before any is split.
            self._route(
                runtime.mapped(joint, partial(_taken_in, *block.adds)) if block.adds else joint, go, pending
            )

    def _weigh(self, block: BasicBlock, outs: dict[int, dict[Value, int]]) -> None:
        meter, place = self.runtime.meter, block.op.place if block.op else self.graph.place
        for weights in filter(None, outs.values()):
            meter.limits.enforce("outcomes", len(weights), "this has", place)
            weigh((next(reversed(weights)),), self._unweighed, meter)
        self._unweighed = 0

    def _paired(self, frame: Frame, source: Source) -> Pmf[Value]:
        """A frame that holds an open-ended number, beside each value that is drawn for it."""
        try:
            drawn = source(frame)
        except OpenCall as call:
            return self.runtime.roller_holding(call.routine, call.arguments, frame)
        return drawn.map(lambda value: seal((frame, unseal(value))))

    def _route(self, pairs: Pmf[Value], go: Go, pending: Pending) -> None:
        def onward(pair: Frame) -> Pmf[tuple[int, Value]]:
            number, key = go(*pair)
            return certain((number, seal(key)))

        routed = self.runtime.bind(pairs, onward)
        outs: dict[int, dict[Value, int]] = defaultdict(dict)
        for (number, key), weight in routed.weights.items():
            outs[number][key] = weight
        for number, weights in outs.items():
            pending.setdefault(number, []).append(Pmf(weights, routed.total))

    def _convolved(self, number: int, frames: Frames, pending: Pending) -> Frames:
        """Adds a roll to a whole number in all the frames that differ only there. It gives back the others."""
        block, meter, source = self.blocks[number], self.runtime.meter, self._sources[number]
        slot, sign = cast("tuple[int, int]", block.adds)
        groups: dict[Frame, dict[Value, tuple[combining.Whole, int]]] = {}
        meter.spend(2 * len(frames.weights))
        for key, weight in frames.weights.items():
            frame = cast(Frame, key.shape if type(key) is Sealed else key)
            held: Value = frame[slot]
            if type(key) is Sealed:
                alone = [type(part) for part in frame].count(Form) == 1 and not any(
                    type(p) in (tuple, Record) for p in frame
                )
                number_ = cast(Frame, unseal(key))[slot]
                held = (
                    number_.tail if alone and isinstance(number_, Open) and not number_.is_geometric else None
                )
            if isinstance(held, int | Tail) and type(weight) is int:
                groups.setdefault((*frame[:slot], 0, *frame[slot + 1 :]), {})[key] = held, weight
        others, sums = dict(frames.weights), []
        for rest, members in groups.items():
            try:
                drawn = cast("Pmf[combining.Whole]", source(rest) if source else None)
            except (Undecided, *FAILURES):
                continue
            kinds = {*map(type, drawn.weights), *map(type, drawn.weights.values())}
            if min(len(members), len(drawn.weights)) > 2 and kinds <= {int, Tail}:
                so_far: dict[combining.Whole, int] = {}
                for key, (held, weight) in members.items():
                    so_far[held] = so_far.get(held, 0) + weight
                    del others[key]
                added = drawn if sign > 0 else drawn.map(combining.negated)
                total = combining.add(Pmf(so_far, frames.total), added, meter)
                sums.append(total.map(partial(_with_slot, rest, slot)))
        if sums:
            self._step(number, gather(sums), pending, certain(0))
        return Pmf(others, frames.total)


def _are_many(frames: Frames) -> bool:
    return len(frames.weights) >= _WORTH_A_STATE and not frames.parts[1]


def _taken_in(slot: int, sign: int, pair: tuple[tuple[Rational, ...], Rational]) -> Value:
    frame, value = pair
    return (*frame[:slot], whole(frame[slot] + sign * value), *frame[slot + 1 :]), 0


def _with_slot(frame: Frame, slot: int, value: combining.Whole) -> Value:
    if type(value) is int:
        return (*frame[:slot], value, *frame[slot + 1 :])
    return seal((*frame[:slot], unseal(value), *frame[slot + 1 :]))
