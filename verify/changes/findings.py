"""The findings that a change brings or mends. Only what depends on it is verified."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import odds
from odds.answers.options import readings_of
from odds.language import declarations as d
from odds.language.changes import Key
from verify.changes.versions import Versions
from verify.checking import inspect
from verify.checks import ambiguities, figures
from verify.findings import Finding, Remark, Report, merged
from verify.ledger.context import Context
from verify.ledger.parallel import reports_of

_Declared = TypeVar("_Declared", bound=d.Declaration)


class Findings(NamedTuple):
    new: list[Finding]
    mended: list[Finding]
    uncompared: list[Remark]


def compared(
    versions: Versions,
    books: Sequence[odds.Rulebook],
    readings: Sequence[Mapping[str, object]],
    limits: odds.Limits,
    progress: Callable[[str], None] | None,
    processes: int,
) -> Findings:
    if not versions.touched and [one.lines for one in books[0].documents] == [
        one.lines for one in books[1].documents
    ]:
        return Findings([], [], [])
    marked = [figures.check(book) for book in books]
    wanted = versions.using(versions.touched)
    while True:
        jobs = [
            partial(_verified, book, namespace, wanted, chosen, limits)
            for book, namespace, chosen in zip(books, versions.declared, readings, strict=True)
        ]
        found = _paired(*map(merged, zip(reports_of(jobs, processes, progress), marked, strict=True)))
        # A fault in a shared rule may have been there before, or be there still, by way of another question.
        subjects = {one.subject for one in (*found.new, *found.mended) if one.check != "example-mismatch"}
        shared = {key for namespace in versions.declared for key in namespace if key[1] in subjects}
        if (wider := wanted | versions.using(shared)) == wanted:
            return found
        wanted = wider


def _verified(
    book: odds.Rulebook,
    namespace: Mapping[Key, d.Declaration],
    wanted: set[Key],
    readings: Mapping[str, object],
    limits: odds.Limits,
    progress: Callable[[str], None] | None,
) -> Report:
    model = book._model
    roots = [one for key, one in namespace.items() if key in wanted]
    kept = {*roots, *(used for root in roots for used in model.uses(root))}

    def only(declared: Mapping[str, _Declared]) -> dict[str, _Declared]:
        return {name: one for name, one in declared.items() if one in kept}

    # Statements contradict each other with no rule in common, so they are checked all or none.
    asserts = any(kind == "statement" for kind, _ in wanted)
    kept |= {used for one in model.statements.values() if asserts for used in (one, *model.uses(one))}
    part = replace(
        model,
        rules=only(model.rules),
        processes=only(model.processes),
        questions=only(model.questions),
        claims=only(model.claims),
        examples=only(model.examples),
        statements=only(model.statements),
    )
    path = book._path.as_posix() if book._path else None
    context = Context(part, readings_of(part, readings), limits, path, progress, True, set(readings))
    rulings = tuple(one for one in ambiguities.check(context) if isinstance(one, Finding))
    return merged([inspect(context, set(roots)), Report(findings=rulings)])


def _paired(before: Report, after: Report) -> Findings:
    undecided = [one for report in (after, before) for one in report.findings if one.check == "unknown"]
    doubted = {one.subject for one in undecided}
    remarks = {
        (one.subject, one.detail): Remark(place=one.place, message=one.message) for one in reversed(undecided)
    }
    new, mended = list(_only_in(after, before)), list(_only_in(before, after))
    return Findings(
        new,
        [one for one in mended if one.subject not in doubted],
        [*reversed(remarks.values()), *after.unreadable],
    )


def _only_in(report: Report, other: Report) -> Iterator[Finding]:
    """Matched as by a fingerprint, but whatever the two files are called; and by their messages first."""
    findings = [one for one in report.findings if one.check != "unknown"]
    theirs = Counter((*_key(one), one.message) for one in other.findings)
    unlike = []
    for one in findings:
        if theirs[key := (*_key(one), one.message)]:
            theirs[key] -= 1
        else:
            unlike.append(one)
    left = Counter(key[:-1] for key in theirs.elements())
    for one in unlike:
        left[_key(one)] -= 1
        if left[_key(one)] < 0:
            yield one


def _key(finding: Finding) -> tuple[str, ...]:
    return finding.check, finding.subject, finding.detail
