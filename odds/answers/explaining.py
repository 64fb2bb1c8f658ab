"""The rules behind an answer, and the odds on the way to it."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice
from typing import Any

from odds.answers.asking import Asker
from odds.answers.distribution import Distribution, Json
from odds.answers.wording import decimal, percent
from odds.chains.steps import Stepper
from odds.exact.measures import share
from odds.exact.spread import Spread
from odds.language import declarations as d

_USES_SHOWN = 4
_OUTCOMES_SHOWN = 6


@dataclass(frozen=True)
class Step:
    """A rule, table or process that an answer used."""

    name: str
    title: str
    file: str
    line: int
    uses: tuple[str, ...]
    """The first few uses: what went in, and what came out."""
    more: int
    """How many further uses there were."""

    def to_json(self) -> Json:
        return {**vars(self), "uses": list(self.uses)}


def steps_taken(asker: Asker) -> list[Step]:
    """What an asker has used so far."""
    engine, model = asker.engine, asker.model
    steps = []

    def add(declared: d.Declaration, uses: list[str], count: int) -> None:
        place = declared.place
        steps.append(
            Step(
                declared.name,
                declared.label or declared.title,
                place.file,
                place.line,
                tuple(uses),
                count - len(uses),
            )
        )

    sizes: dict[d.Process, list[int]] = {}
    for stepper in engine.processes.values():
        if isinstance(stepper, Stepper):
            sizes.setdefault(stepper.process, []).append(len(stepper.situations))
    for process, counts in sizes.items():
        add(process, [f"followed through {max(counts):,} situation{'s' * (max(counts) != 1)}"], 1)
    for rule, results in engine.results.items():
        uses = []
        for arguments, result in islice(results.items(), _USES_SHOWN):
            given = ", ".join(
                f"{one.name} {model.say(value)}"
                for one, value in zip(rule.parameters, arguments, strict=True)
            )
            uses.append(f"{given} → {_in_brief(model, result)}" if given else _in_brief(model, result))
        add(rule, uses, len(results))
    for table in model.tables.values():
        if rows := [row.written[0] for row in table.rows if row in engine.reached]:
            add(table, [f"row{'s' * (len(rows) > 1)} {', '.join(rows)}"], 1)
    return steps


def _in_brief(model: d.Model, result: Any) -> str:
    if not isinstance(result, Spread):
        return model.say(result)
    if all(isinstance(value, bool) for value in result.weights):
        return f"yes {percent(share(result.weights.get(True, 0), result.total))}"
    listing = Distribution(result, model.spellings)
    if len(result.weights) <= _OUTCOMES_SHOWN:
        return "; ".join(f"{model.say(value)} ({percent(chance)})" for value, chance in listing.items())
    mean = "" if listing.mean is None else f", mean {decimal(listing.mean)}"
    return f"{len(result.weights)} outcomes{mean}"
