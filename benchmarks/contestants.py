"""The same work done by each tool. `python -m benchmarks.contestants TOOL KIND SIZE` times one, once.

Each tool first does a tiny job of the same kind, so that nobody's imports are timed.
"""

from __future__ import annotations

import hashlib
import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from math import gcd
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
Weights = Mapping[int, int]


class Stopwatch:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self.seconds: dict[str, float] = {}
        self.is_warm = False

    @contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        started = self._clock()
        yield
        self.seconds[phase] = self._clock() - started


def _ample() -> Any:
    import odds

    return odds.Limits(work=10**11)


def odds_dice(watch: Stopwatch, count: int, sides: int, keep: int) -> Weights:
    import odds
    import odds.dice.rationals

    with watch.timing("solve"):
        return odds.roll(f"{count}d{sides}" + f"kh{keep}" * (keep < count), limits=_ample())._weights


def icepool_dice(watch: Stopwatch, count: int, sides: int, keep: int) -> Weights:
    import icepool

    with watch.timing("solve"):
        die = icepool.d(sides)
        return die.highest(count, keep) if keep < count else count @ die


def dyce_dice(watch: Stopwatch, count: int, sides: int, keep: int) -> Weights:
    from dyce import H, P

    with watch.timing("solve"):
        return (count @ P(sides)).at(slice(-keep, None)) if keep < count else count @ H(sides)


def _chain(watch: Stopwatch, book: Any, question: str, result: str, inputs: dict[str, int]) -> Any:
    """Builds the graph behind a result, and nothing more."""
    from odds.core import ir
    from odds.exact.queries import graph_of

    # The question finds its look at the process only by solving it, so it is stopped on the way there.
    class Found(Exception):
        pass

    def stop(query: Any) -> Any:
        if isinstance(query.look, ir.Wait | ir.Ever):
            raise Found(query)
        return type(asker.engine).look(asker.engine, query)

    with watch.timing("build"):
        request = book._request(question, inputs | {"limits": _ample()})
        asker = request.asker
        asker.engine.look = stop
        try:
            wanted = next(lowered for lowered in asker.lowered.results if lowered.name == result)
            asker.pmf(wanted, request.at().allowed())
        except Found as found:
            return graph_of(asker.engine, found.args[0])


def odds_risk(watch: Stopwatch, armies: int) -> Fraction:
    import odds
    from odds.chains.waits import Waiting

    with watch.timing("load"):
        book = odds.load(HERE.parent / "examples" / "risk.md")
    graph = _chain(watch, book, "battle", "wins", {"attackers": armies, "defenders": armies})
    with watch.timing("solve"):
        return Waiting(graph).chance


def icepool_risk(watch: Stopwatch, armies: int) -> Fraction:
    import icepool

    @cache
    def fallen(attack: int, defence: int) -> Any:
        def compared(ours: tuple[int, ...], theirs: tuple[int, ...]) -> int:
            return sum(a > b for a, b in zip(ours[::-1], theirs[::-1], strict=False))

        return icepool.map(compared, *(icepool.d6.pool(n).expand() for n in (attack, defence)), star=False)

    def fight(attacking: int, defending: int) -> Any:
        if not (at_stake := min(2, attacking, defending)):
            return attacking, defending
        losses = fallen(min(3, attacking), min(2, defending))
        return losses.map(lambda lost: (attacking - at_stake + lost, defending - lost))

    with watch.timing("solve"):
        ends = icepool.Die([(armies, armies)]).map(fight, star=True, repeat="inf")
        return ends.marginals[1].probability(0)


def odds_corruption(watch: Stopwatch, **inputs: int) -> tuple[int, Fraction]:
    import odds
    from odds.chains.waits import Waiting

    graph = _chain(watch, odds.load("sancturi"), "corruption", "aberration", inputs)
    with watch.timing("solve"):
        return len(graph.moves), Waiting(graph).mean


def storm_corruption(watch: Stopwatch, **inputs: int) -> tuple[int, Fraction]:
    import stormpy

    program, _ = stormpy.instantiate_constants(
        stormpy.parse_prism_program(str(HERE / "corruption.prism")), inputs
    )
    (mean,) = stormpy.parse_properties('R=? [F "goal"]', program)
    options = stormpy.BuilderOptions()
    options.set_build_all_labels()
    options.set_build_all_reward_models()
    options.set_exploration_checks()  # or it accepts rows that do not sum to 1
    with watch.timing("build"):
        model = stormpy.build_model[stormpy.Rational](program, options=options)
    with watch.timing("solve"):
        result = stormpy.model_checking(model, mean, only_initial_states=True)
    return model.nr_states, Fraction(str(result.get_value(model.initial_states[0])))


@cache
def _loaded(book: str) -> Any:
    import odds

    return odds.load(HERE.parent / book)


def odds_pool(watch: Stopwatch, book: str, question: str, **inputs: int) -> list[Any]:
    """With the default budgets. The warm-up has compiled the question, as Python has compiled icepool's.

    It is then asked of the rulebook read afresh, with nothing compiled.
    """
    import odds
    from odds.exact.codegen import code_of

    rules = _loaded(book)
    with watch.timing("solve"):
        results = rules.ask(question, **inputs).results.values()
    if watch.is_warm:
        rules = odds.load(HERE.parent / book)
        code_of.cache_clear()
        with watch.timing("first"):
            rules.ask(question, **inputs)
    return [one._weights if isinstance(one, odds.Distribution) else one.exact for one in results]


def icepool_pool(watch: Stopwatch, book: str, question: str, **inputs: int) -> list[Any]:
    from benchmarks import pool_peers

    with watch.timing("solve"):
        found = getattr(pool_peers, question)(**inputs)
    watch.seconds["first"] = watch.seconds["solve"]  # it has nothing to compile
    return found if isinstance(found, list) else [found]


def odds_bluff(watch: Stopwatch, sides: int) -> Fraction:
    import odds

    with watch.timing("solve"):
        book = odds.load(HERE.parent / "examples/liars-dice.md")
        return book.ask("round", sides=sides, only="first_wins")["first_wins"].exact


def openspiel_bluff(watch: Stopwatch, sides: int) -> Fraction:
    from benchmarks import hidden_peer

    with watch.timing("solve"):
        return Fraction(hidden_peer.liars_dice(sides)).limit_denominator(1000)  # it gives a float


def odds_game(watch: Stopwatch, game: str, **inputs: int) -> Fraction:
    """Proved bounds, with the default budgets. Both tools' figures are compared to four places."""
    import odds

    with watch.timing("solve"):
        book = odds.load(HERE / f"{game}.md")
        (question,) = book.questions
        return round(book.ask(question, **inputs)["win"].low, 4)


def storm_game(watch: Stopwatch, game: str, **inputs: int) -> Fraction:
    import stormpy

    sound = stormpy.Environment()
    sound.solver().force_soundness = True
    with watch.timing("solve"):
        written = stormpy.parse_prism_program(str(HERE / f"{game}.prism"))
        program, _ = stormpy.instantiate_constants(written, inputs)
        (chance,) = stormpy.parse_properties('Pmax=? [F "goal"]', program)
        model = stormpy.build_model(program, chance)
        result = stormpy.model_checking(model, chance, only_initial_states=True, environment=sound)
    return round(Fraction(float(result.get_value(model.initial_states[0]))), 4)


WARM_UPS: dict[str, dict[str, int]] = {
    "dice": {"count": 3, "sides": 2, "keep": 2},
    "risk": {"armies": 1},
    "bluff": {"sides": 3},
    "corruption": {"wil": 1, "cha": 1, "energy": 1, "casts_per_day": 2, "rests": 2},
}


def fingerprint(result: Any) -> str:
    """Equal for equal results, whatever total a tool keeps its weights over."""
    if isinstance(result, list):
        return ",".join(map(fingerprint, result))
    if isinstance(result, Mapping):
        common = gcd(*result.values())
        numbers = (n for value, w in sorted(result.items()) if w for n in (value, w // common))
    else:
        parts = result if isinstance(result, tuple) else (result,)
        numbers = (n for part in parts for n in (part.numerator, part.denominator))
    digest = hashlib.sha256()
    for number in numbers:
        digest.update(f"{number if isinstance(number, str) else hex(number)},".encode())
    return digest.hexdigest()


def main(tool: str, kind: str, size: str, clock: str = "perf_counter") -> None:
    sys.set_int_max_str_digits(0)
    sys.setrecursionlimit(20_000)  # the peers recurse once for each die
    work, watch = globals()[f"{tool}_{kind}"], Stopwatch(getattr(time, clock))
    inputs = json.loads(size)
    # Never the timed inputs themselves, whose answers icepool would remember.
    smaller = {name: max(1, min(n // 2, 4)) if type(n) is int else n for name, n in inputs.items()}
    work(watch, **WARM_UPS.get(kind) or smaller)
    watch.is_warm = True
    result = work(watch, **inputs)
    states = result[0] if isinstance(result, tuple) else None
    print(json.dumps({"phases": watch.seconds, "result": fingerprint(result), "states": states}))


if __name__ == "__main__":
    main(*sys.argv[1:])
