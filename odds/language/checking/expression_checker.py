"""Works out the kind of each expression, and objects when kinds do not fit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cache

from odds.errors import OverBudget, RulebookError, suggest
from odds.language import declarations as d
from odds.language import slips
from odds.language import syntax as s
from odds.language.builtins import SIGNATURES
from odds.language.diagnostics import Diagnostics, FollowOn, is_stand_in
from odds.language.hints import meant_either, meant_kind, meant_numbers
from odds.language.types import (
    ANY,
    NUMBER,
    TRUTH,
    Kind,
    joined,
    kind_of,
    kind_of_domain,
    kind_of_row,
    list_of,
)

Environment = dict[str, Kind]
_LETTERS = {"n": NUMBER, "t": TRUTH, "N": list_of(NUMBER), "T": list_of(TRUTH), "l": list_of(ANY)}
_MOST_PARTS, _MOST_DEPTH = 500, 6
_MOST_EFFORT = 1_000_000


class ExpressionChecker(ABC):
    def __init__(self, model: d.Model, diagnostics: Diagnostics) -> None:
        self.model, self.diagnostics = model, diagnostics
        self._effort = 0
        self._row_of, self._of_domain, self._of_value = (
            cache(kind_of_row),
            cache(kind_of_domain),
            cache(_kind_of_literal),
        )
        self._has_dice = cache(d.Table.has_dice)
        self._columns_read: dict[tuple[str, int], list[tuple[d.Table, str]]] = {}
        """By file and line, to explain a name where a number was expected."""

    @abstractmethod
    def outcome_of(self, routine: d.Routine, arguments: tuple[Kind, ...]) -> Kind:
        """What a rule gives, or a process's states as a record, when it is called with these kinds."""

    def kind(self, node: s.Expr, known: Environment) -> Kind:
        """The kind of an ordinary value, which waits, plans and processes are not."""
        kind = self.any_kind(node, known)
        if kind.name == "optional":
            raise RulebookError(
                "this input may not be given", node.place, f"test `{node.place.text} is given` first"
            )
        if kind.name == "run":
            help = "look at it with `wait until`, `ever`, `after N` or `at end`"
            raise RulebookError("a process under way has no one value", node.place, help)
        if kind.name in ("wait", "plan", "chain"):
            instead = (
                "a number can be had from mean(wait until ...)"
                if kind.name == "wait"
                else f"write `show {kind.name} = {kind.name} of ...`"
            )
            raise RulebookError(f"{kind} can only be shown", node.place, instead)
        return kind

    def any_kind(self, node: s.Expr, known: Environment) -> Kind:
        kind: Kind = getattr(self, f"_{type(node).__name__.lower()}")(node, known)
        size, depth = kind.measured() if kind.fields else (1, 1)
        if size > _MOST_PARTS or depth > _MOST_DEPTH:
            message = f"a value may have {_MOST_PARTS} named parts, in {_MOST_DEPTH} levels, at most"
            raise RulebookError(message, node.place, "keep the parts under separate names")
        self.spend(size + len(kind.names) // 50, node)
        return kind

    def give_up_on(self, kind: Kind) -> None:
        """Where a value of any kind will not do, and this one's kind is hidden by an earlier mistake."""
        if kind == ANY and self.diagnostics.count:
            raise FollowOn

    def spend(self, effort: int, node: s.Node) -> None:
        """A rule is checked again for each mix of kinds that it is called with, which can multiply."""
        self._effort += effort
        if self._effort > _MOST_EFFORT:
            help = "give the rules' parameters ranges, and split very long rules"
            raise OverBudget("this rulebook is too involved to check", node.place, help)

    def expect(self, node: s.Expr, wanted: Kind, known: Environment) -> Kind:
        found = self.kind(node, known)
        self.fit(node, found, wanted)
        return found

    def fit(self, node: s.Expr, found: Kind, wanted: Kind) -> Kind:
        both = joined(found, wanted)
        if both is None:
            mixed = {found.name, wanted.name} == {"name", "number"}
            read = self._columns_read.get((node.place.file, node.place.line), []) if mixed else []
            guesses = (meant_numbers(*column) for column in dict.fromkeys(read))
            help = next(filter(None, guesses), None) or meant_kind(node, found, wanted)
            both_lists = found.name == wanted.name == "list"
            words = [
                f"a list in which each is {kind.item}" if both_lists else str(kind)
                for kind in (wanted, found)
            ]
            raise RulebookError(f"expected {words[0]}, but this is {words[1]}", node.place, help)
        if (
            isinstance(node, s.Literal)
            and isinstance(node.value, str)
            and wanted.name == "name"
            and wanted.names
            and node.value not in wanted.names
        ):
            raise RulebookError(
                f"this can never be `{node.value}`",
                node.place,
                suggest(node.value, wanted.names) or "check its spelling",
            )
        return both

    def narrowed(self, test: s.Expr, holds: bool, known: Environment) -> Environment:
        """What is known where a test holds, or fails: that an optional input was given."""
        self.spend(len(known) // 100, test)
        match test:
            case _ if is_stand_in(test):
                return {name: ANY if kind.name == "optional" else kind for name, kind in known.items()}
            case s.Operation(name="given", operands=(s.Word(name=name),)) if holds:
                return known | {name: known[name].item if known[name].name == "optional" else known[name]}
            case s.Operation(name="not", operands=(inner,)):
                return self.narrowed(inner, not holds, known)
            case s.Conditional(word="and") if holds:
                return self.narrowed(test.then, True, self.narrowed(test.test, True, known))
            case s.Conditional(word="or") if not holds:
                return self.narrowed(test.otherwise, False, self.narrowed(test.test, False, known))
        return dict(known)

    def bind(self, binder: s.Binder, known: Environment) -> None:
        known[binder.name] = self.expect(binder.source, list_of(ANY), known).item
        if binder.test:
            self.expect(binder.test, TRUTH, known)

    def say(self, message: s.Message | None, known: Environment) -> None:
        for word in message.words if message else ():
            self._word(word, known)

    def _literal(self, node: s.Literal, known: Environment) -> Kind:
        return self._of_value(node)

    def _word(self, node: s.Word, known: Environment) -> Kind:
        if node.name not in known:
            raise RulebookError(
                f"`{node.name}` may have no value here", node.place, "give it one on every path"
            )
        return known[node.name]

    def _call(self, node: s.Call, known: Environment) -> Kind:
        if node.kind == "setting":
            return self._of_domain(self.model.settings[node.name].domain)
        if node.kind == "table":
            table = self.model.tables[node.name]
            if table.chart:
                help = f"read it by name: {node.name}[row, column]"
                raise RulebookError("a chart cannot be passed around", node.place, help)
            if self._has_dice(table, None):
                raise RulebookError(
                    "a table with dice in its cells cannot be passed around",
                    node.place,
                    f"read it by name: {node.name}[...]",
                )
            return Kind("table", frozenset([node.name]))
        target, arguments = self.model.target(node), []
        for argument, parameter in zip(node.arguments, target.parameters, strict=True):
            wanted = self._of_domain(parameter.domain)
            try:
                found = self.expect(argument, wanted.opened() if parameter.inherited else wanted, known)
            except RulebookError as error:
                if (
                    error.place == argument.place
                    and error.message.startswith("expected")
                    and parameter.inherited
                ):
                    error.help = (
                        f"`{parameter.name}` in `{node.name}` is of the same kind as the input of that name"
                    )
                raise
            arguments.append(found.opened() if wanted == ANY else wanted)
        if isinstance(target, d.Term):
            return kind_of_domain(target.result)
        kind = self.outcome_of(target, tuple(arguments))
        return Kind("run", frozenset([node.name]), kind.fields) if node.kind == "process" else kind

    def _operation(self, node: s.Operation, known: Environment) -> Kind:
        name, operands = node.name, node.operands
        if name == "given":
            kind = self.any_kind(operands[0], known)
            self.give_up_on(kind)
            if kind.name != "optional":
                help = "`is given` is for a question's inputs that are marked `, optional`"
                raise RulebookError("this always has a value here", operands[0].place, help)
            return TRUTH
        if name == "in":
            left, items = self.kind(operands[0], known), self.expect(operands[1], list_of(ANY), known)
            self.fit(operands[0], left, items.item.opened())
            if isinstance(written := operands[1], s.Operation) and written.name == "list":
                for option in written.operands:
                    self.fit(option, self.kind(option, known), left)
            return TRUTH
        if name == "list":
            kinds = [self.kind(operand, known) for operand in operands]
            item = ANY
            for operand, kind in zip(operands, kinds, strict=True):
                item = self.fit(operand, kind, item)
            return list_of(item)
        return self.applied(node, [self.kind(operand, known) for operand in operands])

    def item(self, node: s.Lookup, holder: Kind) -> Kind:
        return holder.item

    def applied(self, node: s.Operation, found: list[Kind]) -> Kind:
        """What an operator or function gives for operands of these kinds."""
        takes, gives = SIGNATURES[node.name]
        for operand, kind, letter in zip(node.operands, found, takes, strict=True):
            self.fit(operand, kind, _LETTERS[letter])
        if node.name == "count" and found[0].item == TRUTH and not slips.counts_what_passes(node.operands[0]):
            help = "to count what passes a test, write count(x for x in ... where test)"
            raise RulebookError("this would count every item, whether yes or no", node.place, help)
        return found[0] if gives == "l" else _LETTERS[gives]

    def _conditional(self, node: s.Conditional, known: Environment) -> Kind:
        self.expect(node.test, TRUTH, known)
        if help := meant_either(node):
            raise RulebookError("each side of `or` must be a whole test", node.otherwise.place, help)
        wanted = ANY if node.word == "if" else TRUTH
        then = self.expect(node.then, wanted, self.narrowed(node.test, True, known))
        otherwise = self.expect(node.otherwise, then.opened(), self.narrowed(node.test, False, known))
        return joined(then, otherwise) or ANY

    def _dice(self, node: s.Dice, known: Environment) -> Kind:
        for part in (node.count, *(modifier.amount for modifier in node.modifiers)):
            self.expect(part, NUMBER, known)
        faces = self.kind(node.faces, known)
        self.fit(node.faces, faces, list_of(NUMBER) if faces.name == "list" else NUMBER)
        return list_of(NUMBER) if node.pool else NUMBER

    def _recordof(self, node: s.RecordOf, known: Environment) -> Kind:
        return Kind(
            "record", fields=tuple(zip(node.names, (self.kind(v, known) for v in node.values), strict=True))
        )

    def _field(self, node: s.Field, known: Environment) -> Kind:
        record = self.kind(node.record, known)
        if node.name in record.dice:
            self.model.dice_fields.add(node)
        return self.part(record, node.name, node)

    def part(self, record: Kind, name: str, node: s.Expr) -> Kind:
        fields = dict(record.fields) if record.name == "record" else {}
        if record != ANY and name not in fields:
            help = suggest(name, fields) or "a table's row is read as table[key].column"
            if record.name == "list" and record.item.name == "record":
                help = f"go through its items, as in sum(item.{name} for item in ...)"
            raise RulebookError(f"there is no `{name}` in {record}", node.place, help)
        return fields.get(name, ANY)

    def _lookup(self, node: s.Lookup, known: Environment) -> Kind:
        if isinstance(node.holder, s.Call) and node.holder.kind == "table":
            holder = Kind("table", frozenset([node.holder.name]))
        else:
            holder = self.kind(node.holder, known)
        if holder.name != "table":
            self.fit(node.holder, holder, list_of(ANY))
            self.expect(node.key, ANY if holder == ANY else NUMBER, known)
            return self.item(node, holder)
        row, key = ANY, self.kind(node.key, known)
        for table in (self.model.tables[name] for name in sorted(holder.names)):
            if table.chart and not node.column:
                help = f"write {table.name}[row, column]"
                raise RulebookError("a chart is read by a row and a column", node.place, help)
            own = self._row_of(table)
            read = self._columns_read.setdefault((node.place.file, node.place.line), [])
            read += [(table, name) for name in (table.names[0], node.column) if name and name in table.names]
            wanted = dict(own.fields)[table.names[0]]
            if key == NUMBER and wanted.name == "name" and not table.chart and table.noun == "row":
                help = (
                    meant_numbers(table, table.names[0])
                    or f"to read a row by its position, write rows({table.name})[...]"
                )
                raise RulebookError(f"expected {wanted}, but this is {key}", node.key.place, help)
            self.fit(node.key, key, wanted)
            row = own if row == ANY else self.fit(node, own, row)
        return self.part(row, node.column, node) if node.column else row

    def _each(self, node: s.Each, known: Environment) -> Kind:
        inner = dict(known)
        for binder in node.binders:
            self.bind(binder, inner)
        return list_of(self.kind(node.item, inner))

    def _let(self, node: s.Let, known: Environment) -> Kind:
        return self.kind(node.body, known | {node.name: self.kind(node.value, known)})

    def _outofrange(self, node: s.OutOfRange, known: Environment) -> Kind:
        return ANY


def _kind_of_literal(node: s.Literal) -> Kind:
    return ANY if is_stand_in(node) else kind_of(node.value)
