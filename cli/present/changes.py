"""A comparison of two versions, as rows and sentences."""

from __future__ import annotations

from typing import NamedTuple

import odds
import verify
from cli.present import words
from cli.present.context import context, heading_of, title_of
from odds.answers.results import differing_parts, headline
from odds.answers.wording import decimal, percent
from odds.dice.bounds import magnitude, order
from odds.language.values import listed

_OUTCOMES_SHOWN = 3


class Figure(NamedTuple):
    title: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.title}: {self.before} → {self.after}"


class Row(NamedTuple):
    """One result that moved."""

    question: str
    title: str
    usual: list[Figure]
    most: Figure | None
    """On the grid, if it moved more there."""
    at: str
    causes: str


class Asked(NamedTuple):
    question: str
    usual: str
    grid: str

    @property
    def where(self) -> str:
        parts = f"at {self.usual}" * bool(self.usual), f"on a grid of {self.grid}" * bool(self.grid)
        return ", and ".join(filter(None, parts))


class DiffView(NamedTuple):
    summary: str
    rows: list[Row]
    changes: list[tuple[str, odds.Place]]
    asked: list[Asked]
    found: verify.Diff


def view(found: verify.Diff) -> DiffView:
    grids = {one.question: one for one in found.grids}
    usual = {one.question: one.usual for one in found.moved if one.usual}
    asked = [
        Asked(name, _inputs(found, usual[name]) if name in usual else "", _grid(found.new, grids.get(name)))
        for name in {**usual, **grids}
    ]
    changes = [
        (f"{one.kind} {one.name} {one.how}" + f": {one.detail}" * bool(one.detail), one.place)
        for one in found.changes
    ]
    return DiffView(_summary(found), [_row(found, one) for one in found.moved], changes, asked, found)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _summary(found: verify.Diff) -> str:
    sampled = not all(one.complete for one in found.grids)
    nothing = "Nothing moved" + " where it could be compared" * bool(found.uncompared or sampled)
    parts = [
        f"{_count(len(found.moved), 'result')} moved" if found.moved else nothing,
        _count(len(found.new_findings), "new finding") * bool(found.new_findings),
        f"{_count(len(found.mended), 'finding')} mended" * bool(found.mended),
        f"{len(found.uncompared)} not compared" * bool(found.uncompared),
    ]
    return "; ".join(filter(None, parts)) + "."


def _row(found: verify.Diff, moved: verify.Movement) -> Row:
    usual, most = moved.usual, moved.most
    if usual and most and (most.size <= usual.size or most.after.inputs == usual.after.inputs):
        most = None
    figures = [_figures(found, moved, shift) if shift else [] for shift in (usual, most)]
    return Row(
        question=moved.question,
        title=(figures[0] or figures[1])[0].title,
        usual=figures[0],
        most=figures[1][0] if most else None,
        at=_at(found.new, most.after, moved) if most else "",
        causes=listed([f"{one.kind} {one.name}" for one in moved.causes]) if moved.causes else "",
    )


def _at(book: odds.Rulebook, answer: odds.Answer, moved: verify.Movement) -> str:
    """The inputs that are not as usual."""
    inputs = book.questions[answer.question].inputs
    usual = moved.usual.after.inputs if moved.usual else {name: one.default for name, one in inputs.items()}
    said = [
        f"no {title}"
        if value is False or value is None
        else title
        if value is True
        else f"{title} {book.name_of(value)}"
        for name, value in answer.inputs.items()
        for title in [inputs[name].title]
        if value != usual[name] or (answer.provenance and not moved.usual and value not in (None, False))
    ]
    return ", ".join(said) or "the defaults"


def _inputs(found: verify.Diff, shift: verify.Shift) -> str:
    before, after = context(found.old, [shift.before]).inputs, context(found.new, [shift.after]).inputs
    return after if before == after else f"{after or 'no inputs'} (before: {before or 'no inputs'})"


def _grid(book: odds.Rulebook, grid: verify.Grid | None) -> str:
    if grid is None or not grid.ranges:
        return ""
    inputs = book.questions[grid.question].inputs
    ranges = ", ".join(f"{inputs[name].title} {values}" for name, values in grid.ranges.items())
    return f"{'all ' * grid.complete}{_count(grid.points, 'case' if grid.complete else 'sampled case')} of {ranges}"


def _figures(found: verify.Diff, moved: verify.Movement, shift: verify.Shift) -> list[Figure]:
    question, answers = found.new.questions[moved.question], (shift.before, shift.after)
    if moved.result is None:
        before, after = (str(words.refusal(one) or "answered") for one in answers)
        return [Figure(question.title, before, after)]
    heading = question.results[moved.result]
    first, second = (one.results.get(moved.result) for one in answers)
    title, with_unit = title_of(heading, *answers), heading_of(heading, *answers)
    before, after = _cell(first), _cell(second)
    parts = differing_parts(first, second) if first is not None and second is not None else []
    finer = [Figure(f"{title} ({old.label})", old.text, new.text) for old, new in parts if old.label]
    low, high = headline(first), headline(second)
    if finer and isinstance(second, odds.Distribution) and not second.numeric:
        return finer[:_OUTCOMES_SHOWN]
    if before != after:
        return [Figure(with_unit, before, after)]
    if low is None or high is None or not (sign := order(high, low)):
        return finer[:1] or [Figure(with_unit, before, "differs in detail")]
    by = (percent if isinstance(second, odds.Chance) else decimal)(magnitude(high - low))
    return [Figure(with_unit, before, f"{after} ({'up' if sign > 0 else 'down'} {by})")]


def _cell(result: odds.Result | None) -> str:
    return "not shown" if result is None else "none" if result.kind == "none" else words.cell(result)
