"""A report as text, for people and for CI systems. The same report always gives the same bytes."""

from __future__ import annotations

from importlib import import_module

from odds.errors import InputError, suggest
from verify.baseline import Comparison
from verify.findings import Report
from verify.formats.view import View

__all__ = ["FORMATS", "render"]

FORMATS = ("text", "json", "sarif", "junit", "github", "markdown", "html")


def render(
    report: Report,
    format: str,
    comparison: Comparison | None = None,
    *,
    colour: bool = False,
    verbose: bool = False,
) -> str:
    """The whole report, ending in a newline. `comparison` sets it against a baseline."""
    if format not in FORMATS:
        raise InputError(f"there is no report format `{format}`", help=suggest(format, FORMATS))
    # Each format is a module, imported only when asked for.
    text: str = import_module(f"{__name__}.{format}").render(View(report, comparison, colour, verbose))
    return text
