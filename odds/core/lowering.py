"""Lowers a checked model to the core, each declaration once and only when it is wanted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar, cast

from odds.core import ir
from odds.core.analysis import NONE, definitions, live_before
from odds.core.expressions import Expressions, addends, branch, temporary
from odds.errors import Place
from odds.language import declarations as d
from odds.language import secrets
from odds.language import syntax as s
from odds.language.values import Record, Value

Made = TypeVar("Made")


class Absent(s.Line):
    """Says why the result at hand has no value."""

    message: s.Message


class Program:
    """The core of one rulebook. With `promises`, every declared range is checked by the operator `within`."""

    def __init__(self, model: d.Model, promises: bool = False) -> None:
        self.model, self.promises = model, promises
        self._routines: dict[s.Node, ir.Routine] = {}
        self.memo: dict[object, object] = {}
        """What later stages have made of this program, which lasts as long as it does."""

    def remembered(self, key: object, make: Callable[[], Made]) -> Made:
        if key not in self.memo:
            self.memo[key] = make()
        return cast(Made, self.memo[key])

    @staticmethod
    def of(model: d.Model, promises: bool = False) -> Program:
        programs: dict[bool, Program] = vars(model).setdefault("programs", {})
        return programs.get(promises) or programs.setdefault(promises, Program(model, promises))

    @staticmethod
    def forget(model: d.Model) -> None:
        """Drops what was lowered from a model, after a number in it has been changed in place."""
        vars(model).pop("programs", None)

    def routine(
        self, parameters: Iterable[str], lines: s.Block, place: Place, declared: d.Routine | None = None
    ) -> ir.Routine:
        body = _Lowering(self, lines).block(lines)
        return ir.Routine(tuple(parameters), body, any(map(self.model.rolls, lines)), place, declared)

    def expression(self, node: s.Expr, parameters: Sequence[str] = ()) -> ir.Routine:
        if node not in self._routines or self._routines[node].parameters != tuple(parameters):
            self._routines[node] = self.routine(parameters, (s.Give(node.place, node),), node.place)
        return self._routines[node]

    def rule(self, rule: d.Rule) -> ir.Routine:
        if rule not in self._routines:
            lowering, names = (
                _Lowering(self, rule.body),
                tuple(parameter.name for parameter in rule.parameters),
            )
            if self.promises and rule.result:
                # The range speaks of the parameters as they were given, and the body may change them.
                lowering.promised = lowering.promise(rule.title, rule.result, rule.place)
            body = (*lowering.out, *lowering.block(rule.body))
            self._routines[rule] = ir.Routine(names, body, self.model.rolls(rule), rule.place, rule)
        return self._routines[rule]

    def row(self, table: d.Table, row: d.Row, key: Value) -> Record:
        """A row as a record. A cell that holds dice is a routine, to be called at each read."""
        cells = (self.expression(cell) if isinstance(cell, s.Expr) else cell for cell in row.cells[1:])
        parts = dict(sorted(zip(table.names, (key, *cells), strict=True), key=lambda part: part[0]))
        return Record(tuple(parts), tuple(parts.values()))

    def process(self, process: d.Process) -> ir.Process:
        return self.remembered(process, lambda: self._process(process))

    def _process(self, process: d.Process) -> ir.Process:
        names = tuple(state.name for state in process.states)
        lowering = _Lowering(self, (*process.body, *process.step), always_filled=names)
        parameters, setup = (
            tuple(parameter.name for parameter in process.parameters),
            lowering.block(process.body),
        )
        states, ends = [], []
        for state in process.states:
            held = None
            if self.promises and (domain := state.domain):
                # A state may take the name of a parameter that its range speaks of.
                with lowering.nested() as ops:
                    promised = lowering.promise(state.title, domain, domain.place)
                ends += ops
                held = ir.Apply("within", (ir.Var(state.name), *promised), domain.place)
            states.append(ir.State(state, held))
        claims = [self.routine((), claim.body, claim.place, claim) for claim in process.claims]
        return ir.Process(
            declared=process,
            parameters=parameters,
            setup=(*setup, *ends),
            fixed=tuple(dict.fromkeys((*parameters, *sorted(definitions(*setup, *ends))))),
            states=tuple(states),
            start=lowering.block(process.opening),
            step=lowering.block(process.step),
            endings=tuple(
                ir.Ending(lowering.value(ending.test), _text(ending.message), ending.place)
                for ending in process.endings
            ),
            claims=tuple(replace(c, parameters=tuple(sorted(live_before(c.body, NONE)))) for c in claims),
            rate=lowering.value(process.rate) if process.rate else None,
            secrets=ir.Secrets(
                lowering.block(secrets.observed_step(self.model, process)),
                tuple(secrets.hidden_states(process).items()),
            )
            if secrets.hides(process)
            else None,
        )


def _text(message: s.Message | None) -> ir.Text | None:
    return ir.Text(message.text, tuple(word.name for word in message.words)) if message else None


class _Lowering(Expressions):
    def __init__(self, program: Program, lines: s.Block, always_filled: tuple[str, ...] = ()) -> None:
        super().__init__(program.model)
        self.program = program
        self.promised: tuple[ir.Term, ...] = ()
        named = [n for n in s.walk(*lines) if isinstance(n, s.Assign) and n.name not in always_filled]
        while found := {n.name for n in named if self.may_be_blank(n.value)} - self.deferred:
            self.deferred |= found

    def called(self, node: s.Call, arguments: tuple[ir.Term, ...]) -> ir.Call | ir.Start:
        target = self.model.target(node)
        if self.program.promises:
            given = zip(target.parameters, node.arguments, arguments, strict=True)
            arguments = tuple(
                self._held(node, parameter, written.place, term) for parameter, written, term in given
            )
        if isinstance(target, d.Process):
            return ir.Start(self.program.process(target), arguments, node.place)
        assert isinstance(target, d.Rule)
        return ir.Call(self.program.rule(target), arguments, node.place)

    def _held(self, call: s.Call, parameter: d.Input, place: Place, term: ir.Term) -> ir.Term:
        if not parameter.domain or parameter.inherited:
            return term
        promise = ir.Promise(f"`{parameter.name}` of `{call.name}`", parameter.domain, place)
        return ir.Apply("within", (term, ir.Const(promise), *self._ends(parameter.domain)), place)

    def promise(self, title: str, domain: d.Domain, place: Place) -> tuple[ir.Term, ...]:
        """What `within` takes after the value. The ends of the range are worked out now."""
        ends = (end if isinstance(end, ir.Const) else self.named(end, place) for end in self._ends(domain))
        return ir.Const(ir.Promise(title, domain, domain.place)), *ends

    def _ends(self, domain: d.Domain) -> list[ir.Term]:
        if domain.kind == "chance":
            return [ir.Const(0), ir.Const(1)]
        return [self.value(end) if end else ir.Const(None) for end in (domain.low, domain.high)]

    def block(self, lines: s.Block) -> ir.Block:
        with self.nested() as ops:
            for line in lines:
                self._line(line)
        return tuple(ops)

    def _line(self, line: s.Line) -> None:
        place, out = line.place, self.out
        match line:
            case s.Assign():
                self._assign(line)
            case s.Give():
                out.append(self._returning(self.value(line.value), place))
            case s.If():
                arm = ir.Arm(self.value(line.test), self.block(line.then), line.test.place)
                out.append(ir.Branch((arm,), self.block(line.otherwise), place))
            case s.Cases():
                tests = [self.value(arm.test) for arm in line.arms]
                arms = (ir.Arm(t, self.block(a.body), a.place) for t, a in zip(tests, line.arms, strict=True))
                otherwise = None if line.otherwise is None else self.block(line.otherwise)
                quoted = sorted({name for arm in line.arms for name in s.variables_read(arm.test)})
                out.append(ir.Branch(tuple(arms), otherwise, place, cases=True, quoted=tuple(quoted)))
            case s.Require():
                out.append(
                    branch(self.value(line.test), (), (self._stop("refused", line.message, place),), place)
                )
            case s.Hopeless():
                gives_no = (
                    self._stop("hopeless", line.message, place),
                    self._returning(ir.Const(False), place),
                )
                out.append(branch(self.value(line.test), gives_no, (), place))
            case Absent():
                out.append(self._stop("absent", line.message, place))
            case s.Show():
                self._show(line)
            case s.Repeat():
                with self.nested() as body:
                    body += self.block(line.body)
                    until = self.value(line.until)
                out.append(ir.Loop(tuple(body), until, place))
            case s.For():
                self.loop(
                    line.binder, line.binder.name, lambda: self.out.extend(self.block(line.body)), place
                )
            case s.Choose(binder=binder):
                test = self.value(binder.test) if binder.test else None
                options = ir.Binder(binder.name, self.value(binder.source), test)
                out.append(ir.Choose(options, _text(line.message), place, line.against, binder.from_input))
            case s.Deal():
                self._deal(line)
            case _:
                assert isinstance(line, s.Relies | s.Disclose | s.Together)

    def _returning(self, value: ir.Term, place: Place) -> ir.Return:
        return ir.Return(
            ir.Apply("within", (value, *self.promised), place) if self.promised else value, place
        )

    @staticmethod
    def _stop(kind: str, message: s.Message | None, place: Place) -> ir.Stop:
        return ir.Stop(kind, _text(message) or ir.Text(""), place)  # type: ignore[arg-type]

    def _assign(self, line: s.Assign) -> None:
        name, value = line.name, line.value
        if isinstance(value, s.Call) and value.kind == "process":
            self.runs[name] = self.model.processes[value.name]
        elif isinstance(value, s.Query) and value.kind in ("from", "with"):
            self.runs[name] = self.runs[value.run]
        (_, first), *rest = addends(value)
        adds = rest and isinstance(first, s.Word) and first.name == name and name not in self.deferred
        if not adds or any(name in s.variables_read(part) for _, part in rest):
            term = self.unchecked(value) if name in self.deferred else self.value(value)
            self.out.append(ir.Let(name, term, line.place))
        elif isinstance(value, s.Operation) and value.operands[0] is first:
            self.earn(name, 1 if value.name == "+" else -1, value.operands[1], line.place)
        else:
            for sign, part in rest:
                self.earn(name, sign, part, line.place)

    def _show(self, line: s.Show) -> None:
        """As the verifier sees a question: every result is worked out, and none is given."""
        shown = (s.Assign(line.place, f"#result {line.name}", line.value),)
        self._line(s.If(line.place, line.unless, (), shown) if line.unless else shown[0])

    def _deal(self, line: s.Deal) -> None:
        hand, place = line.name if line.count else temporary(), line.place
        size = self.value(line.count) if line.count else ir.Const(1)
        hands = ir.Hands(self.value(s.Word(place, line.deck)), ((hand, size, place),), line.deck, place)
        self.out.append(ir.Reveal((hands,), (), (hand, line.deck), place))
        if not line.count:
            card = ir.Apply("lookup", (ir.Var(hand), ir.Const(1), ir.Const(None)), place)
            self.out.append(ir.Let(line.name, card, place))
