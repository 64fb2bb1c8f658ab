"""Settles whether any inputs show a fault: by the solver, or failing that by trying them all."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from odds.core.subjects import Subject
from odds.errors import OverBudget
from odds.language.values import Value
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.evidence.witnesses import Witnesses
from verify.findings import Verdict
from verify.symbolic.prover import Undecidable
from verify.symbolic.terms import Truth, Unsupported, negated
from verify.symbolic.translation import Translation

_FALSE_LEADS = 3
_FEW_POINTS, _EVERY_POINT = 600, 50_000
_EARLY_SHARE = 1 / 4
_GRID = 400


class Attempt(NamedTuple):
    """A condition to put to the solver. A `conclusive` one is met by every fault, so ruling it out is a proof."""

    translation: Translation
    condition: Truth
    conclusive: bool = True
    leads: int = _FALSE_LEADS


class Incomplete(Exception):
    """A replay found nothing, but could not look everywhere."""


Evidence = TypeVar("Evidence")
Replay = Callable[[Point], Evidence | None]
"""Gives evidence of the fault at these inputs, or None if there is none. It may raise `Incomplete` or `OverBudget`."""
Outcome = Callable[[Point], tuple[Evidence | None, bool]]
"""As `replayed`."""


@dataclass
class Decision(Generic[Evidence]):
    verdict: Verdict
    witness: Point | None = None
    evidence: Evidence | None = None
    attempt: Attempt | None = None
    """The condition that led to the witness, if the solver did."""
    how: str = ""
    """For a verdict that the solver did not give: what was tried to its end, if anything."""

    def fruitless(self, sought: str) -> str:
        return f"trying {self.how} showed no {sought}" if self.how else "not every playing could be followed"


def decide(
    subject: Subject, attempts: Iterable[Attempt | None], replay: Replay[Evidence], used: Callable[[], float]
) -> Decision[Evidence]:
    """`used` is the share of their budget that replays have taken.

    A None among the `attempts` says that the rest are costly, so a few cheap cases are all tried first.
    """
    outcomes: dict[tuple[Value, ...], tuple[Evidence | None, bool]] = {}

    def outcome(point: Point) -> tuple[Evidence | None, bool]:
        if (key := tuple(point[one.name] for one in subject.parameters)) not in outcomes:
            outcomes[key] = replayed(replay, point)
        return outcomes[key]

    def is_costly() -> bool:
        return used() > _EARLY_SHARE or not all(sure for _, sure in outcomes.values())

    size = grids.size_of(subject.parameters)
    with suppress(Unsupported, Undecidable, OverBudget):
        for attempt in attempts:
            if attempt and (decision := _by_solver(subject, attempt, outcome)):
                return decision
            if not attempt and size is not None and size <= _FEW_POINTS:
                if (decision := _by_trying(subject, outcome, is_costly)).verdict != "unknown":
                    return decision
    return _by_trying(subject, outcome, lambda: used() > 1)


def _by_trying(subject: Subject, outcome: Outcome[Evidence], stops: Callable[[], bool]) -> Decision[Evidence]:
    size = grids.size_of(subject.parameters)
    complete = size is not None and size <= _EVERY_POINT
    tried = 0
    for point in (
        grids.every_point(subject.parameters) if complete else grids.sample(subject.parameters, _GRID)
    ):
        if stops():
            complete = False
            break
        evidence, sure = outcome(point)
        if evidence:
            found = Decision("refuted", point, evidence)
            return found if complete else _drawn_in(subject, found, outcome)
        complete, tried = complete and sure, tried + sure
    if complete:
        return Decision("proved", how=f"all {tried:,} cases tried")
    how = f"{tried:,} of {'endless' if size is None else f'{size:,}'} combinations of inputs"
    return Decision("unknown", how=how if tried else "")


def _by_solver(subject: Subject, attempt: Attempt, outcome: Outcome[Evidence]) -> Decision[Evidence] | None:
    witnesses = Witnesses(attempt.translation, subject.parameters)
    conditions, sound = [attempt.condition], attempt.conclusive
    try:
        for _ in range(attempt.leads):
            point = witnesses.nearest(*conditions)
            if point is None:
                return Decision("proved") if sound else None
            evidence, sure = outcome(point)
            if evidence:
                found = Decision("refuted", point, evidence, attempt)
                return found if sound else _drawn_in(subject, found, outcome)
            sound = sound and sure
            conditions.append(negated(witnesses.at(point)))
        if sound and attempt.translation.prover.example(*conditions) is None:
            return Decision("proved")
    except Undecidable:
        pass
    return None


def _drawn_in(subject: Subject, found: Decision[Evidence], outcome: Outcome[Evidence]) -> Decision[Evidence]:
    """For a witness that may not be the nearest: each input moved towards its default while a fault shows."""
    for one in subject.parameters:
        assert found.witness is not None
        start = found.witness[one.name]
        spared = tried = grids.usual(one)
        bisects = grids.domain_of(one).kind == "range" and None not in (start, spared)
        while tried != found.witness[one.name]:
            if evidence := outcome(point := found.witness | {one.name: tried})[0]:
                found.witness, found.evidence = point, evidence
            else:
                spared = tried
            if (
                not bisects
                or abs((struck := grids.number(found.witness[one.name])) - (safe := grids.number(spared))) < 2
            ):
                break
            tried = struck + (1 if safe > struck else -1) if struck == start else (struck + safe) // 2
    return found


def replayed(replay: Replay[Evidence], point: Point) -> tuple[Evidence | None, bool]:
    """The evidence, if any, and whether the replay was complete."""
    try:
        return replay(point), True
    except (Incomplete, OverBudget):
        return None, False


def shows(replay: Replay[Evidence], point: Point) -> bool:
    return bool(replayed(replay, point)[0])
