"""Compiles terms and straight-line operations to Python source.

The source holds only names that are made here: every value, and all of a rulebook's text, is passed in beside it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from types import CodeType
from typing import assert_never

from odds.core import ir
from odds.core.analysis import uses
from odds.core.operators import Failed, Function
from odds.dice.unbounded import greater, lesser
from odds.errors import OverBudget, Place
from odds.exact.runtime import FAILURES, Runtime

Lines = list[str]
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_DEEPEST = 20
"""Python's parser takes only so many brackets, so a deeper term becomes a function of its own."""
_COMMON = {"greater": greater, "lesser": lesser, "Failed": Failed, "Failures": FAILURES}


def indented(lines: Lines) -> Lines:
    return [f" {line}" for line in lines or ["pass"]]


def packed(parts: Iterable[str]) -> str:
    return f"({''.join(f'{part},' for part in parts)})"


@lru_cache(500)
def code_of(source: str) -> CodeType:
    """Values are no part of the source, so the same text comes up again and again."""
    return compile(source, "<rules>", "exec")


class Module:
    """Some functions, compiled once and then bound to any number of runtimes."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._lines: Lines = []
        self._variables: dict[str, str] = {}
        self._needs: dict[str, Callable[[Runtime], object]] = {}
        self._code: CodeType | None = None

    def bound(self, runtime: Runtime) -> dict[str, Function]:
        if self._code is None:
            try:
                self._code = code_of("\n".join(self._lines))
            except (SyntaxError, MemoryError):
                raise OverBudget("these rules are nested too deeply to work out", self._place) from None
        runtime.meter.spend(10 + len(self._needs))
        names = {name: need(runtime) for name, need in self._needs.items()}
        names |= {**_COMMON, "exact": runtime.exact, "repeating": runtime.repeating}
        exec(self._code, names)
        return names  # type: ignore[return-value]

    def variable(self, name: str) -> str:
        return self._variables.setdefault(name, f"v{len(self._variables)}")

    def variables(self, names: Iterable[str]) -> str:
        return packed(map(self.variable, names))

    def need(self, make: Callable[[Runtime], object]) -> str:
        """A name for something that each runtime supplies."""
        self._needs[name := f"k{len(self._needs)}"] = make
        return name

    def define(self, parameters: Iterable[str], body: Lines) -> str:
        name = f"f{len(self._lines)}"
        self._lines += [f"def {name}({', '.join(parameters)}):", *indented(body)]
        return name

    def _called(self, reads: Iterable[str], body: Lines) -> str:
        names = [self.variable(name) for name in sorted(reads)]
        return f"{self.define(names, body)}({', '.join(names)})"

    def terms(self, terms: Iterable[ir.Term], depth: int = 0) -> str:
        return packed(self.term(term, depth) for term in terms)

    def term(self, term: ir.Term, depth: int = 0) -> str:
        if depth > _DEEPEST:
            return self._called(uses(term), [f"return {self.term(term)}"])
        depth += 1
        match term:
            case ir.Const(value=value):
                plain = value is None or (type(value) in (int, bool) and _is_small(term))
                return f"({value})" if plain else self.need(lambda runtime: value)
            case ir.Var():
                return self.variable(term.name)
            case ir.Apply():
                return self._applied(term, depth)
            case ir.Pick():
                test, then, otherwise = (
                    self.term(part, depth) for part in (term.test, term.then, term.otherwise)
                )
                return f"({then} if {test} else {otherwise})"
            case ir.Each():
                lines = self.binding(term.binders, [f"items.append({self.term(term.item)})"], "items")
                return self._called(uses(term), ["items = []", *lines, "return tuple(items)"])
            case ir.Call(routine=routine):
                return self.need(lambda runtime: runtime.function(routine)) + self.terms(
                    term.arguments, depth
                )
            case ir.Measure(kind=kind, subject=call):
                return self.need(lambda r: r.measurer(kind, call.routine)) + self.terms(call.arguments, depth)
            case ir.Start(process=process):
                start = self.need(lambda runtime: lambda *arguments: runtime.start(process, arguments))
                return start + self.terms(term.arguments, depth)
            case _:
                assert_never(term)

    def binding(self, binders: tuple[ir.Binder, ...], lines: Lines, made: str = "()") -> Lines:
        """The lines, for each way to bind the names. `made` is the list that they add to."""
        for binder in reversed(binders):
            lines = [f"if {self.term(binder.test)}:", *indented(lines)] if binder.test else lines
            lines = self._loop(binder.name, binder.source, lines, made)
        return lines

    def _loop(self, name: str, source: ir.Term, body: Lines, made: str) -> Lines:
        cost = 1 + sum(map(len, body)) // 150
        return [
            f"for {self.variable(name)} in repeating({self.term(source)}, {cost}, {made}):",
            *indented(body),
        ]

    def _applied(self, term: ir.Apply, depth: int) -> str:
        name, operands, place = term.operator, term.operands, term.place
        if name == "attempt":
            body = [f"try: return {self.term(operands[0])}", "except Failures as e: return Failed(str(e), e)"]
            return self._called(uses(term), body)
        if name in ("min", "max") and isinstance(pair := operands[0], ir.Apply) and pair.operator == "list":
            if len(pair.operands) == 2:
                return ("greater" if name == "max" else "lesser") + self.terms(pair.operands, depth)
        parts = [self.term(operand, depth) for operand in operands]
        small = [_is_small(operand) for operand in operands]
        if name in ("+", "-") or (name == "*" and any(small)):
            return f"(t if type(t := {parts[0]} {name} {parts[1]}) is int else exact(t))"
        if name in _COMPARISONS or (name in ("//", "mod") and _is_small(operands[1], above=0)):
            return f"({parts[0]} {'%' if name == 'mod' else name} {parts[1]})"
        if name in ("not", "negative", "part", "list"):
            forms = {"not": "(not {})", "negative": "(-{})", "part": "{}[{}]"}
            return forms[name].format(*parts) if name in forms else packed(parts)
        return self.need(lambda runtime: runtime.operator(name, place)) + packed(parts)

    def block(self, block: ir.Block, returning: str = "return ") -> Lines:
        return [line for op in block for line in self.straight(op, returning)]

    def straight(self, op: ir.Op, returning: str) -> Lines:
        match op:
            case ir.Let():
                return [f"{self.variable(op.name)} = {self.term(op.value)}"]
            case ir.Earn():
                total = ir.Apply("+", (ir.Var(op.name), op.amount), op.place)
                return [f"{self.variable(op.name)} = {self.term(total)}"]
            case ir.Branch():
                return self.branch(op, lambda block: self.block(block, returning))
            case ir.For():
                return self._loop(op.name, op.source, self.block(op.body, returning), "locals()")
            case ir.Stop():
                stopped = self.need(lambda runtime: lambda *values: runtime.stopped(op, *values))
                return [stopped + self.variables(op.text.names)]
            case ir.Return():
                return [returning + self.term(op.value)]
            case ir.Draw() | ir.Reveal() | ir.Loop() | ir.Choose() | ir.Observe():
                raise AssertionError("only `odds.exact.flowgraph` compiles this")
            case _:
                assert_never(op)

    def branch(self, op: ir.Branch, compiled: Callable[[ir.Block], Lines]) -> Lines:
        lines, tests = [], [self.term(arm.test) for arm in op.arms]
        if op.cases:
            unsettled = self.need(lambda runtime: lambda *values: runtime.unsettled(op, *values))
            wrong = "!= 1" if op.otherwise is None else "> 1"
            lines = [
                f"c = {packed(tests)}",
                f"if c.count(True) {wrong}: {unsettled}(c, *{self.variables(op.quoted)})",
            ]
            tests = [f"c[{index}]" for index in range(len(tests))]
        for index, (test, arm) in enumerate(zip(tests, op.arms, strict=True)):
            lines += [f"{'elif' if index else 'if'} {test}:", *indented(compiled(arm.body))]
        otherwise = [] if op.otherwise is None else compiled(op.otherwise)
        margin = [line for line in otherwise if not line.startswith((" ", "elif ", "else:"))]
        if len(margin) == 1 and margin[0].startswith("if "):
            return [*lines, f"el{otherwise[0]}", *otherwise[1:]]
        return [*lines, "else:", *indented(otherwise)] if otherwise else lines


def _is_small(term: ir.Term, above: int = -(10**9)) -> bool:
    return isinstance(term, ir.Const) and isinstance(term.value, int) and above < term.value < 10**9
