"""Dice that are read only through a few sums are added by convolution, in one step of the deal.

The sums are the digits of one whole number, which is Kronecker's substitution.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from math import gcd, lcm, prod
from typing import cast

from odds.dice.sums import Weights, multiply, power
from odds.exact.pools.dataflow import WHOLE, Node, Sym
from odds.exact.pools.rolling import Counts
from odds.exact.pools.scheduling import Move, Order, Step
from odds.language.values import Rational, whole
from odds.limits import Meter

_MOST_SUMS = 3


def summed(lots: list[Counts], nodes: list[Node], outputs: list[Sym], meter: Meter) -> Order | None:
    """None where it is cheaper to deal the faces. Otherwise each sum is given an input for these dice's part in it."""
    counts = {node for lot in lots for (node,) in lot.inputs}
    sizes = [lot.sizes[0] for lot in lots]
    read = [*outputs, *(operand for node in nodes if node.op != "sum" for operand in node.operands)]
    alone = dict.fromkeys(node for node in read if type(node) is Node and node in counts)
    axes = {frozenset([(node, 1)]): node for node in alone}
    parts: list[tuple[Node, Node, Rational]] = []
    for node in (node for node in nodes if node.op == "sum"):
        pairs = zip(node.operands, node.factors, strict=True)
        if terms := {cast(Node, term): k for term, k in pairs if term in counts and term not in alone}:
            if len(axes) > _MOST_SUMS:
                return None
            scale = lcm(*(k.denominator for k in terms.values()))
            common = gcd(*(int(k * scale) for k in terms.values()))
            key = frozenset((term, int(k * scale) // common) for term, k in terms.items())
            unit = whole(Fraction(common, scale))
            parts.append((node, axes.setdefault(key, Node("input", (), None, WHOLE)), unit))
    rows = [[[axis.get(node, 0) for (node,) in lot.inputs] for lot in lots] for axis in map(dict, axes)]
    lows = [sum(size * min(some) for size, some in zip(sizes, row, strict=True)) for row in rows]
    highs = [sum(size * max(some) for size, some in zip(sizes, row, strict=True)) for row in rows]
    spans = [high - low + 1 for low, high in zip(lows, highs, strict=True)]
    strides = [prod(spans[:at]) for at in range(len(spans))]
    dice: list[Weights] = [{} for _ in lots]
    for at, lot in enumerate(lots):
        for face, (_, weight) in enumerate(lot.faces):
            digits = sum(stride * row[at][face] for stride, row in zip(strides, rows, strict=True))
            dice[at][digits] = dice[at].get(digits, 0) + weight
    if prod(spans) > 500 + 4 * sum(len(die) * size**2 for die, size in zip(dice, sizes, strict=True)):
        return None
    for node, part, unit in parts:
        node.operands, node.detail = (
            (*node.operands, part),
            (*cast("tuple[Rational, ...]", node.detail), unit),
        )

    @cache
    def deal(_: None) -> list[Move]:
        total = {-sum(stride * low for stride, low in zip(strides, lows, strict=True)): 1}
        for die, size in zip(dice, sizes, strict=True):
            total = multiply(total, power(dict(sorted(die.items())), size, meter), meter)
        meter.spend(len(total))
        columns = [
            [number // stride % span + low for number in total]
            for stride, span, low in zip(strides, spans, lows, strict=True)
        ]
        return [(tuple(sums), None, weight) for weight, *sums in zip(total.values(), *columns, strict=True)]

    return Order([Step(0, tuple(axes.values()), deal)], (None,), {})
