"""Makes one total of a sum of totals, such as `gold + 3 * gems`, so that a chain has one reward in place of several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from typing import cast

from odds.core import ir
from odds.core.analysis import Names, only_earned, rebuilt, rewritten, uses, walk
from odds.exact.runtime import Query, Runtime
from odds.language.values import Rational, Value, is_rational, whole

SCORE = "#score"
Weights = tuple[tuple[str, Rational], ...]


def totals_read(query: Query) -> Names:
    """The states in the subject that are only added to. A plan may turn on any that is not declared a total."""
    process = query.run.process
    totals = only_earned(process.step) - uses(*(ending.test for ending in process.endings))
    return uses(query.look.subject) & totals.intersection(
        process.totals if query.look.aim else process.state_names
    )


def is_additive(subject: ir.Term) -> bool:
    """Whether it is one variable, or the score plus something that reads no total."""
    first = subject.operands[0] if isinstance(subject, ir.Apply) and subject.operator == "+" else None
    return isinstance(subject, ir.Var) or (isinstance(first, ir.Var) and first.name == SCORE)


def scored(runtime: Runtime, query: Query) -> Query:
    """The same query, of a process that also keeps the score. It is unchanged unless one sum has all its totals."""
    look, process = query.look, query.run.process
    if not isinstance(look, ir.After | ir.AtEnd) or process.secrets or query.run.origin:
        return query
    totals = totals_read(query)
    known = dict(zip((name for name, _ in look.captured), query.captured, strict=True))

    def changed(node: ir.Node, old: ir.Node, new: ir.Term) -> ir.Node:
        return new if node is old else rebuilt(node, partial(changed, old=old, new=new))

    for node in () if any(isinstance(n, ir.Binder) for n in walk(look.subject)) else walk(look.subject):
        if not isinstance(node, ir.Apply):
            continue
        terms = list(_summands(node, 1, known))
        weights = tuple(
            (term.name, k) for term, k in terms if isinstance(term, ir.Var) and term.name in totals
        )
        others = [(term, k) for term, k in terms if not (isinstance(term, ir.Var) and term.name in totals)]
        rest = [ir.Apply("*", (ir.Const(k), term), look.place) for term, k in others]
        added = [reduce(lambda a, b: ir.Apply("+", (a, b), look.place), rest)] if rest else []
        score = ir.Apply("+", (ir.Var(SCORE), *added), look.place) if added else ir.Var(SCORE)
        subject = cast(ir.Term, changed(look.subject, node, score))
        if weights and totals.isdisjoint(uses(subject)):
            keeping = runtime.compiled((SCORE, process, weights), partial(_keeping_score, process, weights))
            return replace(
                query, look=replace(look, subject=subject), run=replace(query.run, process=keeping)
            )
    return query


def _summands(
    term: ir.Term, weight: Rational, known: Mapping[str, Value]
) -> Iterator[tuple[ir.Term, Rational]]:
    def value(part: ir.Term) -> Value:
        return known.get(part.name) if isinstance(part, ir.Var) else getattr(part, "value", None)

    match term:
        case ir.Apply(operator="+" | "-" as sign, operands=(first, second)):
            yield from _summands(first, weight, known)
            yield from _summands(second, weight if sign == "+" else -weight, known)
        case ir.Apply(operator="*", operands=(first, second)) if is_rational(factor := value(first)):
            yield from _summands(second, whole(weight * factor), known)
        case ir.Apply(operator="*", operands=(first, second)) if is_rational(factor := value(second)):
            yield from _summands(first, whole(weight * factor), known)
        case ir.Apply(operator="/", operands=(first, second)) if is_rational(by := value(second)) and by:
            yield from _summands(first, whole(Fraction(weight) / by), known)
        case _:
            yield term, weight


def _keeping_score(process: ir.Process, weights: Weights) -> ir.Process:
    place = process.declared.place

    def earned(total: str, amount: ir.Term) -> Iterator[ir.Op]:
        products = (ir.Apply("*", (ir.Const(k), amount), place) for name, k in weights if name == total)
        return (ir.Earn(SCORE, product, place) for product in products)

    opening = (op for name in dict(weights) for op in earned(name, ir.Var(name)))
    like = process.states[process.state_names.index(weights[0][0])].declared
    return replace(
        process,
        states=(*process.states, ir.State(replace(like, name=SCORE, total=True), None)),
        start=(*process.start, ir.Let(SCORE, ir.Const(0), place), *opening),
        step=rewritten(
            process.step, lambda op: (op, *earned(op.name, op.amount)) if isinstance(op, ir.Earn) else (op,)
        ),
    )
