"""What a fault is and whom it strikes, in the rulebook's words."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from odds.answers.wording import beside, decimal, percent
from odds.errors import OddsError
from odds.exact.faults import Fault
from odds.exact.measures import share
from odds.language import declarations as d
from odds.language import syntax as s
from verify.grids import Point
from verify.inspection import Inspection, sentence
from verify.subjects import Subject

_LONGEST_QUOTATION = 70


def fault_in_words(
    inspection: Inspection, subject: Subject, owner: d.Declaration, fault: Fault, witness: Point
) -> str:
    untold = {name: value for name, value in witness.items() if f" {name} is " not in fault.message}
    whom = inspection.said(subject.parameters, untold)
    if fault.check == "broken-claim":
        how = fault.message or " and ".join(_figures(inspection, subject, witness))
        case = (": " if fault.message else ", ").join(filter(None, (whom and f"it fails with {whom}", how)))
        return ". ".join(filter(None, (f"This does not hold: {owner.label or owner.title}", sentence(case))))
    telling = owner.label and not owner.title.endswith("?") and not fault.message.startswith(owner.title)
    what = f"{owner.title}: {fault.message}" if telling else fault.message
    return f"{what} (with {whom})" if whom else what


def _figures(inspection: Inspection, subject: Subject, witness: Point) -> Iterator[str]:
    """How often a claim fails, and what its two sides come to."""
    engine, (*before, last) = inspection.engine(), subject.body
    sides = last.value.operands if isinstance(last, s.Give) and isinstance(last.value, s.Operation) else ()
    with suppress(OddsError):  # some roll has a fault of its own, which is reported by itself
        outcome = engine.run(subject.body, witness)
        if True in outcome.weights:
            yield f"on {percent(share(outcome.weights[False], outcome.total))} of rolls"
        for side in sides:
            if isinstance(side, s.Literal | s.Word) or len(side.place.text) > _LONGEST_QUOTATION:
                continue
            value, *others = engine.run((*before, s.Give(side.place, side)), witness).weights
            if others:
                continue
            if isinstance(side, s.Measure):
                said = beside((percent if side.kind == "chance" else decimal)(value), value)
            else:
                said = inspection.model.say(value)
            yield f"where `{side.place.text}` is {said}"
