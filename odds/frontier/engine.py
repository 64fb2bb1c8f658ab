"""The engine for what is too large for fractions. It runs rules as the exact one does, but for queries and loops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, partial
from typing import cast

import numpy as np

from odds.core import ir, passes
from odds.core.analysis import NONE, definitions, is_straight, operations, walk_calls
from odds.dice.pmf import Pmf, bounds_of, certain, lost
from odds.dice.unbounded import Sealed, Tail, Undecided
from odds.exact.engine import Engine
from odds.exact.runtime import Frame, Query, remembered
from odds.frontier import figures
from odds.frontier.building import Builder
from odds.frontier.columns import ORIGIN, Dictionary, started
from odds.frontier.flow import END, Flow
from odds.frontier.pushing import Pusher, Spread
from odds.frontier.queries import BoundedQueries
from odds.frontier.splitting import RESULT
from odds.frontier.tables import Scope
from odds.language.values import Rational, Value, is_rational


class BoundedEngine(Engine):
    """Its distributions give the least chance of each outcome, and its means are numbers known by their bounds."""

    @cached_property
    def queries(self) -> BoundedQueries:
        return BoundedQueries(self)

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
            return self.queries.answer(query)
        return remembered(self.processes, (query.run, query.asked), partial(self.queries.answer, query))

    def why_not(self, query: Query) -> str:
        return self.queries.why_not(query)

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
