"""Statements, loops and rule calls as terms."""

from __future__ import annotations

from abc import ABC
from collections.abc import Callable
from typing import Any

from odds.exact.liveness import live_in_loop
from odds.language import declarations as d
from odds.language import syntax as s
from verify.symbolic import cycles
from verify.symbolic.expressions import Env, Expressions
from verify.symbolic.paths import Die
from verify.symbolic.terms import Truth, Unsupported, as_listed, both, either, negated

Given = list[tuple[Truth, Any]]
Way = tuple[Truth, Callable[[Env], None]]


class Statements(Expressions, ABC):
    stretch_choices = 1
    """How many times its range a choice over an input's range is given."""

    def result(self, lines: s.Block, env: Env) -> Any:
        """What some lines give; None if no path gives anything."""
        given: Given = []
        with self.unnoticed() if self.path is False else self.under(True):
            self.block(lines, env, given)
        return self.terms.first_of(given) if given else None

    def ruled(self, rule: d.Rule, arguments: list[Any]) -> Any:
        env = dict(zip((one.name for one in rule.parameters), arguments, strict=True))
        value = self.result(rule.body, dict(env))
        if value is None:
            raise Unsupported("a rule that never gives a value")
        if rule.result:
            self.hold(rule.result, rule.result, value, env)
            self.reach(rule)
            for option in rule.result.options if rule.result.kind == "options" else ():
                self.reach((rule, option), self.terms.equal(value, option))
        return value

    def hold(self, node: s.Node, domain: d.Domain, value: Any, env: Env) -> None:
        self.fault("out-of-range", node, negated(self.within(domain, value, env)), stops=False)

    def within(self, domain: d.Domain, value: Any, env: Env) -> Truth:
        if domain.options:
            return domain.kind == "truth" or self.terms.among(value, domain.options)
        low, high = (
            (0, 1)
            if domain.kind == "chance"
            else (end and self.value(end, env) for end in (domain.low, domain.high))
        )
        return both(
            low is None or self.apply(domain, "<=", low, value),
            high is None or self.apply(domain, "<=", value, high),
        )

    def block(self, lines: s.Block, env: Env, given: Given) -> None:
        """Changes `env`, adds to `given`, and narrows `path` to where nothing was given."""
        for line in lines:
            if self.path is False:
                return
            match line:
                case s.Assign():
                    env[line.name] = self.value(line.value, env)
                case s.Give():
                    given.append((self.path, self.value(line.value, env)))
                    self.path = False
                case s.If():
                    test = self.value(line.test, env)
                    self._fork(
                        [self._way(test, line.then, given), self._way(negated(test), line.otherwise, given)],
                        env,
                        given,
                    )
                case s.Cases():
                    self._cases(line, env, given)
                case s.Require():
                    self.insist(self.value(line.test, env))
                case s.Hopeless():
                    test = self.value(line.test, env)
                    self.hopeless = either(self.hopeless, both(self.path, test))
                    given += [(both(self.path, test), False)] if test is not False else []
                    self.path = both(self.path, negated(test))
                case s.Repeat():
                    self._repeat(line, env, given)
                case s.For():
                    self._for(line, env, given)
                case s.Choose():
                    self._choose(line, env)

    def _way(self, guard: Truth, lines: s.Block, given: Given) -> Way:
        return guard, lambda env: self.block(lines, env, given)

    def _fork(self, ways: list[Way], env: Env, given: Given) -> None:
        outer, count = self.path, len(given)
        ends = []
        for guard, go in ways:
            if guard is not False:
                self.path, inner = both(outer, guard), dict(env)
                go(inner)
                ends.append((guard, self.path, inner))
        ends = [end for end in ends if end[1] is not False]
        self._merge([(guard, inner) for guard, _, inner in ends], env)
        self.path = outer if len(given) == count and ends else either(*(path for _, path, _ in ends))

    def _merge(self, ends: list[tuple[Truth, Env]], env: Env) -> None:
        for name in ends[0][1] if ends else ():
            if all(name in inner for _, inner in ends):
                env[name] = self.terms.first_of([(guard, inner[name]) for guard, inner in ends])

    def _cases(self, line: s.Cases, env: Env, given: Given) -> None:
        tests = [self.value(arm.test, env) for arm in line.arms]
        self.reach(line)
        for arm, test in zip(line.arms, tests, strict=True):
            self.reach((line, arm), test)
        self.fault("overlap", line, either(*(both(test, either(*tests[:i])) for i, test in enumerate(tests))))
        none = negated(either(*tests))
        if line.otherwise is None:
            self.fault("gap", line, none)
        ways = [self._way(test, arm.body, given) for arm, test in zip(line.arms, tests, strict=True)]
        if line.otherwise is not None:
            ways.append(self._way(none, line.otherwise, given))
        # Where nothing applies the path has failed already; any arm keeps the values in shape.
        self._fork(ways if any(guard is not False for guard, _ in ways) else [(True, ways[0][1])], env, given)

    def _choose(self, line: s.Choose, env: Env) -> None:
        binder, since = line.binder, self.mark()
        source, picked = binder.source, self.terms.fresh("int")
        if isinstance(source, s.Operation) and source.name == "..":
            low, high = (
                self.apply(line, how, self.value(end, env))
                for how, end in zip(("ceil", "floor"), source.operands, strict=True)
            )
            if binder.from_input:
                high += (self.stretch_choices - 1) * max(abs(high), 1)
            offered, env[binder.name] = both(low <= picked, picked <= high), picked
            high = self._likely_top(binder, high, env)
        else:
            listed = as_listed(self.value(source, env))
            if listed.endless or not listed.items:
                raise Unsupported("a choice from a very long or an empty list")
            options = [
                (both(guard, picked == index), item) for index, (guard, item) in enumerate(listed.items)
            ]
            low, high = 0, len(options) - 1
            offered, env[binder.name] = either(*(guard for guard, _ in options)), self.terms.first_of(options)
        self.roll(Die(picked, True, True, (low, high)))
        with self.under(offered):
            allowed = both(offered, self.value(binder.test, env) if binder.test else True)
        self.fault("gap", line, self.no_roll(since, allowed), stops=False)
        self.insist(allowed)

    def _likely_top(self, binder: s.Binder, high: Any, env: Env) -> Any:
        """The greatest option, if `where` plainly caps it. It is only a first guess for the solver."""
        match binder.test:
            case s.Operation(name="<=", operands=(s.Word(name=binder.name), s.Word(name=cap))):
                return self.apply(binder, "floor", self.apply(binder, "min", as_listed((high, env[cap]))))
        return high

    def _for(self, line: s.For, env: Env, given: Given) -> None:
        binder, items = line.binder, self.items_of(line.binder.source, env)
        body = (s.If(line.place, binder.test, line.body),) if binder.test else line.body

        def with_item(guard: Truth, item: Any, env: Env) -> None:
            env[binder.name] = item
            self._fork([self._way(guard, body, given), self._way(negated(guard), (), given)], env, given)

        if not items.endless:
            for guard, item in items.items:
                with_item(guard, item, env)
            env.pop(binder.name, None)
            return
        count, goes_on = len(given), [self.path]

        def round_(cycle: cycles.Cycle) -> None:
            del given[count:]
            cycle.after = dict(cycle.before)
            for guard, item in items.items:
                with_item(both(guard, self.terms.fresh("bool")), item, cycle.after)
            cycle.again, goes_on[0] = self.here, self.path

        cycle = cycles.any_round(self, env, s.variables_set(*line.body), round_)
        self.insist(cycle.invariant)
        self.path = goes_on[0]
        env |= cycle.before

    def _repeat(self, line: s.Repeat, env: Env, given: Given) -> None:
        """Follows rounds until going on changes nothing, or else reasons about all the later ones at once."""
        outer, count = self.path, len(given)
        # Every variable may be wanted afterwards, but one that each round sets afresh carries nothing over.
        carried = s.variables_set(line) & live_in_loop(line, frozenset(env))
        exits: list[tuple[Truth, Env]] = []
        for _ in range(self.unrolling):
            before, since, entered = dict(env), self.mark(), self.here
            exits.append(self._round(line, env, given))
            same = both(*(self.terms.equal(before[name], env[name]) for name in sorted(carried)))
            if not self.prover.possible(self.here, negated(same)):
                self._stuck(
                    line, both(entered, self.here, self.no_roll(since, both(entered, negated(self.here))))
                )
                self.roll(Die(self.terms.fresh("bool"), True, True, (False, True)))  # no longer to be weighed
                break
        else:
            exits.append(self._later_rounds(line, env, given, carried))
        self.insist(False)
        exits = [(guard, inner) for guard, inner in exits if guard is not False]
        self._merge(exits, env)
        self.path = outer if len(given) == count and exits else either(*(guard for guard, _ in exits))

    def _round(self, line: s.Repeat, env: Env, given: Given) -> tuple[Truth, Env]:
        """Leaves `path` at going round again, and returns the way out."""
        self.block(line.body, env, given)
        until = self.path is not False and self.value(line.until, env)
        way_out, self.path = both(self.path, until), both(self.path, negated(until))
        return way_out, dict(env)

    def _later_rounds(self, line: s.Repeat, env: Env, given: Given, carried: set[str]) -> tuple[Truth, Env]:
        count, ways_out = len(given), []

        def round_(cycle: cycles.Cycle) -> None:
            del given[count:]
            cycle.after = dict(cycle.before)
            ways_out.append((self._round(line, cycle.after, given), self.path))
            cycle.again = self.here

        leaving = [
            line.until,
            *(node.test for node in s.walk(*line.body) if isinstance(node, s.If) and _gives(node.then)),
        ]
        guesses = [*cycles.comparisons(self, leaving), *cycles.caps(self, line.body)]
        cycle = cycles.any_round(self, env, carried, round_, guesses)
        far = [
            cycles.nearest(
                self,
                line,
                [
                    cycles.distance(self, test, state)
                    for test in leaving
                    if s.variables_read(test) <= env.keys()
                ],
            )
            for state in (cycle.before, cycle.after)
        ]
        left = both(cycle.inside, negated(cycle.again))
        stalls = (
            both(cycle.again, stall)
            for stall in cycles.stalls(self, cycle, left, cycle.again, (far[0], far[1]))
        )
        first = next(stalls)
        if self.prover.possible(first) and all(map(self.prover.possible, stalls)):
            self._stuck(line, first)
        self.insist(cycle.invariant)
        way_out, self.path = ways_out[-1]
        return way_out

    def _stuck(self, line: s.Repeat, when: Truth) -> None:
        self.fault("dead-end", line, when, stops=False)


def _gives(lines: s.Block) -> bool:
    return any(isinstance(line, s.Give) for line in lines)
