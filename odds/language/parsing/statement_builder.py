"""Lark trees to statements. Each public method is named after its grammar rule."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import cast

from lark import Token

from odds.errors import Place, RulebookError, suggest
from odds.language import syntax as s
from odds.language.desugaring import how_many
from odds.language.parsing.expression_builder import ExpressionBuilder
from odds.language.secrets import BOTH, PLAYERS

_PLACEHOLDER = re.compile(r"\{([^\W\d]\w*)\}")
Traits = tuple[tuple[str, Place], ...]


def players_in(mark: Token) -> s.Players:
    word = mark.split()[-1]
    return (PLAYERS.index(word),) if word in PLAYERS else BOTH


class StatementBuilder(ExpressionBuilder):
    def _head(self, name: Token, label: Token | None) -> tuple[Place, str, str]:
        return self._at(name), str(name), self._quoted(label)

    def _message(self, token: Token) -> s.Message:
        place = self._at(token)
        text = _PLACEHOLDER.sub(lambda match: match[0].lower(), self._quoted(token))
        return s.Message(place, text, tuple(s.Word(place, name) for name in _PLACEHOLDER.findall(text)))

    def _known(self, traits: Traits, *known: str) -> set[str]:
        for trait, place in traits:
            if trait not in known:
                raise RulebookError(f"`{trait}` has no meaning here", place, suggest(trait, known))
        if len(better := [place for trait, place in traits if trait.endswith("better")]) > 1:
            raise RulebookError("this already says which way is better", better[1], "take one out")
        return {trait for trait, _ in traits}

    def _all(self, *parts: object) -> tuple[object, ...]:
        return parts

    traits = rolls = steps = step = gloss = unless = _all

    def suite(self, *parts: s.Node | tuple[s.Node, ...]) -> tuple[s.Node, ...]:
        """One written line may stand for several."""
        return tuple(node for part in parts for node in (part if isinstance(part, tuple) else (part,)))

    block = suite

    def trait(self, first: Token, *rest: Token | None) -> tuple[str, Place]:
        return " ".join(word for word in (first, *rest) if word), self._at(first, rest[-1])

    def assignment(self, name: Token, sign: Token, value: s.Expr) -> s.Line:
        self._usable(name)
        if sign != "=":
            value = s.Operation(self._at(name, value), sign[0], (self.word(name), value))
        return s.Assign(self._at(name), str(name), value)

    def set_item(
        self, holder: s.Expr, opening: Token, key: s.Expr, closing: Token, sign: Token, value: s.Expr
    ) -> s.Line:
        return self._set(self.lookup(holder, opening, key, closing), sign, value)

    def set_part(self, record: s.Expr, name: Token, sign: Token, value: s.Expr) -> s.Line:
        return self._set(self.field_of(record, name), sign, value)

    def _set(self, target: s.Expr, sign: Token, value: s.Expr) -> s.Line:
        """The resolver writes out the operation `set`, as a new value for the whole variable."""
        whole = target
        while isinstance(whole, s.Lookup | s.Field):
            whole = whole.holder if isinstance(whole, s.Lookup) else whole.record
        if not isinstance(whole, s.Word):
            help = "give it a name first; to compare, write `==`"
            raise RulebookError("only part of a named value can be changed", target.place, help)
        change = s.Operation(
            self._at(target, value), "set", (target, s.Literal(self._at(sign), sign[0]), value)
        )
        return s.Assign(whole.place, whole.name, change)

    def give(self, value: s.Expr) -> s.Line:
        return s.Give(value.place, value)

    def branch(self, keyword: Token, test: s.Expr, then: s.Block, otherwise: s.If | s.Block | None) -> s.Line:
        rest = (otherwise,) if isinstance(otherwise, s.If) else otherwise or ()
        return s.If(self._at(keyword, test), test, then, rest)

    def arm(self, test: s.Expr, body: s.Block) -> s.Arm:
        return s.Arm(test.place, test, body)

    def cases(self, keyword: Token, *parts: s.Arm | s.Block | None) -> s.Line:
        otherwise = next((part for part in parts if isinstance(part, tuple)), None)
        return s.Cases(self._at(keyword), tuple(part for part in parts if isinstance(part, s.Arm)), otherwise)

    def repeat(self, keyword: Token, body: s.Block, until: s.Expr | None) -> s.Line:
        return s.Repeat(self._at(keyword), body, until or s.Literal(self._at(keyword), False))

    def repeat_while(self, keyword: Token, test: s.Expr, body: s.Block) -> s.Line:
        loop = self.repeat(keyword, body, s.Operation(test.place, "not", (test,)))
        return s.If(self._at(keyword, test), test, (loop,))

    def repeat_times(self, keyword: Token, times: s.Expr, body: s.Block) -> s.Line:
        place = self._at(keyword)
        rounds = s.Operation(times.place, "..", (s.Literal(place, 1), how_many(times)))
        return s.For(place, s.Binder(place, f"round {place.line}", rounds), body)

    def for_each(self, binders: tuple[s.Binder, ...], body: s.Block) -> s.Line:
        for binder in reversed(binders):
            body = (s.For(binder.place, binder, body),)
        return body[0]

    def require(self, keyword: Token, test: s.Expr, reason: Token | None) -> s.Line:
        message = (
            self._message(reason) if reason else s.Message(test.place, f"The rules require {test.place.text}")
        )
        return s.Require(self._at(keyword, test), test, message)

    def hopeless(self, keyword: Token, test: s.Expr, reason: Token) -> s.Line:
        return s.Hopeless(self._at(keyword, test), test, self._message(reason))

    def relies(self, *names: Token) -> s.Line:
        return s.Relies(self._at(names[0]), tuple((str(name), self._at(name)) for name in names))

    def choose(self, binder: s.Binder, test: s.Expr | None, label: Token | None) -> s.Choose:
        return s.Choose(binder.place, replace(binder, test=test), self._message(label) if label else None)

    def opponent_chooses(self, binder: s.Binder, test: s.Expr | None, label: Token | None) -> s.Choose:
        return replace(self.choose(binder, test, label), against=True)

    def concealed(self, written: s.Line | s.Block, mark: Token) -> s.Block:
        lines, players = self.suite(written), players_in(mark)
        for line in lines:
            if not isinstance(line, s.Assign | s.Deal | s.Choose) or line.hidden_from:
                help = "put it once, after a state, a named roll, a draw or a choice"
                raise RulebookError("there is nothing here to hide", self._at(mark), help)
            if isinstance(line, s.Choose) and int(line.against) in players:
                help = f"write `, hidden from {PLAYERS[not line.against]}`"
                raise RulebookError("whoever makes a choice knows it", self._at(mark), help)
            line.hidden_from = players
        return cast(s.Block, lines)

    def reveal(self, keyword: Token, *parts: Token | None) -> s.Line:
        *names, to = parts
        words = tuple(s.Word(self._at(name), str(name)) for name in names if name)
        return s.Disclose(self._at(keyword, words[-1]), words, players_in(to) if to else BOTH)

    def together(self, keyword: Token, body: s.Block) -> s.Block:
        place, nodes = self._at(keyword), list(s.walk(*body))
        choices = [node for node in nodes if isinstance(node, s.Choose)]
        for node in nodes:
            if isinstance(node, s.Together | s.Disclose) or (node in choices and vars(node)["hidden_from"]):
                help = "its choices are hidden until it ends, and are then shown; move this out of it"
                raise RulebookError("this cannot stand under `at the same time`", node.place, help)
        if len({choice.against for choice in choices}) < 2:
            help = "put a `choose` and an `opponent chooses` under it"
            raise RulebookError("`at the same time` needs a choice by each player", place, help)
        for choice in choices:
            choice.together, choice.hidden_from = True, (int(not choice.against),)
        return s.Together(place, opens=True), *body, s.Together(place, opens=False)

    def aim(self, keyword: Token, direction: Token, measure: s.Expr) -> s.Line:
        place = self._at(keyword, measure)
        if direction not in ("greatest", "least"):
            raise RulebookError(
                "expected `greatest` or `least`", self._at(direction), "for example: aim for least mean(...)"
            )
        match measure:
            case s.Given() | s.Call(arguments=(s.Given(),)):
                help = "aim for it outright, and use `given` in a later look"
                raise RulebookError("an aim cannot have a condition", measure.place, help)
            case s.Call(name="chance", arguments=(s.Query(kind="ever", steps=None) as query,)):
                pass
            case s.Call(name="mean", arguments=(s.Query(kind="wait" | "end") as query,)):
                pass
            case _:
                help = "write chance(ever ...), mean(wait until ...) or mean(... at end)"
                raise RulebookError("this is not something that best play can aim for", measure.place, help)
        return s.Assign(place, "", s.Aim(place, direction == "greatest", query))

    def show(
        self,
        name: Token,
        value: s.Expr | None,
        label: Token | None,
        traits: Traits,
        unless: tuple[s.Expr, Token] | None,
    ) -> s.Line:
        said = self._known(traits, "higher is better", "lower is better", "hazard", "detail")
        better = next((trait.split()[0] for trait, _ in traits if trait.endswith("better")), None)
        test, because = (unless[0], self._message(unless[1])) if unless else (None, None)
        place, _, words = self._head(name, label)
        value = value or self.word(name)
        return s.Show(
            place, str(name), value, words, better, "hazard" in said, test, because, "detail" in said
        )
