"""Works out the results of a question, each from only the lines that it needs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from odds.answers.deepening import decided
from odds.answers.distribution import Distribution
from odds.answers.options import settings_behind
from odds.answers.results import Advice, Answer, Chance, Fact, NoResult, Number, Plan, Result, Wait
from odds.chains.engine import ChainEngine
from odds.chains.reasons import why_always
from odds.errors import OverBudget, Refused
from odds.exact.engine import Engine
from odds.exact.expressions import Absent, Look
from odds.exact.faults import Fault, NoValue
from odds.exact.liveness import can_refuse, sliced
from odds.exact.measures import lost, share
from odds.exact.spread import Spread
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.values import plural
from odds.limits import Meter

NOTES = {"missing": "Not in the source", "assumption": "Assumed"}
_NO_MEAN = "open-ended rolls leave this mean unknown; cap the value to get one, as in mean(min(..., 10))"


class Request(NamedTuple):
    """A question with everything settled that it is asked with."""

    asker: Asker
    inputs: dict[str, Any]
    swept: dict[str, Sequence[Any]]
    only: Collection[str] | None
    progress: Callable[[str], None] | None


class Asker:
    """One question under one set of readings. Asking it again reuses what the rules have given so far.

    A `brief` asker leaves out curves, quantiles and reasons.
    """

    def __init__(
        self,
        model: d.Model,
        question: d.Question,
        readings: Mapping[str, Any],
        meter: Meter,
        brief: bool = False,
    ) -> None:
        self.model, self.question, self.brief = model, question, brief
        self.engine = ChainEngine(model, readings, meter)
        self.deepest: Any = self.engine
        """The engine that gave the last result. Exploding dice may have called for one that lists them further."""
        self._relies = [line for line in s.walk(*question.body) if isinstance(line, s.Relies)]
        self._lines: dict[s.Show | s.Relies | None, s.Block] = {
            show: lines_for(model, question, show) for show in (None, *question.shows)
        }

    def answer(self, inputs: Mapping[str, Any], only: Collection[str] | None = None) -> Answer:
        self.begin(inputs)
        results: dict[str, Result] = {}
        too_big: dict[s.Show, OverBudget] = {}
        for show in self.question.shows:
            try:
                if (only is None or show.name in only) and (result := self.result(show, inputs)) is not None:
                    results[show.name] = result
            except OverBudget as error:
                too_big[show] = error
                results[show.name] = NoResult(f"over budget: {error.message}; {error.help}")
                if len(too_big) > 2:
                    raise
        # One result over budget need not cost the player the others from the same process.
        answered = [show for show in self.question.shows if show.name in results and show not in too_big]
        for show, refusal in too_big.items():
            if not any(self.uses(show, d.Process) & self.uses(other, d.Process) for other in answered):
                raise refusal
        relied_on = [] if self.brief else self._relied_on(answered, inputs)
        notes = [f"{NOTES[note.kind]}: {note.label}" for note in relied_on]
        return replace(
            self.blank(inputs),
            results=results,
            notes=(*self.engine.notes, *notes),
            _consulted=tuple(self.engine.consulted),
        )

    def _relied_on(self, shown: list[s.Show], inputs: Mapping[str, Any]) -> list[d.Note]:
        """What the rules behind these results rely on, and the question's own lines that these inputs reach."""
        used = {note for show in (None, *shown) for note in self.uses(show, d.Note)}
        for line in self._relies:
            if line not in self._lines:
                self._lines[line] = lines_for(self.model, self.question, line)
            if True in self._spread(line, inputs).weights:
                used.update(self.model.uses(line))
        return [note for note in self.model.uses(self.question) if isinstance(note, d.Note) and note in used]

    def blank(self, inputs: Mapping[str, Any], refused: str | None = None) -> Answer:
        readings = {
            one.name: self.engine.readings[one.name] for one in settings_behind(self.model, self.question)
        }
        return Answer(question=self.question.name, inputs=dict(inputs), readings=readings, refused=refused)

    def begin(self, inputs: Mapping[str, Any]) -> None:
        """Forget the last inputs' processes, and refuse these inputs if a rule forbids them."""
        self.engine.forget_processes()
        self.engine.meter.restart()
        self._spread(None, inputs)

    def uses(self, show: s.Show | None, kind: type) -> set[Any]:
        """The declarations of some kind that a result depends on."""
        lines = self._lines[show]
        if kind is d.Process:
            looked_at = any(isinstance(node, s.Query) for node in s.walk(*lines))
            lines = lines if looked_at else ()
        return {used for line in lines for used in self.model.uses(line) if isinstance(used, kind)}

    def _spread(self, show: s.Show | s.Relies | None, inputs: Mapping[str, Any]) -> Spread:
        lines = self._lines[show]
        key = ("explodes", lines)
        if key not in self.engine.memo:
            self.engine.memo[key] = self.model.explodes(*lines)

        def work_out(engine: Engine) -> Spread:
            spread, self.deepest = engine.run(lines, inputs), engine
            return spread

        return decided(self.engine, work_out, self.engine.memo[key], (show or self.question).place)

    def spread(self, show: s.Show, inputs: Mapping[str, Any]) -> Spread | NoResult | None:
        """What a result's expression gives (for chance() and mean(), what they measure); None if not shown."""
        self.engine.meter.restart()
        try:
            spread = self._spread(show, inputs)
        except NoValue as error:
            return NoResult(error.message)
        first = next(iter(spread.weights), None)
        return NoResult(first.why) if isinstance(first, Absent) else None if first is None else spread

    def result(self, show: s.Show, inputs: Mapping[str, Any]) -> Result | None:
        spread = self.spread(show, inputs)
        if not isinstance(spread, Spread):
            return spread
        value, measure = next(iter(spread.weights)), measure_of(show)
        if isinstance(show.value, s.Query) and show.value.kind in ("wait", "plan"):
            return self._wait(show, value, inputs) if show.value.kind == "wait" else _plan(value)
        if measure == "mean":
            mean = Distribution(spread).mean
            return NoResult(_NO_MEAN) if mean is None else Number(mean)
        if measure == "chance" or (show in self.model.random_shows and isinstance(value, bool)):
            chance = share(spread.weights.get(True, 0), spread.total)
            why = None if chance or self.brief or lost(spread) else self._why_never(show, inputs)
            return Chance(chance, why, share(lost(spread), spread.total))
        if show in self.model.random_shows:
            return Distribution(spread, self.model.spellings, self._declared_order(show, spread))
        if isinstance(value, bool | str | tuple):
            return Fact(value, self.model.say(value))
        return Number(Fraction(value))

    def look_behind(self, show: s.Show, inputs: Mapping[str, Any]) -> Look | None:
        """The last look at a process that a result takes."""
        self.engine.last_look = None
        self.spread(show, inputs)
        return self.deepest.last_look

    def _declared_order(self, show: s.Show, spread: Spread) -> tuple[Any, ...]:
        domains = [
            getattr(used, "result", None)
            for line in self._lines[show][::-1]
            for used in self.model.uses(line)
        ]
        declared = (
            domain.options for domain in domains if domain and set(domain.options) >= spread.weights.keys()
        )
        return (
            next(declared, tuple(self.model.spellings)) if isinstance(next(iter(spread.weights)), str) else ()
        )

    def _why_never(self, show: s.Show, inputs: Mapping[str, Any]) -> str | None:
        measured = show.value.subject if isinstance(show.value, s.Measure) else show.value
        if isinstance(measured, s.Query):
            look = measured.kind == "ever" and not measured.steps and self.look_behind(show, inputs)
            return self.deepest.why_not(look) if look else None
        watched: Engine = self.engine.fresh()
        watched.run(self._lines[show], inputs)
        return why_always(watched, failures_only=True) or None

    def _wait(self, show: s.Show, waiting: Any, inputs: Mapping[str, Any]) -> Wait:
        process = waiting.graph.stepper.process
        wait = Wait(
            unit=plural(process.unit),
            chance=waiting.chance,
            mean=waiting.mean,
            median=None,
            p90=None,
            curve=(),
            hazard=show.hazard,
            step=process.unit,
        )
        if self.brief:
            return wait
        curve, look = waiting.curve, self.look_behind(show, inputs)
        assert look
        wait = replace(wait, curve=tuple(curve.points), horizon=curve.horizon)
        wait = replace(
            wait, median=curve.quantiles.get(Fraction(1, 2)), p90=curve.quantiles.get(Fraction(9, 10))
        )
        if process.rate:
            setup = waiting.graph.stepper.setup
            (frame,) = setup.prepared(look.run.arguments).weights
            if (rate := setup.program.value(process.rate)(frame)) > 0:
                longer = process.long_unit
                wait = replace(wait, rate=Fraction(rate), long_unit=plural(longer), long_step=longer)
        return replace(wait, why=self.deepest.why_not(look)) if wait.chance < 1 else wait

    def attempt(self, inputs: Mapping[str, Any], only: Collection[str] | None = None) -> Answer:
        """Like `answer`, but what the rules forbid or leave open is a row with a reason, not an error."""
        try:
            return self.answer(inputs, only)
        except Refused as error:
            return self.blank(inputs, error.message)
        except Fault as error:
            return self.blank(inputs, f"The rules give no answer: {error.message}")


def measure_of(show: s.Show) -> str | None:
    """`chance` or `mean`, if the result is that of everything rolled before it."""
    value = show.value
    if not isinstance(value, s.Measure):
        return None
    solved_directly = (
        value.kind == "mean" and isinstance(value.subject, s.Query) and value.subject.kind in ("wait", "end")
    )
    return None if solved_directly else value.kind


def lines_for(model: d.Model, question: d.Question, show: s.Show | s.Relies | None) -> s.Block:
    """The question as a rule that gives one result, or yes where it reaches a `relies on`.

    For None, it keeps only what can refuse the inputs.
    """

    def narrowed(lines: s.Block) -> s.Block:
        kept: list[s.Line] = []
        for line in lines:
            if isinstance(show, s.Relies) and not isinstance(line, s.If | s.Cases) and show in s.walk(line):
                return (*kept, s.Give(line.place, s.Literal(line.place, True)))
            if line is show and isinstance(show, s.Show):
                if show.unless and show.because:
                    kept.append(s.If(line.place, show.unless, (s.Give(line.place, show.because),)))  # type: ignore[arg-type]
                measured: Any = show.value
                return (*kept, s.Give(line.place, measured.subject if measure_of(show) else measured))
            if isinstance(line, s.If):
                line = replace(line, then=narrowed(line.then), otherwise=narrowed(line.otherwise))
            elif isinstance(line, s.Cases):
                arms = tuple(replace(arm, body=narrowed(arm.body)) for arm in line.arms)
                line = replace(line, arms=arms, otherwise=line.otherwise and narrowed(line.otherwise))
            if not isinstance(line, s.Show):
                kept.append(line)
        return tuple(kept)

    nothing = s.Give(question.place, s.Literal(question.place, None))
    return sliced(
        (*narrowed(question.body), nothing),
        frozenset(),
        lambda node: show is None and can_refuse(model, node),
    )


def _plan(played: Any) -> Plan:
    graph = played.graph
    stepper, say = graph.stepper, graph.stepper.engine.model.say
    rows = []
    texts: dict[s.Choose, Any] = {}
    for number, moves in graph.moves.items():
        decision = stepper.situations[number]
        if not hasattr(decision, "choose") or number in played.lost or not moves:
            continue
        position, name = played.plan.get(number, 0), decision.choose.binder.name
        choice, frame = stepper.options(decision)[position]
        if decision.choose.message:
            text = texts.get(decision.choose) or texts.setdefault(
                decision.choose, stepper.setup.program.text(decision.choose.message)
            )
            said = text(frame)
        else:
            said = f"At {stepper.in_words(number) or 'the start'}: {name} {say(choice)}"
        rows.append(Advice(stepper.describe(number), name, choice, said))
    return Plan(tuple(rows), {state.name: state.title for state in stepper.process.states})
