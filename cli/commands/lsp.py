"""`odds lsp`."""

from __future__ import annotations

from pathlib import Path

import click

import odds
from cli.catalog import Catalog
from cli.shared_options import limit_option


@click.command("lsp", params=[limit_option()])
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--stdio", is_flag=True, expose_value=False, help="The only way that it talks; some editors pass this."
)
@click.pass_obj
def command(catalog: Catalog, path: Path | None, limits: odds.Limits) -> None:
    """Serve an editor with mistakes, findings, completion and odds, as a language server.

    The rulebook is PATH, or --book, or else the folder that the editor has open.
    """
    from cli.editor.lsp import Server

    Server(path or (Path(catalog.book) if catalog.book else None), limits).serve()
