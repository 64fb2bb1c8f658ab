"""The chain that one look is taken of: from the right start, under the run's plan and the look's condition."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple, cast

from odds.chains import best_play, rewards
from odds.chains.conditioning import Conditioned
from odds.chains.graph import Graph, Move, Space
from odds.chains.linear import ONE, ZERO
from odds.core import ir
from odds.core.analysis import NONE, Names, uses
from odds.core.faults import EndlessMean, Fault, NeverHolds, NoValue
from odds.dice.exploding import GEOMETRIC
from odds.dice.pmf import Pmf, lost
from odds.dice.rationals import chances, fmpq, from_field, to_field
from odds.dice.unbounded import Sealed, Undecided, seal, tail_of, unseal
from odds.errors import OverBudget
from odds.exact import processes
from odds.exact.decisions import Decision
from odds.exact.flowgraph import ENDED
from odds.exact.processes import POLICY, Keys, Policy, Slice, stepper_for
from odds.exact.reasons import why_stuck
from odds.exact.runtime import Frame, Query, Run, Runtime, remembered
from odds.language.secrets import Unsupported
from odds.language.values import Rational, Record, Value


def states_read(query: Query) -> Names:
    return uses(query.look.subject).intersection(query.run.process.state_names)


class Wanted(NamedTuple):
    """What is asked of a chain, beyond its query."""

    earned: Names = NONE
    """The states that may be rewards."""
    also: Names = NONE
    """States to keep track of, though the query does not read them."""
    free: bool = False
    """Whether every choice is left open, and any condition set aside."""
    stretch: int = 1

    def given(self, query: Query) -> Query | None:
        return None if self.free else query.given

    def slice(self, query: Query, keys: Keys | None, vanishing: bool) -> Slice:
        asked = [query, given] if (given := self.given(query)) else [query]
        tested = states_read(given) if given else NONE
        return Slice(
            states_read(query) | tested | self.also,
            self.earned - tested,
            keys,
            stretch=self.stretch,
            vanishing=vanishing,
            subjects=tuple(each.look.subject for each in asked) if vanishing and not self.also else None,
        )


PLAIN, FREE = Wanted(), Wanted(free=True)


class InducedChain:
    def __init__(
        self, runtime: Runtime, query: Query, wanted: Wanted = PLAIN, vanishing: bool = False
    ) -> None:
        run, given, free = query.run, wanted.given(query), wanted.free
        self.runtime, self.query, self._free = runtime, query, free
        self._policy = solved_game(runtime, run.aim).policy if run.aim and not free else None
        self._needs = wanted.slice(query, self._policy.keys if self._policy else None, vanishing)
        self.stepper = stepper_for(runtime, run, self._needs)
        if self.stepper.has_choices and not free:
            raise no_aim(query)
        self.space: Space = self.stepper
        self.opening = self._opening()
        self.state: Callable[[int], int] = lambda number: number
        """The stepper's number for a state of the space."""
        if given:
            self._condition(given)

    def _opening(self) -> Move:
        runtime, run, stepper = self.runtime, self.query.run, self.stepper
        constants = processes.fixed(runtime, run) | {POLICY: self._policy}
        if not run.origin:
            return stepper.opening(constants, run.process.state_names, processes.first_states(runtime, run))
        needed = uses(*(ending.test for ending in run.process.endings)).union(stepper.live)
        names = tuple(name for name in run.process.state_names if name in needed)
        states = remembered(runtime.processes, (run.origin, names), lambda: resumed(runtime, run, names))
        return stepper.opening(constants, names, states)

    def _condition(self, given: Query) -> None:
        holds, stepper = self.observer(given), self.stepper
        steps = None if given.steps is None else count_of_steps(self.runtime, given)

        def verdict(number: int, clock: int) -> bool | None:
            last = clock == steps or stepper.is_end(number)
            if last or isinstance(given.look, ir.Ever):
                return True if holds(unseal(stepper.frames[number])) else False if last else None
            return None

        try:
            space = Conditioned(stepper, self.opening, verdict, steps is not None)
        except OverBudget as error:
            stepper.explain(error)
            raise
        if space.opening is None:
            raise NeverHolds(given.look.place)
        self.space, self.opening, self.state = space, space.opening, space.state

    def observer(self, query: Query | None = None) -> Callable[[Value], Value]:
        """A look's subject, as a function of a frame between steps."""
        query, live = query or self.query, self.stepper.live
        look, read = query.look, sorted(uses(query.look.subject).intersection(live))
        subject = self.runtime.evaluator(
            look.subject, (*read, *(name for name, _ in look.captured)), look.place
        )
        slots, captured = [live.index(name) for name in read], query.captured
        return lambda frame: subject(*[cast(Frame, frame)[slot] for slot in slots], *captured)

    @cached_property
    def seen(self) -> Callable[[int], Value]:
        """The subject at a state; None in the middle of a step."""
        observe, state, frames, sites = self.observer(), self.state, self.stepper.frames, self.stepper.sites
        return lambda number: observe(unseal(frames[at])) if sites[at := state(number)] == ENDED else None

    def view(self, number: int) -> Hashable:
        """All that the subject reads of a state between steps."""
        frame, read = self.stepper.frames[self.state(number)], uses(self.query.look.subject)
        seen = (
            compress(frame, (name in read for name in self.stepper.live)) if type(frame) is tuple else [frame]
        )
        return cast(Hashable, tuple(seen))

    def graph(self, to_goal: bool) -> Graph:
        try:
            return Graph(self.space, self.opening, self.seen if to_goal else None)
        except OverBudget as error:
            self.stepper.explain(error)
            raise

    def observed(self, earned: rewards.Earned) -> Pmf[Value]:
        """The subject, over states with their rewards."""
        stepper = self.stepper
        self.runtime.meter.spend(3 * len(earned.weights))
        frames = earned.map(lambda pair: stepper.with_rewards(self.state(pair[0]), pair[1]))
        return self.runtime.mapped(frames, self.observer())

    def why_not(self, to_goal: bool) -> str:
        """Why the goal, or else the end, may never come."""
        graph = self.graph(to_goal)
        hopeless = graph.moves.keys() - graph.leading_to(graph.goals if to_goal else graph.ends)
        if self.space is not self.stepper:
            return "not where the condition holds"
        if not hopeless or (self._free and self.query.run.aim and graph.goals):
            return "the plan avoids it"
        twin = stepper_for(self.runtime.fresh(), self.query.run, self._needs)
        return why_stuck(graph, hopeless, self.stepper, twin)


def count_of_steps(runtime: Runtime, query: Query) -> int:
    if type(query.steps) is not int or query.steps < 0:
        raise Fault(
            "out-of-range", query.look.place, f"there cannot be {runtime.model.say(query.steps)} steps"
        )
    return query.steps


def no_aim(query: Query) -> Fault:
    name = query.look.run.name if isinstance(query.look.run, ir.Var) else "it"
    help = f"say how it is played first, as in `aim for greatest chance(ever {name}. ...)`"
    message = f"`{query.run.name}` has choices, so its odds depend on how it is played"
    return Fault("gap", query.look.place, message, help)


def resumed(runtime: Runtime, run: Run, names: tuple[str, ...]) -> Pmf[Value]:
    """The states with these names, where a run goes on from another. Its totals start again."""
    origin, totals = cast(Query, run.origin), run.process.totals
    # Only a start is read of a process whose states are changed, so its choices need no plan.
    before = InducedChain(
        runtime, origin, Wanted(also=frozenset(names) - totals, free=isinstance(origin.look, ir.With))
    )
    reached, live, observe = before.opening.to, before.stepper.live, before.observer()
    if isinstance(origin.look, ir.FromWhen):
        graph = before.graph(to_goal=True)
        if not graph.goals:
            raise NoValue("it never gets there: " + before.why_not(to_goal=True), origin.look.place)
        stops = graph.absorbed()
        reached = Pmf({n: weight for n, weight in stops.weights.items() if n in graph.goals}, stops.total)
        reached = reached.without(lost(reached)).reduced()

    def states(frame: Frame) -> Frame:
        values = dict(zip(live, frame, strict=True)) | dict.fromkeys(totals, 0)
        if isinstance(origin.look, ir.With):
            values.update(zip(*cast(Record, observe(frame)), strict=True))
        return tuple(values[name] for name in names)

    return runtime.mapped(reached.map(before.stepper.frames.__getitem__), states)


def is_flipped(aim: ir.Query) -> bool:
    """Whether the opponent is the solver's first player: whoever wants a goal to come is, since stalling misses it."""
    return not isinstance(aim, ir.AtEnd) and aim.aim == (1 if isinstance(aim, ir.Wait) else -1)


def sign_of(aim: ir.Query) -> int:
    """What turns the solver's values, which it maximises, into the aim's own figure."""
    return aim.aim if isinstance(aim, ir.AtEnd) else -1 if isinstance(aim, ir.Wait) else 1


def stalling(aim: ir.Query) -> Fault:
    help = "aim for a chance instead, or make sure that every way of playing ends"
    return Fault(
        "dead-end", aim.place, "the players can keep it from ever ending, so this mean has no value", help
    )


class SolvedGame:
    """A process solved for its aim."""

    name = "a plan"

    def __init__(self, runtime: Runtime, aim: Query) -> None:
        look = aim.look
        lone = uses(look.subject) & aim.run.process.totals if isinstance(look.subject, ir.Var) else NONE
        self._chain = InducedChain(
            runtime, aim, Wanted(lone if isinstance(look, ir.AtEnd) else NONE, free=True), vanishing=True
        )
        self.stepper, self._look = self._chain.stepper, look
        self.graph = graph = self._chain.graph(to_goal=not isinstance(look, ir.AtEnd))
        choices = {
            n: choose for n, moves in graph.moves.items() if moves and (choose := self.stepper.choice_at(n))
        }
        flipped = is_flipped(look)
        self._opposed = {number for number, choose in choices.items() if choose.against != flipped}
        self.plan, self._values = self._solved()
        hopeful = graph.leading_to(graph.ends if isinstance(look, ir.AtEnd) else graph.goals)
        self.advised = [n for n in choices if n in hopeful or flipped]
        """The choices that can arise and are not yet lost."""
        unsettled = [number for number in choices if type(self.stepper.frames[number]) is Sealed]
        for number in unsettled:
            self._confirm(number, self._values)
        self.policy: Policy = self._policy(choices, bool(unsettled))
        self.process, self.size = aim.run.process, len(self.advised)
        self.is_contest = any(
            isinstance(block.op, ir.Choose) and block.op.against for block in self.stepper.machine.blocks
        )

    def decisions(self, lost: bool = False) -> Iterator[Decision]:
        stepper = self.stepper
        others = self.graph.moves.keys() - self.advised if lost else ()
        for number in filter(stepper.choice_at, sorted(others)) if lost else self.advised:
            situation = stepper.describe(number)
            yield Decision(
                cast(ir.Choose, stepper.choice_at(number)),
                situation,
                stepper.values(number) | situation,
                tuple([move.choice for move in self.graph.moves[number]]),
                self.plan.get(number, 0),
                partial(self._worths, number),
            )

    @property
    def figure(self) -> Fraction | None:
        """What the aim comes to. None for a mean that has no value."""
        is_known = self._values.keys() >= self.graph.start.weights.keys()
        return sign_of(self._look) * from_field(self.graph.from_start(self._values)) if is_known else None

    def _worths(self, number: int) -> tuple[Fraction | None, ...]:
        return tuple(
            sign_of(self._look) * from_field(self._worth(number, move, self._values))
            if self._values.keys() >= move.to.weights.keys()
            else None
            for move in self.graph.moves[number]
        )

    def _solved(self) -> tuple[best_play.Plan, best_play.Values]:
        graph, look = self.graph, self._look
        if isinstance(look, ir.Ever):
            return best_play.for_chance(graph, self._opposed, graph.goals)
        if isinstance(look, ir.Wait):
            return best_play.for_wait(graph, self._gain, self._opposed)
        finals = {number: self._final(number) for number in graph.ends}
        try:
            return best_play.for_mean(graph, finals, self._gain, self._opposed)
        except best_play.Unbounded:
            raise EndlessMean(
                "no plan is best: going round once more always does better", look.place
            ) from None
        except best_play.Stalling:
            raise stalling(look) from None

    def _final(self, number: int) -> fmpq:
        mean = tail_of(cast(Rational, self._chain.seen(number))).mean
        if mean is None:
            raise Undecided
        return to_field(mean) * self._look.aim

    def _gain(self, number: int, move: Move) -> fmpq:
        if isinstance(self._look, ir.Wait):
            return -ONE if self.stepper.sites[number] == ENDED else ZERO
        return rewards.mean_gain(move) * self._look.aim if move.ways else ZERO

    def _confirm(self, number: int, values: best_play.Values) -> None:
        """A choice that knows an open-ended number must be best for all its values, and not just on average.

        Each option's worth is affine in the unknowns, since no test told their values apart. So it is enough that
        the option leads at their least values, and loses no ground as any of them rises.
        """
        stepper, key = self.stepper, cast(Sealed, self.stepper.frames[number])
        onward = [to for to in self.graph.onward[number] if type(stepper.frames[to]) is Sealed]
        if isinstance(self._look, ir.Ever) and stepper.runtime.depth != GEOMETRIC:
            return  # a chance is the same for every value
        ends = [(law.low, 1) if law.low is not None else (law.high, -1) for law in key.laws]
        if stepper.runtime.depth == GEOMETRIC or any(end is None for end, _ in ends):
            raise Undecided
        if isinstance(self._look, ir.Wait) or number not in values:
            return
        if not self.graph.ends.issuperset(onward):
            raise Undecided
        sign = -1 if number in self._opposed else 1

        def leads(moved: int) -> list[fmpq]:
            point = [cast(Rational, end) + step * (index == moved) for index, (end, step) in enumerate(ends)]
            moves = stepper.moves(stepper.number(stepper.sites[number], unseal(key, point)))
            worths = [self._worth(number, move, values) for move in moves]
            return [sign * (worths[self.plan[number]] - worth) for worth in worths]

        corner = leads(-1)
        slopes = (
            far - near for index in range(len(ends)) for near, far in zip(corner, leads(index), strict=True)
        )
        if any(lead < 0 for lead in (*corner, *slopes)):
            raise Undecided

    def _worth(self, number: int, move: Move, values: best_play.Values) -> fmpq:
        if not all(to in values or self.stepper.is_end(to) for to in move.to.weights):
            raise Undecided
        parts = (p * (values[to] if to in values else self._final(to)) for to, p in chances(move.to).items())
        return sum(parts, self._gain(number, move))

    def _policy(self, choices: dict[int, ir.Choose], is_open: bool) -> Policy:
        stepper, found = self.stepper, {}
        blocks = [
            (block.op.place, block.live)
            for block in stepper.machine.blocks
            if isinstance(block.op, ir.Choose)
        ]
        keys = {place: tuple(n for n in live if n not in stepper.rewards) for place, live in blocks}
        for number, choose in choices.items():
            known = dict(
                zip(stepper.values(number), cast(Frame, unseal(stepper.frames[number])), strict=True)
            )
            situation = seal(tuple(known[name] for name in keys[choose.place]))
            found[choose.place, situation] = self.graph.moves[number][self.plan.get(number, 0)].choice
        return Policy(tuple(keys.items()), found, is_open)


def solved_game(runtime: Runtime, aim: Query) -> SolvedGame:
    if aim.run.process.secrets:
        raise Unsupported("this is not offered for a game in which something is hidden", aim.look.place)
    return remembered(runtime.processes, ("solved", aim), lambda: SolvedGame(runtime, aim))
