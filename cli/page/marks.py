"""What stands under a line of the rules: a finding, or the reason why something there was not checked."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import odds
from cli.page.address import COMPARE, DICE, EXPLAIN, ONLY, READING, ROLL, SHEET, TARGET, question_link
from odds.language.values import name_key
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

    marks = [unchecked("unread", "error", one.place, one.message) for one in by_place(view.report.unreadable)]
    chapters = {file: number for number, file in enumerate(documents)}
    for one in sorted(
        view.new,
        key=lambda one: (
            SEVERITIES.index(one.severity),
            len(chapters) if one.contrast else chapters.get(one.place.file, 0),
        ),
    ):
        link = _showing(book, one) or _nearest(book, one)
        name = f"finding-{one.fingerprint}"
        marks.append(
            Mark(name, one.place, one.severity, one.check, one.subject, one.message, particulars(one), link)
        )
    marks += [
        unchecked("skipped", "warning", one.place, one.message) for one in by_place(view.report.skipped)
    ]
    # Like faults under one heading have one fingerprint.
    seen: Counter[str] = Counter()
    for index, mark in enumerate(marks):
        seen[mark.id] += 1
        marks[index] = mark._replace(id=mark.id + f"-{seen[mark.id]}" * (seen[mark.id] > 1))
    return marks


def _showing(book: odds.Rulebook, finding: Finding) -> Link | None:
    """The page that answers what its command asks. The reader's own sheet must not change it."""
    if not finding.command:
        return None
    _, *words = shlex.split(finding.command)
    name, *words = words[2:] if words[0] == "--book" else words
    if name == ROLL:
        return _rolling(words[0], finding)
    if (question := book.questions.get(name)) is None:
        return None
    query = {}
    while words:
        option = name_key(words.pop(0).removeprefix("--"))
        value = words.pop(0) if words and not words[0].startswith("--") else "yes"
        if option in question.inputs or option in (ONLY, COMPARE, EXPLAIN):
            query[option] = value
        elif option.removeprefix("no_") in question.inputs:
            query[option.removeprefix("no_")] = "no"
        elif option == "set":
            query[READING + value.partition("=")[0]] = value.partition("=")[2]
        else:
            return None
    return Link("Ask the question that shows it", question_link(name, query | {SHEET: "no"}))


def _rolling(dice: str, finding: Finding) -> Link:
    target = str(finding.witness.get("roll", ""))
    said = f"Show the odds of {target} on {dice}" if target else f"Show the odds of {dice}"
    return Link(said, question_link(ROLL, {DICE: dice, TARGET: target}))


def _nearest(book: odds.Rulebook, finding: Finding) -> Link | None:
    near = nearest(book, finding)
    if not isinstance(near, Nearest):
        return _rolling(near, finding) if near else None
    asked, inputs = book.questions[near.question], near.inputs
    readings = (one.name.partition("=") for one in finding.rests_on if one.kind == "reading")
    query = inputs | {READING + name: reading for name, _, reading in readings if name in asked.readings}
    said = ", ".join(f"{asked.inputs[name].title} {book.name_of(finding.witness[name])}" for name in inputs)
    how = "" if near.at_fault else ", which rests on this" if near.uses_fault else ", which shares its rules"
    return Link(
        f"Ask “{asked.title}”{how}" + f" ({said})" * bool(said),
        question_link(asked.name, query | {SHEET: "no"}),
    )
