"""One answer: the results first, and then what was assumed."""

from __future__ import annotations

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
    titles = {name: phrases.title_of(question.results[name], found) for name in found.results}
    margin = min(_TITLES, max(map(len, titles.values()), default=0)) + 2
    lines: list[str] = []
    reasons: list[str] = []
    curve_drawn = False
    for name, result in found.results.items():
        said = phrases.sentences(result)
        why = getattr(result, "why", None)
        if isinstance(result, odds.NoResult) and any(earlier in result.why for earlier in reasons):
            said = ["none, for the same reason"]
        reasons += [why] if why else []
        lines += _entry(titles[name], said, margin, first=not lines)
        if isinstance(result, odds.Distribution) and len(result) + bool(result.rest) > 1:
            if in_full or not result.numeric or len(lines) + min(len(result), _BARS) <= _SCREEN:
                lines += bars(result, _IN_FULL if in_full else _BARS)
        elif (
            isinstance(result, odds.Wait)
            and len(result.curve) > 2
            and len(said) > 1
            and (in_full or not curve_drawn)
        ):
            lines += [
                " " * (margin - 6) + line
                for line in layout.curve(result.curve, result.unit, min(48, WIDTH - margin))
            ]
            curve_drawn = True
        elif isinstance(result, odds.Plan) and len(result.rows) > 1:
            lines += _plan(book, name, result, None if in_full else _PLAN_ROWS)
    return "\n".join([*top, "", *lines, *assumptions(question, [found], "" if inputs_shown else inputs)])


def _entry(title: str, said: list[str], margin: int, first: bool) -> list[str]:
    text = [line for sentence in said for line in wrapped(sentence, WIDTH - margin)]
    text = [bold(line) if first and index == 0 else line for index, line in enumerate(text)]
    if len(title) + 2 > margin or not text:
        return [*wrapped(title), *(" " * margin + line for line in text)]
    return [printable(title).ljust(margin) + text[0], *(" " * margin + line for line in text[1:])]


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
    shown = [
        [faint(heading) for heading in headings],
        *([printable(cell) for cell in row] for row in rows[:most]),
    ]
    more = (
        [faint(f"  and {len(rows) - most} more rows: add --only {name}")] if most and len(rows) > most else []
    )
    return ["  " + line for line in layout.table(shown)] + more


def assumptions(
    question: odds.Question, answers: list[odds.Answer], inputs: str, hint: bool = True
) -> list[str]:
    readings = phrases.readings_said(*answers)
    notes = dict.fromkeys(note for answer in answers for note in answer.notes)
    lines = [f"With {inputs}" * bool(inputs), f"Readings used: {readings}" * bool(readings)]
    if hint and any(question.readings[name].kind in ("options", "truth") for name in answers[-1]._consulted):
        lines.append("See how the other readings change this: add --readings")
    said = [faint(line) for text in (*lines, *notes) for line in wrapped(text, hang=2)]
    return ["", *said] if said else []


def explanation(steps: list[odds.Step]) -> str:
    lines = ["", bold("The rules used")]
    for step in steps:
        lines += [*wrapped(step.title, hang=2), faint(f"  {step.name}, at {step.file}:{step.line}")]
        lines += ["    " + line for use in step.uses for line in wrapped(use, WIDTH - 4, hang=2)]
        lines += [faint(f"    and {step.more:,} more")] * (step.more > 0)
    return "\n".join(lines)
