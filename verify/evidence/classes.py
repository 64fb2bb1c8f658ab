"""Classes of cases that a routine cannot tell apart, so that one of each stands for the rest.

A routine often reads its inputs only through a few sums, such as the bonus to a roll. Cases with the same sums are
alike. The sums are built up an input at a time, and cases that agree so far are merged.
"""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from odds.core import ir
from odds.core.analysis import bound, children, uses, walk
from odds.core.operators import Function, Operators
from odds.language import declarations as d
from odds.language.values import Value
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.evidence.sites import is_total

_MOST_WORK = 300_000
_MOST_CALLS = 2_000
_OF_NUMBERS = frozenset(
    ["*", "/", "//", "mod", "negative", "abs", "floor", "ceil", "round", "min", "max", "list", "not"]
) | {"<", "<=", ">", ">=", "==", "!="}


class _Addend(NamedTuple):
    """A term that has a value for all inputs, and reads nothing else."""

    inputs: frozenset[str]
    value: Callable[[Point], Value]


Sum = list[_Addend]


class _TooMany(Exception):
    pass


class _Sums:
    """Finds sums of the inputs on which alone a routine depends."""

    def __init__(self, operators: Operators) -> None:
        self._operators, self._calls = operators, 0
        self.found: list[Sum] = []

    def read(self, addends: Sum) -> None:
        if varying := [addend for addend in addends if addend.inputs]:
            self.found.append(varying)

    def enter(self, routine: ir.Routine, arguments: Mapping[str, Sum]) -> None:
        if (calls := self._calls + 1) > _MOST_CALLS:
            raise _TooMany
        self._calls, defined = calls, Counter(routine.parameters)
        for node in walk(*routine.body):
            if isinstance(node, ir.Pool | ir.Hands):
                defined.update(bound(node))
            elif isinstance(node, ir.Let | ir.Earn | ir.Draw | ir.For | ir.Binder):
                defined[node.name] += 1
        known = {name: addends for name, addends in arguments.items() if defined[name] == 1}
        for name in arguments.keys() - known.keys():
            self.read(arguments[name])
        self._visit_all(routine.body, known, defined)

    def _visit_all(
        self, nodes: Sequence[ir.Node], known: dict[str, Sum], defined: Counter[str]
    ) -> list[tuple[Sum, bool]]:
        """What lines in a row add to one variable is one sum."""
        earned, parts = dict[str, Sum](), []
        for node in nodes:
            amount = node.amount if isinstance(node, ir.Earn) else node
            straight = isinstance(node, ir.Earn | ir.Let | ir.Draw)
            for name in [
                name
                for name in earned
                if not straight or name in uses(amount) or name == getattr(amount, "name", "")
            ]:
                self.read(earned.pop(name))
            if isinstance(node, ir.Earn):
                earned.setdefault(node.name, []).extend(self._visit(amount, known, defined)[0])
            parts.append(([], False) if isinstance(node, ir.Earn) else self._visit(node, known, defined))
        for addends in earned.values():
            self.read(addends)
        return parts

    def _visit(self, node: ir.Node, known: dict[str, Sum], defined: Counter[str]) -> tuple[Sum, bool]:
        """The addends of a node that are not yet read, and whether they are all of it."""
        match node:
            case ir.Const(value=int() | Fraction() as value):
                return [_Addend(frozenset(), lambda point: value)], True
            case ir.Var(name=name) if name in known:
                return known[name], True
        own = node.subject if isinstance(node, ir.Query) else None  # its names are those of a process
        parts = self._visit_all([part for part in children(node) if part is not own], known, defined)
        whole = all(is_whole for _, is_whole in parts)
        match node:
            case ir.Apply(operator="+"):
                return [addend for addends, _ in parts for addend in addends], whole
            case ir.Apply(operator="-"):
                return [*parts[0][0], *(_applied(operator.neg, [[addend]]) for addend in parts[1][0])], whole
            case ir.Apply() if whole and node.operator in _OF_NUMBERS and is_total(node):
                function = self._operators.operator(node.operator, node.place)
                return [_applied(function, [addends for addends, _ in parts])], True
            case ir.Let(name=name) if whole and defined[name] == 1:
                known[name], parts = parts[0][0], []
            case ir.Call(routine=routine):
                passed = dict(zip(routine.parameters, parts, strict=True))
                self.enter(
                    routine, {name: addends for name, (addends, is_whole) in passed.items() if is_whole}
                )
                parts = [part for part in parts if not part[1]]
        for addends, _ in parts:
            self.read(addends)
        return [], False


def _plus(total: Value, value: Value) -> Value:
    """A sum of one addend need not be a number."""
    return value if total is None else operator.add(total, value)


def _applied(function: Function, operands: Sequence[Sum]) -> _Addend:
    def total(addends: Sum, point: Point) -> Value:
        result = None
        for addend in addends:
            result = _plus(result, addend.value(point))
        return result

    inputs = frozenset[str]().union(*(addend.inputs for addends in operands for addend in addends))
    return _Addend(inputs, lambda point: function(*[total(addends, point) for addends in operands]))


def representatives(
    operators: Operators, routine: ir.Routine, parameters: Sequence[d.Input], most: int
) -> list[Point] | None:
    """Of each class, the case nearest the defaults; and nearest first. None if there are more than `most`."""
    sums = _Sums(operators)
    inputs = {
        given.name: [_Addend(frozenset([given.name]), operator.itemgetter(given.name))]
        for given in parameters
    }
    for given in parameters:
        if given.optional or not grids.is_ordered(given):
            sums.read(inputs.pop(given.name))
    try:
        sums.enter(routine, inputs)
    except _TooMany:
        return None
    waiting = [(at, addend) for at, addends in enumerate(sums.found) for addend in addends]
    classes: dict[object, tuple[Fraction, Point, tuple[Value, ...]]] = {
        (): (Fraction(0), {}, (None,) * len(sums.found))
    }
    work, settled = 0, set[str]()
    for given in parameters:
        settled.add(given.name)
        ready = [(at, addend) for at, addend in waiting if addend.inputs <= settled]
        waiting = [(at, addend) for at, addend in waiting if not addend.inputs <= settled]
        needed = sorted({name for _, addend in waiting for name in addend.inputs} & settled)
        if (work := work + len(classes) * len(given.values or ())) > _MOST_WORK:
            return None
        earlier, classes = classes.values(), {}
        for value in given.values or ():
            away = Fraction(grids.steps(given, value), grids.width(given))
            for distance, start, totals in earlier:
                point, sums_now = start | {given.name: value}, list(totals)
                for at, addend in ready:
                    sums_now[at] = _plus(sums_now[at], addend.value(point))
                key = (*sums_now, *(point[name] for name in needed))
                if key not in classes or distance + away < classes[key][0]:
                    classes[key] = distance + away, point, tuple(sums_now)
    points = [point for _, point, _ in classes.values()]
    return (
        sorted(points, key=lambda point: grids.nearness(parameters, point)) if len(points) <= most else None
    )
