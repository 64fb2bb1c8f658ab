"""Settles a question's inputs from what was typed, a character sheet, `work out` lines and the defaults."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from odds.answers.asking import Asker
from odds.answers.provenance import Origin, Provenance, Source
from odds.answers.results import Answer, Fact, Group, Number
from odds.errors import OverBudget, Refused
from odds.language import declarations as d
from odds.language.checking.derived_inputs import GIVEN, as_question
from odds.language.resolving.linking import allows
from odds.language.values import Value, whole

if TYPE_CHECKING:
    from odds.answers.sheets import Stored


class Inputs:
    """The inputs of one answer. Each is the first of these that there is: typed, under the question's name on the
    sheet, one of the sheet's rows, elsewhere on the sheet, worked out, its default.
    """

    def __init__(self, asker: Asker, typed: Mapping[str, Value], stored: Stored | None) -> None:
        self.asker, self._typed, self._stored = asker, typed, stored
        self._work_outs = {line.name: line for line in work_outs(asker.question) if stored}
        self._workings: list[Answer] = []
        """The answer to each `work out`, for the readings and notes that it rests on."""
        self.origins: dict[str, Origin] = {}
        """Of every input that has a value, and of those that they were worked out from."""
        self.refusal: Refused | None = None
        self.values = _values(
            {declared.name: self._origin(declared) for declared in asker.question.parameters}
        )
        self.groups, self.set_aside = ([], ()) if self.refusal else self._grouped()

    def allowed(self) -> dict[str, Value]:
        """The values, unless a rule forbids what one of them was to be worked out from."""
        if self.refusal:
            raise self.refusal
        return self.values

    def answer(self, only: Collection[str] | None) -> Answer:
        try:
            return self._completed(self.asker.answer(self.allowed(), only))
        except OverBudget as error:
            error.partial = error.partial and self._completed(error.partial)
            raise

    def attempt(self, only: Collection[str] | None) -> Answer:
        """Like `answer`, but what the rules forbid is a row with a reason, not an error."""
        return self.blank() if self.refusal else self._completed(self.asker.attempt(self.values, only))

    def blank(self) -> Answer:
        """The inputs and readings, with no results."""
        return self._completed(self.asker.blank(self.values, self.refusal.message if self.refusal else None))

    def as_sampled(self) -> Answer:
        """A `blank` to go with a story or an estimate. It has every note, since any line may have been played."""
        blank, asker = self.blank(), self.asker
        consulted = tuple(dict.fromkeys((*blank.consulted, *asker.engine.consulted)))
        return replace(blank, notes=(*blank.notes, *asker.notes()), _consulted=consulted)

    def _origin(self, declared: d.Input) -> Origin | None:
        """None for an optional input that has no value."""
        name, stored = declared.name, self._stored
        if name not in self.origins:
            line, kept = self._work_outs.get(name), stored.inputs.get(name) if stored else None
            if name in self._typed:
                origin = self._said(declared, self._typed[name], "given")
            else:
                outranked = kept and stored and (name in stored.own or not (line and line.row))
                worked_out = self._worked_out(line) if line and not outranked else None
                value = kept() if kept and not worked_out else declared.default
                origin = worked_out or self._said(declared, value, "sheet" if kept else "default")
            if origin.value is None:
                return None
            self.origins[name] = origin
        return self.origins[name]

    def _worked_out(self, line: d.WorkOut) -> Origin | None:
        """None if the line lacks rows or an optional input that it reads, or only adjusts the default and need not."""
        target, stored, asker = line.target, self._stored, self.asker
        assert target and target.domain and stored
        if any(rows.name not in stored.rows for rows in line.lists):
            return None
        own = self._said(target, target.default, "default")
        known = {need.name: own if need.name == line.name else self._origin(need) for need in line.needs}
        try:
            working = None if self.refusal else self._evaluated(line, known)
        except Refused as refusal:
            working, self.refusal = None, refusal
        if working is None:
            return None
        self._workings.append(working)
        value = _value(working)
        if line.name in known and value == target.default:
            return None
        basis = [source for source in known.values() if source and source.name != line.name]
        if not line.row:
            basis += map(_rows_said, line.lists)
        origin = replace(self._said(target, value, "sheet" if line.row else "worked_out"), basis=tuple(basis))
        if not allows(target.domain, value):
            picked = "".join(f" for {asker.model.say(source.value)}" for source in basis if line.row)
            self.refusal = Refused(
                f"{stored.name} gives {origin.text}{picked}, but `{asker.question.name}` takes {target.domain}",
                help=f"change the sheet, or give {target.name} a value of its own",
            )
        return origin

    def _evaluated(self, aside: d.Aside, known: Mapping[str, Origin | None]) -> Answer | None:
        """The aside is asked as a question of one result, under the same readings."""
        values, asker = _values(known), self.asker
        if any(
            values[need.name] is None and not need.optional and aside.reads(need.name) for need in aside.needs
        ):
            return None
        if aside not in asker.asides:
            question = as_question(aside, asker.question.name, self._stored.rows if self._stored else {})
            asker.asides[aside] = Asker(asker.model, question, asker.engine.readings, asker.engine.meter)
        stated = {GIVEN(name): bool(origin and origin.source != "default") for name, origin in known.items()}
        return asker.asides[aside].answer(values | stated)

    def _grouped(self) -> tuple[list[Group], tuple[str, ...]]:
        """Each result under the first heading that lists it and applies; and the results whose headings do not."""

        def filled(text: str) -> str:
            return self.asker.model.filled(text, self.values)

        headings = [aside for aside in self.asker.question.asides if isinstance(aside, d.Group)]
        groups, left = [], {entry.name: None for heading in headings for entry in heading.entries}
        for heading in headings:
            known = {declared.name: self._origin(declared) for declared in heading.needs}
            if (applies := self._evaluated(heading, known)) and _value(applies):
                entries = {entry.name: filled(entry.label) for entry in heading.entries if entry.name in left}
                left = {name: None for name in left if name not in entries}
                titles = {name: title for name, title in entries.items() if title}
                groups.append(Group(filled(heading.label), tuple(entries), titles, heading.label))
        return groups, tuple(left)

    def _completed(self, answer: Answer) -> Answer:
        """With its headings, and with where its inputs came from and what they rest on."""
        parts = [answer, *self._workings]
        readings = {name: value for part in parts for name, value in part.readings.items()}
        provenance = None
        if self._stored:
            origins = {name: self.origins[name] for name in answer.inputs if name in self.origins}
            agreed = tuple(name for name in self._stored.readings if name in readings)
            provenance = Provenance(self._stored.name, origins, agreed)
        # An answer with no results, as a playing or an estimate has, keeps every heading.
        groups = [
            replace(group, results=shown)
            for group in self.groups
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
            set_aside=self.set_aside,
            _consulted=tuple(dict.fromkeys(name for part in parts for name in part.consulted)),
        )

    def _said(self, declared: d.Input, value: Value, source: Source) -> Origin:
        text = declared.title if value is True else f"{declared.title} {self.asker.model.say(value)}"
        text = "" if value is False and source in ("default", "worked_out") else text
        return Origin(name=declared.name, title=declared.title, value=value, text=text, source=source)


def work_outs(question: d.Question) -> list[d.WorkOut]:
    return [aside for aside in question.asides if isinstance(aside, d.WorkOut)]


def _values(origins: Mapping[str, Origin | None]) -> dict[str, Value]:
    return {name: origin.value if origin else None for name, origin in origins.items()}


def _value(working: Answer) -> Value:
    result = working["value"]
    if isinstance(result, Fact):
        return result.value
    if isinstance(result, Number) and result.exact is not None:
        return whole(result.exact)
    why = result.why or "it is known only by its bounds"
    raise Refused(f"an input of `{working.question}` cannot be worked out: {why}")


def _rows_said(rows: d.PerRow) -> Origin:
    return Origin(name=rows.name, title=rows.title, value=None, text=f"[{rows.name}]", source="sheet")
