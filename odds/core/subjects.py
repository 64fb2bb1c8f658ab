"""Lowers what is verified over whole ranges of inputs: questions, claims, statements, and rules that have ranges."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, floor
from typing import NamedTuple, cast

from odds.core import ir
from odds.core.analysis import NONE, walk_calls
from odds.core.hopeful import hopeful
from odds.core.lowering import Program
from odds.core.questions import Result, lowered
from odds.core.slicing import sliced
from odds.errors import Place
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language import waits
from odds.language.checking.derived_inputs import GIVEN
from odds.language.values import Rational, Value, listed

Evaluate = Callable[[ir.Routine], Value]
"""Works out a routine that takes nothing and does not roll."""


class Side(NamedTuple):
    """One side of a claim's comparison. `measure` says if it is a chance or a mean."""

    place: Place
    routine: ir.Routine
    measure: str | None


@dataclass(eq=False)
class Subject:
    """A declaration as a routine of its inputs, which the solver and the engine both work from.

    It is lowered again whenever the model's programs have been forgotten, as when a number in it is changed.
    """

    model: d.Model
    declared: d.Routine
    parameters: tuple[d.Input, ...]
    _lines: s.Block
    hopeful: bool = False
    """Whether a hopeless case may succeed."""

    @property
    def program(self) -> Program:
        program = Program.of(self.model, promises=True)
        return hopeful(program) if self.hopeful else program

    def _lowered(self, lines: s.Block) -> ir.Routine:
        return self.program.routine(
            (parameter.name for parameter in self.parameters), lines, self.declared.place
        )

    @property
    def routine(self) -> ir.Routine:
        """A claim gives whether it holds. A question works out every result, and gives none."""
        return self.program.remembered(self, lambda: self._lowered(self._lines))

    @property
    def requirements(self) -> ir.Routine:
        """Only what can forbid some inputs."""

        def lower() -> ir.Routine:
            *lines, last = self._lines
            end = s.Assign(last.place, "#result", last.value) if isinstance(last, s.Give) else last
            routine = self._lowered((*lines, end))
            return replace(routine, body=sliced(routine.body, NONE, refusals=True))

        return self.program.remembered((self, "requirements"), lower)

    @cached_property
    def nodes(self) -> list[ir.Node]:
        """The nodes of its routine, and of all that this calls."""
        return nodes_behind(self.program, *self.routine.body)

    @cached_property
    def explodes(self) -> bool:
        return self.model.explodes(*self._lines)

    @property
    def guard(self) -> ir.Routine | None:
        """Of a question, whatever can refuse the inputs."""
        return lowered(self.program, self.declared).guard if isinstance(self.declared, d.Question) else None

    @property
    def slices(self) -> list[ir.Routine]:
        """Of a question, the routine of each result."""
        if not isinstance(self.declared, d.Question):
            return []
        return [result.routine for result in lowered(self.program, self.declared).results]

    @cached_property
    def shown_queries(self) -> set[Place | None]:
        """The places of the queries that are only shown, so that no later line needs their value."""
        return set(
            map(waits.look_shown, self.declared.shows if isinstance(self.declared, d.Question) else ())
        )

    @cached_property
    def goals(self) -> list[waits.Wait]:
        def behind(question: d.Question, show: s.Show) -> set[Place]:
            nodes = walk_calls(*result_of(self.model, question, show).routine.body)
            return {node.place for node in nodes if isinstance(node, ir.Query)}

        return list(waits.goals_of(self.model, self.declared, behind))

    def sides(self) -> Iterator[Side]:
        """The sides of the comparison in a claim's last line, other than plain names and numbers."""
        *before, last = self._lines
        for side in (
            last.value.operands if isinstance(last, s.Give) and isinstance(last.value, s.Operation) else ()
        ):
            if not isinstance(side, s.Literal | s.Word):
                routine = self._lowered((*before, s.Give(side.place, side)))
                yield Side(side.place, routine, side.kind if isinstance(side, s.Measure) else None)

    @cached_property
    def ranges(self) -> str:
        said = []
        for parameter in self.parameters:
            assert parameter.domain
            count = len(parameter.domain.options)
            said.append(
                f"{parameter.title} ({count} values)"
                if count > 3
                else f"{parameter.title} {parameter.domain}"
            )
        return listed(said)

    @property
    def everywhere(self) -> str | None:
        return f"for all of {self.ranges}" if self.ranges else None


def result_of(model: d.Model, question: d.Question, show: s.Show) -> Result:
    return next(result for result in lowered(Program.of(model), question).results if result.show is show)


def nodes_behind(program: Program, *roots: ir.Node) -> list[ir.Node]:
    """As `walk_calls`, and through what is worked out only by and by: ranges, claims, rates and the dice in cells."""
    nodes, seen, waiting = dict[ir.Node, None](), set[object](), list(roots)
    while waiting:
        found, waiting = list(walk_calls(*waiting)), []
        nodes |= dict.fromkeys(found)
        for node in found:
            if isinstance(node, ir.Start) and node.process not in seen:
                seen.add(node.process)
                waiting += [*stepping(node.process), *filter(None, [node.process.rate])]
            elif (
                isinstance(node, ir.Const) and isinstance(table := node.value, d.Table) and table not in seen
            ):
                seen.add(table)
                dice = (cell for row in table.rows for cell in row.cells if isinstance(cell, s.Expr))
                waiting += [op for cell in dice for op in program.expression(cell).body]
    return list(nodes)


def stepping(process: ir.Process) -> list[ir.Node]:
    """All that is worked out once a process has been set up."""
    held, claims = (state.held for state in process.states if state.held), process.claims
    tests = (ending.test for ending in process.endings)
    return [*process.start, *process.step, *tests, *held, *(op for claim in claims for op in claim.body)]


def routines_of(model: d.Model) -> Iterator[d.Routine]:
    """Rules come before whatever calls them, so that a fault is put in the terms of its own rule."""
    ranged = [rule for rule in model.rules.values() if rule.ranged]
    yield from sorted(ranged, key=lambda rule: len(model.uses(rule)))
    started = {used for routine in (*ranged, *model.questions.values()) for used in model.uses(routine)}
    yield from (process for process in model.processes.values() if process.ranged and process not in started)
    yield from model.questions.values()
    yield from model.claims.values()


def asides_of(model: d.Model) -> Iterable[d.Aside]:
    """The `work out` lines and the tests of headings. One that serves several questions alike comes once."""
    asides = (aside for question in model.questions.values() for aside in question.asides)
    return {(aside.place, *(str(need.domain) for need in aside.needs)): aside for aside in asides}.values()


def roots_of(model: d.Model) -> list[d.Declaration]:
    """Everything that is worked out for its own sake. Any other rule matters only where one of these uses it."""
    return [*routines_of(model), *asides_of(model), *model.statements.values(), *model.examples.values()]


def _aside(model: d.Model, aside: d.Aside) -> Subject:
    """An aside as a `Subject`. It takes the inputs that it reads, whether each was given, and its lists' rows."""
    place, read = aside.place, s.variables_read(aside.value)
    parameters, lines = list[d.Input](), list[s.Line]()
    for need in aside.needs:
        stated, default = s.Word(place, GIVEN(need.name)), s.Literal(place, need.default)
        if isinstance(aside, d.WorkOut) and need.name == aside.name:  # it adjusts its own default
            lines += [
                s.Assign(place, need.name, default),
                s.Assign(place, stated.name, s.Literal(place, False)),
            ]
            continue
        parameters.append(need)
        if stated.name in read:
            truth = d.Domain(place, "truth", options=(False, True))
            parameters.append(d.Input(place, stated.name, f"{need.title} given", truth, default=False))
            at_default = s.Operation(place, "==", (s.Word(place, need.name), default))
            lines.append(s.If(place, stated, (), (_required(at_default),)))
    for rows in aside.lists:
        cells = [
            replace(rows.cell, name=f"{rows.name}.{key}", label=model.say(key)) for key in rows.rows.options
        ]
        parameters += cells
        lines.append(s.Assign(place, rows.name, s.list_of_words(place, (cell.name for cell in cells))))
    body = (*lines, s.Give(place, aside.value))
    return Subject(model, d.Rule(place, aside.name, "", tuple(parameters), body), tuple(parameters), body)


def subject_of(model: d.Model, routine: d.Routine | d.Aside, evaluate: Evaluate) -> Subject:
    """A declaration as a `Subject`. For a statement, its routine only says which cases the statement is about."""
    if isinstance(routine, d.Aside):
        return _aside(model, routine)
    if isinstance(routine, d.Claim):
        return _claim(model, routine, lambda node: evaluate(Program.of(model).expression(node)))
    return Program.of(model, promises=True).remembered((Subject, routine), lambda: _plain(model, routine))


def _plain(model: d.Model, routine: d.Routine) -> Subject:
    if isinstance(routine, d.Question):
        return Subject(
            model, routine, routine.parameters, cast(s.Block, tuple(map(_each_apart, routine.body)))
        )
    call = _call(routine)
    line = s.Give(routine.place, call) if call.kind == "rule" else s.Assign(routine.place, "#result", call)
    return Subject(
        model, routine, tuple(_like(model.inputs.get(p.name), p) for p in routine.parameters), (line,)
    )


def as_question(model: d.Model, rule: d.Rule) -> tuple[d.Model, d.Question]:
    """A question that shows just what a rule gives, and a model that can ask it."""
    show = s.Show(rule.place, rule.name, _call(rule), rule.label)
    asking = replace(model, random_shows={show} if model.rolls(rule) else set())
    return asking, d.Question(rule.place, rule.name, rule.label, rule.parameters, (show,))


def _call(routine: d.Routine) -> s.Call:
    arguments = tuple(s.Word(parameter.place, parameter.name) for parameter in routine.parameters)
    return s.Call(
        routine.place, routine.name, arguments, "process" if isinstance(routine, d.Process) else "rule"
    )


def _like(declared: d.Input | None, parameter: d.Input) -> d.Input:
    """A parameter with the label of the input of its name, and with its default if that is in range."""
    if declared is None or parameter.inherited:
        return parameter
    values = parameter.values or ()
    fits = bool(values) and type(declared.default) is type(values[0]) and declared.default in values
    return replace(parameter, label=declared.label, default=declared.default if fits else None)


def _each_apart(node: s.Node) -> s.Node:
    """Rewrites each `show`, so that its `given` bears on no other result, and drops its outer chance or mean."""
    if not isinstance(node, s.Show):
        return s.rebuilt(node, _each_apart) if isinstance(node, s.If | s.Cases | s.Arm) else node
    value = node.value
    if isinstance(value, s.Measure) and not isinstance(value.subject, s.Query):
        value = value.subject
    if not isinstance(value, s.Given):
        return replace(node, value=value)
    shown = s.If(node.place, value.test, (s.Assign(node.place, "#result", value.subject),))
    return s.If(node.place, node.unless, (), (shown,)) if node.unless else shown


def _claim(model: d.Model, claim: d.Claim, value: Callable[[s.Expr], Value]) -> Subject:
    """What a claim is about becomes its inputs, and its premises become preconditions."""
    parameters: list[d.Input] = []
    premises: list[s.Expr] = []
    for index, binder in enumerate(claim.binders):
        domain = _domain(value, claim.binders[:index], binder)
        parameters.append(
            _like(model.inputs.get(binder.name), d.Input(binder.place, binder.name, "", domain))
        )
        word = s.Word(binder.place, binder.name)
        if s.variables_read(binder.source):
            if isinstance(binder.source, s.Operation) and binder.source.name == "..":
                premises.append(s.Operation(binder.place, "between", (word, *binder.source.operands)))
            else:
                premises.append(s.Operation(binder.place, "in", (word, binder.source)))
        premises += [binder.test] if binder.test else []
    *lines, last = (_holds(claim.place),) if claim.kind == "statement" else claim.body
    conclusion: list[s.Line] = []
    while isinstance(last, s.Give) and isinstance(last.value, s.Conditional) and last.value.word == "implies":
        conclusion.append(_required(last.value.test))
        last = replace(last, value=last.value.then)
    return Subject(model, claim, tuple(parameters), (*map(_required, premises), *lines, *conclusion, last))


def _required(test: s.Expr) -> s.Line:
    return s.Require(test.place, test, s.Message(test.place, "a premise"))


def _holds(place: Place) -> s.Line:
    return s.Give(place, s.Literal(place, True))


def _domain(value: Callable[[s.Expr], Value], earlier: tuple[s.Binder, ...], binder: s.Binder) -> d.Domain:
    """Every value that a name can take, whatever the names before it are."""
    behind, source = _needed_for(binder, earlier), binder.source
    if isinstance(source, s.Operation) and source.name == "..":
        both_ends = replace(source, name="list")
        found = value(s.Each(source.place, behind, both_ends)) if behind else (value(both_ends),)
        ends = cast(tuple[tuple[Rational, Rational], ...], found)
        low = ceil(min((low for low, _ in ends), default=0))
        high = floor(max((high for _, high in ends), default=-1))
        return d.Domain(source.place, "range", s.Literal(source.place, low), s.Literal(source.place, high))
    everything = s.Each(
        source.place, (*behind, replace(binder, test=None)), s.Word(binder.place, binder.name)
    )
    options = tuple(dict.fromkeys(cast(tuple[Value, ...], value(everything))))
    is_truth = len(options) == 2 and type(options[0]) is bool
    return d.Domain(source.place, "truth" if is_truth else "options", options=options)


def _needed_for(binder: s.Binder, earlier: tuple[s.Binder, ...]) -> tuple[s.Binder, ...]:
    """The earlier names that a list is worked out from, each with its `where` if that speaks of it alone."""
    needed, behind = s.variables_read(binder.source), list[s.Binder]()
    for previous in reversed(earlier):
        if previous.name in needed:
            alone = previous.test and s.variables_read(previous.test) <= {previous.name}
            behind.insert(0, previous if alone else replace(previous, test=None))
            needed |= s.variables_read(previous.source)
    return tuple(behind)


def statement_cases(program: Program, statement: d.Claim) -> ir.Routine:
    """Gives a list of the values of its names, for each case that it may be about."""
    place, binders = statement.place, tuple(replace(binder, test=None) for binder in statement.binders)
    names = s.list_of_words(place, (binder.name for binder in binders))
    return program.expression(s.Each(place, binders, names) if binders else s.Literal(place, ((),)))


def statement_routine(program: Program, statement: d.Claim) -> ir.Routine:
    """Whether a statement holds in one case. It says nothing where a `where` fails."""
    lines, names = statement.body, [binder.name for binder in statement.binders]
    for binder in reversed(statement.binders):
        if binder.test:
            lines = (s.If(binder.place, binder.test, lines, (_holds(binder.place),)),)
    return program.remembered(statement, lambda: program.routine(names, lines, statement.place))
