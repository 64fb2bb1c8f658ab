"""A question as it was put, from which come the inputs of its one answer or of each row."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from math import prod
from typing import TYPE_CHECKING

from odds.answers.asking import Asker
from odds.answers.inputs import Inputs, work_outs
from odds.answers.options import SETTING, split_settings, swept_values, value_of
from odds.errors import InputError
from odds.language import declarations as d
from odds.language.values import Value, listed

if TYPE_CHECKING:
    from odds.answers.sheets import Stored


@dataclass
class Request:
    asker: Asker
    stored: Stored | None
    only: Sequence[str] | None
    progress: Callable[[str], None]
    swept: dict[str, Sequence[Value]]
    """The values of each input that varies, and of each setting as `set.NAME`."""
    compared: dict[str, InputError] = field(default_factory=dict)
    """The inputs that are swept because the sheet has several rows, each with why one answer will not do."""
    _typed: dict[str, Value] = field(default_factory=dict)
    _last: Asker | None = None

    def take(self, typed: Mapping[str, object], sweeping: bool) -> None:
        """Reads what was typed for the inputs. Only when `sweeping` may that be a range."""
        for declared in self.asker.question.parameters:
            if (name := declared.name) not in typed:
                continue
            if sweeping and (values := swept_values(declared, typed[name])) is not None:
                self.swept[name] = self._held(name) or values if str(typed[name]).lower() == "all" else values
            else:
                self._typed[name] = value_of(declared, typed[name])
        self._pick_rows()
        if not sweeping or len(self.swept) > 2:
            self.refuse_comparing()

    def at(self, changes: Mapping[str, Value] | None = None, brief: bool = False) -> Inputs:
        """With some inputs and settings changed. While the settings stay the same, the rules' results are reused."""
        row, settings = split_settings(changes or {})
        asker = self.asker
        if settings or brief:
            readings, last = {**asker.engine.readings, **settings}, self._last
            if not (last and last.engine.readings == readings and last.brief == brief):
                last = Asker(asker.model, asker.question, readings, asker.engine.meter, brief)
            asker = self._last = last
        return Inputs(asker, self._typed | row, self.stored)

    def rows(self) -> Iterator[Inputs]:
        """Those of a sweep, in turn."""
        if not 1 <= (varied := len(self.swept)) <= 2:
            raise InputError(f"a sweep takes a range for one input or setting, or for two, not for {varied}")
        count = prod(map(len, self.swept.values()))
        self.asker.engine.meter.limits.enforce("sweep", count, "this sweep has")
        for number, values in enumerate(product(*self.swept.values()), 1):
            self.progress(f"row {number} of {count}")
            yield self.at(dict(zip(self.swept, values, strict=True)))

    @property
    def _swept_inputs(self) -> dict[str, Sequence[Value]]:
        return {name: values for name, values in self.swept.items() if not name.startswith(SETTING)}

    def first_row(self, unless_swept: Mapping[str, Value] | None = None) -> Inputs:
        firsts = {name: values[0] for name, values in self._swept_inputs.items()}
        return self.at({**(unless_swept or {}), **firsts})

    def _some_rows(self) -> list[Inputs]:
        """Of a sweep, the middle and the ends stand for the rest."""
        swept = self._swept_inputs
        tried = (
            dict.fromkeys((values[len(values) // 2], values[0], values[-1]))
            for values in islice(swept.values(), 2)
        )
        return [self.at(dict(zip(swept, row, strict=False))) for row in product(*tried)]

    def on_screen(self) -> list[str]:
        """The results that are neither detail nor set aside."""
        rows = self._some_rows()
        shown = (show.name for show in self.asker.question.shows if not show.detail)
        return [name for name in dict.fromkeys(shown) if not all(name in row.set_aside for row in rows)]

    def leading(self) -> list[str]:
        """Every result, in the order of the screen's headings. Under each, those that are good or bad come first."""
        shown, groups = self.on_screen(), self._some_rows()[0].groups
        places = {name: place for place, group in enumerate(groups) for name in group.results}
        ranks = {
            show.name: (
                show.name not in shown,
                places.get(show.name, len(groups)),
                not (show.better or (show.hazard and show.name in places)),
            )
            for show in self.asker.question.shows
        }
        return sorted(ranks, key=ranks.__getitem__)

    def refuse_comparing(self, but_for: str = "") -> None:
        for name, several in self.compared.items():
            if name != but_for:
                raise several

    def _held(self, key: str) -> list[Value]:
        """Where an input picks a row of the sheet: the rows that the character has, or else those that are listed."""
        for line in work_outs(self.asker.question):
            for rows in (rows for rows, name in line.picks if name == key):
                if self.stored and (cells := self.stored.rows.get(rows.name)):
                    keys = [row for row in rows.rows.options if row in cells]
                    return [row for row in keys if cells[row] != rows.cell.default] or keys
        return []

    def _pick_rows(self) -> None:
        """No default stands in for a row of the sheet. If none is named, the only one is taken, or all are swept."""
        if not (stored := self.stored):
            return
        for line in work_outs(self.asker.question):
            for key in (need for _, name in line.picks for need in line.needs if need.name == name):
                if key.optional or {line.name, key.name} & {*self._typed, *self.swept, *stored.inputs}:
                    continue
                inputs = self.first_row()
                origin = inputs.origins.get(key.name)
                is_open = origin.source == "default" if origin else not inputs.refusal
                if is_open and line.name in inputs.origins and (held := self._held(key.name)):
                    self._pick(stored, line, key.name, held)

    def _pick(self, stored: Stored, line: d.WorkOut, key: str, held: list[Value]) -> None:
        asked = {declared.name for declared in self.asker.question.parameters}
        cells = stored.rows[line.row[0].name] if line.row else {}
        values = list(dict.fromkeys(cells[row] for row in held if row in cells))
        if len(held) == 1 or (key not in asked and len(values) == 1):
            stored.own[key] = stored.inputs[key] = lambda: held[0]
            return
        several = InputError(
            f"{stored.name} has {listed([self.asker.model.say(row) for row in held])}, and this takes one at a time",
            help=f"give {key}, or {line.name} itself" if key in asked else f"give {line.name} itself",
        )
        name, rows = (key, held) if key in asked else (line.name, values)
        if name not in asked or not rows or len(self._swept_inputs) > 1:
            raise several
        self.swept[name], self.compared[name] = rows, several
