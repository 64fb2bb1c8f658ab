"""Answers as rows for CSV."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import odds
from odds.answers.distribution import figure
from odds.language.values import in_words

Row = list[Any]


def rows_of(found: odds.Answer | odds.Sweep, others: list[odds.OtherReading] | None = None) -> list[Row]:
    """One answer is a row for each figure. A sweep, or a comparison of readings, is a row for each answer."""
    if isinstance(found, odds.Sweep):
        leads = [
            {
                **{name: in_words(row.inputs[name]) for name in found.swept},
                "best": "yes" if index == found.best else "",
            }
            for index, row in enumerate(found.rows)
        ]
        return _wide(leads, list(found.rows))
    if others is not None:
        leads = [{"ruling": other.ruling, "reading": in_words(other.reading)} for other in others]
        return _wide([{"ruling": "", "reading": ""}, *leads], [found, *(other.answer for other in others)])
    heading = ["result", "part", "exact", "approx"]
    parts = ((name, *part) for name, result in found.results.items() for part in _parts(result, listing=True))
    return [heading, *([name, part, *_cells(value)] for name, part, value in parts)]


def _cells(value: Any) -> Row:
    return list((figure(value) or {}).values()) if type(value) in (int, Fraction) else [value, None]


def _parts(result: odds.Result, listing: bool) -> Iterator[tuple[str, Any]]:
    match result:
        case odds.Chance() | odds.Number():
            yield "", result.exact
            yield from [("rest", result.rest)] if isinstance(result, odds.Chance) and result.rest else ()
        case odds.Fact():
            yield "", result.text
        case odds.NoResult():
            yield "none", result.why
        case odds.Distribution():
            if listing or not result.numeric:
                yield from ((in_words(value), chance) for value, chance in result.items())
                yield from [("rest", result.rest)] if result.rest else ()
            yield from [("mean", result.mean)] if result.numeric else ()
        case odds.Wait():
            yield from ((part, getattr(result, part)) for part in ("chance", "mean", "median", "p90"))
            yield from [("horizon", result.horizon)] if result.horizon else ()
            yield from ((f"by {n}", chance) for n, chance in result.curve if listing)
        case odds.Plan():
            yield from ((row.text, in_words(row.choice)) for row in result.rows[: None if listing else 0])


def _wide(leads: list[dict[str, str]], answers: list[odds.Answer]) -> list[Row]:
    records = []
    for lead, answer in zip(leads, answers, strict=True):
        record: dict[str, Any] = dict(lead)
        for name, result in answer.results.items():
            for part, value in _parts(result, listing=False):
                column = f"{name}.{part}" if part else name + ".result" * (name in lead)
                exact, approx = _cells(value)
                record |= (
                    {column: approx, f"{column}.exact": exact} if type(value) is Fraction else {column: exact}
                )
        records.append(record)
    columns = list(dict.fromkeys(column for record in records for column in record))
    rows = (
        [*map(record.get, columns), answer.refused] for record, answer in zip(records, answers, strict=True)
    )
    return [[*columns, "refused"], *rows]
