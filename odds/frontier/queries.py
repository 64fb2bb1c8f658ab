"""The parts of each query, as proved bounds."""

from __future__ import annotations

import gc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from odds.core import ir
from odds.core.analysis import NONE
from odds.core.faults import NoValue
from odds.dice.bounds import Figure, ends
from odds.dice.pmf import Pmf, lost
from odds.dice.unbounded import Undecided, unseal
from odds.errors import OverBudget
from odds.exact import processes, queries
from odds.exact.decisions import answered
from odds.exact.induced_chain import PLAIN, SolvedGame, Wanted, count_of_steps, states_read
from odds.exact.processes import Slice
from odds.exact.runtime import Frame, Query, Run, Runtime, remembered
from odds.exact.scores import SCORE, is_additive, scored
from odds.frontier import figures, long_run
from odds.frontier.building import Thin
from odds.frontier.chain import Chain
from odds.frontier.columns import CHANCE, ROUNDING, Array, Frames, started
from odds.frontier.figures import Arrival
from odds.frontier.games import BoundedGame
from odds.frontier.steps import Steps, seeks_a_goal
from odds.frontier.streaming import streamed
from odds.frontier.tables import Scope
from odds.language.values import Record, Value

_MUCH_WORK, _MOVES_A_STATE = 3_000_000, 100


class BoundedQueries(queries.Queries):
    exact: Runtime | None = None
    """Any plan that this has found is the one to follow."""
    endless: OverBudget | None = None
    """The refusal of fractions, if the states seemed never to run out."""
    unheld: OverBudget | None = None
    """Why the result at hand was pushed forward without a chain, if it was."""
    has_planned = False
    _collected = 0

    def game(self, aim: Query) -> SolvedGame | BoundedGame:
        if self.exact and (solved := self.exact.processes.get(("solved", aim))):
            return cast(SolvedGame, solved)
        self.has_planned = True
        return remembered(self.runtime.processes, ("solved", aim), lambda: BoundedGame(self.chain(aim)))

    def arrival(self, query: Query) -> Arrival:
        chain = self.chain(query, PLAIN)
        return Arrival(chain, chain.goals)

    def why_not(self, query: Query) -> str:
        wait = self.arrival(query)
        reason = wait.chain.why_not(wait.hopeless)
        return "with best play, " + reason if query.run.aim else reason

    def after(self, query: Query) -> Pmf[Value]:
        steps = count_of_steps(self.runtime, query)
        return self._with_total(query, lambda chain: figures.after(chain, steps))

    def at_end(self, query: Query) -> Pmf[Value]:
        def subject(chain: Chain) -> Pmf[Value]:
            end = Arrival(chain, chain.ended & chain.alive)
            if not end.is_sure:
                raise queries.never_ending(chain.why_not(end.hopeless), query.look)
            return answered(query.look, end.mean_of_subject()) if query.look.mean else end.subject()

        return self._with_total(query, subject)

    def _with_total(self, query: Query, find: Callable[[Chain], Pmf[Value]]) -> Pmf[Value]:
        """It is a reward if it can be, and else part of the state."""
        try:
            return find(self.chain(query))
        except figures.Unpackable:
            return find(self.chain(query, PLAIN))

    def long_run(self, query: Query) -> Pmf[Value]:
        return long_run.shares(self.chain(query))

    def rate(self, query: Query) -> Figure:
        return long_run.rate(self.chain(query))

    def reachable(self, query: Query, stretch: int) -> list[Value]:
        chain = self.chain(query, Wanted(free=True, stretch=stretch))
        codes, values = chain.steps.seen(chain.frames(np.flatnonzero(chain.between)))
        return [values[code] for code in np.unique(codes)]

    def stages(self, query: Query) -> queries.Stages:
        raise Undecided  # it is only worked out in fractions

    def answer(self, query: Query) -> Pmf[Value]:
        look = query.look
        try:
            return super().answer(query)
        except OverBudget as error:
            is_too_large = error.is_endless or error.limit in ("moves", "horizon")
            is_plain = isinstance(look, ir.Ever | ir.After) and not (
                look.mean or query.given or query.run.aim
            )
            if not (is_too_large and is_plain):
                raise
            self.unheld = error.with_traceback(None)
        self._make_room()
        with suppress(OverBudget):
            if found := streamed(self._steps(query, PLAIN)):
                return found
        raise self.unheld

    def _wanted(self, query: Query) -> Wanted:
        """At most one state is a reward, and for a mean only if the subject just adds to it."""
        look, free = query.look, bool(query.look.aim) or isinstance(query.look, ir.Highest | ir.Lowest)
        if isinstance(look, ir.Rate):
            return Wanted(states_read(query))
        if not isinstance(look, ir.After | ir.AtEnd):
            return Wanted(free=free)
        read = states_read(query)
        may_earn = read & {SCORE} or (read & query.run.process.totals if look.aim else read)
        if (look.mean or look.aim) and not is_additive(look.subject):
            may_earn = NONE
        return Wanted(
            frozenset(processes.sliced_step(self.runtime, query.run, Slice(read, may_earn)).rewards[:1]),
            free=free,
        )

    def chain(self, query: Query, wanted: Wanted | None = None, patient: bool = True) -> Chain:
        """Only the latest is kept."""
        query = scored(self.runtime, query)
        wanted = wanted or self._wanted(query)
        if query.run.aim and not wanted.free:
            self.game(query.run.aim)  # while the chain that it needs may still be kept
        key, known = (query.run, query.about, seeks_a_goal(query), wanted), self.runtime.processes
        if (kept := cast("tuple[object, Chain] | None", known.get(Chain))) and kept[0] == key:
            kept[1].query = query
            return kept[1]
        kept = None
        self._make_room()
        if refusal := known.get((OverBudget, key)):
            raise cast(OverBudget, refusal)
        meter, endless = self.runtime.meter, self.endless if query.steps is None else None
        limits = meter.limits
        try:
            if endless:  # that is only a guess, which is worth a short try
                meter.limits = replace(limits, moves=min(limits.moves, _MOVES_A_STATE * limits.states))
            chain = Chain(self._steps(query, wanted), patient and not endless)
        except OverBudget as error:
            if endless or not isinstance(error, Thin):  # or it would be built again, only to be refused
                known[OverBudget, key] = endless or error
            raise (endless or error).with_traceback(None) from None
        finally:
            meter.limits = limits
        known[Chain] = key, chain
        return chain

    def _make_room(self) -> None:
        """Drops the latest chain. Its arrays would otherwise wait for the collector, which does not know their size."""
        self.runtime.processes.pop(Chain, None)
        if self.runtime.meter.spent > self._collected + _MUCH_WORK:
            self._collected = self.runtime.meter.spent
            gc.collect()

    def _steps(self, query: Query, wanted: Wanted) -> Steps:
        game = self.game(query.run.aim) if query.run.aim and not wanted.free else None
        policy = game.policy if isinstance(game, SolvedGame) else game
        return Steps(self.runtime.strict(), query, wanted, policy, partial(self._opening, query.run))

    def _opening(self, run: Run, scope: Scope, names: tuple[str, ...]) -> Frames:
        """Where a run goes on from another, its totals start again."""
        origin, process = run.origin, run.process
        if not origin:
            pmf = processes.first_states(scope.runtime, run)
            if lost(pmf):
                raise Undecided
            rows = cast("list[Frame]", list(map(unseal, pmf.weights)))
            chances = np.array([weight / pmf.total for weight in pmf.weights.values()]) * (1 - 2 * ROUNDING)
            return started(scope.encoded(process.state_names, rows), len(rows)) | {CHANCE: chances}
        kept = frozenset(names) - process.totals
        if isinstance(origin.look, ir.With):
            before = self.chain(replace(origin, steps=0), Wanted(also=kept, free=True))
            states, chances = before.start
        else:
            before = self.chain(origin, Wanted(also=kept))
            if not before.goals.any():
                raise NoValue("it never gets there: " + before.why_not(before.alive), origin.look.place)
            states, chances, _ = (arrival := Arrival(before, before.goals)).arrivals()
            chances = chances[:, 0] * ((1 - 4 * ROUNDING) / float(ends(arrival.chance)[1]))
        frames = before.frames(states)
        opening = {name: frames[name] for name in kept} | scope.encoded(
            sorted(process.totals), [(0,) * len(process.totals)] * len(states)
        )
        if isinstance(origin.look, ir.With):
            codes, records = cast("tuple[Array, list[Record]]", before.steps.seen(frames))
            changes = scope.encoded(records[0].names, [record.values for record in records])
            opening |= {name: column.take(codes) for name, column in changes.items()}
        return started(opening, len(states)) | {CHANCE: chances}
