"""The stages of a process as a ladder: any state with a short range, and the moves between its values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import odds
from odds.language import declarations as d

_MOST_STAGES = 12
_MOST_DIAGRAMS = 2
_WORK = 2_000_000
"""A diagram is an extra, so it may not hold up the answer for long."""
_LEFT, _WIDTH, _HEIGHT, _PITCH = 56, 208, 32, 54
_LONGEST_LABEL = 24


class Stage(NamedTuple):
    label: str
    top: int
    reached: bool
    stays: bool
    onward: list[str]


class Diagram(NamedTuple):
    title: str
    stages: list[Stage]
    """Empty if the process is too large to follow."""
    arrows: list[str]
    box: tuple[int, int, int] = (_LEFT, _WIDTH, _HEIGHT)

    @property
    def height(self) -> int:
        return self.stages[-1].top + _HEIGHT + 2


def diagrams(book: odds.Rulebook, question: odds.Question, request: dict[str, Any]) -> list[Diagram]:
    limits = replace(request["limits"], work=min(request["limits"].work, _WORK))
    found = []
    for state in list(_staged(book._model, question))[:_MOST_DIAGRAMS]:
        try:
            moves = book.diagram(question.name, state.name, **request | {"limits": limits})
        except odds.OverBudget:
            found.append(Diagram(state.title, [], []))
            continue
        except odds.OddsError:  # these inputs follow another process, or none
            continue
        if (drawn := _drawn(book._model, state, moves)).stages[1:]:
            found.append(drawn)
    return found


def _staged(model: d.Model, question: odds.Question) -> Iterator[d.State]:
    for used in model.uses(model.questions[question.name]):
        for state in used.states if isinstance(used, d.Process) else ():
            values = state.domain.values if state.domain and not state.total else None
            if values and 2 < len(values[: _MOST_STAGES + 1]) <= _MOST_STAGES:
                yield state


def _name_of(model: d.Model, state: d.State, value: Any) -> str:
    """From the first column of words in a table whose first column is named as the state is."""
    for table in model.tables.values():
        if table.names[:1] == (state.name,):
            for row in (row for row in table.rows if bool(row.stretches) == (type(value) is int)):
                if row.covers(value):
                    return next((model.say(cell) for cell in row.cells[1:] if isinstance(cell, str)), "")
    return ""


def _drawn(model: d.Model, state: d.State, moves: dict[str, list[str]]) -> Diagram:
    assert state.domain and state.domain.values
    values = {f"{state.title} {model.say(value)}": value for value in state.domain.values}
    # A value out of reach is worth a box only if the rulebook has a name for it.
    values = {key: value for key, value in values.items() if key in moves or _name_of(model, state, value)}
    places = {key: place for place, key in enumerate(values)}
    stages, arrows = [], []
    for key, value in values.items():
        onward = [to for to in moves.get(key, ()) if to != key and to in places]
        label = " · ".join(filter(None, (model.say(value), _name_of(model, state, value))))
        label = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
        stages.append(Stage(label, 2 + places[key] * _PITCH, key in moves, key in moves.get(key, ()), onward))
        arrows += [_arrow(places[key], places[to]) for to in onward]
    return Diagram(state.title, stages, arrows)


def _arrow(start: int, end: int) -> str:
    """Straight down to the next stage; round by the right to skip ahead, and by the left to fall back."""
    top, to = 2 + start * _PITCH, 2 + end * _PITCH
    if end == start + 1:
        return f"M{_LEFT + _WIDTH // 2} {top + _HEIGHT}V{to - 1}"
    way = 1 if end > start else -1
    side = _LEFT + _WIDTH * (way > 0)
    bulge = side + way * min(70, 16 + 10 * abs(end - start))
    leave, arrive = top + _HEIGHT // 2 + 6 * way, to + _HEIGHT // 2 - 6 * way
    return f"M{side} {leave}C{bulge} {leave} {bulge} {arrive} {side + way} {arrive}"
