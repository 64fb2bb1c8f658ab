"""Forms that have a value, but hardly the one that was meant, such as `count(5d6, 5, 6)`.

Each is a fault where it is reached, not a mistake of the whole rulebook: a stored rulebook with one must still open.
"""

from __future__ import annotations

from odds.language import syntax as s
from odds.language.values import is_rational

POOL_OF_A_NUMBER = "`pool` takes dice, and this is one plain number: for that many dice, write pool((n)d6)"
SETS_OF_LISTS = "`sets` takes one list, or several single values: write sets(pool(first, second))"


def faulted(value: s.Expr, slip: str | None) -> s.Expr:
    """The value is kept on the side that is never taken, since it gives the expression its kind."""
    if not slip:
        return value
    fault = s.OutOfRange(value.place, s.Message(value.place, slip))
    return s.Conditional(value.place, s.Literal(value.place, False), value, fault)


def in_call(call: s.Call) -> str | None:
    """For a call of a built-in function, as it is written."""
    several = len(call.arguments) > 1
    sums = [dice for dice in call.arguments if isinstance(dice, s.Dice) and _are_several(dice)]
    if call.name == "count" and several:
        return (
            "`count` takes one list, not several values: to count the dice that pass a test, write `5d6cs>=5`"
        )
    if call.name == "bag" and several:
        sums = [dice for dice in sums if not isinstance(dice.count, s.Literal)]
    if sums and (call.name == "bag" or (call.name == "sets" and len(call.arguments) == 2)):
        mend = "for the separate dice, write pool(...) around them; for their total, write [...]"
        return f"`{call.name}` would take the total of these dice: {mend}"
    return None


def _are_several(dice: s.Dice) -> bool:
    return not (dice.modifiers or (isinstance(dice.count, s.Literal) and dice.count.value == 1))


def in_range(node: s.Expr) -> str | None:
    """A range that runs backwards has nothing in it, and one in square brackets is a single item."""
    match node:
        case s.Operation(name="list", operands=(s.Operation(name="..") as inner,)) if (
            node.place.text[:1] == "["
        ):
            return f"this list has just one item, which is a range: write {inner.place.text[:40]}"
        case s.Operation(name=".." | "between", operands=(*_, s.Literal(value=low), s.Literal(value=high))):
            if is_rational(low) and is_rational(high) and low > high + 1:
                return f"this range runs backwards, so nothing is in it: write {high}..{low}, or sorted({high}..{low})"
    return None


def counts_what_passes(items: s.Expr) -> bool:
    """Whether a list of yes and no has been narrowed by `where`, so that counting it makes sense."""
    if not (isinstance(items, s.Each) and (test := items.binders[-1].test)):
        return False
    return isinstance(items.item, s.Word | s.Field | s.Lookup) or s.alike(items.item, test)
