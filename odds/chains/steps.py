"""One step of a process, compiled for just the states that a result depends on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from odds.chains.legs import Legs, cut
from odds.errors import OddsError, RulebookError
from odds.exact.costs import WEIGH_EVERY, weigh
from odds.exact.engine import Engine
from odds.exact.faults import Fault
from odds.exact.liveness import Live, can_refuse, live_before, sliced
from odds.exact.measures import lost
from odds.exact.spread import Spread, Weight, certain, gather
from odds.exact.statements import Exits, Program, Stage
from odds.exact.tail import Undecided
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.values import Record

Frame = tuple[Any, ...]


class Decision(NamedTuple):
    """A step that has got as far as a choice."""

    choose: s.Choose
    frame: Frame


class Move(NamedTuple):
    """Where a step or a choice leads: situations by number, and what each way adds to the total."""

    choice: Any
    to: Spread
    gains: list[tuple[int, Any, Weight]]


Policy = Callable[[Decision], Any]


class Setup:
    """A process compiled as far as its start."""

    def __init__(self, engine: Engine, process: d.Process) -> None:
        self.engine, self.process = engine, process
        names = [one.name for one in (*process.parameters, *process.states)]
        self.program = Program(engine, names, *process.body, *process.states, *process.step, *process.endings)
        self.states = frozenset(state.name for state in process.states)
        everything = frozenset(self.program.slots)
        self._prepare = self.program.stage(process.body, everything)
        starts = tuple(s.Assign(state.place, state.name, state.start) for state in process.states)
        self._begin = self.program.stage(starts, everything)
        self._fixed = frozenset([*names, *s.variables_set(*process.body)]) - self.states
        self._tests: dict[s.If, Callable[[Frame], Any]] = {}

    def prepared(self, arguments: tuple[Any, ...]) -> Spread:
        """The frame of what is fixed; nothing at all, if an auditing engine meets a refusal."""
        return self._prepare(certain(self.program.frame(arguments)), [])

    def start(self, arguments: tuple[Any, ...]) -> Spread:
        return self._begin(self.prepared(arguments), [])

    def settled_branches(self, arguments: tuple[Any, ...]) -> frozenset[tuple[s.If, bool]]:
        """The `if`s of the step that go the same way throughout, and which way."""
        settled = set()
        for frame in self.prepared(arguments).weights:
            for line in self.process.step:
                if (
                    isinstance(line, s.If)
                    and s.variables_read(line.test) <= self._fixed
                    and not self.engine.model.rolls(line.test)
                ):
                    if line not in self._tests:
                        self._tests[line] = self.program.value(line.test)
                    try:
                        settled.add((line, bool(self._tests[line](frame))))
                    except (OddsError, Undecided):
                        continue  # it is raised again if a step gets that far
        return frozenset(settled)


class Stepper:
    """Numbers the situations of a process, and works out the moves from each only once.

    `total` names a total to report as gains on moves instead of holding it in the state. With a
    `policy`, choices are made inside the step; without one, each is a situation of its own.
    """

    def __init__(
        self, setup: Setup, lines: s.Block, live: Live, total: str | None, policy: Policy | None
    ) -> None:
        self.setup, self.lines, self.live, self.total, self._policy = setup, lines, live, total, policy
        self.engine, self.process, program = setup.engine, setup.process, setup.program
        self.situations: list[Frame | Decision] = []
        self._numbers: dict[Frame | Decision, int] = {}
        self._moves: dict[int, list[Move]] = {}
        self._decisions: dict[Decision, Spread] = {}
        self._blank = program.blanker(live)
        self._endings = [(program.value(ending.test), ending) for ending in self.process.endings]
        self._total_slot = program.slots[total] if total else None
        self._shown = tuple(state.name for state in self.process.states if state.name in live)
        self._shown_slots = [program.slots[name] for name in self._shown]
        self._viewed = (*self._shown, "ended")
        named = (*self._shown, *sorted(s.variables_set(*self.process.step) - setup.states))
        self._described = {name: program.slots[name] for name in named if name != total}
        self._choices: dict[s.Choose, tuple[Callable[..., Any], Callable[..., Any], Stage]] = {}
        for choose, rest in _continuations(lines, ()):
            options = program.bindings([_stretched(choose.binder, self.engine.stretch)])
            blank = program.blanker(live_before((choose, *rest), live))
            self._choices[choose] = options, blank, program.stage(rest, live)
        self._step = self._compiled_step()

    def _compiled_step(self) -> Callable[[Frame], Move]:
        program, engine = self.setup.program, self.engine
        if self._choices or engine.auditing:
            stage = program.stage(self.lines, self.live)
            return lambda frame: self._move(None, self.outcomes(stage, frame))
        legs = cut(engine.model, self.lines, self.live)
        if self.total:
            frames_after = Legs(program, legs, self.live, lambda frame: frame)
            return lambda frame: self._move(None, frames_after(frame))
        numbers_after = Legs(program, legs, self.live, self.number)
        return lambda frame: Move(None, self._all_of(numbers_after(frame)), [])

    @property
    def has_choices(self) -> bool:
        return bool(self._choices) and self._policy is None

    def start(self, arguments: tuple[Any, ...]) -> Spread:
        frames = self.setup.start(arguments)
        return frames.map(lambda frame: self.number(self._blank([*frame, None])))

    def ending(self, number: int) -> d.Ending | None:
        situation = self.situations[number]
        if type(situation) is not Decision:
            for test, ending in self._endings:
                if test(situation):
                    return ending
        return None

    def view(self, number: int) -> Record | None:
        """What a query sees; None in the middle of a step."""
        frame = self.situations[number]
        if type(frame) is Decision:
            return None
        values = (*[frame[slot] for slot in self._shown_slots], self.ending(number) is not None)
        return Record(self._viewed, values)

    def moves(self, number: int) -> list[Move]:
        if number not in self._moves:
            self.engine.meter.spend(30)
            situation = self.situations[number]
            if isinstance(situation, Decision):
                moves = [
                    self._move(c, self._resumed(situation, frame)) for c, frame in self.options(situation)
                ]
            else:
                moves = [] if self.ending(number) else [self._step(situation)]
            self._moves[number] = moves
        return self._moves[number]

    def options(self, decision: Decision) -> list[tuple[Any, Frame]]:
        slot = self.setup.program.slots[decision.choose.binder.name]
        frames = self._choices[decision.choose][0](decision.frame)
        if not frames:
            fault = Fault(
                "gap", decision.choose, f"there is no `{decision.choose.binder.name}` to choose from"
            )
            if not self.engine.auditing:
                raise fault
            self.engine.drop(fault)
        return [(frame[slot], frame) for frame in frames]

    def key(self, decision: Decision) -> Decision:
        """A decision with nothing in it that does not bear on the choice."""
        frame = self._choices[decision.choose][1]([*decision.frame, None])
        return Decision(decision.choose, self._without_total(frame))

    def outcomes(self, stage: Stage, frame: Frame) -> Spread:
        exits: Exits = []
        done = stage(certain(frame), exits)
        if not exits:
            return done
        waiting = gather(frames.map(lambda f, c=choose: Decision(c, f)) for choose, frames in exits)  # type: ignore[misc]
        return gather([done, self.setup.program.bind(waiting, self._decided) if self._policy else waiting])

    def _decided(self, decision: Decision) -> Spread:
        assert self._policy
        if decision not in self._decisions:
            choice = self._policy(decision)
            if choice is None:  # past its aim a plan says nothing, and the first option is taken
                choice = self.options(decision)[0][0]
            frame = list(decision.frame)
            frame[self.setup.program.slots[decision.choose.binder.name]] = choice
            self._decisions[decision] = self._resumed(decision, tuple(frame))
        return self._decisions[decision]

    def _resumed(self, decision: Decision, frame: Frame) -> Spread:
        self.engine.meter.spend(20)
        return self.outcomes(self._choices[decision.choose][2], frame)

    def _all_of(self, outcomes: Spread) -> Spread:
        if self.engine.undecided and not self.engine.auditing and lost(outcomes) != 0:
            raise Undecided
        return outcomes

    def _move(self, choice: Any, outcomes: Spread) -> Move:
        slot, outcomes = self._total_slot, self._all_of(outcomes)
        if slot is None and not self._choices:
            return Move(choice, outcomes.map(self.number), [])
        self.engine.meter.spend(len(outcomes.weights) * (1 if slot is None else 5))
        gains = []
        weights: dict[int, Weight] = {}
        for situation, weight in outcomes.weights.items():
            waits = type(situation) is Decision
            number = self.number(self.key(situation) if waits else self._without_total(situation))
            weights[number] = weights.get(number, 0) + weight
            if slot is not None:
                gains.append((number, (situation.frame if waits else situation)[slot], weight))
        return Move(choice, Spread(weights, outcomes.total), gains)

    def split_total(self, number: int) -> tuple[int, Any]:
        """A starting situation with its total set to 0, and what that total was."""
        frame = self.situations[number]
        assert self._total_slot is not None
        return self.number(self._without_total(frame)), frame[self._total_slot]

    def _without_total(self, frame: Frame) -> Frame:
        slot = self._total_slot
        return frame if slot is None else (*frame[:slot], 0, *frame[slot + 1 :])

    def number(self, situation: Frame | Decision) -> int:
        number = self._numbers.setdefault(situation, len(self.situations))
        if number == len(self.situations):
            self.situations.append(situation)
            if number and not number % WEIGH_EVERY:
                weigh(situation, WEIGH_EVERY, self.engine.meter)
            if number >= self.engine.meter.limits.states:
                what = f"the process `{self.process.name}` has"
                self.engine.meter.limits.enforce("states", number + 1, what, self.process.place)
        return number

    def describe(self, number: int) -> dict[str, Any]:
        """The states of a situation, and at a choice also the rolls that bear on it."""
        situation = self.situations[number]
        frame = situation.frame if isinstance(situation, Decision) else situation
        return {name: frame[slot] for name, slot in self._described.items() if frame[slot] is not None}

    def in_words(self, number: int, flags: bool = True) -> str:
        titles = {state.name: state.title for state in self.process.states}
        say = self.engine.model.say
        said = {
            name: value for name, value in self.describe(number).items() if flags or type(value) is not bool
        }
        return ", ".join(f"{titles.get(name, name)} {say(value)}" for name, value in said.items())


def needed(setup: Setup, wanted: Live, settled: frozenset[tuple[s.If, bool]]) -> tuple[s.Block, Live]:
    """The part of the step, and the variables, that the wanted states depend on."""
    process, ways = setup.process, dict(settled)
    lines = tuple(
        inner
        for line in process.step
        for inner in (
            (line.then if ways[line] else line.otherwise)
            if isinstance(line, s.If) and line in ways
            else (line,)
        )
    )
    live = wanted.union(*(s.variables_read(ending) for ending in process.endings))
    while True:
        kept = (
            lines
            if setup.engine.auditing
            else sliced(lines, live, lambda node: can_refuse(setup.engine.model, node))
        )
        wider = live | live_before(kept, live)
        if wider == live:
            return kept, live
        live = wider


def _continuations(lines: s.Block, after: s.Block) -> list[tuple[s.Choose, s.Block]]:
    """Each choice, with the rest of the step that follows it."""
    found = []
    for index, line in enumerate(lines):
        rest = lines[index + 1 :] + after
        if isinstance(line, s.Choose):
            found.append((line, rest))
        elif isinstance(line, s.If):
            found += _continuations(line.then, rest) + _continuations(line.otherwise, rest)
        elif isinstance(line, s.Cases):
            for body in (*(arm.body for arm in line.arms), line.otherwise or ()):
                found += _continuations(body, rest)
    return found


def _stretched(binder: s.Binder, stretch: int) -> s.Binder:
    """A choice over an input's range, with the top of that range pushed out."""
    match binder.source:
        case s.Operation(name="..", operands=(low, s.Literal(value=int(top)) as high)) if (
            binder.from_input and stretch > 1
        ):
            wider = replace(high, value=top + (stretch - 1) * max(abs(top), 1))
            return replace(binder, source=replace(binder.source, operands=(low, wider)))
    return binder


def no_aim(process: d.Process, query: s.Query) -> RulebookError:
    help = f"say how it is played first, as in `aim for greatest chance(ever {query.run}. ...)`"
    return RulebookError(
        f"`{process.name}` has choices, so its odds depend on how it is played", query.place, help
    )
