"""Each test in the rules is sometimes true and sometimes false. Only what is proved otherwise is reported."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Self

from odds.core import ir
from odds.core.subjects import asides_of, routines_of
from odds.language import declarations as d
from odds.language import syntax as s
from verify.checks.dead_ends import GoalIsWithinReach
from verify.checks.safety import stops_a_question
from verify.checks.unreachable import PartIsReached
from verify.findings import Entry, Finding
from verify.ledger.context import UNTRANSLATABLE, Context
from verify.ledger.obligation import AnyObligation, Attempt, Decision, Obligation
from verify.symbolic.execution import TESTS
from verify.symbolic.paths import ROUGH, Part
from verify.symbolic.translation import Translation

_WRITTEN = re.compile(r"[<>=≤≥≠]|\b(is|in|any|all)\b", re.IGNORECASE)
_MEANT_TO_HOLD = (s.Require, s.Hopeless, s.Show, s.Query, d.Ending, d.Claim, d.Domain)
"""A test in one of these may well be constant, or else has a check of its own."""


class TestCanGoEitherWay(Obligation[None]):
    """One way of one test. It is at fault if no declaration that leads to the test can take it that way."""

    check, seeks, undecided = "unreachable", True, "possible"

    def __init__(self, context: Context, declared: d.Declaration, test: s.Expr, way: bool) -> None:
        super().__init__(context, declared, test.place, f"never {'true' if way else 'false'}")
        self._way = way

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Declaration]:
        return [*routines_of(model), *asides_of(model), *model.examples.values(), *model.statements.values()]

    @classmethod
    def of(cls, context: Context, declared: d.Declaration) -> Iterator[Self]:
        """A rule with ranges is its own subject. Any other is known only by its uses."""
        used = context.model.uses(declared)
        owners = [x for x in used if isinstance(x, d.Process) or (isinstance(x, d.Rule) and not x.ranged)]
        for owner in (declared, *owners) if isinstance(declared, d.Rule | d.Process | d.Question) else owners:
            if not any(isinstance(node, s.Binder) and node.from_input for node in s.walk(owner)):
                for test, way in _ways(owner, False):
                    if not any(isinstance(used, d.Input) for used in context.model.uses(test)):
                        yield cls(context, declared, test, way)

    def attempts(self) -> Iterator[Attempt]:
        """Nearly every test goes both ways within the declared ranges, whose translation is at hand."""
        context, part = self.context, (self.place, self._way)
        reached = context.remembered(TestCanGoEitherWay, self._plainly_reached)
        if part not in reached and (
            not isinstance(self.declared, d.Routine) or (self.place, not self._way) in reached
        ):
            if wide := context.remembered((TestCanGoEitherWay, "wide"), self._widened):
                yield Attempt(wide, wide.reached.get(part, False), leads=0)

    def _plainly_reached(self) -> set[Part]:
        context, declared = self.context, self.declared
        made = context.translation(context.subject(declared)) if isinstance(declared, d.Routine) else None
        return (
            made.possible_parts(part for part in made.reached if isinstance(part, tuple)) if made else set()
        )

    def _widened(self) -> Translation | None:
        """With every ruling and setting left open, and no input held to its range."""
        context, declared = self.context, self.declared
        translation = context.blank_translation(4, ROUGH)
        settings = [x for x in context.model.uses(declared) if context.model.settings.get(x.name) is x]
        with suppress(*UNTRANSLATABLE):
            if isinstance(declared, d.Example):
                routines = [translation.program.expression(line.subject) for line in declared.lines]
                translation.vary(_wide(setting, ()) for setting in settings)
                for routine in routines:
                    with translation.aside():
                        translation.call(routine, ())
                return translation
            if (
                isinstance(declared, d.Routine | d.Aside)
                and declared not in context.model.statements.values()
            ):
                subject = context.subject(declared)
                constants = (node.value for node in subject.nodes if isinstance(node, ir.Const))
                names = [
                    name for name in constants if isinstance(name, str) and name in context.model.spellings
                ]
                translation.vary(x if x.kind == "ruling" else _wide(x, names) for x in settings)
                return translation.of(
                    replace(subject, parameters=tuple(_wide(x, names) for x in subject.parameters))
                )
        return None

    def is_blocked_by(self, refuted: AnyObligation) -> bool:
        """A fault that keeps it so, or that follows from it, is reported by itself."""
        return stops_a_question(refuted) or isinstance(refuted, GoalIsWithinReach | PartIsReached)

    def note(self, decision: Decision[None]) -> tuple[object, ...]:
        """Whether it goes the other way. If not, it is never reached, and some other test is the cause."""
        wide = decision.exhausted and self.context.remembered((TestCanGoEitherWay, "wide"), self._widened)
        return (bool(wide and wide.prover.possible(wide.reached.get((self.place, not self._way), False))),)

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


def _ways(node: s.Node, after_others: bool) -> Iterator[tuple[s.Expr, bool]]:
    """A test that comes `after_others`, as in `else if`, may say again what they have settled."""
    if isinstance(node, s.Operation) and node.name in TESTS and _is_written(node):
        yield from ((node, way) for way in ((True,) if after_others else (True, False)))
    later = node.otherwise if isinstance(node, s.If) else ()
    if isinstance(node, s.Conditional) and node.word == "if":
        later = (node.otherwise,)
    for child in () if isinstance(node, _MEANT_TO_HOLD) else s.children(node):
        if not (isinstance(node, s.Arm) and child is node.test):
            is_chained = child in later and isinstance(child, s.If | s.Conditional)
            yield from _ways(child, is_chained or (after_others and isinstance(child, s.Expr)))


def _is_written(test: s.Operation) -> bool:
    """The tests that stand for a chart, an order or a move of cards borrow the place of something else."""
    return bool(_WRITTEN.search(test.place.text)) and all(part.place != test.place for part in test.operands)


def _wide(given: d.Input, names: Sequence[str]) -> d.Input:
    domain = given.domain
    assert domain
    if domain.kind == "text" or (domain.options and isinstance(domain.options[0], str)):
        options = dict.fromkeys([*domain.options, *filter(None, [given.default]), *names])
        return replace(given, domain=d.Domain(domain.place, "options", options=tuple(options)))
    is_number = domain.kind != "truth" and all(isinstance(option, int) for option in domain.options)
    return replace(given, domain=d.Domain(domain.place, "number")) if is_number else given
