"""Enters declarations in the model's namespaces, and refuses a name that is declared twice."""

from __future__ import annotations

from typing import Any

from odds.errors import RulebookError
from odds.language import declarations as d
from odds.language.diagnostics import Diagnostics


def declare(model: d.Model, declarations: list[d.Declaration], diagnostics: Diagnostics) -> None:
    """Put each declaration in its namespace. What an expression can name shares one set of names."""
    namespaces: dict[str, dict[str, Any]] = {
        "input": model.inputs,
        "perrow": model.per_row,
        "workout": model.work_outs,
        "ruling": model.settings,
        "setting": model.settings,
        "outcomes": model.outcomes,
        "missing": model.missing,
        "assumption": model.missing,
        "cites": model.citations,
        "version": model.versions,
        "symbol": model.symbols,
        "claim": model.claims,
        "statement": model.statements,
        "table": model.tables,
        "rule": model.rules,
        "term": model.terms,
        "process": model.processes,
        "question": model.questions,
        "example": model.examples,
        "game": {},
    }
    seen: dict[tuple[int, str], d.Declaration] = {}
    for declaration in declarations:
        kind = _kind(declaration)
        shared = kind in ("ruling", "setting", "outcomes", "table", "rule", "term", "process")
        first = seen.setdefault((0 if shared else id(namespaces[kind]), declaration.name), declaration)
        if first is not declaration:
            help = f"the first is at {first.place}; rename one of them"
            diagnostics.note(
                RulebookError(f"`{declaration.name}` is declared twice", declaration.place, help),
                of_names=False,
            )
            diagnostics.excuse([declaration.name])  # a use of the name may mean either
            namespaces[_kind(first)].pop(declaration.name, None)
            continue
        if declaration.name == "d" and kind in ("rule", "term", "process"):
            message = "`d(...)` is a die, so `d` cannot be this name"
            diagnostics.note(RulebookError(message, declaration.place, "choose another"))
        namespaces[kind][declaration.name] = declaration
        if kind == "game":
            model.title = declaration.label


def _kind(declaration: d.Declaration) -> str:
    return getattr(declaration, "kind", type(declaration).__name__.lower())
