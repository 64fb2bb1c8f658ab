"""Rows that another matches or beats in every ranked column: Pareto dominance, with dice by stochastic dominance."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple, cast

from odds.answers.deepening import decided
from odds.answers.distribution import Distribution
from odds.core import ir
from odds.core.lowering import Program
from odds.dice.bounds import middle
from odds.errors import OddsError
from odds.exact.engine import Engine
from odds.language import declarations as d
from odds.language.values import Rational, Value, listed
from verify.findings import Finding, Proof, Verdict
from verify.ledger.context import Context, proof


class _Cell(NamedTuple):
    """The chance of each listed number, and of the rest, which lies above them all."""

    chances: tuple[tuple[Rational, Fraction], ...]
    rest: Fraction
    written: str


def check_one(context: Context, table: d.Table) -> list[Finding | Proof]:
    try:
        return list(
            _rows(context, table, {at: column for at, column in enumerate(table.columns) if column.better})
        )
    except OddsError as error:
        about = "whether a row of this table is dominated"
        return [context.unknown("dominated-row", table.name, table.place, about, error.message)]


def _rows(context: Context, table: d.Table, ranked: dict[int, d.Column]) -> Iterator[Finding | Proof]:
    engine = Engine(Program.of(context.model), context.readings, context.meter())
    cells = {row: [_cell(engine, table, row, at) for at in ranked] for row in table.rows}
    known = {row: cast(list[_Cell], own) for row, own in cells.items() if None not in own}
    at_least, unsure, sound = cache(_at_least), set[d.Row](), True

    def matches(one: d.Row, other: d.Row) -> bool:
        engine.meter.spend(1)
        pairs = zip(known[one], known[other], ranked.values(), strict=True)
        verdicts = []
        for a, b, column in pairs:
            verdicts.append(at_least(a, b) if column.better == "higher" else at_least(b, a))
            if verdicts[-1] is False:
                return False
        unsure.update([other] * (None in verdicts))
        return None not in verdicts

    for row in known:
        # Of two rows that are equal throughout, the later is reported.
        rivals = (one for one in known if one is not row and matches(one, row))
        rival = next((one for one in rivals if one.place < row.place or not matches(row, one)), None)
        if rival:
            sound = False
            yield _finding(context, table, ranked, row, rival, matches(row, rival))
    if sound:
        left_out = len(table.rows) - len(known) + len(unsure)
        over = f"{len(table.rows)} rows" + f", less {left_out} with a blank or an open-ended roll" * bool(
            left_out
        )
        verdict: Verdict = "bounded" if left_out else "proved"
        yield proof("dominated-row", table, "No row is matched or beaten throughout", over, verdict=verdict)


def _cell(engine: Engine, table: d.Table, row: d.Row, at: int) -> _Cell | None:
    """None for a blank. Yes is more than no, and ordered outcomes go by their order."""
    record = engine.program.row(table, row, row.key)
    value: Value = record.values[record.names.index(table.names[at])]
    if isinstance(value, str):
        domain = table.columns[at].domain
        value = domain.options.index(value) if domain and value in domain.options else None
    if value is None:
        return None
    if not isinstance(dice := value, ir.Routine):
        return _Cell(((cast(Rational, value), Fraction(1)),), Fraction(0), row.written[at])
    found = Distribution(decided(engine, lambda one: one.run(dice), True, row.place))
    is_listed = not (found.partial or (found.rest and found.rest_is_below))
    chances = tuple((value, middle(chance)) for value, chance in found.items() if is_listed)
    return _Cell(chances, found.rest if is_listed else Fraction(1), row.written[at])


def _at_least(one: _Cell, other: _Cell) -> bool | None:
    """Whether it is as likely to reach every number. None if that turns on the far end of open-ended rolls."""
    if one == other:
        return True
    if not (one.chances and other.chances):
        return None
    horizon = min((cell.chances[-1][0] for cell in (one, other) if cell.rest), default=None)
    ours, theirs, lead = dict(one.chances), dict(other.chances), Fraction(0)
    for number in sorted({*ours, *theirs}):
        if horizon is not None and number > horizon:
            break
        lead += theirs.get(number, 0) - ours.get(number, 0)
        if lead < 0:
            return False
    if not other.rest:
        return True if horizon is None or other.chances[-1][0] <= horizon else None
    return None if one.rest else False


def _finding(
    context: Context, table: d.Table, ranked: dict[int, d.Column], row: d.Row, rival: d.Row, equal: bool
) -> Finding:
    def compared(at: int) -> str:
        ours, theirs = row.written[at], rival.written[at]
        name = ranked[at].name.replace("_", " ")
        return f"the same {name}" if ours == theirs else f"{name} {theirs} against {ours}"

    verb, how = "matches" if equal else "matches or beats", listed(list(map(compared, ranked)))
    return context.finding(
        "dominated-row",
        table.name,
        row.place,
        f"{table.title}: {rival.written[0]} {verb} {row.written[0]} in every way, with {how}",
        detail=str(row.key),
        help=f"give {row.written[0]} an edge in some column, or say which way is better in the one where it has one",
        related=((rival.place, "the better row"),),
    )
