"""Names that are not in the table they refer to, and rows that say the same."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from odds.language import declarations as d
from odds.language.rows import repeated_texts
from odds.language.values import listed
from verify.findings import Finding, Proof
from verify.ledger.context import Context, proof

_SENTENCE = 4
"""Words in a cell that says something, rather than naming it."""


def check_one(context: Context, table: d.Table) -> Iterator[Finding | Proof]:
    for index, column in enumerate(table.columns):
        if column.domain and column.domain.source in context.model.tables:
            yield from _references(context, table, index, context.model.tables[column.domain.source])
    yield from _repeats(context, table)


def _references(context: Context, table: d.Table, index: int, target: d.Table) -> Iterator[Finding | Proof]:
    column, say = table.columns[index], context.model.say
    keys = {None, "none", *target.keys}
    strays: dict[str, d.Row] = {}
    for row in table.rows:
        for name in row.items(index):
            is_numbered = type(name) is int and any(near.covers(name) for near in target.rows_near(name))
            if name not in keys and not is_numbered:
                strays.setdefault(say(name), row)
    if not strays:
        yield proof(
            "near-duplicate",
            table,
            f"Every `{column.name}` is in `{target.name}`",
            f"{len(table.rows)} rows",
            column.place,
        )
    known = {say(row.key).casefold(): row for row in target.rows if not row.stretches}
    far = []
    for name, row in strays.items():
        close = get_close_matches(name.casefold(), known, n=1, cutoff=0.7)
        if not close:
            far.append(name)
            continue
        nearest, start = known[close[0]], row.place.source.find(name)
        place = replace(row.place, column=start + 1, width=len(name)) if start >= 0 else row.place
        yield context.finding(
            "near-duplicate",
            table.name,
            place,
            f"“{name}” is not in `{target.name}`, which has “{say(nearest.key)}”",
            {column.name: name},
            detail=f"{column.name} {name}",
            help="spell them alike, or add a row",
            related=((nearest.place, "the nearest name"),),
        )
    if far:
        message = f"`{target.name}` has no {listed([f'“{name}”' for name in far], 'or')}, and nothing similar"
        yield context.finding(
            "near-duplicate",
            table.name,
            strays[far[0]].place,
            message,
            {column.name: far[0]},
            detail=column.name,
            help=f"add to `{target.name}`, or correct the name",
        )


def _repeats(context: Context, table: d.Table) -> Iterator[Finding]:
    """Rows that differ only in their key and in short names of their own, and share a sentence."""
    if table.die:
        texts = [" ".join(row.written[1:]) for row in table.rows]
        for earlier, later in repeated_texts(texts):
            yield _same(context, table, table.rows[earlier], table.rows[later], texts[later])
        return
    columns = list(zip(*(row.written for row in table.rows), strict=True))
    labels = [
        i
        for i, cells in enumerate(columns)
        if len(set(cells)) == len(cells)
        and isinstance(table.rows[0].cells[i], str)
        and all(len(cell.split()) < _SENTENCE for cell in cells)
    ]
    first: dict[tuple[str, ...], d.Row] = {}
    for row in table.rows:
        said = tuple(cell.lower().rstrip(".") for i, cell in enumerate(row.written) if i and i not in labels)
        twin = first.setdefault(said, row)
        sentences = [
            cell
            for i, cell in enumerate(row.written)
            if i and len(cell.split()) >= _SENTENCE and not table.columns[i].many
        ]
        if twin is not row and sentences:
            yield _same(context, table, twin, row, sentences[0])


def _same(context: Context, table: d.Table, twin: d.Row, row: d.Row, text: str) -> Finding:
    return context.finding(
        "near-duplicate",
        table.name,
        row.place,
        f"{table.title}: the rows for {twin.written[0]} and {row.written[0]} say the same: “{text}”",
        detail=f"{twin.written[0]} {row.written[0]}",
        help="say how they differ, or merge them",
        related=((twin.place, "the other row"),),
    )
