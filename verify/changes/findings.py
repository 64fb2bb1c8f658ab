"""The findings that a change brings or mends."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import odds
from verify.books import Verifier
from verify.checks.prose import changed_on_one_side
from verify.findings import Finding, Remark, Report


class Findings(NamedTuple):
    new: list[Finding]
    mended: list[Finding]
    uncompared: list[Remark]


def compared(
    books: Sequence[odds.Rulebook], readings: Sequence[Mapping[str, object]], verifier: Verifier
) -> Findings:
    """What the two versions have in common is verified once."""
    before, after = ([document.lines for document in book.documents] for book in books)
    if before == after:
        return Findings([], [], [])
    found = _paired(*verifier.reports(list(zip(books, readings, strict=True))))
    # Where one side was seen to change, that says more than the verifier's guess at a pairing.
    seen = list(changed_on_one_side(books[0]._model, books[1]._model))
    told = {finding.place for finding in seen}
    rest = [
        finding for finding in found.new if finding.check != "prose-mismatch" or finding.place not in told
    ]
    return found._replace(new=[*seen, *rest])


def _paired(before: Report, after: Report) -> Findings:
    undecided = [
        finding for report in (after, before) for finding in report.findings if finding.check == "unknown"
    ]
    doubted = {finding.subject for finding in undecided}
    remarks = {
        (finding.subject, finding.detail): Remark(place=finding.place, message=finding.message)
        for finding in reversed(undecided)
    }
    new, mended = list(_only_in(after, before)), list(_only_in(before, after))
    return Findings(
        new,
        [finding for finding in mended if finding.subject not in doubted],
        [*reversed(remarks.values()), *after.unreadable],
    )


def _only_in(report: Report, other: Report) -> Iterator[Finding]:
    """Matched as by a fingerprint, but whatever the two files are called; and by their messages first."""
    findings = [finding for finding in report.findings if finding.check != "unknown"]
    theirs = Counter((*_key(finding), finding.message) for finding in other.findings)
    unlike = []
    for finding in findings:
        if theirs[key := (*_key(finding), finding.message)]:
            theirs[key] -= 1
        else:
            unlike.append(finding)
    left = Counter(key[:-1] for key in theirs.elements())
    for finding in unlike:
        left[_key(finding)] -= 1
        if left[_key(finding)] < 0:
            yield finding


def _key(finding: Finding) -> tuple[str, ...]:
    return finding.check, finding.subject, finding.detail
