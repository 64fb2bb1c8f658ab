"""Paying more for worse odds, and nothing in return. The inputs other than the cost are searched on a grid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from odds.answers.asking import Asker
from odds.answers.results import Answer, Chance, headline, merit
from odds.answers.wording import decimal, percent
from odds.errors import OddsError
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.values import in_words
from verify import grids
from verify.findings import Finding, Proof
from verify.grids import Point
from verify.inspection import Inspection, proof

_GRID = 200
_MOST_COSTS = 200
_SHARE_OF_WORK = 25


class _Trap(NamedTuple):
    cheaper: Answer
    dearer: Answer


def check(inspection: Inspection) -> Iterator[Finding | Proof]:
    for question in inspection.model.questions.values():
        ranked = [show for show in question.shows if show.better]
        for cost in question.parameters if ranked else ():
            if cost.cost and cost.domain and cost.domain.values:
                inspection.doing(f"traps in {question.name}")
                yield _search(inspection, question, cost, cost.domain.values, ranked)


def _asker(inspection: Inspection, question: d.Question) -> Asker:
    return inspection.asker(question, inspection.meter(share=20))


def _search(
    inspection: Inspection, question: d.Question, cost: d.Input, prices: Sequence[Any], ranked: list[s.Show]
) -> Finding | Proof:
    asker, others = _asker(inspection, question), [one for one in question.parameters if one is not cost]
    traps, lines, complete = [], 0, len(prices) <= _MOST_COSTS
    budget = inspection.limits.work // _SHARE_OF_WORK
    for point in grids.sample(others, _GRID):
        if asker.engine.meter.spent > budget:
            break
        try:
            trap = _first_trap(asker, cost, prices[:_MOST_COSTS], ranked, point, 4 * budget)
        except OddsError:
            complete = False
            continue
        lines += 1
        traps += [trap] if trap else []
    complete = complete and lines == grids.size_of(others)
    over = f"{'all' if complete else 'a grid of'} {lines} combination{'s' * (lines != 1)} of the other inputs"
    if not others:
        over = f"{cost.title} {prices[0]}..{prices[:_MOST_COSTS][-1]}"
    if not lines:
        return inspection.unknown(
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
    least = min(traps, key=lambda trap: grids.smallness(question.parameters, dict(trap.dearer.inputs)))
    witness, pair = dict(least.dearer.inputs), [answer.inputs[cost.name] for answer in least]
    extent = f"{len(traps)} of {over}" if others else f"the first such step in {over}"
    if traps[0] is not least and all(traps[0].dearer.inputs[one.name] == one.default for one in others):
        extent += f". {_in_words(inspection, others, cost, ranked, traps[0])}"
    return inspection.finding(
        "trap",
        question.name,
        cost.place,
        f"Paying more is worse in every way. {_in_words(inspection, others, cost, ranked, least)}",
        witness,
        lambda: _first_trap(_asker(inspection, question), cost, pair, ranked, witness, budget) is not None,
        detail=cost.name,
        verdict="refuted" if complete else "bounded",
        extent=extent,
        command=inspection.command(question, witness | {cost.name: ",".join(map(in_words, pair))}),
        help="soften what grows worse with the cost, or warn players that more is not better",
    )


def _first_trap(
    asker: Asker, cost: d.Input, prices: Sequence[Any], ranked: list[s.Show], point: Point, budget: int
) -> _Trap | None:
    """The main result gets worse with the next price, and no ranked result gets better."""
    names = [show.name for show in ranked]
    for cheaper, dearer in pairwise(asker.attempt(point | {cost.name: price}, names) for price in prices):
        if asker.engine.meter.spent > budget:
            raise OddsError("over budget")
        merits = [
            [merit(answer.results.get(show.name), show.better or "") for answer in (cheaper, dearer)]
            for show in ranked
        ]
        changes = [
            (after > before) - (after < before)
            for before, after in merits
            if before is not None and after is not None
        ]
        if None not in merits[0] and changes[0] < 0 and max(changes) <= 0:
            return _Trap(cheaper, dearer)
    return None


def _in_words(
    inspection: Inspection, others: list[d.Input], cost: d.Input, ranked: list[s.Show], trap: _Trap
) -> str:
    def figure(answer: Answer, name: str) -> str:
        value = headline(answer.results.get(name))
        if value is None:
            return "never"
        return percent(value) if isinstance(answer[name], Chance) else decimal(value)

    def change(show: s.Show) -> str:
        before, after = (figure(answer, show.name) for answer in trap)
        return f"“{d.titled(show.name, show.label)}” from {before} to {after}"

    cheaper, dearer = (inspection.model.say(answer.inputs[cost.name]) for answer in trap)
    said = inspection.said(others, {one.name: trap.dearer.inputs[one.name] for one in others})
    going = f"With {said}, going" if said else "Going"
    return f"{going} from {cost.title} {cheaper} to {dearer} takes {', and '.join(map(change, ranked))}"
