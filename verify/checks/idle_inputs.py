"""Each input of a question, each setting and each ruling changes something. Only what is proved idle is reported."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self, cast

from odds.answers.asking import Asker
from odds.answers.distribution import Distribution
from odds.answers.options import SETTING, settings_behind, split_settings
from odds.answers.results import NoResult, Result
from odds.core.lowering import Program
from odds.core.questions import lowered
from odds.core.relevance import parameters_read, settings_read
from odds.core.subjects import roots_of
from odds.errors import OddsError
from odds.language import declarations as d
from verify.checks.safety import stops_a_question
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.evidence.replay import Incomplete
from verify.findings import Finding
from verify.ledger.context import Context
from verify.ledger.obligation import AnyObligation, Decision, Obligation

_MOST_CASES = 2_000
_SHARE_OF_WORK, _SHARE_OF_ANSWER = 40, 2_000


class HasAnEffect(Obligation[bool]):
    """A case is a value for everything else. It is a witness if the answer there changes with this."""

    check, seeks, undecided = "no-effect", True, "possible"

    def __init__(self, context: Context, declared: d.Declaration, given: d.Input, is_read: bool) -> None:
        self._is_setting = context.model.settings.get(given.name) is given
        super().__init__(context, declared, given.place, "" if self._is_setting else declared.name)
        self._given, self._is_read, self._is_small = given, is_read, False
        self._name = SETTING + given.name if self._is_setting else given.name
        self.meter, self._gave_up = context.meter(_SHARE_OF_ANSWER), False
        if is_read and isinstance(declared, d.Question):
            settings = settings_behind(context.model, declared)
            varied = [*declared.parameters, *(replace(used, name=SETTING + used.name) for used in settings)]
            self._is_small = 1 < (grids.size_of(varied) or 0) <= _MOST_CASES
            self.parameters = (
                [other for other in varied if other.name != self._name] if self._is_small else ()
            )

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Declaration]:
        """A rule that something else uses has its effect there."""
        roots = roots_of(model)
        used = {used for root in roots for used in model.uses(root)}
        return [*model.settings.values(), *(root for root in roots if root not in used)]

    @classmethod
    def of(cls, context: Context, declared: d.Declaration) -> Iterator[Self]:
        settings = settings_behind(context.model, declared)
        if isinstance(declared, d.Input):  # so that one which nothing mentions has a verdict too
            yield cls(context, declared, declared, False)
        elif not isinstance(declared, d.Question):
            yield from (cls(context, declared, setting, True) for setting in settings)
        else:
            asked = lowered(Program.of(context.model), declared)
            routines = [asked.guard, *(result.routine for result in asked.results), *dict(asked.reliances)]
            on_sheets = {need.name for aside in declared.asides for need in aside.needs}
            inputs = [given for given in declared.parameters if given.name not in on_sheets]
            for some, read in ((settings, settings_read), (inputs, parameters_read)):
                for given in some:
                    yield cls(context, declared, given, any(given.name in read(part) for part in routines))

    def grid(self) -> Iterable[Point]:
        """What is never read has no case that could show an effect. Otherwise only trying them all can."""
        return grids.every_point(self.parameters) if self._is_small or not self._is_read else ()

    def used(self) -> float:
        return 2 if self._gave_up else self.meter.spent * _SHARE_OF_WORK / self.context.limits.work

    def examine(self, point: Point) -> bool | None:
        if not self._is_read:
            return None
        values = sorted(self._given.values or (), key=lambda value: value != self._given.default)
        answers = (self._answer(point | {self._name: value}) for value in values)
        first = next(answers)
        return len(values) == 1 or any(answer != first for answer in answers) or None

    def _answer(self, point: Point) -> object:
        context, (inputs, settings) = self.context, split_settings(point)
        question, readings = cast(d.Question, self.declared), context.readings | settings
        try:
            answer = Asker(context.model, question, readings, self.meter).attempt(inputs)
        except OddsError:
            answer = None
        if answer is None or any(map(_is_open, answer.results.values())):
            self._gave_up = True
            raise Incomplete
        results = {name: result.to_json() for name, result in answer.results.items()}
        return answer.refused, answer.notes, results

    def is_blocked_by(self, refuted: AnyObligation) -> bool:
        """Where nothing can happen or has an answer, that is the fault to report."""
        return self._is_read and (stops_a_question(refuted) or refuted.check in ("dead-end", "unreachable"))

    def findings(self, decision: Decision[bool]) -> Iterator[Finding]:
        given, why = (
            self._given,
            "every case was tried" if self._is_read else "nothing that is shown depends on it",
        )
        subject, words = self.declared.name, f"{given.title} changes no result: {why}"
        if self._is_setting:
            subject, words = (
                given.name,
                f"The {given.kind} `{given.name}` changes no result, claim or finding",
            )
        help = "use it in the rules, or take it out"
        yield self.context.finding(self.check, subject, self.place, words, detail=given.name, help=help)

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return ()


def _is_open(result: Result) -> bool:
    """Whether two that look alike may still differ."""
    if isinstance(result, NoResult):
        return result.unsettled
    return result.is_bounded or (isinstance(result, Distribution) and result.is_open)
