"""`odds refresh`."""

from __future__ import annotations

from pathlib import Path

import click

import odds
from cli import output
from cli.shared_options import limit_option
from cli.terminal.layout import faint, wrapped
from odds.answers.wording import counted
from odds.errors import printable


@click.command("refresh", params=[limit_option()])
@click.argument("path", required=False, type=click.Path(readable=False, path_type=Path))
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if a figure is stale.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_context
def command(ctx: click.Context, path: Path | None, check: bool, as_json: bool, limits: odds.Limits) -> int:
    """Rewrite the marked figures and tables in a rulebook's prose, and nothing else.

    PATH is its file or folder; the default is --book, or else this folder.

    \b
    A figure:  40%<!-- odds.figure attack hit skill=2 -->
    A table:   <!-- odds.table attack hit skill=0..5 -->
    """
    with output.progress("refreshing") as progress:
        found = odds.refresh(path or ctx.obj.book or ".", write=not check, limits=limits, progress=progress)
    if as_json:
        output.show_json(found.to_json())
    else:
        output.show("\n".join([*map(_line, found.stale), *wrapped(_summary(found))]))
    return int(check and bool(found.stale))


def _line(stale: odds.StaleFigure) -> str:
    change = "added" if stale.after else "removed"
    if stale.before and stale.after:
        change = f"{stale.before} → {stale.after}"
    return faint(f"{stale.place.file}:{stale.place.line}") + printable(f"  {stale.about}: {change}")


def _summary(found: odds.Refresh) -> str:
    if not found.marks:
        return "No figure is marked. Mark one as in 40%<!-- odds.figure QUESTION RESULT INPUT=VALUE -->"
    if not found.stale:
        return f"Nothing to rewrite: {counted(found.marks, 'mark')} checked."
    changes = counted(len(found.stale), "change")
    return (
        f"Made {changes} in {counted(len(found.written), 'file')}."
        if found.written
        else f"{changes} to make."
    )
