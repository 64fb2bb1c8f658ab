"""What would change a result: a step in each input, and the value of one that meets a goal."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction

import odds
from cli.page.address import GOAL, SEEK, WAY
from cli.page.form import Choice, Field, Form
from cli.page.visit import Visit
from cli.present import tuning
from odds.dice.bounds import middle
from odds.language.values import in_words

_WAYS = {"at_least": ">=", "at_most": "<="}
_GOALS = {"at_least": (50, 75, 90, 95, 99), "at_most": (50, 25, 10, 5, 1)}
"""In percent. A chance starts with the first of these that it does not meet."""


@dataclass
class Advice:
    levers: tuning.LeversView | None = None
    fields: list[Field] = field(default_factory=list)
    """Those of the goal."""
    search: tuning.SearchView | None = None
    link: str = ""
    """To the answer that meets the goal."""
    error: object = None


def levers(visit: Visit, form: Form, name: str) -> Advice:
    book, question = form.book, form.question
    request = form.request() | {"only": name, "progress": visit.progress}
    _, shown = visit.attempt(lambda: {"found": book.levers(question.name, **request)})
    if not isinstance(found := shown.get("found"), odds.Levers):
        return Advice(error=shown["error"])
    options = {lever.name: question.options[lever.name] for lever in found.levers}
    moving = [lever.name for lever in found.levers if lever.change != 0]
    likeliest = (key for key in question.inputs if key in moving and options[key].kind == "range")
    way = form.tools.get(WAY, "") if form.tools.get(WAY) in _WAYS else ""
    usual = "at_most" if question.results[name].better == "lower" else "at_least"

    def made(key: str, title: str, default: str, *choices: Choice) -> Field:
        text = form.tools.get(key, "")
        known = text and (not choices or any(choice.value == text for choice in choices))
        return Field(key, title, "", text if known else default, default, choices=choices)

    fields = [
        made(WAY, "Goal", usual, *(Choice(way, way.replace("_", " ")) for way in _WAYS)),
        made(GOAL, "Chance" if found.measure.is_chance else "Figure", _next_goal(found, way or usual)),
        made(SEEK, "By changing", next(likeliest, next(iter(options), "")), *_choices(options)),
    ]
    return Advice(tuning.levers_view(book, found), fields if options else [])


def _choices(options: dict[str, odds.Option]) -> list[Choice]:
    return [Choice(key, option.title) for key, option in options.items()]


def _next_goal(found: odds.Levers, way: str) -> str:
    if not found.measure.is_chance or found.present.figure is None:
        return ""
    now, sign = middle(found.present.figure), 1 if way == "at_least" else -1
    return next((f"{goal}%" for goal in _GOALS[way] if sign * (Fraction(goal, 100) - now) > 0), "")


def seek(visit: Visit, form: Form, name: str, advice: Advice) -> None:
    """Adds the search, once there is a goal."""
    way, goal, key = (field.text for field in advice.fields)
    request, book = form.request() | {"only": None, "progress": visit.progress}, form.book
    _, shown = visit.attempt(
        lambda: {"found": book.seek(form.question.name, key, f"{name}{_WAYS[way]}{goal}", **request)}
    )
    if not isinstance(found := shown.get("found"), odds.Search):
        advice.error = shown["error"]
        return
    advice.search = tuning.search_view(book, found)
    if found.nearest:
        advice.link = form.link({key: in_words(found.nearest.value)}, tools=False)
