"""The rules as they would be if a hopeless case could succeed, to tell whether it is the reason for a dead end."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from odds.core import ir
from odds.core.analysis import NONE, with_blocks
from odds.core.lowering import Program
from odds.language import declarations as d

HOPING = "#hoping"
"""A reading: what a hopeless case gives in a rule that does not roll. In one that does, a coin is tossed."""


class _Hopeful(Program):
    def rule(self, rule: d.Rule) -> ir.Routine:
        plain = super().rule(rule)
        return self.remembered(plain, lambda: replace(plain, body=_hoping(plain.body, plain.rolls)))


def hopeful(program: Program) -> Program:
    return program.remembered(_Hopeful, lambda: _Hopeful(program.model, program.promises))


def _hoping(block: ir.Block, rolls: bool) -> ir.Block:
    match block:
        case (ir.Stop(kind="hopeless", place=place), ir.Return()):
            coin = ir.Draw(HOPING, ir.Happens(ir.Const(Fraction(1, 2)), place), place)
            reading = ir.Let(HOPING, ir.Apply("reading", (ir.Const(HOPING),), place), place)
            return coin if rolls else reading, ir.Return(ir.Var(HOPING), place)
    return tuple(with_blocks(op, NONE, lambda inner, _: _hoping(inner, rolls)) for op in block)
