"""One rule, question or claim translated over the whole range of its inputs, with the processes that it starts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

from odds.core import ir
from odds.core.analysis import definitions, operations, uses
from odds.core.subjects import Subject
from odds.errors import Place
from odds.language import declarations as d
from odds.language.sites import Site
from odds.language.values import Value
from verify.symbolic import invariants, ranking
from verify.symbolic import terms as t
from verify.symbolic import values as v
from verify.symbolic.execution import Execution
from verify.symbolic.invariants import Cycle
from verify.symbolic.operators import within
from verify.symbolic.paths import ROUGH
from verify.symbolic.terms import Truth, Unsupported, both, either, negated
from verify.symbolic.values import Env, Symbolic, as_truth


@dataclass(eq=False)
class Started:
    """A process under way, from the state `start` wherever it `begins`."""

    process: ir.Process
    cycle: Cycle
    start: Env
    begins: Truth
    aimed: bool = False

    @property
    def name(self) -> str:
        return self.process.name


class Goal(NamedTuple):
    """Something that a question waits for, or asks the chance of ever seeing."""

    look: ir.Query
    run: Started
    captured: Env
    asked: Truth


class Translation(Execution):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.inputs: Env = {}
        self.runs: list[Started] = []
        self.goals: dict[Place, list[Goal]] = {}
        """By the place of the look. One inside a rule is taken once for each call."""
        self.gives: Symbolic = None
        self._unknowns: dict[tuple[Symbolic, ...], Symbolic] = {}

    def of(self, subject: Subject) -> Translation:
        for parameter in subject.parameters:
            assert parameter.domain
            value, given = self._any_of(parameter.domain), t.variable("bool") if parameter.optional else True
            self.inputs[parameter.name] = v.merged([(given, value), (negated(given), None)])
        since = self.mark()
        self.gives = self.call(subject.routine, list(self.inputs.values()))
        if isinstance(subject.declared, d.Claim):
            self.fault("broken-claim", subject.declared.place, negated(as_truth(self.gives)), stops=False)
        # A stronger invariant can only rule out a fault that rests on some approximation.
        approximated = {site for site, when in self.faults.items() if t.looseness([when]) > since.time}
        for deep in (False, True) if self.deferred else ():
            if not self.prover.possible(
                self.any_fault(lambda site: site in approximated and site.check != "no-value")
            ):
                break
            for strengthen in self.deferred:
                strengthen(deep)
        return self

    def vary(self, rulings: Iterable[d.Input]) -> None:
        """Before `of`: leaves these open."""
        self.readings |= {ruling.name: self._any_of(ruling.domain) for ruling in rulings if ruling.domain}

    def any_fault(self, wanted: Callable[[Site], bool]) -> Truth:
        return either(*(when for site, when in self.faults.items() if wanted(site)))

    def at(self, inputs: Mapping[str, Value]) -> Truth:
        return both(*(v.equal(self.inputs[name], value) for name, value in inputs.items()))

    def _any_of(self, domain: d.Domain) -> Symbolic:
        if domain.kind == "truth":
            return t.variable("bool")
        options, (low, high) = domain.options, (0, 1) if domain.kind == "chance" else domain.bounds
        if domain.kind == "options":
            low, high = 0, len(options) - 1
        sort: t.Sort = "int" if domain.kind == "options" or domain.values is not None else "real"
        number = t.variable(sort, -inf if low is None else low, inf if high is None else high)
        if high is not None and number.low > high:
            self.insist(False)
        return (
            v.merged([(t.same(number, at), option) for at, option in enumerate(options)])
            if options
            else number
        )

    def unknown(self, term: Symbolic, *arguments: Symbolic) -> Symbolic:
        assert isinstance(term, d.Term) and term.result
        if v.known(arguments) is None:
            raise Unsupported("a term of another term")
        if (term, *arguments) not in self._unknowns:
            self._unknowns[term, *arguments] = self._any_of(term.result)
        return self._unknowns[term, *arguments]

    # Processes

    def started(self, process: ir.Process, arguments: list[Symbolic]) -> Symbolic:
        start = dict(zip(process.parameters, arguments, strict=True))
        self.block((*process.setup, *process.start), start, [])
        if process.rate and self.path is not False:
            with self.aside():
                self.value(process.rate, start)
        return v.NOTHING if self.path is False else self._run(process, start, True)

    def _run(self, process: ir.Process, start: Env, begins: Truth) -> Started:
        held = [state.held for state in process.states if isinstance(state.held, ir.Apply)]

        def round_(cycle: Cycle) -> None:
            cycle.after = dict(cycle.before)
            with self.under(negated(self._ended(process, cycle.before)[0])):
                self.block(process.step, cycle.after, [])
                cycle.again = self.here
                self.values(held, cycle.after)
                both_states = cycle.after | {
                    f"previous {name}": cycle.before[name] for name in process.state_names
                }
                for claim in process.claims:
                    with self.aside():
                        holds = self.call(claim, [both_states[name] for name in claim.parameters])
                        self.fault("broken-claim", claim.place, negated(as_truth(holds)))

        def hints(state: Env) -> tuple[Truth, Sequence[Truth]]:
            ended = self.ended(process, state)
            guesses = list(invariants.comparisons([ended]))
            for value, promise, low, high in (self.values(claim.operands, state) for claim in held):
                assert isinstance(promise, ir.Promise)
                guesses += [within(value, promise.domain, *ends) for ends in ((low, None), (None, high))]
            with (
                suppress(Unsupported),
                self.unnoticed(),
            ):  # one claim is often what makes another, or a range, hold
                for claim in (claim for claim in process.claims if state.keys() >= set(claim.parameters)):
                    guesses.append(as_truth(self.call(claim, [state[name] for name in claim.parameters])))
            return ended, guesses

        changing = definitions(*process.step).intersection(process.state_names) - process.totals
        with self.aside(begins):
            self.values(held, start)
            cycle = invariants.any_round(self, start, changing, round_, hints)
        self.runs.append(Started(process, cycle, start, begins))
        return self.runs[-1]

    def _ended(self, process: ir.Process, state: Env) -> tuple[Truth, t.Number]:
        """Whether some ending holds, and the value of `ENDING`."""
        endings: list[tuple[Truth, t.Number]] = []
        ended: Truth = False
        for number, ending in enumerate(process.endings, 1):
            with self.under(negated(ended)):
                endings.append((self.test(ending.test, state), number))
            ended = either(ended, endings[-1][0])
        return ended, t.pick(ended, t.first_of(endings), 0) if endings else 0

    def ended(self, process: ir.Process, state: Env) -> Truth:
        with self.unnoticed():
            return self._ended(process, state)[0]

    def _seen(self, goal: Goal, state: Env) -> Symbolic:
        """The subject of a look, with its process standing at a state."""
        with self.unnoticed():
            ending = self._ended(goal.run.process, state)[1] if ir.ENDING in uses(goal.look.subject) else 0
        return self.value(goal.look.subject, state | goal.captured | {ir.ENDING: ending})

    def met(self, goal: Goal, state: Env) -> Truth:
        with self.unnoticed():
            return as_truth(self._seen(goal, state))

    def looked(self, look: ir.Query, env: Env) -> Symbolic:
        runs = v.cases_of(self.value(look.run, env))
        return self.by_cases(
            runs, lambda run: self._look_at(run, look, env) if isinstance(run, Started) else v.NOTHING
        )

    def _look_at(self, run: Started, look: ir.Query, env: Env) -> Symbolic:
        process, cycle = run.process, run.cycle
        goal = Goal(look, run, {name: self.value(term, env) for name, term in look.captured}, self.here)
        if look.steps:
            steps = v.as_number(self.value(look.steps, env))
            self.doubt("out-of-range", look.place, either(steps < 0, negated(t.is_whole(steps))))
        self._doubt(goal)
        if look.given:
            self._look_at(run, look.given, env)
        if isinstance(look, ir.With):
            with self.aside(run.begins):
                start, begins = run.start | v.fields_of(self._seen(goal, run.start)), self.here
                self.values([state.held for state in process.states if state.held], start)
            if self.unrolling <= ROUGH and cycle.covers(self.prover, start, begins):
                return replace(run, start=start, begins=begins)
            return replace(self._run(process, start, begins), aimed=run.aimed)
        gains = {name: v.as_number(cycle.after.get(name, 0)) for name in sorted(process.totals)}
        totals, faults = {name: _any_total(gain) for name, gain in gains.items()}, dict(self.faults)
        with self.aside(cycle.invariant):
            value = self._seen(goal, cycle.before | totals)
        if isinstance(look, ir.AtEnd) and any(
            when is not faults.get(site) for site, when in self.faults.items()
        ):
            # Only an end is looked at: the start, or where some round leads.
            self.faults, later = faults, {name: totals[name] + gain for name, gain in gains.items()}
            for way, state in ((run.begins, run.start), (cycle.again, cycle.after | later)):
                with self.aside(way):
                    if (is_end := way is not False and self.ended(process, state)) is not False:
                        with self.under(is_end):
                            self._seen(goal, state)
        if isinstance(look, ir.Wait | ir.Ever) and uses(look.subject).isdisjoint(totals):
            self.goals.setdefault(look.place, []).append(goal)
        if isinstance(look, ir.FromWhen):  # every state from there on is one of the same cycle
            return replace(run, start=cycle.before, begins=both(cycle.inside, as_truth(value)))
        if look.aim:
            return replace(run, aimed=True)
        return t.variable("real") if look.mean or isinstance(look, ir.Wait) else v.any_like(value)

    def _doubt(self, goal: Goal) -> None:
        """The ways in which a query itself may have no answer."""
        look, run, cycle = goal.look, goal.run, goal.run.cycle
        choices = [op for op in operations(run.process.step) if isinstance(op, ir.Choose)]
        needs_plan = choices and not (look.aim or isinstance(look, ir.Highest | ir.Lowest | ir.With))
        if not run.aimed and (needs_plan or isinstance(look, ir.PlanOf)):
            self.doubt("gap", look.place)
        if look.aim and not isinstance(look, ir.Ever) and any(choice.against for choice in choices):
            self.doubt("dead-end", look.place)
        if look.given or isinstance(look, ir.FromWhen | ir.Wait):
            self.doubt("no-value", look.place)
        elif isinstance(look, ir.AtEnd):
            ended = self.ended(run.process, cycle.before)
            going = both(cycle.again, negated(self.ended(run.process, cycle.after)))
            self.doubt("no-value", look.place, both(going, negated(ranking.nearer(cycle, ended))))

    def dead_ends(self, goal: Goal, standstill: bool = False) -> Iterator[Truth]:
        """Conditions that every dead end of this wait meets. If any one cannot hold, there is none.

        With `standstill` it is one condition instead, which only the plainest dead ends meet.
        """
        run, cycle = goal.run, goal.run.cycle
        lost = both(run.begins, self.ended(run.process, run.start), negated(self.met(goal, run.start)))
        there = self.met(goal, cycle.before)
        waiting = both(goal.asked, cycle.again, negated(there))
        done = both(cycle.again, self.met(goal, cycle.after))
        going = both(cycle.again, negated(self.ended(run.process, cycle.after)))
        still = [both(waiting, ranking.standstill(self, cycle, done, going))] if standstill else []
        for stall in still or ranking.stalls(self, cycle, waiting, done, going, there):
            yield either(both(goal.asked, lost), stall)

    def arrivals(self, goal: Goal) -> Truth:
        """A condition that holds whenever the goal can be reached."""
        run, cycle = goal.run, goal.run.cycle
        step_in = both(cycle.again, negated(self.met(goal, cycle.before)), self.met(goal, cycle.after))
        return both(goal.asked, either(both(run.begins, self.met(goal, run.start)), step_in))


def _any_total(gain: t.Number) -> t.Number:
    """What any number of rounds may add up to."""
    low, high = t.bounds(gain)
    return t.variable(t.sort_of(gain), 0 if low >= 0 else -inf, 0 if high <= 0 else inf)
