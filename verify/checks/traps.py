"""Paying more, or having more of a good thing, never gives only worse odds. The other inputs are searched on a grid."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Self

from odds.answers.asking import Asker
from odds.answers.distribution import Distribution
from odds.answers.results import Answer, Chance, Result, compare, headline
from odds.answers.wording import counted, decimal, percent
from odds.errors import OddsError
from odds.language import declarations as d
from odds.language.values import Value, in_words, listed
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.evidence.replay import Incomplete
from verify.findings import Finding, Proof, Struck
from verify.ledger.context import REPLAY_SHARE, Context, proof, sentence
from verify.ledger.obligation import Decision, Inspected, Obligation
from verify.ledger.search import on_grid

_GRID = 200
_MOST_COSTS = 200
_SHARE_OF_WORK, _SHARE_OF_DIP = 25, 800
_DIP_VALUES = 40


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
        values = grids.domain_of(cost).values or ()
        values = sorted(values, key=grids.number) if cost.better and not isinstance(values, range) else values
        self._cost, self._prices = cost, values[::-1] if cost.better == "lower" else values
        self._more = f"{'less' if cost.better == 'lower' else 'more'} {cost.title}"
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
        costs = (parameter for parameter in question.parameters if parameter.cost or parameter.better)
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
        words = sentence(f"{self._more} is never worse in every way")
        yield proof(self.check, self.declared, words, self._searched()[1])

    def unknown(self, decision: Decision[_Trap]) -> Finding:
        question, why = f"whether {self._more} is ever worse", "no answer came within budget"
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
        words = "Paying more is worse in every way"
        help = "soften what grows worse with the cost, or warn players that more is not better"
        if cost.better:
            words = f"{cost.title} is marked `{cost.better} is better`, but works the other way"
            help = f"check the sign of `{cost.name}` wherever the rules use it, or take out the mark"
        return context.finding(
            self.check,
            question.name,
            cost.place,
            f"{words}. {_in_words(context, self.parameters, cost, self._ranked, least)}",
            witness,
            detail=cost.name,
            verdict="refuted" if complete else "bounded",
            extent=f"{len(traps)} of {over}" if self.parameters else f"the first such step in {over}",
            struck=Struck(len(traps), grids.ranges_of(question.parameters)) if complete else None,
            witness_told=True,
            reproduction=context.reproduction(question, witness | {cost.name: ",".join(map(in_words, pair))}),
            help=help,
        )

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return self.context.model.uses(self.declared)


class NoDip(Inspected):
    """No ranked result gets worse and then better again as an unmarked input rises, all else at its default."""

    check, undecided = "trap", "possible"
    declared: d.Question

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Question]:
        return NoTrap.declarations(model)

    @classmethod
    def of(cls, context: Context, question: d.Question) -> Iterator[Self]:
        for given in question.parameters:
            if grids.domain_of(given).kind == "range" and not (given.cost or given.better or given.optional):
                yield cls(context, question, detail=given.name)

    def results(self) -> Iterator[Finding]:
        context, question = self.context, self.declared
        given = next(given for given in question.parameters if given.name == self.detail)
        ranked, values = [show for show in question.shows if show.better], given.values or ()
        usual, answers = grids.defaults(question.parameters), list[Answer]()
        asker = context.remembered(
            NoDip,
            lambda: Asker(context.model, question, context.readings, context.meter(_SHARE_OF_DIP), True),
        )
        meter = asker.engine.meter
        with suppress(OddsError):
            for value in values[:: len(values) // _DIP_VALUES + 1]:
                if meter.spent < meter.limits.work:
                    answers.append(asker.attempt(usual | {given.name: value}, [show.name for show in ranked]))
        for show in ranked:
            if dip := _dip(show, answers):
                at = [in_words(answer.inputs[given.name]) for answer in dip]
                figures = [
                    f"{_figure(answer, show.name)} at {value}" for answer, value in zip(dip, at, strict=True)
                ]
                yield context.finding(
                    self.check,
                    question.name,
                    given.place,
                    f"“{d.titled(show.name, show.label)}” gets worse and then better again as {given.title} rises:"
                    f" {listed(figures)}",
                    detail=f"dip {given.name}",
                    graded="note",
                    reproduction=context.reproduction(question, {given.name: ",".join(at)}),
                    help="check the rules at the low point, or mark which way the input is better",
                )
                return

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return ()


def _dip(show: d.Show, answers: list[Answer]) -> tuple[Answer, Answer, Answer] | None:
    """The last answer before the result first gets worse, the low point, and the first that is better again."""
    shown = [answer for answer in answers if headline(answer.results.get(show.name)) is not None]
    peak = None
    for before, after in pairwise(shown):
        change = compare(after[show.name], before[show.name], show.better or "")
        if peak and change == 1:
            return peak, before, after
        peak = peak or (before if change == -1 else None)
    return None


def _first_trap(
    asker: Asker, cost: d.Input, prices: Sequence[Value], ranked: list[d.Show], point: Point, budget: int
) -> tuple[_Trap | None, int]:
    """Where the next price makes the main result worse, or any for a marked input, and no ranked result better.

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
        if cheaper and _is_worse(ranked, cheaper, dearer, any_result=bool(cost.better)):
            return _Trap(cheaper, dearer), reach + 1
        if asker.engine.meter.spent > budget:
            return None, reach + 1
        cheaper = dearer
    return None, len(prices)


def _is_open(result: Result) -> bool:
    return result.is_bounded or (isinstance(result, Distribution) and result.is_open and result.mean is None)


def _is_worse(ranked: list[d.Show], cheaper: Answer, dearer: Answer, any_result: bool) -> bool:
    changes = [
        compare(dearer.results.get(show.name), cheaper.results.get(show.name), show.better or "")
        for show in ranked
    ]
    return -1 in (changes if any_result else changes[:1]) and 1 not in changes


def _figure(answer: Answer, name: str) -> str:
    value = headline(answer.results.get(name))
    if value is None:
        return "never"
    return percent(value) if isinstance(answer[name], Chance) else decimal(value)


def _in_words(
    context: Context, others: Sequence[d.Input], cost: d.Input, ranked: list[d.Show], trap: _Trap
) -> str:
    def change(show: d.Show) -> str:
        before, after = (_figure(answer, show.name) for answer in trap)
        return f"“{d.titled(show.name, show.label)}” from {before} to {after}"

    cheaper, dearer = (context.model.say(answer.inputs[cost.name]) for answer in trap)
    said = context.said(others, grids.unusual(others, dict(trap.dearer.inputs)))
    going = f"With {said}, going" if said else "At the defaults, going" if others else "Going"
    worse = [show for show in ranked if not cost.better or _is_worse([show], *trap, any_result=True)]
    return f"{going} from {cost.title} {cheaper} to {dearer} takes {', and '.join(map(change, worse))}"
