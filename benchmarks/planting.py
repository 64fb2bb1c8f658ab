"""The changes that `odds verify --coverage` makes, and coarser ones: opposite signs, and dropped rows and cases."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from odds.language import declarations as d
from odds.language.sites import arms
from verify.ledger.context import Context
from verify.mends.numbers import numbers_in, on_line
from verify.mends.planting import Mutant, nudged, steps_in


def mutants(context: Context) -> Iterator[Mutant]:
    """Every one in the rules, processes, questions and tables. Claims and examples are left as they are."""
    model = context.model
    for table in model.tables.values():
        for row in table.rows:
            yield Mutant("dropped row", row.place, ())
        ends = (on_line(row.place, 0, row.place.column - 1 + row.place.width) for row in table.rows)
        for number in [*numbers_in(context, table), *(number for key in ends for number in key)]:
            yield from nudged(number)
    for routine in (*model.rules.values(), *model.processes.values(), *model.questions.values()):
        yield from steps_in(context, routine, opposites=True)
        yield from _dropped_cases(model, routine)


def _dropped_cases(model: d.Model, routine: d.Routine) -> Iterator[Mutant]:
    lines = next(one.lines for one in model.documents if one.file == routine.place.file)
    for place in arms(routine):
        depth = _indent(place.source)
        under = takewhile(lambda line, depth=depth: _indent(line) > depth, lines[place.line :])
        yield Mutant("dropped case", place, (), 1 + len(list(under)))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
