"""Addresses, which people share and so are kept for ever: `/QUESTION?input=58&set.ruling=reading`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from html import unescape
from urllib.parse import quote, urlencode

from markupsafe import escape

import odds

# No input has a dot in its name, so a key with one is ours.
READING = "set."
"""Starts the key of a ruling or setting."""
STANDING = "at."
"""Starts the key of a state, in the situation that is looked up in a plan."""
SHEET, PAGE, SUBMITTED = "odds.sheet", "odds.page", "odds.form"
"""Whether the character sheet is used; the page inside the workbench; that a form sent all its fields."""
WHOLE = "odds.whole"
"""That a browser without scripts will wait for a long sweep."""
TOOLS = LEVERS, WAY, GOAL, SEEK, PLAY, ESTIMATE = (
    "odds.levers", "odds.way", "odds.goal", "odds.seek", "odds.play", "odds.estimate",
)  # fmt: skip
"""The result to change, with a goal for it and the input to try; the seed of a playing; and an estimate."""
ONLY, COMPARE, EXPLAIN = "only", "readings", "explain"
"""As on the command line, where no input may take these names either."""
ROLL, DICE, TARGET = "roll", "dice", "target"
# The page's own routes start with `/-/` or a command's name, which no question can have.
RULES, CHARACTER, WORKBENCH = "/-/rules/", "/-/character", "/-/workbench"
SHARED, EDITOR, MANUAL, LICENCES = "/-/shared", "/-/editor", "/-/manual", "/-/licences"

_LINK = re.compile(r' (href|src|action|data-address)="(/[^"]*)"')
"""Quotes in users' text are escaped, so this matches only the page's own attributes."""


def question_link(name: str, query: Mapping[str, str | tuple[str, ...]] | None = None) -> str:
    said = "&".join(_pair(key, text) for key, text in (query or {}).items() if text)
    return f"/{quote(name, safe='')}?{said}".removesuffix("?")


@lru_cache(maxsize=256)
def _pair(key: str, text: str | tuple[str, ...]) -> str:
    """The many links of a page differ in one pair each."""
    return urlencode({key: text}, doseq=True, safe=",/")


def rules_link(book: odds.Rulebook, file: str | None = None, line: int = 1) -> str:
    """In lower case, since some hosts fold an address to that."""
    page = RULES + quote(book.name.lower(), safe="", errors="replace")
    return f"{page}#{anchor(book, file, line)}" if file else page


def anchor(book: odds.Rulebook, file: str, line: int) -> str:
    """Names a line of a rulebook, by the number of its chapter and its own."""
    files = [document.file for document in book.documents]
    return line_id(files.index(file), line) if file in files else ""


def line_id(chapter: int, line: int) -> str:
    return f"line-{chapter + 1}-{line}"


def relinked(html: str, moved: Callable[[str], str]) -> str:
    """With another address for each that starts from the top of the site."""
    return _LINK.sub(lambda link: f' {link[1]}="{escape(moved(unescape(link[2])))}"', html)


def within(home: str, link: str) -> str:
    """The same page of the draft in the workbench, or of the rules that came with a link."""
    if link.startswith(SHARED):
        return link
    address, mark, fragment = link.partition("#")
    path, _, query = address.partition("?")
    said = "&".join(filter(None, ("" if path == "/" else f"{PAGE}={path[1:]}", query)))
    return f"{home}?{said}".removesuffix("?") + mark + fragment
