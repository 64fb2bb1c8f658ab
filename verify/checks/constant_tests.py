"""Each test in the rules is sometimes true and sometimes false. Only what is proved otherwise is reported."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Self

from odds.answers.options import settings_behind
from odds.core.subjects import roots_of
from odds.errors import Place
from odds.language import declarations as d
from odds.language.comparisons import Expected, expected_outcomes, names_written
from verify.checks.dead_ends import GoalIsWithinReach
from verify.checks.safety import stops_a_question
from verify.checks.unreachable import PartIsReached
from verify.findings import Entry, Finding
from verify.ledger.context import UNTRANSLATABLE, Context
from verify.ledger.obligation import AnyObligation, Attempt, Decision, Obligation
from verify.symbolic.paths import ROUGH, SKETCH, Part
from verify.symbolic.translation import Translation


class TestCanGoEitherWay(Obligation[None]):
    """One way of one test. It is at fault if no declaration that leads to the test can take it that way."""

    check, seeks, undecided = "unreachable", True, "possible"

    def __init__(
        self, context: Context, declared: d.Declaration, expected: Expected, among: set[Place]
    ) -> None:
        place, way = expected.test.place, expected.outcome
        super().__init__(context, declared, place, "never true" if expected.as_written else "never false")
        self._part, self._opposite, self._among = (place, way), (place, not way), among

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Declaration]:
        return roots_of(model)

    @classmethod
    def of(cls, context: Context, declared: d.Declaration) -> list[Self]:
        """A rule with ranges is its own subject. Any other is known only by its uses."""
        model = context.model
        owners = [used for used in model.uses(declared) if not (isinstance(used, d.Rule) and used.ranged)]
        ways = [
            expected
            for owner in (declared, *owners)
            if isinstance(owner, d.Rule | d.Process | d.Question)
            for expected in expected_outcomes(owner)
            if not settings_behind(model, expected.test)
        ]
        places = {expected.test.place for expected in ways}
        return [cls(context, declared, expected, places) for expected in ways]

    def attempts(self) -> Iterator[Attempt]:
        """Nearly every test goes both ways within the declared ranges, whose translation is at hand."""
        reached = self.context.remembered(TestCanGoEitherWay, self._reached_in_range)
        if self._part not in reached and (
            self._opposite in reached or not isinstance(self.declared, d.Routine)
        ):
            for unrolling in (SKETCH, ROUGH):
                key = TestCanGoEitherWay, unrolling
                if wide := self.context.remembered(
                    key, partial(_widened, self.context, self.declared, unrolling)
                ):
                    yield Attempt(wide, wide.reached.get(self._part, False), leads=0)

    def _reached_in_range(self) -> set[Part]:
        context, declared = self.context, self.declared
        made = context.translation(context.subject(declared)) if isinstance(declared, d.Routine) else None
        return made.possible_parts(product(sorted(self._among), (True, False))) if made else set()

    def is_blocked_by(self, refuted: AnyObligation) -> bool:
        """A fault that keeps it so, or that follows from it, is reported by itself."""
        return stops_a_question(refuted) or isinstance(refuted, GoalIsWithinReach | PartIsReached)

    def note(self, decision: Decision[None]) -> tuple[object, ...]:
        """Whether it goes the other way. If not, it is never reached, and some other test is the cause."""
        return (self._opposite in self.context.remembered(TestCanGoEitherWay, self._reached_in_range),)

    @classmethod
    def merged(cls, entries: Sequence[Entry]) -> Entry | None:
        return PartIsReached.merged(entries)

    def findings(self, decision: Decision[None]) -> Iterator[Finding]:
        owner, text = self.context.owner(self.place), " ".join(self.place.text.split())
        message = f"{owner.title}: `{text}` is {self.detail}, whatever the inputs, rolls and settings"
        help = "check the test, or take it out"
        yield self.context.finding(
            self.check, owner.name, self.place, message, detail=f"test {text}", help=help
        )

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return ()


def _widened(context: Context, declared: d.Declaration, unrolling: int) -> Translation | None:
    """With every ruling and setting left open, and no input held to its range."""
    translation, model = context.blank_translation(4, unrolling), context.model
    names = names_written(declared, *model.uses(declared))
    translation.vary(_wide(setting, names) for setting in settings_behind(model, declared))
    with suppress(*UNTRANSLATABLE):
        if isinstance(declared, d.Example):
            for line in declared.lines:
                with translation.aside():
                    translation.call(translation.program.expression(line.subject), ())
            return translation
        if isinstance(declared, d.Routine | d.Aside) and declared not in model.statements.values():
            subject = context.subject(declared)
            inputs = tuple(_wide(given, names) for given in subject.parameters)
            return translation.of(replace(subject, parameters=inputs))
    return None


def _wide(given: d.Input, names: Iterable[str]) -> d.Input:
    if (domain := given.domain) is None or given.kind == "ruling":
        return given
    if domain.kind == "text" or (domain.options and isinstance(domain.options[0], str)):
        options = dict.fromkeys([*domain.options, *filter(None, [given.default]), *names])
        return replace(given, domain=d.Domain(domain.place, "options", options=tuple(options)))
    is_number = domain.kind != "truth" and all(isinstance(option, int) for option in domain.options)
    return replace(given, domain=d.Domain(domain.place, "number")) if is_number else given
