"""Terms that the rules rely on and never define; and rules that nothing uses, and that cannot be checked alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from odds.core.subjects import roots_of
from odds.language import declarations as d
from odds.language.values import listed
from verify.findings import Finding
from verify.ledger.obligation import Inspected


class IsDefined(Inspected):
    check = "undefined"

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Note]:
        return [note for note in model.missing.values() if note.kind == "missing"]

    @classmethod
    def reads(cls, model: d.Model, missing: d.Declaration) -> list[d.Declaration]:
        users = (
            *model.questions.values(),
            *model.processes.values(),
            *model.rules.values(),
            *model.tables.values(),
        )
        return [user for user in users if missing in model.uses(user)]

    def results(self) -> Iterator[Finding]:
        model, missing = self.context.model, self.declared
        users = self.reads(model, missing)
        questions = [user for user in users if isinstance(user, d.Question)]
        yield self.context.finding(
            self.check,
            missing.name,
            missing.place,
            f"The rules never define {missing.label}",
            extent=f"it bears on {listed([question.name for question in questions])}" if questions else None,
            reproduction=self.context.reproduction(questions[0], {}) if questions else None,
            help="write the rule, and remove `missing` and `relies on`",
            term=missing.label,
            related=tuple(
                (place, f"`{user.name}` relies on it")
                for user in users
                for used, place in model.named_by(user)
                if used is missing
            ),
        )

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return ()


class IsUsed(Inspected):
    check = "unreachable"

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Routine]:
        roots = roots_of(model)
        reached = {*roots, *(used for root in (*roots, *model.tables.values()) for used in model.uses(root))}
        return [
            routine
            for routine in (*model.rules.values(), *model.processes.values())
            if routine not in reached
        ]

    def results(self) -> Iterator[Finding]:
        name = self.declared.name
        yield self.context.finding(
            self.check,
            name,
            self.place,
            f"Nothing uses `{name}`, and it cannot be checked alone, since it has parameters without ranges",
            detail="unused",
            help="use it in a question, give each parameter a range, or remove it",
        )
