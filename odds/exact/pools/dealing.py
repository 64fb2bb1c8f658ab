"""Deals a pool a face at a time, as Liu's "Icepool" (2022) does, but through a fold found in ordinary rules.

The order of dealing decides how much must be remembered on the way. It is not guessed: where the first order proves
costly, the others race it, and whichever promises to finish soonest takes the next step.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice, product, zip_longest
from math import comb, inf, prod
from operator import le, sub
from typing import NamedTuple, cast

from odds.core import ir
from odds.core.analysis import rolls
from odds.core.operators import sort_key
from odds.dice.pmf import Pmf, gather
from odds.dice.transfer import BITS_A_STEP, Packed, width_for
from odds.dice.unbounded import Tail, Undecided, seal, unseal
from odds.exact.pools.dataflow import COUNT, TRUTH, Node, Sym, Untraceable, kind_of
from odds.exact.pools.draws import Cards, Dice, Group, Lot, later_weights, shown, taken
from odds.exact.pools.excess import without_excess
from odds.exact.pools.multisets import Bag, Depth
from odds.exact.pools.rolling import Counts, Rolls, Unsettled
from odds.exact.pools.scheduling import Move, Order, Schedule, State, Step, Weight, reachable
from odds.exact.pools.summing import summed
from odds.exact.pools.tracing import Env, Trace
from odds.exact.runtime import FAILURES, Runtime
from odds.language.values import Value

_CHEAP = 150
"""Steps of work before one more order is tried, for each node of those that have been."""
_SETTING_UP = 500
_MOST_GROWTH = 6
_FEW_PLACES = 2


def dealt(
    runtime: Runtime,
    op: ir.Reveal,
    lots: list[Lot],
    env: dict[str, Value],
    most: float = inf,
    cases: State = (),
) -> Pmf[Value]:
    """Tuples of the outputs. It raises any fault that it meets, and `Untraceable` past `most` steps."""
    groups = [part.group for lot in lots if isinstance(lot, Dice) for part in lot.parts]
    decks = [lot for lot in lots if isinstance(lot, Cards)]
    if not (all(group.faces for group in groups) and all(deck.faces for deck in decks)):
        raise Untraceable
    last = runtime.meter.spent + most
    best = _race(runtime, _deals(runtime, op, lots, env, cases), most)
    if not best.finds_cases:
        found = Pmf(cast("dict[Value, int]", best.going), best.total)
        is_open = any(Tail in map(type, outputs) for outputs in best.going)
        return found.map(lambda outputs: seal(tuple(map(unseal, cast(State, outputs))))) if is_open else found
    return gather(
        dealt(runtime, op, lots, env, last - runtime.meter.spent, cases + case) for case in best.going
    )


def _race(runtime: Runtime, waiting: Iterator[_Deal], most: float) -> _Deal:
    racing, tried, started = list[_Deal](), 0, runtime.meter.spent
    while not (best := min(racing, key=_Deal.outlook, default=None)) or not best.is_done:
        work = runtime.meter.spent - started + (best.work if best else 0)
        if work > most:
            raise Untraceable
        if (not best or work > _CHEAP * tried) and (rival := next(waiting, None)):
            tried += 20 + rival.schedule.size + 4 * len(rival.schedule.held)
            if not any(deal.outdoes(rival) for deal in racing):
                racing.append(rival)
        elif not best:
            raise Untraceable
        else:
            try:
                best.step()
            except (Undecided, *FAILURES):
                if not best.schedule.order.guessed:
                    raise
                racing.remove(best)  # it may have come of a wrong guess
    return best


class _Deal:
    """A deal under way in one order. With `finds_cases` it gives the values of an `Unsettled` node, not the outputs."""

    def __init__(self, runtime: Runtime, schedule: Schedule, total: int, finds_cases: bool = False) -> None:
        self.total, self.finds_cases = total, finds_cases
        self._meter, self.schedule, self._bits = runtime.meter, schedule, total.bit_length()
        self._steps, self._time = schedule.order.steps, 0
        self._width = width_for(total)
        self.going: dict[State, Weight] = {schedule.order.start: 1}
        self._weigh()

    @property
    def is_done(self) -> bool:
        return self._time > self.schedule.last

    def outlook(self) -> float:
        """The work still to do, if the states grow with the values that they hold."""
        return self._outlook

    def outdoes(self, other: _Deal) -> bool:
        """Whether it never holds more than the other does."""
        ours, theirs = self.schedule.bits, other.schedule.bits
        return len(ours) == len(theirs) and all(map(le, ours, theirs))

    def _weigh(self) -> None:
        sample = list(islice(self.going.items(), 0, None, len(self.going) // 11 + 1))
        each, work = self.schedule.cost(self._time) + self._bits // 1000, 0
        for state, weight in sample:
            bits = cast(Packed, weight)[1].bit_length() if self._time > self.schedule.carries_from else 0
            if self._time < len(self._steps):
                step = self._steps[self._time]
                work += len(step.deal(state[step.lot])) * (each + bool(bits) + bits // BITS_A_STEP)
            else:
                work += (2 + each) * (1 + (bits and bits // self._width))
        work = work * len(self.going) // max(1, len(sample))
        now, *later = self.schedule.bits[self._time :]
        self.work = _SETTING_UP + work
        self._outlook = self.work + sum(
            _SETTING_UP + work * 2 ** min(_MOST_GROWTH, bits - now) for bits in later
        )

    def step(self) -> None:
        self._meter.spend(self.work)
        self.going = self.schedule.compiled(self._time)(self.going, self._width, self._meter.spend)
        self._meter.limits.enforce("outcomes", len(self.going), "this has")
        self._time += 1
        if not self.is_done:
            self._weigh()


def _deals(runtime: Runtime, op: ir.Reveal, lots: list[Lot], env: Env, cases: State) -> Iterator[_Deal]:
    for by_place in (False,) if rolls(*op.body) else (False, True):
        trace, finds_cases = Rolls(runtime, prod(lot.total for lot in lots), cases), False
        places: list[tuple[Group, list[Node], bool]] = []
        with suppress(Untraceable):
            lists = [_by_place(trace, lot, places) if by_place else trace.bags(lot) for lot in lots]
            try:
                outputs = trace.outputs(
                    op, {**env, **{name: bag for some in lists for name, bag in some.items()}}
                )
            except Unsettled as unsettled:
                outputs, finds_cases = [unsettled.node], True
                trace.effects = [effect for effect in trace.effects if effect.op == "assume"]
            if trace.at_least or any(node.op == "excess" for node in trace.nodes):
                outputs = without_excess(trace, reachable(trace.nodes, [*outputs, *trace.effects]), outputs)
            trace.flatten()
            for schedule in _schedules(trace, places, outputs):
                yield _Deal(runtime, schedule, trace.total_weight, finds_cases)
            if len(trace.places) <= _FEW_PLACES:
                return


def _schedules(
    trace: Rolls, places: list[tuple[Group, list[Node], bool]], outputs: list[Sym]
) -> Iterator[Schedule]:
    runtime, counts, nodes = trace.runtime, trace.counts, reachable(trace.nodes, [*outputs, *trace.effects])
    dice = [*(lot.faces for lot in counts), *(group.faces for group, _, _ in places)]
    carry = all(type(weight) is int for faces in dice for _, weight in faces)
    if counts and carry and not any(lot.is_deck for lot in counts):
        if at_once := summed(counts, nodes, outputs, runtime.meter):
            trace.places.clear()
            yield Schedule(at_once, nodes, outputs, carry=False)
            return
    guesses: list[tuple[Order, Node]] = []
    for order in _place_orders(places, set(nodes)) if places else _face_orders(counts, nodes, outputs):
        runtime.meter.spend(1000 + 20 * len(nodes))
        yield Schedule(order, nodes, outputs, carry)
        if late := _awaited(order, nodes):
            guesses.append((order, late))
    for order, late in guesses[:2]:
        yield Schedule(_guessing(runtime, order, nodes, late), nodes, outputs, carry)


def _awaited(order: Order, nodes: list[Node]) -> Node | None:
    """The node for which most values must wait, such as a greatest count with which each count is compared."""
    time = {node: at for at, step in enumerate(order.steps) for node in step.inputs}
    waits: dict[Node, set[int]] = {}
    source: dict[Node, Node] = {}
    for node in nodes:
        parts = sorted(
            (operand for operand in node.operands if isinstance(operand, Node) and operand in time),
            key=time.__getitem__,
        )
        if parts:
            time[node], late = time[parts[-1]], source.get(parts[-1], parts[-1])
            if len(parts) == 1 and late.op != "input":
                source[node] = late
            elif late.op != "input" and late.kind != TRUTH:
                waits.setdefault(late, set()).add(time[parts[-2]])
    return max(
        (node for node in waits if len(waits[node]) > 3), key=lambda node: len(waits[node]), default=None
    )


def _guessing(runtime: Runtime, order: Order, nodes: list[Node], late: Node) -> Order:
    """Cutset conditioning. The values to try are found by dealing for that node alone."""
    deal = _Deal(runtime, Schedule(order, reachable(nodes, [late]), [late], carry=False), 1)
    while not deal.is_done:
        deal.step()
    values = [(value, None, 1) for value in deal.going]
    first = Step(len(order.start), (late,), lambda _: values)
    return Order([first, *order.steps], (*order.start, None), order.totals, late)


# A face at a time


def _together(counts: list[Counts], uses: dict[Node, list[object]]) -> list[Counts]:
    """Groups of dice that are only ever read together are dealt as one, if the smaller dice are part of the larger."""
    merged: dict[int, Counts] = {}
    for at, lot in sorted(enumerate(counts), key=lambda pair: -len(pair[1].faces)):
        sides, reads = len(lot.faces), [uses.get(node) for node, *_ in lot.inputs]
        for host_at, host in () if lot.is_deck else merged.items():
            if host.is_deck or host.faces[-sides:] != lot.faces:
                continue
            if reads == [uses.get(node) for (node,) in host.inputs[-sides:]]:
                depth = Depth(max(host.depth.top, lot.depth.top), max(host.depth.bottom, lot.depth.bottom))
                joining = host.joining + Counter({sides: lot.sizes[0]} if sides < len(host.faces) else {})
                merged[host_at] = replace(
                    host, sizes=(host.sizes[0] + lot.sizes[0],), depth=depth, joining=joining
                )
                break
        else:
            merged[at] = lot
    return [merged[at] for at in sorted(merged)]


def _face_orders(counts: list[Counts], nodes: list[Node], outputs: list[Sym]) -> Iterator[Order]:
    uses: dict[Node, list[object]] = {node: [node] for node in outputs if isinstance(node, Node)}
    for node in nodes:
        factors = node.factors if node.op == "sum" else node.operands
        for operand, factor in zip(node.operands, factors, strict=True):
            if isinstance(operand, Node):
                uses.setdefault(operand, []).append((node, factor))
    counts = _together(counts, uses)
    classes = [_classes(lot, uses) for lot in counts]
    from_top = max([0, *(lot.depth.top for lot in counts)]) <= max([0, *(lot.depth.bottom for lot in counts)])
    start, seen = tuple(_left(lot.sizes) for lot in counts), set[tuple[tuple[Node, ...], ...]]()

    def orders(lots: list[list[_Class]], falling: bool | None, keys: list[Key]) -> Iterator[Order]:
        steps = [_face_steps(at, counts[at], some, falling) for at, some in enumerate(lots)]
        totals = {
            tuple(step.inputs[hand] for step in some): (
                size,
                [step.inputs[hand - len(lot.sizes)] for step in some],
            )
            for lot, some in zip(counts, steps, strict=True)
            for hand, size in enumerate(lot.sizes)
        }
        pairs = [list(zip(*both, strict=True)) for both in zip(lots, steps, strict=True)]
        for some, key in product((pairs, pairs[::-1]), keys):
            ordered = sorted(chain(*some), key=lambda pair: key(pair[0]), reverse=bool(falling))
            if (inputs := tuple(group.inputs for group, _ in ordered)) not in seen:
                seen.add(inputs)
                yield Order([step for _, step in ordered], start, totals)

    for falling in (from_top, not from_top):
        lots = [some if falling else some[::-1] for some in classes]
        yield from orders(lots, falling, [lambda group: sort_key(group.face), lambda group: (0, 0)])
    if not any(lot.joining for lot in counts):
        met = _first_met(nodes)

        def as_read(group: _Class) -> tuple[int, object]:
            return 0, min(met.get(node, inf) for node in group.inputs)

        yield from orders([sorted(some, key=as_read) for some in classes], None, [as_read])


def _first_met(nodes: list[Node]) -> dict[Node, int]:
    """The nodes in depth-first order, which keeps together the faces that are read together."""
    met: dict[Node, int] = {}
    waiting = list(nodes)
    while waiting:
        if (node := waiting.pop()) not in met:
            met[node] = len(met)
            waiting += [operand for operand in reversed(node.operands) if isinstance(operand, Node)]
    return met


class _Class(NamedTuple):
    """The highest of some faces, their weight, the inputs that stand for them all, and the dice that join there."""

    face: Value
    weight: int
    inputs: tuple[Node, ...]
    joining: int


Key = Callable[[_Class], tuple[int, object]]


def _classes(lot: Counts, uses: dict[Node, list[object]]) -> list[_Class]:
    """Faces that only sums read, and that each sum treats alike, are one face."""
    merged: dict[object, _Class] = {}
    joined = 0
    for at, ((face, weight), inputs) in enumerate(zip(lot.faces, lot.inputs, strict=True)):
        joined += (joining := lot.joining[len(lot.faces) - at])
        key = joined, *(tuple(uses.get(node, ())) for node in inputs)
        first = merged.get(key, _Class(face, 0, inputs, joining))
        merged[key] = first._replace(weight=first.weight + weight)
    return list(merged.values())


def _left(sizes: tuple[int, ...]) -> Value:
    """What is left to deal of each hand. A lone number is quicker to look up than a tuple of it."""
    return sizes if sizes[1:] else sizes[0]


def _face_steps(at: int, lot: Counts, classes: list[_Class], falling: bool | None) -> list[Step]:
    """A step for each class of faces. Its inputs are how many show that face, and then how many are left."""
    depth = inf if falling is None else lot.depth.top if falling else lot.depth.bottom

    def deal(group: _Class, later: int, to_join: int, left: int | tuple[int, ...]) -> list[Move]:
        if lot.is_deck or type(left) is not int:
            lefts = left if isinstance(left, tuple) else (left,)
            hands = [(some, tuple(map(sub, lefts, some)), w) for some, w in taken(lefts, group.weight, later)]
            return [(some + rest, _left(rest), w) for some, rest, w in hands]
        (size,) = lot.sizes
        if lot.joining and not falling:  # the moves of the deal from the top, taken backwards
            below = size - left - (lot.joining.total() - to_join - group.joining)
            counts = range(max(0, group.joining - below) if later else left, left + 1)
            ways = [(count, comb(below + count, count) * group.weight**count) for count in counts]
        else:
            ways = shown(left - to_join, group.weight, later, int(min(max(depth, 1) - (size - left), left)))
        return [((count, left - count), left - count, w) for count, w in ways]

    laters = later_weights([group.weight for group in classes])
    to_join = later_weights([group.joining for group in classes])
    return [
        Step(
            at,
            (*group.inputs, *(Node("input", (), None, COUNT) for _ in group.inputs)),
            cache(partial(deal, group, later, joining)),
        )
        for group, later, joining in zip(classes, laters, to_join, strict=True)
    ]


# A place at a time, for rules that compare neighbours, or read a list in the order in which it was rolled


def _by_place(trace: Trace, lot: Lot, places: list[tuple[Group, list[Node], bool]]) -> dict[str, Bag]:
    if isinstance(lot, Cards) or lot.or_more or not (lot.ordered or len(lot.parts) == 1):
        raise Untraceable
    entries: list[tuple[Sym, Sym]] = []
    for group, keep in lot.parts:
        if group.is_open:
            raise Untraceable  # no place can hold a face that stands for many values
        kind = max(kind_of(face) for face, _ in group.faces)
        inputs = [trace.input(kind) for _ in range(group.size)]
        places.append((group, inputs, lot.ordered))
        count, highest = keep or (group.size, True)
        entries += [(node, 1) for node in (inputs[:count] if highest else inputs[group.size - count :])]
    return {lot.name: trace.bag(entries, "given" if lot.ordered else "sorted")}


def _place_orders(places: list[tuple[Group, list[Node], bool]], wanted: set[Node]) -> Iterator[Order]:
    lots = []
    for at, (group, inputs, ordered) in enumerate(places):
        read = max((place for place, node in enumerate(inputs, 1) if node in wanted or ordered), default=1)
        deals = [
            partial(_any_face, group) if ordered else partial(_next_face, group, read - p)
            for p in range(read)
        ]
        lots.append([Step(at, (node,), cache(deal)) for node, deal in zip(inputs, deals, strict=False)])
    start = tuple((-1, 0, group.size) for group, _, _ in places)
    yield Order([step for some in zip_longest(*lots) for step in some if step], start, {})
    if len(lots) > 1:
        yield Order(list(chain(*lots)), start, {})


def _any_face(group: Group, left: Value) -> list[Move]:
    return [((face,), left, weight) for face, weight in group.faces]


def _next_face(group: Group, wanted: int, left: tuple[int, int, int]) -> list[Move]:
    """The next die from the top. What is left is the last face, the dice that still show it, and those below it."""
    at, pending, below = left
    if pending:
        return [((group.faces[at][0],), (at, pending - 1, below) if pending > 1 or below else (0, 0, 0), 1)]
    laters = later_weights([weight for _, weight in group.faces])
    return [
        ((face,), (index, min(count, wanted) - 1, below - count), ways)
        for index, (face, weight) in list(enumerate(group.faces))[at + 1 :]
        for count, ways in shown(below, weight, laters[index], wanted)
        if count
    ]
