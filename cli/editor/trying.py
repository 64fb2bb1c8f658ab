"""The odds of a piece of a rulebook, found by asking it as a question."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import odds
from cli.present.answers import view
from odds.language import declarations as d
from odds.language.loader import build_model
from odds.language.markdown import Document, read_markdown

_QUESTION = "under_the_cursor"
_WORK = 1_000_000
"""About half a second."""


def odds_of(
    expression: str, parameters: Sequence[d.Input], documents: Sequence[Document], limits: odds.Limits
) -> list[str]:
    """Each parameter that it reads takes its input's default, or else the first value of its own range."""
    words = set(re.findall(r"\w+", expression.lower()))
    used = [parameter for parameter in parameters if parameter.name in words]
    inherited = ", ".join(parameter.name for parameter in used if not parameter.domain)
    own = "".join(f"    input {_declaration(parameter)}\n" for parameter in used if parameter.domain)
    text = f"```odds\nquestion {_QUESTION}({inherited}):\n{own}    show result = {expression}\n```\n"
    try:
        model = build_model("", [*documents, read_markdown(text, _QUESTION, limits)], limits)
    except odds.OddsError:
        return []  # it needs a value that only a caller can give
    return answer_to(odds.Rulebook(model, limits), _QUESTION)


def _declaration(parameter: d.Input) -> str:
    default = f" = {parameter.written.place.text}" if parameter.written else ""
    return f"{parameter.name}: {parameter.domain and parameter.domain.place.text}{default}"


def answer_to(book: odds.Rulebook, question: str) -> list[str]:
    """A line for each result at the defaults, and one that says what those are."""
    limits = replace(book._limits, work=min(book._limits.work, _WORK), exact=True)
    try:
        shown = view(book, book.ask(question, limits=limits, only=book.on_screen(question)))
    except odds.OverBudget:
        return ["This takes too long to work out here."]
    except odds.OddsError as error:
        return [f"No answer at the defaults: {error.message}"]
    lines = []
    for section in shown.sections:
        lines += [f"{section.title}:"] if section.title else []
        lines += [f"{entry.title}: {entry.summary}" for entry in section.entries]
    return [*lines, f"With {shown.context.inputs}"] if shown.context.inputs else lines
