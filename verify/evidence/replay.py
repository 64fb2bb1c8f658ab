"""The one way in which the verifier runs the exact engine: under an observer, and as deep as open-ended rolls need."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import TypeVar

from odds.core import ir
from odds.core.faults import Fault
from odds.core.lowering import Program
from odds.dice.exploding import GEOMETRIC
from odds.dice.pmf import Pmf
from odds.dice.unbounded import Undecided
from odds.errors import OddsError, Refused
from odds.exact.engine import Engine
from odds.exact.observer import Observer, Stop
from odds.exact.runtime import Query, Run
from odds.language.values import Value
from odds.limits import Meter

Result = TypeVar("Result")
_DEPTHS = (1, 8, 64, GEOMETRIC)


class Incomplete(Exception):
    """Nothing was found, but not everything could be looked at."""


class Lenient(Observer):
    """Lets the rules be followed as they are written, in range or not."""

    def broken(self, fault: Fault) -> None:
        pass


class Dropping(Lenient):
    """Leaves out each path that stops, and tells `note`, so that the other paths go on."""

    _drops = True

    @cached_property
    def whole(self) -> Observer:
        twin = copy(self)
        twin._drops, twin.whole = False, twin
        return twin

    def stopped(self, error: Stop) -> None:
        if not self._drops:
            raise error
        self.note(error)

    def note(self, error: Stop) -> None:
        raise NotImplementedError


class Starts(Lenient):
    """Notes the processes that are started, and solves none."""

    _runs: list[Run]
    aims: list[Query]
    """What the last of them are played for."""

    def started(self, run: Run) -> None:
        self._runs.append(run)

    def asked(self, query: Query, solve: Callable[[], Pmf[Value]]) -> Pmf[Value]:
        if not (query.look.aim or isinstance(query.look, ir.FromWhen | ir.With)):
            raise Refused("")
        runs = solve()  # which only makes a new run
        aims = (run.aim for run in runs.weights if isinstance(run, Run) and run.aim)
        self.aims = list(dict.fromkeys([*self.aims, *aims]))
        return runs

    def stopped(self, error: Stop) -> None:
        """Faults have obligations of their own."""

    def of(
        self,
        engine: Engine,
        routines: Iterable[ir.Routine],
        inputs: Mapping[str, Value],
        guard: ir.Routine | None = None,
    ) -> list[Run]:
        """Those that the routines start, unless the guard forbids the inputs. The engine must have this observer."""
        self._runs, self.aims = [], []
        with suppress(OddsError, Undecided):
            for routine in routines if guard is None or engine.run(guard, inputs).weights else ():
                with suppress(Refused):
                    engine.run(routine, inputs)
        return list(dict.fromkeys(self._runs))


class Replay:
    """What the rules gave is remembered from one call to the next, so the observer hears of each fault only once."""

    def __init__(
        self, program: Program, readings: Mapping[str, Value], meter: Meter, observer: Observer | None = None
    ) -> None:
        observer = observer or Lenient()
        self._engines = [Engine(program, readings, meter, depth, observer) for depth in _DEPTHS]

    def __call__(
        self, work: Callable[[Engine], Result], enough: Callable[[Result], bool] = lambda result: False
    ) -> Result:
        """The first result that no open-ended roll leaves open, or that is `enough` as it stands."""
        for engine in self._engines:
            engine.forget_processes()
            with suppress(Undecided):
                result = work(engine)
                if not (engine.undecided or engine.whole.undecided) or enough(result):
                    return result
        raise Incomplete
