"""The graph behind a question, for export and for diagrams."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from odds.answers.options import named
from odds.answers.processes import chain_of
from odds.answers.request import Request
from odds.answers.results import Chain
from odds.core import ir
from odds.core.analysis import walk_calls
from odds.core.operators import sort_key
from odds.core.questions import Result
from odds.dice.unbounded import Undecided
from odds.errors import InputError
from odds.exact import export, queries
from odds.exact.induced_chain import InducedChain
from odds.exact.runtime import Query
from odds.language import declarations as d

FORMATS = {"dot": export.as_dot, "prism": export.as_prism}


def exported(request: Request, format: str) -> str:
    write = named(format, FORMATS, "format")
    query = _query(request, ir.Wait)
    if query.run.process.secrets and write is export.as_prism:
        message = f"`{query.run.name}` hides something from a player, which the PRISM model would leave out"
        raise InputError(message, help="`--format dot` draws its states")
    if query.given and write is export.as_prism:
        message = f"`{query.given.look.place.text}` is a condition, which the PRISM model would leave out"
        raise InputError(message, help="export a result with no `given`, and name it with --only")
    with _listed():
        return write(queries.graph_of(request.asker.deepest, query))


def diagram(request: Request, state: str) -> dict[str, list[str]]:
    """Follows the process to its end, whatever the result itself was waiting for."""
    (query, declared), say = _through(request, state), request.asker.model.say
    with _listed():
        seen = export.by_one_state(queries.graph_of(request.asker.deepest, query), declared.name)
    return {
        f"{declared.title} {say(value)}": [
            f"{declared.title} {say(to)}" for to in sorted(seen[value], key=sort_key)
        ]
        for value in sorted(seen, key=sort_key)
    }


def chain(request: Request, state: str) -> Chain:
    """The chain of that state that the question itself shows; or else that of the process behind its first result."""
    asker = request.asker
    query, declared = _through(request, state)
    for lowered in asker.lowered.results:
        if lowered.look == "chain" and (not request.only or lowered.name in request.only):
            if (
                isinstance(shown := asker.result(lowered, request.at().values), Chain)
                and shown.title == declared.title
            ):
                return shown
    with _listed():
        chain = InducedChain(asker.deepest, query)
        found = queries.stages(chain)
    starts = {chain.stepper.describe(number)[declared.name] for number in chain.opening.to.weights}
    labels = {value: (value, starts == {value}) for value in found.labels}
    return chain_of(asker.deepest, query, replace(found, labels=labels))


def _through(request: Request, state: str) -> tuple[Query, d.State]:
    run = _query(request).run
    declared = named(state, {candidate.name: candidate for candidate in run.process.declared.states}, "state")
    value, place = ir.Var(declared.name), declared.place
    subject = ir.Apply(
        "record", (ir.Const(("name", "present", "value")), value, ir.Const(False), value), place
    )
    return Query(ir.ChainOf(ir.Const(None), subject, (), place), run, ()), declared


@contextmanager
def _listed() -> Iterator[None]:
    try:
        yield
    except Undecided:
        message = "this graph depends on exactly how far exploding dice go, and they have no end"
        raise InputError(message, help="cap the roll, as in min(d6!, 100)") from None


def _query(request: Request, preferred: type[ir.Query] = ir.Query) -> Query:
    """That of the first result with a query of the preferred kind, or else of the first with any."""

    def lacks_it(result: Result) -> bool:
        return not any(isinstance(node, preferred) for node in walk_calls(*result.routine.body))

    asker = request.asker
    asker.begin(inputs := request.at().allowed())
    for result in sorted(asker.lowered.results, key=lacks_it):
        if result.processes and (not request.only or result.name in request.only):
            if query := asker.look_behind(result, inputs):
                return query
    raise InputError(f"`{asker.question.name}` follows no process with these inputs, so it has no graph")
