"""A formula in a chance: the engine carries it as a symbol, interval by interval."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction

from odds.dice.rationals import fmpq_poly, to_field
from odds.exact.symbols import Divide, IrrationalTurn, RationalFunction, Unknown
from odds.formulas.figures import Figure, Figures, Gap, NoFormula, Reader
from odds.formulas.results import Piece, worked_out
from odds.formulas.shapes import Ratio
from odds.formulas.writing import written
from odds.language.values import Rational, exact_text, whole

Interval = tuple[Rational, Rational]

_MOST_INTERVALS = 32
_MOST_BITS = 300_000
_MOST_BITS_EACH = 6000
_SAMPLES = (Fraction(1, 2), Fraction(1, 7), Fraction(3, 10), Fraction(2, 3), Fraction(9, 10))


def by_interval(reader: Reader, result: str, name: str) -> dict[Interval, Figures]:
    """Open intervals that cover 0 to 1, in each of which the rules keep one course."""
    found: dict[Interval, Figures] = {}
    waiting = [(Fraction(0), Fraction(1))]
    while waiting:
        low, high = waiting.pop()
        try:
            found[whole(low), whole(high)] = reader.symbolic(
                result, Unknown(low, high, reader.meter).symbol()
            )
        except Divide as turn:
            waiting += [(turn.at, high), (low, turn.at)]
        except IrrationalTurn as turn:
            raise NoFormula(
                f"the rules or the best play change course at an irrational {name}, near {turn.near:.4g}"
            ) from None
        if len(found) + len(waiting) > _MOST_INTERVALS:
            raise NoFormula(f"no compact form: the rules change course at {_MOST_INTERVALS} values or more")
    return found


def samples(intervals: Iterable[Interval]) -> list[Rational]:
    """Where the formula is compared with the engine: each interval's ends, and a few values inside it."""
    return sorted({whole(low + (high - low) * part) for low, high in intervals for part in (0, *_SAMPLES, 1)})


def joined(name: str, inside: Mapping[Interval, Figure], values: Mapping[Rational, Figure]) -> list[Piece]:
    """Pieces from the figure on each interval, and the engine's own `values` at the samples."""
    pieces: list[Piece] = []
    before = None
    for (low, high), figure in inside.items():
        piece = Piece(kind="formula", low=low, high=high, includes_low=False, includes_high=False)
        form = figure if isinstance(figure, Gap) else _ratio(figure)
        if isinstance(form, Gap):
            middle = Fraction(low + high, 2)
            piece = replace(piece, kind=form.kind, why=_reason(form, values[middle], name, middle))
        else:
            piece = written(piece, form, name)
        pieces = _bridged(pieces, low, values[low], name)
        if pieces and form == before and pieces[-1].low != low:
            pieces[-1] = replace(pieces[-1], high=high, includes_high=False)
        elif pieces[-1].low == low and _gives(piece, low, values[low]):
            pieces[-1] = replace(piece, includes_low=True)
        else:
            pieces.append(piece)
        before = form
    return _bridged(pieces, 1, values[1], name)


def _bridged(pieces: list[Piece], end: Rational, value: Figure, name: str) -> list[Piece]:
    """An interval's end joins the piece before it if they agree there, and otherwise stands alone."""
    if pieces and _gives(pieces[-1], end, value):
        return [*pieces[:-1], replace(pieces[-1], includes_high=True)]
    if isinstance(value, Gap):
        return [*pieces, Piece(kind=value.kind, low=end, high=end, why=value.why)]
    return [*pieces, written(Piece(kind="formula", low=end, high=end), _ratio(value), name)]


def _gives(piece: Piece, end: Rational, value: Figure) -> bool:
    if isinstance(value, Gap) or piece.kind != "formula":
        return isinstance(value, Gap) and value.kind == piece.kind
    try:
        return bool(worked_out(piece.expression, end) == value)
    except ZeroDivisionError:
        return False


def _reason(gap: Gap, sampled: Figure, name: str, at: Fraction) -> str:
    """A reason that quotes the chance is told for one value of it."""
    if not isinstance(sampled, Gap) or sampled == gap:
        return gap.why
    return f"{sampled.why} (at {name} {exact_text(at)}; likewise the rest)"


def _ratio(figure: Rational | RationalFunction) -> Ratio:
    if not isinstance(figure, RationalFunction):
        return Ratio(fmpq_poly([to_field(figure)]), fmpq_poly([1]))
    ratio = Ratio(figure.top, figure.bottom)
    bits = [coefficient.height_bits() for coefficient in ratio.coefficients]
    if sum(bits) > _MOST_BITS or max(bits) > _MOST_BITS_EACH:
        degree = max(ratio.top.degree(), ratio.bottom.degree())
        raise NoFormula(f"no compact form: it has degree {degree:,}, and very long coefficients")
    return ratio
