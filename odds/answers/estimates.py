"""A question answered by sampling. No figure here is exact, and each says how far off it may be."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Literal, cast

from odds.answers.distribution import Json, json_value
from odds.answers.inputs import Inputs
from odds.answers.request import Request
from odds.answers.results import Answer, Fact, NoResult
from odds.core.faults import Fault, NoValue
from odds.core.operators import sort_key
from odds.core.questions import Result
from odds.dice.unbounded import Undecided
from odds.errors import OverBudget, Refused
from odds.exact.engine import Engine
from odds.language.values import Rational, Value, plural
from odds.limits import Limits, Meter
from odds.sampling.intervals import FEWEST as FEWEST
from odds.sampling.intervals import Interval, for_chance, for_mean

if TYPE_CHECKING:
    from odds.sampling.estimator import Estimator, Tally

PLAYINGS = 10_000
"""Enough to put any chance within one point in a hundred."""
_GUARD_PLAYINGS = 200
_MUCH_WIDER = 1.25
_BUDGETS = 2
"""A question's results share this many times the limit on work."""


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A `chance` has its `chance`, and a `number` its `value`. A `distribution` has `outcomes`, and if they are
    numbers a `mean`, `median` and `p90`. A `wait` has those three, and the `chance` that it ever ends. A `chain` has
    the chance of reaching each stage as its `outcomes`, and `stays`.
    """

    kind: ClassVar[str] = "estimate"
    of: Literal["chance", "number", "distribution", "wait", "chain"]
    playings: int
    cut_short: int
    """How many playings were stopped early. The interval of a chance allows for their going either way."""
    chance: Interval | None = None
    value: Interval | None = None
    mean: Interval | None = None
    median: Interval | None = None
    p90: Interval | None = None
    outcomes: Mapping[Value, Interval] = field(default_factory=dict)
    stays: Mapping[Value, Interval] = field(default_factory=dict)
    """The mean steps spent at each stage, given that it is reached. Left out if too few playings got there."""
    unit: str = ""
    why: str | None = None
    """Why there is no mean."""
    unplayed: Rational | None = None
    """A value that the rules allow and no trace gave, if allowing for it made the interval of the mean much wider."""

    @property
    def figures(self) -> dict[str, Interval]:
        """Those that it has, apart from its `outcomes` and `stays`."""
        names = "chance", "value", "mean", "median", "p90"
        return {name: interval for name in names if (interval := getattr(self, name))}

    def to_json(self) -> Json:
        outcomes, stays = (
            [{"value": json_value(value), **interval.to_json()} for value, interval in part.items()]
            for part in (self.outcomes, self.stays)
        )
        more = {
            "outcomes": outcomes,
            "stays": stays,
            "unit": self.unit,
            "why": self.why,
            "unplayed": json_value(self.unplayed),
        }
        return {
            "kind": self.kind,
            "of": self.of,
            "confidence": 0.95,
            "playings": self.playings,
            "cut_short": self.cut_short,
            **{name: interval.to_json() for name, interval in self.figures.items()},
            **{name: said for name, said in more.items() if said},
        }


@dataclass(frozen=True, kw_only=True)
class Estimates:
    asked: Answer
    """The inputs and readings, with no results."""
    seed: int
    results: Mapping[str, Estimate | Fact | NoResult]
    """A `Fact` is a value for which nothing had to be sampled."""

    def __getitem__(self, name: str) -> Estimate | Fact | NoResult:
        return self.results[name]

    def to_json(self) -> Json:
        results = {name: result.to_json() for name, result in self.results.items()}
        return (
            self.asked.to_json() | {"seed": self.seed} | ({} if self.asked.refused else {"results": results})
        )


@dataclass(frozen=True)
class EstimatedSweep:
    """No row is called best: rows that are close could change places with another seed."""

    swept: Mapping[str, Sequence[Value]]
    rows: tuple[Estimates, ...]

    def to_json(self) -> list[Json]:
        return [row.to_json() for row in self.rows]


def estimated_sweep(request: Request, seed: int, playings: int) -> EstimatedSweep:
    rows = []
    for inputs in request.rows():
        try:
            rows.append(estimates(inputs, request.only, seed, playings, lambda words: None))
        except (Refused, Fault) as error:
            asked = replace(inputs.as_sampled(), refused=error.message)
            rows.append(Estimates(asked=asked, seed=seed, results={}))
    return EstimatedSweep(dict(request.swept), tuple(rows))


def estimates(
    inputs: Inputs, only: Collection[str] | None, seed: int, playings: int, progress: Callable[[str], None]
) -> Estimates:
    from odds.sampling.estimator import Estimator, NotEstimated

    asker, arguments = inputs.asker, tuple(inputs.allowed().values())
    exact, guard, usual = asker.engine, asker.lowered.guard, Limits()
    wanted = [lowered for lowered in asker.lowered.results if only is None or lowered.name in only]
    # A limit that was lowered to stop exact work sooner does not make the estimate worse.
    limits = exact.meter.limits
    work, dice = max(limits.work, usual.work), max(limits.dice, 10 * usual.dice)
    budget = min(work, _BUDGETS * work // max(1, len(wanted))) * max(1, playings // PLAYINGS)
    meter = Meter(
        replace(limits, work=budget + work, dice=dice, outcomes=max(limits.outcomes, usual.outcomes))
    )
    engine = Engine(exact.program, exact.readings, meter)
    engine.consulted = exact.consulted
    sampler = Estimator(engine, exact, playings, budget, arguments)
    if guard.body:
        sampler.random.seed(seed)
        with suppress(NoValue, NotEstimated, Undecided):
            sampler.tally(partial(sampler.function(guard), *arguments), most=_GUARD_PLAYINGS)
    results: dict[str, Estimate | Fact | NoResult] = {}
    for shown in wanted:
        progress(f"playing for {shown.name}")
        sampler.random.seed(f"{seed} {shown.name}")
        meter.restart()
        found: Estimate | Fact | NoResult | None
        try:
            found = _estimated(sampler, shown, arguments)
        except NoValue as error:
            found = NoResult(error.message)
        except (NotEstimated, OverBudget) as error:
            found = NoResult(f"not estimated: {error.args[0]}", unsettled=True)
        except Undecided:
            found = NoResult("not estimated: an open-ended roll leaves a figure within it unknown", True)
        except (OverflowError, RecursionError):
            found = NoResult("not estimated: its numbers are too large, or its rules too deeply nested", True)
        if found is not None:
            results[shown.name] = found
    return Estimates(asked=inputs.as_sampled(), seed=seed, results=results)


def _estimated(sampler: Estimator, lowered: Result, arguments: tuple[Value, ...]) -> Estimate | Fact | None:
    from odds.sampling.estimator import Tally

    if lowered.random or lowered.measure:
        tally = sampler.tally(partial(sampler.function(lowered.routine), *arguments))
        return (
            None
            if None in tally.counts
            else _counted(tally, lowered.measure, list(sampler.engine.model.spellings))
        )
    found = sampler.derived(lowered.routine, arguments)
    if isinstance(found.value, Tally):
        tally = found.value
        if lowered.look == "chain":
            return _chain(tally, list(sampler.engine.model.spellings))
        arrived = (steps for steps in tally.counts if isinstance(steps, int))
        wait = _summarised(tally, "wait")
        return replace(wait, chance=tally.chance(*arrived), unit=plural(tally.unit))
    if not found.interval:
        return None if found.value is None else Fact(found.value, sampler.engine.model.say(found.value))
    playings, cut = sum(t.playings for t in found.tallies), sum(t.cut_short for t in found.tallies)
    return Estimate(
        of="number",
        playings=playings,
        cut_short=cut,
        value=found.interval,
        unplayed=next(filter(None, map(_telling, found.tallies)), None),
    )


def _counted(tally: Tally, measure: str | None, names: list[Value]) -> Estimate:
    counted = partial(Estimate, playings=tally.playings, cut_short=tally.cut_short)
    if measure == "mean":
        return counted(of="number", value=tally.mean(), unplayed=_telling(tally))
    first = next(iter(tally.counts))
    if isinstance(first, bool):
        return counted(of="chance", chance=tally.chance(True))
    summary = (
        counted(of="distribution") if isinstance(first, str | tuple) else _summarised(tally, "distribution")
    )
    return replace(summary, outcomes={value: tally.chance(value) for value in _ordered(tally.counts, names)})


def _telling(tally: Tally) -> Rational | None:
    if not tally.unplayed:
        return None
    plain, widened = replace(tally, unplayed=set()).mean(), tally.mean()
    furthest = max(cast("set[Rational]", tally.unplayed), key=lambda value: abs(value - plain.estimate))
    return furthest if widened.high - widened.low > _MUCH_WIDER * (plain.high - plain.low) else None


def _ordered(values: Collection[Value], names: list[Value]) -> list[Value]:
    return sorted(values, key=lambda value: (names.index(value) if value in names else 0, sort_key(value)))


def _chain(tally: Tally, names: list[Value]) -> Estimate:
    """A playing that was cut short may have gone on to any stage, and stayed there for any time."""
    steps: dict[Value, Counter[Rational]] = defaultdict(Counter)
    for playing, count in tally.counts.items():
        for stage, spent in cast("tuple[tuple[Value, int], ...]", playing):
            steps[stage][spent] += count
    stages, cut = _ordered(steps, names), tally.cut_short
    timed = [
        stage for stage in stages if not cut and steps[stage].total() >= FEWEST and min(steps[stage]) >= 0
    ]
    return Estimate(
        of="chain",
        playings=tally.playings,
        cut_short=cut,
        outcomes={stage: for_chance(steps[stage].total(), tally.playings, cut) for stage in stages},
        stays={stage: for_mean(steps[stage]) for stage in timed if any(steps[stage])},
        unit=plural(tally.unit),
        why="playings that were cut short could move the time at a stage by any amount" if cut else None,
    )


def _summarised(tally: Tally, of: Literal["distribution", "wait"]) -> Estimate:
    from odds.sampling.estimator import NotEstimated

    median, p90 = (tally.quantile(share, of == "wait") for share in (0.5, 0.9))
    found = Estimate(of=of, playings=tally.playings, cut_short=tally.cut_short, median=median, p90=p90)
    try:
        return replace(found, mean=tally.mean(), unplayed=_telling(tally))
    except NotEstimated as error:
        return replace(found, why=error.args[0])
