"""Lark trees to statements and declarations. Each public method is named after its grammar rule."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import cast

from lark import Token

from odds.errors import Place, RulebookError, suggest
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.desugaring import how_many
from odds.language.hints import meant_range
from odds.language.parsing.expression_builder import ExpressionBuilder
from odds.language.secrets import BOTH, PLAYERS
from odds.language.values import Value, in_words, name_key

_PLACEHOLDER = re.compile(r"\{([^\W\d]\w*)\}")
_Traits = tuple[tuple[str, Place], ...]
_Parameters = tuple[d.Input, ...] | None
_Steps = tuple[tuple[Token, Token, s.Expr], ...] | None


class _Better(s.Node):
    way: str


def _players(mark: Token) -> s.Players:
    word = mark.split()[-1]
    return (PLAYERS.index(word),) if word in PLAYERS else BOTH


class BlockBuilder(ExpressionBuilder):
    def _head(self, name: Token, label: Token | None) -> tuple[Place, str, str]:
        return self._at(name), str(name), self._quoted(label)

    def _named(self, name: Token, label: Token | None = None) -> tuple[Place, str, str]:
        """The head of something that expressions refer to."""
        return self._head(self._usable(name), label)

    def _message(self, token: Token) -> s.Message:
        place = self._at(token)
        text = _PLACEHOLDER.sub(lambda match: match[0].lower(), self._quoted(token))
        return s.Message(place, text, tuple(s.Word(place, name) for name in _PLACEHOLDER.findall(text)))

    def _domain(self, written: s.Node | None) -> d.Domain | None:
        match written:
            case None | d.Domain():
                return written
            case s.Word(place, name):
                return d.Domain(place, "named", source=name)
            case s.Operation(place, "..", (low, high)):
                return d.Domain(place, "range", low, high)
            case s.Operation(place, "/", (s.Literal(value=True), s.Literal(value=False))):
                return d.Domain(place, "truth", options=(False, True))
            case s.Operation(place, "list"):
                options = self._options(written)
                return d.Domain(place, "truth" if type(options[0]) is bool else "options", options=options)
        help = meant_range(written) or (
            "write a range such as 1..20, outcomes such as `hit | miss`, yes/no, or a table's name"
        )
        raise RulebookError("this does not say what values are allowed", written.place, help)

    def _options(self, written: s.Node) -> tuple[Value, ...]:
        if not isinstance(written, s.Operation) or written.name != "list" or len(written.operands) < 2:
            raise RulebookError("expected two or more options", written.place, "write them as `one | other`")
        options: dict[Value, None] = {}
        for item in written.operands:
            value = getattr(item, "value", None)
            if type(value) not in (str, int, bool) or type(value) is not type(next(iter(options), value)):
                unnamed = written.operands[0] if isinstance(value, str) else item
                help = f'to make them all names, use quotes, as in "{unnamed.place.text[:40]}"'
                raise RulebookError(
                    "options are all names, all whole numbers, or yes and no", item.place, help
                )
            if value in options:
                raise RulebookError("this option is listed twice", item.place, "take one out")
            options[value] = None
        return tuple(options)

    def _known(self, traits: _Traits, *known: str) -> set[str]:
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

    def parameters(self, *parts: d.Input | Token) -> tuple[d.Input, ...]:
        return tuple(part for part in parts if isinstance(part, d.Input))

    def trait(self, first: Token, *rest: Token | None) -> tuple[str, Place]:
        return " ".join(word for word in (first, *rest) if word), self._at(first, rest[-1])

    def from_up(self, low: s.Expr, dots: Token) -> d.Domain:
        return d.Domain(self._at(low, dots), "range", low, None)

    def up_to(self, dots: Token, high: s.Expr) -> d.Domain:
        return d.Domain(self._at(dots, high), "range", None, high)

    # Declarations

    def game(self, keyword: Token, title: Token) -> d.Note:
        return d.Note(*self._head(keyword, title), "game")

    def missing(self, name: Token, label: Token) -> d.Note:
        return d.Note(*self._head(name, label), "missing")

    def assumption(self, name: Token, label: Token) -> d.Note:
        return d.Note(*self._head(name, label), "assumption")

    def cites(self, keyword: Token, source: Token) -> d.Note:
        place = self._at(keyword, source)
        if not (label := self._quoted(source).strip()):
            raise RulebookError(
                "this cites nothing", place, 'name a part of the source: cites "Core rules, p. 12"'
            )
        return d.Note(place, str(place), label, "cites")

    def version(self, name: Token, label: Token | None) -> d.Note:
        return d.Note(*self._head(name, label), "version")

    def outcomes(self, name: Token, options: s.Expr) -> d.Note:
        return d.Note(*self._named(name), "outcomes", self._options(options))

    def ruling(
        self, name: Token, options: s.Expr, label: Token | None, *glosses: tuple[Token, Token]
    ) -> d.Input:
        values = self._options(options)
        known = [in_words(value) for value in values]
        for option, _ in glosses:
            if name_key(option) not in known:
                raise RulebookError(
                    f"`{option}` is not a reading of `{name}`", self._at(option), suggest(option, known)
                )
        said = tuple((name_key(option), self._quoted(text)) for option, text in glosses)
        return d.Input(
            *self._named(name, label), self._domain(options), None, values[0], "ruling", glosses=said
        )

    def setting(self, name: Token, domain: s.Node | None, default: s.Expr, label: Token | None) -> d.Input:
        return d.Input(*self._named(name, label), self._domain(domain), default, kind="setting")

    def input(
        self,
        name: Token,
        domain: s.Node | None,
        default: s.Expr | None,
        per_row: tuple[str, d.Domain] | None,
        label: Token | None,
        traits: _Traits,
    ) -> d.Input | d.PerRow:
        marks = "cost", "optional", "higher is better", "lower is better"
        said, head = self._known(traits, *(() if per_row else marks)), self._named(name, label)
        made = d.Input(*head, self._domain(domain), default, cost="cost" in said, optional="optional" in said)
        made.better = next((mark.split()[0] for mark in said if mark.endswith("better")), None)
        return d.PerRow(*head, made, *per_row) if per_row else made

    def per_row(self, word: Token, table: Token) -> tuple[str, d.Domain]:
        return str(word), d.Domain(self._at(table), "named", source=str(table))

    def work_out(self, name: Token, value: s.Expr) -> d.WorkOut:
        return d.WorkOut(*self._head(name, None), value)

    def heading(self, title: Token, test: s.Expr | None, *entries: d.Declaration) -> d.Group:
        place = self._at(title)
        return d.Group(place, "", self._message(title).text, test or s.Literal(place, True), entries=entries)

    def entry(self, name: Token, title: Token | None) -> d.Declaration:
        return d.Declaration(self._at(name), str(name), self._message(title).text if title else "")

    def parameter(self, name: Token, domain: s.Node | None) -> d.Input:
        return d.Input(*self._named(name), self._domain(domain))

    def column(
        self, name: Token, many: Token | None, domain: s.Node | None, better: _Better | None
    ) -> d.Column:
        if many and better:
            raise RulebookError("a list cannot be higher or lower", better.place, "take out `is better`")
        way = better.way if better else None
        return d.Column(self._at(name), str(name), self._domain(domain), many is not None, way)

    def ranked_column(self, name: Token, better: _Better) -> d.Column:
        return self.column(name, None, None, better)

    def better(self, *words: Token) -> _Better:
        trait = self.trait(*words)
        self._known((trait,), "higher is better", "lower is better")
        return _Better(trait[1], str(words[0]))

    def table(self, name: Token, label: Token | None, *lines: s.Node) -> d.Table:
        columns = tuple(line for line in lines if isinstance(line, d.Column))
        relies = tuple(line for line in lines if isinstance(line, s.Relies))
        further = tuple(line for line in lines if isinstance(line, d.FurtherRolls))
        return d.Table(*self._named(name, label), columns, relies, further=further)

    def rule(
        self, name: Token, parameters: _Parameters, result: s.Node | None, label: Token | None, body: s.Block
    ) -> d.Rule:
        return d.Rule(*self._named(name, label), parameters or (), body, self._domain(result))

    def term(
        self, name: Token, parameters: _Parameters, result: s.Node | None, label: Token | None
    ) -> d.Term:
        domain = self._domain(result) or d.Domain(self._at(name), "truth", options=(False, True))
        return d.Term(*self._named(name, label), parameters or (), (), domain)

    def question(
        self, name: Token, parameters: _Parameters, label: Token | None, body: tuple[s.Node, ...]
    ) -> d.Question:
        own = [line for line in body if isinstance(line, d.Input)]
        by_name = {parameter.name: parameter for parameter in own}
        listed = [
            parameter if parameter.domain else by_name.get(parameter.name, parameter)
            for parameter in parameters or ()
        ]
        # Anything else that is not a line is refused when it is resolved.
        lines = cast(s.Block, tuple(line for line in body if not isinstance(line, d.Input | d.Aside)))
        asides = [line for line in body if isinstance(line, d.Aside)]
        return d.Question(*self._head(name, label), tuple(dict.fromkeys([*listed, *own])), lines, asides)

    def claim(self, name: Token, label: Token | None, body: s.Block) -> d.Claim:
        binders = []
        while len(body) == 1 and isinstance(body[0], s.For):
            binders.append(body[0].binder)
            body = body[0].body
        return d.Claim(*self._head(name, label), (), body, binders=tuple(binders))

    def statement(self, name: Token, version: Token | None, label: Token | None, body: s.Block) -> d.Claim:
        return replace(self.claim(name, label, body), kind="statement", version=str(version or ""))

    def example(self, name: Token, label: Token | None, *lines: d.Worked) -> d.Example:
        return d.Example(*self._head(name, label), lines)

    def worked(self, test: s.Expr, steps: _Steps) -> d.Worked:
        if isinstance(test, s.Operation) and test.name in ("is", "=="):
            return self.worked_rolling(test.operands[0], None, None, test.operands[1], steps)
        return self.worked_rolling(test, None, None, s.Literal(test.place, True), steps)

    def worked_rolling(
        self,
        subject: s.Expr,
        rolls: tuple[s.Expr, ...] | None,
        _: Token | None,
        expected: s.Expr,
        steps: _Steps,
    ) -> d.Worked:
        names = tuple(str(step[0]) for step in steps or ())
        values = tuple(step[2] for step in steps or ())
        return d.Worked(self._at(subject, expected), subject, expected, rolls, names, values)

    def state(
        self, name: Token, domain: s.Node | None, start: s.Expr | s.Deal, label: Token | None
    ) -> d.State:
        start = replace(start, name=str(name)) if isinstance(start, s.Deal) else start
        return d.State(*self._named(name, label), self._domain(domain), start)

    def total(self, name: Token, label: Token | None) -> d.State:
        return d.State(*self._named(name, label), None, s.Literal(self._at(name), 0), total=True)

    def states(self, *parts: d.State | _Better | Token) -> tuple[d.State, ...]:
        states: list[d.State] = []
        for part in parts:
            if isinstance(part, d.State):
                states.append(part)
            elif isinstance(part, Token):
                if states[-1].hidden_from or not all(state.hidden_from for state in states[:-1]):
                    help = "give each hidden state a line of its own, and say once whom it is hidden from"
                    raise RulebookError("it is not clear what this hides", self._at(part), help)
                states[-1].hidden_from = _players(part)
            elif states[-1].better:
                raise RulebookError("this already says which way is better", part.place, "take one out")
            else:
                states[-1].better = part.way
        return tuple(states)

    def each_step(
        self, unit: Token, rate: s.Expr | None, long_unit: Token | None, step: s.Block
    ) -> d.Process:
        head = self._head(unit, None)
        return d.Process(*head, (), (), unit=str(unit), step=step, rate=rate, long_unit=str(long_unit or ""))

    def given_that(self, test: s.Expr) -> s.Given:
        return s.Given(test.place, s.Literal(test.place, True), test)

    def ending(self, keyword: Token, test: s.Expr, reason: Token | None, *mark: Token | None) -> d.Ending:
        if words := [word for word in mark if word]:
            self._known(((" ".join(words).lower(), self._at(*words)),), "perhaps never")
        return d.Ending(self._at(keyword, test), test, self._message(reason) if reason else None, bool(words))

    def process(
        self, name: Token, parameters: _Parameters, label: Token | None, *parts: s.Node | tuple[d.State, ...]
    ) -> d.Process:
        place, _, said = self._named(name, label)
        steps = [part for part in parts if isinstance(part, d.Process)]
        if len(steps) != 1:
            where = steps[1].place if steps else place
            raise RulebookError("a process has exactly one `each` block", where, "for example `each round:`")
        for late in parts[parts.index(steps[0]) :]:
            if isinstance(late, s.Assign):
                help = "indent it to make it part of each step, or move it above `each` to set things up"
                raise RulebookError("this line is outside the `each` block", late.place, help)
        return replace(
            steps[0],
            place=place,
            name=str(name),
            label=said,
            parameters=parameters or (),
            body=tuple(part for part in parts if isinstance(part, s.Line)),
            states=tuple(state for part in parts if isinstance(part, tuple) for state in part),
            endings=tuple(part for part in parts if isinstance(part, d.Ending)),
            claims=tuple(part for part in parts if isinstance(part, d.Claim)),
            conditions=tuple(part for part in parts if isinstance(part, s.Given)),
        )

    # Statements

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
        lines, players = self.suite(written), _players(mark)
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
        return s.Disclose(self._at(keyword, words[-1]), words, _players(to) if to else BOTH)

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
        traits: _Traits,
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
