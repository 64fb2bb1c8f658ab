"""Panels for a sweep: a chart for each result over one input, or a grid over two."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial

from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.patches import Rectangle

from cli.plots.sheet import COLOURS, GREY, Panel, as_percent, as_whole, drawable, text
from cli.present import sweeps, words
from cli.present.sweeps import Column, SweepView

_MOST_TICKS = 16
_FOOT = 0.03
"""How far up a chart the rows with no figure are marked."""
_WRITTEN_ACROSS, _WRITTEN_DOWN = 10, 16
"""The largest grid whose cells have room for their figures."""


def panels(view: SweepView) -> list[Panel]:
    columns = [column for column in view.columns if column.has_figures]
    if len(view.axes) == 2:
        return [partial(_grid, view, column) for column in columns[:1]]
    return [partial(_line, view, column) for column in columns]


def _figures(column: Column) -> list[float]:
    return [math.nan if figure is None else drawable(figure) for figure in column.figures]


def _label(axis: Axis, swept: sweeps.Axis) -> None:
    """Ticks for values that stand one unit apart."""
    places = range(0, len(swept.labels), -(-len(swept.labels) // _MOST_TICKS))
    labels = [text(swept.labels[place], 18, 1) for place in places]
    slanted = isinstance(axis, XAxis) and max(map(len, labels)) * len(labels) > 48
    axis.set_ticks(places, labels)
    for label in axis.get_ticklabels() if slanted else ():
        label.set(rotation=40, ha="right")
    axis.set_label_text(text(swept.title))


def _line(view: SweepView, column: Column, axes: Axes) -> None:
    (swept,) = view.axes
    numbers = [v for v in swept.values if isinstance(v, int | Fraction) and not isinstance(v, bool)]
    figures = _figures(column)
    if len(numbers) == len(swept.values):
        places = list(map(drawable, numbers))
        points = sorted(zip(places, figures, strict=True))
        axes.plot(
            *zip(*points, strict=True),
            color=COLOURS[0],
            marker="o",
            markersize=4 if len(places) < 60 else 1.5,
        )
        axes.set_xlabel(text(swept.title))
        if all(type(value) is int for value in numbers):
            as_whole(axes.xaxis)
    else:
        places = list(map(float, range(len(swept.values))))
        axes.bar(places, figures, width=0.6, color=COLOURS[0])
        _label(axes.xaxis, swept)
    _mark_gaps(column, places, figures, axes)
    if view.best is not None:
        said = f"best overall: {swept.labels[view.best]}"
        _mark_best(places[view.best], figures[view.best], said, axes)
    _scale(column, axes)


def _scale(column: Column, axes: Axes) -> None:
    """The title, and an upright axis that starts at 0 unless a figure is below it."""
    axes.set_title(text(column.title.full))
    axes.set_ylabel("Chance" if column.is_chance else text(column.title.unit.capitalize() or "Value"))
    axes.margins(y=0.15)
    if not any(figure < 0 for figure in _figures(column)):
        axes.update_datalim([(0, 0)], updatex=False)
        axes.autoscale_view()
        axes.set_ylim(bottom=0)
    if column.is_chance:
        axes.set_ylim(top=min(1.04, axes.get_ylim()[1]))
        as_percent(axes.yaxis)
    axes.grid(axis="y")


def _mark_best(place: float, figure: float, said: str, axes: Axes) -> None:
    """The best row may have no figure: a hazard that never comes, say."""
    height, scale = (_FOOT, axes.get_xaxis_transform()) if math.isnan(figure) else (figure, axes.transData)
    axes.plot(place, height, "*", color=COLOURS[1], markersize=14, transform=scale, clip_on=False)
    # Not in a legend, which would cover points, and whose own star would look like one.
    axes.set_xlabel(f"{axes.get_xlabel()}   (★ {text(said)})")


def _mark_gaps(column: Column, places: list[float], figures: list[float], axes: Axes) -> None:
    """A row with no figure is not a zero, so it says what it is."""
    gaps = [index for index, figure in enumerate(figures) if math.isnan(figure)]
    foot = axes.get_xaxis_transform()
    axes.plot([places[index] for index in gaps], [_FOOT] * len(gaps), "x", color=GREY, transform=foot)
    for index in gaps[:: -(-len(places) // _MOST_TICKS)]:
        said = text(column.cells[index], 28, 1) * (column.cells[index] != words.NOTHING)
        axes.text(
            places[index], 3 * _FOOT, said, transform=foot, rotation=90, ha="center", fontsize=8, color=GREY
        )


def _grid(view: SweepView, column: Column, axes: Axes) -> None:
    down, across = view.axes
    rows, columns = down.values, across.values
    figures, width = _figures(column), len(columns)
    cells = [figures[start : start + width] for start in range(0, len(figures), width)]
    edges = ([place - 0.5 for place in range(len(values) + 1)] for values in (columns, rows))
    mesh = axes.pcolormesh(*edges, cells, cmap="Blues")
    scale = axes.figure.colorbar(mesh, ax=axes)
    scale.set_label("Chance" if column.is_chance else text(column.title.with_unit))
    if column.is_chance:
        as_percent(scale.ax.yaxis)
    low, high = mesh.get_clim()
    dark = low + 0.6 * (high - low)
    written = width <= _WRITTEN_ACROSS and len(rows) <= _WRITTEN_DOWN
    for index, (cell, figure) in enumerate(zip(column.cells, figures, strict=True)):
        y, x = divmod(index, width)
        if written or math.isnan(figure):
            colour = GREY if math.isnan(figure) else "white" if figure > dark else "black"
            said = text(cell, 14) if written else "×"
            axes.text(x, y, said, ha="center", va="center", fontsize=8 if width < 8 else 6.5, color=colour)
        if index == view.best:
            axes.add_patch(
                Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, color=COLOURS[1], lw=2.5, clip_on=False)
            )
    _label(axes.xaxis, across)
    _label(axes.yaxis, down)
    axes.invert_yaxis()
    axes.set_title(text(column.title.full) + (" (the best is outlined)" if view.best is not None else ""))
