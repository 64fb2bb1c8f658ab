"""Lowers a question to one routine for each of its results, with only the lines that the result needs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from odds.core import ir
from odds.core.analysis import NONE, rebuilt, walk, walk_calls
from odds.core.lowering import Absent, Program
from odds.core.slicing import sliced
from odds.language import declarations as d
from odds.language import syntax as s


@dataclass(frozen=True, eq=False)
class Result:
    """The routine gives None where the result is not shown."""

    show: s.Show
    routine: ir.Routine
    measure: str | None
    """`chance` or `mean`, if that is still to be taken of what the routine gives."""
    look: str | None
    """The kind of look, if that is all that is shown, or measured."""
    random: bool
    uses: tuple[d.Declaration, ...]
    """What it depends on, latest first."""

    @property
    def name(self) -> str:
        return self.show.name

    @cached_property
    def processes(self) -> set[d.Process]:
        """The processes that it queries."""
        if not any(isinstance(node, ir.Query) for node in walk_calls(*self.routine.body)):
            return set()
        return {used for used in self.uses if isinstance(used, d.Process)}


@dataclass(frozen=True, eq=False)
class Question:
    guard: ir.Routine
    """Whatever can refuse the inputs."""
    guard_uses: tuple[d.Declaration, ...]
    explodes: bool
    results: tuple[Result, ...]
    reliances: tuple[tuple[ir.Routine, tuple[d.Declaration, ...]], ...]
    """For each `relies on`: a routine that gives yes where it is reached, and what it names."""


def lowered(program: Program, question: d.Question) -> Question:
    def lower() -> Question:
        model, guard = program.model, _routine(program, question, None)
        relies = [line for line in s.walk(*question.body) if isinstance(line, s.Relies)]
        return Question(
            guard,
            _uses(model, guard),
            model.explodes(*question.body),
            tuple(_result(program, question, show) for show in question.shows),
            tuple((reaching(program, question, line), model.uses(line)) for line in relies),
        )

    return program.remembered(question, lower)


def _result(program: Program, question: d.Question, show: s.Show) -> Result:
    routine, (measure, value) = _routine(program, question, show), _measured(show.value)
    look = value.kind if isinstance(value, s.Query) else None
    random = show in program.model.random_shows
    return Result(show, routine, measure, look, random, _uses(program.model, routine))


def _measured(value: s.Expr) -> tuple[str | None, s.Expr]:
    """Splits off an outer chance or mean, which covers every earlier roll. The mean of a query stays with the query."""
    match value:
        case s.Measure(kind="mean", subject=s.Query(kind="wait" | "end")):
            return None, value
        case s.Measure():
            return value.kind, value.subject
    return None, value


def _uses(model: d.Model, routine: ir.Routine) -> tuple[d.Declaration, ...]:
    """The declarations behind those calls of the question that are left in a slice of it."""
    named: list[d.Declaration] = []
    waiting: list[ir.Node] = list(reversed(routine.body))
    for root in waiting:
        for node in walk(root):
            if isinstance(node, ir.Call):
                named += [node.routine.declared] if node.routine.declared else []
                waiting += [] if node.routine.declared else node.routine.body
            elif isinstance(node, ir.Start):
                named.append(node.process.declared)
            elif isinstance(node, ir.Const) and isinstance(node.value, d.Table):
                named.append(node.value)
            elif isinstance(node, ir.Apply) and node.operator == "reading":
                named.append(model.settings[str(cast(ir.Const, node.operands[0]).value)])
    return tuple(
        dict.fromkeys(used for declaration in named for used in (declaration, *model.uses(declaration)))
    )


def reaching(program: Program, question: d.Question, line: s.Show | s.Relies) -> ir.Routine:
    """A routine that gives yes where the line is reached."""
    return _routine(program, question, line, value=False)


def _routine(
    program: Program, question: d.Question, wanted: s.Show | s.Relies | None, value: bool = True
) -> ir.Routine:
    def narrowed(lines: s.Block) -> s.Block:
        kept: list[s.Line] = []
        for line in lines:
            if wanted and not value and not isinstance(line, s.If | s.Cases) and wanted in s.walk(line):
                return (*kept, s.Give(line.place, s.Literal(line.place, True)))
            if line is wanted and isinstance(wanted, s.Show):
                if wanted.unless and wanted.because:
                    kept.append(s.If(line.place, wanted.unless, (Absent(line.place, wanted.because),)))
                return (*kept, s.Give(line.place, _measured(wanted.value)[1]))
            if isinstance(line, s.If):
                line = replace(line, then=narrowed(line.then), otherwise=narrowed(line.otherwise))
            elif isinstance(line, s.Cases):
                arms = tuple(replace(arm, body=narrowed(arm.body)) for arm in line.arms)
                line = replace(line, arms=arms, otherwise=line.otherwise and narrowed(line.otherwise))
            if not isinstance(line, s.Show):
                kept.append(line)
        return tuple(kept)

    names = (parameter.name for parameter in question.parameters)
    routine = program.routine(names, narrowed(question.body), (wanted or question).place)
    return replace(routine, body=sliced(routine.body, NONE, refusals=wanted is None))


def averaged(result: Result) -> Result:
    """A total at the end of a process as only its mean, which is far less work than its listing."""

    def changed(node: ir.Node) -> ir.Node:
        if (
            isinstance(node, ir.Query)
            and node.place == result.show.value.place
            and isinstance(node.subject, ir.Var)
        ):
            totals = {state.name for process in result.processes for state in process.states if state.total}
            return replace(node, mean=node.subject.name in totals)
        return rebuilt(node, changed)

    if result.look != "end" or result.measure:
        return result
    body = cast(ir.Block, tuple(map(changed, result.routine.body)))
    return replace(result, routine=replace(result.routine, body=body))
