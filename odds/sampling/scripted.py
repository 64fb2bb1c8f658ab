"""One playing whose rolls are given, as in a worked example."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import cast

from odds.core import ir
from odds.core.faults import Fault, at
from odds.core.operators import Function, Items, descending
from odds.dice import exploding, totals
from odds.dice.pmf import Pmf, lost
from odds.dice.rolls import Roll, check, kept_dice
from odds.dice.unbounded import Open, tail_of, unseal
from odds.errors import Place
from odds.exact import sources
from odds.exact.engine import Engine
from odds.exact.runtime import Query
from odds.language.values import Rational, Value
from odds.sampling.interpreter import Env, Evaluate, Execute, Interpreter, Rejected


class Scripted(Interpreter):
    """A roll that is missing or impossible is an `example-mismatch`."""

    def __init__(self, engine: Engine, rolls: Iterable[Value]) -> None:
        super().__init__(engine)
        self.rolls = deque(rolls)
        """Those that are not yet used."""
        self.steps: list[tuple[str, Value, Place]] = []

    def play(self, routine: ir.Routine) -> Value:
        try:
            return self.function(routine)()
        except Rejected as rejected:
            message = f"with these rolls `{rejected.place.text}` does not hold"
            raise Fault("example-mismatch", rejected.place, message) from None

    def setting(self, name: str, value: Evaluate, place: Place) -> Execute:
        def noted(env: Env) -> Value:
            self.steps.append((name, found := value(env), place))
            return found

        return super().setting(name, value if name[0] == "#" else noted, place)

    def _function(self, routine: ir.Routine) -> Function:
        if routine.is_dice:
            return partial(self._one_roll, routine)
        call = super()._function(routine)

        def noted(*arguments: Value) -> Value:
            self.steps.append((routine.name, found := call(*arguments), routine.place))
            return found

        def charged(*arguments: Value) -> Value:
            self.engine.meter.spend(4 + 4 * len(routine.body))
            return (noted if routine.declared else call)(*arguments)

        return charged

    def _one_roll(self, routine: ir.Routine, *arguments: Value) -> Value:
        """Dice that are kept more than once: their total, or for a pool the dice that are left."""
        pmf = self.engine.roller(routine)(*arguments)
        is_pool = any(type(unseal(key)) is tuple for key in pmf.weights)

        def possible(roll: Value) -> bool:
            if (type(roll) is tuple) != is_pool:
                return False
            if type(roll) is not tuple:
                return lost(pmf) > 0 or _is_among(roll, pmf)
            # What lies past the listed part of an exploding die cannot be ruled out.
            return lost(pmf) > 0 or bool(pmf.parts[1]) or descending(roll) in pmf.weights

        roll = self._next(routine.place, possible)
        return descending(roll) if type(roll) is tuple else roll

    def thrower(self, source: ir.Dice, roll: Roll, pool: bool) -> Callable[[], Value]:
        return partial(self.pool if pool else self.total, source, roll)

    def _next(self, place: Place, possible: Callable[[Value], bool]) -> Value:
        if not self.rolls:
            message = f"the example lists too few rolls: `{place.text}` is still to come"
            raise Fault("example-mismatch", place, message)
        if not possible(roll := self.rolls.popleft()):
            raise Fault(
                "example-mismatch", place, f"`{place.text}` cannot roll {self.engine.model.say(roll)}"
            )
        return roll

    def total(self, source: ir.Dice, roll: Roll) -> Value:
        with at(source.place):
            pmf = totals.total(roll, self.engine.meter)
        if roll.count == 1 and self._take_apart(1):
            self.rolls[0] = cast(Items, self.rolls[0])[0]
        return self._next(source.place, lambda value: _is_among(value, pmf))

    def _take_apart(self, count: int) -> bool:
        """One list may hold all the dice of a mixed pool, in the order written. Says whether a list comes next."""
        if not (self.rolls and type(dice := self.rolls[0]) is tuple and dice):
            return False
        if len(dice) > count > 0:
            self.rolls.popleft()
            self.rolls.extendleft((dice[count:], dice[:count]))
        return True

    def pool(self, source: ir.Dice, roll: Roll) -> Items:
        with at(source.place):
            check(roll, self.engine.meter)
            if roll.adds_dice:
                cases = [groups for _, _, groups in exploding.separate(roll, self.engine.meter, 2)]
            else:
                die = totals.total(replace(roll, count=1, keep=None), self.engine.meter)

        if not roll.adds_dice and not roll.keep and not self._take_apart(roll.count):
            if roll.count == 1 and self.rolls and type(self.rolls[0]) is int:
                self.rolls[0] = (self.rolls[0],)

        def possible(dice: Value) -> bool:
            if not isinstance(dice, tuple):
                return False
            if roll.adds_dice:
                return any(_fits(dice, groups) for groups in cases)
            return len(dice) == kept_dice(roll)[0] and all(_is_among(face, die) for face in dice)

        return cast(Items, self._next(source.place, possible))

    def happens(self, source: ir.Happens, chance: Rational) -> Value:
        pmf = sources.happening(source, self.engine)(chance)
        return self._next(source.place, lambda value: type(value) is bool and value in pmf.weights)

    def hand(self, source: ir.Hands, deck: Items, size: int) -> Items:
        def cards(value: Value) -> Items:
            return value if type(value) is tuple else (value,)

        return cards(
            self._next(
                source.place, lambda v: len(cards(v)) == size and not Counter(cards(v)) - Counter(deck)
            )
        )

    def look(self, query: Query) -> Value:
        """A look takes in every roll of its process, so it must have one value."""
        (first, *others), place = self.engine.look(query).weights, query.look.place
        if others:
            raise Fault(
                "example-mismatch", place, f"`{place.text}` has no one value: ask for its chance or mean"
            )
        return first


def _fits(dice: Items, groups: exploding.Groups) -> bool:
    """Hall's condition: no kinds of dice have more that only they could show than there are of them."""
    return len(dice) == sum(count for _, count in groups) and all(
        sum(not any(value in die.weights for die, _ in others) for value in dice)
        <= len(dice) - sum(count for _, count in others)
        for size in range(len(groups) + 1)
        for others in combinations(groups, size)
    )


def _is_among(value: Value, pmf: Pmf[Value]) -> bool:
    lows = (tail_of(cast(Open, unseal(key))).low for key in pmf.parts[1])
    return type(value) is int and (value in pmf.weights or any(low is None or low <= value for low in lows))
