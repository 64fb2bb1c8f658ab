"""The long run of a chain without choices, to proved bounds.

In a closed class, any guess `p` at the stationary distribution is within `|pP - p| H / 2` of it in total variation,
where `H` is the longest mean wait for some one state. So how the guess was found is no part of the proof.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from odds.dice.bounds import Figure, between, ends
from odds.dice.pmf import Pmf
from odds.errors import OverBudget
from odds.frontier.chain import Chain
from odds.frontier.columns import ROUNDING, Array
from odds.frontier.figures import Arrival, listing
from odds.frontier.graph import Graph
from odds.frontier.pushing import Pusher, Spread
from odds.language.values import Value

_STILL, _STAYING = 1e-14, 0.2
"""A guess keeps this share in place at each step, or a periodic chain would never settle."""
_WIDEST = 1e-7


class _Class(NamedTuple):
    """A closed class. The `shares` of any of its states, vanishing ones too, are within `error` of the true sum."""

    entered: Figure
    shares: Array
    error: float

    def mean(self, low: Array, high: Array) -> Figure:
        """Of something that lies between these for each state."""
        inside = self.shares > 0
        slack = self.error * (max(high[inside].max(), 0) - min(low[inside].min(), 0))
        return between(float(self.shares @ low - slack), float(self.shares @ high + slack))


def shares(chain: Chain) -> Pmf[Value]:
    """The subject at a step picked evenly. A chain that has ended stays where it is."""
    found, values, steps = list[tuple[Array, Array]](), list[Value](), chain.between.astype(float)
    if chain.ended.any():
        states, chances, _ = Arrival(chain, chain.ended).arrivals()
        codes, values = chain.steps.seen(chain.frames(states))
        found.append((codes, chances[:, 0]))
    for closed in _classes(chain):
        states = np.flatnonzero(chain.between & (closed.shares > 0))
        codes, values = chain.steps.seen(chain.frames(states))
        sums, codes = np.bincount(codes, closed.shares[states]), np.unique(codes)
        scale = float(ends(closed.entered / closed.mean(steps, steps))[0]) * (1 - 4 * ROUNDING)
        found.append((codes, np.maximum(sums[codes] - closed.error, 0) * scale))
    codes, chances = map(np.concatenate, zip(*found, strict=True))
    return listing(chain.runtime, codes, values, chances)


def rate(chain: Chain) -> Figure:
    """What the reward gains a step."""
    total: Figure = Fraction(0)
    if chain.reward:
        steps, gains = chain.between.astype(float), np.zeros((2, chain.graph.size))
        for side, by_row in zip(gains, chain.gains(), strict=True):
            for block in chain.graph.blocks:
                side[block.states] = by_row[block.rows]
        for closed in _classes(chain):
            total += closed.entered * closed.mean(*gains) / closed.mean(steps, steps)
    return total


def _classes(chain: Chain) -> Iterator[_Class]:
    graph, settled = chain.graph, chain.ended
    pusher = Pusher(graph, chain.between, np.zeros(graph.size, bool))
    while (rest := ~graph.reaching(settled)).any():
        while rest.any():  # it narrows to a closed set, all of which can reach the pivot
            basin, pivot = rest, int(np.flatnonzero(rest & chain.between)[-1])
            rest = basin & ~graph.reaching(np.arange(graph.size) == pivot)
        settled = settled | basin
        guess = _stationary(pusher, chain.between, pivot)
        onward = _moved(pusher, guess)
        residual = abs(onward - guess).sum() + abs(guess.sum() - onward.sum()) + 100 * ROUNDING
        wait = _longest_wait(graph, guess > 0, int(guess.argmax()))
        if (error := residual * wait / 2 + (graph.size + 100) * ROUNDING) > _WIDEST:
            raise OverBudget("this takes too long to settle for its digits to be proved")
        yield _Class(Arrival(chain, basin).chance, guess, error)


def _moved(pusher: Pusher, chances: Array) -> Array:
    states, onward = np.flatnonzero(chances), np.zeros(len(chances))
    found = pusher.moved(Spread(states, chances[states, None]))
    onward[found.states] = found.chances[:, 0]
    return onward


def _stationary(pusher: Pusher, between: Array, pivot: int) -> Array:
    """By power iteration, a whole step at a time. It is above 0 at just the states of the pivot's class."""
    guess = (np.arange(len(between)) == pivot).astype(float)
    while True:
        visits, going, onward = np.zeros(len(guess)), guess, np.zeros(len(guess))
        while going.sum() > _STILL**2 or (going.astype(bool) & ~visits.astype(bool)).any():
            visits += going
            going = _moved(pusher, going)
            onward += going * between
            going *= ~between
        onward = _STAYING * guess + onward * ((1 - _STAYING) / onward.sum())
        if abs(onward - guess).sum() < _STILL and np.count_nonzero(onward) == np.count_nonzero(guess):
            return np.divide(visits, visits.sum())
        guess = onward


def _longest_wait(graph: Graph, inside: Array, target: int) -> float:
    """A rough bound on the mean number of moves to the target, from any state of a closed class.

    After some sweeps each state has the mean length of a try, and the chance that the try gets there.
    """
    lengths, chances, bound = np.zeros(graph.size), np.zeros(graph.size), inf
    chances[target] = 1
    for sweeps in count(1):
        for block in graph.charged(2 * graph.blocks[::-1]):
            for values, each, final in ((lengths, 1, 0), (chances, 0, 1)):
                values[block.states] = each + block.per_row(np.add, values[block.targets] * block.chances)
                values[target] = final
        if sweeps.bit_count() == 1 and (least := float(chances[inside].min())) > 1e-100:
            bound, before = 1.01 * float(lengths[inside].max()) / least, bound
            if bound >= 0.7 * before:
                break
    return bound
