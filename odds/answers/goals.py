"""One figure of a result, and a goal for it such as `hit>=75%`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from odds.answers.base import QUANTILES
from odds.answers.distribution import Distribution, Json, figure, json_value
from odds.answers.options import comma_help, read_number
from odds.answers.results import Answer, Chance, Fact, NoResult, Note, Number, Result, Wait
from odds.dice.bounds import Bounds, Figure, ends
from odds.errors import InputError, suggest
from odds.language.values import Value, name_key

_GOAL = re.compile(
    r"\s*(?P<result>[^<>=.]*?)\s*(?:\.(?P<part>[^<>=]+?))?\s*(?P<sign>[<>]=?|==?)\s*(?P<target>.*?)\s*"
)
_TYPED = str.maketrans({"≥": ">=", "≤": "<=", "−": "-", "–": "-"})
_TRUTHS = {"yes": "100%", "no": "0%"}
_HOW = "write a result, one of >= <= > < =, and a number, in quotes: 'hit>=75%' or 'turns<=4'"


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One figure, at one value of an input or setting."""

    value: Value
    figure: Figure | None = None
    """None where there is no figure, or it is `endless`."""
    or_more: bool = False
    """The search stopped at `figure`, and there is no telling how much higher the true one is."""
    endless: bool = False
    """A wait that may never end, which is longer than any number."""
    why: str | None = None
    """Why there is no figure."""
    forbidden: bool = False
    unknown: bool = False
    """There may be a figure, but it was not worked out."""

    @property
    def exact(self) -> Fraction | None:
        return self.low if self.low == self.high else None

    @property
    def low(self) -> Fraction | None:
        return None if self.figure is None else ends(self.figure)[0]

    @property
    def high(self) -> Fraction | None:
        return None if self.figure is None or self.or_more else ends(self.figure)[1]

    def to_json(self) -> Json:
        data: Json = {"value": json_value(self.value), **(figure(self.figure) or {})}
        if self.or_more:
            data |= {"exact": None, "low": data["exact"], "high": None}
        return data | {
            name: said for name in ("endless", "forbidden", "unknown", "why") if (said := getattr(self, name))
        }


@dataclass(frozen=True)
class Measure:
    """Which figure of which result."""

    result: str
    part: str
    """`chance`, `value`, `mean`, `median`, `p90`, `outcome` for the chance of one, or `truth` for 1 or 0."""
    outcome: str | None = None
    unit: str = ""

    @property
    def is_chance(self) -> bool:
        return self.part in ("chance", "outcome", "truth")

    def read(self, value: Value, answer: Answer) -> Trial:
        result, trial = answer.results.get(self.result), partial(Trial, value=value)
        match result:
            case None:
                forbidden = answer.refused is not None and not isinstance(answer.refused, Note)
                return trial(why=answer.refused or "this result is not shown", forbidden=forbidden)
            case NoResult():
                return trial(why=result.why, unknown=result.unsettled)
            case Chance() | Number():
                return trial(figure=result.figure)
            case Fact(value=bool(truth)):
                return trial(figure=Fraction(truth))
            case Wait():
                if (found := getattr(result, self.part)) is not None:
                    return trial(figure=found if isinstance(found, Bounds) else Fraction(found))
                is_reached = self.part in QUANTILES and ends(result.chance)[1] >= QUANTILES[self.part]
                if is_reached and result.horizon is not None:
                    return trial(figure=Fraction(result.horizon + 1), or_more=True)
                return trial(endless=True)
            case Distribution():
                if (found := self._of_distribution(result)) is None:
                    return trial(why="it is not settled by what was worked out", unknown=True)
                return trial(figure=found)
        return trial(why="this result is not a figure")

    def _of_distribution(self, outcomes: Distribution) -> Figure | None:
        if self.part == "outcome":
            listed = (p for value, p in outcomes.items() if name_key(outcomes.name_of(value)) == self.outcome)
            return next(listed, outcomes.unlisted)
        if self.part not in QUANTILES:
            return outcomes.figure
        return None if (found := outcomes.quantile(QUANTILES[self.part])) is None else Fraction(found)

    def to_json(self) -> Json:
        return {name: part for name, part in vars(self).items() if part}


def first_figure(name: str, answers: Iterable[Answer]) -> Result | None:
    """That result from the first answer in which it has a value, to tell what kind it is."""
    results = (answer.results.get(name) for answer in answers)
    return next((result for result in results if not isinstance(result, NoResult | None)), None)


def measure_of(name: str, result: Result, part: str) -> Measure:
    if part in result.measures:
        return Measure(name, part, unit=result.unit if isinstance(result, Wait) and part != "chance" else "")
    known = list(result.measures)
    if isinstance(result, Distribution):
        outcomes = [name_key(result.name_of(value)) for value in result]
        if not part:
            help = f"pick one, as in '{name}.{next(iter(outcomes), 'NAME')}>=50%'"
            raise InputError(f"`{name}` is a choice of names, not one figure", help=help)
        # It need not be possible with these inputs, but it must be a number, name or list that could be.
        could_be = (
            part.lstrip("_").isdecimal() if result.numeric else part in result._spellings or part[0] == "["
        )
        if could_be or part in outcomes:
            return Measure(name, "outcome", part)
        known = known or outcomes
    elif not known:
        raise InputError(f"`{name}` is not a chance, a number or a wait, so it can have no goal")
    what = "figure or outcome" if isinstance(result, Distribution) else "figure"
    help = suggest(part, known) or f"it has: {', '.join(known[:12])}"
    raise InputError(f"`{name}` has no {what} named `{part[:40]}`", help=help)


@dataclass(frozen=True)
class Wish:
    """A goal as it was typed. Which figure it means depends on the kind of its result."""

    text: str
    result: str
    part: str
    comparison: str
    target: Fraction
    in_percent: bool

    def for_result(self, name: str, result: Result) -> Goal:
        parts = result.measures
        usual = "chance" if self.in_percent and "chance" in parts else "".join(parts[:1])
        measure = measure_of(name, result, self.part or usual)
        if measure.is_chance and not 0 <= self.target <= 1:
            raise InputError(
                f"a chance is from 0 to 100%, so `{self.text}` is no goal", help="write 75% or 3/4"
            )
        if self.in_percent and not measure.is_chance:
            message = f"`{self.text}` gives a percentage, but that figure is not a chance"
            help = f"for the chance of one outcome, write '{name}.OUTCOME>=50%'"
            raise InputError(message, help=help if isinstance(result, Distribution) else None)
        return Goal(measure, self.comparison, self.target)


def wish_from(text: str) -> Wish:
    shown, parts = (
        text[:60],
        _GOAL.fullmatch(text[:300].translate(_TYPED).replace("=>", ">=").replace("=<", "<=")),
    )
    if not parts or len(text) > 300:
        raise InputError(f"the goal `{shown}` has no comparison in it", help=_HOW)
    target = _TRUTHS.get(parts["target"].lower(), parts["target"])
    if (number := read_number(target)) is None:
        found = f"`{parts['target'][:40]}`" if parts["target"] else "nothing"
        raise InputError(
            f"in the goal `{shown}`, {found} stands where a number should follow `{parts['sign']}`",
            help=comma_help(target) or _HOW,
        )
    sign = parts["sign"].replace("==", "=")
    return Wish(
        shown, parts["result"], name_key(parts["part"] or ""), sign, Fraction(number), target.endswith("%")
    )


@dataclass(frozen=True)
class Goal:
    measure: Measure
    comparison: str
    """One of >=, >, <=, < and =."""
    target: Fraction

    def met_by(self, trial: Trial) -> bool | None:
        """None where the figure is unknown, or is a bound with the target inside it."""
        if trial.endless:
            return self.comparison in (">", ">=")
        if trial.low is None:
            return None if trial.unknown else False
        low = trial.low - self.target
        high = max(low, Fraction(1)) if trial.high is None else trial.high - self.target
        signs = {"<" if gap < 0 else ">" if gap > 0 else "=" for gap in (low, high)}
        verdicts = {sign in self.comparison for sign in signs | ({"="} if len(signs) > 1 else set())}
        return verdicts.pop() if len(verdicts) == 1 else None

    def to_json(self) -> Json:
        return {**self.measure.to_json(), "comparison": self.comparison, "target": figure(self.target)}
