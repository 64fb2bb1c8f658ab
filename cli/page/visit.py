"""One request for a page, and what is shown while it is worked on. No web framework is involved."""

from __future__ import annotations

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, unquote

import odds
from cli.page.address import PAGE, SHARED, WORKBENCH
from cli.page.books import Fixed, Source
from cli.page.library import starter, starting_points
from cli.page.rendering import Page, render
from cli.page.sharing import parcel, unpacked
from odds.errors import TOO_LARGE, printable
from odds.language.values import name_key

Shown = dict[str, object]
"""Values for a template."""
SHEET_FILE = "character.toml"
_PATIENCE = 0.3
"""Seconds before work is reported on, and between reports."""


class Request(NamedTuple):
    address: str
    """From the top of the site, as in `/research?int=58`."""
    sheet: str | None = None
    draft: str | None = None
    """The text of the character sheet, and of the rulebook in the workbench. The browser keeps both."""
    edits: str | None = None
    """As JSON, what was changed in the sheet's form and is not yet in its text: `{"arts.flesh": "3"}`."""
    shared: str | None = None
    """The packed rules that came with a link."""
    position: str | None = None
    """That of the workbench's open question among the others, by which it is found once it is renamed."""
    static: bool = False
    """Whether a static host will give this same page, whatever the inputs in the address."""
    hurried: bool = False
    """Whether a browser is waiting with nothing to show. It then gets a long sweep's first rows, and asks again."""


class Frame(NamedTuple):
    kind: Literal["progress", "partial", "page", "failed"]
    text: str
    """A few words on how far the work is; the page so far; the finished page; or why there will be none."""


class Visit:
    """With `stopped`, no work is done, and that message stands in for its result."""

    def __init__(
        self, source: Source, request: Request, show: Callable[[Frame], None] | None, stopped: str | None
    ) -> None:
        path, _, query = request.address.partition("?")
        self.request, self.stopped, self._show = request, stopped, show
        self.source, self.path = source, unquote(path).removesuffix("/")
        self.pairs = parse_qsl(query, keep_blank_values=True)
        self.home = self.path if self.path in (WORKBENCH, SHARED) else None
        """The page that holds this one, if it is made from a draft or from the rules in a link."""
        self.sheet = None if self.home else _edited(request.sheet, request.edits, source.limits)
        self.draft: odds.Rulebook | None = None
        """Those rules, once they are read."""
        if self.home:
            self.path = f"/{dict(self.pairs).get(PAGE, '')}".removesuffix("/")
            self.pairs = [pair for pair in self.pairs if pair[0] != PAGE]
        self._told = self._drawn = time.monotonic()

    def books(self) -> list[odds.Rulebook]:
        if self.home:
            text = unpacked(self.request.shared) if self.home == SHARED else self.request.draft
            self.source = Fixed.draft(starter() if text is None else text, self.source.limits)
            (self.draft,) = self.source.books()
        return self.source.books()

    def render(self, template: str, status: int = 200, /, **values: object) -> Page:
        frame: Shown = {"static": self.request.static, "home": self.home, "draft": self.draft}
        if self.draft and isinstance(self.source, Fixed):
            frame["parcel"] = parcel(self.source)
        frame["open_question"] = name_key(self.path[1:])
        if (
            self.home == WORKBENCH and not self._show
        ):  # a page that is drawn again keeps the editor that it has
            frame |= {"starter": starter, "starting_points": starting_points}
        return render(template, status, **frame, **values)

    def trouble(self, status: int, title: str, error: odds.OddsError) -> Page:
        return self.render("trouble.html", status, title=title, error=error)

    def progress(self, words: str) -> None:
        if self._show and time.monotonic() > self._told + _PATIENCE:
            self._told = time.monotonic()
            self._show(Frame("progress", printable(words)))

    def meanwhile(self, page: Callable[[], Page], at_once: bool = False) -> None:
        """Show the page so far, but not so often that drawing it holds up the work."""
        if self._show and (at_once or time.monotonic() > self._drawn + _PATIENCE):
            began = time.monotonic()
            self._show(Frame("partial", page().html))
            self._drawn = time.monotonic() + 4 * (time.monotonic() - began)

    def attempt(self, work: Callable[[], Shown]) -> tuple[int, Shown]:
        """A status, and what to show: the work's result, or why there is none."""
        if self.stopped:
            return 503, {"error": odds.OddsError(self.stopped)}
        try:
            return 200, work()
        except odds.Refused as error:
            return 422, {"error": error, "forbidden": True}
        except odds.OddsError as error:
            return 400, {"error": error}
        except (MemoryError, RecursionError):
            return 400, {"error": odds.OddsError(TOO_LARGE)}


def _edited(sheet: str | None, edits: str | None, limits: odds.Limits) -> str | None:
    if not edits:
        return sheet
    from odds.answers.sheet_editing import Editable

    # A sheet that cannot be read stays as it is, and its page says why.
    with suppress(odds.OddsError, ValueError, AttributeError, RecursionError):
        editable = Editable(sheet or "[character]\n", limits)
        for key, text in json.loads(edits).items():
            heading, _, name = key.partition(".")
            editable.set(heading, name, text.strip())
        return editable.text()
    return sheet


@contextmanager
def sheet_file(text: str | None) -> Iterator[Path | None]:
    """The library reads a sheet from a file."""
    if text is None:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, SHEET_FILE)
        file.write_bytes(text.encode(errors="replace"))
        yield file


def without_folder(error: odds.OddsError, file: Path) -> odds.OddsError:
    """A complaint about such a file, as one about the player's sheet."""
    place = error.place and replace(error.place, file=error.place.file.replace(str(file), SHEET_FILE))
    return odds.InputError(error.message.replace(str(file), SHEET_FILE), place, error.help)
