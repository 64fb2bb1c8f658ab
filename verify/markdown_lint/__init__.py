"""Checks that need no `odds` block: roll tables and printed averages in any Markdown."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from odds.language.markdown import Document, with_embedded
from odds.limits import Limits
from verify.findings import Finding, Proof, Remark, Report, remark_on
from verify.markdown_lint.averages import check_averages
from verify.markdown_lint.context import book, texts
from verify.markdown_lint.dice import share
from verify.markdown_lint.tables import check_tables

__all__ = ["check_plain"]


def check_plain(document: Document, limits: Limits, taken: Collection[int] = ()) -> Report:
    """Check one file. `taken` holds the first lines of the tables that a rulebook declares itself."""
    document = with_embedded(document, limits)
    if taken:
        document = replace(document, grids=[grid for grid in document.grids if grid.line not in taken])
    limits, with_dice = share(limits), list(texts(document))
    results = [*check_tables(document, with_dice, limits), *check_averages(document, with_dice, limits)]
    results.sort(key=lambda result: result.place)
    return Report(
        findings=tuple(result for result in results if isinstance(result, Finding)),
        proved=tuple(result for result in results if isinstance(result, Proof)),
        skipped=tuple(result for result in results if isinstance(result, Remark)),
        unreadable=tuple(remark_on(unread.error, document.file) for unread in document.unread),
        files=1,
        checked=((document.file, book(document)),),
    )
