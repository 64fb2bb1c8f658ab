"""A process as a chain, cut down to the states that a look depends on."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, cast

from odds.chains.graph import Move
from odds.core import ir, passes
from odds.core.analysis import (
    NONE,
    Names,
    definitions,
    live_before,
    only_earned,
    rewritten,
    uses,
    walk,
)
from odds.core.expressions import listing
from odds.core.passes.like_items import kept_sorted
from odds.core.slicing import sliced_round
from odds.dice.pmf import Pmf, lost
from odds.dice.unbounded import Open, Sealed, Undecided, seal, unseal
from odds.errors import OddsError, OverBudget, Place
from odds.exact.flowgraph import ENDED, FlowGraph
from odds.exact.machine import Exits, Machine
from odds.exact.runtime import Frame, Run, Runtime, remembered
from odds.exact.stepper import Stepper, solve_loop
from odds.language.values import Record, Value

POLICY = "#policy"
MIX = "#mix"
"""At a choice in a game with hidden information: each option played, with its chance if no earlier one is."""
Keys = tuple[tuple[Place, tuple[str, ...]], ...]
"""For each choice, the variables by which a plan tells its situations apart."""


@dataclass(frozen=True, eq=False)
class Policy:
    """The choice in each situation of the aim. Every other look follows it, whatever else that look keeps track of."""

    keys: Keys
    choices: dict[tuple[Place, Value], Value]
    is_open: bool
    """Whether some situation stands for many, which another look might come upon one by one."""
    name = "the plan"

    def choice(self, place: Place, situation: Frame) -> Value:
        """None past its aim, where a plan says nothing."""
        key = seal(situation)
        if (choice := self.choices.get((place, key))) is None and (self.is_open or type(key) is Sealed):
            raise Undecided
        return choice


class Slice(NamedTuple):
    """What a look needs of a process."""

    wanted: Names
    earned: Names = NONE
    """The wanted variables that may be rewards, if the step only adds to them."""
    keys: Keys | None = None
    """With these, choices follow a plan; without, each is a state of its own."""
    whole: bool = False
    """Whether every line is kept, needed or not."""
    stretch: int = 1
    """How many times its range a choice over an input's range is given."""
    vanishing: bool = False
    """Whether a step may have states in its middle."""
    subjects: tuple[ir.Term, ...] | None = None
    """If these are all that is read between steps, a list whose order they ignore may be kept sorted."""


def fixed(runtime: Runtime, run: Run) -> dict[str, Value]:
    """The parameters, and what the set-up makes of them."""
    process, place = run.process, run.process.declared.place

    def setup() -> ir.Routine:
        result = ir.Return(listing(place, *map(ir.Var, process.fixed)), place)
        return ir.Routine(process.parameters, (*process.setup, result), False, place)

    values = runtime.function(runtime.compiled(("setup", process), setup))(*run.arguments)
    return dict(zip(process.fixed, cast(Frame, values), strict=True))


def first_states(runtime: Runtime, run: Run) -> Pmf[Value]:
    """Tuples of every state, as the process starts."""
    process, place = run.process, run.process.declared.place

    def start() -> ir.Routine:
        result = ir.Return(listing(place, *map(ir.Var, process.state_names)), place)
        return ir.Routine(process.fixed, (*process.start, result), True, place)

    return runtime.roller(runtime.compiled(("start", process), start))(*fixed(runtime, run).values())


class Step(NamedTuple):
    """A step, cut down to what is needed."""

    key: Hashable
    """The same for all needs that it serves."""
    block: ir.Block
    live: Names
    """Between steps."""
    rewards: tuple[str, ...]
    seen: Names
    """What is read between steps, where cards are dealt."""


def sliced_step(runtime: Runtime, run: Run, needs: Slice) -> Step:
    process, settled = run.process, () if needs.whole else _settled(runtime, run)
    subjects, needs = needs.subjects, needs._replace(subjects=None)
    step, live, earned = runtime.compiled((process, needs, settled), lambda: _sliced(process, needs, settled))
    deals = runtime.compiled(
        ("deals", process), lambda: any(isinstance(n, ir.Hands) for n in walk(*process.step))
    )
    seen = needs.wanted | uses(*(ending.text for ending in process.endings)) if deals else NONE
    in_any_order: list[tuple[str, int]] = []
    for name, length in (
        _lists(runtime, run) if subjects and not run.origin and "symmetry" in passes.enabled() else ()
    ):
        sorting = partial(kept_sorted, step, live, name, length, cast("tuple[ir.Term, ...]", subjects))
        if name in live and (shorter := runtime.compiled((step, name, length, subjects), sorting)):
            step, in_any_order = shorter, [*in_any_order, (name, length)]
    key = process, needs._replace(wanted=live, earned=frozenset(earned)), settled, seen, *in_any_order
    return Step(key, step, live, earned, seen)


def _lists(runtime: Runtime, run: Run) -> Iterator[tuple[str, int]]:
    """The states that start as lists of one length."""
    plain, open_ = first_states(runtime, run).parts
    for name, *values in (
        () if open_ else zip(run.process.state_names, *cast("list[Frame]", plain), strict=False)
    ):
        if values and type(values[0]) is tuple and len({len(cast(Frame, value)) for value in values}) == 1:
            yield name, len(values[0])


def stepper_for(runtime: Runtime, run: Run, needs: Slice) -> ProcessStepper:
    """Looks that need the same variables share one stepper, and so its moves."""
    process, step = run.process, sliced_step(runtime, run, needs)

    def graph() -> FlowGraph:
        block = passes.optimised(step.block, step.live, step.seen)
        return FlowGraph(block, sorted(step.live), sorted(step.live), process.declared.place)

    def stepper() -> ProcessStepper:
        machine = Machine(runtime, runtime.compiled(("step", step.key), graph), solve_loop)
        return ProcessStepper(machine, process, step.rewards, needs.vanishing)

    return remembered(runtime.processes, step.key, stepper)


def _settled(runtime: Runtime, run: Run) -> tuple[tuple[ir.Branch, bool], ...]:
    """The `if`s of the step that go the same way throughout, and which way."""
    process, values, settled = run.process, fixed(runtime, run), []
    constant = frozenset(process.fixed).difference(process.state_names)
    for op in process.step:
        if isinstance(op, ir.Branch) and not op.cases and uses(test := op.arms[0].test) <= constant:
            try:
                settled.append(
                    (op, bool(runtime.strict().evaluator(test, process.fixed, op.place)(*values.values())))
                )
            except (OddsError, Undecided):
                continue  # it is raised again if a step gets that far
    return tuple(settled)


def ending(process: ir.Process) -> ir.Let:
    which: ir.Term = ir.Const(0)
    for index, ending in reversed(list(enumerate(process.endings, 1))):
        which = ir.Pick(ending.test, ir.Const(index), which)
    return ir.Let(ir.ENDING, which, process.declared.place)


def _sliced(
    process: ir.Process, needs: Slice, settled: Iterable[tuple[ir.Branch, bool]]
) -> tuple[ir.Block, Names, tuple[str, ...]]:
    ways: dict[ir.Op, ir.Block] = {
        op: op.arms[0].body if holds else op.otherwise or () for op, holds in settled
    }
    step = (*(inner for op in process.step for inner in ways.get(op, (op,))), ending(process))
    step = rewritten(step, lambda op: _chosen(op, needs) if isinstance(op, ir.Choose) else (op,))
    live = needs.wanted | {ir.ENDING} | uses(*(ending.text for ending in process.endings))
    if (
        needs.whole
    ):  # what is added to a total is worked out, but not kept, which would make the states endless
        step = rewritten(step, lambda op: _unkept(op) if definitions(op) <= process.totals - live else (op,))
        return step, live | live_before(step, live), ()
    step, live = sliced_round(step, live, refusals=True)
    read_later = uses(*(ending.text for ending in process.endings))
    return step, live, tuple(sorted(needs.earned & only_earned(step) - read_later))


def _unkept(op: ir.Op) -> ir.Block:
    return (ir.Let("#unkept", op.amount, op.place),) if isinstance(op, ir.Earn) else (op,)


def _chosen(op: ir.Choose, needs: Slice) -> ir.Block:
    binder, place = op.binder, op.place
    if needs.keys is None:
        match binder.source:
            case ir.Apply(operator="..", operands=(low, ir.Const(value=int(top)))) as range_ if op.from_input:
                high = ir.Const(top + (needs.stretch - 1) * max(abs(top), 1))
                return (replace(op, binder=replace(binder, source=replace(range_, operands=(low, high)))),)
        return (op,)
    situation = listing(place, *map(ir.Var, dict(needs.keys).get(place, ())))
    planned = ir.Apply("planned", (ir.Var(POLICY), situation), place)
    options = ir.Each((binder,), ir.Var(binder.name), place)
    first = ir.Apply("first", (options, ir.Const(binder.name)), place)
    chosen = ir.Pick(ir.Apply("given", (ir.Var("#planned"),), place), ir.Var("#planned"), first)
    return ir.Let("#planned", planned, place), ir.Let(binder.name, chosen, place)


class ProcessStepper(Stepper):
    def __init__(
        self, machine: Machine, process: ir.Process, earned: tuple[str, ...], vanishing: bool
    ) -> None:
        what = f"the process `{process.name}`"
        super().__init__(machine, machine.graph.entry, ENDED, earned, what, process.declared.place, vanishing)
        self.process, self.live = process, machine.blocks[ENDED].live
        self.has_choices = any(isinstance(block.op, ir.Choose) for block in machine.blocks)
        self._ending = self.live.index(ir.ENDING)
        local = sorted(name for name in definitions(*process.step) if name[0] != "#")
        names = [name for name in dict.fromkeys((*process.state_names, *local)) if name not in earned]
        self._described = [[(n, b.live.index(n)) for n in names if n in b.live] for b in machine.blocks]

    def opening(self, constants: dict[str, Value], names: tuple[str, ...], states: Pmf[Value]) -> Move:
        """The way in, from tuples of the states with these names."""
        runtime, place = self.runtime, self.place
        given = (*(name for name in constants if name not in names), *names)

        def settle() -> ir.Routine:
            result = ir.Return(listing(place, *map(ir.Var, self.live)), place)
            return ir.Routine(given, (ending(self.process), result), False, place)

        frame = runtime.function(runtime.compiled(("settle", self.process, given, self.live), settle))
        before = [constants[name] for name in given[: len(given) - len(names)]]
        return self.move({ENDED: runtime.mapped(states, lambda values: frame(*before, *values))})

    def move(self, exits: Exits, choice: Value = None) -> Move:
        move = super().move(exits, choice)
        if self.runtime.undecided and lost(move.to) != 0:
            self.runtime.incomplete()
        return move

    def ending(self, number: int) -> ir.Ending | None:
        if self.sites[number] != ENDED:
            return None
        frame = self.frames[number]
        which = cast("tuple[int, ...]", frame.shape if type(frame) is Sealed else frame)[self._ending]
        return self.process.endings[which - 1] if which else None

    def is_end(self, number: int) -> bool:
        return self.ending(number) is not None

    def describe(self, number: int) -> dict[str, Value]:
        """The states, and at a choice also the rolls that bear on it. An open-ended number is given by its bounds."""
        frame, slots = cast(Frame, unseal(self.frames[number])), self._described[self.sites[number]]
        return {name: frame[at] if type(frame[at]) is int else described(frame[at]) for name, at in slots}

    def said(self, text: ir.Text, number: int, described: Mapping[str, Value] | None = None) -> str:
        values = self.values(number) | dict(described or self.describe(number))
        return self.runtime.said(text, [values[name] for name in text.names])

    def in_words(self, number: int) -> str:
        titles = {state.declared.name: state.declared.title for state in self.process.states}
        say = self.runtime.model.say
        return ", ".join(f"{titles.get(name, name)} {say(v)}" for name, v in self.describe(number).items())

    def explain(self, error: OverBudget) -> None:
        process = self.process
        lines = (*process.start, *process.step, *(ending.test for ending in process.endings))
        written = [node.value for node in walk(*lines) if isinstance(node, ir.Const)]
        runaway = self.runaway([*written, *self.runtime.readings.values()])
        if runaway and runaway[0] in process.state_names:
            name, far = runaway
            reached = f"{far:,}" if abs(far) < 10**15 else "a number of more than 15 digits"
            error.place = process.states[process.state_names.index(name)].declared.place
            error.is_endless = True
            error.message += (
                f"; `{name}` keeps {'growing' if far > 0 else 'falling'} and had reached {reached},"
                " so the process may have no end of states"
            )
            error.help = (
                f"{_remedy(process, name, far > 0)}. Raising the limit helps only if it stops by itself"
            )
        elif error.place is None:
            error.place = self.place
            error.message += f"; the process had {len(self.frames):,} states, and more to come"


def described(value: Value) -> Value:
    if isinstance(value, Record):
        return Record(value.names, tuple(map(described, value.values)))
    return (
        tuple(map(described, value))
        if isinstance(value, tuple)
        else value.name
        if isinstance(value, Open)
        else value
    )


def _remedy(process: ir.Process, name: str, grows: bool) -> str:
    cap = f"cap it with {'min' if grows else 'max'}()"
    tests = [node for node in walk(*(ending.test for ending in process.endings)) if name in uses(node)]
    if name in process.totals:
        return f"ask for its mean, or for it or a test of it `at end`; or make it a state and {cap}"
    if any(isinstance(test, ir.Apply) and test.operator == "==" for test in tests):
        return f"if it can jump past its goal, test with `{'>=' if grows else '<='}`, not `==`; or {cap}"
    if not tests and name in only_earned(process.step):
        return f"if it only keeps count, declare it as `total {name}`; or {cap}"
    return cap
