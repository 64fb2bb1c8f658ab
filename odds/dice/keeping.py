"""The sum of the best few of many dice, found by asking which face the worst kept die shows."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, groupby
from math import comb
from operator import itemgetter

from odds.dice.costs import bits_of, holding, make_room, multisets, products
from odds.dice.sums import Weights, grid, on_grid, power, times
from odds.limits import Meter

Ranking = list[tuple[int, int]]
"""The score and the weight of each face, starting with the face that is kept first."""


def kept_sum(ranking: Ranking, count: int, kept: int, meter: Meter, ceiling: int | None = None) -> Weights:
    """The weights of the total score of the best `kept` of `count` dice, in rising order.

    Totals above `ceiling` are left out.
    """
    if kept == 0:
        return {0: sum(weight for _, weight in ranking) ** count}
    if kept == 1:
        sums = _best_die(ranking, count, meter)
    else:
        meter.spend(2 * len(ranking))
        ranking = [(score, sum(w for _, w in run)) for score, run in groupby(ranking, itemgetter(0))]
        low, stride, span = grid(score for score, _ in ranking)
        top = kept * span if ceiling is None else min(kept * span, (ceiling - kept * low) // stride)
        from_zero = [((score - low) // stride, weight) for score, weight in ranking]
        found = _cheapest(from_zero, count, kept, top, meter)
        sums = {kept * low + stride * at: found[at] for at in sorted(found) if found[at]}
    return sums if ceiling is None else {value: w for value, w in sums.items() if value <= ceiling}


def _cheapest(ranking: Ranking, count: int, kept: int, top: int, meter: Meter) -> Weights:
    """The totals up to `top`, for scores that start at 0, by whichever way costs least."""
    faces, sides = len(ranking), sum(weight for _, weight in ranking)
    bits, kept_bits = bits_of(sides, count), bits_of(sides, kept)
    outcomes = multisets(faces, kept, top + 1)
    make_room(outcomes, bits, meter)
    # The least that any way costs, charged first because the closer estimates visit every face.
    meter.spend(faces * (8 + 2 * min(kept, count - kept) + products(3, bits, bits)))
    plain, _ = _cost_by_kept(ranking, kept, top, bits, kept_bits, runs=False)
    by_runs, terms = _cost_by_kept(ranking, kept, top, bits, kept_bits, runs=True)
    by_runs += products(kept * top // 2, bits)
    # Runs are quick, but all their terms are held until the end.
    held = holding(min(terms, kept * top) + top, bits)
    runs = by_runs < plain and held < meter.left // 2
    powers = 2 * faces * (count - kept + 1)
    by_dropped = powers * (20 + products(4 * outcomes, bits) + holding(outcomes // 4, bits))
    if by_dropped < (by_runs if runs else plain):
        # Each power is charged when its turn comes; refuse now if they cannot all be afforded.
        meter.limits.enforce("work", by_dropped, "this needs")
        meter.spend(powers * products(outcomes, bits))
        return _by_dropped(ranking, count, kept, meter)
    meter.spend(max(by_runs, held) if runs else plain)
    return _by_kept(ranking, count, kept, top, runs)


def _better_faces(ranking: Ranking, runs: bool) -> Iterator[tuple[int, int, int, Weights]]:
    """Each face's score and weight, the weight of all worse faces, and the scores of the better ones.

    With `runs`, those scores are multiplied by `1 - x`, as in `sums.edges`.
    """
    worse = sum(weight for _, weight in ranking)
    better: Weights = {}
    for score, weight in ranking:
        worse -= weight
        yield score, weight, worse, better
        for at, change in ((score, weight), (score + 1, -weight))[: 1 + runs]:
            better[at] = better.get(at, 0) + change
            if not better[at]:
                del better[at]


def _cost_by_kept(
    ranking: Ranking, kept: int, top: int, bits: int, kept_bits: int, runs: bool
) -> tuple[int, int]:
    """Roughly the steps that `_by_kept` takes, and the terms that it makes."""
    terms = pairs = 0
    low = high = ranking[0][0]
    for score, _, _, better in _better_faces(ranking, runs):
        low, high = min(low, score), max(high, score)
        if kept * low <= top:
            width = min(kept * (kept - 1) // 2 * (high - low + 1), kept * (top - kept * low) // 2) + kept
            made = multisets(len(better) + 1, kept - 1, width)
            terms += made + 6 * kept
            pairs += len(better) * multisets(len(better) + 1, kept - 2, width)
    return products(terms, bits, kept_bits // 4) + products(pairs, kept_bits), terms


def ways_to_finish(count: int, kept: int, weight: int, worse: int) -> list[int]:
    """For each number of better dice below `kept`, the ways for the rest to make one face the worst kept.

    The rest show that face (of `weight`) or a worse one, and no more are worse than are dropped.
    The choice of which dice are the better ones is counted in.
    """
    dropped = count - kept
    rest, too_many = (weight + worse) ** dropped, worse ** (dropped + 1)
    places = comb(count, kept)
    ways = []
    for others in range(dropped + 1, count + 1):
        rest = rest * (weight + worse) - too_many
        too_many = too_many * (weight * others) // (others - dropped)
        places = places * (count - others + 1) // others
        ways.append(places * rest)
    return ways[::-1]


def _by_kept(ranking: Ranking, count: int, kept: int, top: int, runs: bool) -> Weights:
    """Sum over the worst kept face and the number of dice that beat it."""
    layers: list[Weights] = [{} for _ in range(kept)] if runs else [{}] * kept
    low = ranking[0][0]
    for score, weight, worse, better in _better_faces(ranking, runs):
        low = min(low, score)
        if kept * low > top:
            continue
        sums = {0: 1}
        for above, ways in enumerate(ways_to_finish(count, kept, weight, worse)):
            if above:
                sums = times(sums, better)
                room = top - (kept - above) * low
                if sums and max(sums) > room:
                    sums = {at: w for at, w in sums.items() if at <= room}
            layer, shift = layers[above], (kept - above) * score
            for at, w in sums.items():
                at += shift
                layer[at] = layer.get(at, 0) + w * ways
    return _fill_runs(layers, top) if runs else layers[0]


def _fill_runs(layers: list[Weights], top: int) -> Weights:
    """Divide layer `a` by `(1 - x) ** a` and add up. A running sum divides once, for all faces together."""
    row = [0] * (top + 1)
    while layers:
        row = list(accumulate(row))
        for at, weight in layers.pop().items():
            if at <= top:
                row[at] += weight
    return on_grid(row, 0, 1)


def _by_dropped(ranking: Ranking, count: int, kept: int, meter: Meter) -> Weights:
    """For few dropped: rolls with enough dice as good as a face, less those with enough that beat it."""
    sums: Weights = {}
    for score, weight, worse, better in _better_faces(ranking, False):
        as_good = {**better, score: better.get(score, 0) + weight}
        for faces, others, sign in ((as_good, worse, 1), (better, worse + weight, -1)):
            for below in range(count - kept + 1 if others else 1) if faces else ():
                ways = sign * comb(count, below) * others**below
                shift = (count - kept - below) * score
                for at, w in power(faces, count - below, meter).items():
                    sums[at - shift] = sums.get(at - shift, 0) + w * ways
    return sums


def _best_die(ranking: Ranking, count: int, meter: Meter) -> Weights:
    """The weights of the score of the best die, in rising order of score."""
    sides = sum(weight for _, weight in ranking)
    bits = bits_of(sides, count)
    make_room(len(ranking), bits, meter)
    meter.spend(len(ranking) * (products(1, bits, bits // 2) + 1))
    scores: Weights = {}
    worse, no_better = sides, sides**count
    for score, weight in ranking:
        worse -= weight
        all_worse = worse**count
        scores[score] = scores.get(score, 0) + no_better - all_worse
        no_better = all_worse
    return dict(sorted(scores.items()))
