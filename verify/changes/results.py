"""What a comparison of two versions reports."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import odds
from odds.answers.distribution import Json, figure
from verify.findings import Finding, Remark


def _where(place: odds.Place) -> Json:
    return {"file": place.file, "line": place.line, "column": place.column}


@dataclass(frozen=True, kw_only=True)
class Change:
    """A rule, table, question, input, result or other declaration that is not as it was."""

    kind: str
    name: str
    how: Literal["added", "removed", "changed"]
    place: odds.Place
    """In the new version, unless it was removed."""
    detail: str = ""
    """For an input or setting, what became of its range or default."""

    def to_json(self) -> Json:
        return {name: part for name, part in vars(self).items() if name != "place"} | _where(self.place)


@dataclass(frozen=True, kw_only=True)
class Shift:
    """One question, answered by both versions."""

    before: odds.Answer
    after: odds.Answer
    size: Fraction
    """From 0 to 1: in chance for a chance, and else in proportion. It is 0 where only some detail differs."""
    at: str = ""
    """On a grid: the inputs and readings that are not as usual, in words."""

    def to_json(self, result: str | None) -> Json:
        def side(answer: odds.Answer) -> Json:
            data = answer.to_json()
            shown = data.pop("results", {}).get(result)
            return {name: data[name] for name in ("inputs", "readings", "refused") if name in data} | {
                "result": shown
            }

        return {
            "before": side(self.before),
            "after": side(self.after),
            "size": figure(self.size),
            "at": self.at,
        }


@dataclass(frozen=True, kw_only=True)
class Movement:
    """A result that moved; or, with no `result`, a question that one version answers and the other refuses."""

    question: str
    result: str | None
    causes: tuple[Change, ...]
    """The changes that it depends on."""
    usual: Shift | None
    """At the defaults or the character's values. None if it did not move there."""
    most: Shift | None
    """Where on the grid it moved most. None if it moved nowhere on it."""

    def to_json(self) -> Json:
        return {
            "question": self.question,
            "result": self.result,
            "causes": [change.to_json() for change in self.causes],
            "usual": self.usual and self.usual.to_json(self.result),
            "most": self.most and self.most.to_json(self.result),
        }


@dataclass(frozen=True, kw_only=True)
class Grid:
    """The sets of inputs at which both versions answered one question."""

    question: str
    ranges: Mapping[str, str]
    """The values of each input, and of each ruling or setting as `set.NAME`, that both versions allow."""
    points: int
    complete: bool
    """Whether those are all that there are."""
    titles: Mapping[str, str]
    on_sheets: bool = False
    """Whether the inputs stood on a character sheet, so that `work out` lines applied."""

    def to_json(self) -> Json:
        return {**vars(self), "ranges": dict(self.ranges), "titles": dict(self.titles)}


@dataclass(frozen=True, kw_only=True)
class Diff:
    old: odds.Rulebook
    new: odds.Rulebook
    changes: tuple[Change, ...]
    moved: tuple[Movement, ...]
    """Largest first, and those that moved only on the grid last."""
    grids: tuple[Grid, ...]
    new_findings: tuple[Finding, ...]
    mended: tuple[Finding, ...]
    uncompared: tuple[Remark, ...]

    def to_json(self) -> Json:
        from verify.formats.json import finding_as_json

        return {
            "version": 1,
            "changes": [change.to_json() for change in self.changes],
            "moved": [movement.to_json() for movement in self.moved],
            "grids": [grid.to_json() for grid in self.grids],
            "new_findings": list(map(finding_as_json, self.new_findings)),
            "mended": list(map(finding_as_json, self.mended)),
            "uncompared": [{**_where(remark.place), "message": remark.message} for remark in self.uncompared],
        }
