"""A character sheet to fill in, written from what some rulebooks declare."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from odds.answers.inputs import work_outs
from odds.answers.sheets import as_key, inputs_behind, row_names
from odds.errors import printable
from odds.language import declarations as d
from odds.language.values import Value, in_words, listed

_WIDTH = 100
_NOTE_AT = 30
_MOST_ROWS = 60
_MOST_OPTIONS = 20


class Part(NamedTuple):
    """What one rulebook puts under one heading of a sheet."""

    model: d.Model
    heading: str
    inputs: list[d.Input]
    rows: d.PerRow | None = None
    question: d.Question | None = None
    worked_out: Sequence[str] = ()
    """The question's inputs that follow from the rest of the sheet."""


def parts_of(models: Sequence[d.Model]) -> list[Part]:
    """In the order of a file: the inputs that serve every question, rows, readings, and each question's own."""
    questions = [(model, question) for model in models for question in model.questions.values()]
    worked_out = {line.name for _, question in questions for line in work_outs(question) if line.lists}
    top = "inputs" if any("character" in model.questions for model in models) else "character"
    parts = []
    for model in models:
        taken = {taken.name for question in model.questions.values() for taken in inputs_behind(question)}
        # What two games mean by one name may differ, so that goes under each question that takes it.
        taken -= worked_out.union(*(other.inputs for other in models if other is not model))
        parts.append(Part(model, top, [declared for name, declared in model.inputs.items() if name in taken]))
    above = {declared.name for part in parts for declared in part.inputs}
    for model in models:
        for rows in model.per_row.values():
            parts.append(
                Part(model, rows.name, [replace(rows.cell, name=name) for name in row_names(rows)], rows)
            )
    parts += [Part(model, "readings", list(model.settings.values())) for model in models if model.settings]
    for model, question in questions:
        derived = [
            line.name for line in work_outs(question) if any(line.target is p for p in question.parameters)
        ]
        own = [declared for declared in question.parameters if declared.name not in (*above, *derived)]
        if (own or derived) and question.name not in ("inputs", "readings"):
            parts.append(Part(model, question.name, own, question=question, worked_out=derived))
    return parts


def starter_text(models: Sequence[d.Model]) -> str:
    lines = _comment(
        f"A character sheet for {listed([model.title for model in models])}. Values are shown at their defaults: take "
        "the # from the start of its line, and put your own. An option on the command line overrides the sheet."
    )
    parts = parts_of(models)
    if parts and parts[0].heading == "character":
        lines += ["", "[character]"]
    if all("name" not in model.inputs for model in models):
        lines.append('# name = "Your character"')
    for part, before in zip(parts, [None, *parts], strict=False):
        lines += _part(part, before is not None and before.heading == part.heading, len(models) > 1)
    return "\n".join(lines) + "\n"


def _part(part: Part, goes_on: bool, among_others: bool) -> Iterator[str]:
    if rows := part.rows:
        about = f"{rows.label or rows.title} ({_allowed(rows.cell)}). Once one is listed, the others are"
        yield from ("", *_comment(f"{about} {_toml(rows.cell.default)}."), f"[{as_key(rows.name)}]")
        yield from (f"# {as_key(row.name)} = {_toml(row.default)}" for row in part.inputs[:_MOST_ROWS])
        if part.inputs[_MOST_ROWS:]:
            yield f"# and so on for each {rows.word}"
        return
    if part.question:
        yield from (
            "",
            *_comment(f"For this question alone. {part.question.label}"),
            f"[{as_key(part.heading)}]",
        )
    elif part.heading == "readings" and not goes_on:
        yield from ("", "# How your table reads the rules.", "[readings]")
    elif part.heading != "readings" and among_others:
        yield from ("", *_comment(part.model.title))
    if part.worked_out:
        yield from _comment(
            f"Worked out from the rest of the sheet, unless set here: {listed(list(part.worked_out))}."
        )
    yield from map(_line, part.inputs)


def _line(declared: d.Input) -> str:
    assert declared.domain
    values = declared.domain.values or (0,)
    example = (
        declared.default
        if declared.default is not None
        else values[0 if declared.domain.options else len(values) // 2]
    )
    about = (
        f"{declared.label or declared.title} ({_allowed(declared)}{'; has no default' * declared.optional})"
    )
    return f"# {as_key(declared.name)} = {_toml(example)}".ljust(_NOTE_AT) + f"  # {printable(about)}"


def _allowed(declared: d.Input) -> str:
    assert declared.domain
    if declared.domain.kind == "truth":
        return "true or false"
    options = [in_words(option) for option in declared.domain.options]
    return ", ".join(options[:_MOST_OPTIONS] + (["..."] if len(options) > _MOST_OPTIONS else [])) or str(
        declared.domain
    )


def _toml(value: Value) -> str:
    return json.dumps(value if isinstance(value, int) else str(value), ensure_ascii=False)


def _comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, initial_indent="# ", subsequent_indent="# ")
