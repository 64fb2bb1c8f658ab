"""What stands under a line of the rules: a finding, or the reason why something there was not checked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import odds
from cli.page.address import COMPARE, DICE, ONLY, READING, ROLL, SHEET, TARGET, question_link
from odds.language.values import in_words
from verify.evidence.nearest import Nearest, nearest
from verify.findings import Finding
from verify.formats.view import SEVERITIES, View, by_place, particulars


class Link(NamedTuple):
    said: str
    address: str


class Mark(NamedTuple):
    id: str
    place: odds.Place
    severity: str
    kind: str
    subject: str
    message: str
    lines: Sequence[tuple[str, str]] = ()
    link: Link | None = None


def marks_of(book: odds.Rulebook, view: View) -> list[Mark]:
    """Those that fail a verification come first. Rulings keep their ranking, and the rest follow the chapters."""
    documents = {document.file: document for document in book.documents}

    def unchecked(kind: str, severity: str, place: odds.Place, message: str) -> Mark:
        heading = documents[place.file].heading_above(place.line) if place.file in documents else None
        return Mark(kind, place, severity, kind, heading.text if heading else "", message)

    marks = [
        unchecked("unread", "error", remark.place, remark.message)
        for remark in by_place(view.report.unreadable)
    ]
    chapters = {file: number for number, file in enumerate(documents)}

    def rank(finding: Finding) -> tuple[int, int]:
        chapter = len(chapters) if finding.contrast else chapters.get(finding.place.file, 0)
        return SEVERITIES.index(finding.severity), chapter

    for found in sorted(view.new, key=rank):
        link = _showing(book, found) or _nearest(book, found)
        lines = [line for line in particulars(found) if line[0] != "command"]  # the link stands for that
        name = f"finding-{found.fingerprint}"
        marks.append(
            Mark(name, found.place, found.severity, found.check, found.subject, found.message, lines, link)
        )
    marks += [
        unchecked("skipped", "warning", remark.place, remark.message)
        for remark in by_place(view.report.skipped)
    ]
    # Like faults under one heading have one fingerprint.
    seen: Counter[str] = Counter()
    for index, mark in enumerate(marks):
        seen[mark.id] += 1
        marks[index] = mark._replace(id=f"{mark.id}-{seen[mark.id]}") if seen[mark.id] > 1 else mark
    return marks


def _showing(book: odds.Rulebook, finding: Finding) -> Link | None:
    """The page of its reproduction, at the part that shows it. The reader's own sheet must not change that."""
    if not (asked := finding.reproduction):
        return None
    if asked.dice:
        return _rolling(asked.dice, finding)
    query = {name: in_words(value) for name, value in asked.inputs.items()}
    query |= {READING + name: reading for name, reading in asked.readings.items()}
    query |= {ONLY: asked.only[0]} if len(asked.only) == 1 else {}
    query |= {COMPARE: "yes"} if asked.compares_readings else {}
    part = (
        "other-readings" if asked.compares_readings else "notes" if finding.check == "undefined" else "answer"
    )
    said = "Ask the question that shows it"
    if finding.check == "out-of-range":  # the quantity may be one that no result gives
        said = f"Ask “{book.questions[asked.question].title}”, in which this can happen"
    return Link(said, f"{question_link(asked.question, query | {SHEET: 'no'})}#{part}")


def _rolling(dice: str, finding: Finding) -> Link:
    target = str(finding.witness.get("roll", ""))
    said = f"Show the odds of {target} on {dice}" if target else f"Show the odds of {dice}"
    return Link(said, question_link(ROLL, {DICE: dice, TARGET: target}))


def _nearest(book: odds.Rulebook, finding: Finding) -> Link | None:
    near = nearest(book, finding)
    if not isinstance(near, Nearest):
        return _rolling(near, finding) if near else None
    asked, inputs = book.questions[near.question], near.inputs
    readings = (premise.name.partition("=") for premise in finding.rests_on if premise.kind == "reading")
    query = inputs | {READING + name: reading for name, _, reading in readings if name in asked.readings}
    said = ", ".join(f"{asked.inputs[name].title} {book.name_of(finding.witness[name])}" for name in inputs)
    how = "" if near.at_fault else ", which rests on this" if near.uses_fault else ", which shares its rules"
    return Link(
        f"Ask “{asked.title}”{how}" + (f" ({said})" if said else ""),
        question_link(asked.name, query | {SHEET: "no"}) + "#answer",
    )
