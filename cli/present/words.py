"""One result in words: a cell for a table, or a sentence."""

from __future__ import annotations

from typing import NamedTuple, assert_never

import odds
from cli.present.plans import plan_lines
from odds.answers.results import Note
from odds.answers.wording import beside, decimal, percent
from odds.dice.bounds import Figure

NOTHING = "-"
BOUNDED = "The exact fraction was not worked out, but every digit shown is proved."
_AGAIN = ", for the same reason"


class Said(NamedTuple):
    figure: str
    """The few characters that are the answer, if it starts with any."""
    words: str = ""
    """The rest of the sentence, with its leading space or comma."""
    extra: str = ""
    """What can be left out where room is short."""
    caveats: tuple[str, ...] = ()
    """Further lines that are always shown."""
    sure: bool = False
    """Whether the figure says it all, with no word of means or chances."""

    @property
    def sentence(self) -> str:
        return self.figure + self.words

    @property
    def lines(self) -> list[str]:
        return [self.sentence, *filter(None, (self.extra, *self.caveats))]


class Refusal(NamedTuple):
    """Why an answer has no results: a rule forbids it, or there is a gap in the rules."""

    word: str
    why: str

    def __str__(self) -> str:
        return f"{self.word}: {self.why}"


def is_never(result: odds.Result | None) -> bool:
    return result is not None and result.is_never


def cell(result: odds.Result | None) -> str:
    return NOTHING if result is None else result.cell or NOTHING


def refusal(answer: odds.Answer) -> Refusal | None:
    if isinstance(answer.refused, Note):
        return Refusal("no answer", answer.refused.text)
    return None if answer.refused is None else Refusal("forbidden", answer.refused)


def cell_in(answer: odds.Answer, name: str) -> str:
    return refused.word if (refused := refusal(answer)) else cell(answer.results.get(name))


def said(result: odds.Result, again: bool = False) -> Said:
    """With `again`, its reason is the one just given for another result."""
    because = _AGAIN if again else f": {result.why}" if result.why else ""
    match result:
        case odds.Chance() | odds.Wait() if result.is_never:
            return Said("never", because, sure=True)
        case odds.Chance():
            return Said("certain") if result.exact == 1 else Said(result.cell, beside("", result.figure))
        case odds.Number():
            return Said(result.cell, beside("", result.figure) if "≈" in result.cell else "")
        case odds.Fact():
            return Said(result.text)
        case odds.NoResult():
            return Said("", f"none{because}")
        case odds.Wait():
            return _wait(result, f"otherwise{_AGAIN}" if again else f"otherwise {result.why or ''}")
        case odds.Distribution():
            return _distribution(result)
        case odds.Plan():
            (first, *others), options = plan_lines(result)
            return Said("", first, options, caveats=tuple(others))
        case odds.Chain():
            return Said("", f"mean {result.unit} in each")
    assert_never(result)


def in_brief(result: odds.Result) -> str:
    """The first sentence, less the reason for a "never"."""
    return cell(result) if result.is_never else said(result).sentence or cell(result)


def _distribution(result: odds.Distribution) -> Said:
    values = list(result)
    if len(values) == 1 and not result.rest:
        return Said(result.name_of(values[0]), ", for certain", sure=True)
    if not result.numeric or not values:
        return Said("")
    low, high = map(decimal, result.span)
    if not result.is_open:
        span = f"from {low} to {high}"
    elif result.partial:
        span = "with not every value listed"
    else:
        span = f"from {high} down" if result.rest_is_below else f"from {low} up"
    return Said("", span) if result.figure is None else Said(result.cell, f" on average, {span}")


def _wait(wait: odds.Wait, otherwise: str) -> Said:
    if wait.mean == 0:
        return Said("already", sure=True)

    def longer(steps: Figure | int) -> str:
        if not wait.rate:
            return ""
        return (
            f" ({decimal(steps / wait.rate, 1)} {wait.long_step if steps == wait.rate else wait.long_unit})"
        )

    marks = [
        (words, n) for words, n in (("even odds", wait.median), ("nine in ten", wait.p90)) if n is not None
    ]
    reached = [f"{words} by {decimal(n)}{longer(n)}" for words, n in marks]
    if wait.horizon is not None:
        missed = "nine in ten" if marks else "even odds"
        reached.append(f"{missed} not by {wait.horizon:,}, where the search stopped")
    if wait.mean is None:
        ever = f"{beside('', wait.chance)} that it ever happens"
        return Said(percent(wait.chance), ever, ", ".join(reached), (otherwise,))
    if wait.curve and wait.mean == wait.median == wait.curve[-1][0] and wait.curve[-1][1] == 1:
        unit = wait.step if wait.mean == 1 else wait.unit
        return Said(str(wait.mean), f" {unit}{longer(wait.mean)}, for certain")
    return Said(decimal(wait.mean), f" {wait.unit} on average{longer(wait.mean)}", ", ".join(reached))
