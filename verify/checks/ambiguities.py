"""Rulings that matter: where, on a grid of inputs, their readings differ most."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from odds.answers.asking import Asker
from odds.answers.distribution import Distribution
from odds.answers.results import (
    Answer,
    Fact,
    NoResult,
    Note,
    difference,
    differing_parts,
)
from odds.answers.wording import counted
from odds.core import ir, questions
from odds.core.analysis import walk_calls
from odds.core.subjects import as_question
from odds.errors import OddsError, OverBudget
from odds.language import declarations as d
from odds.language.values import Value, in_words
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.findings import Contrast, Entry, Finding, Proof
from verify.ledger.context import Context, proof
from verify.ledger.obligation import Decision, Obligation
from verify.ledger.search import on_grid

_GRID = 80
_ASKED = "#question"
_LEAST_SHARE = 100
_SHARE_OF_WORK = 14
"""The rulings share this fraction of the work limit. One goes over its part only until it has found a difference."""


class _Difference(NamedTuple):
    rank: tuple[bool, Fraction]
    """Whether both readings have odds to compare, and how far apart they are."""
    question: d.Question
    result: questions.Result
    reading: Value
    answers: tuple[Answer, Answer]


class _Asker(Asker):
    """Keeps the chains of one set of inputs from one result to the next."""

    _begun: Mapping[str, Value] | None = None

    def begin(self, inputs: Mapping[str, Value]) -> None:
        if inputs is not self._begun:
            self._begun = None
            super().begin(inputs)
            self._begun = inputs


class _Rivals(NamedTuple):
    """One question under the reading in force and under each other one, and the results that read the ruling."""

    ours: _Asker
    others: list[tuple[Value, _Asker]]
    shows: list[questions.Result]


class ReadingsAgree(Obligation[_Difference]):
    """A case is a question that depends on the ruling, and its inputs."""

    check, undecided = "ambiguity", "bounded"
    declared: d.Input

    def __init__(self, context: Context, ruling: d.Input) -> None:
        super().__init__(context, ruling)
        share = min(_LEAST_SHARE, _SHARE_OF_WORK * len(self.declarations(context.model)))
        self.meter, self._budget = context.meter(share // 2), context.limits.work // share
        self._questions = {
            question.name: (model, question) for model, question in _questions(context.model, ruling)
        }
        self._points, self._cases, self._differs = self._every_point(), 0, False

    @classmethod
    def declarations(cls, model: d.Model) -> list[d.Input]:
        return [setting for setting in model.settings.values() if setting.kind == "ruling"]

    @classmethod
    def reads(cls, model: d.Model, ruling: d.Input) -> Iterable[d.Declaration]:
        asking = [question for question in model.questions.values() if ruling in model.uses(question)]
        return asking or [rule for rule in model.rules.values() if ruling in model.uses(rule)]

    def grid(self) -> Iterator[Point]:
        """It goes on from where it was left."""
        return self._points

    def _every_point(self) -> Iterator[Point]:
        for _, question in self._questions.values():
            last_step = self.meter.spent + 3 * self._budget
            for point in grids.sample(question.parameters, _GRID):
                if self.meter.spent > last_step:
                    break
                yield {_ASKED: question.name, **point}

    def used(self) -> float:
        return self.meter.spent / max(1, self._budget) if self._differs else 0

    def _rivals(self, name: str) -> _Rivals:
        def made() -> _Rivals:
            (model, question), ruling = self._questions[name], self.declared
            ours = _Asker(model, question, self.context.readings, self.meter, brief=True)
            others = [
                (reading, _Asker(model, question, other.readings, self.meter, brief=True))
                for _, reading, other in self.context.other_readings([ruling])
            ]
            guarded = _reads(ours.lowered.guard, ruling)
            return _Rivals(
                ours,
                others,
                [show for show in ours.lowered.results if guarded or _reads(show.routine, ruling)],
            )

        return self.context.remembered((self, name), made)

    def examine(self, point: Point) -> _Difference | None:
        inputs = {name: value for name, value in point.items() if name != _ASKED}
        found = list(_differences(self._rivals(str(point[_ASKED])), inputs))
        self._cases, self._differs = self._cases + 1, self._differs or bool(found)
        return max(found, key=lambda difference: difference.rank, default=None)

    def _over(self) -> str:
        return f"a grid of {counted(self._cases, 'set')} of inputs"

    def proofs(self, decision: Decision[_Difference]) -> Iterator[Proof]:
        if self._cases:
            yield proof(
                self.check, self.declared, "No difference was found between its readings", self._over()
            )

    def findings(self, decision: Decision[_Difference]) -> Iterator[Finding]:
        assert decision.evidence
        widest, later = decision.evidence, on_grid(self)
        while widest.rank < (True, Fraction(1)) and (found := next(later, None)):  # none is wider than that
            widest = max(widest, found[1], key=lambda difference: difference.rank)
        if not widest.result.processes:
            widest = _plainest(self._rivals(widest.question.name), widest)
        yield _finding(self.context, self.declared, widest, self._over())

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return ()

    @classmethod
    def reported(cls, own: list[Entry], everything: Sequence[Entry]) -> list[Entry]:
        """The ruling that moves a result most comes first."""
        return sorted(
            own, key=lambda entry: [-found.contrast.shift for found in entry.findings if found.contrast]
        )


def _questions(model: d.Model, ruling: d.Input) -> list[tuple[d.Model, d.Question]]:
    """Those that depend on the ruling, those without processes first; failing that, its rules put as questions."""
    asking = [question for question in model.questions.values() if ruling in model.uses(question)]
    asking.sort(key=lambda question: any(isinstance(used, d.Process) for used in model.uses(question)))
    return [(model, question) for question in asking] or [
        as_question(model, rule)
        for rule in model.rules.values()
        if rule.ranged and ruling in model.uses(rule)
    ]


def _reads(routine: ir.Routine, ruling: d.Input) -> bool:
    reads = (
        node
        for node in walk_calls(*routine.body)
        if isinstance(node, ir.Apply) and node.operator == "reading"
    )
    return any(
        isinstance(name, ir.Const) and name.value == ruling.name for node in reads for name in node.operands
    )


def _plainest(rivals: _Rivals, widest: _Difference) -> _Difference:
    """With each input back at its default, unless that narrows the difference."""
    for parameter in widest.question.parameters:
        point, usual = dict(widest.answers[0].inputs), grids.usual(parameter)
        if point[parameter.name] != usual:
            found = _differences(rivals._replace(shows=[widest.result]), point | {parameter.name: usual})
            widest = next((other for other in found if other.rank >= widest.rank), widest)
    return widest


def _differences(rivals: _Rivals, point: Point) -> Iterator[_Difference]:
    """A result that follows a process is costly, so it is tried only until one of them shows a difference."""
    ours, others, shows = rivals
    for show in sorted(shows, key=lambda show: bool(show.processes)):
        try:
            mine = ours.attempt(point, [show.name])
            theirs = [(reading, other.attempt(point, [show.name])) for reading, other in others]
        except OverBudget:
            return
        except OddsError:
            continue
        differs = False
        for reading, answer in theirs:
            results = mine.results.get(show.name), answer.results.get(show.name)
            if gap := difference(*results):
                yield _Difference(
                    (
                        not any(result is None or isinstance(result, Fact | NoResult) for result in results),
                        gap,
                    ),
                    ours.question,
                    show,
                    reading,
                    (mine, answer),
                )
                differs = True
        if differs and show.processes:
            return


def _finding(context: Context, ruling: d.Input, widest: _Difference, over: str) -> Finding:
    question, name, witness = widest.question, widest.result.name, dict(widest.answers[0].inputs)
    readings = [in_words(reading) for reading in (context.readings[ruling.name], widest.reading)]
    figures = tuple(
        (reading, *_figure(answer, other, name))
        for answer, other, reading in zip(widest.answers, widest.answers[::-1], readings, strict=True)
    )
    mine, theirs = (f"{figure}{what} under {reading}" for reading, figure, what in figures)
    said = context.said(question.parameters, grids.unusual(question.parameters, witness))
    title = d.titled(name, widest.result.show.label)
    for input_name, value in witness.items():
        title = title.replace(f"{{{input_name}}}", context.model.say(value))
    reproduction = context.reproduction(question, witness)
    where = f"In `{question.name}` with {said}" if said else f"In `{question.name}`"
    return context.finding(
        "ambiguity",
        ruling.name,
        ruling.place,
        f"{ruling.label or ruling.title}: the readings differ. {where}, “{title}” is {mine}, but {theirs}",
        witness,
        verdict="bounded",
        extent=f"the widest difference on {over}",
        reproduction=reproduction and replace(reproduction, compares_readings=True),
        witness_told=True,
        contrast=Contrast(
            widest.rank[1],
            f"{question.name}.{name}" if reproduction else name,
            tuple(figure[:2] for figure in figures),
        ),
        help="settle it in the rules' own text",
    )


def _figure(answer: Answer, other: Answer, name: str) -> tuple[str, str]:
    """The figure, and the words that say what it is."""
    result, rival = answer.results.get(name), other.results.get(name)
    if answer.refused:
        return "left open" if isinstance(answer.refused, Note) else "forbidden", ""
    if result is None or not result.cell:
        return "without a value", ""
    if isinstance(result, Distribution) and isinstance(rival, Distribution) and result.figure == rival.figure:
        for ours, _ in differing_parts(result, rival):
            return f"{ours.label} {ours.text}", " of the time"
    is_mean = result.figure is not None and result.cell_unit.startswith("mean")
    return result.cell, f"{result.cell_unit.removeprefix('mean')} on average" if is_mean else ""
