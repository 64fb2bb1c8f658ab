"""The places in a rulebook's text that the verifier speaks of: where a rule could fail, and where a number stands."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from odds.errors import Place
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.builtins import COMPARISONS


class Site(NamedTuple):
    """A possible fault, which the solver and the engine both name in this way."""

    check: str
    place: Place


def promises(declared: d.Declaration) -> Iterator[tuple[Site, str]]:
    """Each site in one declaration that is worth a line in a report, with what holds if it never fails.

    A look-up has no words of its own.
    """
    for node in s.walk(declared):
        match node:
            case s.Cases():
                if node.otherwise is None:
                    yield Site("gap", node.place), "Some case always applies"
                if len(node.arms) > 1:
                    yield Site("overlap", node.place), "No two cases apply at once"
            case s.Operation(name="/" | "//" | "mod", operands=(_, divisor)) if _may_be_zero(divisor):
                yield Site("out-of-range", node.place), f"The divisor `{divisor.place.text}` is never 0"
            case s.Lookup(holder=s.Call(kind="table") | s.Word()):
                yield Site("gap", node.place), ""
            case s.Repeat():
                yield Site("dead-end", node.place), "Going round again ends with probability 1"
            case s.Choose():
                yield Site("gap", node.place), f"There is always a choice of `{node.binder.name}`"
            case s.Deal():
                yield (
                    Site("out-of-range", node.place),
                    f"`{node.deck_place.text}` always has enough left to draw",
                )
            case d.Rule(result=d.Domain() as domain) | d.State(domain=d.Domain() as domain):
                within = "one of its listed outcomes" if domain.options else f"within {domain}"
                if domain.kind not in ("number", "text"):
                    yield Site("out-of-range", domain.place), f"{node.title} is always {within}"
            case d.Claim():
                yield Site("broken-claim", node.place), node.label or node.title


def _may_be_zero(node: s.Expr) -> bool:
    return not (isinstance(node, s.Literal) and node.value)


def case_tests(declared: d.Declaration, place: Place) -> list[s.Expr]:
    """The tests of the `cases` that stands at a place, if one does."""
    cases = (node for node in s.walk(declared) if isinstance(node, s.Cases) and node.place == place)
    return [arm.test for node in cases for arm in node.arms]


class StatedNumber(NamedTuple):
    place: Place
    value: int
    put: Callable[[int], None]
    """Changes it in the model. Whatever was lowered from the model is then out of date."""


def stated_numbers(declared: d.Declaration) -> Iterator[StatedNumber]:
    """The whole numbers that its own lines state, outside its declared ranges."""
    ranges = {part for node in s.walk(declared) if isinstance(node, d.Domain) for part in s.walk(node)}
    for node in s.walk(declared):
        if isinstance(node, s.Literal) and type(node.value) is int and node not in ranges:
            if node.place.line >= declared.place.line:
                yield StatedNumber(node.place, node.value, partial(setattr, node, "value"))


def comparisons(declared: d.Declaration) -> Iterator[tuple[str, Place, Place]]:
    """The sign of each, its place, and that of its left side."""
    for node in s.walk(declared):
        if isinstance(node, s.Operation) and node.name in COMPARISONS:
            yield node.name, node.place, node.operands[0].place


def arms(declared: d.Declaration) -> Iterator[Place]:
    """Where each case stands."""
    return (node.place for node in s.walk(declared) if isinstance(node, s.Arm))


def lines_of(declared: d.Declaration) -> set[int]:
    return {node.place.line for node in s.walk(declared)}
