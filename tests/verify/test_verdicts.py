"""On small random rules the verifier decides everything, and gives the nearest witness.

That no verdict is false, on rulebooks of every kind, is tested in `tests/net`.
"""

from fractions import Fraction
from itertools import product

import pytest
from net.generator.books import random_rule, random_walk
from net.judging import under_some_best_plan
from net.reference.auditing import Auditor
from net.reference.interpreter import Effort
from net.reference.values import Stop
from support import book_from

import verify
from verify.evidence.claims import ClaimReplay

RANGES = {"a": range(-2, 2), "b": range(1, 4)}
PARAMETERS = ("a: -2..1", "b: 1..3")
POINTS = [dict(zip(RANGES, values, strict=True)) for values in product(*RANGES.values())]


def report_on(book):
    report = verify.check(book)
    assert not [finding.message for finding in report.findings if finding.check == "unknown"]
    return report


def found(report, check, subject=None):
    return [one for one in report.findings if one.check == check and subject in (None, one.subject)]


def proved(report, check, subject):
    return any(one.check == check and one.subject == subject for one in report.proved)


def audited(book, inputs):
    """The chance of each value of `main`, and the checks that it fails."""
    auditor = Auditor(book._model, None, Effort(work=10**6))
    ends = auditor.audit(book._model.rules["main"], inputs)
    values = {value: chance for value, chance in ends.items() if type(value) is not Stop}
    return values, {stop.why for stop in auditor.met | auditor.broken}


def nearest(points):
    """Parameters have no defaults, so each is measured from its value nearest 0."""

    def order(point):
        gaps = [(abs(point[n] - min(r, key=abs)), -point[n], len(r) - 1) for n, r in RANGES.items()]
        return sum(Fraction(gap, width) for gap, _, width in gaps), gaps

    return min(points, key=order)


@pytest.mark.parametrize("seed", range(30))
def test_gaps_overlaps_and_values_out_of_range(seed):
    book = book_from(random_rule(seed, parameters=PARAMETERS, faults=True))
    report, failed = report_on(book), [audited(book, inputs)[1] for inputs in POINTS]
    for check in ("gap", "overlap", "out-of-range"):
        faulty = [inputs for inputs, checks in zip(POINTS, failed, strict=True) if check in checks]
        witnesses = [dict(finding.witness) for finding in found(report, check, "main")]
        assert all(witness in faulty for witness in witnesses), check
        assert not faulty or nearest(faulty) in witnesses, check


@pytest.mark.parametrize("seed", range(15))
def test_claims_about_every_roll_and_about_odds(seed):
    least, bound = seed % 5 - 2, seed % 4
    claims = (
        f"claim always: for a in -2..1, b in 1..3: a >= {least} implies main(a, b) >= {bound}",
        f"claim mostly: for a in -2..1, b in 1..3: chance(main(a, b) >= {bound}) >= 1/2",
    )
    book = book_from(random_rule(seed, *claims, parameters=PARAMETERS))
    report = report_on(book)

    def chance(inputs):
        return sum(p for value, p in audited(book, inputs)[0].items() if value >= bound)

    meant = [inputs for inputs in POINTS if inputs["a"] >= least]
    for name, broken, vacuous in (
        ("always", [inputs for inputs in meant if chance(inputs) < 1], not meant),
        ("mostly", [inputs for inputs in POINTS if 2 * chance(inputs) < 1], False),
    ):
        witnesses = [dict(finding.witness) for finding in found(report, "broken-claim", name)]
        assert witnesses == ([nearest(broken)] if broken else []), name
        assert bool(found(report, "unreachable", name)) == vacuous, name
        assert proved(report, "broken-claim", name) == (not broken and not vacuous), name


@pytest.mark.parametrize("seed", range(10))
def test_outcomes_that_nothing_reaches(seed):
    low, high = seed % 3, seed % 3 + seed % 7
    band = f"""rule band({", ".join(PARAMETERS)}) -> under | within | over:
    x = main(a, b)
    under if x < {low} else over if x > {high} else within"""
    book = book_from(random_rule(seed, band, parameters=PARAMETERS))
    values = [value for inputs in POINTS for value in audited(book, inputs)[0]]
    reached = {"under" if x < low else "over" if x > high else "within" for x in values}
    said = " ".join(finding.message for finding in found(report_on(book), "unreachable", "band"))
    assert {"under", "within", "over"} - set(said.replace(",", "").split()) == reached


@pytest.mark.parametrize("seed", range(20))
def test_dead_ends(seed):
    """A wait is sound if the goal is possible, and some way of playing is sure to end, won or lost."""
    aim = ["aim for greatest chance(ever {goal})"] * (seed % 2)
    book = book_from(random_walk(seed, seed % 2, *aim, "show turns = wait until {goal}"))
    report, auditor = report_on(book), Auditor(book._model)
    under_some_best_plan([auditor], lambda: auditor.audit(book._model.questions["ask"], {}))
    assert bool(found(report, "dead-end", "ask")) == bool(auditor.stuck)
    assert proved(report, "dead-end", "ask") == (not auditor.stuck)


def test_no_case_is_replayed_twice_for_one_verdict(monkeypatch):
    tried, failure = [], ClaimReplay.failure

    def noted(replay, point):
        tried.append(point["n"])
        return failure(replay, point)

    monkeypatch.setattr(ClaimReplay, "failure", noted)
    report = verify.check(book_from("claim small:\n    for n in 1..9: chance((n)d6 >= 40) < 1/2"))
    assert [one.over for one in report.proved if one.check == "broken-claim"] == ["N 1..9; all 9 cases tried"]
    assert sorted(tried[:9]) == list(range(1, 10))
