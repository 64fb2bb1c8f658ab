"""Each page, from its address. `odds serve` calls this in a worker process, and a published site in the browser."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import odds
from cli.page import dice, manual, questions, rules
from cli.page.address import CHARACTER, EDITOR, MANUAL, ROLL, RULES, SHARED, WORKBENCH
from cli.page.books import Source
from cli.page.checking import Checked
from cli.page.rendering import Page, templates
from cli.page.visit import Frame, Request, Visit
from odds.answers.options import named
from odds.errors import suggest
from odds.language.values import name_key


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
    if visit.path == f"/{ROLL}" and not visit.home:
        return dice.page(visit)
    if visit.path == EDITOR and not visit.home:
        from cli.page import editing

        return editing.page(visit)
    if f"{visit.path}/".startswith(f"{MANUAL}/") and not visit.home:
        return manual.page(visit)
    try:
        books = visit.books()
    except odds.OddsError as error:
        if visit.home == SHARED:
            return visit.trouble(400 if request.shared else 200, "Rules from a link", error)
        return visit.trouble(500, "The rulebook cannot be read", error)
    if visit.path == f"/{ROLL}":
        return dice.page(visit)
    if visit.draft and not visit.path.startswith(RULES) and (visit.home == WORKBENCH or not visit.path):
        visit.path = _open_question(visit, list(visit.draft.questions))
    if not visit.path:
        return visit.render("home.html", books=books, book=books[0] if len(books) == 1 else None)
    if visit.path == CHARACTER and not visit.home:
        from cli.page import character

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


def _open_question(visit: Visit, names: list[str]) -> str:
    """The path of the draft's question that is asked for; or of the one now in its place; or of the first."""
    if name_key(visit.path[1:]) in names:
        return visit.path
    position = next((name for at, name in enumerate(names) if str(at) == visit.request.position), None)
    return f"/{position if visit.path and position else names[0]}" if names else ""
