"""Which variables still matter at each line, and which lines a result does not need."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.syntax import variables_read

Live = frozenset[str]


def live_before(lines: s.Block, live: Live) -> Live:
    """The variables whose values matter before the lines, given those that matter after them."""
    for line in reversed(lines):
        match line:
            case s.Assign():
                live = live - {line.name} | variables_read(line.value)
            case s.Give():
                live = frozenset(variables_read(line.value))
            case s.If():
                live = (
                    live_before(line.then, live)
                    | live_before(line.otherwise, live)
                    | variables_read(line.test)
                )
            case s.Cases():
                ways = [live_before(arm.body, live) | variables_read(arm.test) for arm in line.arms]
                live = frozenset().union(
                    *ways, () if line.otherwise is None else live_before(line.otherwise, live)
                )
            case s.Repeat():
                live = live_in_loop(line, live)
            case s.For():
                live = live_in_loop(line, live) | variables_read(line.binder)
            case s.Choose():
                live = (live | variables_read(line)) - {line.binder.name} | variables_read(line.binder)
            case _:
                live = live | variables_read(line)
    return live


def live_in_loop(loop: s.Repeat | s.For, after: Live) -> Live:
    """The variables that matter each time round the loop. One pass finds them all."""
    if isinstance(loop, s.Repeat):
        return live_before(loop.body, after | variables_read(loop.until))
    tested = variables_read(loop.binder.test) if loop.binder.test else set()
    return (after | live_before(loop.body, after) | tested) - {loop.binder.name}


def sliced(lines: s.Block, live: Live, must_keep: Callable[[s.Node], bool]) -> s.Block:
    """The lines without those that can change neither a live variable nor whether the rules refuse."""
    kept: list[s.Line] = []
    for line in reversed(lines):
        match line:
            case s.Assign() if line.name not in live and not must_keep(line.value):
                continue
            case s.Relies():
                continue
            case s.If():
                line = replace(
                    line,
                    then=sliced(line.then, live, must_keep),
                    otherwise=sliced(line.otherwise, live, must_keep),
                )
                if not (line.then or line.otherwise or must_keep(line.test)):
                    continue
            case s.Cases():
                arms = tuple(replace(arm, body=sliced(arm.body, live, must_keep)) for arm in line.arms)
                line = replace(
                    line, arms=arms, otherwise=line.otherwise and sliced(line.otherwise, live, must_keep)
                )
            case s.Repeat() | s.For() if not (s.variables_set(line) & live or must_keep(line)):
                continue
        kept.append(line)
        live = live_before((line,), live)
    return tuple(reversed(kept))


def only_added_to(name: str, lines: s.Block, but_for: Iterable[s.Node] = ()) -> bool:
    """Whether the lines do nothing with a variable but `+=` and `-=`, as they would with a total."""
    nodes = list(s.walk(*lines))
    changes = [node.value for node in nodes if isinstance(node, s.Assign) and node.name == name]
    added_to = [c.operands[0] for c in changes if isinstance(c, s.Operation) and c.name in ("+", "-")]
    reads = [node for node in nodes if isinstance(node, s.Word | s.Binder) and node.name == name]
    return len(added_to) == len(changes) and set(added_to) == set(reads) - set(s.walk(*but_for))


def tallies_of(line: s.Repeat) -> list[str]:
    """The variables that cannot bear on how a loop goes on: it adds to them, and reads them only to give a result."""
    gives = [node for node in s.walk(*line.body) if isinstance(node, s.Give)]
    names = s.variables_set(line) - s.variables_read(line.until)
    return [name for name in sorted(names) if only_added_to(name, line.body, but_for=gives)]


def can_refuse(model: d.Model, node: s.Node) -> bool:
    return any(isinstance(part, s.Require) for part in s.walk(node, *model.uses(node)))
