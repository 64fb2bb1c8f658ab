"""Marked figures in the prose, against the answers that they come from."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

import odds
from odds.language.values import name_key
from odds.marked_figures.printed import Unsettled
from odds.marked_figures.refreshing import Checked, checked, unclosed
from verify.findings import Finding, Proof, Remark, Report
from verify.markdown_lint.context import remark_on


def check(book: odds.Rulebook) -> Report:
    """A mark says which readings it is for, so those of the run do not count."""
    results: list[Finding | Proof | Remark] = []
    for document in book.documents:
        lines = [f"{line}\n" for line in document.lines] if document.marks else []
        results += [remark_on(slip, document.file) for slip in unclosed(document)]
        results += [_result(book, one, lines) for one in checked(book, document, lines)]
    return Report(
        findings=tuple(one for one in results if isinstance(one, Finding)),
        proved=tuple(one for one in results if isinstance(one, Proof)),
        unreadable=tuple(one for one in results if isinstance(one, Remark)),
    )


def _result(book: odds.Rulebook, one: Checked, lines: Sequence[str]) -> Finding | Proof | Remark:
    mark, asked, error = one.mark, one.asked, one.error
    if error and (asked is None or type(error) is odds.InputError):
        return remark_on(error, mark.place.file)
    assert asked
    path = book._path.as_posix() if book._path else None
    command = shlex.join(["odds", *(["--book", path] if path else []), *asked.arguments])

    def finding(check: str, place: odds.Place, message: str, help: str | None) -> Finding:
        return Finding(
            check=check,
            subject=asked.question.name,
            place=place,
            message=message,
            book=name_key(book.title),
            detail=f"{mark.kind} {asked.subject}",
            verdict="unknown" if check == "unknown" else "refuted",
            command=command,
            help=help,
        )

    if isinstance(error, odds.OverBudget | Unsettled):
        return finding(
            "unknown", mark.place, f"Could not check this {mark.kind}: {error.message}", error.help
        )
    if error:
        message = f"The rules give no such {mark.kind}: {error.message}"
        return finding("example-mismatch", mark.place, message, "change the mark, or the rule")
    if not (stale := list(one.stale(lines))):
        message = f"The marked {mark.kind} agrees with its rules: {asked.subject}"
        return Proof(check="example-mismatch", subject=asked.question.name, place=mark.place, message=message)
    first, more = stale[0], len(stale) - 1
    if first.before and first.after:
        message = f"{first.about}: the text has {first.before}, but the rules give {first.after}"
    else:
        message = f"{first.about} is {'missing' if first.after else 'no longer among the answers'}"
    help = f"if the rules are right, run `odds refresh{f' {shlex.quote(path)}' if path else ''}`"
    return finding(
        "example-mismatch", first.place, message + f" (and {more} more in this table)" * bool(more), help
    )
