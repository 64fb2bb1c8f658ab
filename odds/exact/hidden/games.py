"""A process with hidden information, solved for its aim."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from typing import cast

from odds.chains import best_play
from odds.chains.linear import ONE
from odds.core import ir
from odds.core.analysis import definitions
from odds.core.faults import EndlessMean
from odds.dice.bounds import Figure, between
from odds.dice.rationals import fmpq, from_field
from odds.exact.decisions import Decision
from odds.exact.hidden.equilibrium import Equilibria
from odds.exact.hidden.responses import FIRST, Response, Strategy
from odds.exact.hidden.world import STEP, Choice, Entries, Recall, World, asked, seen_by
from odds.exact.induced_chain import stalling
from odds.exact.runtime import Frame, Query, Runtime
from odds.language.secrets import BOTH, HISTORY, TABLE
from odds.language.values import Value

_CLOSE = Fraction(1, 10**9)


class HiddenGame:
    """`value` is the aim's figure, or None where that mean has none. It is exact only if both best responses agree."""

    name = "a plan"

    def __init__(self, runtime: Runtime, aim: Query) -> None:
        self.world, self.process, self._look = World(runtime, aim.run, aim), aim.run.process, aim.look
        self._recall = Recall()
        self.is_contest = self.world.is_contest
        self._strategy = Strategy()
        self._responses: list[Response] = []
        self._states: dict[int, set[int]] = {}
        """The world states in each information set of the strategy."""
        self.value = self._contest() if self.is_contest else self._alone()
        self.size = len(self._strategy)

    def _alone(self) -> Figure | None:
        try:
            response = Response(self.world, self._recall, self._look, 0, None)
        except best_play.Unbounded:
            message = "no plan is best: going round once more always does better"
            raise EndlessMean(message, self._look.place) from None
        self._responses.append(response)
        for history, number in response.information_sets().items():
            self._strategy[history] = {response.plan.get(number, 0): ONE}
            self._states[history] = {state for state, _ in response.beliefs[number]}
        return None if response.value is None else from_field(response.value)

    def _contest(self) -> Figure:
        world, look = self.world, self._look
        equilibria = Equilibria(world, self._recall, look.aim)
        best: dict[int, tuple[fmpq, Strategy, Response]] = {}
        """For each player: what a strategy secures for them, that strategy, and the best response to it."""
        for strategies in equilibria.candidates():
            for player, strategy in enumerate(strategies):
                with suppress(best_play.Stalling):
                    reply = Response(world, self._recall, look, 1 - player, strategy)
                    if reply.value is not None:
                        secured = reply.value * (-look.aim if player else look.aim)
                        if player not in best or secured > best[player][0]:
                            best[player] = secured, strategy, reply
            if len(best) == 2 and -from_field(best[0][0] + best[1][0]) < _CLOSE:
                break
        if len(best) < 2:
            raise stalling(look)
        sets = (
            found for game in equilibria.subgames.values() for sets in game.sets for found in sets.items()
        )
        played = best[0][1] | best[1][1]
        self._states = {history: found.states for history, found in sets if history in played}
        self._strategy = {history: played[history] for history in self._states}
        self._responses = [best[1][2], best[0][2]]
        return between(*sorted(from_field(cast(fmpq, reply.value)) for reply in self._responses))

    def choice(self, place: object, situation: Frame) -> Value:
        """For the operator `planned`: both histories after a record of observations; and, if a player is then asked,
        each option that they play, with its chance given that no earlier one is taken."""
        before, entries, *question = situation
        histories = list(cast("tuple[int, int]", before))
        for entry in cast(Entries, entries):
            if entry[1:] in self.world.known:
                histories = [Recall.EMPTY, Recall.EMPTY]
            for player in BOTH if self.is_contest else (0,):
                histories[player] = self._recall.find(histories[player], seen_by((entry,), player))
        if not question:
            return tuple(histories)
        name, player, listed = cast("tuple[str, int, Frame]", tuple(question))
        options = tuple(dict.fromkeys(listed))
        histories[player] = self._recall.find(histories[player], asked(name, player, options))
        mix, left = [], ONE
        for option, chance in self._strategy.get(histories[player], FIRST).items():
            mix.append((options[option], from_field(chance / left)))
            left -= chance
        return tuple(histories), tuple(mix)

    def decisions(self, lost: bool = False) -> Iterator[Decision]:
        if lost:
            return
        numbers = [response.information_sets() for response in self._responses]
        for history, mix in self._strategy.items():
            choice, known, situation = self._situation(history)
            if seen := self._histories[history]:
                situation[HISTORY] = seen
            yield Decision(
                choice.op,
                situation,
                known,
                choice.options,
                max(mix, key=mix.__getitem__),
                partial(
                    self._worths, choice.player, numbers[choice.player].get(history), len(choice.options)
                ),
                shares={option: from_field(chance) for option, chance in mix.items()},
            )

    def _worths(self, player: int, number: int | None, count: int) -> tuple[Figure | None, ...]:
        """Against the other's plan. Where that plan never leads, nothing says what the other holds."""
        worths = [None] * count if number is None else self._responses[player].worths(number)
        return tuple(None if worth is None else from_field(worth) for worth in worths)

    @cached_property
    def _named(self) -> list[str]:
        local = sorted(name for name in definitions(*self.process.step) if name.islower() and name[0] != "#")
        totals = self.process.totals - self.world.totals
        return [name for name in dict.fromkeys((*self.process.state_names, *local)) if name not in totals]

    def _known(self, history: int, player: int) -> dict[str, Value]:
        """The variables that are the same throughout an information set, but for the states hidden from its player."""
        hidden = {
            name for name, players in cast(ir.Secrets, self.process.secrets).hidden if player in players
        }
        first, *others = map(self.world.values, self._states[history])
        return {
            name: value
            for name, value in first.items()
            if name not in hidden and all(other.get(name) == value for other in others)
        }

    def _situation(self, history: int) -> tuple[Choice, dict[str, Value], dict[str, Value]]:
        """The choice, all that its player knows there, and the part of that which has a name in the rules."""
        choice = self.world.choices[min(self._states[history])]
        known = self._known(history, choice.player)
        return choice, known, {name: known[name] for name in self._named if name in known}

    @cached_property
    def _histories(self) -> dict[int, str]:
        """What has been seen, in as few words as keep the situations apart.

        A lone player's own choices are told only if need be, and after that the earlier states.
        """
        own = {choice.op.binder.name for choice in self.world.choices.values() if not self.is_contest}
        plain = [(choice.asked, *named.items()) for choice, _, named in map(self._situation, self._strategy)]
        for untold, with_states in ((own, False), (set(), False), (set(), True)):
            told = {history: self._told(history, untold, with_states) for history in self._strategy}
            if len(set(zip(plain, told.values(), strict=True))) == len(told):
                break
        return told

    def _told(self, history: int, untold: set[str], with_states: bool) -> str:
        say, told = self.world.runtime.model.say, []
        for name, value in self._recall.observations(history):
            if name[0] != "#" and name not in untold:
                told.append(f"{name.replace('_', ' ')} {say(value)}")
            elif with_states and value and name.startswith((STEP, TABLE)):
                told.append(f"({', '.join(map(say, cast(Frame, value)))})")
        return ", ".join(told)
