"""The total of a roll, or its number of successes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import cast

from odds.dice.exploding import Exploding, capped, exploded_keep, exploded_sum, kept_of_separate
from odds.dice.keeping import kept_sum
from odds.dice.pmf import Pmf, certain, mix
from odds.dice.rolls import Roll, check, kept_dice, mapped, one_die, parted
from odds.dice.sums import Weights, multiply, power
from odds.errors import RulebookError
from odds.language.values import Value
from odds.limits import Meter

Score = Callable[[int], int]


def total(roll: Roll, meter: Meter, depth: int = 1) -> Pmf[Value]:
    """The result of a roll, in rising order.

    An exploding roll ends in a `Tail` that holds about one chance in a million; doubling `depth` lists
    twice as far.
    """
    check(roll, meter)
    plain = replace(roll, explode=None, keep=None) == Roll(roll.count, roll.faces)
    if isinstance(roll.faces, int) and plain:
        # Known without building the die, which for a million sides is slow in itself.
        meter.limits.enforce("outcomes", kept_dice(roll)[0] * (roll.faces - 1) + 1, "this roll has")
    last, again = parted(roll) if roll.explode else ({}, {})
    if not again:  # rerolls may have ruled it out
        return _finished(roll, one_die(roll), meter)
    if roll.adds_dice and roll.keep:
        return kept_of_separate(roll, meter)
    if kept_dice(roll)[0] == 0:
        return certain(0)
    return (_added if roll.adds_dice else _compounded)(roll, last, again, depth, meter)


def _finished(roll: Roll, die: Pmf[int], meter: Meter) -> Pmf[Value]:
    """The result of dice that come to `die` before any floor or cap."""
    if roll.floor is not None or roll.cap is not None:
        die = _rescored(die, roll.shown)
    return _scored(roll, die, roll.worth if roll.successes else None, meter)


def _scored(roll: Roll, die: Pmf[int], score: Score | None, meter: Meter) -> Pmf[Value]:
    """The sum of the kept dice of `roll`, each thrown as `die`; or the sum of their scores."""
    kept, highest = kept_dice(roll)
    if kept == 0:
        return certain(0)
    if kept == roll.count:
        die = _rescored(die, score)
        return cast("Pmf[Value]", Pmf(power(die.weights, kept, meter), die.total**kept))
    faces = reversed(die.weights.items()) if highest else die.weights.items()
    ranking = [(score(face), weight) for face, weight in faces] if score else list(faces)
    return cast("Pmf[Value]", Pmf(kept_sum(ranking, roll.count, kept, meter), die.total**roll.count))


def _rescored(die: Pmf[int], score: Score | None) -> Pmf[int]:
    return Pmf(mapped(die.weights, score), die.total).reduced() if score else die


def _added(roll: Roll, last: Weights, again: Weights, depth: int, meter: Meter) -> Pmf[Value]:
    """Each extra roll is a die of its own, and is scored as one."""

    def first(face: int) -> int:
        return roll.worth(roll.shown(face))

    if roll.successes is None and roll.floor is None and roll.cap is None:
        die = _summed(roll, last, again, meter)
    else:
        later = (mapped(part, lambda face: first(face - roll.penalty)) for part in (last, again))
        opening = mapped(last, first), mapped(again, first)
        die = _chained(opening, next(later), next(later), roll.single, meter)
    if isinstance(die, Pmf):
        return _scored(roll, die, None, meter)
    return exploded_sum(die, roll.count, depth, meter)


def _compounded(roll: Roll, last: Weights, again: Weights, depth: int, meter: Meter) -> Pmf[Value]:
    die = _summed(roll, last, again, meter)
    if isinstance(die, Pmf):
        return _finished(roll, die, meter)
    if roll.cap is not None or roll.successes:
        # All totals above the cap, or above every target number, count alike.
        targets = [number for _, number in (*roll.failures, roll.successes or ("", 0))]
        return _finished(roll, capped(die, max(targets) if roll.cap is None else roll.cap, meter), meter)
    if roll.floor is not None and roll.floor > min(die.last):
        if roll.floor > min(die.steps) + min(die.last):
            raise RulebookError(
                "a floor above what a die can come to after exploding cannot be worked out",
                help="lower the floor, or write it for one die as `max(d6!!, 9)`",
            )
        die = replace(die, first=(mapped(die.last, roll.shown), die.steps))
    kept, highest = kept_dice(roll)
    if kept == roll.count:
        return exploded_sum(die, kept, depth, meter)
    return exploded_keep(die, roll.count, kept, highest, depth, meter)


def _summed(roll: Roll, last: Weights, again: Weights, meter: Meter) -> Pmf[int] | Exploding:
    """One die with its extra rolls added. The roll that explodes pays the penalty for the next."""
    steps = mapped(again, lambda face: face - roll.penalty)
    return _chained((last, steps), last, again if roll.single else steps, roll.single, meter)


def _chained(
    first: tuple[Weights, Weights], last: Weights, steps: Weights, single: bool, meter: Meter
) -> Pmf[int] | Exploding:
    """From the scores of the rolls that stand and that explode: of the `first` roll, and of those after it."""
    sides = sum(last.values()) + sum(steps.values())
    if single:
        rest = Pmf(dict(Counter(last) + Counter(steps)), sides)
    else:
        alike = first == (last, steps)
        if min(steps) < 0:
            raise RulebookError(
                "a face that counts less than 0 cannot explode: the result would have no lowest value",
                help="explode a die with positive faces and subtract it, as in `-d6!`, or explode once with `xo`",
            )
        # An explosion that adds nothing is only a reroll.
        if steps := {step: weight for step, weight in steps.items() if step}:
            return Exploding(last, steps, None if alike else first)
        rest = Pmf(last, sum(last.values()))
    exploded = Pmf(
        dict(sorted(multiply(first[1], dict(sorted(rest.weights.items())), meter).items())), rest.total
    )
    return _rescored(mix([(1, Pmf(first[0], 1)), (1, exploded)], sides), int)
