"""Runs every check on one rulebook."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from odds.core.subjects import routines_of
from odds.errors import OddsError
from odds.language import declarations as d
from odds.language.values import in_words
from verify.checks import (
    ambiguities,
    contradictions,
    dead_ends,
    dominated,
    duplicates,
    examples,
    gains,
    tables,
    traps,
    undefined,
    unreachable,
)
from verify.checks.safety import Soundness
from verify.findings import Finding, Proof, Remark, Report, merged
from verify.ledger.context import Context
from verify.ledger.premises import assumptions, grounded
from verify.markdown_lint import check_plain


def inspect(context: Context, among: Collection[d.Declaration] | None = None) -> Report:
    """With `among`, no other routine is put to the solver."""
    model = context.model
    routines = [one for one in routines_of(model) if among is None or one in among]
    in_tables = [
        (name, one) for name, table in model.tables.items() for one in tables.check_one(context, table)
    ]
    at_fault = {(one.check, name) for name, one in in_tables if isinstance(one, Finding)}
    results = [
        *examples.check(context),
        *(one for _, one in in_tables),
        *_over_ranges(context, routines, at_fault),
        *contradictions.check(context),
        *traps.check(context),
        *gains.check(context),
        *dominated.check(context),
        *undefined.check(context),
        *duplicates.check(context),
    ]
    formal = replace(
        _sorted(results),
        skipped=tuple(_unchecked(model)),
        informal=tuple(_informal_sections(model)),
        assumptions=tuple(assumptions(model).values()),
        readings={name: in_words(value) for name, value in context.readings.items()},
    )
    return _grounded(context, merged([formal, *prose_reports(context)]))


def compare_readings(context: Context) -> Report:
    """What each ruling changes. It needs no solver, and nothing that `inspect` finds."""
    return _grounded(context, _sorted(list(ambiguities.check(context))))


def _sorted(results: list[Finding | Proof]) -> Report:
    proofs = [result for result in results if isinstance(result, Proof)]
    return Report(
        findings=tuple(result for result in results if isinstance(result, Finding)),
        proved=tuple(proof for proof in proofs if proof.verdict == "proved"),
        bounded=tuple(proof for proof in proofs if proof.verdict != "proved"),
    )


def _grounded(context: Context, report: Report) -> Report:
    if context.terse:
        return report
    return replace(report, findings=tuple(grounded(context, one, _persists) for one in report.findings))


def _persists(context: Context, finding: Finding) -> bool:
    """Whether a finding's own check still gives it, with any witness."""
    context.settled = context.readings
    if finding.check == "trap":
        return traps.persists(context, finding)
    is_roll_table = (table := context.model.tables.get(finding.subject)) and table.die
    if finding.check == "unreachable" and finding.verdict != "vacuous" and not is_roll_table:
        return unreachable.persists(context, finding, _routines_behind(context, finding))
    results = inspect_one(context, finding)
    return any(isinstance(one, Finding) and one.fingerprint == finding.fingerprint for one in results)


def inspect_one(context: Context, finding: Finding) -> Iterable[Finding | Proof]:
    """Only the part of the work that gave a finding."""
    model = context.model
    if finding.book != context.book:
        return [found for report in prose_reports(context) for found in report.findings]
    checks = {"example-mismatch": examples, "contradiction": contradictions, "trap": traps}
    checks |= {"endless-gain": gains, "dominated-row": dominated}
    if finding.check in checks or finding.subject in model.tables:
        return list(checks.get(finding.check, tables).check(context))
    return _over_ranges(context, _routines_behind(context, finding))


def _routines_behind(context: Context, finding: Finding) -> list[d.Routine]:
    model, owners = context.model, {context.owner(place) for place in finding.places}
    routines = list(routines_of(model))
    own = [routine for routine in routines if routine in owners]
    return own or [one for one in routines if owners.intersection(model.uses(one))]


def prose_reports(context: Context) -> Iterator[Report]:
    for document in context.model.documents:
        declared = {
            table.line for table in context.model.tables.values() if table.place.file == document.file
        }
        yield check_plain(document, context.limits, declared)


def _over_ranges(
    context: Context, routines: list[d.Routine], in_tables: Collection[tuple[str, str]] = ()
) -> Iterator[Finding | Proof]:
    soundness, unreached = Soundness(context), unreachable.Unreachable(context)
    for routine in routines:
        context.doing(routine.name)
        try:
            subject = context.subject(routine)
        except OddsError as error:
            yield context.unknown(
                "claim", routine.name, routine.place, "what this claim is about", error.message
            )
            continue
        soundness.check(subject)
        waits = list(dead_ends.check(context, subject, soundness.hidden))
        unreached.check(subject, {wait.detail for wait in waits if isinstance(wait, Finding)})
        context.forget_translations()
        yield from waits
    overlapping = soundness.overlapping
    soundness.check_other_readings(routines)
    yield from soundness.results(in_tables)
    yield from unreached.results(overlapping)


def _unchecked(model: d.Model) -> Iterator[Remark]:
    roots = [*routines_of(model), *model.statements.values(), *model.examples.values()]
    reached = {*roots, *(used for root in roots for used in model.uses(root))}
    for routine in (*model.rules.values(), *model.processes.values()):
        if routine not in reached:
            yield Remark(
                place=routine.place,
                message=f"`{routine.name}` has parameters without ranges, and nothing calls it",
            )


def _informal_sections(model: d.Model) -> Iterator[Remark]:
    """Headings with prose under them but no `odds` block. A chapter's opening words do not count."""
    for document in model.documents:
        formal = {document.heading_above(block.line) for block in document.blocks}
        spoken = {document.heading_above(part.line) for part in (*document.paragraphs, *document.grids)}  # type: ignore[attr-defined]
        for heading in document.headings[bool(document.blocks) :]:
            if heading in spoken and heading not in formal:
                yield Remark(place=document.place(heading.line), message=heading.text)
