"""`odds completion`: the script that makes a shell complete questions and options."""

from __future__ import annotations

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print a shell's completion script. In bash or zsh: eval "$(odds completion bash)"."""
    completion = get_completion_class(shell)
    assert completion
    click.echo(completion(ctx.find_root().command, {}, "odds", "_ODDS_COMPLETE").source())
