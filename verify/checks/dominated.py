"""Rows that another matches or beats in every ranked column: Pareto dominance, with dice by stochastic dominance."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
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
from odds.limits import Meter
from verify.findings import Finding, Proof, Verdict
from verify.ledger.context import Context, proof

_ROWS_A_STEP = 500


class _Cell(NamedTuple):
    """The chance of each listed number, and of the rest, which lies above them all."""

    chances: tuple[tuple[Rational, Fraction], ...]
    rest: Fraction
    written: str

    @property
    def is_fixed(self) -> bool:
        return len(self.chances) == 1 and not self.rest


@dataclass(slots=True)
class _Rivals:
    """The rows that match a cell for certain, and with them those that may, far out in an open-ended roll."""

    surely: int = 0
    perhaps: int = 0

    def add(self, rows: int, verdict: bool | None) -> None:
        self.surely |= rows if verdict else 0
        self.perhaps |= rows if verdict is not False else 0


def check_one(context: Context, table: d.Table) -> list[Finding | Proof]:
    try:
        return list(
            _rows(context, table, {at: column for at, column in enumerate(table.columns) if column.better})
        )
    except OddsError as error:
        about = "whether a row of this table is dominated"
        return [context.unknown("dominated-row", table.name, table.place, about, error)]


def _rows(context: Context, table: d.Table, ranked: dict[int, d.Column]) -> Iterator[Finding | Proof]:
    engine = Engine(Program.of(context.model), context.readings, context.meter())
    cells: dict[d.Row, list[_Cell | None]] = {row: [] for row in table.rows}
    for at in ranked:
        alike = {row.written[at]: row for row in table.rows}
        read = {written: _cell(engine, table, row, at) for written, row in alike.items()}
        for row in table.rows:
            cells[row].append(read[row.written[at]])
    rows = [row for row, own in cells.items() if None not in own]
    # A set of rows is a whole number with a bit for each, so that thousands are compared at a stroke.
    engine.meter.spend(len(ranked) * len(rows) * (1 + len(rows) // _ROWS_A_STEP))
    everyone = (1 << len(rows)) - 1
    as_good, perhaps, no_better = ([everyone] * len(rows) for _ in range(3))
    for number, column in enumerate(ranked.values()):
        own = cast(list[_Cell], [cells[row][number] for row in rows])
        higher, lower = _at_least_each(own, engine.meter)
        better, worse = (higher, lower) if column.better == "higher" else (lower, higher)
        for position, cell in enumerate(own):
            as_good[position] &= better[cell.written].surely
            perhaps[position] &= better[cell.written].perhaps
            no_better[position] &= worse[cell.written].surely
    sound = True
    for position, row in enumerate(rows):
        # Of two rows that are equal throughout, the later is reported.
        if rivals := as_good[position] & (((1 << position) - 1) | ~no_better[position]):
            first, sound = (rivals & -rivals).bit_length() - 1, False
            yield _finding(context, table, ranked, row, rows[first], bool(no_better[position] >> first & 1))
    if sound:
        left_out = len(table.rows) - sum(map(int.__eq__, as_good, perhaps))
        less = f", less {left_out} with a blank or an open-ended roll" if left_out else ""
        verdict: Verdict = "bounded" if left_out else "proved"
        message = "No row is matched or beaten throughout"
        yield proof("dominated-row", table, message, f"{len(table.rows)} rows{less}", verdict=verdict)


def _at_least_each(cells: Sequence[_Cell], meter: Meter) -> tuple[dict[str, _Rivals], dict[str, _Rivals]]:
    """For each cell of a column as written, the rows that are at least as high, and those at least as low."""
    holders: dict[str, int] = {}
    for position, cell in enumerate(cells):
        holders[cell.written] = holders.get(cell.written, 0) | 1 << position
    distinct = {cell.written: cell for cell in cells}.values()
    fixed = sorted((cell for cell in distinct if cell.is_fixed), key=lambda cell: cell.chances[0][0])
    higher, lower = ({written: _Rivals() for written in holders} for _ in range(2))
    for rivals, order in ((lower, fixed), (higher, fixed[::-1])):
        so_far = 0
        for equals in (list(run) for _, run in groupby(order, lambda cell: cell.chances)):
            so_far |= sum(holders[cell.written] for cell in equals)
            rivals.update((cell.written, _Rivals(so_far, so_far)) for cell in equals)
    for dice in (cell for cell in distinct if not cell.is_fixed):
        meter.spend(len(distinct) * len(dice.chances))
        for other in distinct:
            for high, low in [(dice, other), (other, dice)] if other.is_fixed else [(dice, other)]:
                verdict = _at_least(high, low)
                higher[low.written].add(holders[high.written], verdict)
                lower[high.written].add(holders[low.written], verdict)
    return higher, lower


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
    found = Distribution(decided(engine, lambda deeper: deeper.run(dice), True, row.place))
    is_listed = not (found.partial or (found.rest and found.rest_is_below))
    chances = tuple((value, middle(chance)) for value, chance in found.items() if is_listed)
    return _Cell(chances, found.rest if is_listed else Fraction(1), row.written[at])


def _at_least(first: _Cell, other: _Cell) -> bool | None:
    """Whether it is as likely to reach every number. None if that turns on the far end of open-ended rolls."""
    if first == other:
        return True
    if not (first.chances and other.chances):
        return None
    horizon = min((cell.chances[-1][0] for cell in (first, other) if cell.rest), default=None)
    ours, theirs, lead = dict(first.chances), dict(other.chances), Fraction(0)
    for number in sorted({*ours, *theirs}):
        if horizon is not None and number > horizon:
            break
        lead += theirs.get(number, 0) - ours.get(number, 0)
        if lead < 0:
            return False
    if not other.rest:
        return True if horizon is None or other.chances[-1][0] <= horizon else None
    return None if first.rest else False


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
