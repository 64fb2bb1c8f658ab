"""The part of a game from one root to the next ones, in the sequence form of Koller, Megiddo and von Stengel."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple, cast

from odds.chains.linear import ONE, ZERO
from odds.dice.rationals import fmpq
from odds.errors import OverBudget
from odds.exact.hidden import simplex
from odds.exact.hidden.responses import Strategy
from odds.exact.hidden.simplex import Sparse
from odds.exact.hidden.world import Move, Recall, World

_SMALL = 100
"""Rows of a linear program that is solved sooner than HiGHS is imported."""
_MOST_WITHOUT_HIGHS = 700


@cache
def _has_highs() -> bool:
    """It has no wheel for a published site."""
    return find_spec("highspy") is not None


class InformationSet(NamedTuple):
    parent: int
    """The player's sequence before it. 0 is the empty one."""
    sequences: range
    """One for each option."""
    states: set[int]


class Solution(NamedTuple):
    value: fmpq
    plans: tuple[Sparse, Sparse]
    """Realization plans: for each player, the chance that they would play each sequence."""


class Subgame:
    """`sign` is 1 if the first player wants the greatest payoff, and -1 for the least."""

    def __init__(self, world: World, recall: Recall, first: Move, sign: int) -> None:
        self._world, self._meter, self._sign = world, world.meter, sign
        self.sets: tuple[dict[int, InformationSet], ...] = ({}, {})
        """For each player, by history, each after its parent."""
        self._sizes = [1, 1]
        self._payoffs: dict[tuple[int, int], fmpq] = {}
        self.exits: dict[tuple[int, int, int], fmpq] = {}
        """The chance of each root, for a sequence of each player."""
        self._basis: list[int] = []
        self._unfold(recall, first)

    def _unfold(self, recall: Recall, first: Move) -> None:
        world, after, payoffs, exits = self._world, recall.after, self._payoffs, self.exits
        waiting = [(first, Recall.EMPTY, Recall.EMPTY, (0, 0), ONE)]
        for move, ours, theirs, played, reach in waiting:
            self._meter.spend(2 + 10 * len(move.outcomes))
            if move.payoff:
                payoffs[played] = payoffs.get(played, ZERO) + reach * move.payoff
            for state, share, seen in move.outcomes:
                chance = reach * share
                if (choice := world.choices.get(state)) is None:
                    exits[*played, state] = exits.get((*played, state), ZERO) + chance
                    continue
                player, histories = choice.player, [after(ours, seen[0]), after(theirs, seen[1])]
                history = histories[player] = after(histories[player], choice.asked)
                found = self.sets[player].get(history) or self._added(player, history, played, state)
                found.states.add(state)
                waiting += [
                    (onward, *histories, (played[0], own) if player else (own, played[1]), chance)  # type: ignore[misc]
                    for own, onward in zip(found.sequences, world.moves[state], strict=True)
                ]

    def _added(self, player: int, history: int, played: tuple[int, int], state: int) -> InformationSet:
        first = self._sizes[player]
        self._sizes[player] += len(self._world.moves[state])
        self._meter.limits.enforce(
            "states", sum(self._sizes), "what the players may know has", self._world.place
        )
        if len(self.sets[0]) + self._sizes[1] > _MOST_WITHOUT_HIGHS and not _has_highs():
            help = "a browser cannot run HiGHS: try smaller inputs, or ask with `odds` on your own machine"
            raise OverBudget(
                "this game has too many situations to solve without HiGHS", self._world.place, help
            )
        found = InformationSet(played[player], range(first, self._sizes[player]), set())
        return self.sets[player].setdefault(history, found)

    def solved(self, values: Mapping[int, fmpq]) -> Solution:
        """`values` are those of the roots that it leads to."""
        payoffs = dict(self._payoffs)
        for (first, second, root), chance in self.exits.items():
            payoffs[first, second] = payoffs.get((first, second), ZERO) + chance * values[root]
        self._meter.spend(10 + 4 * len(payoffs) + 4 * len(self.exits))
        if not any(self.sets):
            return Solution(payoffs.get((0, 0), ZERO), ({0: ONE}, {0: ONE}))
        program = self._program(payoffs)
        found = self._optimum(program, payoffs)
        ours = {s: found.values.get(program.free + s, ZERO) for s in range(self._sizes[0])}
        theirs = {s: found.duals[program.equations + s] for s in range(self._sizes[1])}
        return Solution(self._sign * found.values.get(0, ZERO), (ours, theirs))

    def _program(self, payoffs: Mapping[tuple[int, int], fmpq]) -> simplex.Program:
        """Its variables are the worth of each information set of the second player, and the plan of the first."""
        equations, free, minus = 1 + len(self.sets[0]), 1 + len(self.sets[1]), -ONE
        worths = [{equations: ONE}]
        for parent, sequences, _ in self.sets[1].values():
            worths.append({equations + parent: minus} | {equations + s: ONE for s in sequences})
        plan: list[Sparse] = [{0: ONE}, *({} for _ in range(1, self._sizes[0]))]
        for row, (parent, sequences, _) in enumerate(self.sets[0].values(), 1):
            plan[parent][row] = minus
            for sequence in sequences:
                plan[sequence][row] = ONE
        for (first, second), payoff in payoffs.items():
            if payoff:
                plan[first][equations + second] = -payoff if self._sign > 0 else payoff
        slacks = [{equations + s: ONE} for s in range(self._sizes[1])]
        return simplex.Program([*worths, *plan, *slacks], equations + self._sizes[1], free, equations)

    def _optimum(self, program: simplex.Program, payoffs: Mapping[tuple[int, int], fmpq]) -> simplex.Vertex:
        meter = self._meter
        if program.rows > _SMALL and _has_highs():
            basis = simplex.suggested_basis(program, meter)
            if found := basis and simplex.vertex(program, basis, meter):
                return found
        start = simplex.vertex(program, self._basis, meter) if self._basis else None
        if not start or any(value < 0 for at, value in start.values.items() if at >= program.free):
            start = cast(simplex.Vertex, simplex.vertex(program, self._pure_basis(program, payoffs), meter))
        found = simplex.optimum(program, start, meter)
        self._basis = found.basis
        return found

    def _pure_basis(self, program: simplex.Program, payoffs: Mapping[tuple[int, int], fmpq]) -> list[int]:
        """A feasible one: the first player always takes the first option, and the second makes the best of that."""
        played, worths, replies = {0}, [ZERO] * self._sizes[1], {0}
        for parent, sequences, _ in self.sets[0].values():
            if parent in played:
                played.add(sequences[0])
        for (first, second), payoff in payoffs.items():
            if first in played:
                worths[second] += self._sign * payoff
        for parent, sequences, _ in reversed(self.sets[1].values()):
            replies.add(reply := min(sequences, key=worths.__getitem__))
            worths[parent] += worths[reply]
        firsts = [0, *(found.sequences[0] for found in self.sets[0].values())]
        slacks = (self._sizes[0] + s for s in range(self._sizes[1]) if s not in replies)
        return [*range(program.free), *(program.free + at for at in (*firsts, *slacks))]

    def strategy(self, solution: Solution, player: int) -> Strategy:
        """At the information sets that the player's own choices allow. It is a strategy even if the plan is inexact."""
        plan, strategy, played = solution.plans[player], Strategy(), {0}
        for history, (parent, sequences, _) in self.sets[player].items():
            if parent in played:
                weights = {option: plan[s] for option, s in enumerate(sequences) if plan[s] > 0} or {0: ONE}
                total = sum(weights.values(), ZERO)
                strategy[history] = {option: weight / total for option, weight in weights.items()}
                played.update(sequences[option] for option in weights)
        return strategy

    def transitions(self, solution: Solution) -> tuple[float, list[tuple[int, float]]]:
        """Roughly, under these plans: the payoff before the next root, and the chance of each."""
        ours, theirs = solution.plans
        payoff = sum(float(ours[a] * theirs[b] * p) for (a, b), p in self._payoffs.items())
        chances = ((root, float(ours[a] * theirs[b] * p)) for (a, b, root), p in self.exits.items())
        return payoff, [(root, chance) for root, chance in chances if chance]
