"""`odds diff`."""

from __future__ import annotations

import os

import click

import odds
import verify
from cli import output
from cli.present import changes
from cli.shared_options import limit_option, set_option
from verify.formats.json import dump

_FORMATS = click.Choice(["text", "markdown", "json"], case_sensitive=False)


@click.command("diff", params=[set_option(), limit_option()])
@click.argument("old")
@click.argument("new", required=False)
@click.option(
    "--character", type=click.Path(dir_okay=False, readable=False), help="Compare at this sheet's values."
)
@click.option("--format", "form", type=_FORMATS, default="text", help="Markdown suits a pull request.")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache of earlier verdicts.")
@click.pass_context
def command(
    ctx: click.Context,
    old: str,
    new: str | None,
    character: str | None,
    form: str,
    as_json: bool,
    no_cache: bool,
    readings: dict[str, str],
    limits: odds.Limits,
) -> None:
    """Show what a change to a rulebook did to its figures and findings.

    OLD and NEW are files or folders. OLD may be a git revision, such as HEAD, which means NEW as it was then.
    Either may be REVISION:PATH. NEW defaults to --book, or else this folder.
    """
    with output.progress("comparing") as progress:
        found = verify.diff(
            old,
            new or ctx.obj.book or ".",
            character=character,
            readings=readings,
            limits=limits,
            progress=progress,
            processes=os.cpu_count() or 1,
            cache=not no_cache,
        )
    if as_json or form == "json":
        click.echo(dump(found.to_json()), nl=False)
    elif form == "markdown":
        click.echo(changes.as_comment(found), nl=False)
    else:
        click.echo(changes.as_text(found, output.colour_wanted()), nl=False, color=output.colour_wanted())
