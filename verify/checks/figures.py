"""Marked figures in the prose, against the answers that they come from."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from contextlib import suppress

import odds
from odds.answers.options import split_settings
from odds.language import declarations as d
from odds.language.markdown import Document
from odds.language.values import name_key
from odds.marked_figures.marks import asked_by
from odds.marked_figures.printed import Unsettled
from odds.marked_figures.refreshing import Checked, checked, unclosed
from verify.findings import Finding, Proof, Remark, Report, Reproduction, remark_on


def check(book: odds.Rulebook, document: Document) -> Report:
    """A mark says which readings it is for, so those of the run do not count."""
    lines = [f"{line}\n" for line in document.lines] if document.marks else []
    results: list[Finding | Proof | Remark] = [remark_on(slip, document.file) for slip in unclosed(document)]
    results += [_result(book, marked, lines) for marked in checked(book, document, lines)]
    return Report(
        findings=tuple(result for result in results if isinstance(result, Finding)),
        proved=tuple(result for result in results if isinstance(result, Proof)),
        unreadable=tuple(result for result in results if isinstance(result, Remark)),
    )


def asked_in(book: odds.Rulebook, document: Document) -> list[d.Question]:
    """The questions that its marks name."""
    names = []
    for mark in document.marks:
        with suppress(odds.OddsError):
            names.append(asked_by(book, mark).question.name)
    return [book._model.questions[name] for name in names]


def _result(book: odds.Rulebook, marked: Checked, lines: Sequence[str]) -> Finding | Proof | Remark:
    mark, asked, error = marked.mark, marked.asked, marked.error
    if error and (asked is None or type(error) is odds.InputError):
        return remark_on(error, mark.place.file)
    assert asked
    path = book._path.as_posix() if book._path else None
    given, readings = split_settings(asked.given)
    only = tuple(dict.fromkeys(wanted.result for wanted in asked.wanted))
    reproduction = Reproduction(question=asked.question.name, inputs=given, readings=readings, only=only)

    def finding(check: str, place: odds.Place, message: str, help: str | None) -> Finding:
        return Finding(
            check=check,
            subject=asked.question.name,
            place=place,
            message=message,
            book=name_key(book.title),
            detail=f"{mark.kind} {asked.subject}",
            verdict="unknown" if check == "unknown" else "refuted",
            reproduction=reproduction,
            help=help,
        )

    if isinstance(error, odds.OverBudget | Unsettled):
        return finding(
            "unknown", mark.place, f"Could not check this {mark.kind}: {error.message}", error.help
        )
    if error:
        message = f"The rules give no such {mark.kind}: {error.message}"
        return finding("example-mismatch", mark.place, message, "change the mark, or the rule")
    if not (stale := list(marked.stale(lines))):
        message = f"The marked {mark.kind} agrees with its rules: {asked.subject}"
        return Proof(check="example-mismatch", subject=asked.question.name, place=mark.place, message=message)
    first, more = stale[0], len(stale) - 1
    if first.before and first.after:
        message = f"{first.about}: the text has {first.before}, but the rules give {first.after}"
    else:
        message = f"{first.about} is {'missing' if first.after else 'no longer among the answers'}"
    help = f"if the rules are right, run `odds refresh{f' {shlex.quote(path)}' if path else ''}`"
    return finding(
        "example-mismatch",
        first.place,
        f"{message} (and {more} more in this table)" if more else message,
        help,
    )
