"""Dice as variables that range over exactly what the dice can show."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, product
from math import prod
from typing import Any

import z3

from odds.errors import RulebookError
from odds.exact import dice, rolls
from odds.exact.faults import Unworkable
from odds.exact.rolling import roll_of
from odds.exact.spread import Spread
from odds.exact.tail import Tail
from odds.language import syntax as s
from verify.symbolic.arithmetic import Arithmetic
from verify.symbolic.paths import Die, Mark
from verify.symbolic.terms import (
    Listed,
    Truth,
    Unsupported,
    as_real,
    both,
    either,
    implies,
    is_known,
    is_term,
    negated,
)

_MOST_WAYS = 120
_LARGEST_POOL = 24


class _Scattered(Exception):
    """The results of one die have holes between them."""


class Rolls(Arithmetic):
    def rolled(self, node: s.Dice, values: list[Any]) -> Any:
        if all(map(is_known, values)):
            return self._known_dice(node, values)
        count, faces = values[:2]
        if isinstance(faces, Listed):
            raise Unsupported("dice whose faces vary")
        if not (node.pool or node.explode or node.modifiers or isinstance(faces, tuple)):
            return self._plain_dice(node, count, faces)
        if is_term(count) and not (node.pool or node.explode):
            with suppress(_Scattered):
                return self._some_dice(node, values)
        try:
            cases = self._ways(values)
        except Unsupported:
            if node.pool or not is_term(count):
                raise
            return self._some_dice(node, values, roughly=True)
        results = []
        for condition, known in cases:
            with self.under(condition):
                results.append((condition, self._known_dice(node, known)))
        return self.terms.first_of(results) if results else () if node.pool else 0

    def _ways(self, values: list[Any]) -> list[tuple[Truth, list[Any]]]:
        """Each way that some values can be filled in here, with its condition."""
        varying = [index for index, value in enumerate(values) if is_term(value)]
        return [
            (condition, list((dict(enumerate(values)) | dict(zip(varying, known, strict=True))).values()))
            for condition, known in self.cases_of([values[index] for index in varying])
        ]

    def _some_dice(self, node: s.Dice, values: list[Any], roughly: bool = False) -> Any:
        """Any number of dice. Where one die's results run without a break, so do those of several."""
        count, ends, valid = self.apply(node, "floor", values[0]), [], []
        for condition, known in self._ways([1, *values[1:]]):
            with suppress(Unworkable, RulebookError):
                roll = roll_of(node, *known)
                rolls.check(roll, self.engine.meter)
                low, *others = results = list(dice.total(replace(roll, keep=None), self.engine.meter).weights)
                if not roughly and others != list(range(low + 1, low + len(results))):
                    raise _Scattered
                kept = self._kept(count, roll)
                high = results[-1]
                ends.append((condition, kept * low, None if type(high) is Tail else kept * high))
                valid.append(condition)
        sound = both(self.terms.equal(count, values[0]), count >= 0, either(*valid))
        self.fault("out-of-range", node, negated(sound))
        if not ends:
            return 0
        total = self.anything_like(0) if roughly else self.terms.fresh("int")
        bounds = (both(case, low <= total, high is None or total <= high) for case, low, high in ends)
        within = implies(sound, either(*bounds))
        if roughly:
            self.prover.assume(within)
            return total
        low, high = (self.terms.first_of([(end[0], end[side]) for end in ends]) for side in (1, 2))
        return self.roll(Die(total, within, within, (low, high)))

    def _kept(self, count: Any, roll: rolls.Roll) -> Any:
        if roll.keep is None:
            return count
        how, number = roll.keep
        picked = self.terms.pick(count < number, count, number)
        return picked if how in ("kh", "kl") else count - picked

    def _plain_dice(self, node: s.Dice, count: Any, sides: Any) -> Any:
        whole = [self.apply(node, "floor", number) for number in (count, sides)]
        exact = [
            True if a is b else self.terms.equal(a, b) for a, b in zip(whole, (count, sides), strict=True)
        ]
        count, sides = whole
        valid = both(*exact, count >= 0, sides >= 1)
        self.fault("out-of-range", node, negated(valid))
        total = self.terms.fresh("int")
        within = implies(valid, both(count <= total, total <= count * sides))
        return self.roll(Die(total, within, within, (count, count * sides)))

    def _known_dice(self, node: s.Dice, values: list[Any]) -> Any:
        meter = self.engine.meter
        try:
            roll = roll_of(node, *values)
            if not node.pool:
                return self._one_of(dice.total(roll, meter))
            if roll.explode:
                raise Unworkable
            rolls.check(roll, meter)
            die, kept = dice.total(replace(roll, count=1, keep=None), meter), rolls.kept_dice(roll)[0]
        except (Unworkable, RulebookError):
            self.fault("out-of-range", node, True)
            return () if node.pool else 0
        if kept > _LARGEST_POOL:
            raise Unsupported("a large pool")
        # Any falling run of faces can be the kept dice. Their chances are not those of separate dice.
        pool: list[Any] = []
        for _ in range(kept):
            face, faces = self.terms.fresh("int"), list(die.weights)
            allowed = both(
                self.terms.among(face, faces),
                *(higher >= lower for higher, lower in pairwise([*pool[-1:], face])),
            )
            pool.append(self.roll(Die(face, allowed, allowed, (faces[0], faces[-1]))))
        return Listed((True, face) for face in pool)

    def _one_of(self, spread: Spread) -> Any:
        listed = [value for value in spread.weights if type(value) is not Tail]
        tails = [value.low for value in spread.weights if type(value) is Tail]
        if len(spread.weights) == 1 and listed:
            return listed[0]
        total = self.terms.fresh("int")
        sure = self.terms.among(total, listed)
        allowed = either(sure, *(total >= low for low in tails))
        return self.roll(Die(total, allowed, sure, (listed[0], listed[-1]), None if tails else spread))

    def happens(self, node: s.Node, chance: Any) -> Truth:
        self.fault("out-of-range", node, either(chance < 0, chance > 1))
        if not is_term(chance) and not 0 < chance < 1:
            return chance >= 1
        happened = self.terms.fresh("bool")
        allowed = both(implies(chance <= 0, negated(happened)), implies(chance >= 1, happened))
        spread = (
            None
            if is_term(chance)
            else Spread(
                {False: chance.denominator - chance.numerator, True: chance.numerator}, chance.denominator
            )
        )
        return self.roll(Die(happened, allowed, allowed, (False, True), spread))

    def measured(self, kind: str, since: Mark, value: Any, ok_before: Truth) -> Any:
        """The chance or mean of a value over the rolls made since the mark."""
        rolled = self.dice[since.dice :]
        spreads = [die.spread for die in rolled if die.spread]
        exact = self.approximations == since.approximations
        if (
            exact
            and len(spreads) == len(rolled)
            and prod(len(spread.weights) for spread in spreads) <= _MOST_WAYS
        ):
            del self.dice[since.dice :]
            return self._weighed(kind, [die.variable for die in rolled], spreads, value, ok_before)
        if kind == "mean":
            return self.anything_like(0, real=True)
        never = [self.no_roll(since, both(self.here, truth)) for truth in (value, negated(value))]
        chance = self.anything_like(0, real=True)
        ends = both(implies(chance == 0, never[0]), implies(chance == 1, never[1]))
        self.prover.assume(both(chance >= 0, chance <= 1))
        self.insist(ends)
        return chance

    def _weighed(
        self, kind: str, variables: list[Any], spreads: list[Spread], value: Any, ok_before: Truth
    ) -> Any:
        """Adds up every way that the dice can fall."""
        lift, total = self.terms.lift, prod(spread.total for spread in spreads)
        worth = lift(self.terms.pick(value, 1, 0) if kind == "chance" else value)
        parts, oks = [], []
        for way in product(*(spread.weights.items() for spread in spreads)):
            pairs = [(variable, lift(face)) for variable, (face, _) in zip(variables, way, strict=True)]
            parts.append(z3.substitute(worth, *pairs) * prod(weight for _, weight in way))
            if self.ok is not ok_before:
                oks.append(z3.substitute(lift(self.ok), *pairs))
        self.ok = both(ok_before, *oks)
        return as_real(z3.Sum(parts)) / total
