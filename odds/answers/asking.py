"""Works out the results of a question, each from only the lines that it needs."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import cast

from odds.answers import results as r
from odds.answers.deepening import decided
from odds.answers.distribution import Distribution
from odds.answers.fallback import Fallback, checked
from odds.answers.options import settings_behind
from odds.answers.plans import Plan
from odds.core import ir
from odds.core.analysis import walk_calls
from odds.core.faults import Fault, NoValue
from odds.core.lowering import Program
from odds.core.questions import Result, lowered, reaching
from odds.dice.bounds import between
from odds.dice.listing import listed
from odds.dice.pmf import Pmf, bounds_of, lost, share
from odds.dice.unbounded import Tail, Undecided
from odds.errors import OverBudget, Refused
from odds.exact.engine import Engine
from odds.exact.runtime import Query
from odds.language import declarations as d
from odds.language.values import Rational, Value
from odds.limits import Meter

Inputs = Mapping[str, Value]
_NO_MEAN = "open-ended rolls leave this mean unknown; cap the value to get shown, as in mean(min(..., 10))"


class Asker:
    """One question under one set of readings. Asking it again reuses what the rules have given so far.

    A `brief` asker leaves out curves, quantiles and reasons.
    """

    def __init__(
        self, model: d.Model, question: d.Question, readings: Inputs, meter: Meter, brief: bool = False
    ) -> None:
        self.model, self.question, self.brief = model, question, brief
        self.engine = Engine(Program.of(model), readings, meter)
        self.where: Mapping[str, object] = {}
        """The situations that a plan is narrowed to."""
        self.deepest = self.engine
        """The engine that gave the last result. Open-ended rolls may have called for one that lists them further."""
        self.lowered = lowered(self.engine.program, question)
        self.asides: dict[d.Aside, Asker] = {}
        """Those that ask its `work out` lines and the conditions of its headings."""
        self._fallback = Fallback(self.engine)

    def answer(self, inputs: Inputs, only: Collection[str] | None = None) -> r.Answer:
        try:
            self.begin(inputs)
        except OverBudget as error:
            error.can_estimate = any(map(_can_estimate, self.lowered.results))
            raise
        results: dict[str, r.Result] = {}
        too_big: dict[Result, OverBudget] = {}
        for shown in self.lowered.results:
            try:
                if (only is None or shown.name in only) and (
                    result := self.result(shown, inputs)
                ) is not None:
                    results[shown.name] = result
            except OverBudget as error:
                too_big[shown], error.can_estimate = error, _can_estimate(shown)
                why = f"over budget: {error.message}; {error.help}"
                results[shown.name] = r.NoResult(why, True, error.can_estimate, over_budget=True)
                if len(too_big) > 2:
                    break
        answered = [shown for shown in self.lowered.results if shown.name in results and shown not in too_big]
        notes = [] if self.brief else self._relied_on(answered, inputs)
        answer = replace(
            self.blank(inputs),
            results=results,
            notes=(*self.engine.notes, *notes),
            _consulted=tuple(self.engine.consulted),
        )
        # One result over budget need not cost the player the others from the same process.
        for shown, refusal in too_big.items():
            if len(too_big) > 2 or not any(shown.processes & other.processes for other in answered):
                refusal.partial = answer if answered else None
                raise refusal
        return answer

    def _relied_on(self, shown: list[Result], inputs: Inputs) -> list[r.Note]:
        """What the rules behind these results rely on, and the question's own lines that these inputs reach."""
        used = {*self.lowered.guard_uses, *(declared for result in shown for declared in result.uses)}
        for routine, named in self.lowered.reliances:
            if True in self._worked_out(routine, inputs).weights:
                used.update(named)
        return self.notes(used)

    def notes(self, among: Collection[d.Declaration] | None = None) -> list[r.Note]:
        """What the question assumes, and what its source lacks."""
        notes = (note for note in self.model.uses(self.question) if isinstance(note, d.Note))
        return [
            r.Note(note.label, r.NOTE_LEADS[note.kind]) for note in notes if among is None or note in among
        ]

    def blank(self, inputs: Inputs, refused: str | None = None) -> r.Answer:
        readings = {
            setting.name: self.engine.readings[setting.name]
            for setting in settings_behind(self.model, self.question)
        }
        return r.Answer(question=self.question.name, inputs=dict(inputs), readings=readings, refused=refused)

    def begin(self, inputs: Inputs) -> None:
        """Forget the last inputs' processes, and refuse these inputs if a rule forbids them."""
        self.engine.forget_processes()
        self._fallback.forget()
        self.engine.meter.restart()
        if self.lowered.guard.body:
            with suppress(NoValue):  # the results that rest on it say why
                self._fallback.tried(
                    self.lowered.guard, partial(self._worked_out, self.lowered.guard, inputs)
                )

    def _worked_out(self, routine: ir.Routine, inputs: Inputs, bounded: Engine | None = None) -> Pmf[Value]:
        def work_out(engine: Engine) -> Pmf[Value]:
            pmf, self.deepest = engine.run(routine, inputs), engine
            return pmf

        if bounded:
            if not (pmf := listed(work_out(bounded), bounded.meter)).weights:
                raise Undecided
            return pmf
        return decided(self.engine, work_out, self.lowered.explodes, routine.place)

    def pmf(
        self, shown: Result, inputs: Inputs, bounded: Engine | None = None
    ) -> Pmf[Value] | r.NoResult | None:
        """What a result's expression gives (for chance() and mean(), what they measure); None if not shown."""
        self.engine.meter.restart()
        try:
            pmf = self._worked_out(shown.routine, inputs, bounded)
        except NoValue as error:
            with suppress(NoValue):
                reach = reaching(self.engine.program, self.question, shown.show)
                if None in self._worked_out(reach, inputs, bounded).weights:
                    return None
            return r.NoResult(error.message)
        return None if None in pmf.weights else pmf

    def result(self, shown: Result, inputs: Inputs) -> r.Result | None:
        self.engine.meter.restart()
        return self._fallback.tried(
            shown.routine, lambda bounded: checked(self._result(shown, inputs, bounded), bounded)
        )

    def _result(self, shown: Result, inputs: Inputs, bounded: Engine | None) -> r.Result | None:
        pmf = self.pmf(shown, inputs, bounded)
        if not isinstance(pmf, Pmf):
            return pmf
        value, query = next(iter(pmf.weights)), cast(Query, self.deepest.last_query)
        if shown.look in ("wait", "plan", "chain"):
            from odds.answers.processes import result_of

            return result_of(self.deepest, query, value, shown.show.hazard, self.brief, self.where)
        if shown.measure == "chance" or (shown.random and not shown.measure and isinstance(value, bool)):
            chance = share(pmf.weights.get(True, 0), pmf.total)
            why = None if chance or self.brief or lost(pmf) else self._why_never(shown, inputs, bounded)
            return r.Chance(between(chance, chance + share(lost(pmf), pmf.total)), why)
        if shown.measure == "mean" or (isinstance(value, Tail) and not shown.random):
            return _number(bounds_of("mean", pmf))
        if shown.random:
            return Distribution(pmf, self.model.spellings, self._declared_order(shown, pmf))
        if isinstance(value, bool | str | tuple):
            return r.Fact(value, self.model.say(value))
        return r.Number(Fraction(cast(Rational, value)))

    def look_behind(self, shown: Result, inputs: Inputs) -> Query | None:
        """The last look at a process that a result takes."""
        self.engine.last_query = None
        self.pmf(shown, inputs)
        return self.deepest.last_query

    def _declared_order(self, shown: Result, pmf: Pmf[Value]) -> tuple[Value, ...]:
        if not isinstance(next(iter(pmf.weights)), str):
            return ()
        domains = (used.result for used in shown.uses if isinstance(used, d.Rule) and used.result)
        declared = (domain.options for domain in domains if set(domain.options) >= pmf.weights.keys())
        return next(declared, tuple(self.model.spellings))

    def _why_never(self, shown: Result, inputs: Inputs, bounded: Engine | None) -> str | None:
        from odds.exact.reasons import why_always

        if shown.look:
            query = bounded.last_query if bounded else self.look_behind(shown, inputs)
            unlimited = query and isinstance(query.look, ir.Ever) and not query.look.steps
            return self.deepest.why_not(query) if query and unlimited else None
        if bounded:
            return None
        watched = self.engine.fresh()
        with suppress(Undecided):
            watched.run(shown.routine, inputs)
        return why_always(watched, failures_only=True) or None

    def attempt(self, inputs: Inputs, only: Collection[str] | None = None) -> r.Answer:
        """Like `answer`, but what the rules forbid or leave open is a row with a reason, not an error."""
        try:
            found = self.answer(inputs, only)
            plans = {name: plan.detached() for name, plan in found.results.items() if isinstance(plan, Plan)}
            return replace(found, results={**found.results, **plans})
        except Refused as error:
            return self.blank(inputs, error.message)
        except Fault as error:
            return self.blank(inputs, r.Note(error.message, r.NOTE_LEADS["gap"]))


def _can_estimate(shown: Result) -> bool:
    """Whether sampling spares the exact work. Best play has to be found exactly before it can be followed."""
    chooses = any(isinstance(node, ir.Choose) for node in walk_calls(*shown.routine.body))
    return shown.look not in ("plan", "highest", "lowest") and not chooses


def _number(known: Tail) -> r.Number | r.NoResult:
    if known.mean is not None:
        return r.Number(Fraction(known.mean))
    if known.low is None or known.high is None:
        return r.NoResult(_NO_MEAN, unsettled=True, can_estimate=True)
    return r.Number(between(known.low, known.high))
