"""Puts one case of a claim through the exact engine."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from odds.answers.deepening import decided
from odds.answers.wording import beside, decimal, percent
from odds.core import ir
from odds.core.faults import EndlessMean, NoValue
from odds.core.subjects import Subject
from odds.dice.pmf import Pmf, certain, lost, share
from odds.dice.unbounded import Tail, seal
from odds.errors import OddsError
from odds.exact.engine import Engine
from odds.exact.observer import Observer, Stop
from odds.exact.runtime import FAILURES, Query
from odds.language.values import Value
from odds.limits import Meter
from verify.evidence.grids import Point
from verify.evidence.replay import Dropping, Lenient, Replay

_LONGEST_QUOTATION = 70
_BEYOND = 10**100
"""An endless mean stands in a claim as a number of which it is known only that it is at least this."""


class Failure(NamedTuple):
    no_value: str = ""
    """Why a figure in the claim has no value, if that is how it fails."""


@dataclass
class _Judge(Dropping):
    """Notes a figure that has no value, and takes an endless mean to be beyond any number."""

    valueless: list[NoValue]

    def note(self, error: Stop) -> None:
        if isinstance(error, NoValue):
            self.valueless.append(error)

    def asked(self, query: Query, solve: Callable[[], Pmf[Value]]) -> Pmf[Value]:
        try:
            return solve()
        except EndlessMean as error:
            look, aim = query.look, query.run.aim
            if isinstance(look, ir.Wait) and error.place == look.place:
                return certain(seal(Tail(_BEYOND).drawn()))
            if aim and error.place == aim.look.place and _same_figure(query, aim):
                return certain(seal(Tail(_BEYOND).drawn() * aim.look.aim))
            raise


def _same_figure(query: Query, aim: Query) -> bool:
    written = [asked.look.place.text.split() for asked in (query, aim)]
    alike = type(query.look) is type(aim.look) and query.captured == aim.captured and not query.given
    return query.look.mean and alike and written[0] == written[1]


class ClaimReplay:
    def __init__(self, subject: Subject, readings: Mapping[str, Value], meter: Meter) -> None:
        self._subject, self._readings, self._meter, self._judge = subject, readings, meter, _Judge([])
        self._replay = Replay(subject.program, readings, meter, self._judge)

    def _gave(self, point: Point, enough: Callable[[Pmf[Value]], bool]) -> Pmf[Value]:
        def run(engine: Engine) -> Pmf[Value]:
            try:
                return engine.run(self._subject.routine, point)
            except FAILURES as error:
                self._judge.stopped(error)
                return Pmf({}, 1)

        if self._judge.valueless:  # a remembered result would hide it from this case
            self._judge.valueless.clear()
            self._replay = Replay(self._subject.program, self._readings, self._meter, self._judge)
        self._meter.restart()
        return self._replay(run, lambda gave: enough(gave) or bool(self._judge.valueless))

    def failure(self, point: Point) -> Failure | None:
        """Bounds on a chance may settle it, so it is enough that every roll has given a result."""
        if False in self._gave(point, lambda gave: False in gave.weights or not lost(gave)).weights:
            return Failure()
        return Failure(self._judge.valueless[0].message) if self._judge.valueless else None

    def is_about(self, point: Point) -> bool:
        """Whether some roll meets the claim's premises."""
        return bool(self._gave(point, lambda gave: bool(gave.weights)).weights or self._judge.valueless)

    def figures(self, point: Point) -> list[str]:
        """How often it fails, and what its two sides come to."""
        said: list[str] = []
        with suppress(OddsError):  # some roll has a fault of its own, which is reported by itself
            said.extend(self._figures(point))
        return said

    def _figures(self, point: Point) -> Iterator[str]:
        subject, meter = self._subject, Meter(self._meter.limits)

        def given(routine: ir.Routine, observer: Observer) -> Pmf[Value]:
            engine = Engine(subject.program, self._readings, meter, observer=observer)
            return decided(engine, lambda deeper: deeper.run(routine, point), subject.explodes, None)

        outcome = given(subject.routine, self._judge.whole)
        if len(outcome.weights) > 1:
            how_often = percent(share(outcome.weights[False], outcome.total))
            yield f"on {'at least ' if lost(outcome) else ''}{how_often} of rolls"
        for side in (side for side in subject.sides() if len(side.place.text) <= _LONGEST_QUOTATION):
            try:
                plain, open_ = given(side.routine, Lenient()).parts
            except EndlessMean:
                yield f"where `{side.place.text}` rests on a mean that is beyond any number"
                continue
            if len(plain) != 1 or open_:
                continue
            (value,) = plain
            if side.measure and isinstance(value, int | Fraction):
                said = beside((percent if side.measure == "chance" else decimal)(value), value)
            else:
                said = subject.model.say(value)
            if said != side.place.text:
                yield f"where `{side.place.text}` is {said}"
