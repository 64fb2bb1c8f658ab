"""Each operator's z3 form against the engine's, and that what a translation takes for granted is true."""

import math
from fractions import Fraction
from itertools import product

import pytest
from net.generator.books import random_rule
from support import book_from

import odds
import verify
from odds.core.faults import Fault
from odds.core.lowering import Program
from odds.core.subjects import subject_of
from odds.language.builtins import SIGNATURES
from odds.language.values import whole
from odds.limits import Meter
from verify.symbolic import terms as t
from verify.symbolic import values as v
from verify.symbolic.operators import applied
from verify.symbolic.paths import ROUGH
from verify.symbolic.prover import Prover
from verify.symbolic.translation import Translation

HALF = Fraction(1, 2)
PROVER = Prover(10**7)
MODEL = book_from("rule main: 1")._model
PLACE = MODEL.rules["main"].place


def translation(model=MODEL):
    return Translation(Program.of(model, promises=True), {}, Meter(odds.Limits()), PROVER, ROUGH)


def unknown(sort, low, high, values, form=lambda number: number):
    """A term, and for each value that it is tried at, the condition that it has that value."""
    number = t.variable(sort, low, high)
    return form(number), [(whole(form(value)), t.same(number, value)) for value in values]


def numbers(few):
    """Every way in which a number reaches an operator, since each is folded differently."""
    yield unknown("int", -3, 3, (-3, 0, 2))
    yield unknown("int", -3, 3, (-3, 0, 1), lambda number: number * HALF)
    yield HALF, [(HALF, True)]
    if not few:
        yield unknown("int", 1, 40, (1, 7))
        yield unknown("int", -math.inf, math.inf, (-7, 0, 3))
        yield unknown("real", -2, 2, (-3 * HALF, 0, Fraction(2, 3), 1))
        yield unknown("real", HALF, 3 * HALF, (HALF, 3 * HALF))
        yield from ((constant, [(constant, True)]) for constant in (-2, 0, 3, -3 * HALF))


def truths():
    flag = t.variable("bool")
    yield flag, [(True, flag), (False, t.negated(flag))]


def lists(items):
    """An unknown item, and a known one that stands 0 to 2 times."""
    for item, values in items:
        times, other = t.variable("int", 0, 2), True if t.sort_of(item) == "bool" else -HALF
        cases = product(values, range(3))
        yield (
            v.listing([(1, item), (times, other)]),
            [((value, *[other] * count), t.both(at, t.same(times, count))) for (value, at), count in cases],
        )
        yield v.listing([(times, item)]), [((), t.same(times, 0))]


def operands(name):
    kinds = KINDS[name]
    few = name == "^" or kinds not in ("n", "nn")
    makers = {"n": lambda: numbers(few), "t": truths, "T": lambda: lists(truths())}
    return product(*(makers.get(kind, lambda: lists(numbers(True)))() for kind in kinds))


KINDS = {name: kinds for name, (kinds, _) in SIGNATURES.items() if name != "happens"}
KINDS |= {"==": "nn", "!=": "NN", "in": "nN", "join": "NN", "bag": "NN", "list": "nn"}


@pytest.mark.parametrize("name", KINDS)
def test_an_operator_means_the_same_to_z3_as_to_the_engine(name):
    compared = 0
    for forms in operands(name):
        paths = translation()
        engine = paths.operators.operator(name, PLACE)
        try:
            result = applied(paths, name, PLACE, *(term for term, _ in forms))
        except t.Unsupported:
            continue
        fails, wrong = t.either(*paths.faults.values()), []
        for case in product(*(cases for _, cases in forms)):
            here = t.both(*(at for _, at in case))
            try:
                value = engine(*(value for value, _ in case))
            except Fault:
                wrong.append(t.both(here, t.negated(fails)))
                continue
            if isinstance(result, t.Expr) and result.sort != "bool":
                assert result.low <= value <= result.high, case
                assert result.sort == "real" or type(value) is int, case
            if type(result) is v.Summary:  # it may allow more than the truth, but never less
                assert PROVER.example(here, t.both(paths.ok, t.same(result.size, len(value)))), case
            is_right = type(result) is v.Summary or v.equal(result, value)
            wrong.append(t.both(here, t.either(fails, t.negated(t.both(paths.ok, is_right)))))
        assert not PROVER.possible(t.either(*wrong)), [[value for value, _ in cases] for _, cases in forms]
        compared += len(wrong)
    assert compared


def terms_behind(*roots):
    """With those in the facts of their variables."""
    waiting, seen = list(roots), set()
    for term in waiting:
        if isinstance(term, t.Expr) and term not in seen:
            seen.add(term)
            waiting += term.operands or [term.fact]
    return seen


AWKWARD = [
    "a mod 0.5 + (a / 2) mod 1.5 + (2 * a) mod (2 / 3)",
    "(a)d(a) + (a - 1)d6kh(a) + (a)d{1,3} + sum(pool((a / 2)d4))",
    "\n    pack = bag(a of 2, 1 of 1)\n    hand = draw a from pack\n    sum(hand) + count(pack)",
    "count(distinct(a..300)) + (1 if happens(a) else 0)",
]


@pytest.mark.parametrize(
    "text",
    [
        *(f"rule main(a: -1..2): {body}" for body in AWKWARD),
        *(random_rule(seed, parameters=["a: -1..2"], faults=seed % 2) for seed in range(100, 120)),
    ],
    ids=range(len(AWKWARD) + 20),
)
def test_what_a_translation_assumes_can_be_true(text):
    """Facts that rule out an input, or bounds that a term can pass, would prove anything."""
    model = book_from(text)._model
    made = translation(model).of(subject_of(model, model.rules["main"], None))
    terms = terms_behind(made.ok, *made.faults.values(), *v.terms_in(made.gives))
    for a in range(-1, 3):
        assert PROVER.example(made.at({"a": a}), t.mentioning(terms)) is not None, a
    bounded = [term for term in terms if term.sort != "bool"]
    assert not PROVER.possible(t.negated(t.both(*map(t.in_bounds, bounded))))


def test_a_remainder_of_a_half_proves_nothing_false():
    report = verify.check(book_from("claim never: for gold in 1..10: gold mod 0.5 != 0"))
    assert [finding.check for finding in report.findings] == ["broken-claim"]
