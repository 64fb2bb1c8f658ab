"""Reasoning about any number of rounds at once: what stays true, and whether there is always a way on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import z3

from odds.language import syntax as s
from odds.language.values import Record
from verify.symbolic.expressions import Env, Expressions
from verify.symbolic.paths import NOWHERE, ROUGH, SKETCH, Mark
from verify.symbolic.prover import Undecidable, holds
from verify.symbolic.terms import Listed, Truth, Unsupported, both, either, fixed_items, is_term, negated

Guess = Callable[[Env], Truth]
_FAR = 10**9
_LEAST_STEP = Fraction(1, 10**6)
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


@dataclass
class Cycle:
    """One round, from any state (`before`) that earlier rounds could have led to."""

    start: Env
    entered: Truth
    before: Env
    names: list[str]
    """The variables that change."""
    invariant: Truth
    """That `before` is such a state."""
    since: Mark
    until: Mark
    after: Env = field(default_factory=dict)
    again: Truth = False
    """That the round ends without fault, and the cycle goes on."""

    @property
    def inside(self) -> Truth:
        return both(self.entered, self.invariant)

    def numbers(self) -> list[str]:
        return [name for name in self.names if is_term(self.before[name]) and z3.is_arith(self.before[name])]


def any_round(
    paths: Expressions,
    start: Env,
    names: Iterable[str],
    round_: Callable[[Cycle], None],
    guesses: Iterable[Guess] = (),
) -> Cycle:
    """Translate one round for all rounds. `round_` fills in `after` and `again`.

    A round whose dice or loops depend on the state may have a form only for the states that can come up. It is
    then translated as if every guess held, and again with fewer, until it keeps all of those that it assumed.
    """
    changing, saved = sorted(name for name in names if name in start), paths.saved()
    cycle = _unexplored(paths, start, changing, real=False)
    hopes = [*_usual_guesses(paths, cycle), *guesses] if paths.unrolling > SKETCH else []
    assumed: list[Guess] = []
    real = may_assume = False
    while True:
        try:
            with paths.under(both(cycle.invariant, *(guess(cycle.before) for guess in assumed))):
                round_(cycle)
            cycle.until = paths.mark()
            vague = paths.unrolling > ROUGH and cycle.until.approximations > cycle.since.approximations
        except Unsupported:
            if may_assume:
                raise
            vague = True
        if vague and not may_assume:
            paths.restore(saved)
            may_assume, assumed = True, holding(paths, hopes, cycle.entered, start)
        elif _became_fraction(paths, cycle):
            real = True
        else:
            kept = assumed if may_assume else holding(paths, hopes, cycle.entered, start)
            kept = holding(paths, kept, cycle.again, cycle.before | cycle.after, cycle.before)
            if len(kept) >= len(assumed):
                break
            assumed = kept
        paths.restore(saved)
        cycle = _unexplored(paths, start, changing, real)
    paths.prover.assume(cycle.invariant == paths.terms.lift(both(*(guess(cycle.before) for guess in kept))))
    return cycle


def _unexplored(paths: Expressions, start: Env, changing: list[str], real: bool) -> Cycle:
    before = start | {name: paths.anything_like(start[name], real) for name in changing}
    return Cycle(start, paths.here, before, changing, paths.terms.fresh("bool"), paths.mark(), paths.mark())


def _became_fraction(paths: Expressions, cycle: Cycle) -> bool:
    pairs = [pair for name in cycle.names for pair in _parts(cycle.before[name], cycle.after.get(name))]
    return any(z3.is_int(before) and z3.is_real(paths.terms.lift(after)) for before, after in pairs)


def _parts(before: Any, after: Any) -> Iterator[tuple[Any, Any]]:
    """Each term in a variable, with what the round made of it."""
    if after is None:
        return
    if isinstance(before, Record | Listed):
        old, new = (v.values if isinstance(v, Record) else fixed_items(v) for v in (before, after))
        if old is None or new is None or len(old) != len(new):
            raise Unsupported("a list whose length changes in a loop")
        yield from (pair for one, other in zip(old, new, strict=True) for pair in _parts(one, other))
    elif is_term(before):
        yield before, after


def _usual_guesses(paths: Expressions, cycle: Cycle) -> Iterable[Guess]:
    def compared(name: str, sign: str, bound: Any) -> Guess:
        return lambda env: paths.apply(NOWHERE, sign, env[name], bound)

    fixed = [
        v for name, v in cycle.start.items() if name not in cycle.names and is_term(v) and z3.is_arith(v)
    ]
    for name in cycle.names:
        first = cycle.start[name]
        if name not in cycle.numbers() or isinstance(first, str):
            yield lambda env, name=name, first=first: paths.terms.equal(env[name], first)  # type: ignore[misc]
            continue
        yield from (compared(name, ">=", bound) for bound in (first, first - 1, first - 2, 0, 1))
        yield from (compared(name, "<=", bound) for bound in (first, first + 1, first + 2, *fixed))
        yield from (compared(name, "<", bound) for bound in fixed)


def holding(
    paths: Expressions, guesses: list[Guess], given: Truth, state: Env, before: Env | None = None
) -> list[Guess]:
    """The most guesses that are sure to hold in a state, if they all held in the state `before`."""
    left = [(guess, guess(state), before is None or guess(before)) for guess in guesses]
    try:
        while True:
            broken = negated(both(*(now for _, now, _ in left)))
            model = paths.prover.example(given, *(earlier for _, _, earlier in left), broken)
            if model is None:
                return [guess for guess, _, _ in left]
            kept = [entry for entry in left if holds(model, entry[1])]
            left = kept if len(kept) < len(left) else []
    except Undecidable:
        return []


def comparisons(paths: Expressions, tests: Iterable[s.Expr]) -> Iterable[Guess]:
    """Guesses that neither side of a comparison in a stopping test ever passes the other."""
    for node in s.walk(*tests):
        if isinstance(node, s.Operation) and node.name in _OPPOSITES and _is_simple(node):
            for sign in ("<=", ">="):
                yield partial(_compared, paths, node, sign)


def caps(paths: Expressions, lines: s.Block) -> Iterable[Guess]:
    """Guesses that a variable stays within a number that `min` or `max` holds it to."""
    for line in (node for node in s.walk(*lines) if isinstance(node, s.Assign)):
        for node in s.walk(line.value):
            match node:
                case s.Operation(name="min" | "max", operands=(s.Operation(name="list") as items,)):
                    sign, word = "<=" if node.name == "min" else ">=", s.Word(line.place, line.name)
                    for cap in (
                        item for item in items.operands if isinstance(item, s.Literal) and item.value
                    ):
                        yield partial(_compared, paths, s.Operation(line.place, sign, (word, cap)), sign)


def _is_simple(node: s.Node) -> bool:
    """Made only of variables, numbers and sums, so that working it out has no side effects."""
    return all(
        isinstance(part, s.Word | s.Field)
        or (isinstance(part, s.Literal) and type(part.value) is int)
        or (isinstance(part, s.Operation) and (part is node or part.name in ("+", "-", "*", "abs")))
        for part in s.walk(node)
    )


def _sides(paths: Expressions, node: s.Operation, env: Env) -> list[Any] | None:
    if not s.variables_read(node) <= env.keys():
        return None
    sides = [paths.value(operand, env) for operand in node.operands]
    numeric = all(
        z3.is_arith(side) if is_term(side) else hasattr(side, "denominator") and not isinstance(side, bool)
        for side in sides
    )
    return sides if numeric else None


def _compared(paths: Expressions, node: s.Operation, sign: str, env: Env) -> Truth:
    sides = _sides(paths, node, env)
    return True if sides is None else paths.apply(node, sign, *sides)


def distance(paths: Expressions, test: s.Expr, env: Env, wanted: bool = True) -> Any:
    """How far a state is from meeting a test: never negative, and it needs no more than that to be sound."""
    match test:
        case s.Operation(name="not"):
            return distance(paths, test.operands[0], env, not wanted)
        case s.Conditional(word="and" | "or"):
            parts = [
                distance(paths, part, env, wanted)
                for part in (test.test, test.then if test.word == "and" else test.otherwise)
            ]
            return (
                nearest(paths, test, parts)
                if (test.word == "or") == wanted
                else paths.apply(test, "+", *parts)
            )
        case s.Operation() if (
            test.name in _OPPOSITES and _is_simple(test) and (sides := _sides(paths, test, env))
        ):
            sign, gap = test.name if wanted else _OPPOSITES[test.name], paths.apply(test, "-", *sides)
            if sign == "==":
                return paths.apply(test, "abs", gap)
            if sign != "!=":
                short = paths.apply(test, "+", -gap if ">" in sign else gap, int("=" not in sign))
                return paths.terms.pick(short > 0, short, 0)
        case s.Word() | s.Field() if s.variables_read(test) <= env.keys() and _is_simple(test):
            return paths.terms.pick(paths.value(test, env), int(not wanted), int(wanted))
    return 0


def nearest(paths: Expressions, node: s.Node, distances: list[Any]) -> Any:
    return (
        reduce(lambda a, b: paths.terms.pick(paths.apply(node, "<", a, b), a, b), distances)
        if distances
        else 0
    )


def stalls(
    paths: Expressions, cycle: Cycle, done: Truth, going: Truth, far: tuple[Any, Any]
) -> Iterator[Truth]:
    """For each idea of progress, that the state `before` can make none. If for one no state is like that,
    then every state can get to `done`.

    Progress is a round that is `done`, or that keeps `going` and gets nearer (`far` is the distance before and
    after). Each later idea adds moving one variable steadily: first as a tie-break, and then as what counts most.
    """
    gain = paths.apply(NOWHERE, "-", *far)
    nearer = both(going, _is_a_step(paths, gain))
    yield paths.no_roll(cycle.since, either(done, nearer), cycle.until)
    drifts = list(_drifts(paths, cycle))
    for moved, _ in drifts:
        yield paths.no_roll(cycle.since, either(done, nearer, both(going, gain >= 0, moved)), cycle.until)
    for moved, not_back in drifts:
        yield paths.no_roll(
            cycle.since, either(done, both(going, moved), both(nearer, not_back)), cycle.until
        )


def _is_a_step(paths: Expressions, change: Any) -> Truth:
    """Large enough that no distance has room for endless such steps."""
    whole = is_term(change) and z3.is_int(change)
    return paths.apply(NOWHERE, ">=", change, 1 if whole else _LEAST_STEP)


def _drifts(paths: Expressions, cycle: Cycle) -> Iterator[tuple[Truth, Truth]]:
    """For each variable and direction: that it moves that way, which cannot go on for ever; that it holds."""
    for name in cycle.names:
        if is_term(before := cycle.before[name]) and name in cycle.after:
            old, new = (
                paths.terms.pick(v, 1, 0) if z3.is_bool(before) else v for v in (before, cycle.after[name])
            )
            for sign in (1, -1):
                change = paths.apply(NOWHERE, "-", new, old) * sign
                yield both(_is_a_step(paths, change), old * sign < _FAR), change >= 0
