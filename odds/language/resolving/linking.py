"""Gathers parsed declarations into one model: no duplicates, every name resolved, no rule calling itself."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TypeVar

from odds.errors import RulebookError, nearest, suggest
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.builtins import COMMANDS, OPTIONS
from odds.language.diagnostics import Diagnostics, FollowOn
from odds.language.resolving.component_names import ComponentResolver
from odds.language.resolving.names import Scope, folded
from odds.language.resolving.namespaces import declare
from odds.language.types import kind_of, kind_of_domain
from odds.language.values import Value, in_words, is_rational, name_key
from odds.limits import Limits

_MOST_OPTIONAL = 100_000
_MOST_RESULTS = 200
_Declared = TypeVar("_Declared", bound=d.Declaration)
_Rule = TypeVar("_Rule", bound=d.Rule)


def link(model: d.Model, declarations: list[d.Declaration], limits: Limits, diagnostics: Diagnostics) -> None:
    declare(model, declarations, diagnostics)
    linker = _Linker(model, diagnostics)
    # What takes an input that has a mistake is linked as if the input had no range.
    for forget in (*linker.each(model.inputs, linker.input), *linker.each(model.per_row, linker.per_row)):
        forget()
    failed = [
        *linker.each(model.settings, linker.input),
        *linker.each(model.tables, linker.table),
        *linker.each(model.terms, linker.rule),
        *linker.each(model.rules, linker.rule),
        *linker.each(model.processes, linker.process),
        *linker.each(model.questions, linker.question),
        *linker.each(model.claims, linker.claim),
        *linker.each(model.statements, linker.claim),
        *linker.each(model.examples, linker.example),
    ]
    model.rules.update(linker.made)
    for forget in failed:
        forget()
    if failed:
        _cut_loose(model, diagnostics)
    depths: dict[d.Declaration, int] = {}
    for routine in (*model.rules.values(), *model.processes.values()):
        _call_depth(model, [routine], depths, limits, diagnostics)


def _cut_loose(model: d.Model, diagnostics: Diagnostics) -> None:
    """Each use of a declaration that could not be linked gives way to a stand-in."""

    def cut(node: s.Node) -> s.Node:
        if isinstance(node, s.Call) and node.name not in model.namespace(node.kind):
            return diagnostics.stand_in(node.place)
        return s.rebuilt(node, cut)

    for declaration in (*model.routines, *model.examples.values()):
        vars(declaration).update(vars(s.rebuilt(declaration, cut)))
        vars(declaration).pop("shows", None)


def _typable(named: d.Declaration | s.Show) -> None:
    """People type these names, with `-` or `_` as they please."""
    if named.name != (plain := name_key(named.name).strip("_")):
        help = f"write `{plain}`" if plain else "use a word"
        raise RulebookError("`_` may only stand alone between the words of this name", named.place, help)


def _distinct(declared: Iterable[d.Declaration | s.Show | s.Binder], what: str) -> None:
    names: set[str] = set()
    for named in declared:
        if named.name in names:
            raise RulebookError(
                f"there is already {what} named `{named.name}`", named.place, "rename one of them"
            )
        names.add(named.name)


def _call_depth(
    model: d.Model,
    path: list[d.Declaration],
    depths: dict[d.Declaration, int],
    limits: Limits,
    diagnostics: Diagnostics,
) -> int:
    here = path[-1]
    if here not in depths:
        depth = 1
        for called, place in model.named_by(here):
            if called in path:
                ring = " -> ".join(declaration.name for declaration in (*path[path.index(called) :], called))
                help = "to do something over again, use `repeat:` with `until`"
                message = f"endless recursion: `{called.name}` calls itself ({ring})"
                diagnostics.note(RulebookError(message, place, help), of_names=False)
                if not isinstance(here, d.Rule):
                    raise FollowOn
                here.body, here.result = (s.Give(place, diagnostics.stand_in(place)),), None
                break
            if isinstance(called, d.Routine):
                if 2 * (len(path) + depths.get(called, 0)) > limits.nesting:
                    # The chain is not followed to its end, so the advice allows for the longest there could be.
                    longest = len(model.rules) + len(model.processes) + len(path)
                    limits.enforce("nesting", 2 * longest, "these calls have", place)
                depth = max(depth, 1 + _call_depth(model, [*path, called], depths, limits, diagnostics))
        depths[here] = depth
    return depths[here]


def _check_further_rolls(table: d.Table) -> None:
    seen: set[int] = set()
    for line in table.further:
        if not table.die:
            help = "put dice, such as d20, in its first heading"
            raise RulebookError(f"`{table.name}` is not a roll table", line.place, help)
        for key in line.keys:
            if key in seen:
                raise RulebookError(f"a line above already covers {key}", line.place, "take one out")
            if not any(row.covers(key) for row in table.rows_near(key)):
                raise RulebookError(f"`{table.name}` has no row for {key}", line.place, "check the number")
        seen.update(line.keys)


class _Linker(ComponentResolver):
    def each(
        self, namespace: dict[str, _Declared], link: Callable[[_Declared], _Declared]
    ) -> list[Callable[[], object]]:
        """Links the declarations, and gives for each that fails the way to take it out."""
        failed: list[Callable[[], object]] = []
        for name, declared in list(namespace.items()):
            self.diagnostics.next_declaration()
            self.shown = set()
            with self.diagnostics.noting():
                namespace[name] = link(declared)
                continue
            self.diagnostics.excuse([name] if isinstance(declared, d.Input | d.PerRow) else [])
            failed.append(partial(namespace.pop, name))
        return failed

    def input(self, node: d.Input) -> d.Input:
        _typable(node)
        domain = node.domain and self._fixed(node.domain)
        default = node.default
        if node.written is not None:
            written = folded(self.outcome(node.written, ChainMap()))
            if not isinstance(written, s.Literal) or isinstance(written.value, tuple):
                raise RulebookError(
                    "a default is a plain number, a named outcome, yes or no",
                    written.place,
                    "for a value that is worked out, write a rule",
                )
            default = written.value
            if domain and not allows(domain, default):
                raise RulebookError(
                    f"the default is not in {domain}", written.place, _allowed(domain, default)
                )
        if domain is None:
            kind = "truth" if isinstance(default, bool) else "text" if isinstance(default, str) else "number"
            domain = d.Domain(node.place, kind, options=(False, True) if kind == "truth" else ())
        if node.kind == "input" and not (domain.values or domain.kind == "chance"):
            help = "write a range of whole numbers such as 1..20, outcomes such as `a | b`, yes/no, or chance"
            raise RulebookError("an input needs a range with both ends", domain.place, help)
        if node.better and not all(isinstance(option, int) for option in domain.options):
            raise RulebookError("named options cannot be higher or lower", node.place, "take out `is better`")
        if node.optional and default is not None:
            raise RulebookError("an optional input has no default", node.place, "take out one or the other")
        if node.optional and len(domain.values or ()) > _MOST_OPTIONAL:
            raise RulebookError(
                f"an optional input may have {_MOST_OPTIONAL:,} values at most", domain.place, "narrow it"
            )
        if default is None and not node.optional:
            default = domain.values[0] if domain.values else Fraction(1, 2)
        return replace(node, domain=domain, written=None, default=default)

    def per_row(self, node: d.PerRow) -> d.PerRow:
        return replace(node, cell=self.input(node.cell), rows=self._fixed(node.rows))

    def _fixed(self, written: d.Domain) -> d.Domain:
        domain: d.Domain = self.resolve(written, ChainMap())
        for end, value in zip((domain.low, domain.high), domain.bounds, strict=True):
            if end is not None and (not is_rational(value) or not -(10**15) <= value <= 10**15):
                raise RulebookError(
                    "this end of the range must be a plain number, of 15 digits at most",
                    end.place,
                    "to tie it to another value, use a wide range and `require`",
                )
        low, high = domain.bounds
        if low is not None and high is not None and low > high:
            raise RulebookError("this range is empty", domain.place, f"did you mean {high}..{low}?")
        return domain

    def table(self, node: d.Table) -> d.Table:
        columns = tuple(replace(c, domain=c.domain and self._fixed(c.domain)) for c in node.columns)
        for index, column in enumerate(columns):
            if column.as_names and kind_of_domain(column.domain).name == "name":
                node.read_as_names(index)
            if column.domain:
                self._hold_cells(node, index, column.domain)
            if column.better:
                self._check_ranked(node, index, column)
        _check_further_rolls(node)
        return replace(node, columns=columns, relies=self.block(node.relies, ChainMap()))

    def _check_ranked(self, table: d.Table, index: int, column: d.Column) -> None:
        outcomes = self.model.outcomes.get(column.domain.source) if column.domain else None
        named = next((row for row in table.rows if isinstance(row.cells[index], str)), None)
        if named and not (outcomes and outcomes.ordered):
            help = "rank numbers, dice, yes and no, or a range declared in order, as `outcomes grades = poor < fine`"
            raise RulebookError(f"`{named.written[index]}` cannot be higher or lower", column.place, help)

    def _hold_cells(self, table: d.Table, index: int, domain: d.Domain) -> None:
        """A cell out of range, or missing from another table, is left for the verifier to report."""
        wanted, options = kind_of_domain(domain), {*domain.options}
        closed = domain.kind == "options" and domain.source not in self.model.tables
        for row in table.rows:
            for cell in row.items(index):
                fits = kind_of(cell).name == wanted.name and (cell in options or not closed)
                if not fits and cell not in ("none", None):
                    written = cell if isinstance(cell, str) else row.written[index]
                    raise RulebookError(
                        f"`{row.written[index]}` is not {f'one of {domain}' if closed else wanted}",
                        row.place,
                        suggest(written, map(in_words, options)) or f"see the column at {domain.place}",
                    )

    def _parameters(self, node: d.Routine) -> tuple[tuple[d.Input, ...], Scope]:
        _distinct(node.parameters, "a parameter")
        parameters = []
        for parameter in node.parameters:
            declared = self.model.inputs.get(parameter.name)
            if parameter.domain:
                parameters.append(
                    replace(
                        parameter,
                        domain=self._fixed(parameter.domain),
                        label=declared.label if declared else "",
                    )
                )
            else:
                parameters.append(
                    replace(declared, place=parameter.place, inherited=True, optional=False)
                    if declared
                    else parameter
                )
        return tuple(parameters), ChainMap(dict.fromkeys((parameter.name for parameter in parameters), False))

    def rule(self, node: _Rule) -> _Rule:
        parameters, scope = self._parameters(node)
        result = node.result and self.resolve(node.result, scope)
        if isinstance(node, d.Term) and not (
            result and (result.values or result.kind in ("range", "number"))
        ):
            raise RulebookError(
                "a term is a number, yes/no, or one of some named outcomes",
                node.place,
                "write `-> number`, `-> 1..10` or `-> one | other`",
            )
        return replace(node, parameters=parameters, result=result, body=self.body(node.body, scope))

    def question(self, node: d.Question) -> d.Question:
        if node.name in COMMANDS:
            raise RulebookError(f"`{node.name}` is a built-in command", node.place, f"try `{node.name}_odds`")
        _distinct(node.parameters, "an input")
        self.shown = {show.name for show in node.shows}
        inputs = []
        for parameter in node.parameters:
            if parameter.name in OPTIONS:
                raise RulebookError(
                    f"`--{parameter.name}` is an option of every question",
                    parameter.place,
                    "rename the input",
                )
            if not parameter.domain and parameter.name not in self.model.inputs:
                help = (
                    suggest(parameter.name, self.model.inputs)
                    or f"declare it: input {parameter.name}: 1..10 = 1"
                )
                self.diagnostics.note(
                    RulebookError(f"unknown input `{parameter.name}`", parameter.place, help)
                )
                # The lines below may spell it either way.
                self.diagnostics.excuse(
                    [parameter.name, nearest(parameter.name, self.model.inputs) or parameter.name]
                )
            inputs.append(
                self.input(parameter)
                if parameter.domain
                else self.model.inputs.get(parameter.name, parameter)
            )
        scope: Scope = ChainMap(dict.fromkeys((parameter.name for parameter in inputs), False))
        question = replace(node, parameters=tuple(inputs), body=self.body(node.body, scope))
        if not question.shows:
            raise RulebookError(
                "this question shows nothing", node.place, 'add a line: show result = ... "Label"'
            )
        if len(question.shows) > _MOST_RESULTS:
            message = f"a question may show {_MOST_RESULTS} results at most"
            raise RulebookError(message, node.place, "split it into several")
        _distinct(question.shows, "a result")
        _typable(question)
        for show in question.shows:
            _typable(show)
        return question

    def process(self, node: d.Process) -> d.Process:
        parameters, scope = self._parameters(node)
        _distinct(node.states, "a state")
        _distinct(node.claims, "a claim")
        body = self.block(node.body, scope)
        rate = node.rate and self.resolve(node.rate, scope)
        fixed = ChainMap(dict(scope))
        states = tuple(
            self._state(state, node.states[:at], fixed, scope) for at, state in enumerate(node.states)
        )
        conditions = tuple(replace(given, test=self.resolve(given.test, scope)) for given in node.conditions)
        endings = tuple(self.resolve(ending, scope) for ending in node.endings)
        earlier = {f"previous {state.name}": False for state in states if not state.total}
        claims = tuple(self.claim(claim, scope.new_child(dict(earlier))) for claim in node.claims)
        step = self.block(node.step, scope.new_child())
        return replace(
            node,
            parameters=parameters,
            body=body,
            states=states,
            rate=rate,
            conditions=conditions,
            endings=endings,
            claims=claims,
            step=step,
        )

    def _state(self, node: d.State, earlier: tuple[d.State, ...], fixed: Scope, scope: Scope) -> d.State:
        """Its range speaks of what is fixed; its start may speak of earlier states too."""
        if node.name == "ended":
            raise RulebookError("every process already has `ended`", node.place, "rename this state")
        domain, start = node.domain and self.resolve(node.domain, fixed), node.start
        if isinstance(start, s.Deal) and all(state.name != start.deck for state in earlier):
            help = f"declare `state {start.deck} = ...` above this"
            self.diagnostics.note(
                RulebookError("a state is drawn from an earlier state", start.deck_place, help)
            )
            start = self.diagnostics.stand_in(start.place)
        elif not isinstance(start := self.resolve(start, scope), s.Expr | s.Deal):
            start = self.diagnostics.stand_in(node.start.place)  # what stands in for a line gives no value
        scope[node.name] = False
        return replace(node, domain=domain, start=start)

    def claim(self, node: d.Claim, scope: Scope | None = None) -> d.Claim:
        if node.version and node.version not in self.model.versions:
            if self.diagnostics.is_excused(node.version):
                raise FollowOn
            help = suggest(node.version, self.model.versions) or f'declare it: version {node.version} "..."'
            raise RulebookError(f"unknown version `{node.version}`", node.place, help)
        if scope is not None and (node.binders or len(node.body) > 1):
            raise RulebookError(
                "a claim in a process is one yes-or-no line", node.place, "use all(... for x in ...)"
            )
        scope = ChainMap() if scope is None else scope
        _distinct(node.binders, "a name")
        binders = tuple(self.resolve(binder, scope) for binder in node.binders)
        return replace(node, binders=binders, body=self.body(node.body, scope))

    def example(self, node: d.Example) -> d.Example:
        lines = []
        for line in node.lines:
            outcomes = [self.outcome(value, ChainMap()) for value in (line.expected, *line.step_values)]
            rolls = line.rolls and tuple(self.resolve(roll, ChainMap()) for roll in line.rolls)
            subject = self.resolve(line.subject, ChainMap())
            lines.append(
                d.Worked(line.place, subject, outcomes[0], rolls, line.step_names, tuple(outcomes[1:]))
            )
        return replace(node, lines=tuple(lines))


def _allowed(domain: d.Domain, value: Value) -> str:
    if type(value) is Fraction and domain.kind == "range" and domain.values:
        return "a range with whole ends holds only whole numbers; for a fraction, write `chance` or `number`"
    return suggest(in_words(value), map(in_words, domain.options)) or "change the default, or widen the range"


def allows(domain: d.Domain, value: Value) -> bool:
    """Whether an input or setting with this domain may take the value."""
    if domain.options:
        return value in domain.options and type(value) is type(domain.options[domain.options.index(value)])
    if domain.kind == "text":
        return isinstance(value, str)
    if isinstance(value, bool) or not isinstance(value, int if domain.values else int | Fraction):
        return False
    low, high = (0, 1) if domain.kind == "chance" else domain.bounds
    return (low is None or low <= value) and (high is None or value <= high)
