"""What a question asks for, and turning what people type into values."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from itertools import islice, product
from typing import TypeVar, cast, overload

from odds.answers.stages import staged
from odds.errors import InputError, Place, suggest
from odds.language import declarations as d
from odds.language.resolving.linking import allows
from odds.language.values import Rational, Value, in_words, is_rational, name_key, whole

_TRUTHS = dict.fromkeys(("yes", "true", "on", "y", "1"), True) | dict.fromkeys(
    ("no", "false", "off", "n", "0"), False
)
_NUMBER = re.compile(r"([-+]?(?:\d{1,30}/0*[1-9]\d{0,30}|\d{0,30}\.?\d{1,30})) ?(%?)")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+")
_BETWEEN_VALUES = re.compile(r"(?<!\d),|,(?!0\d\d(?!\d))")
"""A comma, but not one before digits such as `000`, which nobody writes as a value of its own."""
_DASHES = str.maketrans(dict.fromkeys("−–—", "-") | {"…": ".."})
_RANGE = re.compile(r"(-?[\d.,/]++ ?%?) *(?:-|to) *(-?[\d.,/]++ ?%?)", re.IGNORECASE)
COMMA_HELP = "write decimals with a point, as in 12.5"
_OPTIONS_LISTED = 30
SETTING = "set."
"""Starts the key of a setting, where it stands among inputs. No input has a dot in its name."""
Named = TypeVar("Named")


@dataclass(frozen=True, kw_only=True)
class Option:
    """An input, a ruling or a setting."""

    name: str
    title: str
    help: str
    default: Value
    allowed: str
    """The range or the options, in words."""
    values: Sequence[Value] | None
    """Every allowed value, where they can be listed."""
    kind: str
    """range, options, truth, chance, number or text."""
    optional: bool = False
    cost: bool = False
    """Less of it is better."""
    glosses: Mapping[str, str]
    """What each reading of a ruling means."""
    _declared: d.Input = field(repr=False, compare=False)

    def read(self, given: object) -> Value:
        """A typed or stored value as this option's own. Raises `InputError` if it is not allowed."""
        return value_of(self._declared, given)

    def read_range(self, given: object) -> Sequence[Value] | None:
        """The values of a sweep such as `1..8`, or None if this is a single value."""
        return swept_values(self._declared, given)

    def remark_on(self, given: object) -> str | None:
        """Which way some text is read, where it could be read in two."""
        return commas_said(self._declared, given)


@dataclass(frozen=True, kw_only=True)
class Heading:
    """A result that a question may show."""

    name: str
    title: str
    help: str
    better: str | None
    mean_of: str | None = None
    """The result that this one is the mean of, if the question shows that too."""
    measure: str | None = None
    """`chance` or `mean`, where the rulebook asks for that of something."""
    detail: bool = False
    """Left off the screen unless it is asked for."""


@dataclass(frozen=True, kw_only=True)
class Question:
    name: str
    title: str
    inputs: Mapping[str, Option]
    readings: Mapping[str, Option]
    results: Mapping[str, Heading]
    place: Place
    stages: Mapping[str, str]
    """The title of each state of its processes that has few enough values to draw."""

    @property
    def options(self) -> dict[str, Option]:
        """Its inputs by name, and its rulings and settings as `set.NAME`."""
        return {**self.inputs, **{SETTING + name: option for name, option in self.readings.items()}}

    def key_for(self, name: str) -> str:
        """The key in `options` that was meant. A setting needs its `set.` only if an input has the same name."""
        keys = {key: key for key in self.options}
        short = {key.removeprefix(SETTING): key for key in keys} | keys
        return named(name, short, f"input or setting of `{self.name}`")

    def places(self, swept: Mapping[str, Sequence[Value]], say: Callable[[Value], str]) -> list[str]:
        """Each row of a sweep in words, such as "Int 40, Crystals 2"."""
        titles = [self.options[key].title for key in swept]
        return [
            ", ".join(f"{title} {say(value)}" for title, value in zip(titles, row, strict=True))
            for row in product(*swept.values())
        ]


def split_settings(given: Mapping[str, Named]) -> tuple[dict[str, Named], dict[str, Named]]:
    """The inputs, and the settings without their `set.`."""
    inputs = {key: value for key, value in given.items() if not key.startswith(SETTING)}
    return inputs, {key.removeprefix(SETTING): value for key, value in given.items() if key not in inputs}


def option_of(declared: d.Input) -> Option:
    assert declared.domain
    return Option(
        name=declared.name,
        title=declared.title,
        help=declared.label,
        default=declared.default,
        allowed=str(declared.domain),
        values=declared.domain.values,
        kind=declared.domain.kind,
        optional=declared.optional,
        cost=declared.cost,
        glosses=dict(declared.glosses),
        _declared=declared,
    )


def question_of(model: d.Model, question: d.Question) -> Question:
    return Question(
        name=question.name,
        title=question.label or question.title,
        inputs={declared.name: option_of(declared) for declared in question.parameters},
        readings={setting.name: option_of(setting) for setting in settings_behind(model, question)},
        results={
            show.name: Heading(
                name=show.name,
                title=d.titled(show.name, show.label),
                help=show.label,
                better=show.better,
                mean_of=question.mean_of(show),
                measure=show.measure,
                detail=show.detail,
            )
            for show in question.shows
        },
        place=question.place,
        stages={state.name: state.title for state in staged(model, question)},
    )


def settings_behind(model: d.Model, declared: d.Declaration | d.Expr) -> list[d.Input]:
    used = set(model.uses(declared))
    return [setting for setting in model.settings.values() if setting in used]


def named(name: str, known: Mapping[str, Named], what: str) -> Named:
    """Look a name up, whatever its letter case, and whether it has `-` or `_`."""
    for candidate, found in known.items():
        if name_key(candidate) == name_key(name):
            return found
    raise InputError(f"there is no {what} named `{name}`", help=suggest(name_key(name), known))


def value_of(declared: d.Input, given: object) -> Value:
    """A typed or stored value as the input's own, or a message that names its range."""
    domain = declared.domain
    assert domain
    if declared.optional and given in (None, ""):
        return None
    value = _read(given, domain)
    if not allows(domain, value):
        shown = in_words(given)[:40]
        if _numbers(domain):
            known = ", ".join(map(str, _numbers(domain)[:_OPTIONS_LISTED]))
            known += ", ..." if len(domain.options) > _OPTIONS_LISTED else ""
            raise InputError(
                f"{declared.name} must be one of {known}, not `{shown}`", help="or give `all` to compare them"
            )
        if domain.options:
            help = (
                suggest(name_key(shown), map(in_words, domain.options)) if len(domain.options) > 2 else None
            )
            raise InputError(
                f"{declared.name} must be {domain if len(domain.options) < 13 else 'a known name'}, not `{shown}`",
                help=help,
            )
        kind = "a whole number" if domain.values else "text" if domain.kind == "text" else "a number"
        within = f" in {domain}" if domain.kind in ("range", "chance") else ""
        raise InputError(f"{declared.name} must be {kind}{within}, not `{shown}`", help=comma_help(shown))
    return value


def _numbers(domain: d.Domain | None) -> list[Rational]:
    """The options in order, if they are numbers."""
    return sorted(option for option in domain.options if is_rational(option)) if domain else []


def _read(given: object, domain: d.Domain) -> Value:
    if isinstance(given, float):
        given = format(Decimal(repr(given)), "f")
    if not isinstance(given, str):
        return whole(cast(Value, given))  # the caller asks whether the domain allows it
    if domain.kind == "truth":
        return _TRUTHS.get(name_key(given))
    if _is_named(domain):
        return name_key(given)
    return read_number(given)


def read_number(typed: str) -> Rational | None:
    """Any number that a person types: 12, -3, 1,000, 0.5, 1/3 or 75%. None for anything else, such as `12,5`."""
    text = typed.strip().translate(_DASHES)
    number = _NUMBER.fullmatch(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
    return whole(Fraction(number[1]) / (100 if number[2] else 1)) if number else None


def comma_help(typed: str) -> str | None:
    return COMMA_HELP if re.search(r"\d,\d", typed) else None


def _dotted(declared: d.Input, typed: str) -> str:
    """With a range such as `1-8` or `1 to 8` written as `1..8`."""
    text = typed.strip().translate(_DASHES)
    ends = _RANGE.fullmatch(text)
    return f"{ends[1]}..{ends[2]}" if ends and declared.domain and not _is_named(declared.domain) else text


def _is_named(domain: d.Domain) -> bool:
    return domain.kind == "text" or bool(domain.options and isinstance(domain.options[0], str))


def swept_values(declared: d.Input, given: object) -> Sequence[Value] | None:
    """The values of a sweep, as in `1..8`, `1-8`, `10..90..5`, `1,2,4` or `all`; None if this is a single value."""
    values: Sequence[Value]
    if (
        declared.kind != "input"
        and isinstance(given, str)
        and declared.domain
        and allows(declared.domain, name_key(given))
    ):
        return None  # a reading in words, whatever commas are in them
    if isinstance(given, range) and (options := _numbers(declared.domain)):
        values = [option for option in options if type(option) is int and option in given]
    elif isinstance(given, range):
        for end in (*given[:1], *given[-1:]):
            value_of(declared, end)
        values = given
    elif isinstance(given, list | tuple):
        values = [value_of(declared, item) for item in given]
    elif isinstance(given, str) and ".." in (text := _dotted(declared, given)):
        values = _stretch(declared, text)
    elif (
        isinstance(given, str)
        and given.lower() == "all"
        and declared.domain
        and declared.domain.values
        and "all" not in declared.domain.options
    ):
        values = declared.domain.values
    elif isinstance(given, str) and "," in given and not _is_one_number(declared, given):
        try:
            values = [value_of(declared, item) for item in _BETWEEN_VALUES.split(given)]
        except InputError as error:
            takes_decimals = declared.domain and not declared.domain.values
            error.help = error.help or (comma_help(given) if takes_decimals else None)
            raise
    else:
        return None
    if not values:
        help = "put the smaller number first" + (
            f", and take in one of {declared.domain}" if _numbers(declared.domain) else ", as in 1..8"
        )
        raise InputError(f"the range given for {declared.name} is empty", help=help)
    return values


def _allowed(declared: d.Input, *texts: str) -> bool:
    domain = declared.domain
    return domain is not None and all(allows(domain, _read(text, domain)) for text in texts)


def _is_one_number(declared: d.Input, text: str) -> bool:
    """`1,000` is. `1,200` is a list of two values, unless only the one number is allowed."""
    if not _GROUPED.fullmatch(text.strip().translate(_DASHES)):
        return False
    items = _BETWEEN_VALUES.split(text)
    return len(items) <= text.count(",") or (_allowed(declared, text) and not _allowed(declared, *items))


def commas_said(declared: d.Input, given: object) -> str | None:
    """Which way text such as `1,000` is read, if it is allowed both as one number and as a list."""
    text = given.strip().translate(_DASHES) if isinstance(given, str) else ""
    if (
        re.fullmatch(r"-?\d+,\d+", text)
        and not _GROUPED.fullmatch(text)
        and _allowed(declared, text.replace(",", "."))
    ):
        if not _allowed(declared, *text.split(",")) or (declared.domain and declared.domain.values):
            return None
        return f"`{text}` is read as the values {text.replace(',', ' and ')}; {COMMA_HELP}"
    if not (_GROUPED.fullmatch(text) and _allowed(declared, text, *text.split(","))):
        return None
    number, items = text.replace(",", ""), [str(int(item)) for item in text.split(",")]
    if _is_one_number(declared, text):
        return f"`{text}` is read as the one number {number}; to compare values, write `{','.join(items)}`"
    return f"`{text}` is read as the values {' and '.join(items)}; for one number, write `{number}`"


def _stretch(declared: d.Input, text: str) -> Sequence[Value]:
    assert declared.domain
    first, last, *step = text.split("..", 2)
    options = _numbers(declared.domain)
    low, high = (_read(end, declared.domain) if options else value_of(declared, end) for end in (first, last))
    by = (
        _read(step[0], d.Domain(declared.place, "number"))
        if step
        else Fraction(1, 10)
        if declared.domain.kind == "chance"
        else 1
    )
    if not (is_rational(low) and is_rational(high) and is_rational(by) and by > 0):
        raise InputError(
            f"`{text[:40]}` is not a range for {declared.name}",
            help="write 1..8, or 10..90..5 for steps of 5",
        )
    if options:
        return [option for option in options if low <= option <= high and not (step and (option - low) % by)]
    if isinstance(low, int) and isinstance(high, int) and isinstance(by, int):
        return range(low, high + 1, by)
    steps = _Steps(low, by, range(min((high - low) // by + 1, sys.maxsize)))
    for value in islice(steps, 2):  # enough to meet any value that is not allowed
        value_of(declared, value)
    return steps


@dataclass(frozen=True)
class _Steps(Sequence[Rational]):
    """A range of fractions. It is not listed, so that a sweep can refuse a huge one at once."""

    first: Rational
    by: Rational
    counts: range

    def __len__(self) -> int:
        return len(self.counts)

    @overload
    def __getitem__(self, index: int) -> Rational: ...
    @overload
    def __getitem__(self, index: slice) -> _Steps: ...
    def __getitem__(self, index: int | slice) -> Rational | _Steps:
        if isinstance(index, slice):
            return _Steps(self.first, self.by, self.counts[index])
        return whole(self.first + self.by * self.counts[index])


def readings_of(model: d.Model, given: Mapping[str, object] | None) -> dict[str, Value]:
    readings = {name: setting.default for name, setting in model.settings.items()}
    for name, value in (given or {}).items():
        parameter = named(name, model.settings, "ruling or setting")
        readings[parameter.name] = value_of(parameter, value)
    return readings


def situation_in_words(model: d.Model, declared: Sequence[d.Declaration], values: Mapping[str, Value]) -> str:
    """Inputs as a player says them: Int 58, Art 2, Purify."""
    titles = {parameter.name: parameter.title for parameter in declared}
    said = [
        titles.get(name, name) if value is True else f"{titles.get(name, name)} {model.say(value)}"
        for name, value in values.items()
        if value is not False and value is not None
    ]
    return ", ".join(said)
