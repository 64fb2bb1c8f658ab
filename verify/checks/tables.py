"""Declared tables: rows that clash, rolls or keys with no row, and numbers outside their column's range.

A chart's headings are a table too, so its columns are checked as rows are.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import cast

from odds.answers.deepening import decided
from odds.answers.distribution import Distribution
from odds.answers.wording import percent
from odds.core import ir
from odds.core.lowering import Program
from odds.errors import OverBudget, RulebookError
from odds.language import declarations as d
from odds.language.coverage import clashes, cover, ends_of
from odds.language.notation import as_rolled
from odds.language.values import Value, listed
from verify.findings import Finding, Proof, Struck
from verify.ledger.context import Context, proof
from verify.markdown_lint.dice import roll_for_keys

_NAMED = 6


def check_one(context: Context, table: d.Table) -> Iterator[Finding | Proof]:
    try:
        findings = [*_overlaps(context, table), *_coverage(context, table), *_ranges(context, table)]
    except (OverBudget, RulebookError) as error:
        question = "whether this table is complete"
        findings = [context.unknown("table", table.written_name, table.place, question, error)]
    yield from findings
    keys = table.die.place.text if table.die else table.columns[0].domain
    if keys and not findings and not _only_refers(context, table):
        complete = f"{table.title} is complete: exactly one {table.noun} for each"
        proved = proof("gap", table, complete, f"{table.columns[0].name} {keys}")
        yield replace(proved, subject=table.written_name)


def _detail(table: d.Table, detail: str) -> str:
    """A chart's rows and columns have one subject, so this tells their faults apart."""
    return f"column {detail}" if table.noun == "column" else detail


def _overlaps(context: Context, table: d.Table) -> Iterator[Finding]:
    for (earlier, later), key in clashes(table.rows).items():
        yield context.finding(
            "overlap",
            table.written_name,
            later.place,
            f"{table.title}: two {table.noun}s cover {context.model.say(key)}",
            {table.names[0]: key},
            detail=_detail(table, f"{earlier.written[0]} {later.written[0]}"),
            help=f"change one of them, so that each has one {table.noun}",
            related=((earlier.place, f"the other {table.noun}"),),
        )


def _coverage(context: Context, table: d.Table) -> Iterator[Finding]:
    if table.die:
        yield from _roll_coverage(context, table)
        return
    keys = _wanted(context, table)
    if all(row.stretches for row in table.rows) and isinstance(keys, range):
        if gaps := cover(table.rows, keys).gaps:
            yield _gap(context, table, [keys[gap.start : gap.stop] for gap, _ in gaps], gaps[0][1])
        return
    # Rows with other keys are as many as the keys that they cover, so a few more than that will show a gap.
    tried = keys[: len(table.keys) + 2 * _NAMED] if isinstance(keys, range) else keys
    if missing := [[key] for key in tried if not any(row.covers(key) for row in table.rows_near(key))]:
        yield _gap(context, table, missing, table.rows[0])


def _roll_coverage(context: Context, table: d.Table) -> Iterator[Finding]:
    assert table.die
    dice = as_rolled(table.dice, (stretch for row in table.rows for stretch in row.stretches))
    if isinstance(rolled := roll_for_keys(dice, ends_of(table.rows), context.limits), str):
        raise OverBudget(rolled)
    coverage = cover(table.rows, rolled.faces)
    for row in coverage.unreachable if table.name not in context.model.modified else ():
        yield context.finding(
            "unreachable",
            table.written_name,
            row.place,
            f"{table.title}: {table.die.place.text} never rolls {row.written[0]}",
            detail=row.written[0],
            help="check the dice, or remove the row",
        )
    if coverage.gaps:
        gaps, below = [gap for gap, _ in coverage.gaps], rolled.below
        chance = below and f"{percent(sum(below[gap.stop] - below[gap.start] for gap in gaps))} of rolls"
        runs = [rolled.faces[gap.start : gap.stop] for gap in gaps]
        yield _gap(context, table, runs, coverage.gaps[0][1], chance or None)


def _gap(
    context: Context,
    table: d.Table,
    runs: Sequence[Sequence[Value]],
    beside: d.Row,
    extent: str | None = None,
) -> Finding:
    say = context.model.say
    said = [f"{say(run[0])} to {run[-1]}" if len(run) > 1 else say(run[0]) for run in runs[:_NAMED]]
    return context.finding(
        "gap",
        table.written_name,
        beside.place,
        f"{table.title}: no {table.noun} covers {listed([*said, 'more'] if runs[_NAMED:] else said, 'or')}",
        {table.names[0]: runs[0][0]},
        detail=f"{table.noun}s",
        extent=extent,
        struck=Struck(sum(map(len, runs)), table.dice or str(table.columns[0].domain or "")),
        help=f"add a {table.noun}, or widen a neighbouring one",
    )


def _is_chart(table: d.Table) -> bool:
    return table.chart or table.noun == "column"


def _only_refers(context: Context, table: d.Table) -> bool:
    """Whether its keys are some of another table's. A chart has to have them all."""
    source = table.columns[0].domain.source if table.columns[0].domain and not table.die else ""
    return source in context.model.tables and not _is_chart(table)


def _wanted(context: Context, table: d.Table) -> Sequence[Value]:
    """The keys that must have a row. An open end goes one past the rows, which is enough to show a gap."""
    domain, ends = table.columns[0].domain, ends_of(table.rows) or [0]
    if domain and domain.kind == "range":
        low, high = domain.bounds
        ends = sorted([*ends, *(math.floor(bound) for bound in (low, high) if bound is not None)])
        first = ends[0] - 1 if low is None else math.ceil(low)
        return range(first, ends[-1] + 2 if high is None else math.floor(high) + 1)
    if domain:
        return () if _only_refers(context, table) else domain.options
    # With no range declared, keys such as `1-3` and `5-6` still leave a gap, though `5` and `10` do not.
    is_banded = any(
        None not in (low, high) and low != high for row in table.rows for low, high in row.stretches
    )
    return range(ends[0], ends[-1] + 1) if is_banded and _is_chart(table) else ()


def _ranges(context: Context, table: d.Table) -> Iterator[Finding]:
    for index, column in enumerate(table.columns):
        if not column.domain or column.domain.kind not in ("range", "chance"):
            continue
        low, high = (0, 1) if column.domain.kind == "chance" else column.domain.bounds
        values: dict[str, Sequence[Value | float]] = {}
        for row in table.rows:
            if row.written[index] not in values:
                values[row.written[index]] = _values(context, table, row, index)
            numbers = (
                value for value in values[row.written[index]] if isinstance(value, int | Fraction | float)
            )
            outside = [n for n in numbers if (low is not None and n < low) or (high is not None and n > high)]
            if outside:
                value = "without limit" if isinstance(outside[0], float) else context.model.say(outside[0])
                yield context.finding(
                    "out-of-range",
                    table.written_name,
                    row.place,
                    f"{table.title}: `{column.name}` can be {value}, outside {column.domain}",
                    {table.names[0]: row.key},
                    detail=_detail(table, f"{column.name} {row.written[0]}"),
                    help="correct the cell, or widen the range",
                )


def _values(context: Context, table: d.Table, row: d.Row, index: int) -> Sequence[Value | float]:
    """All that a cell can give. Exploding dice give an infinity too."""
    record = Program.of(context.model).row(table, row, cast(Value, row.cells[0]))
    cell = record.values[record.names.index(table.names[index])]
    if not isinstance(cell, ir.Routine):
        return cell if isinstance(cell, tuple) else [cell]
    rolled = Distribution(decided(context.engine(), lambda engine: engine.run(cell), True, row.place))
    beyond = [-math.inf, math.inf] if rolled.partial else [-math.inf if rolled.rest_is_below else math.inf]
    return [*rolled, *(beyond if rolled.rest else ())]
