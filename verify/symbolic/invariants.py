"""Any number of rounds at once: an inductive invariant, picked from guesses by the Houdini algorithm."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import combinations, islice, product, takewhile

from odds.language.values import Record
from verify.symbolic import lists
from verify.symbolic import terms as t
from verify.symbolic import values as v
from verify.symbolic.paths import ROUGH, SKETCH, Die, Mark, Paths
from verify.symbolic.prover import Prover, Undecidable
from verify.symbolic.terms import Expr, Number, Truth, Unsupported, both, either, negated
from verify.symbolic.values import Env, Symbolic

_MOST_WIDENINGS, _LIST_WIDENINGS = 40, 3
_MOST_ATOMS, _MOST_PAIRS = 12, 60
_FAR = 10**12


class _TooNarrow(Exception):
    """A value lacks the shape that was allowed for it."""


@dataclass
class Cycle:
    """One round, from any state (`before`) that earlier rounds could have led to."""

    start: Env
    entered: Truth
    before: Env
    names: list[str]
    """The variables that change."""
    invariant: Expr
    """That `before` is such a state."""
    since: Mark
    until: Mark
    after: Env = field(default_factory=dict)
    again: Truth = False
    """That the round ends without fault, and the cycle goes on."""
    exact: bool = True
    """Whether nothing within the round was approximated."""
    kept: Truth = True
    """What the `invariant` turned out to be."""
    first: dict[Expr, Number] = field(default_factory=dict)
    later: dict[Expr, Number] = field(default_factory=dict)
    """For each variable of `before`, its value at the start, and after the round."""
    steered: list[Die] = field(default_factory=list)
    """The dice of the round that could be made to show anything."""
    resting: Truth = False
    """That no round follows from `before`."""
    rejected: list[Truth] = field(default_factory=list)
    """The guesses that were not kept."""
    _other_starts: list[tuple[Truth, dict[Expr, Number]]] = field(default_factory=list)
    _stronger: dict[bool, Truth] = field(default_factory=dict)

    @property
    def inside(self) -> Truth:
        return both(self.entered, self.invariant)

    def initially(self, term: Number) -> Number:
        return t.substituted(term, self.first)

    def next(self, term: Number) -> Number:
        return t.substituted(term, self.later)

    def covers(self, prover: Prover, state: Env, given: Truth) -> bool:
        """Whether another state is sure to be among those that the round was taken from."""
        try:
            values = _state(self, state)
        except _TooNarrow:
            return False
        inside = t.truth(t.substituted(both(self.kept, *map(t.in_bounds, values)), values))
        fixed = all(state[name] is value for name, value in self.start.items() if name not in self.names)
        if not fixed or prover.possible(given, negated(both(self.entered, inside))):
            return False
        self._other_starts.append((given, values))
        return True

    def numbers(self) -> dict[str, Expr]:
        states = ((name, self.before[name]) for name in self.names)
        return {
            name: expression
            for name, expression in states
            if isinstance(expression, Expr) and expression.sort != "bool"
        }

    def measures(self) -> list[Expr]:
        """The state as numbers and truths: a list by its length, and a name by its position."""
        return [
            measure
            for name in self.names
            for measure in _measures(self.before[name])
            if isinstance(measure, Expr)
        ]

    def is_far(self) -> Truth:
        """That the state is outside some finite set."""
        if any(isinstance(self.before[name], v.Summary) for name in self.names):
            return True
        numbers = (variable for variable in self.first if variable.sort != "bool")
        return either(*(number.sort == "real" or t.absolute(number) > _FAR for number in numbers))

    def quantities(self) -> list[Expr]:
        """The numbers among its measures, and then the sums of its lists and what those are made of."""
        found = [measure for measure in self.measures() if measure.sort != "bool"]
        for items in (state for name in self.names if isinstance(state := self.before[name], v.Runs)):
            if all(v.kind_of(item) is Fraction for _, item in items.runs):
                total = t.add(*(times * v.as_number(item) for times, item in items.runs))
                found += [total] if isinstance(total, Expr) else []
        parts = [variable for variable in self.first if variable.sort != "bool"]
        return list(dict.fromkeys([*found, *parts[: _MOST_ATOMS + v.MOST_SLOTS]]))

    def stronger(self, prover: Prover, deep: bool = True) -> Truth:
        """More that holds of every state, from guesses that are too many to try on every cycle.

        Only `deep` ones speak of what is inside a list, since those can make every later query hard.
        """
        if deep not in self._stronger:
            known = self.stronger(prover, deep=False) if deep else True
            plain = [measure for measure in self.measures() if measure.sort != "bool"]
            numbers = self.quantities() if deep else plain
            if deep and len(numbers) == len(plain):
                return known
            guesses = [*self.rejected, *_relations(self, numbers)]
            if deep:
                implied = set(_holding(prover, guesses, both(self.kept, known), lambda guess: guess))
                guesses = [guess for guess in guesses if guess not in implied]
            for given, values in ((self.entered, self.first), *self._other_starts):
                guesses = _holding(prover, guesses, given, partial(t.substituted, values=values))
            self._stronger[deep] = both(known, *lasting(prover, guesses, self, both(self.again, known)))
        return self._stronger[deep]

    def strengthen(self, prover: Prover, deep: bool) -> None:
        prover.define(self.invariant, both(self.kept, self.stronger(prover, deep)))


def _measures(value: Symbolic) -> Iterator[Number]:
    if isinstance(value, v.Union):
        yield t.add(*(t.pick(guard, at, 0) for at, (guard, _) in enumerate(value.cases)))
    elif isinstance(value, v.Fields):
        yield from (measure for part in value.parts.values() for measure in _measures(part))
    elif isinstance(value, Expr | v.Runs | v.Summary):
        yield value if isinstance(value, Expr) else value.size


def any_round(
    paths: Paths,
    start: Env,
    names: Iterable[str],
    round_: Callable[[Cycle], None],
    hints: Callable[[Env], tuple[Truth, Sequence[Truth]]] = lambda state: (False, ()),
) -> Cycle:
    """Translates one round for all rounds, widening the shape of each variable until a round keeps to it.

    `round_` fills in `after` and `again`. `hints` gives, for a state, when no round follows, and more guesses.
    """
    shapes, undo = {name: start[name] for name in sorted(names) if name in start}, paths.checkpoint()
    opening, slotted = paths.mark(), set[str]()
    for turn in range(_MOST_WIDENINGS):
        before = start | {name: v.any_like(shape) for name, shape in shapes.items()}
        cycle = Cycle(start, paths.here, before, list(shapes), t.variable("bool"), paths.mark(), paths.mark())
        try:
            _with_invariant(paths, cycle, round_, *hints(before))
            if full := [name for name in shapes if _overflows(paths.prover, cycle, name)]:
                raise _TooNarrow(*full)
        except _TooNarrow as error:
            undo()
            for name in error.args:
                shape = v.merged(
                    [(t.variable("bool"), env[name]) for env in (start, before, cycle.after or start)]
                )
                if isinstance(shape, v.Runs) and (turn >= _LIST_WIDENINGS or _is_array(cycle, name)):
                    room = 0 if name in slotted else t.bounds(v.as_list(start[name]).size)[1]
                    slotted.add(name)
                    if 0 < room <= v.MOST_SLOTS:
                        shape = v.Slots([(1, v.member(shape)[1])] * int(room), shape.size)
                    else:
                        shape = v.Summary(shape.size, partial(v.member, shape))
                shapes[name] = shape
        else:
            cycle.steered = [
                die for die in paths.dice[cycle.since.dice :] if die.variable not in paths.unsteered
            ]
            paths.release(opening)
            paths.deferred += [partial(cycle.strengthen, paths.prover)] if paths.unrolling > SKETCH else []
            return cycle
    raise Unsupported("a value whose shape keeps changing in a loop")


def _is_array(cycle: Cycle, name: str) -> bool:
    """Whether it is a short list of unknown length, of which a round changes only the items."""
    before, after = cycle.before[name], cycle.after.get(name)
    if not (type(before) is v.Runs and isinstance(after, v.Runs) and isinstance(before.size, Expr)):
        return False
    return after.size is before.size and t.bounds(v.as_list(cycle.start[name]).size)[1] <= v.MOST_SLOTS


def _overflows(prover: Prover, cycle: Cycle, name: str) -> bool:
    """Whether a round may make a list longer than the slots that it was given."""
    if not isinstance(slots := cycle.before[name], v.Slots):
        return False
    return prover.possible(cycle.again, cycle.next(slots.size) > len(slots.runs))


def _with_invariant(
    paths: Paths, cycle: Cycle, round_: Callable[[Cycle], None], resting: Truth, hints: Sequence[Truth]
) -> None:
    """A round whose dice or loops depend on the state may have a form only for the states that can come up. It is
    then translated as if every guess held, and again with fewer, until it keeps all of those that it assumed.
    """
    cycle.first, undo, prover = _state(cycle, cycle.start), paths.checkpoint(), paths.prover
    guesses = [
        guess
        for guess in (*_usual_guesses(cycle, resting), *hints)
        if t.looseness([guess]) < cycle.since.time
    ]
    assumed: list[Truth] | None = None
    while True:
        try:
            cycle.since = paths.mark()
            with paths.under(both(cycle.invariant, *assumed or ())):
                round_(cycle)
            cycle.until, cycle.later = paths.mark(), _state(cycle, cycle.after)
            cycle.exact = (
                t.looseness([cycle.again, *cycle.later.values(), *paths.faults.values()]) < cycle.since.time
            )
            settled = cycle.exact or paths.unrolling <= ROUGH
            guesses += (
                _guesses_from_round(prover, cycle) if assumed is None and paths.unrolling > SKETCH else ()
            )
        except Unsupported:
            if assumed is not None:
                raise
            settled = False
        if paths.unrolling <= SKETCH and settled:
            kept = []
            break
        kept = _holding(prover, guesses, cycle.entered, cycle.initially) if assumed is None else assumed
        if settled or assumed is not None:
            kept = lasting(prover, kept, cycle, cycle.again)
            if len(kept) >= len(assumed or ()):
                break
        assumed = kept
        undo()
    cycle.kept, cycle.resting, known = both(*kept), resting, set(kept)
    cycle.rejected = [guess for guess in guesses if guess not in known]
    prover.define(cycle.invariant, cycle.kept)


def _state(cycle: Cycle, env: Env) -> dict[Expr, Number]:
    values: dict[Expr, Number] = {}
    misfits = []
    for name in cycle.names:
        try:
            values.update(_matched(cycle.before[name], env.get(name, v.NOTHING)))
        except _TooNarrow:
            misfits.append(name)
    if misfits:
        raise _TooNarrow(*misfits)
    return values


def _matched(shape: Symbolic, value: Symbolic) -> Iterator[tuple[Expr, Number]]:
    """Each variable in a shape, with what stands there in the value."""
    cases = v.cases_of(value)
    if not cases or (v.is_known(shape) and v.is_known(value) and shape == value):
        return
    if isinstance(shape, v.Union):
        for guard, option in shape.cases:
            fitting = [(g, item) for g, item in cases if _is_like(option, item)]
            cases = [(g, item) for g, item in cases if not _is_like(option, item)]
            yield from _matched(guard, either(*(g for g, _ in fitting)))
            yield from _matched(option, v.merged(fitting))
        if cases:
            raise _TooNarrow
    elif not all(_is_like(shape, item) for _, item in cases):
        raise _TooNarrow
    elif isinstance(shape, v.Fields):
        parts = v.fields_of(value)
        yield from (pair for name, part in shape.parts.items() for pair in _matched(part, parts.get(name)))
    elif isinstance(shape, v.Summary):
        yield from _matched(shape.size, v.as_list(value).size)
        list(_matched(shape.member()[1], v.member(v.as_list(value))[1]))
    elif isinstance(shape, v.Slots) and isinstance(items := v.as_list(value), v.Runs):
        yield from _matched(shape.size, items.size)
        for at, (_, item) in enumerate(shape.runs, 1):
            yield from _matched(item, lists.run_at(items, at))
    elif isinstance(shape, v.Runs) and isinstance(items := v.as_list(value), v.Runs):
        for (times, item), (new_times, new_item) in v.aligned([shape, items]):
            yield from (*_matched(times, new_times), *_matched(item, new_item))
        yield from _matched(shape.size, items.size)
    elif (
        isinstance(shape, Expr)
        and not shape.operands
        and shape.sort in ("real", t.sort_of(v.as_number(value)))
    ):
        yield shape, v.as_number(value)
    elif not isinstance(shape, v.Blank):
        raise _TooNarrow


def _is_like(shape: Symbolic, value: Symbolic) -> bool:
    if isinstance(shape, Record):
        return isinstance(value, Record) and shape == value
    return v.kind_of(shape) == v.kind_of(value)


def _usual_guesses(cycle: Cycle, resting: Truth) -> Iterator[Truth]:
    others = (value for name, value in cycle.start.items() if name not in cycle.names and name[0] != "#")
    fixed = list({other: None for other in others if isinstance(other, Expr) and other.sort != "bool"})
    for measure in dict.fromkeys([*(part for part in cycle.first if part.low < 0), *cycle.measures()]):
        first = cycle.initially(measure)
        if measure.sort == "bool":
            yield t.same(measure, first)
        else:
            yield from (measure >= bound for bound in (first, first - 1, first - 2, 0, 1))
            yield from (measure <= bound for bound in (first, first + 1, first + 2, *fixed))
            yield from (measure < bound for bound in fixed)
    for deck in (state for name in cycle.names if isinstance(state := cycle.before[name], v.Runs)):
        kinds: dict[Symbolic, list[Truth]] = {}
        for card, copies in (v.tally(deck) or {}).items():
            for kind in zip(*card, strict=True) if isinstance(card, Record) else [card]:
                kinds.setdefault(kind, []).append(copies >= cycle.initially(copies))
        yield from (either(resting, both(*untouched)) for untouched in kinds.values())
        yield both(*(copies <= cycle.initially(copies) for copies, _ in deck.runs))


def _guesses_from_round(prover: Prover, cycle: Cycle) -> Iterator[Truth]:
    """That a number stays within what some branch caps it at; that a length keeps pace with another number."""
    for number in cycle.numbers().values():
        branches = list(t.subterms(cycle.next(number), within=["if"]))
        yield from (number >= low for low in sorted({b.low for b in branches}) if not isinstance(low, float))
        yield from (
            number <= high for high in sorted({b.high for b in branches}) if not isinstance(high, float)
        )
    numbers = [measure for measure in cycle.measures() if measure.sort == "int"]
    states = (cycle.before[name] for name in cycle.names)
    sizes = [
        state.size
        for state in states
        if isinstance(state, v.Runs | v.Summary) and isinstance(state.size, Expr)
    ]
    moves = {number: cycle.next(number) - number for number in numbers}
    for size, other in product(sizes, numbers):
        moved = negated(t.same(moves[size], 0))
        if size is not other and (model := prover.example(cycle.again, moved, t.mentioning([moves[other]]))):
            kept = size * model.value(moves[other]) - other * model.value(moves[size])
            yield from (kept <= cycle.initially(kept), kept >= cycle.initially(kept))


def _relations(cycle: Cycle, numbers: list[Expr]) -> Iterator[Truth]:
    """Guesses that relate two quantities.

    One stays under the other. Their sum or difference never falls or never rises, always or until the end, as when
    each card drawn adds to a score, or cards only move between piles. Until the end, a quantity stays on one side of
    something that the round compares with.
    """
    piles = [state for name in cycle.names if isinstance(state := cycle.before[name], v.Runs | v.Summary)]
    decks = [v.tally(pile) or {} for pile in piles if isinstance(pile, v.Runs)]
    cards = dict.fromkeys(card for deck in decks for card in deck) if decks[1:] else {}
    kept = [
        t.add(*(pile.size for pile in piles)),
        *(t.add(*(deck.get(card, 0) for deck in decks)) for card in cards),
    ]
    plain, measures = cycle.numbers(), set(cycle.measures())
    pairs = list(islice((pair for pair in combinations(numbers, 2) if pair[0] in measures), _MOST_PAIRS))
    yield from (guess for first, second in pairs for guess in (first <= second, first >= second))
    sums = [first + second * sign for first, second in pairs for sign in (1, -1)]
    for total in (*numbers, *sums, *kept, t.add(*plain.values())):
        for guess in (total <= cycle.initially(total), total >= cycle.initially(total)):
            yield from dict.fromkeys([guess, either(cycle.resting, guess)])
    tests = t.subterms(Expr("and", (cycle.resting, *cycle.later.values()), "bool"))
    sides = (side for test in tests if test.operator in ("<=", "==") for side in test.operands)
    born = min(variable.born for variable in (cycle.invariant, *cycle.first))
    limits = dict.fromkeys(side for side in sides if not isinstance(side, Expr) or 0 < side.born < born)
    for number, limit in product(numbers[:_MOST_ATOMS], islice(limits, 2 * _MOST_ATOMS)):
        bounds = number < limit, number <= limit, number >= limit, number > limit
        yield from (either(cycle.resting, bound) for bound in bounds)


def comparisons(tests: Iterable[Truth]) -> Iterator[Truth]:
    """Guesses that neither side of a comparison in a stopping test ever passes the other."""
    parts = (part for test in tests for part in t.subterms(test, within=["and", "or", "not"]))
    for atom in islice((part for part in parts if part.operator in ("<=", "==")), _MOST_ATOMS):
        yield from (atom.operands[0] <= atom.operands[1], atom.operands[0] >= atom.operands[1])


def lasting(prover: Prover, guesses: Sequence[Truth], cycle: Cycle, given: Truth) -> list[Truth]:
    """The most guesses that a round keeps. The next state is named, so that z3 takes it in only once."""
    primed: dict[Expr, Number] = {expression: t.variable(expression.sort) for expression in cycle.later}
    step = both(given, *(t.same(primed[expression], value) for expression, value in cycle.later.items()))
    return _holding(prover, guesses, step, lambda guess: t.substituted(guess, primed), inductive=True)


def _holding(
    prover: Prover,
    guesses: Sequence[Truth],
    given: Truth,
    at: Callable[[Number], Number],
    inductive: bool = False,
) -> list[Truth]:
    """The most guesses that are sure to hold `at` a state; if `inductive`, given that they held a round earlier."""
    left = [(guess, t.truth(at(guess))) for guess in guesses if isinstance(guess, Expr)]
    with suppress(Undecidable):
        while True:
            earlier = both(*(guess for guess, _ in left if inductive))
            model = prover.example(given, both(earlier, negated(both(*(now for _, now in left)))))
            if model is None:
                return [guess for guess, _ in left]
            kept = [(guess, now) for guess, now in left if model.holds(now)]
            left = kept if len(kept) < len(left) else []
    # Too hard all at once, so each is asked about alone, and any that is hard even so is dropped.
    limit = prover.spent + prover.budget
    with prover.hurried(prover.budget // 50):
        while prover.spent < limit:
            earlier = both(*(guess for guess, _ in left if inductive))
            asked = takewhile(lambda _: prover.spent < limit, left)
            kept = [(guess, now) for guess, now in asked if not prover.possible(given, earlier, negated(now))]
            if len(kept) == len(left) or not inductive:
                return [guess for guess, _ in kept]
            left = kept
    return []
