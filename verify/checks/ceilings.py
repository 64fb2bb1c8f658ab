"""Levels that a process declares but that its own rules keep it from, however long it goes on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Self

from odds.chains.graph import Graph
from odds.core.subjects import Subject
from odds.dice.unbounded import Undecided
from odds.errors import OddsError
from odds.exact import processes
from odds.exact.engine import Engine
from odds.language import declarations as d
from verify.evidence.grids import Point
from verify.evidence.replay import Incomplete, Starts
from verify.evidence.witnesses import Witnesses
from verify.findings import Entry, Finding
from verify.ledger.context import REPLAY_SHARE, Context
from verify.ledger.obligation import Decision, Obligation
from verify.symbolic.prover import Undecidable
from verify.symbolic.terms import Unsupported, both, negated, same
from verify.symbolic.translation import Started, Translation
from verify.symbolic.values import as_number

_STRETCH = 8
Bounds = dict[d.State, int]


class LevelsAreReached(Obligation[Bounds]):
    """The witness is an invariant that keeps a state below the top of its range."""

    check, undecided = "unreachable", "possible"
    declared: d.Routine

    def __init__(self, context: Context, declared: d.Routine, process: d.Process) -> None:
        super().__init__(context, declared, process.place, "levels")
        self._process, self._subject = process, context.subject(declared)

    @classmethod
    def of(cls, context: Context, declared: d.Routine) -> Iterable[Self]:
        processes = (
            used for used in (declared, *context.model.uses(declared)) if isinstance(used, d.Process)
        )
        return [
            cls(context, declared, process)
            for process in processes
            if any(state.domain for state in process.states)
        ]

    def _run(self, stretch: int) -> tuple[Translation, Started]:
        translation = self.context.translation(self._subject, stretch=stretch)
        runs = (
            [run for run in translation.runs if run.process.declared is self._process] if translation else []
        )
        if translation is None or len(runs) != 1:
            raise Incomplete
        translation.meter.restart()
        return translation, runs[0]

    def examine(self, point: Point) -> Bounds | None:
        with suppress(Unsupported):
            if _bounds(*self._run(1), lowest=False) and (bounds := self._widened):
                return bounds
        raise Incomplete

    @cached_property
    def _widened(self) -> Bounds:
        """A bound that only the range of a choice sets is no fault of the rules, so that range is widened."""
        wide, run = self._run(_STRETCH)
        bounds = _bounds(wide, run).items()
        return {state: top for state, top in bounds if not _is_expected(self._subject, wide, run, state, top)}

    def shows(self, finding: Finding, witness: Point) -> bool:
        return bool(self._widened)

    def findings(self, decision: Decision[Bounds]) -> Iterator[Finding]:
        assert decision.evidence
        yield self._finding(decision.evidence, None)

    def explained(self, finding: Finding, witness: Point) -> Finding:
        with suppress(Incomplete, Unsupported):
            for state, top in (bounds := self._widened).items():
                return self._finding(
                    bounds, _reaching(self.context, self._subject, *self._run(1), state, top)
                )
        return finding

    def _finding(self, bounds: Bounds, witness: Point | None) -> Finding:
        process, (first, top) = self._process, next(iter(bounds.items()))
        said = [
            f"{state.title} never passes {bound}, though its range is {state.domain}"
            for state, bound in bounds.items()
        ]
        reached = f"the witness gets to {first.title} {top}" if witness else None
        assert first.domain
        return self.context.finding(
            self.check,
            process.name,
            first.domain.place,
            f"{process.title}, whatever the inputs, rolls and choices: {'; '.join(said)}",
            witness,
            detail=self.detail,
            extent="; ".join(filter(None, (self._subject.everywhere, reached))) or None,
            reproduction=self.context.reproduction(self.declared, witness) if witness else None,
            help="give the rules a way to go higher, or lower the declared range",
        )

    @classmethod
    def merged(cls, entries: Sequence[Entry]) -> Entry | None:
        """Another use of the process may go higher."""
        return replace(entries[0], verdict="possible", findings=()) if entries[1:] else entries[0]


def _bounds(translation: Translation, run: Started, lowest: bool = True) -> dict[d.State, int]:
    """For each state that cannot reach the top of its range, a bound, or the `lowest`, that can be proved."""
    cycle, numbers, bounds = run.cycle, run.cycle.numbers(), dict[d.State, int]()

    def never_above(state: d.State, top: int) -> bool:
        known = [numbers[other.name] <= bound for other, bound in (bounds | {state: top}).items()]
        starts_above = both(cycle.entered, cycle.initially(numbers[state.name]) > top)
        return not (
            translation.prover.possible(starts_above)
            or translation.prover.possible(cycle.again, *known, cycle.next(numbers[state.name]) > top)
        )

    ranged = [
        (state, values)
        for state in run.process.declared.states
        if state.domain and state.name in numbers and isinstance(values := state.domain.values, range)
    ]
    for turn, (state, values) in enumerate(ranged * min(2, len(ranged))):
        if (
            turn == len(ranged) and not bounds
        ):  # a second pass is for bounds that follow from those of the first
            break
        low, high = values[0], bounds.get(state, values[-1]) - 1
        if high >= low and never_above(state, high) and translation.prover.possible(cycle.entered):
            while lowest and low < high:
                middle = (low + high) // 2
                low, high = (low, middle) if never_above(state, middle) else (middle + 1, high)
            bounds[state] = high
    return bounds


def _is_expected(subject: Subject, translation: Translation, run: Started, state: d.State, top: int) -> bool:
    """Whether the bound is just the top of an input's range, or where the process stops, or falls from."""
    cycle, possible = run.cycle, translation.prover.possible
    goes_on = negated(translation.ended(run.process, cycle.before))
    tops = {parameter.domain.bounds[1] for parameter in subject.parameters if parameter.domain}
    start, before, after = (
        as_number(values[state.name]) for values in (cycle.start, cycle.before, cycle.after)
    )
    starts_there = possible(cycle.entered, same(start, top))
    stops_there = not possible(cycle.inside, same(before, top), goes_on)
    return (
        top in tops or stops_there or (starts_there and possible(cycle.again, negated(same(before, after))))
    )


def _reaching(
    context: Context, subject: Subject, translation: Translation, run: Started, state: d.State, top: int
) -> Point | None:
    """The inputs nearest the defaults with which the engine, too, gets as far as the bound."""
    cycle, level = run.cycle, run.cycle.numbers()[state.name]
    with suppress(Undecidable, Undecided, OddsError):
        last_step = both(cycle.again, level < top, same(cycle.next(level), top))
        point = Witnesses(translation, subject.parameters).nearest(last_step)
        if point is None:
            return None
        engine, starts = context.engine(REPLAY_SHARE), Starts()
        starter = Engine(engine.program, engine.readings, engine.meter, observer=starts)
        for started in starts.of(starter, [subject.routine], point):
            if started.process is run.process:
                stepper = processes.stepper_for(engine, started, processes.Slice(frozenset([state.name])))
                states, names = processes.first_states(engine, started), run.process.state_names
                opening = stepper.opening(processes.fixed(engine, started), names, states)
                graph = Graph(stepper, opening, lambda n: stepper.describe(n).get(state.name) == top)  # noqa: B023
                return point if graph.goals else None
    return None
