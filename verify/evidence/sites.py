"""The walk over the core that finds every place where a fault could be raised."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from odds.core import ir
from odds.core.lowering import Program
from odds.core.subjects import nodes_behind, stepping
from odds.language import declarations as d
from odds.language.sites import Site

TOTAL = frozenset(
    [
        *("+", "-", "*", "negative", "positive", "abs", "floor", "ceil", "round", "between", "sum", ".."),
        *("<", "<=", ">", ">=", "==", "!=", "not", "given", "reading", "term", "list", "record", "field"),
        *("count", "in", "all", "any", "sorted", "sets", "distinct", "join", "bag"),
        *("selections", "without", "unpaired"),
    ]
)
"""The operators that have a value for all operands. Any other is taken to be able to fail."""


class Risk(NamedTuple):
    stops: bool
    """Whether a question stops there. A declared range or a claim that does not hold stops none."""
    in_process: bool


def sites_in(program: Program, nodes: Sequence[ir.Node]) -> dict[Site, Risk]:
    """`nodes` are those of a routine and of all that it calls."""
    processes = dict.fromkeys(node.process for node in nodes if isinstance(node, ir.Start))
    in_steps = set(nodes_behind(program, *(part for process in processes for part in stepping(process))))
    facts, found = _Facts(nodes), dict[Site, Risk]()
    for node in nodes:
        in_process = node in in_steps
        for site, stops in _sites_at(node, facts, in_process):
            known = found.get(site, Risk(False, False))
            found[site] = Risk(stops or known.stops, in_process or known.in_process)
    for claim in (claim for process in processes for claim in process.claims):
        found[Site("broken-claim", claim.place)] = Risk(stops=False, in_process=True)
    return found


class _Facts:
    """What the other nodes say of whether one can fail."""

    def __init__(self, nodes: Sequence[ir.Node]) -> None:
        applied = [node for node in nodes if isinstance(node, ir.Apply)]
        choices = [node for node in nodes if isinstance(node, ir.Choose)]
        named = {node.operands[0] for node in applied if node.operator == "lookup"}
        self.hides = any(isinstance(node, ir.Start) and node.process.secrets for node in nodes)
        self.uses_blanks = any(node.operator == "filled" for node in applied)
        self.passes_tables = any(_is_table(node) and node not in named for node in nodes)
        self.chooses, self.has_opponent = bool(choices), any(choice.against for choice in choices)


def _sites_at(node: ir.Node, facts: _Facts, in_process: bool) -> Iterator[tuple[Site, bool]]:
    """Those of the node itself, whatever its parts, each with whether it stops a question."""
    match node:
        case ir.Apply(operator="within", operands=(_, ir.Const(value=ir.Promise() as promise), *_)):
            yield Site("out-of-range", promise.place), False
        case ir.Hands():
            yield from ((Site("out-of-range", place), True) for _, _, place in node.sizes)
        case (
            ir.Apply()
            | ir.Dice()
            | ir.Happens()
            | ir.Branch()
            | ir.Loop()
            | ir.Choose()
            | ir.Observe()
            | ir.Query()
        ):
            yield from ((Site(check, node.place), True) for check in _checks(node, facts, in_process))


def _checks(node: ir.Node, facts: _Facts, in_process: bool) -> Iterator[str]:
    match node:
        case ir.Apply(operator="lookup", operands=(holder, *_)):
            if not _is_table(holder):
                yield "out-of-range"
            if _is_table(holder) or facts.passes_tables:
                yield from ("gap", "overlap")
        case ir.Apply(operator="field") if facts.uses_blanks:
            yield "gap"  # using a blank cell is a fault where it was read
        case ir.Apply() if node.operator != "filled" and not is_total(node):
            yield "out-of-range"
        case ir.Dice() if node.modifiers or node.explode or not all(map(_is_positive, node.operands)):
            yield "out-of-range"
        case ir.Happens():
            yield "out-of-range"
        case ir.Branch(cases=True):
            if node.otherwise is None:
                yield "gap"
            if len(node.arms) > 1:
                yield "overlap"
        case ir.Loop():
            yield "dead-end"
        case ir.Choose():
            yield "gap"
        case ir.Observe() if in_process:
            yield "gap"  # a step that has no value cannot be played
        case ir.Query():
            if node.steps and not _is_positive(node.steps):
                yield "out-of-range"
            if in_process or isinstance(node, ir.PlanOf) or (facts.chooses and not node.aim):
                yield "gap"
            if node.aim and facts.has_opponent and can_stall(node, facts.hides):
                yield "dead-end"


def can_stall(aim: ir.Query, hides: bool) -> bool:
    """Whether an opponent who keeps a game from ending leaves this aim without a best plan."""
    return not isinstance(aim, ir.Ever if hides else ir.Ever | ir.Wait)


def is_total(term: ir.Apply) -> bool:
    """Whether it has a value for all that its operands can be."""
    match term.operator, term.operands:
        case (
            ("/" | "//" | "mod" | "^", (_, number))
            | ("highest" | "lowest", (number, _))
            | ("how many", (number, *_))
        ):
            return _is_positive(number)
        case "min" | "max", (ir.Apply(operator="list", operands=items),):
            return bool(items)
    return term.operator in TOTAL


def _is_table(node: ir.Node) -> bool:
    return isinstance(node, ir.Const) and isinstance(node.value, d.Table)


def _is_positive(term: ir.Term) -> bool:
    return isinstance(term, ir.Const) and type(term.value) is int and term.value > 0
