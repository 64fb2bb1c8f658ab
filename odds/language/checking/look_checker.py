"""Checks chances and means, conditions, and looks at a process."""

from __future__ import annotations

from collections.abc import Iterator

from odds.errors import RulebookError, suggest
from odds.language import syntax as s
from odds.language.checking.collection_checker import CollectionChecker
from odds.language.checking.expression_checker import Environment
from odds.language.types import ANY, NUMBER, TRUTH, Kind

_SUBJECTS = {"wait": TRUTH, "ever": TRUTH, "from": TRUTH, "highest": NUMBER, "lowest": NUMBER}


class LookChecker(CollectionChecker):
    def unconditioned(self, node: s.Expr, known: Environment) -> s.Expr:
        """Where `given` may stand: checks any condition, and gives the value that it is about."""
        if not isinstance(node, s.Given):
            return node
        self.expect(node.test, TRUTH, known)
        if isinstance(node.subject, s.Measure):
            inner = f"{node.subject.kind}({node.subject.subject.place.text} given {node.test.place.text})"
            raise RulebookError("a condition goes inside the brackets", node.place, f"write {inner}")
        own = [part for part in _unmeasured(node.subject) if isinstance(part, s.Dice | s.Call)]
        for part in _unmeasured(node.test):
            if any(s.alike(part, other) and self.model.rolls(other) for other in own):
                help = "to speak of one roll on both sides, give it a name first"
                raise RulebookError("this is a fresh roll, not the one before `given`", part.place, help)
        return node.subject

    def _given(self, node: s.Given, known: Environment) -> Kind:
        help = "it goes after the whole value of a `show` or a rule, or directly in chance(...) or mean(...)"
        raise RulebookError("`given` cannot stand here", node.place, help)

    def _measure(self, node: s.Measure, known: Environment) -> Kind:
        subject = self.unconditioned(node.subject, known)
        if node.kind == "mean" and isinstance(subject, s.Query) and subject.kind == "wait":
            self.any_kind(subject, known)
        else:
            self.expect(subject, TRUTH if node.kind == "chance" else NUMBER, known)
        return NUMBER

    def _query(self, node: s.Query, known: Environment) -> Kind:
        run = self._word(s.Word(node.place, node.run), known)
        self.give_up_on(run)
        if run.name != "run":
            raise RulebookError(
                f"`{node.run}` is {run} here", node.place, "give the process a name of its own"
            )
        if node.kind == "plan":
            if not isinstance(node.subject, s.Word):
                raise RulebookError(
                    "`plan of` takes a process under way", node.subject.place, f"write `plan of {node.run}`"
                )
            return Kind("plan")
        if any(isinstance(part, s.Query) for part in s.walk(node.subject)) or any(
            self.model.rolls(part) for part in (node.subject, node.steps) if part
        ):
            raise RulebookError(
                "a look at a process cannot itself roll", node.place, "make the roll in its step"
            )
        if node.given:
            self.fit(node.given, self._query(node.given, known), TRUTH)
        if node.steps:
            self.expect(node.steps, NUMBER, known)
        inner = known | {node.run: Kind("record", fields=run.fields)}
        found = self.expect(node.subject, _SUBJECTS.get(node.kind, ANY), inner)
        if node.kind == "with":
            self._changed_states(node.subject, found, run)
        if node.kind in ("long run", "rate"):
            self._without_end(node, run)
        if node.kind == "chain":
            _refuse_unnamable(node.subject, found)
        if s.starts_process(node):
            return run
        return Kind(node.kind) if node.kind in ("wait", "chain") else found

    def _without_end(self, node: s.Query, run: Kind) -> None:
        """A state has a share of the steps, and a total has a rate."""
        totals = {state.name for state in self.model.processes[min(run.names)].states if state.total}
        read = [
            part
            for part in s.walk(node.subject)
            if isinstance(part, s.Field)
            and part.name in totals
            and s.variables_read(part.record) == {node.run}
        ]
        if node.kind == "long run" and read:
            help = f"ask what it gains a step: rate of {read[0].place.text}"
            raise RulebookError("a total does not settle down in the long run", read[0].place, help)
        if node.kind == "rate" and read != [node.subject]:
            help = (
                f"write (rate of {read[0].place.text}) in a sum"
                if read
                else "ask for a state `in the long run`"
            )
            raise RulebookError("`rate of` takes one total of the process", node.subject.place, help)

    def _changed_states(self, changes: s.Expr, found: Kind, run: Kind) -> None:
        assert isinstance(changes, s.RecordOf)
        process = self.model.processes[min(run.names)]
        states = [state.name for state in process.states if not state.total]
        for value, (name, kind) in zip(changes.values, found.fields, strict=True):
            if name not in states:
                is_total = any(state.name == name for state in process.states)
                help = "a total always starts from 0" if is_total else suggest(name, states)
                raise RulebookError(f"`{name}` is not a state of `{process.name}`", changes.place, help)
            self.fit(value, kind, dict(run.fields)[name])

    def _aim(self, node: s.Aim, known: Environment) -> Kind:
        found = self._query(node.query, known)
        if node.query.kind == "end":
            self.fit(node.query, found, NUMBER)
        return known[node.query.run]


def _unmeasured(node: s.Node) -> Iterator[s.Node]:
    """Its parts, but for those inside a chance or a mean, where nobody takes a roll for one that was made."""
    if not isinstance(node, s.Measure):
        yield node
        for child in s.children(node):
            yield from _unmeasured(child)


def _refuse_unnamable(chain: s.Expr, found: Kind) -> None:
    assert isinstance(chain, s.RecordOf)
    for part, (_, kind) in zip(chain.values, found.fields, strict=True):
        if kind.name in ("list", "record", "table"):
            help = "use a number, a named outcome, or yes or no"
            raise RulebookError(f"a link of a chain cannot be {kind}", part.place, help)
