"""The file of known findings, so that only new faults fail a build."""

from __future__ import annotations

import json
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path, PurePosixPath
from typing import Literal

from odds.errors import InputError
from odds.files import read_text
from odds.limits import Limits
from verify.findings import Finding, Report

FailOn = Literal["error", "warning", "note", "never"]

_KIND = "odds-baseline"
_VERSION = 1
_FAILING = {
    "error": ("error",),
    "warning": ("error", "warning"),
    "note": ("error", "warning", "note"),
    "never": (),
}
_REMEDY = "write a new one with `odds verify --baseline FILE --update-baseline`"


@dataclass(frozen=True, order=True, slots=True, kw_only=True)
class Entry:
    """A finding as a baseline keeps it. The fingerprint identifies it; the rest describes it."""

    file: str = ""
    book: str = ""
    subject: str = ""
    check: str = ""
    message: str = ""
    fingerprint: str


Baseline = tuple[Entry, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    new: tuple[Finding, ...] = ()
    known: tuple[Finding, ...] = ()
    mended: tuple[Entry, ...] = ()


def portable_path(file: str | Path) -> str:
    """A path as another checkout would write it: forward slashes, and relative if it is under this folder."""
    path = Path(file)
    if path.is_absolute() and path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return path.as_posix()


def baseline_text(report: Report) -> str:
    """The baseline that accepts a report's findings. A fault that occurs twice is listed twice."""
    entries = sorted(_entry(finding) for finding in report.findings if not _undecided(finding))
    content = {"kind": _KIND, "version": _VERSION, "findings": [asdict(entry) for entry in entries]}
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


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
    values = {field.name: item.get(field.name, "") for field in fields(Entry)}
    for name, value in values.items():
        if not isinstance(value, str):
            raise InputError(f"{where} has a `{name}` that is not text", help=_REMEDY)
    return Entry(**values)


def compare(report: Report, baseline: Baseline, within: Sequence[Path] = ()) -> Comparison:
    """Pair findings with entries, one to one.

    `within` names the files and folders that were verified, so that entries elsewhere are not called mended.
    """
    unpaired = {n: _entry(finding) for n, finding in enumerate(report.findings) if not _undecided(finding)}
    candidates, left = set(unpaired), list(baseline)
    # Among findings with one fingerprint, the one least like any entry is the new one.
    left = _pair(unpaired, left, lambda entry: (entry.fingerprint, entry.file, entry.message))
    left = _pair(unpaired, left, lambda entry: (entry.fingerprint, entry.file))
    left = _pair(unpaired, left, lambda entry: entry.fingerprint)
    known = candidates - unpaired.keys()
    return Comparison(
        new=tuple(finding for n, finding in enumerate(report.findings) if n not in known),
        known=tuple(finding for n, finding in enumerate(report.findings) if n in known),
        mended=tuple(sorted(entry for entry in left if _was_checked(entry, report, within))),
    )


def fails(report: Report, comparison: Comparison | None = None, fail_on: FailOn = "error") -> bool:
    """Whether a finding outside the baseline is at least as severe as `fail_on`."""
    findings = report.findings if comparison is None else comparison.new
    severities = ("error" if _undecided(finding) else finding.severity for finding in findings)
    return any(severity in _FAILING[fail_on] for severity in severities)


def _undecided(finding: Finding) -> bool:
    return "unknown" in (finding.check, finding.verdict)


def _entry(finding: Finding) -> Entry:
    described = {
        "file": portable_path(finding.place.file),
        "book": finding.book,
        "subject": finding.subject,
        "message": finding.message,
    }
    # A file name that is not UTF-8 holds surrogates, which cannot be written.
    writable = {name: text.encode(errors="replace").decode() for name, text in described.items()}
    return Entry(check=finding.check, fingerprint=finding.fingerprint, **writable)


def _pair(unpaired: dict[int, Entry], entries: list[Entry], key: Callable[[Entry], object]) -> list[Entry]:
    """Take out of `unpaired` one finding for each entry with its key; return the entries that have none."""
    waiting: defaultdict[object, deque[int]] = defaultdict(deque)
    for number, found in unpaired.items():
        waiting[key(found)].append(number)
    left = []
    for entry in entries:
        if queue := waiting[key(entry)]:
            del unpaired[queue.popleft()]
        else:
            left.append(entry)
    return left


def _was_checked(entry: Entry, report: Report, within: Sequence[Path]) -> bool:
    """A finding that is gone is mended only if this run could have found it again."""
    file = PurePosixPath(entry.file)
    if within and not any(file.is_relative_to(portable_path(path)) for path in within):
        return False
    for remark in report.unreadable:
        broken = PurePosixPath(portable_path(remark.place.file))
        # One broken chapter takes its whole rulebook with it; a plain file stands alone.
        if file.is_relative_to(broken) or broken.name == entry.book or entry.book != file.name:
            return False
    if any(_undecided(f) and (f.book, f.subject) == (entry.book, entry.subject) for f in report.findings):
        return False
    return not any(
        remark.message.startswith(f"{entry.subject}: ") and portable_path(remark.place.file) == entry.file
        for remark in report.skipped
    )
