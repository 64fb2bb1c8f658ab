"""A best response: one player's exact best play, going by what they know, against a fixed strategy of the other."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

from odds.chains import best_play, graph
from odds.chains.linear import ONE, ZERO
from odds.core import ir
from odds.dice.rationals import chances, fmpq, over_one_total
from odds.exact.hidden.world import Move, Recall, World

Strategy = dict[int, dict[int, fmpq]]
"""For each information set, the chance of each option that is played, by position. The first is played elsewhere."""
FIRST = {0: ONE}
Belief = dict[tuple[int, int], fmpq]
"""The chance of each world state, with the history of the other player."""
_END, _GOAL = 0, 1


class Response:
    """The decision process whose states are the player's information sets and the roots, solved.

    With no other player, histories that leave the same belief are one information set.
    """

    def __init__(
        self, world: World, recall: Recall, look: ir.Query, player: int, other: Strategy | None
    ) -> None:
        self.meter, self.vanishing = world.meter, dict[int, int]()
        self._world, self._recall, self._look, self._player, self._other = world, recall, look, player, other
        self.beliefs: list[Belief] = [{}, {}]
        self.histories = [Recall.UNKNOWN, Recall.UNKNOWN]
        self._numbers: dict[object, int] = {}
        opening = self._move(Recall.EMPTY, [(world.opening, Recall.EMPTY, ONE)])
        self._graph = graph.Graph(self, opening, _GOAL.__eq__)
        self.plan, self._values, self._sign = self._solved()
        self.value = self._worth(opening)
        """The aim's figure. None where that mean has no value."""

    def is_end(self, number: int) -> bool:
        return number == _END

    def moves(self, number: int) -> list[graph.Move]:
        belief, history, moves = self.beliefs[number], self.histories[number], self._world.moves
        options = range(len(moves[next(iter(belief))[0]]) if belief else 0)
        return [
            self._move(history, [(moves[state][option], theirs, p) for (state, theirs), p in belief.items()])
            for option in options
        ]

    def _move(self, history: int, taken: Iterable[tuple[Move, int, fmpq]]) -> graph.Move:
        """Plays on to the player's next choice. The move's `choice` holds its payoff."""
        world, after, player, other = self._world, self._recall.after, self._player, self._other
        payoff, roots, beliefs = ZERO, dict[int, fmpq](), dict[int, Belief]()
        waiting = [(move, history, theirs, chance) for move, theirs, chance in taken]
        for move, ours, theirs, reach in waiting:
            self.meter.spend(3 + 8 * len(move.outcomes))
            payoff += reach * move.payoff
            for state, share, seen in move.outcomes:
                chance = reach * share
                if (choice := world.choices.get(state)) is None:
                    roots[state] = roots.get(state, ZERO) + chance
                    continue
                own, others = (
                    after(ours, seen[player]),
                    0 if other is None else after(theirs, seen[1 - player]),
                )
                if choice.player == player:
                    belief = beliefs.setdefault(after(own, choice.asked), {})
                    belief[state, others] = belief.get((state, others), ZERO) + chance
                else:
                    others = after(others, choice.asked)
                    for option, played in cast(Strategy, other).get(others, FIRST).items():
                        waiting.append((world.moves[state][option], own, others, chance * played))
        onward = {
            self._number(("root", n), Recall.EMPTY, {(n, Recall.EMPTY): ONE}): p for n, p in roots.items()
        }
        for own, belief in beliefs.items():
            chance = sum(belief.values(), ZERO)
            belief = {key: p / chance for key, p in belief.items()}
            key = frozenset((key, int(p.p), int(p.q)) for key, p in belief.items()) if other is None else own
            number = self._number(key, own, belief)
            self._recall.merge(own, self.histories[number])
            onward[number] = onward.get(number, ZERO) + chance
        stops = ONE - sum(onward.values(), ZERO)
        onward[_GOAL] = payoff if isinstance(self._look, ir.Ever) else ZERO
        if isinstance(self._look, ir.Wait):
            onward[_GOAL] = stops - sum((reach * move.missed for move, _, _, reach in waiting), ZERO)
        onward[_END] = stops - onward[_GOAL]
        self.meter.spend(20 + 10 * len(onward))
        return graph.Move(over_one_total(onward), (), payoff)  # type: ignore[arg-type]

    def _number(self, key: object, history: int, belief: Belief) -> int:
        number = self._numbers.setdefault(key, len(self.beliefs))
        if number == len(self.beliefs):
            self.beliefs.append(belief)
            self.histories.append(history)
            self.meter.limits.enforce("states", number, "what a player may know has", self._world.place)
        return number

    def _solved(self) -> tuple[best_play.Plan, best_play.Values, int]:
        """The sign turns a value into the aim's figure. The solver takes a player who minimises as opposed."""
        found, look = self._graph, self._look
        wants, everywhere = -look.aim if self._player else look.aim, found.moves.keys() - {_END, _GOAL}
        if isinstance(look, ir.Ever):
            return *best_play.for_chance(found, everywhere if wants < 0 else (), found.goals), 1
        if isinstance(look, ir.Wait):
            return *best_play.for_wait(found, _gain(-1), everywhere if wants > 0 else ()), -1
        # Against another player, a bound holds only if the responder cannot stall, which is checked of the opposed.
        sign, opposed = (wants, ()) if self._other is None else (-wants, everywhere)
        return *best_play.for_mean(found, dict.fromkeys(found.ends, ZERO), _gain(sign), opposed), sign

    def _worth(self, move: graph.Move) -> fmpq | None:
        if not self._values.keys() >= move.to.weights.keys():
            return None
        later = self._sign * sum((p * self._values[to] for to, p in chances(move.to).items()), ZERO)
        return later if isinstance(self._look, ir.Ever) else later + cast(fmpq, move.choice)

    def worths(self, number: int) -> list[fmpq | None]:
        return [self._worth(move) for move in self._graph.moves[number]]

    def information_sets(self) -> dict[int, int]:
        """The number of each, by its history, nearest the start first."""
        return {history: number for number, history in enumerate(self.histories) if history > Recall.EMPTY}


def _gain(sign: int) -> best_play.Gain:
    return lambda number, move: sign * cast(fmpq, move.choice)
