"""Playings whose rolls are random: of rules, of processes, and of each kind of look at one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from random import Random
from typing import NamedTuple, cast

from odds.core import ir
from odds.core.analysis import Names, choosers, uses
from odds.core.operators import Items
from odds.core.slicing import sliced_round
from odds.dice.pmf import lost
from odds.dice.rolls import Roll, check
from odds.dice.unbounded import Sealed, Tail, Undecided
from odds.errors import OverBudget
from odds.exact import processes, sources
from odds.exact.engine import Engine
from odds.exact.induced_chain import count_of_steps, no_aim, solved_game, states_read
from odds.exact.processes import Policy
from odds.exact.queries import follows_hidden_plan
from odds.exact.runtime import Query, Run
from odds.language.values import Rational, Record, Value
from odds.sampling import throwing
from odds.sampling.interpreter import Env, Evaluate, Execute, Interpreter, Rejected

NEVER = "never"
"""What a wait comes to in a playing that ends, or stands still, short of its goal."""
_CHECK_EVERY = 16


class CutShort(Exception):
    """The playing is too long. `steps` says how far a process had got."""

    def __init__(self, steps: int = 0) -> None:
        self.steps = steps


class Endless(CutShort):
    """The process stands still, and so will never end."""


class Planned(NamedTuple):
    policy: Policy
    keys: dict[object, tuple[str, ...]]


class Sampler(Interpreter):
    """Best play is found by the `planner`. A playing is cut short once `effort` passes the `deadline`."""

    def __init__(self, engine: Engine, planner: Engine) -> None:
        super().__init__(engine)
        self.random, self.planner = Random(), planner
        self.deadline = 0
        self.rolls = 0
        """The number of random draws so far."""
        self.plan: Planned | None = None
        self._plans: dict[Query, Planned | OverBudget] = {}
        self._step = cache(self._sliced_step)

    def again(self, env: Env) -> None:
        self.effort += 2
        if self.effort > self.deadline:
            raise CutShort

    def conditioned(self, play: Callable[[], Value]) -> Value:
        while True:
            with suppress(Rejected):
                return play()
            self.effort += 10
            self.again({})

    def dice(self, roll: Roll) -> Callable[[], list[int]]:
        check(roll, self.engine.meter)
        thrown, cost = throwing.all_dice(roll, self.random, lambda: self.again({})), 1 + roll.count // 2

        def throw() -> list[int]:
            self.rolls += 1
            self.effort += cost
            return thrown()

        return throw

    def thrower(self, source: ir.Dice, roll: Roll, pool: bool) -> Callable[[], Value]:
        throw = self.dice(roll)
        if pool:
            return lambda: tuple(throwing.kept(roll, throw()))
        if roll.keep or roll.successes:
            return lambda: throwing.result(roll, throwing.kept(roll, throw()))
        return lambda: sum(throw())

    def happens(self, source: ir.Happens, chance: Rational) -> Value:
        if not (isinstance(chance, int | Fraction) and 0 <= chance.numerator <= chance.denominator):
            sources.happening(source, self.engine)(chance)  # which says what is wrong with it
        self.rolls += chance.denominator > 1
        return self.random.random() < chance.numerator / chance.denominator

    def hand(self, source: ir.Hands, deck: Items, size: int) -> Items:
        self.rolls += 1
        cards = list(deck)
        return tuple([cards.pop(int(self.random.random() * len(cards))) for _ in range(size)])

    # Processes

    def choice(self, op: ir.Choose, options: Items, env: Env) -> Value:
        assert self.plan
        planned = self.plan.policy.choice(op.place, tuple(map(env.get, self.plan.keys.get(op.place, ()))))
        return options[0] if planned is None else planned

    def plan_for(self, query: Query) -> Planned | None:
        if not (aim := query.run.aim):
            if self.engine.bound(("chooses", query.run.process), lambda: choosers(query.run.process.step)):
                raise no_aim(query)
            return None
        if aim not in self._plans:
            try:
                self.planner.meter.restart()
                policy = solved_game(self.planner, aim).policy
                self._plans[aim] = Planned(policy, dict(policy.keys))
            except OverBudget as error:
                message = f"best play has to be worked out exactly, and {error.message}"
                self._plans[aim] = OverBudget(message, error.place, error.help)
        if isinstance(plan := self._plans[aim], OverBudget):
            raise plan.with_traceback(None)
        return plan

    def _sliced_step(self, process: ir.Process, wanted: Names | None) -> tuple[Execute, Evaluate]:
        """The step, with only the lines that the wanted states rest on; and which ending holds."""
        which = processes.ending(process).value
        step = process.step if wanted is None else sliced_round(process.step, wanted | uses(which), True)[0]
        return self.block(step), self.term(which)

    def opening(self, run: Run) -> Env:
        """What is fixed, and the states as they start."""
        process, origin = run.process, run.origin
        if origin is None:
            fixed = self.engine.bound(("fixed", run), lambda: processes.fixed(self.engine, run))
            self.conditioned(partial(self.block(process.start), env := dict(fixed)))
        elif isinstance(origin.look, ir.With):
            env = self.opening(origin.run)
            changes = cast(Record, self.subject(origin)(env))
            env |= dict.fromkeys(process.totals, 0) | dict(zip(*changes, strict=True))
        else:
            env = self._arrival(origin) | dict.fromkeys(process.totals, 0)
        env[ir.ENDING] = self._step(process, None)[1](env)
        return env

    def _arrival(self, origin: Query) -> Env:
        holds = self.subject(origin)
        while True:
            with suppress(Endless):
                for env in self.steps(origin, self.opening(origin.run), None):
                    if holds(env):
                        return env
            self.again({})

    def steps(self, query: Query, env: Env, wanted: Names | None) -> Iterator[Env]:
        """The variables at the start and after each step, changed in place."""
        process, plan = query.run.process, self.plan_for(query)
        step, ending = self._step(process, None if plan else wanted)
        horizon, count = self.engine.meter.limits.horizon, 0
        yield env
        while not env[ir.ENDING]:
            self.effort += 4
            if count >= horizon or self.effort > self.deadline:
                raise CutShort(count)
            count, self.plan = count + 1, plan
            if count % _CHECK_EVERY:
                step(env)
            else:
                before, rolls = [env[name] for name in process.state_names], self.rolls
                step(env)
                if rolls == self.rolls and before == [env[name] for name in process.state_names]:
                    raise Endless(count)
            env[ir.ENDING] = ending(env)
            yield env

    def subject(self, query: Query) -> Evaluate:
        term, names = self.term(query.look.subject), (name for name, _ in query.look.captured)
        captured = dict(zip(names, query.captured, strict=True))
        return (lambda env: term(env | captured)) if captured else term

    def look(self, query: Query) -> Value:
        if query.look.aim or not isinstance(query.look, ir.Ever | ir.After | ir.AtEnd) or query.look.mean:
            return self.exactly(query)
        return self.one_playing(query)

    def exactly(self, query: Query) -> Value:
        """A query that one playing cannot answer goes to the engine. A long run has several values, so one is drawn."""
        pmf = self.engine.look(query)
        if len(pmf.weights) == 1:
            return next(iter(pmf.weights))
        self.rolls += 1
        (value,) = self.random.choices(
            list(pmf.weights), [weight / pmf.total for weight in pmf.weights.values()]
        )
        if isinstance(value, Tail | Sealed) or lost(pmf):
            raise Undecided
        return value

    def as_played(self, query: Query, keep_choices: bool) -> Query:
        """Where something is hidden, a plan is followed by a process that remembers what each player has seen."""
        if not follows_hidden_plan(query):
            return query
        from odds.exact.hidden.following import followed

        return followed(self.planner, query, keep_choices)

    def one_playing(self, query: Query) -> Value:
        """What a look sees in a playing of its own. A wait gives its number of steps, or `NEVER`."""
        query = self.as_played(query, keep_choices=False)
        wanted = states_read(query) | states_read(query.given or query)
        return self.conditioned(lambda: self.seen(query, self.steps(query, self.opening(query.run), wanted)))

    def seen(self, query: Query, steps: Iterable[Env]) -> Value:
        """Follows the steps only until the look and its condition are both settled."""
        given = query.given
        verdict, condition = self._verdict(query), given and self._verdict(given)
        value: Value = None
        env: Env = {}
        try:
            for clock, env in enumerate(steps):
                value = verdict(env, clock) if value is None else value
                if condition and (holds := condition(env, clock)) is not None:
                    if not holds:
                        raise Rejected(cast(Query, given).look.place)
                    condition = None
                if value is not None and not condition:
                    break
        except Endless:
            if any(asked and isinstance(asked.look, ir.AtEnd) for asked in (query, given)):
                raise
            if condition and not condition(env, None):
                raise Rejected(cast(Query, given).look.place) from None
            value = verdict(env, None) if value is None else value
        return value

    def _verdict(self, query: Query) -> Callable[[Env, int | None], Value]:
        """Gives the query's value at a step, or None if it is still open. No clock means that nothing will change."""
        subject, is_wait = self.subject(query), isinstance(query.look, ir.Wait)
        last = -1 if query.steps is None else count_of_steps(self.engine, query)

        def goal(env: Env, clock: int | None) -> Value:
            if subject(env):
                return clock if is_wait else True
            if env[ir.ENDING] or clock == last or clock is None:
                return NEVER if is_wait else False
            return None

        def moment(env: Env, clock: int | None) -> Value:
            return subject(env) if env[ir.ENDING] or clock == last or clock is None else None

        return goal if isinstance(query.look, ir.Wait | ir.Ever) else moment
