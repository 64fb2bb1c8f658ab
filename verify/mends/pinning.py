"""A line that the rules bear out, and that the same rules with one change do not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from odds.answers.asking import Asker
from odds.core.lowering import Program
from odds.dice.unbounded import Undecided
from odds.errors import OddsError, OverBudget
from odds.exact.engine import Engine
from odds.language import declarations as d
from odds.language.values import Record, Value, in_words
from verify.evidence import grids
from verify.ledger.context import Context

_CASES = 300
_SHARE = 40
"""The search of one rule or question may take one part in this many of the work limit."""


def pin(old: Context, new: Context, users: Sequence[d.Declaration], name: str) -> str | None:
    """An example of the nearest rule that shows the change; failing that, a marked figure of a question."""
    rules = [user for user in users if type(user) is d.Rule and user.ranged]
    searches = (
        *(
            _examples(old, new, rule, name)
            for rule in sorted(rules, key=lambda rule: len(old.model.uses(rule)))
        ),
        *(_marks(old, new, user) for user in users if isinstance(user, d.Question)),
    )
    for lines in searches:
        with suppress(OverBudget):
            if line := next(lines, None):
                return line
    return None


def _examples(old: Context, new: Context, rule: d.Rule, name: str) -> Iterator[str]:
    before, after = (Engine(Program.of(side.model), side.readings, side.meter(_SHARE)) for side in (old, new))
    for point in grids.sample(rule.parameters, _CASES):
        ours, theirs = _chances(before, rule, point), _chances(after, new.model.rules[rule.name], point)
        arguments = [_written(point[parameter.name]) for parameter in rule.parameters]
        call = f"{rule.name}({', '.join(arguments)})" if arguments else rule.name
        for (part, value), chance in ours.items():
            if theirs.get((part, value)) != chance and "" not in (value, *arguments):
                test = f"{call}{part} is {value}"
                said = test if chance == 1 else f"chance({test.removesuffix(' is yes')}) is {chance}"
                yield f"example {name}: {said}"


def _chances(engine: Engine, rule: d.Rule, point: grids.Point) -> dict[tuple[str, str], Fraction]:
    """Of each value of the result, or of each of its parts. There are none where the rule gives no result."""
    chances: dict[tuple[str, str], Fraction] = {}
    try:
        pmf = engine.run(engine.program.rule(rule), point)
    except OverBudget:
        raise
    except (OddsError, Undecided):
        return chances
    for value, weight in pmf.weights.items():
        parts = (
            zip((f".{name}" for name in value.names), value.values, strict=True)
            if type(value) is Record
            else [("", value)]
        )
        for part, own in parts:
            key = part, _written(own)
            chances[key] = chances.get(key, Fraction(0)) + Fraction(weight, pmf.total)
    exact = not any(value == "" for _, value in chances)
    return dict(sorted(chances.items(), key=lambda item: item[0][1] == "no")) if exact else {}


def _written(value: object) -> str:
    """As a rulebook would have it; empty for what an example cannot say."""
    if type(value) is tuple:
        items = list(map(_written, value))
        return "" if "" in items else f"[{', '.join(items)}]"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f'"{value}"' if isinstance(value, str) else str(value) if isinstance(value, int | Fraction) else ""


def _marks(old: Context, new: Context, question: d.Question) -> Iterator[str]:
    meter = new.meter(_SHARE)
    after = Asker(new.model, new.model.questions[question.name], new.readings, meter, brief=True)
    usual = grids.defaults(question.parameters)
    for point, ours in old.remembered(("cells", question), lambda: list(_answers(old, question))):
        theirs = _cells(after, point)
        for name in (name for name in ours if ours[name] != theirs.get(name)):
            inputs = "".join(
                f" {key}={_option(value)}" for key, value in point.items() if value != usual[key]
            )
            yield f"{ours[name]}<!-- odds.figure {question.name} {name}{inputs} -->"


def _answers(context: Context, question: d.Question) -> Iterator[tuple[grids.Point, dict[str, str]]]:
    meter = context.meter(_SHARE)
    asker = Asker(context.model, question, context.readings, meter, brief=True)
    for point in grids.sample(question.parameters, _CASES):
        if meter.spent > meter.limits.work:
            return
        with suppress(OverBudget):
            yield point, _cells(asker, point)


def _cells(asker: Asker, point: grids.Point) -> dict[str, str]:
    """The results that a mark can stand for, as it would print them."""
    return {
        name: result.cell
        for name, result in asker.attempt(point).results.items()
        if (isinstance(result.figure, Fraction) and not result.is_never) or result.cell in ("yes", "no")
    }


def _option(value: Value) -> str:
    return value if isinstance(value, str) else in_words(value)
