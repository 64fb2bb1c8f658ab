"""Statements that cannot all hold. Each version of the rules is taken by itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple, Self, cast

from odds.core.faults import Fault
from odds.core.lowering import Program
from odds.core.subjects import statement_cases, statement_routine
from odds.errors import OddsError, OverBudget, Refused
from odds.exact.engine import Engine
from odds.language import declarations as d
from odds.language.values import Value, listed
from verify.evidence import grids
from verify.evidence.extent import Extent
from verify.evidence.grids import Point
from verify.evidence.replay import Lenient
from verify.findings import Entry, Finding, Proof
from verify.ledger.context import Context, proof
from verify.ledger.obligation import Inspected
from verify.symbolic.paths import FINE
from verify.symbolic.prover import Undecidable
from verify.symbolic.terms import Truth, Unsupported, both, implies
from verify.symbolic.translation import Translation
from verify.symbolic.values import as_truth

_MOST_INSTANCES = 20_000
_MOST_REPLAY_STEPS = 50_000
_MOST_TRIED = 500


class _Instance(NamedTuple):
    """A statement about one case."""

    statement: d.Claim
    case: Point
    holds: Truth


class StatementsAgree(Inspected):
    """One for each version. The witness is a set of statements that the solver finds to clash, and the engine too."""

    check = "contradiction"

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Declaration]:
        return list(model.statements.values())[:1]

    @classmethod
    def reads(cls, model: d.Model, declared: d.Claim) -> Iterable[d.Declaration]:
        return [*model.statements.values(), *model.versions.values()]

    @classmethod
    def of(cls, context: Context, declared: d.Claim) -> Iterable[Self]:
        versions = context.model.versions.values()
        return [cls(context, version, detail=version.name) for version in versions] or [
            cls(context, declared)
        ]

    def results(self) -> Iterator[Finding | Proof]:
        context, first = self.context, self.declared
        statements = [said for said in context.model.statements.values() if said.version in ("", self.detail)]
        translation = context.remembered(StatementsAgree, lambda: context.blank_translation(1, FINE))
        try:
            instances = {
                statement: context.remembered(
                    (_Instance, statement), partial(_instances, context, translation, statement)
                )
                for statement in statements
            }
            conflicts = list(_conflicts(translation, instances))
            for conflict in conflicts:
                among = {statement: instances[statement] for statement in conflict}
                yield context.remembered(frozenset(conflict), partial(_finding, context, translation, among))
        except (Unsupported, Undecidable, OddsError) as error:
            why = error if isinstance(error, OddsError) else str(error) or "the solver ran out of budget"
            yield context.unknown(self.check, first.name, first.place, "whether the statements agree", why)
            return
        if statements and not conflicts:
            apart = (
                ", and are kept apart from those of other versions" if len(context.model.versions) > 1 else ""
            )
            which = f"The statements of `{first.name}`" if self.detail else "The statements"
            yield proof(
                self.check, first, f"{which} can all hold{apart}", listed([said.name for said in statements])
            )

    @classmethod
    def reported(cls, own: list[Entry], everything: Sequence[Entry]) -> list[Entry]:
        """Statements of no version clash in every version, and are reported once."""
        firsts = {finding.fingerprint: entry for entry in reversed(own) for finding in entry.findings}
        return [
            replace(
                entry, findings=tuple(found for found in entry.findings if firsts[found.fingerprint] is entry)
            )
            for entry in own
        ]


def _instances(context: Context, translation: Translation, statement: d.Claim) -> list[_Instance]:
    program, routine = translation.program, statement_routine(translation.program, statement)
    cases = cast(tuple[tuple[Value, ...], ...], context.value(statement_cases(program, statement)))
    if len(cases) > _MOST_INSTANCES:
        raise Unsupported(f"`{statement.name}` speaks of more than {_MOST_INSTANCES:,} cases")
    instances = []
    for case in cases:
        with translation.unnoticed():
            holds = as_truth(translation.call(routine, case))
            holds = implies(translation.ok, holds)  # what the rules refuse, a statement is not about
        if holds is not True:
            instances.append(_Instance(statement, dict(zip(routine.parameters, case, strict=True)), holds))
    return instances


def _clash(translation: Translation, instances: Sequence[_Instance]) -> bool:
    return translation.prover.example(*(instance.holds for instance in instances)) is None


def _conflicts(
    translation: Translation, instances: dict[d.Claim, list[_Instance]]
) -> Iterator[list[d.Claim]]:
    """Minimal sets of statements that clash. After each, the search goes on with each member left out in turn."""

    def clash(statements: list[d.Claim]) -> bool:
        return _clash(
            translation, [instance for statement in statements for instance in instances[statement]]
        )

    found: list[list[d.Claim]] = []
    waiting = [list(instances)]
    while waiting and len(found) <= len(instances):
        among = waiting.pop()
        conflict = next((known for known in found if set(known) <= set(among)), None)
        if conflict is None and clash(among):
            conflict = list(among)
            for statement in reversed(among):
                if clash(fewer := [other for other in conflict if other is not statement]):
                    conflict = fewer
            found.append(conflict)
            yield conflict
        translation.meter.spend(2000)
        waiting += [
            [statement for statement in among if statement is not member] for member in conflict or ()
        ]


def _fewest(translation: Translation, needed: list[_Instance], spare: list[_Instance]) -> list[_Instance]:
    """A minimal clashing set, of the earliest cases: each turn finds by bisection the next that is needed."""
    while not _clash(translation, needed):
        low, high = 1, len(spare)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if _clash(translation, needed + spare[:middle]) else (middle + 1, high)
        needed, spare = [spare[low - 1], *needed], spare[: low - 1]
    return needed


def _finding(context: Context, translation: Translation, conflict: dict[d.Claim, list[_Instance]]) -> Finding:
    *earlier, last = conflict
    conflict = {
        statement: sorted(cases, key=partial(_distance, context.model))
        for statement, cases in conflict.items()
    }
    core = _fewest(translation, [], [instance for instances in conflict.values() for instance in instances])
    witness = {name: value for instance in core for name, value in instance.case.items()}
    quoted = listed([f"“{statement.label or statement.title}”" for statement in conflict])
    verdict = ("cannot hold", "cannot both hold", "cannot all hold")[min(len(earlier), 2)]
    confirmed = _replayed(context, core)
    if confirmed is False:
        return context.unknown(
            "contradiction",
            last.name,
            last.place,
            f"whether {quoted} agree",
            "the solver and the engine differ",
        )
    message = f"{quoted} {verdict}"
    if witness and earlier:
        message += f" where {_case_in_words(context, witness)}"
    if not confirmed:
        message += " (too many cases to replay)"
    extent = _extent(context, translation, conflict)
    return context.finding(
        "contradiction",
        last.name,
        last.place,
        message,
        witness,
        detail=" ".join(sorted(statement.name for statement in conflict)),
        extent=extent and extent.words,
        struck=extent and extent.struck,
        witness_told=bool(earlier),
        help="drop or narrow one, or give each edition a `version`",
        related=tuple((statement.place, statement.label or statement.title) for statement in earlier),
    )


def _distance(model: d.Model, instance: _Instance) -> Fraction:
    """From the defaults, over the names that are inputs."""
    inputs = [model.inputs[name] for name in instance.case if name in model.inputs]
    known = [given for given in inputs if instance.case[given.name] in (given.values or ())]
    return grids.distance(known, instance.case)


def _extent(
    context: Context, translation: Translation, conflict: dict[d.Claim, list[_Instance]]
) -> Extent | None:
    """Which of the cases that the last statement speaks of the others rule out."""
    *earlier, last = conflict
    others = both(*(instance.holds for statement in earlier for instance in conflict[statement]))
    tests = [used for binder in last.binders if binder.test for used in context.model.uses(binder.test)]
    if not last.binders or any(isinstance(used, d.Term) for used in tests):
        return None
    says = {tuple(instance.case.values()): instance.holds for instance in conflict[last]}
    subject = context.subject(last)

    def clashes(case: Point) -> bool:
        holds = says.get(tuple(case[binder.name] for binder in last.binders), True)
        return holds is not True and not translation.prover.possible(others, holds)

    first = next(filter(clashes, (instance.case for instance in conflict[last][:_MOST_TRIED])), None)
    return context.extent(subject, first, clashes) if first else None


def _case_in_words(context: Context, case: Point) -> str:
    model = context.model
    titles = {name: given.title for name, given in model.inputs.items()}
    return listed([f"{titles.get(name, f'`{name}`')} is {model.say(value)}" for name, value in case.items()])


_Fact = tuple[d.Term, tuple[Value, ...]]


class _Unassigned(Exception):
    pass


class _Supposing(Lenient):
    """Takes some values for the terms, and asks for each other one as it is needed."""

    supposed: dict[_Fact, Value]

    def term(self, term: d.Term, arguments: tuple[Value, ...]) -> Value:
        if (term, arguments) not in self.supposed:
            raise _Unassigned(term, arguments)
        return self.supposed[term, arguments]


def _replayed(context: Context, core: list[_Instance]) -> bool | None:
    """Whether the engine, trying every value of each term, finds no way for these to hold. None: too many."""
    tries: list[dict[_Fact, Value]] = [{}]
    supposing = _Supposing()
    engine = Engine(
        Program.of(context.model, promises=True), context.readings, context.meter(), observer=supposing
    )

    def holds(instance: _Instance) -> bool:
        with suppress(Refused, Fault):
            return (
                False
                not in engine.run(
                    statement_routine(engine.program, instance.statement), instance.case
                ).weights
            )
        return True

    for _ in range(_MOST_REPLAY_STEPS):
        if not tries:
            return True
        supposing.supposed = tries.pop()
        for memo in engine.results.values():
            memo.clear()
        try:
            if all(map(holds, core)):
                return False
        except _Unassigned as wanted:
            term, arguments = wanted.args
            if not (term.result and (values := term.result.values) and len(values) < _MOST_REPLAY_STEPS):
                return None
            tries += [supposing.supposed | {(term, arguments): value} for value in values]
        except OverBudget:
            return None
    return None
