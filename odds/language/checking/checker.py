"""Checks every declaration of a linked model: kinds fit, and each statement stands where it may."""

from __future__ import annotations

from dataclasses import dataclass

from odds.errors import RulebookError, suggest
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.checking.expression_checker import Environment
from odds.language.checking.look_checker import LookChecker
from odds.language.checking.placement import follow_rolls, guard_conditions, guard_step
from odds.language.diagnostics import Diagnostics, FollowOn, is_stand_in
from odds.language.secrets import guard_secrets
from odds.language.types import (
    ANY,
    NUMBER,
    TRUTH,
    Kind,
    joined,
    kind_of_domain,
    kind_of_input,
    list_of,
    tables_in,
)

_HOMES: dict[type, tuple[str, tuple[str, ...], str]] = {
    s.Give: (
        "a value on a line of its own",
        ("rule", "claim", "statement"),
        "name it with `=`, or `show` it",
    ),
    s.Hopeless: ("`hopeless if`", ("rule",), "move it to the rule that makes the test"),
    s.Choose: ("`choose`", ("process's step",), "put it under the `each` of a process"),
    s.Disclose: ("`reveal`", ("process's step",), "put it under the `each` of a process"),
    s.Show: ("`show`", ("question",), "call this from a question, and show the result there"),
}


@dataclass
class _Frame:
    """The routine being checked."""

    home: str
    wanted: Kind = ANY
    gives: Kind | None = None
    loops: int = 0
    skipped: bool = False
    """Whether a line was passed over for a mistake."""


def checked(model: d.Model, diagnostics: Diagnostics) -> Checker:
    checker = Checker(model, diagnostics)
    checker.check_all()
    if model.dice_fields and not diagnostics.count:
        # Only now is it known which reads of a row roll, and so whether they stand where they may.
        model.forget_rolls()
        checker = Checker(model, diagnostics)
        checker.check_all()
    return checker


def _is_endless(loop: s.Repeat) -> bool:
    return isinstance(loop.until, s.Literal) and loop.until.value is False


def _refuse_misplaced(line: s.Line, frame: _Frame) -> None:
    what, homes, help = _HOMES.get(type(line), ("", (frame.home,), ""))
    if frame.home not in homes:
        raise RulebookError(f"{what} belongs in a {homes[0]}, not in a {frame.home}", line.place, help)
    if frame.home != "process's step" and vars(line).get("hidden_from"):
        help = "hide the name that its result is given in the process"
        raise RulebookError(f"nothing is seen or hidden in a {frame.home}", line.place, help)
    if frame.loops and isinstance(line, s.Choose | s.Show):
        raise RulebookError(f"{what} cannot stand in a loop", line.place, "move it out of the loop")
    if frame.loops and isinstance(line, s.Give) and frame.home != "rule":
        help = "start with the `for`, or write all(... for x in ...)"
        raise RulebookError("only the loop's first item would be looked at", line.place, help)


def _widened(before: Environment, after: Environment | None) -> Environment:
    return {name: kind.widened(after.get(name, kind)) for name, kind in before.items()} if after else before


class Checker(LookChecker):
    def __init__(self, model: d.Model, diagnostics: Diagnostics) -> None:
        super().__init__(model, diagnostics)
        self._outcomes: dict[tuple[d.Routine, tuple[Kind, ...]], Kind | None] = {}

    def check_all(self) -> None:
        model = self.model
        for declaration in (*model.routines, *model.examples.values()):
            self.diagnostics.next_declaration()
            with self.diagnostics.noting():
                if isinstance(declaration, d.Question):
                    self.question(declaration)
                elif isinstance(declaration, d.Claim):
                    self.claim(declaration, {})
                elif isinstance(declaration, d.Example):
                    self.example(declaration)
                elif isinstance(declaration, d.Routine) and not isinstance(declaration, d.Term):
                    self.outcome_of(
                        declaration, tuple(kind_of_domain(each.domain) for each in declaration.parameters)
                    )

    def outcome_of(self, routine: d.Routine, arguments: tuple[Kind, ...]) -> Kind:
        if (routine, arguments) not in self._outcomes:
            self._outcomes[routine, arguments] = None
            with self.diagnostics.noting():
                known = dict(
                    zip((parameter.name for parameter in routine.parameters), arguments, strict=True)
                )
                self._outcomes[routine, arguments] = self._routine(routine, known)
        if (kind := self._outcomes[routine, arguments]) is None:
            raise FollowOn
        return kind

    def _routine(self, routine: d.Routine, known: Environment) -> Kind:
        self._no_terms(routine)
        if isinstance(routine, d.Process):
            return self._process(routine, known)
        assert isinstance(routine, d.Rule)
        if routine.deck:
            self._refuse_rolls(routine, "what is in a deck", "build such a pile in a rule, with bag(...)")
        self._ends(routine.result, known)
        return self._value_of(routine, _Frame("rule", kind_of_domain(routine.result)), known)

    def _value_of(self, routine: d.Routine, frame: _Frame, known: Environment) -> Kind:
        guard_conditions(routine.body)
        if self._block(routine.body, known, frame) is not None or frame.gives is None:
            if frame.skipped:
                raise FollowOn
            help = "end every path with a value on a line of its own"
            raise RulebookError(f"`{routine.name}` can finish without giving a value", routine.place, help)
        return frame.gives if frame.wanted == ANY else frame.wanted

    def _ends(self, domain: d.Domain | None, known: Environment) -> None:
        for end in (domain.low, domain.high) if domain else ():
            if end:
                self._refuse_rolls(end, "the end of a range")
                self.expect(end, NUMBER, known)

    def _refuse_rolls(
        self, node: s.Node, what: str, help: str = "use a fixed number, or chance(...) or mean(...)"
    ) -> None:
        if self.model.rolls(node):
            raise RulebookError(f"{what} cannot roll", node.place, help)

    def _no_terms(self, node: s.Node) -> None:
        for part in s.walk(node) if self.model.terms else ():
            if isinstance(part, s.Call) and part.kind == "term":
                raise RulebookError(
                    f"`{part.name}` is a term, which only a statement can speak of",
                    part.place,
                    "to work with it, make it a rule or a ruling",
                )

    def _process(self, process: d.Process, known: Environment) -> Kind:
        for line in process.body:
            self._refuse_rolls(line, "the set-up of a process", "to keep a roll, make it a `state`")
        self._block(process.body, known, _Frame("process"))
        if process.rate:
            self._refuse_rolls(process.rate, "a rate")
            self.expect(process.rate, NUMBER, known)
        states: Environment = {}
        for state in process.states:
            found = wanted = kind_of_domain(state.domain)
            with self.diagnostics.noting():
                self._ends(state.domain, known)
                found = self._start(state, wanted, known, states)
            states[state.name] = kind = found.opened() if wanted == ANY else wanted
            if state.better and kind.name not in ("number", "truth"):
                raise RulebookError(f"{kind} cannot be higher or lower", state.place, "take out `is better`")
        with self.diagnostics.noting():
            for given in process.conditions:
                self._refuse_rolls(given, "`given that`", "make the roll a state, and test that")
                self.expect(given.test, TRUTH, known | states)
            guard_step(process, set(known) - set(states))
            guard_secrets(process)
        while (later := self._step(process, known | states, states)) != states:
            states = later
        return Kind("record", fields=tuple(sorted({**states, "ended": TRUTH}.items())))

    def _start(self, state: d.State, wanted: Kind, known: Environment, earlier: Environment) -> Kind:
        if not isinstance(deal := state.start, s.Deal):
            return self.expect(deal, wanted, known | earlier)
        dealt = known | earlier | {state.name: ANY}
        self._deal(deal, dealt, _Frame("process"))
        return self.expect(s.Word(deal.place, state.name), wanted, dealt)

    def _step(self, process: d.Process, known: Environment, states: Environment) -> Environment:
        """Checks all that reads the states, and gives their kinds after a step."""
        for ending in process.endings:
            with self.diagnostics.noting():
                self._refuse_rolls(
                    ending.test, "`until`", "make the roll in the step, and keep it in a state"
                )
                self.expect(ending.test, TRUTH, known)
                self.say(ending.message, known)
        for claim in process.claims:
            with self.diagnostics.noting():
                self._refuse_rolls(claim, "a claim in a process")
                self.claim(claim, known | {f"previous {name}": kind for name, kind in states.items()})
        return _widened(states, self._block(process.step, dict(known), _Frame("process's step")))

    def question(self, question: d.Question) -> None:
        self._no_terms(question)
        known = {parameter.name: kind_of_input(parameter) for parameter in question.parameters}
        self._block(question.body, known, frame := _Frame("question"))
        if not frame.skipped:
            follow_rolls(self.model, question.body, set(), False)
            guard_conditions(question.body)

    def claim(self, claim: d.Claim, known: Environment) -> None:
        if claim.kind == "statement":
            self._refuse_rolls(claim, "a statement", "speak of rolls with chance(...), or in a claim")
        else:
            self._no_terms(claim)
        for binder in claim.binders:
            self._refuse_rolls(binder, "what a claim is about")
            self.bind(binder, known)
        self._value_of(claim, _Frame(claim.kind, TRUTH), known)

    def example(self, example: d.Example) -> None:
        self._no_terms(example)
        for line in example.lines:
            with self.diagnostics.noting():
                self._worked(line)

    def _worked(self, line: d.Worked) -> None:
        subject, expected = self.kind(line.subject, {}), line.expected
        self.expect(expected, subject, {})
        if subject.gathered == "bag":
            line.expected = s.Operation(expected.place, "bag", (expected,))
        for value in (line.expected, *line.step_values, *(line.rolls or ())):
            self._refuse_rolls(value, "a figure in an example")
            self.kind(value, {})
        rules = [used for used in self.model.uses(line.subject) if isinstance(used, d.Rule)]
        steps = {name for rule in rules for name in (rule.name, *s.variables_set(*rule.body))}
        for name, value in zip(line.step_names, line.step_values, strict=True):
            if name not in steps and not any(map(is_stand_in, s.walk(line.subject, *rules))):
                raise RulebookError(f"these rules have no step `{name}`", value.place, suggest(name, steps))

    def _block(self, lines: s.Block, known: Environment, frame: _Frame) -> Environment | None:
        """What is known after the lines, or None if every path through them gives a value."""
        for index, line in enumerate(lines):
            after = self._line_or_guess(line, known, frame)
            if isinstance(line, s.Give) and is_stand_in(line.value) and index + 1 < len(lines):
                continue  # it may not have been meant as a value
            if after is None and index + 1 < len(lines):
                help = "a value on a line of its own ends the rule"
                if isinstance(line, s.Repeat) and _is_endless(line):
                    help = "the loop above it needs an `until` that can come true"
                self.diagnostics.note(
                    RulebookError("this line can never be reached", lines[index + 1].place, help)
                )
                frame.gives = ANY
            if after is None:
                return None
            known = after
        return known

    def _line_or_guess(self, line: s.Line, known: Environment, frame: _Frame) -> Environment | None:
        """After a mistake, what the line would have set is taken to be of any kind."""
        loops = frame.loops
        with self.diagnostics.noting():
            _refuse_misplaced(line, frame)
            return self._line(line, known, frame)
        frame.loops, frame.skipped = loops, True
        if isinstance(line, s.Give) and frame.home in _HOMES[s.Give][1] and not loops:
            frame.gives = ANY
            return None
        if isinstance(line, s.Require | s.Hopeless):
            known = self.narrowed(self.diagnostics.stand_in(line.place), True, known)
        return dict.fromkeys(s.variables_set(line), ANY) | known

    def _test(self, test: s.Expr, known: Environment) -> s.Expr:
        """The test, or a stand-in if it has a mistake, so that the lines under it are still checked."""
        with self.diagnostics.noting():
            self.expect(test, TRUTH, known)
            return test
        return self.diagnostics.stand_in(test.place)

    def _line(self, line: s.Line, known: Environment, frame: _Frame) -> Environment | None:
        match line:
            case s.Assign(name=name, value=value):
                kind = (self.any_kind if s.starts_process(value) else self.kind)(value, known)
                known[name] = self._replacing(known.get(name, ANY), kind, value, frame)
            case s.Deal():
                self._deal(line, known, frame)
            case s.Give(value=value):
                value = self.unconditioned(value, known) if frame.home == "rule" else value
                kind = self.expect(value, frame.wanted, known)
                frame.gives = self.fit(value, kind, frame.gives.opened()) if frame.gives else kind
                return None
            case s.If():
                return self._branches(line, [(line.test, line.then)], line.otherwise, known, frame)
            case s.Cases():
                return self._branches(
                    line, [(arm.test, arm.body) for arm in line.arms], line.otherwise, known, frame
                )
            case s.Require() | s.Hopeless():
                self.expect(line.test, TRUTH, known)
                self.say(line.message, known)
                if isinstance(line, s.Hopeless):
                    if joined(frame.gives or frame.wanted, TRUTH) != TRUTH:
                        raise RulebookError(
                            "`hopeless if` belongs in a rule that gives yes or no",
                            line.place,
                            "to forbid a case, use `require`",
                        )
                    frame.gives = TRUTH
                return self.narrowed(line.test, isinstance(line, s.Require), known)
            case s.Repeat() | s.For():
                return self._loop(line, known, frame)
            case s.Choose():
                self._refuse_rolls(
                    line.binder, "what there is to choose from", "roll first, and name the roll"
                )
                before = known.get(line.binder.name, ANY)
                self.bind(line.binder, known)
                self._replacing(before, known[line.binder.name], line.binder.source, frame)
                self.say(line.message, known)
            case s.Disclose():
                for word in line.words:
                    self.kind(word, known)
            case s.Show():
                self._show(line, known)
        return known

    def _deal(self, line: s.Deal, known: Environment, frame: _Frame) -> None:
        deck = s.Word(line.deck_place, line.deck)
        card = self.expect(deck, list_of(ANY), known).item
        if line.count:
            self.expect(line.count, NUMBER, known)
        drawn = list_of(card, "bag") if line.count else card
        known[line.name] = self._replacing(
            known.get(line.name, ANY), drawn, s.Word(line.place, line.name), frame
        )

    def _replacing(self, before: Kind, kind: Kind, value: s.Expr, frame: _Frame) -> Kind:
        """A variable's kind once it has a new value, which must be of the kind that it had."""
        if before.name == "optional":
            help = "use a new name, as in `level = tier if tier is given else 1`"
            raise RulebookError("an optional input cannot be changed", value.place, help)
        in_step = frame.home == "process's step"
        both = self.fit(value, kind, before if in_step else before.opened())
        if (in_step or frame.loops) and not tables_in(both) <= (tables_in(before) or tables_in(both)):
            help = "choose the table afresh under a new name"
            raise RulebookError(
                "a name cannot change tables from one time round to the next", value.place, help
            )
        return joined(kind, before) or kind if before.name == "name" else kind

    def _branches(
        self,
        line: s.Line,
        arms: list[tuple[s.Expr, s.Block]],
        otherwise: s.Block | None,
        known: Environment,
        frame: _Frame,
    ) -> Environment | None:
        ends, tests = [], []
        for test, body in arms:
            tests.append(self._test(test, known))
            ends.append(self._block(body, self.narrowed(tests[-1], True, known), frame))
        if otherwise is not None:
            for test in tests:
                known = self.narrowed(test, False, known)
            ends.append(self._block(otherwise, known, frame))
        open_ends = [end for end in ends if end is not None]
        if not open_ends:
            return None
        merged = open_ends[0]
        for end in open_ends[1:]:
            merged = {
                name: self._either(name, kind, end[name], line)
                for name, kind in merged.items()
                if name in end
            }
        return merged

    def _either(self, name: str, first: Kind, other: Kind, line: s.Line) -> Kind:
        both = joined(first, other) or next(
            (kind for kind in (first, other) if kind.name == "optional"), None
        )
        if both is None:
            raise RulebookError(
                f"`{name}` is {first} on one path from here and {other} on another",
                line.place,
                "give it the same kind of value on each",
            )
        return both

    def _loop(self, line: s.Repeat | s.For, known: Environment, frame: _Frame) -> Environment | None:
        changed = s.variables_set(line)
        known = {name: kind.opened() if name in changed else kind for name, kind in known.items()}
        if isinstance(line, s.For) and line.binder.name in known:
            raise RulebookError(
                f"`{line.binder.name}` already has a value here", line.binder.place, "use a new name"
            )
        frame.loops += 1
        while True:
            inner = dict(known)
            if isinstance(line, s.For):
                self.bind(line.binder, inner)
            after = self._block(line.body, inner, frame)
            if (later := _widened(known, after)) == known:
                break
            known = later
        frame.loops -= 1
        if isinstance(line, s.For):
            if after is None and line.binder.test is None:
                help = "a value on a line of its own ends the rule; to add up, write `name += ...`"
                raise RulebookError("this loop never gets past its first item", line.place, help)
            return known
        if after is None or _is_endless(line):
            return None
        self.expect(line.until, TRUTH, after)
        return after

    def _may_rest_on_a_wait(self, line: s.Show) -> bool:
        question = next(question for question in self.model.questions.values() if line in question.shows)
        nodes = s.walk(question, *self.model.uses(question))
        return any(is_stand_in(node) or (isinstance(node, s.Query) and node.kind == "wait") for node in nodes)

    def _show(self, line: s.Show, known: Environment) -> None:
        if line.unless:
            test = self._test(line.unless, known)
            self.say(line.because, known)
            known = self.narrowed(test, False, known)
        value = self.unconditioned(line.value, known)
        looks = isinstance(value, s.Query) and not s.starts_process(value)
        kind = (self.any_kind if looks else self.kind)(value, known)
        self.give_up_on(kind)
        if not kind.showable:
            raise RulebookError(
                f"{kind.item if kind.name == 'list' else kind} cannot be shown",
                line.value.place,
                "show one part of it at a time",
            )
        if line.hazard and kind.name not in ("wait", "truth") and not self._may_rest_on_a_wait(line):
            raise RulebookError(
                "only a wait or a chance can be a hazard", line.place, "write `lower is better`"
            )
        if line.better and kind.name not in ("number", "truth", "wait"):
            raise RulebookError(f"{kind} cannot be higher or lower", line.place, "take out `is better`")
