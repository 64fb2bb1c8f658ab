"""`odds roll`."""

from __future__ import annotations

import click

import odds
from cli import output
from cli.terminal.answers import bars


@click.command("roll", context_settings={"ignore_unknown_options": True})
@click.argument("expression")
def command(expression: str) -> None:
    """The odds of any dice, such as 4d6kh3."""
    output.show("\n".join(bars(odds.roll(expression), 40)))
