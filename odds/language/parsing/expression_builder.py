"""Lark trees to expressions. Each public method is named after the grammar rule that it builds."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any

from lark import Token, Tree

from odds.errors import Place, RulebookError
from odds.language import syntax as s
from odds.language.builtins import BY_DIGITS, RESERVED
from odds.language.desugaring import copies
from odds.language.hints import meant_chain, refuse_thousands
from odds.language.parsing import modifiers
from odds.language.parsing.grammar import starts_with_dice
from odds.language.parsing.parser import parse
from odds.language.parsing.snippet import Snippet
from odds.language.values import is_rational, name_key, whole
from odds.limits import Limits

_SIGNS = {
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "=": "==",
    "×": "*",
    "·": "*",
    "x": "*",
    "÷": "/",
    "%": "mod",
    "**": "^",
}
_LONGEST_NUMBER = 1000


class _Typed(s.Node):
    """A modifier of dice as it was typed, and what it stands for."""

    text: str
    modifiers: list[s.Modifier]


def parse_roll(text: str, file: str, limits: Limits) -> s.Expr:
    snippet = Snippet(" ".join(text.split()), file)
    expression: s.Expr = ExpressionBuilder(snippet, limits).build(parse(snippet))
    return expression


def _height(tree: Tree[Token]) -> int:
    height, level = -1, [tree]
    while level:
        height, level = (
            height + 1,
            [part for node in level for part in node.children if isinstance(part, Tree)],
        )
    return height


def _expressions(parts: Iterable[object]) -> tuple[s.Expr, ...]:
    return tuple(part for part in parts if isinstance(part, s.Expr))


class ExpressionBuilder:
    def __init__(self, snippet: Snippet, limits: Limits) -> None:
        self._snippet, self._limits = snippet, limits
        self.spellings: dict[str, str] = {}
        """The named outcomes that the text declares or quotes."""
        self.numbers: list[Place] = []

    def build(self, tree: Tree[Token], depth: int = 0) -> Any:
        if depth > self._limits.nesting:
            first = next(
                part
                for node in tree.iter_subtrees_topdown()
                for part in node.children
                if isinstance(part, Token)
            )
            self._limits.enforce("nesting", depth + _height(tree), "this has", self._at(first))
        parts = [self.build(part, depth + 1) if isinstance(part, Tree) else part for part in tree.children]
        return getattr(self, tree.data)(*parts)

    def _at(self, first: Token | s.Node, last: Token | s.Node | None = None) -> Place:
        start = self._snippet.at(first) if isinstance(first, Token) else first.place
        if last is None:
            return start
        end = self._at(last)
        stop = end.column + end.width if end.line == start.line else len(start.source.rstrip()) + 1
        return Place(start.file, start.line, start.column, stop - start.column, start.source)

    def _quoted(self, token: Token | None) -> str:
        return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token else ""

    def _usable(self, name: Token) -> Token:
        """A name that expressions will use, and so must be able to tell from a keyword or dice."""
        if name in RESERVED or starts_with_dice(name):
            what = "a keyword" if name in RESERVED else "dice"
            help = f"choose another, such as `{name}_value`"
            raise RulebookError(f"`{name}` is {what}, so it cannot be a name", self._at(name), help)
        return name

    def _whole(self, digits: str, token: Token) -> s.Literal:
        if len(digits) > _LONGEST_NUMBER:
            raise RulebookError(f"a number may have {_LONGEST_NUMBER:,} digits at most", self._at(token))
        return s.Literal(self._at(token), whole(Fraction(digits)))

    def roll(self, expression: s.Expr) -> s.Expr:
        return expression

    def number(self, token: Token) -> s.Expr:
        literal = self._whole(token.rstrip("%"), token)
        self.numbers.append(literal.place)
        assert is_rational(literal.value)
        return replace(literal, value=whole(Fraction(literal.value, 100))) if token[-1] == "%" else literal

    def word(self, token: Token) -> s.Expr:
        if token in ("yes", "no"):
            return s.Literal(self._at(token), token == "yes")
        return s.Word(self._at(token), str(token))

    def text(self, token: Token) -> s.Expr:
        written = self._quoted(token)
        if not written.strip():
            raise RulebookError("an outcome needs a name", self._at(token), 'for nothing, write "none"')
        self.spellings.setdefault(name_key(written), written)
        return s.Literal(self._at(token), name_key(written))

    def group(self, opening: Token, inner: s.Expr, closing: Token) -> s.Expr:
        return inner if isinstance(inner, s.Word) else replace(inner, place=self._at(opening, closing))

    bracketed = group

    def infix(self, left: s.Expr, sign: Token, right: s.Expr) -> s.Expr:
        return s.Operation(self._at(left, right), _SIGNS.get(sign, str(sign)), (left, right))

    def prefix(self, sign: Token, operand: s.Expr) -> s.Expr:
        place = self._at(sign, operand)
        if sign == "-" and isinstance(operand, s.Literal) and is_rational(operand.value):
            return s.Literal(place, -operand.value)
        return s.Operation(place, {"-": "negative", "+": "positive"}.get(sign, "not"), (operand,))

    def comparison(self, left: s.Expr, sign: Token, right: s.Expr, *more: Token | s.Expr) -> s.Expr:
        if more:
            help = meant_chain(left, self._at(sign))
            raise RulebookError("comparisons cannot be chained", self._at(more[0]), help)
        place, words = self._at(left, right), sign.split()
        name = next(word for word in words if word != "not")
        test = s.Operation(place, _SIGNS.get(name, name), (left, right))
        return s.Operation(place, "not", (test,)) if "not" in words else test

    def logic(self, left: s.Expr, word: Token, right: s.Expr) -> s.Expr:
        place = self._at(left, right)
        if word == "or":
            return s.Conditional(place, left, s.Literal(place, True), right, "or")
        return s.Conditional(place, left, right, s.Literal(place, word == "implies"), str(word))

    def conditional(self, then: s.Expr, test: s.Expr, otherwise: s.Expr) -> s.Expr:
        return s.Conditional(self._at(then, otherwise), test, then, otherwise)

    def stretch(self, low: s.Expr, _: Token, high: s.Expr) -> s.Expr:
        return s.Operation(self._at(low, high), "..", (low, high))

    def options(self, *items: s.Expr) -> s.Expr:
        """`a | b`: a list, in which a bare word is a named outcome."""
        for item in items:
            if not isinstance(item, s.Word | s.Literal):
                help = "between tests, write `or`; for a list, write [a, b]; to make this a name, put it in quotes"
                raise RulebookError("`|` stands between names or plain numbers", item.place, help)
            if isinstance(item, s.Word):
                self.spellings.setdefault(name_key(item.name), "")
        named = (s.Literal(i.place, name_key(i.name)) if isinstance(i, s.Word) else i for i in items)
        return s.Operation(self._at(items[0], items[-1]), "list", tuple(named))

    def listed(self, opening: Token, *rest: s.Expr | Token) -> s.Expr:
        if not (items := _expressions(rest)):
            help = "for a list of no numbers, write 1..0"
            raise RulebookError("a list needs at least one item", self._at(opening, rest[-1]), help)
        refuse_thousands(items)
        return s.Operation(self._at(opening, rest[-1]), "list", items)

    list_of_faces = listed

    def call(self, name: Token, *rest: s.Expr | Token) -> s.Expr:
        refuse_thousands(arguments := _expressions(rest), extreme=name in ("min", "max"))
        return s.Call(self._at(name, rest[-1]), str(name), arguments)

    def field(self, name: Token, value: s.Expr | None) -> tuple[Token, s.Expr]:
        return name, value or self.word(name)

    def record(self, opening: Token, *rest: tuple[Token, s.Expr] | Token) -> s.Expr:
        fields: dict[str, s.Expr] = {}
        closing = rest[-1]
        assert isinstance(closing, Token)
        for name, value in (part for part in rest if isinstance(part, tuple)):
            if fields.setdefault(str(name), value) is not value:
                raise RulebookError(f"this record has `{name}` twice", self._at(name), "rename one of them")
        names = tuple(sorted(fields))
        return s.RecordOf(self._at(opening, closing), names, tuple(fields[name] for name in names))

    def field_of(self, record: s.Expr, name: Token) -> s.Expr:
        return s.Field(self._at(record, name), record, str(name))

    def lookup(self, holder: s.Expr, _: Token, key: s.Expr, closing: Token) -> s.Expr:
        return s.Lookup(self._at(holder, closing), holder, key)

    def cell(self, chart: s.Expr, _: Token, row: s.Expr, column: s.Expr, closing: Token) -> s.Expr:
        return s.Operation(self._at(chart, closing), "cell", (chart, row, column))

    def copies(self, count: s.Expr, item: s.Expr) -> s.Expr:
        return s.Each(self._at(count, item), (copies(count),), item)

    def given(self, subject: s.Expr, test: s.Expr) -> s.Expr:
        return s.Given(self._at(subject, test), subject, test)

    def binder(self, name: Token, source: s.Expr | None) -> s.Binder:
        self._usable(name)
        return s.Binder(self._at(name), str(name), source or self.word(name), None, source is None)

    def binders(self, *parts: s.Binder | s.Expr | None) -> tuple[s.Binder, ...]:
        *others, last = (part for part in parts if isinstance(part, s.Binder))
        return (*others, replace(last, test=next(iter(_expressions(parts)), None)))

    def each(self, item: s.Expr, binders: tuple[s.Binder, ...]) -> s.Expr:
        return s.Each(self._at(item, binders[-1].test or binders[-1].source), binders, item)

    def query(self, words: Token, subject: s.Expr, steps: s.Expr | None = None) -> s.Expr:
        return s.Query(self._at(words, steps or subject), words.split()[0], subject, steps)

    def late_query(self, subject: s.Expr, words: Token, steps: s.Expr | None = None) -> s.Expr:
        return s.Query(self._at(subject, steps or words), "after" if steps else "end", subject, steps)

    def long_run(self, subject: s.Expr, words: Token) -> s.Expr:
        return s.Query(self._at(subject, words), "long run", subject)

    def from_when(self, run: s.Expr, test: s.Expr) -> s.Expr:
        return s.Query(self._at(run, test), "from", test, run=self._run(run, "from when"))

    def with_states(self, run: s.Expr, changes: s.Expr) -> s.Expr:
        return s.Query(self._at(run, changes), "with", changes, run=self._run(run, "with"))

    def _run(self, run: s.Expr, words: str) -> str:
        if not isinstance(run, s.Word):
            help = "start the process under a name of its own, on a line above"
            raise RulebookError(f"`{words}` follows the name of a process under way", run.place, help)
        return run.name

    def chain(self, words: Token, value: s.Expr, name: s.Expr | None, present: s.Expr | None) -> s.Expr:
        place = self._at(words, present or name or value)
        marked = s.Operation(present.place, "==", (value, present)) if present else s.Literal(place, False)
        parts = s.RecordOf(place, ("name", "present", "value"), (name or value, marked, value))
        return s.Query(place, "chain", parts)

    def die(self, token: Token, faces: s.Expr | None = None) -> s.Dice:
        count, _, sides = token.lower().partition("d")
        place = self._at(token, faces)
        if sides in BY_DIGITS and self._snippet.is_block:
            by_digits = " + ".join(f"{10**power} * d6" for power in range(len(sides) - 1, 0, -1))
            help = f"write `{by_digits} + d6` for a die to each digit, or `d({sides})` for one die"
            raise RulebookError(f"`d{sides}` is not one die of {sides} sides in most games", place, help)
        if sides == "f":
            faces = s.Operation(place, "list", tuple(s.Literal(place, face) for face in (-1, 0, 1)))
        faces = faces or self._whole("100" if sides == "%" else sides, token)
        return s.Dice(place, self._whole(count or "1", token), faces)

    def counted(self, count: s.Expr, die: s.Dice) -> s.Dice:
        if die.place.text[0].isdigit():
            raise RulebookError("these dice have two counts", die.place, "write (1d4)d6, or (1d4 * 2)d6")
        number = f"({count.name})" if isinstance(count, s.Word) else count.place.text
        return replace(
            die, place=self._at(count, die), count=count, written=(f"{number}{die.place.text}".lower(),)
        )

    def modifier(self, token: Token, amount: s.Expr | None = None) -> _Typed:
        place, (word, sign, digits) = self._at(token, amount), modifiers.parts_of(token)
        if amount and digits:
            raise RulebookError("this modifier has two numbers", place, "to multiply, write `*`")
        number = self._whole(digits, token) if digits else amount
        if amount:  # in its brackets, or a name would run on from the word
            digits = amount.place.text if amount.place.text.startswith("(") else f"({amount.place.text})"
        text = f"{word}{_SIGNS[sign] if sign in ('≤', '≥') else sign}{digits}"
        return _Typed(place, text, modifiers.written(place, word, _SIGNS.get(sign, sign), number))

    def dice(self, die: s.Dice, *typed: _Typed) -> s.Expr:
        place = self._at(die, typed[-1] if typed else None)
        written = (*(die.written or [die.place.text.lower()]), *(modifier.text for modifier in typed))
        every = [modifier for some in typed for modifier in some.modifiers]
        return modifiers.modified(replace(die, place=place, written=written), every)

    def whole_rolls(self, opening: Token, *rest: s.Expr | Token | _Typed) -> s.Expr:
        typed = [part for part in rest if isinstance(part, _Typed)]
        closing = next(part for part in rest if isinstance(part, Token))
        place = self._at(opening, typed[-1] if typed else closing)
        refuse_thousands(rolls := _expressions(rest))
        if opening == "(" and not typed and self._snippet.is_block:
            raise RulebookError("round brackets hold one value", place, "for a list, write [a, b]")
        return modifiers.among(place, rolls, [modifier for some in typed for modifier in some.modifiers])
