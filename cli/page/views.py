"""Each page, from its address. `odds serve` calls this in a worker process, and a published site in the browser."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import odds
from cli.page import character, dice, questions, rules
from cli.page.address import CHARACTER, ROLL, RULES
from cli.page.books import Source
from cli.page.checking import Checked
from cli.page.rendering import Page, templates
from cli.page.visit import Frame, Request, Visit
from odds.answers.options import named
from odds.errors import suggest


def warm_up(source: Source) -> None:
    """Pay for loading before a player is waiting."""
    with suppress(odds.OddsError):
        source.books()
    for name in ("base.html", "parts.html", "form.html", "question.html"):
        templates().get_template(name)


def page(
    source: Source,
    request: Request,
    show: Callable[[Frame], None] | None = None,
    *,
    checked: Checked | None = None,
    stopped: str | None = None,
) -> Page:
    """`show` is told how long work goes. `checked` is what the verifier found, for the page of the rules."""
    visit = Visit(source, request, show, stopped)
    if visit.path == f"/{ROLL}":
        return dice.page(visit)
    try:
        books = visit.source.books()
    except odds.OddsError as error:
        return visit.trouble(500, "The rulebook cannot be read", error)
    if not visit.path:
        return visit.render("home.html", books=books, book=books[0] if len(books) == 1 else None)
    if visit.path == CHARACTER and visit.draft is None:
        return character.page(visit, books)
    if visit.path.startswith(RULES):
        name, by_name = visit.path.removeprefix(RULES).lower(), {book.name.lower(): book for book in books}
        if name in by_name:
            return rules.page(visit, by_name[name], checked)
        missing = odds.InputError(f"there is no rulebook named `{name[:100]}`", help=suggest(name, by_name))
        return visit.trouble(404, "There is no such page", missing)
    homes = {name: (book, question) for book in books for name, question in book.questions.items()}
    try:
        book, question = named(visit.path[1:101], homes, "question")
    except odds.InputError as error:
        return visit.trouble(404, "There is no such page", error)
    return questions.page(visit, book, question)
