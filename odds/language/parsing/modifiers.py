"""The modifiers of dice: what each spelling means, and which of them go together."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from odds.errors import Place, RulebookError
from odds.language import syntax as s
from odds.language.desugaring import kept, kept_in_turn, scored

_KEEPS = {"k": "kh", "kh": "kh", "kl": "kl", "d": "dl", "dl": "dl", "dh": "dh", "pl": "dl", "ph": "dh"}
_BOUNDS = {"mi": "floor", "min": "floor", "ma": "cap", "max": "cap"}
_TESTS = {"ro": "once", "rr": "always", "cs": "successes", "df": "failures"}
_EXPLOSIONS = {"!": "each", "!!": "compound", "x": "extra", "xo": "extra", "e": "extra"}
_REPEATABLE = ("once", "always", "on", "failures", *_KEEPS)
STAGES = {
    **dict.fromkeys(("ro", "rr"), "reroll"),
    **dict.fromkeys((*_EXPLOSIONS, "!p", "!!p"), "explode"),
    **dict.fromkeys(_BOUNDS, "bound"),
    **dict.fromkeys(_KEEPS, "keep"),
    **dict.fromkeys(("cs", "df"), "count"),
    **dict.fromkeys(("s", "sa", "sd"), "sort"),
}
"""What each modifier does to dice, in the order in which it is done."""


def parts_of(modifier: str) -> tuple[str, str, str]:
    """The word, sign and number of a modifier."""
    word, sign, number = re.findall(r"(!!?p?|[a-z]+) *([<>=!≤≥]*) *(.*)", modifier)[0]
    return word, sign, number


def written(place: Place, word: str, sign: str, number: s.Expr | None) -> list[s.Modifier]:
    """One modifier as it was typed. One of the kind `explode` has the manner as its sign."""
    unit = s.Literal(place, 1)
    if word == "d" and place.source[place.column - 2 : place.column - 1].isspace():
        help = f"to add them, write `+ {place.text}`; to drop the lowest, write `dl`"
        raise RulebookError("these dice follow others with nothing between", place, help)
    if word == "r":
        test = place.text[1:].replace(" ", "") or "1"
        help = f"write `ro{test}` to reroll once, or `rr{test}` to reroll until clear"
        raise RulebookError("`r` rerolls once in some dice rollers and repeatedly in others", place, help)
    if STAGES[word] == "sort":
        return []
    if kind := (_KEEPS | _BOUNDS).get(word):
        return [s.Modifier(place, kind, "", number or unit)]
    if word in _TESTS:
        if not number:
            help = f"for example `{word}>=5` or `{word}<=(target)`"
            raise RulebookError(f"`{word}` needs a test", place, help)
        return [s.Modifier(place, _TESTS[word], sign or "==", number)]
    return [
        s.Modifier(place, "explode", _EXPLOSIONS[word.rstrip("p")], unit),
        *([s.Modifier(place, "on", sign or "==", number)] if number else []),
        *([s.Modifier(place, "single", "", unit)] if word == "xo" else []),
        *([s.Modifier(place, "penalty", "", unit)] if word[-1] == "p" else []),
    ]


def _refuse_clashes(modifiers: Sequence[s.Modifier]) -> None:
    seen: dict[str, s.Modifier] = {}
    for modifier in modifiers:
        group = modifier.kind
        # An `x` may say where a `!!` or `!p` explodes.
        repeatable = group in _REPEATABLE or modifier.sign == "extra"
        if not repeatable and seen.setdefault(group, modifier) is not modifier:
            message = f"these dice already have a modifier of this kind ({group})"
            raise RulebookError(message, modifier.place, "use only one")
    failures = next((modifier for modifier in modifiers if modifier.kind == "failures"), None)
    if failures and "successes" not in seen:
        help = "say what a success is, as in `10d10cs>=7df=1`"
        raise RulebookError("`df` cancels successes, but these dice count none", failures.place, help)


def modified(die: s.Dice, modifiers: Sequence[s.Modifier]) -> s.Dice:
    _refuse_clashes(modifiers)
    manners = {modifier.sign for modifier in modifiers if modifier.kind == "explode"}
    explode = next((manner for manner in ("compound", "extra", "each") if manner in manners), None)
    tested = {modifier.place for modifier in modifiers if modifier.kind in ("on", "single")}
    extras = [modifier for modifier in modifiers if modifier.sign == "extra"]
    once = [modifier for modifier in modifiers if modifier.kind == "single"]
    if extras[1:] and (once or not tested.issuperset(modifier.place for modifier in extras)):
        raise RulebookError("these dice already explode", extras[1].place, "use only one `x` or `xo`")
    dice = replace(
        die,
        modifiers=tuple(modifier for modifier in modifiers if modifier.kind != "explode"),
        explode=explode,
    )
    if dice.keeps[1:]:
        kept_in_turn(dice)  # refuses here what could not be lowered
    return dice


def among(place: Place, rolls: tuple[s.Expr, ...], modifiers: Sequence[s.Modifier]) -> s.Expr:
    """`{1d20, 1d12}kh`: each roll's total is kept, dropped or counted as one die would be."""
    _refuse_clashes(modifiers)
    for modifier in modifiers:
        if modifier.kind not in (*_KEEPS, "successes", "failures"):
            help = "put it on the dice inside the braces"
            raise RulebookError("whole rolls can only be kept, dropped or counted", modifier.place, help)
    if modifiers and not rolls[1:]:
        help = "to pick among the dice, write `sum(highest(2, pool(2d6, 2d8)))`; else leave out the braces"
        message = "with one roll in the braces, some dice rollers look at each die and others at the total"
        raise RulebookError(message, place, help)
    keeps = [modifier for modifier in modifiers if modifier.kind in _KEEPS]
    return scored(place, kept(s.Operation(place, "list", rolls), len(rolls), keeps), modifiers)
