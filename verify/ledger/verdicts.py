"""The verdicts of one declaration's obligations, and the explanations of those that are reported.

Each call starts from a fresh context, so what it gives depends on nothing but the declaration's slice of the rules.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from odds.dice.unbounded import Undecided
from odds.errors import OddsError
from odds.language import declarations as d
from odds.language.values import Value
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.evidence.replay import Incomplete
from verify.findings import Entry, Finding, Identity, Premise, Verdict
from verify.ledger import premises
from verify.ledger.context import UNTRANSLATABLE, Context
from verify.ledger.obligation import AnyObligation, Decision, Inspected, Kind
from verify.ledger.search import decide

_FALLS_SHORT = (*UNTRANSLATABLE, Incomplete, OddsError, Undecided)


def entries_of(
    context: Context,
    declared: d.Declaration,
    kinds: Sequence[Kind],
    wanted: Callable[[AnyObligation], bool] = bool,
) -> tuple[Entry, ...]:
    try:
        obligations = [
            obligation for kind in kinds for obligation in filter(wanted, kind.of(context, declared))
        ]
    except OddsError as error:
        unknown = context.unknown("claim", declared.name, declared.place, "what this is about", error)
        identity = "unknown", declared.place, ""
        return (Entry(kind=kinds[0].__name__, identity=identity, verdict="unknown", findings=(unknown,)),)
    decisions: dict[AnyObligation, Decision[Any]] = {}
    refuted: list[AnyObligation] = []
    for obligation in obligations:
        decisions[obligation] = decision = decide(obligation, any(map(obligation.is_blocked_by, refuted)))
        if _is_refuted(obligation, decision):
            refuted.append(obligation)
    return tuple(_entry(obligation, decision, refuted) for obligation, decision in decisions.items())


def _is_refuted(obligation: AnyObligation, decision: Decision[Any]) -> bool:
    return decision.exhausted if obligation.seeks else decision.evidence is not None


def _entry(obligation: AnyObligation, decision: Decision[Any], refuted: Sequence[AnyObligation]) -> Entry:
    verdict: Verdict
    findings: Iterable[Finding] = ()
    has_witness = decision.evidence is not None
    if not has_witness and any(
        other is not obligation and obligation.is_blocked_by(other) for other in refuted
    ):
        verdict = "blocked"
    elif _is_refuted(obligation, decision):
        findings = tuple(obligation.findings(decision))
        verdicts = {finding.verdict for finding in findings}
        verdict = verdicts.pop() if verdicts in ({"vacuous"}, {"unknown"}) else "refuted"
    elif has_witness or decision.exhausted:
        verdict = "proved"
    elif (verdict := obligation.undecided) == "unknown":
        findings = [obligation.unknown(decision)]
    is_listed = verdict in ("proved", "bounded") or isinstance(obligation, Inspected)
    proofs = tuple(obligation.proofs(decision)) if is_listed else ()
    if verdict == "proved" and any(proof.verdict == "bounded" for proof in proofs):
        verdict = "bounded"
    witness = decision.witness if verdict == "refuted" else None
    if witness and obligation.parameters:
        at_defaults = not grids.unusual(obligation.parameters, witness)
        findings = [replace(finding, at_defaults=at_defaults) for finding in findings]
    return Entry(
        kind=type(obligation).__name__,
        identity=obligation.identity,
        verdict=verdict,
        findings=tuple(findings),
        proofs=tuple(
            replace(proof, verdict="bounded") if verdict == "bounded" else proof for proof in proofs
        ),
        witness=witness and _packed(obligation, witness),
        note=obligation.note(decision),
    )


def _packed(obligation: AnyObligation, witness: Point) -> Point:
    """An option that is no plain value, such as a row of a table, is kept as a list of its position."""
    options = {given.name: grids.domain_of(given).options for given in obligation.parameters}
    return {
        name: value if isinstance(value, int | Fraction | str | None) else (options[name].index(value),)
        for name, value in witness.items()
    }


def unpacked(obligation: AnyObligation, witness: Point | None) -> Point:
    options = {given.name: grids.domain_of(given).options for given in obligation.parameters}
    return {
        name: options[name][grids.number(value[0])] if isinstance(value, tuple) else value
        for name, value in (witness or {}).items()
    }


def obligation_at(
    context: Context, declared: d.Declaration, kind: Kind, identity: Identity
) -> AnyObligation | None:
    return context.remembered(
        (kind, declared),
        lambda: {obligation.identity: obligation for obligation in kind.of(context, declared)},
    ).get(identity)


def gives(obligation: AnyObligation, finding: Finding) -> bool:
    """Whether deciding it afresh gives the finding, with any witness."""
    decision = decide(obligation)
    found = obligation.findings(decision) if _is_refuted(obligation, decision) else ()
    return any(other.fingerprint == finding.fingerprint for other in found)


def still_shows(obligation: AnyObligation, entry: Entry, finding: Finding) -> bool:
    with suppress(*_FALLS_SHORT, LookupError):  # the options may no longer be the same
        return obligation.shows(finding, unpacked(obligation, entry.witness))
    return False


def explanations(
    context: Context, declared: d.Declaration, wanted: Sequence[tuple[Kind, Entry]]
) -> tuple[tuple[Finding, ...], ...]:
    """The findings of each entry, with their extents and what they rest on."""
    others: dict[tuple[d.Input, Value], Context] = {}

    def explained(kind: Kind, entry: Entry, finding: Finding) -> Finding:
        obligation = obligation_at(context, declared, kind, entry.identity)
        if obligation is None or finding.check == "unknown":
            return finding
        with suppress(*_FALLS_SHORT):
            finding = obligation.explained(finding, unpacked(obligation, entry.witness))
        behind = list(dict.fromkeys(obligation.behind(finding)))
        needed: dict[d.Input, Premise] = {}
        for ruling, reading, other in context.other_readings(behind if not finding.rests_on else ()):
            if ruling not in needed and goes(
                others.setdefault((ruling, reading), other), kind, entry, finding
            ):
                needed[ruling] = premises.reading(ruling, context.readings[ruling.name])
        assumed = [premise for note, premise in premises.assumptions(context.model).items() if note in behind]
        readings = sorted(needed.values(), key=lambda premise: premise.name)
        return replace(
            finding,
            rests_on=(*sorted(assumed, key=lambda premise: premise.name), *readings, *finding.rests_on),
        )

    def goes(other: Context, kind: Kind, entry: Entry, finding: Finding) -> bool:
        with suppress(*_FALLS_SHORT):
            there = obligation_at(other, declared, kind, entry.identity)
            return there is None or not (still_shows(there, entry, finding) or gives(there, finding))
        return False

    return tuple(tuple(explained(kind, entry, found) for found in entry.findings) for kind, entry in wanted)
