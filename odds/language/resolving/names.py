"""Works out what each name in a rulebook stands for."""

from __future__ import annotations

from collections import ChainMap
from dataclasses import replace
from fractions import Fraction
from typing import cast

from odds.errors import TYPED, Place, RulebookError, suggest
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.builtins import FUNCTIONS, ORDER_FREE
from odds.language.diagnostics import Diagnostics, FollowOn, is_stand_in
from odds.language.hints import meant_dice, meant_name
from odds.language.values import Value, name_key, whole

Scope = ChainMap[str, bool | None]
"""The variables in sight; True for one that holds a process under way, and None where a mistake hides that."""
_MOST_KEYS = 10_000
_HOMES: dict[type, tuple[str, str]] = {
    d.Input: (
        "an input is declared at the left margin, or directly in a question",
        "move it there, and name it in the parameters",
    ),
    d.PerRow: ("an input `for each` row is declared at the left margin", "move it there"),
    d.WorkOut: ("`work out` stands at the left margin, or directly in a question", "move it there"),
    d.Group: (
        "`under heading` stands directly in a question",
        'give it a test of its own: under heading "..." if test: ...',
    ),
}


class Resolver:
    """Rewrites expressions and statements. `resolve` dispatches on the node's class name."""

    def __init__(self, model: d.Model, diagnostics: Diagnostics) -> None:
        self.model, self.diagnostics = model, diagnostics
        self._in_expression = self._met_unknown = False
        self.shown: set[str] = set()
        """The results of the question at hand."""
        self._listable: set[str] = set()

    _in_look = False

    def resolve(self, node: s.AnyNode, scope: Scope) -> s.AnyNode:
        """After a mistake, a whole expression or line gives way to a stand-in, so that the rest is still checked."""
        method = getattr(self, f"_{type(node).__name__.lower()}", self._parts)
        if self._in_expression or not isinstance(node, s.Expr | s.Line):
            return cast(s.AnyNode, method(node, scope))
        self._in_expression, self._met_unknown = isinstance(node, s.Expr), False
        try:
            resolved: s.AnyNode = method(node, scope)
            if not self._met_unknown:
                return resolved
        except FollowOn:
            pass
        except RulebookError as error:
            if not self._met_unknown:
                self.diagnostics.note(error)
        finally:
            self._in_expression = self._met_unknown = False
        return cast(s.AnyNode, self._stand_in(node, scope))

    def _unknown(self, message: str, place: Place, help: str) -> s.Expr:
        """Notes an unknown name. The rest of the expression is then searched only for other unknown names."""
        self.diagnostics.note(RulebookError(message, place, help))
        self._met_unknown = True
        return self.diagnostics.stand_in(place)

    def _stand_in(self, node: s.Expr | s.Line, scope: Scope) -> s.Node:
        unknown = self.diagnostics.stand_in(node.place)
        if isinstance(node, s.Expr):
            return unknown
        declared = {*self.model.settings, *self.model.rules, *self.model.tables}
        names = sorted(name for name in s.variables_set(node) if name not in scope and name not in declared)
        scope.update(dict.fromkeys(names))
        lines = tuple(s.Assign(node.place, name, unknown) for name in names)
        return s.If(node.place, unknown, lines, lines)

    def block(self, lines: s.Block, scope: Scope) -> s.Block:
        return tuple(self.resolve(line, scope) for line in lines)

    def _parts(self, node: s.AnyNode, scope: Scope) -> s.AnyNode:
        return s.rebuilt(node, lambda child: self.resolve(child, scope))

    def outcome(self, node: s.Expr, scope: Scope) -> s.Expr:
        """Where a named outcome is expected, a bare word is one, even if a variable shares its name."""
        if isinstance(node, s.Word) and name_key(node.name) in self.model.spellings:
            return s.Literal(node.place, name_key(node.name))
        return self.resolve(node, scope)

    def _misplaced(self, node: d.Declaration, scope: Scope) -> None:
        message, help = _HOMES[type(node)]
        raise RulebookError(message, node.place, help)

    _input = _perrow = _workout = _group = _misplaced

    def _domain(self, node: d.Domain, scope: Scope) -> d.Domain:
        model, name = self.model, node.source
        if node.kind == "range":
            return s.rebuilt(node, lambda end: folded(self.resolve(cast(s.Expr, end), scope)))
        if node.kind != "named":
            return node
        if name in model.tables or name in model.outcomes:
            options = self._keys(name, node.place) if name in model.tables else model.outcomes[name].options
            return replace(node, kind="options", options=options)
        if name in ("chance", "number", "text"):
            return replace(node, kind=name)
        help = meant_name(name) or suggest(name, [*model.tables, *model.outcomes, "chance", "number", "text"])
        message = f"there is no table or set of outcomes named `{name}`"
        self.diagnostics.note_undeclared(RulebookError(message, node.place, help))
        raise FollowOn

    def _keys(self, name: str, place: Place) -> tuple[Value, ...]:
        table = self.model.tables[name]
        if name not in self._listable:
            stretches = (stretch for row in table.rows for stretch in row.stretches)
            if sum(b - a for a, b in stretches if a is not None and b is not None) >= _MOST_KEYS:
                message = (
                    f"the ranges in `{name}` cover more than {_MOST_KEYS:,} numbers, too many to go through"
                )
                raise RulebookError(message, place, "write a range instead, such as 1..20000")
            self._listable.add(name)
        return table.keys

    def _word(self, node: s.Word, scope: Scope) -> s.Expr:
        model, name = self.model, node.name
        if name in scope:
            return node
        if name in model.settings or name in model.tables:
            return s.Call(node.place, name, (), "setting" if name in model.settings else "table")
        if name in model.outcomes:
            return s.Literal(node.place, model.outcomes[name].options)
        is_outcome = name_key(name) in model.spellings
        routine = model.rules.get(name) or model.terms.get(name) or model.processes.get(name)
        if routine and not (routine.parameters and is_outcome):
            return self._call(s.Call(node.place, name, ()), scope)
        if is_outcome:
            return s.Literal(node.place, name_key(name))
        if name in model.inputs:
            raise RulebookError(
                f"the input `{name}` is not known here", node.place, "add it to the parameters"
            )
        if name in model.per_row:
            advice = f"declare a plain input, and add `work out that_input = {name}[...]`"
            raise RulebookError(
                f"`{name}` is on a sheet, where only `work out` can read it", node.place, advice
            )
        if name in model.missing:
            raise RulebookError(
                f"`{name}` is declared missing, so it has no value", node.place, f"write `relies on {name}`"
            )
        if node.place.file == TYPED and not scope:
            advice = meant_name(name) or "put its number in its place, or a label in square brackets"
            return self._unknown(f"`{node.place.text}` is neither dice nor a number", node.place, advice)
        known = [*scope, *model.settings, *model.tables, *model.rules, *model.spellings]
        help = meant_name(name) or suggest(name, filter(str.isidentifier, known))
        if name in self.shown:
            help = f"`show` does not name a value: write `{name} = ...`, and then `show {name}`"
        help = help or f'give it a value first; if it is an outcome, write "{name}" in quotes'
        return self._unknown(f"unknown name `{name}`", node.place, help)

    def _call(self, node: s.Call, scope: Scope) -> s.Expr:
        model, name = self.model, node.name
        for kind in ("rule", "process", "term"):
            if name in model.namespace(kind):
                call = replace(self._parts(node, scope), kind=kind)
                names = [parameter.name for parameter in model.target(call).parameters]
                if len(names) != len(call.arguments):
                    wanted = f"{len(names)} value{'s' if len(names) != 1 else ''}"
                    message = f"`{name}` takes {wanted}, not {len(call.arguments)}"
                    raise RulebookError(message, node.place, f"write {name}({', '.join(names)})")
                return call
        if name in FUNCTIONS:
            return self._function(node, scope)
        help = meant_name(name) or meant_dice(node.place.text)
        help = help or suggest(name, [*model.rules, *model.processes, *model.terms, *FUNCTIONS])
        help = help or f"declare it: rule {name}(...): ..."
        if name in scope:
            help = f"to multiply, write `{name} * (...)`"
        if name in model.tables:
            help = f"a table is read with square brackets: {name}[...]"
        unknown = self._unknown(f"there is no rule named `{name}`", _name_in(node), help)
        self.diagnostics.excuse([name] if name not in scope else [])  # one declaration would mend every use
        self._parts(node, scope)
        return unknown

    def _function(self, node: s.Call, scope: Scope) -> s.Expr:
        name, place, written = node.name, node.place, node.arguments
        if len(written) > 1 and name in ORDER_FREE:
            written = (s.Operation(place, "list", written),)
        if len(written) != 1:
            raise RulebookError(f"`{name}` takes one value, not {len(written)}", place, f"write {name}(...)")
        match name, self.resolve(written[0], scope):
            case "chance" | "mean", subject:
                return s.Measure(place, name, subject)
            case "previous", s.Word(name=state) if f"previous {state}" in scope:
                return s.Word(place, f"previous {state}")
            case "previous", _:
                help = "for example: claim rises: level >= previous(level)"
                raise RulebookError("`previous` takes a state, in a claim of its process", place, help)
            case _, operand:
                return s.Operation(place, name, (self._listed(operand),))
        raise AssertionError

    def _listed(self, node: s.Expr) -> s.Expr:
        """Where a list is wanted, a table stands for its keys."""
        if isinstance(node, s.Call) and node.kind == "table":
            return s.Literal(node.place, self._keys(node.name, node.place))
        return node

    def _operation(self, node: s.Operation, scope: Scope) -> s.Expr:
        match node.name, node.operands:
            case "is", (s.Word() as left, s.Word(name="given")) if left.name in scope:
                return s.Operation(node.place, "given", (left,))
            case "is", (left, right):
                return s.Operation(node.place, "==", (self.resolve(left, scope), self.outcome(right, scope)))
            case "in", (left, s.Operation(name="..", operands=ends)):
                return self._parts(s.Operation(node.place, "between", (left, *ends)), scope)
            case "in", (left, right):
                return replace(
                    node, operands=(self.resolve(left, scope), self._listed(self.resolve(right, scope)))
                )
        return self._parts(node, scope)

    def _field(self, node: s.Field, scope: Scope) -> s.Expr:
        record = self.resolve(node.record, scope)
        match record:
            case s.Lookup(holder=s.Call(kind="table"), column=None):
                return replace(record, place=node.place, column=node.name)
        return replace(node, record=record)

    def _binder(self, node: s.Binder, scope: Scope) -> s.Binder:
        """Resolves the source, and then puts the bound name in sight."""
        if node.from_input:
            declared = self.model.inputs.get(node.name)
            if not (declared and declared.domain and declared.domain.values):
                help = suggest(node.name, self.model.inputs) or f"write `{node.name} in 1..10`"
                raise RulebookError(f"`{node.name}` is not an input, so it needs a range", node.place, help)
            source = values_of(declared.domain, node.place)
        else:
            source = self._listed(self.resolve(node.source, scope))
        scope[node.name] = False
        return replace(node, source=source, test=node.test and self.resolve(node.test, scope))

    def _each(self, node: s.Each, scope: Scope) -> s.Expr:
        """`rate of run.total` is read as so many copies, since `rate` may be a name. Outside a look it cannot be."""
        binder, read = node.binders[0], s.variables_read(node.item)
        if binder.place.text == "rate" != binder.name and not self._in_look and any(map(scope.get, read)):
            if not any(isinstance(part, s.Query) for part in s.walk(node.item)):
                return self._query(s.Query(node.place, "rate", node.item), scope)
        return self._parts(node, scope.new_child())

    def _query(self, node: s.Query, scope: Scope) -> s.Expr:
        in_look, self._in_look = self._in_look, True
        try:
            query = self._parts(node, scope)
        finally:
            self._in_look = in_look
        if any(scope.get(name, False) is None for name in s.variables_read(query)):
            raise FollowOn
        if node.run and not scope.get(node.run):
            under_way = [name for name in scope if scope[name]]
            help = suggest(node.run, under_way) or f"start one with `{node.run} = my_process(...)`"
            raise RulebookError(f"`{node.run}` is not a process under way", node.place, help)
        runs = sorted({name for name in s.variables_read(query.subject) if scope[name]} | {node.run} - {""})
        if len(runs) != 1:
            help = "start one with `run = my_process(...)`, then speak of `run.state_name` or `run.ended`"
            raise RulebookError("this must speak of exactly one process under way", node.place, help)
        return replace(query, run=runs[0])

    def _given(self, node: s.Given, scope: Scope) -> s.Expr:
        """Between looks at one process, the condition becomes part of the look: both are of the same trace."""
        given = self._parts(node, scope)
        subject, test = (
            _at_the_moment_of(other, expression, scope)
            for expression, other in ((given.subject, given.test), (given.test, given.subject))
        )
        if not isinstance(subject, s.Query):
            return given
        if subject.kind not in ("wait", "ever", "after", "end") or subject.given:
            help = "`given` follows `wait until`, `ever`, `after` or `at end`, once"
            raise RulebookError("this cannot have a condition", subject.place, help)
        if not (isinstance(test, s.Query) and test.run == subject.run):
            if subject.kind == "wait" or _bare_runs(test, scope):
                help = f"write `given ever {subject.run}...`, or end the test with `at end` or `after 3`"
                raise RulebookError("this condition must be one look at the same process", test.place, help)
            return given
        if test.kind not in ("ever", "after", "end") or test.given:
            raise RulebookError("a condition is yes or no", test.place, "use `ever`, `after` or `at end`")
        return replace(subject, place=node.place, given=test)

    def _message(self, node: s.Message, scope: Scope) -> s.Message:
        for word in node.words:
            if word.name not in scope:
                message = f"unknown name `{word.name}` in this text"
                self.diagnostics.note(RulebookError(message, node.place, suggest(word.name, scope)))
                return replace(node, words=())
        return node

    def _assign(self, node: s.Assign, scope: Scope) -> s.Line:
        value = self.resolve(node.value, scope)
        if node.name not in scope and (
            node.name in self.model.settings
            or any(isinstance(part, s.Call) and part.place == node.place for part in s.walk(value))
        ):
            raise unchangeable(node, "keep the changed value under a new name")
        if is_stand_in(value) and node.name not in scope and node.name in s.variables_read(node.value):
            self.diagnostics.excuse([node.name])
        if isinstance(value, s.Aim):
            return replace(node, name=value.query.run, value=value)
        scope[node.name] = None if is_stand_in(value) else s.starts_process(value)
        return replace(node, value=value)

    def _relies(self, node: s.Relies, scope: Scope) -> s.Line:
        for name, place in node.terms:
            if name not in self.model.missing:
                help = suggest(name, self.model.missing) or f'declare it: missing {name} "..."'
                raise RulebookError(f"`{name}` is not declared missing", place, help)
        return node


def unchangeable(node: s.Assign | s.Deal | s.Word, help: str) -> RulebookError:
    return RulebookError(f"`{node.name}` is declared elsewhere, so it cannot be changed", node.place, help)


def _bare_runs(node: s.Node, scope: Scope) -> set[str]:
    """The processes under way that an expression speaks of without looking at any."""
    if any(isinstance(part, s.Query) for part in s.walk(node)):
        return set()
    return {name for name in s.variables_read(node) if scope[name]}


def _at_the_moment_of(look: s.Expr, node: s.Expr, scope: Scope) -> s.Expr:
    """One `at end` or `after` serves both sides of `given`."""
    if isinstance(look, s.Query) and look.kind in ("after", "end") and _bare_runs(node, scope) == {look.run}:
        return s.Query(node.place, look.kind, node, look.steps, look.run)
    return node


def values_of(domain: d.Domain, place: Place) -> s.Expr:
    if domain.low and domain.high:
        return s.Operation(place, "..", (domain.low, domain.high))
    return s.Literal(place, domain.options)


def folded(node: s.Expr) -> s.Expr:
    """A written fraction such as 1/2 as one number."""
    match node:
        case s.Operation(name="/", operands=(s.Literal(value=int(top)), s.Literal(value=int(bottom)))) if (
            bottom and bool not in (type(top), type(bottom))
        ):
            return s.Literal(node.place, whole(Fraction(top, bottom)))
    return node


def _name_in(call: s.Call) -> Place:
    return replace(call.place, width=len(call.name))
