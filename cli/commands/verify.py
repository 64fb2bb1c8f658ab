"""`odds verify`."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

import click

import odds
import verify
from cli import output
from cli.shared_options import limit_option, set_option
from odds.files import check_writable, protect, write_whole
from verify import baseline
from verify.formats import FORMATS, render
from verify.formats.recognition import is_report

_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


@click.command("verify", params=[set_option(), limit_option()])
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False, path_type=Path))
@click.option("--format", "form", type=click.Choice(FORMATS, case_sensitive=False), default="text")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--output", "target", type=_FILE, help="Write the report to this file.")
@click.option("--baseline", "accepted", type=_FILE, help="Findings listed in this file do not fail the run.")
@click.option("--update-baseline", is_flag=True, help="Write today's findings to the baseline file.")
@click.option(
    "--accept-unknown",
    metavar="NAME",
    multiple=True,
    help="With --update-baseline, accept the unknown with this subject or fingerprint too.",
)
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "note", "never"]),
    default="error",
    help="The least severity that fails the run.",
)
@click.option(
    "--suggest", is_flag=True, help="Look for the smallest change to one number that mends each finding."
)
@click.option("--coverage", is_flag=True, help="List the numbers and comparisons that no example pins.")
@click.option("--verbose", is_flag=True, help="Give every finding in full, and every proof.")
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache of earlier verdicts.")
@click.pass_context
def command(
    ctx: click.Context, /, paths: tuple[Path, ...], accepted: Path | None, target: Path | None, **given: Any
) -> int:
    """Check Markdown files or folders for faults; with no path, the bundled rulebooks.

    Exit 0: no error outside the baseline. 1: some. 2: something could not be read.
    """
    if given["update_baseline"] and not accepted:
        raise odds.InputError("--update-baseline needs --baseline FILE")
    if given["accept_unknown"] and not given["update_baseline"]:
        raise odds.InputError("--accept-unknown needs --baseline FILE --update-baseline")
    for file in filter(None, (*paths, accepted)):
        protect(file)
    earlier = [target] if target and is_report(target) else []
    if target:
        check_writable(target, earlier_output=bool(earlier))
    known = (
        baseline.read_baseline(accepted, given["limits"])
        if accepted and (accepted.exists() or not given["update_baseline"])
        else None
    )
    readings, limits = given["readings"], given["limits"]
    how = {name: given[name] for name in ("readings", "limits", "suggest", "coverage")}
    with output.progress("verifying") as tell:
        how |= {"progress": tell, "cache": not given["no_cache"]}
        book = ctx.obj.book if ctx.obj and not paths else None
        if book and not Path(book).exists():
            report = verify.check(ctx.obj.books()[0], **how)
        else:
            paths = (Path(book),) if book else paths
            report = verify.check_paths(paths, without=earlier, processes=os.cpu_count() or 1, **how)
    if target:
        check_writable(target, earlier_output=bool(earlier))  # before the baseline changes
    compare = partial(
        baseline.compare,
        report,
        within=paths or [Path(file) for file, _ in report.checked],
        readings=readings,
        stored_at=accepted,
    )
    if accepted and given["update_baseline"] and not report.unreadable:
        if any(os.path.realpath(file) == os.path.realpath(accepted) for file, _ in report.checked):
            check_writable(accepted)
        before = compare(known or ())
        unknowns = baseline.accepted_unknowns(report, given["accept_unknown"], before)
        write_whole(
            accepted, baseline.baseline_text(report, before.unchecked, readings, unknowns), updating=True
        )
        known = baseline.read_baseline(accepted, limits)
    comparison = None if known is None else compare(known)
    colour = output.colour_wanted() and not target
    form = "json" if given["as_json"] else given["form"]
    text = render(report, form, comparison, colour=colour, verbose=given["verbose"])
    only_an_error = len(report.unreadable) == 1 and not (report.findings or report.proved or report.skipped)
    if target:
        write_whole(target, text, updating=True)
    elif form != "text" or not only_an_error:
        click.echo(text, nl=False, color=colour)
    if report.unreadable:
        first, more = report.unreadable[0], len(report.unreadable) - 1
        unchanged = "the baseline was left as it was" if given["update_baseline"] else None
        message = first.message + (f" (and {more} more)" if more else "")
        named = first.place.file in message and not first.place.source
        raise odds.InputError(message, None if named else first.place, unchanged)
    return int(baseline.fails(report, comparison, given["fail_on"]))
