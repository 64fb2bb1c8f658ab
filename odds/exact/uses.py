"""What the rules ask of a rolled list, when that is less than every item in its place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from odds.exact.liveness import Live
from odds.language import syntax as s

if TYPE_CHECKING:
    from odds.exact.engine import Engine

FOLDS = {name: name for name in ("count", "sum", "min", "max", "all", "any")} | {
    "sorted": "bag",
    "sets": "bag",
}
"""The functions that ignore order, and what each needs of its list. A bag is the items in any order."""
_ITEM = "each item"
_MOST_USES = 24


class Use(NamedTuple):
    """The `fold` of `parts` over each item, called `name`, that passes `test`. A `list` fold keeps them all."""

    fold: str
    name: str
    test: s.Expr | None
    parts: tuple[s.Expr, ...]
    calls: tuple[dict[str, s.Expr], ...] = ()
    """The parameters of each rule that the list was handed to on the way, outermost first."""

    @property
    def variables(self) -> set[str]:
        """What it reads where the list is rolled."""
        if self.calls:
            return set().union(*map(s.variables_read, self.calls[0].values()))
        return set().union(*map(s.variables_read, filter(None, (self.test, *self.parts)))) - {self.name}


@dataclass(eq=False, repr=False)
class Sampled(s.Expr):
    """A rolled list of which only the `uses` matter. `words` are the variables that they read."""

    source: s.Expr
    uses: tuple[Use, ...]
    words: tuple[s.Word, ...]


class _Whole(Exception):
    """The list is needed as it is."""


def with_samples(engine: Engine, lines: s.Block, live: Live) -> s.Block:
    """The lines, with each rolled list marked if they ask little of it and it is not `live` after them."""
    marked = list(lines)
    for index, line in enumerate(lines):
        if isinstance(line, s.Assign) and line.name not in live and _is_rolled_list(engine, line.value):
            finder = _Finder(engine, lines[index + 1 :], line.name)
            marked[index] = replace(line, value=_sampled(engine, line.value, finder.in_lines()))
        elif isinstance(line, s.For) and _is_rolled_list(engine, line.binder.source):
            uses = _Finder(engine, (line,), _ITEM).in_loop(line)
            source = _sampled(engine, line.binder.source, uses)
            marked[index] = replace(line, binder=replace(line.binder, source=source))
    return tuple(marked)


def with_sampled_source(engine: Engine, function: str, items: s.Expr) -> s.Expr:
    """The same for the list that `function` is given, if it goes through a pool that has no name."""
    match items:
        case s.Each(binders=(s.Binder(source=s.Dice(pool=True) as pool) as binder,)):
            uses = _Finder(engine, (items,), _ITEM).in_each(FOLDS[function], items, binder)
            return replace(items, binders=(replace(binder, source=_sampled(engine, pool, uses)),))
    return items


def _is_rolled_list(engine: Engine, node: s.Expr) -> bool:
    match node:
        case s.Dice(pool=True) | s.Each() | s.Operation(name="list"):
            return engine.model.rolls(node)
    return False


def _sampled(engine: Engine, source: s.Expr, found: Iterator[Use]) -> s.Expr:
    if engine.script:
        return source
    uses = []
    try:
        for use in found:
            uses.append(use)
            if len(uses) > _MOST_USES:
                return source
    except _Whole:
        return source
    names = sorted(set().union(*(use.variables for use in uses)))
    return Sampled(source.place, source, tuple(uses), tuple(s.Word(source.place, name) for name in names))


class _Finder:
    """Finds the uses of the list called `name` in the lines or expression that follow its roll."""

    def __init__(
        self, engine: Engine, scope: tuple[s.Node, ...], name: str, unknown: frozenset[str] = frozenset()
    ) -> None:
        self.engine, self.scope, self.name = engine, scope, name
        self.nodes = list(s.walk(*scope))
        engine.meter.spend(4 * len(self.nodes))
        self.changing = {node.name for node in self.nodes if isinstance(node, s.Assign | s.Binder)}
        self.unknown = self.changing | unknown | {name}
        """Variables whose values cannot be told when the list is rolled."""

    def in_lines(self) -> Iterator[Use]:
        # A plan lists what is known at a choice, so there the list must be the real one.
        if self.name in self.changing or any(isinstance(node, s.Choose) for node in self.nodes):
            raise _Whole
        for line in self.scope:
            yield from self._in(line)

    def in_loop(self, loop: s.For) -> Iterator[Use]:
        yield self._seen("list", loop.binder, loop.body)

    def in_each(self, fold: str, each: s.Each, binder: s.Binder) -> Iterator[Use]:
        others = tuple(other for other in each.binders if other is not binder)
        if not others and all(self._known(part, binder.name) for part in (each.item, binder.test) if part):
            yield Use(fold, binder.name, binder.test, (each.item,))
        else:
            yield self._seen("list" if fold == "list" else "bag", binder, (*others, each.item))

    def _in(self, node: s.Node, fold: str = "list") -> Iterator[Use]:
        """`fold` is what is needed of the node, should it be a list."""
        rest = list(s.children(node))
        item = s.Word(node.place, _ITEM)
        match node:
            case s.Word() if self._is_it(node):
                if fold == "list":
                    raise _Whole
                yield Use(fold, _ITEM, None, (item,))
            case s.Operation(name=function) if function in FOLDS or (
                function == "distinct" and fold != "list"
            ):
                yield from self._in(rest.pop(), FOLDS.get(function, "bag"))
            case s.Operation(name="in", operands=(wanted, items)) if self._is_it(items):
                rest.pop()
                found = s.Operation(node.place, "==", (wanted, item))
                yield (
                    Use("any", _ITEM, None, (found,))
                    if self._known(wanted)
                    else Use("bag", _ITEM, None, (item,))
                )
            case s.Each():
                rest = [node.item]
                for binder in node.binders:
                    rest += [binder.test] if binder.test else []
                    if self._is_it(binder.source):
                        yield from self.in_each(fold, node, binder)
                    else:
                        rest.append(binder.source)
            case s.For(binder=binder) if self._is_it(binder.source):
                rest = [*node.body, *([binder.test] if binder.test else [])]
                yield from self.in_loop(node)
            case s.Call(kind="rule") if any(map(self._is_it, node.arguments)):
                rest = [argument for argument in node.arguments if not self._is_it(argument)]
                yield from self._in_rule(node)
        for child in rest:
            yield from self._in(child)

    def _in_rule(self, call: s.Call) -> Iterator[Use]:
        rule = self.engine.model.target(call)
        given = {one.name: argument for one, argument in zip(rule.parameters, call.arguments, strict=True)}
        known = {name: argument for name, argument in given.items() if self._known(argument)}
        for name in (name for name, argument in given.items() if self._is_it(argument)):
            if rule.result and name in s.variables_read(rule.result):
                raise _Whole
            for use in _Finder(self.engine, rule.body, name, frozenset(given.keys() - known)).in_lines():
                yield use._replace(calls=({word: known[word] for word in sorted(use.variables)}, *use.calls))

    def _seen(self, fold: str, binder: s.Binder, scope: tuple[s.Node, ...]) -> Use:
        """All that the scope can tell of an item: the largest expressions in it that need nothing unknown."""
        waiting: list[s.Node] = [*scope, *([binder.test] if binder.test else [])]
        if any(isinstance(n, s.Assign | s.Binder) and n.name == binder.name for n in s.walk(*waiting)):
            return Use(fold, binder.name, None, (s.Word(binder.place, binder.name),))
        parts = []
        while waiting:
            node = waiting.pop()
            if not isinstance(node, s.Expr) or not self._known(node, binder.name):
                waiting += s.children(node)
            elif binder.name in s.variables_read(node):
                parts.append(node)
        return Use(fold, binder.name, None, tuple(parts))

    def _is_it(self, node: s.Node) -> bool:
        return isinstance(node, s.Word) and node.name == self.name

    def _known(self, node: s.Node, item: str = _ITEM) -> bool:
        """Whether it can be worked out for an item as soon as the list is rolled, leaving no trace."""
        if self.engine.model.rolls(node) or not self.unknown.isdisjoint(s.variables_read(node) - {item}):
            return False
        # The verifier notes each case and row that is reached.
        traced = (s.Query, s.Call, s.Lookup, s.Measure) if self.engine.auditing else (s.Query,)
        return not any(isinstance(part, traced) for part in s.walk(node))
