"""Paying more for worse odds, and nothing in return. The inputs other than the cost are searched on a grid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from odds.answers.asking import Asker
from odds.answers.distribution import Distribution
from odds.answers.results import Answer, Chance, Result, compare, headline
from odds.answers.wording import decimal, percent
from odds.errors import OddsError
from odds.language import declarations as d
from odds.language.values import Value, in_words
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.findings import Finding, Proof
from verify.ledger.context import REPLAY_SHARE, Context, proof

_GRID = 200
_MOST_COSTS = 200
_SHARE_OF_WORK = 25


class _Trap(NamedTuple):
    cheaper: Answer
    dearer: Answer


def check(context: Context) -> Iterator[Finding | Proof]:
    for question in context.model.questions.values():
        ranked = [show for show in question.shows if show.better]
        for cost in question.parameters if ranked else ():
            if cost.cost and cost.domain and cost.domain.values:
                context.doing(f"traps in {question.name}")
                yield _search(context, question, cost, cost.domain.values, ranked)


def persists(context: Context, finding: Finding) -> bool:
    """Whether some price is still a trap, with the other inputs as in the witness."""
    question = context.model.questions[finding.subject]
    cost = next(one for one in question.parameters if one.name == finding.detail)
    ranked, prices = [show for show in question.shows if show.better], (cost.values or ())[:_MOST_COSTS]
    chances = {one.name for one in question.parameters if grids.domain_of(one).kind == "chance"}
    point: Point = {
        n: Fraction(v) if n in chances and v is not None else v for n, v in finding.witness.items()
    }
    budget = context.limits.work // _SHARE_OF_WORK
    return _first_trap(_asker(context, question), cost, prices, ranked, point, budget)[0] is not None


def _asker(context: Context, question: d.Question) -> Asker:
    return context.asker(question, context.meter(REPLAY_SHARE))


def _search(
    context: Context, question: d.Question, cost: d.Input, prices: Sequence[Value], ranked: list[d.Show]
) -> Finding | Proof:
    asker, others = _asker(context, question), [one for one in question.parameters if one is not cost]
    traps, reaches, budget = list[_Trap](), list[int](), context.limits.work // _SHARE_OF_WORK
    for point in grids.sample(others, _GRID):
        if (traps and context.terse) or asker.engine.meter.spent > budget * (1 if reaches else 8):
            break
        trap, reach = _first_trap(
            asker, cost, prices[:_MOST_COSTS], ranked, point, asker.engine.meter.spent + 3 * budget
        )
        traps += [trap] if trap else []
        reaches += [len(prices) if trap else reach] if trap or reach >= min(2, len(prices)) else []
    lines, reach = len(reaches), min(reaches, default=1)
    complete = reach == len(prices) and lines == grids.size_of(others)
    over = f"{'all' if complete else 'a grid of'} {lines} combination{'s' * (lines != 1)} of the other inputs"
    costs = f"{cost.title} {prices[0]}..{prices[reach - 1]}"
    if not others:
        over = costs
    elif reach < len(prices):
        over += f", each with at least {costs}"
    if not lines:
        return context.unknown(
            "trap",
            question.name,
            question.place,
            f"whether more {cost.title} is ever worse",
            "no answer came within budget",
            cost.name,
        )
    if not traps:
        return proof(
            "trap",
            question,
            f"More {cost.title} is never worse in every way",
            over,
            verdict="proved" if complete else "bounded",
        )
    least = min(traps, key=lambda trap: grids.nearness(question.parameters, dict(trap.dearer.inputs)))
    witness, pair = dict(least.dearer.inputs), [answer.inputs[cost.name] for answer in least]
    extent = f"{len(traps)} of {over}" if others else f"the first such step in {over}"
    return context.finding(
        "trap",
        question.name,
        cost.place,
        f"Paying more is worse in every way. {_in_words(context, others, cost, ranked, least)}",
        witness,
        lambda: _first_trap(_asker(context, question), cost, pair, ranked, witness, budget)[0] is not None,
        detail=cost.name,
        verdict="refuted" if complete else "bounded",
        extent=extent,
        witness_told=True,
        command=context.command(question, witness | {cost.name: ",".join(map(in_words, pair))}),
        help="soften what grows worse with the cost, or warn players that more is not better",
    )


def _first_trap(
    asker: Asker, cost: d.Input, prices: Sequence[Value], ranked: list[d.Show], point: Point, budget: int
) -> tuple[_Trap | None, int]:
    """Where the main result gets worse with the next price and no ranked result gets better, if anywhere.

    With it comes the number of prices that could be compared.
    """
    names, cheaper = [show.name for show in ranked], None
    for reach, price in enumerate(prices):
        try:
            dearer = asker.attempt(point | {cost.name: price}, names)
        except OddsError:
            return None, reach
        if any(map(_is_open, dearer.results.values())):
            return None, reach
        if cheaper and _is_worse(ranked, cheaper, dearer):
            return _Trap(cheaper, dearer), reach + 1
        if asker.engine.meter.spent > budget:
            return None, reach + 1
        cheaper = dearer
    return None, len(prices)


def _is_open(result: Result) -> bool:
    return result.is_bounded or (isinstance(result, Distribution) and result.is_open and result.mean is None)


def _is_worse(ranked: list[d.Show], cheaper: Answer, dearer: Answer) -> bool:
    changes = [
        compare(dearer.results.get(show.name), cheaper.results.get(show.name), show.better or "")
        for show in ranked
    ]
    return changes[0] == -1 and 1 not in changes


def _in_words(
    context: Context, others: list[d.Input], cost: d.Input, ranked: list[d.Show], trap: _Trap
) -> str:
    def figure(answer: Answer, name: str) -> str:
        value = headline(answer.results.get(name))
        if value is None:
            return "never"
        return percent(value) if isinstance(answer[name], Chance) else decimal(value)

    def change(show: d.Show) -> str:
        before, after = (figure(answer, show.name) for answer in trap)
        return f"“{d.titled(show.name, show.label)}” from {before} to {after}"

    cheaper, dearer = (context.model.say(answer.inputs[cost.name]) for answer in trap)
    said = context.said(others, grids.unusual(others, dict(trap.dearer.inputs)))
    going = f"With {said}, going" if said else "At the defaults, going" if others else "Going"
    return f"{going} from {cost.title} {cheaper} to {dearer} takes {', and '.join(map(change, ranked))}"
