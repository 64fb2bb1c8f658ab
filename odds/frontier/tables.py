"""What some operations give for each value of the variables that they read, worked out once and joined on to frames."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, repeat
from typing import Protocol, cast, runtime_checkable

import numpy as np

from odds.core import ir
from odds.core.analysis import is_straight, outlined, uses, walk
from odds.core.expressions import listing
from odds.dice.pmf import Pmf, lost
from odds.dice.unbounded import Undecided, unseal
from odds.errors import Place
from odds.exact.codegen import Module
from odds.exact.processes import Keys
from odds.exact.runtime import Frame, OpenCall, Runtime
from odds.frontier.columns import CHANCE, ORIGIN, Array, Dictionary, Frames, Growing, Index, selected, spread
from odds.language.values import Value

_MOST_ENTRIES = 4_000_000
_MOST_FRAMES = 12_000_000
_CALL_STEPS, _FRAMES_A_STEP = 40, 60
"""What a few operations on arrays cost, however short the arrays; and how many frames they then handle in a step."""


@runtime_checkable
class Planner(Protocol):
    """A plan that is looked up for many frames at once."""

    name: str
    keys: Keys

    def chosen(self, place: Place, frames: Frames) -> tuple[Array, list[Value]]:
        """A code for each frame, and the options behind the codes."""


class Scope:
    """The variables of one chain: the value of each that never changes, and a dictionary for each of the others."""

    def __init__(
        self, runtime: Runtime, constants: Mapping[str, Value], dictionaries: defaultdict[str, Dictionary]
    ) -> None:
        self.runtime, self.meter, self.constants, self.dictionaries = (
            runtime,
            runtime.meter,
            constants,
            dictionaries,
        )
        self.spent_on_rules = self.entries = 0

    def varying(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(name for name in names if name not in self.constants))

    def charge(self, frames: int) -> None:
        self.meter.spend(_CALL_STEPS + frames // _FRAMES_A_STEP)

    @property
    def held(self) -> int:
        """The memory that its tables and values take, counted in moves."""
        return 3 * self.entries + sum(dictionary.held for dictionary in self.dictionaries.values())

    def tested(self, name: str, codes: Array, test: Callable[[Value], object] = bool) -> Array:
        return np.array(list(map(test, self.dictionaries[name].values)), bool).take(codes)

    def arguments(self, names: Sequence[str], frames: Frames) -> Iterable[Frame]:
        count = len(frames[ORIGIN])
        columns = [
            repeat(self.constants[name], count)
            if name in self.constants
            else self.dictionaries[name].decoded(frames[name])
            for name in names
        ]
        return zip(*columns, strict=True) if names else repeat((), count)

    def encoded(self, names: Sequence[str], rows: Sequence[Frame]) -> Frames:
        return {
            name: self.dictionaries[name].encoded([row[at] for row in rows]) for at, name in enumerate(names)
        }


class Table:
    """`fill` takes frames of the variables that are read, and gives the outcomes of each in order of origin."""

    def __init__(
        self,
        scope: Scope,
        reads: tuple[str, ...],
        writes: tuple[str, ...],
        rolls: bool,
        fill: Callable[[Frames], Frames],
    ) -> None:
        self._scope, self._reads, self.writes, self.rolls, self._fill = scope, reads, writes, rolls, fill
        self._size = 0
        self._forget()

    def _forget(self) -> None:
        self._scope.entries, self._size = self._scope.entries - self._size, 0
        self._index, self._firsts, self._counts = Index(len(self._reads)), Growing(), Growing()
        self._outcomes = {name: Growing() for name in self.writes} | {CHANCE: Growing(np.float64)}

    def joined(self, frames: Frames, kept: Iterable[str]) -> Frames:
        """Each frame with each of its outcomes, and with those of its own columns that are `kept`."""
        if self._size > _MOST_ENTRIES // (8 if self._scope.entries > 2 * _MOST_ENTRIES else 1):
            self._forget()
        self._scope.charge(len(frames[ORIGIN]))
        entries, fresh = self._index.numbered([frames[name] for name in self._reads], len(frames[ORIGIN]))
        if len(fresh):
            try:
                self._add(selected(frames, fresh, self._reads), len(fresh))
            except BaseException:  # the index has rows that the table lacks, and a later query may use both
                self._forget()
                raise
        if self.rolls:
            counts = self._counts.array.take(entries)
            self._scope.charge(2 * (size := int(counts.sum())))
            if size > _MOST_FRAMES:
                self._scope.meter.limits.enforce("outcomes", size // 12, "this has")
            owners, entries = spread(self._firsts.array.take(entries), counts)
            joined = selected(frames, owners, kept)
            joined[CHANCE] *= self._outcomes[CHANCE].array.take(entries)
        else:
            joined = {name: frames[name] for name in kept}
        return joined | {name: self._outcomes[name].array.take(entries) for name in self.writes}

    def _add(self, columns: Frames, count: int) -> None:
        found = self._fill(columns | {ORIGIN: np.arange(count), CHANCE: np.ones(count)})
        if self.rolls:
            counts = np.bincount(found[ORIGIN], minlength=count)
            self._firsts.extend(self._size + np.cumsum(counts) - counts)
            self._counts.extend(counts)
        for name, column in self._outcomes.items():
            column.extend(found[name])
        self._scope.entries += len(found[ORIGIN])
        self._size += len(found[ORIGIN])


def compiled(scope: Scope, op: ir.Op, writes: tuple[str, ...]) -> Table:
    """The table of one operation, filled by the same compiled Python as the exact engine runs."""
    call = outlined((op,), listing(op.place, *map(ir.Var, writes)), op.place, rolls=not is_straight(op))
    routine, cost = call.routine, 2 + sum(1 for _ in walk(op)) // 10
    if routine.rolls:
        roll = scope.runtime.roller(routine)

        def outcomes(arguments: Frame) -> Pmf[Value]:
            try:
                pmf = roll(*arguments)
            except OpenCall:  # or whatever rule asked for this chain would take the call for its own
                raise Undecided from None
            if type(left := lost(pmf)) is not int or left:  # a chance is a symbol, or was left open
                raise Undecided
            return pmf

        return rolled(scope, routine.parameters, writes, outcomes)
    module = Module(op.place)
    name = module.define(map(module.variable, routine.parameters), module.block(routine.body))
    function = cast("Callable[..., Frame]", module.bound(scope.runtime)[name])

    def fill(frames: Frames) -> Frames:
        scope.meter.spend(cost * len(frames[ORIGIN]))
        before = scope.meter.spent
        rows = [function(*arguments) for arguments in scope.arguments(routine.parameters, frames)]
        scope.spent_on_rules += scope.meter.spent - before
        return frames | scope.encoded(writes, rows)

    return Table(scope, scope.varying(routine.parameters), writes, False, fill)


def planned(scope: Scope, planner: Planner, op: ir.Let) -> Table:
    def fill(frames: Frames) -> Frames:
        codes, options = planner.chosen(op.place, frames)
        return frames | {op.name: scope.dictionaries[op.name].encoded(options).take(codes)}

    return Table(scope, scope.varying(uses(op)), (op.name,), False, fill)


def rolled(
    scope: Scope, reads: Sequence[str], writes: tuple[str, ...], outcomes: Callable[[Frame], Pmf[Value]]
) -> Table:
    """A table whose `outcomes` are tuples of what is written. Each chance is rounded once."""

    def fill(frames: Frames) -> Frames:
        before = scope.meter.spent
        pmfs = list(map(outcomes, scope.arguments(reads, frames)))
        scope.spent_on_rules += scope.meter.spent - before
        rows = cast("list[Frame]", list(map(unseal, chain.from_iterable(pmf.weights for pmf in pmfs))))
        scope.meter.spend(2 * len(rows))
        return scope.encoded(writes, rows) | {
            ORIGIN: np.repeat(frames[ORIGIN], [len(pmf.weights) for pmf in pmfs]),
            CHANCE: np.array([weight / pmf.total for pmf in pmfs for weight in pmf.weights.values()]),
        }

    return Table(scope, scope.varying(reads), writes, True, fill)
