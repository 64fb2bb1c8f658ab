"""Verifying rulebooks, and files or folders that may hold several of them and plain Markdown besides."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import odds
from odds.answers.options import named
from odds.book import BUNDLED_FOLDER
from odds.files import markdown_files, read_text
from odds.language.loader import build_model, read_documents
from odds.language.markdown import Document, read_markdown
from odds.language.values import name_key
from verify.findings import Remark, Report, merged, remark_on
from verify.ledger.cache import Cache, key_of
from verify.ledger.linting import check_prose
from verify.ledger.parallel import Job, Progress, nothing, results_of

_GAME = re.compile(r"^\s*game\s+[\"“]", re.MULTILINE | re.IGNORECASE)
Readings = Mapping[str, object]


@dataclass
class Verifier:
    """What one run shares among its rulebooks. A rulebook whose text is as it was needs only its report read back."""

    limits: odds.Limits
    cache: Cache
    progress: Progress | None = None
    processes: int = 1
    explain: bool = True
    suggest: bool = False
    coverage: bool = False
    meanwhile: Callable[[], object] = nothing
    """Called whenever workers have been set going."""

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        return results_of(jobs, self.cache, self.processes, self.progress, self.meanwhile)

    def key(
        self, name: str, home: Path | None, documents: Sequence[Document], readings: Readings | None
    ) -> str:
        texts = [(document.file, document.lines) for document in documents]
        return key_of(
            name, home, texts, dict(readings or {}), self.limits, self.explain, self.suggest, self.coverage
        )

    def reports(self, books: Sequence[tuple[odds.Rulebook, Readings | None]]) -> list[Report]:
        keys = [self.key(book._model.name, book._path, book.documents, readings) for book, readings in books]
        reports = list(map(self.cache.get, keys))
        if missing := [at for at, report in enumerate(reports) if report is None]:
            for at, report in zip(missing, self._verified([books[at] for at in missing]), strict=True):
                self.cache.put(keys[at], report)
                reports[at] = report
        self.cache.trim()
        return reports

    def _verified(self, books: Sequence[tuple[odds.Rulebook, Readings | None]]) -> list[Report]:
        from verify.checking import Verification, reports_of

        verifications = [Verification(book, readings, self.limits) for book, readings in books]
        reports = reports_of(verifications, self.run, self.explain)
        if self.coverage:
            from verify.mends.coverage import loose_in

            reports = [
                replace(report, loose=loose_in(verification, self.cache, self.run))
                for verification, report in zip(verifications, reports, strict=True)
            ]
        if not self.suggest:
            return reports
        from verify.mends.suggestions import with_suggestions

        return [
            with_suggestions(*pair, self.cache, self.run) for pair in zip(verifications, reports, strict=True)
        ]

    def plain(self, documents: Sequence[Document]) -> Iterator[Report]:
        """Of files that are part of no rulebook."""
        for document in documents:
            report = check_prose(document, self.limits)  # quicker than a worker or the cache would be
            if document.marks and not document.blocks:
                unasked = "this mark was not checked, since no rulebook was read with this file"
                marks = tuple(
                    Remark(place=mark.place, message=unasked) for mark in document.marks if mark.sure
                )
                report = merged([report, Report(skipped=marks, obligations={"skipped": len(marks)})])
            if self.suggest and report.findings and not (document.blocks or document.unread):
                prose = odds.Rulebook(build_model("", [document], self.limits), self.limits)
                report = replace(report, findings=self.reports([(prose, None)])[0].findings)
            yield report


def check(
    rulebook: odds.Rulebook,
    *,
    readings: Readings | None = None,
    limits: odds.Limits | None = None,
    suggest: bool = False,
    progress: Progress | None = None,
    cache: bool = False,
    explain: bool = True,
    coverage: bool = False,
) -> Report:
    """Run every check on a rulebook. `suggest` looks for a change to one number that mends each finding.

    With `coverage`, the report lists the numbers and comparisons that are `loose`.
    With `cache`, verdicts are kept in the user's cache folder, so that verifying again costs what has changed.
    Without `explain`, findings lack their extents and the readings and assumptions that they rest on.
    """
    verifier = Verifier(limits or rulebook._limits, Cache(cache), progress, 1, explain, suggest, coverage)
    return verifier.reports([(rulebook, readings)])[0]


def check_paths(
    paths: Iterable[str | os.PathLike[str]] = (),
    *,
    readings: Readings | None = None,
    limits: odds.Limits | None = None,
    suggest: bool = False,
    progress: Progress | None = None,
    without: Iterable[str | os.PathLike[str]] = (),
    processes: int = 1,
    cache: bool = False,
    coverage: bool = False,
) -> Report:
    """Check Markdown files, folders and bundled rulebooks by name; with none, all the bundled rulebooks.

    What cannot be read is listed in the report's `unreadable`, and the rest is still checked.
    The files in `without` are passed over where a folder holds them. The work is shared among `processes`.
    """
    verifier = Verifier(
        limits := limits or odds.Limits(),
        Cache(cache),
        progress,
        processes,
        suggest=suggest,
        coverage=coverage,
    )
    left_out = {os.path.realpath(file) for file in without}
    unreadable, plain, found = list[Remark](), list[Document](), list[Report | odds.Rulebook]()
    for name, home, documents in _groups(
        list(dict.fromkeys(map(Path, paths))), left_out, verifier, unreadable
    ):
        if not any(document.blocks for document in documents):
            plain += documents
            continue
        try:
            known = None if readings else verifier.cache.get(verifier.key(name, home, documents, None))
            found.append(known or odds.Rulebook(build_model(name, documents, limits), limits, path=home))
        except odds.OddsError as error:
            mistakes = error.mistakes if isinstance(error, odds.RulebookError) else (error,)
            unreadable += [remark_on(mistake, home.as_posix() if home else name) for mistake in mistakes]
            plain += documents
    books = [book for book in found if isinstance(book, odds.Rulebook)]
    settings = {name: name for book in books for name in book.readings}
    chosen = {
        name_key(name) if unreadable else named(name, settings, "ruling or setting"): value
        for name, value in (readings or {}).items()
    }
    prose = list(verifier.plain(plain))
    own = [(book, {name: value for name, value in chosen.items() if name in book.readings}) for book in books]
    verified = iter(verifier.reports(own))
    reports = [next(verified) if isinstance(book, odds.Rulebook) else book for book in found]
    report = merged([Report(unreadable=tuple(unreadable)), *prose, *reports])
    # A slip that stops a rulebook from loading is met again when its file is checked as plain Markdown.
    return replace(report, unreadable=tuple(dict.fromkeys(report.unreadable)))


def _groups(
    paths: Sequence[Path], left_out: set[str], verifier: Verifier, unreadable: list[Remark]
) -> Iterator[tuple[str, Path | None, list[Document]]]:
    """The name, the path and the files of what may be a rulebook. What cannot be read is added to `unreadable`."""
    for path in paths or map(Path, odds.bundled()):
        if str(path) in odds.bundled() and not (paths and path.exists()):
            yield (
                str(path),
                None,
                read_documents(BUNDLED_FOLDER / path, odds.Limits(), "odds" / ("rulebooks" / path)),
            )
            continue
        documents, remarks = _read(path, left_out, verifier.limits, verifier.progress)
        unreadable += remarks
        for home, group in grouped(path, documents):
            yield (
                "rulebook" if home.is_dir() else home.stem,
                home,
                group,
            )  # a checkout's folder may have any name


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
