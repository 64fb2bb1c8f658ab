"""Chances, means, waits and distributions of a chain without choices, as proved bounds."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import islice
from math import ldexp
from typing import cast

import numpy as np

from odds.chains.waits import POINTS, QUANTILES, Curve
from odds.core import ir
from odds.dice.bounds import Figure, between, ends
from odds.dice.pmf import Pmf, certain
from odds.dice.unbounded import Tail, seal
from odds.errors import OverBudget
from odds.frontier.chain import Chain, means
from odds.frontier.columns import ROUNDING, Array
from odds.frontier.iteration import Equations, Interval
from odds.frontier.pushing import Flock, Pusher, merged
from odds.language.values import Rational, Value, is_rational, whole

_BITS = 128
_LITTLE = 1e-10
"""A chain that may go on for ever is followed until so little is left."""
_LARGEST_GAIN = 10**6


class Unpackable(Exception):
    """The reward is not a small whole number, so it must be held in the state."""


class Arrival:
    """Whether and when the chain comes to some targets. Each figure is worked out when it is first asked for."""

    name = "a wait"

    def __init__(self, chain: Chain, targets: Array) -> None:
        self.chain, self.targets, graph = chain, targets, chain.graph
        self.hopeful = graph.reaching(targets)
        self.hopeless = chain.alive & ~self.hopeful
        self._at_risk = (
            graph.reaching(self.hopeless, allowed=graph.by_row(~targets))
            if self.hopeless.any()
            else self.hopeless
        )
        self.is_sure = not self._at_risk.take(chain.start.states).any()

    @cached_property
    def chance(self) -> Figure:
        chain = self.chain
        if self.is_sure or not self.hopeful.take(chain.start.states).any():
            return Fraction(self.is_sure)
        sure = self.hopeful & ~self._at_risk
        finals = chain.weighed(Interval(sure.astype(float), sure.astype(float)))
        finals = Interval(np.maximum(finals.low, 0), finals.high)
        values = Equations(chain.graph, chain.start, sure | ~self.hopeful, finals, True).solved()
        low, high = ends(chain.start.mean(values) / chain.likelihood)
        return between(low, min(high, 1))

    @cached_property
    def mean(self) -> Figure | None:
        """Of the number of steps."""
        if not self.is_sure:
            return None
        steps = self.chain.between.astype(float)
        return self._mean(
            None, Interval(*map(self.chain.graph.by_row, self.chain.weighed(Interval(steps, steps))))
        )

    def mean_of_subject(self) -> Figure:
        """At the targets, which are sure to be reached. The subject is the reward itself, if there is one."""
        chain = self.chain
        if not chain.reward:
            return self._mean(chain.weighed(final_means(chain, self.targets)), None)
        first = chain.weighed(
            Interval(*(side.take(chain.first_gains) for side in means(chain.amounts()))), chain.start.states
        )
        opening = chain.start._replace(states=np.arange(len(chain.start.states))).mean(first)
        return self._mean(None, chain.gains()) + opening / chain.likelihood

    def _mean(self, finals: Interval | None, gains: Interval | None) -> Figure:
        chain, nothing = self.chain, np.zeros(self.chain.graph.size)
        fixed = self.targets | ~self.hopeful
        equations = Equations(
            chain.graph, chain.start, fixed, finals or Interval(nothing, nothing), False, gains
        )
        return chain.start.mean(equations.solved()) / chain.likelihood

    @cached_property
    def curve(self) -> Curve:
        chain, curve, points = self.chain, Curve(), list[tuple[float, float]]()
        least, most = ends(self.chance)
        wanted = [quantile for quantile in QUANTILES if quantile <= most]
        meter, arrived, missed = chain.graph.meter, 0.0, 0.0
        stop_at = meter.spent + meter.left // 2
        for stopped, going in _steps(chain, self.targets | ~self.hopeful) if most else ():
            is_goal, chances = self.targets.take(stopped.states), _weighed(chain, stopped)
            arrived, missed = _summed(chances[is_goal], arrived), _summed(chances[~is_goal], missed)
            points.append((arrived, min(1 - _summed(_weighed(chain, going), missed) + ROUNDING, 1)))
            is_drawn = arrived >= max([least * Fraction(19, 20), *wanted])
            if (
                is_drawn
                or not len(going.states)
                or len(points) > meter.limits.horizon
                or meter.spent > stop_at
            ):
                break
        marked = {len(points) - 1, *range(0, len(points), 1 << ((len(points) - 1) // POINTS).bit_length())}
        for quantile in wanted:
            late, early = (
                next((n for n, point in enumerate(points) if point[side] >= quantile), None)
                for side in (0, 1)
            )
            if late is None or early is None:
                curve.horizon = len(points) - 1
            else:
                curve.quantiles[quantile] = late if early == late else between(early, late)
                marked.add(late)
        curve.points = [(step, between(*points[step])) for step in sorted(marked) if points]
        return curve

    def flock(self) -> tuple[Flock, bool]:
        """Where it arrives; and whether that has the least and the most that can be earned on the way."""
        chain, parts = self.chain, []
        pusher = _pusher(chain, self.targets | ~self.hopeful, prunes=True)
        for stopped, going in _steps(chain, None, pusher):
            parts = [merged([*parts, stopped])] if len(parts) > 30 else [*parts, stopped]
            if _weighed(chain, going).sum() < _LITTLE * float(self.chance) and (
                chain.reward is None or len(parts) > 20
            ):
                break
            if not len(going.states):
                break
        if not chain.reward:  # those that it has not come to yet are possible too
            rest = np.flatnonzero(self.targets)
            parts.append(Flock(rest, np.zeros(len(rest), np.int64), np.zeros(len(rest))))
        flock = merged(parts)
        has_all = not chain.reward or (pusher.has_all and not len(going.states))
        return flock.where(self.targets.take(flock.states))._replace(
            chances=_weighed(chain, flock)[self.targets.take(flock.states)]
        ), has_all


def final_means(chain: Chain, states: Array, sign: int = 1) -> Interval:
    """The subject at the marked states, and 0 elsewhere."""
    codes, values = chain.seen(chain.frames(np.flatnonzero(states)))
    used = np.bincount(codes, minlength=len(values))
    finals = Interval(np.zeros(len(states)), np.zeros(len(states)))
    for side, amounts in zip(
        finals, means([v if n else 0 for v, n in zip(values, used, strict=True)], sign), strict=True
    ):
        side[states] = amounts.take(codes)
    return finals


def after(chain: Chain, steps: int) -> Pmf[Value]:
    """The subject after so many steps. That of `ever` stays as soon as it holds."""
    subject, is_ever = chain.query.look.subject, isinstance(chain.query.look, ir.Ever)
    pusher = _pusher(chain, ~chain.alive | (chain.goals if is_ever else False), isinstance(subject, ir.Var))
    parts = []
    for stopped, going in islice(_steps(chain, None, pusher), steps + 1):
        parts = [merged([*parts, stopped])] if len(parts) > 30 else [*parts, stopped]
        if not len(going.states):
            break
    flock = merged([*parts, going])
    flock = flock.where(chain.alive.take(flock.states))
    return observed(chain, flock._replace(chances=_weighed(chain, flock)), pusher.has_all)


def observed(chain: Chain, flock: Flock, has_all: bool, mean: Figure | None = None) -> Pmf[Value]:
    frames = chain.frames(flock.states)
    if chain.reward:
        totals, positions = np.unique(flock.totals, return_inverse=True)
        frames[chain.reward] = chain.scope.dictionaries[chain.reward].encoded(totals.tolist()).take(positions)
    return listing(*chain.seen(frames), flock.chances, has_all, mean)


def listing(
    codes: Array, values: list[Value], chances: Array, has_all: bool, mean: Figure | None = None
) -> Pmf[Value]:
    """The least chance of each value. What is left over lies between the least and the greatest, if it `has_all`."""
    counts = np.bincount(codes)
    sums = np.bincount(codes, chances) * (1 - (counts + 2) * ROUNDING)
    found = {seal(values[code]): int(ldexp(sums[code], _BITS)) for code in np.flatnonzero(counts)}
    if has_all and len(found) == 1:
        return certain(*found)
    weights = {value: weight for value, weight in found.items() if weight}
    left = 2**_BITS - sum(weights.values())
    numbers = cast("dict[Rational, int]", found)
    if not all(map(is_rational, found)):
        pass
    elif has_all:
        weights[Tail(min(numbers), max(numbers))] = left
    elif mean is not None:
        listed = sum(value * weight for value, weight in numbers.items())
        low, high = (whole((end * 2**_BITS - listed) / left) for end in ends(mean))
        weights[Tail(None, narrowed=(low, high))] = left
    return Pmf(weights, 2**_BITS)


def _pusher(chain: Chain, stopped: Array, prunes: bool) -> Pusher:
    amounts = chain.amounts() if chain.reward else []
    if any(type(amount) is not int or abs(amount) > _LARGEST_GAIN for amount in amounts):
        raise Unpackable
    return Pusher(
        chain.graph, chain.between, stopped, np.array(amounts, np.int64) if chain.reward else None, prunes
    )


def _steps(
    chain: Chain, stopped: Array | None, pusher: Pusher | None = None
) -> Iterator[tuple[Flock, Flock]]:
    pusher = pusher or _pusher(chain, cast(Array, stopped), prunes=True)
    states, chances = chain.start
    totals = (
        np.zeros(len(states), np.int64) if pusher.amounts is None else pusher.amounts.take(chain.first_gains)
    )
    return pusher.steps(merged([Flock(states, totals, chances)]))


def _weighed(chain: Chain, flock: Flock) -> Array:
    """The least chances, given the condition."""
    if not chain.likelihoods:
        return flock.chances
    share = (1 - 4 * ROUNDING) / float(ends(chain.likelihood)[1])
    if share > 1e200:
        raise OverBudget("the condition is too unlikely for the digits to be proved")
    weighed: Array = flock.chances * chain.likelihoods.low.take(flock.states) * share
    return weighed


def _summed(chances: Array, before: float) -> float:
    """Rounded down, past anything that underflow has added."""
    return max(
        0.0, (before + float(chances.sum()) * (1 - (len(chances) + 2) * ROUNDING)) * (1 - ROUNDING) - 1e-90
    )
