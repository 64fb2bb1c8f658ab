"""Repeat-until-settled, solved rather than unrolled: the loop is a small Markov chain."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from odds.errors import OverBudget
from odds.exact.closures import Frame
from odds.exact.costs import WEIGH_EVERY, weigh
from odds.exact.faults import Fault
from odds.exact.liveness import tallies_of
from odds.exact.measures import lost
from odds.exact.spread import Spread, certain, gather
from odds.language import syntax as s

if TYPE_CHECKING:
    from odds.exact.engine import Engine
    from odds.exact.statements import Exits, Stage

_MANY_ROUNDS = 100


def repeat(
    engine: Engine,
    line: s.Repeat,
    slots: dict[str, int],
    enter: Stage,
    body: Stage,
    split: Callable[[Spread], list[Spread]],
    leave: Stage,
) -> Stage:
    """`enter` and `leave` blank what does not matter at the top of the loop and after it."""
    tally_slots = [slots[name] for name in tallies_of(line)]

    def once(frames: Spread, exits: Exits) -> tuple[Spread, Spread]:
        again, done = split(body(frames, exits))
        return enter(again, exits), leave(done, exits)

    def round_from(frame: Frame) -> tuple[Spread, tuple[Spread, Spread]]:
        given: Exits = []
        again, done = once(certain(frame), given)
        return again, (done, gather(part for _, part in given))

    def follow_script(frames: Spread, exits: Exits) -> Spread:
        done = []
        while frames.weights:
            frames, settled = once(frames, exits)
            done.append(settled)
        return gather(done)

    def explained(frames: Spread, exits: Exits) -> Spread:
        frames = enter(frames, exits)
        tops = list(frames.weights)
        try:
            return solve(frames, tops, exits)
        except OverBudget as error:
            _name_the_tally(error, line, slots, tops[len(frames.weights) :])
            raise

    def solve(frames: Spread, tops: list[Frame], exits: Exits) -> Spread:
        from odds.exact import linear
        from odds.exact.rationals import over_one_total, ratio
        from odds.exact.tallies import Tallies

        numbers = {frame: number for number, frame in enumerate(tops)}
        rows: dict[int, dict[int, Any]] = {}
        ways_out: list[tuple[Spread, Spread]] = []
        leaking, tallies = set(), Tallies(tally_slots, tops, engine.depth)
        for number, frame in enumerate(tops):
            engine.meter.limits.enforce("states", number, "this loop has", line.place)
            engine.meter.spend(60)
            if number and not number % WEIGH_EVERY:
                weigh(frame, WEIGH_EVERY, engine.meter)
            tallies.watch(number)
            again, out = round_from(frame)
            if tallies.edges:
                engine.cut_short, whole, again = True, again, tallies.cut(number, again)
                engine.undecided |= lost(again) != lost(whole)
            for onward in again.weights:
                if numbers.setdefault(onward, len(tops)) == len(tops):
                    tops.append(onward)
            rows[number] = {numbers[to]: ratio(weight, again.total) for to, weight in again.weights.items()}
            ways_out.append(out)
            if lost(again) != 0:
                leaking.add(number)
        order = linear.components(rows)
        for part in order:
            if leaking.isdisjoint(part) and {to for node in part for to in rows[node]} <= set(part):
                _endless(engine, line)
                rows.update({node: {} for node in part})
        arrivals = {numbers[frame]: ratio(weight, frames.total) for frame, weight in frames.weights.items()}
        carried = partial(linear.solve, linear.transposed(rows), meter=engine.meter, order=order[::-1])
        visits = carried(arrivals)
        for number, frame in tallies.with_means(visits, carried) if tallies.edges else ():
            ways_out[number] = round_from(frame)[1]
        chances: tuple[dict[Any, Any], dict[Any, Any]] = {}, {}
        for number, ways in enumerate(ways_out):
            for way, into in zip(ways, chances, strict=True):
                for value, weight in way.weights.items():
                    into[value] = into.get(value, 0) + visits[number] * ratio(weight, way.total)
        exits.append((None, Spread(*over_one_total(chances[1]))))
        return Spread(*over_one_total(chances[0]))

    return follow_script if engine.script else explained


def _name_the_tally(error: OverBudget, line: s.Repeat, slots: dict[str, int], met: list[Frame]) -> None:
    """Point to a variable that is still growing, and that the loop only adds to and so cannot stop at."""
    if len(met) < _MANY_ROUNDS:
        return
    for name in tallies_of(line):
        sizes = [abs(value) for frame in met if type(value := frame[slots[name]]) in (int, Fraction)]
        if len(sizes) == len(met):
            if max(sizes[len(sizes) // 2 :]) > max(sizes[: len(sizes) // 2]):
                error.place = line.place
                error.message += f"; `{name}` keeps growing, so this loop may have no end of states"
                error.help = (
                    f"cap it, as in `{name} = min({name} + ..., 100)`, or keep the count in a process as a `total`."
                    " Raising the limit helps only if the loop can go round just so many times"
                )
                return


def _endless(engine: Engine, line: s.Repeat) -> None:
    fault = Fault("dead-end", line, "this can go round for ever: from some point on, no roll settles it")
    if not engine.auditing:
        raise fault
    engine.drop(fault)
