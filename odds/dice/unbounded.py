"""Open-ended numbers, as affine forms in random unknowns.

An `Open` does arithmetic like a number, and compares like one where its bounds settle the matter. Otherwise, and if it
is hashed, it raises `Undecided`. To be a key, a value that holds one must be `seal`ed.

A geometric unknown forgets its past, so a test of such unknowns can be split into cases of the same form until each is
settled. That is Elliott's reduction, and it is exact.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from math import floor, lcm
from operator import attrgetter
from typing import NoReturn, cast

from odds.language.values import Rational, Record, Value, in_words, is_rational, whole

Bound = Rational | None
_MOST_CASES = 200
_ENDS = attrgetter("low", "high")


class Undecided(Exception):
    """The outcome depends on more than is known of an open-ended number."""


@dataclass(frozen=True, slots=True)
class Tail:
    """What is known of a random number: its bounds and its mean, each None if there is none or it is not known.

    With a `ratio` it is geometric: 0, 1, 2, ..., each that many times as likely as the one before.
    """

    low: Bound
    high: Bound = None
    mean: Bound = None
    ratio: Fraction | None = None
    narrowed: tuple[Bound, Bound] | None = None
    """Where the mean is not known: closer bounds on it than `low` and `high`."""
    _hash: int = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        """Fractions hash slowly, and their parts do not."""
        law = self.ratio or self.mean
        parts = law.as_integer_ratio() if is_rational(law) else ()
        object.__setattr__(self, "_hash", hash((self.low, self.high, parts)))

    def __hash__(self) -> int:
        return self._hash

    @staticmethod
    @lru_cache(1000)
    def geometric(ratio: Fraction) -> Tail:
        return Tail(0, None, ratio / (1 - ratio), ratio)

    @property
    def mean_bounds(self) -> tuple[Bound, Bound]:
        return (self.mean, self.mean) if self.mean is not None else self.narrowed or (self.low, self.high)

    @property
    def name(self) -> str:
        low, high = (None if end is None else in_words(end) for end in (self.low, self.high))
        if low and high:
            return f"{low} to {high}"
        return f"{low} or more" if low else f"{high} or less" if high else "an open-ended number"

    def drawn(self) -> Open:
        """A fresh number, independent of every other."""
        return Open(0, {_Unknown(self): 1})


class _Unknown:
    __slots__ = ("law",)

    def __init__(self, law: Tail) -> None:
        self.law = law


class Split(Undecided):
    """Says how to go on exactly: each case has a chance, and a form to put in place of some unknowns."""

    def __init__(self, cases: list[tuple[Fraction, dict[_Unknown, Open | int]]]) -> None:
        self.cases = cases


class Open:
    """A constant, plus a multiple of each of one or more unknowns."""

    __slots__ = ("constant", "terms")

    def __init__(self, constant: Rational, terms: dict[_Unknown, Rational]) -> None:
        self.constant, self.terms = constant, terms

    @property
    def tail(self) -> Tail:
        mean: Bound = self.constant
        for unknown, factor in self.terms.items():
            mean = _plus(mean, factor, unknown.law.mean)
        return Tail(*self.bounds, mean, narrowed=self.mean_bounds if mean is None else None)

    @property
    def bounds(self) -> tuple[Bound, Bound]:
        return self._between(_ENDS)

    @property
    def mean_bounds(self) -> tuple[Bound, Bound]:
        """Bounds on the mean that will stay true. A geometric unknown may yet be split, which moves its mean."""
        return self._between(lambda law: _ENDS(law) if law.ratio else law.mean_bounds)

    def _between(self, ends: Callable[[Tail], tuple[Bound, Bound]]) -> tuple[Bound, Bound]:
        low: Bound = self.constant
        high: Bound = self.constant
        for unknown, factor in self.terms.items():
            least, most = ends(unknown.law) if factor > 0 else ends(unknown.law)[::-1]
            low, high = _plus(low, factor, least), _plus(high, factor, most)
        return low, high

    @property
    def name(self) -> str:
        return self.tail.name

    @property
    def is_geometric(self) -> bool:
        return all(unknown.law.ratio for unknown in self.terms)

    def __repr__(self) -> str:
        return f"<{self.name}>"

    def __hash__(self) -> NoReturn:
        raise Undecided

    def __bool__(self) -> bool:
        return self != 0

    def __add__(self, other: Open | Rational) -> Open | Rational:
        if not isinstance(other, Open):
            return Open(whole(self.constant + other), self.terms)
        terms = dict(self.terms)
        for unknown, factor in other.terms.items():
            if factor := terms.pop(unknown, 0) + factor:
                terms[unknown] = factor
        constant = whole(self.constant + other.constant)
        return Open(constant, terms) if terms else constant

    def __mul__(self, other: Open | Rational) -> Open | Rational:
        if isinstance(other, Open):
            (low, high), (other_low, other_high) = self.bounds, other.bounds
            if low is not None and high is not None and other_low is not None and other_high is not None:
                products = low * other_low, low * other_high, high * other_low, high * other_high
                return Tail(min(products), max(products)).drawn()
            if low is None or other_low is None or min(low, other_low) < 0:
                return Tail(None).drawn()
            return Tail(low * other_low).drawn()
        if not other:
            return 0
        return Open(
            whole(self.constant * other), {unknown: whole(k * other) for unknown, k in self.terms.items()}
        )

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Open:
        return cast(Open, self * -1)

    def __sub__(self, other: Open | Rational) -> Open | Rational:
        return self + -other

    def __rsub__(self, other: Rational) -> Open | Rational:
        return -self + other

    def __rtruediv__(self, dividend: Rational) -> Open | Rational:
        low, high = self.bounds
        if low is None or high is None or low <= 0 <= high:
            raise Undecided
        return Tail(1 / Fraction(high), 1 / Fraction(low)).drawn() * dividend

    def __floordiv__(self, divisor: int) -> Open:
        return cast(Open, self * Fraction(1, divisor)).__floor__()

    def __mod__(self, divisor: int) -> Open | Rational:
        return self - self // divisor * divisor if self.is_geometric else Tail(0, divisor).drawn()

    def __floor__(self) -> Open:
        if not self.is_geometric:
            low, high = (None if end is None else floor(end) for end in self.bounds)
            least, most = self.mean_bounds
            return Tail(low, high, narrowed=(_plus(-1, 1, least), most)).drawn()
        for unknown, factor in self.terms.items():
            if not isinstance(factor, int | Fraction):  # a chance that is kept as a symbol
                raise Undecided
            if factor.denominator > 1:
                raise (
                    _by_remainder(unknown, factor.denominator)
                    if factor.denominator <= _MOST_CASES
                    else Undecided
                )
        return Open(floor(self.constant), self.terms)

    def __ceil__(self) -> Open:
        return -(-self).__floor__()

    def __abs__(self) -> Open | Rational:
        return greater(self, -self)

    def __ge__(self, other: Open | Rational) -> bool:
        gap = self - other
        if not isinstance(gap, Open):
            return gap >= 0
        low, high = gap.bounds
        if low is not None and low >= 0:
            return True
        if high is not None and high < 0:
            return False
        raise gap.split() if gap.is_geometric else Undecided

    def __le__(self, other: Open | Rational) -> bool:
        return -self >= -other

    def __lt__(self, other: Open | Rational) -> bool:
        return not self >= other

    def __gt__(self, other: Open | Rational) -> bool:
        return not self <= other

    def __eq__(self, other: object) -> bool:
        if other is None or isinstance(other, str | tuple):
            return False
        number = cast(Open, other)
        return self >= number and self <= number

    def split(self) -> Split:
        """Splits it into cases, each of which is a step nearer to having a known sign."""
        most, least = (pick(self.terms, key=self.terms.__getitem__) for pick in (max, min))
        up, down = self.terms[most], -self.terms[least]
        if up > 0 < down and -down <= self.constant < up:
            return _by_race(most, up, least, down, self.constant)
        unknown = most if down < 0 or (up > 0 > self.constant) else least
        ratio = cast(Fraction, unknown.law.ratio)
        return Split([(1 - ratio, {unknown: 0}), (ratio, {unknown: Open(1, {unknown: 1})})])


def _by_race(first: _Unknown, up: Rational, second: _Unknown, down: Rational, lead: Rational) -> Split:
    """Whichever is behind either stops or goes on, until one stops. The lead comes round again, so laps are counted."""
    if not (is_rational(up) and is_rational(down)):  # a chance that is kept as a symbol
        raise Undecided
    if (steps := Fraction(up, down)).numerator + steps.denominator > 5 * _MOST_CASES:
        raise Undecided
    p, q = cast(Fraction, first.law.ratio), cast(Fraction, second.law.ratio)
    lap = p**steps.denominator * q**steps.numerator
    laps, chance = _Unknown(Tail.geometric(lap)), 1 / (1 - lap)
    gone, each_lap = {first: 0, second: 0}, {first: steps.denominator, second: steps.numerator}
    cases: list[tuple[Fraction, dict[_Unknown, Open | int]]] = []
    while gone != each_lap:
        behind, ahead, ratio = (first, second, p) if lead < 0 else (second, first, q)
        stopped = Open(gone[behind], {laps: each_lap[behind]})
        going = Open(gone[ahead], {laps: each_lap[ahead], ahead: 1})
        cases.append((chance * (1 - ratio), {behind: stopped, ahead: going}))
        gone[behind] += 1
        chance, lead = chance * ratio, lead + (up if lead < 0 else -down)
    return Split(cases)


def _by_remainder(unknown: _Unknown, divisor: int) -> Split:
    ratio = cast(Fraction, unknown.law.ratio)
    quotient, scale = _Unknown(Tail.geometric(ratio**divisor)), (1 - ratio) / (1 - ratio**divisor)
    return Split([(scale * ratio**r, {unknown: Open(r, {quotient: divisor})}) for r in range(divisor)])


def _plus(total: Bound, factor: Rational, part: Bound) -> Bound:
    return None if total is None or part is None else whole(total + factor * part)


def tail_of(number: Open | Tail | Rational) -> Tail:
    if isinstance(number, Open):
        return number.tail
    return number if isinstance(number, Tail) else Tail(number, number, number)


def greater(first: Open | Rational, second: Open | Rational) -> Open | Rational:
    """Where the bounds do not say which is greater, they still bound it."""
    try:
        return first if first >= second else second
    except Split:
        raise
    except Undecided:
        a, b = tail_of(first), tail_of(second)
        if b.low is not None and a.high is not None and b.low >= a.high:
            return second
        high = None if a.high is None or b.high is None else max(a.high, b.high)
        (a_least, a_most), (b_least, b_most) = (
            side.mean_bounds if isinstance(side, Open) else (side, side) for side in (first, second)
        )
        # The greater is their sum less the lesser.
        floor_ = None if a.low is None or b.low is None else min(a.low, b.low)
        most = _plus(_plus(a_most, 1, b_most), -1, floor_) if high is None else high
        return Tail(_highest(a.low, b.low), high, narrowed=(_highest(a_least, b_least), most)).drawn()


def _highest(*bounds: Bound) -> Bound:
    return max((bound for bound in bounds if bound is not None), default=None)


def lesser(first: Open | Rational, second: Open | Rational) -> Open | Rational:
    try:
        return first if first <= second else second
    except Undecided:
        return -greater(-first, -second)


# Open-ended values as keys


@dataclass(frozen=True, slots=True)
class Form:
    """Stands where an `Open` stood. Its unknowns are numbered."""

    constant: Rational
    terms: tuple[tuple[int, Rational], ...]

    name = "an open-ended number"


@dataclass(frozen=True, slots=True)
class Sealed:
    """A value that holds open-ended numbers, up to the naming of their unknowns: so not one value, but a law."""

    shape: Value
    laws: tuple[Tail, ...]

    name = "an open-ended value"


def _mapped(value: Value, kind: type, change: Callable[..., Value]) -> Value:
    if type(value) is tuple:
        return tuple([part if type(part) is int else _mapped(part, kind, change) for part in value])
    if type(value) is Record:
        return Record(value.names, cast("tuple[Value, ...]", _mapped(value.values, kind, change)))
    return change(value) if type(value) is kind else value


def seal(value: Value, loosely: bool = False) -> Value:
    """A key for the value. `loosely` keeps only the bounds and means of its unknowns."""
    try:
        hash(value)
    except Undecided:
        return _sealed(value, loosely)
    return value


def _sealed(value: Value, loosely: bool) -> Value:
    numbers: dict[_Unknown, int] = {}

    def formed(number: Open) -> Form:
        terms = sorted(number.terms.items(), key=lambda term: (term[1], term[0].law._hash))
        return Form(
            number.constant, tuple(sorted((numbers.setdefault(u, len(numbers)), k) for u, k in terms))
        )

    shape = _mapped(value, Open, formed)
    laws = tuple(replace(unknown.law, ratio=None) if loosely else unknown.law for unknown in numbers)
    return Sealed(shape, laws) if laws else value


def unseal(key: Value, known: Sequence[Rational] | None = None) -> Value:
    """The value behind a key, with fresh unknowns; or with `known` numbers in their place."""
    if type(key) is not Sealed:
        return key.drawn() if type(key) is Tail else key
    if known is not None:
        return _mapped(key.shape, Form, lambda f: whole(f.constant + sum(k * known[n] for n, k in f.terms)))
    unknowns = [_Unknown(law) for law in key.laws]
    return _mapped(key.shape, Form, lambda f: Open(f.constant, {unknowns[n]: k for n, k in f.terms}))


def cases_of(value: Value, split: Split) -> tuple[dict[Value, int], int]:
    """The keys that a value is split into, with their weights and total."""
    total = lcm(*(chance.denominator for chance, _ in split.cases))
    weights: dict[Value, int] = {}
    for chance, forms in split.cases:

        def changed(number: Open, forms: dict[_Unknown, Open | int] = forms) -> Value:
            kept = {u: k for u, k in number.terms.items() if u not in forms}
            parts = (forms[u] * k for u, k in number.terms.items() if u in forms)
            result: Value = whole(sum(parts, Open(number.constant, kept) if kept else number.constant))
            return result

        key = seal(_mapped(value, Open, changed))
        weights[key] = weights.get(key, 0) + chance.numerator * (total // chance.denominator)
    return weights, total
