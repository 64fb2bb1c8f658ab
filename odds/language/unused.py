"""The names of a rule or process that play no part in it."""

from __future__ import annotations

from collections.abc import Iterable

from odds.errors import Place
from odds.language import declarations as d
from odds.language import syntax as s


def unused_names(routine: d.Routine, users: Iterable[d.Declaration]) -> dict[str, tuple[Place, str]]:
    """Each with its place and its fault. A user may check a variable with `where`, or change a state with `with`."""
    lines, outside = list(s.walk(routine)), list(s.walk(*users))
    states, step = (routine.states, routine.step) if isinstance(routine, d.Process) else ((), ())
    read = {*s.variables_read(routine), *(state.name for state in states)}
    read.update(*(node.step_names for node in outside if isinstance(node, d.Worked)))
    changed = s.variables_set(*step).union(*(node.names for node in outside if isinstance(node, s.RecordOf)))
    named: list[d.Input | s.Assign] = [*routine.parameters]
    # Where something is hidden, a variable may be there for the players to see.
    if not any(getattr(node, "hidden_from", ()) for node in lines):
        named += [node for node in lines if isinstance(node, s.Assign)]
    unused = {node.name: (node.place, "is never used") for node in reversed(named) if node.name not in read}
    for state in states:
        if isinstance(state.start, s.Literal) and state.name not in changed:
            unused[state.name] = state.place, "never changes"
    return unused
