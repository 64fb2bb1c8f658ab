"""What is checked over a whole range of inputs: each question, each claim, and each rule that has ranges of its own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from odds.exact.engine import Engine
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.values import listed


@dataclass(eq=False)
class Subject:
    """A declaration as plain lines over inputs, which the solver and the engine both work from."""

    declared: d.Routine
    parameters: tuple[d.Input, ...]
    body: s.Block

    @cached_property
    def ranges(self) -> str:
        said = []
        for one in self.parameters:
            assert one.domain
            count = len(one.domain.options)
            said.append(f"{one.title} ({count} values)" if count > 3 else f"{one.title} {one.domain}")
        return listed(said)


def routines_of(model: d.Model) -> Iterator[d.Routine]:
    """Rules come before whatever calls them, so that a fault is put in the terms of its own rule."""
    ranged = [rule for rule in model.rules.values() if rule.ranged]
    yield from sorted(ranged, key=lambda rule: len(model.uses(rule)))
    started = {used for routine in (*ranged, *model.questions.values()) for used in model.uses(routine)}
    yield from (process for process in model.processes.values() if process.ranged and process not in started)
    yield from model.questions.values()
    yield from model.claims.values()


def subject_of(engine: Engine, routine: d.Routine) -> Subject:
    if isinstance(routine, d.Claim):
        return _claim(engine, routine)
    if isinstance(routine, d.Question):
        return Subject(routine, routine.parameters, _without_shows(routine.body))
    arguments = tuple(s.Word(one.place, one.name) for one in routine.parameters)
    call = s.Call(
        routine.place, routine.name, arguments, "process" if isinstance(routine, d.Process) else "rule"
    )
    return Subject(
        routine,
        routine.parameters,
        (s.Assign(routine.place, "the result", call),)
        if isinstance(routine, d.Process)
        else (s.Give(routine.place, call),),
    )


def _without_shows(lines: s.Block) -> s.Block:
    def plain(node: Any) -> s.Node:
        if isinstance(node, s.Show):
            line = s.Assign(node.place, f"result {node.name}", node.value)
            return s.If(node.place, node.unless, (), (line,)) if node.unless else line
        return s.rebuilt(node, plain) if any(isinstance(part, s.Show) for part in s.walk(node)) else node

    return tuple(map(plain, lines))  # type: ignore[arg-type]


def _claim(engine: Engine, claim: d.Claim) -> Subject:
    """What a claim is about becomes its inputs, and its premises become preconditions."""
    parameters: list[d.Input] = []
    premises: list[s.Expr] = []
    for index, binder in enumerate(claim.binders):
        declared = engine.model.inputs.get(binder.name)
        domain = _domain(engine, claim.binders[:index], binder)
        parameters.append(d.Input(binder.place, binder.name, declared.label if declared else "", domain))
        word = s.Word(binder.place, binder.name)
        if s.variables_read(binder.source):
            ends = (
                binder.source.operands
                if isinstance(binder.source, s.Operation) and binder.source.name == ".."
                else ()
            )
            premises.append(
                s.Operation(binder.place, "between" if ends else "in", (word, *(ends or [binder.source])))
            )
        premises += [binder.test] if binder.test else []
    *lines, last = claim.body
    conclusion: list[s.Line] = []
    while isinstance(last, s.Give) and isinstance(last.value, s.Conditional) and last.value.word == "implies":
        conclusion.append(_required(last.value.test))
        last = replace(last, value=last.value.then)
    return Subject(claim, tuple(parameters), (*map(_required, premises), *lines, *conclusion, last))


def _required(test: s.Expr) -> s.Line:
    return s.Require(test.place, test, s.Message(test.place, "a premise"))


def _domain(engine: Engine, earlier: tuple[s.Binder, ...], binder: s.Binder) -> d.Domain:
    """Every value that a name can take, whatever the names before it are."""
    needed, behind = s.variables_read(binder.source), []
    for one in reversed(earlier):
        if one.name in needed:
            behind.insert(
                0,
                replace(
                    one, test=one.test if one.test and s.variables_read(one.test) <= {one.name} else None
                ),
            )
            needed |= s.variables_read(one.source)
    source = binder.source
    if isinstance(source, s.Operation) and source.name == "..":
        ends = (
            engine.value(s.Each(source.place, tuple(behind), replace(source, name="list")))
            if behind
            else [[engine.value(end) for end in source.operands]]
        )
        low, high = (
            -(max((-low for low, _ in ends), default=0) // 1),
            max((high for _, high in ends), default=-1) // 1,
        )
        return d.Domain(
            source.place, "range", s.Literal(source.place, int(low)), s.Literal(source.place, int(high))
        )
    everything = s.Each(
        source.place, (*behind, replace(binder, test=None)), s.Word(binder.place, binder.name)
    )
    options = tuple(dict.fromkeys(engine.value(everything)))
    return d.Domain(
        source.place,
        "truth" if set(options) == {False, True} and type(options[0]) is bool else "options",
        options=options,
    )
