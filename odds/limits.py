"""The stated budgets, and the meter that holds work to them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from odds.errors import OverBudget, Place


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """Budgets for one question or one verification. They count work, never time, so results repeat."""

    file_size: int = 2_000_000
    """Characters in one line. A file or folder may have 100 times as many bytes; lowered, it bounds each file."""
    nesting: int = 100
    """Depth of brackets, operators, blocks or rule calls."""
    dice: int = 10_000
    """Dice in one roll."""
    outcomes: int = 1_000_000
    """Different values, or combinations of values, held at once."""
    states: int = 250_000
    """States of one process or loop."""
    moves: int = 90_000_000
    """Moves of one chain that is held for proved bounds. States and values count too, by their memory."""
    digits: int = 100_000
    """Digits in one number."""
    work: int = 20_000_000
    """Elementary steps for one result; a step is about half a microsecond."""
    horizon: int = 10_000
    """Steps searched for the median and 90th percentile of a wait."""
    sweep: int = 2_500
    """Rows in a sweep."""
    solver: int = 5_000_000
    """z3 resource units for one query."""
    exact: bool = False
    """Whether to refuse where the fraction is past these budgets, and not give proved bounds."""
    hurried: bool = False
    """Whether to give proved bounds for a large chain even within them, as a screen does."""

    def enforce(self, name: str, amount: int, what: str, place: Place | None = None) -> None:
        """Refuse when `amount` is past the named limit. `what` starts the message: "this roll has"."""
        limit: int = getattr(self, name)
        if amount > limit:
            error = OverBudget(
                f"{what} more than {limit:,} {_UNITS.get(name, name)}, the `{name}` limit",
                place,
                self.advice(name, amount),
            )
            error.limit = name
            raise error

    def enough(self, name: str, amount: int = 0) -> int:
        """A higher value for a limit, which admits `amount`. Work that was cut short may need far more."""
        value: int = max(getattr(self, name) * 10, getattr(Limits(), name))
        while value < min(amount, HIGHEST):
            value *= 10
        return value

    def advice(self, name: str, amount: int = 0) -> str | None:
        """How to raise a limit so that it admits `amount`; None if it cannot be raised so far."""
        if self.enough(name, amount) >= HIGHEST:
            return None
        if name not in _OPEN_ENDED:
            return f"to go on regardless, raise it: --limit {name}={self.enough(name, amount)}"
        # What was counted is only the part that has come to light, and more of anything is more work.
        raised = {name: self.enough(name, _HEADROOM * amount)}
        if name not in ("work", "moves"):
            raised["work"] = max(self.enough("work"), _STEPS_EACH * raised[name])
        options = " ".join(f"--limit {limit}={min(value, HIGHEST - 1)}" for limit, value in raised.items())
        return f"the full need is not known: try {options}, or --limit none to take whatever time and memory it needs"

    def lifted(self) -> Limits:
        """With no bound on the size of a calculation. Those on files, sweeps and searches stay."""
        highest: dict[str, Any] = dict.fromkeys(("dice", *_OPEN_ENDED), HIGHEST - 1)
        return replace(self, **highest)


HIGHEST = 10**17
"""Every limit is below this."""
_OPEN_ENDED = ("work", "states", "moves", "outcomes", "digits")
"""The limits that stop work before its end is in sight."""
_HEADROOM = 3
_STEPS_EACH = 100
_UNITS = {
    "nesting": "levels of nesting",
    "work": "steps of work",
    "sweep": "rows",
    "horizon": "steps",
}
_REPORT_EVERY = 200_000


class Meter:
    """Counts steps of work against the limit, and reports now and then that work goes on."""

    __slots__ = ("_alarm", "_next_look", "_started", "limits", "progress", "spent")

    def __init__(self, limits: Limits, progress: Callable[[int], None] | None = None) -> None:
        self.limits = limits
        self.spent = 0
        self.progress = progress
        self._alarm: tuple[int, Callable[[int], None]] | None = None
        self.restart()

    def restart(self) -> None:
        """Give the next result a whole budget of its own."""
        self._started = self._next_look = self.spent

    def recheck(self) -> None:
        """Call this after lowering the limit on work."""
        self._next_look = self.spent

    def add(self, steps: int) -> None:
        """Work that was done on a budget of its own."""
        self.spent, self._started = self.spent + steps, self._started + steps

    def set_alarm(self, steps: int, ring: Callable[[int], None] | None) -> None:
        """Calls `ring` once, with the steps of this result so far, when about so many more have been spent."""
        self._alarm = (self.spent + steps, ring) if ring else None

    @property
    def left(self) -> int:
        return self.limits.work - (self.spent - self._started)

    def spend(self, steps: int) -> None:
        """Call this before doing the work, so that a refusal is quick."""
        self.spent += steps
        if self.spent > self._next_look:
            self.limits.enforce("work", self.spent - self._started, "this needs")
            self._next_look = self.spent + min(_REPORT_EVERY, self.left)
            if self.progress:
                self.progress(self.spent)
            if self._alarm and self.spent >= self._alarm[0]:
                (_, ring), self._alarm = self._alarm, None
                ring(self.spent - self._started)
