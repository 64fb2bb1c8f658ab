"""A question's page: its form, and its answer or its sweep."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import odds
from cli.page import advice, cards, stages, sweeps
from cli.page.address import ESTIMATE, LEVERS, PLAY, READING, WORKBENCH
from cli.page.form import Form
from cli.page.never import ways_on
from cli.page.rendering import Page
from cli.page.visit import Shown, Visit, sheet_file
from cli.present import playings, words
from cli.present.answers import view as answer_view
from cli.present.readings import view as readings_view
from cli.present.sweeps import view as sweep_view

Drawing = Callable[[Shown], Page]
_FIRST_ROWS = 0.7
"""Seconds."""
_last_plan: dict[tuple[object, ...], odds.Answer] = {}
"""So that looking up one situation after another does not solve the game each time."""


class _Enough(Exception):
    """Holds the sweep so far."""


def page(visit: Visit, book: odds.Rulebook, question: odds.Question) -> Page:
    with sheet_file(visit.sheet) as sheet:
        form = Form(book, question, dict(visit.pairs), visit.source.limits, sheet)

        def drawn(shown: Shown, status: int = 200) -> Page:
            return visit.render("question.html", status, book=book, question=question, form=form, **shown)

        if visit.home == WORKBENCH:  # an input that was set may have been renamed since
            form.strays, form.ignored = [], []
        if form.faulty or form.strays or form.sheet_problem:
            return drawn({"mistaken": True}, 400)
        if form.submitted:
            return Page(303, "", moved=form.link())
        way = _swept if form.sweeping else _played if PLAY in form.tools else _answered
        status, shown = visit.attempt(
            partial(_estimated if ESTIMATE in form.tools else way, visit, form, drawn)
        )
        return drawn(shown, 422 if "forbidden" in shown else status)


def _swept(visit: Visit, form: Form, drawn: Drawing) -> Shown:
    def shown(found: odds.Sweep) -> Shown:
        view = sweep_view(form.book, found)
        form.vary([*form.compared, *(column.name for column in view.followers)])
        return {"sweep": sweeps.table(view, form), "context": view.context}

    began, unshown = time.monotonic(), list[odds.Sweep]()

    def catch_up() -> None:
        """Also while a row is worked on, or quick rows would wait for a slow one after them."""
        if unshown and visit.request.hurried and time.monotonic() > began + _FIRST_ROWS:
            raise _Enough(unshown.pop())
        if unshown:
            visit.meanwhile(lambda: drawn(shown(unshown.pop()) | {"unfinished": True}))

    def watch(so_far: odds.Sweep) -> None:
        unshown[:] = [so_far]
        catch_up()

    def progress(said: str) -> None:
        visit.progress(said)
        catch_up()

    try:
        return shown(form.book.sweep(form.question.name, watch, **form.request(), progress=progress))
    except _Enough as enough:
        return shown(enough.args[0]) | {"unfinished": True, "left_off": True}


def _answered(visit: Visit, form: Form, drawn: Drawing) -> Shown:
    book, question = form.book, form.question
    request = form.request() | {"progress": visit.progress}
    try:
        found = _asked(visit, form, request)
    except odds.Refused as error:
        if not form.compare:
            raise
        refused = replace(book.inputs_for(question.name, **request), refused=error.message)
        return {"error": error, "forbidden": True} | _compared(form, refused, request)
    view = answer_view(book, found, picked=bool(form.only.text))
    decks = cards.decks(view, found, form)
    shown: Shown = {"decks": decks, "context": view.context, "diagrams": []}

    def so_far() -> None:
        """The answer need not wait for what is added to it."""
        visit.meanwhile(lambda: drawn(shown | {"unfinished": True}), at_once=True)

    for card in (card for deck in decks for card in deck.cards if card.name == form.tools.get(LEVERS)):
        so_far()
        card.advice = advice.levers(visit, form, card.name)
        if card.advice.fields and all(field.text for field in card.advice.fields):
            so_far()
            advice.seek(visit, form, card.name, card.advice)
    if nevers := [name for name, result in found.results.items() if words.is_never(result)]:
        so_far()
        ways = ways_on(form, nevers, visit.progress)
        for card in (card for deck in decks for card in deck.cards):
            card.ways_on = ways.get(card.name, [])
    if question.stages and not any(isinstance(result, odds.Chain) for result in found.results.values()):
        so_far()
        shown["diagrams"] = stages.diagrams(book, question, request | {"limits": form.limits_for_extras()})
    if form.explain:
        shown["steps"] = book.explain(question.name, **request)
    if form.compare:
        so_far()
        shown |= _compared(form, found, request)
    return shown


def _compared(form: Form, found: odds.Answer, request: dict[str, object]) -> Shown:
    view = readings_view(form.book, found, form.book.other_readings(form.question.name, **request))
    others = [(other, form.link({READING + other.ruling: other.reading})) for other in view.differing]
    return {"others": others, "same": view.same}


def _on_screen(visit: Visit, form: Form, seed: str) -> dict[str, object]:
    """The request for a playing or an estimate. Its seed is in the address, so that a link shows the same."""
    request = form.request() | {"progress": visit.progress}
    only = form.only.text or form.book.on_screen(form.question.name, **request)
    return request | {"only": only, "odds.seed": int(seed) if seed.isdecimal() and len(seed) < 18 else 1}


def _played(visit: Visit, form: Form, drawn: Drawing) -> Shown:
    found = form.book.play(form.question.name, **_on_screen(visit, form, form.tools[PLAY]))
    view = playings.story_view(form.book, found, None)
    return {"story": view, "context": view.context, "again": form.link({PLAY: str(found.seed + 1)})}


def _estimated(visit: Visit, form: Form, drawn: Drawing) -> Shown:
    book, name, request = form.book, form.question.name, _on_screen(visit, form, form.tools[ESTIMATE])
    full = bool(form.only.text)
    if form.sweeping:
        view = playings.sweep_view(book, book.estimate_sweep(name, **request), None, full)
    else:
        view = playings.estimates_view(book, book.estimate(name, **request), None, full)
    return {"estimates": view, "context": view.context}


def _asked(visit: Visit, form: Form, request: dict[str, object]) -> odds.Answer:
    touched = tuple((field.key, field.text) for field in form.fields if field.touched)
    key = form.book, form.question.name, touched, form.only.text, request["character"] and visit.sheet
    try:
        found = _last_plan.get(key) or form.book.ask(form.question.name, **request)
    except odds.OverBudget as error:
        if error.partial is None:
            raise
        found = error.partial
    if any(isinstance(result, odds.Plan) for result in found.results.values()):
        _last_plan.clear()
        _last_plan[key] = found
    return found
