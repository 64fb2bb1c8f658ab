"""Verifying a rulebook for the page. The verifier is imported only here, and only when it is wanted."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING, TypeAlias
from urllib.parse import unquote

import odds
from cli.page.address import RULES
from cli.page.books import Source

if TYPE_CHECKING:
    from verify.rechecking import Verified

Checked: TypeAlias = "Verified | str"
"""What the verifier found, or why it could not say."""


def check(
    source: Source, name: str, earlier: Checked | None = None, progress: Callable[[str], None] | None = None
) -> Checked:
    """Of an `earlier` check, whatever the edits since have not touched still stands."""
    from verify.rechecking import verified

    earlier = None if isinstance(earlier, str) else earlier
    try:
        book = next((book for book in source.books() if book.name == name), None)
        return verified(book, source.limits, earlier, progress) if book else "The rulebook is gone."
    except odds.OddsError as error:
        return error.message


def version_of(book: odds.Rulebook) -> str:
    """Changes only if the rules do; or the prose, where it has marked figures that must be worked out again."""
    from verify.rechecking import outline

    marked = [document.lines for document in book.documents if document.marks]
    return outline(book).digest + sha256(repr(marked).encode()).hexdigest()


def version_at(source: Source, address: str) -> tuple[str, str] | None:
    """The name of the rulebook at an address, and its version."""
    name = unquote(address.partition("?")[0]).removeprefix(RULES).removesuffix("/").lower()
    with suppress(odds.OddsError):
        named = (book for book in source.books() if book.name.lower() == name)
        return next(((book.name, version_of(book)) for book in named), None)
    return None
