"""Verifies rulebooks: the jobs of their ledgers and of their prose are done together, and each gets its report."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import odds
from odds.answers.options import readings_of
from odds.language import declarations as d
from odds.language.markdown import Document
from odds.language.values import in_words, name_key
from verify.checks import KINDS, figures
from verify.checks import prose as prose_against_rules
from verify.findings import Finding, Remark, Report, merged
from verify.ledger import premises
from verify.ledger.cache import key_of
from verify.ledger.context import Context
from verify.ledger.ledger import Ledger
from verify.ledger.linting import counted, prose_job
from verify.ledger.obligation import Kind
from verify.ledger.parallel import Job

Run = Callable[[Sequence[Job]], list[Any]]
"""Gives the result of each job."""


class Verification:
    def __init__(
        self,
        book: odds.Rulebook,
        readings: Mapping[str, object] | None,
        limits: odds.Limits,
        kinds: Sequence[Kind] = KINDS,
    ) -> None:
        model, settled = book._model, {name_key(name) for name in readings or ()}
        self.book = odds.Rulebook(model, limits, book._path)
        self.context = Context(model, readings_of(model, readings), limits, settled)
        self.ledger = Ledger(self.context, kinds)

    def prose(self) -> Iterator[Job]:
        model, limits = self.context.model, self.context.limits
        texts = [(document.file, document.lines) for document in model.documents]
        yield Job(key_of("prose", model.title, texts), partial(prose_against_rules.check, model), model.name)
        for document in model.documents:
            declared = {table.line for table in model.tables.values() if table.place.file == document.file}
            yield prose_job(document, limits, declared)
            asked = self.ledger.slicer.of(figures.asked_in(self.book, document))
            names = list(model.questions) if document.marks else []
            key = key_of(
                document.file, document.lines, asked.digest, asked.lines, names, self.book._path, limits
            )
            yield Job(key, partial(_figures, self.book, document), document.file)

    def report(self, prose: Sequence[Report]) -> Report:
        context, model = self.context, self.context.model
        own = Report(
            informal=tuple(_informal_sections(model)),
            assumptions=tuple(premises.assumptions(model).values()),
            readings={name: in_words(value) for name, value in context.readings.items()},
            held=tuple(name for name, setting in model.settings.items() if not context.is_varied(setting)),
            checked=tuple((document.file, context.book) for document in model.documents),
        )
        report = merged([self.ledger.report(), *prose, own])
        return replace(report, findings=tuple(map(self._completed, report.findings)))

    def _completed(self, finding: Finding) -> Finding:
        """With what depends on where the rulebook and its lines stand, and so is not in the cache."""
        if finding.reproduction and not finding.command:
            path = self.book._path
            finding = replace(
                finding, command=finding.reproduction.command(path.as_posix() if path else None)
            )
        return premises.cited(self.context, finding)


def reports_of(verifications: Sequence[Verification], run: Run, explain: bool) -> list[Report]:
    """With `explain`, each finding that is reported gets its extent, its story and what it rests on."""
    ledgers = [verification.ledger for verification in verifications]
    batches = [*(ledger.deciding() for ledger in ledgers), *(list(own.prose()) for own in verifications)]
    results = _in_batches(batches, run)
    for ledger, entries in zip(ledgers, results, strict=False):
        ledger.post(entries)
    if explain:
        for ledger, findings in zip(
            ledgers, _in_batches([own.explaining() for own in ledgers], run), strict=True
        ):
            ledger.annotate(findings)
    return [own.report(prose) for own, prose in zip(verifications, results[len(ledgers) :], strict=True)]


def _in_batches(batches: Sequence[Sequence[Job]], run: Run) -> list[list[Any]]:
    results = iter(run([job for batch in batches for job in batch]))
    return [list(islice(results, len(batch))) for batch in batches]


def _figures(book: odds.Rulebook, document: Document) -> Report:
    return counted(figures.check(book, document))


def _informal_sections(model: d.Model) -> Iterator[Remark]:
    """Headings with prose under them but no `odds` block. A chapter's opening words do not count."""
    for document in model.documents:
        formal = {document.heading_above(block.line) for block in document.blocks}
        spoken = {document.heading_above(part.line) for part in (*document.paragraphs, *document.grids)}  # type: ignore[attr-defined]
        for heading in document.headings[1 if document.blocks else 0 :]:
            if heading in spoken and heading not in formal:
                yield Remark(place=document.place(heading.line), message=heading.text)
