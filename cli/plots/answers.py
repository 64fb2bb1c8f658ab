"""Panels for one answer: chances, distributions, the cumulative curves of waits, and chains."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import cycle, pairwise

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from cli.plots.sheet import COLOURS, GREY, Panel, as_percent, as_whole, drawable, text
from cli.present.answers import AnswerView, Gauge
from cli.present.bars import Bars
from cli.present.curves import Curve
from cli.present.ladders import Ladder
from cli.present.rolls import Rolled
from odds.answers.wording import percent
from odds.dice.bounds import Figure, middle

_MOST_BARS = 120
_MOST_NAMES = 14


def panels(view: AnswerView) -> list[Panel]:
    """Chances share a panel, and so do waits in the same unit."""
    drawn: list[Panel] = []
    chances: list[tuple[str, Figure]] = []
    waits: dict[str, list[tuple[str, Curve]]] = {}
    for entry in view.entries:
        match chart := entry.chart:
            case Gauge():
                drawn += [partial(_chances, "Chances", "Result", chances)] if not chances else []
                chances.append((entry.full_title, chart.chance))
            case Curve():
                together = waits.setdefault(chart.unit, [])
                drawn += [partial(_curves, together)] if not together else []
                together.append((entry.full_title, chart))
            case Bars():
                drawn.append(_distribution(entry.full_title, entry.full_title, chart))
            case Ladder():  # first, since a sheet holds only so many panels
                drawn.insert(0, partial(_ladder, entry.full_title, chart))
    return drawn


def roll_panels(rolls: Sequence[Rolled]) -> list[Panel]:
    charts = {roll.expression: Bars(roll.outcomes) for roll in rolls}
    totals = [(name, chart) for name, chart in charts.items() if chart.on_a_scale]
    if len(totals) < 2:
        return [_distribution(name * (len(charts) > 1), "Result", chart) for name, chart in charts.items()]
    others = (_distribution(name, "Result", chart) for name, chart in charts.items() if not chart.on_a_scale)
    return [partial(_numbers, "", "Result", totals), *others]


def _distribution(title: str, measure: str, chart: Bars) -> Panel:
    if chart.on_a_scale:
        return partial(_numbers, title, measure, [(title, chart)])
    return partial(_chances, title, "Outcome", [(bar.label, bar.chance) for bar in chart.rows(_MOST_NAMES)])


def _chances(title: str, kind: str, bands: Sequence[tuple[str, Figure]], axes: Axes) -> None:
    places = range(len(bands))
    bars = axes.barh(places, [float(chance) for _, chance in bands], height=0.6, color=COLOURS[0])
    axes.bar_label(bars, [percent(chance) for _, chance in bands], padding=4)
    axes.set_yticks(places, [text(label, 22, 2 if len(bands) < 7 else 1) for label, _ in bands])
    spare = max(0, 3 - len(bands)) / 2
    axes.set(xlim=(0, 1), ylim=(len(bands) - 0.5 + spare, -0.5 - spare))
    axes.set(title=text(title), xlabel="Chance", ylabel=kind)
    as_percent(axes.xaxis)
    axes.grid(axis="x")


def _numbers(title: str, measure: str, results: Sequence[tuple[str, Bars]], axes: Axes) -> None:
    marks: list[Artist] = []
    labels = []
    for (name, chart), colour in zip(results, cycle(COLOURS)):
        result, (points, remarks) = chart.outcomes, chart.points()
        values, chances = [drawable(value) for value, _ in points], [chance for _, chance in points]
        gap = min((b - a for a, b in pairwise(values)), default=1.0)
        if len(results) > 1 or len(values) > _MOST_BARS:
            marker = "o" if len(values) <= _MOST_BARS // 2 else ""
            (mark,) = axes.plot(values, chances, color=colour, marker=marker, markersize=3.5)
        else:
            axes.bar(values, chances, width=gap * 0.8, color=colour, edgecolor=colour, linewidth=0.5)
        if len(results) == 1 and result.figure is not None:
            mark = axes.axvline(
                drawable(middle(result.figure)), color=COLOURS[1], linestyle="--", linewidth=1.2
            )
        about = ([text(name, 30, 1)] if len(results) > 1 else []) + remarks
        if len(results) > 1 or result.figure is not None:
            marks.append(mark)
            labels.append(", ".join(about))
        elif about:
            axes.set_title(", ".join(about), loc="right", fontsize=8, fontweight="normal", color=GREY)
    if marks:
        axes.legend(marks, labels, loc="upper right", fontsize=8.5)
    if all(type(value) is int for _, chart in results for value in chart.outcomes):
        as_whole(axes.xaxis)
    axes.set(title=text(title), xlabel=text(measure), ylabel="Chance")
    axes.set_ylim(0, axes.get_ylim()[1] * (1.06 + 0.07 * min(len(marks), 6)))
    as_percent(axes.yaxis)
    axes.grid(axis="y")


def _curves(waits: Sequence[tuple[str, Curve]], axes: Axes) -> None:
    lines = []
    for (_, wait), colour in zip(waits, cycle(COLOURS)):
        steps, chances = [drawable(n) for n, _ in wait.points], [float(chance) for _, chance in wait.points]
        style = "steps-post" if wait.stairs else "default"
        lines += axes.plot(steps, chances, color=colour, linewidth=2, drawstyle=style)
        for n, chance in wait.marks:
            axes.plot(drawable(n), float(chance), "o", color=colour, markersize=5)
    labels = [
        ": ".join(([text(title, 30, 1)] if len(waits) > 1 else []) + [wait.landmark]) for title, wait in waits
    ]
    axes.legend(lines, labels, loc="best", fontsize=8.5)
    title = waits[0][0] if len(waits) == 1 else "How long it takes"
    axes.set(title=text(title), xlabel=text(waits[0][1].unit.capitalize()), ylabel="Chance by then")
    axes.set_xlim(left=0)
    axes.set_ylim(0, 1.02)
    as_percent(axes.yaxis)
    as_whole(axes.xaxis)
    axes.grid()


def _ladder(title: str, ladder: Ladder, axes: Axes) -> None:
    rungs, places = ladder.rungs, range(len(ladder.rungs))
    means = [drawable(rung.mean or 0) for rung in rungs]
    bars = axes.barh(places, means, height=0.6, color=[COLOURS[rung.present] for rung in rungs])
    said = ((rung.stay, f"→ {ladder.onward(rung)}" if rung.arrows else "", rung.reach) for rung in rungs)
    axes.bar_label(bars, [text("  ".join(filter(None, parts)), 56) for parts in said], padding=4, fontsize=8)
    axes.set_yticks(places, [text(rung.marked, 30, 1) for rung in rungs])
    axes.set(xlim=(0, 1.9 * (max(means) or 1)), ylim=(len(rungs) - 0.5, -0.5))
    axes.set(title=text(title), xlabel=text(f"Mean {ladder.unit} spent there"), ylabel=text(ladder.title))
    axes.grid(axis="x")
