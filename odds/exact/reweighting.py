"""A rule that draws from a deck is run for one deck, and its outcomes are reweighted for each part of that deck.

Draws are exchangeable: the chance of some cards in a given order is a product of falling factorials of their counts. If
a rule only draws, that product is all that the deck adds to the chance of a path. So a blackjack dealer is played out
once, and each of the thousands of shoes that a player may leave costs one sum of products.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import inf, lcm, perm, prod
from operator import mul
from typing import cast

from odds.core.decks import Deck
from odds.core.operators import Items, as_deck
from odds.dice.pmf import Memo, Pmf, lost
from odds.dice.unbounded import Undecided
from odds.errors import OverBudget
from odds.exact.runtime import FAILURES, Frame
from odds.language.values import Value
from odds.limits import Meter

Powers = tuple[int, ...]
Tables = tuple[tuple[int, ...], ...]
_WORTH_A_FORMULA = 2
"""A formula is tried once plain runs have cost so many times the first of them. Each later try waits longer."""
_SETTING_UP = 2000
_MOST_HELD = 30_000


@lru_cache(1000)
def _falling(copies: int, most: int) -> tuple[int, ...]:
    """The ways to draw none of the copies in order, one of them, and so on."""
    return tuple(perm(copies, drawn) for drawn in range(most + 1))


class _Monomials:
    """Products with one factor from each of some tables. Those that share a half share its value."""

    def __init__(self, powers: Sequence[Powers], meter: Meter) -> None:
        self._meter, self._firsts = meter, [power for power, *_ in powers]
        self._halves: list[tuple[Callable[[Tables], list[int]], slice, list[int]]] = []
        width = len(powers[0])
        for half in (slice(width // 2), slice(width // 2, None)) if width > 1 else ():
            numbers: dict[Powers, int] = {}
            places = [numbers.setdefault(power[half], len(numbers)) for power in powers]
            values = lru_cache(_MOST_HELD // len(numbers))(_Monomials(list(numbers), meter).values)
            self._halves.append((values, half, places))

    def values(self, tables: Tables) -> list[int]:
        self._meter.spend(5 + len(self._firsts) // 4)
        if not self._halves:
            return list(map(tables[0].__getitem__, self._firsts))
        first, second = (
            map(values(tables[half]).__getitem__, places) for values, half, places in self._halves
        )
        return list(map(mul, first, second))


class _Formula:
    """The chance of each result, as a polynomial in the counts of the cards."""

    def __init__(self, deck: Deck, outcomes: Pmf[Value], meter: Meter) -> None:
        """Each outcome for this deck is a result and the cards that are then left."""
        self._cards = [card for card, _ in deck.faces]
        terms: dict[Value, dict[Powers, Fraction]] = {}
        for (result, rest), weight in cast("dict[tuple[Value, Items], int]", outcomes.weights).items():
            left = dict(as_deck(rest).faces)
            drawn = tuple(copies - left.get(card, 0) for card, copies in deck.faces)
            ways = prod(map(perm, (copies for _, copies in deck.faces), drawn))
            chance = Fraction(weight * perm(deck.size, sum(drawn)), outcomes.total * ways)
            own, power = terms.setdefault(result, {}), (sum(drawn), *drawn)
            own[power] = own.get(power, 0) + chance
        self._total = lcm(*(factor.denominator for own in terms.values() for factor in own.values()))
        self._factors = {
            result: [int(factor * self._total) for factor in own.values()] for result, own in terms.items()
        }
        powers = [power for own in terms.values() for power in own]
        self._longest, *self._most = map(max, zip(*powers, strict=True))
        self._monomials = _Monomials(powers, meter)

    def at(self, deck: Deck) -> Pmf[Value]:
        """What is missing from it is the chance that the deck runs out."""
        copies, longest = dict(deck.faces), min(self._longest, deck.size)
        # Every path is carried on to the same number of draws, so that all have one denominator.
        rest = tuple(
            perm(deck.size - drawn, longest - drawn) if drawn <= longest else 0
            for drawn in range(self._longest + 1)
        )
        tables = map(_falling, [copies.get(card, 0) for card in self._cards], self._most)
        values = iter(self._monomials.values((rest, *tables)))
        weights = {result: sum(map(mul, factors, values)) for result, factors in self._factors.items()}
        total = self._total * perm(deck.size, longest)
        return Pmf({result: weight for result, weight in weights.items() if weight}, total)


@dataclass
class _Base:
    """A deck for which the rule has been run, and the steps that plain runs have cost for it and its parts."""

    deck: Deck
    spent: int
    next_try: float
    formula: _Formula | None = None

    def holds(self, deck: Deck) -> bool:
        copies = dict(self.deck.faces)
        return all(count <= copies.get(card, 0) for card, count in deck.faces)


class Reweighter:
    """Gives what `plain` does. `with_rest` gives each result with the cards left, within so many steps."""

    def __init__(
        self,
        slot: int,
        plain: Callable[[Frame], Pmf[Value]],
        with_rest: Callable[[Frame, int], Pmf[Value]],
        meter: Meter,
    ) -> None:
        self._slot, self._plain, self._with_rest, self._meter = slot, plain, with_rest, meter
        self._bases: Memo[tuple[object, ...], _Base] = Memo()

    def __call__(self, arguments: Frame) -> Pmf[Value]:
        before, after = arguments[: self._slot], arguments[self._slot + 1 :]
        deck, meter, others = as_deck(cast(Items, arguments[self._slot])), self._meter, before + after
        key = (*others, *map(type, others))
        base = self._bases.get(key)
        is_part = base is not None and base.holds(deck)
        if base and is_part:
            if base.spent >= base.next_try:
                self._try_formula(base, (*before, base.deck, *after))
            if base.formula and not lost(found := base.formula.at(deck)):
                return found.reduced()
        started, found = meter.spent, self._plain((*before, deck, *after))
        spent = meter.spent - started
        if base and is_part:
            base.spent += spent
        elif not base or deck.size >= base.deck.size:
            self._bases.keep(key, _Base(deck, spent, _WORTH_A_FORMULA * (spent + _SETTING_UP)))
        return found

    def _try_formula(self, base: _Base, arguments: Frame) -> None:
        base.next_try = inf
        try:
            outcomes = self._with_rest(arguments, base.spent + _SETTING_UP)
        except OverBudget:
            base.next_try = (2 + _WORTH_A_FORMULA) * base.spent
        except (Undecided, *FAILURES):
            pass  # a plain run meets the same, and its observer hears of it
        else:
            if {*map(type, outcomes.weights.values())} == {int} and not (outcomes.parts[1] or lost(outcomes)):
                self._meter.spend(6 * len(base.deck.faces) * len(outcomes.weights))
                base.formula = _Formula(base.deck, outcomes, self._meter)
