"""Queries of a process with hidden information. Under its plan it becomes a process like any other."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from odds.core import ir
from odds.core.analysis import Names, rewritten
from odds.core.expressions import branch, listing
from odds.core.faults import NoValue
from odds.dice.bounds import Bounds
from odds.dice.pmf import Pmf, certain
from odds.errors import Place
from odds.exact.decisions import answered
from odds.exact.hidden.games import HiddenGame
from odds.exact.hidden.world import Recall, observed_step, starting
from odds.exact.processes import MIX
from odds.exact.runtime import Query, Run, Runtime, remembered
from odds.language.secrets import SEEN
from odds.language.values import Value

_GAME, _HISTORIES = "#game", "#histories"


def solved(runtime: Runtime, aim: Query) -> HiddenGame:
    return remembered(runtime.processes, ("hidden", aim), lambda: HiddenGame(runtime, aim))


def settled(runtime: Runtime, query: Query) -> Pmf[Value] | None:
    """The answer, if the solution gives it outright: the plan, or the aim's own figure."""
    look, aim = query.look, cast(Query, query.run.aim)
    game = solved(runtime, aim)
    if isinstance(look, ir.PlanOf):
        return certain(game)
    runtime.is_bounded |= isinstance(game.value, Bounds)
    if game.value is not None and query.is_the_aim:
        return answered(look, game.value)
    if isinstance(game.value, Bounds):
        message = "best play is known only within bounds, which prove nothing but the aim's own figure"
        raise NoValue(message, look.place)
    return None


def followed(runtime: Runtime, query: Query, keep_choices: bool = False) -> Query:
    """The query of a process that remembers what each player has seen, and draws each choice by the plan.

    With `keep_choices`, they stay for a sampler to make, from the variable `MIX`.
    """
    run = query.run
    game = solved(runtime, cast(Query, run.aim))
    key = ("followed", run.process, run.origin, game.world.totals, keep_choices)
    process = runtime.compiled(key, lambda: _following(run, game.world.totals, keep_choices))
    planned = Run(process, (*run.arguments, game, (Recall.EMPTY, Recall.EMPTY), ()))
    return replace(query, run=planned, given=query.given and replace(query.given, run=planned))


def _following(run: Run, totals: Names, keep_choices: bool) -> ir.Process:
    process, place = run.process, run.process.declared.place
    forget = ir.Let(SEEN, ir.Const(()), place)

    def planned(op: ir.Op) -> ir.Block:
        if not isinstance(op, ir.Choose):
            return (op,)
        name, place = op.binder.name, op.place
        options = ir.Each((op.binder,), ir.Var(name), place)
        return (
            ir.Let("#advice", _asking(place, ir.Const(name), ir.Const(int(op.against)), options), place),
            ir.Let(_HISTORIES, _part("#advice", 0, place), place),
            ir.Let(MIX, _part("#advice", 1, place), place),
            forget,
            *((op,) if keep_choices else _drawn(name, place)),
        )

    step = rewritten(observed_step(process, totals), planned)
    added = (_GAME, _HISTORIES, SEEN)
    return replace(
        process,
        parameters=(*process.parameters, *added),
        fixed=(*process.fixed, *added),
        start=starting(run),
        step=(*step, ir.Let(_HISTORIES, _asking(place), place), forget),
        secrets=None,
    )


def _asking(place: Place, *question: ir.Term) -> ir.Term:
    return ir.Apply(
        "planned", (ir.Var(_GAME), listing(place, ir.Var(_HISTORIES), ir.Var(SEEN), *question)), place
    )


def _part(name: str, index: int, place: Place) -> ir.Term:
    return ir.Apply("part", (ir.Var(name), ir.Const(index)), place)


def _drawn(name: str, place: Place) -> ir.Block:
    """Each option of the mix in turn, until one is taken."""
    offer = (
        ir.Let(name, _part("#option", 0, place), place),
        ir.Draw("#taken", ir.Happens(_part("#option", 1, place), place), place),
    )
    return (
        ir.Let(name, ir.Const(None), place),
        ir.Let("#taken", ir.Const(False), place),
        ir.For("#option", ir.Var(MIX), (branch(ir.Var("#taken"), (), offer, place),), place),
    )
