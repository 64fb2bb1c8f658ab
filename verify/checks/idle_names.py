"""A parameter or variable that no line reads, and a state that no line changes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from odds.language import declarations as d
from odds.language import syntax as s
from verify.checks.idle_inputs import HasAnEffect
from verify.findings import Entry, Finding
from verify.ledger.obligation import Inspected


class NamesAreUsed(Inspected):
    check = "no-effect"
    declared: d.Routine

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Routine]:
        return [*model.rules.values(), *model.processes.values()]

    @classmethod
    def reads(cls, model: d.Model, declared: d.Routine) -> list[d.Declaration]:
        """An example may check a variable with `where`, and a look may change a state with `with`."""
        users = (*model.examples.values(), *model.questions.values(), *model.rules.values())
        return [user for user in users if declared in model.uses(user)]

    def results(self) -> Iterator[Finding]:
        context, declared = self.context, self.declared
        lines, outside = list(s.walk(declared)), list(s.walk(*self.reads(context.model, declared)))
        states, step = (declared.states, declared.step) if isinstance(declared, d.Process) else ((), ())
        read = {*s.variables_read(declared), *(state.name for state in states)}
        read.update(*(node.step_names for node in outside if isinstance(node, d.Worked)))
        changed = s.variables_set(*step).union(
            *(node.names for node in outside if isinstance(node, s.RecordOf))
        )
        # Where something is hidden, a variable may be there for the players to see.
        is_open = not any(getattr(node, "hidden_from", ()) for node in lines)
        named = [*declared.parameters, *(node for node in lines if is_open and isinstance(node, s.Assign))]
        idle = {node.name: (node.place, "is never used") for node in reversed(named) if node.name not in read}
        for state in states:
            if isinstance(state.start, s.Literal) and state.name not in changed:
                idle[state.name] = state.place, "never changes"
        for name, (place, fault) in idle.items():
            message, help = (
                f"{declared.title}: `{name}` {fault}",
                "add the line that is missing, or take it out",
            )
            yield context.finding(self.check, declared.name, place, message, detail=f"name {name}", help=help)

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return ()

    @classmethod
    def reported(cls, own: list[Entry], everything: Sequence[Entry]) -> list[Entry]:
        """An input that is reported as idle speaks for the lines that name it."""
        others = (entry for entry in everything if entry.kind == HasAnEffect.__name__)
        inputs = {found.detail for entry in others for found in entry.findings}

        def is_new(found: Finding) -> bool:
            return inputs.isdisjoint(re.findall(r"\w+", found.place.source.lower()))

        return [replace(entry, findings=tuple(filter(is_new, entry.findings))) for entry in own]
