"""One playing as a story, and estimates from many, as words and rows."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import astuple
from math import ceil, floor, log10
from typing import NamedTuple

import odds
from cli.present.context import Context, context, title_of
from odds.answers.base import QUANTILES
from odds.answers.wording import decimal

LISTED = 20
"""Outcomes that get a row each, unless a result is asked for in full."""
_LEADING = ("Chance", "Value", "Mean", "Ever happens")
_NOT_EXACT = "These are estimates, not exact odds. For the same playings again"


class Line(NamedTuple):
    text: str
    depth: int
    stressed: bool


class StoryView(NamedTuple):
    context: Context
    chapters: list[list[Line]]
    results: list[tuple[str, str]]


class Figure(NamedTuple):
    label: str
    estimate: str
    interval: str


class Estimated(NamedTuple):
    title: str
    summary: str
    figures: list[Figure]
    remarks: list[str]


class EstimatesView(NamedTuple):
    context: Context
    results: list[Estimated]


def _title(book: odds.Rulebook, asked: odds.Answer, name: str) -> str:
    return title_of(book.questions[asked.question].results[name], asked)


def _seeded(around: Context, note: str, seed_option: str | None, seed: int) -> Context:
    """The page has no options, and says this in its own way."""
    return around._replace(notes=[*around.notes, f"{note}: {seed_option} {seed}"]) if seed_option else around


def story_view(book: odds.Rulebook, story: odds.Story, seed_option: str | None) -> StoryView:
    chapters: list[list[Line]] = [[]]
    for event in story.events:
        if event.kind == "start":
            chapters.append([])
        within = bool(event.step) and event.kind not in ("step", "end", "note")
        chapters[-1].append(Line(event.text, int(within), event.kind in ("start", "end")))
    if not story.events:
        chapters[0].append(Line("Nothing is rolled or chosen.", 0, False))
    return StoryView(
        _seeded(
            context(book, [story.asked]),
            "This is one playing, not the odds. To see it again",
            seed_option,
            story.seed,
        ),
        [chapter for chapter in chapters if chapter],
        [(_title(book, story.asked, name), result.text) for name, result in story.results.items()],
    )


def _figure(label: str, found: odds.Interval, is_chance: bool = False, whole: bool = False) -> Figure:
    """To the digits that the interval bears out. Its ends are rounded outward."""
    scale, sign = (100, "%") if is_chance else (1, "")
    estimate, low, high = (scale * number for number in (found.estimate, found.low, found.high))
    places = min(8, max(0, 1 - floor(log10(high - low)))) if high > low else 2
    if is_chance and 1 <= estimate <= 99:
        places = max(1, places - 1)
    if whole or (high == low and low.is_integer()):
        places = 0
    unit = 10**places
    ends = floor(round(low * unit, 6)) / unit, ceil(round(high * unit, 6)) / unit
    return Figure(
        label,
        f"≈{estimate:,.{0 if is_chance and estimate in (0, 100) else places}f}{sign}",
        " to ".join(f"{end:,.{places}f}{sign}" for end in ends),
    )


def _estimated(book: odds.Rulebook, title: str, found: odds.Estimate, full: bool) -> Estimated:
    figures, remarks = [], [f"No mean: {found.why}."] if found.why else []
    for name, interval in found.figures.items():
        label = "90th percentile" if name == "p90" else name.capitalize()
        if found.of == "wait":
            label = "Ever happens" if name == "chance" else f"{label} ({found.unit})"
        whole = name in QUANTILES and all(end.is_integer() for end in astuple(interval))
        figures.append(_figure(label, interval, name == "chance", whole))
    listed = list(found.outcomes.items())
    if len(listed) > LISTED and not full:
        listed = [] if found.median else sorted(listed, key=lambda pair: -pair[1].estimate)[:LISTED]
        remarks.append(
            f"{len(found.outcomes):,} outcomes came up; ask for this result alone to list them all."
        )
    for value, interval in listed:
        figures.append(
            _figure(("Reaches " if found.of == "chain" else "") + book.name_of(value), interval, True)
        )
        if value in found.stays:
            figures.append(_figure(f"  {found.unit} there", found.stays[value]))
    if found.unplayed is not None:
        rare = f"The rules allow {decimal(found.unplayed)}, which was too rare to be played."
        remarks.append(f"{rare} The interval allows for it; the estimate does not.")
    if found.cut_short and not found.why:
        remarks.append("The intervals allow for the playings that were cut short going either way.")
    if (only := found.value or found.mean) and only.low == only.high:
        remarks.append("Every playing gave the same. Something rare may have been missed.")
    cut = f", {found.cut_short:,} of them cut short" if found.cut_short else ""
    return Estimated(title, f"estimate from {found.playings:,} playings{cut}", figures, remarks)


def _result(book: odds.Rulebook, found: odds.Estimates, name: str, full: bool) -> Estimated:
    title, result = _title(book, found.asked, name), found.results[name]
    if isinstance(result, odds.Estimate):
        return _estimated(book, title, result, full)
    if isinstance(result, odds.Fact):
        return Estimated(title, f"{result.text} (needs no playings)", [], [])
    return Estimated(title, ("no value: " if not result.unsettled else "") + result.why, [], [])


def estimates_view(
    book: odds.Rulebook, found: odds.Estimates, seed_option: str | None, full: bool
) -> EstimatesView:
    results = [_result(book, found, name, full) for name in found.results]
    return EstimatesView(_seeded(context(book, [found.asked]), _NOT_EXACT, seed_option, found.seed), results)


def sweep_view(
    book: odds.Rulebook, found: odds.EstimatedSweep, seed_option: str | None, full: bool
) -> EstimatesView:
    """Result by result, with the leading figures of each row."""
    asked = [row.asked for row in found.rows]
    question = book.questions[asked[0].question]
    rows = dict(zip(question.places(found.swept, book.name_of), found.rows, strict=True))
    results = []
    for name, heading in question.results.items():
        shown = {place: _result(book, row, name, full) for place, row in rows.items() if name in row.results}
        summaries = {estimated.summary for estimated in shown.values()}
        figures, remarks = [], defaultdict(list)
        for place, at_place in shown.items():
            leading = [
                f for f in at_place.figures if full or f.label.startswith(_LEADING)
            ] or at_place.figures
            figures += [f._replace(label=f"{place}: {f.label.strip()}") for f in leading]
            for remark in ([at_place.summary] if len(summaries) > 1 else []) + at_place.remarks:
                remarks[remark].append(place)
        said = [
            (f"{'; '.join(at)}: " if len(at) < len(rows) else "") + remark for remark, at in remarks.items()
        ]
        if shown:
            summary = f"{summaries.pop()}, in each row" if len(summaries) == 1 else "row by row"
            results.append(Estimated(title_of(heading, *asked), summary, figures, said))
    results += [
        Estimated(place, row.asked.refused, [], []) for place, row in rows.items() if row.asked.refused
    ]
    around = context(book, asked, leave_out=found.swept)
    return EstimatesView(_seeded(around, _NOT_EXACT, seed_option, found.rows[0].seed), results)
