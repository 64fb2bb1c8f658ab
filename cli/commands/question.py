"""A command for each question, made from the rulebook's declarations."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import odds
from cli import spellings
from cli.commands import answering
from cli.shared_options import limit_option, set_option
from cli.spellings import dashed
from odds.errors import printable
from odds.language.values import in_words

_INPUT = "input_{}".format


class _Question(click.Command):
    question: odds.Question

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = [record for parameter in self.get_params(ctx) if (record := parameter.get_help_record(ctx))]
        records = [
            (re.sub(rf", --{re.escape(spellings.PREFIX)}\S+", "", names), said) for names, said in records
        ]
        count = len(self.question.inputs)
        readings = [(reading.name, _reading_help(reading)) for reading in self.question.readings.values()]
        results = [
            (result.name, printable(result.help or result.title)) for result in self.question.results.values()
        ]
        sections = {
            "Inputs (give one or two a range, such as 1..8, to compare)": records[:count],
            "Readings, for --set (which takes a range too)": readings,
            "Results, for --only": results,
            "Options": records[count:],
        }
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=24)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Lets a yes-or-no input be followed by its value, as in `--purify no` or `--purify all`."""
        truths = {
            f"--{dashed(parameter.name)}"
            for parameter in self.question.inputs.values()
            if parameter.kind == "truth"
        }
        args = [
            f"--{arg[5:]}=no" if f"--{arg[5:]}" in truths and arg.startswith("--no-") else arg for arg in args
        ]
        return super().parse_args(ctx, args)


def _reading_help(option: odds.Option) -> str:
    said = "; ".join(f"{reading}: {gloss}" for reading, gloss in option.glosses.items()) or option.allowed
    return printable(f"{option.help or option.title}. {said}  [default: {in_words(option.default)}]")


def input_options(question: odds.Question) -> list[click.Parameter]:
    options: list[click.Parameter] = []
    for index, option in enumerate(question.inputs.values()):
        default = "optional" if option.optional else f"default: {in_words(option.default)}"
        names = [in_words(value) for value in option.values or ()] if option.kind == "options" else []
        allowed = f"{', '.join(names)}; " if names else ""
        options.append(
            click.Option(
                [f"--{dashed(option.name)}", _INPUT(index)],
                metavar={"truth": "", "options": "NAME"}.get(option.kind, option.allowed),
                help=printable(f"{option.help or option.title}  [{allowed}{default}]"),
                shell_complete=lambda ctx, _, typed, names=names: [n for n in names if n.startswith(typed)],
                **({"is_flag": False, "flag_value": "yes"} if option.kind == "truth" else {}),  # type: ignore[arg-type]
            )
        )
    sheet = click.Path(dir_okay=False, readable=False)
    return [
        *options,
        set_option(),
        click.Option(
            ["--character"], type=sheet, help="A TOML sheet of inputs and readings; options override it."
        ),
        click.Option(
            ["--only"], metavar="RESULT", multiple=True, help="Just this result, in full. Repeatable."
        ),
        limit_option(),
    ]


def request_from(question: odds.Question, given: dict[str, Any]) -> dict[str, Any]:
    """The keywords for the library, from the options that `input_options` made."""
    inputs = {name: given[_INPUT(index)] for index, name in enumerate(question.inputs)}
    for name, option in question.inputs.items():
        if remark := option.remark_on(inputs[name]):
            click.echo(f"note: --{dashed(name)} {remark}", err=True)
    request = {name: given[name] for name in ("readings", "character", "limits")} | {
        "only": given["only"] or None
    }
    return request | {name: value for name, value in inputs.items() if value is not None}


def question_command(
    question: odds.Question, params: list[click.Parameter], callback: Callable[..., None]
) -> click.Command:
    """`params` starts with the `input_options`. Each that follows the inputs yields its name to them."""
    for parameter in params[len(question.inputs) :]:
        name = parameter.opts[0].removeprefix("--")
        parameter.opts = list(
            dict.fromkeys([spellings.option(question, name), f"--{spellings.PREFIX}{name}"])
        )
    settings = {"token_normalize_func": dashed}
    command = _Question(question.name, settings, callback, params, printable(question.title))
    command.question = question
    return command


def command_for(book: odds.Rulebook, question: odds.Question) -> click.Command:
    options = [
        click.Option(["--all"], is_flag=True, help="Every result in full, detail included."),
        click.Option(
            ["--readings", "compare"], is_flag=True, help="Compare the other readings of the rules."
        ),
        click.Option(
            ["--seek"], metavar="NAME", help="Find the values of this input or setting that meet --want."
        ),
        click.Option(["--want"], metavar="GOAL", help="A goal for --seek, in quotes, such as 'hit>=75%'."),
        click.Option(["--levers"], is_flag=True, help="Show what one step in each input and setting does."),
        click.Option(
            ["--at"],
            metavar="STATE=VALUE",
            multiple=True,
            help="Look up where you stand in the plan. Repeatable.",
        ),
        click.Option(["--play"], is_flag=True, help="Tell one playing: each roll, choice and step."),
        click.Option(["--exact"], is_flag=True, help="Give the fraction or refuse; never proved bounds."),
        click.Option(["--estimate"], is_flag=True, help="Estimate by sampling, for work past the budget."),
        click.Option(["--seed"], type=int, metavar="N", help="The same seed gives the same playings."),
        click.Option(
            ["--playings"], type=int, metavar="N", help="How many for --estimate.  [default: 10000]"
        ),
        click.Option(["--explain"], is_flag=True, help="Show the rules used, and the odds on the way."),
        click.Option(["--formula"], metavar="INPUT", help="Give the answer as a formula in this input."),
        click.Option(["--latex"], is_flag=True, help="Write that formula in LaTeX."),
        click.Option(
            ["--plot"], type=click.Path(readable=False, path_type=Path), help="Draw it, as .svg or .png."
        ),
        click.Option(["--json"], is_flag=True, help="Print JSON."),
        click.Option(["--csv"], is_flag=True, help="Print CSV."),
    ]

    def answer(**given: Any) -> None:
        ours = given | {"readings": given["compare"]}  # `--set` has taken that name
        chosen = {
            name: value for name, value in ours.items() if value is not False and value not in (None, ())
        }
        on_screen = not chosen.keys() & {"json", "csv", "formula"}
        given["limits"] = replace(given["limits"], exact=given["exact"], hurried=on_screen)
        answering.run(answering.Asking(book, question, request_from(question, given), chosen))

    return question_command(question, [*input_options(question), *options], answer)
