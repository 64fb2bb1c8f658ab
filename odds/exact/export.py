"""A process's graph in other tools' formats: Graphviz DOT, and the PRISM language, which Storm reads too."""

from __future__ import annotations

from fractions import Fraction
from typing import cast

from odds.chains.graph import Graph
from odds.dice.pmf import Pmf
from odds.errors import printable
from odds.exact.processes import ProcessStepper
from odds.language.values import Value, exact_text


def _stepper(graph: Graph) -> ProcessStepper:
    return cast(ProcessStepper, graph.space)


def _for_storm(chance: str) -> str:
    """Storm reads a whole number in 64 bits, but a decimal exactly."""
    return "/".join(f"{part}.0" for part in chance.split("/")) if len(chance) > 18 else chance


def _quoted(text: str) -> str:
    return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ") + '"'


def _chances(pmf: Pmf[int]) -> list[tuple[int, str]]:
    return [(to, exact_text(Fraction(weight, pmf.total))) for to, weight in pmf.weights.items()]


def as_dot(graph: Graph) -> str:
    stepper = _stepper(graph)
    lines = [f"digraph {_quoted(stepper.process.name)} {{", "  start [shape=point];"]
    lines += [f"  start -> s{to} [label={_quoted(chance)}];" for to, chance in _chances(graph.start)]
    for number, moves in graph.moves.items():
        deciding = stepper.choice_at(number)
        shape = (
            "diamond"
            if deciding
            else "box"
            if moves
            else "doubleoctagon"
            if number in graph.goals
            else "octagon"
        )
        lines.append(f"  s{number} [label={_quoted(stepper.in_words(number))}, shape={shape}];")
        for move in moves:
            chosen = f"{stepper.runtime.model.say(move.choice)}: " if deciding else ""
            lines += [
                f"  s{number} -> s{to} [label={_quoted(chosen + chance)}];"
                for to, chance in _chances(move.to)
            ]
    return "\n".join([*lines, "}", ""])


def as_prism(graph: Graph) -> str:
    """One variable numbers the situations. The reward `steps` counts steps; the label `goal` marks the goal.

    With an opponent it is a stochastic game, whose players are `chooser` and `opponent`.
    """
    stepper = _stepper(graph)
    index = {number: position for position, number in enumerate(graph.moves)}
    rolled_start = len(graph.start.weights) > 1

    def command(source: int, to: Pmf[int], action: str = "") -> str:
        return (
            f"  [{action}] s={source} -> "
            + " + ".join(f"{_for_storm(chance)}:(s'={index[n]})" for n, chance in _chances(to))
            + ";"
        )

    def label(name: str, numbers: set[int]) -> str:
        return f'label "{name}" = {_any_of(sorted(index[number] for number in numbers))};'

    opposed = {n for n, moves in graph.moves.items() if moves and (op := stepper.choice_at(n)) and op.against}
    game = ["smg", "player chooser process endplayer", "player opponent [opposes] endplayer"]
    lines = [*(game if opposed else ["mdp" if stepper.has_choices else "dtmc"]), "module process"]
    lines.append(f"  s : [0..{len(index) - 1 + rolled_start}] init {len(index) if rolled_start else 0};")
    lines += [command(len(index), graph.start)] if rolled_start else []
    for number, moves in graph.moves.items():
        lines.append(f"  // {_quoted(stepper.in_words(number))}")
        onward = [move.to for move in moves] or [Pmf({number: 1}, 1)]
        lines += [command(index[number], to, "opposes" if number in opposed else "") for to in onward]
    stepping = [index[n] for n, moves in graph.moves.items() if moves and not stepper.choice_at(n)]
    lines += ["endmodule", label("goal", graph.goals), label("ended", graph.ends)]
    return "\n".join([*lines, 'rewards "steps"', f"  {_any_of(stepping)} : 1;", "endrewards", ""])


def _any_of(numbers: list[int]) -> str:
    """A test for these numbers, in runs, and balanced so that no parser nests deeply."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    tests = [f"s={low}" if low == high else f"(s>={low} & s<={high})" for low, high in runs]
    while len(tests) > 1:
        tests = ["(" + " | ".join(tests[start : start + 8]) + ")" for start in range(0, len(tests), 8)]
    return tests[0] if tests else "false"


def by_one_state(graph: Graph, state: str) -> dict[Value, set[Value]]:
    """The graph seen through one state alone: each value it takes, and the values that can come next."""
    stepper = _stepper(graph)
    value = {n: stepper.describe(n)[state] for n in graph.moves if not stepper.choice_at(n)}
    found: dict[Value, set[Value]] = {seen_value: set() for seen_value in value.values()}
    for number, seen_value in value.items():
        onward = list(graph.onward[number])
        for to in onward:
            if to in value:
                found[seen_value].add(value[to])
            else:
                onward += [later for later in graph.onward[to] if later not in onward]
    return found
