"""For each finding, the smallest change to one number that removes it and brings no other.

Candidates are screened on the finding's witnesses, which is quick. One that passes is written into the
text, and the whole rulebook is verified again.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from odds.errors import OddsError, Place
from odds.language import declarations as d
from verify.checking import inspect, inspect_one, prose_reports
from verify.checks import examples
from verify.findings import Finding, Report
from verify.ledger.context import Context
from verify.mends.numbers import Written, edited, numbers_in, on_line

_STEPS = (1, 2, 3, 5, 10, 30, 100)
_MOST_RECHECKS = 10
_MOST_VERIFICATIONS = 3
_MOST_REWRITES = 60
_NOT_ABOUT_NUMBERS = ("undefined", "unknown", "ambiguity", "near-duplicate")
Change = tuple[Written, int]


def with_suggestions(original: Context) -> Report:
    context = edited(original)  # a model of our own, whose numbers can be changed in place
    report = inspect(context)
    findings = []
    for finding in report.findings:
        if finding.check not in _NOT_ABOUT_NUMBERS:
            context.doing(f"a mend for {finding.subject}")
            finding = replace(finding, suggestion=_suggestion(context, report, finding))
        findings.append(finding)
    return replace(report, findings=tuple(findings))


def _suggestion(context: Context, report: Report, finding: Finding) -> str | None:
    before = Counter(one.fingerprint for one in report.findings)
    search = _by_witness if finding.fingerprint in context.replays else _by_rewriting
    for number, value in islice(search(context, finding), _MOST_VERIFICATIONS):
        with suppress(OddsError):
            again = inspect(edited(context, number, value))
            after = Counter(one.fingerprint for one in again.findings)
            if after[finding.fingerprint] < before[finding.fingerprint] and after <= before:
                line = " ".join(number.line_with(value).split())
                return f"change {number.value} to {value} at {number.place}, to read `{line}`"
    return None


def _unread(context: Context) -> int:
    """A change that only makes a table unreadable mends nothing."""
    return sum(len(report.skipped) for report in prose_reports(context))


def _still(context: Context, finding: Finding) -> bool:
    results = inspect_one(context, finding)
    return any(isinstance(one, Finding) and one.fingerprint == finding.fingerprint for one in results)


def _by_witness(context: Context, finding: Finding) -> Iterator[Change]:
    """Changes that clear the finding's own check, smallest first. Each that does not yields a new witness."""
    witnesses, numbers = [context.replays[finding.fingerprint]], _numbers_behind(context, finding)
    already_broken = _broken_examples(context.afresh())
    # Each entry is a size of change, a number, a direction, and how many witnesses it has been screened by.
    waiting = [(0, index, sign, 0) for index in range(len(numbers)) for sign in (-1, 1)]
    rechecks, last_step = 0, context.spent + context.limits.work // 2
    while waiting and rechecks < _MOST_RECHECKS and context.spent < last_step:
        size, index, sign, screened_by = heapq.heappop(waiting)
        number = numbers[index]
        if screened_by < len(witnesses):
            if larger := _least_change(number, sign, size, witnesses):
                heapq.heappush(waiting, (larger, index, sign, len(witnesses)))
            continue
        trial, value = context.afresh(), number.value + sign * size
        with number.as_if(value):
            if _broken_examples(trial) - already_broken:
                continue
            rechecks, remains = rechecks + 1, _still(trial, finding)
        if not remains:
            yield number, value
        elif finding.fingerprint in trial.replays:
            witnesses.append(trial.replays[finding.fingerprint])
            heapq.heappush(waiting, (size + 1, index, sign, 0))


def _broken_examples(context: Context) -> set[str]:
    return {one.fingerprint for one in examples.check(context) if isinstance(one, Finding)}


def _least_change(
    number: Written, sign: int, at_least: int, witnesses: list[Callable[[], bool]]
) -> int | None:
    def clears(size: int) -> bool:
        with number.as_if(number.value + sign * size), suppress(OddsError):
            return not any(shows() for shows in reversed(witnesses))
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


def _numbers_behind(context: Context, finding: Finding) -> list[Written]:
    """Those in the declarations that a finding points at, and in whatever they use."""
    model = context.model
    owners: list[d.Declaration] = [context.owner(place) for place in finding.places]
    if finding.check == "trap":
        owners = [model.questions[finding.subject]]
    bearing = dict.fromkeys(one for owner in owners for one in (owner, *model.uses(owner)))
    return list({number.place: number for one in bearing for number in numbers_in(context, one)}.values())


def _table_around(model: d.Model, place: Place) -> list[Place]:
    """The other rows of the table that a place is in: any of them may be the one to widen."""
    document = next(one for one in model.documents if one.file == place.file)
    grids = ([row.line for row in grid.rows] for grid in document.grids)
    lines = next((lines for lines in grids if place.line in lines), [])
    return [document.place(line) for line in lines if line != place.line]


def _by_rewriting(context: Context, finding: Finding) -> Iterator[Change]:
    """With no witness to screen by, only small steps are tried, and the numbers that the finding names."""
    model, places = context.model, list(finding.places)
    if finding.check == "gap":
        places += _table_around(model, finding.place)
    if finding.subject in model.tables or finding.book != context.book:
        numbers = [number for place in places for number in on_line(place)]
    else:
        numbers = _numbers_behind(context, finding)
    named = {number.value for number in on_line(replace(finding.place, source=finding.message))}
    changes = [
        (number, value)
        for number in numbers
        for value in sorted({*named, *range(number.value - 3, number.value + 4)})
        if value >= 0 and value != number.value
    ]
    changes.sort(key=lambda change: (abs(change[1] - change[0].value), change[1] not in named))
    for number, value in changes[:_MOST_REWRITES]:
        with suppress(OddsError):
            trial = edited(context, number, value)
            if not _still(trial, finding) and _unread(trial) <= _unread(context):
                yield number, value
