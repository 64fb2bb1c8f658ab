"""What `worker.js` calls, in Pyodide. It stands where the web server does for `odds serve`."""

from __future__ import annotations

import gc
import importlib
import json
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import odds
from cli.page import views
from cli.page.address import EDITOR, WORKBENCH
from cli.page.books import Source
from cli.page.rendering import templates
from cli.page.visit import Frame, Request
from cli.publish.links import relative

_REHEARSED, _BRIEFLY = 30, odds.Limits(work=50_000, exact=True)


@cache
def _source() -> Source:
    source: Source = pickle.loads((Path(__file__).parents[2] / "source.pickle").read_bytes())
    return source


def start() -> None:
    gc.set_threshold(100_000, 20, 20)
    views.warm_up(_source())
    gc.freeze()


def prepare() -> None:
    """Load what some answers need, so that a saved image of the memory has it."""
    importlib.invalidate_caches()
    for module in "networkx", "odds.answers.sheet_editing", "cli.page.character", "cli.page.prose":
        importlib.import_module(module)
    questions = [(book, name) for book in _source().books() for name in book.questions]
    for book, name in questions[:_REHEARSED]:
        # A question past this budget asks for numpy, whose compiled code an image cannot hold.
        with suppress(odds.OddsError, ModuleNotFoundError):
            book.ask(name, limits=_BRIEFLY)
    for address in WORKBENCH, f"{EDITOR}?want=marks":
        views.page(_source(), Request(address), lambda frame: None)
    for name in templates().list_templates(["html"]):
        templates().get_template(name)
    gc.collect()
    gc.freeze()


def respond(message: str, post: Callable[[str, str], None]) -> str | None:
    """Posts each frame of a page. Gives instead the name of a module, if its pack must be fetched first."""
    request = Request(**json.loads(message))

    def show(frame: Frame) -> None:
        path = request.address.partition("?")[0]
        post(frame.kind, frame.text if frame.kind == "progress" else relative(frame.text, path))

    try:
        show(Frame("page", views.page(_source(), request, show).html))
    except ModuleNotFoundError as error:
        return (error.name or "").partition(".")[0]
    return None
