"""Paying more for worse odds, and nothing in return. The inputs other than the cost are searched on a grid."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from odds.answers.asking import Asker
from odds.answers.distribution import Distribution
from odds.answers.results import Answer, Chance, Result, compare, headline
from odds.answers.wording import counted, decimal, percent
from odds.errors import OddsError
from odds.language import declarations as d
from odds.language.values import Value, in_words
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.evidence.replay import Incomplete
from verify.findings import Finding, Proof, Struck
from verify.ledger.context import REPLAY_SHARE, Context, proof
from verify.ledger.obligation import Decision, Obligation
from verify.ledger.search import on_grid

_GRID = 200
_MOST_COSTS = 200
_SHARE_OF_WORK = 25


class _Trap(NamedTuple):
    cheaper: Answer
    dearer: Answer


class NoTrap(Obligation[_Trap]):
    """A case is a value for each of the other inputs, with every price."""

    check = "trap"
    declared: d.Question

    def __init__(self, context: Context, question: d.Question, cost: d.Input) -> None:
        super().__init__(context, question, detail=cost.name)
        self.parameters = [parameter for parameter in question.parameters if parameter is not cost]
        self._cost, self._prices = cost, grids.domain_of(cost).values or ()
        self._ranked = [show for show in question.shows if show.better]
        self.meter, self._budget = context.meter(REPLAY_SHARE), max(1, context.limits.work // _SHARE_OF_WORK)
        self._asker = Asker(context.model, question, context.readings, self.meter, brief=True)
        self._reaches: list[int] = []
        """For each case so far, the number of prices that could be compared."""

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Question]:
        return [
            question for question in model.questions.values() if any(show.better for show in question.shows)
        ]

    @classmethod
    def of(cls, context: Context, question: d.Question) -> Iterable[Self]:
        costs = (parameter for parameter in question.parameters if parameter.cost)
        return [cls(context, question, cost) for cost in costs if grids.domain_of(cost).values]

    def grid(self) -> Iterator[Point]:
        return grids.sample(self.parameters, _GRID)

    def used(self) -> float:
        return self.meter.spent / (self._budget * (1 if self._reaches else 8))

    def examine(self, point: Point) -> _Trap | None:
        prices, until = self._prices, self.meter.spent + 3 * self._budget
        trap, reach = _first_trap(self._asker, self._cost, prices[:_MOST_COSTS], self._ranked, point, until)
        if trap or reach >= min(2, len(prices)):
            self._reaches.append(len(prices) if trap else reach)
            self.undecided = "bounded"
        if not trap and reach < len(prices):
            raise Incomplete
        return trap

    def _searched(self) -> tuple[bool, str]:
        """Whether every case has been tried, and which have."""
        prices, cases, reach = self._prices, len(self._reaches), min(self._reaches, default=1)
        complete = reach == len(prices) and cases == grids.size_of(self.parameters)
        over = f"{'all' if complete else 'a grid of'} {counted(cases, 'combination')} of the other inputs"
        costs = f"{self._cost.title} {prices[0]}..{prices[reach - 1]}"
        if not self.parameters:
            return complete, costs
        return complete, f"{over}, each with at least {costs}" if reach < len(prices) else over

    def proofs(self, decision: Decision[_Trap]) -> Iterator[Proof]:
        words = f"More {self._cost.title} is never worse in every way"
        yield proof(self.check, self.declared, words, self._searched()[1])

    def unknown(self, decision: Decision[_Trap]) -> Finding:
        question, why = f"whether more {self._cost.title} is ever worse", "no answer came within budget"
        return self.context.unknown(self.check, self.declared.name, self.place, question, why, self.detail)

    def findings(self, decision: Decision[_Trap]) -> Iterator[Finding]:
        assert decision.evidence
        yield self._finding([decision.evidence])

    def explained(self, finding: Finding, witness: Point) -> Finding:
        traps = [trap for _, trap in on_grid(self)]
        return replace(self._finding(traps), at_defaults=finding.at_defaults) if traps else finding

    def _finding(self, traps: list[_Trap]) -> Finding:
        context, question, cost, (complete, over) = self.context, self.declared, self._cost, self._searched()
        least = min(traps, key=lambda trap: grids.nearness(question.parameters, dict(trap.dearer.inputs)))
        witness, pair = dict(least.dearer.inputs), [answer.inputs[cost.name] for answer in least]
        ranges = ", ".join(f"{parameter.name}: {parameter.domain}" for parameter in question.parameters)
        return context.finding(
            self.check,
            question.name,
            cost.place,
            f"Paying more is worse in every way. {_in_words(context, self.parameters, cost, self._ranked, least)}",
            witness,
            detail=cost.name,
            verdict="refuted" if complete else "bounded",
            extent=f"{len(traps)} of {over}" if self.parameters else f"the first such step in {over}",
            struck=Struck(len(traps), ranges) if complete else None,
            witness_told=True,
            reproduction=context.reproduction(question, witness | {cost.name: ",".join(map(in_words, pair))}),
            help="soften what grows worse with the cost, or warn players that more is not better",
        )

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return self.context.model.uses(self.declared)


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
    context: Context, others: Sequence[d.Input], cost: d.Input, ranked: list[d.Show], trap: _Trap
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
