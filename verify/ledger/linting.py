"""The obligations of a file's prose: its roll tables and printed figures. They need no solver, and no rules."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from odds.language.markdown import Document
from odds.limits import Limits
from verify.findings import Report
from verify.ledger.cache import key_of
from verify.ledger.parallel import Job


def check_prose(document: Document, limits: Limits, declared: Collection[int] = ()) -> Report:
    """`declared` holds the first lines of the tables that a rulebook declares itself."""
    from verify.markdown_lint import check_plain

    return counted(check_plain(document, limits, declared))


def prose_job(document: Document, limits: Limits, declared: Collection[int]) -> Job:
    key = key_of(document.file, document.lines, sorted(declared), limits)
    return Job(key, lambda: check_prose(document, limits, declared), document.file)


def counted(report: Report) -> Report:
    """Each finding, proof and skipped table of the prose is one obligation."""
    unknown = sum(finding.check == "unknown" for finding in report.findings)
    counts = {
        "refuted": len(report.findings) - unknown,
        "unknown": unknown,
        "proved": len(report.proved),
        "bounded": len(report.bounded),
        "skipped": len(report.skipped),
    }
    verdicts = {verdict: count for verdict, count in counts.items() if count}
    return replace(report, obligations=verdicts)
