"""Small random rules, each as rulebook text and as a brute-force interpreter that shares nothing with `odds`.

Every piece of a rule is a `Piece`: its text, and a function that lists what it can come to, one entry for
each ordered sequence of rolls. Operands are worked out from left to right, `and`, `or` and `if` skip what
they do not need, and a roll sequence stops at its first `Fault`.
"""

import enum
import math
import operator
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

SEEDED = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


class Fault(enum.Enum):
    REFUSED = "refused"
    GAP = "gap"
    OVERLAP = "overlap"
    ZERO_DIVISOR = "zero divisor"


class Piece(NamedTuple):
    text: str
    ways: Callable
    """From the variables to (result, chance) pairs. A line's result is the next variables, or a `Given`."""


class Given(NamedTuple):
    value: object


@dataclass(frozen=True)
class RandomRule:
    text: str
    """One `odds` block, without its fence. The main rule is `main`."""
    ranges: dict[str, range] = field(repr=False)
    body: Piece = field(repr=False)

    def inputs(self):
        return [dict(zip(self.ranges, values, strict=True)) for values in product(*self.ranges.values())]

    def outcomes(self, **inputs):
        """The chance of each value and of each `Fault`."""
        chances = defaultdict(Fraction)
        for result, chance in given_by(self.body, inputs):
            chances[result] += chance
        return dict(chances)

    def __repr__(self):
        return f"\n{self.text}"


def surely(result):
    return [(result, Fraction(1))]


def then(ways, onward):
    """What follows from each way that has not already stopped."""
    return [
        (later, chance * further)
        for result, chance in ways
        for later, further in (surely(result) if isinstance(result, Fault | Given) else onward(result))
    ]


def given_by(body, variables):
    return [(end.value if isinstance(end, Given) else end, chance) for end, chance in body.ways(variables)]


def applied(text, operands, function):
    """`function` takes the operands' values, and lists ways of its own."""

    def ways(variables):
        so_far = surely(())
        for operand in operands:
            found = operand.ways(variables)
            so_far = then(so_far, lambda some, found=found: then(found, lambda one: surely((*some, one))))
        return then(so_far, lambda values: function(*values))

    return Piece(text.format(*(operand.text for operand in operands)), ways)


def worked_out(text, operands, function):
    def ways(*values):
        try:
            return surely(function(*values))
        except ZeroDivisionError:
            return surely(Fault.ZERO_DIVISOR)

    return applied(text, operands, ways)


def constant(value):
    return Piece(f"({value})" if value < 0 else str(value), lambda variables: surely(value))


def variable(name):
    return Piece(name, lambda variables: surely(variables[name]))


def either(text, test, if_so, if_not):
    return Piece(text, lambda v: then(test.ways(v), lambda holds: (if_so if holds else if_not).ways(v)))


def dice(text, count, throws, total=sum):
    """`throws` lists one die's equally likely results."""
    chance = Fraction(1, len(throws) ** count)
    ways = [(total(sorted(roll)), chance) for roll in product(throws, repeat=count)]
    return Piece(text, lambda variables: ways)


DICE = [
    dice("d2", 1, [1, 2]),
    dice("d3", 1, [1, 2, 3]),
    dice("d4", 1, [1, 2, 3, 4]),
    dice("d6", 1, [1, 2, 3, 4, 5, 6]),
    dice("dF", 1, [-1, 0, 1]),
    dice("d{-2, 0, 0, 3}", 1, [-2, 0, 0, 3]),
    dice("2d2", 2, [1, 2]),
    dice("2d3", 2, [1, 2, 3]),
    dice("2d3kh1", 2, [1, 2, 3], max),
    dice("2d3kl1", 2, [1, 2, 3], min),
    dice("3d2dl1", 3, [1, 2], lambda roll: sum(roll[1:])),
    dice("3d2dh1", 3, [1, 2], lambda roll: sum(roll[:-1])),
    dice("(2d3cs>=2)", 2, [1, 2, 3], lambda roll: sum(face >= 2 for face in roll)),
    dice("(d4rr<3)", 1, [3, 4]),
    dice("(d3ro1)", 1, [again if first == 1 else first for first in (1, 2, 3) for again in (1, 2, 3)]),
]
UNARY = {
    "(-{})": operator.neg,
    "abs({})": abs,
    "floor({})": math.floor,
    "ceil({})": math.ceil,
    "round({})": lambda a: math.floor(a + Fraction(1, 2)),
}
BINARY = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "min({}, {})": min,
    "max({}, {})": max,
}
DIVISIONS = {"({} / {})": Fraction, "({} // {})": operator.floordiv, "({} mod {})": operator.mod}
COMPARISONS = {
    "({} < {})": operator.lt,
    "({} <= {})": operator.le,
    "({} > {})": operator.gt,
    "({} >= {})": operator.ge,
    "({} == {})": operator.eq,
    "({} != {})": operator.ne,
}
YES, NO = Piece("yes", lambda variables: surely(True)), Piece("no", lambda variables: surely(False))


def in_turn(lines):
    def ways(variables):
        so_far = surely(variables)
        for line in lines:
            so_far = then(so_far, line.ways)
        return so_far

    return Piece("\n".join(line.text for line in lines), ways)


def under(heading, block):
    return f"{heading}:\n    " + block.text.replace("\n", "\n    ")


def assigned(name, value):
    return Piece(f"{name} = {value.text}", lambda v: then(value.ways(v), lambda x: surely(v | {name: x})))


def giving(value):
    return Piece(f"give {value.text}", lambda v: then(value.ways(v), lambda x: surely(Given(x))))


def cases(tests, bodies, otherwise):
    arms = [under(test.text, body) for test, body in zip(tests, bodies, strict=True)]
    arms += [under("otherwise", otherwise)] if otherwise else []

    def ways(variables):
        def chosen(*holds):
            if sum(holds) > 1:
                return surely(Fault.OVERLAP)
            body = bodies[holds.index(True)] if any(holds) else otherwise
            return body.ways(variables) if body else surely(Fault.GAP)

        return applied("", tests, chosen).ways(variables)

    return Piece(under("cases", Piece("\n".join(arms), None)), ways)


class Writer:
    """Draws one rulebook. `room` is how many times more roll sequences it may still come to have."""

    def __init__(self, draw, room, faults):
        self.draw, self.room, self.faults = draw, room, faults
        self.repeats, self.helper, self.names_used = 1, None, 0

    def pick(self, options):
        return self.draw(st.sampled_from(list(options)))

    def afford(self, ways):
        affordable = ways**self.repeats <= self.room
        self.room //= ways**self.repeats if affordable else 1
        return affordable

    def new_name(self):
        self.names_used += 1
        return f"v{self.names_used}"

    def leaf(self, names):
        kind = self.pick(["dice", "name", "name", "constant"])
        if kind == "dice" and self.afford(len((roll := self.pick(DICE)).ways({}))):
            return roll
        return constant(self.pick(range(-3, 6))) if kind == "constant" else variable(self.pick(names[::-1]))

    def number(self, names, depth=2):
        kind = self.pick(["binary", "leaf", "division", "unary", "if", "call"]) if depth else "leaf"
        if kind == "call" and self.helper and self.afford(self.helper[1]):
            body, arguments = self.helper[0], [self.number(names, depth - 1), self.leaf(names)]
            return applied("helper({}, {})", arguments, lambda m, n: given_by(body, {"m": m, "n": n}))
        if kind == "if":
            test, a, b = self.truth(names, depth - 1), self.number(names, depth - 1), self.leaf(names)
            return either(f"({a.text} if {test.text} else {b.text})", test, a, b)
        if kind in ("leaf", "call"):
            return self.leaf(names)
        table = {"unary": UNARY, "binary": BINARY, "division": DIVISIONS}[kind]
        text, operands = self.pick(table), [self.number(names, depth - 1)]
        if kind == "division" and not (self.faults and self.pick([False, True])):
            operands.append(constant(self.pick([2, -2, 3, -3])))
        elif kind != "unary":
            operands.append(self.number(names, depth - 1))
        return worked_out(text, operands, table[text])

    def truth(self, names, depth=1):
        kind = self.pick(["compare", "compare", "and", "or", "not"]) if depth else "compare"
        if kind == "compare":
            text = self.pick(COMPARISONS)
            return worked_out(text, [self.number(names, depth), self.leaf(names)], COMPARISONS[text])
        first = self.truth(names, depth - 1)
        if kind == "not":
            return worked_out("(not {})", [first], operator.not_)
        second = self.truth(names, depth - 1)
        ways = (second, NO) if kind == "and" else (YES, second)
        return either(f"({first.text} {kind} {second.text})", first, *ways)

    def block(self, names, changeable, depth):
        """The lines inside another line. They change only variables that exist already."""
        lines = [self.line(names, changeable, depth) for _ in range(self.pick([1, 1, 2]))]
        if self.pick([False, False, False, True]):
            test, exit = self.truth(names, 0), giving(self.number(names, 1))
            lines.append(either(under(f"if {test.text}", exit), test, exit, in_turn([])))
        return in_turn(lines)

    def line(self, names, changeable, depth):
        kinds = ["assign", "if", "cases", "for", "repeat", *["require"] * self.faults]
        kind = self.pick(kinds) if depth else "assign"
        if kind == "assign":
            return assigned(self.pick(changeable), self.number(names, 1 + (self.repeats == 1)))
        if kind == "require":
            test = self.truth(names)
            return either(
                f"require {test.text}", test, in_turn([]), Piece("", lambda v: surely(Fault.REFUSED))
            )
        if kind == "if":
            test, body = self.truth(names), self.block(names, changeable, depth - 1)
            other = self.block(names, changeable, depth - 1) if self.pick([False, True]) else in_turn([])
            text = under(f"if {test.text}", body) + (f"\n{under('else', other)}" if other.text else "")
            return either(text, test, body, other)
        return (self.cases if kind == "cases" else self.loop)(kind, names, changeable, depth - 1)

    def cases(self, kind, names, changeable, depth):
        if self.faults and self.pick([False, True]):
            tests, complete = [self.truth(names, 0), self.truth(names, 0)], self.pick([False, True])
        else:
            sides = [variable(self.pick(names)), constant(self.pick(range(3)))]
            tests = [worked_out(text, sides, COMPARISONS[text]) for text in ("({} < {})", "({} > {})")]
            complete = not self.faults or self.pick([True, False])
        bodies = [self.block(names, changeable, depth) for _ in tests]
        return cases(tests, bodies, self.block(names, changeable, depth) if complete else None)

    def loop(self, kind, names, changeable, depth):
        times, counter = self.pick([2, 3, 1, 0]), self.new_name()
        outer, self.repeats = self.repeats, self.repeats * max(times, 1)
        body = self.block([*names, counter] if kind == "for" else names, changeable, depth)
        self.repeats = outer
        rounds = [line for n in range(times) for line in (assigned(counter, constant(n - 1)), body)]
        heading = f"for {counter} in -1..{times - 2}" if kind == "for" else f"repeat {times} times"
        return Piece(under(heading, body), in_turn(rounds).ways)

    def body(self, parameters, lines):
        own = [self.new_name() for _ in range(self.pick([1, 2]))]
        written = [assigned(name, self.number(parameters + own[:n], n + 1)) for n, name in enumerate(own)]
        written += [self.line(parameters + own, own, self.pick([1, 1, 2])) for _ in range(lines)]
        last = [variable(self.pick(own)), self.number(parameters + own, 1)]
        text = self.pick(BINARY)
        return in_turn([*written, giving(worked_out(text, last, BINARY[text]))])


@st.composite
def random_rules(draw, faults=True, sequences=150):
    """Rules with at most so many roll sequences; without `faults`, every roll gives a number."""
    writer, texts = Writer(draw, sequences, faults and draw(st.booleans())), []
    if draw(st.booleans()):
        writer.room = 8
        helper = writer.body(["m", "n"], writer.pick([0, 1]))
        writer.helper, writer.room = (helper, 8 // writer.room), sequences
        texts.append(under("rule helper(m, n)", helper))
    lows = {name: writer.pick(range(-3, 3)) for name in ("a", "b")[: writer.pick([1, 2])]}
    ranges = {name: range(low, low + writer.pick([3, 2, 4])) for name, low in lows.items()}
    body = writer.body(list(ranges), writer.pick([1, 2, 0]))
    parameters = ", ".join(f"{name}: {values[0]}..{values[-1]}" for name, values in ranges.items())
    return RandomRule("\n\n".join([*texts, under(f"rule main({parameters})", body)]) + "\n", ranges, body)
