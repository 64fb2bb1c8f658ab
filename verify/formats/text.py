"""The report for a terminal."""

from __future__ import annotations

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator

from click import style

from verify.findings import Finding, Proof, Remark
from verify.formats.view import View, by_place, count, headline, one_line, particulars

_WIDTH = 80
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
# CI runners obey `::name` at the start of a line, however indented, and `##[name]` anywhere in it.
_RUNNER_COMMAND = re.compile(r"^( *:)(?=:)|(#)(?=#(?:vso)?\[)", re.MULTILINE)


def render(view: View) -> str:
    report = view.report
    blocks = [_finding(finding, view) for finding in view.new]
    sections = {
        "Known, in the baseline": _known(view),
        "Mended since the baseline": _items(f"[{entry.check}] {headline(entry)}" for entry in view.mended),
        "Proved": _proved(view),
        "Searched on a grid, not proved": _items(map(_proof, by_place(report.bounded))),
        "No formal rule": _informal(report.informal),
        "Skipped": _remarks(report.skipped),
        "Could not be read": _remarks(report.unreadable),
        "Readings": _items([", ".join(view.readings)] if view.readings else []),
    }
    for title, lines in sections.items():
        if body := list(lines):
            blocks.append([_paint(f"{title}:", view), *body])
    blocks.append([_paint(view.summary, view)])
    return defuse("\n\n".join("\n".join(block) for block in blocks)) + "\n"


def defuse(text: str) -> str:
    """Break up anything that a CI runner would take for a command in its log."""
    return _RUNNER_COMMAND.sub(r"\g<0> ", text)


def _paint(text: str, view: View, colour: str | None = None) -> str:
    return style(text, fg=colour, bold=True) if view.colour else text


def _wrap(text: str, first: str, rest: str) -> list[str]:
    return textwrap.wrap(
        one_line(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _finding(finding: Finding, view: View) -> list[str]:
    code, colour = f"{finding.severity}[{finding.check}]", _COLOURS[finding.severity]
    lines = _wrap(f"{code} {headline(finding)}", "", "    ")
    lines[0] = _paint(code, view, colour) + lines[0].removeprefix(code)
    gutter = " " * len(str(finding.place.line))
    lines.append(f"{gutter}{_paint('-->', view, 'blue')} {one_line(finding.place)}")
    if finding.place.source:
        *quoted, carets = finding.place.quoted().split("\n")
        lines += [*quoted, carets.rstrip("^") + _paint("^" * carets.count("^"), view, colour)]
    for label, text in particulars(finding):
        lead = f"{gutter} = {label}: "
        # A command stays on one line, so that it can be pasted.
        lines += [lead + text] if label == "command" else _wrap(text, lead, f"{gutter}     ")
    return lines


def _items(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from _wrap(text, "  ", "      ")


def _known(view: View) -> Iterator[str]:
    for finding in view.known:
        if view.verbose:
            yield from _finding(finding, view)
        else:
            # The place and subject are never cut; the message gets what room is left.
            lead = one_line(f"{finding.place}: {finding.severity}[{finding.check}] {finding.subject}")
            yield f"  {lead}{_tail(finding, _WIDTH - 2 - len(lead))}"


def _tail(finding: Finding, room: int) -> str:
    tail = f": {one_line(finding.message)}"
    if len(tail) <= room:
        return tail
    return tail[: room - 1].rstrip() + "…" if room >= 16 else ""


def _proof(proof: Proof) -> str:
    return f"{proof.place.file}:{proof.place.line}: {_with_ranges(proof)}"


def _with_ranges(proof: Proof) -> str:
    return f"{headline(proof)} (over {proof.over})" if proof.over else headline(proof)


def _proved(view: View) -> Iterator[str]:
    proofs = by_place(view.report.proved)
    if view.verbose:
        return _items(map(_proof, proofs))
    listed = by_place(view.listed_proofs)
    lines = list(dict.fromkeys(map(_with_ranges, listed)))
    if rest := len(proofs) - len(listed):
        files = count(len({proof.place.file for proof in proofs}), "file")
        lines.append(f"{count(rest, 'more check' if listed else 'check')} in {files}; --verbose lists them")
    return _items(lines)


def _remarks(remarks: Iterable[Remark]) -> Iterator[str]:
    return _items(
        f"{remark.place.file}:{remark.place.line}: {remark.message}" for remark in by_place(remarks)
    )


def _informal(remarks: Iterable[Remark]) -> Iterator[str]:
    headings = defaultdict(list)
    for remark in by_place(remarks):
        headings[remark.place.file].append(remark.message)
    return _items(f"{file}: {'; '.join(titles)}" for file, titles in headings.items())
