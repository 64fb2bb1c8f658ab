"""One state of a process as a ladder of stages, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import odds
from odds.language import declarations as d

MOST_STAGES = 12
_LONGEST_LABEL = 24


class Stage(NamedTuple):
    key: str
    """As `Rulebook.diagram` names it."""
    label: str
    reached: bool
    stays: bool
    onward: list[str]
    """The keys of the other stages that can come next."""


def states_of(model: d.Model, question: odds.Question) -> Iterator[d.State]:
    for used in model.uses(model.questions[question.name]):
        yield from used.states if isinstance(used, d.Process) else ()


def short_range(state: d.State) -> list[Any]:
    """The values of a state's declared range, if they are few enough to draw."""
    values = state.domain.values if state.domain and not state.total else None
    return list(values) if values and len(values[: MOST_STAGES + 1]) <= MOST_STAGES else []


def stages_of(model: d.Model, state: d.State, moves: dict[str, list[str]]) -> list[Stage]:
    """A value out of reach is a stage only if the rulebook has a name for it."""
    declared = {f"{state.title} {model.say(value)}": value for value in short_range(state)}
    names = {key: _name_of(model, state, value) for key, value in declared.items()}
    keys = [key for key in {**declared, **moves} if key in moves or names[key]]
    stages = []
    for key in keys:
        label = " · ".join(filter(None, (key.removeprefix(f"{state.title} "), names.get(key))))
        label = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
        onward = moves.get(key, [])
        stages.append(Stage(key, label, key in moves, key in onward, [to for to in onward if to != key]))
    return stages


def _name_of(model: d.Model, state: d.State, value: Any) -> str:
    """From the first column of words in a table whose first column is named as the state is."""
    for table in model.tables.values():
        if table.names[:1] == (state.name,):
            for row in (row for row in table.rows if bool(row.stretches) == (type(value) is int)):
                if row.covers(value):
                    return next((model.say(cell) for cell in row.cells[1:] if isinstance(cell, str)), "")
    return ""
