"""Many playings of one result, counted; and figures that are worked out from several such counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from math import hypot
from typing import cast

from odds.core import ir
from odds.core.analysis import walk_calls
from odds.core.operators import Function, Items
from odds.dice.rolls import Roll
from odds.dice.unbounded import Undecided, seal
from odds.errors import OverBudget, Refused, RulebookError
from odds.exact.engine import Engine
from odds.exact.induced_chain import states_read
from odds.exact.runtime import Query
from odds.language.values import Rational, Record, Value, is_rational, whole
from odds.sampling import intervals, throwing
from odds.sampling.intervals import FEWEST, Interval
from odds.sampling.probing import Probe
from odds.sampling.sampler import NEVER, CutShort, Endless, Sampler

_MOST_MEASURES = 12
_ONE_PLAYING = 50
"""One playing may take this part of a result's budget."""
_HOPELESS = 12
_PROBES, _PROBING_SHARE = 600, 10
"""Steered traces after those that are counted, and the part of the budget that they may take."""
_EXTREME = 20
"""An extreme is worked out exactly if that takes no more than this part of a result's budget."""
_NOT_SAMPLED: dict[type[ir.Query], str] = {
    ir.PlanOf: "playings can follow a plan, but cannot show that it is the best; ask for it exactly",
    ir.LongRun: "no playing goes on for ever; ask for it `after` many steps",
    ir.Rate: "no playing goes on for ever; ask for the mean of the total `after` many steps",
    ir.Highest: "playings may miss the most that is possible; ask for the chance of `ever` reaching a value",
    ir.Lowest: "playings may miss the least that is possible; ask for the chance of `ever` reaching a value",
}


class NotEstimated(Exception):
    """Sampling cannot give this result; the message says why."""


@dataclass(eq=False)
class Tally:
    counts: Counter[Value] = field(default_factory=Counter)
    cut_short: int = 0
    shortest_cut: int | None = None
    """The fewest steps after which a playing was cut short."""
    unit: str = ""
    """Of a wait or a chain."""
    unplayed: set[Value] = field(default_factory=set)
    """Values that steered traces gave, and that lie beyond all those counted."""
    name = "a wait"

    @property
    def playings(self) -> int:
        return self.counts.total() + self.cut_short

    def chance(self, *values: Value) -> Interval:
        return intervals.for_chance(
            sum(self.counts[value] for value in values), self.playings, self.cut_short
        )

    def mean(self) -> Interval:
        if NEVER in self.counts:
            raise NotEstimated(f"it never happens in {self.counts[NEVER]:,} of {self.playings:,} playings")
        if self.cut_short:
            cut = f"{self.cut_short:,} of {self.playings:,} playings were cut short"
            raise NotEstimated(f"{cut}, and they could move the mean by any amount")
        if NEVER in self.unplayed:
            raise NotEstimated("the rules allow that it never happens, though that was too rare to be played")
        return intervals.for_mean(
            cast("Mapping[Rational, int]", self.counts), cast("set[Rational]", self.unplayed)
        )

    def quantile(self, share: float, of_wait: bool) -> Interval | None:
        """A wait that was cut short is known to be longer than it had got."""
        numbers = {cast(Rational, value): count for value, count in self.counts.items() if value != NEVER}
        found = intervals.for_quantile(numbers, self.playings, share)
        unsure = found and self.cut_short and not (of_wait and found.high <= (self.shortest_cut or 0))
        return None if unsure else found


@dataclass
class Derived:
    """A value worked out from sampled chances and means. If there were none, no `interval` is needed."""

    value: Value
    interval: Interval | None
    tallies: list[Tally]


class Estimator(Sampler):
    """Within a playing, a chance or a mean that the rules take is exact. Outside any, it is sampled."""

    def __init__(
        self, engine: Engine, planner: Engine, playings: int, budget: int, inputs: Iterable[Value] = ()
    ) -> None:
        super().__init__(engine, planner)
        model = engine.model
        written = (
            int(place.text) for place in model.numbers if place.text.isdecimal() and len(place.text) < 18
        )
        keys = (row.key for table in model.tables.values() for row in table.rows)
        self._named = [number for number in (*written, *keys, *inputs) if type(number) is int]
        self._probe: Probe | None = None
        self._counted_random = self.random
        self._playings, self._budget = playings, budget
        self._inside = False
        self._sampled: dict[Hashable, tuple[Tally, Interval | None]] = {}
        self._moved: dict[Hashable, float] = {}
        self._settled = False

    def tally(self, play: Callable[[], Value], share: int = 1, most: int | None = None) -> Tally:
        """Stops early once its share of the budget is spent."""
        meter, tally = self.engine.meter, Tally()
        meter.restart()
        stop, longest = self.effort + meter.spent + self._budget // share, self._budget // _ONE_PLAYING
        self._inside = True
        try:
            for played in range(most or self._playings):
                if tally.cut_short == played == _HOPELESS:
                    raise NotEstimated(
                        f"the first {played} playings were all cut short: too long, or with too rare a condition"
                    )
                if self.effort + meter.spent > stop and played >= FEWEST:
                    break
                self.effort += 2
                self.deadline = self.effort + longest
                try:
                    tally.counts[play()] += 1
                except CutShort as cut:
                    tally.cut_short += 1
                    tally.shortest_cut = min(
                        cut.steps, cut.steps if tally.shortest_cut is None else tally.shortest_cut
                    )
            if not most and not tally.cut_short and tally.counts and all(map(is_rational, tally.counts)):
                self._probed(play, tally, self._budget // share // _PROBING_SHARE)
        finally:
            self._inside = False
        if seal(values := tuple(tally.counts)) is not values:
            raise Undecided
        return tally

    def _probed(self, play: Callable[[], Value], tally: Tally, budget: int) -> None:
        """A mean can rest on a branch that no counted trace took, so steered ones look for such."""
        played, meter = cast("list[Rational]", list(tally.counts)), self.engine.meter
        least, most, stop = min(played), max(played), self.effort + meter.spent + budget
        self.random = self._probe = probe = Probe(self._named)
        try:
            for _ in range(_PROBES):
                if self.effort + meter.spent > stop:
                    break
                probe.next_trace()
                self.deadline = self.effort + self._budget // _ONE_PLAYING
                with suppress(CutShort):
                    if (value := play()) == NEVER or (is_rational(value) and not least <= value <= most):
                        tally.unplayed.add(value)
        finally:
            self.random, self._probe = self._counted_random, None

    def dice(self, roll: Roll) -> Callable[[], list[int]]:
        self.random = self._counted_random  # the thrower is kept, and may first be made during a probe
        throw = super().dice(roll)
        self.random = self._probe or self.random

        def thrown() -> list[int]:
            if self._probe is None:
                return throw()
            self.rolls, self.effort = self.rolls + 1, self.effort + 1 + roll.count
            self._probe.sides = roll.faces if isinstance(roll.faces, int) else 0
            return throwing.all_dice(roll, self._probe, lambda: self.again({}))()

        return thrown

    def happens(self, source: ir.Happens, chance: Rational) -> Value:
        if self._probe and is_rational(chance) and 0 < chance < 1:
            self._probe.sides = int(1 / min(chance, 1 - chance))
        return super().happens(source, chance)

    def _function(self, routine: ir.Routine) -> Function:
        if routine.rolls:
            return super()._function(routine)
        exact = self.engine.function(routine)
        if not any(isinstance(node, ir.Measure | ir.Query) for node in walk_calls(*routine.body)):
            return exact
        sampled = super()._function(routine)
        return lambda *arguments: (exact if self._inside else sampled)(*arguments)

    def derived(self, routine: ir.Routine, arguments: Items) -> Derived:
        """Each sampled figure is moved to the ends of its interval in turn, and the effects are added as errors are."""
        self._sampled, self._moved, self._settled = {}, {}, False
        work_out = partial(self.function(routine), *arguments)
        try:
            value = work_out()
        except (Refused, RulebookError) as error:
            if not self._sampled:
                raise
            raise NotEstimated(f"with the estimated figures, {error.message}") from None
        tallies = [tally for tally, _ in self._sampled.values()]
        if seal(value) is not value:
            raise Undecided
        if not tallies or isinstance(value, Tally):
            return Derived(value, None, tallies)
        if value is None and all(moved == [None, None] for moved in self._at_ends(work_out)):
            return Derived(None, None, tallies)  # it is not shown, wherever the true figures lie
        if type(value) not in (int, Fraction):
            raise NotEstimated("it is no number, and rests on figures that could only be estimated")
        centre, shifts = float(cast(Rational, value)), []
        for moved in self._at_ends(work_out):
            if any(type(end) not in (int, Fraction) for end in moved):
                raise NotEstimated("whether it has a value turns on a figure that is too close to call")
            shifts.append([0.0, *(float(cast(Rational, end)) - centre for end in moved)])
        low, high = (hypot(*map(side, shifts)) for side in (min, max))
        return Derived(value, Interval(centre, centre - low, centre + high), tallies)

    def _at_ends(self, work_out: Callable[[], Value]) -> Iterator[list[object]]:
        """For each sampled figure: the value, or the error, when that figure is at either end of its interval."""

        def moved(key: Hashable, end: float) -> object:
            self._moved = {key: end}
            try:
                return work_out()
            except (Refused, RulebookError) as error:
                return error

        self._settled = True
        for key, (_, interval) in self._sampled.items():
            if interval:
                yield [moved(key, interval.low), moved(key, interval.high)]

    def _samples(self, key: Hashable) -> bool:
        room = not self._settled and len(self._sampled) < _MOST_MEASURES
        return not self._inside and (key in self._sampled or room)

    def _figure(self, key: Hashable, play: Callable[[], Value], kind: str) -> Value:
        if key not in self._sampled:
            tally = self.tally(play, share=1 + len(self._sampled))
            figure = None if kind == "tally" else tally.chance(True) if kind == "chance" else tally.mean()
            self._sampled[key] = tally, figure
        tally, figure = self._sampled[key]
        return cast(Value, whole(Fraction(self._moved.get(key, figure.estimate)))) if figure else tally

    def measure(self, term: ir.Measure, arguments: Items) -> Value:
        if not self._samples(key := (term, arguments)):
            return super().measure(term, arguments)
        return self._figure(key, partial(self.function(term.subject.routine), *arguments), term.kind)

    def look(self, query: Query) -> Value:
        look = query.look
        if type(look) in _NOT_SAMPLED and not self._inside:
            return self._unsampled(query)
        if look.aim or not (look.mean or isinstance(look, ir.Wait | ir.ChainOf)) or not self._samples(query):
            return super().look(query)
        play = self._stages if isinstance(look, ir.ChainOf) else self.one_playing
        found = self._figure(query, partial(play, query), "mean" if look.mean else "tally")
        if isinstance(found, Tally):
            found.unit = query.run.process.declared.unit
        return found

    def _unsampled(self, query: Query) -> Value:
        meter, limits = self.engine.meter, self.engine.meter.limits
        if not isinstance(query.look, ir.PlanOf):
            meter.restart()
            meter.limits = replace(limits, work=self._budget // _EXTREME)
            try:
                with suppress(OverBudget):
                    return self.exactly(query)
            finally:
                meter.limits = limits
                meter.restart()
        raise NotEstimated(_NOT_SAMPLED[type(query.look)])

    def _stages(self, query: Query) -> Value:
        """Each stage that one playing reaches, with the steps taken from it: -1 if it is never left."""
        subject, spent, stage = self.subject(query), Counter[Value](), None
        try:
            for env in self.steps(query, self.opening(query.run), states_read(query)):
                stage = cast(Record, subject(env)).values[-1]
                spent[stage] += not env[ir.ENDING]
        except Endless:
            spent[stage] = -1
        return tuple(spent.items())
