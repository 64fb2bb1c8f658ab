"""A chain of stages as a ladder."""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

import odds
from odds.answers.wording import decimal, percent
from odds.dice.bounds import Figure, middle

_LONGEST_LABEL = 24


class Arrow(NamedTuple):
    to: int
    """The position of the rung that it leads to."""
    chance: Figure

    @property
    def figure(self) -> str:
        return percent(self.chance)


class Rung(NamedTuple):
    value: str
    label: str
    """The value and its name."""
    present: bool
    reached: Figure
    stays: bool
    mean: Fraction | None
    """The mean stay as one number, for the length of a bar."""
    stay: str
    """The mean stay with its unit, or why there is none."""
    arrows: list[Arrow]
    why: str = ""
    """Why it is out of reach."""

    @property
    def marked(self) -> str:
        return self.label + (" (now)" if self.present else "")

    @property
    def reach(self) -> str:
        """The chance of getting here, where it is in doubt."""
        return f"{percent(self.reached)} reach it" if self.reached not in (0, 1) else ""

    @property
    def figures(self) -> str:
        return ", ".join(filter(None, (self.stay, self.reach)))


class Ladder(NamedTuple):
    title: str
    unit: str
    rungs: list[Rung]

    def onward(self, rung: Rung) -> str:
        """Where a stay ends, with the chance of each way unless there is only the one."""
        ways = (
            self.rungs[arrow.to].value + (f" ({arrow.figure})" if arrow.chance != 1 else "")
            for arrow in rung.arrows
        )
        return ", ".join(ways)


def ladder(chain: odds.Chain) -> Ladder:
    places = {stage.value: place for place, stage in enumerate(chain.stages)}
    ways, rungs = defaultdict(list), []
    for move in chain.moves:
        ways[move.source].append(Arrow(places[move.target], move.chance))
    for stage in chain.stages:
        label = " · ".join(filter(None, dict.fromkeys((stage.text, stage.name))))
        label = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
        arrows = sorted(ways[stage.value])
        stay = _stay(stage, chain)
        mean = None if stage.mean is None else middle(stage.mean)
        rungs.append(
            Rung(
                stage.text,
                label,
                stage.present,
                stage.reached,
                stage.stays,
                mean,
                stay,
                arrows,
                stage.why or "",
            )
        )
    return Ladder(chain.title, chain.unit, rungs)


def _stay(stage: odds.Stage, chain: odds.Chain) -> str:
    if not stage.reached:
        return "out of reach"
    if stage.mean is None:
        return "the end" if stage.final else "may last for ever"
    return f"{decimal(stage.mean)} {chain.step if stage.mean == 1 and chain.step else chain.unit}"


def as_dot(name: str, drawn: Ladder) -> str:
    """For Graphviz. A loop marks a stage that can last; the figures on the other arrows share out its ends."""

    def quoted(*lines: str) -> str:
        escaped = (
            line.replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ") for line in lines if line
        )
        return '"' + "\\n".join(escaped) + '"'

    keys = [quoted(f"{drawn.title} {rung.value}") for rung in drawn.rungs]
    lines = [f"digraph {quoted(name)} {{", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    for key, rung in zip(keys, drawn.rungs, strict=True):
        stay = rung.stay + (" on average" if rung.mean is not None else "")
        label = quoted(f"{drawn.title} {rung.label}", stay, rung.reach)
        look = (", penwidth=3" if rung.present else "") + (
            ', style="rounded,dashed"' if not rung.reached else ""
        )
        lines += [f"  {key} [label={label}{look}];", *([f"  {key} -> {key};"] if rung.stays else [])]
        lines += [f"  {key} -> {keys[arrow.to]} [label={quoted(arrow.figure)}];" for arrow in rung.arrows]
    return "\n".join([*lines, "}", ""])
