"""Which declarations differ between two versions of a rulebook, in more than their words and places."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import cast

from odds.errors import Place
from odds.language import declarations as d
from odds.language import syntax as s

Key = tuple[str, str]
"""A declaration's kind, in a reader's word, and its name."""
_MADE_UP = re.compile(r"([A-Z]\D*|round )\d[\d_]*")
"""The names that desugaring makes up, which end in their place."""
_WORDING = {"place", "label", "line", "written", "glosses", "asides", "noun", "needs", "lists", "target"}


def declared(model: d.Model) -> dict[Key, d.Declaration]:
    """What a question declares for itself is named as in `level in study`."""
    at_margin = {work_out.place for work_out in model.work_outs.values()}
    work_outs = {
        f"{aside.name} in {question.name}": aside
        for question in model.questions.values()
        for aside in question.asides
        if isinstance(aside, d.WorkOut) and aside.place not in at_margin
    }
    inputs = {
        f"{parameter.name} in {question.name}": parameter
        for question in model.questions.values()
        for parameter in question.parameters
        if _allowed(parameter) != _allowed(model.inputs.get(parameter.name))
    }
    namespaces: dict[str, Mapping[str, d.Declaration]] = {
        "input": {**model.inputs, **model.per_row, **inputs},
        "outcomes": model.outcomes,
        "symbol": model.symbols,
        "table": {name: table for name, table in model.tables.items() if table.noun == "row"},
        "columns of table": {
            table.written_name: table for table in model.tables.values() if table.noun != "row"
        },
        "rule": model.rules,
        "process": model.processes,
        "question": model.questions,
        "work out": {**model.work_outs, **work_outs},
        "term": model.terms,
        "example": model.examples,
        "claim": model.claims,
        "statement": model.statements,
    }
    return {
        **{(parameter.kind, name): parameter for name, parameter in model.settings.items()},
        **{(note.kind, name): note for name, note in model.missing.items()},
        **{
            (kind, name): declaration
            for kind, namespace in namespaces.items()
            for name, declaration in namespace.items()
        },
    }


def meaning(part: object, result: str | None = None) -> object:
    """Equal for two pieces of a model that work alike; or, with a `result`, alike for that one."""
    match part:
        case d.Question():
            return [parameter.name for parameter in part.parameters], meaning(part.body)
        case d.Input(inherited=True):
            return part.name
        case s.Message() | Place():
            return None
        case str() if made_up := _MADE_UP.fullmatch(part):
            return made_up[1]
        case s.Let(value=s.Lookup(column="column number") as heading, body=cell):
            # A chart is read through all its columns, and a change to those is the chart's own.
            while isinstance(cell, s.Conditional):
                cell = cell.then
            return meaning(heading), meaning(cast(s.Lookup, cell).key)
        case s.Show() if result:
            return meaning((part.value, part.unless))
        case tuple() | list():
            items = (
                item for item in part if not (result and isinstance(item, s.Show) and item.name != result)
            )
            return tuple(meaning(item, result) for item in items)
        case s.Node():
            kept = (getattr(part, field.name) for field in fields(part) if field.name not in _WORDING)
            return type(part), *(meaning(item, result) for item in kept)
    return type(part) is bool, part


def _allowed(parameter: d.Input | None) -> object:
    return parameter and meaning((parameter.domain, parameter.default, parameter.optional, parameter.cost))


def changed(old: d.Model, new: d.Model) -> list[Key]:
    """Those added and removed too."""
    before, after = declared(old), declared(new)
    return [key for key in {**after, **before} if meaning(before.get(key)) != meaning(after.get(key))]


def result_differs(old: d.Question, new: d.Question, name: str) -> bool:
    """Whether the question's own lines for a result differ. The `show` of another does not count."""
    return meaning(old.body, name) != meaning(new.body, name)
