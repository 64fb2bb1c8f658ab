"""Races several ways to deal a pool. Whichever promises to finish soonest takes the next step.

The order of dealing decides how much must be remembered on the way. It is not guessed: where the first order proves
costly, others join the race.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from math import inf
from operator import le
from typing import cast

from odds.dice.pmf import Pmf, gather, lost
from odds.dice.transfer import BITS_A_STEP, Packed, width_for
from odds.dice.unbounded import Undecided
from odds.exact.pools.dataflow import Untraceable
from odds.exact.pools.scheduling import Schedule, State, Weight
from odds.exact.runtime import FAILURES
from odds.language.values import Value
from odds.limits import Meter

_CHEAP = 150
"""Steps of work before one more order is tried, for each node of those that have been."""
_SETTING_UP = 500
_MOST_GROWTH = 6


class Deal:
    """A deal under way in one order. With `finds_cases` it gives the values of an `Unsettled` node, not the outputs."""

    def __init__(self, meter: Meter, schedule: Schedule, total: int, finds_cases: bool = False) -> None:
        self._total, self.finds_cases = total, finds_cases
        self._meter, self.schedule, self._bits = meter, schedule, total.bit_length()
        self.size = 20 + schedule.size + 4 * len(schedule.held)
        self.may_fail = bool(schedule.order.guessed)
        """Whether a fault may come of a wrong guess, and not of the rules."""
        self._steps, self._time = schedule.order.steps, 0
        self._width = width_for(total)
        self.going: dict[State, Weight] = {schedule.order.start: 1}
        self._weigh()

    @property
    def is_done(self) -> bool:
        return self._time > self.schedule.last

    @property
    def found(self) -> Pmf[Value]:
        return Pmf(cast("dict[Value, int]", self.going), self._total)

    def outdoes(self, other: Deal | Cases) -> bool:
        """Whether it never holds more than the other does."""
        ours, theirs = self.schedule.bits, other.schedule.bits if isinstance(other, Deal) else []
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
        self.outlook = self.work + sum(
            _SETTING_UP + work * 2 ** min(_MOST_GROWTH, bits - now) for bits in later
        )
        """The work still to do, if the states grow with the values that they hold."""

    def step(self) -> None:
        self._meter.spend(self.work)
        self.going = self.schedule.compiled(self._time)(self.going, self._width, self._meter.spend)
        self._meter.limits.enforce("outcomes", len(self.going), "this has")
        self._time += 1
        if not self.is_done:
            self._weigh()


class Cases:
    """A race for each path that the rules can take, so that no deal holds what only another path would give."""

    finds_cases, may_fail, size = False, True, 20

    def __init__(self, waiting: list[Race], setting_up: int) -> None:
        self._waiting, self._setting_up = waiting, setting_up
        self._found: list[Pmf[Value]] = []
        self._spent = 0
        self.work, self.outlook = setting_up, float(setting_up * len(waiting))

    @property
    def is_done(self) -> bool:
        return not self._waiting

    @property
    def found(self) -> Pmf[Value]:
        return gather(self._found)

    def step(self) -> None:
        race = self._waiting[-1]
        race.step()
        if winner := race.winner:
            self._found.append(winner.found)
            self._spent += self._waiting.pop().spent
        if self.is_done and lost(self.found) != 0:
            raise Untraceable
        so_far = self._spent + (0 if winner else race.spent + race.outlook)
        each = (self._setting_up + so_far) / (1 + len(self._found))
        self.work, self.outlook = race.work, each * len(self._waiting)


class Race:
    def __init__(self, meter: Meter, waiting: Iterator[Deal | Cases]) -> None:
        self._meter, self._waiting = meter, waiting
        self._racing: list[Deal | Cases] = []
        self._tried = self.spent = self.work = 0
        self._best: Deal | Cases | None = None
        self.outlook = 0.0

    @property
    def winner(self) -> Deal | Cases | None:
        return self._best if self._best and self._best.is_done else None

    def run(self, most: float = inf) -> Deal | Cases:
        while not self.winner:
            if self.spent + self.work > most:
                raise Untraceable
            self.step()
        return self.winner

    def step(self) -> None:
        best, before = self._best, self._meter.spent
        is_dear = not best or self.spent + self.work > _CHEAP * self._tried
        if is_dear and (rival := next(self._waiting, None)):
            self._tried += rival.size
            if not any(isinstance(deal, Deal) and deal.outdoes(rival) for deal in self._racing):
                self._racing.append(rival)
        elif not best:
            raise Untraceable
        else:
            try:
                best.step()
            except (Untraceable, Undecided, *FAILURES):
                if not best.may_fail:
                    raise
                self._racing.remove(best)
        self.spent += self._meter.spent - before
        best = self._best = min(
            self._racing, key=lambda deal: 0 if deal.is_done else deal.outlook, default=None
        )
        self.work, self.outlook = (best.work, best.outlook) if best and not best.is_done else (0, 0)
