"""Single faults, planted mechanically in a rulebook's text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from odds.errors import Place
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.sites import arms, comparisons
from verify.ledger.context import Context
from verify.mends.numbers import Written, numbers_in, on_line

_FLIPS = {
    "<": ("<=", ">="),
    "<=": ("<", ">"),
    ">": (">=", "<="),
    ">=": (">", "<"),
    "==": ("!=",),
    "!=": ("==",),
}


class Mutant(NamedTuple):
    kind: str
    place: Place
    replacement: tuple[str, ...]
    lines: int = 1
    """How many lines, from the place on, the replacement stands for."""

    def __str__(self) -> str:
        return f"{self.place}: {self.kind}: {' '.join(self.replacement or [self.place.source]).strip()}"


def mutants(context: Context) -> Iterator[Mutant]:
    """Every one in the rules, processes, questions and tables. Claims and examples are left as they are."""
    model = context.model
    for table in model.tables.values():
        for row in table.rows:
            yield Mutant("dropped row", row.place, ())
        ends = (on_line(row.place, 0, row.place.column - 1 + row.place.width) for row in table.rows)
        for number in [*numbers_in(context, table), *(number for key in ends for number in key)]:
            yield from _nudged(number)
    for routine in (*model.rules.values(), *model.processes.values(), *model.questions.values()):
        claimed = {node.place.line for claim in getattr(routine, "claims", ()) for node in s.walk(claim)}
        planted = [
            *(mutant for number in numbers_in(context, routine) for mutant in _nudged(number)),
            *_rewritten(model, routine),
        ]
        yield from (mutant for mutant in planted if mutant.place.line not in claimed)


def _nudged(number: Written) -> Iterator[Mutant]:
    for value in (number.value + 1, number.value - 1)[: 2 if number.value else 1]:
        yield Mutant("changed number", number.place, (number.line_with(value),))


def _rewritten(model: d.Model, routine: d.Routine) -> Iterator[Mutant]:
    for name, place, left in comparisons(routine):
        sign = re.compile(re.escape(name)).search(place.source, left.column - 1 + left.width)
        for other in _FLIPS[name] if sign and left.line == place.line else ():
            line = place.source[: sign.start()] + other + place.source[sign.end() :]
            yield Mutant("flipped comparison", place, (line,))
    lines = next(one.lines for one in model.documents if one.file == routine.place.file)
    for place in arms(routine):
        depth = _indent(place.source)
        under = takewhile(lambda line, depth=depth: _indent(line) > depth, lines[place.line :])
        yield Mutant("dropped case", place, (), 1 + len(list(under)))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
