"""What the formats share: the order of a report, and its wording."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from typing import Literal, TypeVar

from odds.errors import printable
from verify.baseline import Comparison, Entry
from verify.findings import Finding, Proof, Remark, Report, WitnessValue

State = Literal["new", "known"] | None
"""How a finding stands to the baseline; None when there is no baseline."""
_Placed = TypeVar("_Placed", Proof, Remark)

SEVERITIES = ("error", "warning", "note")
_MOST_PROOFS_LISTED = 60
_ROUTINE = ("gap", "overlap", "out-of-range", "near-duplicate")


@dataclass(frozen=True)
class View:
    report: Report
    comparison: Comparison | None
    colour: bool
    verbose: bool

    @cached_property
    def new(self) -> list[Finding]:
        """The findings that no baseline excuses."""
        return _ranked(self.comparison.new if self.comparison else self.report.findings)

    @cached_property
    def known(self) -> list[Finding]:
        return _ranked(self.comparison.known if self.comparison else ())

    @property
    def mended(self) -> tuple[Entry, ...]:
        return self.comparison.mended if self.comparison else ()

    @property
    def findings(self) -> list[tuple[Finding, State]]:
        fresh: State = "new" if self.comparison else None
        return [*((f, fresh) for f in self.new), *((f, "known") for f in self.known)]

    @property
    def lists_proofs(self) -> bool:
        """A long list of sound tables would bury the findings."""
        return self.verbose or len(self.report.proved) <= _MOST_PROOFS_LISTED

    @property
    def listed_proofs(self) -> Sequence[Proof]:
        """Where there are too many, those of claims, examples, statements and goals."""
        if self.lists_proofs:
            return self.report.proved
        telling = [proof for proof in self.report.proved if proof.check not in _ROUTINE]
        return telling if len(telling) <= _MOST_PROOFS_LISTED else ()

    @property
    def counts(self) -> dict[str, int]:
        """New findings of each severity."""
        counted = Counter[str](finding.severity for finding in self.new)
        return {severity: counted[severity] for severity in SEVERITIES}

    @property
    def summary(self) -> str:
        new = "new " if self.comparison else ""
        found = ", ".join(count(n, new + severity) for severity, n in self.counts.items() if n)
        others = {
            "known": self.known,
            "mended": self.mended,
            "proved": self.report.proved,
            "bounded": self.report.bounded,
            "skipped": self.report.skipped,
            "unreadable": self.report.unreadable,
        }
        rest = ", ".join(f"{len(items):,} {label}" for label, items in others.items() if items)
        first = f"{found or f'No {new}findings'} in {count(self.report.files, 'file')}"
        return f"{first}; {rest}." if rest else f"{first}."

    @property
    def readings(self) -> list[str]:
        return [f"{name}={value}" for name, value in sorted(self.report.readings.items())]


def _ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Errors first, by place. Notes keep the order given, which ranks rulings by how much they matter."""
    findings = list(findings)
    faults = (finding for finding in findings if finding.severity != "note")
    notes = [finding for finding in findings if finding.severity == "note"]
    return sorted(faults, key=lambda f: (SEVERITIES.index(f.severity), f.place, f.fingerprint)) + notes


def by_place(items: Iterable[_Placed]) -> list[_Placed]:
    return sorted(items, key=lambda item: (item.place, item.message))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(text: object) -> str:
    """Users' text with nothing in it that starts a line or steers a terminal."""
    return printable(" ".join(str(text).split()))


def headline(item: Finding | Proof | Entry) -> str:
    return one_line(f"{item.subject}: {item.message}" if item.subject else item.message)


def particulars(finding: Finding) -> list[tuple[str, str]]:
    """The labelled lines under a finding's message, in reading order."""
    lines = [
        *(("see", f"{place}: {how}") for place, how in finding.related),
        ("witness", ", ".join(f"{name} = {_value(value)}" for name, value in finding.witness.items())),
        ("extent", finding.extent),
        ("command", finding.command),
        ("help", finding.help),
        ("suggestion", finding.suggestion),
    ]
    return [(label, one_line(text)) for label, text in lines if text]


def explanation(finding: Finding) -> str:
    """A finding in plain lines, for formats that carry its place apart."""
    return "\n".join([headline(finding), *(f"{label}: {text}" for label, text in particulars(finding))])


def _value(value: WitnessValue) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def version() -> str:
    try:
        return metadata.version("arcane-odds")
    except metadata.PackageNotFoundError:
        return "0"
