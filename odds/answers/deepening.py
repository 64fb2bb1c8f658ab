"""Works a result out again, more exactly, for as long as open-ended rolls leave it open and that stays cheap.

First the rolls are listed a little way. If that settles too little, they are kept as geometric unknowns, which is
exact where it can be done. Failing that they are listed further and further, and what is left is stated.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar, cast

from odds.answers.distribution import Distribution
from odds.dice.costs import averaging
from odds.dice.exploding import GEOMETRIC
from odds.dice.listing import SMALL_REST, listed
from odds.dice.pmf import Pmf, lost, mean_of, share
from odds.dice.unbounded import Tail, Undecided
from odds.errors import OverBudget, Place, RulebookError
from odds.exact.engine import Engine
from odds.language.values import Rational, Value, whole

AnyEngine = TypeVar("AnyEngine", bound=Engine)
_CHEAP = 300_000
_MUCH = Fraction(1, 100)
"""While this much is left unlisted, it is worth more work to go on."""
_GEOMETRIC_SHARE = 5
_DEEPEST = 1024


class LeftOpen(RulebookError):
    """Open-ended rolls settle nothing, as far as it was cheap to list them."""


def decided(
    engine: AnyEngine, work_out: Callable[[AnyEngine], Pmf[Value]], explodes: bool, place: Place | None
) -> Pmf[Value]:
    best: Pmf[Value] | None = None
    meter = engine.meter
    while True:
        before, engine.is_bounded = meter.spent, False
        try:
            best = listed(work_out(engine), meter)
            averaging(best.weights, meter)
            is_whole = _is_settled(best) and _is_listed(best, SMALL_REST if explodes else 10 * SMALL_REST)
            if is_whole or (engine.is_bounded and best.weights and not engine.undecided):
                return best
        except Undecided:
            pass
        except OverBudget as error:
            if engine.depth == 1:
                error.place = error.place or place
                raise
            break
        except RecursionError:
            raise OverBudget("these rules are nested too deeply to work out", place) from None
        cost = meter.spent - before
        if (
            engine.depth == 1
            and not (best and _is_settled(best))
            and (found := _exactly(engine, work_out, best))
        ):
            return found
        is_worth_more = engine.settles_deeper or (best and not _is_listed(best, _MUCH))
        if cost > _CHEAP * (10 if is_worth_more else 1) or engine.depth >= _DEEPEST:
            break
        engine = engine.fresh(depth=2 * engine.depth)
    if best is None or not best.weights:
        endless = "exploding dice go, and they have" if explodes else "a count in a loop goes, and it has"
        help = "cap the roll, as in min(d6!, 100)" if explodes else "cap it, as in min(count, 100)"
        raise LeftOpen(f"this depends on exactly how far {endless} no end", place, help)
    return best


def _exactly(
    engine: AnyEngine, work_out: Callable[[AnyEngine], Pmf[Value]], listing: Pmf[Value] | None
) -> Pmf[Value] | None:
    meter, limits = engine.meter, engine.meter.limits
    meter.limits = replace(limits, work=limits.work - meter.left + meter.left // _GEOMETRIC_SHARE)
    meter.recheck()
    try:
        found = work_out(engine.fresh(depth=GEOMETRIC))
        if (
            listing
            and listing.parts[1]
            and not Distribution(listing).partial
            and _is_listed(listing, SMALL_REST)
        ):
            return _with_mean(listing, mean_of(found))
        found = listed(found, meter)
    except (Undecided, OverBudget):
        return None
    finally:
        meter.limits = limits
    return found if _is_settled(found) else None


def _with_mean(pmf: Pmf[Value], mean: Rational) -> Pmf[Value]:
    """With its tails, which all run one way, merged into one that gives the whole this mean."""
    plain, tails = cast("tuple[dict[Rational, int], dict[Tail, int]]", pmf.parts)
    low = min((tail.low for tail in tails if tail.low is not None), default=None)
    high = max((tail.high for tail in tails if tail.high is not None), default=None)
    bounded = all(tail.low is not None for tail in tails), all(tail.high is not None for tail in tails)
    weight, rest = sum(tails.values()), mean * pmf.total - sum(value * w for value, w in plain.items())
    tail = Tail(low if bounded[0] else None, high if bounded[1] else None, whole(share(rest, weight)))
    return Pmf(pmf.parts[0] | {tail: weight}, pmf.total)


def _is_settled(pmf: Pmf[Value]) -> bool:
    """Whether every chance is accounted for, and the mean is known."""
    return lost(pmf) == 0 and all(isinstance(key, Tail) and key.mean is not None for key in pmf.parts[1])


def _is_listed(pmf: Pmf[Value], rest: Fraction) -> bool:
    symbolic = any(type(weight) is not int for weight in pmf.weights.values())
    return not (pmf.parts[1] or lost(pmf) != 0) or symbolic or Distribution(pmf).rest < rest
