"""Refuses forms that have a value, but hardly the one that was meant, such as `count(5d6, 5, 6)`."""

from __future__ import annotations

from odds.errors import RulebookError
from odds.language import syntax as s
from odds.language.values import is_rational


def refuse_arguments(call: s.Call) -> None:
    """For a call of a built-in function, as it is written."""
    several = len(call.arguments) > 1
    sums = [argument for argument in call.arguments if _is_several_dice(argument)]
    if call.name == "count" and several:
        help = "to count dice that pass a test, write `5d6cs>=5`, or count(d for d in dice where d >= 5)"
        raise RulebookError(f"`count` takes one list, not {len(call.arguments)} values", call.place, help)
    if call.name == "bag" and several:
        sums = [dice for dice in sums if isinstance(dice, s.Dice) and not isinstance(dice.count, s.Literal)]
    if sums and (call.name == "bag" or (call.name == "sets" and len(call.arguments) == 2)):
        help = "for the separate dice, write pool(...) around them; for their total as one item, write [...]"
        raise RulebookError(f"`{call.name}` would take the total of these dice", sums[0].place, help)


def _is_several_dice(node: s.Expr) -> bool:
    one_die = isinstance(node, s.Dice) and isinstance(node.count, s.Literal) and node.count.value == 1
    return isinstance(node, s.Dice) and not (one_die or node.modifiers)


def refuse_range(node: s.Operation) -> None:
    """A range that runs backwards has nothing in it, and one in square brackets is a single item."""
    match node.name, node.operands:
        case "list", (s.Operation(name="..") as inner,) if node.place.text.startswith("["):
            help = f"a range is a list already: write {inner.place.text[:40]}"
            raise RulebookError("this list has just one item, which is a range", node.place, help)
        case ".." | "between", (*_, s.Literal(value=low) as first, s.Literal(value=high) as last):
            if is_rational(low) and is_rational(high) and low > high + 1:
                rising = f"{last.place.text}..{first.place.text}"
                help = f"write {rising}; to go through it from the top, write sorted({rising})"
                raise RulebookError("this range runs backwards, so nothing is in it", node.place, help)


def counts_what_passes(items: s.Expr) -> bool:
    """Whether a list of yes and no has been narrowed by `where`, so that counting it makes sense."""
    if not (isinstance(items, s.Each) and (test := items.binders[-1].test)):
        return False
    return isinstance(items.item, s.Word | s.Field | s.Lookup) or s.alike(items.item, test)
