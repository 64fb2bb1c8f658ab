"""Linear programs in exact fractions: the revised simplex method, or a basis that HiGHS has found in floats."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from odds.chains.linear import ONE, ZERO
from odds.dice.rationals import cost_of, fmpq
from odds.limits import Meter

Sparse = dict[int, fmpq]
_STALLED = 20
"""Pivots without progress, after which Bland's rule takes over, since it cannot cycle."""


class Program(NamedTuple):
    """Maximise variable 0, where row 0 adds up to 1 and every other row to 0.

    The first `free` variables may be negative. The rows from `equations` on have a slack, which has a column too:
    those are the last columns, in the order of their rows.
    """

    columns: list[Sparse]
    rows: int
    free: int
    equations: int


class Vertex(NamedTuple):
    basis: list[int]
    values: Sparse
    """Of the variables in the basis."""
    duals: Sparse


def vertex(program: Program, basis: list[int], meter: Meter) -> Vertex | None:
    """None if the basis is singular. The number `-1 - row` stands for a slack in that row."""
    columns = [program.columns[at] if at >= 0 else {-1 - at: ONE} for at in basis]
    values = _solved(_transposed(columns, program.rows), {0: ONE}, meter)
    duals = _solved(columns, {basis.index(0): ONE} if 0 in basis else {}, meter)
    if values is None or duals is None:
        return None
    return Vertex(basis, {basis[at]: value for at, value in values.items()}, duals)


def optimum(program: Program, start: Vertex, meter: Meter) -> Vertex:
    """From a feasible vertex whose basis has every free variable."""
    columns, basis, values, duals = program.columns, list(start.basis), dict(start.values), start.duals
    entries, stalled = sum(map(len, columns)), 0
    while True:
        meter.spend(entries)
        costs = {
            at: cost
            for at in set(range(program.free, len(columns))).difference(basis)
            if (cost := sum((a * duals[row] for row, a in columns[at].items() if duals[row]), ZERO)) < 0
        }
        if not costs:
            return Vertex(basis, values, duals)
        entering = min(costs) if stalled > _STALLED else min(costs, key=lambda at: (costs[at], at))
        rows = _transposed([columns[at] for at in basis], program.rows)
        rates = {
            basis[at]: rate for at, rate in (_solved(rows, columns[entering], meter) or {}).items() if rate
        }
        step, leaving = min((values[at] / r, at) for at, r in rates.items() if r > 0 and at >= program.free)
        stalled = 0 if step else stalled + 1
        for at, rate in rates.items():
            values[at] -= step * rate
        del values[leaving]
        values[entering], basis[basis.index(leaving)] = step, entering
        duals = _solved([columns[at] for at in basis], {basis.index(0): ONE}, meter) or {}


def suggested_basis(program: Program, meter: Meter) -> list[int] | None:
    """What HiGHS takes to be an optimal basis. None if it finds none."""
    import highspy

    slacks = program.rows - program.equations
    columns, endless = program.columns[:-slacks], highspy.kHighsInf
    model = highspy.HighsLp()
    model.num_col_, model.num_row_ = len(columns), program.rows
    model.col_cost_ = [-1.0] + [0.0] * (len(columns) - 1)
    model.col_lower_ = [-endless] * program.free + [0.0] * (len(columns) - program.free)
    model.col_upper_ = [endless] * len(columns)
    model.row_lower_ = [1.0] + [0.0] * (program.equations - 1) + [-endless] * slacks
    model.row_upper_ = [1.0] + [0.0] * (program.rows - 1)
    starts = [0]
    for column in columns:
        starts.append(starts[-1] + len(column))
    model.a_matrix_.start_ = starts
    model.a_matrix_.index_ = [row for column in columns for row in column]
    model.a_matrix_.value_ = [float(entry) for column in columns for entry in column.values()]
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    each = 10 + program.rows // 100
    options = {
        "output_flag": False,
        "threads": 1,
        "simplex_iteration_limit": min(meter.left // each + 1, 2**30),
    }

    for name, value in options.items():
        solver.setOptionValue(name, value)
    solver.passModel(model)
    solver.run()
    meter.spend(each * solver.getInfo().simplex_iteration_count)
    found, basic = solver.getBasis(), highspy.HighsBasisStatus.kBasic
    if not found.valid:
        return None
    basis = [at for at, status in enumerate(found.col_status) if status == basic]
    return basis + [-1 - row for row, status in enumerate(found.row_status) if status == basic]


def _transposed(columns: Sequence[Sparse], count: int) -> list[Sparse]:
    rows: list[Sparse] = [{} for _ in range(count)]
    for at, column in enumerate(columns):
        for row, entry in column.items():
            rows[row][at] = entry
    return rows


def _solved(matrix: Sequence[Sparse], constants: Sparse, meter: Meter) -> Sparse | None:
    """A square system, by elimination on the shortest row and then the shortest column. None if it is singular."""
    rows, right = [dict(row) for row in matrix], [constants.get(at, ZERO) for at in range(len(matrix))]
    users: list[set[int]] = [set() for _ in rows]
    for at, row in enumerate(rows):
        for column in row:
            users[column].add(at)
    meter.spend(6 * len(rows) + sum(map(len, rows)))
    waiting, pivots = sorted((len(row), at) for at, row in enumerate(rows)), dict[int, int]()
    while waiting:
        length, at = heapq.heappop(waiting)
        if at in pivots or length != len(row := rows[at]):
            continue
        if not row:
            return None
        pivots[at] = column = min(row, key=lambda column: len(users[column]))
        for other in row:
            users[other].remove(at)
        pivot, constant = row[column], right[at]
        rest = [(other, entry) for other, entry in row.items() if other != column]
        if rest:
            meter.spend(len(users[column]) * len(row) * cost_of(pivot))
        for user in users[column]:
            target = rows[user]
            entry = target.pop(column)
            if rest or constant:
                share = entry / pivot
                right[user] -= share * constant
                for other, entry in rest:
                    if left := target.get(other, ZERO) - share * entry:
                        target[other] = left
                        users[other].add(user)
                    else:
                        del target[other]
                        users[other].remove(user)
            heapq.heappush(waiting, (len(target), user))
    values: Sparse = {}
    for at, column in reversed(pivots.items()):
        known = (entry * values[other] for other, entry in rows[at].items() if other != column)
        values[column] = (right[at] - sum(known, ZERO)) / rows[at][column]
    return values
