"""What a translation keeps track of: the branch that it is on, the rolls so far, and what must not happen."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import z3

from odds.errors import Place
from odds.exact.engine import Engine
from odds.exact.spread import Spread
from odds.language import syntax as s
from verify.sites import Site
from verify.symbolic.prover import Prover
from verify.symbolic.terms import Terms, Truth, Unsupported, both, either, implies, is_term, negated, plain

SKETCH, ROUGH, FINE = 2, 3, 24
"""Rounds of a loop that a translation follows exactly. A sketch also saves the search for invariants."""
_MOST_CASES = 64
NOWHERE = s.Node(Place("", 0))
"""Stands for the node in arithmetic of our own, which cannot fail."""


class Die(NamedTuple):
    """A roll or a choice. It is within `allowed`; every value within `sure` can really come up."""

    variable: Any
    allowed: Truth
    sure: Truth
    ends: tuple[Any, Any]
    spread: Spread | None = None


Saved = tuple[Truth, Truth, Truth, dict[Site, Truth], dict[Any, Truth]]


class Mark(NamedTuple):
    dice: int
    approximations: int


class Paths:
    """`unrolling` is how many rounds of a loop are followed exactly before the rest is approximated.

    An approximation only ever adds behaviour, so proofs stay sound, and a witness is replayed before it counts.
    """

    def __init__(self, engine: Engine, unrolling: int) -> None:
        self.engine, self.model, self.unrolling = engine, engine.model, unrolling
        self.terms = Terms()
        self.prover = Prover(self.terms, engine.meter.limits.solver)
        self.path: Truth = True
        """The branches taken to get here."""
        self.ok: Truth = True
        """That nothing so far was refused or had no answer."""
        self.hopeless: Truth = False
        self.faults: dict[Site, Truth] = {}
        self.reached: dict[Any, Truth] = {}
        self.dice: list[Die] = []
        self.approximations = 0

    @property
    def here(self) -> Truth:
        return both(self.path, self.ok)

    @contextmanager
    def under(self, condition: Truth) -> Iterator[None]:
        outer, self.path = self.path, both(self.path, condition)
        try:
            yield
        finally:
            self.path = outer

    def insist(self, condition: Truth) -> None:
        self.ok = both(self.ok, implies(self.path, condition))

    def fault(self, check: str, node: s.Node, when: Truth, stops: bool = True) -> None:
        site = Site(check, node.place)
        self.faults[site] = either(self.faults.get(site, False), when is not False and both(self.here, when))
        if stops and when is not False:
            self.insist(negated(when))

    def reach(self, what: Any, when: Truth = True) -> None:
        self.reached[what] = either(
            self.reached.get(what, False), when is not False and both(self.here, when)
        )

    def roll(self, die: Die) -> Any:
        self.dice.append(die)
        self.prover.assume(die.allowed)
        return die.variable

    def anything_like(self, value: Any, real: bool = False) -> Any:
        self.approximations += 1
        return self.terms.fresh_like(value, real)

    def saved(self) -> Saved:
        return self.path, self.ok, self.hopeless, dict(self.faults), dict(self.reached)

    def restore(self, saved: Saved) -> None:
        self.path, self.ok, self.hopeless, faults, reached = saved
        self.faults, self.reached = dict(faults), dict(reached)

    def mark(self) -> Mark:
        return Mark(len(self.dice), self.approximations)

    def no_roll(self, since: Mark, makes: Truth, until: Mark | None = None) -> Truth:
        """That no rolls or choices made between the marks bring something about. It may err towards holding."""
        until = until or self.mark()
        if until.approximations > since.approximations:
            return True
        dice = self.dice[since.dice : until.dice]
        body = both(*(die.sure for die in dice), makes)
        if not dice:
            return negated(body)
        guesses: tuple[list[Any], list[Any]] = [], []
        for end, guess in enumerate(guesses):
            for die in dice:  # the ends of a choice may depend on the rolls before it
                value = self.terms.lift(die.ends[end])
                earlier = zip((one.variable for one in dice), guess, strict=False)
                guess.append(z3.substitute(value, *earlier) if is_term(die.ends[end]) else value)
        return self.prover.never([die.variable for die in dice], body, guesses)

    @contextmanager
    def aside(self, condition: Truth) -> Iterator[None]:
        """A look down a branch whose refusals and faults do not stop what comes after."""
        ok = self.ok
        with self.under(condition):
            yield
        self.ok = ok

    @contextmanager
    def unnoticed(self) -> Iterator[None]:
        """Working something out for our own ends, which leaves no trace."""
        saved = self.saved()
        self.path, self.ok, self.faults, self.reached = True, True, {}, {}
        try:
            yield
        finally:
            self.restore(saved)

    def cases_of(self, terms: list[Any]) -> list[tuple[Truth, list[Any]]]:
        """Every combination of values that some numbers can have here, each with its condition."""
        found: list[tuple[Truth, list[Any]]] = []
        lifted = [self.terms.lift(term) for term in terms]
        while (
            model := self.prover.example(self.here, *(negated(condition) for condition, _ in found))
        ) is not None:
            if len(found) == _MOST_CASES:
                raise Unsupported("dice or powers that vary over a wide range")
            values = [plain(model.eval(term, model_completion=True)) for term in lifted]
            found.append((both(*map(self.terms.equal, terms, values)), values))
        return found
