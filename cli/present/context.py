"""What stands around the figures: titles, the inputs, and what was assumed."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import odds
from cli.present import words
from odds.answers.options import SETTING
from odds.answers.results import Note
from odds.language.values import in_words


class Context(NamedTuple):
    title: str
    inputs: str
    sources: list[str]
    """With a character sheet: the inputs again, by where they came from."""
    readings: str
    """Those that the rules consulted."""
    has_rulings: bool
    """Whether one of them could be read another way."""
    notes: list[str]
    readings_in_words: list[str]
    """The same readings, each as a sentence in the rulebook's words."""


class Title(NamedTuple):
    """What a result is called."""

    under: str
    """The heading that it stands under, if any."""
    short: str
    unit: str = ""
    """What its cell in a table gives, such as "mean turns"."""

    @property
    def full(self) -> str:
        """After its heading, without which it might be taken for someone else's figure."""
        return f"{self.under} · {self.short}" if self.under else self.short

    @property
    def with_unit(self) -> str:
        return f"{self.full} ({self.unit})" if self.unit else self.full


def context(book: odds.Rulebook, answers: Sequence[odds.Answer], leave_out: Collection[str] = ()) -> Context:
    """What some answers to one question have in common."""
    first, question = answers[0], book.questions[answers[0].question]
    consulted = {name for answer in answers for name in answer.consulted}
    readings = {
        name: value
        for name, value in first.readings.items()
        if name in consulted and SETTING + name not in leave_out
    }
    inputs = [
        question.inputs[name].title + (f" {book.name_of(value)}" if value is not True else "")
        for name, value in first.inputs.items()
        if value is not False and value is not None and name not in leave_out
    ]
    sources = odds.Provenance.shared(answer.provenance for answer in answers)
    return Context(
        title=question.title,
        inputs=", ".join(inputs),
        sources=sources.sentences() if sources else [],
        readings=", ".join(f"{name}={in_words(value)}" for name, value in readings.items()),
        has_rulings=any(book.readings[name].kind in ("options", "truth") for name in readings),
        notes=_notes(answers),
        readings_in_words=[reading_in_words(book, name, value) for name, value in readings.items()],
    )


def reading_in_words(book: odds.Rulebook, name: str, value: object) -> str:
    ruling = book.readings[name]
    spelt = book.name_of(value).replace("_", " ")
    return f"{ruling.help or ruling.title}: {ruling.glosses.get(in_words(value)) or spelt}"


def _notes(answers: Sequence[odds.Answer]) -> list[str]:
    """All that is missing in one note, and all that is assumed in another."""
    notes = dict.fromkeys(note for answer in answers for note in answer.notes)
    led = [note for note in notes if isinstance(note, Note)]
    together = (
        f"{lead}: " + "; ".join(note.text for note in led if note.lead == lead)
        for lead in sorted({note.lead for note in led}, reverse=True)
    )
    bounded = any(result.is_bounded for answer in answers for result in answer.results.values())
    return [*([words.BOUNDED] if bounded else []), *(note for note in notes if note not in led), *together]


def _filled(text: str, answers: Sequence[odds.Answer]) -> str:
    """With each `{input}` filled in; or named, where the answers differ in it."""

    def filled(match: re.Match[str]) -> str:
        values = {in_words(answer.inputs[match[1]]) for answer in answers if match[1] in answer.inputs}
        return values.pop() if len(values) == 1 else match[1].upper()

    return re.sub(r"\{(\w+)\}", filled, text)


def titles_of(heading: odds.Heading, *answers: odds.Answer) -> Title:
    """A result that stands under different headings in these answers has them all."""
    groups = [group for answer in answers for group in answer.groups if heading.name in group.results]
    labels: dict[str, set[str]] = {}
    for group in groups:
        labels.setdefault(group.label, set()).add(group.title)
    over = (titles.pop() if len(titles) == 1 else _filled(label, answers) for label, titles in labels.items())
    short = {group.titles.get(heading.name, "") for group in groups}
    title = short.pop() if len(short) == 1 else ""
    units = (answer[heading.name].cell_unit for answer in answers if heading.name in answer.results)
    return Title(" / ".join(over), title or _filled(heading.title, answers), next(filter(None, units), ""))


def title_of(heading: odds.Heading, *answers: odds.Answer) -> str:
    return titles_of(heading, *answers).full
