"""Interprocedural slicing: which parameters and settings can have any bearing on what a routine gives or forbids."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import cast

from odds.core import ir
from odds.core.analysis import NONE, Names, live_before, rebuilt, walk_calls
from odds.core.expressions import listing
from odds.core.slicing import can_refuse, sliced


@lru_cache(1_000)
def parameters_read(routine: ir.Routine) -> Names:
    return live_before(_pruned(routine).body, NONE)


@lru_cache(1_000)
def settings_read(routine: ir.Routine) -> Names:
    reads = (node for node in walk_calls(*_pruned(routine).body) if isinstance(node, ir.Apply))
    return frozenset(
        str(cast(ir.Const, read.operands[0]).value) for read in reads if read.operator == "reading"
    )


@lru_cache(1_000)
def _pruned(called: ir.Routine | ir.Process) -> ir.Routine:
    """Only the lines that matter, with nothing passed for a parameter that does not."""
    routine = _as_routine(called) if isinstance(called, ir.Process) else called
    body = cast(ir.Block, tuple(map(_without_idle_arguments, routine.body)))
    return replace(routine, body=sliced(body, NONE, refusals=True))


def _without_idle_arguments(node: ir.Node) -> ir.Node:
    node = rebuilt(node, _without_idle_arguments)
    if not isinstance(node, ir.Call | ir.Start):
        return node
    routine = _pruned(node.routine if isinstance(node, ir.Call) else node.process)
    read, pairs = live_before(routine.body, NONE), zip(routine.parameters, node.arguments, strict=True)
    arguments = (term if name in read or can_refuse(term) else ir.Const(None) for name, term in pairs)
    return ir.Call(routine, tuple(arguments), node.place)


def _as_routine(process: ir.Process) -> ir.Routine:
    """One that gives all that can be seen of a process: its states, ranges, endings, claims and rate."""
    place = process.declared.place
    seen: list[ir.Node | None] = [
        *map(ir.Var, process.state_names),
        *(state.held for state in process.states),
    ]
    seen += [part for ending in process.endings for part in (ending.test, ending.text)]
    seen += [ir.Call(claim, tuple(map(ir.Var, claim.parameters)), place) for claim in process.claims]
    whole = ir.Apply("list", cast("tuple[ir.Term, ...]", tuple(filter(None, (*seen, process.rate)))), place)
    steps = ir.Let("#start", whole, place), ir.Loop(process.step, whole, place)
    body = (*process.setup, *process.start, *steps, ir.Return(listing(place, ir.Var("#start"), whole), place))
    return ir.Routine(process.parameters, body, True, place)
