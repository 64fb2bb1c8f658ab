"""Answers as rows for CSV."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from fractions import Fraction
from itertools import compress, product

import odds
from cli.present.bars import known
from cli.present.rolls import Rolled
from odds.answers.distribution import figure
from odds.dice.bounds import Bounds, Figure
from odds.language.values import in_words

Row = list[object]
_ENDS = ("low", "high")
_TRIAL = ("exact", "approx", "remark", *_ENDS)
_ESTIMATE = ("result", "figure", "outcome", "estimate", *_ENDS, "playings", "cut_short")
_CHANCES = ("exactly", "at_least", "at_most")


def answer_rows(found: odds.Answer) -> list[Row]:
    """A row for each figure."""
    rows: list[Row] = [["result", "part", "exact", "approx", *_ENDS]]
    for name, result in found.results.items():
        for part in result.parts():
            rows.append([name, part.key, *_cells(part.value)])
            if (
                isinstance(result, odds.Distribution)
                and part.key == "mean"
                and isinstance(part.value, Bounds)
            ):
                rows += [[name, f"mean.{end}", *_cells(getattr(part.value, end))] for end in _ENDS]
    return _trimmed(rows)


def _trimmed(rows: list[Row]) -> list[Row]:
    """Without the columns for the ends of bounds, if every figure is exact."""
    is_end = [str(heading).rpartition(".")[2] in _ENDS and at > 1 for at, heading in enumerate(rows[0])]
    if any(cell is not None for row in rows[1:] for cell in compress(row, is_end)):
        return rows
    return [[cell for cell, end in zip(row, is_end, strict=True) if not end] for row in rows]


def sweep_rows(found: odds.Sweep) -> list[Row]:
    leads = [
        {
            **dict(zip(found.swept, map(in_words, point), strict=True)),
            "best": "yes" if index == found.best else "",
        }
        for index, point in enumerate(product(*found.swept.values()))
    ]
    return wide(leads, found.rows)


def reading_rows(found: odds.Answer, others: Sequence[odds.OtherReading]) -> list[Row]:
    leads = [{"ruling": other.ruling, "reading": in_words(other.reading)} for other in others]
    return wide([{"ruling": "", "reading": ""}, *leads], [found, *(other.answer for other in others)])


def search_rows(found: odds.Search) -> list[Row]:
    verdicts = {True: "yes", False: "no", None: "undecided"}
    rows: list[Row] = [[found.name, *_TRIAL[:3], "meets", *_ENDS]]
    for trial in found.trials:
        cells = _trial(trial)
        rows.append([*cells[:4], verdicts[found.goal.met_by(trial)], *cells[4:]])
    return _trimmed(rows)


def lever_rows(found: odds.Levers) -> list[Row]:
    rows: list[Row] = [["lever", "step", "value", *_TRIAL], ["", "now", "", *_trial(found.present)[1:]]]
    for lever in found.levers:
        rows += [
            [lever.name, way, *_trial(trial)]
            for way, trial in (("down", lever.down), ("up", lever.up))
            if trial
        ]
    return _trimmed(rows)


def _trial(trial: odds.Trial) -> Row:
    exact, approx, low, high = _cells(trial.figure)
    if trial.or_more:
        return [in_words(trial.value), None, approx, "a lower bound", exact, None]
    return [in_words(trial.value), exact, approx, "may never end" if trial.endless else trial.why, low, high]


def estimate_rows(book: odds.Rulebook, found: odds.Estimates) -> list[Row]:
    rows: list[Row] = [[*_ESTIMATE, "note"]]
    for name, result in found.results.items():
        if not isinstance(result, odds.Estimate):
            rows.append([name, *[""] * 7, result.text if isinstance(result, odds.Fact) else result.why])
            continue
        figures = [(part, "", interval) for part, interval in result.figures.items()]
        figures += [("chance", book.name_of(value), interval) for value, interval in result.outcomes.items()]
        figures += [("mean", book.name_of(value), interval) for value, interval in result.stays.items()]
        counts = result.playings, result.cut_short
        rows += [
            [name, part, outcome, *astuple(ends), *counts, result.why] for part, outcome, ends in figures
        ]
    return rows


def estimated_sweep_rows(book: odds.Rulebook, found: odds.EstimatedSweep) -> list[Row]:
    rows: list[Row] = [[*found.swept, *_ESTIMATE, "note"]]
    for point, estimates in zip(product(*found.swept.values()), found.rows, strict=True):
        cells = estimate_rows(book, estimates)[1:] or [[*[""] * len(_ESTIMATE), estimates.asked.refused]]
        rows += [[*map(in_words, point), *row] for row in cells]
    return rows


def roll_rows(rolls: Sequence[Rolled]) -> list[Row]:
    def row(rolled: Rolled, label: str, *chances: Figure | None) -> Row:
        exact, approx, low, high = zip(*map(_cells, (*chances, None, None)[: len(_CHANCES)]), strict=True)
        return [rolled.expression, label, *approx, *exact, *low, *high]

    headings = (f"{column}.{part}" for part in ("exact", *_ENDS) for column in _CHANCES)
    rows: list[Row] = [["expression", "roll", *_CHANCES, *headings]]
    for rolled in rolls:
        outcomes = rolled.outcomes
        sums = (outcomes.at_least, outcomes.at_most) if rolled.is_number else ()
        rows += [
            row(rolled, in_words(value), chance, *(known(chance_of, value) for chance_of in sums))
            for value, chance in outcomes.items()
        ]
        if outcomes.rest and not outcomes.partial:
            rows.append(row(rolled, "rest", outcomes.rest))
    return _trimmed(rows)


def _cells(value: object) -> Row:
    """Exact, approximate, low and high."""
    said = figure(value) if isinstance(value, int | Fraction | Bounds) else None
    return [said.get(key) for key in ("exact", "approx", *_ENDS)] if said else [value, None, None, None]


def wide(leads: Sequence[dict[str, str]], answers: Sequence[odds.Answer]) -> list[Row]:
    """A row for each answer, after the cells that tell it from the others."""
    records = []
    for lead, answer in zip(leads, answers, strict=True):
        record: dict[str, object] = dict(lead)
        for name, result in answer.results.items():
            for part in result.parts(listing=False):
                column = f"{name}.{part.key}" if part.key else f"{name}.result" if name in lead else name
                exact, approx, low, high = _cells(part.value)
                if isinstance(part.value, Fraction | Bounds):
                    record |= {column: approx, f"{column}.exact": exact}
                else:
                    record[column] = exact
                if low is not None:
                    record |= {f"{column}.low": low, f"{column}.high": high}
        records.append(record)
    columns = list(dict.fromkeys(column for record in records for column in record))
    rows: Iterator[Row] = (
        [*map(record.get, columns), answer.refused] for record, answer in zip(records, answers, strict=True)
    )
    return [[*columns, "refused"], *rows]
