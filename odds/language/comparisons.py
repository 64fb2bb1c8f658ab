"""The comparisons that an author wrote, and which of their outcomes the author can be taken to expect."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from odds.language import declarations as d
from odds.language import syntax as s

COMPARISONS = frozenset(["<", "<=", ">", ">=", "==", "!=", "between", "in", "any", "all"])
_SIGN = re.compile(r"[<>=≤≥≠]|\b(is|in|any|all)\b", re.IGNORECASE)
_MAY_BE_CONSTANT = (s.Require, s.Hopeless, d.Ending, d.Claim, d.Domain)


class Expected(NamedTuple):
    test: s.Expr
    outcome: bool
    as_written: bool
    """The opposite of the outcome for `not in`, whose test is the `in`."""


def expected_outcomes(routine: d.Routine) -> Iterator[Expected]:
    """There are none in a routine that goes through the range of an input, which alone may rule one out."""
    if not any(isinstance(node, s.Binder) and node.from_input for node in s.walk(routine)):
        yield from _outcomes(routine, (True, False))


def _outcomes(node: s.Node, expected: Sequence[bool]) -> Iterator[Expected]:
    is_negated = isinstance(node, s.Operation) and node.name == "not" and node.operands[0].place == node.place
    node = s.children(node)[0] if is_negated else node
    if isinstance(node, s.Operation) and node.name in COMPARISONS and _is_written(node):
        yield from (Expected(node, outcome != is_negated, outcome) for outcome in expected)
    for child in () if isinstance(node, _MAY_BE_CONSTANT) else s.children(node):
        yield from _outcomes(child, _expected_of(node, child, expected))


def _expected_of(parent: s.Node, child: s.Node, inherited: Sequence[bool]) -> Sequence[bool]:
    match parent:
        case s.Show() | s.Query():  # a result may well be certain
            return ()
        case s.Arm() if child is parent.test:  # the case itself is checked
            return ()
        case s.If() if isinstance(child, s.If) and child in parent.otherwise:
            return (True,)  # an `else if` may say again what the earlier tests have settled
        case s.Conditional(word="if") if isinstance(child, s.Conditional) and child is parent.otherwise:
            return (True,)
        case s.Conditional(word="if") | s.Binder() if child is parent.test:
            return inherited or (True, False)
    return inherited if isinstance(child, s.Expr | s.Binder) else (True, False)


def _is_written(test: s.Operation) -> bool:
    """The tests that stand for a chart, an order or a move of cards borrow the place of something else."""
    return bool(_SIGN.search(test.place.text)) and all(part.place != test.place for part in test.operands)


def names_written(*declared: d.Declaration) -> list[str]:
    literals = (node.value for node in s.walk(*declared) if isinstance(node, s.Literal))
    return [name for name in literals if isinstance(name, str)]
