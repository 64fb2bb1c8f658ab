"""A search for a goal, and the levers of a result, as words and rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from typing import NamedTuple

import odds
from cli.present import words
from cli.present.context import Context, context, title_of
from odds.answers.wording import decimal, percent
from odds.dice.bounds import Bounds, Figure, order
from odds.language.values import is_rational, listed

_COMPARISONS = {">=": "at least", ">": "more than", "<=": "at most", "<": "less than", "=": "exactly"}
_PARTS = {"mean": "mean", "median": "median", "p90": "90th percentile"}


class SearchView(NamedTuple):
    context: Context
    lines: list[tuple[str, str]]
    """Each with its label. The second is the answer."""
    remarks: list[str]


class Step(NamedTuple):
    value: str = ""
    figure: str = ""
    change: str = ""


class LeverRow(NamedTuple):
    title: str
    value: str
    down: Step
    up: Step


class LeversView(NamedTuple):
    context: Context
    title: str
    present: str
    rows: list[LeverRow]
    remarks: list[str]


def _title(book: odds.Rulebook, answer: odds.Answer, measure: odds.Measure) -> str:
    title = title_of(book.questions[answer.question].results[measure.result], answer)
    if measure.outcome:
        return f"{title} (chance of {book.name_of(measure.outcome)})"
    if measure.part == "chance" and isinstance(answer.results.get(measure.result), odds.Wait):
        return f"{title} (chance that it ever happens)"
    return (
        title + f" ({' '.join(filter(None, (_PARTS[measure.part], measure.unit)))})"
        if measure.part in _PARTS
        else title
    )


def _number(measure: odds.Measure, exact: Figure) -> str:
    if measure.part == "truth" and exact in (0, 1):
        return "yes" if exact else "no"
    return percent(exact) if measure.is_chance else decimal(exact)


def _figure(measure: odds.Measure, trial: odds.Trial) -> str:
    if trial.figure is not None:
        return ("≥" if trial.or_more else "") + _number(measure, trial.figure)
    if trial.endless:
        return "no end"
    return "unknown" if trial.unknown else "forbidden" if trial.forbidden else "none"


def _context(
    book: odds.Rulebook, answer: odds.Answer, trials: Iterable[odds.Trial], *leave_out: str
) -> Context:
    around = context(book, [answer], leave_out)
    if words.BOUNDED not in around.notes and any(isinstance(trial.figure, Bounds) for trial in trials):
        around.notes.insert(0, words.BOUNDED)
    return around


def search_view(book: odds.Rulebook, found: odds.Search) -> SearchView:
    goal, measure, trials = found.goal, found.goal.measure, found.trials
    name = book.questions[found.answer.question].options[found.name].title

    def at(trial: odds.Trial) -> str:
        figure = trial.why or "may never end" if trial.figure is None else _figure(measure, trial)
        return f"{name} {_value(book, trial.value)}: {figure}"

    def where(test: Callable[[odds.Trial], object]) -> str:
        return f"{name} {_stretches(book, trials, test)}"

    wanted = f"{_COMPARISONS[goal.comparison]} {_number(measure, goal.target)}"
    lines = [("Wanted", f"{_title(book, found.answer, measure)}: {wanted}")]
    already = goal.met_by(found.present)
    if found.nearest:
        lines += [("Nearest", at(found.nearest)), ("All that do", where(goal.met_by))]
    else:
        among = "that could be worked out " if found.undecided else ""
        lines.append(
            ("Answer", f"No value of {name} {among}{'' if found.complete else 'that was tried '}meets it")
        )
        lines += [("Closest", at(found.closest))] if found.closest else []
    lines.append(("Now", at(found.present) + (", which meets it" if already else "")))
    remarks = [] if found.complete else [f"Only {len(trials):,} values were tried: {where(lambda _: True)}."]
    if found.undecided:
        why = next(
            (trial.why for trial in trials if trial.unknown), "the goal lies between the bounds of the figure"
        )
        remarks.append(f"Undecided at {where(lambda trial: goal.met_by(trial) is None)}: {why}.")
    if lacking := [trial for trial in trials if trial.why and not trial.unknown]:
        example = "" if len({trial.why for trial in lacking}) == 1 else ", for example"
        remarks.append(
            f"No figure at {where(lambda trial: trial.why and not trial.unknown)}{example}: {lacking[0].why}."
        )
    return SearchView(_context(book, found.answer, trials, found.name), lines, remarks)


def _value(book: odds.Rulebook, value: object) -> str:
    return (
        decimal(value) if isinstance(value, Fraction) and "≈" not in decimal(value) else book.name_of(value)
    )


def _stretches(
    book: odds.Rulebook, trials: Sequence[odds.Trial], test: Callable[[odds.Trial], object]
) -> str:
    """The values that pass. Three or more evenly spaced numbers in a row stand as a range."""
    parts = []
    for passes, run in groupby(trials, key=lambda trial: bool(test(trial))):
        values = [trial.value for trial in run] if passes else []
        numbers = [value for value in values if is_rational(value)]
        steps = {b - a for a, b in pairwise(numbers)} if len(numbers) == len(values) else set()
        if len(values) > 2 and len(steps) == 1:
            by = f" in steps of {_value(book, abs(min(steps)))}" if steps != {1} else ""
            parts.append(f"{_value(book, values[0])} to {_value(book, values[-1])}{by}")
        else:
            parts += [_value(book, value) for value in values]
    return listed(parts)


def levers_view(book: odds.Rulebook, found: odds.Levers) -> LeversView:
    measure, now, question = found.measure, found.present.figure, found.answer.question

    def step(trial: odds.Trial | None) -> Step:
        if trial is None:
            return Step()
        plain = Step(_value(book, trial.value), _figure(measure, trial))
        if (
            trial.figure is None
            or now is None
            or trial.or_more
            or found.present.or_more
            or measure.part == "truth"
        ):
            return plain
        change = decimal((trial.figure - now) * (100 if measure.is_chance else 1))
        if order(trial.figure, now) == 1:
            change = f"≈+{change[1:]}" if change.startswith("≈") else f"+{change}"
        return plain._replace(change=change)

    titles = {key: option.title for key, option in book.questions[question].options.items()}
    steps = [(lever, trial) for lever in found.levers for trial in (lever.down, lever.up) if trial]
    moving = [moved for moved in found.levers if any(t.figure != now for lever, t in steps if lever is moved)]
    unsure = [lever for lever, trial in steps if trial.unknown or found.present.unknown]
    idle = [titles[lever.name] for lever in found.levers if lever not in (*moving, *unsure)]
    reasons = [f"At {titles[lever.name]} {_value(book, t.value)}: {t.why}." for lever, t in steps if t.why]
    remarks = [
        "Changes are in percentage points."
        if measure.is_chance and measure.part != "truth" and moving
        else "",
        *reasons,
        f"One step makes no difference in {listed(idle, 'or')}." if idle else "",
        f"There is no next value of {listed([titles[key] for key in found.fixed], 'or')}."
        if found.fixed
        else "",
        "This question has no input or setting to change." if not (found.levers or found.fixed) else "",
    ]
    return LeversView(
        _context(book, found.answer, (trial for _, trial in steps)),
        _title(book, found.answer, measure),
        _figure(measure, found.present),
        [
            LeverRow(titles[lever.name], _value(book, lever.value), step(lever.down), step(lever.up))
            for lever in moving
        ],
        list(filter(None, remarks)),
    )
