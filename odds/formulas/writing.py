"""Turns a shape into the sympy expression that reads best, and that into text and LaTeX.

Expressions are built from numbers and one `Symbol`. No text is ever parsed.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

import sympy
from sympy import Expr, Symbol
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from odds.dice.rationals import fmpq, fmpq_poly, to_field
from odds.formulas.results import Piece
from odds.formulas.shapes import Inverse, Powers, Ratio, Shape, Stairs
from odds.language.values import digits_of, exact_text

_PARTIAL_FRACTIONS_UP_TO = 16


class _PlusFirst:
    """A sum starts with a positive term, if it has one: 5 - x^2 - x."""

    def _as_ordered_terms(self, total: Expr, order: str | None = None) -> list[Expr]:
        terms = total.as_ordered_terms(order=order)
        first = next((term for term in terms if not term.could_extract_minus_sign()), terms[0])
        return [first, *(term for term in terms if term is not first)]


class _Text(_PlusFirst, StrPrinter):  # type: ignore[misc]
    def _print_floor(self, floor: Expr) -> str:
        return f"floor({self._print(sympy.together(floor.args[0]))})"


class _Latex(_PlusFirst, LatexPrinter):  # type: ignore[misc]
    def _print_floor(self, floor: Expr, exp: str | None = None) -> str:
        whole = rf"\left\lfloor {self._print(sympy.together(floor.args[0]))} \right\rfloor"
        return f"{whole}^{{{exp}}}" if exp else whole

    def _print_Symbol(self, symbol: Symbol, style: str = "plain") -> str:
        return latex_name(symbol.name)


def latex_name(name: str) -> str:
    escaped = name.replace("_", r"\_")
    return name if len(name) == 1 and name.isalpha() else rf"\mathit{{{escaped}}}"


def latex_number(number: int | Fraction) -> str:
    if number.denominator == 1:
        return exact_text(number)
    return (
        "-" if number < 0 else ""
    ) + rf"\frac{{{digits_of(abs(number.numerator))}}}{{{digits_of(number.denominator)}}}"


def written(piece: Piece, shape: Shape, name: str) -> Piece:
    """The piece with its formula filled in."""
    expression = _expression(shape, Symbol(name), Fraction(piece.low + piece.high, 2))
    if expression.is_Rational:  # sympy cannot print a number of thousands of digits
        number = Fraction(int(expression.p), int(expression.q))
        return replace(piece, expression=expression, text=exact_text(number), latex=latex_number(number))
    return replace(piece, expression=expression, text=_text(expression), latex=_Latex().doprint(expression))


def _text(expression: Expr) -> str:
    return _Text().doprint(expression).replace("**", "^")


def _shortest(*forms: Expr) -> Expr:
    return min(forms, key=lambda form: len(_text(form)))


def _expression(shape: Shape, x: Symbol, middle: Fraction) -> Expr:
    match shape:
        case Ratio():
            return _ratio(shape, x, to_field(middle))
        case Stairs():
            return _stairs(shape, x, int(middle))
        case Powers():
            return _powers(shape, x)
        case Inverse():
            number, rest = _expression(shape.below, x, middle).primitive()
            return _times(1 / number, 1 / rest)


def _number(value: fmpq) -> Expr:
    return sympy.Rational(int(value.p), int(value.q))


def _times(number: Expr, rest: Expr) -> Expr:
    """A product that sympy may not multiply out: (x + 1)/100, not x/100 + 1/100."""
    return sympy.Mul(number, rest, evaluate=False) if rest.is_Add and number != 1 else number * rest


def _over_one_number(terms: Expr) -> Expr:
    return _times(*terms.primitive()) if terms.is_Add else terms


def _ratio(shape: Ratio, x: Symbol, middle: fmpq) -> Expr:
    if shape.size == 1:
        return _number(shape.top[0])
    tops, bottoms = _polynomials(shape.top, x, middle), _polynomials(shape.bottom, x, middle)
    forms = [_times(a / b, top / bottom) for a, top in tops for b, bottom in bottoms]
    if 0 < shape.bottom.degree() <= _PARTIAL_FRACTIONS_UP_TO:
        forms.append(sympy.apart(forms[-1], x))
    return _shortest(*forms)


def _polynomials(polynomial: fmpq_poly, x: Symbol, middle: fmpq) -> list[tuple[Expr, Expr]]:
    """Factored, and multiplied out: each as a number and the rest.

    Every factor is turned to be positive where it is used, so that a chance has (1 - p), not (p - 1).
    """
    whole = polynomial * polynomial.denom() / polynomial.numer().content()
    forms = []
    for factors in (polynomial.factor()[1], [(whole, 1)]):
        number, rest = polynomial.leading_coefficient(), sympy.Integer(1)
        for factor, times in factors:
            factor = -factor if factor(middle) < 0 and factor.coeffs() != [0, 1] else factor
            number /= factor.leading_coefficient() ** times
            rest *= sympy.Add(*(_number(c) * x**i for i, c in enumerate(factor.coeffs()))) ** times
        forms.append((_number(number), rest))
    return forms


def _stairs(shape: Stairs, x: Symbol, middle: int) -> Expr:
    """Tries the stair counted from either side of 0, and multiplied out or factored."""
    stair, forms = sympy.Dummy(), []
    for lower in (0, 1) if shape.shift else (0,):
        terms = (_number(c) * x**i * (stair + lower) ** j for (i, j), c in shape.terms.items())
        number, whole = sympy.expand(sympy.Add(*terms)).primitive()
        level, climbing = whole.as_independent(stair, as_Add=True)
        shift = shape.shift - lower * shape.period
        typical = {x: middle, stair: (shape.rate * middle + shift) // shape.period}
        floor = sympy.floor((shape.rate * x + shift) / shape.period, evaluate=False)
        for form in (whole, _factored(whole, typical), level + _factored(climbing, typical)):
            inner, rest = form.xreplace({stair: floor}).as_coeff_Mul()
            forms.append(_times(number * inner, rest))
    return _shortest(*forms)


def _factored(polynomial: Expr, typical: dict[Expr, int]) -> Expr:
    number, factors = sympy.factor_list(polynomial)
    rest = sympy.Integer(1)
    for factor, times in factors:
        sign = -1 if factor.is_Add and factor.subs(typical) < 0 else 1
        number, rest = number * sign**times, rest * (sign * factor) ** times
    return number * rest


def _powers(shape: Powers, x: Symbol) -> Expr:
    parts = []
    for base in dict.fromkeys(base for base, _ in shape.terms):
        terms = {i: c for (other, i), c in shape.terms.items() if other == base}
        # 6/5 * (5/6)^x reads better as (5/6)^(x - 1).
        moved = min(range(-6, 7), key=lambda by: (_digits(terms, base**by), abs(by)))
        factor = sum(_number(c * base**moved) * x**i for i, c in terms.items())
        power = _number(base) ** (x - shape.origin - moved)
        parts.append(factor if base == 1 else sympy.factor(factor) * power)
    total = sympy.Add(*parts)
    return _shortest(total, _over_one_number(total))


def _digits(terms: dict[int, fmpq], scale: fmpq) -> int:
    return sum((c * scale).height_bits() for c in terms.values())
