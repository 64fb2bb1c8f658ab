"""Answers a question with one input left open, and checks each formula against the engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar, cast

from odds.answers.provenance import Origin
from odds.answers.request import Request
from odds.errors import InputError, OverBudget, Refused
from odds.formulas import chances, numbers
from odds.formulas.figures import NOT_SHOWN, Figure, Figures, Gap, NoFormula, Part, Reader, figure_of
from odds.formulas.results import Formula, FormulaAnswer, Piece
from odds.language import declarations as d
from odds.language.values import Rational, Value, exact_text
from odds.limits import HIGHEST

Where = TypeVar("Where")
_MOST_OUTCOMES = 20


def formulas_in(declared: d.Input, request: Request) -> FormulaAnswer:
    asker, name = request.asker, declared.name
    inputs, values, progress = _held_fixed(declared, request), _values_of(declared, request), request.progress
    shown = dict.fromkeys(show.name for show in asker.question.shows)
    results = [result for result in shown if request.only is None or result in request.only]
    search = _Search(Reader(asker, inputs, declared, results), name, results)
    if values is None:
        search.as_symbol()
    else:
        for count, value in enumerate(values, 1):
            progress(f"{name} {count} of {len(values)}")
            search.read(value)
    formulas = search.formulas(progress)
    if search.over_budget and not formulas:
        raise search.over_budget
    pieces = [piece for formula in formulas.values() for piece in formula.pieces]
    if pieces and all(piece.kind == "refused" for piece in pieces):
        raise Refused(pieces[0].why or "")
    return FormulaAnswer(
        question=asker.question.name,
        input=name,
        inputs={other: value for other, value in inputs.items() if other != name},
        readings=asker.blank(inputs).readings,
        formulas=formulas,
        left_out={result: search.left_out[result] for result in results if result in search.left_out},
        notes=(*search.reader.notes, *asker.notes()),
        _consulted=tuple(search.reader.consulted),
    )


def _held_fixed(variable: d.Input, request: Request) -> dict[str, Value]:
    """The other inputs, none of which may be worked out from the variable."""

    def follows(origin: Origin) -> bool:
        return any(source.name == variable.name or follows(source) for source in origin.basis)

    request.refuse_comparing(but_for=variable.name)
    inputs = request.first_row({variable.name: (variable.values or ())[-1]})
    for name, origin in inputs.origins.items():
        if name in inputs.values and follows(origin):
            message = f"{name} is worked out from {variable.name}, so a formula cannot hold it fixed"
            raise InputError(message, help=f"give {name} a value of its own")
    return inputs.allowed()


def _values_of(declared: d.Input, request: Request) -> Sequence[int] | None:
    """The whole numbers to go through; None for a chance."""
    assert declared.domain
    name, is_chance = declared.name, declared.domain.kind == "chance"
    for swept in request.swept:
        if swept != name or is_chance:
            raise InputError(f"a formula in {name} takes one value for {swept}, not a range")
    if is_chance:
        return None
    values = request.swept.get(name) or declared.domain.values
    if not values or not (isinstance(values, range) or all(type(value) is int for value in values)):
        what = "always a whole number" if values and not isinstance(values[0], str | bool) else "a number"
        raise InputError(
            f"{name} is not {what}, so there is no formula in it",
            help=f"to compare its values: --{name.replace('_', '-')} all",
        )
    limits = request.asker.engine.meter.limits
    try:
        limits.enforce("sweep", len(values[: HIGHEST - 1]), f"a formula in {name} is checked on")
    except OverBudget as error:
        error.help = f"give {name} a narrower range, or {error.help}"
        raise
    return sorted(set(cast("Sequence[int]", values)))


class _Search:
    def __init__(self, reader: Reader, name: str, results: list[str]) -> None:
        self.reader, self.name = reader, name
        self.left_out: dict[str, str] = {}
        self.over_budget: OverBudget | None = None
        self._read: dict[str, dict[Rational, Figures]] = {result: {} for result in results}
        self._inside: dict[str, dict[chances.Interval, Figures]] = {}

    @contextmanager
    def _or_left_out(self, result: str) -> Iterator[None]:
        try:
            yield
        except NoFormula as error:
            self.left_out[result] = str(error)
        except OverBudget as error:
            self.left_out[result] = f"over budget: {error.message}; {error.help}"
            self.over_budget = self.over_budget or error

    def read(self, value: Rational) -> None:
        for result in (result for result in self._read if result not in self.left_out):
            with self._or_left_out(result):
                self._read[result][value] = self.reader.at(result, value)

    def as_symbol(self) -> None:
        for result in self._read:
            with self._or_left_out(result):
                self._inside[result] = inside = chances.by_interval(self.reader, result, self.name)
                self._read[result] = {
                    value: self.reader.at(result, value) for value in chances.samples(inside)
                }

    def formulas(self, progress: Callable[[str], None]) -> dict[str, Formula]:
        found: dict[str, Formula] = {}
        for result in (result for result in self._read if result not in self.left_out):
            progress(f"a formula for {result}")
            with self._or_left_out(result):
                found |= {_key(result, part): self._formula(result, part) for part in self._parts(result)}
        return found

    def _parts(self, result: str) -> list[Part]:
        every = [*self._inside.get(result, {}).values(), *self._read[result].values()]
        parts = list(
            dict.fromkeys(part for figure in every if not isinstance(figure, Gap) for part in figure)
        )
        if not parts and NOT_SHOWN in every:
            raise NoFormula("not shown with these inputs")
        if len(parts) > _MOST_OUTCOMES:
            raise NoFormula(f"it has more than {_MOST_OUTCOMES} outcomes")
        declared = list(self.reader.asker.model.spellings)
        parts.sort(key=lambda part: declared.index(part.outcome) if part.outcome in declared else -1)
        return parts or [Part("value")]

    def _formula(self, result: str, part: Part) -> Formula:
        values = _column(self._read[result], part)
        pieces: Iterable[Piece]
        if result in self._inside:
            pieces = chances.joined(self.name, _column(self._inside[result], part), values)
        else:
            pieces = numbers.fitted(self.name, cast("dict[int, Figure]", values))
        formula = Formula(result=result, **part._asdict(), pieces=tuple(pieces), checked=tuple(values))
        for value, expected in values.items():
            if formula.at(value) != (None if isinstance(expected, Gap) else expected):
                raise NoFormula(f"the form found fails its check at {self.name} {exact_text(value)}")
        return formula


def _column(rows: Mapping[Where, Figures], part: Part) -> dict[Where, Figure]:
    return {where: figure_of(figures, part) for where, figures in rows.items()}


def _key(result: str, part: Part) -> str:
    if part.outcome is not None:
        return f"{result}.{part.outcome}"
    return f"{result}.{part.measure}" if part.unit else result
