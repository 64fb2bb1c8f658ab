"""`odds roll`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import click

import odds
from cli import output, plots
from cli.present import spreadsheet
from cli.present.rolls import Rolled
from cli.shared_options import limit_option
from cli.terminal.rolls import rolls
from odds.answers.distribution import Json, figure, json_value
from odds.language.dice_words import dice_in_words
from odds.language.pasted import COMMAND

_UNFINISHED = re.compile(r"([-+*/^<>=,(×·÷−–≤≥≠]|\b(x|mod|and|or|in|is|not|if|else))$", re.IGNORECASE)
_CARRIES_ON = re.compile(
    r"[+*/^<>=!,)×·÷≤≥≠#]|\[[a-z][^,]*$|[-−–] |[-−–][\d.]*$|x\d+$|[a-z]+$(?<!df)", re.IGNORECASE
)


def expressions_in(arguments: Sequence[str]) -> list[str]:
    """Puts together again what the shell split at its spaces, such as `2d6 + 3` without quotes."""
    found: list[str] = []
    for argument in (" ".join(argument.split()) for argument in arguments):
        if found and (_is_open(found[-1]) or (_CARRIES_ON.match(argument) and not COMMAND.match(argument))):
            found[-1] += f" {argument}"
        else:
            found.append(argument)
    return found


def _is_open(text: str) -> bool:
    ends_in_a_word = re.search(r" [a-z]{3,}$", text, re.IGNORECASE)
    unclosed = any(text.count(opening) > text.count(closing) for opening, closing in ("()", "[]", "{}"))
    return bool(_UNFINISHED.search(text) or ends_in_a_word or COMMAND.fullmatch(text)) or unclosed


class _Roll(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A space before `-d6` keeps it from being read as options."""
        return super().parse_args(ctx, [f" {arg}" if re.match(r"-(?!-|h$).", arg) else arg for arg in args])


@click.command("roll", cls=_Roll, params=[limit_option()])
@click.argument("arguments", metavar="EXPRESSION...", nargs=-1)
@click.option("--plot", type=click.Path(readable=False, path_type=Path), help="Draw it, as .svg or .png.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def command(
    arguments: tuple[str, ...], limits: odds.Limits, plot: Path | None, as_json: bool, as_csv: bool
) -> None:
    """The odds of any dice, such as 4d6kh3.

    Several expressions are shown side by side, and a comparison gives a chance. Put an expression in
    single quotes if it has any of < > ! * ( ) { } in it.

    \b
      3d6+2  d%  4dF  d{1,1,2,5}  (1d4)d6  max(d8,d10)
      4d6kh3  2d20kl  4d6dl1   keep or drop the highest or lowest
      3d6!  5d10!!kh3          explode; !! adds to the same die
      2d6ro<=2  2d6rr<=2       reroll once; reroll until clear
      5d10x>=9  1d6xo  3d6!p   explode on a test; once; penetrate
      4d6min2  {1d20,1d12}kh   a floor on each die; keep a whole roll
      10d10cs>=7df=1           count successes, less failures
      d20+5>=15                a chance
    """
    if not arguments:
        raise odds.InputError("there are no dice to roll", help="try `odds roll 4d6kh3`")
    if as_json and as_csv:
        raise odds.InputError("--json and --csv cannot be used together")
    if plot:
        plots.check_plot_path(plot)
    rolled = []
    for text in expressions_in(arguments):
        outcomes = odds.roll(text, limits=limits)
        if as_json or as_csv:
            limits.enforce("work", outcomes.listing_cost, f"writing out every chance of `{text[:40]}` needs")
        rolled.append(Rolled(text, dice_in_words(text, limits), outcomes))
    if plot:
        plots.write_roll_plot(plot, rolled)
    if as_json:
        output.show_json([*map(_json, rolled)] if len(rolled) > 1 else _json(rolled[0]))
    elif as_csv:
        output.show_csv(spreadsheet.roll_rows(rolled))
        for note in (note for entry in rolled for note in entry.outcomes.notes):
            click.echo(note, err=True)
    else:
        output.show(rolls(rolled))


def _json(rolled: Rolled) -> Json:
    inputs = {"expression": rolled.expression}
    data = odds.Answer(
        question="roll",
        inputs=inputs,
        readings={},
        results={"roll": rolled.result},
        notes=rolled.outcomes.notes,
    ).to_json()
    if rolled.is_number:
        more = {"variance": figure(rolled.outcomes.variance), "median": json_value(rolled.outcomes.median)}
        data["results"]["roll"] |= more
    return data | {"words": rolled.words}
