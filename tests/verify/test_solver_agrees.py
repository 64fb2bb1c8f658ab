"""The z3 translation against the exact engine and Python's own arithmetic."""

import math
import operator
from fractions import Fraction
from itertools import product

import pytest
from net.generator.books import random_rule
from net.reference.interpreter import Effort, Interpreter
from net.reference.values import Stop
from support import book_from

import odds
from verify.ledger.context import Context
from verify.symbolic.paths import FINE
from verify.symbolic.terms import both, negated
from verify.symbolic.values import equal


class Solver:
    """The rule `main`, as z3 sees it."""

    def __init__(self, text):
        self.context = Context(book_from(text)._model, {}, odds.Limits())
        self.subject = self.context.subject(self.context.model.rules["main"])
        self.translation = self.context.translation(self.subject, FINE)

    def gives_exactly(self, inputs, values):
        translation = self.translation
        here = both(translation.at(inputs), translation.ok)
        each = [equal(translation.gives, value) for value in values]
        can_give = [translation.prover.example(here, one) is not None for one in each]
        return all(can_give) and translation.prover.example(here, *map(negated, each)) is None

    def engine_gives(self, inputs):
        engine = self.context.engine()
        return set(engine.run(self.subject.routine, inputs).weights)


@pytest.mark.parametrize("seed", range(40))
def test_z3_gives_the_outcomes_of_brute_force_and_none_where_a_roll_meets_a_fault(seed):
    solver = Solver(random_rule(seed, parameters=["a: -1..2"], faults=seed % 2))
    model = solver.context.model
    assert solver.translation or seed % 2
    for a in range(-1, 3) if solver.translation else ():
        outcomes = Interpreter(model, effort=Effort(work=10**6)).rule(model.rules["main"], (a,))
        assert solver.gives_exactly({"a": a}, [one for one in outcomes if type(one) is not Stop]), a


OPERATIONS = {
    "a // b": operator.floordiv,
    "a mod b": operator.mod,
    "a / b": Fraction,
    "(a / 2) // b": lambda a, b: Fraction(a, 2) // b,
    "a mod (b / 2)": lambda a, b: a % Fraction(b, 2),
    "floor(a / b)": operator.floordiv,
    "ceil(a / b)": lambda a, b: math.ceil(Fraction(a, b)),
    "round(a / b)": lambda a, b: math.floor(Fraction(a, b) + Fraction(1, 2)),
    "b ^ a": lambda a, b: Fraction(b) ** a,
    "sorted([a, b, 0])[2]": lambda a, b: sorted([a, b, 0])[1],
    "count(distinct([a, b, 1]))": lambda a, b: len({a, b, 1}),
    "sets([a, b, 1])[1]": lambda a, b: 4 - len({a, b, 1}),
    "sum(n for n in a..b where n != 1)": lambda a, b: sum(n for n in range(a, b + 1) if n != 1),
}


@pytest.mark.parametrize("text", OPERATIONS)
def test_an_operation_rounds_as_python_does(text):
    solver = Solver(f"rule main(a: -3..3, b: -2..2): {text}")
    for a, b in product(range(-3, 4), (-2, -1, 1, 2)):
        assert solver.gives_exactly({"a": a, "b": b}, [OPERATIONS[text](a, b)]), (a, b)


def test_a_division_by_zero_gives_no_value():
    assert Solver("rule main(a: -3..3, b: -2..2): a // b").gives_exactly({"a": 3, "b": 0}, [])


@pytest.mark.parametrize(
    "dice",
    [
        "(a)d6cs>=(b)",
        "(a)d(b)cs<3",
        "(a)d6kh(b)",
        "(a)d4dl(b)",
        "(a)d6kl2cs>(b)",
        "(a)d4rr<=(b)",
        "(a)dF",
        "(a)d{1,3}",
        "(a / 2)d3ro1",
    ],
)
def test_any_number_of_dice_can_show_what_the_engine_says(dice):
    solver = Solver(f"rule main(a: -1..4, b: 0..7): {dice}")
    for a, b in product((-1, 0, 1, 4), (0, 1, 3, 7)):
        try:
            possible = solver.engine_gives({"a": a, "b": b})
        except odds.RulebookError:
            possible = set()
        assert solver.gives_exactly({"a": a, "b": b}, possible), (a, b)


@pytest.mark.parametrize(
    "pool",
    [
        "pool((a)d3)",
        "pool((a)d4kh2)",
        "highest(b, pool((a)d2, 2d3))",
        "lowest(b, pool((a)d3, [b, 2]))",
        "sets(pool((a)d4))",
        "distinct(bag(a of 2, b of 1, [d3]))",
        "[face * b for face in pool((a)d3) where face != 2]",
        "\n    pack = bag(a of 3, 2 of 1, [2])\n    draw b from pack",
        "\n    pack = bag(a of 3, 2 of 1)\n    card = draw from pack\n    rest = draw b from pack"
        "\n    put card back in pack\n    pack",
    ],
)
def test_a_pool_or_a_deck_can_be_what_the_engine_says(pool):
    solver = Solver(f"rule main(a: 0..6, b: 0..2): {pool}")
    for a, b in product((0, 1, 5), (0, 1, 2)):
        try:
            possible = solver.engine_gives({"a": a, "b": b})
        except odds.RulebookError:
            possible = set()
        assert solver.gives_exactly({"a": a, "b": b}, possible), (a, b)
