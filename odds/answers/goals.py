"""One figure of a result, and a goal for it such as `hit>=75%`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fractions import Fraction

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
        result = answer.results.get(self.result)
        match result:
            case None:
                forbidden = answer.refused is not None and not isinstance(answer.refused, Note)
                return Trial(
                    value=value, why=answer.refused or "this result is not shown", forbidden=forbidden
                )
            case NoResult():
                return Trial(value=value, why=result.why, unknown=result.unsettled)
            case Chance() | Number():
                return Trial(value=value, figure=result.figure)
            case Fact(value=bool(truth)):
                return Trial(value=value, figure=Fraction(truth))
            case Wait():
                return self._of_wait(value, result)
            case Distribution():
                return self._of_distribution(value, result)
        return Trial(value=value, why="this result is not a figure")

    def _of_wait(self, value: Value, wait: Wait) -> Trial:
        found = getattr(wait, self.part)
        if found is not None:
            return Trial(value=value, figure=found if isinstance(found, Bounds) else Fraction(found))
        if (
            self.part in QUANTILES
            and wait.horizon is not None
            and ends(wait.chance)[1] >= QUANTILES[self.part]
        ):
            return Trial(value=value, figure=Fraction(wait.horizon + 1), or_more=True)
        return Trial(value=value, endless=True)

    def _of_distribution(self, value: Value, outcomes: Distribution) -> Trial:
        if self.part == "outcome":
            listed = (
                chance
                for outcome, chance in outcomes.items()
                if name_key(outcomes.name_of(outcome)) == self.outcome
            )
            return Trial(value=value, figure=next(listed, outcomes.unlisted))
        if self.part not in QUANTILES and outcomes.figure is not None:
            return Trial(value=value, figure=outcomes.figure)
        found = outcomes.quantile(QUANTILES[self.part]) if self.part in QUANTILES else None
        if found is None:
            return Trial(value=value, why="it is not settled by what was worked out", unknown=True)
        return Trial(value=value, figure=Fraction(found))

    def to_json(self) -> Json:
        return {name: part for name, part in vars(self).items() if part}


def measure_of(name: str, result: Result, part: str) -> Measure:
    unit = result.unit if isinstance(result, Wait) and part != "chance" else ""
    if part in result.measures:
        return Measure(name, part, unit=unit)
    if isinstance(result, Distribution) and part:
        return Measure(name, "outcome", part)
    if isinstance(result, Distribution):
        example = f"{name}.{name_key(result.name_of(next(iter(result), 'NAME')))}>=50%"
        raise InputError(
            f"`{name}` is a choice of names, not one figure", help=f"pick one, as in '{example}'"
        )
    if not result.measures:
        raise InputError(f"`{name}` is not a chance, a number or a wait, so it can have no goal")
    help = suggest(part, result.measures) or f"it has: {', '.join(result.measures)}"
    raise InputError(f"`{name}` has no figure named `{part[:40]}`", help=help)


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
            help = (
                f"for the chance of one outcome, write '{name}.OUTCOME>=50%'"
                if isinstance(result, Distribution)
                else ""
            )
            raise InputError(
                f"`{self.text}` gives a percentage, but that figure is not a chance", help=help or None
            )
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
