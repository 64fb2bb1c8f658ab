"""Panels for one answer: chances, distributions, and the cumulative curves of waits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle, pairwise

from matplotlib.axes import Axes

import odds
from cli import phrases
from cli.plots.sheet import COLOURS, GREY, Panel, as_percent, as_whole, drawable, text
from odds.answers.wording import decimal, percent

_MOST_BARS = 120
_MOST_NAMES = 14
_INVISIBLE = 2000
"""An outcome this many times rarer than the likeliest has no height on the page."""
Named = Sequence[tuple[str, odds.Distribution]]


def panels(question: odds.Question, found: odds.Answer) -> list[Panel]:
    """In the question's order. Chances share a panel, and so do waits in the same unit."""
    drawn: list[Panel] = []
    chances: list[phrases.Band] = []
    waits: dict[str, list[tuple[str, odds.Wait]]] = {}
    for name, result in found.results.items():
        title = phrases.title_of(question.results[name], found)
        if isinstance(result, odds.Chance):
            drawn += [partial(_chances, "Chances", "Result", chances)] * (not chances)
            chances.append(phrases.Band(title + " (at least)" * bool(result.rest), result.exact))
        elif phrases.has_curve(result):
            together = waits.setdefault(result.unit, [])
            drawn += [partial(_curves, together)] * (not together)
            together.append((title, result))
        elif phrases.has_spread(result):
            drawn.append(_distribution(title, title, result))
    return drawn


def roll_panels(rolls: Mapping[str, odds.Distribution]) -> list[Panel]:
    totals = [(name, roll) for name, roll in rolls.items() if _on_a_scale(roll)]
    if len(totals) < 2:
        return [_distribution(name * (len(rolls) > 1), "Result", roll) for name, roll in rolls.items()]
    others = (_distribution(name, "Result", roll) for name, roll in rolls.items() if not _on_a_scale(roll))
    return [partial(_numbers, "", "Result", totals), *others]


def _on_a_scale(result: odds.Distribution) -> bool:
    return result.numeric and len(result) > 0 and not isinstance(next(iter(result)), bool)


def _distribution(title: str, measure: str, result: odds.Distribution) -> Panel:
    if _on_a_scale(result):
        return partial(_numbers, title, measure, [(title, result)])
    return partial(_chances, title, "Outcome", phrases.bands(result, _MOST_NAMES))


def _chances(title: str, kind: str, bands: Sequence[phrases.Band], axes: Axes) -> None:
    places = range(len(bands))
    bars = axes.barh(places, [float(band.chance) for band in bands], height=0.6, color=COLOURS[0])
    axes.bar_label(bars, [percent(band.chance) for band in bands], padding=4)
    axes.set_yticks(places, [text(band.label, 22, 2 if len(bands) < 7 else 1) for band in bands])
    spare = max(0, 3 - len(bands)) / 2
    axes.set(xlim=(0, 1), ylim=(len(bands) - 0.5 + spare, -0.5 - spare))
    axes.set(title=text(title), xlabel="Chance", ylabel=kind)
    as_percent(axes.xaxis)
    axes.grid(axis="x")


def _visible(result: odds.Distribution) -> tuple[list[float], list[float]]:
    """Outcomes and chances, without the long ends that are too thin to see."""
    weights = list(result._weights.items())
    if len(weights) > _MOST_BARS // 3:
        tallest = max(result._weights.values())
        seen = [index for index, (_, weight) in enumerate(weights) if weight * _INVISIBLE >= tallest]
        weights = weights[seen[0] : seen[-1] + 1]
    total = result._spread.total
    return [drawable(value) for value, _ in weights], [weight / total for _, weight in weights]


def _numbers(title: str, measure: str, results: Named, axes: Axes) -> None:
    marks, labels = [], []
    for (name, result), colour in zip(results, cycle(COLOURS)):
        values, chances = _visible(result)
        gap = min((b - a for a, b in pairwise(values)), default=1.0)
        if len(results) > 1 or len(values) > _MOST_BARS:
            marker = "o" if len(values) <= _MOST_BARS // 2 else ""
            (mark,) = axes.plot(values, chances, color=colour, marker=marker, markersize=3.5)
        else:
            axes.bar(values, chances, width=gap * 0.8, color=colour, edgecolor=colour, linewidth=0.5)
        if len(results) == 1 and result.mean is not None:
            mark = axes.axvline(drawable(result.mean), color=COLOURS[1], linestyle="--", linewidth=1.2)
        about = [text(name, 30, 1)] * (len(results) > 1) + _remarks(result, len(values))
        if len(results) > 1 or result.mean is not None:
            marks.append(mark)
            labels.append(", ".join(about))
        elif about:
            axes.set_title(", ".join(about), loc="right", fontsize=8, fontweight="normal", color=GREY)
    if marks:
        axes.legend(marks, labels, loc="upper right", fontsize=8.5)
    if all(type(value) is int for _, result in results for value in result):
        as_whole(axes.xaxis)
    axes.set(title=text(title), xlabel=text(measure), ylabel="Chance")
    axes.set_ylim(0, axes.get_ylim()[1] * (1.06 + 0.07 * min(len(marks), 6)))
    as_percent(axes.yaxis)
    axes.grid(axis="y")


def _remarks(result: odds.Distribution, drawn: int) -> list[str]:
    """The mean, and a word on whatever the picture leaves out."""
    remarks = [] if result.mean is None else [f"mean {decimal(result.mean)}"]
    if drawn < len(result):
        return [*remarks, "thin ends not drawn"]
    return remarks + [f"not drawn: {percent(result.rest)}"] * bool(result.rest)


def _landmark(wait: odds.Wait) -> str:
    return f"{percent(wait.chance)} ever" if wait.median is None else f"even odds by {wait.median:,}"


def _curves(waits: Sequence[tuple[str, odds.Wait]], axes: Axes) -> None:
    lines = []
    for (_, wait), colour in zip(waits, cycle(COLOURS)):
        steps, chances = [drawable(n) for n, _ in wait.curve], [float(chance) for _, chance in wait.curve]
        style = "steps-post" if phrases.at_every_step(wait) else "default"
        lines += axes.plot(steps, chances, color=colour, linewidth=2, drawstyle=style)
        for n in (wait.median, wait.p90):
            if n is not None and n in steps:
                axes.plot(n, chances[steps.index(n)], "o", color=colour, markersize=5)
    labels = [": ".join([text(title, 30, 1)] * (len(waits) > 1) + [_landmark(wait)]) for title, wait in waits]
    axes.legend(lines, labels, loc="best", fontsize=8.5)
    title = waits[0][0] if len(waits) == 1 else "How long it takes"
    axes.set(title=text(title), xlabel=text(waits[0][1].unit.capitalize()), ylabel="Chance by then")
    axes.set_xlim(left=0)
    axes.set_ylim(0, 1.02)
    as_percent(axes.yaxis)
    as_whole(axes.xaxis)
    axes.grid()
