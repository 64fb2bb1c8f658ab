"""Turns from fractions to proved bounds where the fraction is past the budget, or is seen to be heading past it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from odds.core import ir
from odds.core.analysis import walk_calls
from odds.dice.unbounded import Undecided
from odds.errors import OddsError, OverBudget
from odds.exact.engine import Engine
from odds.limits import HIGHEST, Meter

if TYPE_CHECKING:
    from odds.frontier.engine import BoundedEngine

Found = TypeVar("Found")
_TRIAL = 20
"""Fractions have this part of their budget before the size of the chain is looked into."""
_MORE_WORK = 6
"""Bounds have so many times the budget of fractions."""
_DEPTHS = (1, 4, 16)


class Foreseen(OverBudget):
    """The fraction looks to be past the budget."""


class Fallback:
    def __init__(self, exact: Engine) -> None:
        self._exact = exact
        self._bounded: BoundedEngine | None = None

    def forget(self) -> None:
        self._bounded = None

    @property
    def _engine(self) -> BoundedEngine:
        from odds.frontier.engine import BoundedEngine

        if not self._bounded:
            exact, limits = self._exact, self._exact.meter.limits
            meter = Meter(
                replace(limits, work=min(_MORE_WORK * limits.work, HIGHEST - 1)), exact.meter.progress
            )
            self._bounded = BoundedEngine(exact.program, exact.readings, meter)
            self._bounded.exact_engine = exact
            self._bounded.consulted, self._bounded.notes = exact.consulted, exact.notes
        return self._bounded

    def tried(self, routine: ir.Routine, work: Callable[[Engine | None], Found]) -> Found:
        """`work` is given None for fractions, and after that the engine for bounds."""
        exact = self._exact
        if exact.meter.limits.exact or not exact.compiled(("chains", routine), lambda: _has_a_chain(routine)):
            return work(None)
        try:
            return self._watched(work)
        except OverBudget as error:
            if error.is_endless and not any(map(_is_timed, walk_calls(*routine.body))):
                raise
            refusal = error.with_traceback(None)
        self._exact.forget_chains()
        engine = self._engine
        engine.meter.restart()
        for depth in _DEPTHS:
            try:
                return work(engine if depth == 1 else engine.fresh(depth))
            except Undecided:
                continue
            except OverBudget as error:
                error.place = error.place or refusal.place or routine.place
                raise (refusal if refusal.is_endless else error) from None
        if isinstance(refusal, Foreseen):  # a guess, which must not be the last word
            return work(None)
        raise refusal

    def _watched(self, work: Callable[[None], Found]) -> Found:
        meter, self._exact.solving = self._exact.meter, None
        meter.set_alarm(meter.limits.work // (_TRIAL**2 if self._bounded else _TRIAL), self._look_ahead)
        try:
            return work(None)
        finally:
            meter.set_alarm(0, None)

    def _look_ahead(self, spent: int) -> None:
        exact, is_hopeless = self._exact, False
        if exact.solving:
            with suppress(Undecided, OddsError):  # the exact engine meets the same, and says it better
                is_hopeless = self._engine.is_past_fractions(exact.solving, spent)
        if is_hopeless:
            raise Foreseen("this is too large for fractions")
        exact.meter.set_alarm(spent, self._look_ahead)


def _has_a_chain(routine: ir.Routine) -> bool:
    return any(isinstance(node, ir.Query | ir.Loop | ir.For) for node in walk_calls(*routine.body))


def _is_timed(node: ir.Node) -> bool:
    return isinstance(node, ir.Query) and node.steps is not None
