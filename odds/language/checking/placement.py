"""Where totals may change in a process, and where rolls may stand in a question."""

from __future__ import annotations

from odds.errors import RulebookError
from odds.language import declarations as d
from odds.language import syntax as s


def guard_step(process: d.Process, fixed: set[str]) -> None:
    """A step changes only its states, and only ever adds to or takes from a total."""
    totals = {state.name for state in process.states if state.total}
    bumps = set()
    for node in s.walk(*process.step, *process.endings, *process.claims):
        changed = (
            node.name if isinstance(node, s.Assign) else getattr(getattr(node, "binder", None), "name", "")
        )
        if isinstance(node, s.Deal):
            changed = node.deck if node.deck in fixed else node.name
        if changed in fixed:
            raise RulebookError(
                f"`{changed}` is fixed for the whole process", node.place, f"declare `state {changed} = ...`"
            )
        match node:
            case s.Assign(value=s.Operation(name="+" | "-", operands=(s.Word() as word, _))) if (
                word.name == changed
            ):
                bumps.add(word)
            case _ if changed in totals or (
                isinstance(node, s.Word) and node.name in totals and node not in bumps
            ):
                help = "to read or reset it, declare it a `state`"
                raise RulebookError(
                    "within its process, a total can only be changed with `+=` and `-=`", node.place, help
                )


def follow_rolls(model: d.Model, lines: s.Block, rolled: set[str], by_chance: bool) -> None:
    """Notes which results of a question depend on chance, and refuses what would mislead if it did."""

    def varies(node: s.Node) -> bool:
        if isinstance(node, s.Measure):
            return False
        return model.rolls(node) or bool(s.variables_read(node) & rolled)

    for line in lines:
        own = s.heads(line)
        shown = line.value if isinstance(line, s.Show) else None
        for node in s.walk(*own):
            measured = isinstance(node, s.Measure) and node is not shown
            started = isinstance(node, s.Query) or s.starts_process(node)
            if (measured or started) and (names := s.variables_read(node) & rolled):
                help = "make the roll inside it instead"
                raise RulebookError(
                    f"`{min(names)}` has already been rolled, so this has no one value", node.place, help
                )
        chancy = by_chance or any(varies(part) for part in own)
        if isinstance(line, s.Show):
            if by_chance or (line.unless and varies(line.unless)):
                raise RulebookError(
                    "whether a result is shown cannot depend on a roll",
                    line.place,
                    "show `a if test else b` instead",
                )
            if varies(line.value):
                model.random_shows.add(line)
        elif isinstance(line, s.Assign | s.Deal | s.Repeat | s.For) and (chancy or varies(line)):
            rolled |= s.variables_set(line)
        follow_rolls(model, sum(s.blocks(line), ()), rolled, chancy)


def guard_conditions(lines: s.Block) -> None:
    """Each look at a process is a trace of its own, so a condition on one says nothing about another."""
    sources: dict[str, set[s.Query]] = {}

    def looks(node: s.Node) -> set[s.Query]:
        if isinstance(node, s.Query):
            return set() if s.starts_process(node) else {node}
        if isinstance(node, s.Word):
            return sources.get(node.name, set())
        return set() if isinstance(node, s.Measure) else set().union(*map(looks, s.children(node)))

    nodes = list(s.walk(*lines))
    for node in nodes if any(isinstance(node, s.Given) for node in nodes) else ():
        if isinstance(node, s.Assign):
            sources[node.name] = sources.get(node.name, set()) | looks(node.value)
        elif isinstance(node, s.Given):
            own = looks(node.subject)
            if {look.run for look in own} & {look.run for look in looks(node.test) - own}:
                help = "put `given` between the two looks themselves: run.health at end given ever run.hurt"
                raise RulebookError(
                    "this condition is about another playing of the process", node.test.place, help
                )
