"""A function applied to operands, as one closure over a frame, with short cuts for whole numbers."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from odds.errors import OverBudget
from odds.exact.faults import Fault, Unworkable
from odds.language import syntax as s

Frame = Sequence[Any]
Closure = Callable[[Frame], Any]

ON_WHOLE_NUMBERS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "//": operator.floordiv,
    "mod": operator.mod,
    "==": operator.eq,
    "!=": operator.ne,
    "min": lambda a, b: a if a < b else b,
    "max": lambda a, b: a if a > b else b,
}
"""Where Python's own operation on two ints is the language's, but for a divisor of 0."""


def placed(apply: Callable[..., Any], node: s.Node) -> Callable[..., Any]:
    """Says where, when an operation fails."""

    def guarded(*values: Any) -> Any:
        try:
            return apply(*values)
        except Unworkable as error:
            raise Fault("out-of-range", node, str(error)) from None
        except OverBudget as error:
            error.place = error.place or node.place
            raise

    return guarded


def applied(apply: Callable[..., Any], operands: list[Closure]) -> Closure:
    match operands:
        case []:
            return lambda frame: apply()
        case [only]:
            return lambda frame: apply(only(frame))
        case [first, second]:
            return lambda frame: apply(first(frame), second(frame))
        case [first, second, third]:
            return lambda frame: apply(first(frame), second(frame), third(frame))
    return lambda frame: apply(*[operand(frame) for operand in operands])


def of_two(
    node: s.Operation, apply: Callable[..., Any], compiled: Callable[[s.Expr], Closure]
) -> Closure | None:
    """The quick form of an operation on two values, if it has one. `apply` is its general form."""
    operands, quick, general = node.operands, ON_WHOLE_NUMBERS.get(node.name), apply
    if node.name in ("min", "max"):
        (items,) = operands
        operands = items.operands if isinstance(items, s.Operation) and items.name == "list" else ()
        general = lambda *pair: apply(pair)  # noqa: E731
    if len(operands) != 2:
        return None
    first, constant = compiled(operands[0]), operands[1].value if isinstance(operands[1], s.Literal) else None
    if quick and node.name in ("==", "!=") and isinstance(constant, str | bool):
        return lambda frame: quick(first(frame), constant)
    if quick and type(constant) is int and (constant or node.name not in ("//", "mod")):
        return lambda frame: quick(a, constant) if type(a := first(frame)) is int else general(a, constant)
    if constant is not None:
        return lambda frame: general(first(frame), constant)
    second = compiled(operands[1])
    if not quick:
        return applied(general, [first, second])
    divides = node.name in ("//", "mod")

    def either_way(frame: Frame) -> Any:
        a, b = first(frame), second(frame)
        return quick(a, b) if type(a) is int is type(b) and (b or not divides) else general(a, b)

    return either_way
