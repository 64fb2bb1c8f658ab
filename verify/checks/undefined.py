"""Terms that the rules rely on and never define, each with what depends on it."""

from __future__ import annotations

from collections.abc import Iterator

from odds.language.values import listed
from verify.findings import Finding
from verify.ledger.context import Context


def check(context: Context) -> Iterator[Finding]:
    model = context.model
    users = [
        *model.questions.values(),
        *model.processes.values(),
        *model.rules.values(),
        *model.tables.values(),
    ]
    for missing in model.missing.values():
        if missing.kind != "missing":
            continue
        direct = [
            (place, f"`{one.name}` relies on it")
            for one in users
            for used, place in model.named_by(one)
            if used is missing
        ]
        questions = [question for question in model.questions.values() if missing in model.uses(question)]
        yield context.finding(
            "undefined",
            missing.name,
            missing.place,
            f"The rules never define {missing.label}",
            extent=f"it bears on {listed([question.name for question in questions])}" if questions else None,
            command=context.command(questions[0], {}) if questions else None,
            help="write the rule, and remove `missing` and `relies on`",
            term=missing.label,
            related=tuple(direct),
        )
