"""The operators and built-in functions: what each takes and gives. `exact.operations` computes them."""

from __future__ import annotations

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
    "sets": ("l", "N"),
    "distinct": ("l", "l"),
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
    ]
)

COMMANDS = ("roll", "verify", "init", "serve", "export", "completion", "help")
"""A question may not take one of these names."""

OPTIONS = (
    *("json", "csv", "set", "readings", "formula", "latex", "explain", "character", "plot", "limit"),
    *("book", "help", "only", "limits", "progress"),
)
"""An input of a question may not take one of these names."""
