"""Levels that a process declares but that its own rules keep it from, however long it goes on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from odds.chains.graph import Graph
from odds.core.subjects import Subject
from odds.dice.unbounded import Undecided
from odds.errors import OddsError
from odds.exact import processes
from odds.language import declarations as d
from verify.evidence.grids import Point
from verify.evidence.replay import Audit
from verify.evidence.witnesses import Witnesses
from verify.findings import Finding
from verify.ledger.context import REPLAY_SHARE, Context
from verify.symbolic.prover import Undecidable
from verify.symbolic.terms import both, negated, same
from verify.symbolic.translation import Started, Translation
from verify.symbolic.values import as_number

STRETCH = 8


def ceilings(
    context: Context, subject: Subject, translation: Translation
) -> Iterator[tuple[d.Process, Finding | None]]:
    for index, run in enumerate(translation.runs):
        found = None
        if _bounds(translation, run, lowest=False):
            # A bound that only the range of a choice sets is no fault of the rules, so that range is widened.
            wide = context.translation(subject, stretch=STRETCH)
            if wide and (bounds := _bounds(wide, wide.runs[index])):
                bounds = {
                    state: top
                    for state, top in bounds.items()
                    if not _is_expected(subject, wide, wide.runs[index], state, top)
                }
                found = _finding(context, subject, translation, run, bounds) if bounds else None
        yield run.process.declared, found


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
    tops = {one.domain.bounds[1] for one in subject.parameters if one.domain}
    start, before, after = (
        as_number(values[state.name]) for values in (cycle.start, cycle.before, cycle.after)
    )
    starts_there = possible(cycle.entered, same(start, top))
    stops_there = not possible(cycle.inside, same(before, top), goes_on)
    return (
        top in tops or stops_there or (starts_there and possible(cycle.again, negated(same(before, after))))
    )


def _finding(
    context: Context,
    subject: Subject,
    translation: Translation,
    run: Started,
    bounds: dict[d.State, int],
) -> Finding:
    process, (first, top) = run.process.declared, next(iter(bounds.items()))
    said = [
        f"{state.title} never passes {bound}, though its range is {state.domain}"
        for state, bound in bounds.items()
    ]
    witness = None if context.terse else _reaching(context, subject, translation, run, first, top)
    question, reached = subject.declared, f"the witness gets to {first.title} {top}" if witness else None
    assert first.domain
    return context.finding(
        "unreachable",
        process.name,
        first.domain.place,
        f"{process.title}, whatever the inputs, rolls and choices: {'; '.join(said)}",
        witness,
        detail="levels",
        extent="; ".join(filter(None, (subject.everywhere, reached))) or None,
        command=context.command(question, witness) if witness and isinstance(question, d.Question) else None,
        help="give the rules a way to go higher, or lower the declared range",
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
        engine = context.engine(REPLAY_SHARE)
        for started in Audit(subject, context.readings, engine.meter).runs(point):
            if started.process is run.process:
                stepper = processes.stepper_for(engine, started, processes.Slice(frozenset([state.name])))
                states, names = processes.first_states(engine, started), run.process.state_names
                opening = stepper.opening(processes.fixed(engine, started), names, states)
                graph = Graph(stepper, opening, lambda n: stepper.describe(n).get(state.name) == top)  # noqa: B023
                return point if graph.goals else None
    return None
