"""What changes from one answer to another, and under each other reading of the rules."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import odds
from cli.present import words
from cli.present.context import Context, Title, context, reading_in_words, titles_of
from odds.answers.results import difference
from odds.language.values import in_words


class Change(NamedTuple):
    name: str
    title: Title
    before: str
    after: str


class Reading(NamedTuple):
    ruling: str
    reading: str
    gloss: str
    refused: str | None
    changes: list[Change]
    title: str
    """The ruling and this reading of it, in the rulebook's words."""

    @property
    def setting(self) -> str:
        return f"{self.ruling}={self.reading}"


class ReadingsView(NamedTuple):
    context: Context
    differing: list[Reading]
    unchanged: str
    same: list[Reading]


def view(book: odds.Rulebook, found: odds.Answer, others: Sequence[odds.OtherReading]) -> ReadingsView:
    question = book.questions[found.question]
    differing, same = list[Reading](), list[Reading]()
    for other in others:
        reading = in_words(other.reading)
        gloss = question.readings[other.ruling].glosses.get(reading, "")
        title = reading_in_words(book, other.ruling, other.reading)
        moved = changes(question, found, other.answer)
        (differing if other.change else same).append(
            Reading(other.ruling, reading, gloss, other.answer.refused, moved, title)
        )
    settings = ", ".join(reading.setting for reading in same)
    unchanged = (
        f"No change under {settings}" if same else "" if others else "This question depends on no ruling."
    )
    return ReadingsView(context(book, [found]), differing, unchanged, same)


def changes(question: odds.Question, now: odds.Answer, other: odds.Answer) -> list[Change]:
    """The results that differ, each before and after."""
    found = []
    for name, heading in question.results.items():
        pair = now.results.get(name), other.results.get(name)
        if difference(*pair):
            before, after = map(words.cell, pair)
            after = after if after != before else "differs in detail"
            found.append(Change(name, titles_of(heading, now, other), before, after))
    order = {group.title: place for place, group in enumerate(now.groups)}
    return sorted(found, key=lambda change: order.get(change.title.under, len(order)))
