"""The language's own words, and what each operator and function takes and gives."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
FOLDS = ("sum", "count", "any", "all", "min", "max")
"""The functions that make one value of a list."""
ORDER_FREE = (*FOLDS, "sorted", "sets")
"""The functions of one list that give the same whatever its order."""

# n: a number, t: yes or no, N: a list of numbers, T: a list of yes or no, l: any list, a: anything.
_FUNCTIONS = {
    **dict.fromkeys(("abs", "floor", "ceil", "round"), ("n", "n")),
    **dict.fromkeys(("sum", "min", "max"), ("N", "n")),
    **dict.fromkeys(("all", "any"), ("T", "t")),
    "count": ("l", "n"),
    "sorted": ("N", "N"),
    **dict.fromkeys(("highest", "lowest"), ("nN", "N")),
    "sets": ("l", "N"),
    "distinct": ("l", "l"),
    "unpaired": ("NN", "N"),
    "happens": ("n", "t"),
}
SIGNATURES: dict[str, tuple[str, str]] = _FUNCTIONS | {
    **dict.fromkeys(("+", "-", "*", "/", "//", "mod", "^"), ("nn", "n")),
    **dict.fromkeys(("<", "<=", ">", ">="), ("nn", "t")),
    **dict.fromkeys(("negative", "positive", "how many"), ("n", "n")),
    "not": ("t", "t"),
    "between": ("nnn", "t"),
    "..": ("nn", "N"),
}

FUNCTIONS = {
    *_FUNCTIONS,
    "chance",
    "mean",
    "pool",
    "roll",
    "previous",
    "bag",
    "without",
    "selections",
    "rows",
}
"""With those that no signature describes, which the resolver and the checker each have a case for."""

DECLARATIONS = (
    *("game", "ruling", "setting", "input", "outcomes", "missing", "assumption", "table", "rule"),
    *("process", "question", "example", "claim", "term", "version", "statement", "cites"),
    *("chart", "deck", "bag", "symbols", "die"),
)

RESERVED = (
    *("yes", "no", "not", "and", "or", "is", "in", "ever", "if", "else", "elif", "otherwise", "cases"),
    *("for", "while", "repeat", "until", "require", "give", "choose", "show", "input"),
)
"""Nothing that an expression can name may take one of these names."""

COMMANDS = ("roll", "verify", "init", "serve", "export", "completion", "help")
"""A question may not take one of these names."""

OPTIONS = (
    *("json", "csv", "set", "readings", "formula", "latex", "explain", "character", "plot", "limit"),
    *("book", "help", "only", "limits", "progress", "format", "output", "diagram"),
)
"""An input of a question may not take one of these names."""
BY_DIGITS = ("66", "666")
"""Sizes of die that most games roll as a d6 for each digit."""


def count_and_sides(die: str) -> tuple[int | None, int]:
    """Of dice with no modifier, such as `3d6`. The count is None if it is left out, and a Fate die has 3 sides."""
    count, _, sides = die.lower().partition("d")
    return int(count) if count else None, {"%": 100, "f": 3}.get(sides) or int(sides)
