"""Rulebooks with one declared table of 5,000 rows, for timing `odds verify`."""

from __future__ import annotations

from collections.abc import Iterable

_ROWS = 5_000


def _book(heading: str, rows: Iterable[str], rules: str) -> str:
    lines = (heading, " | ".join(["---"] * (heading.count("|") + 1)), *rows)
    return "".join(f"| {line} |\n" for line in lines) + f"\n```odds\n{rules}\n```\n"


def rolled_with_a_modifier() -> str:
    keys = ["1 or less", *map(str, range(2, _ROWS)), f"{_ROWS}+"]
    rules = "table loot\ninput luck: -20..20 = 0\nquestion find(luck): show gold = roll(loot + luck).gold"
    return _book(f"d{_ROWS} | Gold", (f"{key} | {n * 37 % 1000}" for n, key in enumerate(keys)), rules)


def with_ranked_columns() -> str:
    """No row is dominated, so every pair has to be ruled out."""
    rules = "table gear:\n    power: higher is better\n    cost: lower is better\n    weight: lower is better"
    return _book(
        "Item | Power | Cost | Weight", (f"item {n} | {n} | {n} | {n * 37 % 50}" for n in range(_ROWS)), rules
    )


BOOKS = {"5000-ROWS-WITH-A-MODIFIER": rolled_with_a_modifier, "5000-RANKED-ROWS": with_ranked_columns}
