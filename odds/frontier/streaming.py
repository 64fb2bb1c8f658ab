"""Pushes frames through the steps of a process and stores no moves, for a chain that is endless or would not fit.

The least likely frames are dropped as it goes, and so widen the bounds. Nothing is known of where those would have
led, so this gives chances and never a mean.
"""

from __future__ import annotations

from itertools import count

import numpy as np

from odds.dice.pmf import Pmf
from odds.dice.unbounded import Tail
from odds.frontier.columns import CHANCE, ORIGIN, ROUNDING, Array, Frames, concatenated, selected
from odds.frontier.figures import listing
from odds.frontier.flow import END, merged
from odds.frontier.steps import Steps
from odds.language.values import Value

_DROPPED = 1e-11
"""The most chance that is dropped before one roll."""
_LITTLE = 1e-9
_AT_ONCE, _MOVES_A_FRAME = 100_000, 50
_PATIENCE, _STUCK = 512, 0.9
"""After so many steps it is given up, unless what goes on shrinks to this share whenever the steps double."""


def streamed(steps: Steps) -> Pmf[Value] | None:
    """The subject of `ever` or `after`, where there is no condition. None if it would not be done in time."""
    flow, frames, meter = steps.flow, steps.first, steps.scope.meter
    found, values, going = list[tuple[Array, Array]](), list[Value](), list[float]()

    def thinned(frames: Frames) -> Frames:
        chances = frames[CHANCE] * (1 - (flow.roundings + 2) * ROUNDING)
        sizes = np.maximum(np.frexp(chances)[1] + 200, 0)
        least = np.searchsorted(np.cumsum(np.bincount(sizes, chances)), _DROPPED)
        kept = np.flatnonzero((sizes >= least) & (chances > 0))
        meter.limits.enforce("outcomes", len(kept) + steps.scope.held // _MOVES_A_FRAME, "this has")
        return selected(frames | {CHANCE: chances}, kept)

    def stepped(frames: Frames) -> Frames:
        parts: list[Frames] = []
        for some in np.array_split(np.arange(size := len(frames[ORIGIN])), 1 + size // _AT_ONCE):
            parts.append(flow.through(selected(frames, some), thinned))
            if len(parts) > 1:
                parts = [thinned(merged(concatenated(parts, flow.columns(END)), flow.sites[END]))]
        return parts[0]

    for step in count():
        stops = steps.stops(frames) | (step == steps.horizon)
        if stops.any():
            codes, values = steps.seen(selected(frames, np.flatnonzero(stops)))
            sums = np.bincount(codes, frames[CHANCE][stops]) * (1 - (len(codes) + 2) * ROUNDING)
            found.append((np.flatnonzero(sums), sums[sums > 0]))
        frames = selected(frames, np.flatnonzero(~stops))
        going.append(float(frames[CHANCE].sum()))
        if going[-1] < _LITTLE:
            break
        if steps.horizon is None and step >= _PATIENCE:
            if going[-1] > _STUCK * going[step // 2] or step > meter.limits.horizon:
                return None
        before = meter.spent
        frames = stepped(frames | {ORIGIN: np.zeros_like(frames[ORIGIN])})
        is_growing = len(frames[ORIGIN]) > len(stops)
        if is_growing and (meter.spent - before) * ((steps.horizon or 0) - step) > meter.left:
            return None
    codes, chances = map(np.concatenate, zip(*found, strict=True))
    return listing(steps.runtime, codes, values, chances, rest=Tail(None))
