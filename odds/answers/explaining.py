"""The rules behind an answer, and the odds on the way to it."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice

from odds.answers.asking import Asker
from odds.answers.distribution import Distribution, Json
from odds.answers.wording import counted, decimal, percent
from odds.dice.listing import listed
from odds.dice.pmf import Pmf
from odds.language import declarations as d
from odds.language.values import Value, plural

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
    from odds.exact.processes import ProcessStepper

    engine, model = asker.engine, asker.model
    steps = []

    def add(declared: d.Declaration, uses: list[str], count: int) -> None:
        place = declared.place
        steps.append(
            Step(
                declared.written_name if isinstance(declared, d.Table) else declared.name,
                declared.label or declared.title,
                place.file,
                place.line,
                tuple(uses),
                count - len(uses),
            )
        )

    sizes: dict[d.Process, list[int]] = {}
    for stepper in engine.processes.values():
        if isinstance(stepper, ProcessStepper):
            sizes.setdefault(stepper.process.declared, []).append(len(stepper.frames))
    for process, counts in sizes.items():
        add(process, [f"followed through {counted(max(counts), 'situation')}"], 1)
    for routine, results in engine.results.items():
        if not (rule := routine.declared):
            continue
        uses = []
        for arguments, result in islice(results.items(), _USES_SHOWN):
            given = ", ".join(
                f"{declared.name} {model.say(value)}"
                for declared, value in zip(rule.parameters, arguments, strict=False)
            )
            result = listed(result, engine.meter) if isinstance(result, Pmf) else result
            uses.append(f"{given} → {_in_brief(model, result)}" if given else _in_brief(model, result))
        add(rule, uses, len(results))
    for table in model.tables.values():
        if rows := [row.written[0] for row in table.rows if row in engine.rows_read]:
            add(table, [f"{plural(table.noun) if rows[1:] else table.noun} {', '.join(rows)}"], 1)
    return steps


def _in_brief(model: d.Model, result: Value | Pmf[Value]) -> str:
    if not isinstance(result, Pmf):
        return model.say(result)
    listing = Distribution(result, model.spellings)
    if all(isinstance(value, bool) for value in result.weights):
        return f"yes {percent(listing.probability(True))}"
    if len(result.weights) <= _OUTCOMES_SHOWN:
        return "; ".join(f"{model.say(value)} ({percent(chance)})" for value, chance in listing.items())
    mean = "" if listing.figure is None else f", mean {decimal(listing.figure)}"
    return f"{len(result.weights)} outcomes{mean}"
