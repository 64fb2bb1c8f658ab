"""Lark trees to declarations. Each public method is named after its grammar rule."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from lark import Token

from odds.errors import Place, RulebookError, suggest
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.hints import meant_range
from odds.language.parsing.statement_builder import StatementBuilder, Traits, players_in
from odds.language.values import Value, in_words, name_key

_Parameters = tuple[d.Input, ...] | None
_Steps = tuple[tuple[Token, Token, s.Expr], ...] | None


class _Better(s.Node):
    way: str


class DeclarationBuilder(StatementBuilder):
    def _named(self, name: Token, label: Token | None = None) -> tuple[Place, str, str]:
        """The head of something that expressions refer to."""
        return self._head(self._usable(name), label)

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

    def parameters(self, *parts: d.Input | Token) -> tuple[d.Input, ...]:
        return tuple(part for part in parts if isinstance(part, d.Input))

    def from_up(self, low: s.Expr, dots: Token) -> d.Domain:
        return d.Domain(self._at(low, dots), "range", low, None)

    def up_to(self, dots: Token, high: s.Expr) -> d.Domain:
        return d.Domain(self._at(dots, high), "range", None, high)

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
        traits: Traits,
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
                states[-1].hidden_from = players_in(part)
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
