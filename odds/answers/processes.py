"""The results that only a process has: waits, plans and chains."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import starmap
from typing import cast

from odds.answers.advising import plan_of
from odds.answers.plans import Plan
from odds.answers.results import Chain, Move, Stage, Wait
from odds.answers.stages import short_range, stage_name
from odds.chains.waits import Waiting
from odds.core import ir
from odds.core.operators import sort_key
from odds.dice.unbounded import Undecided
from odds.errors import Message, OverBudget
from odds.exact import queries
from odds.exact.decisions import Game
from odds.exact.engine import Engine
from odds.exact.processes import fixed
from odds.exact.runtime import Query
from odds.language.values import Rational, Value, plural


def result_of(
    runtime: Engine, query: Query, value: Value, hazard: bool, brief: bool, where: Mapping[str, object]
) -> Wait | Plan | Chain:
    if isinstance(query.look, ir.Wait):
        return _wait(runtime, query, cast(Waiting, value), hazard, brief)
    if isinstance(query.look, ir.PlanOf):
        return plan_of(runtime, query, cast(Game, value), brief, where)
    return chain_of(runtime, query, cast(queries.Stages, value))


def _wait(runtime: Engine, query: Query, waiting: Waiting, hazard: bool, brief: bool) -> Wait:
    process, declared = query.run.process, query.run.process.declared
    wait = Wait(
        unit=plural(declared.unit),
        chance=waiting.chance,
        mean=waiting.mean,
        median=None,
        p90=None,
        curve=(),
        hazard=hazard,
        step=declared.unit,
    )
    if brief:
        return wait
    curve = waiting.curve
    median, p90 = curve.quantiles.get(Fraction(1, 2)), curve.quantiles.get(Fraction(9, 10))
    wait = replace(wait, curve=tuple(curve.points), horizon=curve.horizon, median=median, p90=p90)
    if process.rate:
        rate_of = runtime.evaluator(process.rate, process.fixed, declared.place)
        if (rate := cast(Rational, rate_of(*fixed(runtime, query.run).values()))) > 0:
            longer = declared.long_unit
            wait = replace(wait, rate=Fraction(rate), long_unit=plural(longer), long_step=longer)
    return replace(wait, why=runtime.why_not(query)) if wait.chance != 1 else wait


def _why_not(runtime: Engine, query: Query, stage: Value) -> str | None:
    """Why a stage is never reached: the reason that a wait for it would give, less the line that it cites."""
    look = query.look
    there = ir.Apply("==", (queries.followed(look), ir.Const(stage)), look.place)
    wait = ir.Wait(run=look.run, subject=there, captured=look.captured, place=look.place)
    try:
        why = queries.why_not(runtime, replace(query, look=wait))
    except (OverBudget, Undecided):
        return None
    return Message(*why.parts[:-3]) if isinstance(why, Message) and why.parts[-1] == ")" else why


def chain_of(runtime: Engine, query: Query, found: queries.Stages) -> Chain:
    model, declared, shown = runtime.model, query.run.process.declared, queries.followed(query.look)
    state = next(
        (
            candidate
            for candidate in declared.states
            if isinstance(shown, ir.Var) and candidate.name == shown.name
        ),
        None,
    )

    def stage(value: Value) -> Stage:
        name, present = found.labels.get(value, (value, False))
        named = model.say(name) if name != value else stage_name(model, state, value) if state else ""
        sojourn = found.lumped.sojourns.get(value)
        figures = sojourn._asdict() if sojourn else {"reached": Fraction(0)}
        return Stage(value=value, text=model.say(value), name=named, present=present, **figures)

    listed = cast("list[Value]", short_range(state) if state else [])
    values = [*found.labels, *(value for value in listed if value not in found.labels and stage(value).name)]
    order = [*listed, *model.spellings]
    values.sort(key=lambda value: (order.index(value) if isinstance(value, str) else 0, sort_key(value)))
    jumps = sorted(found.lumped.jumps.items(), key=lambda jump: tuple(map(values.index, jump[0])))
    reached = [place for place, value in enumerate(values) if value in found.lumped.sojourns]

    def explained(place: int, value: Value) -> Stage:
        if place in reached:
            return stage(value)
        passed = (
            "it starts further on, and never goes back" if place < reached[0] else "every step passes it by"
        )
        return replace(stage(value), why=_why_not(runtime, query, value) if place > reached[-1] else passed)

    return Chain(
        title=state.title if state else "Stage",
        unit=plural(declared.unit),
        step=declared.unit,
        stages=tuple(starmap(explained, enumerate(values))),
        moves=tuple(Move(source, target, chance) for (source, target), chance in jumps),
    )
