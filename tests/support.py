"""What many tests need: a rulebook from text, and the command run in this process."""

import contextlib
import io
import textwrap
from typing import NamedTuple

from hypothesis import HealthCheck, settings

import odds
from cli.main import run
from odds.language.loader import build_model
from odds.language.markdown import read_markdown

SEEDED = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def markdown(text):
    """The text itself if it has a fence, or else the text as one `odds` block."""
    text = textwrap.dedent(text).strip("\n")
    return f"{text}\n" if "```" in text or "~~~" in text else f"```odds\n{text}\n```\n"


def book_from(text, limits=None):
    limits = limits or odds.Limits()
    return odds.Rulebook(build_model("game", [read_markdown(markdown(text), "game.md")], limits), limits)


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def run_odds(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = run([str(argument) for argument in arguments])
    return Ran(status, out.getvalue(), err.getvalue())


def assert_refused_or_adds_up(text, limits):
    try:
        rolled = odds.roll(text, limits=limits)
    except odds.OddsError as error:
        assert error.message
    else:
        assert sum(getattr(chance, "low", chance) for _, chance in rolled.items()) + rolled.rest == 1
