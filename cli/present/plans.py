"""Best play as a table for each player."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import odds

Run = tuple[list[str], list[object], str]
"""The leading columns, the last column's values, and their one choice."""


class Table(NamedTuple):
    player: str
    """Empty where one player makes every choice."""
    headings: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Plans:
    book: odds.Rulebook
    plan: odds.Plan

    def tables(self, room: int = 24) -> list[Table]:
        """Situations with the same choice that differ only in the last column share a row.

        They stand as a range if they are neighbours, and otherwise as a list of up to `room` characters.
        """
        return [table._replace(rows=self._rows(table, runs, room)) for table, runs in self._sorted]

    @cached_property
    def _sorted(self) -> list[tuple[Table, list[Run]]]:
        """Kept, since a screen may try several widths."""
        players = dict.fromkeys(row.player for row in self.plan.rows)
        return [self._headed([row for row in self.plan.rows if row.player == one]) for one in players]

    def _headed(self, advice: Sequence[odds.Advice]) -> tuple[Table, list[Run]]:
        names = list(dict.fromkeys(name for row in advice for name in row.situation))
        names = [name for name in names if len({repr(row.situation.get(name)) for row in advice}) > 1]
        choices = " or ".join(dict.fromkeys(row.choose for row in advice))
        headings = [self.plan.titles.get(name, name.replace("_", " ").capitalize()) for name in names]
        headings.append(f"Best: {choices}".replace("_", " "))
        return Table(advice[0].player or "", headings, []), self._runs(advice, names)

    def _rows(self, table: Table, runs: list[Run], room: int) -> list[list[str]]:
        names = table.headings[:-1]
        rows: list[list[str]] = []
        open_rows: dict[tuple[str, ...], list[str]] = {}
        for key, lasts, choice in runs:
            span = self._said(lasts[0]) if len(lasts) == 1 else f"{lasts[0]} to {lasts[-1]}"
            if (shared := open_rows.get((*key, choice))) and names and len(f"{shared[-2]}, {span}") <= room:
                shared[-2] += f", {span}"
            else:
                rows.append([*key, *([span] if names else []), choice])
                open_rows[(*key, choice)] = rows[-1]
        return rows

    def _said(self, value: object) -> str:
        return "-" if value is None else self.book.name_of(value)

    def _runs(self, advice: Sequence[odds.Advice], names: list[str]) -> list[Run]:
        """Nearest the start first."""
        columns = [[row.situation.get(name) for row in advice] for name in names] or [[None] * len(advice)]
        *leading, lasts = columns
        said = lru_cache(None, typed=True)(self._said)
        texts = [list(map(said, column)) for column in leading]
        nearness: list[Sequence[object]] = []
        for column, text in zip(leading, texts, strict=True):
            first = column[0]
            nearness += [abs(v - first) if type(v) is int and type(first) is int else 0 for v in column], text
        nearness.append([value if type(value) is int else 0 for value in lasts])
        runs: list[Run] = []
        for *_, at in sorted(zip(*nearness, range(len(advice)), strict=True)):
            key, last, choice = [text[at] for text in texts], lasts[at], self.book.name_of(advice[at].choice)
            if (
                runs
                and (runs[-1][0], runs[-1][2]) == (key, choice)
                and type(last) is type(runs[-1][1][-1]) is int
            ):
                runs[-1][1].append(last)
            else:
                runs.append((key, [last], choice))
        return runs
