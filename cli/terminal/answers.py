"""One answer: the results first, and then what was assumed."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import odds
from cli.present.answers import AnswerView, Entry, Section
from cli.present.bars import Bars
from cli.present.curves import Curve
from cli.present.ladders import Ladder
from cli.present.plans import Plans
from cli.terminal import charts, layout
from cli.terminal.frame import framed
from cli.terminal.layout import WIDTH, bold, faint, wrapped
from odds.errors import printable

SCREEN = 32
_TITLES = 30
_CHARTS = 20
"""Lines after which further charts of numbers are left to `--only`."""
_BARS = 10
_IN_FULL = 2000


@dataclass(frozen=True)
class _Fit:
    """How much is drawn."""

    in_full: bool = False
    curves: int = 1
    extras: bool = True
    """Whether results other than the first get the lines that can be left out."""
    plan_rows: int = 12
    run_in: bool = False
    """Whether what was assumed is one paragraph."""
    gaps: bool = True


_BRIEF = _Fit(curves=0, extras=False, plan_rows=6)
_FITS = (
    _Fit(),
    _Fit(curves=0),
    _BRIEF,
    replace(_BRIEF, run_in=True),
    replace(_BRIEF, run_in=True, gaps=False),
)


def answer(view: AnswerView, in_full: bool = False, more: str = "", left_out: bool = False) -> str:
    """One that runs past a screen is drawn tighter, if it then fits. `more` is the option that shows it all."""
    tried: list[list[str]] = []
    first = None
    grouped = [
        entry
        for part in view.sections
        if part.title
        for entry in part.entries
        if not isinstance(entry.chart, Ladder)
    ]
    margin = _margin([f"  {entry.title}" for entry in grouped], [entry.summary for entry in grouped])
    for fit in [_Fit(in_full=True, curves=_IN_FULL)] if in_full else _FITS:
        sections = [_section(section, fit, not place, margin) for place, section in enumerate(view.sections)]
        first = first or sections
        body = [line for section in sections for line in [""] * fit.gaps + section][fit.gaps :]
        offer = more if left_out or sections != first else ""
        tried.append(framed(view.context, body, offer, readings=True, run_in=fit.run_in))
        if len(tried[-1]) <= SCREEN:
            return "\n".join(tried[-1])
    return "\n".join(tried[0])


def _section(section: Section, fit: _Fit, first: bool, margin: int) -> list[str]:
    """`margin` is that of all the results that stand under headings."""
    (entry, *others), title = section.entries, section.title
    if title and isinstance(entry.chart, Ladder) and not others:
        return [*map(bold, wrapped(f"{title} ({entry.summary})")), *charts.ladder(entry.chart)]
    compact = title and not fit.in_full
    lines = _compact(section.entries, first, margin) if compact else _charted(section.entries, fit, first)
    return [*map(bold, wrapped(title)), *lines]


def _charted(entries: list[Entry], fit: _Fit, first: bool) -> list[str]:
    margin = _margin(
        [entry.title for entry in entries], [line for entry in entries for line in entry.said.lines]
    )
    lines: list[str] = []
    curves = [entry for entry in entries if isinstance(entry.chart, Curve)][: fit.curves]
    for entry in entries:
        leads = first and not lines
        said = entry.said.lines if fit.extras or leads else [entry.said.sentence, *entry.said.caveats]
        lines += _entry(entry.title, said, margin, leads)
        match entry.chart:
            case Bars():
                lines += _bars(entry.chart, _IN_FULL if fit.in_full else _CHARTS - len(lines))
            case Curve() if any(entry is other for other in curves):
                drawn = charts.curve(entry.chart, min(48, WIDTH - max(margin, 6)))
                lines += [" " * (margin - 6) + line for line in drawn]
            case Plans():
                lines += charts.plans(entry.chart, None if fit.in_full else fit.plan_rows, entry.name)
            case Ladder():
                lines += charts.ladder(entry.chart)
    return lines


def _compact(entries: list[Entry], first: bool, margin: int) -> list[str]:
    """A line for each result where that can be, and no chart but a ladder."""
    lines: list[str] = []
    for entry in entries:
        if isinstance(entry.chart, Ladder):
            lines += wrapped(f"  {entry.title}: {entry.summary}") + charts.ladder(entry.chart)
            continue
        longer = "; ".join(filter(None, (entry.summary, entry.said.extra)))
        said = [longer if margin + len(longer) <= WIDTH else entry.summary, *entry.said.caveats]
        lines += _entry(f"  {entry.title}", said, margin, first and not lines)
    return lines


def _margin(titles: Collection[str], sentences: list[str]) -> int:
    """Where results start. A long title pushes them across only if none has to wrap for it."""
    room = max(_TITLES, min(WIDTH // 2, WIDTH - 2 - max(map(len, sentences), default=0)))
    return max((len(title) for title in titles if len(title) <= room), default=0) + 2


def _entry(title: str, said: list[str], margin: int, first: bool) -> list[str]:
    text = [line for sentence in said for line in wrapped(sentence, WIDTH - margin)]
    text = [bold(line) if first and index == 0 else line for index, line in enumerate(text)]
    lead = printable(f"{title}  ").ljust(margin)
    if not text or len(lead) + layout.width_of(text[0]) > WIDTH:
        return [*wrapped(title), *(" " * margin + line for line in text)]
    return [lead + text[0], *(" " * margin + line for line in text[1:])]


def _bars(chart: Bars, room: int) -> list[str]:
    """Names are always listed. Numbers get a bar each, or grouped bars, or none, as the room allows."""
    if len(chart) <= room or room == _IN_FULL:
        return charts.bars(chart, room)
    return charts.bars(chart, _BARS) if not chart.outcomes.numeric or room >= _BARS else []


def explanation(steps: list[odds.Step]) -> str:
    lines = ["", bold("The rules used")]
    for step in steps:
        lines += wrapped(step.title, hang=2)
        lines += [
            faint("  " + line) for line in wrapped(f"{step.name}, at {step.file}:{step.line}", WIDTH - 2)
        ]
        lines += ["    " + line for use in step.uses for line in wrapped(use, WIDTH - 4, hang=2)]
        lines += [faint(f"    and {step.more:,} more")] if step.more > 0 else []
    return "\n".join(lines)
