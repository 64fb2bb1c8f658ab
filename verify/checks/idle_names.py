"""A parameter or variable that no line reads, and a state that no line changes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from odds.language import declarations as d
from odds.language.unused import unused_names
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
        users = (*model.examples.values(), *model.questions.values(), *model.rules.values())
        return [user for user in users if declared in model.uses(user)]

    def results(self) -> Iterator[Finding]:
        context, declared = self.context, self.declared
        help = "add the line that is missing, or take it out"
        for name, (place, fault) in unused_names(declared, self.reads(context.model, declared)).items():
            message = f"{declared.title}: `{name}` {fault}"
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
