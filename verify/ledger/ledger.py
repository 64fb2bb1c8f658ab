"""The ledger of one rulebook: a line for each obligation, with exactly one verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from odds.language import declarations as d
from verify.findings import Entry, Finding, Identity, Report, Struck
from verify.ledger.cache import key_of
from verify.ledger.context import Context
from verify.ledger.obligation import Kind
from verify.ledger.parallel import Job
from verify.ledger.slices import Slicer
from verify.ledger.verdicts import entries_of, explanations

_MOST_RELATED = 5


class Posting(NamedTuple):
    """An entry, and the declaration whose inputs it was decided over."""

    declared: d.Declaration
    kind: Kind
    entry: Entry


class Ledger:
    """Its work comes as jobs, so that ledgers can share the cache and the cores: `deciding`, then `explaining`."""

    def __init__(self, context: Context, kinds: Sequence[Kind]) -> None:
        self.context, self._kinds, self.slicer = (
            context,
            {kind.__name__: kind for kind in kinds},
            Slicer(context.model),
        )
        owed: dict[d.Declaration, list[Kind]] = {}
        for kind in kinds:
            for declared in kind.declarations(context.model):
                owed.setdefault(declared, []).append(kind)
        self.jobs = {declared: self._job(declared, own) for declared, own in owed.items()}
        self._lines: dict[Identity, list[Posting]] = {}
        self._explained: list[list[Posting]] = []

    def _job(self, declared: d.Declaration, kinds: list[Kind]) -> Job:
        context, model = self.context, self.context.model
        rests_on = self.slicer.of(
            [declared, *(read for kind in kinds for read in kind.reads(model, declared))]
        )
        settings = [used.name for used in rests_on.declarations if model.settings.get(used.name) is used]
        readings = [(name, context.readings[name], name in context.settled) for name in settings]
        key = key_of(rests_on.digest, [kind.__name__ for kind in kinds], readings, context.limits)
        label = f"{model.name}, {declared.name}"
        return Job(key, partial(context.apart, entries_of, declared, kinds), label, rests_on.lines)

    def deciding(self) -> list[Job]:
        return list(self.jobs.values())

    def post(self, results: Iterable[Sequence[Entry]]) -> None:
        """Takes what the jobs of `deciding` gave."""
        postings = [
            Posting(declared, self._kinds[entry.kind], entry)
            for declared, entries in zip(self.jobs, results, strict=True)
            for entry in entries
        ]
        order = list(self._kinds)
        for posting in sorted(postings, key=lambda posting: order.index(posting.entry.kind)):
            self._lines.setdefault(posting.entry.identity, []).append(posting)

    def _merged(self, line: Sequence[Posting]) -> Entry | None:
        return line[0].kind.merged([posting.entry for posting in line])

    def at_fault(self) -> list[Posting]:
        """For each obligation with findings, the posting that they come from."""
        merged = ((line, self._merged(line)) for line in self._lines.values())
        return [
            next(
                posting
                for posting in line
                if (posting.entry.kind, posting.entry.verdict) == (entry.kind, entry.verdict)
            )
            for line, entry in merged
            if entry and entry.findings and entry.verdict != "unknown"
        ]

    def explaining(self) -> list[Job]:
        by_declaration: dict[d.Declaration, list[Posting]] = {}
        for posting in self.at_fault():
            by_declaration.setdefault(posting.declared, []).append(posting)
        self._explained, jobs = list(by_declaration.values()), []
        for declared, postings in by_declaration.items():
            job, wanted = self.jobs[declared], [(posting.kind, posting.entry) for posting in postings]
            at = {line[:2]: position for position, line in enumerate(job.lines or ())}
            which = [
                (entry.kind, check, at.get((place.file, place.line)), place.column, place.width, detail)
                for _, entry in wanted
                for check, place, detail in [entry.identity]
            ]
            work = partial(self.context.apart, explanations, declared, wanted)
            jobs.append(job._replace(key=key_of(job.key, which), work=work))
        return jobs

    def annotate(self, results: Iterable[Sequence[tuple[Finding, ...]]]) -> None:
        """Takes what the jobs of `explaining` gave."""
        for postings, explained in zip(self._explained, results, strict=True):
            for posting, findings in zip(postings, explained, strict=True):
                line = self._lines[posting.entry.identity]
                line[line.index(posting)] = posting._replace(entry=replace(posting.entry, findings=findings))

    def report(self) -> Report:
        merged = [entry for line in self._lines.values() if (entry := self._merged(line))]
        entries = [
            entry
            for name, kind in self._kinds.items()
            for entry in kind.reported([entry for entry in merged if entry.kind == name], merged)
        ]
        proofs = list(dict.fromkeys(proof for entry in entries for proof in entry.proofs))
        return Report(
            findings=_folded(finding for entry in entries for finding in entry.findings),
            proved=tuple(proof for proof in proofs if proof.verdict == "proved"),
            bounded=tuple(proof for proof in proofs if proof.verdict != "proved"),
            obligations=dict(Counter(entry.verdict for entry in entries)),
        )


def _folded(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """What is undecided of one declaration is one finding. It is counted, so that a baseline accepts no more of it."""
    alike: dict[object, list[Finding]] = {}
    for at, finding in enumerate(findings):
        alike.setdefault(finding.fingerprint if finding.check == "unknown" else at, []).append(finding)
    return tuple(
        replace(
            first,
            related=tuple(related for finding in (first, *rest) for related in finding.related)[
                :_MOST_RELATED
            ],
            struck=Struck(1 + len(rest), "obligations"),
        )
        if first.check == "unknown"
        else first
        for first, *rest in alike.values()
    )
