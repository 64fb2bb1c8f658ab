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
        one
        for one in changes.declared(model).values()
        if (one.name == finding.subject or one.place in finding.places)
        and finding.book == name_key(model.title)
    }
    behind = {used for one in own for used in model.uses(one) if isinstance(used, d.Routine | d.Table)}

    def filled(question: d.Question) -> dict[str, str]:
        given = ((one, finding.witness.get(one.name)) for one in question.parameters)
        return {
            one.name: in_words(value)
            for one, value in given
            if value is not None and value in (one.values or ())
        }

    def closeness(question: d.Question) -> tuple[bool, int, int, bool]:
        used, beside = {question, *model.uses(question)}, question.place.file == finding.place.file
        return bool(own & used), len(filled(question)), len(behind & used), beside

    near = [one for one in model.questions.values() if (own | behind) & {one, *model.uses(one)}]
    if not near:
        dice = [one.die for one in own if isinstance(one, d.Table) and one.die and not model.uses(one.die)]
        return dice[0].place.text if dice and "roll" in finding.witness else None
    question = max(near, key=closeness)
    return Nearest(question.name, filled(question), question in own, closeness(question)[0])
