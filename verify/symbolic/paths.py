"""The state of a symbolic execution: the path condition, the rolls so far, and what must not happen."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

from odds.core import ir
from odds.core.lowering import Program
from odds.core.operators import Operators
from odds.errors import Place
from odds.language import declarations as d
from odds.language.sites import Site
from odds.language.values import Value
from odds.limits import Meter
from verify.symbolic import terms as t
from verify.symbolic.prover import Prover, Undecidable
from verify.symbolic.terms import Expr, Number, Truth, Unsupported, both, either, implies, negated
from verify.symbolic.values import Env, Symbolic, equal, known, merged, terms_in, value_in

SKETCH, ROUGH, FINE = 2, 3, 24
"""Rounds of a loop that a translation follows exactly. A sketch also saves the search for invariants."""
_MOST_CASES = 64

Case = TypeVar("Case")
Part: TypeAlias = d.Table | d.Row | d.Rule | tuple[d.Rule, Value] | tuple[Place, bool] | ir.Branch | ir.Arm
"""What a trace may or may not reach. A place is that of a test. A table counts only where a roll reads it."""
Entry: TypeAlias = tuple[list[tuple[d.Row, Truth]], Truth, Symbolic]
"""When each row of a table covers a key, when several do, and the row or cell that is read."""


class Die(NamedTuple):
    """A roll or a choice. Every value at which it is `sure` can really come up; its `ends` are the first to try."""

    variable: Expr
    sure: Truth
    ends: tuple[Number, Number]
    weights: Mapping[int, int] | None = None

    def renamed(self, names: Mapping[Expr, Number]) -> Die:
        variable, sure, low, high = (t.substituted(x, names) for x in (self.variable, self.sure, *self.ends))
        assert isinstance(variable, Expr)
        return Die(variable, t.truth(sure), (low, high), self.weights)


def at_end(dice: Sequence[Die], end: int) -> dict[Expr, Number]:
    """The dice all at their low end (0), or all at their high end (1)."""
    values: dict[Expr, Number] = {}
    for die in dice:  # the ends of a choice may depend on the rolls before it
        values[die.variable] = t.substituted(die.ends[end], values)
    return values


class Mark(NamedTuple):
    dice: int
    time: int


@dataclass(eq=False)
class Paths:
    """`unrolling` is how many rounds of a loop are followed exactly before the rest is approximated.

    An approximation only ever adds behaviour, so proofs stay sound, and a witness is replayed before it counts.
    """

    program: Program
    readings: Env
    meter: Meter
    prover: Prover
    unrolling: int
    stretch_choices: int = 1
    """How many times its range a choice over an input's range is given."""

    def __post_init__(self) -> None:
        self.operators = Operators(self.program, {}, self.meter)  # `applied` looks up the readings itself
        self.path: Truth = True
        """The branches taken to get here."""
        self.ok: Truth = True
        """That nothing so far was refused or had no answer."""
        self.stopped: Truth = False
        """That a refusal or a fault ended the trace. One that is only left out, as by `given`, is not `ok` either."""
        self.faults: dict[Site, Truth] = {}
        self.reached: dict[Part, Truth] = {}
        self.dice: list[Die] = []
        self.unsteered: set[Expr] = set()
        """The dice that cannot be fixed at will, since a loop or a `given` may reject what they show."""
        self.deferred: list[Callable[[bool], None]] = []
        """Work that would make the invariants stronger, inner ones first. Each is told whether to go deep."""
        self.roaming: set[Place] = set()
        """The loops whose states may have no end, so that even with a way out they need not take it."""
        self.entries: dict[tuple[d.Table, Symbolic, str | None], Entry] = {}
        """What each table has given for each key."""
        self._sampling = False

    @property
    def here(self) -> Truth:
        return both(self.ok, self.path)

    def insist(self, condition: Truth) -> None:
        if condition is not True:
            self.ok = both(self.ok, implies(self.path, condition))

    def stop(self, when: Truth) -> None:
        self.stopped = either(self.stopped, both(self.ok, self.path, when))
        self.insist(negated(when))

    def fault(self, check: str, place: Place, when: Truth, stops: bool = True) -> None:
        if when is not False:
            site = Site(check, place)
            self.faults[site] = either(self.faults.get(site, False), both(self.ok, self.path, when))
            if stops:
                self.stop(when)

    def doubt(self, check: str, place: Place, when: Truth = True) -> None:
        """Notes a fault that the translation can seldom rule out, and leaves to the engine."""
        self.fault(check, place, when, stops=False)

    def reach(self, part: Part, when: Truth = True) -> None:
        self.reached[part] = either(self.reached.get(part, False), both(self.ok, self.path, when))

    def tested(self, place: Place, holds: Truth) -> None:
        """Earlier faults and refusals are left out, which is far cheaper, and only ever allows more."""
        for part, when in (((place, True), holds), ((place, False), negated(holds))):
            self.reached[part] = either(self.reached.get(part, False), both(self.path, when))

    def possible_parts(self, parts: Iterable[Part]) -> set[Part]:
        """Those that cannot be proved out of reach. One model mostly settles many."""
        wanted = {part: self.reached[part] for part in parts if part in self.reached}
        waiting = wanted
        try:
            while model := self.prover.example(either(*waiting.values())):
                left = {part: when for part, when in waiting.items() if not model.holds(when)}
                waiting = left if len(left) < len(waiting) else {}
        except Undecidable:
            waiting = {}
        return wanted.keys() - waiting.keys()

    @contextmanager
    def under(self, condition: Truth) -> Iterator[None]:
        outer, self.path = self.path, both(self.path, condition)
        try:
            yield
        finally:
            self.path = outer

    @contextmanager
    def aside(self, condition: Truth = True) -> Iterator[None]:
        """A look down a branch whose refusals and faults do not stop what comes after."""
        ok = self.ok
        with self.under(condition):
            yield
        self.ok = ok

    @contextmanager
    def unnoticed(self) -> Iterator[None]:
        """Working something out for our own ends, which leaves no trace."""
        undo = self.checkpoint()
        self.path, self.ok, self.faults, self.reached = True, True, {}, {}
        try:
            yield
        finally:
            undo()

    def checkpoint(self) -> Callable[[], None]:
        """Gives a way back to this state, which may be taken any number of times."""
        conditions, deferred = (self.path, self.ok, self.stopped), list(self.deferred)
        faults, reached = dict(self.faults), dict(self.reached)

        def undo() -> None:
            self.path, self.ok, self.stopped = conditions
            self.faults, self.reached, self.deferred = dict(faults), dict(reached), list(deferred)

        return undo

    def sample(self, draw: Callable[[], tuple[Truth, Symbolic]]) -> tuple[Truth, Symbolic]:
        """A member of a summarised list. Its rolls stand for ones made earlier, so they are approximations."""
        outer, self._sampling = self._sampling, True
        try:
            with self.unnoticed():
                guard, item = draw()
                return both(guard, self.ok), item
        finally:
            self._sampling = outer

    def die(self, sort: t.Sort, low: t.Bound, high: t.Bound) -> Expr:
        return t.variable(sort, low, high, exact=not self._sampling)

    def by_cases(self, cases: Sequence[tuple[Truth, Case]], result: Callable[[Case], Symbolic]) -> Symbolic:
        results = []
        for guard, value in (case for case in cases if case[0] is not False):
            with self.under(guard):
                results.append((guard, result(value)))
        return merged(results)

    def listed(self, value: Symbolic) -> list[tuple[Truth, Value]]:
        """Every value that it can have here, each with its condition."""
        if (plain := known([value])) is not None:
            return [(True, plain[0])]
        found: list[tuple[Truth, Value]] = []
        shown = t.mentioning(terms_in(value))
        while model := self.prover.example(self.here, shown, *(negated(guard) for guard, _ in found)):
            if len(found) == _MOST_CASES:
                raise Unsupported("dice or powers that vary over a wide range")
            found.append((equal(value, chosen := value_in(model, value)), chosen))
        return found

    def most(self, size: Number) -> int | None:
        """A bound on a length, if it is short enough to unroll."""
        if not isinstance(size, Expr) or size.high <= self.unrolling:
            return int(high) if (high := t.bounds(size)[1]) <= 4 * self.unrolling else None
        if self.prover.possible(self.here, size > self.unrolling):
            return None
        most = self.unrolling
        while most > 4 and not self.prover.possible(self.here, size > most // 2):
            most //= 2
        return most

    def mark(self) -> Mark:
        return Mark(len(self.dice), next(t.clock))

    def release(self, since: Mark) -> None:
        self.unsteered.update(die.variable for die in self.dice[since.dice :])

    def no_roll(self, since: Mark, makes: Truth, until: Mark | None = None) -> Truth:
        """That no rolls or choices made between the marks bring something about. It may err towards holding."""
        dice = self.dice[since.dice : until.dice if until else None]
        return t.looseness([makes, *(die.sure for die in dice)]) > since.time or self.none_of(dice, makes)

    def none_of(self, dice: Sequence[Die], makes: Truth) -> Truth:
        """That these dice cannot bring about something that has no approximation in it."""
        body, guesses = both(*(die.sure for die in dice), makes), (at_end(dice, end) for end in (0, 1))
        return self.prover.never([die.variable for die in dice], body, (x.values() for x in guesses))
