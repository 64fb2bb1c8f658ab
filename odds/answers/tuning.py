"""Which number to change: the values that meet a goal, and what one step in each input does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from odds.answers.base import QUANTILES
from odds.answers.distribution import Json, figure, json_value
from odds.answers.goals import Goal, Measure, Trial, first_figure, measure_of, wish_from
from odds.answers.options import SETTING, named, question_of
from odds.answers.request import Request
from odds.answers.results import Answer, Wait
from odds.dice.bounds import Figure, magnitude, middle
from odds.errors import InputError, OverBudget
from odds.language import declarations as d
from odds.language.resolving.linking import allows
from odds.language.values import Value, is_rational, whole

_HUNDREDTHS = tuple(whole(Fraction(n, 100)) for n in range(101))
_OVER_BUDGET = "over budget: "
_PATIENCE = 2
"""Values over budget on one side of the present one, after which the rest of that side is not tried."""


@dataclass(frozen=True, kw_only=True)
class Search:
    name: str
    """An input's name, or `set.` and a setting's."""
    goal: Goal
    present: Trial
    trials: tuple[Trial, ...]
    """One for each value searched, in their order."""
    complete: bool
    """Whether those are all the values that are allowed."""
    nearest: Trial | None
    """Of those that meet the goal, the one nearest the present value."""
    closest: Trial | None
    """If none does, the one that misses by least."""
    answer: Answer
    """At `nearest`, or else at `closest`, or else as things are."""

    @property
    def values(self) -> list[Value]:
        """All that meet the goal."""
        return [trial.value for trial in self.trials if self.goal.met_by(trial)]

    @property
    def undecided(self) -> list[Value]:
        return [trial.value for trial in self.trials if self.goal.met_by(trial) is None]

    def to_json(self) -> Json:
        def judged(trial: Trial | None) -> Json | None:
            return trial.to_json() | {"meets": self.goal.met_by(trial)} if trial else None

        return self.answer.to_json() | {
            "seek": self.name,
            "want": self.goal.to_json(),
            **{name: judged(getattr(self, name)) for name in ("present", "nearest", "closest")},
            "values": list(map(json_value, self.values)),
            "undecided": list(map(json_value, self.undecided)),
            "complete": self.complete,
            "trials": list(map(judged, self.trials)),
        }


@dataclass(frozen=True, kw_only=True)
class Lever:
    name: str
    """An input's name, or `set.` and a setting's."""
    value: Value
    down: Trial | None
    up: Trial | None
    """None at the end of the range."""
    change: Figure | None
    """The size of the larger change. None if a step makes a wait endless, or neither step has a figure."""

    def to_json(self) -> Json:
        steps = {
            name: step.to_json() if step else None for name, step in (("down", self.down), ("up", self.up))
        }
        return {"name": self.name, "value": json_value(self.value), **steps, "change": figure(self.change)}


@dataclass(frozen=True, kw_only=True)
class Levers:
    measure: Measure
    present: Trial
    levers: tuple[Lever, ...]
    """Largest change first."""
    fixed: tuple[str, ...]
    """The inputs and settings that have no next value, such as an optional one that is not given."""
    answer: Answer

    def to_json(self) -> Json:
        present = {name: part for name, part in self.present.to_json().items() if name != "value"}
        return self.answer.to_json() | {
            "leading": self.measure.to_json() | present,
            "levers": [lever.to_json() for lever in self.levers],
            "fixed": list(self.fixed),
        }


def _value_in(answer: Answer, key: str) -> Value:
    return answer.readings[key.removeprefix(SETTING)] if key.startswith(SETTING) else answer.inputs[key]


def _tried(request: Request, measure: Measure, key: str, value: Value) -> Trial:
    try:
        inputs = request.at({key: value}, brief=measure.part not in QUANTILES)
        return measure.read(value, inputs.attempt([measure.result]))
    except OverBudget as error:
        return Trial(value=value, why=f"{_OVER_BUDGET}{error.message}", unknown=True)


def _candidates(declared: d.Input, narrowed: Sequence[Value] | None) -> Sequence[Value]:
    assert declared.domain
    if (
        values := narrowed
        or declared.domain.values
        or (_HUNDREDTHS if declared.domain.kind == "chance" else None)
    ):
        return values
    raise InputError(
        f"the values of {declared.name} cannot all be tried", help="give it a range, such as 0..10..0.5"
    )


def _by_nearness(values: Sequence[Value], present: object) -> list[tuple[Value, bool]]:
    """Each value, with whether it lies above the present one. Of two equally near, the lower is first."""
    numbers = [value for value in values if isinstance(value, int | Fraction)]
    if isinstance(present, int | Fraction) and len(numbers) == len(values):
        gaps = [number - present for number in numbers]
    else:
        start = values.index(present) if present in values else 0
        gaps = [place - start for place in range(len(values))]
    return [
        (values[place], gaps[place] > 0)
        for place in sorted(range(len(values)), key=lambda p: (abs(gaps[p]), gaps[p]))
    ]


def seek(request: Request, sought: str, want: str) -> Search:
    """Tries every value, since more need not be better."""
    question = question_of(request.asker.model, request.asker.question)
    key, wish = question.key_for(sought), wish_from(want)
    declared = question.options[key]._declared
    request.refuse_comparing(but_for=key)
    for other in request.swept.keys() - {key}:
        raise InputError(
            f"seeking {declared.name} takes one value for {other.removeprefix(SETTING)}, not a range"
        )
    name = named(wish.result, question.results, "result").name if wish.result else _leading(request)[0].result
    values = _candidates(declared, request.swept.get(key))
    request.asker.engine.meter.limits.enforce(
        "sweep", len(values), f"trying each value of {declared.name} takes"
    )
    now = _value_in(request.at().attempt(()), key)
    order = _by_nearness(list(dict.fromkeys(values)), now)
    rows = (request.at({key: value}, wish.part not in QUANTILES) for value in (now, *dict(order)))
    if (sample := first_figure(name, (row.attempt([name]) for row in rows))) is None:
        why = _tried(request, Measure(name, "value"), key, now).why
        raise InputError(f"`{name}` has no figure for any value of {declared.name}: {why}")
    goal = wish.for_result(name, sample)

    trials: dict[Value, Trial] = {}
    over_budget = {False: 0, True: 0}
    for value, above in order:
        request.progress(f"value {len(trials) + 1} of {len(order)}")
        if over_budget[above] < _PATIENCE:
            trial = _tried(request, goal.measure, key, value)
            over_budget[above] += (trial.why or "").startswith(_OVER_BUDGET)
        else:
            trial = Trial(value=value, why="not tried, since nearer values were over budget", unknown=True)
        trials[value] = trial
    nearest = next((trial for trial in trials.values() if goal.met_by(trial)), None)
    misses = {trial: abs(trial.low - goal.target) for trial in trials.values() if trial.low is not None}
    closest = None if nearest else min(misses, key=misses.__getitem__, default=None)
    chosen = nearest or closest
    return Search(
        name=key,
        goal=goal,
        present=trials.get(now) or _tried(request, goal.measure, key, now),
        trials=tuple(trials[value] for value in dict.fromkeys(values)),
        complete=bool(
            declared.domain and declared.domain.values and len(trials) == len(declared.domain.values)
        ),
        nearest=nearest,
        closest=closest,
        answer=request.at({key: chosen.value} if chosen else {}).attempt([name]),
    )


def _leading(request: Request) -> tuple[Measure, Answer]:
    """The first result on the screen that is a figure. A wait that may never end is judged by its chance."""
    leading = request.only or request.leading()
    for name in leading:
        answer = request.at().answer([name])
        result = answer.results.get(name)
        if result is not None and (parts := result.measures) and (parts != ("truth",) or not leading[1:]):
            part = "chance" if isinstance(result, Wait) and result.mean is None else parts[0]
            return measure_of(name, result, part), answer
    what = (
        f"`{leading[0]}` is not" if len(leading) == 1 else f"no result of `{request.asker.question.name}` is"
    )
    raise InputError(f"with these inputs, {what} a chance, a number or a wait")


def _neighbours(declared: d.Input, value: Value) -> Iterator[Value]:
    """The value one step down and the one a step up; None for each that is not allowed."""
    assert declared.domain
    options = declared.domain.options
    numbers = [option for option in options if is_rational(option)]
    if len(numbers) == len(options):
        options = tuple(sorted(numbers))
    for way in (-1, 1):
        if value is None or declared.domain.kind == "text":
            yield None
        elif options:
            place = options.index(value) + way
            yield options[place] if 0 <= place < len(options) else None
        else:
            assert is_rational(value)
            chance = declared.domain.kind == "chance"
            tenth = min(Fraction(1), max(Fraction(0), Fraction(way, 10) + value))
            moved = whole(tenth if chance else value + way)
            yield moved if moved != value and allows(declared.domain, moved) else None


def levers(request: Request) -> Levers:
    """Rulings are left to `other_readings`."""
    measure, answer = _leading(request)
    present, found, fixed = measure.read(None, answer), [], []
    for key, option in question_of(request.asker.model, request.asker.question).options.items():
        if option._declared.kind == "ruling":
            continue
        request.progress(option.name)
        value = _value_in(answer, key)
        neighbours = _neighbours(option._declared, value)
        down, up = (None if to is None else _tried(request, measure, key, to) for to in neighbours)
        steps = [step for step in (down, up) if step]
        sizes = [magnitude(step.figure - (present.figure or 0)) for step in steps if step.figure is not None]
        change = None if any(step.endless for step in steps) else max(sizes, key=middle, default=None)
        found += [Lever(name=key, value=value, down=down, up=up, change=change)] if steps else []
        fixed += [key] if not steps else []
    found.sort(
        key=lambda lever: (
            not any(s and s.endless for s in (lever.down, lever.up)),
            -middle(lever.change or 0),
        )
    )
    return Levers(measure=measure, present=present, levers=tuple(found), fixed=tuple(fixed), answer=answer)
