"""Whether there is always a way on: a lexicographic ranking function, which some roll or choice must lower.

It is synthesised from counterexamples. Each state that a candidate fails at says which measures can fall from
there, and the next candidate is the shortest order of measures that serves all such states.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from verify.symbolic import measures
from verify.symbolic import terms as t
from verify.symbolic.invariants import Cycle
from verify.symbolic.paths import Paths, at_end
from verify.symbolic.prover import Model, Undecidable
from verify.symbolic.terms import Expr, Number, Truth, both, either, implies, negated

_FLOOR = -(10**9)
"""A measure counts as falling only above this, so none can fall for ever."""
_LEAST_STEP = Fraction(1, 10**6)
_LOOKAHEAD, _MOST_RANKINGS = (2, 4), 4
_MOST_CANDIDATES, _MOST_MOVES, _MOST_ORDERS = 16, 12, 1500
_BUDGETS = 3
"""The whole search gets this many times the budget of one query."""

Ranking = tuple[int, ...]
"""The positions of some measures, the one that counts most first."""
Move = tuple[int, int]
"""The measures that fall in a move, and those that do not rise, as sets of bits."""
Renaming = Mapping[Expr, Number]


class Round(NamedTuple):
    """Whether a round gets there, whether it keeps going, and the state after it."""

    done: Truth
    going: Truth
    later: Renaming

    def renamed(self, names: Renaming) -> Round:
        done, going = (t.truth(t.substituted(test, names)) for test in (self.done, self.going))
        return Round(done, going, {old: t.substituted(new, names) for old, new in self.later.items()})


def stalls(
    paths: Paths, cycle: Cycle, waiting: Truth, done: Truth, going: Truth, goal: Truth
) -> Iterator[Truth]:
    """Two conditions, a cheap one and a strong one. If either cannot hold, every `waiting` state can get to `done`.

    Progress is a round that is `done`, or that keeps `going` and lowers the ranking. The first ranking is just
    the distance from the `goal`, a test of the state `before`.
    """
    prover, round_ = paths.prover, Round(done, going, cycle.later)
    nearest = measures.distances(goal, cycle)
    yield (plain := _Search(paths, cycle, waiting, round_, nearest[:1]).stall(tuple(range(len(nearest[:1])))))
    limit = prover.spent + _BUDGETS * paths.meter.limits.solver
    simple = [*nearest, *measures.drifts(cycle)]

    def searches() -> Iterator[_Search]:
        yield _Search(paths, cycle, waiting, round_, simple)
        known = both(waiting, cycle.stronger(prover))
        yield (widest := _Search(paths, cycle, known, round_, [*simple, *measures.leads(cycle)]))
        yield from (
            _Search(paths, cycle, known, round_, simple, rounds) for rounds in _LOOKAHEAD if widest.exact
        )

    with suppress(Undecidable):
        if any(search.ranking(limit)[0] for search in searches()):
            plain = False
        else:
            known = both(waiting, cycle.stronger(prover))
            plain = both(plain, known, _Search(paths, cycle, known, round_, simple).by_inputs(limit))
    yield plain


def nearer(cycle: Cycle, goal: Truth) -> Truth:
    """That the round gets nearer to the `goal`, a test of the state `before`."""
    return either(*(_falls(far, cycle.next(far)) for far in measures.distances(goal, cycle)[:1]))


def standstill(paths: Paths, cycle: Cycle, done: Truth, going: Truth) -> Truth:
    """That no round from the state `before` is done, or changes it: so every ranking stalls there.

    It is only a lead, and there is none if the round is approximated.
    """
    moved = either(*(negated(t.same(measure, cycle.next(measure))) for measure in cycle.measures()))
    still = paths.no_roll(cycle.since, either(done, both(going, moved)), cycle.until)
    return False if still is True and not cycle.exact else still


def _falls(old: Number, new: Number) -> Truth:
    return both(old - new >= (1 if t.sort_of(old - new) == "int" else _LEAST_STEP), old > _FLOOR)


class _Search:
    """Looks for a ranking by some measures, which must fall within a number of rounds."""

    def __init__(
        self, paths: Paths, cycle: Cycle, waiting: Truth, round_: Round, by: list[Number], rounds: int = 1
    ) -> None:
        self._paths, self._cycle, self._measures = paths, cycle, by
        self._waiting, self._rounds = waiting, [round_]
        self._dice = dice = paths.dice[cycle.since.dice : cycle.until.dice]
        parts = [round_.done, round_.going, *round_.later.values(), *(die.sure for die in dice)]
        self.exact = t.looseness(parts) < cycle.since.time
        if not self.exact:
            self._steer(round_, parts)
        for _ in range(rounds - 1 if self.exact else 0):
            last = self._rounds[-1]
            names = {**last.later, **{die.variable: _like(die.variable) for die in dice}}
            again = [die.renamed(names) for die in dice]
            self._dice = [*self._dice, *(die._replace(sure=implies(last.going, die.sure)) for die in again)]
            done, going, later = round_.renamed(names)
            self._rounds.append(Round(both(last.going, done), both(last.going, going), later))

    def _steer(self, round_: Round, parts: list[Number]) -> None:
        """An approximated round may allow what cannot happen, so no roll of it can be counted on to exist.

        It is taken with its dice all low, and again all high. One of the two must make progress however it goes.
        """
        cycle, dice = self._cycle, self._cycle.steered
        self._dice, self._rounds = [], []
        for end in (0, 1):
            steered = both(*(t.same(die.variable, die.ends[end]) for die in dice))
            possible = t.truth(t.substituted(both(*(die.sure for die in dice)), at_end(dice, end)))
            taken = both(cycle.again, implies(possible, steered))
            names = self._copies([taken, *parts], cycle.since.time)
            self._waiting = both(self._waiting, t.truth(t.substituted(taken, names)))
            self._rounds.append(round_.renamed(names))

    def _copies(self, terms: Sequence[Number], since: int) -> Renaming:
        """New variables for those of the round. What is rolled after it, and is exact, is no part of it."""
        until = self._cycle.until.time
        return t.copies(terms, lambda old: old.born >= since and (old.born < until or old.loose > 0))

    @cached_property
    def _changes(self) -> list[list[tuple[Truth, Truth]]]:
        """For each round and measure, that it falls, and that it does not rise."""
        moves = ([(old, t.substituted(old, later)) for old in self._measures] for *_, later in self._rounds)
        return [[(_falls(old, new), new <= old) for old, new in pairs] for pairs in moves]

    def stall(self, ranking: Ranking, names: Renaming | None = None) -> Truth:
        """That some state can make no progress."""
        ways = []
        for round_, changes in zip(self._rounds, self._changes, strict=True):
            lowers: Truth = False
            for falls, holds in (changes[at] for at in reversed(ranking)):
                lowers = either(falls, both(holds, lowers))
            ways.append(either(round_.done, both(round_.going, lowers)))
        waiting, progress = (t.truth(t.substituted(x, names or {})) for x in (self._waiting, either(*ways)))
        return both(waiting, self._paths.none_of([die.renamed(names or {}) for die in self._dice], progress))

    @cached_property
    def _outer(self) -> list[Expr]:
        """The variables of the state, and all that is fixed."""
        tests = (test for round_ in self._rounds for test in (round_.done, round_.going))
        changes = (test for changes in self._changes for pair in changes for test in pair)
        body = Expr("and", (*tests, *changes, *(die.sure for die in self._dice)), "bool")
        rolled = {die.variable for die in self._dice}
        return [term for term in t.subterms(body) if not term.operands and term not in rolled]

    def ranking(self, limit: int, given: Truth = True) -> tuple[bool, Ranking]:
        """Whether a ranking was proved, and the last that was tried."""
        prover, states = self._paths.prover, list[frozenset[Move]]()
        tried: Ranking = ()
        for _ in range(_MOST_CANDIDATES):
            if prover.spent > limit:
                raise Undecidable
            if (model := prover.example(given, t.mentioning(self._outer), self.stall(tried))) is None:
                return True, tried
            states.append(frozenset(self._moves(model)))
            if (better := _order(states, len(self._measures))) in (None, tried):
                break
            tried = better or ()
        return False, tried

    def by_inputs(self, limit: int) -> Truth:
        """That several rankings each stall somewhere, with the same inputs: which one works may depend on those."""
        prover, cycle, stalled = self._paths.prover, self._cycle, list[Truth]()
        born = min(variable.born for variable in (cycle.invariant, *cycle.first))
        fixed = [variable for variable in self._outer if variable.born < born]
        for _ in range(_MOST_RANKINGS if fixed else 0):
            if (model := prover.example(t.mentioning(fixed), self._waiting, *stalled)) is None:
                return False
            proved, ranking = self.ranking(limit, _as_in(model, fixed))
            if not proved:
                break
            own = [self._waiting, *self._outer, *(die.variable for die in self._dice)]
            stalled.append(self.stall(ranking, self._copies(own, born)))
        return both(*stalled)

    def _moves(self, model: Model) -> Iterator[Move]:
        """A sample of the moves from the state in a model, each with something to offer that the others lack."""
        here = both(_as_in(model, self._outer), *(die.sure for die in self._dice))
        for round_, changes in zip(self._rounds, self._changes, strict=True):
            found: list[Move] = []
            for _ in range(_MOST_MOVES if self._dice else 1):
                shown = self._another(both(here, round_.going), changes, found) if self._dice else model
                if shown is None or not shown.holds(round_.going):
                    break
                falling = sum(1 << at for at, (falls, _) in enumerate(changes) if shown.holds(falls))
                holding = sum(1 << at for at, (_, holds) in enumerate(changes) if shown.holds(holds))
                found.append((falling, holding))
            yield from found

    def _another(self, here: Truth, changes: list[tuple[Truth, Truth]], found: list[Move]) -> Model | None:
        def beyond(bits: int, side: int) -> Truth:
            return either(*(pair[side] for at, pair in enumerate(changes) if not bits >> at & 1))

        fallen, example = 0, self._paths.prover.example
        for falling, _ in found:
            fallen |= falling
        unlike = both(*(either(beyond(falling, 0), beyond(holding, 1)) for falling, holding in found))
        return example(here, beyond(fallen, 0)) or (example(here, unlike) if found else None)


def _order(states: list[frozenset[Move]], count: int) -> Ranking | None:
    """The shortest ranking that some move of each state lowers, by breadth-first search."""
    waiting: list[tuple[Ranking, frozenset[frozenset[Move]]]] = [((), frozenset(states))]
    seen = {waiting[0][1]}
    for ranking, left in waiting:
        for at in range(count):
            stalled = [moves for moves in left if not any(falling >> at & 1 for falling, _ in moves)]
            if not stalled:
                return (*ranking, at)
            rest = frozenset(frozenset(move for move in moves if move[1] >> at & 1) for moves in stalled)
            if len(stalled) < len(left) and all(rest) and rest not in seen and len(seen) < _MOST_ORDERS:
                seen.add(rest)
                waiting.append(((*ranking, at), rest))
    return None


def _like(variable: Expr) -> Expr:
    return t.variable(variable.sort, variable.low, variable.high, exact=True)


def _as_in(model: Model, variables: list[Expr]) -> Truth:
    return both(*(t.same(variable, model.value(variable)) for variable in variables))
