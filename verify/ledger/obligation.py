"""What a check is: a kind of obligation, with its words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, Self, TypeAlias, TypeVar

from odds.core.subjects import Subject, routines_of
from odds.errors import Place
from odds.language import declarations as d
from odds.limits import Meter
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.evidence.replay import Incomplete
from verify.findings import Entry, Finding, Identity, Proof, Verdict
from verify.ledger.context import REPLAY_SHARE, Context
from verify.symbolic.terms import Truth
from verify.symbolic.translation import Translation

Evidence = TypeVar("Evidence")
_WORST_FIRST: tuple[Verdict, ...] = (
    "refuted",
    "vacuous",
    "unknown",
    "blocked",
    "bounded",
    "possible",
    "proved",
)


class Attempt(NamedTuple):
    """A condition to put to the solver. A `conclusive` one is met by every witness, so ruling it out settles it."""

    translation: Translation
    condition: Truth
    conclusive: bool = True
    leads: int = 3
    """How many of its models to examine."""
    nearest: bool = True
    """Whether to seek the one nearest the defaults, or any."""


@dataclass
class Decision(Generic[Evidence]):
    """What the search came to: a witness with its evidence; or that there is none; or neither."""

    witness: Point | None = None
    evidence: Evidence | None = None
    exhausted: bool = False
    """Whether it was shown that there is no witness."""
    how: str = ""
    """Unless the solver settled it: what was tried to its end, if anything."""

    def fruitless(self, sought: str) -> str:
        return (
            f"trying {self.how} showed no {sought}"
            if self.how
            else "not every roll and choice could be followed"
        )


class Obligation(Generic[Evidence]):
    """One thing that must be so of one declaration. A subclass says what a witness is, and `decide` looks for one."""

    check: str
    seeks = False
    """Whether a witness is what is wanted, as that some roll reaches an outcome. The lack of one is then a fault."""
    undecided: Verdict = "unknown"
    """The verdict if nothing is settled: `bounded` for what is only searched, `possible` for what is only refuted."""
    traces_first = False
    """Whether a trace is likely to be far quicker than examining a case."""
    parameters: Sequence[d.Input] = ()
    """A case is a value for each of these."""
    subject: Subject | None = None
    """If the evidence depends on the inputs only through this, cases that it cannot tell apart are tried once."""

    def __init__(
        self, context: Context, declared: d.Declaration, place: Place | None = None, detail: str = ""
    ) -> None:
        self.context, self.declared, self.place, self.detail = (
            context,
            declared,
            place or declared.place,
            detail,
        )

    @property
    def identity(self) -> Identity:
        return self.check, self.place, self.detail

    # Which obligations there are

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Declaration]:
        return routines_of(model)

    @classmethod
    def reads(cls, model: d.Model, declared: Any) -> Iterable[d.Declaration]:
        """What the verdicts rest on besides the declaration and all that it uses, for the cache's key."""
        return ()

    @classmethod
    def of(cls, context: Context, declared: Any) -> Iterable[Self]:
        yield cls(context, declared)

    # What a witness is

    def attempts(self) -> Iterable[Attempt | None]:
        """For the solver. A None says that the rest are costly, so that cheaper ways come first."""
        return ()

    def trace(self, point: Point, effort: int) -> Evidence | None:
        """Evidence from seeded traces of one case."""
        return None

    def examine(self, point: Point) -> Evidence | None:
        """Evidence from the exact engine, or None if this case has none. It may raise `Incomplete` or `OverBudget`."""
        raise Incomplete

    def met_already(self) -> Iterable[Point]:
        """Witnesses that the search for another obligation came across, which may have used up their shared budget."""
        return ()

    def grid(self) -> Iterable[Point] | None:
        """The only cases to try, for an obligation that is merely searched."""
        return None

    @cached_property
    def meter(self) -> Meter:
        """For examining cases. It is restarted for each."""
        return self.context.meter(min(REPLAY_SHARE, grids.size_of(self.parameters) or REPLAY_SHARE))

    def used(self) -> float:
        """The share of its budget that examining cases has taken."""
        return self.meter.spent / max(1, self.context.limits.work // 2)

    def is_blocked_by(self, refuted: AnyObligation) -> bool:
        """Whether nothing can be said of this one until that one, of the same declaration, is mended."""
        return False

    # Its words

    def proofs(self, decision: Decision[Evidence]) -> Iterable[Proof]:
        """What to list if no fault is found. With none, it is only counted."""
        return ()

    def findings(self, decision: Decision[Evidence]) -> Iterable[Finding]:
        return ()

    def unknown(self, decision: Decision[Evidence]) -> Finding:
        question, declared = f"whether `{self.declared.name}` is sound", self.declared
        return self.context.unknown(
            self.check, declared.name, self.place, question, decision.fruitless("fault")
        )

    def note(self, decision: Decision[Evidence]) -> tuple[object, ...]:
        return ()

    def explained(self, finding: Finding, witness: Point) -> Finding:
        """With what is worth working out only for a finding that is reported, such as its extent."""
        return finding

    def shows(self, finding: Finding, witness: Point) -> bool:
        """Whether an earlier witness still shows its finding, under other readings or with a number changed."""
        return not self.seeks and bool(self.examine(witness))

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        """The declarations that a finding rests on."""
        owners = map(self.context.owner, finding.places)
        return [used for owner in owners for used in (owner, *self.context.model.uses(owner))]

    # Its lines in the ledger

    @classmethod
    def merged(cls, entries: Sequence[Entry]) -> Entry | None:
        """The verdict of an obligation that several declarations lead to. None drops it."""
        return (max if cls.seeks else min)(entries, key=lambda entry: _WORST_FIRST.index(entry.verdict))

    @classmethod
    def reported(cls, own: list[Entry], everything: Sequence[Entry]) -> list[Entry]:
        """Its entries, with findings that have one cause put together."""
        return own


AnyObligation: TypeAlias = Obligation[Any]
Kind = type[AnyObligation]


class Inspected(Obligation[list[Finding]]):
    """An obligation with no inputs, whose one case is examined by reading the declaration."""

    _listed: Sequence[Proof] = ()

    def results(self) -> Iterable[Finding | Proof]:
        raise NotImplementedError

    def examine(self, point: Point) -> list[Finding] | None:
        results = list(self.results())
        self._listed = [result for result in results if isinstance(result, Proof)]
        return [result for result in results if isinstance(result, Finding)] or None

    def proofs(self, decision: Decision[list[Finding]]) -> Iterable[Proof]:
        return self._listed

    def findings(self, decision: Decision[list[Finding]]) -> Iterator[Finding]:
        yield from decision.evidence or ()

    def shows(self, finding: Finding, witness: Point) -> bool:
        return any(found.fingerprint == finding.fingerprint for found in self.examine(witness) or ())
