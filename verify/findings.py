"""What a verification reports."""

from __future__ import annotations

import hashlib
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple, TypedDict

from odds.errors import OddsError, Place
from odds.language.values import Value

Severity = Literal["error", "warning", "note"]
Verdict = Literal["proved", "refuted", "vacuous", "unknown", "bounded", "possible", "blocked", "skipped"]
WitnessValue = int | bool | str | None
Identity = tuple[str, Place, str]
"""A check, a place and a detail. Obligations with one identity are one line of the ledger, whatever leads to them."""

CHECKS: dict[str, tuple[Severity, str]] = {
    "example-mismatch": ("error", "A worked example or a printed average disagrees with its rule"),
    "contradiction": ("error", "Statements cannot all hold"),
    "dead-end": ("error", "The rules allow starting something that no rolls or choices can finish"),
    "gap": ("error", "No case or row applies"),
    "overlap": ("error", "Several cases or rows apply"),
    "out-of-range": ("error", "A quantity can leave its declared range, or a divisor can be 0"),
    "broken-claim": ("error", "A claim is false"),
    "unknown": ("error", "A check could not be decided within its budget"),
    "unreachable": ("warning", "No input and roll reaches an outcome, row or level, or meets a premise"),
    "giveaway": ("warning", "The options of a choice give away something that is hidden"),
    "trap": (
        "warning",
        "Paying more, or having more of a good thing, gives worse odds and nothing in return",
    ),
    "dominated-option": ("warning", "Another option of a choice is never worse and sometimes better"),
    "no-effect": ("warning", "An input, setting, ruling, parameter, variable or state changes nothing"),
    "endless-gain": ("warning", "A cycle of choices raises something good, round after round and at no cost"),
    "dominated-row": ("warning", "Another row of a table matches or beats this one in every ranked column"),
    "prose-mismatch": ("warning", "The prose and the block beside it give different dice or numbers"),
    "undefined": ("warning", "The rules rely on a term that they never define"),
    "ambiguity": ("note", "The readings of a ruling give different answers"),
    "dice-notation": ("note", "Another dice roller reads these dice differently"),
    "near-duplicate": ("note", "A name is not in the table it refers to, or two rows say the same"),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Premise:
    """Something that a finding rests on: a part of the source, or a guess made in restating it."""

    kind: Literal["source", "assumption", "reading"]
    name: str
    """The citation, the assumption's name, or `ruling=reading`."""
    place: Place
    message: str = ""
    """What is assumed, or what the reading says."""


class Contrast(NamedTuple):
    """Where a ruling matters most, in brief."""

    shift: Fraction
    """How far it moves that result, from 0 to 1."""
    result: str
    figures: tuple[tuple[str, str], ...]
    """The reading in force and then the other, each with what the result comes to."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reproduction:
    """The question that shows a fault, with the inputs and readings that are off their defaults."""

    question: str
    inputs: Mapping[str, str | bool] = field(default_factory=dict)
    readings: Mapping[str, str] = field(default_factory=dict)
    only: tuple[str, ...] = ()
    """The results to show."""
    compares_readings: bool = False
    dice: str = ""
    """What is rolled, where the question is `roll`."""

    def command(self, book: str | None = None) -> str:
        words = ["odds", *(["--book", book] if book else []), self.question, *filter(None, [self.dice])]
        for name, value in self.inputs.items():
            option = name.replace("_", "-")
            words += (
                [f"--{option}", value]
                if isinstance(value, str)
                else [f"--{option}" if value else f"--no-{option}"]
            )
        words += [word for name, value in self.readings.items() for word in ("--set", f"{name}={value}")]
        words += [word for name in self.only for word in ("--only", name)]
        return shlex.join([*words, "--readings"] if self.compares_readings else words)


class Struck(NamedTuple):
    """An exact count of the cases that a fault strikes, by which a baseline tells that it has spread."""

    cases: int
    among: str
    """The ranges that were counted over."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One fault in a rulebook."""

    check: str
    subject: str
    """The rulebook's name for the thing at fault; in plain Markdown, the heading above it."""
    place: Place
    message: str
    book: str = ""
    """The rulebook's name; in plain Markdown, the file's name without its folders."""
    detail: str = ""
    """Tells apart findings of one check on one subject. It holds no line number."""
    verdict: Verdict = "refuted"
    witness: Mapping[str, WitnessValue] = field(default_factory=dict)
    extent: str | None = None
    """For whom else it goes wrong, or which grid was searched."""
    command: str | None = None
    """A command that shows the fault."""
    help: str | None = None
    suggestion: str | None = None
    """The smallest change to one number that removes the finding, when one was asked for and found."""
    related: tuple[tuple[Place, str], ...] = ()
    """Other lines that take part, each with a few words on how."""
    rests_on: tuple[Premise, ...] = ()
    witness_told: bool = False
    """Whether the message names all of the witness that matters."""
    contrast: Contrast | None = None
    term: str = ""
    """For an undefined term, what it is."""
    reproduction: Reproduction | None = None
    """The `command`, as data."""
    story: tuple[str, ...] = ()
    """For a fault in a process, the shortest trace found that leads to it: a line for each step."""
    gist: str = ""
    """What to say where there is room for only a few words, if not the start of the message."""
    at_defaults: bool | None = None
    """Whether it strikes with every input at its default. None where there are no inputs."""
    struck: Struck | None = None
    graded: Severity | None = None
    """Its severity, where that is milder than its check's."""

    @property
    def severity(self) -> Severity:
        return self.graded or CHECKS[self.check][0]

    @property
    def places(self) -> tuple[Place, ...]:
        """Its own, and the related ones."""
        return (self.place, *(place for place, _ in self.related))

    @property
    def fingerprint(self) -> str:
        """Names the fault across edits: it depends on no line number, folder or witness."""
        key = "\n".join((self.book, self.check, self.subject, self.detail))
        return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:20]


class Particulars(TypedDict, total=False):
    """The parts of a finding that a check may leave out."""

    detail: str
    verdict: Verdict
    extent: str | None
    command: str | None
    help: str | None
    related: tuple[tuple[Place, str], ...]
    witness_told: bool
    contrast: Contrast
    term: str
    reproduction: Reproduction | None
    story: tuple[str, ...]
    gist: str
    struck: Struck | None
    graded: Severity
    rests_on: tuple[Premise, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Proof:
    """Something that holds: over whole ranges (`proved`), or at every point of a grid (`bounded`)."""

    check: str
    subject: str
    place: Place
    message: str
    over: str = ""
    """The ranges or the grid."""
    verdict: Verdict = "proved"
    routine: bool = False
    """Whether nobody asked for it, as that a look-up has an entry. Such proofs are only counted."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Remark:
    """A file, table or section that was not checked, and why."""

    place: Place
    message: str
    subject: str = ""
    """As that of a finding there would be."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Loose:
    """A number or comparison that could change by one step with nothing noticing."""

    place: Place
    subject: str
    change: str
    pin: str | None
    """An example or a marked figure that would notice. None if no case was found in which the change matters."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    findings: tuple[Finding, ...] = ()
    proved: tuple[Proof, ...] = ()
    bounded: tuple[Proof, ...] = ()
    """Searched on a grid without finding a fault. Never counted as proved."""
    skipped: tuple[Remark, ...] = ()
    """Tables that look like roll tables but could not be read."""
    informal: tuple[Remark, ...] = ()
    """Sections of a rulebook that have no formal rule; the message is the heading."""
    unreadable: tuple[Remark, ...] = ()
    """Files and rulebooks that could not be read at all."""
    files: int = 0
    readings: Mapping[str, str] = field(default_factory=dict)
    """The rulings and settings in force."""
    assumptions: tuple[Premise, ...] = ()
    checked: tuple[tuple[str, str], ...] = ()
    """Each file that was read, with each `book` that it was checked as part of."""
    obligations: Mapping[str, int] = field(default_factory=dict)
    """How many obligations got each verdict."""
    held: tuple[str, ...] = ()
    """The rulings and settings that were checked at one value only: they were set, or have no range."""
    loose: tuple[Loose, ...] | None = None
    """None unless coverage was asked for."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One obligation's verdict, as data."""

    kind: str
    identity: Identity
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    proofs: tuple[Proof, ...] = ()
    witness: dict[str, Value] | None = None
    note: tuple[object, ...] = ()
    """Plain values for its kind's own `merged` and `reported`."""


def remark_on(error: OddsError, file: str) -> Remark:
    message = f"{error.message} ({error.help})" if error.help else error.message
    return Remark(place=error.place or Place(file, 1), message=message)


def merged(reports: Sequence[Report]) -> Report:
    lists = (
        "findings",
        "proved",
        "bounded",
        "skipped",
        "informal",
        "unreadable",
        "assumptions",
        "checked",
        "held",
    )
    obligations = Counter[str]()
    for report in reports:
        obligations.update(report.obligations)
    covered = [report.loose for report in reports if report.loose is not None]
    return Report(
        loose=tuple(loose for own in covered for loose in own) if covered else None,
        **{name: tuple(item for report in reports for item in getattr(report, name)) for name in lists},
        obligations=dict(+obligations),
        files=sum(report.files for report in reports),
        readings={name: value for report in reports for name, value in report.readings.items()},
    )
