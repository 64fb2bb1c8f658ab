"""What a finding rests on: the part of the source that its section cites, and the guesses that it needs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from odds.errors import Place
from odds.language import declarations as d
from odds.language.markdown import Document, Passage
from odds.language.values import in_words
from verify.findings import Finding, Premise
from verify.ledger.context import Context

_ABOUT_THE_TEXT = ("undefined", "ambiguity", "dice-notation", "near-duplicate", "dominated-row", "unknown")


def assumptions(model: d.Model) -> dict[d.Declaration, Premise]:
    return {
        note: Premise(kind="assumption", name=note.name, place=note.place, message=note.label)
        for note in model.missing.values()
        if note.kind == "assumption"
    }


def cited(context: Context, finding: Finding) -> Finding:
    """With the parts of the source that its sections cite, or else those of the first rules behind it."""
    model = context.model
    found = sources(model, *(finding.places if finding.check != "undefined" else [finding.place]))
    if (
        not found
        and model.citations
        and finding.book == context.book
        and finding.check not in _ABOUT_THE_TEXT
    ):
        used = (used for place in finding.places for used in model.uses(context.owner(place)))
        found = sources(model, *(rule.place for rule in used if isinstance(rule, d.Routine)))[:2]
    return replace(finding, rests_on=(*found, *finding.rests_on))


def reading(ruling: d.Input, value: object) -> Premise:
    said = in_words(value)
    gloss = dict(ruling.glosses).get(said) or ruling.label
    return Premise(kind="reading", name=f"{ruling.name}={said}", place=ruling.place, message=gloss)


def sources(model: d.Model, *places: Place) -> list[Premise]:
    documents, found = {document.file: document for document in model.documents}, dict[str, Premise]()
    for place in places if model.citations else ():
        document = documents[place.file]
        own = [note for note in model.citations.values() if note.place.file == place.file]
        for heading in enclosing(document, place.line):
            if cited := [note for note in own if document.heading_above(note.place.line) == heading]:
                for note in cited:
                    found.setdefault(note.label, Premise(kind="source", name=note.label, place=note.place))
                break
    return list(found.values())


def enclosing(document: Document, line: int) -> Iterator[Passage | None]:
    """The headings that a line stands under, innermost first, and then None for the top of the file."""
    inner = 7
    for heading in reversed(document.headings):
        if heading.line <= line and (level := _level(document, heading)) < inner:
            inner = level
            yield heading
    yield None


def _level(document: Document, heading: Passage) -> int:
    text = document.lines[heading.line - 1].lstrip("> \t-*")
    if text.startswith("#"):
        return len(text) - len(text.lstrip("#"))
    underline = "".join(document.lines[heading.line + heading.text.count("\n") :][:1])
    return 1 if "=" in underline else 2
