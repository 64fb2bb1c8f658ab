"""The editor service as JSON, for the workbench: `/-/editor?want=hover&line=3&column=9`."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import lru_cache

import odds
from cli.editor.service import Draft
from cli.page.books import DRAFT
from cli.page.library import starter
from cli.page.rendering import Page
from cli.page.visit import Visit

_CURSOR = "line", "column"


def page(visit: Visit) -> Page:
    text, query = visit.request.draft, dict(visit.pairs)
    draft = _draft(starter() if text is None else text, visit.source.limits)
    line, column = (
        int(n) if n.isdecimal() and len(n) < 9 else 1 for n in (query.get(key, "") for key in _CURSOR)
    )
    wanted: dict[str, Callable[[], object]] = {
        "marks": lambda: {"tokens": draft.tokens(DRAFT), "diagnostics": draft.mistakes()},
        "findings": lambda: {"diagnostics": [*draft.mistakes(), *draft.findings()]},
        "completions": lambda: draft.completions(DRAFT, line, column),
        "definition": lambda: draft.definition(DRAFT, line, column),
        "hover": lambda: draft.hover(DRAFT, line, column),
    }
    status, shown = visit.attempt(lambda: {"found": wanted.get(query.get("want", ""), lambda: None)()})
    # As a page, which a browser must never take for markup.
    return Page(status, json.dumps(shown.get("found"), default=_span).replace("<", "\\u003c"))


@lru_cache(maxsize=1)
def _draft(text: str, limits: odds.Limits) -> Draft:
    return Draft({DRAFT: text}, limits)


def _span(place: odds.Place) -> list[int]:
    return [place.line, place.column, place.width]
