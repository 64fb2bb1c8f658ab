"""The evaluator's state: the readings in force, the budget, and what each rule has given so far."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple, Self

from odds.errors import OddsError, Refused
from odds.exact.costs import WEIGH_EVERY, length_cost, weigh
from odds.exact.expressions import Look
from odds.exact.faults import Fault
from odds.exact.operations import operations
from odds.exact.spread import Spread, certain
from odds.exact.statements import Program
from odds.exact.tail import Undecided
from odds.language import declarations as d
from odds.language import syntax as s
from odds.limits import Meter

_MEMO_SIZE = 300_000


@dataclass
class Script:
    """The rolls of a worked example, and the steps that they lead through."""

    rolls: deque[Any]
    steps: list[tuple[str, Any, s.Node]] = field(default_factory=list)


class Run(NamedTuple):
    """A process under way, and what it is played for."""

    process: d.Process
    arguments: tuple[Any, ...]
    aim: Look | None = None
    greatest: bool = False


class Engine:
    """Works out rules exactly. `chains.engine.ChainEngine` adds looking at processes.

    An `auditing` engine is the verifier's: it notes each fault in `faults` and goes on with the other
    rolls, and it also holds quantities to their declared ranges.
    """

    def __init__(
        self,
        model: d.Model,
        readings: Mapping[str, Any],
        meter: Meter,
        *,
        auditing: bool = False,
        depth: int = 1,
    ) -> None:
        self.model, self.readings, self.meter = model, readings, meter
        self.auditing, self.depth = auditing, depth
        self.operations = operations(meter)
        self.droppable: tuple[type[Exception], ...] = (
            (Undecided, Fault, Refused) if auditing else (Undecided,)
        )
        self.script: Script | None = None
        self.terms: Callable[[str, tuple[Any, ...]], Any] | None = None
        self.faults: dict[tuple[str, s.Node], Fault] = {}
        self.reached: set[s.Node] = set()
        """The arms and rows that an auditing engine has been through."""
        self.consulted: dict[str, None] = {}
        self.hopeless: dict[s.Node, str] = {}
        self.refuses_hopeless = False
        self.stretch = 1
        """How many times its range a choice over an input's range is given."""
        self.notes: dict[str, None] = {}
        self.undecided = False
        self.cut_short = False
        """Whether a loop's tally was listed only so far, as an exploding die is."""
        self.results: dict[d.Rule, dict[tuple[Any, ...], Any]] = {}
        """For each rule, in order of first use: its arguments, and the value or spread that it gave."""
        self.memo: dict[Any, Any] = {}
        """Compiled pieces."""
        self.processes: dict[Any, Any] = {}
        """Graphs and solutions, which are large."""
        self._rules: dict[d.Rule, Callable[..., Any]] = {}

    def fresh(self, **changes: Any) -> Self:
        """An engine for the same rules and budget that remembers nothing."""
        options: dict[str, Any] = {"auditing": self.auditing, "depth": self.depth} | changes
        return type(self)(self.model, self.readings, self.meter, **options)

    def drop(self, error: Exception) -> None:
        """Note why a path was given up."""
        if isinstance(error, Fault):
            self.faults.setdefault((error.check, error.node), error)
        elif isinstance(error, Undecided):
            self.undecided = True

    def rule(self, rule: d.Rule) -> Callable[..., Any]:
        """The rule as a function. It gives a `Spread` if the rule rolls, and a plain value if not."""
        if rule not in self._rules:
            self._rules[rule] = self._compiled(rule)
        return self._rules[rule]

    def _compiled(self, rule: d.Rule) -> Callable[..., Any]:
        program = Program(self, [one.name for one in rule.parameters], rule)
        rolls = self.model.rolls(rule)
        work_out = program.spread_of(rule.body) if rolls else program.value_of(rule.body)
        hold = program.range_holder(rule.result, rule) if self.auditing and rule.result else None
        results: dict[tuple[Any, ...], Any] = {}
        meter, script = self.meter, self.script
        cost, calls = 6 + length_cost(rule), count(1)

        def call(*arguments: Any) -> Any:
            if (known := results.get(arguments)) is not None and not script:
                return known
            self.results.setdefault(rule, results)
            meter.spend(cost)
            if not next(calls) % WEIGH_EVERY:
                weigh(arguments, WEIGH_EVERY, meter)
            result = work_out(arguments)
            for value in (result.weights if rolls else (result,)) if hold or script else ():
                if hold:
                    hold(value, arguments)
                if script:
                    script.steps.append((rule.name, value, rule))
            if len(results) > _MEMO_SIZE:
                results.clear()
            results[arguments] = result
            return result

        return call

    def evaluate(self, expression: s.Expr, variables: Mapping[str, Any] | None = None) -> Spread:
        """One expression, given the values of its variables."""
        return self.run((s.Give(expression.place, expression),), variables or {}, expression)

    def run(self, lines: s.Block, variables: Mapping[str, Any], key: Any = None) -> Spread:
        """What some lines give. Paths that give nothing are left out."""
        key = ("lines", key or lines, *variables)
        if key not in self.memo:
            self.memo[key] = Program(self, list(variables), *lines).spread_of(lines)
        spread: Spread = self.memo[key](tuple(variables.values()))
        return spread

    def value(self, expression: s.Expr, variables: Mapping[str, Any] | None = None) -> Any:
        """An expression that does not roll."""
        variables = variables or {}
        key = ("value", expression, *variables)
        if key not in self.memo:
            self.memo[key] = Program(self, list(variables), expression).value_of(
                (s.Give(expression.place, expression),)
            )
        return self.memo[key](tuple(variables.values()))

    def scripted(self, node: s.Node, possible: Spread) -> Spread:
        """The next roll of the example being followed."""
        assert self.script
        if not self.script.rolls:
            raise Fault(
                "example-mismatch",
                node,
                f"the example lists too few rolls: `{node.place.text}` is still to come",
            )
        roll = self.script.rolls.popleft()
        roll = tuple(sorted(roll, reverse=True)) if isinstance(roll, tuple) else roll
        beyond = (value for value in possible.weights if getattr(value, "low", None) is not None)
        if roll not in possible.weights and not any(
            type(roll) is int and tail.low <= roll for tail in beyond
        ):
            raise Fault("example-mismatch", node, f"`{node.place.text}` cannot roll {self.model.say(roll)}")
        return certain(roll)

    def start(self, process: d.Process, arguments: tuple[Any, ...]) -> Run:
        """Begin a process. Its set-up runs now, so that it refuses what it must even if nobody looks."""
        names = (one.name for one in process.parameters)
        if process.body:
            self.run(process.body, dict(zip(names, arguments, strict=True)))
        return Run(process, arguments)

    def look(self, look: Look, measure: str | None) -> Any:
        raise OddsError("this engine cannot look at processes")
