"""Dice and cards, as variables that range over exactly what they can show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product
from typing import cast

from odds.core import ir
from odds.dice import exploding, totals
from odds.dice.rolls import Roll, roll_of
from odds.dice.unbounded import Open, tail_of, unseal
from odds.errors import Place, RulebookError
from odds.language.values import Value
from verify.symbolic import lists
from verify.symbolic import terms as t
from verify.symbolic.paths import Die, Mark, Paths
from verify.symbolic.terms import Expr, Number, Truth, both, either, implies, negated
from verify.symbolic.values import NOTHING, Summary, Symbolic, as_list, as_number, listing

_MOST_WAYS = 120
_FEW_DICE, _MOST_DICE, _MOST_FACES = 4, 24, 120


def rolled(paths: Paths, dice: ir.Dice, operands: Sequence[Symbolic], pool: bool = False) -> Symbolic:
    count, faces = as_number(operands[0]), operands[1]
    sound = both(t.is_whole(count), count >= 0)
    if isinstance(faces, Expr) and not (pool or dice.explode or dice.modifiers):
        paths.fault("out-of-range", dice.place, negated(both(sound, t.is_whole(faces), faces >= 1)))
        count = t.greater(t.floor(count), 0)
        return _between(paths, count, count * t.greater(t.floor(faces), 1))
    paths.fault("out-of-range", dice.place, negated(sound))
    count = t.greater(t.floor(count), 0)

    def of_one_kind(rest: Symbolic) -> Symbolic:
        assert isinstance(rest, tuple)
        try:
            roll = roll_of(dice.modifiers, dice.explode, (1 if isinstance(count, Expr) else count, *rest))
            if not (pool or isinstance(count, Expr)):
                return _one_of(paths, *_results(paths, roll))
            _results(paths, replace(roll, count=1))  # which refuses a keep that makes no sense
            return (_pool if pool else _sum)(paths, roll, count)
        except RulebookError:
            paths.fault("out-of-range", dice.place, True)
            return NOTHING

    return paths.by_cases(paths.listed(listing((1, operand) for operand in operands[1:])), of_one_kind)


def _results(paths: Paths, roll: Roll) -> tuple[dict[int, int], Number | None]:
    """The weights of the results that can be listed, and where the others start, if there are any."""
    if (roll, "results") not in paths.program.memo:
        listed, unlisted = totals.total(roll, paths.meter).parts
        lows = [tail_of(cast(Open, unseal(key))).low for key in unlisted]
        if None in lows or not listed:
            raise t.Unsupported("a roll with no lowest result")
        paths.program.memo[roll, "results"] = listed, min(cast(list[int], lows), default=None)
    return cast("tuple[dict[int, int], int | None]", paths.program.memo[roll, "results"])


def _one_of(paths: Paths, weights: dict[int, int], beyond: Number | None) -> Number:
    low, high = min(weights), max(weights)
    if beyond is None and low == high:
        return low
    least, most = (low, high) if beyond is None else (min(low, t.bounds(beyond)[0]), math.inf)
    die = paths.die("int", least, most)
    sure = both(die >= low, die <= high) if len(weights) > high - low else t.among(die, weights)
    die.fact = either(sure, beyond is not None and die >= beyond)
    paths.dice.append(Die(die, sure, (low, high), weights if beyond is None else None))
    return die


def _between(paths: Paths, low: Number, high: Number) -> Number:
    die = paths.die("int", t.bounds(low)[0], t.bounds(high)[1])
    die.fact = both(low <= die, die <= high)
    paths.dice.append(Die(die, die.fact, (low, high)))
    return die


def _kept(roll: Roll, count: Number) -> Number:
    if roll.keep is None:
        return count
    picked = t.lesser(count, roll.keep[1])
    return picked if roll.keep[0] in ("kh", "kl") else t.narrowed(count - picked, 0)


def _sum(paths: Paths, roll: Roll, count: Number) -> Number:
    """Any results can be those of the kept dice. Where one die's run without a break, so do those of several."""
    if roll.adds_dice and roll.keep:
        raise t.Unsupported("keeping among an unknown number of dice that add dice")
    kept, (weights, beyond) = _kept(roll, count), _results(paths, replace(roll, count=1, keep=None))
    low, high = min(weights), max(weights)
    if beyond is None and len(weights) > high - low:
        return _between(paths, kept * low, kept * high)
    results: list[Number] = [*sorted(weights), *([] if beyond is None else [beyond])]
    counts = _counts(paths, len(results), kept)
    total = t.add(*map(t.multiply, counts, results))
    if beyond is None:
        return total
    paths.dice.append(Die(further := paths.die("int", 0, math.inf), counts[-1] <= 0, (0, 0)))
    return total + t.pick(counts[-1] >= 1, further, 0)


def _pool(paths: Paths, roll: Roll, count: Number) -> Symbolic:
    size, single_die = _kept(roll, count), replace(roll, count=1, keep=None)
    if roll.adds_dice:
        size = count + t.pick(count >= 1, t.variable("int", 0), 0)
        cases = exploding.separate(replace(roll, count=1), paths.meter, 1)
        faces = {face: 1 for _, _, groups in cases for die, _ in groups for face in die.weights}, None
        return Summary(size, partial(paths.sample, lambda: (True, _one_of(paths, *faces))))
    weights, beyond = _results(paths, single_die)
    countable = beyond is None and len(weights) <= _MOST_FACES
    if not isinstance(size, Expr) and size <= (_FEW_DICE if countable else _MOST_DICE):
        dice = [(1, _one_of(paths, weights, beyond)) for _ in range(int(size))]
        if roll.keep:  # any faces can be the kept ones, but their chances are not those of separate dice
            unweighable(paths)
        return listing(dice)
    if countable:
        return any_of(paths, sorted(weights, reverse=True), size)
    return Summary(size, partial(paths.sample, lambda: (True, _one_of(paths, weights, beyond))))


def any_of(paths: Paths, faces: Sequence[Value], size: Number, sure: bool = True) -> Symbolic:
    """A pool in which any die can show any of the faces."""
    counts = _counts(paths, len(faces), size, sure)
    return listing(zip(counts, faces, strict=True), size)


def _counts(paths: Paths, faces: int, size: Number, sure: bool = True) -> list[Expr]:
    """How many dice show each face."""
    counts = [paths.die("int", 0, t.bounds(size)[1]) for _ in range(faces)]
    fact = implies(size >= 0, t.same(t.add(*counts), size))
    for at, count in enumerate(counts):
        count.fact = fact
        paths.dice.append(Die(count, both(sure, fact), (size * (at == faces - 1), size * (at == 0))))
    return counts


def dealt(paths: Paths, deck: Symbolic, size: Number, place: Place) -> tuple[Symbolic, Symbolic]:
    """A hand, and the rest of the deck."""
    cards = as_list(lists.ranked(as_list(deck)))
    paths.fault("out-of-range", place, negated(both(t.is_whole(size), size >= 0, size <= cards.size)))
    size = t.lesser(t.greater(t.floor(size), 0), cards.size)
    left = t.narrowed(cards.size - size, 0)
    if isinstance(cards, Summary):
        return Summary(size, cards.member), Summary(left, cards.member)
    runs = [(t.greater(n, 0), card) for n, card in cards.runs]
    taken = [(paths.die("int", 0, min(t.bounds(n)[1], t.bounds(size)[1])), n, card) for n, card in runs]
    fills = t.same(t.add(*(k for k, _, _ in taken)), size)
    enough = both(size >= 0, size <= t.add(*(n for n, _ in runs)))
    fact = both(implies(enough, fills), *(k <= n for k, n, _ in taken))
    for count, _, _ in taken:
        count.fact = fact
        paths.dice.append(Die(count, fact, (count, count)))
    rest = listing(((t.narrowed(n - k, 0), card) for k, n, card in taken), left)
    return listing(((k, card) for k, _, card in taken), size), rest


def happens(paths: Paths, chance: Number, place: Place) -> Truth:
    paths.fault("out-of-range", place, either(chance < 0, chance > 1))
    if not isinstance(chance, Expr) and not 0 < chance < 1:
        return chance >= 1
    die = paths.die("bool", -math.inf, math.inf)
    die.fact = both(implies(chance <= 0, negated(die)), implies(chance >= 1, die))
    weights: dict[int, int] | None = None
    if not isinstance(chance, Expr):
        weights = {False: chance.denominator - chance.numerator, True: chance.numerator}
    paths.dice.append(Die(die, die.fact, (chance >= 1, chance > 0), weights))
    return die


def unweighable(paths: Paths) -> None:
    """Says that the ways in which the dice so far can fall no longer give the odds."""
    paths.dice.append(Die(t.variable("bool", exact=True), True, (False, False)))


def measured(paths: Paths, kind: str, value: Number, since: Mark, ok_before: Truth) -> Number:
    """The chance or mean of a value over the rolls made since the mark."""
    dice = paths.dice[since.dice :]
    weights = [die.weights for die in dice if die.weights]
    exact = len(weights) == len(dice) and t.looseness([value, paths.ok]) < since.time
    if exact and math.prod(map(len, weights)) <= _MOST_WAYS:
        del paths.dice[since.dice :]
        variables = [die.variable for die in dice]
        ways = [dict[Expr, Number](zip(variables, faces, strict=True)) for faces in product(*weights)]
        shares = list(map(math.prod, product(*(weight.values() for weight in weights))))
        if paths.ok is not ok_before:
            paths.ok = both(ok_before, *(t.truth(t.substituted(paths.ok, way)) for way in ways))
        worths = zip((t.substituted(value, way) for way in ways), shares, strict=True)
        total = t.add(*(t.pick(t.truth(x), n, 0) if kind == "chance" else x * n for x, n in worths))
        return total * Fraction(1, sum(shares))
    if kind == "mean":
        return t.variable("real", *t.bounds(value))
    never, always = (
        paths.no_roll(since, both(paths.here, test)) for test in (t.truth(value), negated(t.truth(value)))
    )
    chance = t.variable("real", 0, 1)
    paths.insist(both(implies(chance <= 0, never), implies(chance >= 1, always)))
    return chance
