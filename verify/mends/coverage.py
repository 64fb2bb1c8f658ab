"""The numbers and comparisons that could change by one step with no example, claim, marked figure or prose noticing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import groupby

import odds
from odds.language import declarations as d
from verify.checking import Run, Verification
from verify.checks import figures
from verify.checks.claims import ClaimHolds
from verify.checks.examples import ExampleAgrees
from verify.findings import Loose
from verify.ledger.cache import Cache, key_of
from verify.ledger.parallel import Job, results_of
from verify.mends.pinning import pin
from verify.mends.planting import Mutant, planted, steps_in
from verify.prose.pairing import mismatches_in, passages


def loose_in(verification: Verification, cache: Cache, run: Run) -> tuple[Loose, ...]:
    """One job for each declaration, whose key is all that uses it."""
    context, model = verification.context, verification.context.model
    everything = [*model.routines, *model.examples.values()]
    marks = [document.lines for document in model.documents if document.marks]
    jobs = []
    for owner in (
        *model.settings.values(),
        *model.rules.values(),
        *model.processes.values(),
        *model.questions.values(),
    ):
        if mutants := list(steps_in(context, owner)):
            users = [user for user in everything if user is owner or owner in model.uses(user)]
            rests_on = verification.ledger.slicer.of([owner, *users])
            prose = next(document.lines for document in model.documents if document.file == owner.place.file)
            key = key_of("coverage", rests_on.digest, prose, marks, context.readings, context.limits)
            work = partial(_Trial(verification, cache, users).loose, owner, mutants)
            jobs.append(Job(key, work, f"coverage of {owner.name}", rests_on.lines))
    return tuple(sorted((loose for found in run(jobs) for loose in found), key=lambda loose: loose.place))


class _Trial:
    def __init__(
        self,
        verification: Verification,
        cache: Cache,
        users: list[d.Declaration],
    ) -> None:
        self._original, self._cache, self._users = verification, cache, users

    def loose(self, owner: d.Declaration, mutants: list[Mutant]) -> tuple[Loose, ...]:
        known, found = self._objections(self._original.context.model, owner), []
        for place, steps in groupby(mutants, key=lambda mutant: mutant.place):
            unnoticed = None
            for mutant, changed in self._unnoticed(list(steps), owner, known):
                line = pin(
                    self._original.context,
                    changed.context,
                    self._users,
                    f"{owner.name}_{place.line}_{place.column}",
                )
                if line or not unnoticed:
                    unnoticed = Loose(place=place, subject=owner.name, change=mutant.change, pin=line)
                if line:
                    break
            found += [unnoticed] if unnoticed else []
        return tuple(found)

    def _unnoticed(
        self, mutants: list[Mutant], owner: d.Declaration, known: Counter[object]
    ) -> Iterator[tuple[Mutant, Verification]]:
        context = self._original.context
        for mutant in mutants:
            if (model := planted(context.model, mutant, context.limits)) and self._objections(
                model, owner
            ) <= known:
                yield mutant, self._verification(model)

    def _verification(self, model: d.Model) -> Verification:
        context, limits = self._original.context, self._original.context.limits
        readings = {name: context.readings[name] for name in context.settled}
        return Verification(odds.Rulebook(model, limits), readings, limits, (ExampleAgrees, ClaimHolds))

    def _objections(self, model: d.Model, owner: d.Declaration) -> Counter[object]:
        """What the prose, and the examples, claims and marked figures that use the owner, find wrong."""
        names = {user.name for user in self._users}
        verification = self._verification(model)
        jobs = [job for declared, job in verification.ledger.jobs.items() if declared.name in names]
        findings = [
            found
            for entries in results_of(jobs, self._cache)
            for entry in entries
            for found in entry.findings
        ]
        for document in model.documents:
            if any(question.name in names for question in figures.asked_in(verification.book, document)):
                findings += figures.check(verification.book, document).findings
        prose = Counter[object](pair.prose.place for pair in mismatches_in(passages(model, owner.place.file)))
        return prose + Counter(found.fingerprint for found in findings if found.check != "unknown")
