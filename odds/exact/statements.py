"""Statements compiled to stages, each of which turns a spread of frames into the next.

After every stage the variables that no longer matter are blanked, so frames that differ only in those
merge: four tests of a d20 cost four times twenty, not twenty to the fourth.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import count, groupby
from operator import itemgetter
from typing import Any

from odds.errors import Refused
from odds.exact import lookups, loops
from odds.exact.closures import Frame
from odds.exact.costs import WEIGH_EVERY, length_cost, weigh
from odds.exact.liveness import Live, live_before, live_in_loop
from odds.exact.spread import Spread, Weight, certain, gather
from odds.exact.straight import StraightLines, guarded_body
from odds.exact.tail import Undecided
from odds.exact.uses import with_samples
from odds.language import declarations as d
from odds.language import syntax as s

Exits = list[tuple[s.Choose | None, Spread]]
"""What left a block early: values given (under None), and frames that wait at a choice."""
Stage = Callable[[Spread, Exits], Spread]
_NOBODY = Spread({}, 1)


class Program(StraightLines):
    def frame(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        return arguments + (None,) * (len(self.slots) - len(arguments))

    def spread_of(self, lines: s.Block) -> Callable[[tuple[Any, ...]], Spread]:
        stage = self.stage(lines, frozenset())

        def run(arguments: tuple[Any, ...]) -> Spread:
            exits: Exits = []
            stage(certain(self.frame(arguments)), exits)
            return gather(given for _, given in exits).reduced()

        return run

    def value_of(self, lines: s.Block) -> Callable[[tuple[Any, ...]], Any]:
        if all(map(self._is_straight, lines)):
            straight, padding = self._straight(lines), (None,) * len(self.slots)
            return lambda arguments: straight([*arguments, *padding[len(arguments) :]])[0]  # type: ignore[index]
        spread = self.spread_of(lines)

        def only(arguments: tuple[Any, ...]) -> Any:
            for value in spread(arguments).weights:
                return value
            raise Refused("the rules give no value here") if self.engine.auditing else Undecided()

        return only

    def range_holder(self, domain: d.Domain, owner: d.Declaration) -> Callable[[Any, tuple[Any, ...]], None]:
        low, high = (self.value(end or s.Literal(domain.place, None)) for end in (domain.low, domain.high))

        def hold(value: Any, arguments: tuple[Any, ...]) -> None:
            frame = self.frame(arguments)
            lookups.hold(self.engine, domain, owner.title, value, domain, low(frame), high(frame))

        return hold

    def blanker(self, live: Live) -> Callable[[list[Any]], tuple[Any, ...]]:
        """Takes a frame with one None added at its end, and keeps only the live slots."""
        self.engine.meter.spend(len(self.slots))
        picks = [slot if name in live else len(self.slots) for name, slot in self.slots.items()]
        return itemgetter(*picks) if len(picks) > 1 else lambda frame: tuple(frame[pick] for pick in picks)

    def stage(self, lines: s.Block, live: Live) -> Stage:
        groups = [
            part
            for straight, group in groupby(with_samples(self.engine, lines, live), self._is_straight)
            for part in ([tuple(group)] if straight else [(line,) for line in group])
        ]
        stages: list[Stage] = []
        while groups:
            group = groups.pop()
            if not self._is_straight(group[0]):
                stages.append(self._rolled(group[0], live))
            elif groups and isinstance(roll := groups[-1][0], s.Assign):
                stages.append(self._assignment(roll, group, live))
                group = groups.pop() + group
            else:
                stages.append(self._each_frame(group, live))
            live = live_before(group, live)
        stages.reverse()
        if len(stages) == 1:
            return stages[0]
        stages = stages or [self._each_frame((), live)]

        def run(frames: Spread, exits: Exits) -> Spread:
            for stage in stages:
                frames = stage(frames, exits)
            return frames

        return run

    def _each_frame(self, lines: s.Block, live: Live) -> Stage:
        finish, meter = self._finisher(lines, live), self.engine.meter

        def run(frames: Spread, exits: Exits) -> Spread:
            meter.spend(4 * len(frames.weights))
            going: dict[Any, Weight] = {}
            given: dict[Any, Weight] = {}
            for frame, weight in frames.weights.items():
                finish([*frame, None], weight, going, given)
            if given:
                exits.append((None, Spread(given, frames.total)))
            return Spread(going, frames.total)

        return run

    def _finisher(self, lines: s.Block, live: Live) -> Callable[..., None]:
        """Runs straight lines on one frame, and adds its weight to those going on or to those that gave."""
        straight, blank, engine = self._straight(lines), self.blanker(live), self.engine
        cost, runs = length_cost(*lines), count(1)

        def finish(
            frame: list[Any], weight: Weight, going: dict[Any, Weight], given: dict[Any, Weight]
        ) -> None:
            try:
                result = straight(frame)
            except engine.droppable as error:
                return engine.drop(error)
            if not next(runs) % WEIGH_EVERY:
                engine.meter.spend(WEIGH_EVERY * cost)
                weigh(frame, WEIGH_EVERY, engine.meter)
            into, key = (given, result[0]) if result else (going, blank(frame))
            into[key] = into[key] + weight if key in into else weight

        return finish

    # Lines that roll, loop or choose

    def _rolled(self, line: s.Line, live: Live) -> Stage:
        match line:
            case s.Assign():
                return self._assignment(line, (), live)
            case s.Give():
                return self._giving(line)
            case s.Choose():
                return self._pause(line, live)
            case s.Repeat():
                head = live_in_loop(line, live)
                body = self.stage(line.body, head | live | s.variables_read(line.until))
                return loops.repeat(
                    self.engine,
                    line,
                    self.slots,
                    self.stage((), head),
                    body,
                    self._splitter(line),
                    self.stage((), live),
                )
            case s.For():
                return self._rolled_for(line, live)
        tests, pick, bodies = self._fork(line)
        split, ways = self._split(tests, pick, len(bodies)), [self.stage(body, live) for body in bodies]
        return lambda frames, exits: gather(
            [way(part, exits) for way, part in zip(ways, split(frames), strict=True) if part.weights]
        )

    def _assignment(self, line: s.Assign, after: s.Block, live: Live) -> Stage:
        """A roll, and the straight lines that follow it."""
        slot, rolled, engine = self.slots[line.name], self.remembered(line.value), self.engine
        finish, meter, script = self._finisher(after, live), engine.meter, engine.script

        def run(frames: Spread, exits: Exits) -> Spread:
            by_total: dict[int, tuple[dict[Any, Weight], dict[Any, Weight]]] = {}
            cost = 4 + frames.total.bit_length() // 1000
            for frame, weight in frames.weights.items():
                try:
                    outcomes = rolled(frame)
                except engine.droppable as error:
                    engine.drop(error)
                    continue
                meter.spend(cost * len(outcomes.weights) + 2)
                going, given = by_total.get(outcomes.total) or by_total.setdefault(outcomes.total, ({}, {}))
                for value, share in outcomes.weights.items():
                    changed = [*frame, None]
                    changed[slot] = value
                    if script:
                        script.steps.append((line.name, value, line))
                    finish(changed, weight * share, going, given)
                if len(going) > meter.limits.outcomes:
                    meter.limits.enforce("outcomes", len(going), "this line has", line.place)
            exits += [
                (None, Spread(given, frames.total * total)) for total, (_, given) in by_total.items() if given
            ]
            return gather([Spread(going, frames.total * total) for total, (going, _) in by_total.items()])

        return run

    def _giving(self, line: s.Give) -> Stage:
        rolled = self.spread(line.value)

        def run(frames: Spread, exits: Exits) -> Spread:
            exits.append((None, self.bind(frames, rolled)))
            return _NOBODY

        return run

    def _pause(self, line: s.Choose, live: Live) -> Stage:
        blank = self.blanker(live_before((line,), live))

        def run(frames: Spread, exits: Exits) -> Spread:
            exits.append((line, frames.map(lambda frame: blank([*frame, None]))))
            return _NOBODY

        return run

    def _splitter(self, line: s.Repeat) -> Callable[[Spread], list[Spread]]:
        return self._split([line.until], lambda frame, holds: int(holds[0]), 2)

    def _split(
        self, tests: list[s.Expr], pick: Callable[[Frame, Any], int], ways: int
    ) -> Callable[[Spread], list[Spread]]:
        """Sorts frames by the way that their tests send them."""
        if not any(map(self.model.rolls, tests)):
            return self._sure_split(tests, pick, ways)
        results = self.spread(s.Operation(tests[0].place, "list", tuple(tests)))

        def sent(frame: Frame) -> Spread:
            outcomes = results(frame)
            if len(outcomes.weights) == 1:
                return outcomes.map(lambda holds: (pick(frame, holds), frame))
            return self.bind(outcomes, lambda holds: certain((pick(frame, holds), frame)))

        def split(frames: Spread) -> list[Spread]:
            tagged = self.bind(frames, sent)
            parts = [Spread({}, tagged.total) for _ in range(ways)]
            for (way, frame), weight in tagged.weights.items():
                parts[way].weights[frame] = weight
            return parts

        return split

    def _sure_split(
        self, tests: list[s.Expr], pick: Callable[[Frame, Any], int], ways: int
    ) -> Callable[[Spread], list[Spread]]:
        results, engine = self.value(s.Operation(tests[0].place, "list", tuple(tests))), self.engine

        def split(frames: Spread) -> list[Spread]:
            engine.meter.spend((1 + len(tests)) * len(frames.weights))
            parts = [Spread({}, frames.total) for _ in range(ways)]
            for frame, weight in frames.weights.items():
                try:
                    parts[pick(frame, results(frame))].weights[frame] = weight
                except engine.droppable as error:
                    engine.drop(error)
            return parts

        return split

    def _rolled_for(self, line: s.For, live: Live) -> Stage:
        slot, source = self.slots[line.binder.name], self.spread(line.binder.source)
        body, leave = self.stage(guarded_body(line), live_in_loop(line, live)), self.stage((), live)

        def run(frames: Spread, exits: Exits) -> Spread:
            tagged = self.bind(frames, lambda frame: source(frame).map(lambda items: (items, frame)))
            by_items: dict[tuple[Any, ...], dict[Any, Weight]] = {}
            for (items, frame), weight in tagged.weights.items():
                by_items.setdefault(items, {})[frame] = weight
            done = []
            for items, weights in by_items.items():
                going = Spread(weights, tagged.total)
                for item in items:
                    self.engine.meter.spend(8)
                    going = body(going.map(lambda f: (*f[:slot], item, *f[slot + 1 :])), exits)  # noqa: B023
                    self.engine.meter.limits.enforce(
                        "digits", going.total.bit_length() * 3 // 10, "the chances have"
                    )
                done.append(leave(going, exits))
            return gather(done)

        return run
