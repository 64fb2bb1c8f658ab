"""The graph that a query is asked of, with where its goal and its condition hold."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import cast

import numpy as np

from odds.core import ir
from odds.core.faults import NeverHolds
from odds.dice.bounds import Figure
from odds.dice.unbounded import Undecided, tail_of
from odds.errors import OverBudget
from odds.exact import processes
from odds.exact.reasons import cited
from odds.frontier.building import Builder
from odds.frontier.columns import CHANCE, ROUNDING, Array, Frames
from odds.frontier.flow import END
from odds.frontier.iteration import UNDERFLOW, Equations, Interval, Start, outwards
from odds.frontier.steps import Steps
from odds.language.values import Rational, Value

_LARGEST = 10**100


class Chain:
    """Most members have an item for each state."""

    def __init__(self, steps: Steps, patient: bool) -> None:
        self.steps, self.query, self.given, self.reward = steps, steps.query, steps.given, steps.reward
        self.runtime, self.process, self.flow, self.scope = (
            steps.runtime,
            steps.process,
            steps.flow,
            steps.scope,
        )
        what, place = f"the process `{self.process.name}`", self.process.declared.place
        self.builder = Builder(self.flow, self.reward, what, place)
        self.graph, states = self.builder.built(END, steps.first, steps.stops, steps.horizon, patient)
        self.start = Start(states, steps.first[CHANCE])
        self.between = self.builder.sites == END
        self.ended = self._where(lambda frames: steps.has(ir.ENDING, frames, bool))

    def _where(self, test: Callable[[Frames], Array]) -> Array:
        found = np.zeros(self.graph.size, bool)
        found[self.between] = test(self.frames(np.flatnonzero(self.between)))
        return found

    def frames(self, states: Array) -> Frames:
        """Of states between steps."""
        return self.builder.frames(END, self.builder.members.take(states))

    @cached_property
    def goals(self) -> Array:
        return self._where(self.steps.holds) & self.alive

    @property
    def unexplored(self) -> Array:
        """The states that are followed no further only because the steps have run out."""
        unexplored = self.between & ~self.ended
        for block in self.graph.blocks:
            unexplored[block.states] = False
        return unexplored

    @cached_property
    def first_gains(self) -> Array:
        """The code of what the reward starts at, for each state of the start."""
        return self.steps.first[cast(str, self.reward)]

    @cached_property
    def alive(self) -> Array:
        """Where the condition may hold."""
        if not self.given:
            return np.ones(self.graph.size, bool)
        alive = self.graph.reaching(self._held)
        if not alive.take(self.start.states).any():
            raise NeverHolds(self.given.look.place)
        return alive

    @cached_property
    def _held(self) -> Array:
        held = self._where(self.steps.has_held)
        return self.graph.reaching(held) & ~self.graph.reaching(
            self.between & ~held, allowed=self.graph.by_row(~held)
        )

    @cached_property
    def likelihoods(self) -> Interval | None:
        """The chance that the condition holds from each state on, if there is a condition."""
        if not self.given:
            return None
        sure = self._held.astype(float)
        return Equations(
            self.graph, self.start, self._held | ~self.alive, Interval(sure, sure), True
        ).solved()

    @cached_property
    def likelihood(self) -> Figure:
        return self.start.mean(self.likelihoods) if self.likelihoods else Fraction(1)

    def weighed(self, values: Interval, states: Array | slice = slice(None)) -> Interval:
        """Each times the likelihood of its state."""
        both = self.likelihoods
        return values.times(Interval(both.low[states], both.high[states])) if both else values

    def gains(self, sign: int = 1) -> Interval:
        """The mean reward of each row."""
        graph = self.graph
        amounts = means(self.amounts, sign)
        gains = Interval(np.zeros(graph.rows), np.zeros(graph.rows))
        for block in graph.charged(graph.blocks):
            codes, chances = cast(Array, block.gains), block.chances
            each = self.weighed(Interval(*(side.take(codes) for side in amounts)), block.targets)
            for side, amount, outward in zip(gains, each, (-1, 1), strict=True):
                slack = abs(amount) * (graph.error * chances + UNDERFLOW) + UNDERFLOW * (amount != 0)
                side[block.rows] = block.per_row(np.add, amount * chances + outward * slack)
        return gains

    @cached_property
    def amounts(self) -> list[Value]:
        """The value of each code of a gain. The dictionary may hold others too, which count as 0."""
        dictionary = self.scope.dictionaries[cast(str, self.reward)]
        used = np.zeros(len(dictionary.values), bool)
        for codes in (self.first_gains, *(block.gains for block in self.graph.blocks)):
            used[codes] = True
        return [
            v if count else 0 for v, count in zip(dictionary.decoded(np.arange(len(used))), used, strict=True)
        ]

    def values(self, site: int, states: Array) -> list[dict[str, Value]]:
        """The live variables of some states of one site. An open-ended number is given by its bounds."""
        frames = self.builder.frames(site, self.builder.members.take(states))
        names = sorted(self.flow.sites[site].live)
        rows = self.scope.arguments(names, frames)
        return [
            {**self.scope.constants, **dict(zip(names, map(processes.described, row), strict=True))}
            for row in rows
        ]

    def why_not(self, hopeless: Array) -> str:
        """Why a goal, or the end, may never come: the first ending that is in the way, or else where it is lost."""
        if self.given:
            return "not where the condition holds"
        ends = hopeless & self.ended
        (values,) = self.values(END, np.flatnonzero(ends if ends.any() else hopeless & self.between)[:1])
        if ends.any():
            ending = self.process.endings[cast(int, values[ir.ENDING]) - 1]
            said = ending.text and self.runtime.said(
                ending.text, [values[name] for name in ending.text.names]
            )
            return cited(said or "it ends first", ending.place)
        say, states = self.runtime.model.say, self.process.declared.states
        shown = (state for state in states if state.name in values and state.name != self.reward)
        return "no roll gets there from " + (
            ", ".join(f"{s.title} {say(values[s.name])}" for s in shown) or "the start"
        )


def means(values: list[Value], sign: int = 1) -> Interval:
    """Floats on either side of each number, or of the mean of an open-ended one."""
    pairs = [tail_of(sign * cast(Rational, value)).mean_bounds for value in values]
    if any(end is None for pair in pairs for end in pair):
        raise Undecided
    if any(end and not 1 / _LARGEST < max(end, -end) < _LARGEST for pair in pairs for end in pair):
        raise OverBudget("these numbers are too large, or too small, for their digits to be proved")
    low, high = np.array(pairs, float).reshape(-1, 2).T
    return outwards(low, high, ROUNDING)
