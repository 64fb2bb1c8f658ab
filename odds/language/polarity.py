"""Which states of a process the rulebook calls good or bad, and whether it counts the steps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from odds.language import declarations as d
from odds.language import syntax as s

_SIGNS = {"higher": 1, "lower": -1}
_OPERANDS = {
    ">": (1, -1),
    ">=": (1, -1),
    "<": (-1, 1),
    "<=": (-1, 1),
    "-": (1, -1),
    "+": (1, 1),
    "not": (-1,),
}
"""Which way each operand moves an operator's value."""


class Polarities(NamedTuple):
    signs: dict[str, int]
    """1 for a state of which more is better, and -1 for one of which less is."""
    timed: bool
    """Whether some look counts or limits the steps, so that each has a cost."""


def polarities_of(model: d.Model, process: d.Process) -> Polarities:
    """A state's own `is better` decides. Failing that, the results and aims that read it do, where they agree."""
    found: dict[str, set[int]] = {state.name: set() for state in process.states}
    timed = False
    for routine in model.routines:
        nodes = list(s.walk(*routine.body)) if process in model.uses(routine) else []
        runs = _runs(nodes, process)
        for node in nodes:
            if isinstance(node, s.Query) and node.run in runs:
                timed |= node.kind == "wait" or node.steps is not None
            for run, name, sign in _wished(node):
                if run in runs and name in found:
                    found[name].add(sign)
    signs = {name: min(said) for name, said in found.items() if len(said) == 1}
    return Polarities(
        signs | {state.name: _SIGNS[state.better] for state in process.states if state.better}, timed
    )


def _runs(nodes: list[s.Node], process: d.Process) -> set[str]:
    """The variables that hold this process under way."""
    runs = set()
    for node in nodes:
        match node:
            case s.Assign(value=s.Call(kind="process", name=process.name)):
                runs.add(node.name)
            case s.Assign(value=s.Query(kind="from" | "with", run=run)) if run in runs:
                runs.add(node.name)
    return runs


def _wished(node: s.Node) -> Iterator[tuple[str, str, int]]:
    if isinstance(node, s.Show) and node.better:
        yield from _moving(node.value, _SIGNS[node.better])
    elif isinstance(node, s.Aim):
        yield from _moving(node.query, 1 if node.greatest else -1)


def _moving(node: s.Expr, sign: int) -> Iterator[tuple[str, str, int]]:
    """Each state that the value plainly rises or falls with, and whether more of it is then wanted."""
    match node:
        case s.Field(record=s.Word(name=run)):
            yield run, node.name, sign
        case s.Measure() | s.Query():
            yield from _moving(node.subject, -sign if node.kind == "wait" else sign)
        case s.Conditional(word="and" | "or"):
            for part in (node.test, node.then, node.otherwise):
                yield from _moving(part, sign)
        case s.Operation() if len(ways := _OPERANDS.get(node.name, ())) == len(node.operands):
            for way, operand in zip(ways, node.operands, strict=True):
                yield from _moving(operand, sign * way)
