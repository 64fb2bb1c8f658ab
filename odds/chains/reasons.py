"""Why something never happens, in the rulebook's own words."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from odds.chains.steps import Decision, Stepper
from odds.exact.engine import Engine
from odds.exact.spread import Spread
from odds.language import declarations as d
from odds.language.syntax import Node

if TYPE_CHECKING:
    from odds.chains.graph import Graph

_SITUATIONS_LOOKED_AT = 60


def cited(node: Node) -> str:
    return f"{node.place.file.rpartition('/')[2]}:{node.place.line}"


def why_stuck(graph: Graph, doomed: set[int], twin: Callable[[], Stepper]) -> str:
    """Why the goal is out of reach from these situations. `twin` makes the same stepper on a fresh engine."""
    stepper, trap = graph.stepper, graph.traps(doomed)[0]
    ending = stepper.ending(trap[0])
    watched = twin()
    # With no hope from the start, the cause is in the steps taken on the way, not in how they end.
    from_start = ending is not None and len(doomed) == len(graph.moves)
    for number in (list(graph.moves) if from_start else trap)[:_SITUATIONS_LOOKED_AT]:
        watched.moves(watched.number(stepper.situations[number]))
    where = stepper.in_words(
        next((n for n in trap if not isinstance(stepper.situations[n], Decision)), trap[0]), flags=False
    )
    if ending is None:
        causes = why_always(watched.engine) or "no roll or choice changes that"
        return f"it stalls at {where}: {causes}" if where and not watched.engine.hopeless else causes
    frame = stepper.situations[trap[0]]
    reason = stepper.setup.program.text(ending.message)(frame) if ending.message else f"it ends at {where}"
    causes = why_always(watched.engine, failures_only=True) if from_start else ""
    return f"{causes}; {reason} ({cited(ending)})" if causes else f"{reason} ({cited(ending)})"


def why_always(engine: Engine, failures_only: bool = False) -> str:
    """What an engine has met so far that explains a foregone conclusion.

    That is a case called hopeless, or else a labelled roll that only ever came out one way, with the
    labelled figures behind it.
    """
    if engine.hopeless:
        line, reason = next(iter(engine.hopeless.items()))
        return f"{reason} ({cited(line)})"
    rolls: list[str] = []
    figures: list[str] = []
    for rule, results in engine.results.items():
        given = {v for r in results.values() for v in (r.weights if isinstance(r, Spread) else (r,))}
        if not rule.label or not given:
            continue
        rolled = engine.model.rolls(rule)
        if len(given) == 1 and rolled and not (failures_only and given != {False}):
            rolls.append(_always(engine, rule, given.pop()))
        elif not rolled and rule.parameters and {type(value) for value in given} == {int}:
            amount = f"{max(given)}" if len(given) == 1 else f"{max(given)} at most"
            figures.append(f"{_lowered(rule.title)} is {amount} ({cited(rule)})")
    return "" if failures_only and not rolls else "; ".join(rolls[:1] + figures[-1:])


def _always(engine: Engine, rule: d.Rule, value: object) -> str:
    verdict = {True: "always succeeds", False: "never succeeds"}[value] if isinstance(value, bool) else None
    return f"{_lowered(rule.title)} {verdict or f'is always {engine.model.say(value)}'} ({cited(rule)})"


def _lowered(title: str) -> str:
    first = title.split()[0]
    return title[0].lower() + title[1:] if first in ("The", "A", "An") else title
