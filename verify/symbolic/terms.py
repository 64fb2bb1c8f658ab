"""Terms for the solver, built with constant folding and interval analysis.

What is known stays a plain number or bool, so most of a rulebook never reaches z3.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count
from typing import Literal, NoReturn, TypeAlias

from odds.language.values import Rational, whole

Sort: TypeAlias = Literal["bool", "int", "real"]
Bound: TypeAlias = Rational | float
"""A float is an infinity."""

_HUGE = 10**30
_FEW = 12
"""A factor or a divisor with no more values than this is taken case by case, which keeps the arithmetic linear."""
clock = count(1)


class Unsupported(Exception):
    """The translation has no form for this, so the engine must try every case instead."""


class Expr:
    """A number lies from `low` to `high`. A variable has no operands. A `fact` is told to z3 with its term, and
    some value must meet it whatever the inputs.

    `loose` is when, by the `clock`, the newest approximation in it was made: a variable that may take values which
    no trace gives it. A variable also knows when it was `born`.
    """

    __slots__ = ("born", "fact", "high", "loose", "low", "operands", "operator", "sort")

    def __init__(
        self,
        operator: str,
        operands: Sequence[Number],
        sort: Sort,
        low: Bound = -math.inf,
        high: Bound = math.inf,
    ) -> None:
        self.operator, self.operands = operator, operands
        self.sort: Sort = sort
        self.low: Bound = low if -_HUGE < low < _HUGE else -math.inf
        self.high: Bound = high if -_HUGE < high < _HUGE else math.inf
        self.loose: int = looseness(operands)
        self.fact: Truth = True
        self.born = 0

    def _misused(self, *_: object) -> NoReturn:
        raise TypeError("a term is neither true nor false: use `same`, `both`, `either` or `negated`")

    __bool__ = __eq__ = _misused
    __hash__ = object.__hash__

    def __add__(self, other: Number) -> Number:
        return add(self, other)

    def __mul__(self, other: Number) -> Number:
        return multiply(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Number:
        return multiply(self, -1)

    def __sub__(self, other: Number) -> Number:
        return add(self, -other)

    def __rsub__(self, other: Number) -> Number:
        return add(other, -self)

    def __le__(self, other: Number) -> Truth:
        return _compared("<=", self, other)

    def __ge__(self, other: Number) -> Truth:
        return _compared("<=", other, self)

    def __lt__(self, other: Number) -> Truth:
        return negated(self >= other)

    def __gt__(self, other: Number) -> Truth:
        return negated(self <= other)


Truth: TypeAlias = bool | Expr
Number: TypeAlias = Rational | Expr
"""Where either will do, as in Python, a truth counts as one."""


def variable(sort: Sort, low: Bound = -math.inf, high: Bound = math.inf, exact: bool = False) -> Expr:
    made = Expr("variable", (), sort, low, max(low, high))
    made.born = next(clock)
    made.loose = 0 if exact else made.born
    return made


def looseness(terms: Iterable[Number]) -> int:
    newest = 0
    for term in terms:
        if type(term) is Expr and term.loose > newest:
            newest = term.loose
    return newest


def sort_of(term: Number) -> Sort:
    if isinstance(term, Expr):
        return term.sort
    return "bool" if type(term) is bool else "int" if term.denominator == 1 else "real"


def bounds(term: Number) -> tuple[Bound, Bound]:
    if isinstance(term, Expr):
        return term.low, term.high
    return (term, term) if -_HUGE < term < _HUGE else (-math.inf, math.inf)


def in_bounds(term: Expr) -> Truth:
    """Spelt out for the solver, since folding takes them for granted."""
    low, high = term.low, term.high
    return both(
        isinstance(low, float) or Expr("<=", (low, term), "bool"),
        isinstance(high, float) or Expr("<=", (term, high), "bool"),
    )


def narrowed(term: Number, low: Bound, high: Bound = math.inf) -> Number:
    """The same term, known to lie within these bounds."""
    if not isinstance(term, Expr) or not term.operands:
        return term
    return _number(term.operator, term.operands, max(low, term.low), min(high, term.high), term.sort)


def values_of(term: Number, most: int) -> range | None:
    """The whole numbers within its bounds, if they are few enough."""
    low, high = bounds(term)
    few = sort_of(term) == "int" and high - low < most
    return range(math.ceil(low), math.floor(high) + 1) if few else None


def subterms(term: Number, within: Collection[str] | None = None) -> Iterator[Expr]:
    """Each once, going `within` only these operators."""
    waiting, seen = [term], set[Expr]()
    for part in waiting:
        if isinstance(part, Expr) and part not in seen:
            seen.add(part)
            yield part
            waiting += part.operands if within is None or part.operator in within else ()


def substituted(term: Number, values: Mapping[Expr, Number]) -> Number:
    """The values must be within the bounds of their variables."""
    if not (isinstance(term, Expr) and values):
        return term
    if term in values:
        return values[term]
    return Expr("substitute", (term, *values, *values.values()), term.sort, term.low, term.high)


def copies(terms: Iterable[Number], wanted: Callable[[Expr], bool]) -> dict[Expr, Number]:
    """A new variable for each that is `wanted` in some terms or in its facts, with the same bounds and facts."""
    waiting, seen, made = list(terms), set[Expr](), dict[Expr, Expr]()
    for term in waiting:
        if isinstance(term, Expr) and term not in seen:
            seen.add(term)
            waiting += term.operands
            if not term.operands and wanted(term):
                made[term] = variable(term.sort, term.low, term.high)
                waiting.append(term.fact)
    for old, new in made.items():
        new.fact = truth(substituted(old.fact, made))
    return {**made}


def mentioning(terms: Iterable[Number]) -> Truth:
    """Always true. With it, a query's model gives these terms values that they can have."""
    return both(*(Expr("==", (term, term), "bool") for term in terms))


def truth(term: Number) -> Truth:
    return term if isinstance(term, Expr) else bool(term)


# Logic


def negated(term: Truth) -> Truth:
    if not isinstance(term, Expr):
        return not term
    return truth(term.operands[0]) if term.operator == "not" else Expr("not", (term,), "bool")


def _junction(operator: str, deciding: bool, terms: tuple[Truth, ...]) -> Truth:
    open_: dict[Expr, None] = {}
    for term in terms:
        if isinstance(term, Expr):
            open_[term] = None
        elif term is deciding:
            return deciding
    return Expr(operator, tuple(open_), "bool") if len(open_) > 1 else next(iter(open_), not deciding)


def both(*terms: Truth) -> Truth:
    return _junction("and", False, terms)


def either(*terms: Truth) -> Truth:
    return _junction("or", True, terms)


def implies(premise: Truth, conclusion: Truth) -> Truth:
    return either(negated(premise), conclusion)


def pick(test: Truth, then: Number, otherwise: Number) -> Number:
    if not isinstance(test, Expr):
        return then if test else otherwise
    if then is otherwise:
        return then
    if sort_of(then) == "bool":
        a, b = truth(then), truth(otherwise)
        if isinstance(a, bool):
            return either(test, b) if a else both(negated(test), b)
        if isinstance(b, bool):
            return implies(test, a) if b else both(test, a)
        return Expr("if", (test, a, b), "bool")
    (low, high), (other_low, other_high) = bounds(then), bounds(otherwise)
    return _number("if", (test, then, otherwise), min(low, other_low), max(high, other_high))


def first_of(options: Sequence[tuple[Truth, Number]]) -> Number:
    """The value of the first option whose guard holds; of the last, if none does."""
    value = options[-1][1]
    for guard, option in reversed(options[:-1]):
        value = pick(guard, option, value)
    if len(options) > 2 and isinstance(value, Expr) and value.operator == "if" and value.sort != "bool":
        if not any(isinstance(option, Expr) for _, option in options):
            value.fact = in_bounds(value)  # or z3 tries every card to learn that a card is worth at least 1
    return value


def indicator(test: Truth) -> Number:
    return pick(test, 1, 0)


def same(first: Number, second: Number) -> Truth:
    if sort_of(first) == "bool":
        return truth(pick(truth(first), second, negated(truth(second))))
    return _compared("==", first, second)


def _compared(sign: str, first: Number, second: Number) -> Truth:
    if (settled := _settled(sign, first, second)) is not None:
        return settled
    for term, other in ((first, second), (second, first)):
        if not isinstance(other, Expr) and (quotient := _quotient(term)):
            # Multiplied out, so that `have / kinds <= 1` stays linear.
            top, scaled = quotient[0], quotient[1] * other
            return _compared(sign, top, scaled) if term is first else _compared(sign, scaled, top)
        if isinstance(term, Expr) and term.operator == "if":
            # So `(1 if test else 0) >= 1` is just the test, whose parts a ranking function can see.
            test, *sides = term.operands
            pairs = ((side, second) if term is first else (first, side) for side in sides)
            then, otherwise = (_settled(sign, *pair) for pair in pairs)
            if then is not None and otherwise is not None:
                return truth(pick(truth(test), then, otherwise))
    return Expr(sign, (first, second), "bool")


def _quotient(term: Number) -> tuple[Number, Number] | None:
    """Its top and its bottom, if it divides by an unknown, with a constant added or not. The bottom is above 0."""
    match term:
        case Expr(operator="/", operands=(top, bottom)):
            # As in `divide`, a divisor of 0 counts as 1: no two comparisons may then contradict each other.
            return pick(bottom >= 0, top, -top), pick(same(bottom, 0), 1, absolute(bottom))
        case Expr(operator="+", operands=(part, int() | Fraction() as constant)) if quotient := _quotient(
            part
        ):
            return quotient[0] + quotient[1] * constant, quotient[1]
    return None


def _settled(sign: str, first: Number, second: Number) -> bool | None:
    """A comparison, if the bounds alone decide it."""
    if not (isinstance(first, Expr) or isinstance(second, Expr)):
        return first == second if sign == "==" else first <= second
    (low, high), (other_low, other_high) = bounds(first), bounds(second)
    if first is second or (sign == "<=" and high <= other_low):
        return True
    return False if low > other_high or high < other_low else None


def is_whole(term: Number) -> Truth:
    return same(term, floor(term))


def among(term: Number, values: Iterable[Rational]) -> Truth:
    """Runs of whole numbers become ranges."""
    runs: list[list[Rational]] = []
    for value in values:
        if runs and type(value) is int and runs[-1][1] == value - 1:
            runs[-1][1] = value
        else:
            runs.append([value, value])
    if len(runs) > 2000:
        raise Unsupported("a roll with very many scattered values")
    return either(*(same(term, a) if a == b else both(a <= term, term <= b, is_whole(term)) for a, b in runs))


# Arithmetic


def _number(
    operator: str, operands: Sequence[Number], low: Bound, high: Bound, sort: Sort | None = None
) -> Number:
    if low == high and not isinstance(low, float):
        return whole(low)
    return Expr(
        operator, operands, sort or ("real" if "real" in map(sort_of, operands) else "int"), low, high
    )


def add(*terms: Number) -> Number:
    constant = whole(sum(term for term in terms if not isinstance(term, Expr)))
    open_: list[Number] = [term for term in terms if isinstance(term, Expr)]
    open_ += [constant] if constant or not open_ else []
    if len(open_) == 1:
        return open_[0]
    lows, highs = zip(*map(bounds, open_), strict=True)
    return _number("+", open_, sum(lows), sum(highs))


def _by_cases(term: Number, result: Callable[[int], Number]) -> Number | None:
    values = values_of(term, _FEW) if isinstance(term, Expr) else None
    return first_of([(term <= value, result(value)) for value in values]) if values else None


def multiply(first: Number, second: Number) -> Number:
    if not isinstance(first, Expr):
        return multiply(second, first) if isinstance(second, Expr) else whole(first * second)
    if not isinstance(second, Expr):
        if second in (0, 1):
            return first if second else 0
        if first.operator == "/":
            return divide(first.operands[0] * second, first.operands[1])
        if first.operator == "*" and not isinstance(first.operands[1], Expr):
            return multiply(first.operands[0], first.operands[1] * second)
    else:
        narrow, wide = sorted((first, second), key=lambda term: (term.sort != "int", term.high - term.low))
        if (linear := _by_cases(narrow, wide.__mul__)) is not None:
            return linear
    corners = [a * b if a and b else 0 for a in bounds(first) for b in bounds(second)]
    return _number("*", (first, second), min(corners), max(corners))


def divide(top: Number, bottom: Number) -> Number:
    """Anything, where the divisor is 0."""
    if not isinstance(bottom, Expr):
        return multiply(top, 1 / Fraction(bottom or 1))
    return Expr("/", (top, bottom), "real")


def floor(term: Number) -> Number:
    if not isinstance(term, Expr) or term.sort == "int":
        return term if isinstance(term, Expr) else math.floor(term)
    low, high = (end if isinstance(end, float) else math.floor(end) for end in bounds(term))
    match term.operator, term.operands:
        case "*", (Expr(sort="int") as top, Fraction() as factor):
            return _number("//", (top * factor.numerator, factor.denominator), low, high)
        case "/", (top, Expr(sort="int") as bottom) if sort_of(top) == "int":
            linear = _by_cases(bottom, lambda value: floor(divide(top, value)))
            # z3 rounds towards minus infinity only when the divisor is positive.
            up, down = Expr("//", (top, bottom), "int"), Expr("//", (-top, -bottom), "int")
            return pick(bottom >= 0, up, down) if linear is None else linear
    return _number("floor", (term,), low, high, "int")


def ceil(term: Number) -> Number:
    return -floor(-term) if sort_of(term) == "real" else term


def modulo(top: Number, bottom: Number) -> Number:
    rest = top - bottom * floor(divide(top, bottom))
    low, high = bounds(bottom)
    if sort_of(rest) == "int" and not isinstance(high, float):
        high = math.ceil(high) - 1  # the divisor may be a fraction all the same, as in `n mod 0.5`
    return narrowed(rest, 0, high) if low > 0 else rest


def greater(first: Number, second: Number) -> Number:
    return narrowed(pick(first >= second, first, second), max(bounds(first)[0], bounds(second)[0]))


def lesser(first: Number, second: Number) -> Number:
    return narrowed(pick(first <= second, first, second), -math.inf, min(bounds(first)[1], bounds(second)[1]))


def absolute(term: Number) -> Number:
    return narrowed(pick(term >= 0, term, -term), 0)
