"""Options that several commands have."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

import click

from odds import InputError, Limits
from odds.answers.options import named


def _pairs(texts: tuple[str, ...], option: str) -> dict[str, str]:
    pairs = {}
    for text in texts:
        name, sign, value = text.partition("=")
        if not sign:
            raise InputError(f"{option} takes NAME=VALUE, not `{text}`")
        pairs[name.strip()] = value.strip()
    return pairs


def limits_from(texts: tuple[str, ...]) -> Limits:
    changed: dict[str, Any] = {}
    pairs = tuple(text for text in texts if text.lower() != "none")
    budgets = {field.name: field.name for field in fields(Limits) if field.type == "int"}
    for name, value in _pairs(pairs, "--limit").items():
        digits = value.replace(",", "").replace("_", "")
        if not (digits.isdecimal() and len(digits) < 18 and int(digits) > 0):
            raise InputError(f"a limit is a positive whole number, not `{value}`")
        changed[named(name, budgets, "limit")] = int(digits)
    return replace(Limits() if pairs == texts else Limits().lifted(), **changed)


def set_option() -> click.Option:
    def read(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
        return _pairs(texts, "--set")

    help = "Pick a reading of the rules, or change a setting. Repeatable."
    return click.Option(["--set", "readings"], metavar="NAME=VALUE", multiple=True, callback=read, help=help)


def limit_option() -> click.Option:
    def read(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Limits:
        return limits_from(texts) if texts else ctx.find_root().params.get("limits") or Limits()

    help = "Raise a budget, such as states=1000000, or lift them with `none`. Repeatable."
    return click.Option(["--limit", "limits"], metavar="NAME=VALUE", multiple=True, callback=read, help=help)
