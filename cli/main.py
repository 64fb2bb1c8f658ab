"""The `odds` command: built-in commands, and one more for each question of the rulebooks in use."""

from __future__ import annotations

import errno
import gc
import io
import os
import signal
import sys
import threading
from importlib import import_module
from pathlib import Path
from types import FunctionType

import click

from cli import spellings
from cli.catalog import Catalog
from cli.commands import SUMMARIES
from cli.shared_options import limit_option
from odds.errors import TOO_LARGE, InputError, OddsError, suggest
from odds.files import one_run
from odds.limits import Limits

_DEEPEST_STACK = 10_000


class _Odds(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        books = catalog_of(ctx).books()
        commands = (spellings.command(books, name) for name in SUMMARIES)
        return [*commands, *(name for book in books for name in book.questions)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        ours = cmd_name.removeprefix(spellings.PREFIX)
        if ours in SUMMARIES and (ours != cmd_name or not catalog_of(ctx).claims(ours)):
            command: click.Command = import_module(f"cli.commands.{ours}").command
            return command
        from cli.commands.question import command_for

        found = catalog_of(ctx).find(cmd_name)
        if found is None and not ctx.resilient_parsing:
            help = suggest(cmd_name, self.list_commands(ctx)) or "run `odds` alone for the list"
            raise InputError(f"there is no question or command named `{cmd_name}`", help=help)
        return found and command_for(*found)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError as error:
            ctx.exit(_cut_off(error))  # click would exit with 1, which here means findings

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from cli.terminal.contents import contents

        formatter.write("\n" + contents(catalog_of(ctx).books(), SUMMARIES) + "\n")


def catalog_of(ctx: click.Context) -> Catalog:
    root = ctx.find_root()
    if root.obj is None:
        root.obj = Catalog(root.params.get("book"))
        root.obj.limits = root.params.get("limits") or Limits()
    catalog: Catalog = root.obj
    return catalog


@click.group(
    cls=_Odds,
    invoke_without_command=True,
    params=[limit_option()],
    context_settings={"help_option_names": ["--help", "-h"]},
)
@click.option(
    "--book", metavar="PATH", is_eager=True, help="Use this Markdown file or folder as the rulebook."
)
@click.version_option(package_name="arcane-odds", prog_name="odds", message="%(prog)s %(version)s")
@click.pass_context
def odds(ctx: click.Context, book: Path | None, limits: Limits) -> None:
    """Exact odds for tabletop games, and a verifier for their rules."""
    catalog = catalog_of(ctx)
    if ctx.invoked_subcommand is None:
        from cli.terminal.contents import contents

        click.echo(contents(catalog.books(), SUMMARIES))


def _shared_first(arguments: list[str]) -> list[str]:
    """`--book` and `--limit` decide how the rulebook is loaded, so they are read first wherever typed."""
    first: list[str] = []
    rest: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument.partition("=")[0] not in ("--book", "--limit"):
            rest.append(argument)
        elif "=" in argument:
            first.append(argument)
        elif (value := next(remaining, None)) is not None:
            first += [argument, value]
        else:
            return [argument]
    return first + rest


def run(arguments: list[str]) -> int:
    """Run the command, and turn every ordinary way of stopping into an exit code."""
    try:
        with one_run():
            status = odds.main(_shared_first(arguments), prog_name="odds", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        return _complain(
            InputError(error.format_message(), help=context and f"see `{context.command_path} --help`")
        )
    except OddsError as error:
        return _complain(error)
    except (MemoryError, RecursionError):
        return _complain(OddsError(TOO_LARGE))
    except (click.Abort, KeyboardInterrupt):
        return 130
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        return _cut_off(error)
    except Exception as error:
        if "KeyboardInterrupt" not in str(error):  # ctypes wraps one that comes during a call to z3
            raise
        return 130
    return status if isinstance(status, int) else 0


def _cut_off(error: OSError) -> int:
    """The output has nowhere to go, so what is left of it is dropped."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if isinstance(error, BrokenPipeError):
        return 141
    return _complain(OddsError(f"cannot write the output: {error.strerror}"))


def _complain(error: OddsError) -> int:
    click.echo(f"error: {error}", err=True)
    return 2


def _unraisable(lost: sys.UnraisableHookArgs) -> None:
    """Python drops a Ctrl-C that comes during a destructor, and z3 runs many. So it is sent again."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(lost)


def main() -> None:
    sys.unraisablehook = _unraisable
    # A large graph is millions of small objects that all live on; looking through them often only costs time.
    gc.set_threshold(100_000, 20, 20)
    sys.setrecursionlimit(_DEEPEST_STACK)  # room for a raised `nesting` limit
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Python maps and unmaps memory on each call that crosses the end of a block of its stack, which can double the
    # time of a hot loop. A large frame here makes the block large.
    roomy = FunctionType(run.__code__.replace(co_stacksize=40_000), run.__globals__)
    code = roomy(sys.argv[1:])
    gc.freeze()  # or Python would look through them all once more as it exits
    sys.exit(code)
