"""The page of a rulebook's prose, and of what the verifier finds in it."""

from __future__ import annotations

import odds
from cli.page import checking
from cli.page.rendering import Page, templates
from cli.page.visit import Visit


def page(visit: Visit, book: odds.Rulebook, checked: checking.Checked | None) -> Page:
    """`checked` is None while the verifier is at work elsewhere. A draft is checked here."""
    if visit.home:
        visit.meanwhile(lambda: _drawn(visit, book, None), at_once=True)
        checked = visit.stopped or checking.check(visit.source, book.name, visit.progress)
    return _drawn(visit, book, checked)


def _drawn(visit: Visit, book: odds.Rulebook, checked: checking.Checked | None) -> Page:
    # A player's questions need none of these.
    from cli.page.marks import marks_of
    from cli.page.prose import Note, chapters
    from verify.formats.view import View

    limits = visit.source.limits
    unchecked, report = (checked, None) if isinstance(checked, str) else (None, checked)
    view = report and View(report, None, colour=False, verbose=False)
    marks = marks_of(book, view) if view else []
    drawn = templates().get_template("finding.html").render
    notes = [Note(mark.place, drawn(mark=mark, book=book)) for mark in marks]
    return visit.render(
        "rules.html",
        book=book,
        chapters=chapters(book.documents, notes, limits),
        view=view,
        marks=marks,
        unchecked=unchecked,
    )
