"""Exploding dice: exact chances as far as they are listed, and one tail for all the rest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from math import comb, gcd, lcm, lgamma, log, prod

from odds.dice.costs import bits_of, make_room, products
from odds.dice.keeping import kept_sum
from odds.dice.pmf import Pmf, mix
from odds.dice.rolls import Roll, mapped, one_die, parted
from odds.dice.sums import Weights, multiply, power
from odds.dice.unbounded import Tail, seal
from odds.errors import RulebookError
from odds.language.values import Value
from odds.limits import Meter

Groups = list[tuple[Pmf[int], int]]
"""Kinds of dice, and how many there are of each."""
_Totals = defaultdict[int, Fraction]
GEOMETRIC = 0
"""The depth at which explosions are not listed at all, but kept as geometric unknowns."""
_FEW_DICE = 12
_LOG_REST = log(1e-6)
"""How unlikely the unlisted rest is at depth 1. Floats only choose where the listing stops."""


@dataclass(frozen=True, slots=True)
class Exploding:
    """A die that scores one of `steps` (above 0) and rolls on, or else ends on one of `last`."""

    last: Weights
    steps: Weights
    first: tuple[Weights, Weights] | None = None
    """The same two for the first roll, if it is scored differently."""

    @property
    def again(self) -> int:
        return sum(self.steps.values())

    @property
    def sides(self) -> int:
        return self.again + sum(self.last.values())

    @property
    def lowest(self) -> int:
        return min(*self.first[0], min(self.first[1]) + min(self.last)) if self.first else min(self.last)

    @property
    def highest(self) -> int:
        """The most that the die comes to without a step."""
        return max(*self.first[0], max(self.first[1]) + max(self.last)) if self.first else max(self.last)

    @property
    def mean(self) -> Fraction:
        later = Fraction(_scores(self.last) + _scores(self.steps), self.sides - self.again)
        if not self.first:
            return later
        stands, explodes = (sum(part.values()) for part in self.first)
        return (sum(map(_scores, self.first)) + explodes * later) / (stands + explodes)


def _scores(weights: Weights) -> int:
    return sum(score * weight for score, weight in weights.items())


def exploded_sum(die: Exploding, count: int, depth: int, meter: Meter) -> Pmf[Value]:
    """The total of `count` exploding dice."""
    if depth == GEOMETRIC and count <= _FEW_DICE and len(die.steps) == 1 and not die.first:
        (step,) = die.steps
        explosions = sum(Tail.geometric(Fraction(die.again, die.sides)).drawn() * step for _ in range(count))
        last = Pmf(power(die.last, count, meter), (die.sides - die.again) ** count)
        meter.spend(20 * count * len(last.weights))
        return last.map(lambda faces: seal(explosions + faces))
    ceiling = _ceiling(die, count, _likely_explosions(die, count, meter), depth)
    listed = _listed(die, count, ceiling, meter)
    return _with_tail(listed.weights, listed.total, ceiling, count * die.mean)


def exploded_keep(
    die: Exploding, count: int, kept: int, highest: bool, depth: int, meter: Meter
) -> Pmf[Value]:
    """The total of the highest or lowest `kept` of `count` dice, each with its extra rolls added to it."""
    first = 1 if highest else count - kept + 1
    explosions = min(_likely_explosions(die, count, meter), kept * _likely_run(die, count, first))
    ceiling = _ceiling(die, kept, explosions, depth)
    # A kept die above this puts the total past the ceiling, so its exact value does not matter.
    pmf = capped(die, ceiling - (kept - 1) * die.lowest, meter)
    sums = kept_sum(sorted(pmf.weights.items(), reverse=highest), count, kept, meter, ceiling)
    mean = _kept_mean(die, pmf, count, range(first, first + kept), meter)
    return _with_tail(sums, pmf.total**count, ceiling, mean)


def capped(die: Exploding, ceiling: int, meter: Meter) -> Pmf[int]:
    """One die, with every total above `ceiling` counted as `ceiling + 1`."""
    listed = _listed(die, 1, ceiling, meter)
    rest = listed.total - sum(listed.weights.values())
    return Pmf({**listed.weights, ceiling + 1: rest}, listed.total).reduced()


def _ceiling(die: Exploding, count: int, explosions: int, depth: int) -> int:
    low = count * die.lowest
    return low + max(1, depth) * (count * die.highest + explosions * max(die.steps) - low + 1) - 1


def _likely_explosions(die: Exploding, count: int, meter: Meter) -> int:
    """A number of explosions that all the dice together hardly ever exceed."""
    chance, log_chance = die.again / die.sides, log(die.again) - log(die.sides)
    log_none = count * (log(die.sides - die.again) - log(die.sides))
    most = max(1, count * die.again // (die.sides - die.again))
    while True:
        meter.spend(4)
        exactly = lgamma(count + most + 1) - lgamma(count) - lgamma(most + 2) + (most + 1) * log_chance
        # Past the mean each further count is less likely than the last by at least this factor.
        fall = chance * (count + most + 1) / (most + 2)
        if fall < 1 and log_none + exactly - log(1 - fall) < _LOG_REST:
            return most
        most += 1 + most // 64


def _likely_run(die: Exploding, count: int, rank: int) -> int:
    """A number of explosions that the die in place `rank` from the top hardly ever exceeds."""
    return max(1, int((_LOG_REST - log(comb(count, rank))) / (rank * (log(die.again) - log(die.sides)))))


def _listed(die: Exploding, count: int, ceiling: int, meter: Meter) -> Pmf[int]:
    """The exact chance of every total up to `ceiling`.

    The faces that the dice end on are independent of how often they exploded first.
    """
    if die.first:
        stands, explodes = die.first
        later = _listed(
            replace(die, first=None),
            1,
            max(ceiling - (count - 1) * die.lowest - min(explodes), die.highest),
            meter,
        )
        parts = [(1, Pmf(stands, 1)), (1, Pmf(multiply(explodes, later.weights, meter), later.total))]
        pmf = mix(parts, sum(stands.values()) + sum(explodes.values()))
        sums, total = power(dict(sorted(pmf.weights.items())), count, meter), pmf.total**count
    else:
        reach = max(0, ceiling - count * die.lowest)
        extras = _extras(die, count, reach, meter)
        sums = multiply(power(die.last, count, meter), extras, meter)
        total = die.sides**count * extras[0]
    return Pmf({value: w for value, w in sums.items() if value <= ceiling}, total)


def _extras(die: Exploding, count: int, reach: int, meter: Meter) -> Weights:
    """The series of `(1 - steps / sides) ** -count` as far as `reach`, scaled to whole numbers."""
    stride, most, sides = gcd(*die.steps), reach // min(die.steps), die.sides
    make_room(reach // stride + 1, int(bits_of(sides, 1000) * (count + most) // 1000) + 1, meter)
    meter.spend(reach // stride * (len(die.steps) - 1) * (1 + bits_of(sides, most) // 2000))
    extras = {0: sides**most}
    for n in range(stride, reach + 1, stride):
        terms = (w * (n + (count - 1) * step) * extras.get(n - step, 0) for step, w in die.steps.items())
        if ways := sum(terms) // (sides * n):
            extras[n] = ways
    return extras


def _with_tail(listed: Weights, total: int, ceiling: int, mean: Fraction | None) -> Pmf[Value]:
    rest = total - sum(listed.values())
    if mean is not None:
        mean = (mean * total - sum(value * weight for value, weight in listed.items())) / rest
    return Pmf(dict[Value, int]([*listed.items(), (Tail(ceiling + 1, None, mean), rest)]), total)


def _kept_mean(die: Exploding, pmf: Pmf[int], count: int, ranks: range, meter: Meter) -> Fraction | None:
    """The exact mean of the dice in places `ranks` from the top, or None when that is out of reach.

    It adds up, over every value v, how many kept dice reach v on average: a polynomial in the chance
    that one die does. From `start` on, that chance shrinks by the same factor with every `step`, so each
    power of it adds up as a geometric series.
    """
    step, *others = die.steps
    if others:
        return None
    end = die.highest
    start = end - step
    base = min(start, die.lowest)
    bits = bits_of(die.sides, count * count // 3) + bits_of(pmf.total, count)
    cost = count * (products(4, bits, bits // 8) + len(ranks) + products(len(pmf.weights), bits // count))
    if bits * 3 // 10 > meter.limits.digits or cost > meter.left // 2:
        return None
    meter.spend(cost)
    once, repeating = _stretches(pmf, base, start), _stretches(pmf, start, end)
    mean = Fraction(len(ranks) * base)
    for degree in range(ranks[0], count + 1):
        factor = comb(count, degree) * (_alternating(degree, ranks[-1]) - _alternating(degree, ranks[0] - 1))
        series = Fraction(die.sides**degree, die.sides**degree - die.again**degree)
        mean += factor * (_power_sum(once, degree) + series * _power_sum(repeating, degree))
    return mean


def _alternating(degree: int, ranks: int) -> int:
    """The sum of `(-1) ** (degree - r) * comb(degree - 1, r - 1)` for `r` in `1..ranks`."""
    if ranks == 0 or degree == 1:
        return min(ranks, 1)
    return (-1 if (degree - ranks) % 2 else 1) * comb(degree - 2, ranks - 1)


def _stretches(pmf: Pmf[int], after: int, through: int) -> Pmf[int]:
    """For each chance of reaching a value, as a weight, how many values in `after+1..through` have it."""
    lengths, reaching = {}, pmf.total
    for value, weight in pmf.weights.items():
        if (upto := min(value, through)) > after:
            lengths[reaching], after = upto - after, upto
        reaching -= weight
    return Pmf(lengths, pmf.total)


def _power_sum(stretches: Pmf[int], degree: int) -> Fraction:
    summed = sum(length * weight**degree for weight, length in stretches.weights.items())
    return Fraction(summed, stretches.total**degree)


# Extra rolls that are dice of their own, so that the number of dice is rolled too


def separate(roll: Roll, meter: Meter, depth: int) -> list[tuple[int, int, Groups]]:
    """What the dice may be, with a weight and their total. If there is no end to it, the least likely are left out."""
    if roll.keep:
        help = "pick from the pool afterwards, as in `highest(3, pool(4d6x))`"
        raise RulebookError("a pool cannot keep or drop among dice that add dice", help=help)
    cases = list(_cases(roll, meter, max(1, depth)))
    total = lcm(*(chance.denominator for chance, _ in cases))
    return [(int(chance * total), total, groups) for chance, groups in cases]


def _cases(roll: Roll, meter: Meter, depth: int) -> Iterator[tuple[Fraction, Groups]]:
    last, again = parted(roll)
    stands, explodes = sum(last.values()), sum(again.values())

    def dice(weights: Weights, count: int, penalty: int = 0) -> Groups:
        faces = mapped(weights, lambda face: roll.shown(face - penalty))
        return [(Pmf(faces, sum(weights.values())), count)] if count else []

    def explosions(count: int) -> Iterator[tuple[Fraction, int]]:
        if not (count and again):
            yield Fraction(1), 0
            return
        found = exploded_sum(Exploding({0: stands}, {1: explodes}), count, depth, meter)
        yield from ((Fraction(w, found.total), n) for n, w in found.weights.items() if type(n) is int)

    if not (roll.single or roll.penalty):
        for chance, extra in explosions(roll.count):
            yield chance, dice(last, roll.count) + dice(again, extra)
        return
    meter.spend(roll.count**2)
    for chance, exploded in _binomial(roll.count, Fraction(explodes, stands + explodes)):
        firsts = dice(last, roll.count - exploded) + dice(again, exploded)
        if roll.single:
            yield chance, firsts + dice(one_die(roll).weights, exploded, roll.penalty)
            continue
        for further, extra in explosions(exploded):
            yield (
                chance * further,
                firsts + dice(last, exploded, roll.penalty) + dice(again, extra, roll.penalty),
            )


def _binomial(count: int, chance: Fraction) -> list[tuple[Fraction, int]]:
    every = ((comb(count, n) * chance**n * (1 - chance) ** (count - n), n) for n in range(count + 1))
    return [case for case in every if case[0]]


def kept_of_separate(roll: Roll, meter: Meter) -> Pmf[Value]:
    """The result of keeping or dropping among all the dice, the extra ones included."""
    assert roll.keep
    how, number = roll.keep
    totals: _Totals = defaultdict(Fraction)
    if roll.single:
        for chance, groups in _cases(roll, meter, 1):
            kept = number if how[0] == "k" else max(0, sum(count for _, count in groups) - number)
            _deal(roll, groups, {}, kept, chance, totals, meter)
    elif how[0] == "d" or roll.penalty:
        help = "pick from the pool afterwards, as in `sum(highest(3, pool(4d6x)))`, or write `!!` or `xo`"
        what = (
            "keep or drop among penetrating dice" if roll.penalty else "drop from an endless number of dice"
        )
        raise RulebookError(f"a modifier cannot {what}", help=help)
    else:
        last, again = (mapped(part, roll.shown) for part in parted(roll))
        _deal(roll, [(Pmf(last, sum(last.values())), roll.count)], again, number, Fraction(1), totals, meter)
    whole = lcm(*(chance.denominator for chance in totals.values()))
    return Pmf({value: int(chance * whole) for value, chance in sorted(totals.items()) if chance}, whole)


def _deal(
    roll: Roll, groups: Groups, again: Weights, kept: int, chance: Fraction, totals: _Totals, meter: Meter
) -> None:
    """Settles how many dice show each face, best face first, until enough are kept.

    The faces of `again` show any number of times before the one group's dice have all stood.
    """
    assert roll.keep
    faces = sorted({*again, *(face for die, _ in groups for face in die.weights)})
    unseen, passed = [die.total for die, _ in groups], groups[0][0].total if again else 0
    states = {(tuple(count for _, count in groups), 0, 0): chance}
    for face in faces[::-1] if roll.keep[0] in ("kh", "dl") else faces:
        shares = [
            Fraction(die.weights.get(face, 0), left or 1)
            for (die, _), left in zip(groups, unseen, strict=True)
        ]
        unseen = [left - die.weights.get(face, 0) for (die, _), left in zip(groups, unseen, strict=True)]
        passed += again.get(face, 0)
        odds, worth = Fraction(again.get(face, 0), passed or 1), roll.worth(face)
        after: defaultdict[tuple[tuple[int, ...], int, int], Fraction] = defaultdict(Fraction)
        for (left, taken, score), reached in states.items():
            # The extra dice that have shown a better face lengthen the wait too.
            thrown, room, going = taken + sum(left), kept - taken, Fraction(0)
            extras = (
                [(comb(thrown + n - 1, n) * odds**n * (1 - odds) ** thrown, n) for n in range(room)]
                if odds and thrown
                else [(Fraction(1), 0)]
            )
            for way in product(*map(_binomial, left, shares), extras):
                meter.spend(30)
                if (more := sum(n for _, n in way)) < room:
                    going += (share := prod((part for part, _ in way), start=reached))
                    rest = tuple(some - n for some, (_, n) in zip(left, way, strict=False))
                    after[rest, taken + more, score + more * worth] += share
            totals[score + room * worth] += reached - going
        states = after
    for (_, _, score), reached in states.items():
        totals[score] += reached
