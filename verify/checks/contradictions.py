"""Statements that cannot all hold. Each version of the rules is taken by itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import NamedTuple, cast

from odds.core.faults import Fault
from odds.core.lowering import Program
from odds.core.subjects import statement_cases, statement_routine
from odds.errors import OddsError, OverBudget, Refused
from odds.language import declarations as d
from odds.language.values import Value, listed
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.evidence.replay import Lenient
from verify.findings import Finding, Proof
from verify.ledger.context import Context, proof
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


def check(context: Context) -> Iterator[Finding | Proof]:
    model = context.model
    if not model.statements:
        return
    translation = context.blank_translation(1, FINE)
    reported: set[frozenset[d.Claim]] = set()
    instances: dict[d.Claim, list[_Instance]] = {}
    versions: list[d.Declaration | None] = [*model.versions.values()]
    for version in versions or [None]:
        statements = [
            one for one in model.statements.values() if one.version in ("", version and version.name)
        ]
        if not statements:
            continue
        try:
            instances |= {
                one: _instances(context, translation, one) for one in statements if one not in instances
            }
            conflicts = list(_conflicts(translation, {one: instances[one] for one in statements}))
            for conflict in (c for c in conflicts if frozenset(c) not in reported):
                reported.add(frozenset(conflict))
                yield _finding(context, translation, {one: instances[one] for one in conflict})
        except (Unsupported, Undecidable, OddsError) as error:
            why = getattr(error, "message", None) or str(error) or "the solver ran out of budget"
            first = version or statements[0]
            yield context.unknown(
                "contradiction", first.name, first.place, "whether the statements agree", why
            )
            continue
        if not conflicts:
            apart = ", and are kept apart from those of other versions" * (len(model.versions) > 1)
            which = f"The statements of `{version.name}`" if version else "The statements"
            yield proof(
                "contradiction",
                version or statements[0],
                f"{which} can all hold{apart}",
                listed([one.name for one in statements]),
            )


def _instances(context: Context, translation: Translation, statement: d.Claim) -> list[_Instance]:
    program, routine = translation.program, statement_routine(translation.program, statement)
    cases = cast(tuple[tuple[Value, ...], ...], context.engine().value(statement_cases(program, statement)))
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
        return _clash(translation, [instance for one in statements for instance in instances[one]])

    found: list[list[d.Claim]] = []
    waiting = [list(instances)]
    while waiting and len(found) <= len(instances):
        among = waiting.pop()
        conflict = next((known for known in found if set(known) <= set(among)), None)
        if conflict is None and clash(among):
            conflict = list(among)
            for statement in reversed(among):
                if clash(fewer := [one for one in conflict if one is not statement]):
                    conflict = fewer
            found.append(conflict)
            yield conflict
        translation.meter.spend(2000)
        waiting += [[one for one in among if one is not member] for member in conflict or ()]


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
    conflict = {one: sorted(cases, key=partial(_distance, context.model)) for one, cases in conflict.items()}
    core = _fewest(translation, [], [instance for instances in conflict.values() for instance in instances])
    witness = {name: value for instance in core for name, value in instance.case.items()}
    quoted = listed([f"“{one.label or one.title}”" for one in conflict])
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
    return context.finding(
        "contradiction",
        last.name,
        last.place,
        message,
        witness,
        lambda: _replayed(context, core) is not False,
        detail=" ".join(sorted(one.name for one in conflict)),
        extent=_extent(context, translation, conflict),
        witness_told=bool(earlier),
        help="drop or narrow one, or give each edition a `version`",
        related=tuple((one.place, one.label or one.title) for one in earlier),
    )


def _distance(model: d.Model, instance: _Instance) -> Fraction:
    """From the defaults, over the names that are inputs."""
    inputs = [model.inputs[name] for name in instance.case if name in model.inputs]
    known = [one for one in inputs if instance.case[one.name] in (one.values or ())]
    return grids.distance(known, instance.case)


def _extent(
    context: Context, translation: Translation, conflict: dict[d.Claim, list[_Instance]]
) -> str | None:
    """Which of the cases that the last statement speaks of the others rule out."""
    *earlier, last = conflict
    others = both(*(instance.holds for one in earlier for instance in conflict[one]))
    tests = [used for one in last.binders if one.test for used in context.model.uses(one.test)]
    if context.terse or not last.binders or any(isinstance(used, d.Term) for used in tests):
        return None
    says = {tuple(one.case.values()): one.holds for one in conflict[last]}
    subject = context.subject(last)

    def clashes(case: Point) -> bool:
        holds = says.get(tuple(case[binder.name] for binder in last.binders), True)
        return holds is not True and not translation.prover.possible(others, holds)

    first = next(filter(clashes, (one.case for one in conflict[last][:_MOST_TRIED])), None)
    return context.extent(subject, first, clashes).words if first else None


def _case_in_words(context: Context, case: Point) -> str:
    model = context.model
    titles = {name: one.title for name, one in model.inputs.items()}
    return listed([f"{titles.get(name, f'`{name}`')} is {model.say(value)}" for name, value in case.items()])


_Fact = tuple[d.Term, tuple[Value, ...]]


class _Unassigned(Exception):
    pass


class _Supposing(Lenient):
    """Takes some values for the terms, and asks for each other one as it is needed."""

    supposed: dict[_Fact, Value]

    def term(self, term: d.Term, *arguments: Value) -> Value:
        if (term, arguments) not in self.supposed:
            raise _Unassigned(term, arguments)
        return self.supposed[term, arguments]

    def holds(self, instance: _Instance) -> bool:
        with suppress(Refused, Fault):
            return (
                False
                not in self.run(statement_routine(self.program, instance.statement), instance.case).weights
            )
        return True


def _replayed(context: Context, core: list[_Instance]) -> bool | None:
    """Whether the engine, trying every value of each term, finds no way for these to hold. None: too many."""
    tries: list[dict[_Fact, Value]] = [{}]
    engine = _Supposing(Program.of(context.model, promises=True), context.readings, context.meter())
    for _ in range(_MOST_REPLAY_STEPS):
        if not tries:
            return True
        engine.supposed = tries.pop()
        for memo in engine.results.values():
            memo.clear()
        try:
            if all(map(engine.holds, core)):
                return False
        except _Unassigned as wanted:
            term, arguments = wanted.args
            if not (term.result and (values := term.result.values) and len(values) < _MOST_REPLAY_STEPS):
                return None
            tries += [engine.supposed | {(term, arguments): value} for value in values]
        except OverBudget:
            return None
    return None
