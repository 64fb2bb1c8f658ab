"""One rulebook under one set of readings, and what the checks share while they look at it."""

from __future__ import annotations

import shlex
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Unpack

from odds.answers.asking import Asker
from odds.answers.options import situation_in_words
from odds.core import ir
from odds.core.lowering import Program
from odds.core.subjects import Subject, subject_of
from odds.errors import OverBudget, Place
from odds.language import declarations as d
from odds.language.values import Value, in_words, name_key
from odds.limits import Limits, Meter
from verify.evidence.extent import Extent
from verify.evidence.grids import Point
from verify.evidence.replay import Lenient
from verify.evidence.search import Replay
from verify.evidence.surveying import survey
from verify.findings import Finding, Particulars, Proof, Verdict, WitnessValue
from verify.symbolic.paths import ROUGH
from verify.symbolic.prover import Prover, Undecidable
from verify.symbolic.terms import Truth, Unsupported
from verify.symbolic.translation import Translation

Inputs = Mapping[str, Value]
REPLAY_SHARE = 10
"""One replay may take one part in this many of the work limit."""
UNTRANSLATABLE = (Unsupported, Undecidable, OverBudget)


@dataclass
class Context:
    model: d.Model
    readings: dict[str, Value]
    limits: Limits
    book_option: str | None = None
    """What `--book` needs in a command that shows a finding."""
    progress: Callable[[str], None] | None = None
    terse: bool = False
    """Only which faults there are matters, so extents, commands and the notes on rulings are left out."""
    settled: Collection[str] = ()
    """The rulings whose reading was asked for. The others are also checked for gaps under their other readings."""
    meters: list[Meter] = field(default_factory=list)
    replays: dict[str, Callable[[], bool]] = field(default_factory=dict)
    """For each finding's fingerprint, a quick test of whether its witness still shows it."""
    _subjects: dict[d.Routine, Subject] = field(default_factory=dict)
    _translations: dict[tuple[Subject, int, int], Translation | None] = field(default_factory=dict)
    _provers: list[Prover] = field(default_factory=list)
    """Just one, once it is needed."""

    @property
    def book(self) -> str:
        return name_key(self.model.title)

    def afresh(self) -> Context:
        """Remembering nothing but the work done, for when a number in the model has been changed."""
        return Context(
            self.model, self.readings, self.limits, terse=True, settled=self.settled, meters=self.meters
        )

    @property
    def spent(self) -> int:
        return sum(meter.spent for meter in self.meters)

    def meter(self, share: int = 1) -> Meter:
        """With one part in `share` of the work limit."""
        self.meters.append(Meter(replace(self.limits, work=max(1, self.limits.work // share))))
        return self.meters[-1]

    def engine(self, share: int = 1) -> Lenient:
        return Lenient(Program.of(self.model, promises=True), self.readings, self.meter(share))

    def asker(self, question: d.Question, meter: Meter) -> Asker:
        return Asker(self.model, question, self.readings, meter, brief=True)

    def doing(self, what: str) -> None:
        if self.progress:
            self.progress(f"{self.model.name}, {what}")

    def subject(self, routine: d.Routine) -> Subject:
        if routine not in self._subjects:
            self._subjects[routine] = subject_of(self.model, routine, self.engine().value)
        return self._subjects[routine]

    def translation(self, subject: Subject, unrolling: int = ROUGH, stretch: int = 1) -> Translation | None:
        """None if the subject cannot be put to z3."""
        if not any(isinstance(node, ir.Choose) and node.from_input for node in subject.nodes):
            stretch = 1
        if (key := (subject, unrolling, stretch)) not in self._translations:
            self._translations[key] = None
            with suppress(*UNTRANSLATABLE):
                self._translations[key] = self.blank_translation(4, unrolling, stretch).of(subject)
        return self._translations[key]

    def blank_translation(self, share: int, unrolling: int, stretch: int = 1) -> Translation:
        self._provers[:] = self._provers or [Prover(self.limits.solver)]
        program = Program.of(self.model, promises=True)
        return Translation(
            program, dict(self.readings), self.meter(share), self._provers[0], unrolling, stretch
        )

    def forget_translations(self) -> None:
        self._translations.clear()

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
        ]
        return sorted(
            (one for namespace in namespaces for one in namespace.values()), key=lambda one: one.place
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
                        readings = self.readings | {ruling.name: reading}
                        yield (
                            ruling,
                            reading,
                            replace(self, readings=readings, _subjects={}, _translations={}),
                        )

    @contextmanager
    def as_if(self, ruling: d.Input, reading: Value) -> Iterator[Context]:
        """For a while, `replays` run under another reading. It gives a terse context under that reading."""
        usual, self.readings = self.readings, self.readings | {ruling.name: reading}
        try:
            yield replace(self.afresh(), _provers=self._provers)
        finally:
            self.readings = usual

    def said(self, parameters: Sequence[d.Input], inputs: Inputs) -> str:
        """An input that is `no` is named only where that is not its default."""
        off = [f"no {one.title}" for one in parameters if one.default and inputs.get(one.name) is False]
        return ", ".join(filter(None, (situation_in_words(self.model, parameters, inputs), *off)))

    def extent(
        self,
        subject: Subject,
        witness: Point,
        replay: Replay[object],
        lead: tuple[Translation, Truth] | None = None,
    ) -> Extent:
        """`lead` is a condition that the solver can be asked, which every case of this fault meets."""
        if self.terse:
            return Extent(None, witness)
        return survey(self.engine(REPLAY_SHARE), subject, witness, replay, lead, lambda: self.spent)

    def command(self, question: d.Question, inputs: Mapping[str, Value], *more: str) -> str:
        """A command that asks a question. Inputs at their defaults are left out."""
        words = ["odds", *(["--book", self.book_option] if self.book_option else []), question.name]
        for one in question.parameters:
            value, option = inputs.get(one.name, one.default), one.name.replace("_", "-")
            if value is None or value == one.default:
                continue
            if isinstance(value, bool):
                words.append(f"--{option}" if value else f"--no-{option}")
            else:
                words += [f"--{option}", in_words(value)]
        used = self.model.uses(question)
        for name, one in self.model.settings.items():
            if self.readings[name] != one.default and one in used:
                words += ["--set", f"{name}={in_words(self.readings[name])}"]
        return shlex.join([*words, *more])

    def finding(
        self,
        check: str,
        subject: str,
        place: Place,
        message: str,
        witness: Inputs | None = None,
        replay: Callable[[], bool] | None = None,
        **more: Unpack[Particulars],
    ) -> Finding:
        shown: dict[str, WitnessValue] = {
            name: v if isinstance(v, int | str | None) else in_words(v) for name, v in (witness or {}).items()
        }
        finding = Finding(
            check=check,
            subject=subject,
            place=place,
            message=sentence(message),
            book=self.book,
            witness=shown,
            **more,
        )
        if replay:
            self.replays[finding.fingerprint] = replay
        return finding

    def unknown(
        self, check: str, subject: str, place: Place, question: str, why: str, detail: str = ""
    ) -> Finding:
        names = [one.name for one in fields(Limits) if f"`{one.name}` limit" in why] or ["solver", "work"]
        advice = " ".join(f"--limit {name}={self.limits.enough(name)}" for name in names)
        help = f"narrow the ranges of the inputs, cap what can grow without end with min(), or raise a budget: {advice}"
        message = f"Could not decide {question}: {why}"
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
    return text[:1].upper() + text[1:]
