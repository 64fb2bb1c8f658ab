"""Links and checks `work out` and `under heading`, the lines that are settled before a question is asked."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from odds.errors import RulebookError, suggest
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.checking.checker import Checker
from odds.language.resolving.component_names import ComponentResolver
from odds.language.resolving.names import Scope
from odds.language.types import TRUTH, Kind, kind_of_domain, kind_of_input, list_of
from odds.language.values import Value

GIVEN = "given {}".format
"""The variable that says whether the player gave an input that also has a default."""
PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SHEET_HEADINGS = ("inputs", "readings", "character")
AnyAside = TypeVar("AnyAside", bound=d.Aside)


def link_asides(checker: Checker) -> None:
    """Gives each question its headings, and the `work out` lines that it needs, each after those that it reads."""
    model = checker.model
    for per_row in model.per_row.values():
        if per_row.name in (*_SHEET_HEADINGS, *model.questions):
            raise RulebookError(
                f"[{per_row.name}] already has a meaning on a sheet", per_row.place, "rename this input"
            )
    taken = {parameter.name for question in model.questions.values() for parameter in question.parameters}
    for line in model.work_outs.values():
        _known_input(line, {*taken, *model.inputs})
    for name in taken | model.inputs.keys():
        if name in model.per_row:
            raise RulebookError(
                f"`{name}` is declared twice", model.per_row[name].place, "rename one of them"
            )
    used = set[str]()
    for question in model.questions.values():
        linker = _Linker(model, question, checker)
        with checker.diagnostics.noting():
            work_outs = linker.work_outs()
            used.update(line.name for line in work_outs)
            question.asides = [
                *work_outs,
                *(linker.group(aside) for aside in question.asides if isinstance(aside, d.Group)),
            ]
    for line in model.work_outs.values():
        if line.name not in used and not checker.diagnostics.count:
            help = "list it among a question's inputs, or take this line out"
            raise RulebookError(f"no question needs `{line.name}`", line.place, help)


def as_question(aside: d.Aside, name: str, rows: Mapping[str, Mapping[Value, Value]]) -> d.Question:
    """A question whose one result, `value`, is that of the aside for a sheet that lists these rows."""
    place, lines = aside.place, list[s.Line]()
    for listed in aside.lists:
        column = tuple(rows.get(listed.name, {}).get(key, listed.cell.default) for key in listed.rows.options)
        lines.append(s.Assign(place, listed.name, s.Literal(place, column)))
    truth = d.Domain(place, "truth", options=(False, True))
    stated = [d.Input(place, GIVEN(need.name), "", truth) for need in aside.needs]
    lines.append(s.Show(place, "value", aside.value, ""))
    return d.Question(place, name, "", (*aside.needs, *stated), tuple(lines))


def _known_input(line: d.WorkOut, inputs: set[str]) -> None:
    if line.name not in inputs:
        help = suggest(line.name, sorted(inputs)) or f"declare it: input {line.name}: 1..10 = 1"
        raise RulebookError(f"unknown input `{line.name}`", line.place, help)


class _Linker(ComponentResolver):
    """An aside sees the question's inputs, and behind them those at the margin."""

    def __init__(self, model: d.Model, question: d.Question, checker: Checker) -> None:
        super().__init__(model, checker.diagnostics)
        self.question, self.checker = question, checker
        self.inputs = model.inputs | {parameter.name: parameter for parameter in question.parameters}
        self.keys: dict[s.Expr, tuple[d.PerRow, s.Expr]] = {}

    def work_outs(self) -> list[d.WorkOut]:
        own: dict[str, d.WorkOut] = {}
        for line in self.question.asides:
            if isinstance(line, d.WorkOut):
                _known_input(line, set(self.inputs))
                if own.setdefault(line.name, line) is not line:
                    raise RulebookError(f"`{line.name}` is worked out twice", line.place, "take one out")
        written, linked = self.model.work_outs | own, dict[str, d.WorkOut]()
        wanted = [*(parameter.name for parameter in self.question.parameters), *own]
        for name in wanted:  # grows as it goes
            if name in written and name not in linked:
                target = self.inputs[name]
                line = self._linked(written[name], kind_of_domain(target.domain))
                lookups = (self.keys[node] for node in s.walk(line.value) if node in self.keys)
                picks = tuple(
                    (rows, need.name)
                    for rows, key in lookups
                    for need in line.needs
                    if isinstance(key, s.Word) and key.name == need.name
                )
                linked[name] = replace(line, target=target, row=self.keys.get(line.value), picks=picks)
                wanted += [need.name for need in line.needs]
        reads = {
            name: [need.name for need in line.needs if need.name != name] for name, line in linked.items()
        }
        try:
            return [linked[name] for name in TopologicalSorter(reads).static_order() if name in linked]
        except CycleError as error:
            ring = error.args[1]
            message = f"`{ring[0]}` is worked out from itself ({' -> '.join(ring)})"
            raise RulebookError(message, linked[ring[0]].place, "take one of these lines out") from None

    def group(self, group: d.Group) -> d.Group:
        results, inputs = [show.name for show in self.question.shows], self.question.parameters
        for entry in group.entries:
            if entry.name not in results:
                message = f"this question shows no `{entry.name}`"
                raise RulebookError(message, entry.place, suggest(entry.name, results))
        for titled in (group, *group.entries):
            for name in PLACEHOLDER.findall(titled.label):
                if all(parameter.name != name for parameter in inputs):
                    help = suggest(name, [parameter.name for parameter in inputs])
                    raise RulebookError(f"unknown input `{name}` in this text", titled.place, help)
        return self._linked(group, TRUTH)

    def _linked(self, aside: AnyAside, wanted: Kind) -> AnyAside:
        per_row = self.model.per_row
        value = self.resolve(aside.value, ChainMap(dict.fromkeys((*self.inputs, *per_row), False)))
        read, nodes = s.variables_read(value), list(s.walk(value))
        if self.model.rolls(value) or any(isinstance(node, s.Call) and node.kind == "term" for node in nodes):
            help = "use the inputs, and rules that do not roll"
            raise RulebookError(
                "this is settled before any roll, so it must have one value", value.place, help
            )
        tested = {
            name
            for node in nodes
            if isinstance(node, s.Operation) and node.name == "given"
            for name in s.variables_read(node)
        }
        # An optional input that the line does not test is one that it cannot do without.
        needs = tuple(
            replace(parameter, optional=name in tested)
            for name, parameter in self.inputs.items()
            if name in read or GIVEN(name) in read
        )
        lists = tuple(column for name, column in per_row.items() if name in read)
        known = {listed.name: list_of(kind_of_domain(listed.cell.domain)) for listed in lists}
        for need in needs:
            known[need.name] = kind_of_input(need)
            known[GIVEN(need.name)] = TRUTH
        self.checker.expect(value, wanted, known)
        return replace(aside, value=value, needs=needs, lists=lists)

    def _operation(self, node: s.Operation, scope: Scope) -> s.Expr:
        match super()._operation(node, scope):
            case s.Operation(name="given", operands=(s.Word(name=name),)) if (
                name in self.inputs and not self.inputs[name].optional
            ):
                return s.Word(node.place, GIVEN(name))
            case resolved:
                return resolved

    def _lookup(self, node: s.Lookup, scope: Scope) -> s.Expr:
        """A sheet's rows are a list in the table's order, so a key becomes its position in the table."""
        lookup = self._parts(node, scope)
        per_row = self.model.per_row.get(lookup.holder.name) if isinstance(lookup.holder, s.Word) else None
        if per_row is None:
            return lookup
        place, keys = lookup.key.place, per_row.rows.options
        position = s.Word(place, "row number")
        is_key = s.Operation(place, "==", (s.Lookup(place, s.Literal(place, keys), position), lookup.key))
        numbers = s.Literal(place, tuple(range(1, len(keys) + 1)))
        found = s.Each(place, (s.Binder(place, position.name, numbers, is_key),), position)
        by_position = replace(lookup, key=s.Operation(place, "sum", (found,)))
        self.keys[by_position] = per_row, lookup.key
        return by_position
