"""Gives the search for a fault's extent what it needs of the engine and the solver."""

from __future__ import annotations

from collections.abc import Callable

from odds.core.subjects import Subject
from odds.dice.unbounded import Undecided
from odds.errors import OddsError, Refused
from odds.exact.engine import Engine
from verify.evidence.cases import Cases
from verify.evidence.conditions import Condition
from verify.evidence.extent import Extent, extent_of
from verify.evidence.grids import Point
from verify.evidence.replay import Incomplete
from verify.evidence.witnesses import Witnesses
from verify.symbolic.prover import Undecidable
from verify.symbolic.terms import Truth, both
from verify.symbolic.translation import Translation

_COSTLY, _ONE_QUERY = 3_000, 200_000
"""In steps of the engine, which take about as long as the solver's units."""
_MOST_MISSES = 2
"""The solver is given up once it has missed this many more spared cases than it has found."""


def survey(
    engine: Engine,
    subject: Subject,
    witness: Point,
    examine: Callable[[Point], object],
    lead: tuple[Translation, Truth] | None,
    spent: Callable[[], int],
) -> Extent:
    """Optional inputs that the witness leaves out stay out: they are mostly other ways to say the same."""
    absent = {name: value for name, value in witness.items() if value is None}
    parameters = [parameter for parameter in subject.parameters if parameter.name not in absent]

    def whole(point: Point) -> Point:
        return {name: point.get(name) for name in witness}

    def effort() -> int:
        return spent() + (lead[0].prover.spent if lead else 0)

    witnesses = Witnesses(lead[0], subject.parameters) if lead else None
    cost = misses = 0

    def is_legal(point: Point) -> bool:
        engine.meter.restart()
        try:
            if subject.requirements.body:
                engine.run(subject.requirements, whole(point))
        except (OddsError, Undecided) as error:
            return not isinstance(error, Refused)
        return True

    def shows(point: Point) -> bool | None:
        """Once a replay has been costly, the solver is asked first whether the case can be at fault at all."""
        nonlocal cost, misses
        asked = lead and witnesses and cost > _COSTLY and misses < _MOST_MISSES
        if asked and lead and witnesses:
            with lead[0].prover.hurried(min(cost, _ONE_QUERY) // 2):
                if not lead[0].prover.possible(lead[1], witnesses.at(whole(point))):
                    misses -= 1
                    return False
        before = spent()
        try:
            evidence, sure = examine(whole(point)), True
        except (Incomplete, OddsError):
            evidence, sure = None, False
        cost, misses = (
            max(cost, spent() - before) if sure else _ONE_QUERY,
            misses + bool(asked and not evidence),
        )
        return bool(evidence) if sure else None

    def outside(condition: Condition) -> Point | bool:
        if not (lead and witnesses):
            return True
        try:
            with lead[0].prover.hurried(_ONE_QUERY):
                found = witnesses.outside(condition, both(lead[1], witnesses.at(absent)))
            return (
                False
                if found is None
                else {parameter.name: found[parameter.name] for parameter in parameters}
            )
        except Undecidable:
            return True

    cases = Cases(
        parameters,
        {parameter.name: witness[parameter.name] for parameter in parameters},
        is_legal,
        shows,
        effort,
    )
    extent = extent_of(cases, outside, engine.model.say)
    return (
        extent._replace(words=f"{extent.words}, optional inputs aside") if extent.words and absent else extent
    )
