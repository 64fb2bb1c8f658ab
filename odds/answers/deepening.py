"""Lists exploding dice further and further, until the result is decided or no longer cheap."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from odds.answers.distribution import Distribution
from odds.errors import OverBudget, Place, RulebookError
from odds.exact.costs import averaging
from odds.exact.engine import Engine
from odds.exact.measures import lost
from odds.exact.spread import Spread
from odds.exact.tail import Tail, Undecided

_SMALL_REST = Fraction(1, 10_000)
_CHEAP = 300_000
_DEEPEST = 1024


def decided(
    engine: Engine, work_out: Callable[[Engine], Spread], explodes: bool, place: Place | None
) -> Spread:
    best: Spread | None = None
    while True:
        before = engine.meter.spent
        try:
            best = work_out(engine)
            averaging(best.weights, engine.meter)
            if not (explodes or engine.cut_short) or _good_enough(best):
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
        if engine.meter.spent - before > _CHEAP or engine.depth >= _DEEPEST:
            break
        engine = engine.fresh(depth=2 * engine.depth)
    if (
        best is None
        or not best.weights
        or any(isinstance(value, tuple) and _has_tail(value) for value in best.weights)
    ):
        endless = "exploding dice go, and they have" if explodes else "a count in a loop goes, and it has"
        help = "cap the roll, as in min(d6!, 100)" if explodes else "cap it, as in min(count, 100)"
        raise RulebookError(f"this depends on exactly how far {endless} no end", place, help)
    return best


def _has_tail(items: tuple[object, ...]) -> bool:
    return any(type(item) is Tail or (isinstance(item, tuple) and _has_tail(item)) for item in items)


def _good_enough(spread: Spread) -> bool:
    if not spread.weights or any(isinstance(value, tuple) and _has_tail(value) for value in spread.weights):
        return False
    if any(type(weight) is not int for weight in spread.weights.values()):
        return bool(lost(spread) == 0)
    listing = Distribution(spread)
    if any(type(value) is Tail for value in spread.weights):
        return listing.rest < _SMALL_REST
    return not listing.rest
