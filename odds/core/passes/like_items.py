"""Symmetry reduction for a list: where the rules cannot tell its items apart by their places, it is kept sorted.

Three like heroes then have a sixth of the states. This is a check of types, as for Murphi's scalarsets: a place in
the list may be looked up, compared with another or picked evenly, and may not be counted with.
"""

from __future__ import annotations

from dataclasses import replace
from enum import Enum

from odds.core import ir
from odds.core.analysis import Names, children, definitions, live_before, uses, walk, walk_calls, with_blocks
from odds.language.builtins import COMPARISONS, ORDER_FREE

_Kind = Enum("_Kind", "PLAIN LIST BAG PLACE PLACES")
"""What reordering the list does to a value: nothing; the same; another order; another place; or other places."""
_PLAIN, _LIST, _BAG, _PLACE, _PLACES = _Kind
_RESULTS: dict[tuple[object, ...], _Kind] = {
    **{(name, items): _PLAIN for name in ORDER_FREE for items in (_LIST, _BAG)},
    **{(name, _PLAIN, items): _PLAIN for name in ("in", "highest", "lowest") for items in (_LIST, _BAG)},
    **dict.fromkeys(
        [("count", _PLACES), ("in", _PLACE, _PLACES), ("==", _PLACE, _PLACE), ("!=", _PLACE, _PLACE)], _PLAIN
    ),
    ("lookup", _LIST, _PLACE, _PLAIN): _PLAIN,
    ("replaced", _LIST, _PLACE, _PLAIN): _LIST,
}
_NEVER_FAIL = (*COMPARISONS, "not", "sum", "count")


class _ToldApart(Exception):
    pass


def kept_sorted(
    step: ir.Block, live: Names, name: str, length: int, subjects: tuple[ir.Term, ...]
) -> ir.Block | None:
    """The step with the state of this name kept sorted, unless it, or one of the `subjects`, tells the items apart."""
    for node in walk_calls(*step):  # a plan names real places, and open-ended numbers have no order
        if isinstance(node, ir.Choose | ir.Loop) or (isinstance(node, ir.Dice) and node.explode):
            return None
    try:
        types = _Types(step, live, name, length)
        for node in (*step, *subjects):
            types.plain(node)
    except _ToldApart:
        return None
    others = {other for other, kind in types.kinds.items() if kind is not _PLAIN and other != name}

    def sorting(block: ir.Block, after: Names) -> ir.Block:
        done: list[ir.Op] = []
        for op in reversed(block):
            if isinstance(op, ir.Let) and op.name == name and others.isdisjoint(after):
                op = replace(op, value=ir.Apply("sorted", (op.value,), op.place))
            done.insert(0, with_blocks(op, after, sorting))
            after = live_before((op,), after)
        return tuple(done)

    return sorting(step, live)


class _Types:
    def __init__(self, step: ir.Block, live: Names, name: str, length: int) -> None:
        self.kinds, self._length = dict.fromkeys(live, _PLAIN) | {name: _LIST}, length
        self._picks: dict[str, str] = {}
        """Each die that has a face for every item of a bag, with that bag."""
        self._keys: set[str] = set()
        """The variables that are used as places. Any other is a plain number, even if it runs over them all."""
        for node in [*walk(*step)][::-1] * 3:
            match node:
                case ir.Apply(
                    operator="lookup" | "replaced", operands=(ir.Var(name=held), ir.Var(name=key), *_)
                ) if held == name:
                    self._keys.add(key)
                case (
                    ir.Apply(operator="==" | "!=", operands=(ir.Var(name=key), ir.Var(name=other)))
                    | ir.Let(name=key, value=ir.Var(name=other))
                ):
                    self._keys |= {key, other} if self._keys & {key, other} else set()

    def plain(self, node: ir.Node | None) -> None:
        if node and self._kind(node) is not _PLAIN:
            raise _ToldApart

    def _named(self, name: str, kind: _Kind) -> _Kind:
        if self.kinds.setdefault(name, kind) is not kind:
            raise _ToldApart
        return _PLAIN

    def _kind(self, node: ir.Node) -> _Kind:
        match node:
            case ir.Var(name=name) if name not in self._picks:
                return self.kinds.get(name, _PLAIN)
            case ir.Var():
                raise _ToldApart
            case ir.Apply(operator="lookup", operands=(ir.Var(name=bag), ir.Var(name=die), _)) if (
                self._picks.get(die) == bag
            ):
                return _PLACE if self.kinds[bag] is _PLACES else _PLAIN
            case ir.Apply() if {*(kinds := [*map(self._kind, node.operands)])} - {_PLAIN}:
                if (result := _RESULTS.get((node.operator, *kinds))) is None:
                    raise _ToldApart
                return result
            case ir.Apply():
                return _PLAIN
            case ir.Pick():
                self.plain(node.test)
                if (kind := self._kind(node.then)) is not self._kind(node.otherwise):
                    raise _ToldApart
                return kind
            case ir.Each(binders=(binder,)) if (
                source := self._bound(binder.name, binder.source)
            ) is not _PLAIN:
                self.plain(binder.test)
                if self._kind(node.item) is _PLACE:
                    return _PLACES
                self.plain(node.item)
                return _LIST if source is _LIST and not binder.test else _BAG
            case ir.Let():
                return self._named(node.name, self._kind(node.value))
            case ir.Draw(source=ir.Dice(operands=(ir.Const(value=1), sides), modifiers=())) if (
                self._is_even_pick(node.name, sides)
            ):
                return _PLAIN
            case ir.For() if self._bound(node.name, node.source) is not _PLAIN and not _only_counts(node):
                raise _ToldApart
            case ir.For():
                for op in node.body:
                    self.plain(op)
                return _PLAIN
            case ir.Earn() | ir.Draw() | ir.Reveal() | ir.Text():
                for name in uses(node) if isinstance(node, ir.Text) else definitions(node):
                    self._named(name, _PLAIN)
        for child in children(node):
            self.plain(child)
        return _PLAIN

    def _is_the_length(self, term: ir.Term) -> bool:
        if isinstance(term, ir.Apply) and term.operator == "count":
            return self._kind(term.operands[0]) is _LIST
        return isinstance(term, ir.Const) and term.value == self._length

    def _is_even_pick(self, die: str, sides: ir.Term) -> bool:
        if die in self._keys and self._is_the_length(sides):
            return bool(self._named(die, _PLACE))
        match sides:
            case ir.Apply(operator="count", operands=(ir.Var(name=bag),)) if self.kinds.get(bag) in (
                _BAG,
                _PLACES,
            ):
                self._picks[die] = bag
        return die in self._picks and die[0] == "#"

    def _bound(self, name: str, source: ir.Term) -> _Kind:
        """The kind of a list that a name goes through. All the places in order are as good as the list itself."""
        match source:
            case ir.Apply(operator="..", operands=(ir.Const(value=1), last)) if (
                name in self._keys and self._is_the_length(last)
            ):
                self._named(name, _PLACE)
                return _LIST
        self._named(name, _PLACE if (kind := self._kind(source)) is _PLACES else _PLAIN)
        return kind


def _only_counts(loop: ir.For) -> bool:
    """Whether the item is read only by one test, without which a round does nothing. Then the order cannot matter."""
    changed, tests, waiting = definitions(*loop.body), list[ir.Node](), list[ir.Node](loop.body)
    for node in waiting:
        if (
            isinstance(node, ir.Apply | ir.Var | ir.Call)
            and loop.name in uses(node)
            and changed.isdisjoint(uses(node))
        ):
            tests.append(node)
        elif not isinstance(node, ir.Text) or loop.name not in node.names:
            waiting += children(node)
    known: dict[str, object] = {}

    def value(term: ir.Term) -> object:
        """Where the test fails. None if that does not settle it."""
        if isinstance(term, ir.Pick) and (test := value(term.test)) is not None:
            return value(term.then if test else term.otherwise)
        if isinstance(term, ir.Pick) and value(term.then) is value(term.otherwise) is False:
            parts = (part for part in walk(term.test) if not isinstance(part, ir.Var | ir.Const | ir.Pick))
            return False if all(getattr(part, "operator", "") in _NEVER_FAIL for part in parts) else None
        if isinstance(term, ir.Var) and term not in tests:
            return known.get(term.name)
        return False if term in tests else term.value if isinstance(term, ir.Const) else None

    def does_nothing(op: ir.Op) -> bool:
        if isinstance(op, ir.Let) and op.name[0] == "#":
            known[op.name] = value(op.value)
            return known[op.name] is not None
        if not isinstance(op, ir.Branch) or op.cases or (test := value(op.arms[0].test)) is None:
            return False
        return all(map(does_nothing, op.arms[0].body if test else op.otherwise or ()))

    return loop.name not in changed and (not tests or (len(tests) == 1 and all(map(does_nothing, loop.body))))
