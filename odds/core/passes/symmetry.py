"""Symmetry reduction for a deck: cards that no rule tells apart become one card.

Turning a pack to its first ace then has 49 states, and not one for each set of cards that may be gone.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import cast, get_args

from odds.core import ir
from odds.core.analysis import (
    NONE,
    Names,
    applies,
    bound,
    children,
    contains,
    definitions,
    live_before,
    rebuilt,
    uses,
    walk,
    walk_calls,
)
from odds.core.decks import drawn_decks
from odds.core.expressions import listing, temporary
from odds.language.builtins import ORDER_FREE

_TERMS = get_args(ir.Term)


class _ToldApart(Exception):
    """Some use of a card is more than a function of that card alone."""


def run(block: ir.Block, live: Names) -> ir.Block:
    first = next((at for at, op in enumerate(block) if contains(ir.Reveal, op) and drawn_decks((op,))), None)
    return block if first is None else block[:first] + reduced(block[first:], live)


def reduced(block: ir.Block, seen: Names) -> ir.Block:
    """For a block that may run many times. The variables that are `seen` are read elsewhere, in unknown ways."""
    if any(isinstance(node, ir.Choose) for node in walk(*block)):  # a plan names the real cards
        return block
    views: dict[str, list[tuple[str, ir.Term]]] = {}
    for deck in drawn_decks(block):
        with suppress(_ToldApart):
            views[deck] = _Views(block, {deck}, set(), seen, definitions(*block)).found
    if not views:
        return block

    def changed(node: ir.Node) -> ir.Node:
        if not (isinstance(node, ir.Hands) and node.rest in views):
            return rebuilt(node, changed)
        place = node.place
        kinds = ir.Apply("kinds", (node.deck,), place)
        marks = (
            ir.Each((ir.Binder(name, kinds),), ir.Apply("attempt", (view,), place), place)
            for name, view in views[node.rest]
        )
        return replace(node, deck=ir.Apply("alike", (node.deck, listing(place, *marks)), place))

    return cast(ir.Block, tuple(map(changed, block)))


class _Views:
    """Finds all that a block can tell of a deck's cards: the largest terms that read one, and nothing that `varies`."""

    def __init__(self, block: ir.Block, lists: set[str], cards: set[str], seen: Names, varies: Names) -> None:
        self._lists, self._cards, self._varies = lists, cards, varies
        self._single = {
            name
            for node in walk(*block)
            if isinstance(node, ir.Hands)
            for name, size, _ in node.sizes
            if name[0] == "#" and isinstance(size, ir.Const) and size.value == 1
        }
        known = -1
        while known < (known := len(lists) + len(cards)):
            for node in walk(*block):
                if isinstance(node, ir.Let) and (self._is_list(node.value) or self._is_card(node.value)):
                    (lists if self._is_list(node.value) else cards).add(node.name)
                elif isinstance(node, ir.Binder) and self._is_list(node.source):
                    cards.add(node.name)
                elif isinstance(node, ir.Hands) and node.rest in lists:
                    lists.update(bound(node))
        # A name that is not set before the block may be used again in it, for a value of another kind.
        reused = NONE.union(*map(self._set_otherwise, walk(*block))) - live_before(block, NONE)
        if not (seen | reused).isdisjoint(lists | cards):
            raise _ToldApart
        self.found: list[tuple[str, ir.Term]] = []
        self._each(block)

    def _set_otherwise(self, node: ir.Node) -> Names:
        """The variables that this node itself sets to anything but these cards."""
        match node:
            case ir.Let(value=value) if self._is_list(value) or self._is_card(value):
                return NONE
            case ir.Let() | ir.Earn() | ir.Draw() | ir.For() | ir.Pool():
                return frozenset([node.name])
            case ir.Hands(rest=deck) if deck not in self._lists:
                return frozenset(bound(node))
        return NONE

    def _is_card(self, term: ir.Node) -> bool:
        match term:
            case ir.Apply(operator="lookup", operands=(ir.Var(name=name), *_)):
                return name in self._single and name in self._lists
        return isinstance(term, ir.Var) and term.name in self._cards

    def _is_list(self, term: ir.Node) -> bool:
        if isinstance(term, ir.Apply) and term.operator in ("bag", "list"):
            return any(map(self._is_list if term.operator == "bag" else self._is_card, term.operands))
        return isinstance(term, ir.Var) and term.name in self._lists

    def _passed_on(self, term: ir.Node) -> None:
        """Visits a term in which cards are only moved, and so need not be told apart."""
        if isinstance(term, ir.Apply) and self._is_list(term):
            for operand in term.operands:
                self._passed_on(operand)
        elif not (self._is_list(term) or self._is_card(term)):
            self._visit(term)

    def _visit(self, node: ir.Node) -> None:
        held = uses(node) & (self._lists | self._cards)
        match node:
            case ir.Let(value=moved) | ir.Apply(operator="count", operands=(moved,)) if self._is_list(moved):
                self._passed_on(moved)
            case ir.Let(value=moved) if self._is_card(moved):
                pass
            case ir.Hands():
                self._passed_on(node.deck)
                self._each(size for _, size, _ in node.sizes)
            case ir.Apply(operator=name, operands=(ir.Each(binders=(binder,)) as each,)) if (
                name in ORDER_FREE and self._is_list(binder.source)
            ):
                self._passed_on(binder.source)
                only_counted = name == "count" and isinstance(each.item, ir.Var)
                self._each(filter(None, (binder.test, None if only_counted else each.item)))
            case ir.Apply(operator="in", operands=(wanted, items)) if self._is_list(items):
                self._cards.add(name := temporary())
                self._visit(ir.Apply("==", (ir.Var(name), wanted), node.place))
                self._passed_on(items)
            case _ if isinstance(node, _TERMS) and self._is_view(node, held):
                self.found.append((min(held), cast(ir.Term, node)))
            case ir.Call(routine=routine) if any(
                self._is_list(a) or self._is_card(a) for a in node.arguments
            ):
                given = dict(zip(routine.parameters, node.arguments, strict=True))
                lists, cards = (
                    {n for n, a in given.items() if test(a)} for test in (self._is_list, self._is_card)
                )
                self.found += _Views(
                    routine.body, lists, cards, NONE, definitions(*routine.body).union(given)
                ).found
                for argument in node.arguments:
                    self._passed_on(argument)
            case ir.Var() | ir.Text() | ir.Query() if held:
                raise _ToldApart
            case _:
                self._each(children(node))

    def _each(self, nodes: Iterable[ir.Node]) -> None:
        for node in nodes:
            self._visit(node)

    def _is_view(self, node: ir.Node, held: Names) -> bool:
        if isinstance(node, ir.Var):  # the card itself tells every one from the others
            return False
        if len(held) != 1 or not held <= self._cards or (isinstance(node, ir.Call) and node.routine.rolls):
            return False
        varies = any(name in self._varies or name[0] == "#" for name in uses(node) - held)
        return not (varies or applies("within", walk_calls(node)))
