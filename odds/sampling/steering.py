"""Seeded traces that are steered towards rare rolls. They can find a fault, and never show that there is none.

Each trace leans every roll in the text high, low or neither (swarm testing). It sets out from the start, or from a
deep state that earlier traces seldom met, and the shortest way to each state is kept.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from random import Random
from typing import TypeVar

from odds.core import ir
from odds.core.operators import Function, Items
from odds.dice.rolls import Roll
from odds.errors import Place
from odds.exact.engine import Engine
from odds.exact.observer import Stop
from odds.exact.runtime import FAILURES, Query, Run
from odds.language.values import Rational, Value
from odds.sampling.interpreter import Env, Rejected
from odds.sampling.narrator import Narrator
from odds.sampling.sampler import CutShort, Sampler

Drawn = TypeVar("Drawn")
_LEAN = 0.85
"""How often a roll that leans comes up at its end."""
_LONGEST, _PATIENCE = 200, 12
"""Steps in one trace, and steps in a row that bring it nowhere new."""
_DRY_SPELL = 60
"""Traces in a row that find no new state, after which a process is taken to have no more."""
_ONE_STEP = 20_000


class _Untraceable(Exception):
    """A query takes in every trace of its process."""


class _Leaning(Random):
    end: float | None = None

    def random(self) -> float:
        if self.end is not None and super().random() < _LEAN:
            return self.end
        return super().random()


@dataclass(eq=False)
class Step:
    """One step of a trace. The same seed and style take it again."""

    before: Step | None
    seed: int
    style: int
    env: Env
    depth: int
    chose: bool
    """Whether a choice among several was made on the way here."""
    error: Stop | None = None
    stalled: bool = False
    """Whether the trace has got nowhere new for a while, however its rolls leant."""
    visits: int = 0


class Steered(Narrator):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine, (), 0)
        self.random = self._leaning = _Leaning(0)
        self._quiet, self._style, self._chose = 1, 0, False
        self._places: dict[Place, int] = {}
        self._script: list[Step] = []
        self._started = engine.meter.spent

    @property
    def spent(self) -> int:
        return self.effort + self.engine.meter.spent - self._started

    def _seed(self, seed: int, style: int) -> None:
        self.random.seed(seed)
        self._style, self.deadline = style, self.effort + _ONE_STEP

    def _leant(self, place: Place, draw: Callable[[], Drawn]) -> Drawn:
        """A style is a number in base 3, with a digit for each roll in the text."""
        digit = self._style // 3 ** (self._places.setdefault(place, len(self._places)) % 30) % 3
        self._leaning.end = (None, 0.0, 1 - 2**-53)[digit]
        return draw()

    def thrower(self, source: ir.Dice, roll: Roll, pool: bool) -> Callable[[], Value]:
        told, plain = super().thrower(source, roll, pool), Sampler.thrower(self, source, roll, pool)
        return lambda: self._leant(source.place, plain if self._quiet else told)

    def happens(self, source: ir.Happens, chance: Rational) -> Value:
        happens = super().happens
        return self._leant(source.place, lambda: happens(source, chance))

    def hand(self, source: ir.Hands, deck: Items, size: int) -> Items:
        hand = super().hand
        return self._leant(source.place, lambda: hand(source, deck, size))

    def choice(self, op: ir.Choose, options: Items, env: Env) -> Value:
        choice = super().choice
        self._chose |= len(options) > 1
        return self._leant(op.place, lambda: choice(op, options, env))

    def look(self, query: Query) -> Value:
        if query.look.aim or isinstance(query.look, ir.FromWhen | ir.With):
            return self.exactly(query)
        raise _Untraceable

    def _function(self, routine: ir.Routine) -> Function:
        call = super()._function(routine)

        def played(*arguments: Value) -> Value:
            try:
                return call(*arguments)
            except CutShort:  # the engine can tell if a condition never holds, or a loop never ends
                self.engine.roller(routine)(*arguments)
                raise

        return played

    def plays(
        self, routine: ir.Routine, inputs: Mapping[str, Value], most: int, effort: int
    ) -> Iterator[Stop]:
        """What stops each of some traces of a routine."""
        draws = Random(0)
        for _ in range(most):
            self._seed(draws.getrandbits(32), draws.getrandbits(48))
            rolls = self.rolls
            try:
                with suppress(CutShort, Rejected, _Untraceable):
                    self.block(routine.body)(dict(inputs))
            except FAILURES as error:
                yield error
            if self.rolls == rolls or self.spent > effort:
                return

    def _take(self, run: Run, before: Step | None, seed: int, style: int) -> Step:
        step, ending = self._step(run.process, None)
        taken = Step(before, seed, style, {}, before.depth + 1 if before else 0, False)
        self._seed(seed, style)
        self._chose = False
        try:
            if before is None:
                taken.env = self.opening(run)
            else:
                step(env := dict(before.env))
                taken.env = env | {ir.ENDING: ending(env)}
        except (CutShort, Rejected, _Untraceable):
            pass
        except FAILURES as error:
            taken.error = error
        taken.chose = self._chose or bool(before and before.chose)
        return taken

    def wander(self, run: Run, is_goal: Callable[[Env], object] = lambda env: False) -> Iterator[Step]:
        """Step after step, of trace after trace, until they stop finding new states. A trace ends at the goal."""
        names = [name for name in run.process.state_names if name not in run.process.totals]
        draws, dry = Random(repr(run.arguments)), 0
        shortest: dict[tuple[Value, ...], Step] = {}
        by_depth: list[list[tuple[Value, ...]]] = []
        for turn in count():
            at, style, met, idle = None, draws.getrandbits(48), set[object](), 0
            if by_depth and turn % 4:
                states = by_depth[max(draws.randrange(len(by_depth)) for _ in range(2))]
                at = min((shortest[draws.choice(states)] for _ in range(2)), key=lambda step: step.visits)
            for _ in range(_LONGEST):
                step = self._take(run, at, draws.getrandbits(32), style)
                state = tuple(map(step.env.get, names))
                goes_on = bool(step.env) and not step.env[ir.ENDING] and not is_goal(step.env)
                idle = idle + 1 if state in met else 0
                step.stalled = goes_on and idle >= _PATIENCE
                yield step
                if not goes_on or step.stalled:
                    break
                if state not in shortest:
                    # A depth may be skipped, since a longer way with no choice replaces a shorter one.
                    by_depth += [[]] if step.depth >= len(by_depth) else []
                    by_depth[min(step.depth, len(by_depth) - 1)].append(state)
                    dry = 0
                if state not in shortest or (step.chose, step.depth) < (
                    shortest[state].chose,
                    shortest[state].depth,
                ):
                    shortest[state] = step
                at = shortest[state]
                at.visits += 1
                met.add(state)
                style = draws.getrandbits(48) if idle else style
            if (dry := dry + 1) > _DRY_SPELL:
                return

    def steps(self, query: Query, env: Env, wanted: object) -> Iterator[Env]:
        """Takes the steps of the script again."""
        step, ending = self._step(query.run.process, None)
        yield env
        for taken in self._script[1:]:
            self._seed(taken.seed, taken.style)
            step(env)
            env[ir.ENDING] = ending(env)
            yield env

    def retold(self, run: Run, last: Step) -> tuple[str, ...]:
        """The way to a step, in the words of a story: a line for the start, and one for each step."""
        self._script = [last]
        while before := self._script[-1].before:
            self._script.append(before)
        self._script.reverse()
        self._seed(self._script[0].seed, self._script[0].style)
        look = ir.Query(ir.Const(None), ir.Const(None), (), run.process.declared.place)
        self._quiet, lines = 0, list[str]()
        told = self._told_steps(Query(look, replace(run, aim=None), ()), most=len(self._script))
        with suppress(CutShort, *FAILURES):
            for _ in self._script:
                self._events = []
                try:
                    next(told)
                finally:
                    lines.append(self._line())
        self._quiet = 1
        return tuple(filter(None, lines))

    def _line(self) -> str:
        heads = [event.text for event in self._events if event.kind == "step"]
        rest = [event.text for event in self._events if event.kind not in ("start", "step", "note")]
        return ". ".join([*heads, *rest])
