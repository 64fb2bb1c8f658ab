"""`odds serve`."""

from __future__ import annotations

import click

import odds
from cli.catalog import Catalog
from cli.shared_options import limit_option


@click.command("serve", params=[limit_option()])
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks any free port."
)
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    show_default=True,
    help="0.0.0.0 opens the page to everyone on your network.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(1, 86_400),
    default=30,
    show_default=True,
    help="Stop work on an answer after this long.",
)
@click.pass_obj
def command(catalog: Catalog, limits: odds.Limits, port: int, host: str, timeout: int) -> None:
    """Open the questions as a local web page."""
    from cli.page.books import OnDisk
    from cli.page.server import serve
    from cli.publish import runtime

    def editor() -> runtime.Files:
        try:
            return runtime.scripts_of(runtime.cached_editor(lambda words: click.echo(words, err=True)))
        except odds.InputError as error:
            click.echo(f"warning: the workbench has a plain box, since {error.message}", err=True)
            return {}

    catalog.limits = limits
    try:
        catalog.books()
    except odds.RulebookError as error:
        # An author mends a rulebook with the page open, so a fault in it is no reason not to start.
        click.echo(f"warning: {error}", err=True)
    serve(OnDisk(catalog.book, limits), host, port, timeout, editor)
