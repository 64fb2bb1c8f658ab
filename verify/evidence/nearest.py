"""Where no question is known to show a fault: the one closest to it, or else the dice of its table."""

from __future__ import annotations

from typing import NamedTuple

import odds
from odds.language import changes
from odds.language import declarations as d
from odds.language.values import in_words, name_key
from verify.findings import Finding


class Nearest(NamedTuple):
    question: str
    inputs: dict[str, str]
    """As much of the witness as it takes."""
    at_fault: bool
    uses_fault: bool


def nearest(book: odds.Rulebook, finding: Finding) -> Nearest | str | None:
    """A `str` is the dice of a roll table that no question reads."""
    model = book._model
    own = {
        declared
        for declared in changes.declared(model).values()
        if (declared.name == finding.subject or declared.place in finding.places)
        and finding.book == name_key(model.title)
    }
    behind = {
        used for declared in own for used in model.uses(declared) if isinstance(used, d.Routine | d.Table)
    }

    def filled(question: d.Question) -> dict[str, str]:
        given = ((parameter, finding.witness.get(parameter.name)) for parameter in question.parameters)
        return {
            parameter.name: in_words(value)
            for parameter, value in given
            if value is not None and value in (parameter.values or ())
        }

    def closeness(question: d.Question) -> tuple[bool, int, int, bool]:
        used, beside = {question, *model.uses(question)}, question.place.file == finding.place.file
        return bool(own & used), len(filled(question)), len(behind & used), beside

    near = [
        question
        for question in model.questions.values()
        if (own | behind) & {question, *model.uses(question)}
    ]
    if not near:
        dice = [
            declared.die
            for declared in own
            if isinstance(declared, d.Table) and declared.die and not model.uses(declared.die)
        ]
        return dice[0].place.text if dice and "roll" in finding.witness else None
    question = max(near, key=closeness)
    return Nearest(question.name, filled(question), question in own, closeness(question)[0])
