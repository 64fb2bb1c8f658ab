"""Rulings that matter: where, on a grid of inputs, their readings differ most."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from odds.answers.asking import Asker
from odds.answers.distribution import Distribution
from odds.answers.plans import Plan
from odds.answers.results import Answer, Chance, Fact, NoResult, Number, Wait, difference
from odds.answers.wording import decimal, percent
from odds.core import ir, questions
from odds.core.analysis import walk_calls
from odds.core.subjects import as_question
from odds.dice.bounds import gap
from odds.errors import OddsError, OverBudget
from odds.language import declarations as d
from odds.language.values import Value, in_words
from odds.limits import Meter
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.findings import Contrast, Finding, Proof
from verify.ledger.context import Context, proof

_GRID = 80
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
    """Works out each answer once, and keeps the chains of one set of inputs from one result to the next."""

    def __init__(self, model: d.Model, question: d.Question, readings: Point, meter: Meter) -> None:
        super().__init__(model, question, readings, meter, brief=True)
        self._begun: Mapping[str, Value] | None = None
        self._answers: dict[tuple[Value, ...], tuple[Answer, int]] = {}

    def begin(self, inputs: Mapping[str, Value]) -> None:
        if inputs is not self._begun:
            self._begun = None
            super().begin(inputs)
            self._begun = inputs

    def one(self, point: Point, name: str) -> Answer:
        """It is charged each time, so that no ruling's grid depends on those before it."""
        meter, key = self.engine.meter, (name, *point.values())
        if key in self._answers:
            meter.spent += self._answers[key][1]
        else:
            before = meter.spent
            self._answers[key] = self.attempt(point, [name]), meter.spent - before
        return self._answers[key][0]


def check(context: Context) -> Iterator[Finding | Proof]:
    ranked = []
    rulings = [one for one in context.model.settings.values() if one.kind == "ruling"]
    share = min(_LEAST_SHARE, _SHARE_OF_WORK * max(1, len(rulings)))
    meter, usual = context.meter(share // 2), dict[d.Question, _Asker]()
    for ruling in rulings:
        context.doing(f"the readings of {ruling.name}")
        widest, points = _widest(context, ruling, context.limits.work // share, meter, usual)
        over = f"a grid of {points} set{'s' * (points != 1)} of inputs"
        if widest:
            ranked.append((widest.rank[1], _finding(context, ruling, widest, over)))
        elif points:
            yield proof(
                "ambiguity",
                ruling,
                "No difference was found between its readings",
                over,
                verdict="bounded",
            )
    yield from (finding for _, finding in sorted(ranked, key=lambda pair: -pair[0]))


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


def _widest(
    context: Context, ruling: d.Input, budget: int, meter: Meter, usual: dict[d.Question, _Asker]
) -> tuple[_Difference | None, int]:
    last_step = meter.spent + budget
    widest: _Difference | None = None
    points = 0
    for model, question in _questions(context.model, ruling):
        ours = usual.get(question) or usual.setdefault(
            question, _Asker(model, question, context.readings, meter)
        )
        guarded = _reads(ours.lowered.guard, ruling)
        shows = [one for one in ours.lowered.results if guarded or _reads(one.routine, ruling)]
        others = [
            (reading, _Asker(model, question, other.readings, meter))
            for _, reading, other in context.other_readings([ruling])
        ]
        started = meter.spent
        for point in grids.sample(question.parameters, _GRID):
            if widest and context.terse:
                return widest, points
            if (widest and meter.spent > last_step) or meter.spent - started > 3 * budget:
                break
            points += 1
            for found in _differences(ours, others, shows, point):
                widest = found if widest is None or found.rank > widest.rank else widest
        if widest and widest.question is question and not widest.result.processes:
            widest = _plainest(ours, others, widest)
    return widest, points


def _plainest(ours: _Asker, others: list[tuple[Value, _Asker]], widest: _Difference) -> _Difference:
    """With each input back at its default, unless that narrows the difference."""
    for one in ours.question.parameters:
        point = dict(widest.answers[0].inputs)
        if point[one.name] != grids.usual(one):
            found = _differences(ours, others, [widest.result], point | {one.name: grids.usual(one)})
            widest = next((other for other in found if other.rank >= widest.rank), widest)
    return widest


def _differences(
    ours: _Asker, others: list[tuple[Value, _Asker]], shows: list[questions.Result], point: Point
) -> Iterator[_Difference]:
    """A result that follows a process is costly, so it is tried only until one of them shows a difference."""
    for show in sorted(shows, key=lambda show: bool(show.processes)):
        try:
            mine = ours.one(point, show.name)
            theirs = [(reading, other.one(point, show.name)) for reading, other in others]
        except OverBudget:
            return
        except OddsError:
            continue
        differs = False
        for reading, answer in theirs:
            results = mine.results.get(show.name), answer.results.get(show.name)
            if gap := difference(*results):
                yield _Difference(
                    (not any(one is None or isinstance(one, Fact | NoResult) for one in results), gap),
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
    readings = [in_words(one) for one in (context.readings[ruling.name], widest.reading)]
    figures = tuple(
        (reading, *_figure(answer, other, name))
        for answer, other, reading in zip(widest.answers, widest.answers[::-1], readings, strict=True)
    )
    mine, theirs = (f"{figure}{what} under {reading}" for reading, figure, what in figures)
    said = context.said(question.parameters, grids.unusual(question.parameters, witness))
    title = d.titled(name, widest.result.show.label)
    for input_name, value in witness.items():
        title = title.replace(f"{{{input_name}}}", context.model.say(value))
    asked = context.model.questions.get(question.name) is question
    where = f"In `{question.name}` with {said}" if said else f"In `{question.name}`"
    return context.finding(
        "ambiguity",
        ruling.name,
        ruling.place,
        f"{ruling.label or ruling.title}: the readings differ. {where}, “{title}” is {mine}, but {theirs}",
        witness,
        verdict="bounded",
        extent=f"the widest difference on {over}",
        command=context.command(question, witness, "--readings") if asked else None,
        witness_told=True,
        contrast=Contrast(
            widest.rank[1],
            f"{question.name}.{name}" if asked else name,
            tuple(figure[:2] for figure in figures),
        ),
        help="settle it in the rules' own text",
    )


def _figure(answer: Answer, other: Answer, name: str) -> tuple[str, str]:
    """The figure, and the words that say what it is."""
    result, rival = answer.results.get(name), other.results.get(name)
    if answer.refused:
        return "left open" if answer.refused.startswith("The rules give no answer") else "forbidden", ""
    if isinstance(result, Chance | Number):
        return (percent if isinstance(result, Chance) else decimal)(result.figure), ""
    if isinstance(result, Wait):
        if result.mean is None:
            return f"{percent(result.chance)} ever", ""
        return decimal(result.mean), f" {result.unit} on average"
    if isinstance(result, Distribution) and len(result):
        if result.mean is not None and result.mean != getattr(rival, "mean", None):
            return decimal(result.mean), " on average"
        ours, theirs = dict(result.items()), dict(rival.items()) if isinstance(rival, Distribution) else {}
        never = Fraction(0)
        value = max(sorted(ours | theirs), key=lambda v: gap(ours.get(v, never), theirs.get(v, never)))
        return f"{result.name_of(value)} {percent(ours.get(value, never))}", " of the time"
    if isinstance(result, Plan) and result.rows:
        return result.rows[0].text, ""
    return result.text if isinstance(result, Fact) else "without a value", ""
