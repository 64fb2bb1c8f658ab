"""Settings of the engine that must change no answer. This is all that the net knows of its insides."""

from contextlib import ExitStack, contextmanager
from random import Random
from unittest.mock import patch

from odds.answers.fallback import Fallback, Foreseen
from odds.core import passes
from odds.limits import Limits

AT_ANY_SIZE, BOUNDS, NO_MOVES = "at any size", "bounds", "no moves stored"
_THRESHOLDS = {
    "odds.exact.pools.revealing.FEW_WAYS": 0,
    "odds.exact.pools.racing._CHEAP": 0,
    "odds.exact.pools.dealing._A_STEP": -500,
    "odds.exact.reweighting._WORTH_A_FORMULA": 0,
    "odds.exact.hidden.world._MANY_STATES": 0,
    "odds.exact.machine._WORTH_CONVOLVING": 0,
    "odds.exact.codegen._DEEPEST": 3,
    "odds.chains.linear._FEW_ENTRIES": 0,
    "odds.exact.machine._WORTH_A_STATE": 1,
    "odds.dice.sums._WORTH_FLINT": 0,
}
"""The engine keeps some methods for large work, which brute force could never follow."""
_FOR_BOUNDS = {
    "odds.frontier.building._FEW_MOVES": 0,
    "odds.frontier.building._MOVES_AT_ONCE": 8,
    "odds.frontier.levels._MOVES_A_LEVEL": 1,
    "odds.frontier.levels._SAMPLED": 3,
    "odds.frontier.columns._SMALL_TABLE": 4,
    "odds.frontier.columns._SPARSEST": 1,
    "odds.frontier.flow._LONG_SUM": 2,
    "odds.frontier.pushing._AT_ONCE": 12,
    "odds.frontier.pushing._SPARSEST": 2,
    "odds.frontier.totals._AT_ONCE": 2,
    "odds.frontier.tables._MOST_ENTRIES": 6,
}


def switches():
    """As users have it; then with no thresholds: every pass on, none, each one alone, and all but each one."""
    names = list(passes.PASSES)
    but_one = [[other for other in names if other != name] for name in names]
    return [names, *([*on, AT_ANY_SIZE] for on in (names, [], *([name] for name in names), *but_one))]


def switches_for(seed, bounds=0.4):
    """Every pass on, and one other setting, which for this share of seeds gives proved bounds in place of fractions."""
    every, random = switches(), Random(seed)
    usual, other = every[random.random() < 0.7], random.choice(every[1:])
    if random.random() >= bounds:
        return [usual, other]
    return [usual, [*other, BOUNDS, NO_MOVES] if random.random() < 0.2 else [*other, BOUNDS]]


def _too_large(queries, query):
    Limits().enforce("moves", 10**9, "this has")


@contextmanager
def switched(on):
    with ExitStack() as stack:
        stack.enter_context(passes.only(on))
        for name, value in _THRESHOLDS.items() if AT_ANY_SIZE in on else ():
            stack.enter_context(patch(name, value))
        for name, value in _FOR_BOUNDS.items() if {AT_ANY_SIZE, BOUNDS} <= set(on) else ():
            stack.enter_context(patch(name, value))
        if BOUNDS in on:
            stack.enter_context(patch.object(Fallback, "_watched", side_effect=Foreseen("forced")))
        if NO_MOVES in on:
            stack.enter_context(patch("odds.frontier.queries.BoundedQueries.after", _too_large))
        yield
