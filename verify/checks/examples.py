"""Worked examples, followed roll by roll through their rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from odds.answers.deepening import decided
from odds.answers.wording import percent
from odds.dice.pmf import certain, share
from odds.errors import OverBudget, Place, Refused, RulebookError
from odds.exact.engine import Engine
from odds.language import declarations as d
from odds.language.values import Value, in_words, listed
from odds.sampling.scripted import Scripted
from verify.findings import Finding, Proof
from verify.ledger.context import Context, proof
from verify.ledger.obligation import Inspected


class _Mismatch(NamedTuple):
    message: str
    related: tuple[tuple[Place, str], ...] = ()


class ExampleAgrees(Inspected):
    check = "example-mismatch"
    declared: d.Example

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Example]:
        return model.examples.values()

    def results(self) -> Iterator[Finding | Proof]:
        context, example = self.context, self.declared
        findings = list(self._findings())
        yield from findings
        if not findings:
            agrees = ": ".join(filter(None, ("The example agrees with its rules", example.label)))
            yield proof(self.check, example, agrees, context.in_force(example))

    def _findings(self) -> Iterator[Finding]:
        context, example = self.context, self.declared
        for index, line in enumerate(example.lines):
            try:
                if mismatch := _follow(context, line):
                    yield _finding(context, example, index, mismatch)
            except OverBudget as error:
                yield context.unknown("example", example.name, line.place, "this example", error, str(index))


def _finding(context: Context, example: d.Example, index: int, mismatch: _Mismatch) -> Finding:
    line, engine = example.lines[index], context.engine()
    rolls = [context.model.say(_value(engine, roll)) for roll in line.rolls or ()]
    return context.finding(
        "example-mismatch",
        example.name,
        line.place,
        f"{example.title}: " + mismatch.message if example.label else mismatch.message,
        {"rolling": ", ".join(rolls)} if rolls else {},
        detail=str(index),
        help=_agreeable_reading(context, line) or "correct the example, or the rule",
        related=mismatch.related,
    )


def _agreeable_reading(context: Context, line: d.Worked) -> str | None:
    for ruling, reading, other in context.other_readings(context.model.uses(line)):
        if _follow(other, line) is None:
            return f"it agrees under the reading {ruling.name}={in_words(reading)}; settle which is meant"
    return None


def _value(engine: Engine, written: d.Expr) -> Value:
    return engine.function(engine.program.expression(written))()


def _follow(context: Context, line: d.Worked) -> _Mismatch | None:
    plain, say = context.engine(), context.model.say
    try:
        expected, routine = _value(plain, line.expected), plain.program.expression(line.subject)
        script = Scripted(plain, (_value(plain, roll) for roll in line.rolls or ()))
        if line.rolls is None and not line.step_names:
            outcomes = decided(
                plain, lambda engine: engine.run(routine), context.model.explodes(line), line.place
            )
        else:
            outcomes = certain(script.play(routine))
        steps = {
            name: _value(plain, step) for name, step in zip(line.step_names, line.step_values, strict=True)
        }
    except Refused as error:
        return _Mismatch(f"the rules forbid it: {error.message}")
    except RulebookError as error:
        if error.place == line.place and context.model.explodes(line):
            raise OverBudget(error.message) from None  # not wrong, only undecided
        return _Mismatch(error.message, ((error.place, "here"),) if error.place else ())
    if script.rolls:
        return _Mismatch(
            f"the rules never call for the last of its rolls ({listed([say(roll) for roll in script.rolls])})"
        )
    if len(outcomes.weights) > 1:
        how_often = percent(share(outcomes.weights.get(expected, 0), outcomes.total))
        return _Mismatch(
            f"the rules give {say(expected)} on {how_often} of rolls; say which rolls with `rolling`"
        )
    actual = next(iter(outcomes.weights), None)
    ending = f"the rules give {say(actual)}, but the example has {say(expected)}"
    differing = _first_difference(context, script, steps)
    if differing and actual != expected:
        return differing._replace(message=f"{differing.message}. In the end {ending}")
    return differing or (_Mismatch(ending) if actual != expected else None)


def _first_difference(context: Context, script: Scripted, stated: dict[str, Value]) -> _Mismatch | None:
    """A name may take several values on the way; the example agrees if it has any of them."""
    say = context.model.say
    agreed = {name for name, value, _ in script.steps if name in stated and value == stated[name]}
    for name, value, place in script.steps:
        if name in stated and name not in agreed:
            values = f"{say(value)} by the rules, {say(stated[name])} in the example"
            message = f"the first step that differs is `{name}`: {values}"
            return _Mismatch(message, ((place, f"`{name}` is worked out here"),))
    missed = [name for name in stated if name not in agreed]
    return _Mismatch(f"with these rolls the rules never work out `{missed[0]}`") if missed else None
