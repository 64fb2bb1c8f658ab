"""Cycles of choices that raise something good at no cost: self-covering runs, as in Karp and Miller's trees.

The states may have no end, so they are searched outward from the start.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from odds.chains.graph import Move
from odds.core import ir
from odds.dice.pmf import lost
from odds.dice.unbounded import Sealed
from odds.errors import OverBudget
from odds.exact import processes
from odds.exact.engine import Engine
from odds.exact.flowgraph import ENDED
from odds.exact.runtime import Frame, Run
from odds.language.polarity import Polarities
from odds.language.values import Rational, Value

_STARTS = 200
LONGEST = 12
"""Steps in a cycle."""
_ROUNDS = 300
_LEAPS = (10**3, 10**6, 10**12)


class Step(NamedTuple):
    choices: tuple[tuple[ir.Choose, Value], ...]
    end: int
    """The state that it is sure to reach, or to better."""


class Cycle(NamedTuple):
    start: int
    steps: tuple[Step, ...]
    name: str
    """The state that it improves."""
    endless: bool


class Space:
    """One run's states. A step counts only if no roll, and no opponent, can take it anywhere worse."""

    def __init__(self, engine: Engine, run: Run, polarities: Polarities) -> None:
        self.process, self.polarities, self.starts = run.process, polarities, 0
        # A total that is called neither good nor bad only keeps count.
        kept = [
            name
            for name in run.process.state_names
            if name in polarities.signs or name not in run.process.totals
        ]
        self.stepper = processes.stepper_for(engine, run, processes.Slice(frozenset(kept)))
        constants = processes.fixed(engine, run)
        self._opening = self.stepper.opening(
            constants, run.process.state_names, processes.first_states(engine, run)
        )
        self.kept, self._steps = kept, dict[int, list[Step]]()
        self._slots = {name: self.stepper.live.index(name) for name in polarities.signs}

    def _split(self, number: int) -> tuple[object, tuple[Rational, ...]]:
        """What has to come round again, and the rest, with more always the better."""
        values, signs = self.stepper.values(number), self.polarities.signs
        same = tuple(value for name, value in values.items() if name not in signs)
        worth = (sign * cast(Rational, values.get(name, 0)) for name, sign in signs.items())
        return (self.stepper.sites[number], same), tuple(worth)

    def _covers(self, later: int, earlier: int) -> bool:
        (same, worth), (other, less) = self._split(later), self._split(earlier)
        return same == other and all(a >= b for a, b in zip(worth, less, strict=True))

    def _worst(self, moves: Sequence[Move], origin: int) -> int | None:
        """A roll that changes nothing can be made again, so it does not count."""
        ends = [to for move in moves for to in move.to.weights]
        if (
            not ends
            or any(lost(move.to) for move in moves)
            or any(type(self.stepper.frames[to]) is Sealed for to in ends)
        ):
            return None
        if len(moves) == 1:
            ends = [to for to in ends if to != origin] or ends
        worst = min(ends, key=lambda to: self._split(to)[1])
        return worst if all(self._covers(to, worst) for to in ends) else None

    def steps(self, number: int) -> list[Step]:
        if number not in self._steps:
            self._steps[number] = list(self._onward(number, number, ()))
        return self._steps[number]

    def _onward(self, at: int, origin: int, made: tuple[tuple[ir.Choose, Value], ...]) -> Iterator[Step]:
        choose, moves = self.stepper.choice_at(at), self.stepper.moves(at)
        ours = choose if choose and not choose.against else None
        for option in [[move] for move in moves] if ours else [moves]:
            choices = (*made, (ours, option[0].choice)) if ours else made
            if (to := self._worst(option, origin)) is None or self.stepper.is_end(to):
                continue
            yield from (
                self._onward(to, origin, choices) if self.stepper.choice_at(to) else [Step(choices, to)]
            )

    def first_cycle(self, until: int) -> Cycle | None:
        """From the situations nearest the start, until the meter reads `until`."""
        stepper, waiting = self.stepper, list(self._opening.to.weights)
        seen = set(waiting)
        for number in waiting:
            if self.starts >= _STARTS or (self.starts and stepper.meter.spent > until):
                break
            if stepper.sites[number] == ENDED and type(stepper.frames[number]) is not Sealed:
                self.starts += 1
                if cycle := self._cycle_from(number, until):
                    return cycle
            onward = [to for move in stepper.moves(number) for to in move.to.weights if to not in seen]
            seen.update(onward)
            waiting += dict.fromkeys(onward)
        return None

    def _cycle_from(self, start: int, until: int) -> Cycle | None:
        """Breadth first, leaving out each state that is no better than one already met."""
        paths: list[tuple[Step, ...]] = [()]
        best = {self._split(start)[0]: [start]}
        for path in paths:
            if len(path) == LONGEST or (path and self.stepper.meter.spent > until):
                break
            for step in self.steps(path[-1].end if path else start):
                rivals = best.setdefault(self._split(step.end)[0], [])
                self.stepper.meter.spend(4 + 4 * len(rivals))
                if step.end != start and self._covers(step.end, start):
                    if cycle := self._judged(start, (*path, step)):
                        return cycle
                elif not any(self._covers(rival, step.end) for rival in rivals):
                    rivals.append(step.end)
                    paths.append((*path, step))
        return None

    def _judged(self, start: int, steps: tuple[Step, ...]) -> Cycle | None:
        """Wages and healing are sound if steps count or the gain ends. Getting back more than was paid is not."""
        worths = [self._split(number)[1] for number in (start, *(step.end for step in steps))]
        gained = [at for at, (a, b) in enumerate(zip(worths[0], worths[-1], strict=True)) if b > a]
        paid = [at for at in gained if any(worth[at] < worths[0][at] for worth in worths)]
        if not any(step.choices for step in steps) or (self.polarities.timed and not paid):
            return None
        name = list(self.polarities.signs)[(paid or gained)[0]]
        endless = self._repeats(start, steps, 2) and all(
            self._repeats(self._raised(start, name, leap), steps, 2) for leap in _LEAPS
        )
        endless = endless and self._repeats(start, steps, _ROUNDS)
        return (
            Cycle(start, steps, name, endless)
            if endless or (paid and self._repeats(start, steps, 2))
            else None
        )

    def _raised(self, number: int, name: str, leap: int) -> int:
        frame, slot = list(cast(Frame, self.stepper.frames[number])), self._slots[name]
        frame[slot] = cast(Rational, frame[slot]) + leap * self.polarities.signs[name]
        return self.stepper.number(ENDED, tuple(frame))

    def _repeats(self, at: int, steps: tuple[Step, ...], rounds: int) -> bool:
        for _ in range(rounds):
            before: int = at
            for step in steps:
                if (end := self._taken(at, step)) is None:
                    return False
                at = end
            if at == before or not self._covers(at, before):
                return False
        return True

    def _taken(self, origin: int, step: Step) -> int | None:
        """The same choices from another state, if they can be made there."""
        stepper, choices = self.stepper, list(step.choices)
        at = self._worst(stepper.moves(origin), origin)
        while at is not None and (choose := stepper.choice_at(at)):
            if choose.against:
                at = self._worst(stepper.moves(at), origin)
            elif choices and choices[0][0].place == choose.place:
                wanted = choices.pop(0)[1]
                try:
                    at = self._worst([move for move in stepper.moves(at) if move.choice == wanted], origin)
                except OverBudget:
                    stepper.meter.restart()
                    return None
            else:
                return None
        return None if at is None or choices or stepper.is_end(at) else at

    def said(self, number: int, names: Sequence[str]) -> str:
        values, say = self.stepper.values(number), self.stepper.runtime.model.say
        titles = {state.declared.name: state.declared.title for state in self.process.states}
        return ", ".join(f"{titles[name]} {say(values[name])}" for name in names)
