"""The one procedure that decides an obligation, by the cheap ways first: the solver, traces, and then every case."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Generic

from odds.errors import OddsError, OverBudget
from verify.evidence import grids
from verify.evidence.classes import representatives
from verify.evidence.grids import Point
from verify.evidence.replay import Incomplete
from verify.evidence.witnesses import Witnesses
from verify.ledger.obligation import Attempt, Decision, Evidence, Obligation
from verify.symbolic.prover import Undecidable
from verify.symbolic.terms import Unsupported, negated

_FEW_CASES, _EVERY_CASE = 600, 50_000
_EARLY_SHARE = 1 / 4
_SAMPLED, _TRACED = 400, 12
"""Cases that are examined where there are too many, and cases that are traced."""
_TRACE_SHARE = 20
"""The traces of one declaration take about one part in this many of the work limit."""
_HARD_QUERIES = 4
"""After the work of this many queries that ran out of budget, a declaration gets no more of the solver."""


def decide(obligation: Obligation[Evidence], blocked: bool = False) -> Decision[Evidence]:
    """Of one that is `blocked` by another fault no proof would be listed, so the costly attempts are left out."""
    if blocked and obligation.seeks and not obligation.parameters:
        return Decision()
    return _Search(obligation).decision(blocked)


def on_grid(obligation: Obligation[Evidence]) -> Iterator[tuple[Point, Evidence]]:
    """Every witness on its grid, as far as its budget goes."""
    search = _Search(obligation)
    for point in obligation.grid() or ():
        if obligation.used() > 1:
            return
        if evidence := search.examined(point)[0]:
            yield point, evidence


def evidence_at(obligation: Obligation[Evidence], witness: Point) -> Evidence | None:
    """That of an earlier witness, worked out again."""
    return _Search(obligation).followed(witness)[0]


def trace_effort(obligation: Obligation[Evidence]) -> int:
    """For one case."""
    cases = min(_TRACED, grids.size_of(obligation.parameters) or _TRACED)
    return obligation.context.limits.work // _TRACE_SHARE // cases


class _Search(Generic[Evidence]):
    def __init__(self, obligation: Obligation[Evidence]) -> None:
        self._obligation, self._parameters = obligation, obligation.parameters
        self._size = grids.size_of(self._parameters)
        self._examined: dict[frozenset[object], tuple[Evidence | None, bool]] = {}
        self._has_traced = False

    def decision(self, blocked: bool) -> Decision[Evidence]:
        obligation = self._obligation
        if (grid := obligation.grid()) is not None:  # one that covers every case settles it
            return self._by_trying(
                grid, self._size if obligation.undecided != "bounded" else None, lambda: obligation.used() > 1
            )
        with suppress(Unsupported, Undecidable, OverBudget):
            for attempt in obligation.attempts():
                if decision := self._by_solver(attempt) if attempt else self._cheaply():
                    return decision
                if blocked and not attempt:
                    break
        decision = self._cheaply() or self._by_every_case()
        for point in () if decision.evidence or decision.exhausted else obligation.met_already():
            if evidence := self.followed(point)[0]:
                return Decision(point, evidence)
        return decision

    def examined(self, point: Point) -> tuple[Evidence | None, bool]:
        """The evidence, if any, and whether the case was followed to its end."""
        if (key := frozenset(point.items())) not in self._examined:
            try:
                self._examined[key] = self._obligation.examine(point), True
            except (Incomplete, OddsError):
                self._examined[key] = None, False
        return self._examined[key]

    def _traced(self, point: Point) -> Evidence | None:
        return self._obligation.trace(point, trace_effort(self._obligation))

    def followed(self, lead: Point) -> tuple[Evidence | None, bool]:
        """As `examined`, with traces too: first, or else where the engine falls short."""
        first = self._obligation.traces_first
        if first and (evidence := self._traced(lead)):
            return evidence, True
        evidence, sure = self.examined(lead)
        return evidence if sure or first else self._traced(lead), sure

    # The solver

    def _by_solver(self, attempt: Attempt) -> Decision[Evidence] | None:
        prover, conditions, sound = attempt.translation.prover, [attempt.condition], attempt.conclusive
        if (
            attempt.condition is not False
            and prover.spent > _HARD_QUERIES * self._obligation.context.limits.solver
        ):
            return None
        with suppress(Undecidable):
            for _ in range(attempt.leads if attempt.condition is not False else 0):
                witnesses = Witnesses(attempt.translation, self._parameters)
                if (point := (witnesses.nearest if attempt.nearest else witnesses.some)(*conditions)) is None:
                    return Decision(exhausted=True) if sound else None
                evidence, sure = self.followed(point)
                if evidence:
                    return Decision(point, evidence) if sound else self._drawn_in(point, evidence)
                if not sure and (traced := self._by_traces()):
                    return traced
                sound = sound and sure
                conditions.append(negated(witnesses.at(point)))
            if sound and not prover.possible(*conditions):
                return Decision(exhausted=True)
        return None

    # Traces

    def _cheaply(self) -> Decision[Evidence] | None:
        """A few cheap cases are all tried. Failing that, traces are played."""

        def is_costly() -> bool:
            return self._obligation.used() > _EARLY_SHARE or not all(
                sure for _, sure in self._examined.values()
            )

        if self._size is not None and self._size <= _FEW_CASES:
            decision = self._by_trying(grids.every_point(self._parameters), self._size, is_costly)
            if decision.evidence or decision.exhausted:
                return decision
        return self._by_traces()

    def _by_traces(self) -> Decision[Evidence] | None:
        """At the defaults and the ends of the ranges, once."""
        points, self._has_traced = () if self._has_traced else grids.extremes(self._parameters, _TRACED), True
        for point in points:
            if evidence := self._traced(point):
                return self._drawn_in(point, evidence)
        return None

    # Every case

    def _by_every_case(self) -> Decision[Evidence]:
        obligation, size = self._obligation, self._size

        def is_spent() -> bool:
            return obligation.used() > 1

        subject = obligation.subject
        if subject and size is not None and size > _FEW_CASES and self._parameters is subject.parameters:
            classes, engine = None, obligation.context.engine()
            with suppress(OverBudget):
                classes = representatives(engine, subject.routine, self._parameters, _EVERY_CASE)
            if classes and len(classes) < size:
                decision = self._by_trying(classes, len(classes), is_spent)
                if decision.exhausted:
                    decision.how = f"all {size:,} cases tried, as {len(classes):,} that differ"
                return decision
        if size is not None and size <= _EVERY_CASE:
            return self._by_trying(grids.every_point(self._parameters), size, is_spent)
        decision = self._by_trying(grids.sample(self._parameters, _SAMPLED), None, is_spent)
        return (
            self._drawn_in(decision.witness, decision.evidence)
            if decision.witness and decision.evidence
            else decision
        )

    def _by_trying(
        self, points: Iterable[Point], whole: int | None, stops: Callable[[], bool]
    ) -> Decision[Evidence]:
        """It is settled if a `whole` number of the points are followed to their end."""
        tried = 0
        for point in points:
            if frozenset(point.items()) not in self._examined and stops():
                break
            evidence, sure = self.examined(point)
            if evidence:
                return Decision(point, evidence)
            tried += sure
        if tried == whole:
            return Decision(exhausted=True, how=f"all {tried:,} cases tried")
        among = "endless" if self._size is None else f"{self._size:,}"
        return Decision(how=f"{tried:,} of {among} combinations of inputs" if tried else "")

    def _drawn_in(self, witness: Point, evidence: Evidence) -> Decision[Evidence]:
        """For a witness that may not be the nearest: each input moved towards its default while it stays one."""
        for parameter in self._parameters:
            name, start = parameter.name, witness[parameter.name]
            spared = tried = grids.usual(parameter)
            bisects = grids.domain_of(parameter).kind == "range" and None not in (start, spared)
            while tried != witness[name]:
                if found := self.followed(point := witness | {name: tried})[0]:
                    witness, evidence = point, found
                else:
                    spared = tried
                if (
                    not bisects
                    or abs((struck := grids.number(witness[name])) - (safe := grids.number(spared))) < 2
                ):
                    break
                tried = struck + (1 if safe > struck else -1) if struck == start else (struck + safe) // 2
        return Decision(witness, evidence)
