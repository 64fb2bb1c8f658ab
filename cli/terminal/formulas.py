"""Closed forms, as text or LaTeX."""

from __future__ import annotations

import re
from collections.abc import Iterator

import odds
from cli.present.formulas import LISTED, Entry, FormulasView, Row, stretch
from cli.terminal import layout
from cli.terminal.frame import framed
from cli.terminal.layout import WIDTH, bold, wrapped
from odds.errors import printable
from odds.formulas.writing import latex_name, latex_number

_LATEX_ESCAPES = str.maketrans(
    {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {sign: f"\\{sign}" for sign in "&%$#_{}"}
)


def as_text(view: FormulasView) -> str:
    lines: list[str] = []
    entries = list(map(_entry, view.entries))
    for index, entry in enumerate(entries):
        lines += ([""] if index > 0 and (len(entry) > 1 or len(entries[index - 1]) > 1) else []) + entry
    remarks = [line for text in view.remarks for line in wrapped(text, hang=2)]
    return "\n".join(framed(view.context, [*lines, *([""] if lines and remarks else []), *remarks]))


def _entry(entry: Entry) -> list[str]:
    title, _, rows, letters = entry
    lines = [bold(line) for line in wrapped(title)]
    if len(rows) > 1:
        lines += _side_by_side(rows)
    elif layout.width_of(f"{title} = {(said := rows[0][1])}") <= WIDTH:
        sign = " = " if entry.is_equation else ": "
        lines = [bold(title) + sign + printable(said)]
    else:
        lines += [f"  {line}" for line in _broken(said, WIDTH - 2)]
    return lines + [f"  {line}" for line in wrapped(letters, WIDTH - 2)]


def _side_by_side(rows: list[Row]) -> Iterator[str]:
    margin = min(max(len(where) for where, _ in rows) + 4, WIDTH // 2)
    for where, said in rows:
        lead = f"  {where}"
        if len(lead) + 2 > margin:
            yield from (f"  {line}" for line in wrapped(where, WIDTH - 2))
            lead = ""
        for line in _broken(said, WIDTH - margin):
            yield lead.ljust(margin) + line
            lead = ""


def _broken(said: str, width: int) -> list[str]:
    """A formula is broken before a sign, or else between two brackets."""
    lines = [""]
    for part in re.split(r"(?= [-+] )|(?<=\))(?=[*/])", printable(said)):
        if lines[-1] and len(lines[-1] + part) > width:
            lines.append("  " + part.lstrip())
        else:
            lines[-1] += part
    return lines if max(map(len, lines)) <= width else wrapped(said, width, hang=2)


def as_latex(view: FormulasView) -> str:
    """Displays for amsmath. All that is not a formula is a comment."""
    about, name = view.context, latex_name(view.input)
    lines = _comments(about.title, about.inputs)
    for title, formula, _, _ in view.entries:
        cases = [case for piece in formula.pieces for case in _latex_cases(piece, name)]
        lines += [r"\[", f"{_latex_words(title)} ="]
        if len(cases) == 1:
            lines += [cases[0][0], rf"\qquad {cases[0][1]}", r"\]"]
        else:
            rows = [rf"  {what} & {where} \\" for what, where in cases]
            lines += [r"\begin{cases}", *rows[:-1], rows[-1].removesuffix(r" \\"), r"\end{cases}", r"\]"]
        gaps = (piece for piece in formula.pieces if piece.kind == "none")
        lines += _comments(*(f"{stretch(piece, view.input)}: {piece.why}" for piece in gaps))
    readings = f"Readings used: {about.readings}" if about.readings else ""
    return "\n".join(lines + _comments(*view.remarks, readings, *about.notes))


def _latex_cases(piece: odds.Piece, name: str) -> list[tuple[str, str]]:
    if 0 < len(piece.values) <= LISTED:
        return [(latex_number(gives), f"{name} = {value}") for value, gives in piece.values.items()]
    words = {"table": "no compact form", "refused": "forbidden"}.get(piece.kind, "none")
    return [(piece.latex or _latex_words(words), stretch(piece, name, latex=True))]


def _latex_words(words: str) -> str:
    return rf"\text{{{printable(words).translate(_LATEX_ESCAPES)}}}"


def _comments(*texts: str) -> list[str]:
    return [f"% {line}" for text in texts for line in wrapped(text, WIDTH - 2)]
