"""`odds export`: the graph behind a question."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import click

import odds
from cli.commands.question import input_options, question_command, request_from
from odds.errors import suggest
from odds.files import write_whole


class _Export(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for book in ctx.obj.books() for name in book.questions] if ctx.obj else []

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        found = ctx.obj and ctx.obj.find(cmd_name)
        if not found:
            raise odds.InputError(
                f"there is no question named `{cmd_name}`", help=suggest(cmd_name, self.list_commands(ctx))
            )
        options = [
            click.Option(
                ["--format", "form"],
                type=click.Choice(["dot", "prism"]),
                default="dot",
                help="For Graphviz, or for PRISM and Storm.",
            ),
            click.Option(["--diagram"], metavar="STATE", help="A small diagram of this one state, in DOT."),
            click.Option(
                ["--output", "target"],
                type=click.Path(readable=False, path_type=Path),
                help="Write to this file.",
            ),
        ]
        taken = {name for option in options for name in option.opts}
        inputs = input_options(found[1])
        for one in inputs:  # an input that shares a name with these options is reached as --input-NAME
            one.opts = [f"--input-{name[2:]}" if name in taken else name for name in one.opts]
        return question_command(found[1], [*inputs, *options], partial(_export, *found))


def _export(book: odds.Rulebook, question: odds.Question, /, **given: Any) -> None:
    from odds.chains.export import diagram_as_dot

    request = request_from(question, given)
    if given["diagram"] and given["form"] != "dot":
        raise odds.InputError("a diagram is only written in DOT")
    if given["diagram"]:
        text = diagram_as_dot(question.name, book.diagram(question.name, given["diagram"], **request))
    else:
        text = book.export(question.name, given["form"], **request)
    if given["target"]:
        write_whole(given["target"], text)
    else:
        click.echo(text, nl=False)


command = _Export(
    "export", help="Write the graph behind a question's first wait, or behind the result in --only."
)
