"""The file of known findings, so that only new faults fail a build."""

from __future__ import annotations

import json
import os
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Literal

from odds.errors import InputError
from odds.files import read_text
from odds.language.values import name_key
from odds.limits import Limits
from verify.findings import Finding, Report

FailOn = Literal["error", "warning", "note", "never"]

_KIND = "odds-baseline"
_VERSION = 1
_RANKS = {"note": 0, "warning": 1, "error": 2, "never": 3}
# These lie in one rule, and are found by way of the questions and claims that call it.
_FOUND_BY_CALLERS = ("gap", "overlap", "out-of-range", "unreachable", "dead-end")
_TYPES = {"at_defaults": (bool, "true or false"), "cases": (int, "a whole number")}
_REMEDY = "write a new one with `odds verify --baseline FILE --update-baseline`"


@dataclass(frozen=True, order=True, slots=True, kw_only=True)
class Entry:
    """A finding as a baseline keeps it. The fingerprint identifies it; the rest describes it."""

    file: str = ""
    book: str = ""
    subject: str = ""
    check: str = ""
    message: str = ""
    readings: str = ""
    """What was given to `--set` in the run that found it."""
    fingerprint: str
    at_defaults: bool | None = field(default=None, compare=False)
    cases: int | None = field(default=None, compare=False)
    """How many cases it struck, if they were all counted over the `ranges`."""
    ranges: str = field(default="", compare=False)


Baseline = tuple[Entry, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    new: tuple[Finding, ...] = ()
    known: tuple[Finding, ...] = ()
    mended: tuple[Entry, ...] = ()
    unchecked: tuple[Entry, ...] = ()
    """Entries that the run neither found again nor could have."""


def portable_path(file: str | Path) -> str:
    """A path as another checkout would write it: forward slashes, and relative if it is under this folder."""
    path = Path(file)
    if path.is_absolute() and path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return path.as_posix()


def baseline_text(
    report: Report,
    kept: Baseline = (),
    readings: Mapping[str, str] | None = None,
    accepted: Collection[str] = (),
) -> str:
    """The baseline that accepts a report's findings, and `kept`. A fault that occurs twice is listed twice.

    Of what is undecided, it holds only the findings whose fingerprints are `accepted`.
    """
    found = (
        finding for finding in report.findings if not _undecided(finding) or finding.fingerprint in accepted
    )
    entries = sorted((*(_entry(finding, _said(readings)) for finding in found), *kept))
    optional = ("readings", "at_defaults", "cases", "ranges")
    items = [
        {name: part for name, part in asdict(entry).items() if name not in optional or part not in ("", None)}
        for entry in entries
    ]
    text = json.dumps({"kind": _KIND, "version": _VERSION, "findings": items}, indent=2, ensure_ascii=False)
    return text.encode(errors="replace").decode() + "\n"


def accepted_unknowns(report: Report, names: Sequence[str], comparison: Comparison) -> set[str]:
    """The fingerprints of those that are known already, and of the one that each name picks out."""
    undecided, accepted = list(filter(_undecided, report.findings)), set[str]()
    for name in names:
        meant = {
            found.fingerprint: found for found in undecided if name in (found.subject, found.fingerprint)
        }
        if len(meant) != 1:
            options = (
                f"{found.fingerprint} ({found.subject}, line {found.place.line})"
                for found in meant.values() or undecided
            )
            raise InputError(
                f"{'several unknowns are' if meant else 'no unknown is'} about `{name}`",
                help=f"name one of {', '.join(options)}" if undecided else None,
            )
        accepted.update(meant)
    return accepted | {finding.fingerprint for finding in comparison.known}


def _said(readings: Mapping[str, str] | None) -> str:
    return ", ".join(sorted(f"{name_key(name)}={value.lower()}" for name, value in (readings or {}).items()))


def read_baseline(path: Path, limits: Limits) -> Baseline:
    try:
        content = json.loads(read_text(path, limits))
    except json.JSONDecodeError as error:
        message = f"{path}:{error.lineno}: this baseline is not valid JSON: {error.msg}"
        raise InputError(message, help=_REMEDY) from None
    except (ValueError, RecursionError):  # a number or a nesting too large to parse
        content = None
    if not isinstance(content, dict) or content.get("kind") != _KIND:
        raise InputError(f"{path} is not a baseline file", help=_REMEDY)
    version, items = content.get("version"), content.get("findings")
    if isinstance(version, int) and version > _VERSION:
        raise InputError(f"{path} was written by a later release of odds", help="upgrade odds")
    if version != _VERSION or not isinstance(items, list):
        raise InputError(f"{path}: a baseline needs a `version` and a list of `findings`", help=_REMEDY)
    return tuple(_read_entry(item, f"{path}: finding {n}") for n, item in enumerate(items, 1))


def _read_entry(item: object, where: str) -> Entry:
    if not isinstance(item, dict) or "fingerprint" not in item:
        raise InputError(f"{where} has no `fingerprint`", help=_REMEDY)
    # Other keys are let through, so that a later release can add some without a new version.
    values = {known.name: item[known.name] for known in fields(Entry) if known.name in item}
    for name, value in values.items():
        kind, words = _TYPES.get(name, (str, "text"))
        if type(value) is not kind:
            raise InputError(f"{where} has a `{name}` that is not {words}", help=_REMEDY)
    return Entry(**values)


def compare(
    report: Report,
    baseline: Baseline,
    within: Sequence[Path] = (),
    *,
    readings: Mapping[str, str] | None = None,
    stored_at: Path | None = None,
) -> Comparison:
    """Pair findings with entries, one to one.

    `within` names the files and folders that were verified, so that entries elsewhere are not called mended.
    Nor are those found under other `readings` than were given to this run.
    """
    unpaired = {n: _entry(finding) for n, finding in enumerate(report.findings)}
    paired: dict[int, Entry] = {}
    pair = partial(_pair, unpaired, paired)
    # Among findings with one fingerprint, the one least like any entry is the new one.
    left = pair(list(baseline), lambda entry: (entry.fingerprint, entry.file, entry.message))
    left = pair(left, lambda entry: (entry.fingerprint, entry.file))
    run = _Run(report, within, _said(readings), stored_at)
    checked = {entry: run.checked(entry) for entry in left}
    # A finding that has moved takes its entry with it. One in a twin of an unread file only borrows the entry.
    unchecked = [entry for entry in left if not checked[entry]]
    left = pair([entry for entry in left if checked[entry]], lambda entry: entry.fingerprint)
    unused = pair(unchecked, lambda entry: entry.fingerprint)
    unchecked = [entry for entry in unchecked if run.exists(entry)] + [e for e in unused if not run.exists(e)]
    findings = list(report.findings)
    for n, entry in list(paired.items()):
        if spread := _spread(findings[n], entry):
            findings[n] = replace(findings[n], related=((findings[n].place, spread), *findings[n].related))
            del paired[n]
    return Comparison(
        new=tuple(finding for n, finding in enumerate(findings) if n not in paired),
        known=tuple(finding for n, finding in enumerate(findings) if n in paired),
        mended=tuple(sorted(left)),
        unchecked=tuple(sorted(unchecked)),
    )


def _spread(finding: Finding, entry: Entry) -> str | None:
    """Why a known finding is new again, if it is."""
    if finding.at_defaults and entry.at_defaults is False:
        return "it is in the baseline, but has come to strike at the defaults"
    cases, ranges = finding.struck or (0, "")
    if entry.cases is not None and ranges == entry.ranges and cases > entry.cases:
        return f"it is in the baseline, but has spread from {entry.cases:,} to {cases:,}"
    return None


def fails(report: Report, comparison: Comparison | None = None, fail_on: FailOn = "error") -> bool:
    """Whether a finding outside the baseline is at least as severe as `fail_on`."""
    findings = report.findings if comparison is None else comparison.new
    severities = ("error" if _undecided(finding) else finding.severity for finding in findings)
    return any(_RANKS[severity] >= _RANKS[fail_on] for severity in severities)


def _undecided(finding: Finding) -> bool:
    return "unknown" in (finding.check, finding.verdict)


def _entry(finding: Finding, readings: str = "") -> Entry:
    described = {
        "file": portable_path(finding.place.file),
        "book": finding.book,
        "subject": finding.subject,
        "message": finding.message,
    }
    # A file name that is not UTF-8 holds surrogates, which cannot be written.
    writable = {name: text.encode(errors="replace").decode() for name, text in described.items()}
    cases, ranges = finding.struck or (None, "")
    return Entry(
        check=finding.check,
        fingerprint=finding.fingerprint,
        readings=readings,
        at_defaults=finding.at_defaults,
        cases=cases,
        ranges=ranges,
        **writable,
    )


def _pair(
    unpaired: dict[int, Entry], paired: dict[int, Entry], entries: list[Entry], key: Callable[[Entry], object]
) -> list[Entry]:
    """Move a finding from `unpaired` to `paired` for each entry with its key; return the entries that have none."""
    waiting: defaultdict[object, deque[int]] = defaultdict(deque)
    for number, found in unpaired.items():
        waiting[key(found)].append(number)
    left = []
    for entry in entries:
        if queue := waiting[key(entry)]:
            paired[queue[0]] = entry
            del unpaired[queue.popleft()]
        else:
            left.append(entry)
    return left


class _Run:
    """What one run looked at. A finding that is gone is mended only if the run could have found it again."""

    def __init__(self, report: Report, within: Sequence[Path], readings: str, beside: Path | None) -> None:
        self._report, self._readings = report, readings
        self._within = [_real(path) for path in within]
        self._checked = {(_real(file), book) for file, book in report.checked}
        self._read = {file for file, _ in self._checked}
        self._undecided = [finding for finding in report.findings if _undecided(finding)]
        self._skipped = {(_real(remark.place.file), remark.subject) for remark in report.skipped}
        self._homes = [Path.cwd(), *Path.cwd().parents, *([beside.parent] if beside else [])]

    def checked(self, entry: Entry) -> bool:
        file = _real(entry.file)
        if entry.readings != self._readings or not self._reached(entry, file):
            return False
        for remark in self._report.unreadable:
            broken = _real(remark.place.file)
            # One broken chapter takes its whole rulebook with it; a plain file stands alone.
            if (
                file.is_relative_to(broken)
                or broken.name == entry.book
                or entry.book != Path(entry.file).name
            ):
                return False
        for finding in self._undecided if entry.check != "unknown" else ():
            by_callers = entry.check in _FOUND_BY_CALLERS and finding.detail.startswith(("faults", "claim"))
            if finding.book == entry.book and (finding.subject == entry.subject or by_callers):
                return False
        return (file, entry.subject) not in self._skipped

    def _reached(self, entry: Entry, file: Path) -> bool:
        if file in self._read:  # a chapter verified alone says nothing of the rulebook that it is part of
            return (file, entry.book) in self._checked or file not in self._within
        # A deleted file has no faults left.
        return not self.exists(entry) and (not self._within or any(map(file.is_relative_to, self._within)))

    def exists(self, entry: Entry) -> bool:
        """Whether its file is still there. The baseline may have been written from another folder."""
        return any(os.path.lexists(home / entry.file) for home in self._homes)


def _real(file: str | Path) -> Path:
    return Path(os.path.realpath(str(file).replace("\0", "").encode(errors="replace").decode()))
