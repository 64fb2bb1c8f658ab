"""A dice expression said back in words, so that a misreading shows."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby

from odds.language import syntax as s
from odds.language.pasted import read_pasted
from odds.language.values import in_words, listed
from odds.limits import Limits

_TESTS = {
    ">=": "at least",
    ">": "more than",
    "<=": "at most",
    "<": "less than",
    "==": "exactly",
    "!=": "anything but",
}
_BETWEEN = {
    "+": "{} plus {}",
    "-": "{} minus {}",
    "*": "{} times {}",
    "/": "{} divided by {}",
    "//": "{} divided by {}, rounded down",
    "mod": "the remainder of {} divided by {}",
    "^": "{} to the power of {}",
    "negative": "minus {}",
    "positive": "{}",
    "not": "it is not so that {}",
    "abs": "the size of {}",
    "floor": "{}, rounded down",
    "ceil": "{}, rounded up",
    "round": "{}, rounded to the nearest",
    "between": "{} is from {} to {}",
    "max": "the highest of {}",
    "min": "the lowest of {}",
    "highest": "the highest {} of {}",
    "lowest": "the lowest {} of {}",
    "sum": "the sum of {}",
    "sets": "the sizes of the matching sets in {}",
    **{sign: f"{{}} is {words} {{}}" for sign, words in _TESTS.items()},
}
_KEEPS = {
    "kh": "keeping the highest {}",
    "kl": "keeping the lowest {}",
    "dh": "dropping the highest {}",
    "dl": "dropping the lowest {}",
}
_REROLLS = {
    "once": "rerolling once a die that shows {}",
    "always": "rerolling a die for as long as it shows {}",
}
_SUMS = ("+", "-")


def dice_in_words(expression: str, limits: Limits) -> str:
    return _said(read_pasted(expression, limits).expression)


def _said(node: s.Expr) -> str:
    """What has no wording of its own is quoted as it was written."""
    match node:
        case s.Literal():
            return in_words(node.value)
        case s.Dice():
            return ", ".join([_thrown(node), *_clauses(node)])
        case s.Lookup(holder=s.Dice(pool=True) as pool):
            return f"die number {_part(node.key)} of {_part(pool)}"
        case s.Conditional(word="and" | "or"):
            second = node.then if node.word == "and" else node.otherwise
            return f"{_part(node.test)} {node.word} {_part(second)}"
        case s.Operation(name="list") if node.operands:
            return listed([_part(item) for item in node.operands])
        case s.Operation(name="highest" | "lowest", operands=(number, items)):
            return _BETWEEN[node.name].format(_part(number), _lead(items, node.name))
        case s.Operation(name="sum", operands=(s.Each(binders=(*targets, rolls), item=score),)) if (
            targets and targets[0].name.startswith("Target")
        ):
            tests = []
            while isinstance(score, s.Conditional) and isinstance(score.test, s.Operation):
                tests.append(f"{_TESTS[score.test.name]} {_said(targets.pop().source)}")
                score = score.otherwise
            failures = f", less one for each that is {' or '.join(tests[:-1])}" if tests[1:] else ""
            return f"how many of {_said(rolls.source)} are {tests[-1]}{failures}"
        case s.Operation() if node.name in _BETWEEN:
            first, *others = node.operands
            return _BETWEEN[node.name].format(_lead(first, node.name), *map(_part, others))
    return f"`{node.place.text}`"


def _lead(operand: s.Expr, sign: str) -> str:
    """A sum reads on without brackets into a further term or a comparison."""
    reads_on = isinstance(operand, s.Operation) and operand.name in _SUMS and sign in (*_SUMS, *_TESTS)
    is_all_of_it = isinstance(operand, s.Operation) and operand.name in ("list", "highest", "lowest")
    return _said(operand) if reads_on or is_all_of_it else _part(operand)


def _part(node: s.Expr) -> str:
    plain = isinstance(node, s.Literal) or (isinstance(node, s.Dice) and not _clauses(node))
    return _said(node) if plain else f"({_said(node)})"


def _thrown(dice: s.Dice) -> str:
    is_single = isinstance(dice.count, s.Literal) and dice.count.value == 1
    count, noun = ("one", "die") if is_single else (_part(dice.count), "dice")
    if not isinstance(dice.count, s.Literal) and not count.startswith("("):
        count = f"({count})"
    if isinstance(dice.faces, s.Operation) and dice.faces.name == "list":
        return f"{count} {noun} with the faces {_said(dice.faces)}"
    if isinstance(dice.faces, s.Literal):
        return f"{count} {noun} of {_said(dice.faces)} sides"
    return f"{count} {noun} of ({_said(dice.faces)}) sides"


def _clauses(dice: s.Dice) -> list[str]:
    """In the order in which they apply, however they were written."""

    def tests(modifiers: Iterable[s.Modifier]) -> str:
        return " or ".join(
            f"{_TESTS.get(modifier.sign, '')} {_part(modifier.amount)}".strip() for modifier in modifiers
        )

    def worded(phrases: dict[str, str]) -> list[str]:
        runs = groupby(
            (modifier for modifier in dice.modifiers if modifier.kind in phrases),
            lambda modifier: modifier.kind,
        )
        return [phrases[kind].format(tests(run)) for kind, run in runs]

    on = tests(modifier for modifier in dice.modifiers if modifier.kind == "on")
    if dice.explode == "compound":
        adding = f"adding another roll to a die {f'when it shows {on}' if on else 'on its highest face'}"
    else:
        adding = f"adding another die for each {f'that shows {on}' if on else 'highest face'}"
    return [
        *worded(_REROLLS),
        *([adding, *(worded({"single": "only once"}) or ["without limit"])] if dice.explode else []),
        *worded({"penalty": "each extra roll counting {} less"}),
        *worded({"floor": "raising any die below {0} to {0}", "cap": "lowering any die above {0} to {0}"}),
        *(_KEEPS[keep.kind].format(_part(keep.amount)) for keep in dice.keeps),
        *worded({"successes": "counting those that show {}"}),
        *worded({"failures": "taking one off for each that shows {}"}),
        *(["sorted from the highest"] if dice.pool else []),
    ]
