"""One answer: the results first, and then what was assumed."""

from __future__ import annotations

from collections.abc import Collection

import odds
from cli import phrases
from cli.terminal import layout
from cli.terminal.layout import WIDTH, bold, coloured, faint, wrapped
from odds.answers.wording import percent, short_fraction
from odds.errors import printable

_TITLES = 30
_SCREEN = 20
"""Lines after which further charts of numbers are left to `--only`."""
_BARS = 10
_PLAN_ROWS = 12
_IN_FULL = 2000


def answer(book: odds.Rulebook, question: odds.Question, found: odds.Answer, in_full: bool = False) -> str:
    inputs = phrases.inputs_said(book, found)
    top, inputs_shown = layout.title_line(question.title, inputs)
    sentences = phrases.results_said(found)
    titles = {name: phrases.title_of(question.results[name], found) for name in sentences}
    margin = _margin(titles.values(), [line for said in sentences.values() for line in said])
    lines: list[str] = []
    curves = [name for name, result in found.results.items() if phrases.has_curve(result)]
    for name, said in sentences.items():
        result = found[name]
        lines += _entry(titles[name], said, margin, first=not lines)
        if phrases.has_spread(result):
            lines += bars(result, _IN_FULL) if in_full else _brief_bars(result, _SCREEN - len(lines))
        elif name in curves[: None if in_full else 1]:
            drawn = layout.curve(result.curve, result.unit, min(48, WIDTH - max(margin, 6)))
            lines += [" " * (margin - 6) + line for line in drawn]
        elif isinstance(result, odds.Plan) and len(result.rows) > 1:
            lines += _plan(book, name, result, None if in_full else _PLAN_ROWS)
    return "\n".join([*top, "", *lines, *assumptions(question, [found], "" if inputs_shown else inputs)])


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


def _brief_bars(result: odds.Distribution, room: int) -> list[str]:
    """Names are always listed. Numbers get a bar each, or grouped bars, or none, as the screen allows."""
    if len(result) + bool(result.rest) <= room:
        return bars(result, len(result))
    return bars(result, _BARS) if not result.numeric or room >= _BARS else []


def bars(result: odds.Distribution, most: int) -> list[str]:
    bands = phrases.bands(result, most)
    tallest = max(band.chance for band in bands)
    rows = [[layout.clipped(b.label, 26), percent(b.chance), short_fraction(b.chance)] for b in bands]
    room = WIDTH - 8 - sum(max(len(row[i]) for row in rows) for i in range(3))
    drawn = [coloured(layout.bar(band.chance / tallest, max(1, min(30, room)))) for band in bands]
    cells = [
        [label, chance, drawing, faint(exact) if exact else ""]
        for (label, chance, exact), drawing in zip(rows, drawn, strict=True)
    ]
    return ["  " + line for line in layout.table(cells, left={2, 3} if result.numeric else {0, 2, 3})]


def _plan(book: odds.Rulebook, name: str, plan: odds.Plan, most: int | None) -> list[str]:
    headings, rows = phrases.plan_table(plan, book)
    tops, shown = _fitted(headings, rows[:most])
    if shown != rows[:most]:  # lists of values would be clipped, so each gets a row
        headings, rows = phrases.plan_table(plan, book, room=0)
        tops, shown = _fitted(headings, rows[:most])
    lines = ["  " + line for line in layout.table([*layout.heading_rows(tops), *shown])]
    if most and len(rows) > most:
        lines += [
            faint("  " + line)
            for line in wrapped(f"and {len(rows) - most:,} more rows: add --only {name}", WIDTH - 2)
        ]
    return lines


def _fitted(headings: list[str], rows: list[list[str]]) -> tuple[list[list[str]], list[list[str]]]:
    """The lines of each heading, and the rows, narrowed to the screen."""
    fits = all(len(line) <= WIDTH - 2 for line in layout.table([headings, *rows]))
    room = WIDTH if fits else max(6, (WIDTH - 2) // len(headings) - 2)
    tops = [wrapped(heading, room) or [""] for heading in headings]
    widest = [max(lines, key=len) for lines in tops]
    return tops, layout.squeezed([widest, *rows], WIDTH - 2)[1:]


def assumptions(
    question: odds.Question, answers: list[odds.Answer], inputs: str, hint: bool = True
) -> list[str]:
    readings = phrases.readings_said(*answers)
    lines = [f"Readings used: {readings}" * bool(readings)]
    if hint and any(question.readings[name].kind in ("options", "truth") for name in answers[-1]._consulted):
        lines.append("See how the other readings change this: add --readings")
    said = layout.wrapped_at_commas(f"With {inputs}", hang=2) if inputs else []
    said += [line for text in (*lines, *phrases.notes_on(*answers)) for line in wrapped(text, hang=2)]
    return ["", *map(faint, said)] if said else []


def explanation(steps: list[odds.Step]) -> str:
    lines = ["", bold("The rules used")]
    for step in steps:
        lines += wrapped(step.title, hang=2)
        lines += [
            faint("  " + line) for line in wrapped(f"{step.name}, at {step.file}:{step.line}", WIDTH - 2)
        ]
        lines += ["    " + line for use in step.uses for line in wrapped(use, WIDTH - 4, hang=2)]
        lines += [faint(f"    and {step.more:,} more")] * (step.more > 0)
    return "\n".join(lines)
