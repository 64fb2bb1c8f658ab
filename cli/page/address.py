"""Addresses, which people share and so are kept for ever: `/QUESTION?input=58&set.ruling=reading`."""

from __future__ import annotations

from collections.abc import Mapping
from urllib.parse import quote, urlencode

import odds

READING = "set."
"""Starts the key of a ruling or setting. No input has a dot in its name."""
ONLY, COMPARE, EXPLAIN = "only", "readings", "explain"
"""As on the command line, where no input may take these names either."""
DICE = "dice"


def question_link(name: str, query: Mapping[str, str] | None = None) -> str:
    said = urlencode({key: text for key, text in (query or {}).items() if text}, safe=",/")
    return f"/{quote(name, safe='')}" + f"?{said}" * bool(said)


def rules_link(book: odds.Rulebook, file: str | None = None, line: int = 1) -> str:
    return f"/-/rules/{quote(book.name, safe='', errors='replace')}" + (
        f"#{anchor(book, file, line)}" if file else ""
    )


def anchor(book: odds.Rulebook, file: str, line: int) -> str:
    """Names a line of a rulebook, by the number of its chapter and its own."""
    files = [document.file for document in book._model.documents]
    return f"line-{files.index(file) + 1}-{line}" if file in files else ""
