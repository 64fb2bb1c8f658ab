"""Sweeps and comparisons of readings."""

from __future__ import annotations

from fractions import Fraction

import click

import odds
from cli import phrases
from cli.terminal import layout
from cli.terminal.answers import assumptions
from cli.terminal.layout import WIDTH, bold, clipped, coloured, faint, wrapped
from odds.answers.results import difference, headline
from odds.language.values import in_words

_BAR = 10
_CELL = 26


def sweep(book: odds.Rulebook, question: odds.Question, found: odds.Sweep) -> str:
    inputs = phrases.inputs_said(book, found.rows[0], leave_out=found.swept)
    top, inputs_shown = layout.title_line(question.title, inputs)
    names = [name for name in question.results if any(name in row.results for row in found.rows)]
    ranked = sorted(names, key=lambda name: question.results[name].better is None)
    body = (
        _grid(book, question, found, ranked[:1])
        if len(found.swept) == 2
        else _rows(book, question, found, ranked)
    )
    closing = assumptions(question, list(found.rows), "" if inputs_shown else inputs, hint=False)
    return "\n".join([*top, "", *body, *_verdict(book, question, found, ranked), *closing])


def _heading(question: odds.Question, rows: tuple[odds.Answer, ...], name: str) -> str:
    unit = next(filter(None, (phrases.cell_unit(row.results.get(name)) for row in rows)), "")
    fixed = rows[0] if len(rows) == 2 else None
    return phrases.title_of(question.results[name], fixed) + f" ({unit})" * bool(unit)


def _rows(book: odds.Rulebook, question: odds.Question, found: odds.Sweep, names: list[str]) -> list[str]:
    (swept,) = found.swept
    cells = {
        name: [clipped(phrases.in_a_cell(row.results.get(name)), _CELL) for row in found.rows]
        for name in names
    }
    answered = [index for index, row in enumerate(found.rows) if row.refused is None]
    varying = names[:1] + [name for name in names[1:] if len({cells[name][index] for index in answered}) > 1]
    values = [clipped(book._model.say(row.inputs[swept]), _CELL) for row in found.rows]
    columns = [(question.inputs[swept].title, values)]
    for name in varying:
        columns.append((_heading(question, found.rows, name), cells[name]))
        if len(columns) == 2:
            columns.append(("", _bars(found, name)))
    widths, kept = 0, []
    for heading, column in columns:
        width = max(
            *map(len, column), *(len(word[:_CELL]) for word in heading.split()), min(len(heading), 14)
        )
        if widths + width > WIDTH - 1:
            break
        widths += width + 2
        kept.append((wrapped(heading, max(width, 1)), column))
    depth = max(len(heading) for heading, _ in kept)
    headings = zip(*([""] * (depth - len(heading)) + heading for heading, _ in kept), strict=True)
    table = [[faint(cell) if cell else "" for cell in line] for line in headings]
    for index, row in enumerate(found.rows):
        line = [column[index] for _, column in kept][: 1 if row.refused else None]
        line[2:3] = [coloured(cell, "green" if index == found.best else "cyan") for cell in line[2:3]]
        table.append([bold(cell) if index == found.best and i < 2 else cell for i, cell in enumerate(line)])
    lines = [" " + line for line in layout.table(table, left={2})]
    for index, row in enumerate(found.rows, depth):
        if row.refused:
            indent = len(click.unstyle(lines[index])) + 2
            lines[index] += "  " + ("\n" + " " * indent).join(
                wrapped(f"forbidden: {row.refused}", WIDTH - indent)
            )
    return lines


def _bars(found: odds.Sweep, name: str) -> list[str]:
    figures = [max(headline(row.results.get(name)) or Fraction(0), Fraction(0)) for row in found.rows]
    bars = [layout.bar(figure / (max(figures) or 1), _BAR) for figure in figures]
    return [f"{bar:{_BAR}} best" if index == found.best else bar for index, bar in enumerate(bars)]


def _grid(book: odds.Rulebook, question: odds.Question, found: odds.Sweep, names: list[str]) -> list[str]:
    (down, rows), (across, columns) = found.swept.items()
    say = book._model.say
    cells = [
        "forbidden" if row.refused else clipped(phrases.in_a_cell(row.results.get(names[0])), _CELL)
        for row in found.rows
    ]
    cells = [
        coloured(f"{cell}*", "green") if index == found.best else f"{cell} "
        for index, cell in enumerate(cells)
    ]
    labels = [clipped(text, 20) for text in (question.inputs[down].title, *map(say, rows))]
    tops = [clipped(say(value), 20) + " " for value in columns]
    widest = max(len(click.unstyle(cell)) for cell in (*cells, *tops)) + 1
    at_once = max(1, (WIDTH - 1 - max(map(len, labels))) // widest)
    about = _heading(question, found.rows, names[0]) if names else "Nothing is allowed"
    lines = wrapped(f"{about}, with {question.inputs[across].title} across")
    for start in range(0, len(columns), at_once):
        stop = min(start + at_once, len(columns))
        table = [[faint(cell) for cell in (labels[0], *tops[start:stop])]]
        table += [
            [label, *cells[i * len(columns) + start : i * len(columns) + stop]]
            for i, label in enumerate(labels[1:])
        ]
        lines += ["", *(" " + line for line in layout.table(table, gap=1))]
    refusal = next((row.refused for row in found.rows if row.refused), None)
    return lines + (["", *wrapped(f"Forbidden, for example: {refusal}", hang=2)] if refusal else [])


def _verdict(book: odds.Rulebook, question: odds.Question, found: odds.Sweep, names: list[str]) -> list[str]:
    lines = []
    if found.best is not None:
        best = found.rows[found.best]
        where = (
            phrases.inputs_said(book, best, leave_out=set(best.inputs) - set(found.swept)) or "with neither"
        )
        ranked = [name for name in names if question.results[name].better and name in best.results]
        figures = "; ".join(
            f"{question.results[name].title}: {phrases.sentences(best[name])[0]}" for name in ranked
        )
        lines += wrapped(f"{'* ' * (len(found.swept) == 2)}Best: {where}. {figures}.", hang=2)
    hopeless = [
        row for row in found.rows if names and phrases.in_a_cell(row.results.get(names[0])) == "never"
    ]
    for row in [row for row in hopeless if row[names[0]].why][:1]:
        where = phrases.inputs_said(book, row, leave_out=set(row.inputs) - set(found.swept))
        lines += wrapped(f"Never at {where}: {row[names[0]].why}.", hang=2)
    return ["", *lines] if lines else []


def readings(
    book: odds.Rulebook, question: odds.Question, found: odds.Answer, others: list[odds.OtherReading]
) -> str:
    inputs = phrases.inputs_said(book, found)
    top, inputs_shown = layout.title_line(question.title, inputs)
    lines = []
    for other in (other for other in others if other.change):
        reading = in_words(other.reading)
        gloss = question.readings[other.ruling].glosses.get(reading)
        said = wrapped(f"{other.ruling}={reading}" + f": {gloss}" * bool(gloss), hang=4)
        lines += [
            bold(said[0]),
            *said[1:],
            *("  " + line for line in _changes(question, found, other.answer)),
            "",
        ]
    same = [f"{other.ruling}={in_words(other.reading)}" for other in others if not other.change]
    lines += wrapped(f"No change under {', '.join(same)}", hang=2) if same else []
    lines = lines or ["This question depends on no ruling."]
    while not lines[-1]:
        lines.pop()
    return "\n".join(
        [*top, "", *lines, *assumptions(question, [found], "" if inputs_shown else inputs, hint=False)]
    )


def _changes(question: odds.Question, now: odds.Answer, other: odds.Answer) -> list[str]:
    if other.refused:
        return wrapped(other.refused, WIDTH - 2)
    changed = [n for n in question.results if difference(now.results.get(n), other.results.get(n))]
    rows = [
        [
            clipped(_heading(question, (now, other), name), 44),
            clipped(phrases.in_a_cell(now.results.get(name)), 18),
            "→",
            clipped(phrases.in_a_cell(other.results.get(name)), 18),
        ]
        for name in changed
    ]
    return layout.table(rows, left={0, 3}, gap=1)
