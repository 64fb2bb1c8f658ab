"""Filling in templates. Whatever is not `Markup` is escaped, so users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from copy import copy
from functools import cache, lru_cache, partial
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

import odds
from cli.page import address
from odds.answers.wording import percent, short_fraction
from odds.errors import printable


class Page(NamedTuple):
    status: int
    html: str
    moved: str | None = None
    """A plainer address for the same page."""


def _with_code(message: str, book: odds.Rulebook | None = None) -> Markup:
    """A message as a sentence, with what stands in `backticks` set as code, and each `file:line` a link."""
    html = str(escape(message))
    if book and ".m" in html.lower():
        cited, files = _citations(book)

        def linked(found: re.Match[str]) -> str:
            link = address.rules_link(book, files[found[1]], int(found[2]))
            return f'<a href="{escape(link)}" data-line="{found[2]}">{found[0]}</a>'

        html = cited.sub(linked, html)
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html))


@lru_cache(maxsize=4)
def _citations(book: odds.Rulebook) -> tuple[re.Pattern[str], dict[str, str]]:
    """A file is cited in full, or by its last part if no other has the same."""
    whole = [document.file for document in book.documents]
    short = [file.rpartition("/")[2] for file in whole]
    names = {name: file for name, file in zip(short, whole, strict=True) if short.count(name) == 1}
    files = {str(escape(name)): file for name, file in (names | dict(zip(whole, whole, strict=True))).items()}
    return re.compile(rf"(?<![\w/.-])({'|'.join(map(re.escape, files))}):(\d{{1,9}})(?::\d+)?"), files


def _remembered(macro: Callable[..., str], *values: Hashable) -> str:
    """What a macro writes for these values. A changed input leaves most fields and many charts as they were."""
    return _written(macro, *map(copy, values))


@lru_cache(maxsize=128)
def _written(macro: Callable[..., str], *values: Hashable) -> str:
    return macro(*values)


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("cli.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        with_code=_with_code,
        remembered=_remembered,
        percent=percent,
        short_fraction=short_fraction,
        across=lambda share: f"{float(share) * 100:.2f}%",
        within=lambda html, home: Markup(address.relinked(str(html), partial(address.within, home))),
    )
    environment.globals.update(
        question_link=address.question_link, rules_link=address.rules_link, address=address
    )
    return environment


def render(template: str, status: int = 200, /, **values: object) -> Page:
    values = {"book": None, "static": False, "home": None, **values}
    return Page(status, printable(templates().get_template(template).render(values)))


def trouble(status: int, title: str, message: str) -> Page:
    return render("trouble.html", status, title=title, error=odds.OddsError(message))
