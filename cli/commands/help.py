"""`odds help`, for those who type it before they try `--help`."""

from __future__ import annotations

import click


@click.command("help")
@click.argument("topic", required=False)
@click.pass_context
def command(ctx: click.Context, topic: str | None) -> None:
    """Show the help for a question or command."""
    root = ctx.find_root()
    assert isinstance(root.command, click.Group)
    found = root.command.get_command(root, topic) if topic else None
    click.echo(found.get_help(click.Context(found, root, topic)) if found else root.get_help())
