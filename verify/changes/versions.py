"""Two versions of a rulebook: what differs between them, and what depends on that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from odds.answers.inputs import work_outs
from odds.answers.options import settings_behind
from odds.core import ir
from odds.core.analysis import walk_calls
from odds.core.lowering import Program
from odds.core.questions import lowered
from odds.language import changes
from odds.language import declarations as d
from odds.language.changes import Key
from odds.language.values import listed
from verify.changes.results import Change
from verify.findings import Remark

_NOTES = ("missing", "assumption")
"""These say where a rule came from, and move no figure."""


class Versions:
    def __init__(self, old: d.Model, new: d.Model) -> None:
        self.old, self.new = old, new
        self.declared = changes.declared(old), changes.declared(new)
        self._keys = {declared: key for namespace in self.declared for key, declared in namespace.items()}
        self.changed = {key: self._change(key) for key in changes.changed(old, new)}

    def _change(self, key: Key) -> Change:
        before, after = (namespace.get(key) for namespace in self.declared)
        declared = after or before
        assert declared
        detail = ""
        if isinstance(before, d.Input) and isinstance(after, d.Input):
            defaults = self.old.say(before.default), self.new.say(after.default)
            ranges = _range(self.old, before, after), _range(self.new, after, before)
            detail = ", ".join(f"{a} → {b}" for a, b in (ranges, defaults) if a != b)
        return Change(kind=key[0], name=key[1], how=_how(before, after), place=declared.place, detail=detail)

    @property
    def common_questions(self) -> list[tuple[d.Question, d.Question]]:
        return [
            (self.old.questions[name], question)
            for name, question in self.new.questions.items()
            if name in self.old.questions
        ]

    def of_questions(self) -> Iterator[Change]:
        """The inputs and results that each question gained or lost."""
        for pair in self.common_questions:
            inputs = [
                {declared.name: declared.place for declared in question.parameters} for question in pair
            ]
            results = [{show.name: show.place for show in question.shows} for question in pair]
            for kind, (before, after) in (("input", inputs), ("result", results)):
                for name, place in {**before, **after}.items():
                    said = f"{name} in {pair[1].name}"
                    if (name in before) != (name in after) and (kind, said) not in self.changed:
                        yield Change(
                            kind=kind, name=said, how=_how(before.get(name), after.get(name)), place=place
                        )

    def behind(self, name: str, result: str | None) -> list[Change]:
        """The changes that a result depends on; with no result, those that may forbid the question."""
        old, new = self.old.questions[name], self.new.questions[name]
        used = [
            declared
            for model, asked in ((self.new, new), (self.old, old))
            for declared in _uses(model, asked, result)
        ]
        keys = [self._keys.get(declared) for declared in used]
        keys += [("question", name)] * changes.result_differs(old, new, result or "#none")
        return [
            self.changed[key] for key in dict.fromkeys(keys) if key in self.changed and key[0] not in _NOTES
        ]

    def unasked(self) -> Iterator[Remark]:
        """The changed rules, tables and processes that no question of both versions uses."""
        asked = {
            self._keys.get(used)
            for pair in self.common_questions
            for model, question in zip((self.old, self.new), pair, strict=True)
            for part in (question, *(line.value for line in work_outs(question)))
            for used in model.uses(part)
        }
        for key, change in self.changed.items():
            if change.how == "changed" and change.kind in ("rule", "table", "process") and key not in asked:
                message = f"{change.kind} `{change.name}`: no question of both versions uses it, so it has no figures"
                yield Remark(place=change.place, message=message)

    def settings_read(self, name: str, results: Iterable[str | None]) -> set[str]:
        """The rulings and settings that these results depend on, in either version."""
        return {
            used.name
            for model in (self.old, self.new)
            for result in results
            for used in _uses(model, model.questions[name], result)
            if used is model.settings.get(used.name)
        }

    def about_inputs(self, question: str, names: Iterable[str]) -> list[Change]:
        """The changes that may give these inputs other values."""
        keys = [
            (kind, spelling)
            for name in names
            for kind in ("input", "work out")
            for spelling in (name, f"{name} in {question}")
        ]
        return [self.changed[key] for key in keys if key in self.changed]

    def behind_sheet(self, question: str) -> list[Change]:
        """The changes to a question's `work out` lines, and to what they read."""
        keys: list[Key | None] = []
        for model in (self.new, self.old):
            for line in work_outs(model.questions[question]):
                keys += [("work out", line.name), ("work out", f"{line.name} in {question}")]
                keys += [self._keys.get(used) for used in model.uses(line.value)]
                keys += [("input", read.name) for read in (*line.needs, *line.lists)]
        return [self.changed[key] for key in dict.fromkeys(keys) if key in self.changed]


def _how(before: object, after: object) -> Literal["added", "removed", "changed"]:
    return "added" if before is None else "removed" if after is None else "changed"


def _range(model: d.Model, declared: d.Input, other: d.Input) -> str:
    """Of many options, only those that the other lacks."""
    ours, theirs = (each.domain.options if each.domain else () for each in (declared, other))
    if len(ours) > 4 and theirs:
        own = [model.say(option) for option in ours if option not in theirs]
        return f"{len(ours)} options" + (f" with {listed(own)}" if own else "")
    return str(declared.domain)


def _uses(model: d.Model, question: d.Question, result: str | None) -> Iterator[d.Declaration]:
    asked = lowered(Program.of(model), question)
    parts = [(shown.routine, shown.uses) for shown in asked.results if shown.name == result]
    for routine, uses in parts if result else [(asked.guard, asked.guard_uses)]:
        yield from uses
        applied = (node for node in walk_calls(*routine.body) if isinstance(node, ir.Apply))
        named = (node.operands[0] for node in applied if node.operator == "reading")
        read = {operand.value for operand in named if isinstance(operand, ir.Const)}
        yield from (setting for setting in settings_behind(model, question) if setting.name in read)
