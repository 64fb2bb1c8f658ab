"""What the formats share: the order of a report, and its wording."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeVar

from odds.answers.wording import counted
from odds.errors import Place
from odds.language.values import listed
from verify.baseline import Comparison, Entry
from verify.findings import Finding, Proof, Remark, Report, WitnessValue
from verify.formats.document import one_line

State = Literal["new", "known"] | None
"""How a finding stands to the baseline; None when there is no baseline."""
_Placed = TypeVar("_Placed", Proof, Remark)

SEVERITIES = ("error", "warning", "note")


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
    def errors(self) -> list[Finding]:
        return [finding for finding in self.new if finding.severity == "error"]

    @property
    def summary(self) -> str:
        new = "new " if self.comparison else ""
        counts = Counter[str](finding.severity for finding in self.new)
        found = ", ".join(
            counted(counts[severity], new + severity) for severity in SEVERITIES if counts[severity]
        )
        others = {
            "known": self.known,
            "mended": self.mended,
            "proved": self.report.proved,
            "bounded": self.report.bounded,
            "skipped": self.report.skipped,
            "unreadable": self.report.unreadable,
        }
        rest = ", ".join(f"{len(items):,} {label}" for label, items in others.items() if items)
        first = f"{found or f'No {new}findings'} in {counted(self.report.files, 'file')}"
        return f"{first}; {rest}." if rest else f"{first}."


def _ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Errors first, by place. Notes keep the order given, which ranks rulings by how much they matter."""
    findings = list(findings)
    faults = (finding for finding in findings if finding.severity != "note")
    notes = [finding for finding in findings if finding.severity == "note"]
    return sorted(faults, key=lambda f: (SEVERITIES.index(f.severity), f.place, f.fingerprint)) + notes


def by_place(items: Iterable[_Placed]) -> list[_Placed]:
    return sorted(items, key=lambda item: (item.place, item.message))


def headline(item: Finding | Proof | Entry) -> str:
    return one_line(f"{item.subject}: {item.message}" if item.subject else item.message)


def is_guess(finding: Finding) -> bool:
    """Whether it rests on something that the source does not say."""
    return any(premise.kind != "source" for premise in finding.rests_on)


def _premises(finding: Finding) -> str:
    """What a finding rests on, by name."""
    source, assumed, read = (
        [premise.name for premise in finding.rests_on if premise.kind == kind]
        for kind in ("source", "assumption", "reading")
    )
    alone = " alone" if source and not is_guess(finding) else ""
    parts = [
        listed([f"“{name}”" for name in source]) + alone,
        f"assuming {listed(assumed)}" if assumed else "",
        f"reading {listed(read)}" if read else "",
    ]
    return "; ".join(filter(None, parts))


def related(finding: Finding) -> list[tuple[Place, str]]:
    """The other places that take part, for programs: what the finding rests on is among them."""
    premises = (
        (
            premise.place,
            ": ".join(filter(None, (f"rests on the {premise.kind} {premise.name}", premise.message))),
        )
        for premise in finding.rests_on
    )
    return [*finding.related, *premises]


def quoted(finding: Finding) -> list[Place]:
    """The other places in its file whose words the message already gives."""
    return [
        at for at, how in finding.related if at.file == finding.place.file and f"“{how}”" in finding.message
    ]


def particulars(finding: Finding, brief: bool = False) -> list[tuple[str, str]]:
    """The labelled lines under a finding's message, in reading order. `brief` does not repeat the message."""
    witness = {} if brief and finding.witness_told else finding.witness

    others = [(place, how) for place, how in finding.related if not (brief and place in quoted(finding))]

    def where(place: Place) -> str:
        return f"line {place.line}" if brief and place.file == finding.place.file else str(place)

    lines = [
        *(("see", f"{where(place)}: {how}") for place, how in others),
        ("witness", ", ".join(f"{name} = {_value(value)}" for name, value in witness.items())),
        *(("then" if step else "story", line) for step, line in enumerate(finding.story)),
        ("extent", finding.extent),
        ("rests on", _premises(finding)),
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
    from importlib import metadata

    try:
        return metadata.version("arcane-odds")
    except metadata.PackageNotFoundError:
        return "0"
