"""The places where a rule could fail, which the solver and the engine both name in the same way."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from odds.errors import Place
from odds.language import declarations as d
from odds.language import syntax as s


class Site(NamedTuple):
    check: str
    place: Place

    @property
    def has_no_answer(self) -> bool:
        return self.check in ("gap", "overlap")


def promises(model: d.Model, declared: d.Declaration) -> Iterator[tuple[Site, str]]:
    """Each site in one declaration that is worth a line in a report, with what holds if it never fails."""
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
                yield Site("gap", node.place), f"`{node.place.text}` always has an entry"
            case s.Repeat():
                yield Site("dead-end", node.place), "Going round again ends with probability 1"
            case s.Choose():
                yield Site("gap", node.place), f"There is always a choice of `{node.binder.name}`"
            case d.Rule(result=d.Domain() as domain) | d.State(domain=d.Domain() as domain):
                within = "one of its listed outcomes" if domain.options else f"within {domain}"
                if domain.kind not in ("number", "text"):
                    yield Site("out-of-range", domain.place), f"{node.title} is always {within}"
            case d.Claim():
                yield Site("broken-claim", node.place), node.label or node.title


def can_fail(model: d.Model, node: s.Node) -> bool:
    """Whether anything in a piece of syntax, or in what it uses, could be at fault."""
    for part in s.walk(node, *(used for used in model.uses(node) if isinstance(used, d.Routine))):
        match part:
            case (
                s.Cases()
                | s.Lookup()
                | s.Repeat()
                | s.Choose()
                | d.Claim()
                | s.Operation(name="happens" | "^")
            ):
                return True
            case d.Rule(result=d.Domain()) | d.State(domain=d.Domain()):
                return True
            case s.Operation(name="/" | "//" | "mod", operands=(_, divisor)) if _may_be_zero(divisor):
                return True
            case s.Operation(name="min" | "max", operands=(items,)) if not _has_items(items):
                return True
            case s.Dice() if (
                part.modifiers or part.explode or not all(_positive(x) for x in (part.count, part.faces))
            ):
                return True
            case s.Call(kind="rule" | "process") if any(
                p.domain and not p.inherited for p in model.target(part).parameters
            ):
                return True
    return False


def _may_be_zero(node: s.Expr) -> bool:
    return not (isinstance(node, s.Literal) and node.value)


def _has_items(node: s.Expr) -> bool:
    return isinstance(node, s.Operation) and node.name == "list" and bool(node.operands)


def _positive(node: s.Expr) -> bool:
    return isinstance(node, s.Literal) and type(node.value) is int and node.value > 0
