"""What a fault is and whom it strikes, in the rulebook's words."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from odds.answers.deepening import decided
from odds.answers.wording import beside, decimal, percent
from odds.core import ir
from odds.core.faults import Fault
from odds.core.subjects import Subject
from odds.dice.pmf import Pmf, lost, share
from odds.errors import OddsError
from odds.language import declarations as d
from odds.language.sites import case_tests
from odds.language.values import Value
from verify.evidence.grids import Point
from verify.findings import DOES_NOT_HOLD
from verify.ledger.context import Context, sentence

_LONGEST_QUOTATION = 70
_HELP = {
    "gap": "add a case or row for it, or rule it out with `require`",
    "overlap": "narrow one of them, so that exactly one applies",
    "out-of-range": "cap it with min() or max(), `require` it away, or widen the range",
    "dead-end": "give the loop a way out that some roll can take",
    "broken-claim": "change the rules, or narrow the claim with `where`",
}


def help_for(model: d.Model, owner: d.Declaration, fault: Fault) -> str:
    if sum(map(model.rolls, case_tests(owner, fault.place))) > 1:
        return "each case here makes a roll of its own: roll once above them, and give the roll a name"
    return fault.help or _HELP[fault.check]


def fault_in_words(
    context: Context, subject: Subject, owner: d.Declaration, fault: Fault, witness: Point, named: Point
) -> str:
    untold = {name: value for name, value in named.items() if f" {name} is " not in fault.message}
    whom = context.said(subject.parameters, untold)
    if fault.check == "broken-claim":
        how = fault.message or " and ".join(_figures(context, subject, witness))
        case = (": " if fault.message else ", ").join(filter(None, (whom and f"it fails with {whom}", how)))
        claimed = f"{DOES_NOT_HOLD}{owner.label or owner.title}"
        return (
            f"{claimed}. {sentence(case if whom or fault.message else f'it fails {how}')}"
            if case
            else claimed
        )
    telling = owner.label and not owner.title.endswith("?") and not fault.message.startswith(owner.title)
    what = f"{owner.title}: {fault.message}" if telling else fault.message
    return f"{what} (with {whom})" if whom else what


def _figures(context: Context, subject: Subject, witness: Point) -> Iterator[str]:
    """How often a claim fails, and what its two sides come to."""
    engine = context.engine()

    def given(routine: ir.Routine) -> Pmf[Value]:
        return decided(engine, lambda deeper: deeper.run(routine, witness), subject.explodes, None)

    with suppress(OddsError):  # some roll has a fault of its own, which is reported by itself
        outcome = given(subject.routine)
        if len(outcome.weights) > 1:
            how_often = percent(share(outcome.weights[False], outcome.total))
            yield f"on {'at least ' * (lost(outcome) != 0)}{how_often} of rolls"
        for side in (side for side in subject.sides() if len(side.place.text) <= _LONGEST_QUOTATION):
            plain, open_ = given(side.routine).parts
            if len(plain) != 1 or open_:
                continue
            (value,) = plain
            if side.measure and isinstance(value, int | Fraction):
                said = beside((percent if side.measure == "chance" else decimal)(value), value)
            else:
                said = context.model.say(value)
            if said != side.place.text:
                yield f"where `{side.place.text}` is {said}"
