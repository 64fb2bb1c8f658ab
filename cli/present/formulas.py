"""Closed forms as rows: where, and what holds there."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import odds
from cli.present.context import Context, context, title_of
from odds.answers.wording import decimal
from odds.formulas.results import worked_out
from odds.formulas.writing import latex_number
from odds.language.values import Rational, exact_text, listed

_FLOOR = re.compile(r"floor\((?:\([^()]*\)|\w+)/\d+\)")
LISTED = 3
"""A table this short is printed as it is."""
_LONGEST_NUMBER = 50
_LONGEST_FORMULA = 600

Row = tuple[str, str]


class Entry(NamedTuple):
    title: str
    formula: odds.Formula
    rows: list[Row]
    letters: str
    """What the letters in the rows stand for."""

    @property
    def is_equation(self) -> bool:
        """Whether the first row is a formula, and not words about one."""
        return 0 < len(self.formula.pieces[0].text or "") <= _LONGEST_FORMULA


class FormulasView(NamedTuple):
    context: Context
    input: str
    entries: list[Entry]
    remarks: list[str]


def view(book: odds.Rulebook, found: odds.FormulaAnswer) -> FormulasView:
    question, name = book.questions[found.question], found.input
    entries = [
        Entry(
            title,
            formula,
            *_abbreviated([row for piece in formula.pieces for row in _rows(piece, name)], name),
        )
        for title, formula in _titled(book, question, found)
    ]
    return FormulasView(context(book, [found.situation]), name, entries, list(_remarks(question, found)))


def _titled(
    book: odds.Rulebook, question: odds.Question, found: odds.FormulaAnswer
) -> Iterator[tuple[str, odds.Formula]]:
    """The chance of a wait is left out when its mean says it all: that it is certain, or never."""
    for formula in found.formulas.values():
        title = title_of(question.results[formula.result], found.situation)
        if formula.outcome is not None:
            yield f"{title}: {book.name_of(formula.outcome)}", formula
        elif formula.unit and formula.measure == "mean":
            yield f"{title} (mean {formula.unit})", formula
        elif formula.unit:
            if any(piece.kind == "table" or piece.text not in (None, "0", "1") for piece in formula.pieces):
                yield f"{title} (chance that it ever happens)", formula
        elif formula.measure == "mean" and not question.results[formula.result].measure:
            yield f"{title} (mean)", formula
        else:
            yield title, formula


def _abbreviated(rows: list[Row], name: str) -> tuple[list[Row], str]:
    """The rows with a letter for each `floor` that they repeat, and the line that says what it stands for."""
    uses = Counter(floor for _, said in rows for floor in _FLOOR.findall(said))
    repeated = (floor for floor, count in uses.items() if count > 1)
    letters = dict(zip(repeated, (letter for letter in "kjmn" if letter != name), strict=False))
    rows = [(where, _FLOOR.sub(lambda floor: letters.get(floor[0], floor[0]), said)) for where, said in rows]
    meanings = [f"{letter} = {floor}" for floor, letter in letters.items()]
    return rows, f"where {listed(meanings)}" if meanings else ""


def _rows(piece: odds.Piece, name: str) -> list[Row]:
    where = stretch(piece, name)
    if piece.kind == "table":
        if len(piece.values) <= LISTED:
            return [(f"{name} = {value}", _number(gives)) for value, gives in piece.values.items()]
        in_turn = ", ".join(map(_number, piece.values.values()))
        return [
            (
                where,
                "no compact form found" + (f"; in turn {in_turn}" if len(in_turn) <= _LONGEST_NUMBER else ""),
            )
        ]
    if piece.text is None:
        return [(where, "forbidden" if piece.kind == "refused" else f"none: {piece.why}")]
    if piece.expression.is_Rational:
        return [(where, _number(worked_out(piece.expression, 0)))]
    if len(piece.text) > _LONGEST_FORMULA:
        return [(where, f"too long to print ({len(piece.text):,} characters): add --json or --latex")]
    return [(where, piece.text)]


def _number(value: Rational) -> str:
    return text if len(text := exact_text(value)) <= _LONGEST_NUMBER else decimal(value, 4)


def stretch(piece: odds.Piece, name: str, latex: bool = False) -> str:
    number, at_most = (latex_number, r"\le") if latex else (exact_text, "≤")
    if piece.low == piece.high:
        return f"{name} = {number(piece.low)}"
    from_low, to_high = (
        at_most if included else "<" for included in (piece.includes_low, piece.includes_high)
    )
    return f"{number(piece.low)} {from_low} {name} {to_high} {number(piece.high)}"


def _remarks(question: odds.Question, found: odds.FormulaAnswer) -> Iterator[str]:
    """What is forbidden or missing, and how the rest was checked."""
    name, option = found.input, question.inputs[found.input]
    pieces = [piece for formula in found.formulas.values() for piece in formula.pieces]
    refused = (piece for piece in pieces if piece.kind == "refused")
    yield from dict.fromkeys(f"Forbidden where {stretch(piece, name)}: {piece.why}" for piece in refused)
    by_reason: dict[str, list[str]] = {}
    for result, why in found.left_out.items():
        by_reason.setdefault(why, []).append(result)
    for why, results in by_reason.items():
        yield f"No formula for {', '.join(results)}: {why}."
    checked = sorted({value for formula in found.formulas.values() for value in formula.checked})
    if any(len(piece.values) > LISTED for piece in pieces):
        yield f"Where there is no compact form, --{name.replace('_', '-')} all lists the values."
    if not any(piece.text for piece in pieces):
        return
    if option.kind == "chance":
        counts = {len(formula.checked) for formula in found.formulas.values()}
        values = f"{min(counts)} values" + (" or more" if len(counts) > 1 else "")
        yield f"Derived with {name} as a symbol; checked equal to the exact answer at {values}."
    else:
        every = len(checked) == checked[-1] - checked[0] + 1
        values = f"every value of {name}" if every else f"the {len(checked)} values of {name}"
        yield f"Checked equal to the exact answer at {values} from {checked[0]} to {checked[-1]}."
