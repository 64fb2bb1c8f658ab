"""Turns from fractions to proved bounds where the fraction is past the budget, or is seen to be heading past it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, TypeVar, cast

from odds.answers.deepening import LeftOpen
from odds.answers.distribution import Distribution
from odds.answers.results import Result
from odds.core import ir
from odds.core.analysis import is_straight, walk_calls
from odds.dice.bounds import ends
from odds.dice.unbounded import Undecided
from odds.errors import OddsError, OverBudget
from odds.exact.engine import Engine
from odds.exact.runtime import Query
from odds.limits import HIGHEST, Meter

if TYPE_CHECKING:
    from odds.frontier.chain import Chain
    from odds.frontier.engine import BoundedEngine

Found = TypeVar("Found")
_TRIAL = 20
"""Fractions have this part of their budget before the size of the chain is looked into."""
_MORE_WORK = 6
"""Bounds have so many times the budget of fractions."""
_WIDTH = Fraction(1, 10**6)
_DEPTHS = (1, 4, 16)
_FORESEEN = ir.Wait | ir.Ever | ir.After | ir.AtEnd | ir.LongRun | ir.Rate
_STATE_STEPS, _MOVE_STEPS = 28, 4
"""The least that the exact engine spends on each."""
_FAIR_SAMPLE, _MANY_STATES = 100, 1000


class Foreseen(OverBudget):
    """The fraction looks to be past the budget."""

    is_sure = False


class Fallback:
    def __init__(self, exact: Engine) -> None:
        self._exact = exact
        self._bounded: BoundedEngine | None = None
        self._unforeseen: set[Query] = set()
        self._foresight: Foreseen | None = None
        self._limits = exact.meter.limits
        """As they are for a whole result. Part of its work may be given less."""
        self._is_large = False
        """Whether some result has been given by its bounds, for any inputs."""
        self._has_planned = False
        """Whether one followed a plan that bounds had found. Where plans tie, fractions might find another."""

    def forget(self) -> None:
        self._bounded, self._unforeseen, self._has_planned = None, set(), False

    def _engines(self) -> Iterator[BoundedEngine]:
        """The one in use, and then those that list open-ended rolls further. If none serves, it is the first again."""
        first = self._bounded or self._engine(_DEPTHS[0])
        first.meter.restart()
        yield first
        yield from (self._engine(depth) for depth in _DEPTHS if depth > first.depth)
        self._bounded = first

    def _engine(self, depth: int) -> BoundedEngine:
        from odds.frontier.engine import BoundedEngine

        exact = self._exact
        limits = replace(self._limits, work=min(_MORE_WORK * self._limits.work, HIGHEST - 1))
        meter = self._bounded.meter if self._bounded else Meter(limits, exact.meter.progress)
        self._bounded = engine = BoundedEngine(exact.program, exact.readings, meter, depth)
        engine.queries.exact, engine.consulted, engine.notes = exact, exact.consulted, exact.notes
        return engine

    def tried(self, routine: ir.Routine, work: Callable[[Engine | None], Found]) -> Found:
        """`work` is given None for fractions, and after that the engine for bounds."""
        exact = self._exact
        if exact.meter.limits.exact or not exact.compiled(("chains", routine), lambda: _has_a_chain(routine)):
            return work(None)
        before, self._limits = self._bounded.meter.spent if self._bounded else 0, exact.meter.limits
        try:
            return self._either(routine, work)
        finally:
            exact.meter.add(self._bounded.meter.spent - before if self._bounded else 0)

    def _either(self, routine: ir.Routine, work: Callable[[Engine | None], Found]) -> Found:
        try:
            return self._watched(work)
        except LeftOpen as error:
            if self._exact.meter.left > 0.98 * self._exact.meter.limits.work:  # the size was not the trouble
                raise
            refusal: OverBudget | LeftOpen = error.with_traceback(None)
        except OverBudget as error:
            if error.is_endless and not any(isinstance(n, ir.Query) for n in walk_calls(*routine.body)):
                raise
            refusal = error.with_traceback(None)
        self._exact.forget_chains()
        endless = refusal if isinstance(refusal, OverBudget) and refusal.is_endless else None
        for engine in self._engines():
            engine.queries.endless, engine.queries.unheld = endless, None
            try:
                found, self._is_large = work(engine), True
                self._has_planned |= engine.queries.has_planned
                return found
            except Undecided:
                if not (why := engine.queries.unheld) or why is endless:
                    continue
            except OverBudget as error:
                why = error.with_traceback(None)
            finally:
                engine.queries.endless = None
            if isinstance(refusal, Foreseen) and not (refusal.is_sure or self._has_planned):
                break
            why.place = why.place or refusal.place or routine.place
            raise endless or why
        if isinstance(refusal, Foreseen) and not self._has_planned:  # a guess must not be the last word
            return work(None)
        raise refusal

    @property
    def _is_quick(self) -> bool:
        """A screen that has given up on one fraction waits less for the next."""
        return self._is_large and self._limits.hurried

    def _watched(self, work: Callable[[None], Found]) -> Found:
        meter, self._exact.solving, self._foresight = self._exact.meter, None, None
        meter.set_alarm(
            meter.limits.work // (_TRIAL**2 if self._bounded or self._is_quick else _TRIAL), self._look_ahead
        )
        try:
            found = work(None)
        except LeftOpen as error:  # a longer listing of open-ended rolls is given up without a word
            raise self._foresight or error from None
        finally:
            meter.set_alarm(0, None)
            self._exact.solving = None
        if self._foresight and self._limits.hurried:
            raise self._foresight
        return found

    def _look_ahead(self, spent: int) -> None:
        solving = self._exact.solving
        if solving and solving[1] not in self._unforeseen and not self._foresight:
            try:
                self._foresight = self._foreseen(*solving, spent)
            except (Undecided, OddsError):  # the exact engine meets the same, and says it better
                self._unforeseen.add(solving[1])
        self._exact.meter.set_alarm(1 if self._foresight else spent, self._look_ahead)
        if self._foresight:
            raise self._foresight

    def _foreseen(self, exact: Engine, query: Query, spent: int) -> Foreseen | None:
        """Builds the chain for bounds, which is far quicker, and judges the cost of fractions by its size."""
        from odds.exact.processes import ProcessStepper
        from odds.exact.scores import scored, totals_read

        limits, refusal = self._limits, Foreseen("this is too large for fractions")
        if self._bounded and (query.run, query.asked) in self._bounded.processes:
            return refusal
        if query.run.aim and ("solved", query.run.aim) not in exact.processes:
            query = query.run.aim
        if self._bounded and ("solved", query) in self._bounded.processes:
            return refusal
        steppers = [kept for kept in exact.processes.values() if isinstance(kept, ProcessStepper)]
        met, explored = sum(len(s.frames) for s in steppers), sum(s.explored for s in steppers)
        # With few states met, the work is in the rules themselves; with most explored, the end may be near.
        is_impatient = self._is_quick or (limits.hurried and query.steps is not None)
        is_nearly_done = 5 * explored > 4 * met and not is_impatient
        has_few = met < _MANY_STATES and not (self._is_quick or (limits.hurried and 0 < met == explored))
        if spent < limits.work // (4 if has_few else 10 if is_nearly_done else _TRIAL**2):
            return None
        for stepper in steppers if query.steps is None else ():
            stepper.explain(refusal)
        if refusal.is_endless:
            return refusal if limits.hurried else None
        is_plain = not (query.run.origin or query.run.process.secrets) and isinstance(query.look, _FORESEEN)
        if not is_plain or len(totals_read(scored(exact, query))) > 1:
            return None
        try:
            chain = self._chain(query)
        except OverBudget as error:
            refusal.is_sure = error.limit == "moves" and limits.moves > limits.work
            if refusal.is_sure:
                return refusal
            raise
        states = chain.builder.states
        # What the rules cost the first time that they meet some values is not spent again on every state.
        projected = (spent - chain.scope.spent_on_rules) * states // max(explored, _FAIR_SAMPLE)
        refusal.is_sure = (
            states > limits.states or _STATE_STEPS * states + _MOVE_STEPS * chain.graph.moves > limits.work
        )
        carrying = cast(int, query.steps or 0) * chain.graph.moves // (1 if chain.reward else 4)
        patience = limits.work // (_TRIAL if self._is_quick else 5)
        is_slow = limits.hurried and max(2 * spent, projected, carrying) > patience
        return refusal if refusal.is_sure or is_slow or projected > 2 * limits.work else None

    def _chain(self, query: Query) -> Chain:
        for engine in self._engines():
            with suppress(Undecided):
                return engine.queries.chain(query, patient=False)
        raise Undecided


def checked(result: Result | None, bounded: Engine | None) -> Result | None:
    """Bounds that the rules have drawn too far apart, as by a test that their ends disagree on, are no answer."""
    if bounded and result is not None:
        low, high = ends(result.figure or 0)
        is_meanless = isinstance(result, Distribution) and result.numeric and result.figure is None
        if isinstance(result, Distribution) and cast("BoundedEngine", bounded).queries.unheld:
            is_meanless = result.rest > _WIDTH  # frames were dropped, so chances are all there is
        if (
            is_meanless
            or getattr(result, "unsettled", False)
            or high - low > _WIDTH * max(Fraction(1), abs(high))
        ):
            raise Undecided
    return result


def _has_a_chain(routine: ir.Routine) -> bool:
    return any(
        isinstance(node, ir.Query | ir.Loop) or (isinstance(node, ir.For) and not is_straight(node))
        for node in walk_calls(*routine.body)
    )
