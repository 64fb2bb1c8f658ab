"""The title over a question's figures, and the lines under them that say what was assumed."""

from __future__ import annotations

from collections.abc import Sequence

from cli.present.context import Context
from cli.terminal.layout import WIDTH, bold, faint, width_of, wrapped, wrapped_at_commas
from odds.errors import printable


def framed(
    context: Context, body: Sequence[str], more: str = "", readings: bool = False, run_in: bool = False
) -> list[str]:
    """The inputs stand at the title's right if they fit. `more` and `readings` offer those options."""
    title, inputs = context.title, "" if context.sources else context.inputs
    gap = WIDTH - width_of(title) - width_of(inputs)
    if inputs and gap >= 3:
        top, inputs = [bold(title) + " " * gap + printable(inputs)], ""
    else:
        top = list(map(bold, wrapped(title)))
    lists = [*context.sources, f"With {inputs}" if inputs else ""]
    used, offer = (
        f"Readings used: {context.readings}" if context.readings else "",
        _offer(more, readings and context.has_rulings),
    )
    if run_in:
        below = wrapped(". ".join(filter(None, (*lists, used, *context.notes)))) + wrapped(offer)
    else:
        below = [line for text in lists for line in wrapped_at_commas(text, hang=2)]
        below += [line for text in (used, offer, *context.notes) for line in wrapped(text, hang=2)]
    return [*top, "", *body, *([""] if below else []), *map(faint, below)]


def _offer(more: str, readings: bool) -> str:
    if more:
        return f"Some detail is left out: add {more}" + (
            ". For the other readings: add --readings" if readings else ""
        )
    return "See how the other readings change this: add --readings" if readings else ""
