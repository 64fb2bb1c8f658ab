"""Declared tables: rows that clash, rolls or keys with no row, and numbers outside their column's range.

A chart's headings are a table too, so its columns are checked as rows are.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import cast

from odds.answers.distribution import Distribution
from odds.answers.wording import percent
from odds.core import ir
from odds.core.lowering import Program
from odds.errors import OverBudget, RulebookError
from odds.language import declarations as d
from odds.language.values import Rational, Value, listed
from verify.findings import Finding, Proof
from verify.ledger.context import Context, proof
from verify.rows import shared_key

_NAMED = 6


def check(context: Context) -> Iterator[Finding | Proof]:
    for table in context.model.tables.values():
        yield from check_one(context, table)


def check_one(context: Context, table: d.Table) -> Iterator[Finding | Proof]:
    try:
        findings = [*_overlaps(context, table), *_coverage(context, table), *_ranges(context, table)]
    except (OverBudget, RulebookError) as error:
        question = "whether this table is complete"
        findings = [context.unknown("table", table.written_name, table.place, question, error.message)]
    yield from findings
    keys = table.die.place.text if table.die else table.columns[0].domain
    if keys and not findings and not _only_refers(context, table):
        complete = f"{table.title} is complete: exactly one {table.noun} for each"
        proved = proof("gap", table, complete, f"{table.columns[0].name} {keys}")
        yield replace(proved, subject=table.written_name)


def _detail(table: d.Table, detail: str) -> str:
    """A chart's rows and columns have one subject, so this tells their faults apart."""
    return "column " * (table.noun == "column") + detail


def _overlaps(context: Context, table: d.Table) -> Iterator[Finding]:
    """Each row is set against the one that reaches furthest among those that start before it."""
    spans = sorted(
        ((low is not None, low or 0, high is None, high or 0), index)
        for index, row in enumerate(table.rows)
        for low, high in row.stretches
    )
    pairs: list[tuple[int, int]] = []
    furthest = None
    for span, index in spans:
        if furthest and furthest[1] != index:
            pairs.append((min(furthest[1], index), max(furthest[1], index)))
        furthest = max(furthest or (span[2:], index), (span[2:], index))
    first_named: dict[Value, int] = {}
    pairs += [
        (first_named[row.key], i)
        for i, row in enumerate(table.rows)
        if not row.stretches and first_named.setdefault(row.key, i) != i
    ]
    for one, other in ((table.rows[a], table.rows[b]) for a, b in dict.fromkeys(pairs)):
        if (key := shared_key(one, other)) is not None:
            yield context.finding(
                "overlap",
                table.written_name,
                other.place,
                f"{table.title}: two {table.noun}s cover {context.model.say(key)}",
                {table.names[0]: key},
                detail=_detail(table, f"{one.written[0]} {other.written[0]}"),
                help=f"change one of them, so that each has one {table.noun}",
                related=((one.place, f"the other {table.noun}"),),
            )


def _coverage(context: Context, table: d.Table) -> Iterator[Finding]:
    domain, chance = table.columns[0].domain, ""
    if table.die:
        rolls = _rolled(context, Program.of(context.model).expression(table.die))
        keys: Sequence[Value] = list(rolls)
        for row in table.rows if table.name not in context.model.modified else ():
            if not any(map(row.covers, keys)) and not (rolls.rest and row.key > max(rolls)):
                message = f"{table.title}: {table.die.place.text} never rolls {row.written[0]}"
                yield context.finding(
                    "unreachable",
                    table.written_name,
                    row.place,
                    message,
                    detail=row.written[0],
                    help="check the dice, or remove the row",
                )
    elif domain and domain.kind == "range":
        keys = _edges(table, *domain.bounds)
    elif domain:
        keys = () if _only_refers(context, table) else domain.options
    else:
        keys = _between(table) if _is_chart(table) else ()
    missing = [key for key in keys if not any(row.covers(key) for row in table.rows)]
    if missing:
        if table.die:
            chance = f"{percent(sum(map(rolls.probability, missing)))} of rolls"
        yield context.finding(
            "gap",
            table.written_name,
            _row_beside(table, missing[0]).place,
            f"{table.title}: no {table.noun} covers {_in_runs(context, table, missing)}",
            {table.names[0]: missing[0]},
            detail=f"{table.noun}s",
            extent=chance or None,
            help=f"add a {table.noun}, or widen a neighbouring one",
        )


def _rolled(context: Context, dice: ir.Routine) -> Distribution:
    return Distribution(context.engine().run(dice))


def _is_chart(table: d.Table) -> bool:
    return table.chart or table.noun == "column"


def _only_refers(context: Context, table: d.Table) -> bool:
    """Whether its keys are some of another table's. A chart has to have them all."""
    source = table.columns[0].domain.source if table.columns[0].domain and not table.die else ""
    return source in context.model.tables and not _is_chart(table)


def _between(table: d.Table) -> list[int]:
    """With no range declared, keys such as `1-3` and `5-6` still leave a gap, though `5` and `10` do not."""
    stretches = [stretch for row in table.rows for stretch in row.stretches]
    ends = [end for stretch in stretches for end in stretch if end is not None]
    banded = any(None not in stretch and stretch[0] != stretch[1] for stretch in stretches)
    return _edges(table, min(ends), max(ends)) if banded else []


def _row_beside(table: d.Table, key: Value) -> d.Row:
    """The row that ends nearest below a missing number, or else starts nearest above it."""
    if not isinstance(key, int | Fraction):
        return table.rows[0]

    def distance(row: d.Row) -> tuple[int, Rational]:
        below = [(0, key - high) for _, high in row.stretches if high is not None and high < key]
        above = [(1, low - key) for low, _ in row.stretches if low is not None and low > key]
        return min([*below, *above], default=(2, 0))

    return min(table.rows, key=distance)


def _edges(table: d.Table, low: Rational | None, high: Rational | None) -> list[int]:
    """The keys at which coverage can change. A gap, however wide, starts and ends at one of them."""
    ends = {
        end + step
        for row in table.rows
        for stretch in row.stretches
        for end in stretch
        if end is not None
        for step in (-1, 1)
    }
    ends |= {int(end) for end in (low, high) if end is not None}
    return sorted(end for end in ends if (low is None or end >= low) and (high is None or end <= high))


def _in_runs(context: Context, table: d.Table, missing: list[Value]) -> str:
    runs = [[missing[0], missing[0]]]
    for before, key in pairwise(missing):
        if (
            type(key) is int
            and type(before) is int
            and not any(before < cast(int, row.key) < key for row in table.rows if row.stretches)
        ):
            runs[-1][1] = key
        else:
            runs.append([key, key])
    said = [context.model.say(first) + f" to {last}" * (first != last) for first, last in runs]
    return listed(said[:_NAMED] + ["more"] * (len(said) > _NAMED), "or")


def _ranges(context: Context, table: d.Table) -> Iterator[Finding]:
    for column in table.columns:
        if not column.domain or column.domain.kind not in ("range", "chance"):
            continue
        low, high = (0, 1) if column.domain.kind == "chance" else column.domain.bounds
        for row in table.rows:
            record = Program.of(context.model).row(table, row, cast(Value, row.cells[0]))
            cell = record.values[record.names.index(column.name)]
            values = (
                _rolled(context, cell)
                if isinstance(cell, ir.Routine)
                else cell
                if isinstance(cell, tuple)
                else [cell]
            )
            numbers = (value for value in values if isinstance(value, int | Fraction))
            outside = [n for n in numbers if (low is not None and n < low) or (high is not None and n > high)]
            if outside:
                value = context.model.say(outside[0])
                message = f"{table.title}: `{column.name}` can be {value}, outside {column.domain}"
                witness = {table.names[0]: row.key}
                yield context.finding(
                    "out-of-range",
                    table.written_name,
                    row.place,
                    message,
                    witness,
                    detail=_detail(table, f"{column.name} {row.written[0]}"),
                    help="correct the cell, or widen the range",
                )
