"""The language's own words, and what each operator and function takes and gives."""

from __future__ import annotations

import re

# n: a number, t: yes or no, N: a list of numbers, T: a list of yes or no, l: any list, a: anything.
SIGNATURES: dict[str, tuple[str, str]] = {
    **dict.fromkeys(("+", "-", "*", "/", "//", "mod", "^"), ("nn", "n")),
    **dict.fromkeys(("<", "<=", ">", ">="), ("nn", "t")),
    **dict.fromkeys(("negative", "positive", "abs", "floor", "ceil", "round"), ("n", "n")),
    **dict.fromkeys(("sum", "min", "max"), ("N", "n")),
    **dict.fromkeys(("all", "any"), ("T", "t")),
    "not": ("t", "t"),
    "between": ("nnn", "t"),
    "..": ("nn", "N"),
    "count": ("l", "n"),
    "sorted": ("N", "N"),
    **dict.fromkeys(("highest", "lowest"), ("nN", "N")),
    "sets": ("l", "N"),
    "distinct": ("l", "l"),
    "unpaired": ("NN", "N"),
    "how many": ("n", "n"),
    "happens": ("n", "t"),
}

FUNCTIONS = frozenset(
    [
        "abs",
        "floor",
        "ceil",
        "round",
        "sum",
        "min",
        "max",
        "all",
        "any",
        "count",
        "sorted",
        "sets",
        "distinct",
        "happens",
        "chance",
        "mean",
        "pool",
        "roll",
        "previous",
        "bag",
        "highest",
        "lowest",
        "without",
        "unpaired",
        "selections",
        "rows",
    ]
)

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

DICE_WORD = re.compile(r"d([0-9]+|f)(\Z|(k[hl]?|d[hl]?|r[or]?|cs|x)(?![^\W0-9]))")
"""Matches a name that an expression would read as dice."""

COMMANDS = ("roll", "verify", "init", "serve", "export", "completion", "help")
"""A question may not take one of these names."""

OPTIONS = (
    *("json", "csv", "set", "readings", "formula", "latex", "explain", "character", "plot", "limit"),
    *("book", "help", "only", "limits", "progress", "format", "output", "diagram"),
)
"""An input of a question may not take one of these names."""
BY_DIGITS = ("66", "666")
"""Sizes of die that most games roll as a d6 for each digit."""
