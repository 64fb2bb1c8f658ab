"""One real list stands for all those that its uses cannot tell apart, and takes their whole chance.

Fifteen d10 fall in 1,307,504 ways, but in only 136 if all that is asked is how many hits and how many ones.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from odds.errors import OddsError, OverBudget
from odds.exact import pools
from odds.exact.costs import heft, length_cost, multisets
from odds.exact.rolls import Roll, kept_dice
from odds.exact.spread import Spread
from odds.exact.tail import Undecided, greater, lesser
from odds.exact.uses import Sampled, Use
from odds.limits import Meter

if TYPE_CHECKING:
    from odds.exact.engine import Engine

Key = tuple[Any, ...]
"""A list's length and what each use has made of it so far; or () for the empty list."""
_FEW_HANDS = 100
_HOLDING = 16
_SKIPPED = object()


class Unsampled(Exception):
    """Some use cannot be worked out for some item. Only the rules as written can say whether that matters."""


class Samples:
    """The first list met with each key, for given values of the variables that the uses read."""

    def __init__(self, engine: Engine, node: Sampled, values: Sequence[Any]) -> None:
        self._engine, self._uses = engine, node.uses
        self._variables = {word.name: value for word, value in zip(node.words, values, strict=True)}
        self._folds = [_fold(engine, use.fold) for use in node.uses]
        self._marking = sum(8 + length_cost(*filter(None, (use.test, *use.parts))) for use in node.uses)
        self._growing = sum(use.fold in ("bag", "list") for use in node.uses)
        self._marks: dict[Any, tuple[Any, ...]] = {}
        self._numbers: dict[Any, int] = {}
        self.lists: dict[Key, tuple[Any, ...]] = {(): ()}

    def marks(self, item: Any) -> tuple[Any, ...]:
        """What each use takes from an item."""
        if item not in self._marks:
            self._engine.meter.spend(self._marking)
            if any(value is None for value in self._variables.values()):  # an input that was left out
                raise Unsampled
            try:
                self._marks[item] = tuple(self._mark(use, item) for use in self._uses)
            except OverBudget:
                self._engine.meter.spend(0)  # only a spent budget is sure to stop the plain way too
                raise Unsampled from None
            except (OddsError, Undecided):
                raise Unsampled from None
        return self._marks[item]

    def _mark(self, use: Use, item: Any) -> Any:
        value, variables = self._engine.value, self._variables
        for call in use.calls:
            variables = {name: value(argument, variables) for name, argument in call.items()}
        variables = variables | {use.name: item}
        if use.test and not value(use.test, variables):
            return _SKIPPED
        parts = tuple(value(part, variables) for part in use.parts)
        if use.fold in ("bag", "list"):
            return self._numbers.setdefault(parts, len(self._numbers))
        return 1 if use.fold == "count" else parts[0]

    def extended(self, key: Key, item: Any, times: int = 1) -> Key:
        length, *so_far = key or (0, *[None] * len(self._folds))
        self._engine.meter.spend(2 * len(so_far) + self._growing * length // 8)
        folded = (
            held if mark is _SKIPPED else fold(held, mark, times)
            for fold, held, mark in zip(self._folds, so_far, self.marks(item), strict=True)
        )
        longer = (length + times, *folded)
        if longer not in self.lists:
            self._engine.meter.spend(_HOLDING + longer[0] // 2 + heft(longer))
            self.lists[longer] = self.lists[key] + (item,) * times
        return longer


def _fold(engine: Engine, name: str) -> Callable[[Any, Any, int], Any]:
    """How to take in a mark several times. What is held starts as None."""
    add, multiply = engine.operations["+"], engine.operations["*"]
    folds: dict[str, Callable[[Any, Any, int], Any]] = {
        "count": lambda held, _, times: (held or 0) + times,
        "sum": lambda held, mark, times: add(held or 0, multiply(mark, times) if times > 1 else mark),
        "min": lambda held, mark, _: mark if held is None else lesser(held, mark),
        "max": lambda held, mark, _: mark if held is None else greater(held, mark),
        "all": lambda held, mark, _: held is not False and mark,
        "any": lambda held, mark, _: held or mark,
        "bag": lambda held, mark, times: tuple(sorted((held or ()) + (mark,) * times)),
        "list": lambda held, mark, times: (held or ()) + (mark,) * times,
    }
    return folds[name]


def of_pool(engine: Engine, node: Sampled, roll: Roll, values: Sequence[Any], meter: Meter) -> Spread:
    """The pools that stand for all the rest. Neighbouring faces that every use treats alike are one face."""
    die, (kept, highest) = pools.pool_die(roll, meter), kept_dice(roll)
    if multisets(len(die.weights), kept, _FEW_HANDS) < _FEW_HANDS:
        return pools.sorted_dice(roll, meter)
    samples = Samples(engine, node, values)
    try:
        runs = [list(faces) for _, faces in groupby(die.weights, samples.marks)]
    except Unsampled:
        return pools.sorted_dice(roll, meter)
    merged = Spread(
        {faces[0]: sum(die.weights[face] for face in faces) for faces in runs}, die.total
    ).reduced()
    marks = [samples.marks(face) for face in merged.weights]
    for use, column in zip(node.uses, zip(*marks, strict=True), strict=True):
        if use.fold in ("bag", "list") and len(set(column)) == len(marks):  # no two hands will merge
            return pools.sorted_dice(roll, meter, merged)
    keys = pools.dealt(roll, merged, samples.extended, meter)
    return keys.map(lambda key: samples.lists[key][:: 1 if highest else -1])
