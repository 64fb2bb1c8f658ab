"""Why something never happens, in the rulebook's own words."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from odds.chains.steps import Decision, Stepper
from odds.exact.engine import Engine
from odds.exact.spread import Spread
from odds.exact.tail import Tail
from odds.language import declarations as d
from odds.language.syntax import If, Node, variables_read, variables_set, walk

if TYPE_CHECKING:
    from odds.chains.graph import Graph

_SITUATIONS_AT_A_TIME = 60
_NAMED = 3
_Taken = dict[d.State, list[Any]]


def cited(node: Node) -> str:
    return f"{node.place.file.rpartition('/')[2]}:{node.place.line}"


def why_stuck(graph: Graph, doomed: set[int], twin: Callable[[], Stepper]) -> str:
    """Why the goal is out of reach from these situations. `twin` makes the same stepper on a fresh engine."""
    stepper, traps = graph.stepper, graph.traps(doomed)
    ending = stepper.ending(traps[0][0])
    if ending is None:
        return _why_stalled(graph, traps[0], twin())
    # With no hope from the start, the cause is in the steps on the way.
    from_start = len(doomed) == len(graph.moves)
    ends = [trap[0] for trap in traps if stepper.ending(trap[0]) is ending]
    causes = _causes(graph, list(graph.moves), twin(), failures_only=True) if from_start else ""
    if ending.message:
        # With no hope from the start, the furthest end says the most.
        reason = stepper.setup.program.text(ending.message)(stepper.situations[ends[-1 if from_start else 0]])
    else:
        taken = {state: values for state, values in values_in(stepper, ends).items() if not _is_flag(values)}
        reason = f"it ends at {_listed(stepper, taken)}" if taken else "it ends first"
        causes = causes or "no roll or choice gets there" * (from_start and len(ends) > 1)
    return f"{causes}; {reason} ({cited(ending)})" if causes else f"{reason} ({cited(ending)})"


def _why_stalled(graph: Graph, trap: list[int], watched: Stepper) -> str:
    """The cause, after the states that have come to rest since the start and those that go round."""
    stepper = graph.stepper
    taken, at_start = values_in(stepper, trap), values_in(stepper, graph.start.weights)
    moving = {state: values for state, values in taken.items() if len(values) > 1}
    resting = {
        state: values
        for state, values in taken.items()
        if state not in moving and not _is_flag(values) and values != at_start.get(state)
    }
    causes = _causes(graph, trap, watched, failures_only=False) or _failing_test(stepper, trap)
    if not causes and not moving:
        causes = "no roll or choice changes anything"
        causes += " that bears on this" * (len(taken) < len(stepper.process.states))
    where = [f"stalls at {_listed(stepper, resting)}"] * bool(resting)
    where += [f"goes round for ever among {_listed(stepper, moving)}"] * bool(moving)
    if causes and (not where or watched.engine.hopeless):
        return causes
    return f"it {' and '.join(where)}" + f": {causes}" * bool(causes)


def values_in(stepper: Stepper, numbers: Iterable[int]) -> _Taken:
    """What each state that the result depends on is in these situations, between steps."""
    seen = [stepper.describe(n) for n in numbers if not isinstance(stepper.situations[n], Decision)]
    seen = [{name: value for name, value in one.items() if type(value) is not Tail} for one in seen]
    return {
        state: values
        for state in stepper.process.states
        if (values := list(dict.fromkeys(one[state.name] for one in seen if state.name in one)))
    }


def _is_flag(values: list[Any]) -> bool:
    return type(values[0]) is bool


def _listed(stepper: Stepper, taken: _Taken) -> str:
    """As in: Square 3 to 7, Side red or blue."""
    say = stepper.engine.model.say

    def span(values: list[Any]) -> str:
        if len(values) > 2 and type(values[0]) in (int, Fraction):
            return f"{say(min(values))} to {say(max(values))}"
        values = sorted(values) if type(values[0]) in (int, Fraction) else values
        return " or ".join([*map(say, values[:_NAMED]), *["others"] * (len(values) > _NAMED)])

    return ", ".join(f"{state.title} {span(values)}" for state, values in taken.items())


def _failing_test(stepper: Stepper, trap: list[int]) -> str:
    """With no labelled rule to name: the first roll in the step itself that always fails."""
    slots = stepper.setup.program.slots.items()
    frames = (frame for number in trap if not isinstance(frame := stepper.situations[number], Decision))
    states = [{name: frame[slot] for name, slot in slots if frame[slot] is not None} for frame in frames]
    changed: set[str] = set()
    for line in stepper.process.step if 0 < len(states) <= _SITUATIONS_AT_A_TIME else ():
        if isinstance(line, If) and stepper.engine.model.rolls(line.test):
            read = variables_read(line.test)
            if read <= states[0].keys() - changed:
                tries = (stepper.engine.evaluate(line.test, {n: state[n] for n in read}) for state in states)
                if all(list(tried.weights) == [False] for tried in tries):
                    return f"no roll gives `{line.test.place.text}` ({cited(line)})"
        changed |= variables_set(line)
    return ""


def _causes(graph: Graph, numbers: list[int], watched: Stepper, failures_only: bool) -> str:
    """What holds in all these situations. The search stops once nothing is left that might."""
    causes = ""
    for start in range(0, len(numbers), _SITUATIONS_AT_A_TIME):
        for number in numbers[start : start + _SITUATIONS_AT_A_TIME]:
            watched.moves(watched.number(graph.stepper.situations[number]))
        if not (causes := why_always(watched.engine, failures_only)):
            break
    return causes


def why_always(engine: Engine, failures_only: bool = False) -> str:
    """What an engine has met so far that explains a foregone conclusion.

    That is a labelled roll that only ever came out one way, with the labelled figure behind it, or else a
    case called hopeless.
    """
    given = {rule: values for rule in engine.results if (values := _values_of(engine, rule))}
    foregone = (
        rule
        for rule, values in given.items()
        if rule.label and engine.model.rolls(rule) and len(values) == 1
        if not failures_only or next(iter(values)) is False
    )
    roll = next(foregone, None)
    figures = [
        rule
        for rule, values in given.items()
        if rule.label and rule.parameters and not engine.model.rolls(rule)
        if all(type(value) is int for value in values)
    ]
    for line, reason in engine.hopeless.items():
        if not any(_got_past(engine.model, line, rule, given[rule], figures) for rule in given):
            return f"{reason} ({cited(line)})"
    if failures_only and not roll:
        return ""
    behind = [rule for rule in figures if roll and rule in engine.model.uses(roll)]
    # A figure explains more than its own parts do; then one that never moved, and then the latest.
    parts = {part for rule in behind or figures for part in engine.model.uses(rule)}
    telling = sorted(behind or figures, key=lambda rule: (rule not in parts, len(given[rule]) == 1))[-1:]
    said = [_always(engine, roll, next(iter(given[roll])))] if roll else []
    return "; ".join([*said, *(_amount(rule, given[rule]) for rule in telling)])


def _values_of(engine: Engine, rule: d.Rule) -> set[Any]:
    results = engine.results[rule].values()
    return {
        value for result in results for value in (result.weights if isinstance(result, Spread) else (result,))
    }


def _got_past(model: d.Model, hopeless: Node, rule: d.Rule, values: set[Any], figures: list[d.Rule]) -> bool:
    """Whether a rule sometimes went on beyond its hopeless case, which is then not the whole story."""
    for count, line in enumerate(rule.body, 1):
        if hopeless in walk(line):
            earlier = {used for done in rule.body[:count] for used in model.uses(done)}
            later = {named for rest in rule.body[count:] for named, _ in model.named_by(rest)}
            return True in values or not (later - earlier).isdisjoint(figures)
    return False


def _always(engine: Engine, rule: d.Rule, value: object) -> str:
    verdict = {True: "always succeeds", False: "never succeeds"}[value] if isinstance(value, bool) else None
    return f"{_lowered(rule.title)} {verdict or f'is always {engine.model.say(value)}'} ({cited(rule)})"


def _amount(rule: d.Rule, values: set[int]) -> str:
    return f"{_lowered(rule.title)} is {max(values)}{' at most' * (len(values) > 1)} ({cited(rule)})"


def _lowered(title: str) -> str:
    first = title.split()[0]
    return title[0].lower() + title[1:] if first in ("The", "A", "An") else title
