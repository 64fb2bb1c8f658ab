"""The core: terms, which never roll or choose, and eleven operations, which do the rest.

Nodes are compared by identity. A variable whose name starts with `#` was made by the compiler.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias, dataclass_transform

from odds.errors import Place
from odds.language import declarations as d
from odds.language.values import Value

ENDING = "#ending"
"""In a process: which of its endings holds, counted from 1; or 0."""


@dataclass_transform(eq_default=False, frozen_default=True)
class _Struct:
    """Each subclass is a frozen dataclass of the fields that it declares."""

    def __init_subclass__(cls) -> None:
        if cls.__annotations__:
            dataclass(frozen=True, eq=False, repr=False)(cls)


# Terms


class Const(_Struct):
    value: Value


class Var(_Struct):
    name: str


class Apply(_Struct):
    """One of `odds.core.operators`. One that has no value for its operands is a fault at `place`."""

    operator: str
    operands: tuple[Term, ...]
    place: Place


class Pick(_Struct):
    """A conditional that works out only one side. `and`, `or` and `implies` have a constant side."""

    test: Term
    then: Term
    otherwise: Term


class Binder(_Struct):
    name: str
    source: Term
    test: Term | None = None


class Each(_Struct):
    """A list, with an item for each way to bind the names."""

    binders: tuple[Binder, ...]
    item: Term
    place: Place


class Call(_Struct):
    """A term if the routine does not roll, and otherwise something to draw from."""

    routine: Routine
    arguments: tuple[Term, ...]
    place: Place


class Measure(_Struct):
    """One number, taken over every roll of the call."""

    kind: Literal["chance", "mean"]
    subject: Call


class Start(_Struct):
    """A process under way."""

    process: Process
    arguments: tuple[Term, ...]
    place: Place


Term: TypeAlias = Const | Var | Apply | Pick | Each | Call | Measure | Start


class Text(_Struct):
    """Words for a reader, in which `{name}` stands for the value of each of the `names`."""

    template: str
    names: tuple[str, ...] = ()


# Distributions


class Dice(_Struct):
    """The operands are the count, the sides or faces, and a number for each modifier (a kind and a sign)."""

    operands: tuple[Term, ...]
    modifiers: tuple[tuple[str, str], ...]
    explode: str | None
    place: Place


class Happens(_Struct):
    chance: Term
    place: Place


class Cell(_Struct):
    """A table's cell. One that holds dice is a `Routine`, to be called; any other stands as it is."""

    cell: Term


class Query(_Struct):
    """Something asked of a process, on a trace of its own. Each kind is a subclass.

    `subject` reads the process's states and `ENDING` by name, and the values of `captured` by theirs. With `mean`,
    only the mean is wanted. With an `aim`, 1 for the greatest or -1 for the least, it gives the run played for that.
    """

    run: Term
    subject: Term
    captured: tuple[tuple[str, Term], ...]
    place: Place
    steps: Term | None = None
    mean: bool = False
    aim: int = 0
    given: Query | None = None


class Wait(Query):
    """The number of steps until the subject holds."""


class Ever(Query):
    """Whether the subject ever holds, or does so within `steps`."""


class After(Query):
    """The subject after `steps`."""


class AtEnd(Query):
    """The subject when the process ends."""


class LongRun(Query):
    """The subject at a step picked evenly from a run without end."""


class Rate(Query):
    """What the subject, a total, gains a step in the long run."""


class Highest(Query):
    """The most that any rolls and choices can make the subject."""


class Lowest(Query):
    """The least that any rolls and choices can make the subject."""


class PlanOf(Query):
    """Best play for the run's aim."""


class ChainOf(Query):
    """The jump chain of a value. The subject is a record of its `name`, whether it is `present`, and the `value`."""


class FromWhen(Query):
    """Another run, which starts where the subject first holds."""


class With(Query):
    """Another run, which starts with the states in the subject, a record, changed."""


Source: TypeAlias = Dice | Happens | Call | Cell | Query


class Items(_Struct):
    """A separate call for each way to bind the names."""

    binders: tuple[Binder, ...]
    call: Call


class Pool(_Struct):
    """A list of independent rolls, highest first unless `ordered`. A part that is a term is a list at hand."""

    name: str
    parts: tuple[Dice | Items | Term, ...]
    place: Place
    ordered: bool = False


class Hands(_Struct):
    """Lists of these sizes, dealt without replacement. They and the `rest` of the deck are highest first."""

    deck: Term
    sizes: tuple[tuple[str, Term, Place], ...]
    """The name of each hand, its size, and where it is drawn."""
    rest: str
    place: Place


# Operations


class Let(_Struct):
    name: str
    value: Term
    place: Place


class Earn(_Struct):
    """Adds to a variable. One that is only ever added to can be a reward of a chain, and not part of its state."""

    name: str
    amount: Term
    place: Place


class Draw(_Struct):
    name: str
    source: Source
    place: Place


class Reveal(_Struct):
    """Names some pools and hands, and runs `body`. Only the `outputs` are set afterwards.

    Only passes give it a body. Only `nesting` gives it one that rolls, and never if it is to stay `apart`.
    """

    lists: tuple[Pool | Hands, ...]
    body: Block
    outputs: tuple[str, ...]
    place: Place
    apart: bool = False


class Arm(_Struct):
    test: Term
    body: Block
    place: Place


class Branch(_Struct):
    """An `if` has one arm. In `cases`, two that hold are an overlap, and none is a gap if `otherwise` is None."""

    arms: tuple[Arm, ...]
    otherwise: Block | None
    place: Place
    cases: bool = False
    quoted: tuple[str, ...] = ()
    """The variables whose values a message about a gap or an overlap gives."""


class For(_Struct):
    name: str
    source: Term
    body: Block
    place: Place


class Loop(_Struct):
    """Runs the body, and stops if `until` then holds. A pass may name the variables that are its `rewards`."""

    body: Block
    until: Term
    place: Place
    rewards: tuple[str, ...] = ()


class Choose(_Struct):
    """`from_input` says that the options are the range of the input with the binder's name."""

    binder: Binder
    text: Text | None
    place: Place
    against: bool = False
    from_input: bool = False


class Observe(_Struct):
    """Keeps only the traces of its routine in which the test holds."""

    test: Term
    place: Place


class Stop(_Struct):
    """The rules forbid this case; or its result has no value; or, which only leaves a note, it is hopeless."""

    kind: Literal["refused", "absent", "hopeless"]
    text: Text
    place: Place


class Return(_Struct):
    value: Term
    place: Place


Op: TypeAlias = Let | Earn | Draw | Reveal | Branch | For | Loop | Choose | Observe | Stop | Return
Block: TypeAlias = tuple[Op, ...]


# Declarations


class Routine(_Struct):
    """A rule, or a piece of one if nothing is `declared`. One that runs off its end gives None."""

    parameters: tuple[str, ...]
    body: Block
    rolls: bool
    place: Place
    declared: d.Routine | None = None
    is_dice: bool = False
    """Whether it stands for one mention of dice, such as `4d6kh3kl2`."""

    @property
    def name(self) -> str:
        return self.declared.name if self.declared else self.place.text


class Promise(_Struct):
    """A declared range, which the operator `within` holds a value to. `name` says what the value is."""

    name: str
    domain: d.Domain
    place: Place


class State(_Struct):
    """`held` is the state `within` its range, if it has one."""

    declared: d.State
    held: Term | None


class Ending(_Struct):
    test: Term
    text: Text | None
    place: Place


class Secrets(_Struct):
    """`step` is that of the process, with lines that add each observation to `odds.language.secrets.SEEN`."""

    step: Block
    hidden: tuple[tuple[str, tuple[int, ...]], ...]
    """Each state, with the players who do not see it."""


class Process(_Struct):
    """`setup` works out what is `fixed`, `start` sets the states, and `step` runs until an ending holds.

    A claim takes what is fixed, the states, and `previous NAME` for each, as its parameters name them.
    """

    declared: d.Process
    parameters: tuple[str, ...]
    setup: Block
    fixed: tuple[str, ...]
    states: tuple[State, ...]
    start: Block
    step: Block
    endings: tuple[Ending, ...]
    claims: tuple[Routine, ...]
    rate: Term | None
    secrets: Secrets | None = None
    """Only if something is hidden from a player."""

    @property
    def name(self) -> str:
        return self.declared.name

    @property
    def state_names(self) -> tuple[str, ...]:
        return tuple(state.declared.name for state in self.states)

    @property
    def totals(self) -> frozenset[str]:
        return frozenset(state.declared.name for state in self.states if state.declared.total)


Node: TypeAlias = Term | Source | Op | Binder | Text | Items | Pool | Hands | Arm
