"""Elaboration: the desugaring that depends on kinds, noted while checking and carried out afterwards."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from odds.errors import RulebookError
from odds.language import syntax as s


class _Meaning(NamedTuple):
    way: Hashable
    rewrite: Callable[[], s.Expr] | None
    certain: bool


class Elaboration:
    def __init__(self) -> None:
        self._meanings: dict[s.Node, _Meaning] = {}
        self._done: dict[s.Node, s.Node] = {}

    def note(
        self, node: s.Expr, way: Hashable, rewrite: Callable[[], s.Expr] | None = None, certain: bool = True
    ) -> None:
        """A rule is checked for each mix of kinds that it is called with, and all must read a node the same way."""
        earlier = self._meanings.get(node)
        if not (earlier and earlier.certain):
            self._meanings[node] = _Meaning(way, rewrite, certain)
        elif certain and earlier.way != way:
            message = (
                "this would mean different things for the different kinds of value that the rule is given"
            )
            raise RulebookError(message, node.place, "write a rule for each kind")

    def apply(self, *nodes: s.Node) -> None:
        """Rewrites what is under the nodes, in place, as the model knows its declarations by identity."""
        if any(meaning.rewrite for meaning in self._meanings.values()):
            for node in nodes:
                self.rewritten(node)

    def rewritten(self, node: s.Node) -> s.Node:
        if node not in self._done:
            vars(node).update(vars(s.rebuilt(node, self.rewritten)))
            meaning = self._meanings.get(node)
            self._done[node] = meaning.rewrite() if meaning and meaning.rewrite else node
        return self._done[node]
