"""Why something never happens, in the rulebook's own words."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import cast

from odds.chains.graph import Graph
from odds.core import ir
from odds.core.analysis import NONE, definitions, live_before, walk, walk_calls
from odds.core.slicing import sliced
from odds.dice.pmf import Pmf
from odds.dice.unbounded import Sealed, seal
from odds.errors import Message, Place
from odds.exact.processes import ProcessStepper
from odds.exact.runtime import Runtime
from odds.language import declarations as d
from odds.language.values import Rational, Value

_SITUATIONS_AT_A_TIME = 60
_NAMED = 3
_Taken = dict[d.State, list[Value]]


def cited(words: str, place: Place) -> Message:
    return Message(words, " (", place, ")")


def why_stuck(graph: Graph, hopeless: set[int], stepper: ProcessStepper, twin: ProcessStepper) -> str:
    """Why the goal is out of reach from these states. `twin` is the same stepper on a fresh engine."""
    traps = graph.traps(hopeless)
    ending = stepper.ending(traps[0][0])
    if ending is None:
        return _why_stalled(graph, traps[0], stepper, twin)
    # With no hope from the start, the cause is in the steps on the way.
    from_start = len(hopeless) == len(graph.moves)
    ends = [trap[0] for trap in traps if stepper.ending(trap[0]) is ending]
    causes = _causes(stepper, list(graph.moves), twin, failures_only=True) if from_start else ""
    if ending.text:
        # With no hope from the start, the furthest end says the most.
        reason = stepper.said(ending.text, ends[-1 if from_start else 0])
    else:
        taken = {state: values for state, values in _values_in(stepper, ends).items() if not _is_flag(values)}
        reason = f"it ends at {_listed(stepper, taken)}" if taken else "it ends first"
        causes = causes or ("no roll or choice gets there" if from_start and len(ends) > 1 else "")
    return cited(Message(causes, "; ", reason) if causes else reason, ending.place)


def _why_stalled(graph: Graph, trap: list[int], stepper: ProcessStepper, watched: ProcessStepper) -> str:
    """The cause, after the states that have come to rest since the start and those that go round."""
    taken, at_start = _values_in(stepper, trap), _values_in(stepper, graph.start.weights)
    moving = {state: values for state, values in taken.items() if len(values) > 1}
    resting = {
        state: values
        for state, values in taken.items()
        if state not in moving and not _is_flag(values) and values != at_start.get(state)
    }
    causes = _causes(stepper, trap, watched, failures_only=False) or _failing_test(stepper, trap)
    if not causes and not moving:
        causes = "no roll or choice changes anything"
        causes += " that bears on this" if len(taken) < len(stepper.process.states) else ""
    where = [f"stalls at {_listed(stepper, resting)}"] if resting else []
    where += [f"goes round for ever among {_listed(stepper, moving)}"] if moving else []
    if causes and (not where or watched.runtime.hopeless):
        return causes
    stalled = f"it {' and '.join(where)}"
    return Message(stalled, ": ", causes) if causes else stalled


def _values_in(stepper: ProcessStepper, numbers: Iterable[int]) -> _Taken:
    """What each state that the result depends on is in these situations, between steps."""
    seen = list(map(stepper.describe, _between_steps(stepper, numbers)))
    return {
        state: values
        for state in stepper.process.declared.states
        if (
            values := list(
                dict.fromkeys(situation[state.name] for situation in seen if state.name in situation)
            )
        )
    }


def _between_steps(stepper: ProcessStepper, numbers: Iterable[int]) -> list[int]:
    return [n for n in numbers if stepper.sites[n] == stepper.head and type(stepper.frames[n]) is not Sealed]


def _is_flag(values: list[Value]) -> bool:
    return type(values[0]) is bool


def _listed(stepper: ProcessStepper, taken: _Taken) -> str:
    """As in: Square 3 to 7, Side red or blue."""
    say = stepper.runtime.model.say

    def span(values: list[Value]) -> str:
        if type(values[0]) in (int, Fraction):
            values = [*sorted(cast("list[Rational]", values))]
            if len(values) > 2:
                return f"{say(values[0])} to {say(values[-1])}"
        return " or ".join([*map(say, values[:_NAMED]), *(["others"] if len(values) > _NAMED else [])])

    return ", ".join(f"{state.title} {span(values)}" for state, values in taken.items())


def _failing_test(stepper: ProcessStepper, trap: list[int]) -> str:
    """With no labelled rule to name: the first roll in the step itself that always fails."""
    states, step = list(map(stepper.values, _between_steps(stepper, trap))), stepper.process.step
    for index, op in enumerate(step) if 0 < len(states) <= _SITUATIONS_AT_A_TIME else ():
        if isinstance(op, ir.Branch) and not op.cases:
            arm, before = op.arms[0], tuple(operation for operation in step[:index] if _is_rolling(operation))
            body = sliced((*before, ir.Return(arm.test, arm.place)), NONE, refusals=False)
            read = tuple(sorted(live_before(body, NONE)))
            if len(body) > 1 and states[0].keys() - definitions(*step[:index]) >= set(read):
                test = stepper.runtime.roller(ir.Routine(read, body, True, arm.place))
                if all(list(test(*map(state.get, read)).weights) == [False] for state in states):
                    return cited(f"no roll gives `{arm.place.text}`", op.place)
    return ""


def _is_rolling(op: ir.Op) -> bool:
    """Whether it is part of an expression that rolls."""
    names = definitions(op)
    return bool(names) and all(name[0] == "#" for name in names)


def _causes(stepper: ProcessStepper, numbers: list[int], watched: ProcessStepper, failures_only: bool) -> str:
    """What holds in all these situations. The search stops once nothing is left that might."""
    causes = ""
    for start in range(0, len(numbers), _SITUATIONS_AT_A_TIME):
        for number in numbers[start : start + _SITUATIONS_AT_A_TIME]:
            watched.moves(watched.number(stepper.sites[number], stepper.frames[number]))
        if not (causes := why_always(watched.runtime, failures_only)):
            break
    return causes


def why_always(runtime: Runtime, failures_only: bool = False) -> str:
    """What an engine has met so far that explains a foregone conclusion.

    That is a labelled roll that only ever came out one way, with the labelled figure behind it, or else a
    case called hopeless.
    """
    model = runtime.model
    routines = {routine.declared: routine for routine in runtime.results if routine.declared}
    given = {rule: values for rule, routine in routines.items() if (values := _given_by(runtime, routine))}
    foregone = (
        rule
        for rule, values in given.items()
        if rule.label and routines[rule].rolls and len(values) == 1
        if not failures_only or next(iter(values)) is False
    )
    roll = next(foregone, None)
    figures = [
        rule
        for rule, values in given.items()
        if rule.label and rule.parameters and not routines[rule].rolls
        if all(type(value) is int for value in values)
    ]
    for place, reason in runtime.hopeless.items():
        if not any(_got_past(place, routines[rule], given[rule], figures) for rule in given):
            return cited(reason, place)
    if failures_only and not roll:
        return ""
    behind = [rule for rule in figures if roll and rule in model.uses(roll)]
    # A figure explains more than its own parts do; then one that never moved, and then the latest.
    parts = {part for rule in behind or figures for part in model.uses(rule)}
    telling = sorted(behind or figures, key=lambda rule: (rule not in parts, len(given[rule]) == 1))[-1:]
    said = [_always(model, roll, next(iter(given[roll])))] if roll else []
    return Message("; ").join([*said, *(_amount(rule, cast("set[int]", given[rule])) for rule in telling)])


def _given_by(runtime: Runtime, routine: ir.Routine) -> set[Value]:
    results = runtime.results[routine].values()
    return {
        value
        for result in results
        for value in (result.weights if isinstance(result, Pmf) else (seal(result),))
    }


def _got_past(hopeless: Place, routine: ir.Routine, values: set[Value], figures: list[d.Routine]) -> bool:
    """Whether a rule sometimes went on beyond its hopeless case, which is then not the whole story."""

    def called(nodes: Iterable[ir.Node]) -> set[d.Routine | None]:
        return {node.routine.declared for node in nodes if isinstance(node, ir.Call)}

    for count, op in enumerate(routine.body, 1):
        if any(isinstance(node, ir.Stop) and node.place == hopeless for node in walk(op)):
            later = called(walk(*routine.body[count:])) - called(walk_calls(*routine.body[:count]))
            return True in values or not later.isdisjoint(figures)
    return False


def _always(model: d.Model, rule: d.Routine, value: Value) -> str:
    verdict = {True: "always succeeds", False: "never succeeds"}[value] if isinstance(value, bool) else None
    return cited(f"{_lowered(rule.title)} {verdict or f'is always {model.say(value)}'}", rule.place)


def _amount(rule: d.Routine, values: set[int]) -> str:
    return cited(
        f"{_lowered(rule.title)} is {max(values)}{' at most' if len(values) > 1 else ''}", rule.place
    )


def _lowered(title: str) -> str:
    first = title.split()[0]
    return title[0].lower() + title[1:] if first in ("The", "A", "An") else title
