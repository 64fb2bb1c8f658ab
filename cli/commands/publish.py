"""`odds publish`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

import odds
from cli.catalog import Catalog
from cli.shared_options import limit_option
from odds.errors import printable


@click.command("publish", params=[limit_option()])
@click.argument("folder", metavar="DIR", type=click.Path(readable=False, path_type=Path))
@click.option(
    "--runtime",
    "at_hand",
    metavar="DIR",
    type=click.Path(readable=False, path_type=Path),
    help="Use this copy of the browser's runtime, and fetch nothing.",
)
@click.option(
    "--include",
    "included",
    metavar="FILE",
    multiple=True,
    type=click.Path(readable=False, path_type=Path),
    help="Publish this chapter, though git ignores it.",
)
@click.pass_obj
def command(
    catalog: Catalog, limits: odds.Limits, folder: Path, at_hand: Path | None, included: tuple[Path, ...]
) -> None:
    """Write the page as a static site, which answers in the browser.

    DIR is new, empty, or a site that was published before. The first time, Python for the browser is
    fetched with your npm and pip. Comments, and chapters that git ignores, are left out.
    """
    from cli.publish import runtime, site
    from cli.publish.folder import earlier_site, write_site
    from cli.publish.source import published

    def say(words: str) -> None:
        click.echo(printable(words), err=True)

    earlier_site(folder)
    source = published(catalog.book, limits, included, say)
    files = site.build(source, runtime.at_hand(at_hand) if at_hand else runtime.cached(say), say)
    write_site(folder, files)
    name = shlex.quote(printable(str(folder)))
    click.echo(
        f"Wrote {name}: {len(files)} files, {sum(map(len, files.values())) / 1e6:.0f} MB. "
        f"Put it on any static host, or try it here:\n  python -m http.server --bind 127.0.0.1 --directory {name}"
    )
