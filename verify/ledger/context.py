"""One rulebook under one set of readings, and what the obligations of one declaration share."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar, Unpack

from odds.answers.options import SETTING, situation_in_words
from odds.core import ir
from odds.core.hopeful import HOPING
from odds.core.lowering import Program
from odds.core.subjects import Subject, subject_of
from odds.errors import Message, OddsError, OverBudget, Place
from odds.exact.engine import Engine
from odds.exact.runtime import remembered
from odds.language import declarations as d
from odds.language.values import Value, in_words, listed, name_key
from odds.limits import Limits, Meter
from verify.evidence.extent import Extent
from verify.evidence.grids import Point
from verify.evidence.replay import Lenient
from verify.evidence.surveying import survey
from verify.findings import Finding, Particulars, Proof, Reproduction, Verdict, WitnessValue
from verify.symbolic.paths import ROUGH
from verify.symbolic.prover import Prover, Undecidable
from verify.symbolic.terms import Truth, Unsupported
from verify.symbolic.translation import Translation

Inputs = Mapping[str, Value]
Made = TypeVar("Made")
REPLAY_SHARE = 10
"""One replay may take one part in this many of the work limit."""
UNTRANSLATABLE = (Unsupported, Undecidable, OverBudget)


@dataclass
class Context:
    model: d.Model
    readings: dict[str, Value]
    limits: Limits
    settled: Collection[str] = ()
    """The rulings and settings that were asked for. The others must leave the rules with an answer at any value."""
    meters: list[Meter] = field(default_factory=list)
    provers: list[Prover] = field(default_factory=list)
    _memo: dict[Hashable, object] = field(default_factory=dict, init=False)

    @property
    def book(self) -> str:
        return name_key(self.model.title)

    def apart(self, work: Callable[..., Made], *arguments: object) -> Made:
        """Does the work in a context that remembers nothing, so that no earlier work can colour a witness."""
        fresh = replace(self, meters=[], provers=[])
        try:
            return work(fresh, *arguments)
        finally:
            for prover in fresh.provers:
                prover.close()

    def under(self, readings: Inputs) -> Context:
        return replace(self, readings={**self.readings, **readings}, settled={*self.settled, *readings})

    def remembered(self, key: object, make: Callable[[], Made]) -> Made:
        """For what the obligations of one declaration share."""
        return remembered(self._memo, key, make)

    @property
    def spent(self) -> int:
        return sum(meter.spent for meter in self.meters)

    def meter(self, share: int = 1) -> Meter:
        """With one part in `share` of the work limit."""
        self.meters.append(Meter(replace(self.limits, work=max(1, self.limits.work // share), exact=True)))
        return self.meters[-1]

    def engine(self, share: int = 1) -> Engine:
        return Engine(
            Program.of(self.model, promises=True), self.readings, self.meter(share), observer=Lenient()
        )

    def value(self, routine: ir.Routine) -> Value:
        """Of a routine that takes nothing and does not roll."""
        return self.engine().function(routine)()

    def subject(self, declared: d.Routine | d.Aside) -> Subject:
        return self.remembered(declared, lambda: subject_of(self.model, declared, self.value))

    def translation(
        self, subject: Subject, unrolling: int = ROUGH, stretch: int = 1, varied: Sequence[d.Input] = ()
    ) -> Translation | None:
        """None if the subject cannot be put to z3. The `varied` settings are inputs too, as a point names them."""

        def translated() -> Translation | None:
            with suppress(*UNTRANSLATABLE):
                translation = self.blank_translation(4, unrolling, stretch, subject.program)
                translation.vary(varied)
                inputs = translation.of(subject).inputs
                inputs |= {SETTING + setting.name: translation.readings[setting.name] for setting in varied}
                return translation
            return None

        if not any(isinstance(node, ir.Choose) and node.from_input for node in subject.nodes):
            stretch = 1
        return self.remembered((subject, unrolling, stretch, *varied), translated)

    def translated_by_result(self, subject: Subject, unrolling: int) -> Translation | None:
        """Of a question, as it is answered: first whatever can refuse the inputs, and then each result by itself."""
        with suppress(*UNTRANSLATABLE):
            translation = self.blank_translation(2, unrolling).of(subject)
            inputs, translation.ok, translation.faults = list(translation.inputs.values()), True, {}
            translation.call(subject.guard or subject.routine, inputs)
            for routine in (subject.routine, *subject.slices):
                with translation.aside():
                    translation.call(routine, inputs)
            return translation
        return None

    def blank_translation(
        self, share: int, unrolling: int, stretch: int = 1, program: Program | None = None
    ) -> Translation:
        prover = self.remembered(Prover, lambda: Prover(self.limits.solver))
        self.provers += [] if prover in self.provers else [prover]
        program, readings = program or Program.of(self.model, promises=True), {**self.readings, HOPING: False}
        return Translation(program, {**readings}, self.meter(share), prover, unrolling, stretch)

    @cached_property
    def _owners(self) -> list[d.Declaration]:
        model = self.model
        namespaces: list[Mapping[str, d.Declaration]] = [
            model.rules,
            model.processes,
            model.questions,
            model.claims,
            model.examples,
            model.statements,
            model.tables,
            model.work_outs,
        ]
        return sorted(
            (owner for namespace in namespaces for owner in namespace.values()), key=lambda owner: owner.place
        )

    def owner(self, place: Place) -> d.Declaration:
        """The declaration that a place lies in."""
        for table in self.model.tables.values():
            if table.place.file == place.file and table.line <= place.line <= table.rows[-1].place.line:
                return table
        after = bisect_right(
            self._owners, (place.file, place.line), key=lambda o: (o.place.file, o.place.line)
        )
        return self._owners[after - 1]

    def other_readings(self, used: Iterable[d.Declaration]) -> Iterator[tuple[d.Input, Value, Context]]:
        """The same context under each other reading of each of the rulings among these."""
        for ruling in dict.fromkeys(used):
            if isinstance(ruling, d.Input) and ruling.kind == "ruling" and ruling.domain:
                for reading in ruling.domain.options:
                    if reading != self.readings[ruling.name]:
                        yield ruling, reading, self.under({ruling.name: reading})

    def settings_behind(self, declared: d.Declaration) -> list[d.Input]:
        """Rulings too."""
        return [used for used in self.model.uses(declared) if isinstance(used, d.Input)]

    def is_varied(self, setting: d.Input) -> bool:
        """Whether a ruling or a setting is checked at every value."""
        return setting.name not in self.settled and bool(setting.values)

    def in_force(self, declared: d.Declaration) -> str:
        """For a proof that goes by the present rulings and settings."""
        said = [
            f"{setting.name}={in_words(self.readings[setting.name])}"
            for setting in self.settings_behind(declared)
        ]
        return f"under {listed(said)}" if said else ""

    def said(self, parameters: Sequence[d.Input], inputs: Inputs) -> str:
        """An input that is `no` is named only where that is not its default."""
        off = [
            f"no {given.title}" for given in parameters if given.default and inputs.get(given.name) is False
        ]
        return ", ".join(filter(None, (situation_in_words(self.model, parameters, inputs), *off)))

    def extent(
        self,
        subject: Subject,
        witness: Point,
        examine: Callable[[Point], object],
        lead: tuple[Translation, Truth] | None = None,
    ) -> Extent:
        """`lead` is a condition that the solver can be asked, which every case of this fault meets."""
        return survey(self.engine(REPLAY_SHARE), subject, witness, examine, lead, lambda: self.spent)

    def reproduction(self, declared: d.Declaration, inputs: Inputs, *only: str) -> Reproduction | None:
        """None unless it is a question."""
        if not isinstance(declared, d.Question) or self.model.questions.get(declared.name) is not declared:
            return None
        given = ((parameter, inputs.get(parameter.name)) for parameter in declared.parameters)
        return Reproduction(
            question=declared.name,
            inputs={
                parameter.name: value if isinstance(value, bool) else in_words(value)
                for parameter, value in given
                if value is not None and value != parameter.default
            },
            readings={
                setting.name: in_words(self.readings[setting.name])
                for setting in self.settings_behind(declared)
                if self.readings[setting.name] != setting.default
            },
            only=only,
        )

    def finding(
        self,
        check: str,
        subject: str,
        place: Place,
        message: str,
        witness: Inputs | None = None,
        **more: Unpack[Particulars],
    ) -> Finding:
        shown: dict[str, WitnessValue] = {
            name: value if isinstance(value, int | str | None) else in_words(value)
            for name, value in (witness or {}).items()
        }
        return Finding(
            check=check,
            subject=subject,
            place=place,
            message=sentence(message),
            book=self.book,
            witness=shown,
            **more,
        )

    def unknown(
        self, check: str, subject: str, place: Place, question: str, why: str | OddsError, detail: str = ""
    ) -> Finding:
        names = [why.limit] if isinstance(why, OverBudget) and why.limit else ["solver", "work"]
        advice = " ".join(f"--limit {name}={self.limits.enough(name)}" for name in names)
        help = f"narrow the ranges of the inputs, cap what can grow without end with min(), or raise a budget: {advice}"
        message = f"Could not decide {question}: " + (why.message if isinstance(why, OddsError) else why)
        return self.finding(
            "unknown", subject, place, message, verdict="unknown", detail=f"{check} {detail}", help=help
        )


def proof(
    check: str,
    declared: d.Declaration,
    message: str,
    over: str = "",
    place: Place | None = None,
    verdict: Verdict = "proved",
) -> Proof:
    return Proof(
        check=check,
        subject=declared.name,
        place=place or declared.place,
        message=message,
        over=over,
        verdict=verdict,
    )


def sentence(text: str) -> str:
    if isinstance(text, Message) and isinstance(first := text.parts[0], str):
        return Message(sentence(first), *text.parts[1:])
    return text[:1].upper() + text[1:]
