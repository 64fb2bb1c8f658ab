"""A cycle in a control-flow graph as a Markov chain: a loop, or the steps of a process."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import lcm
from typing import cast

from odds.chains import rewards
from odds.chains.graph import Graph, Move, Rewards
from odds.core import ir
from odds.core.faults import Fault
from odds.core.operators import first_option
from odds.dice.exploding import GEOMETRIC
from odds.dice.listing import SMALL_REST
from odds.dice.pmf import Pmf, certain, gather
from odds.dice.unbounded import Open, Sealed, seal, unseal
from odds.errors import OverBudget, Place
from odds.exact.flowgraph import RETURNED, BasicBlock
from odds.exact.machine import Exits, Frames, Machine
from odds.exact.runtime import FAILURES, Frame
from odds.language.values import Value

_SAMPLED = 4000


class Stepper:
    """Numbers the states, each a frame at a block, and works out the moves from each only once.

    A round starts at the block `entry` and leads back to `head`, to a choice, or out. The `rewards` are variables
    that are set to 0 in every state; what a move adds to them is reported with it.

    With `vanishing`, a round that fans out and then rolls again has states in its middle, which take no time. What
    follows them is then worked out once, and the moves of a round number the sum of its rolls and not their product.
    """

    def __init__(
        self,
        machine: Machine,
        entry: int,
        head: int,
        earned: Sequence[str],
        what: str,
        place: Place,
        vanishing: bool,
    ) -> None:
        self.machine, self.runtime, self.meter = machine, machine.runtime, machine.runtime.meter
        self.entry, self.head, self.rewards, self.what, self.place = entry, head, tuple(earned), what, place
        self.frames: list[Value] = []
        self.sites: list[int] = []
        self._numbers: list[dict[Value, int]] = [{} for _ in machine.blocks]
        self._slots = [[b.live.index(n) if n in b.live else None for n in earned] for b in machine.blocks]
        self._moves: dict[int, list[Move]] = {}
        self._joins = self._joins_before_rolls() if vanishing else {}
        self.vanishing: dict[int, int] = {}
        """Those states, each with its block."""

    def _joins_before_rolls(self) -> dict[int, list[int]]:
        """The blocks that hold nothing but the state, each with its slots there."""
        blocks, state = self.machine.blocks, self.machine.blocks[self.head].live
        rolls = (at for at in range(self.head + 1, self.entry) if blocks[at].source and not self._chooses(at))
        return {
            at: list(map(state.index, blocks[at].live))
            for at in range(next(rolls, self.entry), self.entry)
            if blocks[at].go and not self._chooses(at) and set(state).issuperset(blocks[at].live)
        }

    def _chooses(self, site: int) -> bool:
        return isinstance(self.machine.blocks[site].op, ir.Choose)

    def number(self, site: int, frame: Value) -> int:
        number = self._numbers[site].setdefault(frame, len(self.frames))
        if number == len(self.frames):
            self.frames.append(frame)
            self.sites.append(site)
            if site in self._joins:
                self.vanishing[number] = site
            elif (count := len(self.frames) - len(self.vanishing)) > self.meter.limits.states:
                self.meter.limits.enforce("states", count, f"{self.what} has", self.place)
        return number

    @property
    def explored(self) -> int:
        return len(self._moves)

    def choice_at(self, number: int) -> ir.Choose | None:
        op = self.machine.blocks[self.sites[number]].op
        return op if isinstance(op, ir.Choose) else None

    def is_end(self, number: int) -> bool:
        return self.sites[number] != self.head and number not in self.vanishing and not self.choice_at(number)

    def values(self, number: int) -> dict[str, Value]:
        """An open-ended number is among them only as a placeholder."""
        frame = self.frames[number]
        shape = cast(Frame, frame.shape if type(frame) is Sealed else frame)
        return dict(zip(self.machine.blocks[self.sites[number]].live, shape, strict=True))

    def moves(self, number: int) -> list[Move]:
        if number not in self._moves:
            self.meter.spend(20)
            site, frame, follow = self.sites[number], self.frames[number], self.machine.follow
            head, joins = self.head, self._joins
            if self.is_end(number):
                moves = []
            elif site == head:
                moves = [self.move(self._changed(follow(self.entry, frame, head, None, joins), frame))]
            elif site in joins:
                moves = [self.move(self.machine.run(site, certain(frame), head, None, joins))]
            else:
                moves = [
                    self.move(follow(site, frame, head, option, joins), option)
                    for option in self._options(number)
                ]
            self._moves[number] = moves
        return self._moves[number]

    def _changed(self, exits: Exits, origin: Value) -> Exits:
        """Runs on from a join where nothing has changed yet. Staying put is then no cycle, and is quickly solved."""
        for site in reversed(self._joins):
            if site not in exits or type(origin) is not tuple:
                continue
            same, frames = tuple(origin[slot] for slot in self._joins[site]), exits[site]
            if self.rewards:
                still = [frame for frame in frames.weights if self._split(site, frame)[0] == same]
            else:
                still = [same] if same in frames.weights else []
            if still:
                moved = dict(frames.weights)
                staying = Pmf({frame: moved.pop(frame) for frame in still}, frames.total)
                exits[site] = Pmf(moved, frames.total)
                for onward, part in self.machine.run(site, staying, self.head, None, self._joins).items():
                    exits[onward] = gather([exits[onward], part]) if onward in exits else part
        return exits

    def _options(self, number: int) -> Sequence[Value]:
        block, choose = self.machine.blocks[self.sites[number]], cast(ir.Choose, self.choice_at(number))
        try:
            options = cast(Frame, self.machine.functions[block.source](unseal(self.frames[number])))
            first_option(choose.place, options, choose.binder.name)
        except FAILURES as error:
            self.runtime.stop(error)
            return ()
        self.meter.spend(8 * len(options))
        return options

    def move(self, exits: Exits, choice: Value = None) -> Move:
        total = lcm(*[frames.total for frames in exits.values()])
        weights: dict[int, int] = {}
        ways: list[tuple[int, Rewards, int]] = []
        for site, frames in exits.items():
            scale, numbers = total // frames.total, self._numbers[site]
            for frame, weight in frames.weights.items():
                if self.rewards:
                    frame, gains = self._split(site, frame)
                to = numbers.get(frame) or self.number(site, frame)
                weight = weight * scale if scale > 1 else weight
                weights[to] = weights[to] + weight if to in weights else weight
                if self.rewards:
                    ways.append((to, gains, weight))
        self.meter.spend(4 + len(weights) + 3 * len(ways))
        return Move(Pmf(weights, total), ways, choice)

    def _split(self, site: int, key: Value) -> tuple[Value, Rewards]:
        """A state without its rewards, and the rewards. Where both are open-ended, neither may be split later."""
        slots = self._slots[site]
        if site == RETURNED:
            return key, (0,) * len(slots)
        frame = list(cast(Frame, unseal(key)))
        gains = [0 if slot is None else frame[slot] for slot in slots]
        for slot in slots:
            if slot is not None:
                frame[slot] = 0
        if type(key) is not Sealed:
            return tuple(frame), cast(Rewards, tuple(gains))
        tails = tuple(gain.tail if isinstance(gain, Open) else gain for gain in gains)
        return seal(tuple(frame), loosely=Open in map(type, gains)), cast(Rewards, tails)

    def with_rewards(self, number: int, earned: Value) -> Value:
        """A state's frame with the rewards put back."""
        if not self.rewards or self.sites[number] == RETURNED:
            return self.frames[number]
        frame = list(cast(Frame, unseal(self.frames[number])))
        for slot, amount in zip(self._slots[self.sites[number]], cast(Frame, unseal(earned)), strict=True):
            if slot is not None:
                frame[slot] = amount
        return seal(tuple(frame))

    def graph(self, opening: Move, goal: Callable[[int], object] | None = None) -> Graph:
        try:
            return Graph(self, opening, goal)
        except OverBudget as error:
            self.explain(error)
            raise

    def earned(self, graph: Graph, rest: Fraction) -> rewards.Earned:
        depth = self.runtime.depth
        exactly = depth == GEOMETRIC and self.rewards and rewards.geometric(graph)
        return exactly or rewards.earned(graph, len(self.rewards), rest ** max(1, depth))

    def runaway(self, given: Sequence[Value]) -> tuple[str, int] | None:
        """A variable that is still moving outward, though far past every number that it was given."""
        heads = [
            n
            for n in range(0, len(self.frames), len(self.frames) // _SAMPLED + 1)
            if self.sites[n] == self.head
        ]
        if len(heads) < 2:
            return None
        seen = [self.values(number) for number in heads]
        beyond = 2 * max(
            (abs(value) for value in (*given, *seen[0].values()) if type(value) is int), default=0
        )
        for name in seen[0]:
            numbers = [
                int(value) for situation in seen if isinstance(value := situation[name], int | Fraction)
            ]
            early, late = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
            if early and name[0] != "#" and abs(far := max(late, key=abs)) > max(beyond, *map(abs, early)):
                return name, far
        return None

    def explain(self, error: OverBudget) -> None:
        """Adds to a refusal the variable to blame, if one runs away."""
        if runaway := self.runaway(()):
            name, far = runaway
            moving = "growing" if far > 0 else "falling"
            error.place, error.is_endless = self.place, True
            error.message += f"; `{name}` keeps {moving}, so this loop may have no end of states"
            error.help = (
                f"cap it, as in `{name} = {'min' if far > 0 else 'max'}({name} + ..., 100)`, or only add to it."
                " Raising the limit helps only if the loop can go round just so many times"
            )


def endless_loop(loop: ir.Loop) -> Fault:
    return Fault("dead-end", loop.place, "this can go round for ever: from some point on, no roll settles it")


def solve_loop(machine: Machine, block: BasicBlock, frames: Frames) -> Exits:
    """A loop is solved as a chain, not unrolled, so it may go round any number of times."""
    loop, (entry, head) = cast(ir.Loop, block.op), block.rounds
    earned = [name for name in loop.rewards if name in block.live]
    stepper = Stepper(machine, entry, head, earned, "this loop", loop.place, vanishing=True)
    graph = stepper.graph(stepper.move({head: frames}))
    going = {
        n
        for n, moves in graph.moves.items()
        if moves and sum(moves[0].to.weights.values()) == moves[0].to.total
    }
    if endless := {n for part in graph.traps(going) if going.issuperset(part) for n in part}:
        machine.runtime.stop(endless_loop(loop))
        graph = stepper.graph(graph.opening, endless.__contains__)
    found = stepper.earned(graph, SMALL_REST)
    exits: Exits = {}
    for (number, amounts), weight in found.weights.items():
        if number not in endless:
            weights = exits.setdefault(stepper.sites[number], Pmf({}, found.total)).weights
            key = stepper.with_rewards(number, amounts)
            weights[key] = weights.get(key, 0) + weight
    return exits
