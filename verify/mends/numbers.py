"""The whole numbers written in a rulebook, and the rulebook with one of them changed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from odds.core.lowering import Program
from odds.errors import Place
from odds.language import declarations as d
from odds.language.loader import build_model
from odds.language.markdown import read_markdown
from odds.language.sites import StatedNumber, stated_numbers
from odds.limits import Limits
from verify.ledger.context import Context

_WHOLE = re.compile(r"(?<![\w./])\d{1,9}(?![\w/]|\.\d)")


@dataclass(frozen=True)
class Written:
    """A number in the text. `put` changes it in the model too, where that can be done without reading it again."""

    place: Place
    put: Callable[[int], None] | None = None

    @property
    def value(self) -> int:
        return int(self.place.text)

    def line_with(self, value: int) -> str:
        source, start = self.place.source, self.place.column - 1
        return f"{source[:start]}{value}{source[start + self.place.width :]}"

    @contextmanager
    def as_if(self, value: int) -> Iterator[None]:
        assert self.put
        self.put(value)
        try:
            yield
        finally:
            self.put(self.value)


def on_line(place: Place, start: int = 0, end: int | None = None) -> list[Written]:
    matches = _WHOLE.finditer(place.source, start, len(place.source) if end is None else end)
    return [Written(replace(place, column=match.start() + 1, width=len(match[0]))) for match in matches]


def numbers_in(context: Context, declared: d.Declaration) -> Iterator[Written]:
    """Those that state a rule. Declared ranges are left out: narrowing one hides a fault without mending it."""
    if isinstance(declared, d.Input):
        if declared.kind == "setting" and context.readings[declared.name] == declared.default:
            default = on_line(declared.place, declared.place.source.find("="))[:1]
            yield from (
                replace(n, put=lambda v: context.readings.update({declared.name: v}))
                for n in default
                if n.value == declared.default
            )
    elif isinstance(declared, d.Table):
        for row in declared.rows:
            cells = [
                index for index, cell in enumerate(row.cells) if index and type(cell) is int and cell >= 0
            ]
            spots = on_line(row.place, row.place.column - 1 + row.place.width)
            for index in cells:
                if spot := next((spot for spot in spots if spot.value == row.cells[index]), None):
                    spots = spots[spots.index(spot) + 1 :]
                    yield replace(spot, put=_cell_setter(row, index))
    else:
        for stated in stated_numbers(declared):
            spots = on_line(
                stated.place, stated.place.column - 1, stated.place.column - 1 + stated.place.width
            )
            if (
                len(spots) == 1
                and spots[0].value == abs(stated.value)
                and not re.search("(?i)[a-z%]", stated.place.text)
            ):
                yield replace(spots[0], put=_literal_setter(context.model, stated))


def _cell_setter(row: d.Row, index: int) -> Callable[[int], None]:
    def put(value: int) -> None:
        row.cells = (*row.cells[:index], value, *row.cells[index + 1 :])

    return put


def _literal_setter(model: d.Model, stated: StatedNumber) -> Callable[[int], None]:
    sign = -1 if stated.value < 0 else 1

    def put(value: int) -> None:
        stated.put(sign * value)
        Program.forget(model)

    return put


def edited(
    model: d.Model, limits: Limits, place: Place | None, text: Sequence[str], lines: int = 1
) -> d.Model:
    """The rulebook read afresh, with the text in place of so many lines."""
    documents = list(model.documents)
    for index, document in enumerate(documents):
        if place and document.file == place.file:
            own = [*document.lines[: place.line - 1], *text, *document.lines[place.line - 1 + lines :]]
            documents[index] = read_markdown("\n".join(own), document.file, limits)
    return build_model(model.name, documents, limits)
