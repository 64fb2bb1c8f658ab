"""Verifying a rulebook for the page. The verifier is imported only here, and only when it is wanted."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias
from urllib.parse import unquote

import odds
from cli.page.address import RULES
from cli.page.books import Source

if TYPE_CHECKING:
    from verify import Report

Checked: TypeAlias = "Report | str"
"""What the verifier found, or why it could not say."""


def check(source: Source, name: str, progress: Callable[[str], None] | None = None) -> Checked:
    """What an edit has not touched comes from the verifier's cache."""
    import verify

    try:
        if book := next((book for book in source.books() if book.name == name), None):
            return verify.check(book, limits=source.limits, progress=progress, cache=True)
    except odds.OddsError as error:
        return error.message
    return "The rulebook is gone."


def version_at(source: Source, address: str) -> tuple[str, object] | None:
    """The name of the rulebook at an address, and its text."""
    name = unquote(address.partition("?")[0]).removeprefix(RULES).removesuffix("/").lower()
    with suppress(odds.OddsError):
        named = (book for book in source.books() if book.name.lower() == name)
        return next(
            ((book.name, [(file.file, file.lines) for file in book.documents]) for book in named), None
        )
    return None
