"""Settles a question's inputs from what was typed, a character sheet, `work out` lines and the defaults."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import TYPE_CHECKING

from odds.answers.asking import Asker
from odds.answers.options import swept_values, value_of
from odds.answers.provenance import Origin, Provenance, Source
from odds.answers.results import Answer, Fact, Group, Number
from odds.errors import InputError, OverBudget, Refused
from odds.language import declarations as d
from odds.language.checking.derived_inputs import GIVEN, as_question
from odds.language.resolving.linking import allows
from odds.language.values import Value, listed, whole

if TYPE_CHECKING:
    from odds.answers.sheets import Stored


@dataclass
class Settled:
    """The inputs of one answer, and what follows from them before the question is asked."""

    inputs: dict[str, Value] = field(default_factory=dict)
    origins: dict[str, Origin] = field(default_factory=dict)
    """Of every input that has a value, and of those that they were worked out from."""
    groups: list[Group] = field(default_factory=list)
    set_aside: tuple[str, ...] = ()
    workings: list[Answer] = field(default_factory=list)
    """The answer to each `work out`, for the readings and notes that it rests on."""
    refusal: Refused | None = None

    def allowed(self) -> dict[str, Value]:
        if self.refusal:
            raise self.refusal
        return self.inputs


class Inputs:
    """An input is the first of these that there is: typed, under the question's name on the sheet, one of the
    sheet's rows, elsewhere on the sheet, worked out, its default.
    """

    def __init__(
        self, question: d.Question, typed: Mapping[str, object], stored: Stored | None, sweeping: bool
    ) -> None:
        self._question, self._stored = question, stored
        self._work_outs = {
            aside.name: aside for aside in question.asides if stored and isinstance(aside, d.WorkOut)
        }
        self._askers: dict[d.Aside, tuple[Asker, Asker]] = {}
        self.swept: dict[str, Sequence[Value]] = {}
        self._typed: dict[str, Value] = {}
        self._picked: dict[str, Value] = {}
        self.compared: dict[str, InputError] = {}
        """The inputs that are swept because the sheet has several rows, each with why one answer will not do."""
        for declared in question.parameters:
            if declared.name not in typed:
                continue
            if sweeping and (values := swept_values(declared, typed[declared.name])) is not None:
                self.swept[declared.name] = (
                    self._held(declared.name) or values
                    if str(typed[declared.name]).lower() == "all"
                    else values
                )
            else:
                self._typed[declared.name] = value_of(declared, typed[declared.name])

    def _held(self, key: str) -> list[Value]:
        """Where an input picks a row of the sheet: the rows that the character has, or else those that are listed."""
        for line in self._work_outs.values():
            for rows in (rows for rows, name in line.picks if name == key):
                if self._stored and (cells := self._stored.rows.get(rows.name)):
                    keys = [row for row in rows.rows.options if row in cells]
                    return [row for row in keys if cells[row] != rows.cell.default] or keys
        return []

    def pick_rows(self, asker: Asker) -> None:
        """No default stands in for a row of the sheet. If none is named, the only one is taken, or all are swept."""
        stored = self._stored
        for line in self._work_outs.values():
            assert stored
            for key in (need for _, name in line.picks for need in line.needs if need.name == name):
                stated = {*self._typed, *self._picked, *self.swept, *stored.inputs}
                if key.optional or not stated.isdisjoint((line.name, key.name)):
                    continue
                settled = self.settle(asker, self._first_row)
                origin = settled.origins.get(key.name)
                is_open = origin.source == "default" if origin else not settled.refusal
                if is_open and line.name in settled.origins and (held := self._held(key.name)):
                    self._pick(asker, line, key, held)

    def _pick(self, asker: Asker, line: d.WorkOut, key: d.Input, held: list[Value]) -> None:
        assert self._stored
        asked = {declared.name for declared in self._question.parameters}
        cells = self._stored.rows[line.row[0].name] if line.row else {}
        values = list(dict.fromkeys(cells[row] for row in held if row in cells))
        if len(held) == 1 or (key.name not in asked and len(values) == 1):
            self._picked[key.name] = held[0]
            return
        names = listed([asker.model.say(row) for row in held])
        several = InputError(
            f"{self._stored.name} has {names}, and this takes one at a time",
            help=f"give {key.name}, or {line.name} itself"
            if key.name in asked
            else f"give {line.name} itself",
        )
        name, rows = (key.name, held) if key.name in asked else (line.name, values)
        if name not in asked or not rows or len(self.swept) > 1:
            raise several
        self.swept[name], self.compared[name] = rows, several

    def refuse_comparing(self, but_for: str = "") -> None:
        for name, several in self.compared.items():
            if name != but_for:
                raise several

    @property
    def _first_row(self) -> dict[str, Value]:
        return {name: values[0] for name, values in self.swept.items()}

    def _some_rows(self, asker: Asker) -> list[Settled]:
        """Of a sweep, the middle and the ends stand for the rest."""
        tried = (
            dict.fromkeys((values[len(values) // 2], values[0], values[-1]))
            for values in islice(self.swept.values(), 2)
        )
        return [self.settle(asker, dict(zip(self.swept, row, strict=False))) for row in product(*tried)]

    def on_screen(self, asker: Asker) -> list[str]:
        """The results that are neither detail nor set aside."""
        rows = self._some_rows(asker)
        shown = (show.name for show in self._question.shows if not show.detail)
        return [name for name in dict.fromkeys(shown) if not all(name in row.set_aside for row in rows)]

    def leading(self, asker: Asker) -> list[str]:
        """Every result, in the order of the screen's headings. Under each, those that are good or bad come first."""
        shown, groups = self.on_screen(asker), self._some_rows(asker)[0].groups
        places = {name: place for place, group in enumerate(groups) for name in group.results}
        ranks = {
            show.name: (
                show.name not in shown,
                places.get(show.name, len(groups)),
                not (show.better or (show.hazard and show.name in places)),
            )
            for show in self._question.shows
        }
        return sorted(ranks, key=ranks.__getitem__)

    def answer(self, asker: Asker, only: Collection[str] | None) -> Answer:
        settled = self.settle(asker)
        try:
            return self._completed(asker.answer(settled.allowed(), only), settled)
        except OverBudget as error:
            error.partial = error.partial and self._completed(error.partial, settled)
            raise

    def attempt(
        self, asker: Asker, only: Collection[str] | None, row: Mapping[str, Value] | None = None
    ) -> Answer:
        """What the rules forbid is a row with a reason, not an error."""
        settled = self.settle(asker, row)
        if settled.refusal:
            return self._completed(asker.blank(settled.inputs, settled.refusal.message), settled)
        return self._completed(asker.attempt(settled.inputs, only), settled)

    def blank(self, asker: Asker, row: Mapping[str, Value] | None = None) -> Answer:
        """The inputs with no results; in a sweep, those of the given row or else the first."""
        settled = self.settle(asker, row or self._first_row)
        refused = settled.refusal.message if settled.refusal else None
        return self._completed(asker.blank(settled.inputs, refused), settled)

    def apart_from(self, variable: d.Input, asker: Asker) -> dict[str, Value]:
        """The inputs for a formula, in which all but the variable stay fixed."""

        def follows(origin: Origin) -> bool:
            return any(source.name == variable.name or follows(source) for source in origin.basis)

        self.refuse_comparing(but_for=variable.name)
        settled = self.settle(asker, {variable.name: (variable.values or ())[-1], **self._first_row})
        for name, origin in settled.origins.items():
            if name in settled.inputs and follows(origin):
                message = f"{name} is worked out from {variable.name}, so a formula cannot hold it fixed"
                raise InputError(message, help=f"give {name} a value of its own")
        return settled.allowed()

    def settle(self, asker: Asker, row: Mapping[str, Value] | None = None) -> Settled:
        settled, typed = Settled(), {**self._typed, **(row or {})}
        for declared in self._question.parameters:
            origin = self._origin(declared, typed, asker, settled)
            settled.inputs[declared.name] = origin.value if origin else None
        if settled.refusal is None:
            self._group(typed, asker, settled)
        return settled

    def _origin(
        self, declared: d.Input, typed: Mapping[str, Value], asker: Asker, settled: Settled
    ) -> Origin | None:
        """None for an optional input that has no value."""
        if declared.name not in settled.origins:
            stored, line = self._stored, self._work_outs.get(declared.name)
            kept = stored.inputs.get(declared.name) if stored else None
            if declared.name in typed:
                origin = _said(asker.model, declared, typed[declared.name], "given")
            elif declared.name in self._picked:
                origin = _said(asker.model, declared, self._picked[declared.name], "sheet")
            else:
                outranked = kept and stored and (declared.name in stored.own or not (line and line.row))
                worked_out = self._worked_out(line, typed, asker, settled) if line and not outranked else None
                origin = worked_out or _said(
                    asker.model,
                    declared,
                    kept() if kept else declared.default,
                    "sheet" if kept else "default",
                )
            if origin.value is None:
                return None
            settled.origins[declared.name] = origin
        return settled.origins[declared.name]

    def _worked_out(
        self, line: d.WorkOut, typed: Mapping[str, Value], asker: Asker, settled: Settled
    ) -> Origin | None:
        """None if the line lacks rows or an optional input that it reads, or only adjusts the default and need not."""
        target, stored = line.target, self._stored
        assert target and target.domain and stored
        if any(rows.name not in stored.rows for rows in line.lists):
            return None
        known = {
            declared.name: _said(asker.model, target, target.default, "default")
            if declared.name == line.name
            else self._origin(declared, typed, asker, settled)
            for declared in line.needs
        }
        try:
            working = None if settled.refusal else self._evaluated(line, known, asker)
        except Refused as refusal:
            working, settled.refusal = None, refusal
        if working is None:
            return None
        settled.workings.append(working)
        value = _value(working)
        if line.name in known and value == target.default:
            return None
        basis = [source for source in known.values() if source and source.name != line.name]
        if not line.row:
            basis += [_rows_said(rows) for rows in line.lists]
        origin = _said(asker.model, target, value, "sheet" if line.row else "worked_out", tuple(basis))
        if not allows(target.domain, value):
            picked = "".join(f" for {asker.model.say(source.value)}" for source in basis if line.row)
            settled.refusal = Refused(
                f"{stored.name} gives {origin.text}{picked}, but `{self._question.name}` takes {target.domain}",
                help=f"change the sheet, or give {target.name} a value of its own",
            )
        return origin

    def _evaluated(self, aside: d.Aside, known: Mapping[str, Origin | None], asker: Asker) -> Answer | None:
        """The aside is asked as a question of one result, under the same readings."""
        values = {name: origin.value if origin else None for name, origin in known.items()}
        if any(
            values[declared.name] is None and not declared.optional and aside.reads(declared.name)
            for declared in aside.needs
        ):
            return None
        if aside not in self._askers or self._askers[aside][0] is not asker:
            engine = asker.engine
            question = as_question(aside, self._question.name, self._stored.rows if self._stored else {})
            self._askers[aside] = asker, Asker(asker.model, question, engine.readings, engine.meter)
        stated = {GIVEN(name): bool(origin and origin.source != "default") for name, origin in known.items()}
        return self._askers[aside][1].answer(values | stated)

    def _group(self, typed: Mapping[str, Value], asker: Asker, settled: Settled) -> None:
        """A result stands under the first heading that lists it and applies."""

        def filled(text: str) -> str:
            return asker.model.filled(text, settled.inputs)

        headings = [aside for aside in self._question.asides if isinstance(aside, d.Group)]
        left = {entry.name: None for heading in headings for entry in heading.entries}
        for heading in headings:
            known = {
                declared.name: self._origin(declared, typed, asker, settled) for declared in heading.needs
            }
            if (applies := self._evaluated(heading, known, asker)) and _value(applies):
                entries = {entry.name: filled(entry.label) for entry in heading.entries if entry.name in left}
                left = {name: None for name in left if name not in entries}
                titles = {name: title for name, title in entries.items() if title}
                settled.groups.append(Group(filled(heading.label), tuple(entries), titles, heading.label))
        settled.set_aside = tuple(left)

    def _completed(self, answer: Answer, settled: Settled) -> Answer:
        parts = [answer, *settled.workings]
        consulted = tuple(dict.fromkeys(name for part in parts for name in part.consulted))
        readings = {name: value for part in parts for name, value in part.readings.items()}
        provenance = None
        if self._stored:
            origins = {name: settled.origins[name] for name in answer.inputs if name in settled.origins}
            agreed = tuple(name for name in self._stored.readings if name in readings)
            provenance = Provenance(self._stored.name, origins, agreed)
        # An answer with no results, as a playing or an estimate has, keeps every heading.
        groups = [
            replace(group, results=shown)
            for group in settled.groups
            if (
                shown := tuple(name for name in group.results if name in answer.results or not answer.results)
            )
        ]
        return replace(
            answer,
            readings=readings,
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            provenance=provenance,
            groups=tuple(groups),
            set_aside=settled.set_aside,
            _consulted=consulted,
        )


def _value(working: Answer) -> Value:
    result = working["value"]
    if isinstance(result, Fact):
        return result.value
    if isinstance(result, Number) and result.exact is not None:
        return whole(result.exact)
    why = result.why or "it is known only by its bounds"
    raise Refused(f"an input of `{working.question}` cannot be worked out: {why}")


def _said(
    model: d.Model, declared: d.Input, value: Value, source: Source, basis: tuple[Origin, ...] = ()
) -> Origin:
    text = declared.title if value is True else f"{declared.title} {model.say(value)}"
    unsaid = value is False and source in ("default", "worked_out")
    return Origin(
        name=declared.name,
        title=declared.title,
        value=value,
        text="" if unsaid else text,
        source=source,
        basis=basis,
    )


def _rows_said(rows: d.PerRow) -> Origin:
    return Origin(name=rows.name, title=rows.title, value=None, text=f"[{rows.name}]", source="sheet")
