"""Cycles of choices that raise something good at no cost: self-covering runs, as in Karp and Miller's trees.

The states may have no end, so they are searched outward from the start, on a grid of inputs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple, cast

from odds.chains.graph import Move
from odds.core import ir
from odds.core.analysis import walk
from odds.core.faults import Fault
from odds.core.lowering import Program
from odds.core.questions import lowered
from odds.dice.pmf import Pmf, lost
from odds.dice.unbounded import Sealed, Undecided
from odds.errors import OddsError, OverBudget, Refused
from odds.exact import processes
from odds.exact.flowgraph import ENDED
from odds.exact.runtime import Frame, Query, Run
from odds.language import declarations as d
from odds.language.polarity import Polarities, polarities_of
from odds.language.values import Rational, Value, listed, plural
from verify.evidence import grids
from verify.evidence.replay import Lenient
from verify.findings import Finding, Proof
from verify.ledger.context import Context, proof

_GRID = 30
_STARTS = 200
_LONGEST = 12
"""Steps in a cycle."""
_SHARE_OF_WORK = 200
_ROUNDS = 300
_LEAPS = (10**3, 10**6, 10**12)


class _Step(NamedTuple):
    choices: tuple[tuple[ir.Choose, Value], ...]
    end: int
    """The state that it is sure to reach, or to better."""


class _Cycle(NamedTuple):
    start: int
    steps: tuple[_Step, ...]
    name: str
    """The state that it improves."""
    endless: bool


class _Starter(Lenient):
    """Notes the processes that a routine starts, and solves none."""

    runs: list[Run]

    def start(self, process: ir.Process, arguments: Frame) -> Run:
        self.runs.append(run := super().start(process, arguments))
        return run

    def look(self, query: Query) -> Pmf[Value]:
        raise Refused("")

    def stop(self, error: Fault | Refused) -> None:
        """Faults have checks of their own."""


def check(context: Context) -> Iterator[Finding | Proof]:
    model, program = context.model, Program.of(context.model, promises=True)
    for process in model.processes.values():
        chooses = any(
            isinstance(op, ir.Choose) and not op.against for op in walk(*program.process(process).step)
        )
        if chooses and (merits := polarities_of(model, process)).signs:
            context.doing(f"endless gains in {process.name}")
            yield from _search(context, process, merits)


def _runs(engine: _Starter, process: d.Process) -> Iterator[tuple[d.Routine, grids.Point, Run]]:
    model, program = engine.model, engine.program
    questions = [one for one in model.questions.values() if process in model.uses(one)]
    for question in questions:
        asked = lowered(program, question)
        for point in grids.sample(question.parameters, _GRID // len(questions) + 1):
            engine.runs = []
            with suppress(OddsError, Undecided):
                if engine.run(asked.guard, point).weights:
                    for result in (one for one in asked.results if process in one.processes):
                        with suppress(Refused):
                            engine.run(result.routine, point)
            yield from ((question, point, run) for run in engine.runs if run.process.declared is process)
    for point in grids.sample(process.parameters, _GRID) if process.ranged and not questions else ():
        yield process, point, Run(program.process(process), tuple(point.values()))


def _search(context: Context, process: d.Process, merits: Polarities) -> Iterator[Finding | Proof]:
    meter, budget = context.meter(), context.limits.work // _SHARE_OF_WORK
    engine, tried, starts = (
        _Starter(Program.of(context.model, promises=True), context.readings, meter),
        set(),
        0,
    )
    for routine, point, run in _runs(engine, process):
        if meter.spent > budget:
            break
        if run.arguments in tried:
            continue
        tried.add(run.arguments)
        with suppress(OddsError, Undecided):
            space = _Space(engine, run, merits)
            try:
                cycle = space.first_cycle(until=meter.spent + budget // (1 + len(tried)))
            finally:
                starts += space.starts
            if cycle:
                yield _finding(context, routine, point, space, cycle)
                return
    if starts:
        over = (
            f"cycles of up to {_LONGEST} {plural(process.unit)} from {starts} situation{'s' * (starts != 1)}"
        )
        yield proof("endless-gain", process, "No endless gain was found", over, verdict="bounded")


class _Space:
    """One run's states. A step counts only if no roll, and no opponent, can take it anywhere worse."""

    def __init__(self, engine: Lenient, run: Run, merits: Polarities) -> None:
        self.process, self.merits, self.starts = run.process, merits, 0
        # A total that is called neither good nor bad only keeps count.
        kept = [
            name for name in run.process.state_names if name in merits.signs or name not in run.process.totals
        ]
        self.stepper = processes.stepper_for(engine, run, processes.Slice(frozenset(kept)))
        constants = processes.fixed(engine, run)
        self._opening = self.stepper.opening(
            constants, run.process.state_names, processes.first_states(engine, run)
        )
        self.kept, self._steps = kept, dict[int, list[_Step]]()
        self._slots = {name: self.stepper.live.index(name) for name in merits.signs}

    def _split(self, number: int) -> tuple[object, tuple[Rational, ...]]:
        """What has to come round again, and the rest, with more always the better."""
        values, signs = self.stepper.values(number), self.merits.signs
        same = tuple(value for name, value in values.items() if name not in signs)
        worth = (sign * cast(Rational, values.get(name, 0)) for name, sign in signs.items())
        return (self.stepper.sites[number], same), tuple(worth)

    def _covers(self, later: int, earlier: int) -> bool:
        (same, worth), (other, less) = self._split(later), self._split(earlier)
        return same == other and all(a >= b for a, b in zip(worth, less, strict=True))

    def _worst(self, moves: Sequence[Move], origin: int) -> int | None:
        """A roll that changes nothing can be made again, so it does not count."""
        ends = [to for move in moves for to in move.to.weights]
        if (
            not ends
            or any(lost(move.to) for move in moves)
            or any(type(self.stepper.frames[to]) is Sealed for to in ends)
        ):
            return None
        if len(moves) == 1:
            ends = [to for to in ends if to != origin] or ends
        worst = min(ends, key=lambda to: self._split(to)[1])
        return worst if all(self._covers(to, worst) for to in ends) else None

    def steps(self, number: int) -> list[_Step]:
        if number not in self._steps:
            self._steps[number] = list(self._onward(number, number, ()))
        return self._steps[number]

    def _onward(self, at: int, origin: int, made: tuple[tuple[ir.Choose, Value], ...]) -> Iterator[_Step]:
        choose, moves = self.stepper.choice_at(at), self.stepper.moves(at)
        ours = choose if choose and not choose.against else None
        for option in [[move] for move in moves] if ours else [moves]:
            choices = (*made, (ours, option[0].choice)) if ours else made
            if (to := self._worst(option, origin)) is None or self.stepper.is_end(to):
                continue
            yield from (
                self._onward(to, origin, choices) if self.stepper.choice_at(to) else [_Step(choices, to)]
            )

    def first_cycle(self, until: int) -> _Cycle | None:
        """From the situations nearest the start, until the meter reads `until`."""
        stepper, waiting = self.stepper, list(self._opening.to.weights)
        seen = set(waiting)
        for number in waiting:
            if self.starts >= _STARTS or (self.starts and stepper.meter.spent > until):
                break
            if stepper.sites[number] == ENDED and type(stepper.frames[number]) is not Sealed:
                self.starts += 1
                if cycle := self._cycle_from(number, until):
                    return cycle
            onward = [to for move in stepper.moves(number) for to in move.to.weights if to not in seen]
            seen.update(onward)
            waiting += dict.fromkeys(onward)
        return None

    def _cycle_from(self, start: int, until: int) -> _Cycle | None:
        """Breadth first, leaving out each state that is no better than one already met."""
        paths: list[tuple[_Step, ...]] = [()]
        best = {self._split(start)[0]: [start]}
        for path in paths:
            if len(path) == _LONGEST or (path and self.stepper.meter.spent > until):
                break
            for step in self.steps(path[-1].end if path else start):
                rivals = best.setdefault(self._split(step.end)[0], [])
                self.stepper.meter.spend(4 + 4 * len(rivals))
                if step.end != start and self._covers(step.end, start):
                    if cycle := self._judged(start, (*path, step)):
                        return cycle
                elif not any(self._covers(rival, step.end) for rival in rivals):
                    rivals.append(step.end)
                    paths.append((*path, step))
        return None

    def _judged(self, start: int, steps: tuple[_Step, ...]) -> _Cycle | None:
        """Wages and healing are sound if steps count or the gain ends. Getting back more than was paid is not."""
        worths = [self._split(number)[1] for number in (start, *(step.end for step in steps))]
        gained = [at for at, (a, b) in enumerate(zip(worths[0], worths[-1], strict=True)) if b > a]
        paid = [at for at in gained if any(worth[at] < worths[0][at] for worth in worths)]
        if not any(step.choices for step in steps) or (self.merits.timed and not paid):
            return None
        name = list(self.merits.signs)[(paid or gained)[0]]
        endless = self._repeats(start, steps, 2) and all(
            self._repeats(self._raised(start, name, leap), steps, 2) for leap in _LEAPS
        )
        endless = endless and self._repeats(start, steps, _ROUNDS)
        return (
            _Cycle(start, steps, name, endless)
            if endless or (paid and self._repeats(start, steps, 2))
            else None
        )

    def _raised(self, number: int, name: str, leap: int) -> int:
        frame, slot = list(cast(Frame, self.stepper.frames[number])), self._slots[name]
        frame[slot] = cast(Rational, frame[slot]) + leap * self.merits.signs[name]
        return self.stepper.number(ENDED, tuple(frame))

    def _repeats(self, at: int, steps: tuple[_Step, ...], rounds: int) -> bool:
        for _ in range(rounds):
            before: int = at
            for step in steps:
                if (end := self._taken(at, step)) is None:
                    return False
                at = end
            if at == before or not self._covers(at, before):
                return False
        return True

    def _taken(self, origin: int, step: _Step) -> int | None:
        """The same choices from another state, if they can be made there."""
        stepper, choices = self.stepper, list(step.choices)
        at = self._worst(stepper.moves(origin), origin)
        while at is not None and (choose := stepper.choice_at(at)):
            if choose.against:
                at = self._worst(stepper.moves(at), origin)
            elif choices and choices[0][0].place == choose.place:
                wanted = choices.pop(0)[1]
                try:
                    at = self._worst([move for move in stepper.moves(at) if move.choice == wanted], origin)
                except OverBudget:
                    stepper.meter.restart()
                    return None
            else:
                return None
        return None if at is None or choices or stepper.is_end(at) else at

    def said(self, number: int, names: Sequence[str]) -> str:
        values, say = self.stepper.values(number), self.stepper.runtime.model.say
        titles = {state.declared.name: state.declared.title for state in self.process.states}
        return ", ".join(f"{titles[name]} {say(values[name])}" for name in names)


def _finding(
    context: Context, routine: d.Routine, point: grids.Point, space: _Space, cycle: _Cycle
) -> Finding:
    process, say = space.process.declared, context.model.say
    state = next(one for one in process.states if one.name == cycle.name)

    def choices(step: _Step) -> str:
        said = [
            say(v) if isinstance(v, str) else f"{op.binder.name.replace('_', ' ')} {say(v)}"
            for op, v in step.choices
        ]
        return listed(said) if said else "wait"

    turns = [
        f"{words}{f' {len(alike)} times' * (len(alike) > 1)} ({space.said(alike[-1].end, [cycle.name])})"
        for words, group in groupby(cycle.steps, choices)
        for alike in [list(group)]
    ]
    given = context.said(routine.parameters, grids.unusual(routine.parameters, point))
    way = "rise" if space.merits.signs[cycle.name] > 0 else "fall"
    how_long = "for ever" if cycle.endless else "round after round"
    places = dict.fromkeys(op.place for step in cycle.steps for op, _ in step.choices)
    return context.finding(
        "endless-gain",
        process.name,
        next(iter(places)),
        f"{state.title} can {way} {how_long} at no cost{f', with {given}' * bool(given)}."
        f" From {space.said(cycle.start, space.kept)}: {', then '.join(turns)}, and again",
        point,
        detail=cycle.name,
        extent=None if cycle.endless else "until a cap or an ending stops it",
        witness_told=True,
        help="take the profit out, or give it a cost: a state that it uses up, or a total marked `, lower is better`",
        related=((state.place, "the quantity"),),
    )
