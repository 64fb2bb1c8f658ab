"""The manual, as pages of the site."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import odds
from cli.page.address import MANUAL
from cli.page.library import documents
from cli.page.rendering import Page
from cli.page.visit import Visit
from odds.errors import suggest

if TYPE_CHECKING:
    from cli.page.prose import Chapter


def page(visit: Visit) -> Page:
    if visit.path == MANUAL:
        return visit.render("manual.html", documents=documents())
    if visit.path not in documents():
        missing = odds.InputError("the manual has no such page", help=suggest(visit.path, documents()))
        return visit.trouble(404, "There is no such page", missing)
    return visit.render("manual.html", chapter=_chapter(visit.path))


@cache
def _chapter(address: str) -> Chapter:
    from cli.page.prose import chapters

    homes = {document.file: address for address, document in documents().items()}

    def elsewhere(file: str, heading: str) -> str:
        return f"{homes[file]}#about-{heading}".removesuffix("#about-") if file in homes else ""

    return chapters([documents()[address]], [], odds.Limits(), elsewhere)[0]
