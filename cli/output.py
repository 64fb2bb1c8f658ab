"""Writing to the terminal, to pipes and to machines."""

from __future__ import annotations

import csv
import io
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from odds.errors import printable

if TYPE_CHECKING:
    from rich.status import Status

_PATIENCE = 0.7
_FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")
_DATE = re.compile(r"\d{1,4}/(?:\d|1[0-2])|(?:\d|1[0-2])/\d{1,4}")
_PLAIN_NUMBER = re.compile(r"-?\d[\d./e+-]*")


def colour_wanted() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def show(text: str) -> None:
    """Text whose only escapes are our own styles."""
    click.echo(text, color=colour_wanted())


def show_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


def show_csv(rows: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_inert(cell) for cell in row] for row in rows)
    click.echo(text.getvalue(), nl=False)


def _inert(cell: object) -> str:
    """A spreadsheet would run text that starts like a formula, and take 1/6 for a date unless a space comes first."""
    text = "" if cell is None else printable(str(cell))
    if _DATE.fullmatch(text):
        return f" {text}"
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


@contextmanager
def progress(doing: str) -> Iterator[Callable[[str], None] | None]:
    """A spinner on a terminal's standard error, once the work has gone on for a moment."""
    if not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    status: Status | None = None
    with ExitStack() as stack:

        def report(words: str) -> None:
            nonlocal status
            if time.monotonic() - started > _PATIENCE:
                from rich.console import Console
                from rich.text import Text

                status = status or stack.enter_context(Console(stderr=True).status(""))
                status.update(Text(printable(f"{doing}: {words}")))

        yield report
