"""The kinds of result that a question can have, and the answer that holds them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from odds.answers.base import QUANTILES, BaseResult, Part, proportion
from odds.answers.distribution import Distribution, Json, figure, json_value
from odds.answers.plans import Plan
from odds.answers.provenance import Provenance
from odds.answers.wording import decimal, percent
from odds.dice.bounds import Bounds, Figure, ends, gap, middle, order
from odds.language.values import Value, in_words

if TYPE_CHECKING:
    import networkx as nx

NOTE_LEADS = {"missing": "Not in the source", "assumption": "Assumed", "gap": "The rules give no answer"}


def _present(**parts: object) -> Json:
    return {name: part for name, part in parts.items() if part is not None}


@dataclass(frozen=True)
class _OneFigure(BaseResult):
    value: Figure

    @property
    def figure(self) -> Figure:
        return self.value

    @property
    def exact(self) -> Fraction | None:
        """None where only `low` and `high` are known."""
        return None if isinstance(self.value, Bounds) else self.value

    @property
    def low(self) -> Fraction:
        return ends(self.value)[0]

    @property
    def high(self) -> Fraction:
        return ends(self.value)[1]

    def to_json(self) -> Json:
        return {"kind": self.kind, **(figure(self.value) or {}), **_present(why=self.why)}


@dataclass(frozen=True)
class Chance(_OneFigure):
    kind: ClassVar[str] = "chance"
    measures = ("chance",)
    why: str | None = None
    """Why the chance is 0, when the rules say."""

    @property
    def is_never(self) -> bool:
        return not self.value

    @property
    def cell(self) -> str:
        return percent(self.value) if self.value else "never"

    def parts(self, listing: bool = True) -> Iterator[Part]:
        yield Part("", "", self.value, True)

    def distance(self, other: Chance) -> Fraction:
        return gap(self.value, other.value)


@dataclass(frozen=True)
class Number(_OneFigure):
    kind: ClassVar[str] = "number"
    measures = ("value", "mean")

    @property
    def cell(self) -> str:
        return decimal(self.value)

    def parts(self, listing: bool = True) -> Iterator[Part]:
        yield Part("", "", self.value)

    def distance(self, other: Number) -> Fraction:
        return proportion(self.value, other.value)


@dataclass(frozen=True)
class Fact(BaseResult):
    """A yes or no, a name or a list that involves no chance."""

    kind: ClassVar[str] = "fact"
    value: Value
    text: str

    @property
    def cell(self) -> str:
        return self.text

    @property
    def measures(self) -> tuple[str, ...]:
        return ("truth",) if isinstance(self.value, bool) else ()

    def parts(self, listing: bool = True) -> Iterator[Part]:
        yield Part("", "", self.text)

    def to_json(self) -> Json:
        return {"kind": self.kind, "value": json_value(self.value), "text": self.text}


@dataclass(frozen=True, kw_only=True)
class Wait(BaseResult):
    kind: ClassVar[str] = "wait"
    measures = ("mean", "chance", *QUANTILES)
    unit: str
    chance: Figure
    """That it ever ends."""
    mean: Figure | None
    median: int | Bounds | None
    p90: int | Bounds | None
    curve: tuple[tuple[int, Figure], ...]
    """The chance that it has ended by step n, at about fifty values of n at most."""
    hazard: bool = False
    why: str | None = None
    horizon: int | None = None
    long_unit: str | None = None
    rate: Fraction | None = None
    """Steps in one `long_unit`: casts in a day, say."""
    step: str = ""
    long_step: str = ""
    """`unit` and `long_unit` in the singular."""

    @property
    def figure(self) -> Figure | None:
        return self.mean

    @property
    def is_never(self) -> bool:
        return not self.chance

    @property
    def cell(self) -> str:
        if self.mean is not None:
            return decimal(self.mean)
        return f"{percent(self.chance)} ever" if self.chance else "never"

    @property
    def cell_unit(self) -> str:
        return f"mean {self.unit}"

    def parts(self, listing: bool = True) -> Iterator[Part]:
        yield Part("chance", "that it ever happens", self.chance, True)
        yield Part("mean", self.cell_unit, self.mean)
        yield Part("median", "even odds by", self.median)
        yield Part("p90", "nine in ten by", self.p90)
        if self.horizon:
            yield Part("horizon", None, self.horizon)
        if listing:
            yield from (Part(f"by {n}", f"by {n}", chance, True) for n, chance in self.curve)
            if self.rate:
                yield Part("rate", f"{self.unit} a {self.long_step}", self.rate)

    def in_place_of(self, part: Part) -> Part:
        """Two curves need not list the same steps."""
        return part._replace(value=Bounds(Fraction(0), Fraction(1)) if part.is_chance else None)

    def merit(self, sign: int) -> tuple[Figure, ...]:
        """A wait that may never end is longer than any that must."""
        return -sign * self.chance, sign * (self.mean or Fraction(0))

    def distance(self, other: Wait) -> Fraction:
        return gap(self.chance, other.chance) or proportion(self.mean, other.mean)

    def to_json(self) -> Json:
        longer = {"unit": self.long_unit, "steps": figure(self.rate)} if self.long_unit else None
        return {
            "kind": self.kind,
            "unit": self.unit,
            "chance": figure(self.chance),
            "mean": figure(self.mean),
            "median": figure(self.median) if isinstance(self.median, Bounds) else self.median,
            "p90": figure(self.p90) if isinstance(self.p90, Bounds) else self.p90,
            "hazard": self.hazard,
            **_present(why=self.why, horizon=self.horizon, long_unit=longer),
            "curve": [{"n": n, **(figure(chance) or {})} for n, chance in self.curve],
        }


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One value of the state that a `Chain` follows."""

    value: Value
    text: str
    """The value as the rulebook spells it."""
    name: str = ""
    """What a table of the rulebook calls it, if one does."""
    present: bool = False
    reached: Figure
    """The chance that it is ever reached."""
    mean: Figure | None = None
    """The steps spent in it, given that it is reached. None if it is not, is final, or may never be left."""
    stays: bool = False
    """Whether a step can leave the value as it is."""
    final: bool = False
    """Whether the process always ends on reaching it."""
    why: str | None = None
    """Why it is out of reach, if it is."""

    def to_json(self) -> Json:
        figures = {"reached": figure(self.reached), "mean": figure(self.mean)}
        return {**vars(self), "value": json_value(self.value), **figures}


@dataclass(frozen=True)
class Move:
    source: Value
    target: Value
    chance: Figure
    """That a stay at `source` ends by going to `target`."""

    def to_json(self) -> Json:
        ends = {"source": json_value(self.source), "target": json_value(self.target)}
        return {**ends, "chance": figure(self.chance)}


@dataclass(frozen=True, kw_only=True)
class Chain(BaseResult):
    """A process seen through one state: its jump chain, with the mean time spent at each value."""

    kind: ClassVar[str] = "chain"
    title: str
    """That of the state."""
    unit: str
    step: str = ""
    """`unit` in the singular."""
    stages: tuple[Stage, ...]
    moves: tuple[Move, ...]

    @cached_property
    def graph(self) -> nx.DiGraph:
        """Nodes are values, in order, with the members of their `Stage`. Each edge has its `chance`."""
        import networkx as nx

        graph = nx.DiGraph(title=self.title, unit=self.unit, step=self.step)
        graph.add_nodes_from((stage.value, vars(stage)) for stage in self.stages)
        graph.add_edges_from((move.source, move.target, {"chance": move.chance}) for move in self.moves)
        frozen: nx.DiGraph = nx.freeze(graph)
        return frozen

    def parts(self, listing: bool = True) -> Iterator[Part]:
        for stage in self.stages:
            yield Part(f"{in_words(stage.value)}.reached", f"reaching {stage.text}", stage.reached, True)
            yield Part(f"{in_words(stage.value)}.mean", f"mean {self.unit} at {stage.text}", stage.mean)
        for move in self.moves:
            way = f"{in_words(move.source)} to {in_words(move.target)}"
            yield Part(way, f"from {way}", move.chance, True)

    def in_place_of(self, part: Part) -> Part:
        return part._replace(value=Fraction(0) if part.is_chance else None)

    def distance(self, other: Chain) -> Fraction:
        if [stage.value for stage in self.stages] != [stage.value for stage in other.stages]:
            return Fraction(1)
        pairs = zip(self.stages, other.stages, strict=True)
        return max(
            (gap(a.reached, b.reached) or proportion(a.mean, b.mean) for a, b in pairs), default=Fraction(0)
        )

    def to_json(self) -> Json:
        return {
            "kind": self.kind,
            "title": self.title,
            "unit": self.unit,
            "stages": [stage.to_json() for stage in self.stages],
            "moves": [move.to_json() for move in self.moves],
        }


@dataclass(frozen=True)
class NoResult(BaseResult):
    kind: ClassVar[str] = "none"
    why: str
    unsettled: bool = False
    """There may be a value, but it could not be worked out."""
    can_estimate: bool = False
    """Whether sampling would give it."""
    over_budget: bool = False

    def parts(self, listing: bool = True) -> Iterator[Part]:
        yield Part("none", None, self.why)

    def distance(self, other: NoResult) -> Fraction:
        return Fraction(0)

    def to_json(self) -> Json:
        return {"kind": self.kind, "why": self.why}


Result = Chance | Number | Fact | Distribution | Wait | Plan | Chain | NoResult


class Note(str):
    """A sentence of an answer's notes. Those with the same `lead` can be listed together."""

    text: str
    lead: str

    def __new__(cls, text: str, lead: str = "") -> Note:
        note = super().__new__(cls, f"{lead}: {text}" if lead else text)
        note.text, note.lead = text, lead
        return note

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.text, self.lead


@dataclass(frozen=True)
class Group:
    """Results that stand together under a heading."""

    title: str
    results: tuple[str, ...]
    titles: Mapping[str, str]
    """The shorter titles that some of them have there."""
    label: str = field(default="", compare=False)
    """The title as the rulebook has it, with each `{input}` still to be filled in."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    question: str
    inputs: Mapping[str, Value]
    readings: Mapping[str, Value]
    """Every ruling and setting that the question can depend on."""
    results: Mapping[str, Result] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    refused: str | None = None
    """In a sweep or a comparison of readings: why this row has no results. A `Note`, for a gap in the rules."""
    provenance: Provenance | None = field(default=None, compare=False)
    """Where the inputs came from, if a character sheet was used."""
    groups: tuple[Group, ...] = ()
    """In the order of the screen."""
    set_aside: tuple[str, ...] = ()
    """The results whose headings do not apply to these inputs."""
    _consulted: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @property
    def consulted(self) -> tuple[str, ...]:
        """The rulings and settings that the rules read on the way to this answer."""
        return self._consulted

    def __getitem__(self, name: str) -> Any:
        return self.results[name]

    def to_json(self) -> Json:
        results = {name: result.to_json() for name, result in self.results.items()}
        return {
            "question": self.question,
            "inputs": {name: json_value(value) for name, value in self.inputs.items()},
            "readings": {
                name: in_words(v) if isinstance(v, bool) else json_value(v)
                for name, v in self.readings.items()
            },
            **({"results": results} if self.refused is None else {"refused": self.refused}),
            **({"notes": list(self.notes)} if self.notes else {}),
            **({"provenance": self.provenance.to_json()} if self.provenance else {}),
        }


def headline(result: Result | None) -> Figure | None:
    return None if result is None else result.figure


def _merit(result: Result | None, better: str) -> tuple[Figure, ...]:
    return () if result is None else result.merit(1 if better == "higher" else -1)


def merit(result: Result | None, better: str) -> tuple[Fraction, ...] | None:
    """A key that sorts the better result last. Bounds count as their middle, so a verdict needs `compare`."""
    return tuple(map(middle, _merit(result, better))) or None


def compare(first: Result | None, second: Result | None, better: str) -> int | None:
    """1 if the first is better, -1 if it is worse, 0 for a tie. None if one has no figure, or bounds cannot tell."""
    ours, theirs = _merit(first, better), _merit(second, better)
    if not ours or len(ours) != len(theirs):
        return None
    return next((sign for sign in map(order, ours, theirs) if sign != 0), 0)


def difference(first: Result | None, second: Result | None) -> Fraction:
    """How far apart two results are proved to be, from 0 to 1: in chance where they are chances, else in proportion."""
    if first is None or type(first) is not type(second):
        return Fraction(first is not second)
    return first.distance(second)  # type: ignore[arg-type]


def differing_parts(first: Result, second: Result) -> list[tuple[Part, Part]]:
    """Each part that is proved to differ, in both results. The chances that moved most come first."""
    ours, theirs = ({part.label: part for part in side.parts()} for side in (first, second))
    found = []
    for label, part in (theirs | ours).items():
        before, after = (
            ours.get(label) or first.in_place_of(part),
            theirs.get(label) or second.in_place_of(part),
        )
        if isinstance(before.value, str | None) or isinstance(after.value, str | None):
            size = Fraction(before.value != after.value)
        else:
            size = gap(before.value, after.value)
        if size and label is not None:
            found.append((size if part.is_chance else Fraction(0), before, after))
    return [(before, after) for _, before, after in sorted(found, key=lambda moved: -moved[0])]
