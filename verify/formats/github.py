"""The report as GitHub Actions workflow commands, which annotate the lines of a pull request."""

from __future__ import annotations

from odds.errors import Place, printable
from verify.baseline import portable_path
from verify.formats.document import one_line
from verify.formats.text import inert
from verify.formats.view import View, by_place, explanation, headline

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(view: View) -> str:
    """GitHub shows only ten annotations of each level, so known findings are logged and not annotated."""
    lines = [
        _annotation("error", remark.place, "odds: unreadable", one_line(remark.message))
        for remark in by_place(view.report.unreadable)
    ]
    lines += (_annotation(_LEVELS[f.severity], f.place, f"odds: {f.check}", explanation(f)) for f in view.new)
    logged = [
        *(f"known: {f.place}: [{f.check}] {headline(f)}" for f in view.known),
        *(f"mended: {entry.file}: [{entry.check}] {headline(entry)}" for entry in view.mended),
        *(f"skipped: {remark.place}: {remark.message}" for remark in by_place(view.report.skipped)),
        *(f"error: {f.place}: [{f.check}] {headline(f)}" for f in view.errors),
        view.summary,
    ]
    lines += (inert(one_line(line)) for line in logged)
    return "\n".join(lines) + "\n"


def _annotation(level: str, place: Place, title: str, message: str) -> str:
    properties = {
        "title": title,
        "file": printable(portable_path(place.file)),
        "line": place.line,
        "endLine": place.line,
        "col": place.column,
        "endColumn": place.column + place.width - 1,
    }
    listed = ",".join(f"{name}={str(value).translate(_PROPERTY)}" for name, value in properties.items())
    return f"::{level} {listed}::{message.translate(_DATA)}"
