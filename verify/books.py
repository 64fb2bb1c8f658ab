"""Verifying rulebooks, and files or folders that may hold several of them and plain Markdown besides."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import odds
from odds.answers.options import named, readings_of
from odds.files import markdown_files, read_text
from odds.language.loader import build_model
from odds.language.markdown import Document, read_markdown
from odds.language.values import name_key
from verify.findings import Remark, Report, merged
from verify.ledger.parallel import Job, Progress, reports_of
from verify.markdown_lint import check_plain
from verify.markdown_lint.context import remark_on

if TYPE_CHECKING:
    from verify.ledger.context import Context

_GAME = re.compile(r"^\s*game\s+[\"“]", re.MULTILINE | re.IGNORECASE)


def check(
    rulebook: odds.Rulebook,
    *,
    readings: Mapping[str, object] | None = None,
    limits: odds.Limits | None = None,
    suggest: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Run every check on a rulebook. `suggest` looks for a change to one number that mends each finding."""
    return merged([job(progress) for job in _jobs(rulebook, readings, limits, suggest)])


def context_of(
    rulebook: odds.Rulebook,
    readings: Mapping[str, object] | None,
    limits: odds.Limits,
    progress: Progress | None,
) -> Context:
    from verify.ledger.context import Context

    model, path = rulebook._model, rulebook._path.as_posix() if rulebook._path else None
    settled = {name_key(name) for name in readings or ()}
    return Context(model, readings_of(model, readings), limits, path, progress, settled=settled)


def _jobs(
    rulebook: odds.Rulebook, readings: Mapping[str, object] | None, limits: odds.Limits | None, suggest: bool
) -> tuple[Job, Job]:
    """The checks, in two parts that share nothing: the longer first."""
    from verify.checking import compare_readings, inspect
    from verify.checks import figures

    model, path, budgets = rulebook._model, rulebook._path, limits or rulebook._limits
    context = partial(context_of, rulebook, readings, budgets)

    def rules(progress: Progress | None) -> Report:
        if suggest:
            from verify.mends.suggestions import with_suggestions

            return with_suggestions(context(progress))
        return inspect(context(progress))

    def answers(progress: Progress | None) -> Report:
        own = context(progress)
        files = Report(checked=tuple((one.file, own.book) for one in model.documents))
        return merged([compare_readings(own), figures.check(odds.Rulebook(model, budgets, path)), files])

    return rules, answers


def check_paths(
    paths: Iterable[str | os.PathLike[str]] = (),
    *,
    readings: Mapping[str, object] | None = None,
    limits: odds.Limits | None = None,
    suggest: bool = False,
    progress: Progress | None = None,
    without: Iterable[str | os.PathLike[str]] = (),
    processes: int = 1,
) -> Report:
    """Check Markdown files, folders and bundled rulebooks by name; with none, all the bundled rulebooks.

    What cannot be read is listed in the report's `unreadable`, and the rest is still checked.
    The files in `without` are passed over where a folder holds them. The work is shared among `processes`.
    """
    limits, wanted = limits or odds.Limits(), list(dict.fromkeys(map(Path, paths)))
    books = [] if wanted else [odds.load(name) for name in odds.bundled()]
    reports, left_out = [], {os.path.realpath(file) for file in without}
    for path in wanted:
        if str(path) in odds.bundled() and not path.exists():
            books.append(odds.load(str(path)))
            continue
        documents, unreadable = _read(path, left_out, limits, progress)
        reports.append(Report(unreadable=tuple(unreadable)))
        for home, group in grouped(path, documents):
            try:
                if any(document.blocks for document in group):
                    name = "rulebook" if home.is_dir() else home.stem  # a checkout's folder may have any name
                    books.append(odds.Rulebook(build_model(name, group, limits), limits, path=home))
                    continue
            except odds.OddsError as error:
                mistakes = error.mistakes if isinstance(error, odds.RulebookError) else (error,)
                reports.append(Report(unreadable=tuple(remark_on(one, home.as_posix()) for one in mistakes)))
            reports += [_plain(document, limits, suggest) for document in group]
    known = {name: name for book in books for name in book.readings}
    broken = any(report.unreadable for report in reports)
    chosen = {
        name_key(name) if broken else named(name, known, "ruling or setting"): value
        for name, value in (readings or {}).items()
    }
    own = [{name: value for name, value in chosen.items() if name in book.readings} for book in books]
    for book, its in zip(books, own, strict=True):
        readings_of(book._model, its)  # refuse a bad value before any long work
    parts = [_jobs(book, its, limits, suggest) for book, its in zip(books, own, strict=True)]
    jobs = [job for alike in zip(*parts, strict=True) for job in alike]
    report = merged([*reports, *reports_of(jobs, processes, progress)])
    # A slip that stops a rulebook from loading is met again when its file is checked as plain Markdown.
    return replace(report, unreadable=tuple(dict.fromkeys(report.unreadable)))


def _plain(document: Document, limits: odds.Limits, suggest: bool) -> Report:
    report = check_plain(document, limits)
    if not document.blocks:
        unasked = "this mark was not checked, since no rulebook was read with this file"
        marks = tuple(Remark(place=mark.place, message=unasked) for mark in document.marks if mark.sure)
        report = replace(report, skipped=(*report.skipped, *marks))
    if not (suggest and report.findings) or document.blocks or document.unread:
        return report
    prose = odds.Rulebook(build_model("", [document], limits), limits)
    return replace(report, findings=check(prose, suggest=True).findings)


def _read(
    path: Path, left_out: set[str], limits: odds.Limits, progress: Progress | None
) -> tuple[list[Document], list[Remark]]:
    documents = []
    closed: list[OSError] = []
    files = markdown_files(path, limits, closed.append)
    unreadable = [
        Remark(place=odds.Place(folder, 1), message=f"cannot read {folder}: {error.strerror}")
        for error in sorted(closed, key=str)
        for folder in [Path(error.filename).as_posix()]
    ]
    if left_out and path.is_dir():
        files = [file for file in files if os.path.realpath(file) not in left_out]
    if not files and not closed:
        unreadable.append(
            Remark(
                place=odds.Place(path.as_posix(), 1),
                message=f"there is no Markdown file in {path.as_posix()}",
            )
        )
    for file in files:
        if progress:
            progress(file.as_posix())
        try:
            documents.append(read_markdown(read_text(file, limits), file.as_posix(), limits))
        except odds.OddsError as error:
            unreadable.append(remark_on(error, file.as_posix()))
    return documents, unreadable


def grouped(home: Path, documents: list[Document]) -> Iterator[tuple[Path, list[Document]]]:
    """A folder is one rulebook, unless it declares several games; then each subfolder, or each file, is one."""

    def games(among: list[Document]) -> int:
        return sum(any(_GAME.search(block.text) for block in document.blocks) for document in among)

    if games(documents) <= 1:
        yield home, documents
        return
    folders: dict[Path, list[Document]] = {}
    for document in documents:
        parts = Path(document.file).relative_to(home).parts
        folders.setdefault(home / parts[0] if parts[1:] else home, []).append(document)
    for folder, inside in folders.items():
        if folder != home:
            yield from grouped(folder, inside)
        elif games(inside) > 1 or len(inside) == 1:
            yield from ((Path(document.file), [document]) for document in inside)
        else:
            yield home, inside
