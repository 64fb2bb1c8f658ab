"""Where dice in an expression meet the dice kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from odds.errors import OverBudget, RulebookError
from odds.exact import dice, pools
from odds.exact.faults import Fault, Unworkable
from odds.exact.operations import whole_number
from odds.exact.rolls import Roll
from odds.exact.spread import Spread
from odds.exact.tail import Tail, Undecided
from odds.language import syntax as s
from odds.language.values import in_words

if TYPE_CHECKING:
    from odds.exact.engine import Engine
    from odds.exact.expressions import Expressions

Kernel = Callable[..., Spread]


def operands(node: s.Dice) -> tuple[s.Expr, ...]:
    return (node.count, node.faces, *(modifier.amount for modifier in node.modifiers))


def roll_of(node: s.Dice, count: Any, faces: Any, *amounts: Any) -> Roll:
    parts: dict[str, Any] = {}
    for modifier, written in zip(node.modifiers, amounts, strict=True):
        amount = whole_number(written, "the modifier's number")
        if modifier.kind == "successes":
            parts["successes"] = modifier.sign, amount
        elif modifier.sign:
            parts["reroll"] = modifier.kind, modifier.sign, amount
        else:
            parts["keep"] = modifier.kind, amount
    if isinstance(faces, tuple):
        faces = tuple(whole_number(face, "a face") for face in faces)
    else:
        faces = whole_number(faces, "the number of sides")
    return Roll(whole_number(count, "the number of dice"), faces, explode=node.explode, **parts)


def roller(engine: Engine, node: s.Dice, kernel: Kernel | None = None) -> Kernel:
    """Takes the values of `operands(node)`, and then any that the kernel wants."""
    written = len(operands(node))
    known: dict[tuple[Any, ...], Spread] = {}
    apply: Kernel = kernel or (pools.sorted_dice if node.pool else partial(dice.total, depth=engine.depth))

    def roll(*values: Any) -> Spread:
        if values not in known:
            try:
                known[values] = apply(roll_of(node, *values[:written]), *values[written:], engine.meter)
            except Unworkable as error:
                raise Fault("out-of-range", node, str(error)) from None
            except RulebookError as error:
                raise Fault("out-of-range", node, error.message, error.help) from None
            except OverBudget as error:
                error.place = node.place
                raise
        return engine.scripted(node, known[values]) if engine.script else known[values]

    return roll


def pool_shortcut(compiler: Expressions, node: s.Node) -> tuple[Sequence[s.Expr], Kernel] | None:
    """What is asked directly of a pool can often be had without listing the pool."""
    engine = compiler.engine
    if engine.script or engine.auditing:
        return None
    match node:
        case s.Lookup(holder=s.Dice(pool=True) as pool, key=key):

            def nth(roll: Roll, n: Any, meter: Any) -> Spread:
                return pools.nth_highest(roll, whole_number(n, "the position"), meter)

            return (*operands(pool), key), roller(engine, pool, nth)
        case s.Operation(name="sets", operands=(s.Dice(pool=True) as pool,)):
            return operands(pool), roller(engine, pool, pools.set_sizes)
        case s.Operation(name="sum", operands=(s.Dice(pool=True, explode=None) as pool,)):
            return operands(pool), roller(engine, pool, dice.total)
        case s.Operation(
            name="count", operands=(s.Each(binders=(s.Binder(source=s.Dice() as pool) as binder,)),)
        ):
            if binder.test is None or engine.model.rolls(binder.test):
                return None
            names, test = sorted(s.variables_read(binder.test) - {binder.name}), binder.test

            def count(roll: Roll, *rest: Any) -> Spread:
                outer = dict(zip(names, rest[:-1], strict=True))
                return pools.count_faces(
                    roll, lambda face: engine.value(test, {**outer, binder.name: face}), rest[-1]
                )

            return (*operands(pool), *(s.Word(node.place, name) for name in names)), roller(
                engine, pool, count
            )
    return None


def happening(engine: Engine, node: s.Node) -> Kernel:
    def happens(chance: Any) -> Spread:
        if type(chance) is Tail:
            raise Undecided
        if not 0 <= chance <= 1:
            raise Fault("out-of-range", node, f"a chance of {in_words(chance)} is not between 0 and 1")
        if not isinstance(chance, int | Fraction):
            return Spread({holds: p for holds, p in ((False, 1 - chance), (True, chance)) if p != 0}, 1)
        weights = {False: chance.denominator - chance.numerator, True: chance.numerator}
        spread = Spread({holds: weight for holds, weight in weights.items() if weight}, chance.denominator)
        return engine.scripted(node, spread) if engine.script else spread

    return happens
