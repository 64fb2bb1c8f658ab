"""Filling in templates. Whatever is not `Markup` is escaped, so users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

import odds
from cli.page.address import question_link, rules_link
from odds.answers.wording import percent, short_fraction
from odds.errors import printable


class Page(NamedTuple):
    status: int
    html: str


def _with_code(message: str) -> Markup:
    """A message as a sentence, with what stands in `backticks` set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(message))))


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("cli.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        with_code=_with_code,
        percent=percent,
        short_fraction=short_fraction,
        across=lambda share: f"{float(share) * 100:.2f}%",
    )
    environment.globals.update(question_link=question_link, rules_link=rules_link)
    return environment


def render(template: str, books: Sequence[odds.Rulebook], status: int = 200, **values: Any) -> Page:
    return Page(status, printable(templates().get_template(template).render(books=books, **values)))


def trouble(
    status: int, title: str, error: odds.OddsError | str, books: Sequence[odds.Rulebook] = ()
) -> Page:
    error = odds.OddsError(error) if isinstance(error, str) else error
    return render("trouble.html", books, status, title=title, error=error)
