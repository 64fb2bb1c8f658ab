"""What compiled rules run against: the budget, what has been worked out so far, and how a failed path is treated."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from typing import Self, TypeVar, cast

from odds.core import ir, passes
from odds.core.analysis import written
from odds.core.faults import Fault, NoValue
from odds.core.lowering import Program
from odds.core.operators import Function, Items, Operators
from odds.dice.costs import WEIGH_EVERY, weigh
from odds.dice.pmf import Memo, Pmf, certain, gather, mix
from odds.dice.unbounded import Split, Undecided, cases_of, seal, unseal
from odds.errors import Place, Refused
from odds.exact.observer import Observer, Stop
from odds.language import declarations as d
from odds.language.values import Value
from odds.limits import Meter

Frame = tuple[Value, ...]
"""The values of the live variables."""
Roller = Callable[..., Pmf[Value]]
Made = TypeVar("Made")
FAILURES = (Fault, Refused, NoValue)
"""What stops a path. Work that is done ahead of need holds these back, since the rules may never get there."""


class OpenCall(Undecided):
    """A routine that rolls was given an open-ended number, so what it does bears on its caller's frame."""

    def __init__(self, routine: ir.Routine, arguments: Frame) -> None:
        self.routine, self.arguments = routine, arguments


@dataclass(frozen=True)
class Run:
    """A process under way: from its start, or from its `origin`; and what it is played for."""

    process: ir.Process
    arguments: Frame
    origin: Query | None = None
    aim: Query | None = None

    @property
    def name(self) -> str:
        return self.process.name


@dataclass(frozen=True)
class Query:
    """A look, with the values of its terms. Each result of a question has its own copy of a look, at the same place."""

    look: ir.Query = field(compare=False)
    run: Run
    captured: Frame
    steps: Value = None
    given: Query | None = None
    _written: tuple[Place, type[ir.Query], bool, int] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "_written", (self.look.place, type(self.look), self.look.mean, self.look.aim)
        )

    @property
    def about(self) -> Hashable:
        """The same for queries whose subjects, steps and conditions are written alike, wherever they stand."""
        return (
            written(self.look.subject),
            self.captured,
            self.steps,
            self.given and self.given.asked,
        )

    @property
    def asked(self) -> Hashable:
        return type(self.look).__name__, self.look.mean, self.about

    @property
    def is_the_aim(self) -> bool:
        """Whether it asks for just the figure that its run is played for."""
        aim, is_one_figure = self.run.aim, self.look.mean or isinstance(self.look, ir.Ever)
        return bool(aim and is_one_figure and type(self.look) is type(aim.look) and self.about == aim.about)


class Runtime(Operators, ABC):
    """`depth` says how far open-ended rolls are listed."""

    def __init__(
        self,
        program: Program,
        readings: Mapping[str, Value],
        meter: Meter,
        depth: int = 1,
        observer: Observer | None = None,
    ) -> None:
        super().__init__(program, readings, meter)
        self.depth, self.observer = depth, observer or Observer()
        self.undecided = False
        """Whether some path was given up because an open-ended number left it open."""
        self.is_bounded = False
        """Whether a figure is known only by bounds that no longer listing of open-ended rolls would narrow."""
        self.settles_deeper = False
        """Whether some such path is sure to be settled once open-ended rolls are listed far enough."""
        self.notes: dict[str, None] = {}
        self.results: dict[ir.Routine, Memo[tuple[object, ...], Value | Pmf[Value]]] = {}
        """For each routine, in order of first use: what it gave for its arguments."""
        self.processes: dict[Hashable, object] = {}
        """Graphs and solutions, which are large."""
        self._bound: dict[Hashable, object] = {}
        self._rounds = 0

    def fresh(self, depth: int | None = None) -> Self:
        """For the same rules and budget, remembering nothing."""
        depth = self.depth if depth is None else depth
        return type(self)(self.program, self.readings, self.meter, depth, self.observer)

    def compiled(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Kept with the program."""
        return remembered(self.program.memo, (key, passes.enabled()), make)

    def bound(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Kept with this runtime."""
        return remembered(self._bound, key, make)

    def broken(self, fault: Fault) -> None:
        self.observer.broken(fault)

    def term(self, term: d.Term, *arguments: Value) -> Value:
        return self.observer.term(term, arguments)

    def stop(self, error: Stop) -> None:
        """One path has no answer, or is forbidden. If this returns, the other paths go on without it."""
        self.observer.stopped(error)

    @property
    def drops_paths(self) -> bool:
        return self.observer.whole is not self.observer

    def incomplete(self) -> None:
        """A step of a process has lost some of its chance to an open-ended number, so its chain cannot be solved."""
        if not self.drops_paths:
            raise Undecided

    @abstractmethod
    def function(self, routine: ir.Routine) -> Function:
        """For a routine that does not roll."""

    @abstractmethod
    def roller(self, routine: ir.Routine) -> Roller: ...

    @abstractmethod
    def roller_holding(self, routine: ir.Routine, arguments: Frame, held: Value) -> Pmf[Value]:
        """Pairs of `held` and the result, for open-ended arguments whose unknowns `held` may share."""

    @abstractmethod
    def measurer(self, kind: str, routine: ir.Routine) -> Function: ...

    @abstractmethod
    def revealer(self, op: ir.Reveal) -> Roller:
        """Takes what the operation reads, by name in order, and gives tuples of its outputs."""

    @abstractmethod
    def start(self, process: ir.Process, arguments: Frame) -> Run: ...

    @abstractmethod
    def look(self, query: Query) -> Pmf[Value]: ...

    @abstractmethod
    def strict(self) -> Runtime:
        """A runtime that raises every fault, for work that is tried ahead of need."""

    def evaluator(self, term: ir.Term, names: tuple[str, ...], place: Place) -> Function:
        """A term as a function of these variables."""
        routine = self.compiled(
            (term, names), lambda: ir.Routine(names, (ir.Return(term, place),), False, place)
        )
        return self.function(routine)

    def repeating(self, items: Items, cost: int, made: Sized) -> Items | Iterator[Value]:
        """Charges for a loop. `made` is the list that it adds to, or its variables."""
        self.meter.spend(cost * len(items))
        self._rounds += len(items)
        if self._rounds > WEIGH_EVERY:
            held = list(made.values()) if isinstance(made, dict) else cast(Sequence[Value], made)[-1:]
            self.meter.limits.enforce("outcomes", len(made) + len(items), "this list has")
            weigh([value for value in held if type(value) is not list], self._rounds, self.meter)
            self._rounds = 0
        return items

    def bind(self, pmf: Pmf[Value], then: Callable[..., Pmf[Made]]) -> Pmf[Made]:
        """What follows from each value. An open-ended one is split into cases as far as `then` needs."""
        done = []
        while pmf.weights:
            parts, later = [], []
            for key, weight in pmf.weights.items():
                value = unseal(key)
                try:
                    parts.append((weight, then(value)))
                    self.meter.spend(4 + (80 if value is not key else 2) * len(parts[-1][1].weights))
                except Split as split:
                    self.meter.spend(100 + 80 * len(split.cases) + pmf.total.bit_length() // 50)
                    later.append((weight, Pmf(*cases_of(value, split))))
                except Undecided:
                    self.undecided = True
                except FAILURES as error:
                    self.stop(error)
            done.append(mix(parts, pmf.total))
            pmf = mix(later, pmf.total).reduced()
        return gather(done)

    def mapped(self, pmf: Pmf[Value], change: Function) -> Pmf[Value]:
        return self.bind(pmf, lambda value: certain(seal(change(value))))


def remembered(memo: dict[Hashable, object], key: Hashable, make: Callable[[], Made]) -> Made:
    if key not in memo:
        memo[key] = make()
    return cast(Made, memo[key])
