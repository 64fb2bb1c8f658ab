"""The graph behind a question, for export and for diagrams."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from odds.answers.asking import Request
from odds.answers.options import named
from odds.chains import export
from odds.chains.graph import Graph
from odds.chains.runs import graph_of, stepper_for
from odds.errors import InputError
from odds.exact.expressions import Look
from odds.exact.tail import Undecided
from odds.language import declarations as d

FORMATS = {"dot": export.as_dot, "prism": export.as_prism}


def exported(request: Request, format: str) -> str:
    write = named(format, FORMATS, "format")
    look = _look(request)
    with _listed():
        return write(graph_of(request.asker.deepest, look))


def diagram(request: Request, state: str) -> dict[str, list[str]]:
    """Follows the process to its end, whatever the result itself was waiting for."""
    run, say = _look(request).run, request.asker.model.say
    declared = named(state, {one.name: one for one in run.process.states}, "state")
    stepper = stepper_for(request.asker.deepest, run, frozenset([declared.name]))
    with _listed():
        seen = export.by_one_state(Graph(stepper, stepper.start(run.arguments)), declared.name)
    return {
        f"{declared.title} {say(value)}": [f"{declared.title} {say(to)}" for to in onward]
        for value, onward in seen.items()
    }


@contextmanager
def _listed() -> Iterator[None]:
    try:
        yield
    except Undecided:
        message = "this graph depends on exactly how far exploding dice go, and they have no end"
        raise InputError(message, help="cap the roll, as in min(d6!, 100)") from None


def _look(request: Request) -> Look:
    asker = request.asker
    asker.begin(request.inputs)
    for show in asker.question.shows:
        if asker.uses(show, d.Process) and (not request.only or show.name in request.only):
            if look := asker.look_behind(show, request.inputs):
                return look
    raise InputError(f"`{asker.question.name}` follows no process with these inputs, so it has no graph")
