"""A comparison of two versions, as a document."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import odds
import verify
from cli.present import words
from cli.present.context import context, titles_of
from odds.answers.results import differing_parts, headline
from odds.answers.wording import counted, decimal, percent
from odds.dice.bounds import magnitude, order
from odds.language.values import listed
from verify.formats import markdown, text
from verify.formats.document import Document, Item, Section

_OUTCOMES_SHOWN = 3
_LONGEST_COMMENT = 60_000
"""GitHub refuses one of more than 65,536 characters."""
_COLUMNS = ("Question", "Result", "Before → after", "Moved most at", "Because of")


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

    @property
    def why(self) -> str:
        return f"in {self.question}, by {self.causes}" if self.causes else f"in {self.question}"

    @property
    def widest(self) -> str:
        if not self.most:
            return ""
        own = "" if self.most.title == self.title else f"{self.most.title}, "
        return f"{self.at}: {own}{self.most.before} → {self.most.after}"


def as_text(found: verify.Diff, colour: bool) -> str:
    rows = [_row(found, moved) for moved in found.moved]
    shared = len({row.why for row in rows}) == 1
    moved = [
        Section(
            f"{title} {rows[0].why}" if shared else title,
            [item for row in rows if bool(row.usual) == at_usual for item in _items(row, shared)],
        )
        for title, at_usual in (("Moved", True), ("Moved only at other inputs", False))
    ]
    return text.written(_document(found, moved), colour)


def as_comment(found: verify.Diff) -> str:
    """Markdown for a pull request. Where it would be too long, each list is cut short and says so."""
    cells = [line for moved in found.moved for line in _cells(_row(found, moved))]
    whole = _document(found, [Section("Moved", columns=_COLUMNS, rows=cells)])
    most = max(map(len, whole.sections))
    while True:
        cut = [
            section.cut(most, "And {} more, which `odds diff` lists as text.") for section in whole.sections
        ]
        if len(comment := markdown.written(whole._replace(sections=cut), level=2)) <= _LONGEST_COMMENT:
            return text.inert(comment)
        most = most * 3 // 4


def _document(found: verify.Diff, moved: list[Section]) -> Document:
    changes = [
        Item(
            ": ".join(filter(None, (f"{change.kind} {change.name} {change.how}", change.detail))),
            place=change.place,
        )
        for change in found.changes
    ]
    sections = [
        Section("The rules", changes),
        *moved,
        Section("New findings", list(map(_finding, found.new_findings))),
        Section("Mended", list(map(_finding, found.mended))),
        Section("Not compared", [Item(remark.message, place=remark.place) for remark in found.uncompared]),
        Section("Asked", list(_asked(found))),
    ]
    return Document("What this change does to the odds", [_summary(found)], sections)


def _items(row: Row, shared: bool) -> list[Item]:
    """Where all rows have one question and cause, the title says which."""
    notes = [f"most at {row.widest}" if row.usual else f"at {row.at}"] if row.most else []
    *others, last = (Item(str(figure)) for figure in row.usual or filter(None, [row.most]))
    return [*others, last._replace(notes=notes if shared else [*notes, row.why])]


def _cells(row: Row) -> Iterator[Sequence[str]]:
    moves = [(figure.title, f"{figure.before} → {figure.after}") for figure in row.usual]
    for place, move in enumerate(moves or [(row.title, "no change")]):
        yield f"`{row.question}`", *move, "" if place else row.widest, row.causes


def _finding(finding: verify.Finding) -> Item:
    return Item(finding.message, f"{finding.severity}[{finding.check}] {finding.subject}", finding.place)


def _asked(found: verify.Diff) -> Iterator[Item]:
    usual = {moved.question: _inputs(found, moved.usual) for moved in found.moved if moved.usual}
    for name in dict.fromkeys((*usual, *(grid.question for grid in found.grids))):
        ways = [f"at {usual[name]}"] if usual.get(name) else []
        ways += [_grid(grid) for grid in found.grids if grid.question == name and grid.ranges]
        if ways:
            yield Item(", and ".join(ways), name)


def _summary(found: verify.Diff) -> str:
    parts = [f"{counted(len(found.moved), 'result')} moved" if found.moved else "Nothing moved"]
    if found.uncompared and not found.moved:
        parts = ["No difference was found where it could be compared"]
    others = (
        (found.new_findings, counted(len(found.new_findings), "new finding")),
        (found.mended, f"{counted(len(found.mended), 'finding')} mended"),
        (found.uncompared, f"{len(found.uncompared)} not compared"),
    )
    return "; ".join([*parts, *(said for items, said in others if items)]) + "."


def _row(found: verify.Diff, moved: verify.Movement) -> Row:
    usual, most = moved.usual, moved.most
    if usual and most and (most.size <= usual.size or not most.at):
        most = None
    figures = [_figures(found, moved, shift) if shift else [] for shift in (usual, most)]
    return Row(
        question=moved.question,
        title=(figures[0] or figures[1])[0].title,
        usual=figures[0],
        most=figures[1][0] if most else None,
        at=(most.at or "the usual inputs") if most else "",
        causes=listed([f"{cause.kind} {cause.name}" for cause in moved.causes]),
    )


def _inputs(found: verify.Diff, shift: verify.Shift) -> str:
    before, after = context(found.old, [shift.before]).inputs, context(found.new, [shift.after]).inputs
    return after if before == after else f"{after or 'no inputs'} (before: {before or 'no inputs'})"


def _grid(grid: verify.Grid) -> str:
    ranges = ", ".join(f"{grid.titles[name]} {values}" for name, values in grid.ranges.items())
    cases = f"all {counted(grid.points, 'case')}" if grid.complete else counted(grid.points, "sampled case")
    return f"on {'sheets with' if grid.on_sheets else 'a grid of'} {cases} of {ranges}"


def _figures(found: verify.Diff, moved: verify.Movement, shift: verify.Shift) -> list[Figure]:
    question, answers = found.new.questions[moved.question], (shift.before, shift.after)
    if moved.result is None:
        before, after = (str(words.refusal(answer) or "answered") for answer in answers)
        return [Figure(question.title, before, after)]
    titles = titles_of(question.results[moved.result], *answers)
    first, second = (answer.results.get(moved.result) for answer in answers)
    title, with_unit = titles.full, titles.with_unit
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
