"""The distribution that the library hands out."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar, NoReturn, TypeAlias

from odds.answers.base import QUANTILES, BaseResult, Part, proportion
from odds.answers.wording import decimal, percent
from odds.dice.bounds import Bounds, Figure, between, ends, gap, middle
from odds.dice.costs import writing_out
from odds.dice.pmf import Pmf, bounds_of, lost
from odds.dice.unbounded import Tail
from odds.language.values import Rational, Record, Value, exact_text, in_words, name_key

Json = dict[str, Any]
Outcome: TypeAlias = Any
"""A `Value` whose kind is up to the rulebook, so that a caller who knows that it is a number may add it up."""
_LARGEST_PLAIN = 2**1000


def figure(value: Rational | Bounds | None) -> Json | None:
    """A number in JSON. `approx` is the nearest float, though never 0 or 1 unless the number is."""
    if value is None:
        return None
    if isinstance(value, Bounds):
        low, high = exact_text(value.low), exact_text(value.high)
        return {**(figure(middle(value)) or {}), "exact": None, "low": low, "high": high}
    approx = float(value) if -_LARGEST_PLAIN < value < _LARGEST_PLAIN else None
    if approx in (0, 1) and approx != value:
        approx = math.nextafter(approx, math.inf if value > approx else -math.inf)
    return {"exact": exact_text(value), "approx": approx}


def json_value(value: Value) -> object:
    if isinstance(value, Record):
        return {name: json_value(part) for name, part in zip(*value, strict=True)}
    if isinstance(value, tuple):
        return [json_value(item) for item in value]
    if isinstance(value, Fraction) or (isinstance(value, int) and abs(value) >= _LARGEST_PLAIN):
        return exact_text(value)
    return value if value is None or isinstance(value, int | str) else in_words(value, {})


def _beyond(sign: str, value: object) -> LookupError:
    return LookupError(
        f"{value} is beyond the listing; ask for its chance directly, as in `d6! {sign} {value}`"
    )


class Distribution(BaseResult):
    """Outcomes and their chances. Immutable; get one from `odds.roll` or from an answer."""

    kind: ClassVar[str] = "distribution"
    _pmf: Pmf[Value]
    _spellings: Mapping[str, str]
    _order: tuple[Value, ...]
    notes: tuple[str, ...] = ()
    """From `odds.roll`: what was set aside, and what other dice rollers would read differently."""

    def __init__(
        self,
        pmf: Pmf[Value],
        spellings: Mapping[str, str] | None = None,
        order: tuple[Value, ...] = (),
        notes: tuple[str, ...] = (),
    ) -> None:
        vars(self).update(_pmf=pmf, _spellings=spellings or {}, _order=order, notes=notes)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Distribution cannot be changed")

    def __repr__(self) -> str:
        return f"<Distribution of {len(self)} outcomes>"

    def __len__(self) -> int:
        return len(self._weights)

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self._weights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Distribution) and self.items() == other.items() and self.rest == other.rest

    def __hash__(self) -> int:
        return hash(tuple(self._weights))

    @cached_property
    def _tails(self) -> list[Tail]:
        weights = self._pmf.weights
        return [value for value in weights if type(value) is Tail] if Tail in map(type, weights) else []

    @cached_property
    def partial(self) -> bool:
        """True if some of `rest` may belong to listed outcomes, whose chances are then `Bounds`."""
        one_sided = all(t.low is not None for t in self._tails) or all(
            t.high is not None for t in self._tails
        )
        return lost(self._pmf) != 0 or not one_sided or self._is_spanned

    @cached_property
    def _is_spanned(self) -> bool:
        """Whether what is unaccounted for may lie anywhere in the listing, as what rounding lost does."""
        plain: Iterable[Outcome] = self._pmf.parts[0]
        limits: list[Outcome] = [end for tail in self._tails for end in (tail.low, tail.high)]
        return (
            bool(limits and plain)
            and None not in limits
            and min(limits) <= min(plain)
            and max(limits) >= max(plain)
        )

    @property
    def is_open(self) -> bool:
        """Whether there may be outcomes beyond those listed."""
        return bool(self.rest) and (lost(self._pmf) != 0 or not self._is_spanned)

    @property
    def span(self) -> tuple[Rational, Rational]:
        """The least and the greatest number: of all that can come up, or if it `is_open`, of those listed."""
        if self.is_open or not self._tails:
            return self._values[0], self._values[-1]
        limits: list[Outcome] = [end for tail in self._tails for end in (tail.low, tail.high)]
        return min(limits), max(limits)

    @cached_property
    def rest_is_below(self) -> bool:
        """Whether what is not listed lies below the listing, rather than above it."""
        return any(tail.low is None for tail in self._tails)

    @cached_property
    def _weights(self) -> dict[Outcome, int]:
        """The listed outcomes in order. Those that a tail overlaps are not exact, and join the rest."""
        weights = self._pmf.weights
        values: list[Outcome] = (
            [value for value in weights if type(value) is not Tail] if self._tails else list(weights)
        )
        if self._tails and not self.partial:
            if self.rest_is_below:
                top = max(tail.high for tail in self._tails if tail.high is not None)
                values = [value for value in values if value > top]
            else:
                bottom = min(tail.low for tail in self._tails if tail.low is not None)
                values = [value for value in values if value < bottom]
        rank = {value: position for position, value in enumerate(self._order)}
        values.sort(key=(lambda value: (rank.get(value, len(rank)), value)) if rank else None)
        return {value: weights[value] for value in values}

    @cached_property
    def numeric(self) -> bool:
        """Whether the outcomes are numbers (or yes and no), rather than names or lists."""
        return not any(isinstance(value, str | tuple) for value in self._pmf.weights)

    def items(self) -> list[tuple[Outcome, Figure]]:
        """Each listed outcome with its chance: numbers rising, names in their declared order."""
        return [(value, self._chance(weight)) for value, weight in self._weights.items()]

    def _chance(self, weight: int) -> Figure:
        low = self._share(weight)
        return between(low, low + self.rest) if self.partial else low

    def _share(self, weight: int) -> Fraction:
        if self._pmf.total.bit_length() < 3000:
            return Fraction(weight, self._pmf.total)
        from odds.dice.rationals import from_field, ratio

        share: Fraction = from_field(ratio(weight, self._pmf.total))
        return share

    def probability(self, value: object) -> Figure:
        """The chance of one outcome. Raises `LookupError` for an outcome beyond the listing."""
        value = name_key(value) if isinstance(value, str) else value
        if value not in self._weights and self._is_beyond(value):
            raise _beyond("==", value)
        return self._chance(self._weights.get(value, 0))

    def _is_beyond(self, value: Outcome) -> bool:
        if self.partial or not self.rest:
            return False
        if not self._weights:
            return True
        return bool(value < self._values[0] if self.rest_is_below else value > self._values[-1])

    @cached_property
    def rest(self) -> Fraction:
        """The chance of all that is not listed. Where it is `partial`, all that the low ends leave over."""
        return self._share(self._unlisted_weight)

    @property
    def unlisted(self) -> Figure:
        """The chance of any one outcome that is not listed."""
        return between(0, self.rest)

    @cached_property
    def _unlisted_weight(self) -> int:
        return self._pmf.total - sum(self._weights.values())

    @property
    def mean(self) -> Fraction | None:
        """Exact, the rest included. None for names, or if it is not known exactly."""
        return None if isinstance(self.figure, Bounds) else self.figure

    @property
    def mean_bounds(self) -> tuple[Fraction, Fraction] | None:
        """The least and the most that the mean can be, if both are known."""
        return None if self.figure is None else ends(self.figure)

    @cached_property
    def figure(self) -> Figure | None:
        """The mean, exact or by its bounds."""
        if not self.numeric:
            return None
        low, high = bounds_of("mean", self._pmf).mean_bounds
        return None if low is None or high is None else between(low, high)

    @cached_property
    def variance(self) -> Fraction | None:
        """None for names, or if the listing stops early."""
        return None if self.rest else self.least_variance

    @cached_property
    def least_variance(self) -> Fraction | None:
        """The variance if each tail sat wholly at its own mean, which the true one can only exceed."""
        if self.mean is None or lost(self._pmf):
            return None
        weights = self._pmf.weights
        values: Iterator[Outcome] = (value.mean if type(value) is Tail else value for value in weights)
        squares = sum(value * value * weight for value, weight in zip(values, weights.values(), strict=True))
        return Fraction(squares, self._pmf.total) - self.mean**2

    @cached_property
    def median(self) -> Rational | None:
        """The least outcome by which the chance reaches a half. None for names, or if it is not listed."""
        return self.quantile(Fraction(1, 2))

    def quantile(self, chance: Fraction) -> Rational | None:
        """The least outcome by which the chance reaches this much; None where `median` would be."""
        if not self.numeric:
            return None
        wanted, unsure = math.ceil(chance * self._pmf.total), self._unlisted_weight * self.partial
        index = bisect_left(self._running, wanted, lo=1)
        if index == len(self._running) or self._running[index - 1] + unsure >= max(wanted, 1):
            return None
        return self._values[index - 1]

    def at_most(self, value: Rational) -> Figure:
        """The chance of this number or a lower one. Raises `LookupError` if that is beyond the listing."""
        return self._chance_before(bisect_right, value, "<=")

    def at_least(self, value: Rational) -> Figure:
        """The chance of this number or a higher one. Raises `LookupError` if that is beyond the listing."""
        return 1 - self._chance_before(bisect_left, value, ">=")

    def between(self, low: Rational, high: Rational) -> Figure:
        """The chance of the listed numbers from `low` to `high`, both included."""
        if not self.numeric:
            raise LookupError("these outcomes are not numbers, so they have no order")
        first, last = bisect_left(self._values, low), bisect_right(self._values, high)
        return self._chance(max(0, self._running[last] - self._running[first]))

    def approximate(self) -> list[tuple[Outcome, float]]:
        """As `items`, in floats: far quicker where the fractions are long."""
        return [(value, weight / self._pmf.total) for value, weight in self._weights.items()]

    @property
    def listing_cost(self) -> int:
        """The steps of the `work` budget that it takes to write out every exact chance."""
        return writing_out(len(self), self._pmf.total.bit_length())

    def _chance_before(self, search: Callable[..., int], value: Rational, sign: str) -> Figure:
        if not self.numeric:
            raise LookupError("these outcomes are not numbers, so they have no order")
        if self._is_beyond(value):
            raise _beyond(sign, value)
        if self.partial and not self.is_open and (ends_before := search(self.span, value)) != 1:
            return Fraction(bool(ends_before))
        return self._chance(self._running[search(self._values, value)])

    @cached_property
    def _values(self) -> list[Outcome]:
        return list(self._weights)

    @cached_property
    def _running(self) -> list[int]:
        """The weight below each listed outcome, and then that up to and including the last."""
        below = self._unlisted_weight if self.rest_is_below and not self.partial else 0
        return list(accumulate(self._weights.values(), initial=below))

    def name_of(self, value: object) -> str:
        """An outcome as the rulebook spells it."""
        return in_words(value, self._spellings)

    @property
    def is_bounded(self) -> bool:
        return self.partial or isinstance(self.figure, Bounds)

    @property
    def cell(self) -> str:
        if self.figure is not None:
            return decimal(self.figure)
        if not self._weights:
            return ""
        likeliest = max(self._weights, key=self._weights.__getitem__)
        return f"{self.name_of(likeliest)} {percent(self._chance(self._weights[likeliest]))}"

    @property
    def cell_unit(self) -> str:
        return "likeliest" if self.figure is None else "mean"

    @property
    def measures(self) -> tuple[str, ...]:
        return ("mean", *QUANTILES) if self.numeric else ()

    def parts(self, listing: bool = True) -> Iterator[Part]:
        if listing or not self.numeric:
            yield from (Part(in_words(value), self.name_of(value), p, True) for value, p in self.items())
            if self.rest and not self.partial:
                yield Part("rest", None, self.rest, True)
        if self.numeric:
            yield Part("mean", "on average", self.figure)

    def in_place_of(self, part: Part) -> Part:
        return part._replace(value=self.unlisted if part.is_chance else None)

    def distance(self, other: Distribution) -> Fraction:
        """The total variation, or the gap between their means as a share of the larger, or of 1, if that is less.

        700 and 693 are close, though they never coincide. A measure that shows no difference does not count.
        """
        ours, theirs = ({value: ends(p)[0] for value, p in side.items()} for side in (self, other))
        shared = sum(min(chance, theirs[value]) for value, chance in ours.items() if value in theirs)
        measures = [1 - shared - self.rest - other.rest]  # what is not listed may be alike
        if self.figure is not None and other.figure is not None:
            measures += [proportion(self.figure, other.figure), gap(self.figure, other.figure)]
        return min((measure for measure in measures if measure > 0), default=Fraction(0))

    def to_json(self) -> Json:
        data: Json = {
            "kind": self.kind,
            "outcomes": [{"value": json_value(value), **(figure(p) or {})} for value, p in self.items()],
        }
        if self.numeric:
            data["mean"] = figure(self.figure)
        if isinstance(self.figure, Bounds):
            data["mean_bounds"] = list(map(figure, ends(self.figure)))
        if self.rest:
            data |= {"partial": True} if self.partial else {"rest": figure(self.rest)}
        return data
