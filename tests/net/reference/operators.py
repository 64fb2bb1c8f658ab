"""The operators and functions of the manual. One that has no answer raises `ArithmeticError`."""

import math
import operator
from fractions import Fraction
from itertools import combinations

from .values import CUT, Record, TooBig, between, ends_of, leaves, tidy

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def _power(base, exponent):
    if type(exponent) is not int:
        raise ArithmeticError
    if abs(exponent) > 200:
        raise TooBig
    return Fraction(base) ** exponent


def _range(low, high):
    if high - low > 500:
        raise TooBig
    return tuple(range(math.ceil(low), math.floor(high) + 1))


def _falling(items):
    return tuple(sorted(items, reverse=True))


def _count(number):
    if type(number) is not int or number < 0:
        raise ArithmeticError
    return number


def _at(position, items):
    if not items:
        raise ArithmeticError
    return _falling(items)[position]


def _less(items, others, cancels):
    """Each of the others, from the highest, takes out the highest item that it cancels."""
    left = list(_falling(items))
    for other in _falling(others):
        if targets := [item for item in left if cancels(other, item)]:
            left.remove(targets[0])
    return tuple(left)


def _selections(*given):
    *count, items = given
    if len(items) > 8:
        raise TooBig
    sizes = count or range(len(items) + 1)
    return _falling({some for size in sizes for some in combinations(_falling(items), size)})


def _replaced(holder, key, value):
    if type(holder) is Record:
        return Record(tuple((name, value if name == key else part) for name, part in holder.fields))
    if type(key) is not int or not 1 <= key <= len(holder):
        raise ArithmeticError
    return tuple(value if at == key else item for at, item in enumerate(holder, 1))


OPERATORS = {
    **COMPARISONS,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: Fraction(a) / b,
    "//": operator.floordiv,
    "mod": operator.mod,
    "^": _power,
    "negative": operator.neg,
    "positive": operator.pos,
    "not": operator.not_,
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda a: math.floor(a + Fraction(1, 2)),
    "between": lambda a, low, high: low <= a <= high,
    "in": lambda a, items: a in items,
    "given": lambda a: a is not None,
    "..": _range,
    "list": lambda *items: items,
    "count": len,
    "sum": sum,
    "max": lambda items: _at(0, items),
    "min": lambda items: _at(-1, items),
    "all": all,
    "any": any,
    "sorted": _falling,
    "bag": lambda *lists: _falling(item for items in lists for item in items),
    "pool": lambda *lists: _falling(item for items in lists for item in items),
    "highest": lambda count, items: _falling(items)[: _count(count)],
    "lowest": lambda count, items: _falling(sorted(items)[: _count(count)]),
    "how many": _count,
    "without": lambda items, others: _less(items, others, operator.eq),
    "unpaired": lambda items, others: _less(items, others, operator.ge),
    "selections": _selections,
    "replaced": _replaced,
    "distinct": lambda items: tuple(dict.fromkeys(items)),
    "sets": lambda items: _falling(items.count(item) for item in set(items)),
}


def on_bounds(name, operands):
    """Interval arithmetic, as far as it is needed. What the bounds do not settle is cut."""
    if name not in (*COMPARISONS, "+", "-", "*") or len(list(leaves(operands))) != 2:
        return CUT
    if any(type(operand) is tuple for operand in operands):
        return CUT
    left, right = map(ends_of, operands)
    if name in COMPARISONS and left[0] <= right[1] and right[0] <= left[1]:
        return CUT
    corners = [tidy(OPERATORS[name](a, b)) for a in left for b in right]
    return corners[0] if name in COMPARISONS else between(min(corners), max(corners))
