"""Transient analysis: where a chain stands after a number of steps, and what it has earned by then."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping
from math import lcm, prod
from typing import NamedTuple, cast

from odds.chains.graph import Move, Space
from odds.dice.pmf import Pmf
from odds.dice.rationals import fmpz
from odds.dice.sums import power
from odds.dice.transfer import BITS_A_STEP, Packed, added, unpacked, width_for
from odds.limits import Meter

Row = tuple[tuple[int, int, int], ...]
"""For each way to go on: the next state, the reward, and the weight."""
_LARGEST_REWARD = 5000
_QUICKER = 3
"""flint's integers against Python's, at the length of a polynomial."""


class Unpackable(Exception):
    """The reward is not a small whole number, or a weight is a symbol, so it must be held in the state."""


class _Phase(NamedTuple):
    """The states of one rank move, over one total, and the others stay. `rows` has at least those that it starts in."""

    states: Collection[int]
    rows: Mapping[int, Row]
    total: int


def after(
    space: Space,
    opening: Move,
    steps: int,
    goal: Callable[[int], object] | None,
    view: Callable[[int], Hashable],
) -> Pmf[tuple[int, int]]:
    """Each state with the sum of the one reward, if there is one. States that have ended, or meet the goal, stay.

    One state may stand for all that have the same `view`.
    """
    meter, (first, total) = space.meter, _row(opening)
    rows: dict[int, tuple[Row, int]] = {}
    scaled: dict[tuple[int, int], dict[int, Row]] = {}
    phases, reached, bits = [_Phase([-1], {-1: first}, total)], set(opening.to.weights), 0
    while True:
        waiting = reached & space.vanishing.keys()
        if not ((rank := max(map(space.vanishing.__getitem__, waiting), default=0)) or steps):
            break
        moving = {number for number in waiting if space.vanishing[number] == rank} if rank else reached
        for number in moving - rows.keys():
            moves = [] if goal and goal(number) else space.moves(number)
            rows[number] = _row(moves[0]) if moves else (((number, 0, 1),), 1)
        if all(rows[number][0] == ((number, 0, rows[number][1]),) for number in moving):
            break
        if (
            len(opening.ways) == 1
            and not phases[1:]
            and {to for to, _, _ in rows[min(reached)][0]} == reached
        ):
            return _steady(opening, *rows[min(reached)], steps, space)
        known = scaled.setdefault((rank, base := lcm(*{rows[number][1] for number in moving})), {})
        for number in reached - known.keys():
            row, own = rows[number] if number in moving else (((number, 0, 1),), 1)
            known[number] = tuple((to, gain, weight * (base // own)) for to, gain, weight in row)
        phases.append(_Phase(list(reached), known, base))
        bits, steps = bits + (base - 1).bit_length(), steps - (not rank)
        meter.limits.enforce("digits", bits * 3 // 10, "the chances have")
        meter.spend(10 + len(reached))
        reached = {to for number in reached for to, _, _ in known[number]}
    total = prod(phase.total for phase in phases)
    if opening.ways:
        ways = _earned(_lumped(phases, reached, view, meter), width_for(total), meter)
    else:
        ways = {(number, 0): weight for number, weight in _carried(phases, meter).items()}
    meter.limits.enforce("outcomes", len(ways), "this has")
    return Pmf(ways, total)


def _moves(phase: _Phase) -> int:
    return sum(map(len, map(phase.rows.__getitem__, phase.states)))


def _carried(phases: list[_Phase], meter: Meter) -> dict[int, int]:
    going, bits = {-1: 1}, 0
    for phase in phases:
        bits += (phase.total - 1).bit_length()
        meter.spend(_moves(phase) * (2500 + bits) // 4000)
    for phase in phases:
        onward: dict[int, int] = {}
        for number, weight in going.items():
            for to, _, share in phase.rows[number]:
                onward[to] = onward[to] + weight * share if to in onward else weight * share
        going = onward
    return going


def _lumped(
    phases: list[_Phase], last: Collection[int], view: Callable[[int], Hashable], meter: Meter
) -> list[_Phase]:
    """Bisimulation within a horizon: states are one if the steps that are left cannot tell them apart."""
    meter.spend(sum(2 * len(phase.states) + _moves(phase) for phase in phases))
    seen: dict[Hashable, int] = {}
    alike, lumped = {number: seen.setdefault(view(number), number) for number in last}, []
    for states, rows, total in reversed(phases):
        firsts: dict[Row, int] = {}
        alike = {
            number: firsts.setdefault(tuple([(alike[to], gain, w) for to, gain, w in rows[number]]), number)
            for number in states
        }
        lumped.append(_Phase(firsts.values(), {number: row for row, number in firsts.items()}, total))
    return lumped[::-1]


def _earned(phases: list[_Phase], width: int, meter: Meter) -> dict[tuple[int, int], int]:
    """The transfer-matrix method."""
    spans = {-1: (0, 0)}
    for phase in phases:  # the length of each polynomial is known beforehand, and so the cost
        bits = sum(len(phase.rows[n]) * (high - low + 1) * width for n, (low, high) in spans.items())
        meter.spend(4 * _moves(phase) + bits // (_QUICKER * BITS_A_STEP))
        before, spans = spans, {}
        for number, (low, high) in before.items():
            for to, gain, _ in phase.rows[number]:
                least, most = spans.get(to, (low + gain, high + gain))
                spans[to] = min(least, low + gain), max(most, high + gain)
    going: dict[int, Packed] = {-1: (0, cast(int, fmpz(1)))}
    for phase in phases:
        onward: dict[int, Packed] = {}
        for number, (low, packed) in going.items():
            for to, gain, weight in phase.rows[number]:
                onward[to] = added(onward.get(to), low + gain, packed * weight, width)
        going = onward
    return {
        (n, gain): w for n, (low, packed) in going.items() for gain, w in unpacked((low, int(packed)), width)
    }


def _row(move: Move) -> tuple[Row, int]:
    if not move.ways:
        to = move.to.reduced()
        return tuple((number, 0, weight) for number, weight in to.weights.items()), to.total
    ways: dict[tuple[int, int], int] = {}
    for number, (gain,), weight in move.ways:
        if type(gain) is not int or type(weight) is not int or abs(gain) > _LARGEST_REWARD:
            raise Unpackable
        ways[number, gain] = ways.get((number, gain), 0) + weight
    reduced = Pmf(ways, move.to.total).reduced()
    return tuple((*way, weight) for way, weight in reduced.weights.items()), reduced.total


def _steady(opening: Move, row: Row, total: int, steps: int, space: Space) -> Pmf[tuple[int, int]]:
    """When every step is alike, the reward is a sum of equal dice."""
    ((number, first, _),), _ = _row(opening)
    sums = power(dict(sorted((gain, weight) for _, gain, weight in row)), steps, space.meter)
    return Pmf({(number, first + gain): weight for gain, weight in sums.items()}, total**steps)
