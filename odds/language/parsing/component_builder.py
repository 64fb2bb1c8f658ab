"""Lark trees to a game's components: decks, symbol dice, charts and ordered outcomes, and the lines that move cards."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from lark import Token

from odds.errors import RulebookError, suggest
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.desugaring import copies, temporary
from odds.language.parsing.declaration_builder import DeclarationBuilder
from odds.language.values import name_key

_LONGEST_ORDER = 40
_MOST_KEYS = 1000
_TIMES = {"again": 1, "once": 1, "twice": 2}
_CHART_PARTS = ("rows", "columns", "cells")


class ComponentBuilder(DeclarationBuilder):
    def _count(self, token: Token, what: str) -> int:
        if not (token.isdigit() and len(token) < 4 and int(token)):
            raise RulebookError(
                f"this is not a number of {what}", self._at(token), "write 1, 2, 3 or the like"
            )
        return int(token)

    def ordered(self, name: Token, *parts: s.Expr | Token) -> d.Note:
        signs = [part for part in parts if isinstance(part, Token)]
        items = [part for part in parts if isinstance(part, s.Expr)]
        for sign in signs:
            if sign != signs[0] or sign not in "<>":
                help = "write them from lowest to highest: miss < graze < wound"
                raise RulebookError("an order has `<` throughout, or `>` throughout", self._at(sign), help)
        note = self.outcomes(name, self.options(*(items if signs[0] == "<" else items[::-1])))
        if not isinstance(note.options[0], str):
            raise RulebookError("only names need an order", items[0].place, "write `|` between these")
        if len(items) > _LONGEST_ORDER:
            message = f"an order may have {_LONGEST_ORDER} outcomes at most"
            raise RulebookError(message, note.place, "give each a number in a table")
        return replace(note, ordered=True)

    # Decks

    def deck(self, name: Token, label: Token | None, *parts: s.Expr) -> d.Rule:
        place, key, said = self._named(name, label)
        return d.Rule(place, key, said, (), (s.Give(place, s.Operation(place, "bag", parts)),), deck=True)

    def loose_cards(self, count: s.Expr, card: s.Expr) -> s.Expr:
        if isinstance(card, s.Word):
            self.spellings.setdefault(name_key(card.name), "")
        return self.copies(count, card)

    def product_cards(self, count: s.Expr | None, binders: tuple[s.Binder, ...]) -> s.Expr:
        place = self._at(binders[0], binders[-1].source)
        for binder in binders:
            if binder.from_input:
                help = f"write `1 of {binder.name}` for a card, or `{binder.name} in 1..10` for one of each value"
                raise RulebookError("this does not say which cards, or how many", binder.place, help)
        words = {binder.name: s.Word(binder.place, binder.name) for binder in binders}
        if len(words) < len(binders):
            raise RulebookError("a card has each part once", binders[-1].place, "rename one of them")
        names = tuple(sorted(words))
        card = s.RecordOf(place, names, tuple(words[name] for name in names))
        return s.Each(
            place, (*binders, copies(count)) if count else binders, card if names[1:] else words[names[0]]
        )

    def row_cards(self, count: s.Expr, table: Token) -> s.Expr:
        return s.Operation(self._at(count, table), "rows", (count, self.word(table)))

    def draw(self, keyword: Token, count: s.Expr | None, deck: Token) -> s.Deal:
        place = self._at(keyword, deck)
        return s.Deal(place, temporary("Drawn", place).name, str(deck), count)

    def named_draw(self, name: Token, sign: Token, deal: s.Deal) -> s.Block:
        if name == deal.deck:
            raise RulebookError("what is drawn needs a name of its own", self._at(name), "choose another")
        if sign == "=":
            return (replace(deal, name=str(self._usable(name))),)
        return replace(deal, into=str(name)), self.assignment(name, sign, s.Word(deal.place, deal.name))

    def given_draw(self, deal: s.Deal) -> s.Block:
        return deal, self.give(s.Word(deal.place, deal.name))

    def put(self, keyword: Token, cards: s.Expr, deck: Token) -> s.Line:
        place = self._at(keyword, deck)
        return s.Assign(place, str(deck), s.Operation(place, "bag", (self.word(deck), cards)))

    def take(self, keyword: Token, card: s.Expr, deck: Token) -> s.Line:
        place = self._at(keyword, deck)
        return s.Assign(place, str(deck), s.Operation(place, "take", (self.word(deck), card)))

    def shuffle(self, keyword: Token, pile: Token, deck: Token) -> s.Block:
        if pile == deck:
            raise RulebookError(
                "a pile cannot be shuffled into itself", self._at(deck), "every draw is at random"
            )
        emptied = s.Assign(self._at(keyword, pile), str(pile), s.Operation(self._at(pile), "bag", ()))
        return self.put(keyword, self.word(pile), deck), emptied

    def reshuffle(self, keyword: Token, deck: Token) -> s.Line:
        whole = s.Operation(self._at(deck), "whole deck", (self.word(deck),))
        return s.Assign(self._at(keyword, deck), str(deck), whole)

    # Symbol dice

    def symbols(self, *groups: tuple[d.Symbol, ...]) -> tuple[d.Symbol, ...]:
        return tuple(symbol for group in groups for symbol in group)

    def symbol(self, name: Token, other: Token | None) -> tuple[d.Symbol, ...]:
        pairs = ((name, str(other)), (other, str(name))) if other else ((name, ""),)
        return tuple(d.Symbol(*self._head(token, None), cancels) for token, cancels in pairs)

    def symbol_die(self, name: Token, label: Token | None, *faces: s.Expr) -> d.Rule:
        place, key, said = self._named(name, label)
        return d.Rule(place, key, said, (), (s.Give(place, s.Operation(place, "faces", faces)),))

    def blank_face(self, dash: Token) -> s.Expr:
        return s.RecordOf(self._at(dash), (), ())

    def face(self, *parts: Token | None) -> s.Expr:
        """Each symbol comes as a count or None, and a name. Its count keeps the place of its name."""
        counts, places = Counter[str](), {}
        for count, name in zip(parts[::2], parts[1::2], strict=True):
            assert name
            counts[str(name)] += self._count(count, "symbols") if count else 1
            places[str(name)] = self._at(name)
        values = tuple(s.Literal(places[name], count) for name, count in counts.items())
        return s.RecordOf(values[0].place, tuple(counts), values)

    # Tables

    def chart(self, name: Token, label: Token | None, *lines: s.Node) -> d.Table:
        table = self.table(name, label, *lines)
        for at, part in enumerate(table.columns):
            if part.name not in _CHART_PARTS or part.many:
                help = suggest(part.name, _CHART_PARTS) if not part.many else "take out `list of`"
                raise RulebookError(
                    "a chart gives ranges to its `rows`, `columns` and `cells`", part.place, help
                )
            if part.better:
                raise RulebookError("a chart's rows are not ranked", part.place, "take out `is better`")
            if part.name in table.names[:at]:
                raise RulebookError(f"`{part.name}` is described twice", part.place, "take one out")
        return replace(table, chart=True)

    def further_rolls(self, keyword: Token, on: s.Expr, times: Token, *traits: Token) -> d.FurtherRolls:
        values = [part.value for part in s.walk(on) if isinstance(part, s.Literal)]
        numbers = [value for value in values if type(value) is int]
        plain = len(numbers) == len(values) and not s.variables_read(on)
        match on:
            case s.Operation(name="..", operands=(s.Literal(), s.Literal())) if (
                plain and 0 <= numbers[1] - numbers[0] < _MOST_KEYS
            ):
                keys = tuple(range(numbers[0], numbers[1] + 1))
            case s.Literal() | s.Operation(name="list") if plain:
                keys = tuple(numbers)
            case _:
                raise RulebookError(
                    "this does not say which rolls", on.place, "write `on 20:` or `on 19..20:`"
                )
        said = {trait.type for trait in traits}
        count = _TIMES.get(times) or self._count(times, "rolls")
        most = min((self._count(trait, "times") for trait in traits if trait.type == "NUMBER"), default=None)
        place = self._at(keyword, on)
        if count > 1 and not (most or "FIRST_ONLY" in said):
            help = "say where it stops: add `, first roll only`, or `, at most 10 times`"
            raise RulebookError("the rolls still due could pile up without limit", place, help)
        return d.FurtherRolls(place, keys, count, "KEEPING" in said, "FIRST_ONLY" in said, most)
