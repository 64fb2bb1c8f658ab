"""Deals a pool a face at a time, as Liu's "Icepool" (2022) does, but through a fold found in ordinary rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice, product, zip_longest
from math import comb, inf, prod
from operator import sub
from typing import NamedTuple, cast

from odds.core import ir
from odds.core.analysis import rolls
from odds.core.operators import sort_key
from odds.dice.pmf import Pmf, gather
from odds.dice.unbounded import Tail, seal, unseal
from odds.exact.pools.dataflow import COUNT, TRUTH, Node, Sym, Untraceable, kind_of
from odds.exact.pools.draws import Cards, Dice, Group, Lot, later_weights, shown, taken
from odds.exact.pools.excess import without_excess
from odds.exact.pools.multisets import Bag, Depth
from odds.exact.pools.racing import Cases, Deal, Race
from odds.exact.pools.rolling import Counts, Rolls, Unsettled
from odds.exact.pools.scheduling import Move, Order, Schedule, State, Step, reachable
from odds.exact.pools.summing import summed
from odds.exact.pools.tracing import Env, Trace
from odds.exact.runtime import Runtime
from odds.language.values import Value

_MOST_PATHS = 200
_A_STEP = 500
"""The least that a step costs in the deal for one path."""
_FEW_PLACES = 2
Places = list[tuple[Group, list[Node], bool]]
"""Each group of dice, an input for each of its places, and whether they stand as rolled."""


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
    best = Race(runtime.meter, _deals(runtime, op, lots, env, cases)).run(most)
    found = best.found
    if best.finds_cases:
        more = cast("dict[State, int]", found.weights)
        return gather(
            dealt(runtime, op, lots, env, last - runtime.meter.spent, cases + case) for case in more
        )
    is_open = any(Tail in map(type, cast(State, outputs)) for outputs in found.weights)
    return found.map(lambda outputs: seal(tuple(map(unseal, cast(State, outputs))))) if is_open else found


def _deals(
    runtime: Runtime, op: ir.Reveal, lots: list[Lot], env: Env, cases: State
) -> Iterator[Deal | Cases]:
    for by_place in (False,) if rolls(*op.body) else (False, True):
        trace, finds_cases = Rolls(runtime, prod(lot.total for lot in lots), cases), False
        places: Places = []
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
            deals = _orders(trace, places, outputs, trace.effects, finds_cases)
            yield (first := next(deals))
            is_whole = not (finds_cases or any(effect.op == "assume" for effect in trace.effects))
            if is_whole and not by_place and len(steps := first.schedule.order.steps) > 1:
                yield from _by_paths(trace, outputs, len(steps))
            yield from deals
            if len(trace.places) <= _FEW_PLACES:
                return


def _by_paths(trace: Rolls, outputs: list[Sym], steps: int) -> Iterator[Cases]:
    paths = list(islice(_paths(trace, outputs, True), _MOST_PATHS + 1))
    if 1 < len(paths) <= _MOST_PATHS:
        orders = (
            _orders(trace, [], values, [*trace.effects, *trace.assumptions(truth)]) for truth, values in paths
        )
        yield Cases(
            [Race(trace.runtime.meter, deals) for deals in orders], _A_STEP * steps + 5 * len(trace.nodes)
        )


def _paths(trace: Rolls, outputs: list[Sym], truth: Sym) -> Iterator[tuple[Sym, list[Sym]]]:
    merged = next((node for node in outputs if isinstance(node, Node) and node in trace.alternatives), None)
    if merged is None:
        yield truth, outputs
        return
    for test, value in trace.alternatives[merged]:
        if (both := trace.both(truth, test)) is not False:
            yield from _paths(trace, [value if node is merged else node for node in outputs], both)


def _orders(
    trace: Rolls, places: Places, outputs: list[Sym], effects: list[Node], finds_cases: bool = False
) -> Iterator[Deal]:
    for schedule in _schedules(trace, places, outputs, reachable(trace.nodes, [*outputs, *effects])):
        yield Deal(trace.runtime.meter, schedule, trace.total_weight, finds_cases)


def _schedules(trace: Rolls, places: Places, outputs: list[Sym], nodes: list[Node]) -> Iterator[Schedule]:
    runtime, counts = trace.runtime, trace.counts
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
    deal = Deal(runtime.meter, Schedule(order, reachable(nodes, [late]), [late], carry=False), 1)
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


def _by_place(trace: Trace, lot: Lot, places: Places) -> dict[str, Bag]:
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


def _place_orders(places: Places, wanted: set[Node]) -> Iterator[Order]:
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
