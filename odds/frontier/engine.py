"""The engine for what is too large for fractions. It runs rules as the exact one does, but for queries and loops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from odds.core import ir, passes
from odds.core.analysis import NONE, definitions, is_straight, operations, walk_calls
from odds.core.faults import EndlessMean, NoValue
from odds.dice.bounds import Figure, ends
from odds.dice.pmf import Pmf, bounds_of, certain, lost
from odds.dice.unbounded import Sealed, Tail, Undecided, unseal
from odds.errors import OverBudget
from odds.exact import processes, queries
from odds.exact.decisions import answered
from odds.exact.engine import Engine
from odds.exact.induced_chain import SolvedGame, count_of_steps, no_aim, states_read
from odds.exact.processes import Slice
from odds.exact.runtime import Frame, Query, Run, remembered
from odds.frontier import figures
from odds.frontier.building import Builder, Thin
from odds.frontier.chain import Chain, Wanted
from odds.frontier.columns import CHANCE, ORIGIN, ROUNDING, Array, Dictionary, Frames, started
from odds.frontier.figures import Arrival
from odds.frontier.flow import END, Flow
from odds.frontier.games import BoundedGame
from odds.frontier.pushing import Pusher, Spread
from odds.frontier.splitting import RESULT
from odds.frontier.tables import Scope
from odds.language.values import Rational, Record, Value, is_rational


class BoundedEngine(Engine):
    """Its distributions give the least chance of each outcome, and its means are numbers known by their bounds."""

    exact_engine: Engine | None = None
    """Any plan that this has found is the one to follow."""

    def run(self, routine: ir.Routine, values: Mapping[str, Value] | None = None) -> Pmf[Value]:
        return self._accounted(super().run(routine, values))

    def _summary(self, kind: str, pmf: Pmf[Value]) -> Tail:
        return bounds_of(kind, self._accounted(pmf))

    def _accounted(self, pmf: Pmf[Value]) -> Pmf[Value]:
        """While every outcome has been followed with some chance, what rounding has lost lies among the results."""
        numbers = cast("dict[Rational, int]", pmf.weights)
        if (
            self.undecided
            or self.strict().undecided
            or not (lost(pmf) and numbers and all(map(is_rational, numbers)))
        ):
            return pmf
        if len(numbers) == 1:
            return certain(*numbers)
        return Pmf({**pmf.weights, Tail(min(numbers), max(numbers)): lost(pmf)}, pmf.total)

    def look(self, query: Query) -> Pmf[Value]:
        pmf = super().look(query)
        self.undecided |= len(pmf.weights) < 2 and lost(pmf) != 0
        return pmf

    def solve(self, query: Query) -> Pmf[Value]:
        if query.look.aim or isinstance(query.look, ir.FromWhen | ir.With):
            return super().solve(query)
        if query.run.process.secrets:
            raise Undecided
        if isinstance(query.look, ir.Wait) and not query.look.mean:  # it holds a chain, too large to keep
            return self._solved(query)
        return remembered(self.processes, (query.run, query.asked), partial(self._solved, query))

    def _solved(self, query: Query) -> Pmf[Value]:
        look = query.look
        if query.is_the_aim and (figure := self._game(cast(Query, query.run.aim)).figure) is not None:
            return answered(look, figure)
        match look:
            case ir.Wait():
                wait = self._arrival(query)
                if look.mean and wait.mean is None:
                    raise EndlessMean("it may never happen: " + self.why_not(query), look.place)
                return answered(look, cast(Figure, wait.mean)) if look.mean else certain(wait)
            case ir.Ever() if look.steps is None:
                return answered(look, self._arrival(query).chance)
            case ir.Ever() | ir.After() | ir.AtEnd():
                try:
                    return self._moment(self.chain(query, self.wanted(query)))
                except figures.Unpackable:
                    return self._moment(self.chain(query, Wanted(to_goal=False)))
            case ir.Highest() | ir.Lowest():
                return certain(queries.extreme(self, query, partial(self._reachable, query)))
            case ir.PlanOf():
                if not query.run.aim:
                    raise no_aim(query)
                return certain(self._game(query.run.aim))
        raise Undecided  # the rest is only worked out in fractions

    def wanted(self, query: Query) -> Wanted:
        """At most one state is a reward, and for a mean only if it is the whole subject."""
        look, free = query.look, bool(query.look.aim) or isinstance(query.look, ir.Highest | ir.Lowest)
        if not isinstance(look, ir.After | ir.AtEnd):
            return Wanted(isinstance(look, ir.Wait | ir.Ever), free=free)
        read = states_read(query)
        may_earn = read & query.run.process.totals if look.aim else read
        if (look.mean or look.aim) and not isinstance(look.subject, ir.Var):
            may_earn = NONE
        return Wanted(
            False,
            frozenset(processes.sliced_step(self, query.run, Slice(read, may_earn)).rewards[:1]),
            free=free,
        )

    def chain(self, query: Query, wanted: Wanted, patient: bool = True) -> Chain:
        """Only the latest is kept."""
        key = query.run, query.about, wanted
        if (kept := cast("tuple[object, Chain] | None", self.processes.get(Chain))) and kept[0] == key:
            kept[1].query = query
            return kept[1]
        kept = self.processes[Chain] = None
        game = self._game(query.run.aim) if query.run.aim and not wanted.free else None
        policy = game.policy if isinstance(game, SolvedGame) else game
        if refusal := self.processes.get((OverBudget, key)):
            raise cast(OverBudget, refusal)
        try:
            chain = Chain(self.strict(), query, wanted, policy, partial(self._opening, query.run), patient)
        except OverBudget as error:
            if not isinstance(error, Thin):  # so that it is not built again, only to be refused again
                self.processes[OverBudget, key] = error
            raise error.with_traceback(None) from None
        self.processes[Chain] = key, chain
        return chain

    def _game(self, aim: Query) -> SolvedGame | BoundedGame:
        if self.exact_engine and (solved := self.exact_engine.processes.get(("played", aim))):
            return cast(SolvedGame, solved)
        return remembered(
            self.processes, ("played", aim), lambda: BoundedGame(self.chain(aim, self.wanted(aim)))
        )

    def _arrival(self, query: Query) -> Arrival:
        chain = self.chain(query, Wanted(to_goal=True))
        return Arrival(chain, chain.goals)

    def why_not(self, query: Query) -> str:
        wait = self._arrival(query)
        reason = wait.chain.why_not(wait.hopeless)
        return "with best play, " + reason if query.run.aim else reason

    def _moment(self, chain: Chain) -> Pmf[Value]:
        look = chain.query.look
        if not isinstance(look, ir.AtEnd):
            return figures.after(chain, count_of_steps(self, chain.query))
        end = Arrival(chain, chain.ended & chain.alive)
        if not end.is_sure:
            raise queries.never_ending(chain.why_not(end.hopeless), look)
        return answered(look, end.mean_of_subject()) if look.mean else end.subject()

    def _reachable(self, query: Query, stretch: int) -> list[Value]:
        chain = self.chain(query, Wanted(False, free=True, stretch=stretch))
        codes, values = chain.seen(chain.frames(np.flatnonzero(chain.between)))
        return [values[code] for code in np.unique(codes)]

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
            before = self.chain(replace(origin, steps=0), Wanted(False, also=kept, free=True))
            states, chances = before.start
        else:
            before = self.chain(origin, Wanted(True, also=kept))
            if not before.goals.any():
                raise NoValue("it never gets there: " + before.why_not(before.alive), origin.look.place)
            states, chances, _ = (arrival := Arrival(before, before.goals)).arrivals()
            chances = chances[:, 0] * ((1 - 4 * ROUNDING) / float(ends(arrival.chance)[1]))
        frames = before.frames(states)
        opening = {name: frames[name] for name in kept} | scope.encoded(
            sorted(process.totals), [(0,) * len(process.totals)] * len(states)
        )
        if isinstance(origin.look, ir.With):
            codes, records = cast("tuple[Array, list[Record]]", before.seen(frames))
            changes = scope.encoded(records[0].names, [record.values for record in records])
            opening |= {name: column.take(codes) for name, column in changes.items()}
        return started(opening, len(states)) | {CHANCE: chances}

    def _worked_out(self, routine: ir.Routine, arguments: Value) -> Pmf[Value]:
        """A rule that rolls in a loop is a chain too, which ends where it gives its result."""
        if type(arguments) is Sealed or not self.compiled(
            ("loops", routine), partial(_rolls_in_a_loop, routine)
        ):
            return super()._worked_out(routine, arguments)
        place, constants = routine.place, dict(zip(routine.parameters, cast(Frame, arguments), strict=True))
        body = passes.optimised((*routine.body, ir.Return(ir.Const(None), place)), NONE, but="outlining")
        changed = sorted(definitions(*body) & constants.keys())
        setting = [ir.Let(name, ir.Const(constants.pop(name)), place) for name in changed]
        flow = Flow(
            Scope(self.strict(), constants, defaultdict(Dictionary)), (*setting, *body), frozenset([RESULT])
        )
        builder = Builder(flow, None, "this loop", place)
        graph, start = builder.built(
            flow.entry, started({}, 1), lambda frames: np.ones(len(frames[ORIGIN]), bool), None
        )
        is_result = builder.sites == END
        found, _ = next(Pusher(graph, is_result, is_result).steps(Spread(start, np.ones((1, 1)))))
        dictionary = flow.scope.dictionaries[RESULT]
        codes = builder.frames(END, builder.members.take(found.states))[RESULT]
        return figures.listing(
            self, codes, dictionary.decoded(np.arange(len(dictionary.values))), found.chances[:, 0]
        )


def _rolls_in_a_loop(routine: ir.Routine) -> bool:
    loops = any(isinstance(op, ir.Loop | ir.For) and not is_straight(op) for op in operations(routine.body))
    conditions = any(isinstance(op, ir.Observe) for op in operations(routine.body))
    return (
        loops and not conditions and not any(isinstance(node, ir.Query) for node in walk_calls(*routine.body))
    )
