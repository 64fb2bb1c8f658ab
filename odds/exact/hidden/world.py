"""A process with hidden information as a graph of world states, whose moves say what each player observes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, cast

from odds.chains import linear
from odds.chains.linear import ONE, ZERO
from odds.core import ir, passes
from odds.core.analysis import NONE, Names, choosers, definitions, operations, uses
from odds.core.decks import drawn_decks, is_only_drawn
from odds.core.expressions import branch, listing
from odds.core.operators import Function
from odds.core.passes.outlining import with_draws_apart
from odds.core.slicing import sliced, sliced_round
from odds.dice.pmf import Pmf
from odds.dice.rationals import fmpq, to_field
from odds.dice.unbounded import Undecided
from odds.errors import OverBudget, Place
from odds.exact import processes
from odds.exact.flowgraph import ENDED, FlowGraph
from odds.exact.machine import Exits, Machine
from odds.exact.runtime import Frame, Query, Run, Runtime
from odds.exact.stepper import solve_loop
from odds.language.secrets import BOTH, SEEN, Unsupported
from odds.language.values import Rational, Value

_MANY_STATES = 300
"""With fewer, it does not pay to compile the step a second time."""
STEP = "#step"
"""The name of the observation that starts a step: the states that both players see."""
Observation = tuple[str, Value]
Seen = tuple[Observation, ...]
Entries = tuple[tuple[tuple[int, ...], str, Value], ...]
"""A record of observations, each with the players who make it."""


class Move(NamedTuple):
    """Where a choice or a step leads. The outcomes that end the game are left out, but for their share of `payoff`."""

    payoff: fmpq
    """The mean that it adds to the aim's figure."""
    outcomes: tuple[tuple[int, fmpq, tuple[Seen, Seen]], ...]
    """Each state, its chance, and what each player observes on the way."""
    missed: fmpq
    """The chance that it ends the game short of the goal of a wait."""


class Choice(NamedTuple):
    op: ir.Choose
    player: int
    options: tuple[Value, ...]
    asked: Seen
    """What the player observes in being asked."""


def asked(name: str, player: int, options: Iterable[Value]) -> Seen:
    return ((f"#choose {name}", (player, tuple(options))),)


def seen_by(entries: Entries, player: int) -> Seen:
    return tuple([(name, value) for players, name, value in entries if player in players])


def public_states(process: ir.Process, totals: Names) -> list[str]:
    """Those that both players see. Of the totals, only these count."""
    hidden = cast(ir.Secrets, process.secrets).hidden
    return [name for name, players in hidden if not players and name not in process.totals - totals]


def observed_step(process: ir.Process, totals: Names) -> ir.Block:
    """The step that keeps a record in `SEEN`, and starts it with the states."""
    secrets, place = cast(ir.Secrets, process.secrets), process.declared.place
    looks: list[tuple[tuple[int, ...], str, list[str]]] = [(BOTH, STEP, public_states(process, totals))]
    for player in choosers(process.step):  # what another sees makes no difference
        own = [name for name, players in secrets.hidden if players == (1 - player,)]
        looks.append(((player,), f"{STEP} own", [name for name in own if name not in process.totals]))
    entries = (
        listing(place, ir.Const(players), ir.Const(name), listing(place, *map(ir.Var, states)))
        for players, name, states in looks
    )
    return ir.Let(SEEN, listing(place, *entries), place), *secrets.step


def starting(run: Run) -> ir.Block:
    """The lines that set the states of a run, which may be another with some states changed."""
    if (origin := run.origin) is None:
        return run.process.start
    look, place = origin.look, origin.look.place
    if not isinstance(look, ir.With):
        help = "start it there with `with`, or put `given that` in the process"
        raise Unsupported("`from when` cannot go on from a game in which something is hidden", place, help)
    captured = zip(look.captured, origin.captured, strict=True)
    changed = cast(ir.Apply, look.subject)
    names = (
        changed.value.names  # type: ignore[union-attr]
        if isinstance(changed, ir.Const)
        else cast("tuple[str, ...]", cast(ir.Const, changed.operands[0]).value)
    )
    return (
        *starting(origin.run),
        *(ir.Let(name, ir.Const(value), place) for (name, _), value in captured),
        processes.ending(run.process),
        ir.Let("#changes", changed, place),
        *(ir.Let(n, ir.Apply("field", (ir.Var("#changes"), ir.Const(n)), place), place) for n in names),
    )


class _Step:
    """The step of a process, compiled for an aim that reads some of its states."""

    def __init__(self, process: ir.Process, read: Names, totals: Names) -> None:
        step, place = (*observed_step(process, totals), processes.ending(process)), process.declared.place
        step, live = sliced_round(step, read | {ir.ENDING, SEEN}, refusals=True)
        self._block, self.live = step, tuple(sorted(live))
        self.decks = {
            deck for deck in live.intersection(drawn_decks(step)) - read if is_only_drawn(deck, step)
        }
        """Those that it can hold as counts."""
        self.records_a_loop = any(
            isinstance(op, ir.Loop | ir.For) and SEEN in definitions(op) for op in operations(step)
        )
        # Once the game is over, frames that differ only in what the aim does not read can merge.
        self._forget = tuple(ir.Let(name, ir.Const(()), place) for name in sorted(live - read - {ir.ENDING}))
        step = (*passes.optimised(step, live), branch(ir.Var(ir.ENDING), self._forget, (), place))
        self.graph = FlowGraph(step, self.live, self.live, place)

    @cached_property
    def last(self) -> tuple[FlowGraph, dict[int, tuple[int, list[int]]]]:
        """The step as the last of a game, which need keep no record, nor any state that the aim does not read.

        With it, for each block at which a move starts: the same block here, and the slots of the frame that it takes.
        """
        live = frozenset(self.live)
        step = with_draws_apart(sliced((*self._block, *self._forget), live, refusals=True), live)
        last = FlowGraph(passes.optimised(step, live), self.live, self.live, self.graph.place)
        sites = {
            block.op: site for site, block in enumerate(self.graph.blocks) if type(block.op) is ir.Choose
        }
        starts = {self.graph.entry: (last.entry, list(range(len(live))))}
        for site, block in enumerate(last.blocks):
            if block.op in sites and set(held := self.graph.blocks[sites[block.op]].live) >= set(block.live):
                starts[sites[block.op]] = site, list(map(held.index, block.live))
        return last, starts


class World:
    """Every state at a choice or between steps. Without an `aim` nothing is won, and no roots are sought.

    A root is a state between steps after which nothing earlier matters: both players know all of it, or no choice is
    left. Each move leads to a choice or a root, and the moves between two roots have no cycle.
    """

    def __init__(self, runtime: Runtime, run: Run, aim: Query | None) -> None:
        self.runtime, self.meter, self.process, self._aim = runtime, runtime.meter, run.process, aim
        process, look = run.process, aim.look if aim else None
        self.place: Place = process.declared.place
        read = uses(look.subject).intersection(process.state_names) if look else NONE
        is_reward = isinstance(look, ir.AtEnd) and isinstance(look.subject, ir.Var) and read <= process.totals
        self._reward = min(read) if is_reward and read else None
        self.totals = NONE if self._reward else read & process.totals
        """Those that are part of a state, because the aim does more than add them up."""
        self._step = runtime.compiled(
            ("world", process, read, self.totals), lambda: _Step(process, read, self.totals)
        )
        self._machine, self._live = Machine(runtime, self._step.graph, solve_loop), self._step.live
        self._ended: set[tuple[int, Value]] = set()
        """The options that ended the game when they were last taken, each with its block."""
        self.states: list[tuple[int, Frame]] = []
        self._numbers: dict[tuple[int, Frame], int] = {}
        self.choices: dict[int, Choice] = {}
        self.moves: list[list[Move]] = []
        self.opening = self._move({ENDED: self._first_frames(run)})
        for number, (site, frame) in enumerate(self.states):
            self.moves.append(self._moves(number, site, frame))
        self.is_contest = any(choice.player for choice in self.choices.values())
        if look and self.is_contest and any(move.missed for moves in self.moves for move in moves):
            message = "this game can end short of the goal, so two players cannot play for a wait"
            raise Unsupported(message, look.place, "aim for a chance instead")
        self.known: dict[Observation, int] = {}
        """The roots that both players know, by the observation that starts their step."""
        self.roots = self._roots() if aim else set()

    def _first_frames(self, run: Run) -> Pmf[Value]:
        process, place = run.process, self.place

        def routine() -> ir.Routine:
            held = (
                ir.Apply("deck", (ir.Var(n),), place) if n in self._step.decks else ir.Var(n)
                for n in self._live
            )
            frame = ir.Return(listing(place, *held), place)
            body = (*starting(run), processes.ending(process), ir.Let(SEEN, ir.Const(()), place), frame)
            return ir.Routine(process.fixed, body, True, place)

        start = self.runtime.compiled(("world start", run.origin, self._step), routine)
        return self.runtime.roller(start)(*processes.fixed(self.runtime, run).values())

    def values(self, number: int) -> dict[str, Value]:
        """A pile that no player sees may be among them as a `Deck`."""
        site, frame = self.states[number]
        return dict(zip(self._machine.blocks[site].live, frame, strict=True))

    def _moves(self, number: int, site: int, frame: Frame) -> list[Move]:
        machine = self._machine
        if site == ENDED:
            return [self._followed(machine.graph.entry, frame, None)]
        block = machine.blocks[site]
        op = cast(ir.Choose, block.op)
        options = tuple(dict.fromkeys(cast(Frame, machine.functions[block.source](frame))))
        self.runtime.operator("first", op.place)(options, op.binder.name)
        player = int(op.against)
        self.choices[number] = Choice(op, player, options, asked(op.binder.name, player, options))
        return [self._followed(site, frame, option) for option in options]

    def _followed(self, site: int, frame: Frame, option: Value) -> Move:
        """A record keeps many frames apart, so a move that is likely to end the game is first tried without one."""
        is_likely = self._step.records_a_loop or (
            len(self.states) > _MANY_STATES and (site, option) in self._ended
        )
        try:
            exits = is_likely and self._as_the_last(site, frame, option)
            move = self._move(exits or self._machine.follow(site, frame, ENDED, option))
        except OverBudget as error:
            if self._step.records_a_loop:
                error.help = (
                    "players remember each roll of a loop; put it in a rule, and they see only its result"
                )
            raise
        (self._ended.discard if move.outcomes else self._ended.add)((site, option))
        return move

    def _as_the_last(self, site: int, frame: Frame, option: Value) -> Exits | None:
        """None if the game may go on."""
        graph, starts = self._step.last
        if site not in starts:
            return None
        start, slots = starts[site]
        machine = self.runtime.bound(graph, lambda: Machine(self.runtime, graph, solve_loop))
        exits = machine.follow(start, tuple(frame[slot] for slot in slots), ENDED, option)
        is_over = exits.keys() == {ENDED} and all(
            self._final(last) is not None for last in self._plain(exits[ENDED])
        )
        return exits if is_over else None

    def _plain(self, frames: Pmf[Value]) -> dict[Frame, int]:
        if any(type(weight) is not int for weight in frames.weights.values()):
            raise Unsupported(
                "a game in which something is hidden has no formula", self.place, "give a range"
            )
        if frames.parts[1] or self.runtime.undecided:
            raise Undecided
        return cast("dict[Frame, int]", frames.weights)

    def _move(self, exits: Exits) -> Move:
        payoff, missed, outcomes = ZERO, ZERO, dict[tuple[int, tuple[Seen, Seen]], fmpq]()
        is_wait = self._aim and isinstance(self._aim.look, ir.Wait)
        for site, frames in exits.items():
            live = self._machine.blocks[site].live
            record, reward = live.index(SEEN), live.index(self._reward) if self._reward else None
            self.meter.spend(10 + 12 * len(frames.weights))
            for whole, weight in self._plain(frames).items():
                chance, parts = fmpq(weight, frames.total), list(whole)
                entries, parts[record] = cast(Entries, parts[record]), ()
                if reward is not None:
                    payoff += chance * to_field(cast(Rational, parts[reward]))
                    parts[reward] = 0
                frame = tuple(parts)
                if site == ENDED and (final := self._final(frame)) is not None:
                    if is_wait:
                        missed += chance * (1 - final)
                    else:
                        payoff += chance * final
                    continue
                key = self._number(site, frame), (seen_by(entries, 0), seen_by(entries, 1))
                outcomes[key] = outcomes.get(key, ZERO) + chance
                if site == ENDED and is_wait:
                    payoff += chance
        return Move(payoff, tuple((to, chance, seen) for (to, seen), chance in outcomes.items()), missed)

    @cached_property
    def _subject(self) -> Function:
        look = cast(Query, self._aim).look
        names = (*self._live, *(name for name, _ in look.captured))
        return self.runtime.evaluator(look.subject, names, look.place)

    def _final(self, frame: Frame) -> fmpq | None:
        """If play stops at a state between steps: the aim's subject, with 1 and 0 for yes and no."""
        has_ended = frame[self._live.index(ir.ENDING)]
        if not self._aim:
            return ZERO if has_ended else None
        look = self._aim.look
        if isinstance(look, ir.AtEnd) and not has_ended:
            return None
        value = self._subject(*frame, *self._aim.captured)
        if isinstance(look, ir.AtEnd):
            return to_field(cast(Rational, value))
        if value:
            return ONE
        return ZERO if has_ended else None

    def _number(self, site: int, frame: Frame) -> int:
        number = self._numbers.setdefault((site, frame), len(self.states))
        if number == len(self.states):
            self.states.append((site, frame))
            self.meter.limits.enforce(
                "states", number + 1, f"the process `{self.process.name}` has", self.place
            )
        return number

    def _roots(self) -> set[int]:
        """Finds them, and makes each move pass through the other states between steps."""
        onward = {n: {to for move in moves for to, *_ in move.outcomes} for n, moves in enumerate(self.moves)}
        slots = [self._live.index(name) for name in public_states(self.process, self.totals)]
        heads = {
            number: (STEP, tuple(frame[slot] for slot in slots))
            for number, (site, frame) in enumerate(self.states)
            if site == ENDED
        }
        alike = Counter(heads.values())
        self.known = {seen: number for number, seen in heads.items() if alike[seen] == 1}
        choosing = set(self.choices)
        for part in linear.components(onward):
            if any(not choosing.isdisjoint(onward[number]) for number in part):
                choosing.update(part)
        roots = {*self.known.values(), *(heads.keys() - choosing)}
        inner = {number: row - roots for number, row in onward.items()}
        layers = linear.layers(inner)
        if layers is None or any(number in row for number, row in inner.items()):
            raise Unsupported(
                f"`{self.process.name}` can go on for ever while a state stays hidden, so it cannot be solved",
                self.place,
                "end it after so many steps; or hide only choices and rolls that are forgotten after their step",
            )
        passed = heads.keys() - roots
        for number in (number for layer in reversed(layers) for number in layer):
            if not passed.isdisjoint(onward[number]):
                self.moves[number] = [self._through(move, passed) for move in self.moves[number]]
        self.opening = self._through(self.opening, passed)
        return roots

    def _through(self, move: Move, passed: set[int]) -> Move:
        payoff, missed, outcomes = move.payoff, move.missed, []
        for to, chance, seen in move.outcomes:
            if to not in passed:
                outcomes.append((to, chance, seen))
                continue
            (step,) = self.moves[to]
            self.meter.spend(6 + 6 * len(step.outcomes))
            payoff, missed = payoff + chance * step.payoff, missed + chance * step.missed
            outcomes += [
                (later, chance * share, (seen[0] + more[0], seen[1] + more[1]))
                for later, share, more in step.outcomes
            ]
        return Move(payoff, tuple(outcomes), missed)


class Recall:
    """Numbers the histories of observations, as a trie. A history that ends in being asked is an information set."""

    EMPTY, UNKNOWN = 0, -1

    def __init__(self) -> None:
        self._longer: dict[tuple[int, Observation], int] = {}
        self._last: list[tuple[int, Observation]] = [(self.UNKNOWN, ("", None))]

    def after(self, history: int, seen: Seen) -> int:
        longer, last = self._longer, self._last
        for observation in seen:
            history = longer.setdefault(key := (history, observation), len(last))
            if history == len(last):
                last.append(key)
        return history

    def find(self, history: int, seen: Seen) -> int:
        """As `after`, but a history that has not been met is `UNKNOWN`."""
        for observation in seen:
            history = self._longer.get((history, observation), self.UNKNOWN)
        return history

    def merge(self, history: int, into: int) -> None:
        self._longer[self._last[history]] = into

    def observations(self, history: int) -> list[Observation]:
        found = []
        while history != self.EMPTY:
            history, observation = self._last[history]
            found.append(observation)
        return found[::-1]
