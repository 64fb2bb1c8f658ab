"""Chances, means, waits and distributions of a chain without choices, as proved bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property, partial
from itertools import islice
from math import ldexp
from typing import cast

import numpy as np

from odds.chains.waits import POINTS, QUANTILES, Curve
from odds.core import ir
from odds.core.analysis import uses
from odds.dice.bounds import Bounds, Figure, between, ends
from odds.dice.pmf import Pmf, certain
from odds.dice.unbounded import Tail, Undecided, seal, tail_of
from odds.errors import OverBudget
from odds.exact.runtime import FAILURES, Runtime
from odds.exact.scores import is_additive
from odds.frontier.chain import Chain, means
from odds.frontier.columns import ROUNDING, Array, Index
from odds.frontier.iteration import Equations, Interval
from odds.frontier.pushing import Pusher, Spread, gathered, merged_if_many
from odds.frontier.totals import TotalPusher
from odds.language.values import Rational, Value, is_rational

BITS = 128
_LITTLE = 1e-10
"""A chain that may go on for ever is followed until so little is left."""
_LEAST = 1e-130
_LARGEST_GAIN = 10**4


class Unpackable(Exception):
    """The reward is not a small whole number, or its whole range is needed, so it must be held in the state."""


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
        return between(low, min(high, Fraction(1)))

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
        """At the targets, which are sure to be reached. The subject only adds to the reward, if there is one."""
        chain = self.chain
        finals = chain.weighed(final_means(chain, self.targets))
        if not chain.reward:
            return self._mean(finals, None)
        first = chain.weighed(
            Interval(*(side.take(chain.first_gains) for side in means(chain.amounts))), chain.start.states
        )
        opening = chain.start._replace(states=np.arange(len(chain.start.states))).mean(first)
        return self._mean(finals, chain.gains()) + opening / chain.likelihood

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
            is_goal, chances = self.targets.take(stopped.states), _weighed(chain, stopped).chances
            arrived, missed = _summed(chances[is_goal], arrived), _summed(chances[~is_goal], missed)
            points.append((arrived, min(1 - _summed(_weighed(chain, going).chances, missed) + ROUNDING, 1)))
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
                curve.quantiles[quantile] = late if early == late else Bounds(Fraction(early), Fraction(late))
                marked.add(late)
        curve.points = [(step, between(*points[step])) for step in sorted(marked) if points]
        return curve

    def subject(self) -> Pmf[Value]:
        """At the targets, which are sure to be reached."""
        chain = self.chain
        if not (chain.reward and is_additive(chain.query.look.subject)):
            return observed(chain, self.arrivals(), partial(_range, chain, None))
        listed = observed(chain, self.arrivals(), lambda: Tail(None))
        weights = cast("dict[Rational, int]", listed.parts[0])
        left, known = 2**BITS - sum(weights.values()), sum(value * w for value, w in weights.items())
        low, high = ((end * 2**BITS - known) / left for end in ends(self.mean_of_subject()))
        return Pmf({**listed.parts[0], Tail(None, narrowed=(low, high)): left}, 2**BITS)

    def arrivals(self) -> Spread:
        """Where it arrives. Without a reward, that has every target, however unlikely."""
        chain, targets = self.chain, np.flatnonzero(self.targets)
        parts = [] if chain.reward else [Spread(targets, np.zeros((len(targets), 1)))]
        little = _LITTLE * float(self.chance) * _likeliest(chain)
        pusher = pusher_of(chain, self.targets | ~self.hopeful)
        arrived = gathered([*parts, pusher.absorbed(_opening(chain), max(little, _LEAST))])
        return _weighed(chain, arrived.where(self.targets[arrived.states]))


def final_means(chain: Chain, states: Array, sign: int = 1) -> Interval:
    """The subject at the marked states, and 0 elsewhere."""
    codes, values = chain.steps.seen(chain.frames(np.flatnonzero(states)))
    used = np.bincount(codes, minlength=len(values))
    finals = Interval(np.zeros(len(states)), np.zeros(len(states)))
    for side, amounts in zip(
        finals, means([v if n else 0 for v, n in zip(values, used, strict=True)], sign), strict=True
    ):
        side[states] = amounts.take(codes)
    return finals


def after(chain: Chain, steps: int) -> Pmf[Value]:
    """The subject after so many steps. That of `ever` stays as soon as it holds."""
    look = chain.query.look
    pusher = pusher_of(chain, ~chain.alive | (chain.goals if isinstance(look, ir.Ever) else False))
    span, excess, parts = None, 0.0, list[Spread]()
    is_the_total = isinstance(pusher, TotalPusher) and isinstance(look.subject, ir.Var)
    if isinstance(pusher, TotalPusher) and (gains := pusher.gains_of_a_step()):
        firsts = _amounts(chain)[chain.first_gains]
        span = int(firsts.min()) + steps * gains[0], int(firsts.max()) + steps * gains[1]
        if is_the_total and not chain.given:
            excess = pusher.forget_far_states(steps, chain.unexplored)
    elif is_the_total:
        raise Unpackable
    for stopped, going in islice(pusher.steps(_opening(chain)), steps + 1):
        parts = [*merged_if_many(parts), stopped]
        if not len(going.states):
            break
    found = gathered([*parts, going])
    found = _weighed(chain, found.where(chain.alive[found.states]))
    if span and is_the_total and span[0] == span[1]:
        return certain(span[0])
    return observed(chain, found, partial(_range, chain, span), excess)


def observed(chain: Chain, found: Spread, rest: Callable[[], Tail], excess: float = 0) -> Pmf[Value]:
    """Of the subject. If it is a number, `rest` stands for the totals that were dropped."""
    if not chain.reward:
        return listing(chain.runtime, *chain.steps.seen(chain.frames(found.states)), found.chances[:, 0])
    if isinstance(chain.query.look.subject, ir.Var):
        sums = np.maximum(found.chances.sum(0) * (1 - (len(found.states) + 2) * ROUNDING) - excess, 0)
        totals: list[Value] = list(range(found.least, found.least + len(sums)))
        return listing(chain.runtime, np.arange(len(sums)), totals, sums, rest())
    found = _by_view(chain, found)
    chain.graph.meter.limits.enforce("moves", 10 * found.chances.size, "with its total, this has")
    rows, columns = np.nonzero(found.chances)
    frames, amounts = (
        chain.frames(found.states[rows]),
        range(found.least, found.least + found.chances.shape[1]),
    )
    frames[chain.reward] = chain.scope.dictionaries[chain.reward].encoded(amounts)[columns]
    codes, values = chain.steps.seen(frames)
    tail = rest() if any(map(is_rational, values)) else Tail(None)
    return listing(chain.runtime, codes, values, found.chances[rows, columns], tail)


def _by_view(chain: Chain, found: Spread) -> Spread:
    """One state stands for all in which the subject reads the same."""
    frames = chain.frames(found.states)
    read = [frames[name] for name in sorted(uses(chain.query.look.subject) & frames.keys())]
    views, firsts = Index(len(read)).numbered(read, len(found.states))
    chances = np.zeros((len(firsts), found.chances.shape[1]))
    np.add.at(chances, views, found.chances)
    return Spread(found.states[firsts], chances * (1 - (len(views) + 2) * ROUNDING), found.least)


def _range(chain: Chain, span: tuple[int, int] | None) -> Tail:
    """Some number whose mean is within the range of the subject, in any state and with any total in the span."""
    if not (span and chain.reward):
        raise Unpackable
    if isinstance(chain.query.look.subject, ir.Var):
        return Tail(None, narrowed=span)
    frames = chain.frames(np.flatnonzero(chain.between))
    frames[chain.reward][:] = chain.scope.dictionaries[chain.reward].code(Tail(*span).drawn())
    try:
        codes, values = chain.steps.seen(frames)
    except (Undecided, *FAILURES):  # some of these totals never go with some of these states
        raise Unpackable from None
    tails = [tail_of(cast(Rational, values[code])) for code in np.unique(codes)]
    limits = [end for tail in tails for end in (tail.low, tail.high) if end is not None]
    if len(limits) < 2 * len(tails):
        raise Unpackable
    return Tail(None, narrowed=(min(limits), max(limits)))


def listing(
    runtime: Runtime, codes: Array, values: list[Value], chances: Array, rest: Tail | None = None
) -> Pmf[Value]:
    """The least chance of each value. If others may be possible, `rest` stands for them where they are numbers."""
    counts = np.bincount(codes)
    sums = np.bincount(codes, chances) * (1 - (counts + 2) * ROUNDING)
    found = {seal(values[code]): int(ldexp(sums[code], BITS)) for code in np.flatnonzero(counts)}
    if not rest and len(found) == 1:
        return certain(*found)
    weights = {value: weight for value, weight in found.items() if weight}
    has_all, numbers = not rest and len(weights) == len(found), cast("list[Rational]", found)
    if not all(map(is_rational, found)):
        runtime.undecided |= not (has_all or weights.keys() == {False, True})
    elif not has_all:  # those too unlikely to list are still in its range
        weights[rest or Tail(min(numbers), max(numbers))] = 2**BITS - sum(weights.values())
    return Pmf(weights, 2**BITS)


def _amounts(chain: Chain) -> Array:
    if any(type(amount) is not int or abs(amount) > _LARGEST_GAIN for amount in chain.amounts):
        raise Unpackable
    return np.array(chain.amounts, np.int32)


def pusher_of(chain: Chain, stopped: Array) -> Pusher:
    if chain.reward:
        return TotalPusher(chain.graph, chain.between, stopped, _amounts(chain))
    return Pusher(chain.graph, chain.between, stopped)


def _opening(chain: Chain) -> Spread:
    states, rows = np.unique(chain.start.states, return_inverse=True)
    totals = _amounts(chain)[chain.first_gains] if chain.reward else np.zeros(len(rows), np.intp)
    chances = np.zeros((len(states), np.ptp(totals) + 1))
    np.add.at(chances, (rows, totals - totals.min()), chain.start.chances * (1 - (len(rows) + 2) * ROUNDING))
    return Spread(states, chances, int(totals.min()))


def _steps(chain: Chain, stopped: Array) -> Iterator[tuple[Spread, Spread]]:
    return pusher_of(chain, stopped).steps(_opening(chain))


def _likeliest(chain: Chain) -> float:
    if (chance := float(ends(chain.likelihood)[1])) < 1e-80:
        raise OverBudget("the condition is too unlikely for digits to be proved")
    return chance


def _weighed(chain: Chain, found: Spread) -> Spread:
    """The least chances, given the condition."""
    if not chain.likelihoods:
        return found
    share = (1 - 4 * ROUNDING) / _likeliest(chain)
    if chain.reward and share > 1e4:  # what was dropped as unlikely may not be, given the condition
        raise Unpackable
    return found._replace(chances=found.chances * (chain.likelihoods.low[found.states, None] * share))


def _summed(chances: Array, before: float) -> float:
    """Rounded down, past anything that underflow has added."""
    return max(
        0.0, (before + float(chances.sum()) * (1 - (len(chances) + 2) * ROUNDING)) * (1 - ROUNDING) - 1e-50
    )
