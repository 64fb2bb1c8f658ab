"""What a finding rests on: the part of the source that its section cites, and the guesses that it needs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from odds.core.subjects import result_of
from odds.errors import OddsError, Place
from odds.language import declarations as d
from odds.language.markdown import Document, Passage
from odds.language.values import in_words
from verify.findings import Finding, Premise
from verify.ledger.context import Context

Recheck = Callable[[Context, Finding], bool]
"""Whether a check still gives a finding, with any witness."""
_ABOUT_THE_TEXT = ("undefined", "ambiguity", "near-duplicate", "dominated-row", "unknown")


def assumptions(model: d.Model) -> dict[d.Declaration, Premise]:
    return {
        note: Premise(kind="assumption", name=note.name, place=note.place, message=note.label)
        for note in model.missing.values()
        if note.kind == "assumption"
    }


def grounded(context: Context, finding: Finding, recheck: Recheck) -> Finding:
    model, is_formal = context.model, finding.book == context.book
    about_rules = is_formal and finding.check not in _ABOUT_THE_TEXT
    used = list(dict.fromkeys(_behind(context, finding))) if about_rules else []
    places = finding.places if finding.check != "undefined" else [finding.place]
    assumed = assumptions(model)
    premises = [
        *(
            sources(model, *places)
            or sources(model, *(one.place for one in used if isinstance(one, d.Routine)))[:2]
        ),
        *(assumed[one] for one in used if one in assumed),
        *_readings(context, finding, used, recheck),
    ]
    return replace(finding, rests_on=tuple(dict.fromkeys([*premises, *finding.rests_on])))


def reading(ruling: d.Input, value: object) -> Premise:
    said = in_words(value)
    gloss = dict(ruling.glosses).get(said) or ruling.label
    return Premise(kind="reading", name=f"{ruling.name}={said}", place=ruling.place, message=gloss)


def _behind(context: Context, finding: Finding) -> Sequence[d.Declaration]:
    """What the declarations that a finding points at depend on. Of a question, only what the wait at fault does."""
    model = context.model
    if finding.check == "trap":
        return model.uses(model.questions[finding.subject])
    try:
        owners = [context.owner(place) for place in finding.places]
    except IndexError:
        return []
    if isinstance(question := owners[0], d.Question) and finding.check == "dead-end":
        for wait in context.subject(question).goals:
            if wait.name == finding.detail and wait.show:
                own = (used for used, _ in model.named_by(question) if isinstance(used, d.Input | d.Note))
                return [*result_of(model, question, wait.show).uses, *own]
    return [used for owner in owners for used in model.uses(owner)]


def _readings(
    context: Context, finding: Finding, used: list[d.Declaration], recheck: Recheck
) -> Iterator[Premise]:
    """Those of the rulings under some other reading of which the finding goes."""
    replay, needed = context.replays.get(finding.fingerprint), set()
    for ruling, value, _ in list(context.other_readings(used)) if not finding.rests_on else ():
        with context.as_if(ruling, value) as other, suppress(OddsError):
            if ruling not in needed and not ((replay and replay()) or recheck(other, finding)):
                needed.add(ruling)
    rulings = (one for one in context.model.settings.values() if one in needed)
    return (reading(ruling, context.readings[ruling.name]) for ruling in rulings)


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
