"""Lines with no roll in them, compiled to closures that change one frame in place."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

from odds.errors import Refused
from odds.exact.closures import Frame
from odds.exact.costs import WEIGH_EVERY, weigh
from odds.exact.expressions import Expressions
from odds.exact.faults import Fault
from odds.language import syntax as s

Straight = Callable[[list[Any]], tuple[Any] | None]
"""It returns what the lines give, if anything, in a tuple."""


class StraightLines(Expressions):
    def _is_straight(self, line: s.Line) -> bool:
        return not self.model.rolls(line) and not any(
            isinstance(n, s.Repeat | s.Choose) for n in s.walk(line)
        )

    def _straight(self, lines: s.Block) -> Straight:
        steps = [self._line(line) for line in lines if not isinstance(line, s.Relies)]
        if len(steps) == 1:
            return steps[0]

        def run(frame: list[Any]) -> tuple[Any] | None:
            for step in steps:
                if given := step(frame):
                    return given
            return None

        return run

    def _line(self, line: s.Line) -> Straight:
        match line:
            case s.Assign():
                return self._setter(line)
            case s.Give():
                value = self.value(line.value)
                return lambda frame: (value(frame),)
            case s.For():
                return self._for_each(line)
        tests, pick, bodies = self._fork(line)
        checks, ways = [self.value(test) for test in tests], [self._straight(body) for body in bodies]
        if isinstance(line, s.If):
            check, (then, otherwise) = checks[0], ways
            return lambda frame: then(frame) if check(frame) else otherwise(frame)
        return lambda frame: ways[pick(frame, [check(frame) for check in checks])](frame)

    def _setter(self, line: s.Assign) -> Straight:
        slot, value, script = self.slots[line.name], self.value(line.value), self.engine.script

        def assign(frame: list[Any]) -> None:
            frame[slot] = value(frame)
            if script:
                script.steps.append((line.name, frame[slot], line))

        return assign

    def _for_each(self, line: s.For) -> Straight:
        slot, source = self.slots[line.binder.name], self.value(line.binder.source)
        body, meter = self._straight(guarded_body(line)), self.engine.meter
        cost, rounds = sum(1 for _ in s.walk(line)) // 4 + 1, count(1)

        def run(frame: list[Any]) -> tuple[Any] | None:
            for item in source(frame):
                frame[slot] = item
                meter.spend(cost)
                if not next(rounds) % WEIGH_EVERY:
                    weigh(frame, WEIGH_EVERY, meter)
                if given := body(frame):
                    return given
            return None

        return run

    def _fork(self, line: s.Line) -> tuple[list[s.Expr], Callable[[Frame, Any], int], list[s.Block]]:
        """A branching line's tests, which way their results send a frame, and the ways."""
        engine = self.engine
        if isinstance(line, s.If):
            return [line.test], lambda frame, holds: 0 if holds[0] else 1, [line.then, line.otherwise]
        if isinstance(line, s.Cases):
            return (
                [arm.test for arm in line.arms],
                self._arm_picker(line),
                [*(a.body for a in line.arms), line.otherwise or ()],
            )
        assert isinstance(line, s.Require | s.Hopeless)
        text = self.text(line.message)

        def require(frame: Frame, holds: Any) -> int:
            if not holds[0]:
                raise Refused(text(frame), help=f"this rule is at {line.place.file}:{line.place.line}")
            return 0

        def hopeless(frame: Frame, holds: Any) -> int:
            if holds[0] and line not in engine.hopeless:
                engine.hopeless[line] = text(frame)
            if holds[0] and engine.refuses_hopeless:
                raise Refused(text(frame))
            return int(holds[0])

        no = s.Give(line.place, s.Literal(line.place, False))
        return [line.test], require if isinstance(line, s.Require) else hopeless, [(), (no,)]

    def _arm_picker(self, line: s.Cases) -> Callable[[Frame, Any], int]:
        reached, arms = self.engine.reached, (*line.arms, line)

        def pick(frame: Frame, holds: Any) -> int:
            applying = holds.count(True)
            if applying == 1 or (applying == 0 and line.otherwise is not None):
                way: int = holds.index(True) if applying else len(holds)
                reached.add(arms[way])
                return way
            names = sorted({name for arm in line.arms for name in s.variables_read(arm.test)})
            values = ", ".join(f"{name} is {self.model.say(frame[self.slots[name]])}" for name in names)
            when = f" when {values}" if values else ""
            if not applying:
                raise Fault("gap", line, f"no case applies{when}")
            both = " and ".join(f"`{arm.place.text}`" for arm, on in zip(line.arms, holds, strict=True) if on)
            raise Fault("overlap", line, f"several cases apply{when}: {both}")

        return pick


def guarded_body(line: s.For) -> s.Block:
    return (s.If(line.place, line.binder.test, line.body),) if line.binder.test else line.body
