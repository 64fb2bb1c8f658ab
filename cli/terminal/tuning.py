"""`--seek` and `--levers`."""

from __future__ import annotations

from cli.present.tuning import LeverRow, LeversView, SearchView, Step
from cli.terminal import layout
from cli.terminal.frame import framed
from cli.terminal.layout import WIDTH, bold, clipped, faint, wrapped

_VALUES = (24, 16, 10, 6)
"""Lengths to clip titles and values to. The first at which every figure fits is used."""


def search(view: SearchView) -> str:
    margin = max(len(label) for label, _ in view.lines) + 2
    body = []
    for index, (label, text) in enumerate(view.lines):
        for line in wrapped(text, WIDTH - margin):
            body.append(label.ljust(margin) + (bold(line) if index == 1 else line))
            label = ""
    return "\n".join(framed(view.context, [*body, *_remarks(view.remarks)]))


def levers(view: LeversView) -> str:
    body = list(map(bold, wrapped(f"{view.title}: {view.present}", hang=2)))
    if view.rows:
        tables = (_table(view.rows, longest) for longest in _VALUES)
        table = next((tried for tried in tables if max(map(len, layout.table(tried))) < WIDTH), None)
        fitted = layout.squeezed(table or _table(view.rows, _VALUES[-1]), WIDTH - 1)
        heading, *lines = layout.table(fitted, left={0, 2, 3})
        body += ["", faint(" " + heading), *(" " + line for line in lines)]
    return "\n".join(framed(view.context, [*body, *_remarks(view.remarks)], readings=True))


def _table(rows: list[LeverRow], longest: int) -> list[list[str]]:
    def side(steps: list[Step]) -> list[str]:
        cells = [
            [
                f"{clipped(step.value, longest)}:" if step.value else "",
                step.figure,
                f"({step.change})" if step.change else "",
            ]
            for step in steps
        ]
        return layout.table(cells, left={2}, gap=1)

    sides = zip(rows, side([row.down for row in rows]), side([row.up for row in rows]), strict=True)
    body = (
        [clipped(row.title, longest + 6), clipped(row.value, longest), down, up] for row, down, up in sides
    )
    return [["", "Now", "One step down", "One step up"], *body]


def _remarks(remarks: list[str]) -> list[str]:
    return ([""] if remarks else []) + [line for remark in remarks for line in wrapped(remark, hang=2)]
