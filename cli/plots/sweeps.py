"""Panels for a sweep: a chart for each result over one input, or a grid over two."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

import odds
from cli import comparisons, phrases
from cli.plots.sheet import COLOURS, GREY, Panel, as_percent, as_whole, drawable, text
from odds.answers.results import headline
from odds.language.values import in_words

_MOST_TICKS = 16
_FOOT = 0.03
"""How far up a chart the rows with no figure are marked."""
_WRITTEN_ACROSS, _WRITTEN_DOWN = 10, 16
"""The largest grid whose cells have room for their figures."""


def panels(question: odds.Question, found: odds.Sweep) -> list[Panel]:
    names = [
        name
        for name in comparisons.varying(question, found)
        if any(headline(row.results.get(name)) is not None for row in found.rows)
    ]
    if len(found.swept) == 2:
        return [partial(_grid, question, found, name) for name in names[:1]]
    return [partial(_line, question, found, name) for name in names]


def _figures(found: odds.Sweep, name: str) -> list[float]:
    figures = (headline(row.results.get(name)) for row in found.rows)
    return [math.nan if figure is None else drawable(figure) for figure in figures]


def _is_chance(found: odds.Sweep, name: str) -> bool:
    return any(isinstance(row.results.get(name), odds.Chance) for row in found.rows)


def _cell(row: odds.Answer, name: str) -> str:
    return "forbidden" if row.refused else text(phrases.in_a_cell(row.results.get(name)), 14)


def _label(axis: Any, values: Sequence[Any], title: str) -> None:
    """Ticks for values that stand one unit apart."""
    places = range(0, len(values), -(-len(values) // _MOST_TICKS))
    labels = [text(in_words(values[place]).replace("_", " "), 18, 1) for place in places]
    slanted = axis.axis_name == "x" and max(map(len, labels)) * len(labels) > 48
    axis.set_ticks(places, labels, **({"rotation": 40, "ha": "right"} if slanted else {}))
    axis.set_label_text(text(title))


def _line(question: odds.Question, found: odds.Sweep, name: str, axes: Axes) -> None:
    ((swept, values),) = found.swept.items()
    figures = _figures(found, name)
    if all(type(value) in (int, Fraction) for value in values):
        places = [drawable(value) for value in values]
        points = sorted(zip(places, figures, strict=True))
        axes.plot(
            *zip(*points, strict=True),
            color=COLOURS[0],
            marker="o",
            markersize=4 if len(places) < 60 else 1.5,
        )
        axes.set_xlabel(text(question.inputs[swept].title))
        if all(type(value) is int for value in values):
            as_whole(axes.xaxis)
    else:
        places = list(map(float, range(len(values))))
        axes.bar(places, figures, width=0.6, color=COLOURS[0])
        _label(axes.xaxis, values, question.inputs[swept].title)
    _mark_gaps(found, name, places, figures, axes)
    if found.best is not None:
        said = f"best overall: {in_words(found.rows[found.best].inputs[swept]).replace('_', ' ')}"
        _mark_best(places[found.best], figures[found.best], said, axes)
    _scale(question, found, name, axes)


def _scale(question: odds.Question, found: odds.Sweep, name: str, axes: Axes) -> None:
    """The title, and an upright axis that starts at 0 unless a figure is below it."""
    unit = next(filter(None, (phrases.cell_unit(row.results.get(name)) for row in found.rows)), "value")
    axes.set_title(text(phrases.title_of(question.results[name], *found.rows)))
    axes.set_ylabel("Chance" if _is_chance(found, name) else text(unit.capitalize()))
    axes.margins(y=0.15)
    if not any(figure < 0 for figure in _figures(found, name)):
        axes.update_datalim([(0, 0)], updatex=False)
        axes.autoscale_view()
        axes.set_ylim(bottom=0)
    if _is_chance(found, name):
        axes.set_ylim(top=min(1.04, axes.get_ylim()[1]))
        as_percent(axes.yaxis)
    axes.grid(axis="y")


def _mark_best(place: float, figure: float, said: str, axes: Axes) -> None:
    """The best row may have no figure: a hazard that never comes, say."""
    height, scale = (_FOOT, axes.get_xaxis_transform()) if math.isnan(figure) else (figure, axes.transData)
    (mark,) = axes.plot(place, height, "*", color=COLOURS[1], markersize=14, transform=scale, clip_on=False)
    axes.legend([mark], [text(said)], loc="best", fontsize=8.5)


def _mark_gaps(found: odds.Sweep, name: str, places: list[float], figures: list[float], axes: Axes) -> None:
    """A row with no figure is not a zero, so it says what it is."""
    gaps = [index for index, figure in enumerate(figures) if math.isnan(figure)]
    foot = axes.get_xaxis_transform()
    axes.plot([places[index] for index in gaps], [_FOOT] * len(gaps), "x", color=GREY, transform=foot)
    for index in gaps[:: -(-len(places) // _MOST_TICKS)]:
        said = _cell(found.rows[index], name).replace("\n", " ").removeprefix("-")
        axes.text(
            places[index], 3 * _FOOT, said, transform=foot, rotation=90, ha="center", fontsize=8, color=GREY
        )


def _grid(question: odds.Question, found: odds.Sweep, name: str, axes: Axes) -> None:
    (down, rows), (across, columns) = found.swept.items()
    figures, width = _figures(found, name), len(columns)
    cells = [figures[start : start + width] for start in range(0, len(figures), width)]
    edges = ([place - 0.5 for place in range(len(values) + 1)] for values in (columns, rows))
    mesh = axes.pcolormesh(*edges, cells, cmap="Blues")
    scale = axes.figure.colorbar(mesh, ax=axes)
    scale.set_label(
        "Chance" if _is_chance(found, name) else text(comparisons.heading(question, found.rows, name))
    )
    if _is_chance(found, name):
        as_percent(scale.ax.yaxis)
    low, high = mesh.get_clim()
    dark = low + 0.6 * (high - low)
    written = width <= _WRITTEN_ACROSS and len(rows) <= _WRITTEN_DOWN
    for index, (row, figure) in enumerate(zip(found.rows, figures, strict=True)):
        y, x = divmod(index, width)
        if written or math.isnan(figure):
            colour = GREY if math.isnan(figure) else "white" if figure > dark else "black"
            said = _cell(row, name) if written else "×"
            axes.text(x, y, said, ha="center", va="center", fontsize=8 if width < 8 else 6.5, color=colour)
        if index == found.best:
            axes.add_patch(
                Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, color=COLOURS[1], lw=2.5, clip_on=False)
            )
    _label(axes.xaxis, columns, question.inputs[across].title)
    _label(axes.yaxis, rows, question.inputs[down].title)
    axes.invert_yaxis()
    title = phrases.title_of(question.results[name], *found.rows)
    axes.set_title(text(title) + " (the best is outlined)" * (found.best is not None))
