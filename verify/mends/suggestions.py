"""For each finding, the smallest change to one number that removes it and brings no other.

Candidates are screened on the finding's witnesses, which is quick. One that passes is written into the
text, and the rulebook is verified again.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import odds
from odds.errors import OddsError, Place
from odds.language import declarations as d
from odds.language.changes import declared
from verify.checking import Run, Verification, reports_of
from verify.checks.examples import ExampleAgrees
from verify.findings import Entry, Finding, Report, merged
from verify.ledger.cache import Cache, key_of
from verify.ledger.context import Context
from verify.ledger.ledger import Posting
from verify.ledger.obligation import AnyObligation
from verify.ledger.parallel import Job, results_of
from verify.ledger.verdicts import entries_of, obligation_at, still_shows
from verify.mends.numbers import Written, edited, numbers_in, on_line

_STEPS = (1, 2, 3, 5, 10, 30, 100)
_MOST_RECHECKS = 10
_MOST_VERIFICATIONS = 3
_MOST_REWRITES = 60
_NOT_ABOUT_NUMBERS = ("undefined", "unknown", "ambiguity", "dice-notation", "near-duplicate")
Change = tuple[Written, int]


def with_suggestions(original: Verification, report: Report, cache: Cache, run: Run) -> Report:
    texts = [(document.file, document.lines) for document in original.book.documents]
    search, context = _Search(original, report, cache), original.context
    jobs = [
        Job(
            key_of(
                texts,
                context.readings,
                sorted(context.settled),
                context.limits,
                finding.fingerprint,
                finding.place,
            ),
            partial(search.suggestion, finding),
            f"a mend for {finding.subject}",
        )
        for finding in report.findings
    ]
    suggestions = zip(report.findings, run(jobs), strict=True)
    return replace(
        report, findings=tuple(replace(finding, suggestion=said or None) for finding, said in suggestions)
    )


class _Search:
    def __init__(self, original: Verification, report: Report, cache: Cache) -> None:
        self._original, self._before = original, Counter(finding.fingerprint for finding in report.findings)
        self._run: Run = lambda jobs: results_of(jobs, cache)
        self._keys = {declaration: key for key, declaration in declared(original.context.model).items()}
        postings = reversed(original.ledger.at_fault())
        self._postings = {
            found.fingerprint: posting for posting in postings for found in posting.entry.findings
        }

    def suggestion(self, finding: Finding) -> str:
        if finding.check in _NOT_ABOUT_NUMBERS:
            return ""
        posting, context = self._postings.get(finding.fingerprint), self._edited().context
        has_witness = posting and posting.declared in self._keys and not isinstance(posting.declared, d.Table)
        if posting and has_witness and finding.check != "unreachable":
            changes = self._by_witness(context, posting, finding)
        else:
            changes = self._by_rewriting(context, posting, finding)
        for number, value in islice(changes, _MOST_VERIFICATIONS):
            with suppress(OddsError):
                (again,) = reports_of([self._edited(number, value)], self._run, explain=False)
                after = Counter(found.fingerprint for found in again.findings)
                if after[finding.fingerprint] < self._before[finding.fingerprint] and after <= self._before:
                    line = " ".join(number.line_with(value).split())
                    return f"change {number.value} to {value} at {number.place}, to read `{line}`"
        return ""

    def _edited(self, number: Written | None = None, value: int = 0) -> Verification:
        """With a model of its own, whose numbers can be changed in place."""
        context = self._original.context
        change = (number.place, [number.line_with(value)]) if number else (None, [])
        book = odds.Rulebook(
            edited(context.model, context.limits, *change), context.limits, self._original.book._path
        )
        return Verification(book, {name: context.readings[name] for name in context.settled}, context.limits)

    def _counterpart(self, context: Context, posting: Posting) -> d.Declaration:
        return declared(context.model)[self._keys[posting.declared]]

    def _by_witness(self, context: Context, posting: Posting, finding: Finding) -> Iterator[Change]:
        """Changes that clear the finding's own obligation, smallest first. Each that does not yields a new witness."""
        declaration, entries = self._counterpart(context, posting), [posting.entry]

        def obligation() -> AnyObligation | None:
            return obligation_at(replace(context), declaration, posting.kind, posting.entry.identity)

        def shows() -> bool:
            current = obligation()
            return current is not None and any(
                still_shows(current, entry, finding) for entry in reversed(entries)
            )

        first = obligation()
        numbers = _numbers_in(context, [declaration, *(first.behind(finding) if first else ())])
        already_broken = _broken_examples(context)
        # Each entry is a size of change, a number, a direction, and how many witnesses it has been screened by.
        waiting = [(0, index, sign, 0) for index in range(len(numbers)) for sign in (-1, 1)]
        rechecks, last_step = 0, context.spent + context.limits.work // 2
        while waiting and rechecks < _MOST_RECHECKS and context.spent < last_step:
            size, index, sign, screened_by = heapq.heappop(waiting)
            number = numbers[index]
            if screened_by < len(entries):
                if larger := _least_change(number, sign, size, shows):
                    heapq.heappush(waiting, (larger, index, sign, len(entries)))
                continue
            value = number.value + sign * size
            with number.as_if(value):
                if _broken_examples(context) - already_broken:
                    continue
                rechecks, again = rechecks + 1, _refuting(replace(context), declaration, posting, finding)
            if again is None:
                yield number, value
            else:
                entries.append(again)
                heapq.heappush(waiting, (size + 1, index, sign, 0))

    def _by_rewriting(self, context: Context, posting: Posting | None, finding: Finding) -> Iterator[Change]:
        """With no witness to screen by, only small steps are tried, and the numbers that the finding names."""
        places = [
            *finding.places,
            *(_table_around(context.model, finding.place) if finding.check == "gap" else ()),
        ]
        if posting is None or isinstance(posting.declared, d.Table):
            numbers = [number for place in places for number in on_line(place)]
        else:
            owners = [context.owner(place) for place in finding.places]
            numbers = _numbers_in(
                context, [used for owner in owners for used in (owner, *context.model.uses(owner))]
            )
        named = {number.value for number in on_line(replace(finding.place, source=finding.message))}
        changes = [
            (number, value)
            for number in numbers
            for value in sorted({*named, *range(number.value - 3, number.value + 4)})
            if value >= 0 and value != number.value
        ]
        changes.sort(key=lambda change: (abs(change[1] - change[0].value), change[1] not in named))
        skipped = len(self._prose(self._original).skipped)
        for number, value in changes[:_MOST_REWRITES]:
            with suppress(OddsError):
                trial = self._edited(number, value)
                prose = self._prose(trial)
                if posting and posting.declared in self._keys:
                    remains = bool(
                        _refuting(trial.context, self._counterpart(trial.context, posting), posting, finding)
                    )
                else:
                    remains = any(found.fingerprint == finding.fingerprint for found in prose.findings)
                if not remains and len(prose.skipped) <= skipped:  # making a table unreadable mends nothing
                    yield number, value

    def _prose(self, verification: Verification) -> Report:
        return merged(self._run(list(verification.prose())))


def _refuting(
    context: Context, declaration: d.Declaration, posting: Posting, finding: Finding
) -> Entry | None:
    """The entry that gives the finding, if the obligations of its kind still do."""
    entries = entries_of(
        context, declaration, [posting.kind], lambda obligation: obligation.check == posting.entry.identity[0]
    )
    return next(
        (entry for entry in entries for found in entry.findings if found.fingerprint == finding.fingerprint),
        None,
    )


def _broken_examples(context: Context) -> set[str]:
    results = (
        result
        for example in context.model.examples.values()
        for result in ExampleAgrees(context, example).results()
    )
    return {result.fingerprint for result in results if isinstance(result, Finding)}


def _least_change(number: Written, sign: int, at_least: int, shows: Callable[[], bool]) -> int | None:
    def clears(size: int) -> bool:
        with number.as_if(number.value + sign * size), suppress(OddsError):
            return not shows()
        return False

    low = max(1, at_least)
    sizes = {low, number.value, *_STEPS}
    for high in sorted(size for size in sizes if size >= low and number.value + sign * size >= 0):
        if clears(high):
            while low < high:
                middle = (low + high) // 2
                low, high = (low, middle) if clears(middle) else (middle + 1, high)
            return high
        low = high + 1
    return None


def _numbers_in(context: Context, declarations: Iterable[d.Declaration]) -> list[Written]:
    numbers = (
        number for declaration in dict.fromkeys(declarations) for number in numbers_in(context, declaration)
    )
    return list({number.place: number for number in numbers}.values())


def _table_around(model: d.Model, place: Place) -> list[Place]:
    """The other rows of the table that a place is in: any of them may be the one to widen."""
    document = next(document for document in model.documents if document.file == place.file)
    grids = ([row.line for row in grid.rows] for grid in document.grids)
    lines = next((lines for lines in grids if place.line in lines), [])
    return [document.place(line) for line in lines if line != place.line]
