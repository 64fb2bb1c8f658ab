"""Pools with an open-ended face, such as "21 or more" on an exploding die.

In a sum that face counts as its least value, plus an `excess` node that is unknown but never negative. The graph is
worked out with every excess at 0, and a fall of the dice is dropped as undecided only if more could change the result.
"""

from __future__ import annotations

from typing import cast

from odds.dice.unbounded import Tail
from odds.exact.pools.dataflow import TRUTH, Node, Sym, Untraceable
from odds.exact.pools.tracing import Trace
from odds.language.values import Rational, Value

_SETTLED = {1: {">=": ">=", "<": ">="}, -1: {"<=": "<=", ">": "<="}}
"""For a number that may be higher, or lower: where reaching the bound is enough to settle a comparison."""


def without_excess(trace: Trace, nodes: list[Node], outputs: list[Sym]) -> list[Sym]:
    """The outputs, in which a number that could be more is a `Tail`."""
    unsure: dict[Node, tuple[Sym, int]] = dict.fromkeys(trace.at_least, (True, 1))
    """Where a node's true value may differ, and whether by being higher (1) or lower (-1)."""
    for node in nodes:
        if node.op == "excess":
            unsure[node] = node.operands[0], 1
            node.op, node.operands, node.detail = "sum", (), (0,)
            continue
        parts = [
            (unsure[part][0], unsure[part][1] * (1 if factor > 0 else -1))
            for part, factor in zip(node.operands, node.factors, strict=True)
            if isinstance(part, Node) and part in unsure
        ]
        if not parts:
            continue
        where, way = trace.either(*(where for where, _ in parts)), parts[0][1]
        sure = [part for part in node.operands if not (isinstance(part, Node) and part in unsure)]
        if any(other != way for _, other in parts):
            raise Untraceable
        if node.op == "compare":
            sign, bound = cast("tuple[str, Rational]", node.detail)
            past = _SETTLED[way].get(sign, ">" if way > 0 else "<"), bound
            trace.assume(
                trace.either(trace.negated(where), trace.node("compare", node.operands, past, TRUTH))
            )
        elif node.op == ("min" if way > 0 else "max") and sure:
            trace.assume(
                trace.either(trace.negated(where), *(trace.compare("==", node, cap) for cap in sure))
            )
        elif node.op in ("sum", "min", "max", "pick") or node in trace.rising:
            unsure[node] = where, way
        else:
            raise Untraceable
    return [
        trace.call(_open_ended, (output, *unsure[output]))
        if isinstance(output, Node) and output in unsure
        else output
        for output in outputs
    ]


def _open_ended(number: Rational, is_unsure: bool, way: int) -> Value:
    return (Tail(number) if way > 0 else Tail(None, number)) if is_unsure else number
